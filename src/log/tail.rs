//! The newest lines of a step, in buffers that are used over and over.

use super::{Line, Mark};
use crate::redact;

/// How far back a layout can look for a heading or for a test's own output.
const LINES: usize = 512;
const HEAD_BYTES: usize = 1500;
const END_BYTES: usize = 500;
const MARGIN_BYTES: usize = 700;

#[derive(Clone, Copy, Default)]
pub struct Position {
    pub number: u64,
    pub ordinal: u64,
    pub mark: Mark,
}

impl Position {
    pub fn line(self, text: &[u8]) -> Line {
        let Self { number, ordinal, mark } = self;
        Line { number, ordinal, mark, text: shortened(text) }
    }
}

#[derive(Default)]
pub struct Recent {
    pub position: Position,
    pub text: Vec<u8>,
}

impl Recent {
    pub fn to_line(&self) -> Line {
        self.position.line(&self.text)
    }
}

#[derive(Default)]
pub struct Tail {
    ring: Vec<Recent>,
    /// How many lines there have been.
    pub length: u64,
}

impl Tail {
    #[inline]
    pub fn push(&mut self, number: u64, mark: Mark, text: &[u8]) {
        if self.ring.len() < LINES {
            self.ring.push(Recent::default());
        }
        let recent = &mut self.ring[slot(self.length)];
        recent.position = Position { number, ordinal: self.length, mark };
        recent.text.clear();
        match ends(text) {
            None => recent.text.extend_from_slice(text),
            Some(ends) => recent.text.extend(ends.concat()),
        }
        self.length += 1;
    }

    /// The line with this ordinal in the step, which must be a recent one.
    pub fn at(&self, ordinal: u64) -> &Recent {
        &self.ring[slot(ordinal)]
    }

    pub fn newest_first(&self) -> impl Iterator<Item = &Recent> {
        (0..self.length).rev().take(LINES).map(|ordinal| self.at(ordinal))
    }
}

fn slot(ordinal: u64) -> usize {
    (ordinal % LINES as u64) as usize
}

/// The two ends of an over-long text, each with its margin. Most such lines are never kept, so masking them waits.
fn ends(text: &[u8]) -> Option<[&[u8]; 2]> {
    let (head, end) = (HEAD_BYTES + MARGIN_BYTES, END_BYTES + MARGIN_BYTES);
    (text.len() >= head + end).then(|| [&text[..head], &text[text.len() - end..]])
}

/// The text as it is kept: whole, or else masked and with a mark in place of its middle.
pub fn shortened(text: &[u8]) -> String {
    if text.len() <= HEAD_BYTES + END_BYTES {
        return String::from_utf8_lossy(text).into_owned();
    }
    // Half of a secret would no longer be known for one, so masking comes first, and a margin is left at each cut.
    let masked = |part| redact::secrets(&String::from_utf8_lossy(part)).into_owned();
    let whole = || (std::array::repeat(masked(text)), 0);
    let ([head, end], margin) = ends(text).map_or_else(whole, |ends| (ends.map(masked), MARGIN_BYTES));
    if margin == 0 && head.len() <= HEAD_BYTES + END_BYTES {
        return head;
    }
    let kept = |part: &str, most: usize| part.len().saturating_sub(margin).min(most);
    let head = &head[..head.floor_char_boundary(kept(&head, HEAD_BYTES))];
    format!("{head} […line shortened…] {}", &end[end.ceil_char_boundary(end.len() - kept(&end, END_BYTES))..])
}
