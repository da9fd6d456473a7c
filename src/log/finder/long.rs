//! Finds long words by sampling. Each is indexed by `STRIDE` consecutive pieces, of which one starts at a multiple of
//! `STRIDE` in any text that holds the word.

use super::{Confirm, Index, hash, slot};

const WIDTH: usize = 8;
const MOST_STRIDE: usize = 4;

pub struct LongWords<const STRIDE: usize> {
    /// A Bloom filter. The top of a piece's hash picks an entry, in which the bits of its lower half are cleared.
    filter: Vec<u32>,
    index: Index,
}

fn sample(text: &[u8]) -> Option<u64> {
    text.first_chunk::<WIDTH>().map(|&piece| u64::from_le_bytes(piece))
}

impl<const STRIDE: usize> LongWords<STRIDE> {
    pub const SHORTEST: usize = WIDTH + STRIDE - 1;
    const FILTER: usize = STRIDE << 12;

    pub fn new(most_words: usize) -> Self {
        Self { filter: vec![u32::MAX; Self::FILTER], index: Index::with_capacity(STRIDE * most_words) }
    }

    pub fn add(&mut self, position: usize, word: &[u8]) {
        let last = word.len() - Self::SHORTEST;
        // Pieces that span the join of two words are far rarer than those inside one.
        let start = (0..=last).rfind(|start| !word[start + Self::SHORTEST / 2].is_ascii_alphabetic()).unwrap_or(last);
        for offset in start..start + STRIDE {
            let hash = hash(sample(&word[offset..]).unwrap_or_default());
            self.filter[slot(hash, Self::FILTER)] &= !(hash as u32);
            self.index.add(hash, position, offset);
        }
    }

    pub fn candidates(&self, text: &[u8], confirm: &mut impl Confirm) {
        let (filter, mut rest, mut spent) = (&self.filter[..Self::FILTER], text, None);
        let mut test = |piece: Option<u64>, at: usize, spent: &mut Option<usize>| {
            if let Some(hash) = piece.map(hash)
                && filter[slot(hash, Self::FILTER)] & hash as u32 == 0
            {
                self.try_at(text, at, spent, confirm);
            }
        };
        // Several samples share one check of the bounds.
        while let Some(block) = rest.first_chunk::<{ 3 * MOST_STRIDE + WIDTH }>() {
            let start = text.len() - rest.len();
            test(sample(block), start, &mut spent);
            test(sample(&block[STRIDE..]), start + STRIDE, &mut spent);
            test(sample(&block[2 * STRIDE..]), start + 2 * STRIDE, &mut spent);
            test(sample(&block[3 * STRIDE..]), start + 3 * STRIDE, &mut spent);
            rest = &rest[4 * STRIDE..];
            if spent == Some(start + 3 * STRIDE) {
                let run = rest.iter().take_while(|&&byte| byte == block[3 * STRIDE]).count();
                let skipped = run.saturating_sub(WIDTH) / STRIDE * STRIDE;
                (rest, spent) = (&rest[skipped..], Some(start + 3 * STRIDE + skipped));
            }
        }
        (text.len() - rest.len()..text.len()).step_by(STRIDE).for_each(|at| test(sample(&text[at..]), at, &mut spent));
    }

    /// A rule of dots or dashes has nothing new once all its words have been found. `spent` is the last sample of one.
    #[cold]
    #[inline(never)]
    fn try_at(&self, text: &[u8], at: usize, spent: &mut Option<usize>, confirm: &mut impl Confirm) {
        let piece = sample(&text[at..]).unwrap_or_default();
        let is_rule = piece == piece.rotate_left(8);
        let goes_on = is_rule && *spent == Some(at.wrapping_sub(STRIDE));
        if (goes_on || self.index.look_up(hash(piece), at, confirm)) && is_rule {
            *spent = Some(at);
        }
    }
}
