//! What GitHub's list of jobs shows of a cancelled job: whether another job's failure can be all there is to it.

use std::collections::HashMap;

use jiff::{SignedDuration, Timestamp};

use crate::judge::JudgedRun;
use crate::model::{Basis, Category, Finding, Job, Problem};

/// Fail-fast cancels at once, and GitHub ends a cancelled job within five minutes.
const FAIL_FAST: SignedDuration = SignedDuration::from_mins(6);

pub struct Cancellations<'a> {
    /// By the ids of the run and the job.
    jobs: HashMap<(u64, u64), &'a Job>,
    /// When the jobs that failed by themselves ended, by the run's id.
    failures: HashMap<Option<u64>, Vec<Timestamp>>,
}

impl<'a> Cancellations<'a> {
    pub fn of(problems: &[Problem], runs: &'a [JudgedRun]) -> Self {
        let keyed =
            |run: &'a JudgedRun| run.jobs.iter().filter_map(|job| Some(((run.info.as_ref()?.id, job.id?), job)));
        let mut all = Self { jobs: runs.iter().flat_map(keyed).collect(), failures: HashMap::new() };
        let findings = problems.iter().flat_map(|problem| &problem.findings);
        for finding in findings.filter(|finding| finding.rank == 0 && !finding.basis.is_knock_on()) {
            if let Some(end) = all.job(finding).and_then(|job| job.completed_at) {
                all.failures.entry(finding.failure.run_id).or_default().push(end);
            }
        }
        all
    }

    pub fn hides_failed_step(&self, finding: &Finding) -> bool {
        let hides = |job: &Job| job.evidence.is_none() && job.steps.iter().any(|step| step.conclusion.is_failure());
        self.cancelled(finding).is_some_and(hides)
    }

    /// Whether its run has failures, and none of them came at about the time that this job was stopped.
    pub fn is_apart_from_failures(&self, finding: &Finding) -> bool {
        let end = self.cancelled(finding).and_then(|job| job.completed_at);
        let times = end.zip(self.failures.get(&finding.failure.run_id));
        times.is_some_and(|(end, failures)| failures.iter().all(|&failed| end.duration_since(failed).abs() > FAIL_FAST))
    }

    fn cancelled(&self, finding: &Finding) -> Option<&'a Job> {
        self.job(finding).filter(|_| finding.basis == Basis::Cancellation || finding.category == Category::Cancelled)
    }

    fn job(&self, finding: &Finding) -> Option<&'a Job> {
        self.jobs.get(&finding.failure.run_id.zip(finding.failure.job_id)?).copied()
    }
}
