//! Says what one passage comes to. Its category and its identity come from its own lines; the rest of the step may only
//! add a doubt.

pub mod category;
mod doubt;
mod earlier;
pub mod excerpt;
pub mod host;
mod line;
pub mod place;
mod report;
mod reproduce;
mod statement;

use super::collect::{Passage, repeats};
use super::rank::{Candidate, Signal};
use super::steps::RankedStep;
use crate::model::{Category, Finding};

/// Only a step's `first` passage is shown among the lines around it.
pub fn passage(step: &RankedStep, passage: &Passage, is_first: bool) -> Finding {
    let finding = match passage {
        Passage::Report(item) => place::with_package(step, &item.source, report::finding(step, item, is_first)),
        Passage::Lines(lines) => {
            let (cause, finding) = (&step.lines()[lines.cause], line::finding(step, lines, is_first));
            let finding = if lines.test.is_none() { earlier::with_outage(step, cause, finding) } else { finding };
            place::in_package(step, cause.line, finding)
        }
    };
    let finding = reproduce::with_commands(step, passage, finding);
    Finding { passage: passage.numbers(step), ..finding }
}

/// The line of a report that lays the fault outside the code under test, as a missing module or a full disk does. Those
/// that are part of its `message` come first.
fn outside_fault<'c, 'a>(lines: &[&'c Candidate<'a>], message: &str, is_test: bool) -> Option<&'c Candidate<'a>> {
    use Category::{Build, Dependency, Network, Resource, Runner};
    let is_outside = |line: &Candidate| match line.cause().and(line.category()) {
        _ if line.has(Signal::OwnPattern) => true,
        _ if line.signals.any(&[Signal::Quotation, Signal::Warning]) || line.is_staged() => false,
        Some(Resource | Dependency) => true,
        Some(Build) => is_test,
        Some(Network | Runner) => line.is_transient() || !is_test,
        _ => false,
    };
    let rank =
        |line: &&Candidate| (!line.has(Signal::OwnPattern), !repeats(line.message, message), line.is_transient());
    lines.iter().copied().filter(|line| is_outside(line)).min_by_key(rank)
}

/// The tool that a pattern or a layout is for.
pub fn tool_of(id: &str) -> String {
    id.split('/').next().unwrap_or(id).to_owned()
}
