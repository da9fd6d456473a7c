//! Tells a branch's own runs from others, and puts runs in order.

use std::cmp::Reverse;
use std::collections::HashSet;

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::Offset;

use crate::model::{Bearing, Conclusion, Job, RefName, RunInfo, SkippedWhileRed, job_name};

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

/// The runs like the newest that came to an end. `branch` are its branch's runs.
pub fn results_before<'a>(newest: &'a RunInfo, branch: &'a [RunInfo]) -> impl Iterator<Item = &'a RunInfo> {
    let is_alike = |it: &&RunInfo| (it.workflow_id, &it.event) == (newest.workflow_id, &newest.event);
    branch.iter().filter(is_alike).filter(|it| it.id != newest.id && has_result(it))
}

/// Those of a green run's `jobs` that it skipped, and that failed when they last ran. `branch` are its branch's runs,
/// newest first, and at most `most` of them are searched.
pub fn skipped_while_red(
    green: &RunInfo,
    jobs: &[Job],
    branch: &[RunInfo],
    most: usize,
    jobs_of: impl Fn(&RunInfo) -> Vec<Job>,
) -> Option<SkippedWhileRed> {
    let (skipped, ran): (Vec<&Job>, _) = jobs.iter().partition(|job| job.conclusion == Conclusion::Skipped);
    // A skipped matrix is listed as one job, without its values.
    let mut open: HashSet<String> = skipped.iter().map(|job| job_name::family(&job.name)).collect();
    let earlier: Vec<&RunInfo> = results_before(green, branch).take(most).collect();
    for &before in &earlier[..=earlier.iter().rposition(|it| !is_green(it))?] {
        if open.is_empty() {
            break;
        }
        let then = jobs_of(before);
        let is_open =
            |job: &&Job| open.contains(&job_name::family(&job.name)) && ran.iter().all(|it| it.name != job.name);
        let failed = then.iter().filter(|job| job.conclusion.is_failure()).filter(is_open);
        let failed: Vec<_> = failed.map(|job| job.name.clone()).collect();
        if !is_green(before) && !failed.is_empty() {
            return Some(SkippedWhileRed { jobs: failed, step: None, red: before.clone() });
        }
        for passed in then.iter().filter(|job| job.conclusion == Conclusion::Success) {
            open.remove(&job_name::family(&passed.name));
        }
    }
    None
}

pub fn day(time: Timestamp) -> Date {
    Offset::UTC.to_datetime(time).date()
}
