//! The jobs that ran out of time, which GitHub lists as cancelled.

use jiff::SignedDuration;

use crate::history::Archive;
use crate::history::attempts::{Attempts, seconds};
use crate::model::{Category, Conclusion, Job, RunInfo};

/// No limit is shorter.
const SHORTEST_SECONDS: u64 = 60;
/// Jobs with one limit end within this many seconds of each other's length.
const SAME_LENGTH: u64 = 30;
/// Fail-fast stops a job within this time of another's failure.
const FAIL_FAST: SignedDuration = SignedDuration::from_secs(90);

/// Reads the one cancelled job of each attempt that shows whether it had a time-out: the longest.
pub fn load(archive: &Archive, runs: &[&RunInfo]) {
    let lists: Vec<_> = runs.iter().filter_map(|&run| Some((run, archive.known_jobs(run)?))).collect();
    let mut wanted = Vec::new();
    for (run, attempts) in &lists {
        for attempt in attempts.all().chunk_by(|a, b| a.attempt == b.attempt) {
            let ran = || attempt.iter().map(|listed| &listed.job).filter(|job| !job.carried_over);
            let follows_failure = |job: &Job| {
                let ends = ran().filter(|it| it.conclusion.is_failure()).filter_map(|it| it.completed_at);
                job.completed_at
                    .is_some_and(|own| ends.into_iter().any(|end| own.duration_since(end).abs() <= FAIL_FAST))
            };
            let longest = ran().filter(|job| may_be_one(job) && !follows_failure(job)).max_by_key(|job| seconds(job));
            wanted.extend(longest.map(|job| (*run, job)));
        }
    }
    archive.load_summaries(&wanted);
}

fn may_be_one(job: &Job) -> bool {
    job.conclusion == Conclusion::Cancelled && seconds(job) >= SHORTEST_SECONDS
}

/// Works from the store. A cancelled job that was not read counts if it ran as long as one that timed out.
pub fn among<'a>(archive: &Archive, run: &RunInfo, attempts: &'a Attempts) -> Vec<&'a Job> {
    let has_timed_out = |job: &Job| {
        let summary = archive.known_summary(run, job)?;
        Some(summary.problems.iter().any(|problem| problem.category == Category::Timeout))
    };
    let jobs = || attempts.executed().map(|listed| &listed.job);
    let shown: Vec<u64> = jobs().filter(|it| may_be_one(it) && has_timed_out(it) == Some(true)).map(seconds).collect();
    let is_as_long = |job: &Job| shown.iter().any(|length| length.abs_diff(seconds(job)) <= SAME_LENGTH);
    let counts = |job: &&Job| {
        job.conclusion == Conclusion::TimedOut
            || may_be_one(job) && has_timed_out(job).unwrap_or_else(|| is_as_long(job))
    };
    jobs().filter(counts).collect()
}

/// Whether a run failed, or was cancelled only because a job's time was up.
pub fn is_red(archive: &Archive, run: &RunInfo) -> bool {
    let has_one = || archive.known_jobs(run).is_some_and(|attempts| !among(archive, run, &attempts).is_empty());
    run.conclusion.is_failure() || run.conclusion == Conclusion::Cancelled && has_one()
}
