//! Picks, from a branch's runs, those that a release is judged on.

use std::collections::{BTreeSet, HashMap};

use crate::advise::release::is_required;
use crate::app::commit::{self, Checks, Lookup};
use crate::app::session::Session;
use crate::history::Timeline;
use crate::model::{Conclusion, Event, Gap, RunInfo};

/// Fills in the timeline's tip. Gives what the token may never read.
pub fn choose(session: &Session, timeline: &mut Timeline) -> Vec<Gap> {
    let (required, lookup) = (&session.context.config.digest.required, Lookup::new(&session.github));
    let asked_for = timeline.unrelated.iter().filter(|run| is_required(required, run));
    let runs: Vec<&RunInfo> = timeline.runs.iter().chain(asked_for).collect();
    let head = timeline.tip.head.as_deref().filter(|head| runs.iter().any(|run| run.head_sha == *head));
    let Some(commit) = head.or_else(|| newest_commit(&timeline.runs)).map(str::to_owned) else { return Vec::new() };
    let counted_at = |commit: &str, workflow: Option<u64>| {
        let there = runs.iter().filter(|run| run.head_sha == commit && workflow.is_none_or(|id| id == run.workflow_id));
        commit::counted(there.map(|&run| run.clone()).collect(), None, required, &lookup)
    };

    let mut latest = counted_at(&commit, None);
    let elsewhere = unpassed_elsewhere(session, &timeline.tip.repo, &commit, &latest);
    let is_listed = elsewhere.is_ok();
    latest.extend(elsewhere.unwrap_or_default());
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
    let Checks { runs: checks, withheld } = Checks::read(session, &tip.repo, &commit);
    (tip.commit, tip.latest, tip.left_behind, tip.checks) = (Some(commit), latest, left_behind, checks);
    withheld
}

/// A tag or a new branch may not run the tests again, so what its commit got when pushed elsewhere still stands.
fn unpassed_elsewhere(session: &Session, repo: &str, commit: &str, own: &[RunInfo]) -> anyhow::Result<Vec<RunInfo>> {
    let mut runs = commit::runs(session, repo, commit, None, &[])?;
    runs.retain(|run| run.event == Event::Push && own.iter().all(|it| it.workflow_id != run.workflow_id));
    let passed: BTreeSet<u64> =
        runs.iter().filter(|run| run.conclusion == Conclusion::Success).map(|run| run.workflow_id).collect();
    runs.retain(|run| run.conclusion.is_failure() || !passed.contains(&run.workflow_id));
    Ok(runs)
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
