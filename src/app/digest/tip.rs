//! Picks, from a branch's runs, those that a release is judged on.

use std::collections::{BTreeSet, HashMap};

use crate::app::commit::{self, Checks, Commit, Lookup};
use crate::app::session::Session;
use crate::decide::release::is_required;
use crate::history::Timeline;
use crate::model::{Conclusion, Event, RunInfo};

/// Fills in the timeline's tip.
pub fn choose(session: &Session, timeline: &mut Timeline) {
    let (required, lookup) = (&session.context.config.digest.required, Lookup::new(&session.github));
    let asked_for = timeline.unrelated.iter().filter(|run| is_required(required, run));
    let runs: Vec<&RunInfo> = timeline.runs.iter().chain(asked_for).collect();
    let head = timeline.tip.head.as_deref().filter(|head| runs.iter().any(|run| run.head_sha == *head));
    let Some(commit) = head.or_else(|| newest_commit(&timeline.runs)).map(str::to_owned) else { return };
    let counted_at = |commit: &str, workflow: Option<u64>| {
        let there = runs.iter().filter(|run| run.head_sha == commit && workflow.is_none_or(|id| id == run.workflow_id));
        commit::counted(there.map(|&run| run.clone()).collect(), None, required, &lookup)
    };

    let mut latest = counted_at(&commit, None);
    let filed = if timeline.tip.head.as_ref() == Some(&commit) {
        Ok(timeline.at_head.clone())
    } else {
        Commit::read(session, &timeline.tip.repo, &commit, None, &[]).map(|commit| commit.filed)
    };
    let (is_listed, filed) = (filed.is_ok(), filed.unwrap_or_default());
    let everywhere = commit::counted(filed.clone(), None, required, &lookup);
    latest.extend(commit::inherited(&everywhere, timeline.tip.branch.raw(), &latest, &lookup));
    let mut seen: BTreeSet<u64> = latest.iter().map(|run| run.workflow_id).collect();
    let is_open = |run: &RunInfo| run.conclusion.is_failure() || run.conclusion == Conclusion::Unfinished;
    let mut left_behind = Vec::new();
    for last in runs.iter().filter(|run| is_open(run) || run.conclusion == Conclusion::Success) {
        if seen.insert(last.workflow_id) {
            let mut open = counted_at(&last.head_sha, Some(last.workflow_id));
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

/// Holds the chosen tip against the checks that its branch requires.
pub fn check_requirements(session: &Session, Timeline { tip, runs, .. }: &mut Timeline) {
    // Whatever kept these from being read is an objection already.
    if tip.commit.is_none() || !tip.is_current || tip.checks.iter().any(|checks| checks.jobs_unread) {
        return;
    }
    let before = runs.iter().find(|run| run.event == Event::Push && Some(&run.head_sha) != tip.commit.as_ref());
    tip.unmet = commit::unmet_on_branch(session, tip, before.map(|run| &*run.head_sha))
        .unwrap_or_else(|error| Some(format!("The checks that {} requires could not be read: {error:#}.", tip.branch)));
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
