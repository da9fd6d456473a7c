//! Finds the passing job whose log is most like what a failed job's would have been.

use std::collections::HashSet;

use crate::log::{Evidence, Silence, shape_of};
use crate::model::job_name;

/// How many names on each side of a job's own, in sorted order, are compared with it.
const NEIGHBOURS: usize = 32;

/// The lines of a passing job, beside which a failed one is judged.
#[derive(Debug)]
pub struct Twin {
    shapes: HashSet<u64>,
    texts: HashSet<String>,
    /// Each with the shape of its step's heading.
    silences: Vec<(u64, Silence)>,
}

impl Twin {
    pub fn of(log: &Evidence) -> Self {
        let texts: HashSet<String> = log.steps.iter().flat_map(|step| &step.lines).map(|it| it.text.clone()).collect();
        let silences =
            log.steps.iter().flat_map(|step| step.silences.iter().map(|&it| (shape_of(step.heading.as_bytes()), it)));
        Self {
            shapes: texts.iter().map(|text| shape_of(text.as_bytes())).collect(),
            texts,
            silences: silences.collect(),
        }
    }

    /// Whether it printed nothing for at least as long, at the same place of the step with this heading.
    pub fn was_as_silent(&self, heading: &str, silence: Silence) -> bool {
        let place = (shape_of(heading.as_bytes()), silence.after);
        self.silences.iter().any(|(step, own)| (*step, own.after) == place && own.seconds >= silence.seconds)
    }

    /// Unless `exactly`, a line with other numbers will do.
    pub fn has(&self, text: &str, exactly: bool) -> bool {
        if exactly { self.texts.contains(text) } else { self.shapes.contains(&shape_of(text.as_bytes())) }
    }
}

/// Passing jobs' names, sorted, each with its log or a way to get it.
pub struct Twins<'a, T>(Vec<(&'a str, T)>);

impl<'a, T: Copy> Twins<'a, T> {
    pub fn named(jobs: impl Iterator<Item = (&'a str, T)>) -> Self {
        let mut logs: Vec<_> = jobs.collect();
        logs.sort_by_key(|&(name, _)| name);
        Self(logs)
    }

    /// A sibling is of the same family, or differs in under half of its name's words.
    pub fn closest(&self, job: &str) -> Option<T> {
        let (words, family): (HashSet<&str>, _) = (job_name::words(job).collect(), job_name::family(job));
        let at = self.0.partition_point(|&(name, _)| name < job);
        let near = &self.0[at.saturating_sub(NEIGHBOURS)..self.0.len().min(at + NEIGHBOURS)];
        let siblings = near.iter().filter_map(|&(other, log)| {
            let others: HashSet<&str> = job_name::words(other).collect();
            let shared = others.intersection(&words).count();
            let is_sibling = 2 * shared > words.len().max(others.len()) || job_name::family(other) == family;
            is_sibling.then_some(((other == job, shared), log))
        });
        siblings.max_by_key(|&(likeness, _)| likeness).map(|(_, log)| log)
    }

    /// One log given as the baseline is the twin whatever its name.
    pub fn only(&self) -> Option<T> {
        if let [(_, log)] = self.0[..] { Some(log) } else { None }
    }
}
