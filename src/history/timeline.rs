//! A branch's runs over a period.

use std::collections::HashSet;

use jiff::{SignedDuration, Timestamp};

use super::runs::{has_result, is_green};
use super::{Archive, End};
use crate::judge::JudgedRun;
use crate::model::job_name;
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

    /// The run in which a job that a green run skipped, as a path filter does, last ran and failed.
    fn skipped_while_red(&self, archive: &Archive, run: &Run, info: &RunInfo) -> Option<RunInfo> {
        const MOST_RUNS: usize = 30;
        let (skipped, ran): (Vec<&Job>, _) = run.jobs.iter().partition(|job| job.conclusion == Conclusion::Skipped);
        // A skipped matrix is listed as one job, without its values.
        let mut open: HashSet<String> = skipped.iter().map(|job| job_name::family(&job.name)).collect();
        let is_earlier = |it: &&RunInfo| {
            (it.workflow_id, &it.event) == (info.workflow_id, &info.event) && it.id != info.id && has_result(it)
        };
        let earlier: Vec<&RunInfo> = self.runs.iter().filter(is_earlier).take(MOST_RUNS).collect();
        for before in &earlier[..=earlier.iter().rposition(|it| !is_green(it))?] {
            let attempts = archive.jobs(before).unwrap_or_default();
            let jobs: Vec<&Job> = attempts.after(before.attempt).into_iter().map(|listed| &listed.job).collect();
            let is_open =
                |job: &Job| open.contains(&job_name::family(&job.name)) && ran.iter().all(|it| it.name != job.name);
            if !is_green(before) && jobs.iter().any(|job| job.conclusion.is_failure() && is_open(job)) {
                return Some((*before).clone());
            }
            for passed in jobs.iter().filter(|job| job.conclusion == Conclusion::Success) {
                open.remove(&job_name::family(&passed.name));
            }
            if open.is_empty() {
                break;
            }
        }
        None
    }

    /// Notes the skipped jobs that matter: those of a green run that were last red, and those of a red run that the last
    /// green one skipped too, which no failure kept from running.
    pub fn note_skipped(&mut self, archive: &Archive, runs: &[JudgedRun]) {
        for run in runs.iter().filter(|run| run.jobs.iter().any(|job| job.conclusion == Conclusion::Skipped)) {
            let Some(info) = run.info.as_ref().filter(|it| self.tip.latest.contains(it)) else { continue };
            if is_green(info) {
                let red = self.skipped_while_red(archive, run, info);
                self.tip.skipped_while_red.extend(red.map(|red| (info.id, red)));
                continue;
            }
            let Some(green) = self.runs.iter().find(|it| it.workflow_id == info.workflow_id && is_green(it)) else {
                continue;
            };
            let attempts = archive.jobs(green).unwrap_or_default();
            let skipped =
                attempts.after(green.attempt).into_iter().filter(|it| it.job.conclusion == Conclusion::Skipped);
            self.tip.usually_skipped.extend(skipped.map(|listed| (info.id, listed.job.name.clone())));
        }
    }
}
