//! The one pass over a log.

use std::mem::swap;

use rayon::prelude::*;

use super::sifted::{Batch, pieces};
use super::split::Splitter;
use super::steps::Steps;
use super::{Evidence, Sieve};

/// A smaller chunk is read sooner than another thread can wake.
const MIN_PARALLEL_BYTES: usize = 512 << 10;
/// How many are sifted at once. It bounds the memory that very short lines take while they wait to be read.
const BATCHES: usize = 8;

/// Takes one job's log as UTF-8, in chunks or in lines, but not both.
pub struct Scanner<'a> {
    sieve: &'a Sieve,
    splitter: Splitter,
    /// How many lines have been read.
    number: u64,
    steps: Steps<'a>,
    sifting: Vec<Batch>,
    /// Only for work in parallel.
    reading: Vec<Batch>,
}

impl<'a> Scanner<'a> {
    pub fn new(sieve: &'a Sieve) -> Self {
        let (splitter, sifting) = (Splitter::default(), vec![Batch::default()]);
        Self { sieve, splitter, number: 0, steps: Steps::new(sieve), sifting, reading: Vec::new() }
    }

    /// Takes the next bytes; a chunk may end anywhere.
    pub fn feed(&mut self, chunk: &[u8]) {
        let after = |line_break: Option<usize>| line_break.map_or(0, |at| at + 1);
        let (first, last) = (after(memchr::memchr(b'\n', chunk)), after(memchr::memrchr(b'\n', chunk)));
        self.feed_part_of_line(&chunk[..first]);
        let whole = &chunk[first..last];
        if whole.len() < MIN_PARALLEL_BYTES {
            pieces(whole).for_each(|piece| self.read(piece));
        } else {
            // From outside the pool, each round would have to wake a thread and wait for it.
            rayon::scope(|_| self.read_in_parallel(whole));
        }
        self.feed_part_of_line(&chunk[last..]);
    }

    fn feed_part_of_line(&mut self, part: &[u8]) {
        let ended: Vec<_> = self.splitter.lines(part).collect();
        ended.iter().for_each(|line| self.read_one(self.number + 1, line));
    }

    fn read_one(&mut self, number: u64, line: &[u8]) {
        self.sifting[0].sift(line, self.sieve);
        self.steps.read(self.sifting[0].lines(line, number));
        self.number = number;
    }

    fn read(&mut self, lines: &[u8]) {
        self.sifting[0].sift(lines, self.sieve);
        read_in_order(&self.sifting, &[lines], &mut self.number, &mut self.steps);
    }

    /// Only sifting can be shared out, so each round sifts some batches while those of the last are read in order.
    fn read_in_parallel(&mut self, whole: &[u8]) {
        let Self { sieve, number, steps, sifting, reading, .. } = self;
        sifting.resize_with(BATCHES, Batch::default);
        reading.resize_with(BATCHES, Batch::default);
        let pieces: Vec<&[u8]> = pieces(whole).collect();
        let mut waiting = &pieces[..0];
        for round in pieces.chunks(BATCHES).chain([&pieces[..0]]) {
            let sift = |(batch, piece): (&mut Batch, &&[u8])| batch.sift(piece, sieve);
            rayon::join(
                || read_in_order(reading, waiting, number, steps),
                || sifting.par_iter_mut().zip(round).with_max_len(1).for_each(sift),
            );
            swap(sifting, reading);
            waiting = round;
        }
    }

    /// Takes one whole line with its number in the input, and its step's name where the input gives one.
    pub fn line(&mut self, number: u64, step: Option<&str>, line: &[u8]) {
        self.steps.enter_named(step);
        self.read_one(number, line);
    }

    pub fn finish(mut self) -> Evidence {
        std::mem::take(&mut self.splitter).flush(|line| self.read_one(self.number + 1, line));
        self.steps.finish()
    }
}

fn read_in_order(batches: &[Batch], sources: &[&[u8]], number: &mut u64, steps: &mut Steps) {
    for (batch, source) in batches.iter().zip(sources) {
        steps.read(batch.lines(source, *number + 1));
        *number += u64::from(batch.length);
    }
}
