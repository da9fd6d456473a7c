//! Finds what should have run at a branch's chosen tip, and has not.

use std::collections::BTreeSet;

use super::definitions::Definitions;
use crate::app::commit;
use crate::app::session::Session;
use crate::decide::skipped;
use crate::history::runs::has_result;
use crate::history::{Archive, Timeline};
use crate::judge::JudgedRun;
use crate::model::{Event, RunInfo, Tip};
use crate::workflow::Runs;

/// Notes what the chosen tip's `runs` skipped.
pub fn note_skipped(session: &Session, archive: &Archive, timeline: &mut Timeline, runs: &[JudgedRun]) {
    let named: Vec<&str> = session.context.config.digest.may_skip.iter().map(String::as_str).collect();
    let files = Definitions::new(session);
    timeline.note_skipped(archive, runs, |green, red, job| {
        let when = || files.when_job_runs(green, &job.name);
        skipped::is_named(&job.name, &named)
            || when().is_some_and(|it| it == Runs::NeverWhenGreen || green.head_branch != red.head_branch)
    });
}

/// Holds the chosen tip against the checks that its branch requires, and the workflows that a push to it starts.
pub fn check_requirements(session: &Session, Timeline { tip, runs, ancestry, .. }: &mut Timeline) {
    // Whatever kept these from being read is an objection already.
    if tip.commit.is_none() || !tip.is_current || tip.checks.iter().any(|checks| checks.jobs_unread) {
        return;
    }
    let before = runs.iter().find(|run| run.event == Event::Push && Some(&run.head_sha) != tip.commit.as_ref());
    let unmet = commit::unmet_on_branch(session, tip, before.map(|run| &*run.head_sha))
        .unwrap_or_else(|error| Some(format!("The checks that {} requires could not be read: {error:#}.", tip.branch)));
    // A release's own commit, such as a bot's change of version, often starts nothing on purpose.
    let has_started = ancestry.of_commit.iter().any(|run| Some(&run.head_sha) == tip.commit.as_ref());
    let pushes = [&runs[..], if has_started { &ancestry.of_commit } else { &[] }].concat();
    tip.unmet = unmet.into_iter().chain(not_started(session, tip, &pushes)).collect();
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
        match commit::is_due_on_branch(session, sha, last) {
            Ok(is_due) => {
                (is_due && is_active()).then(|| format!("{name} ran at {at}, and has not started at this commit."))
            }
            Err(error) => Some(format!("{name} last ran at {at}, and what changed since could not be read: {error}.")),
        }
    };
    absent.filter_map(objection).collect()
}
