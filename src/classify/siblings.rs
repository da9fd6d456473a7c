//! The further problems of a tool that has no layout: its other failed tests, and other lines like the cause.

use std::collections::HashSet;

use super::candidate::Candidate;
use super::reading::Reading;
use super::signals::Signal;
use crate::model::{Basis, Category, Finding, ProblemKind, TestName};
use crate::patterns::layout::Item;

const MOST: usize = 200;

/// Says what kind of problem the ranker's line is.
pub fn named(reading: &Reading, finding: Finding) -> Finding {
    let is_diagnostic =
        matches!(finding.category, Category::Build | Category::Lint) && finding.failure.location.is_some();
    let test =
        finding.failure.line.and_then(|line| test_at(reading, line)).filter(|_| !is_diagnostic).map(TestName::from);
    let kind = match () {
        () if test.is_some() => ProblemKind::Test,
        () if is_diagnostic => ProblemKind::Diagnostic,
        () => ProblemKind::Other,
    };
    Finding { kind, test, ..finding }
}

/// The failed test whose report holds a line.
pub fn test_at(reading: &Reading, number: u64) -> Option<String> {
    let ranking = &reading.ranking;
    let is_listed = |test: &String| ranking.tests.contains(test);
    let line = ranking.at(number)?;
    let own = line.test().filter(is_listed);
    let before = ranking.candidates.iter().rev().skip_while(|other| other.line.number > number);
    own.or_else(|| before.filter(|_| line.has(Signal::InFailedTest)).find_map(Candidate::test).filter(is_listed))
}

/// Neither `ranked` nor what `items` cover is among them.
pub fn of(reading: &Reading, ranked: &Finding, items: &[&Item]) -> Vec<Finding> {
    let ranking = &reading.ranking;
    let is_free = |line: &Candidate| !items.iter().any(|item| item.has_line(line.line.number));
    let cause = ranked.failure.line.and_then(|line| ranking.at(line));
    let mut indices = Vec::new();
    if items.iter().all(|item| item.test.is_none()) {
        let mut tests: HashSet<String> = ranking.tests.iter().cloned().collect();
        if let Some(own) = named(reading, ranked.clone()).test {
            tests.remove(&*own);
        }
        let mut reports =
            |line: &Candidate| !line.has(Signal::Preview) && line.test().is_some_and(|test| tests.remove(&test));
        indices.extend((0..ranking.candidates.len()).filter(|&index| reports(&ranking.candidates[index])));
    }
    if let Some(cause) = cause.filter(|_| ranked.basis == Basis::Cause && ranking.tests.is_empty() && items.is_empty())
    {
        let is_of_checker = matches!(ranked.category, Category::Build | Category::Lint | Category::Test);
        let mut seen = HashSet::from([cause.message]);
        let mut is_new = |line: &Candidate<'_>, message| is_like(line, cause, is_of_checker) && seen.insert(message);
        indices.extend((0..).zip(&ranking.candidates).filter(|(_, line)| is_new(line, line.message)).map(|it| it.0));
    }
    indices.retain(|&index| is_free(&ranking.candidates[index]));
    let finding = |index| {
        let own = reading.sibling(index);
        let mut finding = named(reading, own);
        if ranked.is_transient() && finding.test.is_some() {
            // The doubts about a retry have found that the outage failed every test.
            (finding.category, finding.stated_action) = (ranked.category, ranked.stated_action);
        }
        finding
    };
    indices.into_iter().take(MOST).map(finding).collect()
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
