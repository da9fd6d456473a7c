//! Works out all that can be told of some lines without the ones before them, so that threads can share the work.

use std::ops::Range;

use super::clean;
use super::{Interest, Sieve, plain, split};
use crate::patterns::layout::CueId;

/// Parts the lines in a search. No word holds it, as it is not UTF-8.
const BETWEEN_LINES: u8 = 0xff;
const BATCH_BYTES: usize = 16 << 10;

/// A few hundred lines, in buffers that are used over and over. They are searched as one text, which is several times
/// faster than line by line.
#[derive(Default)]
pub struct Batch {
    /// Blank lines have none.
    rows: Vec<Row>,
    /// How many lines there are, blank ones too.
    pub length: u32,
    /// The rows' texts, and room after them.
    visible: Vec<u8>,
    lower_case: Vec<u8>,
    hits: Vec<(u32, CueId)>,
    /// In the order of their rows.
    cues: Vec<CueId>,
}

struct Row {
    index: u32,
    /// Where the line stands in the source, line break aside.
    written: Range<u32>,
    /// Its text starts after that of the row before.
    visible_end: u32,
    cue_count: u16,
    interest: Interest,
    is_stamped: bool,
}

#[derive(Clone, Copy)]
pub struct Sifted<'a> {
    /// With its timestamp and colour.
    pub written: &'a [u8],
    pub is_stamped: bool,
    /// Never empty.
    pub text: &'a [u8],
    pub interest: Interest,
    pub cues: &'a [CueId],
}

impl Batch {
    /// Takes one line, or one of `pieces`, in place of what it had.
    pub fn sift(&mut self, source: &[u8], sieve: &Sieve) {
        let Self { rows, visible, .. } = self;
        rows.clear();
        let most = source.len().min(BATCH_BYTES + split::LINE_BYTES);
        visible.resize(visible.len().max(most + plain::SLACK), 0);
        let (mut index, mut start, mut used) = (0, 0, 0);
        while start < source.len() {
            let (rest, out) = (&source[start..], &mut visible[used..]);
            let copied = plain::copy_line(rest, out).unwrap_or_else(|| copy_any_line(rest, out));
            let end = start + copied.read;
            if copied.written > 0 {
                out[copied.written] = BETWEEN_LINES;
                rows.push(Row {
                    index,
                    written: start as u32..end as u32,
                    visible_end: (used + copied.written) as u32,
                    cue_count: 0,
                    interest: Interest::None,
                    is_stamped: copied.is_stamped,
                });
                used += copied.written + 1;
            }
            (index, start) = (index + 1, end + 1);
        }
        self.length = index;
        self.lower_case.clear();
        self.lower_case.extend(self.visible[..used].iter().map(u8::to_ascii_lowercase));
        self.search(sieve);
    }

    fn search(&mut self, sieve: &Sieve) {
        let Self { rows, lower_case, hits, cues, .. } = self;
        hits.clear();
        let mut row = 0;
        sieve.each_word(lower_case, |at, interest, cue| {
            // Words come in order, but for each of the finder's searches starting anew.
            if at < span(rows, row).start {
                row = 0;
            }
            row += rows[row..].iter().take_while(|row| (row.visible_end as usize) < at).count();
            match cue.map(|cue| (row as u32, cue)) {
                None => rows[row].interest = rows[row].interest.max(interest),
                Some(hit) if hits.last() != Some(&hit) => hits.push(hit),
                Some(_) => {}
            }
        });
        hits.retain(|&(row, cue)| sieve.layouts.confirms(cue, &lower_case[span(rows, row as usize)]));
        hits.sort_unstable();
        hits.dedup();
        hits.iter().for_each(|&(row, _)| rows[row as usize].cue_count += 1);
        cues.clear();
        cues.extend(hits.iter().map(|&(_, cue)| cue));
    }

    /// Each line of `source` that is not blank, with how many come before it.
    pub fn lines<'a>(&'a self, source: &'a [u8]) -> impl Iterator<Item = (u32, Sifted<'a>)> {
        let (mut start, mut cues) = (0, &self.cues[..]);
        self.rows.iter().map(move |&Row { index, interest, is_stamped, visible_end, cue_count, ref written }| {
            let text = &self.visible[start..visible_end as usize];
            start = visible_end as usize + 1;
            let cues = cues.split_off(..cue_count.into()).unwrap_or_default();
            (
                index,
                Sifted {
                    written: &source[written.start as usize..written.end as usize],
                    is_stamped,
                    text,
                    interest,
                    cues,
                },
            )
        })
    }
}

#[cold]
fn copy_any_line(lines: &[u8], out: &mut [u8]) -> plain::Copied {
    let read = memchr::memchr(b'\n', lines).unwrap_or(lines.len());
    let line = split::held(&lines[..read]);
    let (stamp, raw) = clean::split_stamp(&line);
    let text = clean::visible(raw);
    out[..text.len()].copy_from_slice(&text);
    plain::Copied { read, written: text.len(), is_stamped: stamp.is_some() }
}

fn span(rows: &[Row], row: usize) -> Range<usize> {
    let start = row.checked_sub(1).map_or(0, |before| rows[before].visible_end + 1);
    start as usize..rows[row].visible_end as usize
}

/// Cuts whole lines into pieces of whole lines, each of at least `BATCH_BYTES` but for the last.
pub fn pieces(mut lines: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let line_break = lines.get(BATCH_BYTES..).and_then(|rest| memchr::memchr(b'\n', rest));
        let end = line_break.map_or(lines.len(), |at| BATCH_BYTES + at + 1);
        lines.split_off(..end).filter(|piece| !piece.is_empty())
    })
}
