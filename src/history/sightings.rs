//! The jobs of some runs whose logs have been read: what every figure over a period is counted from.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use jiff::Timestamp;

use super::attempts::seconds;
use super::summary::JobSummary;
use super::{Archive, reruns, sync};
use crate::model::{Conclusion, Job, Masked, RunInfo};

/// A job that failed for a reason of its own, or one that passed and whose log was read.
pub struct Sighting<'a> {
    pub run: &'a RunInfo,
    pub job: Masked,
    pub job_id: Option<u64>,
    pub failed_steps: Vec<Masked>,
    pub url: Option<String>,
    pub time: Timestamp,
    pub seconds: u64,
    pub summary: Rc<JobSummary>,
    /// The job as it later passed on the same commit.
    pub later_pass: Option<Job>,
}

impl Sighting<'_> {
    pub fn has_failed(&self) -> bool {
        !self.summary.problems.is_empty()
    }
}

/// Works from the store alone. `runs` are of one repository and come newest first; the sightings come oldest run first.
pub fn of<'a>(archive: &Archive, runs: &[&'a RunInfo]) -> Vec<Sighting<'a>> {
    let passes_read = runs.first().map(|run| archive.store.passes_read(&run.repo)).unwrap_or_default();
    let with_failures = sync::with_failures(runs).into_iter().map(|run| run.id);
    let wanted: HashSet<u64> = with_failures.chain(passes_read.iter().map(|&(run, _)| run)).collect();
    let reruns = reruns::candidates(runs.iter().copied()).into_iter().flat_map(|group| reruns::among(archive, &group));
    let reruns = reruns.filter(|rerun| reruns::has_moved(archive, rerun, false) != Some(true));
    let mut later_passes: HashMap<_, _> = reruns.filter_map(|rerun| Some((rerun.job.id, rerun.pass?))).collect();

    let mut sightings = Vec::new();
    for &run in runs.iter().rev().filter(|run| wanted.contains(&run.id)) {
        let attempts = archive.known_jobs(run).unwrap_or_default();
        for job in attempts.executed().map(|listed| &listed.job) {
            let summary = match job.conclusion {
                Conclusion::Success if passes_read.contains(&(run.id, job.id.unwrap_or_default())) => {
                    archive.known_summary(run, job).filter(|summary| summary.has_log)
                }
                ending if ending.is_red() => archive.known_summary(run, job).filter(|it| !it.problems.is_empty()),
                _ => None,
            };
            sightings.extend(summary.map(|summary| Sighting {
                run,
                job: job.name.clone(),
                job_id: job.id,
                failed_steps: reruns::failed_steps(job).cloned().collect(),
                url: job.url.clone(),
                time: job.started_at.unwrap_or(run.created_at),
                seconds: seconds(job),
                summary,
                later_pass: later_passes.remove(&job.id),
            }));
        }
    }
    sightings
}

/// The runner time of some jobs, rounded up.
pub fn minutes<'a>(jobs: impl IntoIterator<Item = &'a Sighting<'a>>) -> u64 {
    jobs.into_iter().map(|seen| seen.seconds).sum::<u64>().div_ceil(60)
}
