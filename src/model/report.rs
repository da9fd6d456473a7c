//! The result of a triage, ready for any renderer.

use std::collections::BTreeSet;

use serde::Serialize;

use super::{Action, Failure, Fingerprint, Gap, Masked, Missing, Origin, Outlook, Problem, RunInfo, Verdict, Warning};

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
    pub missing: Vec<Missing>,
    /// A line on the warnings among the annotations, if any is worth a look.
    pub annotations: Option<String>,
}

/// How the input's jobs ended. The parts add up to the total.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Counts {
    /// All jobs.
    pub total: usize,
    /// Those in a cluster, gates and cancelled jobs among them.
    pub failed: usize,
    /// Those that passed.
    pub passed: usize,
    /// Those that were skipped.
    pub skipped: usize,
    /// Those that have not ended.
    pub unfinished: usize,
}

/// What a failed job comes to, with all its problems.
#[derive(Clone, Debug)]
pub struct JobRuling {
    /// Its problem to start with, with all its failed tests.
    pub failure: Failure,
    /// Where its problems stand in the report's list, first the one to start with.
    pub problems: Vec<usize>,
    pub action: Action,
    /// `base` or `flaky` only if that holds for the whole job.
    pub origin: Origin,
    pub outlook: Outlook,
    pub is_waived: bool,
    /// The steps with work in them that its failure kept from running. While there are any, no excuse validates the job.
    pub skipped_work: Vec<Masked>,
}

/// The jobs that failed for one reason.
#[derive(Clone, Debug)]
pub struct Cluster {
    pub fingerprint: Fingerprint,
    /// There is always one.
    pub jobs: Vec<JobRuling>,
    /// Where its jobs' problems stand in the report's list, first the one to start with.
    pub problems: Vec<usize>,
    /// The words of the jobs' names that set them apart.
    pub shared: Vec<String>,
    /// The jobs' names, folded: `linux-{3.9…3.13}-rocm{6.1,6.2}`.
    pub names: Vec<String>,
    /// What sets the jobs apart from the rest: "every rocm job, no other".
    pub contrast: Option<String>,
}

impl Report {
    pub fn job_rulings(&self) -> impl Iterator<Item = &JobRuling> + Clone {
        self.clusters.iter().flat_map(|cluster| &cluster.jobs)
    }
}

impl Cluster {
    /// The problem to start with, out of the report's list.
    pub fn lead<'a>(&self, problems: &'a [Problem]) -> &'a Problem {
        &problems[self.problems[0]]
    }

    pub fn failures(&self) -> impl Iterator<Item = &Failure> {
        self.jobs.iter().map(|job| &job.failure)
    }

    pub fn action(&self) -> Action {
        self.jobs.iter().map(|job| job.action).fold(Action::Ignore, Action::min)
    }

    /// That of its first job, unless that excuses it and another's does not.
    pub fn origin(&self) -> Origin {
        let first = self.jobs[0].origin;
        if first == Origin::New || self.jobs.iter().all(|job| job.origin == first) { first } else { Origin::Unknown }
    }

    pub fn is_workflow_fault(&self) -> bool {
        self.jobs[0].failure.in_workflow_file
    }
}

/// The problems that some clusters have, each once, in the order of `problems`.
pub fn problems_of<'a>(clusters: impl IntoIterator<Item = &'a Cluster>, problems: &'a [Problem]) -> Vec<&'a Problem> {
    let indices: BTreeSet<usize> = clusters.into_iter().flat_map(|cluster| &cluster.problems).copied().collect();
    indices.into_iter().map(|index| &problems[index]).collect()
}
