//! Reads from a test runner's closing lines how many tests it ran.

use serde::Deserialize;

use super::Catalogue;
use super::regex::Lazy;
use super::spec::Examples;
use crate::log::{Evidence, Step};

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Tally {
    pub id: String,
    regex: Lazy,
    matches: Examples,
    rejects: Examples,
}

impl Tally {
    pub fn faults(&self) -> Vec<String> {
        self.matches.faults(&self.rejects, |example| self.regex.is_match(example))
    }
}

impl Catalogue {
    /// Over all of a job's steps that say.
    pub fn tests_run_in(&self, log: &Evidence) -> Option<u64> {
        log.steps.iter().filter_map(|step| self.tests_run(step)).reduce(|sum, it| sum + it)
    }

    pub fn is_tally(&self, text: &str) -> bool {
        self.prefixes.layers(text).last().is_some_and(|text| self.tallies.iter().any(|it| it.regex.is_match(text)))
    }

    /// `None` if no runner in the step says.
    pub fn tests_run(&self, step: &Step) -> Option<u64> {
        let of_line = |text: &str| {
            let text = self.prefixes.layers(text).last()?;
            let found = self.tallies.iter().find_map(|tally| tally.regex.first(text))?;
            let signed = |(name, count): (&str, String)| {
                count.parse::<u32>().ok().map(|count| i64::from(count) * if name == "skipped" { -1 } else { 1 })
            };
            Some(found.fields().filter_map(signed).sum::<i64>())
        };
        let counts = step.lines.iter().filter_map(|line| of_line(&line.text));
        counts.reduce(|sum, count| sum + count).map(|sum| sum.max(0).unsigned_abs())
    }
}
