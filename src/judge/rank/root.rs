//! Goes from the best line to the cause behind it.

use super::candidate::Candidate;
use super::signals::Signal;
use super::{Ranking, chain};
use crate::model::Category;

/// How far before a line its cause is sought when a pattern says that it may have one, and when none does.
const FAR: u64 = 150;
const NEAR: u64 = 12;

/// The index of the cause behind the line at `best`, which is often that line itself.
pub fn behind(ranking: &Ranking, best: usize) -> usize {
    let effect = &ranking.candidates[best];
    if effect.has(Signal::OwnPattern) {
        return best;
    }
    if let Some(deepest) = chain::deepest(&ranking.candidates, best).filter(|_| ranking.tests.is_empty()) {
        return deepest;
    }
    // A machine that runs out of memory or disk takes its runner down with it, and will again.
    let is_exhaustion = |line: &Candidate| {
        line.has(Signal::KnownCause)
            && line.category() == Some(Category::Resource)
            && line.line.ordinal <= effect.line.ordinal + NEAR
            && (effect.line.ordinal <= line.line.ordinal + NEAR
                || !line.signals.any(&[Signal::Warning, Signal::Survived]))
    };
    if effect.category() == Some(Category::Runner)
        && let Some(exhaustion) = ranking.candidates.iter().position(is_exhaustion)
    {
        return exhaustion;
    }
    // What is behind a failed test is read from its own lines.
    if effect.is_transient() || effect.has(Signal::InFailedTest) {
        return best;
    }
    let causes = ranking
        .candidates
        .iter()
        .enumerate()
        .filter(|(index, cause)| *index != best && explains(cause, effect, ranking));
    causes.max_by(|(_, a), (_, b)| a.score().total_cmp(&b.score())).map_or(best, |(index, _)| index)
}

/// How far apart two lines are, not counting the stack frames and quoted code between them.
fn gap(from: u64, to: u64, ranking: &Ranking) -> u64 {
    let index = |ordinal| ranking.candidates.partition_point(|line| line.line.ordinal < ordinal);
    let between = &ranking.candidates[index(from.min(to))..index(from.max(to))];
    from.abs_diff(to)
        - between.iter().filter(|line| line.signals.any(&[Signal::Frame, Signal::Quotation])).count() as u64
}

fn explains(cause: &Candidate, effect: &Candidate, ranking: &Ranking) -> bool {
    use Category::{Network, Resource, Runner};
    const DISCOUNTS: [Signal; 6] = [
        Signal::Survived,
        Signal::Aftermath,
        Signal::OtherTask,
        Signal::InPassingTwin,
        Signal::Quotation,
        Signal::Passing,
    ];
    let Some(category) = cause.category().filter(|_| cause.has(Signal::KnownCause) && !cause.signals.any(&DISCOUNTS))
    else {
        return false;
    };
    let (from, to) = (cause.line.ordinal, effect.line.ordinal);
    let is_near = from.abs_diff(to) <= FAR && gap(from, to, ranking) <= NEAR;
    let is_outside_fault = matches!(category, Network | Runner | Resource);
    if effect.yields_to(category) {
        let is_under = is_near && to < from && cause.indentation() > effect.indentation();
        return is_under || (is_near && is_outside_fault) || (from < to && to - from <= FAR);
    }
    let is_vague =
        effect.category().is_none() || !effect.has(Signal::KnownCause) && effect.category() != Some(Category::Test);
    is_vague && is_outside_fault && is_near && !cause.has(Signal::Warning)
}
