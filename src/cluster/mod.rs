//! Joins the findings of different jobs into problems, and groups the jobs that share one.

mod contrast;
pub mod fold;

mod grid;

mod jobs;

mod merge;

use std::cmp::Reverse;
use std::collections::BTreeMap;

use crate::model::{Basis, Failure, Finding, Problem, job_name};
pub use grid::grids;

pub use jobs::clusters;

/// Puts each finding in exactly one problem. The order of the findings makes no difference.
pub fn problems(mut findings: Vec<Finding>) -> Vec<Problem> {
    findings.sort_by_cached_key(|it| (Reverse(it.confidence), order(&it.failure), it.failure.message.clone()));
    let mut alike = BTreeMap::<_, Vec<Finding>>::new();
    for finding in findings {
        // A fingerprint comes from the log alone, which does not tell the folder that a step began in.
        let folder = finding.folder.clone().filter(|_| finding.is_in_source() && finding.basis == Basis::Cause);
        alike.entry((finding.fingerprint.clone(), folder)).or_default().push(finding);
    }
    merge::same_problems(alike.into_values().collect()).into_iter().map(Problem::of).collect()
}

fn order(failure: &Failure) -> impl Ord + use<> {
    (job_name::sort_key(&failure.job), failure.workflow.clone(), failure.file.clone(), failure.line)
}
