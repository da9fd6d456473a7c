//! Lists every problem of one failed step: what its tools' reports name, and the ranker's line where that is something
//! else.

use super::candidate::Candidate;
use super::reading::{Reading, TITLE_CHARS};
use super::signals::Signal;
use super::{beside_tests, excerpt, file_heading, reproduce, siblings};
use crate::log::Line;
use crate::model::{Action, Basis, Category, Confidence, Doubt, Failure, Finding, ProblemKind, TestName, clipped};
use crate::patterns::Site;
use crate::patterns::layout::Item;

pub const MESSAGE_CHARS: usize = 400;
/// How many problems of a step keep their whole report, for the view of one cause in full.
const SHOWN_IN_FULL: usize = 20;

/// `ranked` is what the step's best line comes to. The problem to start with is first.
pub fn of(reading: &Reading, ranked: Finding) -> Vec<Finding> {
    if ranked.basis.is_knock_on() {
        return vec![ranked];
    }
    let items = items(reading, &ranked);
    let holds_line = |item: &&Item| ranked.failure.line.is_some_and(|line| item.has_line(line));
    let test = ranked.failure.line.and_then(|line| siblings::test_at(reading, line));
    let is_that_test = |item: &&Item| {
        item.test.as_ref().zip(test.as_ref()).is_some_and(|(own, it)| own.ends_with(it) || it.ends_with(own))
    };
    let home = (items.iter().position(holds_line))
        .or_else(|| items.iter().position(|item| repeats(&ranked.failure.message, &item.message)))
        .or_else(|| items.iter().position(is_that_test).filter(|_| ranked.stated_action == Some(Action::Retry)));
    let listed = |(index, item): (usize, &&Item)| {
        let mut finding = finding(reading, item, &ranked, home == Some(index));
        if index >= SHOWN_IN_FULL && home != Some(index) {
            finding.failure.context = Vec::new();
        }
        finding
    };
    let mut findings: Vec<Finding> = items.iter().enumerate().map(listed).collect();
    let others = siblings::of(reading, &ranked, &items);
    let beside = beside_tests::problem(reading, &ranked, &items);
    match home {
        Some(home) => findings[..=home].rotate_right(1),
        None if stands_alone(&ranked, &findings) => {
            findings.insert(0, siblings::named(reading, file_heading::completed(reading, ranked)))
        }
        None => {}
    }
    findings.extend(others);
    let is_listed =
        |it: &Finding| findings.iter().any(|known| known.test.is_none() && known.failure.line == it.failure.line);
    findings.extend(beside.filter(|it| !is_listed(it)));
    reading.complete(&mut findings);
    findings
}

/// Whether a line says the same as a reported message. A summary may cut it short.
pub fn repeats(said: &str, message: &str) -> bool {
    const SHORTEST: usize = 12;
    let message = message.trim_end_matches('.');
    message.len().min(said.len()) >= SHORTEST && (said.contains(message) || message.contains(said))
}

/// The reported failures, less those that the step is known to have got past.
fn items<'r, 'a>(reading: &'r Reading<'a>, ranked: &Finding) -> Vec<&'r Item<'a>> {
    const HARMLESS: [Signal; 4] = [Signal::OtherTask, Signal::InProbe, Signal::KnownNoise, Signal::InPassingTwin];
    let is_harmless = |item: &Item| {
        let line = reading.ranking.at(item.blocks[0].number());
        let signals = if item.test.is_some() { &HARMLESS[..1] } else { &HARMLESS };
        line.is_some_and(|line| line.signals.any(signals))
            || item.layout.general && item.test.is_none() && is_among_tests(reading, item)
    };
    let listing = &reading.listing;
    let blamed = listing.warnings.iter().find(|item| ranked.failure.line.is_some_and(|line| item.has_line(line)));
    let fatal_warnings = listing.warnings.iter().filter(|item| blamed.is_some_and(|it| it.layout.id == item.layout.id));
    listing.failures.iter().chain(fatal_warnings).filter(|item| !is_harmless(item)).collect()
}

/// Whether a test printed it: a failed test is named both before it and after it.
fn is_among_tests(reading: &Reading, item: &Item) -> bool {
    let number = item.blocks[0].number();
    let tests = reading.listing.failures.iter().filter(|other| other.test.is_some());
    let (before, after): (Vec<u64>, _) =
        tests.flat_map(|test| &test.blocks).map(|block| block.number()).partition(|&at| at < number);
    !before.is_empty() && !after.is_empty()
}

/// Whether the ranker's line, which is in no report, is a problem besides those that are. It is often their summary.
fn stands_alone(ranked: &Finding, listed: &[Finding]) -> bool {
    let has = |kind| listed.iter().any(|finding| finding.kind == kind);
    let is_repeated = |finding: &Finding| repeats(&ranked.failure.message, &finding.failure.message);
    let is_stated = ranked.basis == Basis::Cause && !listed.iter().any(is_repeated);
    listed.is_empty()
        || match ranked.category {
            Category::Test => is_stated && !has(ProblemKind::Test),
            Category::Build | Category::Lint => is_stated && !has(ProblemKind::Diagnostic),
            Category::Script | Category::Unknown => is_stated && ranked.confidence > Confidence::Low,
            _ if ranked.is_transient() => !listed.iter().all(Finding::is_transient),
            _ => !listed.iter().any(is_repeated),
        }
}

fn finding(reading: &Reading, item: &Item, ranked: &Finding, is_home: bool) -> Finding {
    let test = item.test.clone().map(TestName::from);
    let message = if item.message.is_empty() { item.line.text.trim() } else { &item.message };
    let line = ranked.failure.line.filter(|_| is_home).unwrap_or(item.line.number);
    let has_reason = !item.message.is_empty();
    let finding = Finding {
        kind: item.layout.kind,
        title: clipped(&title(item, test.as_ref(), message), TITLE_CHARS),
        category: match (item.layout.kind, ranked.category) {
            // A compiler that is run only to check is a linter.
            (ProblemKind::Diagnostic, Category::Build | Category::Lint) if ranked.pattern.is_some() => ranked.category,
            _ => item.layout.category(),
        },
        confidence: if has_reason { Confidence::High } else { Confidence::Medium },
        basis: Basis::Cause,
        reason: format!("The report of {} lists it.", item.layout.id.split('/').next().unwrap_or_default()),
        signature: item.message.clone(),
        reproduce: item.command().map(|command| reproduce::in_step(reading, &command)),
        test,
        package: item.package().map(str::to_owned),
        failure: Failure {
            line: Some(line),
            message: clipped(message, MESSAGE_CHARS),
            excerpt: if item.has_line(line) { excerpt::of_item(item, line) } else { ranked.failure.excerpt.clone() },
            context: excerpt::whole_item(item),
            location: item.location.clone().map(|location| reproduce::from_root(reading, location)),
            ..reading.failure()
        },
        ..Finding::default()
    };
    let shares_outage =
        || ranked.stated_action == Some(Action::Retry) && item.test.is_some() && has_outage(reading, item);
    if is_home && ranked.pattern.is_some() || shares_outage() {
        with_facts_of(ranked, finding)
    } else if item.test.is_some()
        && has_reason
        && is_outage(reading, &[Line { text: item.message.clone(), ..Line::default() }])
    {
        Finding { doubt: Some(Doubt::OtherTestsFailed), confidence: Confidence::Medium, ..finding }
    } else {
        finding
    }
}

fn title(item: &Item, test: Option<&TestName>, message: &str) -> String {
    let compared = item.comparison().map(|(expected, actual)| format!("expected {expected}, got {actual}"));
    match (test, compared) {
        (Some(test), _) if item.message.is_empty() => format!("{} failed", test.short()),
        (Some(test), compared) => format!("{}: {}", test.short(), compared.as_deref().unwrap_or(message)),
        (None, _) => message.to_owned(),
    }
}

/// The catalogue may know more of the message than the layout does: that it is an outage, or a missing module.
fn with_facts_of(ranked: &Finding, finding: Finding) -> Finding {
    let is_ordinary = ranked.category == finding.category && ranked.doubt.is_none();
    Finding {
        category: ranked.category,
        stated_action: ranked.stated_action,
        doubt: ranked.doubt,
        confidence: if is_ordinary { finding.confidence.max(ranked.confidence) } else { ranked.confidence },
        pattern: ranked.pattern.clone(),
        issue: ranked.issue.clone(),
        // Advice on a failed test or a compiler's error would fit any other.
        advice: if is_ordinary && finding.category != Category::Lint { String::new() } else { ranked.advice.clone() },
        reason: if is_ordinary { finding.reason.clone() } else { ranked.reason.clone() },
        ..finding
    }
}

fn has_outage(reading: &Reading, item: &Item) -> bool {
    item.blocks.iter().any(|block| is_outage(reading, &block.lines))
}

fn is_outage(reading: &Reading, lines: &[Line]) -> bool {
    let line = |index| Candidate::at(Site { lines, index }, reading.catalogue);
    (0..lines.len()).map(line).any(|line| line.is_transient() && !line.has(Signal::Quotation))
}
