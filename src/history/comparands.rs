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
        self.last_log(run, |job| job.name == name && job.conclusion.is_red())
    }

    /// The same, if it costs no request.
    pub fn known_red_log(&self, run: &RunInfo, name: &str) -> Option<Evidence> {
        let attempts = self.known_jobs(run)?;
        let job =
            attempts.executed().map(|listed| &listed.job).rfind(|job| job.name == name && job.conclusion.is_red())?;
        self.store.recall_job(run, job)?.evidence
    }

    pub fn green_log(&self, run: &RunInfo, name: &str) -> Option<Evidence> {
        self.last_log(run, |job| job.name == name && job.conclusion == Conclusion::Success)
    }

    fn last_log(&self, run: &RunInfo, is_wanted: impl Fn(&Job) -> bool) -> Option<Evidence> {
        let attempts = self.jobs(run)?;
        self.job_in_full(run, attempts.executed().map(|listed| &listed.job).rfind(|job| is_wanted(job))?)?.evidence
    }
}
