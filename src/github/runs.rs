//! Finds runs and lists their jobs.

use std::collections::HashSet;
use std::ops::ControlFlow;

use jiff::Timestamp;

use super::{Client, Error, GitHub, Result, Route, Subject, Target, wire};
use crate::model::{Conclusion, Job, RunInfo};

/// With any filter, GitHub lists only this many runs, and it searches only this many of a commit's check suites.
pub const RESULT_CAP: usize = 1000;

/// Which runs to list.
#[derive(Clone, Debug, Default)]
pub struct RunFilter<'a> {
    pub workflow_id: Option<u64>,
    pub branch: Option<&'a str>,
    pub event: Option<&'a str>,
    pub head_sha: Option<&'a str>,
    /// One status or conclusion.
    pub status: Option<&'a str>,
    /// Both bounds are on the run's creation, and inclusive.
    pub since: Option<Timestamp>,
    pub until: Option<Timestamp>,
    /// No further page is asked for once this many have come. Without it, the list is whole or an error.
    pub enough: Option<usize>,
}

#[derive(Debug, Default)]
pub struct RunList {
    /// How many match, which may be more than were listed.
    pub total: usize,
    /// The latest attempt of each, newest run first.
    pub runs: Vec<RunInfo>,
}

impl RunFilter<'_> {
    fn route(&self, repo: &str) -> Route {
        let path = self.workflow_id.map_or("actions/runs".to_owned(), |id| format!("actions/workflows/{id}/runs"));
        let created = match (self.since, self.until) {
            (Some(since), Some(until)) => Some(format!("{since:.0}..{until:.0}")),
            (Some(since), None) => Some(format!(">={since:.0}")),
            (None, Some(until)) => Some(format!("<={until:.0}")),
            (None, None) => None,
        };
        let filters = [
            ("branch", self.branch),
            ("event", self.event),
            ("head_sha", self.head_sha),
            ("status", self.status),
            ("created", created.as_deref()),
            ("exclude_pull_requests", Some("true")),
        ];
        let given = filters.into_iter().filter_map(|(key, value)| Some((key, value?)));
        given.fold(Route::repo(repo, path), |route, (key, value)| route.query(key, value))
    }
}

impl GitHub {
    /// One attempt of a run; by default the latest.
    pub fn run(&self, repo: &str, id: u64, attempt: Option<u32>) -> Result<RunInfo> {
        let attempt = attempt.map(|number| format!("/attempts/{number}")).unwrap_or_default();
        let run: wire::Run = self.get(&Route::repo(repo, format!("actions/runs/{id}{attempt}")))?;
        let mut run = run.into_info(repo);
        self.name_workflows(repo, std::slice::from_mut(&mut run));
        Ok(run)
    }

    pub fn runs(&self, repo: &str, filter: &RunFilter) -> Result<RunList> {
        let mut list = self.runs_up_to_cap(repo, filter)?;
        let mut is_capped = filter.enough.is_none() && list.runs.len() >= RESULT_CAP;
        while is_capped {
            // Each further list begins with the second in which the last one ended.
            let until = list.runs.iter().map(|run| run.created_at).min();
            let mut older = self.runs_up_to_cap(repo, &RunFilter { until, ..filter.clone() })?.runs;
            is_capped = older.len() >= RESULT_CAP;
            let seen: HashSet<u64> = list.runs.iter().map(|run| run.id).collect();
            older.retain(|run| !seen.contains(&run.id));
            if is_capped && older.iter().all(|run| Some(run.created_at) >= until) {
                return Err(Error::Capped);
            }
            list.runs.extend(older);
        }
        Ok(RunList { total: list.total.max(list.runs.len()), ..list })
    }

    fn runs_up_to_cap(&self, repo: &str, filter: &RunFilter) -> Result<RunList> {
        let (mut list, mut seen) = (RunList::default(), HashSet::new());
        let take = |page: wire::RunPage| {
            // A run that starts meanwhile pushes others on to the next page.
            let runs = page.workflow_runs.into_iter().map(|run| run.into_info(repo));
            list.runs.extend(runs.filter(|run| seen.insert(run.id)));
            list.total = list.total.max(page.total_count.unwrap_or_default()).max(list.runs.len());
            match filter.enough {
                Some(enough) if list.runs.len() >= enough => ControlFlow::Break(()),
                _ => ControlFlow::Continue(()),
            }
        };
        self.runtime.block_on(self.client.pages(&filter.route(repo), take))?;
        self.name_workflows(repo, &mut list.runs);
        Ok(list)
    }

    /// An attempt's jobs, with no logs or annotations.
    pub fn jobs(&self, run: &RunInfo) -> Result<Vec<Job>> {
        self.runtime.block_on(self.client.jobs(run))
    }

    /// One job, with the attempt that it belongs to.
    pub fn job(&self, repo: &str, id: u64) -> Result<(RunInfo, Job)> {
        let job: wire::Job = self.get(&Route::repo(repo, format!("actions/jobs/{id}")))?;
        let run_id = job.run_id.ok_or_else(|| Error::Malformed("the job names no run".to_owned()))?;
        let run = self.run(repo, run_id, job.run_attempt)?;
        let job = job.into_job(&run);
        Ok((run, job))
    }

    /// The job that a check is. Any other check is told of among those of its commit.
    pub fn behind_check(&self, repo: &str, id: u64) -> Result<Target> {
        #[derive(serde::Deserialize)]
        struct CheckRun {
            head_sha: String,
        }
        let subject = match self.get::<wire::Job>(&Route::repo(repo, format!("actions/jobs/{id}"))) {
            Err(Error::NotFound { .. }) => {
                Subject::Commit(self.get::<CheckRun>(&Route::repo(repo, format!("check-runs/{id}")))?.head_sha)
            }
            job => job.map(|_| Subject::Job(id))?,
        };
        Ok(Target { site: None, repo: repo.to_owned(), subject })
    }

    /// The full id of the commit that a branch, a tag or the start of an id names.
    pub fn full_sha(&self, repo: &str, name: &str) -> Result<String> {
        #[derive(serde::Deserialize)]
        struct Commit {
            sha: String,
        }
        Ok(self.get::<Commit>(&Route::repo(repo, format!("commits/{name}")).query("per_page", 1))?.sha)
    }
}

impl Client {
    pub(super) async fn jobs(&self, run: &RunInfo) -> Result<Vec<Job>> {
        // The attempt is named, so that a re-run that starts meanwhile is not mixed in. An old server has none.
        let attempt = run.started_at.map(|_| format!("/attempts/{}", run.attempt)).unwrap_or_default();
        let listed =
            self.job_pages(run, Route::repo(&run.repo, format!("actions/runs/{}{attempt}/jobs", run.id))).await?;
        Ok(listed.into_iter().map(|(_, job)| job).collect())
    }

    /// Each job with the number of the attempt that lists it.
    pub(super) async fn jobs_of_every_attempt(&self, run: &RunInfo) -> Result<Vec<(u32, Job)>> {
        self.job_pages(run, Route::repo(&run.repo, format!("actions/runs/{}/jobs", run.id)).query("filter", "all"))
            .await
    }

    async fn job_pages(&self, run: &RunInfo, route: Route) -> Result<Vec<(u32, Job)>> {
        let (mut jobs, mut seen) = (Vec::new(), HashSet::new());
        let take = |page: wire::JobPage| {
            let unseen = page.jobs.into_iter().filter(|job| seen.insert(job.id));
            jobs.extend(unseen.map(|job| (job.run_attempt.unwrap_or(run.attempt), job.into_job(run))));
            ControlFlow::Continue(())
        };
        match self.pages(&route, take).await {
            // A run that never started may have no list at all.
            Err(Error::NotFound { .. }) if run.conclusion == Conclusion::StartupFailure => Ok(jobs),
            listed => listed.map(|()| jobs),
        }
    }
}
