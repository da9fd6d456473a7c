//! Says of each problem whether it is new, on the base branch too, or flaky, and which run proves it.

mod base;
mod case;
mod elsewhere;
mod flaky;
mod intermittent;
mod likeness;
mod network;
mod standing;
mod suspect;

use base::EarlierRuns;
use case::Case;
use flaky::{Effort, RerunCommits};
pub(super) use likeness::is_like;

use super::runs::{has_result, is_run_of_branch, newest_first, precedes};
use super::{Archive, Timeline, TwinsUsed};
use crate::model::{Origin, Problem, Run, RunInfo};

/// How many of a run's problems are followed back run by run. The start of any other is found by bisection.
const FOLLOWED_CLOSELY: usize = 20;

/// What a run is compared with.
#[derive(Clone, Copy)]
pub enum Base<'a> {
    /// Its pull request's base branch, or else the default branch.
    OfRun,
    /// Its own branch, which is already listed.
    Branch(&'a Timeline),
}

/// Sets the origin of each problem that has jobs in `run`.
///
/// Each step is taken for all problems before the next, in the order of need, since the source may stop answering.
pub fn trace<'a>(archive: &Archive, problems: &'a mut [Problem], run: &'a Run, twins: &TwinsUsed<'a>, base: Base) {
    let mut cases: Vec<Case> = problems.iter_mut().filter_map(|problem| Case::open(problem, run, twins)).collect();
    let Some(info) = run.info.as_ref().filter(|_| !cases.is_empty()) else { return };

    cases.iter_mut().for_each(|case| case.check_attempts(archive));
    let earlier = match base {
        Base::OfRun => EarlierRuns::of(archive, info),
        Base::Branch(timeline) => EarlierRuns::within(archive, info, timeline),
    };
    cases.iter_mut().for_each(|case| case.check_base(archive, earlier.as_ref()));

    let is_any_stated = cases.iter().any(|case| case.suspect.problem().is_stated);
    let listed =
        if is_any_stated && matches!(base, Base::OfRun) { flaky::recent_runs(archive, info) } else { Vec::new() };
    let recent = if let Base::Branch(timeline) = base { &timeline.runs } else { &listed };
    let is_proposed = earlier.as_ref().map_or(info.event.is_of_pull_request(), |earlier| earlier.is_proposed);
    let commits = RerunCommits::new(info, recent, is_proposed);
    cases.iter_mut().for_each(|case| case.check_duration(archive, earlier.as_ref(), recent));
    for case in &mut cases {
        let effort = if case.origin == Origin::Base { Effort::OwnCommit } else { Effort::FirstProof };
        case.check_reruns(archive, &commits, effort);
    }
    if cases.iter().any(Case::may_be_outage) {
        let around = network::runs_around(archive, info);
        cases.iter_mut().filter(|case| case.may_be_outage()).for_each(|case| case.check_outage(archive, &around));
    }

    let find_starts = |cases: &mut [Case], is_wanted: fn(Origin) -> bool| {
        for (index, case) in cases.iter_mut().filter(|case| is_wanted(case.origin)).enumerate() {
            earlier.iter().for_each(|earlier| case.find_start(archive, earlier, index < FOLLOWED_CLOSELY));
        }
    };
    earlier.iter().for_each(|earlier| check_intermittence(archive, &mut cases, info, earlier, recent));
    find_starts(&mut cases, |origin| origin == Origin::Base);
    cases.iter_mut().for_each(|case| case.check_reruns(archive, &commits, Effort::WholeRecord));
    find_starts(&mut cases, |origin| matches!(origin, Origin::New | Origin::Unknown));
    if let Base::Branch(timeline) = base
        && cases.iter().any(Case::is_lasting)
    {
        let tips = elsewhere::red_tips(archive, info, timeline);
        cases.iter_mut().filter(|case| case.is_lasting()).for_each(|case| case.check_branches(archive, &tips));
    }
    cases.into_iter().for_each(|case| case.close(archive.source.ran_short()));
}

fn check_intermittence(
    archive: &Archive,
    cases: &mut [Case],
    run: &RunInfo,
    earlier: &EarlierRuns,
    recent: &[RunInfo],
) {
    let mut open: Vec<&mut Case> = cases.iter_mut().filter(|case| case.is_unexcused_test()).collect();
    if earlier.is_proposed && !open.is_empty() {
        let files = archive.source.changed_files(run);
        open.retain(|case| files.as_ref().is_some_and(|files| !intermittent::may_change_test(files, case.problem)));
    }
    if open.is_empty() {
        return;
    }
    let branch = &earlier.base.branch;
    let counts = |other: &&RunInfo| {
        other.workflow_id == run.workflow_id
            && is_run_of_branch(other, branch)
            && precedes(other, run)
            && has_result(other)
    };
    let mut runs: Vec<RunInfo> = recent.iter().filter(counts).cloned().collect();
    newest_first(&mut runs);
    let suspects: Vec<_> = open.iter().map(|case| &case.suspect).collect();
    let found = intermittent::find(archive, &suspects, &runs.iter().collect::<Vec<_>>());
    for (case, found) in open.into_iter().zip(found) {
        found.into_iter().for_each(|found| case.note_intermittence(found, branch));
    }
}
