//! Finds what fails a step besides its listed tests. Unlisted, it would be excused along with them.

use super::candidate::Candidate;
use super::problems::repeats;
use super::reading::Reading;
use super::signals::Signal;
use super::words;
use crate::log::Mark;
use crate::model::{Category, Finding};
use crate::patterns::layout::Item;

/// A check such as that of coverage, a crash after the last report, or the error of a later command.
pub fn problem(reading: &Reading, ranked: &Finding, items: &[&Item]) -> Option<Finding> {
    const FIRST_SIGNAL: i64 = 129;
    let lines = &reading.ranking.candidates;
    let tests = items.iter().filter(|item| item.test.is_some());
    let last_report = tests.flat_map(|item| &item.blocks).map(|block| block.number()).max()?;
    let has_crashed = ranked.failure.exit_code.is_some_and(|code| code >= FIRST_SIGNAL);
    let is_known_problem = |line: &Candidate| {
        let (number, Some(found)) = (line.line.number, line.cause()) else { return false };
        let is_crash = has_crashed && number > last_report && line.test().is_none() && !line.is_transient();
        (found.pattern.spec().beside_tests || is_crash)
            && (ranked.failure.line != Some(number) || ranked.category == Category::Test)
    };
    let end = end_of_tests(reading, last_report);
    let is_of_later_command = |line: &Candidate| {
        let may_be_late_output = reading.listing.last_count.is_some_and(|(_, last)| line.line.number <= last);
        end.is_some_and(|end| line.line.number > end)
            && is_own_error(line)
            && (line.signals.any(&[Signal::KnownCause, Signal::Exception]) || !may_be_late_output)
            && !items.iter().any(|item| repeats(line.message, &item.message))
    };
    let is_reported = |line: &Candidate| items.iter().any(|item| item.has_line(line.line.number));
    let is_problem = |line: &Candidate| {
        (is_known_problem(line) && !is_reported(line) || is_of_later_command(line))
            && !line.signals.any(&[Signal::OtherTask, Signal::Warning, Signal::InPassingTwin])
    };
    lines.iter().rposition(is_problem).map(|index| reading.sibling(index))
}

/// The line of the runner's closing count or, where that comes before the reports, of the last one's stack.
fn end_of_tests(reading: &Reading, last_report: u64) -> Option<u64> {
    let later = || reading.ranking.candidates.iter().filter(|line| line.line.number > last_report);
    let tally = later().rfind(|line| line.has(Signal::KnownSymptom) && is_of_tests(line)).map(|it| it.line.number);
    let count = reading.listing.last_count.map(|(first, _)| first);
    let stack = || count.and(later().find(|line| line.has(Signal::Frame))).map(|frame| frame.line.number);
    count.filter(|&count| count > last_report).max(tally).or_else(stack)
}

fn is_of_tests(line: &Candidate) -> bool {
    line.category() == Some(Category::Test)
}

/// It says what is wrong, and is neither part of a report, a logger's line nor a wrapper's way of saying that tests failed.
fn is_own_error(line: &Candidate) -> bool {
    use Signal::{Aftermath, Annotation, ErrorLabel, Exception, Heading, KnownCause, Logged, Survived, Vague};
    let is_about_tests = |word: &str| word.trim_end_matches('s').ends_with("test") && word != "latest";
    // Python's default form is `ERROR:name:text`.
    let has_logger = line.message.strip_prefix("ERROR:").is_some_and(|rest| !rest.starts_with(' '));
    matches!(line.line.mark, Mark::Output | Mark::Error)
        && !line.line.text.starts_with("  ")
        && !has_logger
        && line.is_diagnostic()
        && line.signals.any(&[KnownCause, Exception, ErrorLabel, Annotation])
        && !line.signals.any(&[Vague, Heading, Logged, Aftermath, Survived])
        && !line.is_transient()
        && !is_of_tests(line)
        && !words::of(&line.message.to_ascii_lowercase()).any(is_about_tests)
}
