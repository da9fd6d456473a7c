//! When a run's jobs failed, which settles what one log cannot: whether its job was stopped by fail-fast, or is a gate.
//! And whether a job was cancelled just as a time limit would have it.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use jiff::{SignedDuration, Timestamp};

use super::ending::is_cancellation;
use crate::log::{Evidence, Mark, Step};
use crate::model::{Conclusion, Job, job_name};

/// A failed job cleans up before GitHub cancels its siblings.
const DELAY: SignedDuration = SignedDuration::from_secs(90);

#[derive(Debug, Default)]
pub struct Siblings {
    /// By matrix, from when to when each job that failed by itself may have had the others stopped.
    failures: HashMap<String, Vec<RangeInclusive<Timestamp>>>,
    /// The two jobs that were red first.
    earliest: Vec<(Timestamp, String)>,
}

impl Siblings {
    pub fn of<'a>(jobs: impl IntoIterator<Item = &'a Job>) -> Self {
        let mut siblings = Self::default();
        for job in jobs {
            let Some((failed, is_own_failure)) = red_since(job) else { continue };
            siblings.earliest.push((failed, job.name.to_string()));
            siblings.earliest.sort();
            siblings.earliest.truncate(2);
            if is_own_failure && let Ok(end) = job.completed_at.unwrap_or(failed).checked_add(DELAY) {
                siblings.failures.entry(job_name::family(&job.name)).or_default().push(failed..=end);
            }
        }
        siblings
    }

    /// Whether a job of the same matrix had just failed.
    pub fn may_have_stopped(&self, job: &Job, stopped: Timestamp) -> bool {
        self.failures.get(&job_name::family(&job.name)).is_some_and(|it| it.iter().any(|span| span.contains(&stopped)))
    }

    /// A gate starts only after the jobs that it needs have ended.
    pub fn were_red_before(&self, job: &Job) -> bool {
        let began = job.started_at.or_else(|| job.evidence.as_ref()?.steps.first()?.began);
        self.earliest.iter().any(|(failed, name)| job.name != *name && Some(*failed) <= began)
    }
}

/// When the job turned red, and whether by itself. GitHub's times come first, since a past job's log may not be at hand.
fn red_since(job: &Job) -> Option<(Timestamp, bool)> {
    if job.conclusion != Conclusion::Unstated {
        let step = job.steps.iter().find(|step| step.conclusion.is_red()).and_then(|step| step.completed_at);
        let time = step.or(job.completed_at).filter(|_| job.conclusion.is_red())?;
        return Some((time, job.conclusion == Conclusion::Failure));
    }
    let ends_in_error = |step: &&Step| {
        step.has(Mark::Trailer)
            || step.lines.last().is_some_and(|it| matches!(it.mark, Mark::Error | Mark::ErrorDetail))
    };
    let step = job.evidence.as_ref()?.steps.outline().iter().find(ends_in_error)?;
    Some((step.failed_at?, !step.lines.iter().any(is_cancellation)))
}

/// When the log begins, unless it is an excerpt from within a step.
pub fn start(evidence: &Evidence) -> Option<Timestamp> {
    let first = evidence.steps.first()?;
    first.began.filter(|_| evidence.has_start || !first.script.is_empty())
}

/// How long the log's job ran. Its clean-up may be missing, as from a log that was saved by hand.
pub fn seconds(evidence: &Evidence) -> Option<u64> {
    let end =
        if evidence.has_end { evidence.steps.last()?.began? } else { evidence.ended.filter(|_| evidence.has_start)? };
    end.duration_since(start(evidence)?).as_secs().try_into().ok().filter(|&seconds| seconds > 0)
}

/// The time limit that a cancellation coincides with. The log words both alike, but limits are whole minutes, and most
/// are round numbers.
pub fn limit_reached(evidence: &Evidence, step: &Step) -> Option<i64> {
    const LONGEST_LIMIT: i64 = 360;
    const SHORTEST_LIMIT: i64 = 2;
    const EARLY_SECONDS: i64 = 3;
    const LATE_SECONDS: i64 = 18;
    /// Any other number of minutes must be met so closely that few jobs are cancelled then by chance.
    const EXACT: RangeInclusive<i64> = 0..=2;
    let seconds = step.failed_at?.duration_since(start(evidence)?).as_secs() + EARLY_SECONDS;
    let (minutes, late) = (seconds / 60, seconds % 60 - EARLY_SECONDS);
    let is_met = if minutes % 5 == 0 { late <= LATE_SECONDS } else { EXACT.contains(&late) };
    (minutes >= SHORTEST_LIMIT && is_met || (LONGEST_LIMIT..LONGEST_LIMIT + 6).contains(&minutes)).then_some(minutes)
}
