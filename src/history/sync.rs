//! Fills the store with what a period's figures need, newest first, and with nothing that cannot change them.

use std::collections::{HashMap, HashSet};

use super::attempts::{Attempts, seconds};
use super::runs::has_result;
use super::{Archive, reruns, sightings};
use crate::model::job_name;
use crate::model::{Conclusion, Job, RunInfo};

/// A passing job's log shows the tests that recovered in it. This many are read as a sample, from this many runs.
const PASSES_SAMPLED: usize = 60;
const RUNS_SAMPLED: usize = 20;
/// The jobs that the sample shows to retry their tests are read this far back.
const RUNS_FOLLOWED: usize = 100;
const PASSES_FOLLOWED: usize = 200;

/// What a sync could not get: for runs, failed jobs and a sample's passing jobs, how many of how many.
#[derive(Default)]
pub struct Unread {
    pub runs: (usize, usize),
    pub jobs: (usize, usize),
    pub passes: (usize, usize),
}

/// Reads the failed jobs of `runs`, which come newest first.
pub fn sync(archive: &Archive, runs: &[&RunInfo]) -> Unread {
    sync_some(archive, runs, |_| true)
}

/// Reads only the failed jobs of the same matrix as one of `jobs`.
pub fn sync_jobs_like(archive: &Archive, runs: &[&RunInfo], jobs: &HashSet<&str>) -> Unread {
    let families: HashSet<String> = jobs.iter().map(|job| job_name::family(job)).collect();
    sync_some(archive, runs, |job| families.contains(&job_name::family(&job.name)))
}

fn sync_some(archive: &Archive, runs: &[&RunInfo], is_wanted: impl Fn(&Job) -> bool) -> Unread {
    let runs = with_failures(runs);
    archive.load_jobs(&runs);
    let lists: Vec<_> = runs.iter().filter_map(|&run| Some((run, archive.known_jobs(run)?))).collect();
    let jobs = lists.iter().flat_map(|(run, jobs)| jobs_to_read(jobs).into_iter().map(|job| (*run, job)));
    let jobs: Vec<_> = jobs.filter(|(_, job)| is_wanted(job)).collect();
    archive.load_summaries(&jobs);
    let is_unread = |(run, job): &&(&RunInfo, &Job)| {
        archive.known_summary(run, job).is_none_or(|it| job.conclusion.is_failure() && it.lacks_log())
    };
    let unread = jobs.iter().filter(is_unread).count();
    Unread { runs: (runs.len() - lists.len(), runs.len()), jobs: (unread, jobs.len()), ..Unread::default() }
}

/// The runs that hold a failure, or follow one on the same commit. Of any other, the list of runs says all.
pub(super) fn with_failures<'a>(runs: &[&'a RunInfo]) -> Vec<&'a RunInfo> {
    let repeats: HashSet<u64> = reruns::candidates(runs.iter().copied()).concat().iter().map(|run| run.id).collect();
    let is_red = |run: &RunInfo| run.conclusion.is_failure() || run.conclusion == Conclusion::Cancelled;
    runs.iter().copied().filter(|run| is_red(run) || repeats.contains(&run.id)).collect()
}

/// The failures. Where an attempt has only cancelled jobs, the longest of them shows whether it ran out of time.
fn jobs_to_read(attempts: &Attempts) -> Vec<&Job> {
    let mut jobs = Vec::new();
    for attempt in attempts.all().chunk_by(|a, b| a.attempt == b.attempt) {
        let ran = || attempt.iter().map(|listed| &listed.job).filter(|job| !job.carried_over);
        let before = jobs.len();
        jobs.extend(ran().filter(|job| job.conclusion.is_failure()));
        if jobs.len() == before {
            jobs.extend(ran().filter(|job| job.conclusion == Conclusion::Cancelled).max_by_key(|job| seconds(job)));
        }
    }
    jobs
}

/// Reads some passing jobs of `runs`, which come newest first, for the tests that failed and recovered in them.
pub fn sample_passing_logs(archive: &Archive, runs: &[&RunInfo]) -> Unread {
    let ended: Vec<&RunInfo> = runs.iter().copied().filter(|run| has_result(run)).collect();
    let sampled = &ended[..ended.len().min(RUNS_SAMPLED)];
    let unread = read_passes(archive, sampled, PASSES_SAMPLED, |_| true);
    let seen = sightings::of(archive, sampled);
    let retrying = seen.iter().filter(|seen| !seen.summary.recovered.is_empty());
    let (workflows, jobs): (HashSet<u64>, HashSet<&str>) = retrying.map(|it| (it.run.workflow_id, &*it.job)).unzip();
    let followed = ended.iter().copied().filter(|run| workflows.contains(&run.workflow_id)).take(RUNS_FOLLOWED);
    let later = read_passes(archive, &followed.collect::<Vec<_>>(), PASSES_FOLLOWED, |job| jobs.contains(&*job.name));
    // The two overlap, so their counts do not add up.
    Unread { runs: unread.runs.max(later.runs), passes: unread.passes.max(later.passes), ..unread }
}

/// One job of each matrix of each run comes before a second of any.
fn read_passes(archive: &Archive, runs: &[&RunInfo], most: usize, is_wanted: impl Fn(&Job) -> bool) -> Unread {
    archive.load_jobs(runs);
    let lists: Vec<_> = runs.iter().filter_map(|&run| Some((run, archive.known_jobs(run)?))).collect();
    let mut passes = Vec::new();
    for (run, attempts) in &lists {
        let mut taken = HashMap::<String, usize>::new();
        let jobs = attempts.executed().map(|listed| &listed.job);
        for job in jobs.filter(|job| job.conclusion == Conclusion::Success && !job.is_check && is_wanted(job)) {
            let turn = taken.entry(job_name::family(&job.name)).and_modify(|turn| *turn += 1).or_default();
            passes.push((*turn, (*run, job)));
        }
    }
    passes.sort_by_key(|&(turn, _)| turn);
    let passes: Vec<_> = passes.into_iter().take(most).map(|(_, pass)| pass).collect();
    archive.load_summaries(&passes);
    let unread =
        passes.iter().filter(|(run, job)| archive.known_summary(run, job).is_none_or(|it| !it.has_log)).count();
    Unread { runs: (runs.len() - lists.len(), runs.len()), passes: (unread, passes.len()), ..Unread::default() }
}
