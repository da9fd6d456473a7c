//! Sums up a test's history for a reader.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};

use jiff::civil::Date;

use super::TestHistory;
use crate::history::runs::{day, head};
use crate::history::{Archive, sightings};
use crate::model::{JobFailures, Masked, RunInfo, TestRecord};

/// The record of each test that failed in a branch's `runs`, which come newest first. The costliest is first.
pub fn test_records(archive: &Archive, runs: &[&RunInfo]) -> Vec<TestRecord> {
    let (Some(last), Some(first)) = (runs.first(), runs.last()) else { return Vec::new() };
    let sightings = sightings::of(archive, runs);
    let tests = super::of(archive, runs, &sightings);
    let mut records: Vec<_> =
        tests.iter().map(|test| test.record(day(first.created_at), day(last.created_at))).collect();
    records.sort_by_cached_key(|record| (Reverse((record.minutes, record.failures)), record.test.clone()));
    records
}

/// Notes in how many of the pull requests that have these `runs` each test has failed.
pub fn count_pull_requests(archive: &Archive, runs: &[&RunInfo], records: &mut [TestRecord]) {
    let sightings = sightings::of(archive, runs);
    let mut pulls = HashMap::<&str, HashSet<_>>::new();
    for seen in &sightings {
        for test in seen.summary.problems.iter().filter_map(|problem| problem.test.as_deref()) {
            pulls.entry(test).or_default().insert(head(seen.run));
        }
    }
    records.iter_mut().for_each(|it| it.pull_requests = Some(pulls.get(&*it.test).map_or(0, HashSet::len)));
}

impl TestHistory<'_> {
    pub fn record(&self, first_day: Date, last_day: Date) -> TestRecord {
        let index = |date: Date| usize::try_from((date - first_day).get_days()).unwrap_or(0);
        let mut days = vec![0; index(last_day) + 1];
        self.failed_runs.iter().for_each(|run| days[index(day(run.created_at).min(last_day))] += 1);
        let mut by_job = BTreeMap::<&str, usize>::new();
        self.failures.iter().for_each(|failure| *by_job.entry(&failure.seen.job).or_default() += 1);
        let job = |(name, failures)| JobFailures { name: Masked::from(name), failures };
        let mut jobs: Vec<JobFailures> = by_job.into_iter().map(job).collect();
        jobs.sort_by_key(|job| Reverse(job.failures));
        let (first, last) = (self.failures[0], self.failures[self.failures.len() - 1]);
        TestRecord {
            test: self.name.to_owned(),
            state: self.state,
            proof: self.proof,
            proof_url: self.proof_url.cloned(),
            failures: self.failed_runs.len(),
            runs: self.runs,
            trend: self.trend,
            minutes: sightings::minutes(self.failures.iter().filter(|it| it.problem.is_some()).map(|it| it.seen)),
            pull_requests: None,
            jobs,
            first_seen: first.seen.time,
            last_seen: last.seen.time,
            message: last.message(self.name).to_owned(),
            url: last.seen.url.clone(),
            days,
        }
    }
}
