//! What history is given about the past, and what it answers about tests and problems over time.

use std::collections::BTreeSet;
use std::rc::Rc;

use jiff::Timestamp;
use jiff::civil::Date;
use serde::Serialize;

use super::{Category, ChangedFile, FlakeProof, Gap, Job, Masked, RefName, TestState, Trend};

/// A job in the list of all a run's attempts.
#[derive(Clone, Debug)]
pub struct ListedJob {
    pub attempt: u32,
    pub job: Job,
}

/// What lies between two commits.
pub struct Comparison {
    pub merge_base: String,
    pub merge_base_time: Option<Timestamp>,
    pub total_commits: u64,
    /// The first hundred.
    pub commits: Vec<Commit>,
    /// From the merge base to the head; `None` if they are not all listed.
    pub files: Option<Rc<[ChangedFile]>>,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Commit {
    /// The commit's hash.
    pub sha: String,
    /// The first line of its message.
    pub title: Masked,
    /// Who wrote it.
    pub author: Option<Masked>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct FlakyTests {
    /// `owner/name`.
    pub repo: String,
    /// The branch that was read.
    pub branch: RefName,
    /// The day of the period's first run.
    #[cfg_attr(test, schemars(with = "Option<String>"))]
    pub first_day: Option<Date>,
    /// The day of its last run.
    #[cfg_attr(test, schemars(with = "Option<String>"))]
    pub last_day: Option<Date>,
    /// How many runs it holds.
    pub runs: usize,
    /// The [flaky tests](flaky.md), the costliest first.
    pub tests: Vec<TestRecord>,
    /// What could not be read.
    pub gaps: Vec<Gap>,
}

/// How one test has fared on a branch.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct TestRecord {
    /// The test's name.
    pub test: String,
    /// How it is doing.
    pub state: TestState,
    /// How it is known to have been flaky in the period, even if it is now healthy or broken.
    pub proof: Option<FlakeProof>,
    /// The job or run that shows its state.
    pub proof_url: Option<String>,
    /// In how many runs it failed.
    pub failures: usize,
    /// How many runs ran it.
    pub runs: usize,
    /// How its rate of failure changes.
    pub trend: Trend,
    /// The runner time of the jobs that it failed.
    pub minutes: u64,
    /// How many pull requests it failed in, if they were read.
    pub pull_requests: Option<usize>,
    /// Where it failed, most often first.
    pub jobs: Vec<JobFailures>,
    /// When it first failed in the period.
    #[cfg_attr(test, schemars(with = "String"))]
    pub first_seen: Timestamp,
    /// When it last failed.
    #[cfg_attr(test, schemars(with = "String"))]
    pub last_seen: Timestamp,
    /// The message of its latest failure.
    pub message: String,
    /// The page of that failure.
    pub url: Option<String>,
    /// The runs in which it failed, on each day of the period.
    pub days: Vec<usize>,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct JobFailures {
    /// The job's name.
    pub name: Masked,
    /// How often the test failed in it.
    pub failures: usize,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Occurrences {
    /// `owner/name`.
    pub repo: String,
    /// What was sought.
    pub query: Masked,
    /// When the period that was searched begins.
    #[cfg_attr(test, schemars(with = "Option<String>"))]
    pub since: Option<Timestamp>,
    /// How many runs were searched.
    pub runs: usize,
    /// How many of them passed at once. Their jobs are not listed, so one that was allowed to fail is not found.
    pub green_runs: usize,
    /// The problems that match, the commonest first.
    pub matches: Vec<Occurrence>,
    /// What could not be read.
    pub gaps: Vec<Gap>,
}

/// Where and when one problem has occurred.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Occurrence {
    /// The problem's fingerprint.
    pub fingerprint: String,
    /// Its title.
    pub title: String,
    /// Its category.
    pub category: Category,
    /// The test's name.
    pub test: Option<String>,
    /// The test's state on the default branch, if it has failed there.
    pub state: Option<TestState>,
    /// How many jobs it failed.
    pub count: usize,
    /// How many runs those are in.
    pub runs: usize,
    /// When it first occurred in the period.
    #[cfg_attr(test, schemars(with = "String"))]
    pub first_seen: Timestamp,
    /// When it last occurred.
    #[cfg_attr(test, schemars(with = "String"))]
    pub last_seen: Timestamp,
    /// The page of the first time.
    pub first_url: Option<String>,
    /// The page of the last time.
    pub last_url: Option<String>,
    /// The branches that had it. A fork's is `OWNER:BRANCH`.
    pub branches: BTreeSet<String>,
}

/// One outside cause that failed jobs of several runs in a short span.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Outage {
    /// The host that failed, or else the problem's title.
    pub name: String,
    /// What its faults share, whose titles may differ.
    #[serde(skip)]
    pub cause: String,
    /// The problem's title.
    pub title: String,
    /// Its category.
    pub category: Category,
    /// The time of its first failure.
    #[cfg_attr(test, schemars(with = "String"))]
    pub start: Timestamp,
    /// The time of its last.
    #[cfg_attr(test, schemars(with = "String"))]
    pub end: Timestamp,
    /// How many runs it hit.
    pub runs: usize,
    /// How many jobs it failed.
    pub jobs: usize,
    /// The runner time of those jobs.
    pub minutes: u64,
    /// The page of the first of them.
    pub url: Option<String>,
}

/// The figures by which two periods are compared.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Health {
    /// The runs that passed or failed.
    pub runs: usize,
    /// The runs that passed.
    pub green_runs: usize,
    /// The median time from a workflow's first red run to its next green one.
    pub minutes_to_green: Option<u64>,
    /// The runner time of jobs that failed or timed out. It is null if some were not listed.
    pub minutes_lost: Option<u64>,
}
