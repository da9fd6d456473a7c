//! The passages among a step's lines that no layout reads. Each claims its lines, so that none is listed twice.

use std::collections::{HashMap, HashSet};
use std::ops::RangeInclusive;

use super::{Lines, repeats};
use crate::judge::diagnose::category;
use crate::judge::rank::{Candidate, Ranking, Signal, failed_tests, survival};
use crate::judge::steps::{RankedStep, ending};
use crate::log::{Line, Mark};
use crate::model::{Category, TestId};
use crate::patterns::Meaning;
use crate::patterns::layout::Item;

const MOST: usize = 200;

pub struct Unreported<'s, 'a> {
    step: &'s RankedStep<'a>,
    reports: Vec<&'s Item<'a>>,
    /// For each of the step's lines, whether a passage has it.
    is_claimed: Vec<bool>,
}

impl<'s, 'a> Unreported<'s, 'a> {
    pub fn beside(step: &'s RankedStep<'a>, reports: &[&'s Item<'a>]) -> Self {
        let is_reported = |line: &Candidate| reports.iter().any(|item| item.has_line(line.line.number));
        Self { step, reports: reports.to_vec(), is_claimed: step.lines().iter().map(is_reported).collect() }
    }

    /// The passage of the line at `best`, and of the cause behind it.
    pub fn claim(&mut self, best: usize, cause: usize) -> Lines {
        let lines = self.step.lines();
        // What comes before an outage does not follow from it, unless it is the tool's headline.
        let stands_alone = best < cause
            && lines[cause].is_transient()
            && lines[best].states_cause()
            && !(lines[best].has(Signal::Vague)
                || lines[best].is_about_network()
                || survival::speaks_of_transfer(&lines[best]));
        let mut own: Vec<usize> = extent(lines, cause).chain(extent(lines, best).filter(|_| !stands_alone)).collect();
        own.sort_unstable();
        own.dedup();
        own.iter().for_each(|&index| self.is_claimed[index] = true);
        Lines { best, cause, test: None, own }
    }

    /// The failed tests that patterns name, where the runner has no layout.
    pub fn failed_tests(&mut self) -> Vec<Lines> {
        let Ranking { candidates, tests, .. } = &self.step.ranking;
        if tests.is_empty() || self.reports.iter().any(|item| item.test.is_some()) {
            return Vec::new();
        }
        let mut by_test = HashMap::<TestId, Vec<usize>>::new();
        for (index, test) in failed_tests::owners(candidates).into_iter().enumerate() {
            test.filter(|_| !self.is_claimed[index])
                .into_iter()
                .for_each(|it| by_test.entry(it).or_default().push(index));
        }
        let passage = |test: &TestId| {
            let own = by_test.remove(test)?;
            own.iter().for_each(|&index| self.is_claimed[index] = true);
            let best = best_among(self.step, &own);
            Some(Lines { best, cause: best, test: Some(test.clone()), own })
        };
        tests.iter().take(MOST).filter_map(passage).collect()
    }

    /// The other findings of the checker that printed the line at `cause`.
    pub fn like(&mut self, cause: usize) -> Vec<Lines> {
        let lines = self.step.lines();
        let is_of_checker =
            matches!(category::of(self.step, cause, false), Category::Build | Category::Lint | Category::Test);
        let mut subjects: HashSet<_> = subject(lines, cause).into_iter().collect();
        let cause = &lines[cause];
        let mut seen = HashSet::from([cause.message]);
        let is_new = |&index: &usize| {
            is_like(&lines[index], cause, is_of_checker)
                && seen.insert(lines[index].message)
                && subject(lines, index).is_none_or(|it| subjects.insert(it))
        };
        let found: Vec<usize> = (0..lines.len()).filter(is_new).take(MOST).collect();
        found.into_iter().map(|index| self.claim(index, index)).collect()
    }

    /// What fails a step besides its reported tests: a check such as that of coverage, a crash after the last report, or
    /// the error of a later command.
    pub fn beside_tests(&mut self) -> Option<Lines> {
        const FIRST_SIGNAL: i64 = 129;
        let (step, lines) = (self.step, self.step.lines());
        let (last_report, end) = (last_test_report(step)?, end_of_tests(step));
        let has_crashed = step.trailer().and_then(ending::exit_code).is_some_and(|code| code >= FIRST_SIGNAL);
        let is_known = |line: &Candidate| {
            let is_crash =
                has_crashed && line.line.number > last_report && line.test().is_none() && !line.is_transient();
            line.cause().is_some_and(|found| found.pattern.spec().beside_tests || is_crash)
        };
        let is_of_later_command = |line: &Candidate| {
            let may_be_late_output = step.listing.last_count.is_some_and(|(_, last)| line.line.number <= last);
            end.is_some_and(|end| line.line.number > end)
                && is_own_error(line)
                && (line.signals.any(&[Signal::KnownCause, Signal::Exception]) || !may_be_late_output)
                && !self.reports.iter().any(|item| {
                    repeats(line.message, &item.message)
                        || step.listing.packages.ends_task_of(line.line, item)
                        || item.test.is_none() && item.blocks.iter().any(|block| block.number() == line.line.number)
                })
        };
        let is_problem = |&index: &usize| {
            let line = &lines[index];
            (is_known(line) && !self.is_claimed[index] || is_of_later_command(line))
                && !line.signals.any(&[Signal::OtherTask, Signal::Warning, Signal::InPassingTwin])
        };
        let found = (0..lines.len()).rfind(is_problem)?;
        let is_reported = self.reports.iter().any(|item| item.has_line(lines[found].line.number));
        (is_reported || !self.is_claimed[found]).then(|| self.claim(found, found))
    }
}

/// The lines of the one message that the line at `index` is part of: its stack, its quoted source and its chain of causes.
pub fn extent(lines: &[Candidate], index: usize) -> RangeInclusive<usize> {
    let indentation = |at: usize| lines[at].indentation();
    let is_link = |at: usize| {
        let line = &lines[at];
        line.has(Signal::Announced) || line.meanings.has(Meaning::Announces) || line.meanings.has(Meaning::DeeperReason)
    };
    let goes_on = |at: usize| {
        let (above, line) = (&lines[at - 1], &lines[at]);
        let is_part = line.signals.any(&[Signal::Frame, Signal::Quotation]) && !line.message.starts_with("Traceback")
            || line.line.mark == Mark::ErrorDetail
            || line.has(Signal::ErrorPrefix) && above.signals.any(&[Signal::ErrorPrefix, Signal::OpensMessage])
            || above.message.ends_with(':');
        let is_adjacent = above.line.ordinal + 1 == line.line.ordinal || line.has(Signal::Frame);
        is_link(at) || is_adjacent && (is_part || indentation(at) > 0 && !line.has(Signal::Passing))
    };
    let is_new_error = |at: usize| indentation(at) <= indentation(index) && lines[at].has(Signal::KnownCause);
    let is_introduced = |at: usize| is_link(at) || lines[at - 1].message.ends_with(':') && indentation(at) > 0;
    let start = (1..=index).rev().find(|&at| !goes_on(at) || is_new_error(at - 1) && !is_introduced(at)).unwrap_or(0);
    let end = (index + 1..lines.len()).take_while(|&at| goes_on(at) && !is_new_error(at)).last();
    start..=end.unwrap_or(index)
}

/// The best of some lines, were they all that the step printed.
fn best_among(step: &RankedStep, indexes: &[usize]) -> usize {
    let lines: Vec<Line> = indexes.iter().map(|&index| step.lines()[index].line.clone()).collect();
    let alone = Ranking::alone(&lines, &[], step.catalogue);
    indexes[alone.order.first().copied().unwrap_or(0)]
}

fn last_test_report(step: &RankedStep) -> Option<u64> {
    let tests = step.listing.failures.iter().filter(|item| item.test.is_some());
    tests.flat_map(|item| &item.blocks).map(|block| block.number()).max()
}

/// The line of the runner's closing count or, where that comes before the reports, of the last one's stack.
pub fn end_of_tests(step: &RankedStep) -> Option<u64> {
    let last_report = last_test_report(step)?;
    let later = || step.lines().iter().filter(|line| line.line.number > last_report);
    let is_tally = |line: &&Candidate| line.has(Signal::KnownSymptom) && line.category() == Some(Category::Test);
    let tally = later().rfind(is_tally).map(|it| it.line.number);
    let count = step.listing.last_count.map(|(first, _)| first);
    let stack = || count.and(later().find(|line| line.has(Signal::Frame))).map(|frame| frame.line.number);
    count.filter(|&count| count > last_report).max(tally).or_else(stack)
}

/// It says what is wrong, and is neither part of a report, a logger's line nor a wrapper's way of saying that tests failed.
fn is_own_error(line: &Candidate) -> bool {
    use Signal::{Aftermath, Annotation, ErrorLabel, Exception, Heading, KnownCause, Logged, Survived, Vague};
    // Python's default form is `ERROR:name:text`.
    let has_logger = line.message.strip_prefix("ERROR:").is_some_and(|rest| !rest.starts_with(' '));
    matches!(line.line.mark, Mark::Output | Mark::Error)
        && !line.line.text.starts_with("  ")
        && !has_logger
        && line.is_diagnostic()
        && line.signals.any(&[KnownCause, Exception, ErrorLabel, Annotation])
        && !line.signals.any(&[Vague, Heading, Logged, Aftermath, Survived])
        && !line.is_transient()
        && !line.is_about_tests()
}

/// The line that heads an indented message, and what this line of it is about. A message may say one thing twice.
fn subject(lines: &[Candidate], index: usize) -> Option<(usize, String)> {
    let found = lines[index].cause()?;
    let title = found.pattern.spec().title.as_ref().filter(|title| title.contains('{'))?;
    let head = lines[..=index].iter().rposition(|line| line.indentation() == 0 && !line.message.is_empty())?;
    Some((head, found.fill(title)))
}

/// A checker reports each of its findings in the same form.
fn is_like(line: &Candidate, cause: &Candidate, is_of_checker: bool) -> bool {
    use Signal::{InPassingTwin, OtherTask, Replayed, Survived, Vague, Warning};
    let id = |line: &Candidate| line.cause().map(|found| found.pattern.id.to_string());
    let opening = |line: &Candidate| line.message.split(' ').take(2).map(str::to_owned).collect::<Vec<_>>();
    let has_same_form = match id(cause) {
        Some(_) => id(line) == id(cause) && (cause.may_carry_on() || cause.category() == Some(Category::Dependency)),
        None if cause.has(Signal::Annotation) && is_of_checker => line.has(Signal::Annotation),
        None if cause.has(Signal::Place) => line.has(Signal::Place) && line.is_diagnostic() == cause.is_diagnostic(),
        None => {
            line.is_diagnostic() && opening(line) == opening(cause)
                || (line.is_diagnostic() || line.has(Signal::ErrorPrefix))
                    && differs_in_a_name(line.message, cause.message)
        }
    };
    has_same_form
        && line.has_substance()
        && cause.states_cause()
        && !cause.is_transient()
        && !line.signals.any(&[InPassingTwin, OtherTask, Replayed, Survived, Vague, Warning])
}

/// One sentence, said of another file or package.
fn differs_in_a_name(one: &str, other: &str) -> bool {
    const FEWEST_WORDS: usize = 4;
    let [one, other] = [one, other].map(|text| text.split_whitespace().collect::<Vec<_>>());
    let differing: Vec<&str> = one.iter().zip(&other).filter(|(a, b)| a != b).map(|(a, _)| *a).collect();
    one.len() == other.len()
        && one.len() >= FEWEST_WORDS
        && matches!(differing[..], [name] if name.contains(char::is_alphabetic) && !name.starts_with(char::is_numeric))
}
