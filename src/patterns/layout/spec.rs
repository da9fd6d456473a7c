//! A layout as it is written: how one tool reports its failed tests or its diagnostics.

use serde::Deserialize;

use crate::model::{Category, ProblemKind};
use crate::patterns::regex::Lazy;

/// How many lines an entry may have after its start, unless it says otherwise.
const LONGEST_ENTRY: u64 = 3000;

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LayoutSpec {
    pub id: String,
    pub kind: ProblemKind,
    pub category: Option<Category>,
    /// Templates for a test's name and for the command that runs it alone. The first that can be filled is used.
    #[serde(default)]
    pub name: Vec<String>,
    #[serde(default)]
    pub reproduce: Vec<String>,
    /// Templates for the command that fixes a problem.
    #[serde(default)]
    pub fix_command: Vec<String>,
    /// What stands between a test's name and a subtest's, for a runner that reports both as failed.
    pub subtests: Option<String>,
    /// Its tests are whole programs, whose output may hold another runner's report.
    #[serde(default)]
    pub wraps: bool,
    /// Many tools write such lines, so any other layout that reads one knows better.
    #[serde(default)]
    pub general: bool,
    #[serde(rename = "entry")]
    pub entries: Vec<Entry>,
}

/// One kind of passage in a tool's output.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Entry {
    #[serde(default)]
    pub role: EntryRole,

    pub start: Lazy,
    /// `start` is tried only between a line that matches `after` and one that matches `until`.
    pub after: Option<Lazy>,
    pub until: Option<Lazy>,
    /// The first line that is no longer part of it.
    pub end: Option<Lazy>,
    /// A frame of the stack that closes it. After one, the first line that is not indented is no longer part of it.
    pub frame: Option<Lazy>,
    lines: Option<u64>,
    /// The nearest earlier line that matches gives its captures to the entry.
    pub heading: Option<Lazy>,
    #[serde(default)]
    pub heading_optional: bool,
    /// The passage lies before `start`, from the nearest line that matches this and names the same test.
    pub since: Option<Lazy>,

    pub requires: Option<Lazy<true>>,
    pub unless: Option<Lazy<true>>,
    #[serde(default)]
    pub message: Vec<Lazy<true>>,
    #[serde(default)]
    pub detail: Vec<Lazy<true>>,
    #[serde(default)]
    pub place: Vec<Lazy<true>>,
    #[serde(default)]
    pub fields: Vec<Lazy<true>>,
    /// The innermost frame and the final error come last, as in Python.
    #[serde(default)]
    pub innermost_last: bool,
    /// A template that opens the message, for a tool that gives only a file or a diff.
    pub says: Option<String>,
    /// A bare `start` line just above another has that one's message and place.
    #[serde(default)]
    pub shares_report: bool,
    pub escapes: Option<Escapes>,
}

/// How a tool encodes the text that the captures hold.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Escapes {
    Json,
    /// That of a workflow command such as `::error`.
    Annotation,
}

impl Escapes {
    pub fn decode(self, text: &str) -> String {
        const COMMAND: [(&str, &str); 5] = [("%0D", ""), ("%0A", "\n"), ("%3A", ":"), ("%2C", ","), ("%25", "%")];
        match self {
            Self::Json => serde_json::from_str(&format!("\"{text}\"")).unwrap_or_else(|_| text.to_owned()),
            Self::Annotation => COMMAND.iter().fold(text.to_owned(), |text, (code, plain)| text.replace(code, plain)),
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum EntryRole {
    /// A failed test or an error.
    #[default]
    Failure,
    /// More about a test that another entry must name as failed.
    Detail,
    /// A failure in a form that is read only if the layout's `failure` entries found nothing.
    Fallback,
    /// A diagnostic that counts only when the tool fails with no error.
    Warning,
    /// A test that passed when it was run again.
    Recovered,
    /// The tool's own count of its failures.
    Count,
    /// The folder that this tool's paths start from.
    Folder,
    /// The folder of the module whose `task` failed, in a build that runs from the top.
    Module,
    /// A runner starts a package's task.
    Task,
    /// A task has failed, and names its folder.
    TaskEnd,
    /// A tool goes into a folder, and will say when it leaves.
    Enter,
    Leave,
    /// A shell's traced `cd`.
    Cd,
    /// Lends its captures to the reports since the last one, as Go names a package after its tests.
    Footer,
    /// Lends its captures to the reports up to the next one.
    Header,
    /// A command that a wrapper is about to run, as `call`.
    Echo,
}

impl EntryRole {
    /// Whether it is about one test or diagnostic, and so ends the report of the one before.
    pub fn is_report(self) -> bool {
        !matches!(self, Self::Count | Self::Footer | Self::Header | Self::Echo) && !self.tells_package()
    }

    pub fn tells_package(self) -> bool {
        matches!(self, Self::Folder | Self::Module | Self::Task | Self::TaskEnd | Self::Enter | Self::Leave | Self::Cd)
    }
}

impl Entry {
    /// The most lines that it takes after its first.
    pub fn most_lines(&self) -> u64 {
        self.lines.unwrap_or(if self.end.is_some() { LONGEST_ENTRY } else { 0 })
    }

    fn check(&self) -> Result<(), String> {
        let named = |key: &str, problem| format!("in `{key}`, {problem}");
        let of_lines = [
            ("start", Some(&self.start)),
            ("after", self.after.as_ref()),
            ("until", self.until.as_ref()),
            ("end", self.end.as_ref()),
            ("frame", self.frame.as_ref()),
            ("heading", self.heading.as_ref()),
            ("since", self.since.as_ref()),
        ];
        let of_text = [
            ("requires", self.requires.as_slice()),
            ("unless", self.unless.as_slice()),
            ("message", &self.message),
            ("detail", &self.detail),
            ("place", &self.place),
            ("fields", &self.fields),
        ];
        for (key, regex) in of_lines {
            regex.map(Lazy::check).transpose().map_err(|problem| named(key, problem))?;
        }
        for (key, regexes) in of_text {
            regexes.iter().try_for_each(|regex| regex.check().map(drop)).map_err(|problem| named(key, problem))?;
        }
        Ok(())
    }
}

impl LayoutSpec {
    pub fn check(&self) -> Result<(), String> {
        let checked = |(number, entry): (usize, &Entry)| entry.check().map_err(|it| format!("entry {number}: {it}"));
        (1..).zip(&self.entries).try_for_each(checked)
    }

    pub fn category(&self) -> Category {
        self.category.unwrap_or(if self.kind == ProblemKind::Test { Category::Test } else { Category::Build })
    }
}
