//! Joins the findings of different jobs into problems, and groups the jobs that share one.

mod contrast;
pub mod fold;

mod grid;

mod jobs;

mod merge;

use std::cmp::Reverse;
use std::collections::BTreeMap;

use crate::model::{Failure, Finding, Fingerprint, Problem, job_name};
pub use grid::grids;

pub use jobs::clusters;

/// Puts each finding in exactly one problem. The order of the findings makes no difference.
pub fn problems(mut findings: Vec<Finding>) -> Vec<Problem> {
    findings.sort_by_cached_key(|it| (Reverse(it.confidence), order(&it.failure), it.failure.message.clone()));
    let mut alike = BTreeMap::<Fingerprint, Vec<Finding>>::new();
    for finding in findings {
        alike.entry(finding.fingerprint.clone()).or_default().push(finding);
    }
    merge::same_problems(alike.into_values().collect()).into_iter().map(Problem::of).collect()
}

fn order(failure: &Failure) -> impl Ord + use<> {
    (job_name::sort_key(&failure.job), failure.workflow.clone(), failure.file.clone(), failure.line)
}
