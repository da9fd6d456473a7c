//! Holds the logs that were just downloaded, so that a closer look at one needs no second download.
//!
//! They are not masked, so they stay in memory.

use std::cell::Cell;
use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// For the logs that are held, and again for those that are arriving.
const MOST_BYTES: usize = 16 << 20;

/// The API's host, the repository and the job's id.
pub(super) type Key = (String, String, u64);
type Logs = VecDeque<(Key, Arc<Vec<u8>>)>;

/// Its clones share what it holds. The oldest log gives way first.
#[derive(Clone, Default)]
pub struct HeldLogs(Arc<Mutex<Logs>>);

impl HeldLogs {
    pub(super) fn get(&self, key: &Key) -> Option<Arc<Vec<u8>>> {
        self.logs().iter().find(|(held, _)| held == key).map(|(_, log)| Arc::clone(log))
    }

    fn put(&self, key: Key, log: Vec<u8>) {
        let mut logs = self.logs();
        logs.retain(|(held, _)| *held != key);
        logs.push_back((key, Arc::new(log)));
        while logs.iter().map(|(_, log)| log.len()).sum::<usize>() > MOST_BYTES {
            logs.pop_front();
        }
    }

    fn logs(&self) -> MutexGuard<'_, Logs> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A log that is arriving. It is given up once the copies that share `arriving` are too large together.
pub(super) struct LogCopy<'a> {
    bytes: Option<Vec<u8>>,
    arriving: &'a Cell<usize>,
}

impl<'a> LogCopy<'a> {
    /// A log that says that it is too large takes no room from the others.
    pub fn begin(stated_bytes: Option<usize>, arriving: &'a Cell<usize>) -> Option<Self> {
        stated_bytes.is_none_or(|bytes| bytes <= MOST_BYTES).then(|| Self { bytes: Some(Vec::new()), arriving })
    }

    pub fn add(&mut self, chunk: &[u8]) {
        if self.arriving.get() + chunk.len() > MOST_BYTES {
            self.release();
        } else if let Some(bytes) = &mut self.bytes {
            bytes.extend_from_slice(chunk);
            self.arriving.update(|arriving| arriving + chunk.len());
        }
    }

    pub fn finish(mut self, held: &HeldLogs, key: Key) {
        if let Some(mut log) = self.release() {
            log.shrink_to_fit();
            held.put(key, log);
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
        let (held, arriving, half) = (HeldLogs::default(), Cell::new(0), vec![b'x'; MOST_BYTES / 2]);
        let key = |id| (String::new(), String::new(), id);
        for (id, halves) in [(1, 1), (2, 1), (3, 4), (4, 1)] {
            let mut copy = LogCopy::begin(None, &arriving).unwrap();
            (0..halves).for_each(|_| copy.add(&half));
            copy.finish(&held, key(id));
        }
        assert_eq!([1, 2, 3, 4].map(|id| held.get(&key(id)).is_some()), [false, true, false, true]);
        assert!(arriving.get() == 0 && LogCopy::begin(Some(MOST_BYTES + 1), &arriving).is_none());
    }
}
