//! Which lines of a failed step are alarming, and which of those belong to the problems that were found in it.

use std::collections::{HashMap, HashSet};
use std::ops::RangeInclusive;

use crate::judge::collect;
use crate::judge::diagnose::excerpt;
use crate::judge::identity::likeness;
use crate::judge::rank::{Candidate, Signal, shape, survival};
use crate::judge::steps::RankedStep;
use crate::log::Mark;
use crate::model::{Action, Category, Finding, ProblemKind, TestId};
use crate::patterns::Meaning;
use crate::patterns::words::{COMMONPLACES, COMPLAINTS, FAILED_STATEMENT_OPENINGS, STOPPED_EARLY};

/// How far above its reason a tool may announce a failure.
const HEADLINE: u64 = 6;
const JUST_ABOVE: u64 = 8;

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
            // A formatter calls its findings warnings, and fails all the same.
            if is_warning && line.category() != Some(Category::Lint) { Alarm::Faint } else { Alarm::Plain }
        }
        () if line.message.contains(": note: ") => Alarm::None,
        () if is_warning || line.has(Frame) && !line.has(Exception) => Alarm::None,
        () if line.signals.any(&[KnownSymptom, Wrapper]) || line.has(Vague) && line.is_diagnostic() => Alarm::Verdict,
        () if line.is_diagnostic() && !line.has(Heading) => Alarm::Plain,
        () if line.meanings.has(Meaning::ContinuesReason)
            && line.has(Reason)
            && shape::complains_plainly(line.message) =>
        {
            Alarm::Plain
        }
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
    let (lines, quoted) = (step.lines(), quoted_values(step));
    let counts = |&index: &usize| {
        let line = &lines[index];
        (alarm(line) > Alarm::None || quoted.contains(&index)) && !line.has(Signal::Count) || is_last_word(lines, index)
    };
    (0..lines.len()).filter(counts).collect()
}

/// The lines of diffs, and the statements at which tests failed. Those tell two assertions of one test apart.
pub fn quoted_values(step: &RankedStep) -> HashSet<usize> {
    let lines = step.lines();
    let reports = step.listing.failures.iter().filter(|item| item.test.is_some()).collect::<Vec<_>>();
    let is_in_report = |line: &Candidate| reports.iter().any(|item| item.has_line(line.line.number));
    let first_diff = lines.iter().position(|line| line.has(Signal::DiffHeading) || line.message.starts_with("@@ "));
    let is_statement = |index: usize| {
        let below = lines[index + 1..].iter().find(|it| it.message.contains(char::is_alphanumeric));
        let ends_traceback = index > 0
            && lines[index - 1].message.starts_with("File \"")
            && below.is_some_and(|it| it.has(Signal::Exception));
        lines[index].line.text.trim_start().starts_with("> ") || ends_traceback
    };
    let counts = |&index: &usize| {
        let line = &lines[index];
        let is_changed =
            line.message.starts_with(['+', '-']) && !["+++", "---"].iter().any(|it| line.message.starts_with(it));
        let is_in_diff = excerpt::changed_side(line.message).is_some() && !line.has(Signal::Command);
        first_diff.is_some_and(|first| index > first) && is_changed
            || (is_in_diff || is_statement(index)) && is_in_report(line)
    };
    (0..lines.len()).filter(counts).collect()
}

/// An exit code may be 0, and a count may be of nothing.
fn says_failed(verdict: &Candidate) -> bool {
    let last_word = verdict.message.trim_end_matches(['.', ')']).rsplit(' ').next();
    verdict.has(Signal::Trouble) || last_word.is_some_and(|word| word.parse().is_ok_and(|code: i64| code != 0))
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
    /// From the first failed try to the last, if an outage is among the problems.
    outage: Option<RangeInclusive<usize>>,
}

impl<'s, 'a> Owners<'s, 'a> {
    pub fn of(step: &'s RankedStep<'a>, findings: &'s [Finding]) -> Self {
        let lines = step.lines();
        let findings: Vec<&Finding> =
            findings.iter().filter(|it| it.failure.line.is_none() || step.failed.has(it)).collect();
        let is_of_tests = |layout: &str| step.catalogue.layout(layout).is_some_and(|it| it.kind == ProblemKind::Test);
        // An outage explains a test's message, but not whatever else its report holds.
        let (of_outage, others): (Vec<&Finding>, Vec<_>) =
            findings.iter().partition(|it| it.test.is_some() && it.is_transient());
        // What a failed test printed is its own, though a runner may set it apart from the test's report.
        let has_tests = others.iter().any(|it| it.test.is_some());
        let output = step.failed.step.blocks.iter().filter(|block| has_tests && is_of_tests(&block.layout));
        let mut is_held = vec![false; lines.len()];
        for numbers in others.iter().flat_map(|it| it.passage.clone()).chain(output.flat_map(|block| block.numbers())) {
            let index = |number| lines.partition_point(|line| line.line.number < number);
            is_held[index(*numbers.start())..index(numbers.end() + 1)].fill(true);
        }
        let is_message = |line: &Candidate| {
            let after_place = line.message.split_once(": ").filter(|_| line.has(Signal::Place)).map(|(_, said)| said);
            let opens = |it: &Finding| after_place.is_some_and(|said| it.signature.starts_with(said));
            of_outage.iter().any(|it| collect::repeats(line.message, &it.signature) || opens(it))
        };
        for index in (0..lines.len()).filter(|&at| is_message(&lines[at])) {
            is_held[collect::extent(lines, index)].fill(true);
        }
        let is_source = |line: &Candidate| {
            let is_in = |it: &&Finding| it.passage.iter().any(|numbers| numbers.contains(&line.line.number));
            (FAILED_STATEMENT_OPENINGS.opens(line.line.text.trim_start())
                || line.cause().is_none() && line.indentation() >= 4)
                && of_outage.iter().any(is_in)
        };
        (0..lines.len()).filter(|&index| is_source(&lines[index])).for_each(|index| is_held[index] = true);
        let has_outage = findings.iter().any(|it| it.is_network() || it.category == Category::Runner);
        let tries = (0..lines.len()).filter(|&index| has_outage && lines[index].is_transient());
        for index in tries.clone() {
            is_held[collect::extent(lines, index)].fill(true);
        }
        let held = (0..lines.len()).filter(|&index| is_held[index] && alarm(&lines[index]) > Alarm::None);
        let forms = held.map(|index| likeness::form(lines[index].message)).collect();
        let outage = tries.clone().min().zip(tries.max()).map(|(first, last)| first..=last);
        Self { step, outage, findings, is_held, forms }
    }

    /// The alarming lines that belong to none of them.
    pub fn unexplained(&self) -> Vec<usize> {
        use Signal::{Aftermath, Ignored, InPassingTwin, InProbe, OtherTask, Tolerated};
        let lines = self.step.lines();
        let first_held = self.is_held.iter().position(|&is_held| is_held).map(|index| lines[index].line.ordinal);
        let end_of_tests = collect::end_of_tests(self.step);
        // While tests run, a runner prints their names, which may have any words, and marks those that it goes on to count.
        let is_counted = self.step.listing.last_count.is_some() && self.step.listing.unlisted == 0;
        let first_report = self
            .step
            .listing
            .failures
            .iter()
            .flat_map(|item| &item.blocks)
            .filter(|block| block.lines.len() > 1)
            .map(|block| block.number())
            .min();
        let first_pass = lines.iter().find(|line| line.has(Signal::Passing)).filter(|_| is_counted);
        let progress = first_pass.zip(first_report).map(|(first, end)| first.line.number..end);
        let silent_targets = self.silent_targets();
        let is_open = |&index: &usize| {
            let line = &lines[index];
            let is_after_tests = end_of_tests.is_some_and(|end| line.line.number > end) && !line.is_about_tests();
            let is_progress = progress.as_ref().is_some_and(|it| it.contains(&line.line.number));
            // Go prints what a test logged above its result.
            let is_of_passed_test = line.indentation() > 0
                && line.has(Signal::Place)
                && lines
                    .get(index + 1)
                    .is_some_and(|next| next.has(Signal::Passing) && next.message.starts_with("--- "));
            let is_alarming = match alarm(line) {
                _ if is_of_passed_test => false,
                Alarm::Plain => !(is_progress && line.cause().is_none() && line.message.contains("FAIL")),
                Alarm::Faint | Alarm::Verdict if is_progress => false,
                Alarm::Verdict if is_after_tests => line.is_diagnostic(),
                // A verdict follows its cause.
                Alarm::Verdict => {
                    first_held.is_some_and(|first| line.line.ordinal + HEADLINE < first)
                        && !line.is_about_network()
                        && says_failed(line)
                }
                Alarm::Faint => self.is_complaint(index, is_after_tests),
                Alarm::None => false,
            };
            !line.signals.any(&[OtherTask, InProbe, InPassingTwin, Aftermath, Ignored, Tolerated])
                && (is_alarming && !self.owns(index) || silent_targets.contains(&index))
        };
        (0..lines.len()).filter(is_open).collect()
    }

    /// The targets that failed beyond those that the problems explain, as under `make --keep-going`.
    fn silent_targets(&self) -> HashSet<usize> {
        let lines = self.step.lines();
        // A package that could not be built is never silent, though the error may be that of one which it imports.
        let is_target =
            |&at: &usize| lines[at].meanings.has(Meaning::FailedTarget) && !STOPPED_EARLY.is_in(lines[at].message);
        let explained = self.findings.len().max(lines.iter().filter(|line| line.is_transient()).count());
        // A recursive make tells of one failure at each level, and each level has a name of its own.
        let mut by_level = HashMap::<&str, Vec<usize>>::new();
        for at in (0..lines.len()).filter(is_target) {
            let targets = by_level.entry(lines[at].message.split_whitespace().next().unwrap_or_default()).or_default();
            if targets.iter().all(|&known| lines[known].message != lines[at].message) {
                targets.push(at);
            }
        }
        let has_problem = |from: usize, to: usize| (from..to).any(|at| self.is_held[at] && !is_target(&at));
        let silent = |targets: Vec<usize>| {
            let starts = std::iter::once(0).chain(targets.clone());
            let silent = starts.zip(targets.clone()).filter(|&(from, to)| !has_problem(from, to));
            silent.map(|(_, target)| target).take(targets.len().saturating_sub(explained)).collect::<Vec<_>>()
        };
        by_level.into_values().flat_map(silent).collect()
    }

    /// Whether a line with no mark of an error reads as a check's finding.
    fn is_complaint(&self, index: usize, is_after_tests: bool) -> bool {
        let lines = self.step.lines();
        let line = &lines[index];
        // Programs complain of much that they outlive, so only what is just above a problem is taken for a part of the failure.
        let mut below = (index..lines.len()).take_while(|&at| lines[at].line.ordinal <= line.line.ordinal + JUST_ABOVE);
        let says_why =
            shape::complains_plainly(line.message) && !line.has(Signal::Vague) && below.any(|at| self.is_held[at]);
        line.states_cause()
            && !line.signals.any(&[Signal::Warning, Signal::Logged])
            && (says_why && !is_after_tests && line.indentation() == 0
                || is_last_word(lines, index) && (is_after_tests || self.outage.is_none()))
    }

    fn owns(&self, index: usize) -> bool {
        let line = &self.step.lines()[index];
        // A summary may name a test without its package.
        let opening = TestId::from(line.message.split([' ', ':']).next().unwrap_or_default().to_owned());
        let is_about = |finding: &&Finding| {
            collect::repeats(line.message, &finding.signature)
                || finding.test.as_ref().is_some_and(|test| line.line.text.contains(test.short()))
                || finding.test.as_ref().is_some_and(|test| !opening.is_bare() && test.may_be(&opening))
                // Go fails a test whose subtest has failed.
                || finding.test.as_ref().zip(line.test()).is_some_and(|(test, named)| test.without_case() == &*named && test.contains('/'))
                || finding.host.as_ref().is_some_and(|host| line.cause().is_none() && line.line.text.contains(host))
        };
        self.is_held[index]
            || self.findings.iter().any(is_about)
            || self.outage.as_ref().is_some_and(|tries| is_of_outage(self.step.lines(), index, tries))
            || self.forms.contains(&likeness::form(line.message))
    }
}

/// Whether it is a tool's own way of telling of the outage. Whatever was to use the download fails after it.
fn is_of_outage(lines: &[Candidate], index: usize, tries: &RangeInclusive<usize>) -> bool {
    let (line, first) = (&lines[index], &lines[*tries.start()]);
    let has_begun = index > *tries.start();
    let is_headline = first.line.ordinal.abs_diff(line.line.ordinal) <= HEADLINE && !line.has(Signal::Reason);
    let tells_of_transfer = (has_begun || is_headline) && survival::speaks_of_transfer(line);
    // A client raises one exception of its own from another.
    let library =
        |line: &Candidate| Some(line.message.split_once('.').filter(|_| line.has(Signal::Exception))?.0.to_owned());
    let is_of_client = line.is_about_network() || library(line).is_some_and(|it| Some(it) == library(first));
    match line.cause().map(|found| found.pattern.spec()) {
        Some(_) if line.yields_to(Category::Network) || line.yields_to(Category::Runner) => has_begun || is_of_client,
        Some(spec) if spec.category == Some(Category::Network) => has_begun || spec.action != Some(Action::Fix),
        Some(spec) if is_of_client && spec.category.is_none_or(|it| it == Category::Script) => true,
        Some(_) => has_begun && tells_of_transfer && !line.may_carry_on(),
        None if line.meanings.has(Meaning::CodingError) => is_of_client || has_begun && tells_of_transfer,
        None => {
            is_of_client
                || tells_of_transfer
                || is_headline && alarm(line) < Alarm::Plain
                || index > *tries.end() && !line.may_carry_on() && follows_from(lines, index, tries)
        }
    }
}

/// Whether an error below an outage is tied to it: it gives no reason of its own, misses a file, has the label of the
/// tool that failed, or names something that the outage named.
fn follows_from(lines: &[Candidate], index: usize, tries: &RangeInclusive<usize>) -> bool {
    let line = &lines[index];
    let outage = &lines[tries.start().saturating_sub(HEADLINE as usize)..=*collect::extent(lines, *tries.end()).end()];
    let label = |line: &Candidate| line.line.text[..line.line.text.len() - line.message.len()].trim().to_owned();
    let names = |line: &Candidate| {
        let lower = line.message.to_lowercase();
        let words = lower
            .split(|it: char| !it.is_alphanumeric())
            .filter(|it| it.len() > 3 && !COMMONPLACES.has(it.trim_end_matches('s')));
        words.map(str::to_owned).collect::<HashSet<_>>()
    };
    let own = names(line);
    alarm(line) < Alarm::Plain
        || line.meanings.has(Meaning::MissingOutput)
        || line.has(Signal::ErrorPrefix) && outage.iter().any(|it| label(it) == label(line))
        || own.is_empty()
        || outage.iter().any(|it| !names(it).is_disjoint(&own))
}
