//! Remembers the values that were masked in one job, to mask them where nothing else would give them away.

use std::collections::{BTreeSet, HashSet};
use std::sync::OnceLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use rayon::prelude::*;

use super::escapes::Unescaped;
use super::value::{is_listed, is_password_like};
use super::{
    MAX_ESCAPE_DEPTH, MIN_PARALLEL_LINES, Masked, Span, in_line, in_text, in_texts, mask_found, mask_lines, masked,
};

/// A line with one of these may give a secret's name and value, so it is worth a look even if it is not kept.
#[rustfmt::skip]
pub const TELLING_WORDS: [&str; 24] = [
    "passw", "passphrase", "_pass=", "_pass:", "_pwd=", "_pwd:", "token=", "token:", "token\"", "-token ", "secret=",
    "secret:", "secret\"", "_key=", "_key:", "-key:", "_key\"", "apikey", "authorization:", "add-mask", "_url=", "_url:",
    "_dsn=", " login -",
];
const MOST_VALUES: usize = 2000;
/// A log of nothing but telling lines must still be read quickly.
const MOST_GLANCED_BYTES: usize = 2 << 20;
const LENGTHS: Span = 6..300;
/// What a throwaway service gets for a password. Masking these words everywhere would hide nothing, and spoil the log.
const STAND_INS: &str = "password passwd secret postgres postgresql mariadb mongodb rabbitmq elastic oracle docker github \
    runner travis android default example testing development production localhost changeme changeit invalid unknown \
    missing required string username";

#[derive(Default)]
pub struct Known {
    values: BTreeSet<String>,
    finder: OnceLock<Option<AhoCorasick>>,
    glanced_at: HashSet<Box<[u8]>>,
    glanced_bytes: usize,
}

impl Known {
    pub fn is_empty(&self) -> bool {
        self.values.is_empty()
    }

    /// Without what was needed only while the log streamed by.
    pub fn values_alone(&self) -> Self {
        Self { values: self.values.clone(), ..Self::default() }
    }

    /// Takes note of the secrets in a text that is not kept.
    pub fn learn(&mut self, text: &str) {
        in_text(text, MAX_ESCAPE_DEPTH).into_iter().filter_map(|span| text.get(span)).for_each(|value| self.add(value));
    }

    /// The same for a line with one of the `TELLING_WORDS`, as a log streams by. Each step repeats the job's variables.
    pub fn glance_at(&mut self, line: &[u8]) {
        if self.glanced_bytes < MOST_GLANCED_BYTES && self.glanced_at.insert(line.into()) {
            self.glanced_bytes += line.len();
            self.learn(&String::from_utf8_lossy(line));
        }
    }

    /// Masks each passage's lines by their look, and then all of them for what any has given away.
    pub fn mask(&mut self, mut passages: Vec<Vec<&mut String>>) {
        let found: Vec<_> = match passages.iter().map(Vec::len).sum::<usize>() < MIN_PARALLEL_LINES {
            true => passages.iter().map(|lines| in_texts(lines)).collect(),
            false => passages.par_iter().map(|lines| in_texts(lines)).collect(),
        };
        passages.iter_mut().zip(found).for_each(|(lines, found)| mask_found(&found, lines, |value| self.add(value)));
        passages.into_iter().flatten().for_each(|text| self.mask_values(text));
    }

    pub fn mask_by_look(&mut self, lines: &mut [&mut String]) {
        mask_lines(lines, |value| self.add(value));
    }

    /// Masks only the values that are known by now.
    pub fn mask_values(&self, text: &mut String) {
        let mut spans = self.find(text);
        if let Some(plain) = (!self.is_empty()).then(|| Unescaped::of(text)).flatten() {
            spans.extend(self.find(&plain.text).into_iter().map(|span| plain.as_written(span)));
        }
        if !spans.is_empty() {
            *text = masked(text, spans);
        }
    }

    pub fn without_values(&self, text: &Masked) -> Masked {
        masked(text, self.find(text)).into()
    }

    fn add(&mut self, written: &str) {
        let plain = Unescaped::of(written).map(|plain| plain.text);
        for value in plain.as_deref().into_iter().chain([written]) {
            let is_new = self.values.len() < MOST_VALUES && !self.values.contains(value);
            let is_telling = || LENGTHS.contains(&value.len()) && !value.contains('\n') && !is_listed(STAND_INS, value);
            // A token that is known by its look alone needs no room here.
            if is_new && is_telling() && !in_line(value, 0).contains(&(0..value.len())) {
                self.values.insert(value.to_owned());
                self.finder.take();
            }
        }
    }

    fn find(&self, text: &str) -> Vec<Span> {
        let build = || AhoCorasick::builder().kind(Some(AhoCorasickKind::NoncontiguousNFA)).build(&self.values).ok();
        let Some(finder) = self.finder.get_or_init(|| (!self.is_empty()).then(build)?) else { return Vec::new() };
        finder.find_overlapping_iter(text).map(|found| found.range()).filter(|span| is_the_value(text, span)).collect()
    }
}

/// A short value or a plain word is the secret only where it stands alone, and not as part of a path or a longer name.
fn is_the_value(text: &str, span: &Span) -> bool {
    let joins = |beside: &mut dyn Iterator<Item = char>| match beside.next() {
        Some('-' | '.') => beside.next().is_some_and(char::is_alphanumeric),
        next => next.is_some_and(|c| c.is_alphanumeric() || "_/\\".contains(c)),
    };
    let value = &text[span.clone()];
    value.len() >= 10 && is_password_like(value) && !value.contains(['_', '-'])
        || !joins(&mut text[..span.start].chars().rev()) && !joins(&mut text[span.end..].chars())
}
