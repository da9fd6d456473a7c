//! Obeys GitHub's rate limits: one refusal pauses every request, and a long one stops them.

use std::cell::Cell;
use std::time::{Duration, Instant};

use jiff::Timestamp;

use super::transport::Response;
use crate::clock::Clock;

/// What GitHub asks for when it names no time.
const UNSTATED_WAIT: Duration = Duration::from_secs(60);
/// The most that one command spends waiting for limits to lift.
const PATIENCE: Duration = Duration::from_secs(90);
const LONGEST_BELIEVED: Duration = Duration::from_secs(24 * 3600);

#[derive(Default)]
pub struct Limits {
    lifts_at: Cell<Option<Instant>>,
    waited: Cell<Duration>,
}

impl Limits {
    /// Notes a refusal. True if it begins a pause that will be sat out.
    pub fn hit(&self, wait: Duration, now: Instant) -> bool {
        let paused_until = self.lifts_at.get().unwrap_or(now).max(now);
        self.waited.set(self.waited.get() + (now + wait).saturating_duration_since(paused_until));
        self.lifts_at.set(Some(paused_until.max(now + wait)));
        paused_until == now && self.waited.get() <= PATIENCE
    }

    /// Waits until requests may be sent, or says how long that would take if it is too long.
    pub async fn lifted(&self, clock: &Clock) -> Result<(), Duration> {
        while let Some(lifts_at) = self.lifts_at.get().filter(|&at| at > clock.instant()) {
            if self.waited.get() > PATIENCE {
                return Err(lifts_at - clock.instant());
            }
            clock.wait_until(lifts_at).await;
        }
        Ok(())
    }
}

/// How long a 403 or 429 asks us to stay away; `None` if it is no rate limit.
pub fn wait_asked(response: &Response, message: &str, now: Timestamp) -> Option<Duration> {
    let number = |name| response.header(name)?.trim().parse::<u64>().ok();
    let until_reset = || {
        let reset = number("x-ratelimit-reset").filter(|_| number("x-ratelimit-remaining") == Some(0))?;
        Some(reset.saturating_sub(now.as_second().unsigned_abs()).saturating_add(1))
    };
    // A secondary limit may be known only by its message.
    let unstated = response.status == 429 || message.to_lowercase().contains("rate limit");
    let stated = number("retry-after").or_else(until_reset).map(Duration::from_secs);
    Some(stated.or(unstated.then_some(UNSTATED_WAIT))?.min(LONGEST_BELIEVED))
}
