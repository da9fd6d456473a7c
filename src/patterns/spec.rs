//! A pattern as it is written.

use serde::{Deserialize, Serialize};

use crate::model::{Action, Category};

/// What a pattern's line is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(rename = "PatternRole"))]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// It says what went wrong, as `src/a.c:4:1: error: expected ';'` does.
    #[default]
    Cause,
    /// It says only that something did, as `Found 3 errors.` does. It gives the category, and is the answer only when
    /// nothing better is found.
    Symptom,
    /// It looks like an error and is none, like `-- Performing Test HAVE_X - Failed`.
    Noise,
    /// It says that the work succeeded, so that a plain log is not presumed to have failed.
    Success,
    /// It is in a step's script, and tells what kind of step it is, like `cargo fmt --check`.
    Command,
}

/// A pattern says what one kind of line means. [Patterns](patterns.md) has an example.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(rename = "Pattern"))]
#[serde(deny_unknown_fields)]
pub struct Spec {
    /// `tool/what-happened`. A built-in pattern's id replaces that pattern.
    pub id: String,
    /// [Sought in one line](patterns.md#what-a-regex-sees). The capture `test` is a failed test's name, and `file` and
    /// `line` are a place in the source. For one name in several alternatives, write `package`, `package2` and so on.
    pub regex: String,
    /// What the line is.
    #[serde(default)]
    pub role: Role,
    /// Leave it out where it depends on the step, as for an exception.
    pub category: Option<Category>,
    /// Default: the category's usual one.
    pub action: Option<Action>,
    /// The whole title, with its subject and its fault. `{name}` stands for that capture. It is not used for a line
    /// that lacks one of its captures.
    pub title: Option<String>,
    /// The kind of fault, where the tool's own words should make the title. It stands before them if it adds to them
    /// and there is room.
    pub summary: Option<String>,
    /// The next step. A built-in `cause` needs it, and a `title` or a `summary`.
    pub advice: Option<String>,
    /// A regex that this line or one near it must match.
    pub requires: Option<String>,
    /// A regex that neither this line nor one near it may match.
    pub unless: Option<String>,
    /// How many lines before and after count as near. Default: 10.
    pub within: Option<u64>,
    /// An earlier cause of one of these categories takes this line's place.
    #[serde(default)]
    pub yields_to: Vec<Category>,
    /// The line is a problem of its own even where tests failed too, as with a coverage threshold.
    #[serde(default)]
    pub beside_tests: bool,
    /// Any client prints this error, whomever it talks to. A retry then needs an outside host in the lines around it.
    #[serde(default)]
    pub any_client: bool,
    /// The job lacks what another job was to make. It is ignored when another has a lasting fault.
    #[serde(default)]
    pub follows_job: bool,
    /// A machine that runs out of memory ends in the same words. In a build or in tests on a hosted runner, it then
    /// earns no retry.
    #[serde(default)]
    pub may_be_memory: bool,
    /// The URL of a known issue, shown with the advice.
    pub issue: Option<String>,
    /// Text that it must match, which `patterns test` checks. Put several lines in one string to test `requires` and
    /// `unless`.
    #[serde(default)]
    pub matches: Examples,
    /// Look-alikes that it must not match.
    #[serde(default)]
    pub rejects: Examples,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(inline))]
#[serde(untagged, expecting = "expected a string or a list of strings")]
pub enum Examples {
    One(String),
    Many(Vec<String>),
}

impl Default for Examples {
    fn default() -> Self {
        Self::Many(Vec::new())
    }
}

impl Examples {
    pub fn as_slice(&self) -> &[String] {
        match self {
            Self::One(example) => std::slice::from_ref(example),
            Self::Many(examples) => examples,
        }
    }

    /// What is wrong if these must match and `rejects` must not.
    pub fn faults(&self, rejects: &Self, matches: impl Fn(&str) -> bool) -> Vec<String> {
        let missed = self.as_slice().iter().filter(|example| !matches(example));
        let caught = rejects.as_slice().iter().filter(|example| matches(example));
        let missed = missed.map(|example| format!("does not match {example:?}"));
        missed.chain(caught.map(|example| format!("matches its look-alike {example:?}"))).collect()
    }
}

impl Spec {
    /// The sentence that says what its lines mean.
    pub fn meaning(&self) -> Option<&str> {
        self.title.as_deref().or(self.summary.as_deref())
    }

    /// The action that the pattern states, or that its category implies.
    pub fn action(&self) -> Option<Action> {
        self.action.or(self.category.map(Category::usual_action))
    }
}
