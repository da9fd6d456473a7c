//! What history asks of GitHub, beyond runs and their jobs.

use std::collections::HashSet;
use std::ops::ControlFlow;

use futures_util::future::join_all;
use futures_util::stream::{self, StreamExt};
use serde::Deserialize;

use super::{Error, Fetcher, GitHub, Result, Route, wire};
use crate::model::{ChangedFile, Commit, Comparison, Conclusion, Gap, Job, ListedJob, RunInfo};

const LISTS_AT_ONCE: usize = 8;
const COMMITS_ASKED: usize = 100;
/// GitHub lists no more of a comparison's files than this.
const MOST_FILES: usize = 300;

#[derive(Deserialize)]
struct WireComparison {
    merge_base_commit: Option<WireCommit>,
    #[serde(default)]
    total_commits: u64,
    #[serde(default)]
    commits: Vec<WireCommit>,
    files: Option<Vec<ChangedFile>>,
}

#[derive(Deserialize)]
struct WireCommit {
    sha: String,
    commit: Option<Authored>,
    /// The account, if GitHub can tell it from the commit's address.
    author: Option<Person>,
}

#[derive(Deserialize)]
struct Authored {
    message: Option<String>,
    author: Option<Person>,
    committer: Option<Person>,
}

#[derive(Deserialize)]
struct Person {
    login: Option<String>,
    name: Option<String>,
    date: Option<String>,
}

impl WireCommit {
    fn time(&self) -> Option<jiff::Timestamp> {
        self.commit.as_ref()?.committer.as_ref()?.date.as_ref()?.parse().ok()
    }
}

impl From<WireCommit> for Commit {
    fn from(WireCommit { sha, commit, author: account }: WireCommit) -> Self {
        let (message, author) = commit.map(|commit| (commit.message, commit.author)).unwrap_or_default();
        let author = account.and_then(|account| account.login).or_else(|| author?.name);
        let first_line = |text: String| text.lines().next().unwrap_or_default().into();
        Self { sha, title: message.map(first_line).unwrap_or_default(), author: author.map(first_line) }
    }
}

impl GitHub {
    pub fn default_branch(&self, repo: &str) -> Result<String> {
        #[derive(Deserialize)]
        struct Repository {
            default_branch: String,
        }
        Ok(self.get::<Repository>(&Route::repo(repo, ""))?.default_branch)
    }

    pub fn is_workflow_deleted(&self, repo: &str, id: u64) -> Result<bool> {
        Ok(self.workflow_state(repo, id)? == "deleted")
    }

    /// Whether it has been neither deleted nor switched off.
    pub fn is_workflow_active(&self, repo: &str, id: u64) -> Result<bool> {
        Ok(self.workflow_state(repo, id)? == "active")
    }

    fn workflow_state(&self, repo: &str, id: u64) -> Result<String> {
        #[derive(Deserialize)]
        struct Workflow {
            state: String,
        }
        Ok(self.get::<Workflow>(&Route::repo(repo, format!("actions/workflows/{id}")))?.state)
    }

    pub fn compare(&self, repo: &str, base: &str, head: &str) -> Result<Comparison> {
        let route = Route::repo(repo, format!("compare/{base}...{head}")).query("per_page", COMMITS_ASKED);
        let WireComparison { merge_base_commit, total_commits, commits, files } = self.get(&route)?;
        Ok(Comparison {
            merge_base_time: merge_base_commit.as_ref().and_then(WireCommit::time),
            merge_base: merge_base_commit.map(|commit| commit.sha).unwrap_or_default(),
            total_commits: total_commits.max(commits.len() as u64),
            commits: commits.into_iter().take(COMMITS_ASKED).map(Commit::from).collect(),
            files: files.filter(|files| files.len() < MOST_FILES).map(Into::into),
        })
    }

    /// The latest commits up to `head` that changed a file.
    pub fn commits_changing(&self, repo: &str, head: &str, path: &str) -> Result<Vec<Commit>> {
        let route = Route::repo(repo, "commits").query("sha", head).query("path", path);
        Ok(self.get::<Vec<WireCommit>>(&route)?.into_iter().map(Commit::from).collect())
    }

    /// One result a run, in order.
    pub fn jobs_of_all_attempts(&self, runs: &[&RunInfo]) -> Vec<Result<Vec<ListedJob>>> {
        self.runtime.block_on(stream::iter(runs).map(|run| self.list_all(run)).buffered(LISTS_AT_ONCE).collect())
    }

    async fn list_all(&self, run: &RunInfo) -> Result<Vec<ListedJob>> {
        let (mut jobs, mut seen) = (Vec::new(), HashSet::new());
        let take = |page: wire::JobPage| {
            let listed = |job: wire::Job| ListedJob { attempt: job.run_attempt.unwrap_or(1), job: job.into_job(run) };
            jobs.extend(page.jobs.into_iter().filter(|job| seen.insert(job.id)).map(listed));
            ControlFlow::Continue(())
        };
        let route = Route::repo(&run.repo, format!("actions/runs/{}/jobs", run.id)).query("filter", "all");
        match self.client.pages(&route, take).await {
            Err(Error::NotFound { .. }) if run.conclusion == Conclusion::StartupFailure => Ok(jobs),
            listed => listed.map(|()| jobs),
        }
    }

    /// Tells the user why a command is taking long.
    pub fn say(&self, message: &str) {
        self.client.progress.say(message);
    }
}

impl Fetcher<'_> {
    /// Reads jobs of different runs together. One result a job, in order.
    pub fn read_each(&self, jobs: &[(&RunInfo, &Job)]) -> Vec<(Job, Vec<Gap>)> {
        self.wait_for(join_all(jobs.iter().map(async |&(run, job)| {
            let mut job = job.clone();
            let gaps = self.read_jobs(run, vec![&mut job]).await;
            (job, gaps)
        })))
    }
}
