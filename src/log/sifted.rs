//! Works out all that can be told of some lines without the ones before them, so that threads can share the work.

use std::ops::Range;

use super::clean::{self, Stamp};
use super::{Interest, Sieve, split};
use crate::patterns::layout::CueId;

/// Parts the lines in a search. No word holds it, as it is not UTF-8.
const BETWEEN_LINES: u8 = 0xff;

/// A few hundred lines, in buffers that are used over and over. They are searched as one text, which is several times
/// faster than line by line.
#[derive(Default)]
pub struct Batch {
    /// Blank lines have none.
    rows: Vec<Row>,
    /// How many lines there are, blank ones too.
    pub length: u32,
    visible: Vec<u8>,
    lower_case: Vec<u8>,
    /// The lines that had colour or other controls, as they were written.
    raw: Vec<u8>,
    /// In the order of their rows.
    cued_rows: Vec<(u32, CueId)>,
    cues: Vec<CueId>,
}

/// Each of its parts starts where that of the row before ends.
struct Row {
    index: u32,
    visible_end: u32,
    raw_end: u32,
    cue_count: u16,
    interest: Interest,
    stamp: Option<Stamp>,
}

pub struct Sifted<'a> {
    pub stamp: Option<&'a Stamp>,
    /// Without the timestamp.
    pub raw: &'a [u8],
    /// Never empty.
    pub text: &'a [u8],
    pub interest: Interest,
    pub cues: &'a [CueId],
}

impl Batch {
    /// Takes these lines in place of the ones that it had. The last needs no line break.
    pub fn sift(&mut self, mut lines: &[u8], sieve: &Sieve) {
        self.length = 0;
        self.rows.clear();
        self.visible.clear();
        self.raw.clear();
        while !lines.is_empty() {
            // Most lines have nothing to clean, so that one search finds their end and tells so.
            let plain = clean::plain_length(lines);
            let end = match &lines[plain..] {
                [b'\n', ..] => plain,
                rest => plain + memchr::memchr(b'\n', rest).unwrap_or(rest.len()),
            };
            self.push(&split::held(&lines[..end]), plain + usize::from(lines[..end].ends_with(b"\r")) == end);
            lines = lines.get(end + 1..).unwrap_or_default();
        }
        self.lower_case.clear();
        self.lower_case.extend(self.visible.iter().map(u8::to_ascii_lowercase));
        self.search(sieve);
    }

    fn push(&mut self, line: &[u8], is_plain: bool) {
        let (index, start) = (self.length, self.visible.len());
        self.length += 1;
        let (stamp, raw) = clean::split_stamp(line);
        if is_plain {
            self.visible.extend_from_slice(raw.trim_ascii_end());
        } else {
            clean::append_visible(raw, &mut self.visible);
        }
        if self.visible.len() == start {
            return;
        }
        if !is_plain {
            self.raw.extend_from_slice(raw);
        }
        let (visible_end, raw_end) = (self.visible.len() as u32, self.raw.len() as u32);
        self.rows.push(Row { index, visible_end, raw_end, cue_count: 0, interest: Interest::None, stamp });
        self.visible.push(BETWEEN_LINES);
    }

    fn search(&mut self, sieve: &Sieve) {
        let Self { rows, lower_case, cued_rows, cues, .. } = self;
        cued_rows.clear();
        let mut row = 0;
        sieve.each_word(lower_case, |at, interest, cue| {
            // Words come in order, but for each of the finder's searches starting anew.
            if at < span(rows, row).start {
                row = 0;
            }
            row += rows[row..].iter().take_while(|row| (row.visible_end as usize) < at).count();
            rows[row].interest = rows[row].interest.max(interest);
            cued_rows.extend(cue.map(|cue| (row as u32, cue)));
        });
        cued_rows.sort_unstable();
        cued_rows.dedup();
        cues.clear();
        for &(row, cue) in &*cued_rows {
            if sieve.layouts.confirms(cue, &lower_case[span(rows, row as usize)]) {
                rows[row as usize].cue_count += 1;
                cues.push(cue);
            }
        }
    }

    /// Each line that is not blank, with how many lines of the batch come before it.
    pub fn lines(&self) -> impl Iterator<Item = (u32, Sifted<'_>)> {
        let (mut visible_start, mut raw_start, mut cues) = (0, 0, &self.cues[..]);
        self.rows.iter().map(move |row| {
            let text = &self.visible[visible_start..row.visible_end as usize];
            let raw = &self.raw[raw_start..row.raw_end as usize];
            (visible_start, raw_start) = (row.visible_end as usize + 1, row.raw_end as usize);
            let cues = cues.split_off(..row.cue_count.into()).unwrap_or_default();
            let raw = if raw.is_empty() { text } else { raw };
            (row.index, Sifted { stamp: row.stamp.as_ref(), raw, text, interest: row.interest, cues })
        })
    }
}

fn span(rows: &[Row], row: usize) -> Range<usize> {
    let start = row.checked_sub(1).map_or(0, |before| rows[before].visible_end + 1);
    start as usize..rows[row].visible_end as usize
}
