//! What other runs show of an outside fault: that it is an outage, or that it has stood too long to be a flake.

use std::collections::HashSet;

use jiff::SignedDuration;

use super::suspect::Suspect;
use crate::history::runs::{has_result, head, is_from_fork, is_green, precedes};
use crate::history::{Archive, RunQuery};
use crate::model::{Job, Likeness, RunInfo};

const OUTAGE_WINDOW: SignedDuration = SignedDuration::from_hours(1);
/// How many other branches must have had the fault, and how many are read, with how many logs of each.
const BRANCHES_OF_AN_OUTAGE: usize = 2;
const BRANCHES_READ: usize = 5;
const LOGS_PER_RUN: usize = 2;
const DAYS_OF_A_LASTING_FAULT: i64 = 2;

/// The runs that began within an hour of `run`, and had a failure.
pub fn runs_around(archive: &Archive, run: &RunInfo) -> Vec<RunInfo> {
    let time = run.started_at.unwrap_or(run.created_at);
    let (since, until) = (time.checked_sub(OUTAGE_WINDOW).ok(), time.checked_add(OUTAGE_WINDOW).ok());
    let mut runs = archive.source.runs(&run.repo, RunQuery { since, until, ..RunQuery::default() }, &|_| true).runs;
    runs.retain(|other| other.conclusion.is_failure() || other.attempt > 1);
    runs
}

/// A job of each unrelated run that had the same fault, if there are enough to call it an outage.
pub fn outage(archive: &Archive, suspect: &Suspect, around: &[RunInfo]) -> Vec<Job> {
    let (mut heads, mut commits) = (HashSet::from([head(suspect.run)]), HashSet::from([&suspect.run.head_sha]));
    // A fork's code could print anything, so it may confirm a retry but never earn one.
    let trusted = around.iter().filter(|run| suspect.problem().is_transient || !is_from_fork(run));
    let unrelated: Vec<_> = trusted.filter(|run| heads.insert(head(run)) && commits.insert(&run.head_sha)).collect();
    let job_with_fault = |run: &&RunInfo| {
        let attempts = archive.jobs(run)?;
        let mut failed: Vec<&Job> =
            attempts.executed().map(|it| &it.job).filter(|it| it.conclusion.is_failure()).collect();
        failed.sort_by_key(|job| suspect.member(&job.name).is_none());
        let has_fault = |job: &&Job| {
            let summary = suspect.summary(archive, run, job, true).unwrap_or_default();
            summary.problems.iter().any(|it| it.is_stated && it.outside_cause() == suspect.problem().outside_cause())
        };
        failed.into_iter().take(LOGS_PER_RUN).find(has_fault).cloned()
    };
    let read = unrelated.iter().take(BRANCHES_READ).filter(|_| unrelated.len() >= BRANCHES_OF_AN_OUTAGE);
    Some(read.filter_map(job_with_fault).collect::<Vec<_>>())
        .filter(|jobs| jobs.len() >= BRANCHES_OF_AN_OUTAGE)
        .unwrap_or_default()
}

/// For how many days at least the fault has failed every one of a branch's `runs`, which come newest first.
pub fn days_standing<'a>(archive: &Archive, suspect: &Suspect, runs: impl Iterator<Item = &'a RunInfo>) -> Option<i64> {
    let earlier = runs.filter(|run| precedes(run, suspect.run) && has_result(run));
    let red: Vec<&RunInfo> = earlier.take_while(|run| !is_green(run)).collect();
    let days = |run: &RunInfo| suspect.run.created_at.duration_since(run.created_at).as_hours() / 24;
    // Two failures days apart may be two flakes, so it takes three.
    let old = (1..red.len()).find(|&index| days(red[index]) >= DAYS_OF_A_LASTING_FAULT)?;
    let has_it = [0, old / 2, old].iter().all(|&index| suspect.look(archive, red[index]).has_problem());
    let has_passed = |run: &&RunInfo| archive.has_seen(run) && suspect.look(archive, run).is(Likeness::Passed);
    (has_it && !red[..old].iter().any(has_passed)).then(|| days(red[old]))
}
