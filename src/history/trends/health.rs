//! The figures by which a period is compared with the one before.

use std::collections::HashMap;

use jiff::Timestamp;

use super::time_outs;
use crate::history::attempts::seconds;
use crate::history::runs::{has_result, is_green, is_run_of_branch};
use crate::history::{Archive, End, RunQuery, Timeline};
use crate::model::{Conclusion, Health, RunInfo, Trends};

/// A period before with more runs than this is not compared.
const MOST_RUNS_LISTED: usize = 3000;

/// Each repository's `runs` come newest first.
pub fn of(archive: &Archive, runs: &[&RunInfo]) -> Health {
    let has_ended = |run: &&&RunInfo| is_green(run) || time_outs::is_red(archive, run);
    let mut red_since = HashMap::<(&str, u64), Timestamp>::new();
    let mut waits = Vec::new();
    for run in runs.iter().rev().filter(has_ended) {
        let workflow = (run.repo.as_str(), run.workflow_id);
        if !is_green(run) {
            red_since.entry(workflow).or_insert(run.created_at);
        } else if let Some(since) = red_since.remove(&workflow) {
            waits.push(run.created_at.duration_since(since).as_mins().unsigned_abs());
        }
    }
    waits.sort_unstable();
    let lost = |run: &RunInfo| {
        let attempts = archive.known_jobs(run)?;
        let failed = attempts.executed().map(|it| &it.job).filter(|job| job.conclusion.is_failure());
        let stopped = time_outs::among(archive, run, &attempts).into_iter().filter(|job| !job.conclusion.is_failure());
        Some(failed.chain(stopped).map(seconds).sum::<u64>())
    };
    Health {
        runs: runs.iter().filter(has_ended).count(),
        green_runs: runs.iter().filter(|run| is_green(run)).count(),
        minutes_to_green: waits.get(waits.len() / 2).copied(),
        minutes_lost: with_failed_jobs(runs).into_iter().map(lost).sum::<Option<u64>>().map(|it| it.div_ceil(60)),
    }
}

fn with_failed_jobs<'a>(runs: &[&'a RunInfo]) -> Vec<&'a RunInfo> {
    let may_be_red = |run: &RunInfo| run.conclusion.is_failure() || run.conclusion == Conclusion::Cancelled;
    runs.iter().copied().filter(|run| may_be_red(run) || (has_result(run) && run.attempt > 1)).collect()
}

/// Adds the figures of the equally long period before, if it has runs and they can all be listed.
pub fn compare_periods(archive: &Archive, timelines: &[Timeline], trends: &mut Trends) {
    let runs: Option<Vec<_>> = timelines.iter().map(|timeline| period_before(archive, timeline)).collect();
    let runs: Vec<&RunInfo> = runs.iter().flatten().flatten().collect();
    archive.load_jobs(&with_failed_jobs(&runs));
    time_outs::load(archive, &with_failed_jobs(&runs));
    trends.previous = Some(of(archive, &runs)).filter(|health| health.runs > 0);
}

fn period_before(archive: &Archive, timeline: &Timeline) -> Option<Vec<RunInfo>> {
    let Some(newest) = timeline.period().first().map(|run| run.created_at) else { return Some(Vec::new()) };
    let (branch, since) = (timeline.tip.branch.raw(), timeline.since);
    let start = since.checked_sub(newest.duration_since(since)).ok()?;
    let mut runs = match timeline.end {
        End::Exhausted => timeline.runs.clone(),
        End::Enough => {
            let query =
                RunQuery { branch: Some(branch), since: Some(start), until: Some(since), ..RunQuery::default() };
            let listing = archive.source.runs(&timeline.tip.repo, query, &|runs| runs.len() >= MOST_RUNS_LISTED);
            (listing.end == End::Exhausted).then_some(listing.runs)?
        }
        End::Cut => return None,
    };
    runs.retain(|run| is_run_of_branch(run, branch) && (start..since).contains(&run.created_at));
    Some(runs)
}
