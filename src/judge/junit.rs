//! The failed tests of a job's JUnit reports, merged with what its log says.

use super::identity::likeness;
use super::rank::shape::place_in;
use super::steps::failure_of;
use crate::model::{
    Basis, Category, Confidence, ExcerptLine, FailedCase, Failure, Finding, Job, Location, Nature, ProblemKind, TestId,
    TestReport,
};
use crate::patterns::{Catalogue, Paths};
use crate::title;

const EXCERPT_LINES: usize = 12;

/// Whether the log leaves failed tests unnamed or unexplained, so that a report is worth fetching.
pub fn is_wanted(findings: &[Finding]) -> bool {
    let is_unexplained = |finding: &Finding| match (&finding.test, finding.basis) {
        (Some(_), _) => finding.signature.is_empty() || finding.confidence < Confidence::High,
        (None, Basis::Cause) => finding.category == Category::Test,
        (None, basis) => {
            basis == Basis::Symptom && matches!(finding.category, Category::Test | Category::Script | Category::Unknown)
        }
    };
    findings.iter().any(|finding| finding.failure.completeness.unlisted() > 0 || is_unexplained(finding))
}

/// Returns how many problems were added.
pub fn merge(findings: &mut Vec<Finding>, report: &TestReport, job: &Job, catalogue: &Catalogue) -> u64 {
    let step = findings.first().map_or_else(|| failure_of(job), |first| first.failure.clone());
    let (mut added, mut is_matched) = (Vec::new(), vec![false; findings.len()]);
    for case in report.cases.iter().filter(|case| !case.recovered) {
        let reported = finding(case, &step, job, catalogue.paths());
        let names_it = |&at: &usize| {
            !is_matched[at]
                && findings[at]
                    .test
                    .as_ref()
                    .zip(reported.test.as_ref())
                    .is_some_and(|(ours, theirs)| ours.may_be(theirs))
        };
        let Some(at) = (0..findings.len()).find(names_it) else {
            added.push(reported);
            continue;
        };
        // The signature stays the log's, so that the fingerprint does not depend on a report being at hand.
        let logged = &mut findings[at];
        is_matched[at] = true;
        if logged.signature.is_empty() || logged.confidence < Confidence::High && logged.pattern.is_none() {
            (logged.title, logged.failure.message) = (reported.title, reported.failure.message);
        }
        logged.failure.location = logged.failure.location.take().or(reported.failure.location);
    }
    let count = added.len() as u64;
    if count > 0 {
        let only_says_tests_failed = |finding: &Finding| {
            finding.test.is_none()
                && !finding.basis.is_knock_on()
                && is_wanted(std::slice::from_ref(finding))
                && finding.kind == ProblemKind::Other
        };
        if findings.first().is_some_and(only_says_tests_failed) {
            added[0].passage = findings.remove(0).passage;
        }
        findings.append(&mut added);
    }
    count
}

/// `step` is the failure that the log shows, if there is a log.
fn finding(case: &FailedCase, step: &Failure, job: &Job, paths: &Paths) -> Finding {
    let is_own_file = job.evidence.as_ref().is_some_and(|log| log.steps.is_empty()) && job.file.is_some();
    let (test, message) = (TestId::from(case.name.clone()), message(case));
    let lines = case.text.iter().map(|(line, text)| ExcerptLine { line: *line, text: text.clone() });
    let context: Vec<ExcerptLine> = lines.filter(|_| is_own_file).collect();
    let failed = format!("{} failed", test.short());
    Finding {
        kind: ProblemKind::Test,
        category: Category::Test,
        nature: Nature::Lasting,
        confidence: Confidence::High,
        basis: Basis::Cause,
        reason: "A JUnit report lists it.".to_owned(),
        failure: Failure {
            line: is_own_file.then_some(case.line),
            message: likeness::message(if message.is_empty() { &failed } else { &message }, []).into(),
            excerpt: context.iter().take(EXCERPT_LINES).cloned().collect(),
            context,
            location: location(case, paths),
            step: step.step.clone(),
            command: step.command.clone(),
            step_link: step.step_link,
            ..failure_of(job)
        },
        title: title::of_test(&test, &message, paths),
        signature: message,
        test: Some(test),
        ..Finding::default()
    }
}

/// Some runners put only "Failed" or the test's name in the attribute, and the reason in the text.
fn message(case: &FailedCase) -> String {
    const LINES: usize = 3;
    let own_name = case.name.rsplit(" › ").next().unwrap_or_default();
    if case.message.contains(' ') && !case.message.ends_with(own_name) {
        return case.message.clone();
    }
    let lines = case.text.iter().map(|(_, text)| text.trim());
    let is_framing = |text: &&str| {
        ["===", "---", "Traceback", "File \"", "at "].iter().any(|it| text.starts_with(it)) || text.contains(own_name)
    };
    let said: Vec<&str> = lines.filter(|text| !is_framing(text)).take(LINES).collect();
    if said.is_empty() { case.message.clone() } else { said.join(" ") }
}

fn location(case: &FailedCase, paths: &Paths) -> Option<Location> {
    let named = |text: &str| {
        // Brackets stand around a place, or in it, as in `app/(shop)/page.js`.
        let inner = |word| str::strip_suffix(word, ')').and_then(|it| it.split_once('(')).map_or(word, |it| it.1);
        let mut words = text.split(' ').map(|word| inner(word.trim_end_matches([',', ':'])));
        words.find_map(|word| place_in(word).and_then(|(file, line)| paths.location(file, Some(line))))
    };
    let place = |text: &str| {
        let is_frame = text.trim_start().starts_with("at ") && text.ends_with(')');
        paths.frame(text).or_else(|| named(text).filter(|_| !is_frame))
    };
    let mut places = case.text.iter().filter_map(|(_, text)| place(text)).peekable();
    // Python prints its innermost frame last.
    let innermost = match places.peek().is_some_and(|first| first.path.ends_with(".py")) {
        true => places.last(),
        false => case.text.iter().find_map(|(_, text)| paths.frame(text)).or(places.next()),
    };
    innermost.or_else(|| paths.location(case.file.as_deref()?, case.source_line.as_deref()))
}
