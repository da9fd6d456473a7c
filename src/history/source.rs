//! What history asks of its caller. Any answer may be withheld: the caller keeps the budget, and notes refusals.

use std::rc::Rc;

use jiff::Timestamp;

use crate::model::{ChangedFile, Commit, Comparison, Job, ListedJob, RunInfo};

pub trait Source {
    /// Lists runs from the newest back, until there are `enough`.
    fn runs(&self, repo: &str, query: RunQuery, enough: &dyn Fn(&[RunInfo]) -> bool) -> Listing;
    /// Hands over the jobs of every attempt of each run, in order, as they arrive. `None` is a refusal.
    fn jobs(&self, runs: &[&RunInfo], take: &mut dyn FnMut(&RunInfo, Option<Vec<ListedJob>>));
    /// Hands over each job with what could be read of it. One that was read whole is in the store by then.
    fn logs(&self, jobs: &[(&RunInfo, &Job)], take: &mut dyn FnMut(&RunInfo, Job));
    fn default_branch(&self, repo: &str) -> Option<String>;
    /// The branch that a run's pull request is to be merged into. `Some(None)` if it has no pull request.
    fn base_branch(&self, run: &RunInfo) -> Option<Option<String>>;
    /// The commit at which a run's pull request stands.
    fn pull_head(&self, run: &RunInfo) -> Option<String>;
    fn compare(&self, repo: &str, base: &str, head: &str) -> Option<Rc<Comparison>>;
    /// All the files that a run's pull request changes.
    fn pull_files(&self, run: &RunInfo) -> Option<Rc<[ChangedFile]>>;
    /// The latest commits up to `head` that changed a file.
    fn commits_changing(&self, repo: &str, head: &str, path: &str) -> Option<Rc<[Commit]>>;
    fn file(&self, repo: &str, commit: &str, path: &str) -> Option<Rc<str>>;
    /// Whether something was withheld because the budget is spent.
    fn ran_short(&self) -> bool;
}

#[derive(Clone, Copy, Debug, Default)]
pub struct RunQuery<'a> {
    pub workflow_id: Option<u64>,
    pub branch: Option<&'a str>,
    pub head_sha: Option<&'a str>,
    pub only_failed: bool,
    /// Both bounds are on the run's creation, and inclusive.
    pub since: Option<Timestamp>,
    pub until: Option<Timestamp>,
}

pub struct Listing {
    /// Newest first.
    pub runs: Vec<RunInfo>,
    pub end: End,
}

/// Why a list of runs ends where it does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum End {
    /// There are no older runs.
    Exhausted,
    Enough,
    /// A page could not be had.
    Cut,
}
