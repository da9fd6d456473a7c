//! The issues that `track` keeps, and what each is about.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Fingerprint, Gap, IssueChange, IssueKind, Landmark, Problem, RefName, RunInfo, TestRecord};

/// An issue as GitHub has it.
#[derive(Clone, Debug, Default)]
pub struct Issue {
    pub number: u64,
    pub url: Option<String>,
    pub title: String,
    pub body: String,
    /// `None` for a deleted account.
    pub author: Option<String>,
    /// The author owns the repository, or was given access to it.
    pub is_by_member: bool,
    pub labels: Vec<String>,
    pub is_locked: bool,
    pub state: IssueState,
    pub closed_at: Option<Timestamp>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum IssueState {
    #[default]
    Open,
    Completed,
    NotPlanned,
    Duplicate,
}

/// The open issue that tracks a problem.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct IssueLink {
    /// The issue's number.
    pub number: u64,
    /// Its page.
    pub url: Option<String>,
}

/// A job of a workflow, named so that an issue can hold it without a stranger's text. With no name, the whole workflow.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct JobKey(pub u64, pub Option<Fingerprint>);

impl JobKey {
    pub fn of(run: &RunInfo, job: Option<&str>) -> Self {
        Self(run.workflow_id, job.map(Fingerprint::of))
    }
}

/// What an issue knows a job's step by.
pub fn key_of_step(job: &str, step: &str) -> Fingerprint {
    Fingerprint::of(&format!("{job}\n{step}"))
}

/// A problem that a branch's latest runs have, or a test that is flaky there.
#[derive(Clone, Debug)]
pub struct Concern {
    pub kind: IssueKind,
    /// What an issue knows it by. There is always one.
    pub keys: Vec<Fingerprint>,
    pub jobs: BTreeSet<JobKey>,
    /// The steps that it failed.
    pub steps: BTreeSet<Fingerprint>,
    /// The same for those that began together.
    pub start: Fingerprint,
    /// When it last failed.
    pub seen: Timestamp,
    /// The run of that failure, and the problem there. A test that passed when its job tried it again has no problem.
    pub run: Option<RunInfo>,
    pub problem: Option<Problem>,
    pub record: Option<TestRecord>,
    /// Why it does not open an issue, if it does not.
    pub hold: Option<&'static str>,
}

/// What shows that an issue's cause is gone.
#[derive(Clone, Debug)]
pub enum Recovery {
    /// The latest run by which each of its jobs had passed.
    Passed(Landmark),
    /// The test has not failed since then, for long enough.
    Quiet(Timestamp),
}

/// Who to ask.
#[derive(Clone, Debug, Default)]
pub struct Owners {
    /// `@user`, `@org/team`, an address or a name.
    pub names: Vec<String>,
    /// They wrote this suspect commit, and are not from CODEOWNERS.
    pub commit: Option<String>,
    pub are_notified: bool,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Tracked {
    /// `owner/name`.
    pub repo: String,
    /// The branch that is [tracked](track.md).
    pub branch: RefName,
    /// Nothing was written.
    pub dry_run: bool,
    /// Each issue, and what became of it.
    pub issues: Vec<TrackedIssue>,
    /// What is red, and has no issue yet.
    pub waiting: Vec<Waiting>,
    /// What could not be read.
    pub gaps: Vec<Gap>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct TrackedIssue {
    /// The fingerprint of what it tracks.
    pub fingerprint: Fingerprint,
    /// Whether that is a cause or a flaky test.
    pub kind: IssueKind,
    /// The issue's title.
    pub title: String,
    /// Its number. It is null for a new issue in a dry run.
    pub number: Option<u64>,
    /// Its page.
    pub url: Option<String>,
    /// What was done to it.
    pub change: IssueChange,
    /// Why it was skipped or left open.
    pub reason: Option<String>,
    /// The body that is written, if any is.
    pub body: Option<String>,
    /// The comment that is written, if any is.
    pub comment: Option<String>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Waiting {
    /// The problem's fingerprint.
    pub fingerprint: Fingerprint,
    /// Its title.
    pub title: String,
    /// How many problems began with it in the same jobs, itself included.
    pub problems: usize,
    /// Why it has no issue.
    pub reason: &'static str,
}
