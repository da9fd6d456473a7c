//! The workflows that ran at a pull request's earlier pushes, and what has become of each at this one.

use std::collections::HashSet;

use jiff::SignedDuration;

use super::Commit;
use crate::app::session::Session;
use crate::decode;
use crate::github::{Error, Pull, Result, RunFilter};
use crate::history::runs::{has_result, precedes};
use crate::model::{ChangedFile, Conclusion, Event, RunInfo};
use crate::workflow::{self, OnPush};

/// Each workflow's last run is among a pull request's newest.
const NEWEST_RUNS: usize = 100;
/// How long after its first run a push may still start others.
const STARTING: SignedDuration = SignedDuration::from_mins(3);

/// What a pull request's earlier pushes started.
#[derive(Default)]
pub struct Earlier {
    /// Newest first.
    pub runs: Vec<RunInfo>,
    /// The last run of each workflow that has none which counts at this commit, if it ran at the last push, was left red
    /// or is due.
    pub absent: Vec<(RunInfo, Fate)>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Fate {
    /// It should have started.
    Due,
    /// It started, and skipped every job.
    Skipped,
    /// Its file was not read, and a path filter may have passed it over.
    Filtered,
    /// This push does not start it, or it has been removed.
    NotTriggered,
}

impl Commit {
    /// Whether the push is so recent that more of its runs may come.
    pub fn is_starting(&self, session: &Session) -> bool {
        let first = self.filed.iter().map(|run| run.created_at).min();
        first.is_some_and(|first| session.context.clock().age_of(first) < STARTING)
    }
}

impl Earlier {
    pub fn read(session: &Session, commit: &Commit, pull: &Pull) -> Result<Self> {
        let filter =
            RunFilter { branch: Some(pull.head_branch.raw()), enough: Some(NEWEST_RUNS), ..RunFilter::default() };
        let mut runs = session.github.runs(&commit.repo, &filter)?.runs;
        let newest = commit.filed.iter().max_by_key(|run| (run.created_at, run.id));
        // A branch's name may have served an earlier pull request, whose runs only suggest what is about to start.
        let is_starting = commit.is_starting(session);
        let is_since_opening =
            |run: &RunInfo| run.event == Event::Push || Some(run.created_at) >= pull.opened_at || is_starting;
        runs.retain(|run| {
            matches!(run.event, Event::Push | Event::PullRequest | Event::PullRequestTarget)
                && run.conclusion != Conclusion::Skipped
                && run.head_sha != commit.sha
                && pull.may_have_started(run)
                && is_since_opening(run)
                && newest.is_none_or(|newest| precedes(run, newest))
        });
        // A green push's run does not stand in for the pull request's, which tests the merge.
        let key = |run: &RunInfo| (run.workflow_id, run.event == Event::Push);
        let mut seen: HashSet<_> = commit.runs.iter().flat_map(|run| [key(run), (run.workflow_id, true)]).collect();
        let was_at_last_push = |run: &RunInfo| run.head_sha == runs[0].head_sha;
        let (telling, cancelled): (Vec<_>, Vec<_>) =
            runs.iter().partition(|run| was_at_last_push(run) || has_result(run));
        let mut absent = Vec::new();
        for last in telling.into_iter().chain(cancelled).filter(|run| seen.insert(key(run))) {
            let fate = fate(session, commit, pull, last)?;
            if fate == Fate::Due || was_at_last_push(last) || last.conclusion.is_failure() {
                absent.push((last.clone(), fate));
            }
        }
        Ok(Self { runs, absent })
    }
}

fn fate(session: &Session, commit: &Commit, pull: &Pull, last: &RunInfo) -> Result<Fate> {
    let is_alike = |run: &RunInfo| run.event == last.event;
    let is_skipped = |run: &RunInfo| run.workflow_id == last.workflow_id && run.conclusion == Conclusion::Skipped;
    if commit.filed.iter().any(|run| is_alike(run) && is_skipped(run)) {
        // A workflow on two events often skips one of them.
        let has_run = commit.runs.iter().any(|run| run.workflow_id == last.workflow_id);
        return Ok(if has_run && !last.conclusion.is_failure() { Fate::NotTriggered } else { Fate::Skipped });
    }
    let branch = if last.event == Event::Push { &pull.head_branch } else { &pull.base_branch };
    Ok(match on_push(session, &commit.sha, branch.raw(), last) {
        Some(OnPush::Always) => Fate::Due,
        Some(OnPush::ByPath(paths)) if paths.has_any(&changes(session, commit, pull, last)?) => Fate::Due,
        Some(OnPush::ByPath(_) | OnPush::Never) => Fate::NotTriggered,
        // Without the file, only others that started in its place, some time ago, suggest a filter.
        None if last.conclusion.is_failure() || commit.is_starting(session) => Fate::Due,
        None if commit.filed.iter().any(is_alike) => Fate::Filtered,
        None => Fate::Due,
    })
}

/// What a path filter looks at: all of a pull request's files, but of a branch only what has been pushed since.
fn changes(session: &Session, commit: &Commit, pull: &Pull, last: &RunInfo) -> Result<Vec<ChangedFile>> {
    let (github, repo) = (&session.github, &commit.repo);
    match (last.event == Event::Push).then(|| github.files_between(repo, &last.head_sha, &commit.sha)) {
        // A force push may have left nothing to compare with.
        None | Some(Err(Error::NotFound { .. })) => github.changed_files(repo, pull.number),
        Some(pushed) => pushed,
    }
}

/// Whether the file of the workflow that `last` ran shows that some push to `branch` starts it.
pub fn may_start_on(session: &Session, sha: &str, branch: &str, last: &RunInfo) -> bool {
    matches!(on_push(session, sha, branch, last), Some(OnPush::Always | OnPush::ByPath(_)))
}

/// Whether the pushes to its branch up to `sha` should have started the workflow that `last` ran for an earlier one.
pub fn is_due_on_branch(session: &Session, sha: &str, last: &RunInfo) -> Result<bool> {
    match on_push(session, sha, last.raw_branch().unwrap_or_default(), last) {
        Some(OnPush::Always) => Ok(true),
        Some(OnPush::ByPath(paths)) => match session.github.files_between(&last.repo, &last.head_sha, sha) {
            // A force push may have left nothing to compare with.
            Err(Error::NotFound { .. }) => Ok(false),
            files => Ok(paths.has_any(&files?)),
        },
        Some(OnPush::Never) | None => Ok(false),
    }
}

/// `None` if the workflow's file is not to be had.
fn on_push(session: &Session, sha: &str, branch: &str, last: &RunInfo) -> Option<OnPush> {
    let file_at = |sha: &str| session.github.file(&last.repo, &last.workflow_path, Some(sha));
    match file_at(sha) {
        Ok(bytes) => workflow::on_push(&decode::whole(&bytes), &last.event, branch),
        // If the last push lacked it too, it comes from the base or from a ruleset.
        Err(Error::NotFound { .. }) => file_at(&last.head_sha).ok().map(|_| OnPush::Never),
        Err(_) => None,
    }
}
