//! One thing that is wrong, however many jobs have it, and the values that name it.

use std::collections::BTreeSet;
use std::fmt;
use std::ops::Deref;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::{Action, Confidence, Finding, Origin, Provenance};

#[derive(Clone, Debug)]
pub struct Problem {
    /// One for each job that has it. The first is the one that is shown; there is always one.
    pub findings: Vec<Finding>,
    pub origin: Origin,
    /// What history found, if it was asked.
    pub history: Option<Provenance>,
    /// The pull request's changed file that it points at.
    pub changed: Option<String>,
    pub advice: Advice,
    /// Its jobs' names, folded: `linux-{3.9…3.13}-rocm{6.1,6.2}`.
    pub names: Vec<String>,
    /// What sets its jobs apart from the rest: "every rocm job, no other".
    pub contrast: Option<String>,
}

/// What to do about a problem.
#[derive(Clone, Debug)]
pub struct Advice {
    pub action: Action,
    pub confidence: Confidence,
    /// The next step; empty where the problem itself says it all.
    pub text: String,
    /// The grounds for the action.
    pub why: &'static str,
}

impl Default for Advice {
    fn default() -> Self {
        Self { action: Action::Investigate, confidence: Confidence::Low, text: String::new(), why: "" }
    }
}

impl Problem {
    /// Before history and `advise` have seen it.
    pub fn of(findings: Vec<Finding>) -> Self {
        let (origin, advice) = (Origin::Unknown, Advice::default());
        Self { findings, origin, history: None, changed: None, advice, names: Vec::new(), contrast: None }
    }

    pub fn lead(&self) -> &Finding {
        &self.findings[0]
    }

    pub fn fingerprint(&self) -> &Fingerprint {
        &self.lead().fingerprint
    }

    /// Equal for problems that the same jobs have.
    pub fn job_indices(&self) -> BTreeSet<usize> {
        self.findings.iter().map(|finding| finding.failure.job_index).collect()
    }

    /// Whether another run shows that the change under test did not bring it.
    pub fn is_excused(&self) -> bool {
        matches!(self.origin, Origin::Base | Origin::Flaky)
    }

    /// Lower for what to do first: the author's own problems, then the base's, then what a retry clears.
    pub fn urgency(&self) -> (bool, bool, Action) {
        let action = self.advice.action;
        (action >= Action::Retry, action < Action::Retry && self.is_excused(), action)
    }
}

/// The text in at most `most` characters, with a mark if it was cut.
pub fn clipped(text: &str, most: usize) -> String {
    match text.char_indices().nth(most - 1).filter(|&(end, _)| text[end..].chars().nth(1).is_some()) {
        Some((end, _)) => format!("{}…", text[..end].trim_end()),
        None => text.to_owned(),
    }
}

/// A place in the project's source.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Location {
    /// With `/` between folders. From the repository's root where that can be told; some tools give a bare name.
    pub path: String,
    pub line: Option<u64>,
}

impl Location {
    pub fn is_absolute(path: &str) -> bool {
        path.starts_with('/') || path.get(1..3) == Some(":/")
    }

    /// Whether two paths may be one file, seen from different folders.
    pub fn may_be_same_file(one: &str, other: &str) -> bool {
        one.rsplit('/').zip(other.rsplit('/')).all(|(a, b)| a == b || a == ".." || b == "..")
    }
}

impl fmt::Display for Location {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.path)?;
        self.line.map_or(Ok(()), |line| write!(out, ":{line}"))
    }
}

/// Declares a string that means one thing.
macro_rules! name {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub struct $name(String);

        impl From<String> for $name {
            fn from(text: String) -> Self {
                Self(text)
            }
        }

        impl Deref for $name {
            type Target = str;

            fn deref(&self) -> &str {
                &self.0
            }
        }

        impl AsRef<str> for $name {
            fn as_ref(&self) -> &str {
                &self.0
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
                out.pad(&self.0)
            }
        }
    };
}

name! {
    /// Twelve hex digits that are the same for the same problem across jobs, runs and machines.
    Fingerprint
}

name! {
    /// A test's name as its runner gives it.
    TestName
}

impl Fingerprint {
    pub fn of(identity: &str) -> Self {
        Self(Sha256::digest(identity).iter().take(6).map(|byte| format!("{byte:02x}")).collect())
    }
}

impl TestName {
    /// The words of a name, which runners join in different ways.
    pub fn words(name: &str) -> impl DoubleEndedIterator<Item = &str> {
        name.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
    }

    /// Without the file or module before it. A case's parameters may hold anything.
    pub fn short(&self) -> &str {
        let end = self.find(['[', '(', ' ']).unwrap_or(self.len());
        self[..end].rfind("::").map_or(self, |at| &self[at + 2..])
    }
}
