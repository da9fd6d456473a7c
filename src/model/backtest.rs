//! What would have been advised for past failures, beside what their re-runs did.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Action, Category, Gap, Masked};

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Backtest {
    /// `owner/name`.
    pub repo: String,
    /// When the period begins.
    #[cfg_attr(test, schemars(with = "Option<String>"))]
    pub since: Option<Timestamp>,
    /// How many runs it holds.
    pub runs: usize,
    /// The counts that decide a [roll-out](guide.md).
    pub figures: Figures,
    /// Each failed job that someone re-ran, the newest first.
    pub reruns: Vec<ReplayedJob>,
    /// Where the advice was wrong: wrong retries first, and then the most frequent.
    pub misses: Vec<Miss>,
    /// What could not be read.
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
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct ReplayedJob {
    /// The failed job's page.
    pub url: Option<String>,
    /// Its name.
    pub job: Masked,
    /// Its problem's fingerprint.
    pub fingerprint: String,
    /// Its problem's title.
    pub title: Masked,
    /// Its problem's category.
    pub category: Category,
    /// The problem is a failed test.
    pub is_test: bool,
    /// The line of the log that was blamed.
    pub blamed: Option<Masked>,
    /// What would have been advised.
    pub advised: Action,
    /// How the re-run ended.
    pub outcome: RerunOutcome,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum RerunOutcome {
    Passed,
    Failed,
}

/// Jobs that failed only because another did are not counted.
#[derive(Default, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Figures {
    /// The jobs that passed on their re-run.
    pub flakes: usize,
    /// The flakes that the bot would have re-run.
    pub flakes_retried: usize,
    /// The flakes for which it advised a retry, in a run that the bot would not have re-run.
    pub flakes_held_back: usize,
    /// The flakes for which it advised a fix.
    pub flakes_called_bugs: usize,
    /// The jobs that failed again.
    pub bugs: usize,
    /// The bugs that the bot would have re-run.
    pub bugs_retried: usize,
    /// The attempts of pull requests' runs.
    pub gated: usize,
    /// Those that the gate would have passed.
    pub let_through: usize,
    /// Those that it would have passed, and that failed again.
    pub let_through_failed: usize,
    /// The attempts that the bot would have re-run to green.
    pub waits_saved: usize,
    /// How long those waited for a person.
    pub seconds_saved: u64,
}

/// The newest of the jobs with one problem for which the advice was not what the re-run showed.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Miss {
    /// How many such jobs there are.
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
