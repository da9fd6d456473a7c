//! Reads an error as a whole: its wrapped lines joined, and its chain of causes down to the deepest.

use super::candidate::Candidate;
use super::signals::Signal;
use crate::log::Line;
use crate::model::Category;
use crate::patterns::{Catalogue, Meaning, Role, Site};

/// Only a step's last lines are joined, since each try is a search of the catalogue.
const LAST_LINES: u64 = 40;
const MOST_JOINED: usize = 3;
/// A tool that wraps its text fills at least this much of a line.
const FULL_LINE: usize = 50;

/// A fault that lies outside the code. Its words are those of a library, whatever a tool wraps around them.
fn is_outside(category: Option<Category>) -> bool {
    matches!(category, Some(Category::Network | Category::Auth | Category::Runner | Category::Resource))
}

/// Gives a line the pattern that it matches only together with the lines that it was wrapped onto.
pub fn join_wrapped<'a>(candidates: &mut [Candidate<'a>], catalogue: &'a Catalogue) {
    for index in (0..candidates.len()).filter(|&index| index + 1 < candidates.len()).collect::<Vec<_>>() {
        let first = &candidates[index];
        if first.distance > LAST_LINES || is_outside(first.cause().and(first.category())) {
            continue;
        }
        let wrapped = candidates[index..].windows(2).take(MOST_JOINED - 1).take_while(|two| goes_on(&two[0], &two[1]));
        let rest: Vec<&str> = wrapped.map(|two| two[1].message).collect();
        if rest.is_empty() {
            continue;
        }
        let lines = [Line { text: format!("{} {}", first.message, rest.join(" ")), ..Line::default() }];
        let is_elsewhere = |id: &str| {
            candidates[index..=index + rest.len()].iter().flat_map(|it| &it.matches).any(|it| it.pattern.id == id)
        };
        let found = catalogue.matches(Site { lines: &lines, index: 0 });
        let new = found.iter().find(|it| {
            it.pattern.role == Role::Cause && is_outside(it.pattern.spec().category) && !is_elsewhere(&it.pattern.id)
        });
        // The words must start on this line, or else the next one is the line to blame.
        let later = [Line { text: rest.join(" "), ..Line::default() }];
        let starts_later =
            |id: &str| catalogue.matches(Site { lines: &later, index: 0 }).iter().any(|it| it.pattern.id == id);
        if let Some(owned) = new.filter(|it| !starts_later(&it.pattern.id)).and_then(|it| catalogue.owned(it)) {
            candidates[index].adopt(owned);
        }
    }
}

fn goes_on(line: &Candidate, next: &Candidate) -> bool {
    let is_prose = |line: &Candidate| !line.signals.any(&[Signal::Frame, Signal::Command, Signal::Passing]);
    line.line.number + 1 == next.line.number
        && line.line.text.len() >= FULL_LINE
        && !line.message.ends_with(['.', '!', ';'])
        && is_prose(line)
        && is_prose(next)
        && !next.signals.any(&[Signal::ErrorLabel, Signal::Place, Signal::Warning])
}

/// The deepest reason below the line at `best` that lies outside the code.
pub fn deepest(candidates: &[Candidate], best: usize) -> Option<usize> {
    let is_link = |line: &Candidate| line.has(Signal::Announced) || line.meanings.has(Meaning::DeeperReason);
    let is_part = |&index: &usize| {
        let line = &candidates[index];
        is_link(line) || line.meanings.has(Meaning::Announces) || line.has(Signal::Frame)
    };
    let is_reason = |&index: &usize| {
        let line = &candidates[index];
        is_link(line) && line.has(Signal::KnownCause) && is_outside(line.category())
    };
    let deepest = (best + 1..candidates.len()).take_while(is_part).filter(is_reason).last()?;
    // Where both say the same, the outer line has more of the story, such as the address.
    let verdict = |index: usize| candidates[index].cause().map(|found| found.pattern.spec().action());
    (verdict(best) != verdict(deepest)).then_some(deepest)
}
