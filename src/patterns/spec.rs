//! A pattern as it is written.

use serde::{Deserialize, Serialize};

use crate::model::{Action, Category};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// Says what went wrong.
    #[default]
    Cause,
    /// Says only that something did.
    Symptom,
    /// Looks like an error and is none.
    Noise,
    /// Says that the work succeeded.
    Success,
    /// Is in a step's script, and tells what kind of step it is.
    Command,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Spec {
    pub id: String,
    pub regex: String,
    #[serde(default)]
    pub role: Role,
    pub category: Option<Category>,
    pub action: Option<Action>,
    /// The whole title, with its subject and its fault.
    pub title: Option<String>,
    /// The kind of fault, where the tool's own words make the title.
    pub summary: Option<String>,
    pub advice: Option<String>,
    pub requires: Option<String>,
    pub unless: Option<String>,
    pub within: Option<u64>,
    #[serde(default)]
    pub yields_to: Vec<Category>,
    /// The line is a problem of its own even where tests failed too.
    #[serde(default)]
    pub beside_tests: bool,
    /// Any client prints this error, whomever it talks to, so the lines around it must show an outside host.
    #[serde(default)]
    pub any_client: bool,
    /// The job lacks what another job was to make.
    #[serde(default)]
    pub follows_job: bool,
    /// A machine that runs out of memory ends in the same words.
    #[serde(default)]
    pub may_be_memory: bool,
    pub issue: Option<String>,
    #[serde(default)]
    pub matches: Examples,
    #[serde(default)]
    pub rejects: Examples,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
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
