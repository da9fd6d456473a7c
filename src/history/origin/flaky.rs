//! What re-runs show of a problem: that it came back in this run, or how often it went away in others.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};

use jiff::SignedDuration;

use super::suspect::{Outcome, Suspect};
use crate::history::reruns::{self, Rerun};
use crate::history::runs::{has_result, head, is_branch_run, is_from_fork, newest_first, precedes};
use crate::history::{Archive, End, RunQuery};
use crate::model::{Conclusion, Event, Job, Likeness, PastJob, Recurrence, Reruns, RunInfo, Unlike};

const LOOK_BACK: SignedDuration = SignedDuration::from_hours(30 * 24);
const RUNS_SEARCHED: usize = 450;
/// How many commits with a re-run are asked for, and how many logs of each. What the store holds is counted too.
const COMMITS_READ: usize = 12;
const LOGS_PER_COMMIT: usize = 3;
/// How many of a pull request's runs are tried for one that came as far as the problem.
const PUSHES_TRIED: usize = 4;
/// How many passes are read to see whether they had the versions of the failures before them.
const PASSES_READ: usize = 2;

/// Whether an earlier attempt of this run had the problem, and in how many attempts the most tried of its jobs has run.
pub fn recurrence(archive: &Archive, suspect: &Suspect) -> (Recurrence, u32) {
    if suspect.run.attempt == 1 || !suspect.problem().is_stated {
        return (Recurrence::First, 1);
    }
    // The run may go on, although the job in question has ended, so its list of jobs is not one to keep.
    let run = &RunInfo { conclusion: Conclusion::Unfinished, ..suspect.run.clone() };
    let Some(attempts) = archive.jobs(run) else { return (Recurrence::Unread, run.attempt) };
    let tries_of = |name: &str| {
        let ran = attempts.executed().filter(|it| it.job.name == name && it.attempt <= run.attempt);
        ran.map(|it| it.attempt).collect::<HashSet<_>>().len() as u32
    };
    let tries = suspect.members.iter().map(|(job, _)| tries_of(&job.name)).fold(1, u32::max);
    // A failure that was only copied into this attempt did not happen again.
    let standing = attempts.after(run.attempt);
    let last = standing.iter().filter(|it| suspect.member(&it.job.name).is_some()).map(|it| it.attempt).max();
    let earlier = attempts.executed().rev().filter(|it| Some(it.attempt) < last && suspect.may_match(&it.job));
    let ran_again = |job: &Job| standing.iter().all(|it| it.job.id != job.id);
    let mut earlier: Vec<&Job> = earlier.map(|listed| &listed.job).filter(|job| ran_again(job)).collect();
    earlier.sort_by_key(|job| suspect.member(&job.name).is_none());
    let mut found = Recurrence::First;
    for (count, job) in earlier.into_iter().enumerate() {
        let is_own = suspect.member(&job.name).is_some();
        let summary = suspect.summary(archive, run, job, is_own || count < 2 * LOGS_PER_COMMIT);
        if summary.as_ref().is_some_and(|it| suspect.found_in(it).is_some()) {
            return (Recurrence::CameBack(job.url.clone()), tries);
        } else if is_own && !summary.is_some_and(|it| it.has_log || it.problems.iter().any(|it| it.is_transient)) {
            found = Recurrence::Unread;
        }
    }
    (found, tries)
}

/// The same of the last run of a pull request that came as far. Neither a push nor the merge queue may give a broken test
/// a fresh start as a flake.
pub fn recurrence_across_pushes(archive: &Archive, suspect: &Suspect, proposals: Option<&[RunInfo]>) -> Recurrence {
    let Some(earlier) = proposals else { return Recurrence::Unread };
    for other in earlier.iter().filter(|it| precedes(it, suspect.run) && has_result(it)).take(PUSHES_TRIED) {
        let is_rid =
            |job| suspect.summary(archive, other, job, false).is_some_and(|it| it.is_rid_of(suspect.problem()));
        match &suspect.look(archive, other) {
            outcome if outcome.has_problem() => return Recurrence::AtLastPush,
            Outcome::Unread => return Recurrence::Unread,
            Outcome::Ran(Likeness::Unproven, _) if archive.source.ran_short() => return Recurrence::Unread,
            Outcome::Ran(Likeness::Passed, _) => break,
            Outcome::Ran(Likeness::OtherCause, job) if is_rid(job) => break,
            _ => {}
        }
    }
    Recurrence::First
}

/// The workflow's runs for the same pull request, newest first. `None` if they could not be listed.
pub fn earlier_proposals(archive: &Archive, run: &RunInfo, recent: &[RunInfo]) -> Option<Vec<RunInfo>> {
    if !run.is_in_merge_queue() {
        return Some(recent.iter().filter(|it| (head(it), &it.event) == (head(run), &run.event)).cloned().collect());
    }
    let Some(commit) = archive.source.pull_head(run) else { return Some(Vec::new()) };
    let query = RunQuery { workflow_id: Some(run.workflow_id), head_sha: Some(&commit), ..RunQuery::default() };
    let mut listing = archive.source.runs(&run.repo, query, &|_| true);
    listing.runs.retain(|it| it.event == Event::PullRequest);
    (listing.end != End::Cut).then_some(listing.runs)
}

/// The runs of the same workflow, on any branch, in the month before `run`, and those of its own commit at any time.
pub fn recent_runs(archive: &Archive, run: &RunInfo) -> Vec<RunInfo> {
    let workflow = RunQuery { workflow_id: Some(run.workflow_id), ..RunQuery::default() };
    let until = run.started_at.unwrap_or(run.created_at).max(run.created_at);
    let is_recent = |other: &RunInfo| until.duration_since(other.created_at) <= LOOK_BACK;
    let enough = |runs: &[RunInfo]| runs.len() >= RUNS_SEARCHED || !runs.last().is_some_and(is_recent);
    let mut runs = archive.source.runs(&run.repo, RunQuery { until: Some(until), ..workflow }, &enough).runs;
    // What a fork's code does proves nothing about ours.
    runs.retain(|other| is_recent(other) && (!is_from_fork(other) || other.head_repo == run.head_repo));
    // Each run of a pull request tests a merge of its own, so a later one is no re-run.
    if !run.event.is_of_pull_request() || runs.iter().all(|other| other.id != run.id) {
        let own = archive.source.runs(&run.repo, RunQuery { head_sha: Some(&run.head_sha), ..workflow }, &|_| true);
        runs.extend(own.runs.into_iter().filter(|other| other.head_repo == run.head_repo));
    }
    newest_first(&mut runs);
    runs
}

/// The commits of one workflow on which a failure may have run again: a run's own, and then the newest first.
pub struct RerunCommits<'a> {
    commits: Vec<(Vec<&'a RunInfo>, OnceCell<Vec<Rerun<'a>>>)>,
    is_proposed: bool,
}

/// How far to look, and so how much to ask for.
#[derive(Clone, Copy, PartialEq)]
pub enum Effort {
    OwnCommit,
    /// Jobs of the same names, until the problem is shown to be flaky: a test once, and anything else twice.
    EnoughProof,
    WholeRecord,
}

impl<'a> RerunCommits<'a> {
    pub fn new(run: &RunInfo, runs: &'a [RunInfo], is_proposed: bool) -> Self {
        let mut groups = reruns::candidates(runs.iter().filter(|other| other.workflow_id == run.workflow_id));
        groups.sort_by_key(|group| group.iter().all(|other| other.id != run.id));
        Self { commits: groups.into_iter().map(|group| (group, OnceCell::new())).collect(), is_proposed }
    }

    fn reruns(&self, archive: &Archive, index: usize) -> Cow<'_, [Rerun<'a>]> {
        let (runs, found) = &self.commits[index];
        if index < COMMITS_READ {
            archive.load_jobs(&runs[runs.len().saturating_sub(LOGS_PER_COMMIT)..]);
        }
        match runs.iter().all(|run| archive.known_jobs(run).is_some()) {
            true => Cow::Borrowed(found.get_or_init(|| reruns::among(archive, runs))),
            false => Cow::Owned(reruns::among(archive, runs)),
        }
    }

    /// A change may itself have made a test flaky, so its own re-runs excuse only an outside fault.
    fn may_excuse(&self, suspect: &Suspect, other: &RunInfo) -> bool {
        let is_same_change = match suspect.run.is_in_merge_queue() {
            true => !is_branch_run(other) || other.is_in_merge_queue(),
            false => head(other) == head(suspect.run),
        };
        !(self.is_proposed && is_same_change) || suspect.problem().is_transient
    }

    pub fn tally(&self, archive: &Archive, suspect: &Suspect, effort: Effort) -> Reruns {
        let mut tally = Reruns::default();
        let mut unrecovered: Vec<&Job> = suspect.members.iter().map(|&(job, _)| job).collect();
        let (mut recovered, mut widths) = (Vec::new(), HashMap::<_, usize>::new());
        let unlike = |recovered: &[_], widths: &HashMap<_, usize>| match widths.values().max() {
            None => Some(Unlike::OwnChange),
            Some(_) if !suspect.is_like(recovered) => Some(Unlike::OtherMessage),
            Some(&widest) => (!suspect.has_spread_of(widest)).then_some(Unlike::FewerJobs),
        };
        let (mut passes_read, mut other_pass) = (0, None);
        let enough = if suspect.problem().test.is_some() || suspect.problem().is_transient { 1 } else { 2 };
        for (index, (runs, _)) in self.commits.iter().enumerate() {
            let is_done = match effort {
                Effort::OwnCommit => runs.iter().all(|run| run.id != suspect.run.id),
                Effort::EnoughProof => widths.len() >= enough && unlike(&recovered, &widths).is_none(),
                Effort::WholeRecord => false,
            };
            if is_done {
                break;
            }
            let reruns = self.reruns(archive, index);
            let (namesakes, others): (Vec<_>, Vec<_>) =
                reruns.iter().partition(|it| suspect.member(&it.job.name).is_some());
            let mut reads = if index < COMMITS_READ { LOGS_PER_COMMIT } else { 0 };
            for (count, rerun) in namesakes.into_iter().chain(others).enumerate() {
                let may_ask =
                    count < reads && (effort == Effort::WholeRecord || suspect.member(&rerun.job.name).is_some());
                let summary = suspect.summary(archive, rerun.run, &rerun.job, may_ask);
                let Some(problem) = summary.and_then(|summary| suspect.found_in(&summary)) else { continue };
                // Only the other logs of this commit can show that it was once as widespread as now.
                if may_ask && !problem.is_transient {
                    reads = reads.max(suspect.members.len());
                }
                // A pass with other versions tested something else. Once one has, an unread pass proves nothing either.
                if rerun.pass.is_some() && !problem.is_transient {
                    let moved = reruns::has_moved(archive, rerun, passes_read < PASSES_READ);
                    passes_read += 1;
                    if moved.unwrap_or(other_pass.is_some()) {
                        other_pass = other_pass.or(rerun.pass.clone());
                        continue;
                    }
                }
                tally.record.reruns += 1;
                tally.record.passed += u32::from(rerun.passed_next);
                let Some(pass) = &rerun.pass else { continue };
                unrecovered.retain(|ours| (&ours.name, ours.started_at) != (&rerun.job.name, rerun.job.started_at));
                let may_excuse = self.may_excuse(suspect, rerun.run);
                if tally.pass.is_none() || (may_excuse && recovered.is_empty()) {
                    tally.pass = Some(pass.clone());
                }
                if may_excuse {
                    *widths.entry((rerun.run.id, rerun.attempt)).or_default() += 1;
                    if tally.failures.len() < LOGS_PER_COMMIT {
                        tally.failures.push(PastJob { run: rerun.run.clone(), job: rerun.job.clone() });
                    }
                    recovered.push(problem);
                }
            }
        }
        tally.unlike = tally.pass.as_ref().and_then(|_| unlike(&recovered, &widths));
        if tally.pass.is_none() && other_pass.is_some() {
            (tally.pass, tally.unlike) = (other_pass, Some(Unlike::OtherVersions));
        }
        tally.recoveries = widths.len();
        tally.recovered_here = tally.pass.is_some() && tally.unlike.is_none() && unrecovered.is_empty();
        tally
    }
}
