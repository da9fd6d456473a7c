//! The logs of earlier jobs that a job's own is compared with before it is excused.

use super::Archive;
use crate::log::Evidence;
use crate::model::{Conclusion, Job, PastJob, RunInfo};

impl Archive<'_> {
    pub fn log_of(&self, PastJob { run, job }: &PastJob) -> Option<Evidence> {
        self.job_in_full(run, job)?.evidence
    }

    /// The log of the last job of this name that was red in a run.
    pub fn red_log(&self, run: &RunInfo, name: &str) -> Option<Evidence> {
        self.last_job(run, |job| job.name == name && job.conclusion.is_red())?.evidence
    }

    /// The same, if it costs no request.
    pub fn known_red_log(&self, run: &RunInfo, name: &str) -> Option<Evidence> {
        let attempts = self.known_jobs(run)?;
        let job =
            attempts.executed().map(|listed| &listed.job).rfind(|job| job.name == name && job.conclusion.is_red())?;
        self.store.recall_job(run, job)?.evidence
    }

    pub fn green_log(&self, run: &RunInfo, name: &str) -> Option<Evidence> {
        self.last_job(run, |job| job.name == name && job.conclusion == Conclusion::Success)?.evidence
    }

    /// The job that passed, read again if older rules read it, since those may have missed its versions.
    pub(super) fn fresh_green_job(&self, run: &RunInfo, name: &str) -> Option<Job> {
        let attempts = self.jobs(run)?;
        let mut jobs = attempts.executed().map(|listed| &listed.job);
        let mut read = None;
        let passed = jobs.rfind(|job| job.name == name && job.conclusion == Conclusion::Success)?;
        let stored = self.store.recall_job(run, passed);
        let is_fresh =
            |job: &Job| job.evidence.as_ref().is_none_or(|it| it.revision == self.catalogue.sieve().revision());
        if !stored.as_ref().is_some_and(is_fresh) {
            self.source.logs(&[(run, passed)], &mut |_, job| read = Some(job));
        }
        read.filter(|job| job.evidence.is_some()).or(stored)
    }

    fn last_job(&self, run: &RunInfo, is_wanted: impl Fn(&Job) -> bool) -> Option<Job> {
        let attempts = self.jobs(run)?;
        self.job_in_full(run, attempts.executed().map(|listed| &listed.job).rfind(|job| is_wanted(job))?)
    }
}
