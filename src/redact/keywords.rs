//! Finds where short words stand in a line, without regard to case.
//!
//! An Aho-Corasick automaton of the rules' keywords takes longer to build than a typical log takes to mask.

use super::Span;

const FILTER_BITS: u32 = 15;
const INITIALS: usize = 32 * 32;

pub struct Keywords {
    /// A bit for the hash of each word's first three bytes, which turns nearly all of a line away.
    filter: Vec<u64>,
    /// Each word with its owner, in the order of `initials`.
    words: Vec<(&'static [u8], usize)>,
    /// For each value of `initials`, how many words have a lower one.
    before: Vec<u16>,
}

impl Keywords {
    /// No word may be shorter than two bytes.
    pub fn new(words: impl Iterator<Item = (&'static str, usize)>) -> Self {
        let mut words: Vec<_> = words.map(|(word, owner)| (word.as_bytes(), owner)).collect();
        words.sort_by_key(|(word, _)| initials(word));
        let mut before = Vec::with_capacity(INITIALS + 1);
        for (count, (word, _)) in (0..).zip(&words) {
            before.resize(initials(word) + 1, count);
        }
        before.resize(INITIALS + 1, words.len() as u16);
        let mut filter = vec![0; 1 << (FILTER_BITS - 6)];
        for (word, _) in &words {
            for third in word.get(2).map_or(0..=u8::MAX, |&third| third..=third) {
                let bit = hash([word[0], word[1], third]);
                filter[bit / 64] |= 1 << (bit % 64);
            }
        }
        Self { filter, words, before }
    }

    /// Gives the place and owner of each word in `line`, from left to right.
    pub fn each_in(&self, line: &str, mut found: impl FnMut(Span, usize)) {
        let (bytes, filter) = (line.as_bytes(), &self.filter[..1 << (FILTER_BITS - 6)]);
        for (at, &start) in bytes.array_windows().enumerate() {
            let bit = hash(start);
            if filter[bit / 64] >> (bit % 64) & 1 == 0 {
                continue;
            }
            let wanted = initials(&start);
            for (word, owner) in &self.words[self.before[wanted].into()..self.before[wanted + 1].into()] {
                let ends_alike = |text: &&[u8]| (text[text.len() - 1] ^ word[text.len() - 1]) & !0x20 == 0;
                if bytes.get(at..at + word.len()).filter(ends_alike).is_some_and(|text| text.eq_ignore_ascii_case(word))
                {
                    found(at..at + word.len(), *owner);
                }
            }
        }
    }
}

/// The first two bytes as one number, the same in either case.
fn initials(word: &[u8]) -> usize {
    usize::from(word[0] % 32) * 32 + usize::from(word[1] % 32)
}

/// The same in either case.
fn hash([first, second, third]: [u8; 3]) -> usize {
    const LOWER_CASE: u32 = 0x20_2020;
    const GOLDEN_RATIO: u32 = 0x9e37_79b9;
    ((u32::from_le_bytes([first, second, third, 0]) | LOWER_CASE).wrapping_mul(GOLDEN_RATIO) >> (32 - FILTER_BITS))
        as usize
}
