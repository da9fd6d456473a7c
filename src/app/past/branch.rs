//! A branch's runs, checked against its head, since a list that is filtered by branch can lag by weeks.

use std::collections::BTreeSet;

use jiff::Timestamp;

use super::Past;
use super::listing::PAGE;
use crate::github::{Error, RunFilter};
use crate::history::runs::{has_result, is_branch_run, is_from_fork, newest_first};
use crate::history::{Ancestry, DEFAULT_PERIOD, End, Listing, Source, Timeline};
use crate::model::{Bearing, RunInfo, Tip};

/// How many of the whole repository's runs are searched for those that a lagging list left out.
const MOST_UNFILTERED: usize = 1000;

impl Past<'_> {
    /// Lists a branch or tag, or else the default branch. Without `since`, the period is the month up to its newest run.
    pub fn timeline(&self, repo: &str, branch: Option<&str>, since: Option<Timestamp>) -> Timeline {
        let Some(branch) = &branch.map(str::to_owned).or_else(|| self.default_branch(repo)) else {
            let tip = Tip { repo: repo.to_owned(), ..Tip::default() };
            return Timeline {
                tip,
                gap: self.listing_gap(repo),
                runs: Vec::new(),
                unrelated: Vec::new(),
                at_head: Vec::new(),
                ancestry: Ancestry::default(),
                end: End::Cut,
                since: Timestamp::MAX,
            };
        };
        let start = |runs: &[RunInfo]| {
            let newest = runs.iter().find(|run| is_branch_run(run))?.created_at;
            Some(since.unwrap_or(newest.checked_sub(DEFAULT_PERIOD).unwrap_or(newest)))
        };
        let filter = RunFilter { branch: Some(branch), enough: Some(PAGE), ..RunFilter::default() };
        let enough = |runs: &[RunInfo]| runs.last().zip(start(runs)).is_some_and(|(it, start)| it.created_at < start);
        let Listing { mut runs, mut end } = self.list(repo, filter.clone(), enough);
        let head = if end == End::Cut { None } else { catch_up(self, repo, branch, &mut runs) };
        if head.is_none() {
            end = End::Cut;
            runs.extend(self.session.store().runs(repo, Some(branch)));
        }
        let unrelated = keep_own(&mut runs);
        if end == End::Enough {
            let older = older_runs(self, repo, &filter, &runs);
            end = if older.is_some() { end } else { End::Cut };
            runs.extend(older.into_iter().flatten().filter(is_branch_run));
            keep_own(&mut runs);
        }
        let gap = self.listing_gap(repo);
        let Head { commit, runs: at_head } = head.unwrap_or_default();
        let tip = Tip {
            repo: runs.first().map_or(repo, |run| &run.repo).to_owned(),
            branch: branch.clone().into(),
            head: commit,
            is_current: end != End::Cut,
            ..Tip::default()
        };
        let first = runs.first().and_then(|newest| newest.created_at.checked_sub(DEFAULT_PERIOD).ok());
        Timeline {
            tip,
            gap,
            since: since.or(first).unwrap_or_default(),
            runs,
            unrelated,
            at_head,
            ancestry: Ancestry::default(),
            end,
        }
    }
}

#[derive(Default)]
struct Head {
    /// `None` if the token may not see it.
    commit: Option<String>,
    /// Of every branch.
    runs: Vec<RunInfo>,
}

/// Adds the runs that the branch's list lacks, and gives its head.
///
/// `None` if the list cannot be shown to be current.
fn catch_up(past: &Past, repo: &str, branch: &str, runs: &mut Vec<RunInfo>) -> Option<Head> {
    let head = past.ask(|github| match github.full_sha(repo, branch) {
        Err(Error::Forbidden { .. } | Error::NotFound { .. } | Error::Refused { status: 422, .. }) => Ok(None),
        answer => answer.map(Some),
    })?;
    let is_ours = |run: &RunInfo| run.raw_branch() == Some(branch);
    let at_head = match head.as_deref() {
        Some(head) => past.page(repo, &RunFilter { head_sha: Some(head), ..RunFilter::default() })?.runs,
        None => Vec::new(),
    };
    let mut found: Vec<RunInfo> = at_head.iter().filter(|run| is_ours(run)).cloned().collect();
    let newest = runs.first().map(|run| run.created_at);
    let lags = found.iter().any(|run| Some(run.created_at) > newest);
    if lags || found.is_empty() {
        // With no filter at all, the list does not come from the search index.
        let mut enough = PAGE;
        let everything = loop {
            let list = past.page(repo, &RunFilter { enough: Some(enough), ..RunFilter::default() })?;
            let is_bridged = list.runs.len() >= list.total || list.runs.last().map(|run| run.created_at) <= newest;
            // Without a sign that the list lags, a look at the newest runs is enough.
            if is_bridged || !(lags || list.runs.iter().any(|run| is_ours(run) && Some(run.created_at) > newest)) {
                break list.runs;
            }
            if enough == MOST_UNFILTERED {
                past.refusal
                    .replace(Some("GitHub's list of the branch's runs is out of date. Try again later".to_owned()));
                runs.splice(..0, found);
                return None;
            }
            enough = MOST_UNFILTERED;
        };
        found.extend(everything.into_iter().filter(is_ours));
    }
    // Of a run that is listed twice, the first stays.
    runs.splice(..0, found);
    Some(Head { commit: head, runs: at_head })
}

/// Takes out the unrelated runs, and gives them. A pull request's runs test a merge, so they stand in only for a
/// branch that has no runs of its own.
fn keep_own(runs: &mut Vec<RunInfo>) -> Vec<RunInfo> {
    runs.retain(|run| !is_from_fork(run));
    newest_first(runs);
    let unrelated = runs.extract_if(.., |run| run.bearing() == Bearing::Unrelated).collect();
    if runs.iter().any(is_branch_run) {
        runs.retain(is_branch_run);
    }
    unrelated
}

/// The runs from before the period that the decision needs: those of the newest run's commit, and each workflow's
/// last result if that was a failure. `None` if GitHub would not say.
fn older_runs(past: &Past, repo: &str, branch: &RunFilter, listed: &[RunInfo]) -> Option<Vec<RunInfo>> {
    let head_sha = listed.first().map(|run| run.head_sha.as_str());
    let mut older = past.page(repo, &RunFilter { head_sha, ..branch.clone() })?.runs;
    let mut settled: BTreeSet<u64> = listed.iter().filter(|run| has_result(run)).map(|run| run.workflow_id).collect();
    let until = listed.last().map(|run| run.created_at);
    for status in ["failure", "startup_failure", "timed_out"] {
        let failed = past.page(repo, &RunFilter { status: Some(status), until, ..branch.clone() })?.runs;
        for run in failed.into_iter().filter(|run| is_branch_run(run) && settled.insert(run.workflow_id)) {
            let own = past.page(repo, &RunFilter { workflow_id: Some(run.workflow_id), ..branch.clone() })?.runs;
            older.push(own.into_iter().find(|run| is_branch_run(run) && has_result(run)).unwrap_or(run));
        }
    }
    Some(older)
}
