//! Picks out the listed flags of a call.

use super::Word;
use crate::patterns::commands::{Globs, fits};

/// How many of `words` the flag at their start takes up, if it is listed. An entry that ends in `=` takes a value.
pub fn length(listed: &Globs, words: &[Word]) -> Option<usize> {
    let word = &*words.first()?.text;
    listed.0.iter().find_map(|entry| match entry.strip_suffix('=') {
        Some(name) if word == name => Some(words.len().min(2)),
        Some(name) => (word.starts_with(entry) || name.len() == 2 && word.starts_with(name)).then_some(1),
        None => fits(entry, word).then_some(1),
    })
}

/// The words of the listed flags.
pub fn only(listed: &Globs, words: &[Word]) -> Vec<Word> {
    split(listed, words).0
}

pub fn without(listed: &Globs, words: &[Word]) -> Vec<Word> {
    split(listed, words).1
}

fn split(listed: &Globs, mut words: &[Word]) -> (Vec<Word>, Vec<Word>) {
    let (mut flags, mut others) = (Vec::new(), Vec::new());
    while !words.is_empty() {
        let length = length(listed, words);
        let (first, rest) = words.split_at(length.unwrap_or(1));
        if length.is_some() { &mut flags } else { &mut others }.extend_from_slice(first);
        words = rest;
    }
    (flags, others)
}

/// The value of the last of the listed flags.
pub fn value(listed: &Globs, words: &[Word]) -> Option<String> {
    only(listed, words).last()?.text.rsplit('=').next().map(str::to_owned)
}
