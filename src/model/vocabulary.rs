//! The closed sets of words that patterns, findings and the JSON share.

use serde::{Deserialize, Serialize};

/// Declares an enum whose variants are spelled the same in TOML, JSON and prose.
macro_rules! words {
    ($(#[$doc:meta])* $name:ident { $($(#[$note:meta])* $variant:ident = $word:literal,)+ }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[cfg_attr(test, derive(schemars::JsonSchema))]
        pub enum $name {
            $($(#[$note])* #[serde(rename = $word)] $variant,)+
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                out.pad(match self {
                    $(Self::$variant => $word,)+
                })
            }
        }
    };
}

words! {
    /// What kind of thing went wrong.
    #[derive(Default)]
    Category {
        /// DNS, TLS, a reset or timed-out download, an outside service's 5xx or rate limit. Usually `retry`.
        Network = "network",
        /// The CI machine or service: lost, shut down, a hung GPU, the cache or artifact service. Usually `retry`.
        Runner = "runner",
        /// Disk, memory, open files. Usually `investigate`.
        Resource = "resource",
        /// A job or step ran past its limit. Usually `investigate`.
        Timeout = "timeout",
        /// By a person, fail-fast or concurrency. Usually `ignore`.
        Cancelled = "cancelled",
        /// An invalid file, an action that does not resolve, a bad input. Usually `fix`.
        Workflow = "workflow",
        /// Permissions, a missing secret, billing. Usually `fix`.
        Auth = "auth",
        /// Resolution, a missing package or library, a stale lock file, an audit. Usually `fix`.
        Dependency = "dependency",
        /// Compiling, linking, configuring, packaging, docs. Usually `fix`.
        Build = "build",
        /// A test failed, crashed or hung; coverage. Usually `fix`.
        Test = "test",
        /// Formatters, linters, type checkers, policy checks, stale generated files. Usually `fix`.
        Lint = "lint",
        /// The job's own commands. Usually `fix`.
        Script = "script",
        /// The evidence does not say. Usually `investigate`.
        #[default]
        Unknown = "unknown",
    }
}

words! {
    /// Why a result that should be there is not.
    MissingKind {
        /// The pull request has a conflict, so GitHub cannot test its merge.
        Conflict = "conflict",
        /// A check, workflow or code scan that the base branch requires has not reported.
        Required = "required",
        /// A workflow that ran at an earlier push has not started. It is not missed if its file is gone, or if its
        /// `types`, branch filters or path filters pass over this push. Paths are held against the pull request's
        /// files, or for `push` against those changed since its last run.
        NotStarted = "not-started",
        /// A run skipped every job. One that GitHub shows as skipped is missed only if it ran at the last push, or if
        /// nothing else tested the commit. One shown as green is missed unless another tested the commit and its own
        /// last five runs on the branch skipped every job too.
        Skipped = "skipped",
    }
}

words! {
    /// What sort of thing a problem is.
    #[derive(Default)]
    ProblemKind {
        /// One failed test or case.
        Test = "test",
        /// One error of a compiler, linter or formatter.
        Diagnostic = "diagnostic",
        /// Anything else, such as a failed download.
        #[default]
        Other = "other",
    }
}

words! {
    /// What to do about a cause, most pressing first.
    Action {
        Fix = "fix",
        Investigate = "investigate",
        Retry = "retry",
        Ignore = "ignore",
    }
}

words! {
    /// How sure we are of the cause, least first.
    #[derive(Default)]
    Confidence {
        #[default]
        Low = "low",
        Medium = "medium",
        High = "high",
    }
}

words! {
    /// What history says of a cause.
    Origin {
        /// The job passes on the base branch, or fails there for another cause.
        New = "new",
        /// The base branch has the same problem.
        Base = "base",
        /// A failure like this one went away with no change.
        Flaky = "flaky",
        /// Something outside the repository moved, and the commit is not to blame.
        Drift = "drift",
        /// Nothing proves any of these.
        Unknown = "unknown",
    }
}

words! {
    /// What sort of thing a job takes from outside the repository.
    #[derive(Default)]
    ChangeKind {
        #[default]
        Package = "package",
        Toolchain = "toolchain",
        Image = "image",
        Action = "action",
        Runner = "runner",
    }
}

words! {
    /// The answer for a whole report.
    Verdict {
        Fix = "fix",
        Investigate = "investigate",
        Retry = "retry",
        Ignore = "ignore",
        Incomplete = "incomplete",
        Pass = "pass",
    }
}

words! {
    /// Whether to release, most against first.
    Decision {
        NoGo = "no-go",
        Incomplete = "incomplete",
        Go = "go",
    }
}

words! {
    /// What a job or workflow shows of the commit, most pressing first.
    State {
        /// It failed.
        Failed = "failed",
        /// A flake, a cancellation or a failure upstream kept it from showing anything.
        NotValidated = "not-validated",
        /// It failed only for problems that are waived.
        Waived = "waived",
        /// It passed.
        Passed = "passed",
    }
}

words! {
    /// Whether a waiver holds.
    WaiverStatus {
        /// It holds.
        Active = "active",
        /// Its last day has passed.
        Expired = "expired",
        /// Its problem is gone, its message has changed, or a job with it has other problems.
        Lapsed = "lapsed",
    }
}

words! {
    /// How a test is doing on a branch.
    TestState {
        Healthy = "healthy",
        Flaky = "flaky",
        Broken = "broken",
    }
}

words! {
    /// What shows that something is flaky, the strongest first.
    FlakeProof {
        /// It failed and then passed on one commit.
        Rerun = "rerun",
        /// The test's runner tried it again, and it passed.
        InJob = "in-job",
        /// It keeps failing alone between passes, although nobody re-ran it.
        Intermittent = "intermittent",
    }
}

words! {
    /// How a rate of failure changes over a period.
    Trend {
        Rising = "rising",
        Falling = "falling",
        Steady = "steady",
    }
}

words! {
    /// What an issue tracks.
    IssueKind {
        Cause = "cause",
        Flake = "flake",
    }
}

words! {
    /// What a pass of `track` does to an issue.
    IssueChange {
        Created = "created",
        Reopened = "reopened",
        Closed = "closed",
        Updated = "updated",
        Unchanged = "unchanged",
        Skipped = "skipped",
    }
}

impl Category {
    pub fn usual_action(self) -> Action {
        match self {
            Self::Network | Self::Runner => Action::Retry,
            Self::Resource | Self::Timeout | Self::Unknown => Action::Investigate,
            Self::Cancelled => Action::Ignore,
            Self::Workflow | Self::Auth | Self::Dependency => Action::Fix,
            Self::Build | Self::Test | Self::Lint | Self::Script => Action::Fix,
        }
    }
}

/// `1 job`, `2 jobs`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// `a, b and 3 more`.
pub fn listed(items: impl IntoIterator<Item = impl AsRef<str>>, most: usize) -> String {
    let mut items = items.into_iter();
    let shown: Vec<String> = items.by_ref().take(most).map(|item| item.as_ref().to_owned()).collect();
    match items.count() {
        0 => shown.join(", "),
        more => format!("{} and {more} more", shown.join(", ")),
    }
}
