//! Finds the failed tests and their reports. Tests log errors on purpose, so only those reports are of interest.

use std::collections::HashSet;

use super::candidate::Candidate;
use super::shape::{self, marked_name};
use super::signals::Signal;
use crate::model::{Category, TestId};
use crate::patterns::{Catalogue, Phrases};

/// How far below a failed test's name its report is taken to reach.
const REPORT_LINES: u64 = 60;

/// Marks the lines, and returns the tests' names in order.
pub fn follow(candidates: &mut [Candidate]) -> Vec<TestId> {
    let counts = |candidate: &Candidate| {
        !candidate.signals.any(&[Signal::OtherTask, Signal::InPassingTwin, Signal::InRecoveredTest, Signal::Tolerated])
    };
    let names: Vec<Option<TestId>> =
        candidates.iter().map(|candidate| candidate.test().filter(|_| counts(candidate))).collect();
    if names.iter().all(Option::is_none) {
        return Vec::new();
    }
    mark_reports(candidates, &names);
    let mut later: HashSet<&str> = HashSet::new();
    let mut tests = Vec::new();
    for (candidate, name) in candidates.iter_mut().zip(&names).rev() {
        let Some(name) = name else { continue };
        let is_report = candidate.has(Signal::Place) && candidate.has(Signal::ErrorLabel);
        candidate.signals.add_if(Signal::Preview, later.contains(&**name) && !is_report);
        if later.insert(name) {
            tests.push(name.clone());
        }
        // Go reports a test with failed subtests as failed too.
        later.extend(name.match_indices('/').map(|(at, _)| &name[..at]));
    }
    tests.reverse();
    tests
}

fn mark_reports(candidates: &mut [Candidate], names: &[Option<TestId>]) {
    let ran = candidates.iter().any(|candidate| candidate.has(Signal::Passing));
    let mut report_ends = None;
    for (candidate, name) in candidates.iter_mut().zip(names) {
        let of_tests = candidate.category() == Some(Category::Test) && !candidate.yields_to(Category::Test);
        if name.is_some() || of_tests && !is_tally(candidate) {
            report_ends = Some(candidate.line.ordinal + REPORT_LINES);
        } else if of_tests || candidate.has(Signal::Passing) {
            report_ends = None;
        }
        let inside = report_ends.is_some_and(|end| candidate.line.ordinal <= end);
        let outranks_tests = candidate.has(Signal::RunnerVerdict)
            || candidate.has(Signal::KnownCause)
                && match candidate.category() {
                    Some(Category::Build) => candidate.has(Signal::Place) || !ran,
                    category => category == Some(Category::Resource),
                };
        candidate
            .signals
            .add_if(Signal::InFailedTest, inside && candidate.is_diagnostic() && !candidate.yields_to(Category::Test));
        candidate.signals.add_if(Signal::OutsideFailedTests, !candidate.has(Signal::InFailedTest) && !outranks_tests);
    }
}

/// For each line, the failed test whose report it is in: the one that was last named.
pub fn owners(candidates: &[Candidate]) -> Vec<Option<TestId>> {
    let mut open: Option<(TestId, u64)> = None;
    let mut owner = |line: &Candidate| {
        if let Some(test) = line.test() {
            open = Some((test, line.line.ordinal + REPORT_LINES));
        } else if line.has(Signal::Passing) || is_tally(line) && line.category() == Some(Category::Test) {
            open = None;
        }
        let is_elsewhere =
            line.has(Signal::KnownCause) && !line.signals.any(&[Signal::InFailedTest, Signal::OutsideFailedTests]);
        let within =
            open.as_ref().filter(|(_, end)| line.line.ordinal <= *end && (!is_elsewhere || line.test().is_some()));
        within.map(|(test, _)| test.clone())
    };
    candidates.iter().map(&mut owner).collect()
}

fn is_tally(line: &Candidate) -> bool {
    line.has(Signal::KnownSymptom) && line.message.contains(|c: char| c.is_ascii_digit())
}

/// Runners that no pattern knows cross out a test as it fails, and name it again over its report.
pub fn prefer_full_reports(candidates: &mut [Candidate], phrases: &Phrases) {
    const SHORTEST_NAME: usize = 15;
    const MOST_TESTS: usize = 50;
    let is_crossed_out = |index: &usize| candidates[*index].has(Signal::FailMark) && candidates[*index].has_substance();
    let reported = |index: usize| {
        let name = marked_name(candidates[index].message, phrases);
        let names_it =
            |later: &Candidate| later.message.contains(name) && later.has_substance() && !later.has(Signal::FailMark);
        let later = candidates[index + 1..].iter().position(names_it).filter(|_| name.len() >= SHORTEST_NAME)?;
        Some((index, index + 1 + later))
    };
    let pairs: Vec<_> = (0..candidates.len()).filter(is_crossed_out).take(MOST_TESTS).filter_map(reported).collect();
    for (preview, report) in pairs {
        candidates[preview].signals.add(Signal::Preview);
        candidates[report].signals.add(Signal::FailMark);
    }
}

/// The line of a failed test's report that says what went wrong, where its heading gives only the name.
pub fn detail(candidates: &[Candidate], heading: usize, catalogue: &Catalogue) -> Option<usize> {
    const REACH: u64 = 15;
    let name = candidates[heading].test()?;
    let rest = marked_name(candidates[heading].message, catalogue.phrases()).replace(&*name, "");
    if shape::of_text(&rest, catalogue).has(Signal::Reason) || rest.contains("Error") || rest.contains(" - ") {
        return None;
    }
    let is_within = |index: &usize| {
        let line = &candidates[*index];
        line.line.ordinal <= candidates[heading].line.ordinal + REACH
            && !line.signals.any(&[Signal::Passing, Signal::KnownSymptom])
            && line.test().is_none_or(|other| other == name && !line.has(Signal::Repeat))
    };
    let says_why = |index: &usize| {
        let line = &candidates[*index];
        line.has_substance()
            && !line.signals.any(&[Signal::Warning, Signal::Logged, Signal::Heading, Signal::Vague])
            && line.signals.any(&[Signal::KnownCause, Signal::Exception, Signal::ErrorLabel])
    };
    (heading + 1..candidates.len()).take_while(is_within).find(says_why)
}
