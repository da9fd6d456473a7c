//! Chooses the lines to show: the whole diagnostic, not twenty lines of stack.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use crate::judge::rank::{Candidate, Ranking, Signal};
use crate::log::{Line, Mark};
use crate::model::ExcerptLine;
use crate::patterns::layout::Item;

const MOST_LINES: usize = 20;
const DIAGNOSTIC_LINES: usize = 11;
const FRAMES: usize = 2;
const CONTEXT_LINES: usize = 30;
/// Another line is shown if it scores within this much of the best.
const RIVAL_MARGIN: f32 = 4.5;
const RIVALS: usize = 3;

/// `cause` is the line to blame and `detail` the one, there or below, that says most.
pub fn around(ranking: &Ranking, [cause, detail]: [usize; 2], is_sure: bool) -> Vec<ExcerptLine> {
    let Ranking { candidates, order, .. } = ranking;
    let mut chosen: BTreeSet<usize> =
        lead_in(candidates, cause).chain(continuation(candidates, cause)).take(DIAGNOSTIC_LINES).collect();
    chosen.extend(continuation(candidates, detail).take(3));
    let floor = order.first().map_or(0.0, |&best| candidates[best].score() - RIVAL_MARGIN);
    let rivals = order.iter().copied().take_while(|&index| candidates[index].score() >= floor);
    let mut shown: Vec<&str> = chosen.iter().map(|&index| candidates[index].message).collect();
    let mut room = RIVALS;
    // Another kind of fault tells more than a second of the same kind.
    let id = |index: usize| candidates[index].cause().map(|found| &found.pattern.id);
    let mut kinds = HashSet::from([id(cause)]);
    let (new, known): (Vec<_>, Vec<_>) = rivals
        .filter(|&index| candidates[index].has_substance())
        .partition(|&index| id(index).is_none() || kinds.insert(id(index)));
    for rival in new.into_iter().chain(known) {
        if room > 0 && chosen.len() + 2 <= MOST_LINES && !shown.contains(&candidates[rival].message) {
            room -= 1;
            shown.push(candidates[rival].message);
            chosen.extend(continuation(candidates, rival).take(2));
        }
    }
    let ending = (0..candidates.len())
        .rev()
        .filter(|&index| !candidates[index].signals.any(&[Signal::Frame, Signal::KnownNoise]));
    let room = MOST_LINES.saturating_sub(chosen.len());
    chosen.extend(ending.take(room.min(if is_sure { 3 } else { 7 })));
    chosen.into_iter().map(|index| shown_line(candidates[index].line)).collect()
}

/// One diagnostic alone, for a problem that is not the step's first.
pub fn own_lines(ranking: &Ranking, [cause, detail]: [usize; 2]) -> Vec<ExcerptLine> {
    const LINES: usize = 3;
    let candidates = &ranking.candidates;
    let chosen: BTreeSet<usize> =
        [cause, detail].into_iter().flat_map(|at| continuation(candidates, at).take(LINES)).collect();
    chosen.into_iter().map(|index| shown_line(candidates[index].line)).collect()
}

/// Some lines that need not be adjacent, the one at `best` among them.
pub fn of_lines(lines: &[Candidate], indexes: &[usize], best: usize) -> Vec<ExcerptLine> {
    let chosen: BTreeSet<usize> = indexes.iter().copied().take(MOST_LINES - 1).chain([best]).collect();
    chosen.into_iter().map(|index| shown_line(lines[index].line)).collect()
}

/// The opening of a failed test's or a diagnostic's report, and the lines around its message and line `cause`.
pub fn of_item(item: &Item, cause: u64) -> Vec<ExcerptLine> {
    const BEFORE: usize = 4;
    let home = item.blocks.iter().find(|block| block.has_line(cause));
    let mut chosen = BTreeMap::new();
    for (block, number) in [(item.blocks[0], item.line.number)].into_iter().chain(home.map(|&home| (home, cause))) {
        let at = block.lines.partition_point(|line| line.number < number);
        let mut frames = 0;
        let near = block.lines[at.saturating_sub(BEFORE)..].iter().filter(|line| {
            let is_frame = line.number > number && line.text.trim_start().starts_with("at ");
            frames += usize::from(is_frame);
            !is_frame || frames <= FRAMES + 1
        });
        let shown =
            block.heading.iter().chain(block.lines.first()).chain(near.take(if chosen.is_empty() { 12 } else { 6 }));
        chosen.extend(shown.map(|line| (line.number, line)));
    }
    chosen.into_values().map(shown_line).take(MOST_LINES).collect()
}

pub fn whole_item(item: &Item) -> Vec<ExcerptLine> {
    let block = item.blocks[0];
    block.heading.iter().chain(&block.lines).map(shown_line).collect()
}

/// What comes just before and belongs to it: the last frame of a traceback, a file's name, a test's title.
fn lead_in<'a>(candidates: &'a [Candidate], cause: usize) -> impl Iterator<Item = usize> + 'a {
    const REACH: usize = 4;
    let before = || (cause.saturating_sub(REACH)..cause).rev();
    let frame = before().find(|&index| {
        candidates[index].message.starts_with("File \"") || candidates[index].line.text.starts_with(">  ")
    });
    let start = frame.unwrap_or(cause.saturating_sub(2));
    (start..cause).filter(move |&index| {
        let candidate = &candidates[index];
        let adjacent = candidate.line.ordinal + (cause - index) as u64 == candidates[cause].line.ordinal;
        adjacent && (frame.is_some() || !candidate.signals.any(&[Signal::Passing, Signal::Frame, Signal::KnownNoise]))
    })
}

/// The line and what follows it, until the output turns to something else.
fn continuation<'a>(candidates: &'a [Candidate], start: usize) -> impl Iterator<Item = usize> + 'a {
    let mut frames = 0;
    let goes_on = move |&index: &usize| {
        let candidate = &candidates[index];
        let adjacent = candidate.line.ordinal == candidates[start].line.ordinal + (index - start) as u64;
        index == start
            || adjacent
                && !candidate.has(Signal::Passing)
                && !matches!(candidate.line.mark, Mark::Trailer | Mark::Command)
    };
    (start..candidates.len()).take(40).take_while(goes_on).filter(move |&index| {
        frames += usize::from(candidates[index].has(Signal::Frame));
        index == start
            || !candidates[index].has(Signal::KnownNoise) && (!candidates[index].has(Signal::Frame) || frames <= FRAMES)
    })
}

/// The last lines up to `end`, for a step that names no cause.
pub fn ending(lines: &[Line]) -> Vec<ExcerptLine> {
    const ENDING_LINES: usize = 12;
    lines[lines.len().saturating_sub(ENDING_LINES)..].iter().map(shown_line).collect()
}

/// The tools' closing summaries, and the step's very last lines.
pub fn closing(ranking: &Ranking) -> Vec<ExcerptLine> {
    const SUMMARY_REACH: u64 = 60;
    const LAST_LINES: u64 = 4;
    const MOST: usize = 10;
    let is_closing = |line: &&Candidate| {
        let is_summary = line.signals.any(&[Signal::KnownSymptom, Signal::Wrapper]) && line.distance < SUMMARY_REACH;
        is_summary || line.distance < LAST_LINES && !line.signals.any(&[Signal::Frame, Signal::KnownNoise])
    };
    let lines: Vec<_> = ranking.candidates.iter().filter(is_closing).map(|line| shown_line(line.line)).collect();
    lines[lines.len().saturating_sub(MOST)..].to_vec()
}

/// By turns, the step's best errors and its latest verdicts, such as the totals of each tool that it ran.
pub fn notable(ranking: &Ranking) -> Vec<ExcerptLine> {
    use Signal::{FailMark, Frame, InPassingTwin, InRecoveredTest, KnownNoise, KnownSymptom, Passing, Wrapper};
    const MOST_OF_EACH: usize = 16;
    let is_telling = |line: &&Candidate| {
        line.is_alarming() && !line.signals.any(&[Frame, KnownNoise, Passing, InPassingTwin, InRecoveredTest])
    };
    let (mut verdicts, mut errors): (Vec<_>, Vec<_>) =
        ranking.candidates.iter().filter(is_telling).partition(|it| it.signals.any(&[KnownSymptom, Wrapper, FailMark]));
    verdicts.reverse();
    errors.sort_by(|a, b| b.score().total_cmp(&a.score()));
    let form = |line: &Candidate| -> Vec<String> {
        let is_plain = |word: &&str| word.trim_end_matches([':', ',', '.']).chars().all(char::is_alphabetic);
        line.message.split_whitespace().filter(is_plain).map(str::to_owned).collect()
    };
    let mut turns = Vec::new();
    for lines in [errors, verdicts] {
        let mut seen = HashSet::new();
        turns.extend(lines.into_iter().filter(|line| seen.insert(form(line))).take(MOST_OF_EACH).enumerate());
    }
    turns.sort_by_key(|&(turn, _)| turn);
    turns.into_iter().map(|(_, line)| shown_line(line.line)).collect()
}

pub fn context(lines: &[Line], index: usize) -> Vec<ExcerptLine> {
    lines.iter().skip(index.saturating_sub(CONTEXT_LINES)).take(2 * CONTEXT_LINES).map(shown_line).collect()
}

pub fn shown_line(line: &Line) -> ExcerptLine {
    ExcerptLine { line: line.number, text: line.text.clone() }
}

/// The text without its indentation, if it is a removed or an added line of a diff.
pub fn changed_side(text: &str) -> Option<&str> {
    let text = text.trim();
    let rest = text.strip_prefix(['-', '+']).filter(|rest| rest.starts_with([' ', '\t']))?;
    let is_legend =
        ["Expected", "Received", "Snapshot", "expected", "actual"].iter().any(|it| rest.trim().starts_with(it));
    (!is_legend && rest.contains(char::is_alphanumeric)).then_some(text)
}
