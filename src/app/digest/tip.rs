//! Picks, from a branch's runs, those that a release is judged on.

use std::collections::{BTreeSet, HashMap};

use crate::app::commit::{self, Checks, Commit, Lookup};
use crate::app::session::Session;
use crate::decide::release::is_required;
use crate::github::{self, RunFilter};
use crate::history::Timeline;
use crate::history::runs::{has_result, is_from_fork};
use crate::model::{Conclusion, Event, RunInfo, Tip};

/// How many runs of another branch are searched for what it left red at a commit.
const RUNS_BEFORE_NEW_REF: usize = 100;

/// Fills in the timeline's tip.
pub fn choose(session: &Session, timeline: &mut Timeline) {
    let (required, lookup) = (&session.context.config.digest.required, Lookup::new(&session.github));
    let asked_for = timeline.unrelated.iter().filter(|run| is_required(required, run));
    let runs: Vec<&RunInfo> = timeline.runs.iter().chain(asked_for).collect();
    let head = timeline.tip.head.as_deref().filter(|head| runs.iter().any(|run| run.head_sha == *head));
    let Some(commit) = head.or_else(|| newest_commit(&timeline.runs)).map(str::to_owned) else { return };
    let counted_at = |runs: &[&RunInfo], commit: &str, workflow: Option<u64>| {
        let there = runs.iter().filter(|run| run.head_sha == commit && workflow.is_none_or(|id| id == run.workflow_id));
        commit::counted(there.map(|&run| run.clone()).collect(), None, required, &lookup)
    };

    let mut latest = counted_at(&runs, &commit, None);
    let filed = if timeline.tip.head.as_ref() == Some(&commit) {
        Ok(timeline.at_head.clone())
    } else {
        Commit::read(session, &timeline.tip.repo, &commit, None, &[]).map(|commit| commit.filed)
    };
    let (is_listed, filed) = (filed.is_ok(), filed.unwrap_or_default());
    let everywhere = commit::counted(filed.clone(), None, required, &lookup);
    latest.extend(commit::inherited(&everywhere, timeline.tip.branch.raw(), &latest, &lookup));
    let is_new_ref = timeline.runs.iter().all(|run| run.head_sha == commit);
    let origin =
        filed.iter().find(|run| run.event == Event::Push && run.raw_branch() != Some(timeline.tip.branch.raw()));
    let before =
        origin.filter(|_| is_new_ref).map_or(Ok(Vec::new()), |origin| runs_before(session, origin, &everywhere));
    let (is_listed, before) = (is_listed && before.is_ok(), before.unwrap_or_default());
    let runs: Vec<&RunInfo> = runs.iter().copied().chain(&before).collect();
    let mut seen: BTreeSet<u64> = latest.iter().map(|run| run.workflow_id).collect();
    let is_open = |run: &RunInfo| run.conclusion.is_failure() || run.conclusion == Conclusion::Unfinished;
    let mut left_behind = Vec::new();
    for last in runs.iter().filter(|run| is_open(run) || run.conclusion == Conclusion::Success) {
        if seen.insert(last.workflow_id) {
            let mut open = counted_at(&runs, &last.head_sha, Some(last.workflow_id));
            open.retain(is_open);
            // Whether a workflow still exists only spares an objection, so a refusal to say is no gap.
            let is_deleted = || session.github.is_workflow_deleted(&last.repo, last.workflow_id).unwrap_or(false);
            if !open.is_empty() && !is_deleted() {
                left_behind.extend(open);
            }
        }
    }
    let run_on_push = timeline.runs.iter().filter(|run| run.event == Event::Push).map(|run| run.workflow_id).collect();
    let tip = &mut timeline.tip;
    tip.run_on_push = run_on_push;
    tip.is_current &= is_listed;
    tip.notes.extend(commit::uncounted_red(&filed, required));
    let checks = Checks::read(session, &tip.repo, &commit, filed.len(), &latest).runs;
    (tip.commit, tip.latest, tip.left_behind, tip.checks) = (Some(commit), latest, left_behind, checks);
}

/// A tag or a new branch has no past of its own, so it takes that of the branch that `push` brought its commit to: the
/// pushes of the workflows that have no run `at_commit`.
fn runs_before(session: &Session, push: &RunInfo, at_commit: &[RunInfo]) -> github::Result<Vec<RunInfo>> {
    let (branch, until) = (push.raw_branch(), Some(push.created_at));
    let filter = RunFilter { branch, until, enough: Some(RUNS_BEFORE_NEW_REF), ..RunFilter::default() };
    let mut runs = session.github.runs(&push.repo, &filter)?.runs;
    let is_absent = |run: &RunInfo| at_commit.iter().all(|it| it.workflow_id != run.workflow_id);
    runs.retain(|run| run.event == Event::Push && !is_from_fork(run) && is_absent(run));
    Ok(runs)
}

/// Holds the chosen tip against the checks that its branch requires, and the workflows that a push to it starts.
pub fn check_requirements(session: &Session, Timeline { tip, runs, .. }: &mut Timeline) {
    // Whatever kept these from being read is an objection already.
    if tip.commit.is_none() || !tip.is_current || tip.checks.iter().any(|checks| checks.jobs_unread) {
        return;
    }
    let before = runs.iter().find(|run| run.event == Event::Push && Some(&run.head_sha) != tip.commit.as_ref());
    let unmet = commit::unmet_on_branch(session, tip, before.map(|run| &*run.head_sha))
        .unwrap_or_else(|error| Some(format!("The checks that {} requires could not be read: {error:#}.", tip.branch)));
    tip.unmet = unmet.into_iter().chain(not_started(session, tip, runs)).collect();
}

/// A sentence on each workflow that ran for an earlier push, and that its filters do not keep from this one.
fn not_started(session: &Session, tip: &Tip, runs: &[RunInfo]) -> Vec<String> {
    let Some(sha) = &tip.commit else { return Vec::new() };
    let present = runs.iter().filter(|run| run.head_sha == *sha).chain(tip.runs());
    let mut seen: BTreeSet<u64> = present.map(|run| run.workflow_id).collect();
    let absent = runs.iter().filter(|run| run.event == Event::Push && has_result(run) && seen.insert(run.workflow_id));
    let objection = |last: &RunInfo| {
        let (name, at) = (&last.workflow_name, last.short_sha());
        let is_active = || session.github.is_workflow_active(&last.repo, last.workflow_id).unwrap_or(true);
        match commit::is_due_on_branch(session, sha, tip.branch.raw(), last) {
            Ok(is_due) => {
                (is_due && is_active()).then(|| format!("{name} ran at {at}, and has not started at this commit."))
            }
            Err(error) => Some(format!("{name} last ran at {at}, and what changed since could not be read: {error}.")),
        }
    };
    absent.filter_map(objection).collect()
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
