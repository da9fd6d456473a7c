//! Picks, from a branch's runs, those that a release is judged on.

use std::collections::{BTreeSet, HashMap};

use crate::app::commit::{self, Checks, Commit, Lookup};
use crate::app::past::Past;
use crate::app::session::Session;
use crate::decide::release::is_required;
use crate::history::Timeline;
use crate::history::runs::is_green;
use crate::model::{Conclusion, Event, RunInfo};

/// Fills in the timeline's tip.
pub fn choose(session: &Session, past: &Past, timeline: &mut Timeline) {
    let (required, lookup) = (&session.context.config.digest.required, Lookup::new(&session.github));
    let asked_for = timeline.unrelated.iter().filter(|run| is_required(required, run));
    let runs: Vec<&RunInfo> = timeline.runs.iter().chain(asked_for).collect();
    // A tag may start no workflow, and is then judged by its commit's push.
    let is_pushed = timeline.runs.is_empty() && timeline.at_head.iter().any(|run| run.event == Event::Push);
    let head = timeline.tip.head.as_deref().filter(|head| is_pushed || runs.iter().any(|run| run.head_sha == *head));
    let Some(commit) = head.or_else(|| newest_commit(&timeline.runs)).map(str::to_owned) else { return };
    let mut latest = commit::counted(runs_at(&runs, &commit).cloned().collect(), None, required, &lookup);
    let filed = if timeline.tip.head.as_ref() == Some(&commit) {
        Ok(timeline.at_head.clone())
    } else {
        Commit::read(session, &timeline.tip.repo, &commit, None, &[]).map(|commit| commit.filed)
    };
    let (is_listed, filed) = (filed.is_ok(), filed.unwrap_or_default());
    let everywhere = commit::counted(filed.clone(), None, required, &lookup);
    latest.extend(commit::inherited(&everywhere, timeline.tip.branch.raw(), &latest, &lookup));
    let ancestry = past.ancestry(timeline, &commit, &filed);
    let (is_listed, ancestry) = (is_listed && ancestry.is_some(), ancestry.unwrap_or_default());
    // A tag need not run the tests again that its commit has passed.
    let is_taken_over = |run: &&RunInfo| {
        is_green(run)
            && (run.event == Event::Push || is_required(required, run))
            && ancestry.of_commit.iter().any(|it| it.id == run.id)
            && latest.iter().all(|own| own.workflow_id != run.workflow_id)
    };
    let passed: Vec<RunInfo> = everywhere.iter().filter(is_taken_over).cloned().collect();
    latest.extend(passed);
    let runs: Vec<&RunInfo> = runs.iter().copied().chain(&ancestry.of_commit).chain(&ancestry.before_fork).collect();
    // A workflow that never starts on this branch could never make up for a failure from before the fork.
    let is_of_default_only = |last: &RunInfo| {
        let origin = ancestry.of_commit.first().and_then(RunInfo::raw_branch);
        let mut branches = origin.into_iter().chain([timeline.tip.branch.raw()]);
        ancestry.before_fork.contains(last) && !branches.any(|it| commit::may_start_on(session, &commit, it, last))
    };
    let (mut left_behind, mut notes) = (Vec::new(), Vec::new());
    for (last, open) in left_open(session, &runs, &latest, &lookup) {
        if is_of_default_only(last) {
            let (name, at) = (&last.workflow_name, last.short_sha());
            notes.push(format!("{name} did not pass at {at}, where this branch began, and does not run here."));
        } else {
            left_behind.extend(open);
        }
    }
    let run_on_push = timeline.runs.iter().filter(|run| run.event == Event::Push).map(|run| run.workflow_id).collect();
    timeline.ancestry = ancestry;
    let tip = &mut timeline.tip;
    tip.run_on_push = run_on_push;
    tip.is_current &= is_listed;
    tip.notes.extend(commit::uncounted_red(&filed, required).into_iter().chain(notes));
    let checks = Checks::read(session, &tip.repo, &commit, filed.len(), &latest).runs;
    (tip.commit, tip.latest, tip.left_behind, tip.checks) = (Some(commit), latest, left_behind, checks);
}

/// For each workflow with none of the `latest` runs, its last among `runs` and those at that commit which are red or
/// unfinished, if any are.
fn left_open<'r>(
    session: &Session,
    runs: &[&'r RunInfo],
    latest: &[RunInfo],
    lookup: &Lookup,
) -> Vec<(&'r RunInfo, Vec<RunInfo>)> {
    let mut seen: BTreeSet<u64> = latest.iter().map(|run| run.workflow_id).collect();
    let is_open = |run: &RunInfo| run.conclusion.is_failure() || run.conclusion == Conclusion::Unfinished;
    let last_runs = runs.iter().copied().filter(|run| (is_open(run) || is_green(run)) && seen.insert(run.workflow_id));
    let with_open = |last: &'r RunInfo| {
        let own = runs_at(runs, &last.head_sha).filter(|run| run.workflow_id == last.workflow_id).cloned();
        let mut open = commit::counted(own.collect(), None, &session.context.config.digest.required, lookup);
        open.retain(is_open);
        // Whether a workflow still exists only spares an objection, so a refusal to say is no gap.
        let is_deleted = || session.github.is_workflow_deleted(&last.repo, last.workflow_id).unwrap_or(false);
        (!open.is_empty() && !is_deleted()).then_some((last, open))
    };
    last_runs.filter_map(with_open).collect()
}

fn runs_at<'r>(runs: &[&'r RunInfo], commit: &str) -> impl Iterator<Item = &'r RunInfo> {
    runs.iter().copied().filter(move |run| run.head_sha == commit)
}

/// A commit arrives with its latest push or, without one, its first run: a late run of an old commit is not news.
fn newest_commit(runs: &[RunInfo]) -> Option<&str> {
    let mut arrivals: HashMap<&str, &RunInfo> = HashMap::new();
    for run in runs {
        let arrival = arrivals.entry(&run.head_sha).or_insert(run);
        if arrival.event != Event::Push {
            *arrival = run;
        }
    }
    arrivals.into_values().max_by_key(|run| (run.created_at, run.id)).map(|run| &*run.head_sha)
}
