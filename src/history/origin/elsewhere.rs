//! Finds the other branches that may have a branch's problems.

use std::collections::HashSet;

use crate::history::runs::{has_result, is_branch_run, is_green, is_run_of_branch};
use crate::history::{Archive, RunQuery, Timeline};
use crate::model::RunInfo;

const FAILED_RUNS_LISTED: usize = 200;
const BRANCHES_READ: usize = 6;

/// The latest result of `run`'s workflow on each other branch where it failed in the period, if that is still red.
pub fn red_tips(archive: &Archive, run: &RunInfo, timeline: &Timeline) -> Vec<RunInfo> {
    let workflow = RunQuery { workflow_id: Some(run.workflow_id), ..RunQuery::default() };
    let query = RunQuery { only_failed: true, since: Some(timeline.since), ..workflow };
    let failed = archive.source.runs(&run.repo, query, &|runs| runs.len() >= FAILED_RUNS_LISTED).runs;
    let mut seen = HashSet::from([timeline.tip.branch.raw()]);
    let branches = failed.iter().filter(|other| is_branch_run(other) && !other.is_in_merge_queue());
    let mut branches: Vec<&str> = branches.filter_map(|it| it.raw_branch()).filter(|it| seen.insert(it)).collect();
    branches.sort_by_key(|branch| !is_long_lived(branch));
    let red_tip = |branch| {
        let runs = archive.source.runs(&run.repo, RunQuery { branch: Some(branch), ..workflow }, &|_| true).runs;
        runs.into_iter().find(|it| is_run_of_branch(it, branch) && has_result(it)).filter(|it| !is_green(it))
    };
    branches.into_iter().take(BRANCHES_READ).filter_map(red_tip).collect()
}

/// Judged by its name, to read a release's branch before someone's topic.
fn is_long_lived(branch: &str) -> bool {
    let is_version = branch.trim_start_matches('v').starts_with(|c: char| c.is_ascii_digit()) && branch.contains('.');
    is_version
        || ["main", "master", "trunk", "dev", "release", "stable", "maint"].iter().any(|it| branch.starts_with(it))
}
