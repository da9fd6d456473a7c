//! What re-runs show of a problem: that it came back in this run, or how often it went away in others.

use std::borrow::Cow;
use std::cell::OnceCell;
use std::collections::HashMap;

use jiff::SignedDuration;

use super::likeness::{has_same_message, has_same_spread};
use super::suspect::Suspect;
use crate::history::reruns::{self, Rerun};
use crate::history::runs::{head, is_branch_run, is_from_fork, newest_first};
use crate::history::{Archive, RunQuery};
use crate::model::{Conclusion, Job, Record, RunInfo};

const LOOK_BACK: SignedDuration = SignedDuration::from_hours(30 * 24);
const RUNS_SEARCHED: usize = 450;
/// How many commits with a re-run are asked for, and how many logs of each. What the store holds is counted too.
const COMMITS_READ: usize = 12;
const LOGS_PER_COMMIT: usize = 3;

/// The job that had the problem in an earlier attempt of this run.
pub fn came_back(archive: &Archive, suspect: &Suspect) -> Option<Job> {
    // The run may go on, although the job in question has ended, so its list of jobs is not one to keep.
    let run = &RunInfo { conclusion: Conclusion::Unfinished, ..suspect.run.clone() };
    let attempts = (run.attempt > 1 && suspect.problem().is_stated).then(|| archive.jobs(run))??;
    // A failure that was only copied into this attempt did not happen again.
    let standing = attempts.after(run.attempt);
    let last = standing.iter().filter(|it| suspect.member(&it.job.name).is_some()).map(|it| it.attempt).max()?;
    let earlier = attempts.executed().rev().filter(|it| it.attempt < last && suspect.may_match(&it.job));
    let ran_again = |job: &Job| standing.iter().all(|it| it.job.id != job.id);
    let mut earlier: Vec<&Job> = earlier.map(|listed| &listed.job).filter(|job| ran_again(job)).collect();
    earlier.sort_by_key(|job| suspect.member(&job.name).is_none());
    let had_it =
        |job: &&Job| suspect.summary(archive, run, job, true).is_some_and(|it| suspect.found_in(&it).is_some());
    earlier.into_iter().take(2 * LOGS_PER_COMMIT).find(had_it).cloned()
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
    pub is_proposed: bool,
}

/// How far to look, and so how much to ask for.
#[derive(Clone, Copy, PartialEq)]
pub enum Effort {
    OwnCommit,
    /// Jobs of the same names, until the problem is shown to be flaky.
    FirstProof,
    WholeRecord,
}

/// How a problem has fared on re-runs.
#[derive(Default)]
pub struct Tally {
    pub record: Record,
    /// The latest pass that followed it.
    pub proof: Option<Job>,
    /// The very jobs in question passed later.
    pub recovered_here: bool,
    /// Why the failures that went away do not excuse this one.
    pub objection: Option<&'static str>,
}

impl Tally {
    pub fn is_flaky(&self) -> bool {
        self.proof.is_some() && self.objection.is_none()
    }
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

    pub fn tally(&self, archive: &Archive, suspect: &Suspect, effort: Effort) -> Tally {
        let mut tally = Tally::default();
        let mut unrecovered: Vec<&Job> = suspect.members.iter().map(|&(job, _)| job).collect();
        let (mut recovered, mut widths) = (Vec::new(), HashMap::<_, usize>::new());
        let objection = |recovered: &[_], widths: &HashMap<_, usize>| match widths.values().max() {
            None => Some("It has passed on a re-run, but only in this pull request, which may have made it flaky."),
            Some(_) if !has_same_message(suspect, recovered) => {
                Some("It has passed on a re-run before, but then it failed with another message.")
            }
            Some(&widest) if !has_same_spread(suspect, widest) => {
                Some("It has passed on a re-run before, but then it failed in fewer jobs at once.")
            }
            Some(_) => None,
        };
        for (index, (runs, _)) in self.commits.iter().enumerate() {
            let is_done = match effort {
                Effort::OwnCommit => runs.iter().all(|run| run.id != suspect.run.id),
                Effort::FirstProof => objection(&recovered, &widths).is_none(),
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
                tally.record.reruns += 1;
                tally.record.passed += u32::from(rerun.passed_next);
                let Some(pass) = &rerun.pass else { continue };
                unrecovered.retain(|ours| (&ours.name, ours.started_at) != (&rerun.job.name, rerun.job.started_at));
                let may_excuse = self.may_excuse(suspect, rerun.run);
                if tally.proof.is_none() || (may_excuse && recovered.is_empty()) {
                    tally.proof = Some(pass.clone());
                }
                if may_excuse {
                    *widths.entry((rerun.run.id, rerun.attempt)).or_default() += 1;
                    recovered.push(problem);
                }
            }
        }
        tally.objection = tally.proof.as_ref().and_then(|_| objection(&recovered, &widths));
        tally.recovered_here = tally.is_flaky() && unrecovered.is_empty();
        tally
    }
}
