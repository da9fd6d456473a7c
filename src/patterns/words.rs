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
pub fn of(text: &str) -> impl Iterator<Item = &str> {
    let pieces = text.split(|c: char| c.is_whitespace() || matches!(c, ':' | ',' | '(' | ')' | '[' | ']' | '|'));
    pieces.map(|piece| piece.trim_start_matches('*').trim_end_matches(['.', '!', '*'])).filter(|it| !it.is_empty())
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
