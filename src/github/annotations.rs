//! Lists check runs with how many annotations each has, so that only those with some need a request.

use futures_util::stream::{self, StreamExt};

use super::checks::CheckRun;
use super::fetch::JOBS_AT_ONCE;
use super::{Fetcher, GitHub, Result, Route};
use crate::log::Evidence;
use crate::model::{AnnotatedJob, RunInfo};
use crate::redact::Known;

impl GitHub {
    /// The check runs of every attempt of a run, from at most `pages` requests.
    pub fn checks_of_run(&self, run: &RunInfo, pages: usize) -> Result<Vec<AnnotatedJob>> {
        let Some(suite) = run.check_suite_id else { return Ok(Vec::new()) };
        let route = Route::repo(&run.repo, format!("check-suites/{suite}/check-runs"));
        let checks = self.check_runs(&route.query("filter", "all"), pages)?;
        Ok(checks.into_iter().map(CheckRun::into_annotated).collect())
    }

    /// The latest check runs of a commit that are not from Actions.
    pub fn checks_of_other_apps(&self, repo: &str, sha: &str) -> Result<Vec<AnnotatedJob>> {
        let mut checks = self.check_runs(&Route::repo(repo, format!("commits/{sha}/check-runs")), usize::MAX)?;
        checks.retain(|check| !check.is_by_actions());
        Ok(checks.into_iter().map(CheckRun::into_annotated).collect())
    }

    /// The latest check runs of a commit that have this name, from one request.
    pub fn checks_named(&self, repo: &str, sha: &str, name: &str) -> Result<Vec<AnnotatedJob>> {
        let route = Route::repo(repo, format!("commits/{sha}/check-runs")).query("check_name", name);
        let jobs = self.check_runs(&route, 1)?.into_iter().map(CheckRun::into_annotated);
        Ok(jobs.filter(|job| job.name == name).collect())
    }
}

impl Fetcher<'_> {
    /// The values that were masked in each of these jobs' logs.
    pub fn secrets_of_each(&self, run: &RunInfo, job_ids: &[u64]) -> Vec<Result<Known>> {
        self.wait_for(stream::iter(job_ids).map(|&id| self.secrets_in_log(run, id)).buffered(JOBS_AT_ONCE).collect())
    }

    /// One job's log alone. It is not kept, since the store holds whole jobs.
    pub fn log_of(&self, run: &RunInfo, job_id: u64) -> Result<Evidence> {
        Ok(self.wait_for(self.log(run, job_id))?.0)
    }
}
