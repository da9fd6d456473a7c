//! Counts how the advice for past failures compares with their re-runs.

use std::cmp::Reverse;

use crate::model::{Action, Figures, Miss, Replay, ReplayedJob};

fn counted_jobs(replays: &[Replay]) -> impl Iterator<Item = &ReplayedJob> + Clone {
    replays.iter().flat_map(|replay| &replay.jobs).filter(|job| job.advised != Action::Ignore)
}

pub fn figures(replays: &[Replay]) -> Figures {
    let jobs = |passed, advised: Option<Action>| {
        counted_jobs(replays)
            .filter(|job| job.has_passed() == passed && advised.is_none_or(|it| it == job.advised))
            .count()
    };
    let retried = |passed| {
        let jobs = replays.iter().filter(|replay| replay.is_retried).flat_map(|replay| &replay.jobs);
        jobs.filter(|job| job.has_passed() == passed && job.advised == Action::Retry).count()
    };
    let has_recovered = |replay: &&Replay| replay.jobs.iter().all(ReplayedJob::has_passed);
    let let_through = replays.iter().filter(|replay| replay.passes_gate == Some(true));
    let saved = replays.iter().filter(|replay| replay.is_retried).filter(has_recovered);
    Figures {
        flakes: jobs(true, None),
        flakes_retried: retried(true),
        flakes_held_back: jobs(true, Some(Action::Retry)) - retried(true),
        flakes_called_bugs: jobs(true, Some(Action::Fix)),
        bugs: jobs(false, None),
        bugs_retried: retried(false),
        gated: replays.iter().filter(|replay| replay.passes_gate.is_some()).count(),
        let_through: let_through.clone().count(),
        let_through_failed: let_through.filter(|replay| !has_recovered(replay)).count(),
        waits_saved: saved.clone().count(),
        seconds_saved: saved.map(|replay| replay.waited_seconds).sum(),
    }
}

pub fn misses(replays: &[Replay]) -> Vec<Miss> {
    let mut misses: Vec<Miss> = Vec::new();
    for job in counted_jobs(replays).filter(|job| job.has_passed() != (job.advised == Action::Retry)) {
        match misses.iter_mut().find(|it| it.job.fingerprint == job.fingerprint && it.job.advised == job.advised) {
            Some(miss) => miss.count += 1,
            None => misses.push(Miss { count: 1, job: job.clone(), stanza: None }),
        }
    }
    misses.sort_by_key(|miss| (miss.job.has_passed(), Reverse(miss.count)));
    misses
}

/// A pattern that grants a retry is for a fault that recurs and has never come back. A test is left to its record, since
/// its words are the same when it is broken.
pub fn deserves_pattern(miss: &Miss, replays: &[Replay]) -> bool {
    let alike = counted_jobs(replays).filter(|job| job.fingerprint == miss.job.fingerprint);
    !miss.job.is_test && miss.count > 1 && alike.into_iter().all(ReplayedJob::has_passed)
}
