//! The fields of the commands whose answer is a list.

use serde::Serialize;

use crate::model::RetryPlan;
use crate::patterns::{Fault, Spec};
use crate::triage::Explanation;

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct RetryPlans<'a> {
    /// Nothing was re-run.
    pub dry_run: bool,
    /// One [plan](retries.md) for each run.
    pub runs: &'a [RetryPlan],
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct PatternList<'a> {
    /// Your own patterns, and then the built-in ones.
    pub patterns: Vec<&'a Spec>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct PatternFaults<'a> {
    /// It is empty if every example holds.
    pub faults: &'a [Fault],
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Explanations<'a> {
    /// Why each failed job got its answer.
    pub jobs: &'a [Explanation],
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct LogLine<'a> {
    /// The job's name.
    pub job: &'a str,
    /// The line's number, as in a report.
    pub line: u64,
    /// The step's name.
    pub step: Option<&'a str>,
    /// The line, with no timestamp or colour, and with secrets masked.
    pub text: &'a str,
}
