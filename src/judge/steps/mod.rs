//! A job's failed steps, each with its lines ranked and its tools' reports read.

pub mod ending;
pub mod find;
mod gate;
pub mod timing;
mod unmarked;

pub use self::find::FailedStep;
pub use self::timing::Siblings;
use super::Context;
use super::rank::{Candidate, Ranking};
use crate::log::{Evidence, Line, Mark};
use crate::model::{Failure, Job, StepLink};
use crate::patterns::Catalogue;
use crate::patterns::layout::{self, Listing};

/// Below this score no line is blamed.
const PLAUSIBLE: f32 = 2.0;
pub const LIKELY: f32 = 5.5;

pub struct RankedStep<'a> {
    pub job: &'a Job,
    pub evidence: &'a Evidence,
    pub failed: FailedStep<'a>,
    pub catalogue: &'a Catalogue,
    pub ranking: Ranking<'a>,
    /// What the step's tools reported, read by their layouts.
    pub listing: Listing<'a>,
    pub twin: Option<&'a super::Twin>,
}

impl<'a> RankedStep<'a> {
    pub fn of(job: &'a Job, evidence: &'a Evidence, failed: FailedStep<'a>, context: Context<'a>) -> Self {
        let Context { catalogue, twin, .. } = context;
        let list = || layout::read(failed.step, catalogue);
        let (ranking, listing) = Ranking::of(failed.lines(), &failed.step.commands(), list, twin, catalogue);
        Self { job, evidence, failed, catalogue, ranking, listing, twin }
    }

    pub fn lines(&self) -> &[Candidate<'a>] {
        &self.ranking.candidates
    }

    /// The index of the best line, if it is good enough to blame.
    pub fn best(&self) -> Option<usize> {
        let floor = if self.failed.shown_to_fail || !self.evidence.has_start { PLAUSIBLE } else { LIKELY };
        self.ranking.order.first().copied().filter(|&best| self.lines()[best].score() >= floor)
    }

    pub fn trailer(&self) -> Option<&'a Line> {
        self.failed.lines().last().filter(|line| line.mark == Mark::Trailer)
    }

    pub fn name(&self) -> Option<String> {
        let step = self.failed.step;
        let stated = self.failed.result.map(|result| result.name.to_string()).or_else(|| step.name.clone());
        stated.or_else(|| step.title(self.evidence))
    }

    /// What every problem of the step has in common, and a link to this line of it.
    pub fn failure_at(&self, line: Option<u64>) -> Failure {
        let step = self.failed.step;
        let is_counted = || step.first_line > 0 && !find::is_in_composite(self.evidence, self.failed);
        let within = line.filter(|_| is_counted()).and_then(|line| line.checked_sub(step.first_line));
        let number = self.failed.result.and_then(|result| result.number);
        Failure {
            line,
            step: self.name().map(Into::into),
            step_link: number.map(|number| StepLink { number, line: within.unwrap_or(0) + 1 }),
            command: step.command(),
            exit_code: self.trailer().and_then(ending::exit_code),
            ..failure_of(self.job)
        }
    }
}

/// What every problem of the job has in common.
pub fn failure_of(job: &Job) -> Failure {
    Failure {
        job: job.name.clone(),
        step: find::failed_results(job).first().map(|result| result.name.clone()),
        file: job.file.clone().map(Into::into),
        url: job.url.clone(),
        job_id: job.id,
        is_check: job.is_check,
        ..Failure::default()
    }
}
