//! Tells a branch's own runs from others, and puts runs in order.

use std::cmp::Reverse;

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::Offset;

use crate::model::{Bearing, Conclusion, RefName, RunInfo};

/// Sorts runs and drops repeats. Of a run that is listed twice, the first stays.
pub fn newest_first(runs: &mut Vec<RunInfo>) {
    runs.sort_by_key(|run| Reverse((run.created_at, run.id)));
    runs.dedup_by_key(|run| run.id);
}

pub fn precedes(earlier: &RunInfo, run: &RunInfo) -> bool {
    earlier.id != run.id && (earlier.created_at, earlier.id) < (run.created_at, run.id)
}

pub fn is_green(run: &RunInfo) -> bool {
    run.conclusion == Conclusion::Success
}

/// Whether a run went on to pass or fail.
pub fn has_result(run: &RunInfo) -> bool {
    is_green(run) || run.conclusion.is_failure()
}

/// Whether the code is a fork's, whatever its branch is called. A deleted fork leaves no name.
pub fn is_from_fork(run: &RunInfo) -> bool {
    match &run.head_repo {
        Some(head) => !head.eq_ignore_ascii_case(&run.repo),
        None => run.event.is_of_pull_request(),
    }
}

/// Whether a run tested its branch as it is, rather than a fork or a merge into another branch.
pub fn is_branch_run(run: &RunInfo) -> bool {
    !is_from_fork(run) && !run.event.is_of_pull_request() && run.bearing() != Bearing::Unrelated
}

pub fn is_run_of_branch(run: &RunInfo, branch: &str) -> bool {
    is_branch_run(run) && run.raw_branch() == Some(branch)
}

/// What the runs of one branch have in common. A fork's branch may have the same name as ours.
pub fn head(run: &RunInfo) -> (&Option<String>, &Option<RefName>) {
    (&run.head_repo, &run.head_branch)
}

pub fn day(time: Timestamp) -> Date {
    Offset::UTC.to_datetime(time).date()
}
