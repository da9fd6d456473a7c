//! Checks the start of a period, since one in the future holds no runs and so no failures.

use jiff::Timestamp;

use crate::clock::Clock;

pub fn check(since: Option<Timestamp>, clock: &Clock) -> anyhow::Result<()> {
    match since.filter(|since| *since > clock.now()) {
        Some(since) => anyhow::bail!(
            "the period begins in the future, on {}, so it holds no runs. Give an earlier date, or a span such as 7d",
            since.strftime("%Y-%m-%d at %H:%M UTC")
        ),
        None => Ok(()),
    }
}
