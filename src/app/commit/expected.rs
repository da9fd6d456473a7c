//! What should have run at a commit, and has not.

use std::time::Duration;

use super::last_push::{Earlier, Fate};
use super::{Commit, Lookup, required};
use crate::app::session::Session;
use crate::decide::release::is_required;
use crate::github::{Error, Mergeable, Pull, Result, RunFilter};
use crate::history::runs::precedes;
use crate::model::{Bearing, Conclusion, Event, Gap, Job, Masked, Missing, MissingKind, RunInfo};

/// The pause before each look at whether a pull request merges.
const LOOKS_AT_MERGE: [Duration; 3] = [Duration::ZERO, Duration::from_secs(1), Duration::from_secs(2)];
/// How many of a workflow's earlier runs show whether it always skips. Each may cost a request.
const RUNS_THAT_SKIPPED: usize = 5;

#[derive(Default)]
pub struct Expected {
    pub missing: Vec<Missing>,
    /// What could not be read, so that more may be missing.
    pub gaps: Vec<Gap>,
    /// The workflows of the last push that may yet start. `None` if there was no such push.
    pub awaited: Option<Vec<Masked>>,
    pub(super) earlier: Earlier,
}

impl Expected {
    /// Only what is in hand.
    pub(super) fn without_asking(commit: &Commit) -> Self {
        Self { missing: commit.pull.iter().filter_map(conflict).collect(), ..Self::default() }
    }

    /// Takes it that the runs which count have passed.
    pub fn read(session: &Session, commit: &Commit) -> Self {
        let mut expected = Self::default();
        let pull = expected.or_gap(commit, "The pull request", open_pull(session, commit)).flatten();
        let is_own = |run: &&RunInfo| pull.as_ref().is_none_or(|pull| pull.may_have_started(run));
        if let Some(pull) = &pull {
            expected.missing.extend(conflict(pull));
            // A conflict keeps the workflows from starting, so there is no more to say of them.
            if !expected.missing.is_empty() {
                return expected;
            }
            expected.add_last_push(session, commit, pull);
            let unmet = required::unmet(session, commit, pull);
            let unmet = expected.or_gap(commit, "The checks that the base branch requires", unmet);
            expected.missing.extend(unmet.flatten());
        }
        let skipped = commit.filed.iter().filter(is_own).filter(|run| leaves_untested(session, commit, run));
        for missing in skipped.map(skipped_every_job) {
            if !expected.missing.contains(&missing) {
                expected.missing.push(missing);
            }
        }
        expected
    }

    pub fn has(&self, kind: MissingKind) -> bool {
        self.missing.iter().any(|missing| missing.kind == kind)
    }

    fn add_last_push(&mut self, session: &Session, commit: &Commit, pull: &Pull) {
        let earlier = Earlier::read(session, commit, pull);
        self.earlier = self.or_gap(commit, "What the earlier pushes ran and changed", earlier).unwrap_or_default();
        let mut awaited = Vec::new();
        for (last, fate) in &self.earlier.absent {
            let (name, commit) = (&last.workflow_name, last.short_sha());
            let past = if last.conclusion.is_failure() { "was red" } else { "ran" };
            self.missing.extend(match fate {
                Fate::Due => Some(Missing::new(
                    MissingKind::NotStarted,
                    format!("{name} {past} at {commit}, and has not started at this commit."),
                )),
                Fate::Skipped => Some(skipped_every_job(last)),
                Fate::Filtered | Fate::NotTriggered => None,
            });
            awaited.extend(matches!(fate, Fate::Due | Fate::Filtered).then(|| name.clone()));
        }
        self.awaited = (!self.earlier.runs.is_empty()).then_some(awaited);
    }

    fn or_gap<T>(&mut self, commit: &Commit, what: &str, answer: Result<T>) -> Option<T> {
        let gap =
            |error| Gap::new(&commit.repo, format!("{what} could not be read, so a result may be missing: {error}."));
        answer.map_err(|error| self.gaps.push(gap(error))).ok()
    }
}

/// GitHub may call a run a success though it skipped every job.
pub fn all_skipped(run: &RunInfo, jobs: &[Job]) -> Option<Missing> {
    let has_ended_well = matches!(run.conclusion, Conclusion::Success | Conclusion::Skipped);
    (has_ended_well && jobs.iter().all(|job| job.conclusion == Conclusion::Skipped)).then(|| skipped_every_job(run))
}

/// The same, unless the workflow is meant to skip: another of the commit's runs, `beside`, has tested it, and this one's
/// last few runs on the branch did nothing either.
pub fn missed(session: &Session, run: &RunInfo, jobs: &[Job], beside: &[(&RunInfo, &[Job])]) -> Option<Missing> {
    let missing = all_skipped(run, jobs)?;
    let is_tested =
        beside.iter().any(|&(other, jobs)| can_stand_in(session, other) && all_skipped(other, jobs).is_none());
    let may_skip = is_tested && !is_required(&session.context.config.digest.required, run);
    (!may_skip || !always_skips(session, run).unwrap_or(false)).then_some(missing)
}

fn always_skips(session: &Session, run: &RunInfo) -> Result<bool> {
    let (workflow_id, branch) = (Some(run.workflow_id), run.raw_branch());
    let filter = RunFilter { workflow_id, branch, enough: Some(RUNS_THAT_SKIPPED + 1), ..RunFilter::default() };
    let runs = session.github.runs(&run.repo, &filter)?.runs;
    let earlier: Vec<_> = runs.iter().filter(|other| precedes(other, run)).take(RUNS_THAT_SKIPPED).collect();
    for other in &earlier {
        if other.conclusion != Conclusion::Skipped && all_skipped(other, &session.github.jobs(other)?).is_none() {
            return Ok(false);
        }
    }
    Ok(!earlier.is_empty())
}

/// Whether a run shows that the commit was tested, though another workflow was skipped.
fn can_stand_in(session: &Session, run: &RunInfo) -> bool {
    let may_be_bot = run.event.is_of_pull_request() && run.event != Event::PullRequest;
    run.bearing() == Bearing::Tests && !may_be_bot || is_required(&session.context.config.digest.required, run)
}

fn skipped_every_job(run: &RunInfo) -> Missing {
    Missing::new(MissingKind::Skipped, format!("{} skipped every job.", run.workflow_name))
}

/// Many workflows are meant to skip most pushes. So one that is skipped is missed only if no other has tested the commit.
fn leaves_untested(session: &Session, commit: &Commit, run: &RunInfo) -> bool {
    let stands_in = |other: &RunInfo| other.workflow_id == run.workflow_id || can_stand_in(session, other);
    run.conclusion == Conclusion::Skipped
        && matches!(run.event, Event::Push | Event::PullRequest)
        && !commit.runs.iter().any(stands_in)
}

fn conflict(pull: &Pull) -> Option<Missing> {
    (pull.open && pull.mergeable == Mergeable::Conflict).then(|| {
        let message = format!(
            "Pull request {} has a conflict with {}, so GitHub cannot test its merge. Resolve the conflict, and push.",
            pull.number, pull.base_branch
        );
        Missing::new(MissingKind::Conflict, message)
    })
}

/// The open pull request that was asked about, or else the one that the commit heads, with whether it merges.
fn open_pull(session: &Session, commit: &Commit) -> Result<Option<Pull>> {
    let pull = commit.pull.clone().map_or_else(|| headed_by(session, commit), |pull| Ok(Some(pull)))?;
    let Some(mut pull) = pull.filter(|pull| pull.open) else { return Ok(None) };
    for pause in LOOKS_AT_MERGE {
        if matches!(pull.mergeable, Mergeable::NotAsked | Mergeable::Undecided) {
            session.github.clock().sleep(pause);
            pull.mergeable = session.github.pull(&commit.repo, pull.number)?.mergeable;
        }
    }
    Ok(Some(pull))
}

fn headed_by(session: &Session, commit: &Commit) -> Result<Option<Pull>> {
    let is_of_pull = |run: &RunInfo| run.event.is_of_pull_request() || run.named_pull().is_some();
    let Some(run) = commit.runs.iter().min_by_key(|run| !is_of_pull(run)) else { return Ok(None) };
    let pulls = match Lookup::new(&session.github).pulls(run) {
        // Nothing shows that there is one, and a token for a branch's runs need not see pull requests.
        Err(Error::Forbidden { .. } | Error::NotFound { .. }) if !is_of_pull(run) => return Ok(None),
        pulls => pulls?,
    };
    let pull = pulls.into_iter().find(|pull| pull.open && pull.head_sha == commit.sha);
    // A pull request from the default branch says nothing of that branch's health.
    let is_of_default = || session.github.default_branch(&commit.repo).ok().as_deref() == run.raw_branch();
    Ok(pull.filter(|_| is_of_pull(run) || !is_of_default()))
}
