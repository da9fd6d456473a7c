//! The one rule for which runs count at a commit. A run is dropped only on proof, so doubt keeps it.

use std::cmp::Reverse;
use std::rc::Rc;

use jiff::SignedDuration;

use crate::decide::release::is_required;
use crate::github::Pull;
use crate::history::runs::is_green;
use crate::model::{Bearing, Conclusion, Event, Job, RunInfo, job_name};

/// A concurrency group stops a run as soon as its rival is created. This allows for the jobs' clean-up.
const CANCELLING: SignedDuration = SignedDuration::from_mins(5);

/// What the rule may ask about a run, at the cost of a request.
pub trait Facts {
    /// `None` if they could not be listed.
    fn jobs(&self, run: &RunInfo) -> Option<Rc<Vec<Job>>>;
    fn owner(&self, run: &RunInfo) -> Owner;
}

/// The pull request that started a run.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Owner {
    /// The run's branch has no other at this commit.
    Sole,
    Pull(u64),
    Unknown,
}

/// The runs that count, by workflow name, out of those at one commit.
///
/// With a `pull`, other pull requests' runs are left out. `required` is the config's list of workflows.
pub fn counted(mut runs: Vec<RunInfo>, pull: Option<&Pull>, required: &[String], facts: &dyn Facts) -> Vec<RunInfo> {
    // A run may be given twice, since a list can lag behind the run itself. The later state wins.
    runs.sort_by_key(|run| (Reverse((run.id, run.attempt)), run.conclusion == Conclusion::Unfinished));
    runs.dedup_by_key(|run| run.id);
    runs.retain(|run| run.conclusion != Conclusion::Skipped);
    runs.retain(|run| run.bearing() != Bearing::Unrelated || is_required(required, run));
    runs.retain(|run| pull.is_none_or(|pull| may_belong(run, pull, facts)));
    runs.sort_by_key(|run| Reverse((run.started_at.unwrap_or(run.created_at), run.id)));
    let mut latest: Vec<&RunInfo> = Vec::new();
    for (place, run) in runs.iter().enumerate() {
        // A run that has itself been replaced can no longer keep the commit from green in another's place.
        let is_replaced = latest.iter().any(|newer| is_as_red_as(newer, run, facts))
            || runs[..place].iter().any(|newer| replaces(newer, run, facts));
        latest.extend((!is_replaced).then_some(run));
    }
    let is_covered = |run: &RunInfo, rival: &RunInfo| {
        (rival.conclusion != Conclusion::Success && latest.contains(&rival)) || repeats(rival, run, facts)
    };
    let stands = |run: &&RunInfo| !runs.iter().any(|rival| gave_way(run, rival, facts) && is_covered(run, rival));
    let mut counted: Vec<RunInfo> = latest.iter().copied().filter(stands).cloned().collect();
    counted.sort_by(|a, b| a.workflow_name.cmp(&b.workflow_name));
    counted
}

/// The runs that a commit did not pass when it was pushed elsewhere, and that still stand on `branch`, whose runs are
/// `own`. A tag or a new branch may not run the tests again.
pub fn inherited(everywhere: &[RunInfo], branch: &str, own: &[RunInfo], facts: &dyn Facts) -> Vec<RunInfo> {
    let stands = |run: &&RunInfo| {
        let is_alike = |other: &&RunInfo| other.workflow_id == run.workflow_id;
        let has_failed = || facts.jobs(run).is_none_or(|jobs| jobs.iter().any(|job| job.conclusion.is_failure()));
        let is_settled_here = |own: &RunInfo| run.conclusion == Conclusion::Unfinished || repeats(own, run, facts);
        let is_made_up = |other: &RunInfo| is_green(other) && !has_failed() && repeats(other, run, facts);
        run.event == Event::Push
            && run.raw_branch() != Some(branch)
            && !is_green(run)
            && !own.iter().filter(is_alike).any(is_settled_here)
            && !everywhere.iter().filter(is_alike).any(is_made_up)
    };
    everywhere.iter().filter(stands).cloned().collect()
}

/// Whether these runs say anything of the commit: one of them is not green, or has tested it.
pub(super) fn say_anything(counted: &[RunInfo], required: &[String]) -> bool {
    let tests = |run: &RunInfo| run.bearing() == Bearing::Tests || is_required(required, run);
    counted.iter().any(|run| run.conclusion != Conclusion::Success || tests(run))
}

/// A run of the commit itself, such as a push's, belongs to every pull request with that head.
fn may_belong(run: &RunInfo, pull: &Pull, facts: &dyn Facts) -> bool {
    match run.named_pull() {
        Some(number) => number == pull.number,
        None if !run.event.is_of_pull_request() => true,
        None => pull.may_have_started(run) && !matches!(facts.owner(run), Owner::Pull(other) if other != pull.number),
    }
}

/// Whether the newer run makes the older one's result out of date.
fn replaces(newer: &RunInfo, older: &RunInfo, facts: &dyn Facts) -> bool {
    let same_event = newer.event == older.event;
    // A pull request's run tests a merge, and every other run tests the commit itself.
    let of_pull = newer.event.is_of_pull_request() || older.event.is_of_pull_request();
    if !is_same_workflow_and_branch(newer, older) || (of_pull && !same_event) {
        return false;
    }
    match (older.conclusion, newer.conclusion) {
        (Conclusion::Success, _) => same_event,
        (Conclusion::Unfinished, _) | (_, Conclusion::Cancelled) => false,
        _ => is_same_pull(newer, older, facts) && repeats(newer, older, facts),
    }
}

/// Whether the newer run had the same trigger and is not green either, so that no false green can come of showing it alone.
fn is_as_red_as(newer: &RunInfo, older: &RunInfo, facts: &dyn Facts) -> bool {
    let says_as_much = match newer.conclusion {
        Conclusion::Success => false,
        Conclusion::Cancelled => older.conclusion == Conclusion::Cancelled,
        // A dispatch's inputs can choose other work each time.
        _ => older.conclusion.is_red() && newer.event != Event::WorkflowDispatch,
    };
    says_as_much
        && newer.event == older.event
        && is_same_workflow_and_branch(newer, older)
        && is_same_pull(newer, older, facts)
}

fn is_same_pull(newer: &RunInfo, older: &RunInfo, facts: &dyn Facts) -> bool {
    !older.event.is_of_pull_request()
        || (facts.owner(older) != Owner::Unknown && facts.owner(older) == facts.owner(newer))
}

/// Whether the newer run has run every job that was red or cancelled in the older.
fn repeats(newer: &RunInfo, older: &RunInfo, facts: &dyn Facts) -> bool {
    let Some(before) = facts.jobs(older) else { return false };
    let red: Vec<&Job> = before.iter().filter(|job| job.conclusion.is_red()).collect();
    if red.is_empty() && older.conclusion.is_failure() {
        return newer.event == older.event;
    }
    let Some(now) = facts.jobs(newer) else { return false };
    if red.is_empty() {
        // It was stopped before it listed its work, so any job that the newer run skipped may have been part of it.
        let is_skipped = |job: &&Job| job.conclusion == Conclusion::Skipped;
        let was_skipped = |job: &Job| before.iter().filter(is_skipped).any(|old| old.name == job.name);
        return newer.event != Event::WorkflowDispatch && now.iter().filter(is_skipped).all(was_skipped);
    }
    red.iter().all(|old| has_run_again(old, &now))
}

fn has_run_again(old: &Job, now: &[Job]) -> bool {
    let has_run = |job: &Job| !matches!(job.conclusion, Conclusion::Skipped | Conclusion::Cancelled);
    let mut namesakes = now.iter().filter(|job| job.name == old.name).peekable();
    if namesakes.peek().is_some() {
        return namesakes.any(has_run);
    }
    let is_part = |job: &&Job| job_name::is_part_of(&job.name, &old.name);
    old.conclusion == Conclusion::Cancelled && old.steps.is_empty() && now.iter().filter(is_part).any(has_run)
}

/// Whether a push's run was cancelled, with nothing failed, by a concurrency group that its pull request's run shares.
fn gave_way(run: &RunInfo, rival: &RunInfo, facts: &dyn Facts) -> bool {
    // A job that runs out of time is cancelled too, but much later.
    let was_only_stopped = |job: &Job| match job.conclusion {
        Conclusion::Cancelled => job.completed_at.is_none_or(|end| end.duration_since(rival.created_at) <= CANCELLING),
        conclusion => !conclusion.is_red(),
    };
    (&run.event, run.conclusion) == (&Event::Push, Conclusion::Cancelled)
        && (rival.event == Event::PullRequest && rival.conclusion != Conclusion::Cancelled)
        && is_same_workflow_and_branch(run, rival)
        && facts.jobs(run).is_some_and(|jobs| jobs.iter().all(was_only_stopped))
}

fn is_same_workflow_and_branch(a: &RunInfo, b: &RunInfo) -> bool {
    (a.workflow_id, &a.workflow_path, &a.head_repo, &a.head_branch)
        == (b.workflow_id, &b.workflow_path, &b.head_repo, &b.head_branch)
}
