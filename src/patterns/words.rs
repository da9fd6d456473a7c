//! The word lists of `patterns/words`, each under its key's name in capitals.

use std::sync::OnceLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind};

pub struct Words {
    pub list: &'static [&'static str],
    /// A `match` on the list, which needs no time to build.
    is_listed: fn(&str) -> bool,
    searcher: OnceLock<AhoCorasick>,
}

include!(concat!(env!("OUT_DIR"), "/words.rs"));

impl Words {
    pub fn has(&self, word: &str) -> bool {
        (self.is_listed)(word)
    }

    /// Whether an entry stands anywhere in the text, in any case.
    pub fn is_in(&self, text: &str) -> bool {
        self.searcher.get_or_init(|| searcher(self.list)).is_match(text)
    }

    pub fn opens(&self, text: &str) -> bool {
        self.after(text).is_some()
    }

    pub fn ends(&self, text: &str) -> bool {
        self.before(text).is_some()
    }

    /// The rest of a text that starts with an entry.
    pub fn after<'a>(&self, text: &'a str) -> Option<&'a str> {
        self.list.iter().find_map(|opening| text.strip_prefix(opening))
    }

    pub fn before<'a>(&self, text: &'a str) -> Option<&'a str> {
        self.list.iter().find_map(|ending| text.strip_suffix(ending))
    }
}

/// Whole words, without those that are only part of a path or a name.
pub fn of(mut text: &str) -> impl Iterator<Item = &str> {
    let pieces = std::iter::from_fn(move || {
        let (end, next) = first_break(text).or((!text.is_empty()).then_some((text.len(), text.len())))?;
        let piece = &text[..end];
        text = &text[next..];
        Some(piece)
    });
    pieces.map(without_marks).filter(|word| !word.is_empty())
}

/// Where the first character that parts words starts and ends. Decoding each one would take much of a line's time.
fn first_break(text: &str) -> Option<(usize, usize)> {
    static MAY_BREAK: [bool; 256] = {
        let (mut table, mut byte) = ([false; 256], 0);
        while byte < 256 {
            table[byte] =
                matches!(byte as u8, b'\t'..=b'\r' | b' ' | b':' | b',' | b'(' | b')' | b'[' | b']' | b'|' | 0xc2..);
            byte += 1;
        }
        table
    };
    let mut candidates = text.bytes().enumerate().filter(|&(_, byte)| MAY_BREAK[usize::from(byte)]);
    candidates.find_map(|(at, byte)| match byte.is_ascii() {
        true => Some((at, at + 1)),
        false => text[at..].chars().next().filter(|it| it.is_whitespace()).map(|it| (at, at + it.len_utf8())),
    })
}

fn without_marks(word: &str) -> &str {
    let is_marked = matches!(word.as_bytes(), [b'*', ..] | [.., b'.' | b'!' | b'*']);
    if is_marked { word.trim_start_matches('*').trim_end_matches(['.', '!', '*']) } else { word }
}

/// Finds the words in any case. A DFA would take longer to build than most logs take to read.
fn searcher(words: impl IntoIterator<Item = impl AsRef<[u8]>>) -> AhoCorasick {
    let mut builder = AhoCorasick::builder();
    builder.ascii_case_insensitive(true).kind(Some(AhoCorasickKind::ContiguousNFA)).prefilter(false);
    builder.build(words).expect("a word list is far within the automaton's limits")
}

#[cfg(test)]
mod tests {
    #[test]
    fn words_are_parted_by_any_space_and_lose_their_marks() {
        let words: Vec<&str> = super::of("**Größe**:\u{a0}src/a.c (failed)...\u{3000}x|y!").collect();
        assert_eq!(words, ["Größe", "src/a.c", "failed", "x", "y"]);
    }
}
