//! What other runs show of a problem: facts alone, with no ruling and no wording.

use std::sync::Arc;

use jiff::Timestamp;
use serde::Serialize;

use super::{Changes, Commit, FlakeProof, Job, Machine, Masked, RefName, RunInfo};

/// What was found of one problem of one run.
#[derive(Clone, Debug, Default)]
pub struct Prior {
    pub run_id: u64,
    /// The run tests a change that is proposed for the base.
    pub is_proposed: bool,
    pub base: OnBase,
    pub recurrence: Recurrence,
    /// In how many of the run's attempts the most tried of its jobs has run.
    pub tries: u32,
    pub reruns: Option<Reruns>,
    pub intermittence: Option<Intermittence>,
    /// A job of each unrelated run that had the same network fault within an hour, if that makes it an outage.
    pub outage: Vec<Job>,
    /// For how many days at least a fault that reads as transient has failed run after run.
    pub days_standing: Option<i64>,
    pub start: Option<Start>,
    /// What differs from the job's last green run.
    pub changes: Option<Arc<Changes>>,
    /// The base's first run without it, if the base had it and has been fixed since.
    pub fixed_on_base: Option<RunInfo>,
    pub machine: Option<Machine>,
    /// The workflow's last green run before this one.
    pub green_run: Option<RunInfo>,
    /// In a digest, the other branches whose latest run has it.
    pub branches: Vec<RefName>,
    /// The search stopped at its budget of requests.
    pub is_cut_short: bool,
}

/// A job of an earlier run, as GitHub lists it.
#[derive(Clone, Debug)]
pub struct PastJob {
    pub run: RunInfo,
    pub job: Job,
}

impl PastJob {
    pub fn url(&self) -> Option<&str> {
        self.job.url.as_deref().or(self.run.url.as_deref())
    }
}

#[derive(Clone, Debug, Default)]
pub enum OnBase {
    #[default]
    NotAsked,
    /// The base's runs could not be listed.
    NotListed,
    /// No run of this branch that was looked at ran the job.
    NeverRan(RefName),
    /// The branch, and its run that could not be read.
    Unread(RefName, Box<RunInfo>),
    Compared(RefName, Box<PastJob>, Likeness),
}

/// How the job fared in another run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Likeness {
    Same,
    /// The same test fails with the same message, at another line of its file.
    AtOtherLine,
    WithOtherValues,
    /// It has the same problem, but passed some of the jobs that have it now.
    InFewerJobs,
    Passed,
    OtherCause,
    /// It failed for a transient cause, which may have kept it from reaching ours.
    Hidden,
    /// It failed, but one of the two failures states no cause, or not all its problems are listed.
    Unproven,
}

/// Whether the problem was there when its job last ran on the same change.
#[derive(Clone, Debug, Default)]
pub enum Recurrence {
    #[default]
    First,
    /// An earlier attempt of the run had it.
    CameBack(Option<String>),
    /// The pull request's previous run ended with it.
    AtLastPush,
    /// Its job failed before, and that failure could not be read.
    Unread,
}

/// How a problem has fared when its job was run again on one commit.
#[derive(Clone, Debug, Default)]
pub struct Reruns {
    pub record: Record,
    /// The latest pass that followed it.
    pub pass: Option<Job>,
    /// In how many attempts it went away that may excuse this one, and the first few of those failures.
    pub recoveries: usize,
    pub failures: Vec<PastJob>,
    /// The very jobs in question passed later.
    pub recovered_here: bool,
    /// How the failures that went away differ from this one.
    pub unlike: Option<Unlike>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unlike {
    /// They were this pull request's own, which may have made it flaky.
    OwnChange,
    OtherMessage,
    FewerJobs,
    /// The job passed with other versions than it had failed with.
    OtherVersions,
}

/// How the re-runs of jobs with one cause have ended.
#[derive(Clone, Copy, Debug, Default, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Record {
    /// How often such a job was run again on the same commit.
    pub reruns: u32,
    /// How often it then passed.
    pub passed: u32,
}

/// What shows that a test is flaky on the base branch although nobody re-ran it.
#[derive(Clone, Debug)]
pub struct Intermittence {
    pub proof: FlakeProof,
    pub branch: RefName,
    pub failure: PastJob,
    /// In how many runs it failed, of how many.
    pub failures: usize,
    pub runs: usize,
}

/// How a problem began on a branch.
#[derive(Clone, Debug)]
pub struct Start {
    pub branch: RefName,
    pub first_red: RunInfo,
    /// That run is an earlier one than the run that the search began with.
    pub goes_back: bool,
    /// No run between it and the last green one is in doubt.
    pub is_exact: bool,
    pub last_green: Option<RunInfo>,
    /// What lies between the last run without it and the first with it.
    pub between: Option<Between>,
}

#[derive(Clone, Debug)]
pub struct Between {
    /// The commit of the last run without the problem.
    pub after: String,
    /// The likeliest few commits, and how many there are; `None` if GitHub would not say.
    pub commits: Option<(Vec<Commit>, u64)>,
    /// The file by which the first commit leads, if one does.
    pub telling_file: Option<Masked>,
}

/// A run that marks a change.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Landmark {
    /// The run's commit.
    pub commit: String,
    /// When it ran.
    #[cfg_attr(test, schemars(with = "String"))]
    pub time: Timestamp,
    /// Its page.
    pub url: Option<String>,
}

impl Landmark {
    pub fn of(run: &RunInfo) -> Self {
        Self { commit: run.head_sha.clone(), time: run.created_at, url: run.url.clone() }
    }
}
