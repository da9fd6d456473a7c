//! What `patterns/commands` says of the commands that reproduce or fix a problem. It is read only once one is needed.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;
use wildmatch::WildMatch;

use super::LayoutSpec;
use super::regex::Lazy;

pub static COMMANDS: LazyLock<Commands> = LazyLock::new(|| {
    serde_json::from_str(include_str!(concat!(env!("OUT_DIR"), "/commands.json"))).expect("a test reads them")
});

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Commands {
    #[serde(rename = "runner")]
    pub runners: Vec<Runner>,
    #[serde(rename = "launcher")]
    pub launchers: Vec<Launcher>,
    #[serde(rename = "variable")]
    pub variables: Vec<VariableRule>,
    /// A call that runs tools in other folders than its own, or in a container.
    pub runs_elsewhere: Lazy,
    /// A call that runs them in its `folder`, in a `package` that it names, or in `several`.
    pub runs_in: Lazy,
    /// A call that only prepares, and one that may start any tool.
    pub prepares: Lazy,
    pub wraps: Lazy,
    /// The layouts whose tools count their failures once in each call.
    pub counted_once: Globs,
    #[serde(rename = "source")]
    pub sources: Vec<SourceRule>,
}

/// A tool that gives its paths from a folder which it does not run in. launchers.toml explains each key.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SourceRule {
    pub programs: Globs,
    pub call: Lazy,
    pub path: Lazy,
    #[serde(default)]
    pub needs_folder: bool,
}

/// A test runner, a formatter or a linter.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Runner {
    /// The layouts or patterns whose problems it prints.
    pub reads: Globs,
    /// A call is the runner's if it starts one of the programs with one of the verbs, and with no idle flag.
    pub programs: Globs,
    pub verbs: Globs,
    pub idle: Globs,
    /// How it is started where the call is not shown. Without it there is then no command.
    pub usually: Option<String>,
    /// What starts it outside a package's script, such as `npx`.
    pub launcher: Option<String>,
    /// Another program to start. `*/name` is one in the same folder.
    pub becomes: Option<String>,
    /// A group of flags may not be taken for empty where the call is not shown.
    pub needs_call: bool,
    /// Groups that a template copies as `[group]`. A flag that ends in `=` takes a value.
    pub flags: BTreeMap<String, Globs>,
    /// Flags that are never copied. `[rest]` is every other word but the verb.
    pub drops: Globs,
    /// The flags that make it run in another folder, and those that name its project's.
    pub enters: Globs,
    pub projects: Globs,
    /// What stands between the levels of a test's name, and the regex for it in `{levels}`.
    pub levels: Option<[String; 2]>,
    /// Of these and of `fix`, the first template that can be filled is used.
    pub reproduce: Vec<Template>,
    pub fix: Vec<Template>,
}

/// The arguments of a command.
#[derive(Deserialize)]
#[serde(untagged, deny_unknown_fields)]
pub enum Template {
    Always(String),
    Guarded {
        run: String,
        /// Regexes that captures or groups of flags must all match, or that none may.
        #[serde(default)]
        when: BTreeMap<String, Lazy>,
        #[serde(default)]
        unless: BTreeMap<String, Lazy>,
    },
}

/// A program that starts another. launchers.toml explains each key.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Launcher {
    pub words: String,
    pub becomes: Option<String>,
    pub keeps: Globs,
    pub enters: Globs,
    pub selects: Globs,
    pub drops: Globs,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct VariableRule {
    pub names: Globs,
    /// The form of a value that may be copied.
    pub value: Option<Lazy>,
    /// The form of a value that the tests depend on.
    pub needed: Option<Lazy>,
}

/// Words, in which `*` stands for any text.
#[derive(Default, Deserialize)]
#[serde(from = "String")]
pub struct Globs(pub Vec<String>);

impl From<String> for Globs {
    fn from(words: String) -> Self {
        Self(words.split_whitespace().map(str::to_owned).collect())
    }
}

impl Globs {
    pub fn has(&self, word: &str) -> bool {
        self.0.iter().any(|glob| fits(glob, word))
    }
}

pub fn fits(glob: &str, word: &str) -> bool {
    if glob.contains('*') { WildMatch::new(glob).matches(word) } else { glob == word }
}

impl Runner {
    /// One for each program in a layout's own templates. `None` if it has none.
    pub fn of_layout(layout: &LayoutSpec) -> Option<Vec<Self>> {
        let mut runners = Vec::<Self>::new();
        let all = layout.reproduce.iter().map(|it| (it, false)).chain(layout.fix_command.iter().map(|it| (it, true)));
        for (template, is_fix) in all {
            let (program, arguments) = template.trim().split_once(' ').unwrap_or((template, ""));
            if runners.last().is_none_or(|last| last.usually.as_deref() != Some(program)) {
                let programs = Globs::from(program.to_owned());
                runners.push(Self { programs, usually: Some(program.to_owned()), ..Self::default() });
            }
            let runner = runners.last_mut()?;
            if is_fix { &mut runner.fix } else { &mut runner.reproduce }.push(Template::Always(arguments.to_owned()));
        }
        Some(runners).filter(|runners| !runners.is_empty())
    }
}

impl Template {
    pub fn run(&self) -> &str {
        let (Self::Always(run) | Self::Guarded { run, .. }) = self;
        run
    }

    pub fn applies(&self, value_of: impl Fn(&str) -> String) -> bool {
        let Self::Guarded { when, unless, .. } = self else { return true };
        let holds = |(name, regex): (&String, &Lazy)| regex.is_match(value_of(name));
        when.iter().all(holds) && !unless.iter().any(holds)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::patterns::Catalogue;

    #[test]
    fn every_runner_names_known_reports_and_its_own_groups_and_every_regex_compiles() {
        let mut regexes = vec![&COMMANDS.runs_elsewhere, &COMMANDS.runs_in, &COMMANDS.prepares, &COMMANDS.wraps];
        regexes.extend(COMMANDS.sources.iter().flat_map(|rule| [&rule.call, &rule.path]));
        COMMANDS.counted_once.0.iter().for_each(|id| assert_eq!(Catalogue::correction(id), None, "{id}"));
        regexes.extend(COMMANDS.variables.iter().flat_map(|rule| rule.value.iter().chain(&rule.needed)));
        for runner in &COMMANDS.runners {
            runner.reads.0.iter().for_each(|id| assert_eq!(Catalogue::correction(id), None, "{id}"));
            for template in runner.reproduce.iter().chain(&runner.fix) {
                let groups = template.run().split(' ').filter_map(|it| it.strip_prefix('[')?.strip_suffix(']'));
                groups.for_each(|group| assert!(group == "rest" || runner.flags.contains_key(group), "{group}"));
                if let Template::Guarded { when, unless, .. } = template {
                    regexes.extend(when.values().chain(unless.values()));
                }
            }
        }
        regexes.iter().for_each(|regex| assert_eq!(regex.check().err(), None, "{}", regex.source));
    }
}
