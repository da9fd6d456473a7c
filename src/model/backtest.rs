//! What would have been advised for past failures, beside what their re-runs did.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Action, Category, Gap, Masked};

#[derive(Serialize)]
pub struct Backtest {
    pub repo: String,
    pub since: Option<Timestamp>,
    pub runs: usize,
    pub figures: Figures,
    /// Newest first.
    pub reruns: Vec<ReplayedJob>,
    /// Wrong retries come first, and then the most frequent.
    pub misses: Vec<Miss>,
    pub gaps: Vec<Gap>,
}

/// What would have been made of one attempt.
#[derive(Clone, Serialize, Deserialize)]
pub struct Replay {
    pub jobs: Vec<ReplayedJob>,
    /// The bot would have re-run it.
    pub is_retried: bool,
    /// `None` unless it is a pull request's.
    pub passes_gate: Option<bool>,
    /// From its end until someone re-ran it.
    pub waited_seconds: u64,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct ReplayedJob {
    pub url: Option<String>,
    pub job: Masked,
    pub fingerprint: String,
    pub title: Masked,
    pub category: Category,
    pub is_test: bool,
    /// The line of the log that was blamed.
    pub blamed: Option<Masked>,
    pub advised: Action,
    pub outcome: RerunOutcome,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum RerunOutcome {
    Passed,
    Failed,
}

/// Jobs that failed only because another did are not counted.
#[derive(Default, Serialize)]
pub struct Figures {
    /// The jobs that passed on their re-run, and those of them for which it advised a retry or a fix.
    pub flakes: usize,
    pub flakes_retried: usize,
    pub flakes_called_bugs: usize,
    /// The jobs that failed again, and those of them for which it advised a retry.
    pub bugs: usize,
    pub bugs_retried: usize,
    /// The attempts of pull requests' runs, those that the gate would have passed, and those of them that failed again.
    pub gated: usize,
    pub let_through: usize,
    pub let_through_failed: usize,
    /// The attempts that the bot would have re-run to green, and how long they waited for a person.
    pub waits_saved: usize,
    pub seconds_saved: u64,
}

/// The jobs with one problem for which the advice was not what the re-run showed.
#[derive(Serialize)]
pub struct Miss {
    pub count: usize,
    /// The newest of them.
    #[serde(flatten)]
    pub job: ReplayedJob,
    /// A pattern for the config, with which that job is retried.
    pub stanza: Option<String>,
}

impl ReplayedJob {
    pub fn has_passed(&self) -> bool {
        self.outcome == RerunOutcome::Passed
    }
}
