//! Gathers the failures of one outside cause in a short span into one event.

use std::collections::{BTreeMap, HashSet};

use jiff::SignedDuration;

use crate::history::sightings::{self, Sighting};
use crate::history::summary::ProblemSummary;
use crate::model::Outage;

/// Failures further apart than this are two events. A quiet branch may run only a few times a day.
const LONGEST_PAUSE: SignedDuration = SignedDuration::from_hours(6);
/// What lasts longer is a standing fault, or a frequent flake.
const LONGEST_OUTAGE: SignedDuration = SignedDuration::from_hours(48);
const FEWEST_RUNS: usize = 2;
const FEWEST_JOBS: usize = 3;

type Failure<'a> = (&'a Sighting<'a>, &'a ProblemSummary);

/// The latest is first.
pub fn among(failed: &[&Sighting]) -> Vec<Outage> {
    let mut by_cause = BTreeMap::<&str, Vec<Failure>>::new();
    for &seen in failed {
        if let Some(problem) = seen.summary.problems.iter().find(|problem| problem.is_transient) {
            by_cause.entry(problem.outside_cause()).or_default().push((seen, problem));
        }
    }
    let mut outages = Vec::new();
    for mut failures in by_cause.into_values() {
        failures.sort_by_key(|(seen, _)| seen.time);
        let bursts = failures.chunk_by(|(one, _), (next, _)| next.time.duration_since(one.time) <= LONGEST_PAUSE);
        outages.extend(bursts.filter_map(|burst| outage(burst, failures.len())));
    }
    outages.sort_by_key(|outage| std::cmp::Reverse(outage.start));
    outages
}

pub fn is_in_one(outages: &[Outage], seen: &Sighting) -> bool {
    let is_its_cause =
        |outage: &Outage| seen.summary.problems.iter().any(|it| it.is_transient && it.outside_cause() == outage.cause);
    outages.iter().any(|outage| (outage.start..=outage.end).contains(&seen.time) && is_its_cause(outage))
}

/// `total` is how many jobs the cause failed in the whole period.
fn outage(burst: &[Failure], total: usize) -> Option<Outage> {
    let &(first, problem) = burst.first()?;
    let end_of = |seen: &Sighting| seen.time.checked_add(SignedDuration::from_secs(seen.seconds.cast_signed())).ok();
    let end = burst.iter().filter_map(|(seen, _)| end_of(seen)).max()?;
    let (jobs, runs) = (burst.len(), burst.iter().map(|(seen, _)| seen.run.id).collect::<HashSet<_>>().len());
    // A flake that strikes all month long also comes in twos and threes, but seldom in many jobs of each run.
    let stands_out = 2 * jobs > total || jobs >= FEWEST_JOBS * runs;
    let is_outage = runs >= FEWEST_RUNS && jobs >= FEWEST_JOBS && stands_out;
    (is_outage && end.duration_since(first.time) <= LONGEST_OUTAGE).then(|| Outage {
        name: problem.host.as_ref().unwrap_or(&problem.title).clone(),
        cause: problem.outside_cause().to_owned(),
        title: problem.title.clone(),
        category: problem.category,
        start: first.time,
        end,
        runs,
        jobs,
        minutes: sightings::minutes(burst.iter().map(|&(seen, _)| seen)),
        url: first.url.clone(),
    })
}
