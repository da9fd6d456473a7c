//! Finds each problem of a job, and states its facts. It looks at no other run, and decides no action.
//!
//! `steps` finds the failed steps and `rank` weighs their lines; `collect` parts each step into passages; `diagnose` reads
//! each passage; `identity` fingerprints it. Before a job is excused, `account` looks for what all those left over.

pub mod account;
mod annotations;
mod collect;
mod diagnose;
pub mod identity;
mod junit;
mod list;
mod rank;
mod run;
pub mod stall;
mod steps;
mod twin;
pub mod unrun;
mod warnings;

use std::sync::Arc;

pub use self::junit::is_wanted as wants_report;
pub use self::rank::Scored;
pub use self::run::JudgedRun;
pub use self::steps::Siblings;
pub use self::twin::{Twin, Twins};
use crate::model::{Conclusion, Finding, Job, Warning};
use crate::patterns::Catalogue;

/// All that a job's judgement depends on, besides the job.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub catalogue: &'a Catalogue,
    pub siblings: &'a Siblings,
    /// A passing run of the same job, or a passing sibling in its matrix.
    pub twin: Option<&'a Twin>,
}

#[derive(Clone, Debug, Default)]
pub struct JudgedJob {
    /// The job's problems, first the one to start with. Empty when the job did not fail.
    pub findings: Vec<Finding>,
    pub warnings: Vec<Warning>,
    /// The twin without which its problems would be others. Only jobs that are judged beside it can be compared with this.
    pub twin: Option<Arc<Twin>>,
}

/// Every job is judged here, whether it is of the run in question or of an earlier one.
pub fn job(job: &Job, context: Context) -> JudgedJob {
    let may_have_failed = job.conclusion.is_red() || job.conclusion == Conclusion::Unstated;
    let mut findings = if may_have_failed { list::problems(job, context) } else { Vec::new() };
    identity::fingerprint(&mut findings);
    (0..).zip(&mut findings).for_each(|(rank, finding)| finding.rank = rank);
    JudgedJob { warnings: warnings::of(job, findings.first(), context.catalogue), findings, twin: None }
}

/// The best lines of the step that holds line `blamed`, or else of the first that failed. `None` if none did.
pub fn ranking(job: &Job, context: Context, most: usize, blamed: Option<u64>) -> Option<Vec<Scored>> {
    let evidence = job.evidence.as_ref()?;
    let failed = steps::find::failed_steps(job, evidence, context.catalogue);
    let step = failed.iter().find(|step| blamed.is_some_and(|line| step.spans(line))).or(failed.first())?;
    Some(steps::RankedStep::of(job, evidence, *step, context).ranking.scored(most, blamed))
}
