//! The one pass over a log.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use rayon::prelude::*;

use super::sifted::{Batch, pieces};
use super::split::Splitter;
use super::steps::Steps;
use super::{Evidence, Sieve};
use crate::redact::Known;

/// A smaller chunk is read sooner than another thread can wake.
const MIN_PARALLEL_BYTES: usize = 512 << 10;

/// Takes one job's log as UTF-8, in chunks or in lines, but not both.
pub struct Scanner<'a> {
    sieve: &'a Sieve,
    splitter: Splitter,
    /// How many lines have been read.
    number: u64,
    steps: Steps<'a>,
    /// Their buffers are used over and over.
    batches: Vec<Batch>,
}

impl<'a> Scanner<'a> {
    pub fn new(sieve: &'a Sieve) -> Self {
        Self {
            sieve,
            splitter: Splitter::default(),
            number: 0,
            steps: Steps::new(sieve),
            batches: vec![Batch::default()],
        }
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
            self.read_in_parallel(whole);
        }
        self.feed_part_of_line(&chunk[last..]);
    }

    fn feed_part_of_line(&mut self, part: &[u8]) {
        let ended: Vec<_> = self.splitter.lines(part).collect();
        ended.iter().for_each(|line| self.read_one(self.number + 1, line));
    }

    fn read_one(&mut self, number: u64, line: &[u8]) {
        self.batches[0].sift(line, self.sieve);
        self.steps.read(self.batches[0].lines(line, number));
        self.number = number;
    }

    fn read(&mut self, lines: &[u8]) {
        self.batches[0].sift(lines, self.sieve);
        read_batch(&self.batches[0], lines, &mut self.number, &mut self.steps);
    }

    /// Only sifting can be shared out. Whichever thread finds the reader free reads the batches that are next in order.
    fn read_in_parallel(&mut self, whole: &[u8]) {
        let Self { sieve, number, steps, batches, .. } = self;
        let pieces: Vec<&[u8]> = pieces(whole).collect();
        let (spare, sifted) = (Mutex::new(batches), Mutex::new(BTreeMap::new()));
        let reader = Mutex::new((0, number, steps));
        let read_ready = || {
            let Ok(mut reader) = reader.try_lock() else { return };
            let (next, number, steps) = &mut *reader;
            while let Some(batch) = { locked(&sifted).remove(next) } {
                read_batch(&batch, pieces[*next], number, steps);
                locked(&spare).push(batch);
                *next += 1;
            }
        };
        pieces.iter().enumerate().par_bridge().for_each(|(index, piece)| {
            let mut batch = locked(&spare).pop().unwrap_or_default();
            batch.sift(piece, sieve);
            locked(&sifted).insert(index, batch);
            read_ready();
        });
        read_ready();
    }

    /// Takes one whole line with its number in the input, and its step's name where the input gives one.
    pub fn line(&mut self, number: u64, step: Option<&str>, line: &[u8]) {
        self.steps.enter_named(step);
        self.read_one(number, line);
    }

    pub fn finish(self) -> Evidence {
        self.finish_with_secrets().0
    }

    /// Also gives the values that were masked, which the job's other texts may repeat.
    pub fn finish_with_secrets(mut self) -> (Evidence, Known) {
        std::mem::take(&mut self.splitter).flush(|line| self.read_one(self.number + 1, line));
        self.steps.finish()
    }
}

fn read_batch(batch: &Batch, source: &[u8], number: &mut u64, steps: &mut Steps) {
    steps.read(batch.lines(source, *number + 1));
    *number += u64::from(batch.length);
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
