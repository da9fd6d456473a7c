//! Cuts chunks into lines, holding only the two ends of an endless one.

use std::borrow::Cow;
use std::mem::take;

/// How much of each end of a raw line is held. The end matters because a progress bar leaves its result there.
const END_BYTES: usize = 8 * 1024;
pub const LINE_BYTES: usize = 2 * END_BYTES;

#[derive(Default)]
pub struct Splitter {
    unfinished: Vec<u8>,
}

impl Splitter {
    /// The lines that end in this chunk. What follows them is held once all have been taken.
    pub fn lines<'a>(&mut self, mut chunk: &'a [u8]) -> impl Iterator<Item = Cow<'a, [u8]>> {
        std::iter::from_fn(move || {
            let Some(end) = memchr::memchr(b'\n', chunk) else {
                self.hold(take(&mut chunk));
                return None;
            };
            let piece = &chunk[..end];
            chunk = &chunk[end + 1..];
            if self.unfinished.is_empty() && piece.len() <= LINE_BYTES {
                return Some(piece.into());
            }
            self.hold(piece);
            Some(take(&mut self.unfinished).into())
        })
    }

    pub fn feed(&mut self, chunk: &[u8], mut take: impl FnMut(&[u8])) {
        self.lines(chunk).for_each(|line| take(&line));
    }

    /// Gives up the line in hand, which at the end of the input has no line break.
    pub fn flush(&mut self, mut take: impl FnMut(&[u8])) {
        if !self.unfinished.is_empty() {
            take(&self.unfinished);
            self.unfinished.clear();
        }
    }

    fn hold(&mut self, piece: &[u8]) {
        self.unfinished.extend_from_slice(piece);
        if self.unfinished.len() > LINE_BYTES {
            self.unfinished.drain(END_BYTES..self.unfinished.len() - END_BYTES);
        }
    }
}

/// As much of a whole line as a `Splitter` gives.
pub fn held(line: &[u8]) -> Cow<'_, [u8]> {
    if line.len() <= LINE_BYTES {
        line.into()
    } else {
        [&line[..END_BYTES], &line[line.len() - END_BYTES..]].concat().into()
    }
}

/// As much of a line's start as is held however it arrives.
pub fn held_start(line: &[u8]) -> &[u8] {
    if line.len() < LINE_BYTES { line } else { &line[..END_BYTES] }
}
