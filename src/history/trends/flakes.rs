//! The flakiest jobs and tests, and the runner time that their failures took.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use jiff::civil::Date;

use crate::history::sightings::{self, Sighting};
use crate::history::test_history::TestHistory;
use crate::model::Flake;

const MOST_LISTED: usize = 10;

#[derive(Default)]
pub struct Flakes {
    jobs: Vec<Flake>,
    tests: Vec<Flake>,
}

impl Flakes {
    pub fn add_jobs<'a>(&mut self, failed: impl Iterator<Item = &'a Sighting<'a>>) {
        let mut by_job = BTreeMap::<_, Vec<&Sighting>>::new();
        for seen in failed.filter(|seen| seen.later_pass.is_some()) {
            by_job.entry((&seen.run.repo, &seen.run.workflow_name, &seen.job)).or_default().push(seen);
        }
        for ((_, workflow, _), seen) in by_job {
            let job = flake(seen[0].job.to_string(), &seen);
            self.jobs.extend(job.map(|job| Flake { workflow: Some(workflow.to_string()), ..job }));
        }
    }

    pub fn add_tests(&mut self, tests: &[TestHistory], first_day: Date, last_day: Date) {
        for test in tests.iter().filter(|test| test.proof.is_some()) {
            // A failure is only known to be a flake once a pass has followed it.
            let over = &test.failures[..test.failures.len().saturating_sub(test.open_failures)];
            let flaky = flake(test.name.to_owned(), &over.iter().map(|failure| failure.seen).collect::<Vec<_>>());
            self.tests.extend(flaky.map(|flaky| Flake { record: Some(test.record(first_day, last_day)), ..flaky }));
        }
    }

    /// The flakiest jobs, and the flakiest tests.
    pub fn ranked(self) -> (Vec<Flake>, Vec<Flake>) {
        (rank(self.jobs), rank(self.tests))
    }
}

fn flake(name: String, seen: &[&Sighting]) -> Option<Flake> {
    let latest = seen.last()?;
    Some(Flake {
        repo: latest.run.repo.clone(),
        workflow: None,
        name,
        flakes: seen.len(),
        minutes: sightings::minutes(seen.iter().copied().filter(|seen| seen.has_failed())),
        url: latest.url.clone(),
        record: None,
    })
}

fn rank(mut flakes: Vec<Flake>) -> Vec<Flake> {
    flakes.sort_by_cached_key(|flake| (Reverse((flake.flakes, flake.minutes)), flake.repo.clone(), flake.name.clone()));
    flakes.truncate(MOST_LISTED);
    flakes
}
