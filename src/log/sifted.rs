//! Works out all that can be told of some lines without the ones before them, so that threads can share the work.

use std::mem::replace;
use std::ops::Range;

use super::clean::{self, Clock};
use super::sieve::Word;
use super::{Interest, Sieve, Tail, plain, split, structure};
use crate::patterns::layout::CueId;

/// Parts the lines in a search. No word holds it, as it is not UTF-8.
const BETWEEN_LINES: u8 = 0xff;
const BATCH_BYTES: usize = 32 << 10;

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
    version_hits: Vec<(u32, u16)>,
    version_rules: Vec<u16>,
}

struct Row {
    index: u32,
    /// Where the line stands in the source, line break aside.
    written: Range<u32>,
    /// Its text starts after that of the row before.
    visible_end: u32,
    cue_count: u16,
    version_rule_count: u16,
    interest: Interest,
    is_output: bool,
    may_name_secret: bool,
    /// It is output that holds no word, and needs no shortening.
    is_routine: bool,
}

#[derive(Clone, Copy)]
pub struct Sifted<'a> {
    /// With its timestamp and colour.
    pub written: &'a [u8],
    /// It has a timestamp, and would mean nothing to the Actions runner.
    pub is_output: bool,
    /// Never empty.
    pub text: &'a [u8],
    pub interest: Interest,
    pub may_name_secret: bool,
    pub cues: &'a [CueId],
    pub version_rules: &'a [u16],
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
                let is_output = copied.is_stamped && structure::is_actions_output(&out[..copied.written]);
                rows.push(Row {
                    index,
                    written: start as u32..end as u32,
                    visible_end: (used + copied.written) as u32,
                    cue_count: 0,
                    version_rule_count: 0,
                    interest: Interest::None,
                    is_output,
                    may_name_secret: false,
                    is_routine: is_output && Tail::holds_whole(copied.written),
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
        let Self { rows, lower_case, hits, cues, version_hits, version_rules, .. } = self;
        hits.clear();
        version_hits.clear();
        let mut row = 0;
        sieve.each_word(lower_case, |at, word| {
            // Words come in order, but for each of the finder's searches starting anew.
            if at < span(rows, row).start {
                row = 0;
            }
            row += rows[row..].iter().take_while(|row| (row.visible_end as usize) < at).count();
            match word {
                Word::Of(interest) => {
                    (rows[row].interest, rows[row].is_routine) = (rows[row].interest.max(interest), false)
                }
                Word::NamesSecret => (rows[row].may_name_secret, rows[row].is_routine) = (true, false),
                Word::Cue(cue) if hits.last() != Some(&(row as u32, cue)) => hits.push((row as u32, cue)),
                Word::Version(rule) if version_hits.last() != Some(&(row as u32, rule)) => {
                    version_hits.push((row as u32, rule))
                }
                Word::Cue(_) | Word::Version(_) => {}
            }
        });
        hits.retain(|&(row, cue)| sieve.layouts.confirms(cue, &lower_case[span(rows, row as usize)]));
        deal_out(hits, rows, |row| &mut row.cue_count, cues);
        deal_out(version_hits, rows, |row| &mut row.version_rule_count, version_rules);
    }

    /// The lines of `source` that are not blank, numbered from `first`.
    pub fn lines<'a>(&'a self, source: &'a [u8], first: u64) -> Lines<'a> {
        Lines {
            rows: &self.rows,
            cues: &self.cues,
            version_rules: &self.version_rules,
            visible: &self.visible,
            start: 0,
            source,
            first,
        }
    }
}

pub struct Lines<'a> {
    rows: &'a [Row],
    cues: &'a [CueId],
    version_rules: &'a [u16],
    visible: &'a [u8],
    /// Where in `visible` the next line starts.
    start: usize,
    source: &'a [u8],
    first: u64,
}

impl<'a> Lines<'a> {
    /// Puts the routine lines that come next straight into the tail, and gives the last as it was written.
    pub fn pass_routine(&mut self, tail: &mut Tail) -> Option<&'a [u8]> {
        let count = self.rows.iter().take_while(|row| row.is_routine).count();
        let rows = self.rows.split_off(..count)?;
        let last = rows.last()?;
        let start = replace(&mut self.start, last.visible_end as usize + 1);
        let clock = |row| Clock::of_stamped(self.written(row));
        let ends =
            rows.iter().map(|row| (self.first + u64::from(row.index), clock(row), row.visible_end as usize - start));
        tail.push_output(&self.visible[start..self.start], ends);
        Some(self.written(last))
    }

    fn written(&self, row: &Row) -> &'a [u8] {
        &self.source[row.written.start as usize..row.written.end as usize]
    }
}

impl<'a> Iterator for Lines<'a> {
    type Item = (u64, Sifted<'a>);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let row @ &Row { index, interest, is_output, may_name_secret, visible_end, cue_count, .. } =
            self.rows.split_off_first()?;
        let text = &self.visible[replace(&mut self.start, visible_end as usize + 1)..visible_end as usize];
        let cues = self.cues.split_off(..cue_count.into())?;
        let version_rules = self.version_rules.split_off(..row.version_rule_count.into())?;
        Some((
            self.first + u64::from(index),
            Sifted { written: self.written(row), is_output, text, interest, may_name_secret, cues, version_rules },
        ))
    }
}

/// Lists what was hit in the order of the rows, once for each, and gives each row its count.
fn deal_out<T: Copy + Ord>(
    hits: &mut Vec<(u32, T)>,
    rows: &mut [Row],
    count: impl Fn(&mut Row) -> &mut u16,
    list: &mut Vec<T>,
) {
    hits.sort_unstable();
    hits.dedup();
    for &(row, _) in &*hits {
        let row = &mut rows[row as usize];
        *count(row) += 1;
        row.is_routine = false;
    }
    list.clear();
    list.extend(hits.iter().map(|&(_, hit)| hit));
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
