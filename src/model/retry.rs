//! What `retry` means to do with a run, and what came of it.

use serde::Serialize;

use super::{Gap, Job, Masked};

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct RetryPlan {
    /// The run's id.
    pub run_id: u64,
    /// The workflow's name and the run's number.
    pub run: String,
    /// The attempt that was judged.
    pub attempt: u32,
    /// The run's page.
    pub url: Option<String>,
    /// What is re-run.
    pub decision: Rerun,
    /// Why.
    pub reason: String,
    /// What to do about it.
    pub next_step: Option<String>,
    /// The red jobs, by cause and outlook.
    pub groups: Vec<JobGroup>,
    /// What else is worth knowing.
    pub notes: Vec<String>,
    /// What could not be read.
    pub gaps: Vec<Gap>,
    /// The attempts that this command started.
    pub started: Vec<u32>,
    /// How the re-run jobs ended, if they were waited for.
    pub outcome: Option<RetryOutcome>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Rerun {
    /// Nothing.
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
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct JobGroup {
    /// What a re-run would do for them.
    pub outlook: Outlook,
    /// The cause's title.
    pub cause: String,
    /// The cause's fingerprint.
    pub fingerprint: Option<String>,
    /// The jobs' names.
    pub jobs: Vec<Masked>,
    /// The same names, folded for reading.
    #[serde(skip)]
    pub folded: Vec<Masked>,
    /// What the jobs took last time, each rounded up as GitHub bills it.
    pub minutes: usize,
}

/// What a re-run would do for a job.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Outlook {
    /// It is likely to pass.
    Flaky,
    /// It would fail again.
    FailsAgain,
    /// Its cause has come back on a re-run.
    CameBack,
    /// Its cause is not known to be transient.
    Doubtful,
    /// The config forbids re-running it.
    Excluded,
    /// It failed or was cancelled only because another job failed.
    KnockOn,
}

#[derive(Debug, Default, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct RetryOutcome {
    /// The jobs that passed.
    pub recovered: Vec<Masked>,
    /// The jobs that failed again.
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
