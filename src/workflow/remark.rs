//! A fault tied to its lines, so that it no longer needs the text in which it was found.

use super::fault::{Edit, Fault, Span};
use super::text::{line_end, line_number, line_start};
use crate::model::{ExcerptLine, Mark, Snippet};
use crate::redact::{self, Masked};

const CONTEXT_LINES: usize = 2;
const MAX_LINE_BYTES: usize = 400;
const MAX_DIFF_LINES: usize = 24;

#[derive(Clone, Debug)]
pub struct Remark {
    pub line: usize,
    pub message: Masked,
    pub reason: Masked,
    pub fix: Masked,
    pub diff: Option<String>,
    pub snippet: Snippet,
    pub tolerated: bool,
    /// It rests on a guess: at indentation that a paste lost, or at what GitHub accepts.
    pub guessed: bool,
}

impl Remark {
    pub fn new(text: &str, fault: &Fault) -> Self {
        let line = line_number(text, fault.span.start);
        let related = fault.related.as_ref().map(|(span, label)| mark(text, span, label));
        let first = line.saturating_sub(CONTEXT_LINES).max(1);
        let is_shown = |number: usize| {
            (first..=line + 1).contains(&number) || related.as_ref().is_some_and(|mark| mark.line == number as u64)
        };
        let lines =
            (1..).zip(text.lines().chain(text.is_empty().then_some(""))).filter(|(number, _)| is_shown(*number));
        let lines = excerpt(lines.map(|(number, text)| (number as u64, text)));
        Self {
            line,
            message: fault.message.clone().into(),
            reason: fault.reason.clone().into(),
            fix: fault.fix.clone().into(),
            diff: diff(text, &fault.edits),
            snippet: Snippet { lines, fault: mark(text, &fault.span, ""), related },
            tolerated: fault.tolerated,
            guessed: fault.doubtful,
        }
    }
}

/// Numbered lines as a report may show them.
pub fn excerpt<'a>(lines: impl Iterator<Item = (u64, &'a str)>) -> Vec<ExcerptLine> {
    let mut lines: Vec<_> = lines.map(|(line, text)| ExcerptLine { line, text: shown(text) }).collect();
    redact::lines(lines.iter_mut().map(|line| &mut line.text));
    lines
}

fn shown(line: &str) -> String {
    let line = Masked::from(&line[..line.floor_char_boundary(10 * MAX_LINE_BYTES)]);
    if line.len() > MAX_LINE_BYTES {
        format!("{}…", &line[..line.floor_char_boundary(MAX_LINE_BYTES)])
    } else {
        line.into()
    }
}

/// The part of a span that is on its first line.
fn mark(text: &str, span: &Span, label: &str) -> Mark {
    let (start, end) = (line_start(text, span.start), line_end(text, span.start));
    let offset = |at: usize| shown(&text[start..at]).len();
    Mark {
        line: line_number(text, span.start) as u64,
        bytes: offset(span.start)..offset(span.end.min(end)),
        label: label.to_owned(),
    }
}

/// Hunks in unified form, with no context lines.
fn diff(text: &str, edits: &[Edit]) -> Option<String> {
    let mut edits: Vec<&Edit> = edits.iter().collect();
    edits.sort_by_key(|edit| edit.span.start);
    if edits.is_empty() || edits.windows(2).any(|pair| pair[0].span.end > pair[1].span.start) {
        return None;
    }
    let (mut lines, mut growth) = (Vec::new(), 0);
    for group in edits.chunk_by(|one, next| !text[one.span.end..next.span.start].contains('\n')) {
        let start = line_start(text, group[0].span.start);
        let (mut new, mut done) = (String::new(), start);
        for edit in group {
            new.extend([&text[done..edit.span.start], &edit.text]);
            done = edit.span.end;
        }
        let end = line_end(text, done);
        new.push_str(&text[done..end]);
        lines.extend(hunk(line_number(text, start), &mut growth, &text[start..end], &new));
    }
    // Half a diff would mislead, and the fix's words say the same.
    (lines.len() <= MAX_DIFF_LINES).then(|| lines.join("\n"))
}

fn hunk(first: usize, growth: &mut isize, old: &str, new: &str) -> Vec<String> {
    let (mut old, mut new): (Vec<&str>, Vec<&str>) = (old.split('\n').collect(), new.split('\n').collect());
    while old.last().is_some() && old.last() == new.last() {
        old.pop();
        new.pop();
    }
    // An empty side is numbered by the line before it.
    let start = |first: usize, lines: &[&str]| format!("{},{}", first - usize::from(lines.is_empty()), lines.len());
    let header = format!("@@ -{} +{} @@", start(first, &old), start(first.saturating_add_signed(*growth).max(1), &new));
    *growth += new.len() as isize - old.len() as isize;
    let signed =
        old.iter().map(|line| format!("-{}", shown(line))).chain(new.iter().map(|line| format!("+{}", shown(line))));
    std::iter::once(header).chain(signed.take(MAX_DIFF_LINES)).collect()
}
