//! How a problem's jobs fared on the base branch.

use super::base::BranchRuns;
use super::suspect::{Outcome, Suspect};
use crate::history::Archive;
use crate::history::runs::{has_result, is_green, precedes};
use crate::model::{Conclusion, Event, Job, Likeness, OnBase, PastJob, RunInfo};

/// How many runs of the base are tried for one in which the job ran.
const BASE_RUNS_TRIED: usize = 3;
/// Where a filter skips the job in all of those, how many red runs are tried before them.
const RED_RUNS_TRIED: usize = 8;

pub fn compare(archive: &Archive, suspect: &Suspect, base: &BranchRuns) -> OnBase {
    let branch = base.branch.clone();
    match outcome(archive, suspect, base) {
        None | Some((_, Outcome::NotRun)) => OnBase::NeverRan(branch),
        Some((run, Outcome::Unread)) => OnBase::Unread(branch, Box::new(run.clone())),
        Some((run, Outcome::Ran(likeness, job))) => {
            let likeness = match likeness {
                Likeness::Same if !has_same_values(archive, suspect, base, run) => Likeness::WithOtherValues,
                Likeness::Same if is_at_other_line(archive, suspect, run, &job) => Likeness::AtOtherLine,
                likeness => likeness,
            };
            OnBase::Compared(branch, Box::new(PastJob { run: run.clone(), job: *job }), likeness)
        }
    }
}

/// `red` is the run of the base that has the problem. A pull request is merged with the base's later commits too.
fn has_same_values(archive: &Archive, suspect: &Suspect, base: &BranchRuns, red: &RunInfo) -> bool {
    let before = base.runs.iter().filter(|run| precedes(run, red) && has_result(run));
    let runs = [red].into_iter().chain(before.take_while(|run| !is_green(run))).take(BASE_RUNS_TRIED);
    let is_merged = suspect.run.event == Event::PullRequest;
    let latest = base.runs.iter().find(|run| has_result(run)).filter(|run| is_merged && precedes(red, run));
    !suspect.problem().has_telling_values
        || suspect.has_values_of(archive, runs)
        || suspect.has_values_of(archive, latest.into_iter())
}

fn is_at_other_line(archive: &Archive, suspect: &Suspect, run: &RunInfo, job: &Job) -> bool {
    let ours = suspect.member(&job.name).map_or(suspect.problem(), |(_, ours)| ours);
    let theirs = suspect.summary(archive, run, job, false).and_then(|it| it.same_as(ours)?.source_line);
    ours.is_failed_test() && ours.source_line.zip(theirs).is_some_and(|(ours, theirs)| ours != theirs)
}

fn outcome<'r>(archive: &Archive, suspect: &Suspect, base: &'r BranchRuns) -> Option<(&'r RunInfo, Outcome)> {
    // A pull request's run tests its merge with the base as it then stood, so it has the base's later faults too.
    let has_later_commits = base.merge_base > 0 && suspect.run.event == Event::PullRequest;
    if has_later_commits && let Some(fixed) = passed_in_merge(archive, suspect, base) {
        return Some(fixed);
    }
    let at_merge_base = latest_outcome(archive, suspect, &base.runs[base.merge_base..]);
    let is_same = |(run, it): &(&RunInfo, Outcome)| matches!(it, Outcome::Ran(Likeness::Same, job) if !is_at_other_line(archive, suspect, run, job));
    if !has_later_commits || at_merge_base.as_ref().is_some_and(is_same) {
        return at_merge_base;
    }
    match latest_outcome(archive, suspect, &base.runs[..base.merge_base]) {
        later @ Some((_, Outcome::Ran(Likeness::Same | Likeness::Unproven, _))) => later,
        later => at_merge_base.or(later),
    }
}

/// A pass of the base after the merge base, if the job's log shows that it tested a merge which holds that commit.
fn passed_in_merge<'r>(archive: &Archive, suspect: &Suspect, base: &'r BranchRuns) -> Option<(&'r RunInfo, Outcome)> {
    let merged = suspect.members[0].0.evidence.as_ref()?.merged_into.as_ref()?;
    let newest = base.runs.iter().position(|run| run.head_sha == *merged).unwrap_or(0);
    latest_outcome(archive, suspect, base.runs.get(newest..base.merge_base)?).filter(|(_, it)| it.is(Likeness::Passed))
}

/// What the latest run in which the job ran shows.
pub fn latest_outcome<'r>(archive: &Archive, suspect: &Suspect, runs: &'r [RunInfo]) -> Option<(&'r RunInfo, Outcome)> {
    // A job that runs out of time can leave its run cancelled.
    let may_time_out = suspect.members.iter().any(|(job, _)| job.conclusion == Conclusion::Cancelled);
    let counts = |run: &&RunInfo| has_result(run) || (may_time_out && run.conclusion == Conclusion::Cancelled);
    let runs: Vec<&RunInfo> = runs.iter().filter(counts).collect();
    let (newest, older) = runs.split_at(runs.len().min(BASE_RUNS_TRIED));
    let shown =
        |&run: &&'r RunInfo| Some((run, suspect.look(archive, run))).filter(|it| !matches!(it.1, Outcome::NotRun));
    let mut hidden = None;
    for (run, outcome) in newest.iter().filter_map(shown) {
        if !outcome.is(Likeness::Hidden) {
            return Some((run, outcome));
        }
        hidden = hidden.or(Some((run, outcome)));
    }
    // Green runs may be many, and each costs a request. They matter only after a run in which the job failed.
    hidden.or_else(|| {
        let mut red = older.iter().enumerate().filter(|(_, run)| !is_green(run)).take(RED_RUNS_TRIED);
        let (place, found) = red.find_map(|(place, run)| Some((place, shown(run)?)))?;
        let mut since = older[..place].iter().rev().filter(|run| is_green(run) && !found.1.is(Likeness::Passed));
        Some(since.find_map(shown).unwrap_or(found))
    })
}
