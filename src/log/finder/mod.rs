//! Finds which of thousands of words a text holds.
//!
//! An Aho-Corasick automaton of the whole catalogue takes longer to build than a typical log takes to triage. Both
//! searches here build in microseconds, and turn nearly all of a text away with one look into a small table.

mod long;
mod short;

use long::LongWords;
use short::ShortWords;

/// With a greater `STRIDE`, up to 4, it searches faster and takes longer to build.
pub struct Finder<const STRIDE: usize = 1> {
    /// All the words in a row, and where each starts.
    text: Vec<u8>,
    starts: Vec<u32>,
    long: LongWords<STRIDE>,
    short: ShortWords,
    /// The words that are too short for either. Each costs a search of its own.
    tiny: Vec<usize>,
}

impl<const STRIDE: usize> Finder<STRIDE> {
    pub fn new(words: &[&str]) -> Self {
        let mut text = words.concat().into_bytes();
        text.make_ascii_lowercase();
        let (mut starts, mut tiny) = (Vec::with_capacity(words.len() + 1), Vec::new());
        let (mut long, mut short, mut start) = (LongWords::new(words.len()), ShortWords::new(), 0);
        for (index, word) in words.iter().enumerate() {
            starts.push(start as u32);
            let word = &text[start..start + word.len()];
            match word.len() {
                0 => {}
                1..ShortWords::SHORTEST => tiny.push(index),
                length if length < LongWords::<STRIDE>::SHORTEST => short.add(index, word),
                _ => long.add(index, word),
            }
            start += word.len();
        }
        starts.push(start as u32);
        Self { text, starts, long, short, tiny }
    }

    /// Gives each word that the text holds, by its position in the list given to `new`, and where it starts. In a run
    /// of one character, only the first few places are given.
    pub fn each_in(&self, lower_case: &[u8], mut found: impl FnMut(usize, usize)) {
        let mut confirm = |word: usize, start: Option<usize>| {
            let expected = &self.text[self.starts[word] as usize..self.starts[word + 1] as usize];
            let start = start
                .filter(|&start| lower_case.get(start..start + expected.len()).is_some_and(|it| is_same(it, expected)));
            start.inspect(|&start| found(word, start)).is_some()
        };
        self.long.candidates(lower_case, &mut confirm);
        self.short.candidates(lower_case, &mut confirm);
        for &word in &self.tiny {
            let first = self.text[self.starts[word] as usize];
            memchr::memchr_iter(first, lower_case).for_each(|at| _ = confirm(word, Some(at)));
        }
    }
}

/// Takes a word and where it would start, and tells whether it is there.
trait Confirm: FnMut(usize, Option<usize>) -> bool {}

impl<F: FnMut(usize, Option<usize>) -> bool> Confirm for F {}

/// Pieces of words, by their hashes.
struct Index {
    /// The newest piece for the first bits of each hash, as a position in `pieces`.
    chains: Vec<u32>,
    pieces: Vec<Piece>,
}

struct Piece {
    /// The last half of its hash.
    check: u32,
    word: u32,
    /// Where in its word it starts.
    offset: u32,
    /// The next older piece of its chain; past the end of `pieces` if there is none.
    older: u32,
}

impl Index {
    fn with_capacity(pieces: usize) -> Self {
        Self { chains: vec![u32::MAX; pieces.max(1)], pieces: Vec::with_capacity(pieces) }
    }

    fn chain(&self, hash: u64) -> usize {
        slot(hash, self.chains.len())
    }

    fn add(&mut self, hash: u64, word: usize, offset: usize) {
        let chain = self.chain(hash);
        let older = std::mem::replace(&mut self.chains[chain], self.pieces.len() as u32);
        self.pieces.push(Piece { check: hash as u32, word: word as u32, offset: offset as u32, older });
    }

    /// Tries each word that has a piece with this hash, supposing that piece to be at `at`. Whether all were there.
    #[inline]
    fn look_up(&self, hash: u64, at: usize, confirm: &mut impl Confirm) -> bool {
        let (mut next, mut are_all_there) = (self.chains[self.chain(hash)], true);
        while let Some(piece) = self.pieces.get(next as usize) {
            if piece.check == hash as u32 {
                are_all_there &= confirm(piece.word as usize, at.checked_sub(piece.offset as usize));
            }
            next = piece.older;
        }
        are_all_there
    }
}

/// Most words are short, and most that are not there differ at an end. Either is told sooner than `==` is called.
#[inline]
fn is_same(text: &[u8], word: &[u8]) -> bool {
    match (text.first_chunk::<4>(), word.len()) {
        (None, _) => text.iter().eq(word),
        (first, length) => {
            first == word.first_chunk() && text.last_chunk::<4>() == word.last_chunk() && (length <= 8 || text == word)
        }
    }
}

fn hash(piece: u64) -> u64 {
    const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;
    piece.wrapping_mul(GOLDEN_RATIO)
}

/// An entry of a table. The top of a hash depends on the most bytes.
fn slot(hash: u64, length: usize) -> usize {
    (((hash >> 32) * length as u64) >> 32) as usize
}
