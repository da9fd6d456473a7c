//! Finds short words by shift-or over triples of bytes.
//!
//! Words share eight buckets, a bit each. For each triple's hash, a table has one byte for each of the first four
//! triples of a word, in which a bucket's bit is clear if one of its words has that triple there. Shifting and or-ing
//! these as the text goes by leaves a bit clear only where four triples in a row fit one bucket.

use super::{Confirm, Index, hash};

const TRIPLE: usize = 3;
const LANES: usize = 4;
const TABLE_BITS: u32 = 13;
/// How many of a word's first bytes each bucket knows it by, since far more words end alike than begin so. The first three
/// are for words that have no more.
const OPENINGS: [usize; 8] = [3, 4, 5, 6, 6, 6, 6, 6];
/// The bits of the lanes in which a bucket's words are too short to have a triple.
const UNCONSTRAINED: u32 = u32::from_le_bytes([0b111, 0b11, 0b1, 0]);
/// How many triples are tested at once.
const STEP: usize = 4;
const BLOCK: usize = 4 * STEP;

/// As many zero bytes stand before each entry's lanes, so that reading from among them gives the lanes shifted.
const ENTRY_BYTES: usize = 2 * LANES;
const TABLE_BYTES: usize = (ENTRY_BYTES << TABLE_BITS) + LANES;

pub struct ShortWords {
    table: Vec<u8>,
    index: Index,
}

/// Four bytes are read faster than three. The multiplication shifts the fourth out.
fn slot(bytes: [u8; 4]) -> usize {
    const GOLDEN_RATIO: u32 = 0x009e_3779 << 8;
    (u32::from_le_bytes(bytes).wrapping_mul(GOLDEN_RATIO) >> (32 - TABLE_BITS)) as usize
}

/// Takes in the first `STEP` triples of the text.
#[inline(always)]
fn advance(table: &[u8; TABLE_BYTES], mut state: u64, text: &[u8]) -> u64 {
    state <<= 8 * STEP;
    for at in 0..STEP {
        let entry = ENTRY_BYTES * slot(*text[at..].first_chunk().unwrap_or(&[0; _]));
        state |= u64::from_le_bytes(*table[entry + 1 + at..].first_chunk().unwrap_or(&[0; _]));
    }
    state
}

/// Of the first `length` bytes, or of all if there are fewer.
fn hash_of_start(text: &[u8], length: usize) -> u64 {
    let bytewise = || text.iter().rfold(0, |packed, &byte| packed << 8 | u64::from(byte));
    hash(text.first_chunk().map_or_else(bytewise, |&bytes| u64::from_le_bytes(bytes)) & ((1 << (8 * length)) - 1))
}

impl ShortWords {
    pub const SHORTEST: usize = TRIPLE;

    pub fn new() -> Self {
        let mut table = (u64::from(!UNCONSTRAINED) << 32).to_le_bytes().repeat((1 << TABLE_BITS) + 1);
        table.truncate(TABLE_BYTES);
        Self { table, index: Index::with_capacity(1024) }
    }

    pub fn add(&mut self, position: usize, word: &[u8]) {
        let opening = &word[..word.len().min(OPENINGS[7])];
        let hash = hash_of_start(opening, opening.len());
        let spread = if opening.len() == OPENINGS[7] { (hash >> 40) as usize % 5 } else { 0 };
        let bucket = opening.len() - TRIPLE + spread;
        for (lane, &[a, b, c]) in (0..LANES).rev().zip(opening.array_windows().rev()) {
            self.table[ENTRY_BYTES * slot([a, b, c, 0]) + LANES + lane] &= !(1 << bucket);
        }
        self.index.add(hash, position, 0);
    }

    pub fn candidates(&self, text: &[u8], confirm: &mut impl Confirm) {
        let Some(table) = self.table.first_chunk() else { return };
        let (mut rest, mut state, mut padded) = (text, u64::from(!UNCONSTRAINED), [0; BLOCK + TRIPLE]);
        while rest.len() >= TRIPLE {
            let block = rest.first_chunk().unwrap_or_else(|| {
                padded[..rest.len()].copy_from_slice(rest);
                &padded
            });
            // Several steps share one check of the bounds.
            for offset in [0, STEP, 2 * STEP, 3 * STEP] {
                state = advance(table, state, &block[offset..]);
                // The results of four triples pile up above the last lane, so that one test serves for all.
                let results = !(state >> (8 * (LANES - 1))) as u32;
                if results != 0 {
                    self.try_at(text, text.len() - rest.len() + offset, results, confirm);
                }
            }
            rest = rest.get(BLOCK..).unwrap_or_default();
        }
    }

    /// `results` has a byte for each triple from `start` on, with a bit for each bucket that may have an opening end there.
    #[cold]
    #[inline(never)]
    fn try_at(&self, text: &[u8], start: usize, mut results: u32, confirm: &mut impl Confirm) {
        while results != 0 {
            let bit = results.trailing_zeros() as usize;
            results &= results - 1;
            let end = start + (STEP - 1 - bit / 8) + TRIPLE;
            let length = OPENINGS[bit % 8];
            if let Some(at) = end.checked_sub(length).filter(|_| end <= text.len()) {
                self.index.look_up(hash_of_start(&text[at..], length), at, confirm);
            }
        }
    }
}
