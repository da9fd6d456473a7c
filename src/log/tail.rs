//! The newest lines of a step, in buffers that are used over and over.

use super::clean::Clock;
use super::{Line, Mark};
use crate::model::Masked;

/// How far back a layout can look for a heading or for a test's own output.
const LINES: usize = 512;
/// Older lines are held up to about this size, since a test that never ended may have started long before the end.
const HELD_BYTES: usize = 2 << 20;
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

#[derive(Clone, Copy)]
pub struct Recent<'a> {
    pub position: Position,
    pub text: &'a [u8],
}

impl Recent<'_> {
    pub fn to_line(self) -> Line {
        self.position.line(self.text)
    }
}

struct Entry {
    number: u64,
    mark: Mark,
    clock: Clock,
    /// Where its text ends. The next one's starts a byte later.
    end: u32,
}

#[derive(Default)]
pub struct Tail {
    entries: Vec<Entry>,
    text: Vec<u8>,
    /// How many lines there have been.
    pub length: u64,
    /// The time of the line that is pushed next.
    pub(super) clock: Clock,
}

impl Tail {
    pub fn push(&mut self, number: u64, mark: Mark, text: &[u8]) {
        self.make_room();
        match ends(text) {
            None => self.text.extend_from_slice(text),
            Some(ends) => self.text.extend(ends.concat()),
        }
        self.entries.push(Entry { number, mark, clock: self.clock, end: self.text.len() as u32 });
        self.text.push(b'\n');
        self.length += 1;
    }

    pub fn holds_whole(line_bytes: usize) -> bool {
        line_bytes < HEAD_BYTES + END_BYTES + 2 * MARGIN_BYTES
    }

    /// Takes lines that it holds whole, with one byte after each. `ends` has each one's number, time and end in `text`.
    pub(super) fn push_output(&mut self, text: &[u8], ends: impl ExactSizeIterator<Item = (u64, Clock, usize)>) {
        self.make_room();
        self.length += ends.len() as u64;
        let start = self.text.len();
        let entry = |(number, clock, end)| Entry { number, mark: Mark::Output, clock, end: (start + end) as u32 };
        self.entries.extend(ends.map(entry));
        self.text.extend_from_slice(text);
    }

    #[inline]
    fn make_room(&mut self) {
        if self.text.len() + self.entries.len() * size_of::<Entry>() >= HELD_BYTES && self.entries.len() >= 2 * LINES {
            self.drop_oldest(self.entries.len() / 2);
        }
    }

    #[cold]
    fn drop_oldest(&mut self, count: usize) {
        let bytes = self.entries[count - 1].end + 1;
        self.text.drain(..bytes as usize);
        self.entries.drain(..count);
        self.entries.iter_mut().for_each(|entry| entry.end -= bytes);
    }

    /// The line with this ordinal in the step, which must be a recent one.
    pub fn at(&self, ordinal: u64) -> Recent<'_> {
        let index = self.entries.len() - (self.length - ordinal) as usize;
        let start = index.checked_sub(1).map_or(0, |before| self.entries[before].end + 1);
        let Entry { number, mark, end, .. } = self.entries[index];
        Recent { position: Position { number, ordinal, mark }, text: &self.text[start as usize..end as usize] }
    }

    /// Every line that is still held, oldest first.
    pub(super) fn all(&self) -> impl DoubleEndedIterator<Item = (Clock, Recent<'_>)> {
        let first = self.length - self.entries.len() as u64;
        self.entries.iter().enumerate().map(move |(index, entry)| (entry.clock, self.at(first + index as u64)))
    }

    pub fn newest_first(&self) -> impl Iterator<Item = Recent<'_>> {
        (0..self.length).rev().take(LINES).map(|ordinal| self.at(ordinal))
    }
}

/// The two ends of an over-long text, each with its margin. Most such lines are never kept, so masking them waits.
fn ends(text: &[u8]) -> Option<[&[u8]; 2]> {
    let (head, end) = (HEAD_BYTES + MARGIN_BYTES, END_BYTES + MARGIN_BYTES);
    (!Tail::holds_whole(text.len())).then(|| [&text[..head], &text[text.len() - end..]])
}

pub fn is_shortened(text: &[u8]) -> bool {
    text.len() > HEAD_BYTES + END_BYTES
}

/// The text as it is kept: whole, or else masked and with a mark in place of its middle.
pub fn shortened(text: &[u8]) -> String {
    if !is_shortened(text) {
        return String::from_utf8_lossy(text).into_owned();
    }
    // Half of a secret would no longer be known for one, so masking comes first, and a margin is left at each cut.
    let masked = |part| String::from(Masked::from(&*String::from_utf8_lossy(part)));
    let whole = || (std::array::repeat(masked(text)), 0);
    let ([head, end], margin) = ends(text).map_or_else(whole, |ends| (ends.map(masked), MARGIN_BYTES));
    if margin == 0 && head.len() <= HEAD_BYTES + END_BYTES {
        return head;
    }
    let kept = |part: &str, most: usize| part.len().saturating_sub(margin).min(most);
    let head = &head[..head.floor_char_boundary(kept(&head, HEAD_BYTES))];
    format!("{head} […line shortened…] {}", &end[end.ceil_char_boundary(end.len() - kept(&end, END_BYTES))..])
}
