//! The facts that an issue needs beyond the digest's: a flaky test's latest failure, and that a job has passed since.

use std::collections::BTreeSet;

use super::runs::is_green;
use super::{Archive, reruns, sightings};
use crate::model::{Conclusion, Fingerprint, Job, JobKey, Run, RunInfo, TestRecord, key_of_step};

/// How many runs of a workflow are searched for one that ran the job.
const RUNS_SEARCHED: usize = 30;

/// The jobs in which the tests last failed, each as a run of its own. `runs` are those that the records are of.
pub fn latest_failures(archive: &Archive, runs: &[&RunInfo], tests: &[&TestRecord]) -> Vec<Run> {
    let mut sightings = sightings::of(archive, runs);
    sightings.retain(|seen| tests.iter().any(|test| (test.last_seen, &test.url) == (seen.time, &seen.url)));
    let in_full = |seen: &sightings::Sighting| {
        let attempts = archive.known_jobs(seen.run)?;
        let listed = attempts.executed().find(|listed| listed.job.id == seen.job_id)?;
        Some(Run::of(seen.run.clone(), vec![archive.job_in_full(seen.run, &listed.job)?]))
    };
    sightings.iter().filter_map(in_full).collect()
}

/// The latest of `runs` in which the job passed, unless it has since failed with one of these problems or unread.
/// `runs` come newest first, and `steps` are those that failed.
pub fn last_pass<'a>(
    archive: &Archive,
    runs: &[&'a RunInfo],
    key: &JobKey,
    steps: &BTreeSet<Fingerprint>,
    has_it: impl Fn(&Fingerprint) -> bool,
) -> Option<&'a RunInfo> {
    for &run in runs.iter().filter(|run| run.workflow_id == key.0).take(RUNS_SEARCHED) {
        let attempts = archive.jobs(run)?;
        let jobs = attempts.after(run.attempt).into_iter().map(|listed| &listed.job);
        let is_named = |job: &&Job| key.1.is_none() || JobKey::of(run, Some(&job.name)) == *key;
        let jobs: Vec<&Job> = jobs.filter(is_named).collect();
        let may_have_it = |job: &&Job| {
            let summary = archive.known_summary(run, job).filter(|summary| summary.has_log);
            summary.is_none_or(|it| it.problems.iter().any(|it| has_it(&it.fingerprint.clone().into())))
        };
        let failed: Vec<&Job> = jobs.iter().copied().filter(|job| job.conclusion.is_failure()).collect();
        if failed.iter().any(may_have_it) || (key.1.is_none() && jobs.is_empty() && !is_green(run)) {
            return None;
        }
        let is_red = jobs.iter().any(|job| job.conclusion.is_red());
        let has_skipped =
            |job: &&Job| reruns::has_skipped_failure(job, |it| steps.contains(&key_of_step(&job.name, it)));
        if !is_red && !jobs.iter().any(has_skipped) && jobs.iter().any(|job| job.conclusion == Conclusion::Success) {
            return Some(run);
        }
    }
    None
}
