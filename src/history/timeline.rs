//! A branch's runs over a period.

use std::collections::HashSet;
use std::rc::Rc;

use jiff::{SignedDuration, Timestamp};

use super::runs::{has_result, is_green};
use super::skipped::{self, skipped_while_red};
use super::summary::JobSummary;
use super::{Archive, End};
use crate::judge::JudgedRun;
use crate::model::{Conclusion, Gap, Job, Run, RunInfo, Tip};

/// How far back from the newest run a period goes, unless the user says.
pub const DEFAULT_PERIOD: SignedDuration = SignedDuration::from_hours(30 * 24);

pub struct Timeline {
    /// The caller chooses its commit and its runs.
    pub tip: Tip,
    /// What kept the list from being whole.
    pub gap: Option<Gap>,
    /// The branch's own runs, newest first, from a little before the period on.
    pub runs: Vec<RunInfo>,
    /// The runs that GitHub only files under the branch.
    pub unrelated: Vec<RunInfo>,
    /// Every branch's runs at the tip's `head`.
    pub at_head: Vec<RunInfo>,
    pub ancestry: Ancestry,
    pub end: End,
    /// When the period begins.
    pub since: Timestamp,
}

/// The runs of other branches that are part of a tag's or a branch's past, each list newest first.
#[derive(Default)]
pub struct Ancestry {
    /// For a tag, or a branch with no commit of its own: those of the branch that its commit was pushed to, up to then.
    pub of_commit: Vec<RunInfo>,
    /// The default branch's pushes up to where the other left it.
    pub before_fork: Vec<RunInfo>,
}

impl Timeline {
    /// The period's runs, newest first.
    pub fn period(&self) -> Vec<&RunInfo> {
        self.runs.iter().filter(|run| run.created_at >= self.since).collect()
    }

    /// The period's runs, and each workflow's last result before it, which tells a new problem from an old one.
    pub fn period_and_last_results(&self) -> Vec<&RunInfo> {
        let mut workflows = HashSet::new();
        let is_needed =
            |run: &&RunInfo| run.created_at >= self.since || (has_result(run) && workflows.insert(run.workflow_id));
        self.runs.iter().filter(is_needed).collect()
    }

    /// A run as far as the store has it, for when GitHub will not give it.
    pub fn stored(archive: &Archive, info: &RunInfo) -> Run {
        let Some(attempts) = archive.known_jobs(info) else {
            return Run { jobs_unread: true, ..Run::of(info.clone(), Vec::new()) };
        };
        let jobs = attempts.after(info.attempt).into_iter().map(|listed| &listed.job);
        let in_full = jobs.map(|job| archive.store.job(&info.repo, job.id?).or_else(|| Some(job.clone())));
        Run::of(info.clone(), in_full.flatten().collect())
    }

    /// Notes the skipped jobs that matter: those of a green run that were last red, and those of a red run that the last
    /// green one skipped too, which no failure kept from running. `may_skip` takes a green run, a red one and its job.
    pub fn note_skipped(
        &mut self,
        archive: &Archive,
        runs: &[JudgedRun],
        may_skip: impl Fn(&RunInfo, &RunInfo, &Job) -> bool,
    ) {
        for run in runs {
            let Some(info) = run.info.as_ref().filter(|it| self.tip.latest.contains(it)) else { continue };
            if is_green(info) {
                let branch = self.runs.iter().chain(&self.ancestry.of_commit).chain(&self.ancestry.before_fork);
                let stored = Stored { archive, may_skip: &|red, job| may_skip(info, red, job) };
                let red = skipped_while_red((info, &run.jobs), branch, usize::MAX, &stored);
                self.tip.skipped_while_red.extend(red.map(|red| (info.id, red)));
                continue;
            }
            let has_skipped = run.jobs.iter().any(|job| job.conclusion == Conclusion::Skipped);
            let green = self.runs.iter().find(|it| it.workflow_id == info.workflow_id && is_green(it));
            let Some(green) = green.filter(|_| has_skipped) else {
                continue;
            };
            let attempts = archive.jobs(green).unwrap_or_default();
            let skipped =
                attempts.after(green.attempt).into_iter().filter(|it| it.job.conclusion == Conclusion::Skipped);
            self.tip.usually_skipped.extend(skipped.map(|listed| (info.id, listed.job.name.clone())));
        }
    }
}

struct Stored<'a> {
    archive: &'a Archive<'a>,
    may_skip: &'a dyn Fn(&RunInfo, &Job) -> bool,
}

impl Stored<'_> {
    fn summary(&self, run: &RunInfo, job: &Job) -> Option<Rc<JobSummary>> {
        self.archive.load_summaries(&[(run, job)]);
        self.archive.known_summary(run, job)
    }
}

impl skipped::Earlier for Stored<'_> {
    fn jobs(&self, run: &RunInfo) -> Vec<Job> {
        let attempts = self.archive.jobs(run).unwrap_or_default();
        attempts.after(run.attempt).into_iter().map(|listed| listed.job.clone()).collect()
    }

    /// So is one that failed only to say that others had, since it may be skipped whenever all is well.
    fn is_dispensable(&self, run: &RunInfo, failed: &Job) -> bool {
        let is_knock_on = || self.summary(run, failed).is_some_and(|it| it.has_log && it.problems.is_empty());
        failed.conclusion == Conclusion::Failure && is_knock_on() || (self.may_skip)(run, failed)
    }

    fn skipped_step(&self, run: &RunInfo, failed: &Job, pass: &Job) -> Option<String> {
        self.summary(run, failed)?.problems.iter().find(|it| it.is_skipped_by(pass))?.step.clone()
    }
}
