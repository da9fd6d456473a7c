//! The time, and every wait. It is passed in, so that a test can skip the waiting.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use jiff::civil::Date;
use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp};

/// The system's by default. Clones of a simulated one share its time.
#[derive(Clone, Default)]
pub struct Clock(Option<Arc<Mutex<(Timestamp, Instant)>>>);

impl Clock {
    /// It stands still, but for a wait, which moves it on at once.
    pub fn simulated(start: Timestamp) -> Self {
        Self(Some(Arc::new(Mutex::new((start, Instant::now())))))
    }

    pub fn now(&self) -> Timestamp {
        self.simulation().map_or_else(Timestamp::now, |time| time.0)
    }

    /// In UTC.
    pub fn today(&self) -> Date {
        Offset::UTC.to_datetime(self.now()).date()
    }

    /// Negative for a time to come.
    pub fn age_of(&self, time: Timestamp) -> SignedDuration {
        self.now().duration_since(time)
    }

    /// For measuring a wait, which setting the system's time must not lengthen.
    pub fn instant(&self) -> Instant {
        self.simulation().map_or_else(Instant::now, |time| time.1)
    }

    pub fn since(&self, earlier: Instant) -> Duration {
        self.instant().saturating_duration_since(earlier)
    }

    pub fn sleep(&self, pause: Duration) {
        if !self.skip_to(self.instant() + pause) {
            std::thread::sleep(pause);
        }
    }

    /// Lets other requests go on meanwhile.
    pub async fn wait_until(&self, end: Instant) {
        if !self.skip_to(end) {
            tokio::time::sleep_until(end.into()).await;
        }
    }

    /// False if the clock is real.
    fn skip_to(&self, end: Instant) -> bool {
        let Some(mut time) = self.simulation() else { return false };
        let pause = end.saturating_duration_since(time.1);
        *time = (time.0.saturating_add(pause).unwrap_or(time.0), time.1 + pause);
        true
    }

    fn simulation(&self) -> Option<MutexGuard<'_, (Timestamp, Instant)>> {
        Some(self.0.as_ref()?.lock().unwrap_or_else(PoisonError::into_inner))
    }
}
