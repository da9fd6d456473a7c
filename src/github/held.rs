//! Holds the logs that were just downloaded, so that a closer look at one needs no second download.
//!
//! They are not masked, so they stay in memory.

use std::cell::Cell;
use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// Enough for one command, which has a use only for small logs.
const DEFAULT_BYTES: usize = 4 << 20;

/// The API's host, the repository and the job's id.
pub(super) type Key = (String, String, u64);
type Logs = VecDeque<(Key, Arc<Vec<u8>>)>;

/// Its clones share what it holds. The oldest log gives way first.
#[derive(Clone)]
pub struct HeldLogs {
    logs: Arc<Mutex<Logs>>,
    /// For the logs that are held, and again for those that are arriving.
    most_bytes: usize,
}

impl Default for HeldLogs {
    fn default() -> Self {
        Self::up_to(DEFAULT_BYTES)
    }
}

impl HeldLogs {
    pub fn up_to(most_bytes: usize) -> Self {
        Self { logs: Arc::default(), most_bytes }
    }

    pub(super) fn get(&self, key: &Key) -> Option<Arc<Vec<u8>>> {
        self.logs().iter().find(|(held, _)| held == key).map(|(_, log)| Arc::clone(log))
    }

    fn put(&self, key: Key, log: Vec<u8>) {
        let mut logs = self.logs();
        logs.retain(|(held, _)| *held != key);
        logs.push_back((key, Arc::new(log)));
        while logs.iter().map(|(_, log)| log.len()).sum::<usize>() > self.most_bytes {
            logs.pop_front();
        }
    }

    fn logs(&self) -> MutexGuard<'_, Logs> {
        self.logs.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A log that is arriving. It is given up once the copies that share `arriving` are too large together.
pub(super) struct LogCopy<'a> {
    held: &'a HeldLogs,
    bytes: Option<Vec<u8>>,
    arriving: &'a Cell<usize>,
}

impl<'a> LogCopy<'a> {
    /// A log that says that it is too large takes no room from the others.
    pub fn begin(held: &'a HeldLogs, stated_bytes: Option<usize>, arriving: &'a Cell<usize>) -> Option<Self> {
        stated_bytes.is_none_or(|bytes| bytes <= held.most_bytes).then(|| Self {
            held,
            bytes: Some(Vec::new()),
            arriving,
        })
    }

    pub fn add(&mut self, chunk: &[u8]) {
        if self.arriving.get() + chunk.len() > self.held.most_bytes {
            self.release();
        } else if let Some(bytes) = &mut self.bytes {
            bytes.extend_from_slice(chunk);
            self.arriving.update(|arriving| arriving + chunk.len());
        }
    }

    pub fn finish(mut self, key: Key) {
        if let Some(mut log) = self.release() {
            log.shrink_to_fit();
            self.held.put(key, log);
        }
    }

    fn release(&mut self) -> Option<Vec<u8>> {
        self.bytes.take().inspect(|bytes| self.arriving.update(|arriving| arriving - bytes.len()))
    }
}

impl Drop for LogCopy<'_> {
    fn drop(&mut self) {
        self.release();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_part_of_a_log_is_held_and_no_more_than_the_limit() {
        let (held, arriving, half) = (HeldLogs::up_to(10), Cell::new(0), [b'x'; 5]);
        let key = |id| (String::new(), String::new(), id);
        for (id, halves) in [(1, 1), (2, 1), (3, 4), (4, 1)] {
            let mut copy = LogCopy::begin(&held, None, &arriving).unwrap();
            (0..halves).for_each(|_| copy.add(&half));
            copy.finish(key(id));
        }
        assert_eq!([1, 2, 3, 4].map(|id| held.get(&key(id)).is_some()), [false, true, false, true]);
        assert!(arriving.get() == 0 && LogCopy::begin(&held, Some(11), &arriving).is_none());
    }
}
