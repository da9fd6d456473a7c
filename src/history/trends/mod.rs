//! What happened over a period: failures by day, flakes and their cost, outages, and the causes that came and went.

mod causes;
mod flakes;
mod health;
mod outages;
mod shift;
mod time_outs;
mod watch;

use std::collections::{BTreeMap, HashMap};

use jiff::civil::Date;

pub use health::compare_periods;
pub(super) use shift::middle;
pub use watch::watch_jobs;

use super::runs::day;
use super::sightings::{self, Sighting};
use super::{Archive, Timeline, test_history};
use crate::model::{Category, Conclusion, Day, Landmark, RunInfo, RunsWithProblem, Trends};

const RUNS_LISTED: usize = 20;

/// Works from the store, but for the runs that show a fix and the jobs that show a time-out. `None` if the period has no runs.
pub fn trends(archive: &Archive, timelines: &[Timeline]) -> Option<Trends> {
    let runs: Vec<&RunInfo> = timelines.iter().flat_map(Timeline::period).collect();
    let (first_run, last_run) =
        (runs.iter().map(|run| run.created_at).min()?, runs.iter().map(|run| run.created_at).max()?);
    time_outs::load(archive, &super::sync::with_failures(&runs));
    let (mut flakes, mut changes) = (flakes::Flakes::default(), causes::Changes::default());
    let all: Vec<Vec<Sighting>> =
        timelines.iter().map(|it| sightings::of(archive, &it.period_and_last_results())).collect();
    let mut failed: Vec<&Sighting> = Vec::new();
    for (timeline, sightings) in timelines.iter().zip(&all) {
        let in_period = &sightings[sightings.partition_point(|seen| seen.run.created_at < timeline.since)..];
        let tests = test_history::of(archive, &timeline.period(), in_period);
        flakes.add_tests(&tests, day(first_run), day(last_run));
        changes.add(archive, timeline, sightings, &tests);
        failed.extend(in_period.iter().filter(|seen| seen.has_failed()));
    }

    let mut days: BTreeMap<Date, BTreeMap<Category, usize>> = BTreeMap::new();
    let unstarted =
        runs.iter().filter(|run| never_started(archive, run)).map(|run| (run.created_at, Category::Workflow));
    for (time, category) in failed.iter().map(|seen| (seen.time, seen.summary.problems[0].category)).chain(unstarted) {
        *days.entry(day(time)).or_default().entry(category).or_default() += 1;
    }
    let dates = || [day(first_run), day(last_run)].into_iter().chain(days.keys().copied());
    let (first_day, last_day) = (dates().min()?, dates().max()?);
    let dates = first_day.series(jiff::Span::new().days(1)).take_while(|date| *date <= last_day);
    let outages = outages::among(&failed);
    flakes.add_jobs(failed.iter().copied().filter(|seen| !outages::is_in_one(&outages, seen)));
    let (flaky_jobs, flaky_tests) = flakes.ranked();
    let (new_causes, fixed_causes) = changes.lists();
    Some(Trends {
        first_day,
        last_day,
        runs: runs.len(),
        failed_runs: runs.iter().filter(|run| time_outs::is_red(archive, run)).count(),
        health: health::of(archive, &runs),
        previous: None,
        outages,
        new_causes,
        fixed_causes,
        flaky_jobs,
        flaky_tests,
        let_through: None,
        slowing: Vec::new(),
        fewer_tests: Vec::new(),
        runs_by_problem: runs_by_problem(&failed),
        days: dates.map(|date| Day { date, failures: days.remove(&date).unwrap_or_default() }).collect(),
    })
}

fn runs_by_problem(failed: &[&Sighting]) -> HashMap<String, RunsWithProblem> {
    let mut found = HashMap::<&str, (u64, RunsWithProblem)>::new();
    for seen in failed.iter().rev() {
        for problem in &seen.summary.problems {
            let (last_run, runs) = found.entry(&problem.fingerprint).or_default();
            if std::mem::replace(last_run, seen.run.id) != seen.run.id {
                runs.total += 1;
                let is_listed = runs.total <= RUNS_LISTED;
                runs.latest.extend(is_listed.then(|| Landmark { url: seen.url.clone(), ..Landmark::of(seen.run) }));
            }
        }
    }
    found.into_iter().map(|(fingerprint, (_, runs))| (fingerprint.to_owned(), runs)).collect()
}

fn never_started(archive: &Archive, run: &RunInfo) -> bool {
    matches!(run.conclusion, Conclusion::Failure | Conclusion::StartupFailure)
        && archive.known_jobs(run).is_some_and(|jobs| jobs.all().is_empty())
}
