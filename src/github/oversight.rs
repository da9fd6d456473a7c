//! Lets another thread follow the requests of one piece of work, and stop them.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use super::{Error, Result};

/// Its clones share what it knows.
#[derive(Clone, Default)]
pub struct Oversight {
    requests: Arc<AtomicUsize>,
    is_cancelled: Arc<AtomicBool>,
}

impl Oversight {
    /// How many requests have been sent, over every connection.
    pub fn requests(&self) -> usize {
        self.requests.load(Ordering::Relaxed)
    }

    /// No further request is sent.
    pub fn cancel(&self) {
        self.is_cancelled.store(true, Ordering::Relaxed);
    }

    pub(super) fn admit_request(&self) -> Result<()> {
        if self.is_cancelled.load(Ordering::Relaxed) {
            return Err(Error::Cancelled);
        }
        self.requests.fetch_add(1, Ordering::Relaxed);
        Ok(())
    }
}
