//! Counts what merge gates let through.

use std::cmp::Reverse;
use std::collections::HashSet;

use super::{Archive, Unread};
use crate::model::{Job, Landmark, LetThrough, LetThroughProblem, RunInfo};

/// `runs` are red and come newest first. `has_passed_gate` is asked of each one's last jobs.
pub fn let_through(
    archive: &Archive,
    runs: &[&RunInfo],
    has_passed_gate: impl Fn(&[&Job]) -> bool,
) -> (LetThrough, Unread) {
    archive.load_jobs(runs);
    let lists: Vec<_> = runs.iter().filter_map(|&run| Some((run, archive.known_jobs(run)?))).collect();
    let (mut found, mut red) = (LetThrough::default(), Vec::new());
    for (run, attempts) in &lists {
        let jobs: Vec<&Job> = attempts.after(run.attempt).into_iter().map(|listed| &listed.job).collect();
        if has_passed_gate(&jobs) {
            found.runs += 1;
            red.extend(jobs.into_iter().filter(|job| job.conclusion.is_red()).map(|job| (*run, job)));
        }
    }
    archive.load_summaries(&red);
    let read: Vec<_> =
        red.iter().filter_map(|&(run, job)| Some((run, job, archive.known_summary(run, job)?))).collect();
    let mut counted = HashSet::new();
    for (run, job, summary) in &read {
        for problem in summary.problems.iter().filter(|it| counted.insert((run.id, &it.fingerprint))) {
            match found.problems.iter_mut().find(|known| known.fingerprint == problem.fingerprint) {
                Some(known) => known.runs += 1,
                None => found.problems.push(LetThroughProblem {
                    fingerprint: problem.fingerprint.clone(),
                    title: problem.title.clone(),
                    runs: 1,
                    latest: Landmark { url: job.url.clone(), ..Landmark::of(run) },
                }),
            }
        }
    }
    found.problems.sort_by_key(|problem| Reverse(problem.runs));
    (
        found,
        Unread {
            runs: (runs.len() - lists.len(), runs.len()),
            jobs: (red.len() - read.len(), red.len()),
            ..Unread::default()
        },
    )
}
