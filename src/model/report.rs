//! The result of a triage, ready for any renderer.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde::Serialize;

use super::{
    Action, Basis, Category, Commit, Confidence, Failure, Fingerprint, FlakeProof, Gap, Origin, Problem, RunInfo,
    Verdict, Warning,
};

#[derive(Clone, Debug)]
pub struct Report {
    pub verdict: Verdict,
    /// How many jobs failed, and whether a retry can turn the run green.
    pub summary: String,
    pub jobs: Counts,
    /// The runs that came from GitHub.
    pub runs: Vec<RunInfo>,
    pub clusters: Vec<Cluster>,
    /// Each once, however many jobs have it. What to do first is first.
    pub problems: Vec<Problem>,
    pub warnings: Vec<Warning>,
    pub gaps: Vec<Gap>,
    /// A line on the warnings among the annotations, if any is worth a look.
    pub annotations: Option<String>,
}

/// How the input's jobs ended. The parts add up to the total.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Counts {
    pub total: usize,
    /// Those in a cluster, gates and cancelled jobs among them.
    pub failed: usize,
    pub passed: usize,
    pub skipped: usize,
    pub unfinished: usize,
}

/// The jobs that failed for one reason.
#[derive(Clone, Debug)]
pub struct Cluster {
    pub fingerprint: Fingerprint,
    pub title: String,
    pub category: Category,
    pub action: Action,
    pub confidence: Confidence,
    pub pattern: Option<String>,
    pub reason: String,
    pub advice: String,
    pub issue: Option<String>,
    pub shared: Vec<String>,
    /// The jobs' names, folded: `linux-{3.9…3.13}-rocm{6.1,6.2}`.
    pub names: Vec<String>,
    /// What sets the jobs apart from the rest: "every rocm job, no other".
    pub contrast: Option<String>,
    pub origin: Origin,
    /// What history found, if it was asked.
    pub history: Option<Provenance>,
    pub failures: Vec<Failure>,
    pub basis: Basis,
    /// The fingerprints of all its jobs' problems.
    pub fingerprints: BTreeSet<Fingerprint>,
    /// Where those problems stand in the report's list, first the one to start with.
    pub problems: Vec<usize>,
}

impl Cluster {
    pub fn is_workflow_fault(&self) -> bool {
        self.failures.first().is_some_and(|failure| failure.in_workflow_file)
    }
}

/// The problems that some clusters have, each once, in the order of `problems`.
pub fn problems_of<'a>(clusters: impl IntoIterator<Item = &'a Cluster>, problems: &'a [Problem]) -> Vec<&'a Problem> {
    let indices: BTreeSet<usize> = clusters.into_iter().flat_map(|cluster| &cluster.problems).copied().collect();
    indices.into_iter().map(|index| &problems[index]).collect()
}

/// The grounds for a cluster's origin.
#[derive(Clone, Debug, Default)]
pub struct Provenance {
    /// One sentence, such as "passed on 7 of 8 re-runs".
    pub summary: String,
    /// The run that proves it.
    pub proof_url: Option<String>,
    /// The previous attempt of this run failed for the same cause.
    pub came_back: bool,
    /// Further sentences: last green, first red, what moved outside the repository.
    pub details: Vec<String>,
    pub record: Option<Record>,
    pub last_green: Option<Landmark>,
    pub first_red: Option<Landmark>,
    /// The first few commits that may have brought it.
    pub commits: Vec<Commit>,
    /// The sentence among `details` that says what it began with.
    pub beginning: Option<String>,
    /// In a digest, the other branches whose latest run has it.
    pub branches: Vec<String>,
    /// What shows that it is flaky, if that is its origin.
    pub flake: Option<FlakeProof>,
    /// How many unrelated runs had the same network fault within an hour, if that makes it an outage.
    pub outage_runs: Option<usize>,
    /// For how many days at least a fault that reads as transient has failed run after run.
    pub days_standing: Option<i64>,
}

/// How often a job that failed for one cause was run again on the same commit, and how often it then passed.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Record {
    pub reruns: u32,
    pub passed: u32,
}

impl Record {
    /// Whether a retry has failed more often than it has helped.
    pub fn is_poor(self) -> bool {
        self.passed * 2 < self.reruns
    }
}

/// A run that marks a change.
#[derive(Clone, Debug, Serialize)]
pub struct Landmark {
    pub commit: String,
    pub time: Timestamp,
    pub url: Option<String>,
}

impl Landmark {
    pub fn of(run: &RunInfo) -> Self {
        Self { commit: run.head_sha.clone(), time: run.created_at, url: run.url.clone() }
    }
}
