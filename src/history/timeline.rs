//! A branch's runs over a period.

use std::collections::HashSet;

use jiff::{SignedDuration, Timestamp};

use super::reruns::{failed_steps, has_skipped_failure};
use super::runs::{has_result, is_green, results_before, skipped_while_red};
use super::{Archive, End};
use crate::judge::JudgedRun;
use crate::model::{Conclusion, Gap, Job, Masked, Run, RunInfo, SkippedWhileRed, Tip};

/// How far back from the newest run a period goes, unless the user says.
pub const DEFAULT_PERIOD: SignedDuration = SignedDuration::from_hours(30 * 24);
/// How many of a workflow's runs are searched for the last result of a job that is now skipped.
const RUNS_SEARCHED: usize = 30;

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
    pub end: End,
    /// When the period begins.
    pub since: Timestamp,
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
    /// green one skipped too, which no failure kept from running.
    pub fn note_skipped(&mut self, archive: &Archive, runs: &[JudgedRun]) {
        for run in runs {
            let Some(info) = run.info.as_ref().filter(|it| self.tip.latest.contains(it)) else { continue };
            if is_green(info) {
                let jobs_of = |before: &RunInfo| {
                    let attempts = archive.jobs(before).unwrap_or_default();
                    attempts.after(before.attempt).into_iter().map(|listed| listed.job.clone()).collect()
                };
                let red = skipped_while_red(info, &run.jobs, &self.runs, RUNS_SEARCHED, jobs_of);
                let red = red.or_else(|| self.step_skipped_while_red(archive, info, &run.jobs));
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

    /// A job of a green run that skipped a step which failed when it last ran.
    fn step_skipped_while_red(&self, archive: &Archive, green: &RunInfo, jobs: &[Job]) -> Option<SkippedWhileRed> {
        let skipping: Vec<&Job> = jobs.iter().filter(|job| has_skipped_failure(job, |_| true)).collect();
        let earlier = results_before(green, &self.runs).take(if skipping.is_empty() { 0 } else { RUNS_SEARCHED });
        let earlier: Vec<&RunInfo> = earlier.collect();
        let in_red = |(place, &red): (usize, &&RunInfo)| {
            let attempts = archive.jobs(red)?;
            attempts.after(red.attempt).into_iter().map(|listed| &listed.job).find_map(|failed| {
                let has_failed = |step: &Masked| failed_steps(failed).any(|it| it == step);
                let now =
                    skipping.iter().find(|job| job.name == failed.name && has_skipped_failure(job, has_failed))?;
                archive.load_summaries(&[(red, failed)]);
                let summary = archive.known_summary(red, failed)?;
                let problem = summary.problems.iter().find(|it| it.is_skipped_by(now))?;
                let has_passed = |job: &Job| {
                    job.name == failed.name && job.conclusion == Conclusion::Success && !problem.is_skipped_by(job)
                };
                let mut since = earlier[..place].iter().filter_map(|run| archive.jobs(run));
                let is_open = !since.any(|attempts| attempts.all().iter().any(|listed| has_passed(&listed.job)));
                let (jobs, step) = (vec![failed.name.clone()], problem.step.clone());
                is_open.then(|| SkippedWhileRed { jobs, step, red: red.clone() })
            })
        };
        earlier.iter().enumerate().filter(|(_, run)| !is_green(run)).find_map(in_red)
    }
}
