//! Which lines of a failed step are alarming, and which of those belong to the problems that were found in it.

use std::collections::HashSet;

use crate::judge::collect;
use crate::judge::diagnose::excerpt;
use crate::judge::identity::likeness;
use crate::judge::rank::{Candidate, Signal, shape, survival};
use crate::judge::steps::RankedStep;
use crate::log::Mark;
use crate::model::{Category, Finding, ProblemKind};
use crate::patterns::Meaning;
use crate::patterns::words::COMPLAINTS;

/// How far above its reason a tool may announce a failure.
const HEADLINE: u64 = 6;

/// How plainly a line tells of a failure, the least first.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Alarm {
    None,
    /// Harmless lines read so too, so it counts only where another failure of the job lacks it.
    Faint,
    /// It says only that something failed.
    Verdict,
    Plain,
}

fn alarm(line: &Candidate) -> Alarm {
    use Signal::*;
    let is_warning = line.has(Warning) || line.line.mark == Mark::Warning;
    let complains = || COMPLAINTS.is_in(line.message);
    match () {
        () if line.signals.any(&[Passing, KnownNoise, Command, InRecoveredTest]) || line.is_transient() => Alarm::None,
        () if line.cause().is_some() && !line.has(Quotation) => {
            if is_warning {
                Alarm::Faint
            } else {
                Alarm::Plain
            }
        }
        () if is_warning || line.has(Frame) && !line.has(Exception) => Alarm::None,
        () if line.signals.any(&[KnownSymptom, Wrapper]) || line.has(Vague) && line.is_diagnostic() => Alarm::Verdict,
        () if line.is_diagnostic() && !line.has(Heading) => Alarm::Plain,
        () if line.has_substance() && line.has(Place) && (line.has(Trouble) || complains()) => Alarm::Plain,
        () if line.has(Chatter) && !line.has(Trouble) => Alarm::None,
        () if line.is_alarming() || line.has(Place) || complains() || shape::is_source_path(line.message) => {
            Alarm::Faint
        }
        () => Alarm::None,
    }
}

/// The lines that another failure must have too, if it is to be like this one.
pub fn beside_failure(step: &RankedStep) -> Vec<usize> {
    let lines = step.lines();
    let reports = step.listing.failures.iter().filter(|item| item.test.is_some()).collect::<Vec<_>>();
    let is_in_report = |line: &Candidate| reports.iter().any(|item| item.has_line(line.line.number));
    // A runner marks the statement that failed, which tells two assertions of one test apart.
    let is_statement = |line: &Candidate| line.line.text.trim_start().starts_with("> ") && is_in_report(line);
    let is_in_diff = |line: &Candidate| excerpt::changed_side(line.message).is_some() && !line.has(Signal::Command);
    let counts = |&index: &usize| {
        let line = &lines[index];
        let is_alarming = alarm(line) > Alarm::None || is_statement(line) || is_in_diff(line) && is_in_report(line);
        is_alarming && !line.has(Signal::Count) || is_last_word(lines, index)
    };
    (0..lines.len()).filter(counts).collect()
}

/// Whether it is the last thing that a command printed before it was said to have failed.
fn is_last_word(lines: &[Candidate], index: usize) -> bool {
    let (line, next) = (&lines[index], lines.get(index + 1));
    let is_verdict = |next: &Candidate| next.has(Signal::Wrapper) && !next.has(Signal::Count);
    line.states_cause()
        && line.line.mark == Mark::Output
        && !line.is_transient()
        && !line.signals.any(&[Signal::Warning, Signal::Logged])
        && next.is_some_and(|next| next.line.ordinal == line.line.ordinal + 1 && is_verdict(next))
}

/// The problems of one step, as owners of its lines.
pub struct Owners<'s, 'a> {
    step: &'s RankedStep<'a>,
    findings: Vec<&'s Finding>,
    /// For each line, whether it is in a problem's passage.
    is_held: Vec<bool>,
    forms: HashSet<String>,
    /// The index of the first line that tells of an outage, if one is among the problems.
    outage: Option<usize>,
}

impl<'s, 'a> Owners<'s, 'a> {
    pub fn of(step: &'s RankedStep<'a>, findings: &'s [Finding]) -> Self {
        let lines = step.lines();
        let findings: Vec<&Finding> =
            findings.iter().filter(|it| it.failure.line.is_none_or(|line| step.failed.spans(line))).collect();
        let is_of_tests = |layout: &str| step.catalogue.layout(layout).is_some_and(|it| it.kind == ProblemKind::Test);
        // What a failed test printed is its own, though a runner may set it apart from the test's report.
        let has_tests = findings.iter().any(|it| it.test.is_some());
        let output = step.failed.step.blocks.iter().filter(|block| has_tests && is_of_tests(&block.layout));
        let mut is_held = vec![false; lines.len()];
        for numbers in findings.iter().flat_map(|it| it.passage.clone()).chain(output.flat_map(|block| block.numbers()))
        {
            let index = |number| lines.partition_point(|line| line.line.number < number);
            is_held[index(*numbers.start())..index(numbers.end() + 1)].fill(true);
        }
        let has_outage = findings.iter().any(|it| it.is_network() || it.category == Category::Runner);
        let tries = (0..lines.len()).filter(|&index| has_outage && lines[index].is_transient());
        for index in tries.clone() {
            is_held[collect::extent(lines, index)].fill(true);
        }
        let held = (0..lines.len()).filter(|&index| is_held[index] && alarm(&lines[index]) > Alarm::None);
        let forms = held.map(|index| likeness::form(lines[index].message)).collect();
        Self { step, outage: tries.min(), findings, is_held, forms }
    }

    /// The alarming lines that belong to none of them.
    pub fn unexplained(&self) -> Vec<usize> {
        use Signal::{Aftermath, InPassingTwin, InProbe, OtherTask, Tolerated};
        let lines = self.step.lines();
        let first_held = self.is_held.iter().position(|&is_held| is_held).map(|index| lines[index].line.ordinal);
        let end_of_tests = collect::end_of_tests(self.step);
        let is_open = |&index: &usize| {
            let line = &lines[index];
            let is_after_tests = end_of_tests.is_some_and(|end| line.line.number > end) && !line.is_about_tests();
            let is_alarming = match alarm(line) {
                Alarm::Plain => true,
                Alarm::Verdict if is_after_tests => line.is_diagnostic(),
                // A verdict follows its cause.
                Alarm::Verdict => {
                    first_held.is_some_and(|first| line.line.ordinal + HEADLINE < first) && !line.is_about_network()
                }
                Alarm::Faint => self.is_complaint(index, is_after_tests),
                Alarm::None => false,
            };
            is_alarming
                && !line.signals.any(&[OtherTask, InProbe, InPassingTwin, Aftermath, Tolerated])
                && !self.owns(index)
        };
        (0..lines.len()).filter(is_open).collect()
    }

    /// Whether a line with no mark of an error reads as a check's finding.
    fn is_complaint(&self, index: usize, is_after_tests: bool) -> bool {
        let lines = self.step.lines();
        let line = &lines[index];
        let says_why = line.has(Signal::Reason) || line.has(Signal::Trouble) && !line.has(Signal::Vague);
        line.states_cause()
            && !line.signals.any(&[Signal::Warning, Signal::Logged])
            && (says_why && !is_after_tests && line.indentation() == 0
                || is_last_word(lines, index) && (is_after_tests || self.outage.is_none()))
    }

    fn owns(&self, index: usize) -> bool {
        let line = &self.step.lines()[index];
        let is_about = |finding: &&Finding| {
            collect::repeats(line.message, &finding.signature)
                || finding.test.as_ref().is_some_and(|test| line.line.text.contains(test.short()))
        };
        self.is_held[index]
            || self.findings.iter().any(is_about)
            || self.outage.is_some_and(|first| is_of_outage(line, index > first))
            || self.forms.contains(&likeness::form(line.message))
    }
}

/// Whether it is a tool's own way of telling of the outage. Whatever was to use the download fails after it.
fn is_of_outage(line: &Candidate, comes_after: bool) -> bool {
    let is_known = line.cause().is_some() || line.meanings.has(Meaning::CodingError) && !line.is_about_network();
    match (is_known, comes_after) {
        (true, _) if line.yields_to(Category::Network) || line.yields_to(Category::Runner) => {
            comes_after || line.is_about_network()
        }
        (true, _) => {
            line.category() == Some(Category::Network)
                || comes_after && !line.may_carry_on() && survival::speaks_of_transfer(line)
        }
        (false, true) => true,
        (false, false) => line.is_about_network(),
    }
}
