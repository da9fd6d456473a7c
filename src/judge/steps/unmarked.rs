//! Tells whether an action failed though the log marks nothing. The runner writes a trailer only for a script, so an
//! action that crashes, or exits without an error of its own, leaves only its last words.

use crate::judge::rank::{Candidate, Signal};
use crate::log::{Mark, Step, StepKind};
use crate::model::Category;
use crate::patterns::words::{self, COUNTABLES, FAILURES_COUNTED};
use crate::patterns::{Catalogue, Meaning, Site, layout};

/// A stack trace may stand between the error and the end.
const LINES_OF_A_CRASH: usize = 60;
/// A report's closing lines, such as its duration, may follow its count.
const LINES_OF_A_REPORT: usize = 12;

pub fn ends_in_failure(step: &Step, catalogue: &Catalogue) -> bool {
    if !matches!(step.kind, StepKind::Action | StepKind::CleanUp) {
        return false;
    }
    let ending = last_lines(step, LINES_OF_A_CRASH, catalogue);
    has_crashed(&ending) || step.kind == StepKind::Action && ends_on_report(step, &ending, catalogue)
}

pub fn last_lines<'a>(step: &'a Step, most: usize, catalogue: &'a Catalogue) -> Vec<Candidate<'a>> {
    let lines = &step.lines;
    (lines.len().saturating_sub(most)..lines.len())
        .map(|index| Candidate::at(Site { lines, index }, catalogue))
        .collect()
}

/// The runtime has signed off after a stack trace, or the last words are an error with one.
fn has_crashed(ending: &[Candidate]) -> bool {
    let is_part_of_trace = |line: &Candidate| {
        line.has(Signal::Frame) || line.has(Signal::Quotation) || line.indentation() > 0 && !line.is_diagnostic()
    };
    let Some(last) = ending.iter().rposition(|line| !is_part_of_trace(line)) else { return false };
    let is_error = |line: &Candidate| {
        line.line.mark == Mark::Output
            && (line.has(Signal::Exception) || line.has(Signal::ErrorLabel))
            && !line.has(Signal::Logged)
    };
    let is_beside_trace = ending[last.saturating_sub(3)..].iter().any(|line| line.has(Signal::Frame));
    let has_signed_off = ending[last].meanings.has(Meaning::Crash) && ending.iter().any(Candidate::is_alarming);
    has_signed_off || is_error(&ending[last]) && is_beside_trace
}

/// Nothing after the report says that all went well, or passes the failure off with a warning.
fn ends_on_report(step: &Step, ending: &[Candidate], catalogue: &Catalogue) -> bool {
    let closing = &ending[ending.len().saturating_sub(LINES_OF_A_REPORT)..];
    let listed = layout::read(step, catalogue).failures;
    let is_listed =
        |line: &Candidate| listed.iter().flat_map(|item| &item.blocks).any(|it| it.has_line(line.line.number));
    let is_summary = |line: &Candidate| {
        let is_known =
            line.has(Signal::KnownSymptom) && matches!(line.category(), Some(Category::Test | Category::Build));
        !line.has(Signal::Warning) && (is_known || line.has(Signal::Count) && counts_failures(line.message))
    };
    let Some(last) = closing.iter().rposition(|line| is_summary(line) || is_listed(line)) else { return false };
    !closing[last + 1..]
        .iter()
        .any(|line| line.shows_success() || line.has(Signal::Warning) || line.meanings.has(Meaning::Recovery))
}

/// As in "3 tests failed" or "Found 1 error", but not in "0 errors, 2 problems".
fn counts_failures(message: &str) -> bool {
    let lower = message.to_ascii_lowercase();
    let words: Vec<&str> = words::of(&lower).filter(|word| !COUNTABLES.has(word)).collect();
    words.windows(2).any(|two| two[0].parse().is_ok_and(|count: u32| count > 0) && FAILURES_COUNTED.has(two[1]))
}
