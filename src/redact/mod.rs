//! Masks the secrets in a stranger's text before it is kept: a job's lines through `Known`, and all else as `Masked`.
//!
//! The rules are data: `tokens.toml`, `names.toml` and `patterns.toml`. Every kept line passes through here, so one
//! keyword search chooses among them, and a rule's regex is compiled only when a line calls for it.

mod announced;
mod assignment;
mod below;
mod columns;
mod encoded;
mod escapes;
mod key_block;
mod known;
mod link;
mod random;
mod rules;
#[cfg(test)]
mod tests;
mod text;
mod traced;
mod value;
mod wrapped;

use std::borrow::Cow;
use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use rayon::prelude::*;

use escapes::Unescaped;
pub use known::{Known, TELLING_WORDS};
use rules::RULES;
pub use text::{Masked, RefName};

/// Changes whenever what is masked may change. Text that was masked under another is not safe to show as it is.
pub const REVISION: &str = env!("MASKING_REVISION");
/// What the Actions runner itself puts in a secret's place.
const MASK: &str = "***";
/// A shorter token could be an ordinary word.
const MIN_OWN_TOKEN: usize = 20;
/// Enough for an encoded address inside JSON inside JSON.
const MAX_ESCAPE_DEPTH: usize = 3;
/// Fewer are masked sooner than another thread can wake.
const MIN_PARALLEL_LINES: usize = 300;

type Span = Range<usize>;

/// The token that this process holds, which need not look like one.
static OWN_TOKEN: OnceLock<String> = OnceLock::new();

/// Loads the rules on another thread, which takes about as long as loading the patterns does on this one.
pub fn prepare() {
    rayon::spawn(|| _ = LazyLock::force(&RULES));
}

/// From now on `token` is masked too, unless it is so short that it could be an ordinary word.
pub fn also(token: &str) {
    if token.len() >= MIN_OWN_TOKEN {
        OWN_TOKEN.get_or_init(|| token.to_owned());
    }
}

/// Masks a text of one line or several. Line breaks are kept.
fn secrets(text: &str) -> Cow<'_, str> {
    let spans = in_text(text, MAX_ESCAPE_DEPTH);
    if spans.is_empty() { Cow::Borrowed(text) } else { Cow::Owned(masked(text, spans)) }
}

/// Masks the kept lines of a log, in order. Seen together, they also give up the short rows of a private key.
pub fn lines<'a>(lines: impl Iterator<Item = &'a mut String>) {
    mask_lines(&mut lines.collect::<Vec<_>>(), |_| {});
}

fn mask_lines(texts: &mut [&mut String], note: impl FnMut(&str)) {
    mask_found(&in_texts(texts), texts, note);
}

/// Each secret with the index of its text. A text may have several lines itself, as an annotation does.
fn in_texts(texts: &[&mut String]) -> Vec<(usize, Span)> {
    let split = texts.iter().enumerate().flat_map(|(owner, text)| text.split('\n').map(move |line| (owner, line)));
    let (owners, lines): (Vec<usize>, Vec<&str>) = split.unzip();
    let in_owner = |(index, span): (usize, Span)| {
        (owners[index], shifted(span, span_in(texts[owners[index]], lines[index]).start))
    };
    in_lines(&lines, MAX_ESCAPE_DEPTH).into_iter().map(in_owner).collect()
}

/// Tells `note` of each value that it masks.
fn mask_found(found: &[(usize, Span)], texts: &mut [&mut String], mut note: impl FnMut(&str)) {
    for of_text in found.chunk_by(|one, next| one.0 == next.0) {
        let text = &mut *texts[of_text[0].0];
        let spans: Vec<Span> = of_text.iter().map(|(_, span)| span.clone()).collect();
        spans.iter().filter_map(|span| text.get(span.clone())).for_each(&mut note);
        *text = masked(text, spans);
    }
}

fn in_text(text: &str, depth: usize) -> Vec<Span> {
    let lines: Vec<&str> = text.split('\n').collect();
    in_lines(&lines, depth).into_iter().map(|(index, span)| shifted(span, span_in(text, lines[index]).start)).collect()
}

/// Each secret with the index of its line, in the order of the lines.
fn in_lines(lines: &[&str], depth: usize) -> Vec<(usize, Span)> {
    let mut found = key_block::find(lines);
    if lines.len() > 1 {
        found.extend(
            [announced::find, below::find, columns::find, traced::find, wrapped::find]
                .iter()
                .flat_map(|find| find(lines)),
        );
    }
    let of_line = |(index, line): (usize, &&str)| in_line(line, depth).into_iter().map(move |span| (index, span));
    if lines.len() < MIN_PARALLEL_LINES {
        found.extend(lines.iter().enumerate().flat_map(of_line));
    } else {
        found.par_extend(lines.par_iter().enumerate().flat_map_iter(of_line));
    }
    found.sort_by_key(|(index, _)| *index);
    found
}

fn in_line(line: &str, depth: usize) -> Vec<Span> {
    let mut spans = RULES.find(line);
    spans.extend(random::find(line));
    if let Some(token) = OWN_TOKEN.get() {
        spans.extend(line.match_indices(token).map(|(at, _)| at..at + token.len()));
    }
    let Some(depth) = depth.checked_sub(1) else { return spans };
    spans.extend(encoded::find(line, |text| !in_text(text, depth).is_empty()));
    if let Some(plain) = Unescaped::of(line) {
        spans.extend(in_text(&plain.text, depth).into_iter().map(|span| plain.as_written(span)));
    }
    spans
}

/// Where a slice of `text` stands in it.
fn span_in(text: &str, part: &str) -> Span {
    shifted(0..part.len(), part.as_ptr().addr() - text.as_ptr().addr())
}

fn shifted(span: Span, by: usize) -> Span {
    span.start + by..span.end + by
}

fn masked(text: &str, mut spans: Vec<Span>) -> String {
    spans.sort_by_key(|span| span.start);
    let (mut kept, mut done) = (String::new(), 0);
    for span in spans {
        let start = text.floor_char_boundary(span.start);
        if start > done || kept.is_empty() {
            kept.push_str(&text[done..start]);
            kept.push_str(MASK);
        }
        done = done.max(text.ceil_char_boundary(span.end));
    }
    kept + &text[done..]
}
