//! Finds where and when a fingerprint, a test or a piece of a message has occurred.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};
use std::rc::Rc;

use super::runs::{head, is_from_fork, is_run_of_branch};
use super::sightings::{self, Sighting};
use super::summary::ProblemSummary;
use super::{Archive, test_history};
use crate::model::{Occurrence, RunInfo, TestState};

/// Anything shorter could be part of a message as well as the start of a fingerprint.
const SHORTEST_FINGERPRINT: usize = 4;

/// `runs` are of one repository, newest first. The commonest match is first.
pub fn search(archive: &Archive, runs: &[&RunInfo], query: &str) -> Vec<Occurrence> {
    let query = query.trim().to_lowercase();
    let matches = |problem: &ProblemSummary| {
        let mut texts = [&problem.title, &problem.message].into_iter().chain(&problem.test);
        (query.len() >= SHORTEST_FINGERPRINT && problem.fingerprint.starts_with(&query))
            || texts.any(|text| text.to_lowercase().contains(&query))
    };
    let sightings = sightings::of(archive, runs);
    // Many jobs share one problem, which is compared once.
    let mut verdicts = HashMap::new();
    let mut found = HashMap::<&str, (&ProblemSummary, Vec<&Sighting>)>::new();
    for seen in &sightings {
        for problem in &seen.summary.problems {
            if *verdicts.entry(Rc::as_ptr(problem)).or_insert_with(|| matches(problem)) {
                let (latest, jobs) = found.entry(&problem.fingerprint).or_insert((problem, Vec::new()));
                *latest = problem;
                jobs.push(seen);
            }
        }
    }
    let mut found: Vec<_> = found.into_values().filter_map(|(problem, jobs)| occurrence(problem, &jobs)).collect();
    found.sort_by_cached_key(|it| (Reverse((it.count, it.last_seen)), it.fingerprint.clone()));
    add_states(archive, runs, &mut found);
    found
}

fn occurrence(problem: &ProblemSummary, jobs: &[&Sighting]) -> Option<Occurrence> {
    let (first, last) = (jobs.iter().min_by_key(|seen| seen.time)?, jobs.iter().max_by_key(|seen| seen.time)?);
    let heads: HashMap<_, &RunInfo> = jobs.iter().map(|seen| (head(seen.run), seen.run)).collect();
    Some(Occurrence {
        fingerprint: problem.fingerprint.clone(),
        title: problem.title.clone(),
        category: problem.category,
        test: problem.test.clone(),
        state: None,
        count: jobs.len(),
        runs: jobs.chunk_by(|a, b| a.run.id == b.run.id).count(),
        first_seen: first.time,
        last_seen: last.time,
        first_url: first.url.clone(),
        last_url: last.url.clone(),
        branches: heads.into_values().filter_map(branch_name).collect::<BTreeSet<_>>(),
    })
}

fn branch_name(run: &RunInfo) -> Option<String> {
    let branch = run.head_branch.as_ref()?;
    let owner = run.head_repo.as_deref().and_then(|repo| repo.split('/').next()).unwrap_or("fork");
    Some(if is_from_fork(run) { format!("{owner}:{branch}") } else { branch.to_string() })
}

fn add_states(archive: &Archive, runs: &[&RunInfo], found: &mut [Occurrence]) {
    let first = runs.first().filter(|_| found.iter().any(|it| it.test.is_some()));
    let Some(branch) = first.and_then(|run| archive.source.default_branch(&run.repo)) else { return };
    let runs: Vec<&RunInfo> = runs.iter().copied().filter(|run| is_run_of_branch(run, &branch)).collect();
    let sightings = sightings::of(archive, &runs);
    let tests = test_history::of(archive, &runs, &sightings);
    let states: HashMap<&str, TestState> = tests.iter().map(|test| (test.name, test.state)).collect();
    found.iter_mut().for_each(|it| it.state = it.test.as_deref().and_then(|test| states.get(test)).copied());
}
