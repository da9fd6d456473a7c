//! What is worth a warning in jobs that still pass: they take longer, near their limit, or run far fewer tests.
//!
//! Green runs are otherwise never read, so a few at each end of the period are, and more only where those differ.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use super::{shift, time_outs};
use crate::history::attempts::seconds;
use crate::history::runs::is_green;
use crate::history::{Archive, Timeline};
use crate::model::{Conclusion, FewerTests, Job, Landmark, RunInfo, Slowing, TimedRun, Trends, job_name};

/// Of each repository, the workflows that ran most often are watched.
const WORKFLOWS: usize = 10;
/// And the tests are counted in this many of its jobs.
const JOBS_COUNTED: usize = 20;
/// Runs from before the period are added until there are this many, if they are listed.
const FEWEST_RUNS: usize = 12;
/// How many runs between the ends are read for a chart.
const CHARTED: usize = 20;
/// The workflow's file is read only for the sake of a job that takes this many seconds.
const WORTH_A_LIMIT: u64 = 90;

/// A job's `timeout-minutes` in seconds, by its run's workflow file.
pub type LimitOf<'a> = &'a dyn Fn(&RunInfo, &str) -> Option<u64>;

/// Adds the warnings, and says whether every run that they need could be read.
pub fn watch_jobs(archive: &Archive, timelines: &[Timeline], limit_of: LimitOf, trends: &mut Trends) -> bool {
    let mut is_whole = true;
    for timeline in timelines {
        let mut uncounted = JOBS_COUNTED;
        for runs in series(archive, timeline) {
            let ends = sample(&runs, shift::ENDS, 0);
            archive.load_jobs(&ends);
            is_whole &= ends.iter().all(|run| archive.known_jobs(run).is_some());
            trends.slowing.extend(slowing(archive, &runs, limit_of));
            trends.fewer_tests.extend(fewer_tests(archive, &runs, &mut uncounted));
        }
    }
    // A workflow may run on several events.
    let mut seen = HashSet::new();
    trends.slowing.retain(|it| seen.insert((it.repo.clone(), it.workflow.clone(), it.job.clone())));
    seen.clear();
    trends.fewer_tests.retain(|it| seen.insert((it.repo.clone(), it.workflow.clone(), it.job.clone())));
    trends.slowing.sort_by_key(|it| Reverse((it.is_near_limit, it.now_seconds.saturating_sub(it.before_seconds))));
    trends.fewer_tests.sort_by_key(|it| Reverse(it.before - it.now));
    is_whole && !archive.source.ran_short()
}

/// The runs of each workflow and event, oldest first: a nightly run may do more than a push's.
fn series<'a>(archive: &Archive, timeline: &'a Timeline) -> Vec<Vec<&'a RunInfo>> {
    let mut groups = HashMap::<_, Vec<&RunInfo>>::new();
    for run in timeline.runs.iter().filter(|run| is_green(run) || time_outs::is_red(archive, run)) {
        groups.entry((run.workflow_id, &run.event)).or_default().push(run);
    }
    let in_period = |runs: &[&RunInfo]| runs.iter().filter(|run| run.created_at >= timeline.since).count();
    let mut groups: Vec<_> = groups.into_values().filter(|runs| in_period(runs) > 0 && runs.len() > 2).collect();
    groups.sort_by_key(|runs| Reverse((in_period(runs), runs[0].id)));
    groups.truncate(WORKFLOWS);
    for runs in &mut groups {
        runs.truncate((in_period(runs) + shift::ENDS).max(FEWEST_RUNS));
        runs.reverse();
    }
    groups
}

/// The first and the last `ends` runs, and at most `between` others that are evenly spaced.
fn sample<'a>(runs: &[&'a RunInfo], ends: usize, between: usize) -> Vec<&'a RunInfo> {
    if runs.len() <= 2 * ends + between {
        return runs.to_vec();
    }
    let inner = &runs[ends..runs.len() - ends];
    let spaced = (0..between).map(|index| &inner[index * inner.len() / between]);
    runs[..ends].iter().chain(spaced).chain(&runs[runs.len() - ends..]).copied().collect()
}

/// By job, how long it took in each run where it passed or ran out of time.
fn times(archive: &Archive, runs: &[&RunInfo]) -> HashMap<String, Vec<TimedRun>> {
    let mut by_job = HashMap::<String, Vec<TimedRun>>::new();
    for &run in runs {
        let attempts = archive.known_jobs(run).unwrap_or_default();
        let passes = attempts.executed().map(|it| &it.job).filter(|job| job.conclusion == Conclusion::Success);
        let mut names = HashSet::new();
        let jobs = passes.rev().chain(time_outs::among(archive, run, &attempts));
        for job in jobs.filter(|job| seconds(job) > 0 && names.insert(&job.name)) {
            let (timed_out, url) = (job.conclusion != Conclusion::Success, job.url.clone());
            let timed = TimedRun { time: run.created_at, seconds: seconds(job), timed_out, url };
            by_job.entry(job.name.to_string()).or_default().push(timed);
        }
    }
    by_job
}

fn slowing(archive: &Archive, runs: &[&RunInfo], limit_of: LimitOf) -> Vec<Slowing> {
    let (latest, recent) = (runs[runs.len() - 1], runs[runs.len().saturating_sub(shift::ENDS)].created_at);
    let lengths = |timed: &[TimedRun]| timed.iter().map(|it| it.seconds).collect::<Vec<_>>();
    let limit = |job: &str, timed: &[TimedRun]| {
        let is_long = timed.iter().any(|it| it.seconds >= WORTH_A_LIMIT);
        is_long.then(|| limit_of(latest, job)).flatten().or_else(|| limit_shown_by(timed))
    };
    let is_near = |job: &str, timed: &[TimedRun]| {
        // A job that hangs reaches its limit too, but its passes do not near it.
        let passes: Vec<u64> = timed.iter().filter(|it| !it.timed_out).map(|it| it.seconds).collect();
        limit(job, timed).is_some_and(|it| shift::is_near_limit(&passes, it))
    };
    let may_matter = |(job, timed): (&String, &Vec<TimedRun>)| {
        shift::may_be_slower(&lengths(timed)) || is_near(job, timed) || timed.iter().any(|it| it.timed_out)
    };
    if !times(archive, &sample(runs, shift::ENDS, 0)).iter().any(may_matter) {
        return Vec::new();
    }
    let wider = sample(runs, shift::COMPARED, CHARTED);
    archive.load_jobs(&wider);
    let warning = |(job, timed): (String, Vec<TimedRun>)| {
        let is_near_limit = is_near(&job, &timed);
        let counted: Vec<u64> = timed.iter().filter(|it| is_near_limit || !it.timed_out).map(|it| it.seconds).collect();
        let (is_slower, (before_seconds, now_seconds)) = (shift::is_slower(&counted), shift::before_and_now(&counted));
        let still_runs = timed.last()?.time >= recent;
        ((is_slower || is_near_limit) && still_runs).then(|| Slowing {
            repo: latest.repo.clone(),
            workflow: latest.workflow_name.clone(),
            limit_seconds: limit(&job, &timed),
            job: job.into(),
            before_seconds,
            now_seconds,
            is_slower,
            is_near_limit,
            runs: timed,
        })
    };
    let mut found: Vec<Slowing> = times(archive, &wider).into_iter().filter_map(warning).collect();
    found.sort_by(|a, b| a.job.cmp(&b.job));
    found
}

/// The whole minutes at which the job last ran out of time, unless it has since passed in longer.
fn limit_shown_by(timed: &[TimedRun]) -> Option<u64> {
    let last = timed.iter().rposition(|it| it.timed_out)?;
    let limit = timed[last].seconds / 60 * 60;
    (limit > 0 && timed[last + 1..].iter().all(|it| it.seconds <= timed[last].seconds)).then_some(limit)
}

/// A job as it passed in a run, and how many jobs its matrix had there.
fn pass_in(archive: &Archive, run: &RunInfo, name: &str) -> Option<(Job, usize)> {
    let attempts = archive.known_jobs(run)?;
    let job =
        attempts.executed().map(|it| &it.job).rfind(|it| it.name == name && it.conclusion == Conclusion::Success)?;
    let family = job_name::family(name);
    let peers = attempts.after(run.attempt).into_iter().filter(|it| job_name::family(&it.job.name) == family);
    Some((job.clone(), peers.count()))
}

/// `uncounted` is how many more jobs may have their tests counted.
fn fewer_tests(archive: &Archive, runs: &[&RunInfo], uncounted: &mut usize) -> Vec<FewerTests> {
    let (ends, latest) = (sample(runs, shift::ENDS, 0), runs[runs.len() - 1]);
    let attempts = archive.known_jobs(latest).filter(|_| runs.len() > shift::STEADY_RUNS).unwrap_or_default();
    let mut turns = HashMap::<String, usize>::new();
    let mut jobs: Vec<&Job> = attempts.after(latest.attempt).into_iter().map(|it| &it.job).collect();
    jobs.retain(|job| job.conclusion == Conclusion::Success);
    // One job of each matrix comes before a second of any.
    jobs.sort_by_cached_key(|job| *turns.entry(job_name::family(&job.name)).and_modify(|it| *it += 1).or_default());
    jobs.truncate(*uncounted);
    *uncounted -= jobs.len();

    let now = archive.tests_run(&jobs.iter().map(|&job| (latest, job)).collect::<Vec<_>>());
    let first_pass = |(job, now): (&Job, Option<u64>)| {
        let peers = pass_in(archive, latest, &job.name)?.1;
        let (run, (first, peers_then)) = ends.iter().find_map(|&run| Some((run, pass_in(archive, run, &job.name)?)))?;
        // More shards each run fewer tests.
        (peers <= peers_then).then_some((run, first, now?))
    };
    let firsts: Vec<_> = jobs.into_iter().zip(now).filter_map(first_pass).collect();
    let before = archive.tests_run(&firsts.iter().map(|(run, job, _)| (*run, job)).collect::<Vec<_>>());
    let fallen = firsts.iter().zip(before).filter(|((.., now), it)| it.is_some_and(|it| shift::is_far_fewer(*now, it)));
    fallen.filter_map(|((_, job, _), _)| confirmed_fall(archive, runs, job)).collect()
}

fn confirmed_fall(archive: &Archive, runs: &[&RunInfo], job: &Job) -> Option<FewerTests> {
    let wider = sample(runs, shift::ENDS, shift::COMPARED);
    archive.load_jobs(&wider);
    let passes: Vec<_> = wider.iter().filter_map(|&run| Some((run, pass_in(archive, run, &job.name)?.0))).collect();
    let counts = archive.tests_run(&passes.iter().map(|(run, job)| (*run, job)).collect::<Vec<_>>());
    let (passes, counts): (Vec<_>, Vec<u64>) = passes.iter().zip(counts).filter_map(|(it, n)| Some((it, n?))).unzip();
    let at = shift::fall(&counts)?;
    let landmark = |(run, job): &(&RunInfo, Job)| Landmark { url: job.url.clone(), ..Landmark::of(run) };
    Some(FewerTests {
        repo: passes[at].0.repo.clone(),
        workflow: passes[at].0.workflow_name.clone(),
        job: job.name.clone(),
        before: counts[at - 1],
        now: *counts.last()?,
        last_full: landmark(passes[at - 1]),
        first_short: landmark(passes[at]),
    })
}
