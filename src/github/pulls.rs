//! Finds pull requests.

use jiff::Timestamp;
use regex::bytes::Regex;
use serde::Deserialize;

use super::transport::Response;
use super::{GitHub, Result, Route, wire};
use crate::model::{ChangedFile, Masked, RefName, RunInfo};

/// A checkout comes early in a log.
const SEARCHED_BYTES: usize = 256 << 10;

#[derive(Clone, Debug)]
pub struct Pull {
    pub number: u64,
    pub open: bool,
    pub title: Masked,
    pub head_sha: String,
    pub head_branch: RefName,
    /// `None` for a deleted fork.
    pub head_repo: Option<String>,
    pub base_branch: RefName,
    pub opened_at: Option<Timestamp>,
    pub mergeable: Mergeable,
}

/// Whether a pull request merges into its base.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mergeable {
    /// A list of pull requests does not say.
    NotAsked,
    /// GitHub works it out only once it is asked.
    Undecided,
    Conflict,
    NoConflict,
}

impl Pull {
    /// Whether a run is of this pull request's branch. Another pull request may be from that branch too.
    pub fn may_have_started(&self, run: &RunInfo) -> bool {
        let same_repo = match (&self.head_repo, &run.head_repo) {
            (Some(ours), Some(theirs)) => ours.eq_ignore_ascii_case(theirs),
            // A deleted fork has no name, and only the commit can tell.
            _ => self.head_sha == run.head_sha,
        };
        same_repo && run.head_branch.as_ref().is_none_or(|branch| *branch == self.head_branch)
    }
}

#[derive(Deserialize)]
struct WirePull {
    number: u64,
    state: Option<String>,
    title: Option<Masked>,
    created_at: Option<String>,
    mergeable: Option<bool>,
    mergeable_state: Option<String>,
    head: Side,
    base: Side,
}

#[derive(Deserialize)]
struct Side {
    #[serde(rename = "ref")]
    branch: RefName,
    sha: String,
    repo: Option<wire::Repository>,
}

impl From<WirePull> for Pull {
    fn from(pull: WirePull) -> Self {
        Self {
            number: pull.number,
            open: pull.state.as_deref() != Some("closed"),
            title: pull.title.unwrap_or_default(),
            head_sha: pull.head.sha,
            head_branch: pull.head.branch,
            head_repo: pull.head.repo.and_then(|repo| repo.full_name),
            base_branch: pull.base.branch,
            opened_at: wire::time(pull.created_at),
            mergeable: Mergeable::NotAsked,
        }
    }
}

impl GitHub {
    pub fn pull(&self, repo: &str, number: u64) -> Result<Pull> {
        let pull: WirePull = self.get(&Route::repo(repo, format!("pulls/{number}")).fresh())?;
        let mergeable = match (pull.mergeable, pull.mergeable_state.as_deref()) {
            (Some(false), _) | (_, Some("dirty")) => Mergeable::Conflict,
            (None, Some("unknown")) => Mergeable::Undecided,
            _ => Mergeable::NoConflict,
        };
        Ok(Pull { mergeable, ..pull.into() })
    }

    /// GitHub lists at most 3,000, so at that many a file that is not among them may still have changed.
    pub fn changed_files(&self, repo: &str, number: u64) -> Result<Vec<ChangedFile>> {
        self.list(&Route::repo(repo, format!("pulls/{number}/files")))
    }

    /// The first 300 files that `head` has changed since it parted from `base`.
    pub fn files_between(&self, repo: &str, base: &str, head: &str) -> Result<Vec<ChangedFile>> {
        #[derive(Deserialize)]
        struct Comparison {
            #[serde(default)]
            files: Vec<ChangedFile>,
        }
        Ok(self.get::<Comparison>(&Route::repo(repo, format!("compare/{base}...{head}")).query("per_page", 1))?.files)
    }

    /// The closed pull request that brought a commit to `branch`.
    pub fn pull_merged_as(&self, repo: &str, sha: &str, branch: &str) -> Result<Option<Pull>> {
        let pulls = self.list::<WirePull>(&Route::repo(repo, format!("commits/{sha}/pulls")))?;
        Ok(pulls.into_iter().map(Pull::from).find(|pull| !pull.open && pull.base_branch.raw() == branch))
    }

    /// The pull requests from a run's branch, the likeliest first: at the run's commit, then open, then newest.
    ///
    /// The run's own list is empty for a fork, so they are sought by owner and branch.
    pub fn pulls_of(&self, run: &RunInfo) -> Result<Vec<Pull>> {
        if let Some(number) = run.named_pull() {
            return Ok(vec![self.pull(&run.repo, number)?]);
        }
        let Some(branch) = run.raw_branch() else { return Ok(Vec::new()) };
        let head_repo = run.head_repo.as_deref().unwrap_or(&run.repo);
        let mut pulls = self.pulls_from(&run.repo, head_repo, branch, "all")?;
        pulls.retain(|pull| pull.may_have_started(run));
        pulls.sort_by_key(|pull| std::cmp::Reverse((pull.head_sha == run.head_sha, pull.open, pull.number)));
        Ok(pulls)
    }

    /// The open pull requests from a branch of `head_repo`.
    pub fn open_pulls(&self, repo: &str, head_repo: &str, branch: &str) -> Result<Vec<Pull>> {
        let mut pulls = self.pulls_from(repo, head_repo, branch, "open")?;
        pulls.retain(|pull| pull.open && pull.head_branch.raw() == branch);
        Ok(pulls)
    }

    fn pulls_from(&self, repo: &str, head_repo: &str, branch: &str, state: &str) -> Result<Vec<Pull>> {
        let owner = head_repo.split('/').next().unwrap_or_default();
        let route = Route::repo(repo, "pulls").query("head", format!("{owner}:{branch}")).query("state", state);
        Ok(self.list::<WirePull>(&route)?.into_iter().map(Pull::from).collect())
    }

    /// The pull request whose merge a job's log shows it checking out.
    pub fn pull_checked_out(&self, repo: &str, job_id: u64) -> Result<Option<u64>> {
        let opening = async |mut response: Response| {
            let mut kept = Vec::new();
            let keep = |chunk: &[u8]| {
                kept.extend_from_slice(&chunk[..chunk.len().min(SEARCHED_BYTES - kept.len())]);
                Ok(())
            };
            response.stream(keep).await.map(|()| kept)
        };
        let route = Route::repo(repo, format!("actions/jobs/{job_id}/logs"));
        let log = self.runtime.block_on(self.client.download(&route, opening))?;
        let merge = Regex::new(r"refs/remotes/pull/([0-9]+)/merge").ok().and_then(|pattern| pattern.captures(&log));
        Ok(merge.and_then(|found| str::from_utf8(&found[1]).ok()?.parse().ok()))
    }
}
