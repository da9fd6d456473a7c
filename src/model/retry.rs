//! What `retry` means to do with a run, and what came of it.

use serde::Serialize;

use super::{Gap, Job, Masked};

#[derive(Debug, Serialize)]
pub struct RetryPlan {
    pub run_id: u64,
    /// The workflow's name and the run's number.
    pub run: String,
    /// The attempt that was judged.
    pub attempt: u32,
    pub url: Option<String>,
    pub decision: Rerun,
    pub reason: String,
    pub next_step: Option<String>,
    /// The red jobs, by cause and outlook.
    pub groups: Vec<JobGroup>,
    pub notes: Vec<String>,
    pub gaps: Vec<Gap>,
    /// The attempts that this command started.
    pub started: Vec<u32>,
    /// How the re-run jobs ended, if they were waited for.
    pub outcome: Option<RetryOutcome>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Rerun {
    Decline,
    /// Every red job, in one attempt.
    FailedJobs,
    /// The flaky jobs, in an attempt each.
    FlakyJobs,
}

impl Rerun {
    pub fn takes(self, group: &JobGroup) -> bool {
        self == Self::FailedJobs || self == Self::FlakyJobs && group.outlook == Outlook::Flaky
    }
}

#[derive(Debug, Serialize)]
pub struct JobGroup {
    pub outlook: Outlook,
    pub cause: String,
    pub fingerprint: Option<String>,
    pub jobs: Vec<Masked>,
    /// The same names, folded for reading.
    #[serde(skip)]
    pub folded: Vec<Masked>,
    /// What the jobs took last time, each rounded up as GitHub bills it.
    pub minutes: usize,
}

/// What a re-run would do for a job.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Outlook {
    Flaky,
    FailsAgain,
    CameBack,
    Doubtful,
    /// The config forbids re-running it.
    Excluded,
    /// It failed or was cancelled only because another job failed.
    KnockOn,
}

#[derive(Debug, Default, Serialize)]
pub struct RetryOutcome {
    pub recovered: Vec<Masked>,
    pub failed_again: Vec<Masked>,
    /// Whether the whole run has passed.
    pub green: bool,
}

impl Job {
    /// Whether both are one execution. A copy has a new id, but keeps its original's name and start.
    pub fn is_same_execution(&self, other: &Job) -> bool {
        self.name == other.name && self.started_at == other.started_at
    }
}
