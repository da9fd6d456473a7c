//! A layout as it is written: how one tool reports its failed tests or its diagnostics.

use serde::Deserialize;

use crate::model::{Category, ProblemKind};
use crate::patterns::regex::Lazy;

/// How many lines an entry may have after its start, unless it says otherwise.
const LONGEST_ENTRY: u64 = 3000;

/// A layout says how one tool reports its failed tests or its diagnostics. [Layouts](layouts.md) has an example.
#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct LayoutSpec {
    /// `tool/what`. A built-in layout's id replaces that layout.
    pub id: String,
    /// `test` or `diagnostic`.
    pub kind: ProblemKind,
    /// Default: `test` for tests, and `build` for diagnostics.
    pub category: Option<Category>,
    /// Templates for a test's name, such as `{suite}.{test}`. The first whose captures are all there is used. Default:
    /// `{test}`.
    #[serde(default)]
    pub name: Vec<String>,
    /// Templates for the [command](reproduce.md) that shows one problem alone, chosen likewise. Each word is quoted for
    /// the shell after it is filled. `{name}` is the test's name, `{test:regex}` escapes a value for a regex, and
    /// `{test:first}` is the part before its first `/`.
    #[serde(default)]
    pub reproduce: Vec<String>,
    /// Templates for the command that fixes a problem.
    #[serde(default)]
    pub fix_command: Vec<String>,
    /// What stands between a test's name and a subtest's. A parent with no message of its own is then left out.
    pub subtests: Option<String>,
    /// Its tests are whole programs, as in CTest. Another runner's failures inside one take its place.
    #[serde(default)]
    pub wraps: bool,
    /// Many tools write such lines, so any other layout that reads them wins.
    #[serde(default)]
    pub general: bool,
    /// The kinds of passage in the tool's output.
    #[serde(rename = "entry")]
    pub entries: Vec<Entry>,
}

/// An entry is one kind of passage: a failure's report, its line in a summary, the closing count. The first entry whose
/// `start` matches is meant.
///
/// `start`, `after`, `until`, `end`, `frame`, `heading` and `since` are regexes for one line, with its indentation. The
/// other regexes are sought in the passage's whole text without its blank lines, where `^` and `$` match at each line.
/// Digits at the end of a capture's name are dropped, so `file` and `file2` can stand in two alternatives.
#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Entry {
    /// What the passage is.
    #[serde(default)]
    pub role: EntryRole,

    /// The line that it is known by. It needs three literal characters, unless there is an `after`. Five or more keep
    /// the scan fast.
    pub start: Lazy,
    /// `start` is tried only after such a line, and there on every line. This regex then needs the literal.
    pub after: Option<Lazy>,
    /// The line that ends what `after` began.
    pub until: Option<Lazy>,
    /// The first line that is no longer part of it; `^$` is a blank line. The layout's next report ends it too.
    pub end: Option<Lazy>,
    /// A frame of the stack that closes it. After one, the first line that is not indented ends it.
    pub frame: Option<Lazy>,
    /// The most lines after `start`. Default: none, or 3,000 with an `end`.
    lines: Option<u64>,
    /// The nearest match in the 512 lines above lends its captures, such as a `file`. Without one there is no entry.
    pub heading: Option<Lazy>,
    /// The entry is read even without its `heading`.
    #[serde(default)]
    pub heading_optional: bool,
    /// For output that precedes `start`: it begins at the nearest match in the 512 lines above. If that captures a
    /// `test`, each passage under the same name is taken, up to an `end`.
    pub since: Option<Lazy>,

    /// A regex that the text must match.
    pub requires: Option<Lazy<true>>,
    /// A regex that the text must not match.
    pub unless: Option<Lazy<true>>,
    /// Regexes, of which the first that matches gives the message: its `message` captures, or else the whole match.
    /// Default: the `message` capture of `start`.
    #[serde(default)]
    pub message: Vec<Lazy<true>>,
    /// Regexes, each of which adds to the message, such as the two sides of a comparison.
    #[serde(default)]
    pub detail: Vec<Lazy<true>>,
    /// Regexes with `file` and `line`. The first match that is not in a library counts. Default: those captures of
    /// `start`, `heading` or `fields`.
    #[serde(default)]
    pub place: Vec<Lazy<true>>,
    /// Regexes for further captures. `expected` and `actual` make the title, and `rule` is added to the message.
    /// `column` tells apart two errors on a line, and `declared` two tests of one name in a file.
    #[serde(default)]
    pub fields: Vec<Lazy<true>>,
    /// The last match of `message` and `place` is tried first, as for a Python traceback.
    #[serde(default)]
    pub innermost_last: bool,
    /// A template that opens the message, for a tool that gives only a file or a diff.
    pub says: Option<String>,
    /// Several `start` lines in a row share the report below the last.
    #[serde(default)]
    pub shares_report: bool,
    /// How to decode the captures and the message.
    pub escapes: Option<Escapes>,
}

/// How a tool encodes the text that the captures hold.
#[derive(Clone, Copy, Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Escapes {
    /// As in a JSON string.
    Json,
    /// As in a workflow command such as `::error`.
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
#[cfg_attr(test, derive(schemars::JsonSchema, serde::Serialize))]
#[serde(rename_all = "kebab-case")]
pub enum EntryRole {
    /// A failed test or an error.
    #[default]
    Failure,
    /// More about a test that a `failure` entry names. Without a name, it places the first test whose message agrees.
    Detail,
    /// A failure that is read only if the layout's `failure` entries found nothing.
    Fallback,
    /// A problem only if the tool reports no error, and either has a `count` line or the warning is the likeliest
    /// cause.
    Warning,
    /// A test that passed on a re-run, which becomes a warning. With an `after`, only one that had failed.
    Recovered,
    /// The tool's own count of failures, as `count` captures that are added up.
    Count,
    /// It has the `folder` that this layout's paths start from.
    Folder,
    /// It has the `folder` of a failed `task`, in a build that runs from the top.
    Module,
    /// A runner starts a package's task. It may give the `task`, `package` and `folder`.
    Task,
    /// A task ends. It may give the same captures.
    TaskEnd,
    /// A tool goes into a `folder`, and will say when it leaves.
    Enter,
    /// The tool leaves that folder.
    Leave,
    /// A shell's traced `cd` into a `folder`.
    Cd,
    /// It lends its captures to the reports since the last one. A `package` tells apart tests of one name.
    Footer,
    /// It lends its captures to the reports up to the next one.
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
