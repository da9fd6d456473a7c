//! Chooses the bounded part of a step's output that is kept: its end, and the lines of interest with their context.

use std::collections::{HashMap, VecDeque};
use std::mem::replace;

use super::tail::{Position, Recent, Tail};
use super::{Interest, Line, Mark, Step, shape_of};

const TAIL_LINES: usize = 150;
const LINES_BEFORE: u64 = 4;
const LINES_AFTER: usize = 8;
/// Lines of one shape beyond this many add nothing.
const REPEATS: u8 = 12;
const SHAPES: usize = 50_000;
/// The room for the first line of interest of each shape.
const SPARE_LINES: usize = 5000;
const SPARE_BYTES: usize = 1 << 20;

/// A line of interest, with the context that no earlier passage holds. Most are dropped again, so their buffers are
/// used over and nothing is decoded before the step ends.
#[derive(Default)]
struct Passage {
    text: Vec<u8>,
    /// Each line, with where it ends in `text`.
    lines: Vec<(Position, usize)>,
}

impl Passage {
    fn push(&mut self, line: Recent) {
        self.text.extend_from_slice(line.text);
        self.lines.push((line.position, self.text.len()));
    }

    fn lines(&self) -> impl Iterator<Item = Line> {
        self.lines.iter().scan(0, |start, &(position, end)| Some(position.line(&self.text[replace(start, end)..end])))
    }
}

/// Holds the first and the last `size` passages: the first error is often the cause, and so is the last.
struct Pool {
    size: usize,
    passages: VecDeque<Passage>,
    first: Vec<Passage>,
}

impl Pool {
    fn new(size: usize) -> Self {
        Self { size, passages: VecDeque::new(), first: Vec::new() }
    }

    fn open_passage(&mut self) -> &mut Passage {
        let mut oldest = if self.passages.len() == self.size { self.passages.pop_front() } else { None };
        if self.first.len() < self.size {
            self.first.extend(oldest.take());
        }
        let mut passage = oldest.unwrap_or_default();
        passage.text.clear();
        passage.lines.clear();
        self.passages.push_back_mut(passage)
    }
}

pub struct Keeper {
    pub tail: Tail,
    /// Marked lines, those of high interest and the rest, apart so that a flood of one sort cannot push out another.
    pools: [Pool; 3],
    /// The pool whose newest passage is open, and how many more lines it takes.
    open: (usize, usize),
    /// The place of the first line that no passage holds.
    unclaimed: u64,
    repeats: HashMap<u64, u8>,
    spare: Passage,
    /// The place of the first line that `spare` had no room for.
    overflow: Option<u64>,
}

impl Default for Keeper {
    fn default() -> Self {
        Self {
            tail: Tail::default(),
            pools: [Pool::new(30), Pool::new(250), Pool::new(100)],
            open: (0, 0),
            unclaimed: 0,
            repeats: HashMap::new(),
            spare: Passage::default(),
            overflow: None,
        }
    }
}

impl Keeper {
    #[inline]
    pub fn push(&mut self, number: u64, mark: Mark, text: &[u8], interest: Interest) {
        self.tail.push(number, mark, text);
        if mark != Mark::Output || interest != Interest::None || !self.is_idle() {
            self.add_to_passage(self.tail.length - 1, interest);
        }
    }

    #[inline(never)]
    fn add_to_passage(&mut self, ordinal: u64, interest: Interest) {
        if let Some(pool) = self.pool_for(ordinal, interest) {
            let passage = self.pools[pool].open_passage();
            let before = ordinal.saturating_sub(LINES_BEFORE).max(self.unclaimed)..ordinal;
            before.for_each(|ordinal| passage.push(self.tail.at(ordinal)));
            self.open = (pool, 1 + LINES_AFTER);
        }
        if let (pool, wanted @ 1..) = self.open
            && let Some(passage) = self.pools[pool].passages.back_mut()
        {
            passage.push(self.tail.at(ordinal));
            self.open.1 = wanted - 1;
            self.unclaimed = self.tail.length;
        }
    }

    /// No passage awaits more lines.
    pub fn is_idle(&self) -> bool {
        self.open.1 == 0
    }

    pub fn is_empty(&self) -> bool {
        self.tail.length == 0
    }

    fn pool_for(&mut self, ordinal: u64, interest: Interest) -> Option<usize> {
        let line = self.tail.at(ordinal);
        let pool = match (line.position.mark, interest) {
            (Mark::Error | Mark::Trailer, _) => Some(0),
            (_, Interest::High) => Some(1),
            (_, Interest::Low) => Some(2),
            (_, Interest::Faint) if self.overflow.is_none() => None,
            (_, Interest::Faint | Interest::None) => return None,
        };
        if self.repeats.len() == SHAPES {
            self.repeats.clear();
        }
        let seen = self.repeats.entry(shape_of(line.text)).or_default();
        *seen = seen.saturating_add(1);
        if *seen == 1 && self.spare.lines.len() < SPARE_LINES && self.spare.text.len() < SPARE_BYTES {
            self.spare.push(line);
        } else if *seen == 1 {
            self.overflow.get_or_insert(ordinal);
        }
        pool.filter(|&pool| pool == 0 || *seen <= REPEATS)
    }

    /// Gives the step its kept lines, in order.
    pub fn finish(self, step: &mut Step) {
        let tail_start = self.tail.length.saturating_sub(TAIL_LINES as u64);
        let passages = self.pools.iter().flat_map(|pool| pool.first.iter().chain(&pool.passages));
        let mut lines: Vec<Line> = passages.flat_map(Passage::lines).filter(|line| line.ordinal < tail_start).collect();
        lines.extend(self.tail.newest_first().take(TAIL_LINES).map(Recent::to_line));
        lines.sort_by_key(|line| line.ordinal);
        step.has_overflowed = self.overflow.is_some_and(|ordinal| ordinal < tail_start);
        // A part of them could excuse nothing.
        if !step.has_overflowed {
            let is_spare = |line: &Line| lines.binary_search_by_key(&line.ordinal, |kept| kept.ordinal).is_err();
            step.spare_lines = self.spare.lines().filter(is_spare).collect();
        }
        (step.lines, step.length) = (lines, self.tail.length);
    }
}
