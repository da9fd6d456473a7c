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
    pub total_commits: u64,
    /// The first hundred.
    pub commits: Vec<Commit>,
    /// From the merge base to the head; `None` if they are not all listed.
    pub files: Option<Rc<[ChangedFile]>>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Commit {
    pub sha: String,
    pub title: Masked,
    pub author: Option<Masked>,
}

/// The answer of `flaky`.
#[derive(Debug, Serialize)]
pub struct FlakyTests {
    pub repo: String,
    pub branch: RefName,
    /// The days of the period's first and last runs.
    pub first_day: Option<Date>,
    pub last_day: Option<Date>,
    pub runs: usize,
    /// The costliest first.
    pub tests: Vec<TestRecord>,
    pub gaps: Vec<Gap>,
}

/// How one test has fared on a branch.
#[derive(Clone, Debug, Serialize)]
pub struct TestRecord {
    pub test: String,
    pub state: TestState,
    /// How it is known to have been flaky in the period, even if it is now healthy or broken.
    pub proof: Option<FlakeProof>,
    /// The job or run that shows its state.
    pub proof_url: Option<String>,
    /// In how many runs it failed, of how many that ran it.
    pub failures: usize,
    pub runs: usize,
    pub trend: Trend,
    /// The runner time of the jobs that it failed.
    pub minutes: u64,
    /// How many pull requests it failed in, if they were read.
    pub pull_requests: Option<usize>,
    /// Where it failed, most often first.
    pub jobs: Vec<JobFailures>,
    pub first_seen: Timestamp,
    pub last_seen: Timestamp,
    /// Its latest failure.
    pub message: String,
    pub url: Option<String>,
    /// The runs in which it failed, on each day of the period.
    pub days: Vec<usize>,
}

#[derive(Clone, Debug, Serialize)]
pub struct JobFailures {
    pub name: Masked,
    pub failures: usize,
}

/// The answer of `history`.
#[derive(Debug, Serialize)]
pub struct Occurrences {
    pub repo: String,
    pub query: Masked,
    /// When the period that was searched begins.
    pub since: Option<Timestamp>,
    pub runs: usize,
    /// How many of them passed at once. Their jobs are not listed, so one that was allowed to fail is not found.
    pub green_runs: usize,
    /// The commonest first.
    pub matches: Vec<Occurrence>,
    pub gaps: Vec<Gap>,
}

/// Where and when one problem has occurred.
#[derive(Debug, Serialize)]
pub struct Occurrence {
    pub fingerprint: String,
    pub title: String,
    pub category: Category,
    pub test: Option<String>,
    /// The test's state on the default branch, if it has failed there.
    pub state: Option<TestState>,
    /// Failed jobs, and the runs that they are in.
    pub count: usize,
    pub runs: usize,
    pub first_seen: Timestamp,
    pub last_seen: Timestamp,
    pub first_url: Option<String>,
    pub last_url: Option<String>,
    /// A fork's is `OWNER:BRANCH`.
    pub branches: BTreeSet<String>,
}

/// One outside cause that failed jobs of several runs in a short span.
#[derive(Debug, Serialize)]
pub struct Outage {
    /// The host that failed, or else the problem's title.
    pub name: String,
    /// What its faults share, whose titles may differ.
    #[serde(skip)]
    pub cause: String,
    pub title: String,
    pub category: Category,
    pub start: Timestamp,
    pub end: Timestamp,
    pub runs: usize,
    pub jobs: usize,
    /// The runner time of those jobs.
    pub minutes: u64,
    /// The first of them.
    pub url: Option<String>,
}

/// The figures by which two periods are compared.
#[derive(Debug, Serialize)]
pub struct Health {
    /// The runs that passed or failed, and those that passed.
    pub runs: usize,
    pub green_runs: usize,
    /// The median time from a workflow's first red run to its next green one.
    pub minutes_to_green: Option<u64>,
    /// The runner time of jobs that failed or timed out; `None` if some were not listed.
    pub minutes_lost: Option<u64>,
}
