//! The other lines that release 0.1 may have blamed in a step. Waivers hold the fingerprints that it made of them.

use std::collections::HashSet;

use super::candidate::Candidate;
use super::reading::Reading;
use super::signals::{Signal, nearness};
use crate::model::Finding;

/// The signals that it lacked.
const NEWER: [Signal; 5] =
    [Signal::Aftermath, Signal::Reported, Signal::OnlyComplaint, Signal::InProbe, Signal::InRecoveredTest];
/// Its patterns and word lists differed too, so a near tie may have gone the other way. A line that is further behind
/// may be noise beside a new problem, which its waiver must not cover.
const NEAR_TIE: f32 = 1.0;
const MOST_LINES: usize = 4;

/// What the step comes to by each of those lines, or by none if that release found none to blame.
pub fn findings(reading: &Reading) -> Vec<Finding> {
    let (candidates, today) = (&reading.ranking.candidates, reading.best());
    let mut scored: Vec<(usize, f32)> = reading.order.iter().map(|&index| (index, score(&candidates[index]))).collect();
    scored.retain(|&(_, score)| score >= reading.floor());
    scored.sort_by(|a, b| b.1.total_cmp(&a.1));
    let mut seen: HashSet<&str> = today.iter().map(|&index| candidates[index].message).collect();
    let near = scored.iter().take_while(|(_, score)| scored[0].1 - score <= NEAR_TIE).map(|&(index, _)| index);
    let lines = near.filter(|&index| seen.insert(candidates[index].message)).take(MOST_LINES).map(Some);
    let no_line = (scored.is_empty() && today.is_some()).then_some(None);
    lines.chain(no_line).map(|best| reading.blaming(best)).filter(|finding| !finding.basis.is_knock_on()).collect()
}

fn score(line: &Candidate) -> f32 {
    let lacked = [
        (Signal::Survived, line.has(Signal::InProbe)),
        // Of all tasks, it told apart only Docker's.
        (Signal::OtherTask, !line.line.text.starts_with('#')),
        // It took a task that is marked as failed for a cause.
        (Signal::Wrapper, line.has(Signal::FailMark)),
    ];
    let lacked = lacked.into_iter().filter_map(|(signal, holds)| holds.then_some(signal));
    line.signals.without(&lacked.chain(NEWER).collect::<Vec<_>>()).total() + nearness(line.distance)
}
