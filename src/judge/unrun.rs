//! What a failure left undone inside its own step, of which GitHub's list of steps says nothing.
//!
//! An earlier failure cannot show it, having stopped at the same place. The script and a passing log can.

use std::collections::HashSet;

use wildmatch::WildMatch;

use super::account::LEAST_SHARE_OF_TESTS;
use super::identity::likeness;
use super::steps::{FailedStep, find};
use crate::log::{Evidence, Mark, Step, StepKind};
use crate::model::{Conclusion, Finding, Job, Masked, Unrun};
use crate::patterns::Catalogue;
use crate::patterns::words::{
    self, AFTER_TESTS_FOUND, BEFORE_TESTS_FOUND, OUTPUT_COMMANDS, SET_UP_COMMANDS, SIGN_OFFS, STOPPED_EARLY,
    STOPPING_FLAGS, SUITE_COUNTS, SUITE_FILES, SUITE_STOPS, TEST_COMMANDS, TEST_RESULTS, WORK_OPENINGS,
};
use crate::script::{self, Call};

/// A command is known by its first few words. The rest are its arguments.
const NAMING_WORDS: usize = 5;

/// For each step that has one of `findings`, its name and what it left undone. `passing` is a log of the same job,
/// and `added` are the files that the change adds.
pub fn in_steps(
    job: &Job,
    findings: &[&Finding],
    passing: Option<&Evidence>,
    added: &[Masked],
    catalogue: &Catalogue,
) -> Vec<(Masked, Unrun)> {
    let Some(log) = &job.evidence else { return Vec::new() };
    let failed = find::failed_steps(job, log, catalogue);
    let of_step = |&step: &FailedStep| {
        // What only a JUnit report or an annotation names has no line.
        let is_own = |it: &&Finding| it.failure.line.is_none_or(|line| step.spans(line)) || failed.len() == 1;
        let own: Vec<&Finding> = findings.iter().copied().filter(is_own).collect();
        let name = own.first()?.failure.step.clone().unwrap_or_else(|| step.step.heading.as_str().into());
        let passed = passing.and_then(|passing| namesake(step.step, log, passing));
        let case = Case { step: step.step, findings: own, passed, added, catalogue };
        let in_action = || passing.zip(passed).filter(|&passing| lacks_later_steps(job, (log, step.step), passing));
        Some((name, case.unrun().or_else(|| in_action().map(|_| Unrun::LaterSteps))?))
    };
    failed.iter().filter_map(of_step).collect()
}

/// Whether a runner of the job gave up after a suite, so that no earlier log can show what a new one would have done.
pub fn stops_between_suites(job: &Job) -> bool {
    job.evidence.iter().flat_map(|log| &log.steps).any(stops_after_suite)
}

fn stops_after_suite(step: &Step) -> bool {
    let says = |words: &words::Words| step.kept_lines().any(|line| words.is_in(&line.text));
    says(&SUITE_STOPS) && !says(&SUITE_COUNTS)
}

/// How many more steps ran tests in `passing` than in the job.
pub fn test_steps(job: &Job, passing: &Evidence, catalogue: &Catalogue) -> usize {
    let count = |log: &Evidence| log.steps.iter().filter(|step| catalogue.tests_run(step).is_some()).count();
    count(passing).saturating_sub(job.evidence.as_ref().map_or(0, count))
}

/// Whether a job ran its tests to their end, and about as many as in an `earlier` log.
pub fn ran_all_tests(log: &Evidence, earlier: &Evidence, catalogue: &Catalogue) -> bool {
    let count = |log| catalogue.tests_run_in(log);
    let has_stopped = |step: &Step| {
        let case = Case { step, findings: Vec::new(), passed: None, added: &[], catalogue };
        case.stopped(&case.calls()).is_some() || stops_after_suite(step)
    };
    count(log).zip(count(earlier)).is_some_and(|(now, before)| now as f64 >= LEAST_SHARE_OF_TESTS * before as f64)
        && !log.steps.iter().filter(|step| step.is_marked()).any(has_stopped)
}

struct Case<'a> {
    step: &'a Step,
    findings: Vec<&'a Finding>,
    /// The same step when it passed.
    passed: Option<&'a Step>,
    added: &'a [Masked],
    catalogue: &'a Catalogue,
}

impl Case<'_> {
    fn calls(&self) -> Vec<Call> {
        let mut calls = Vec::new();
        if self.step.kind == StepKind::Script {
            calls = script::of_step(self.step, self.catalogue.paths());
            calls.retain(|call| !OUTPUT_COMMANDS.has(program(call)));
        }
        calls
    }

    fn unrun(&self) -> Option<Unrun> {
        let calls = self.calls();
        self.stopped(&calls)
            .map(Unrun::Stopped)
            .or_else(|| self.unreached_command(&calls).map(Unrun::LastCommand))
            .or_else(|| self.too_few_tests())
            .or_else(|| self.unreported_tests())
            .or_else(|| self.unreached_suite().map(Unrun::NewSuite))
            .or_else(|| self.unreached_output().map(Unrun::LaterOutput))
    }

    fn has_only_tests(&self) -> bool {
        self.findings.iter().all(|it| it.test.is_some())
    }

    fn tests_when_passing(&self) -> Option<u64> {
        self.catalogue.tests_run(self.passed?)
    }

    fn stopped(&self, calls: &[Call]) -> Option<String> {
        let in_passing = self.passed.map(forms).unwrap_or_default();
        let texts = self.step.kept_lines().map(|line| line.text.trim());
        let said = texts.filter(|text| STOPPED_EARLY.is_in(text)).find(|it| !in_passing.contains(&likeness::form(it)));
        let mut words = calls.iter().flat_map(|call| &call.words).map(|word| &*word.text);
        let stops = |word: &&str| {
            let (flag, value) = word.split_once('=').unwrap_or((word, ""));
            STOPPING_FLAGS.has(flag) && !["0", "false"].contains(&value)
        };
        said.or_else(|| words.find(stops)).map(str::to_owned)
    }

    /// A script ends at the command that fails, so that must be its last.
    fn unreached_command(&self, calls: &[Call]) -> Option<String> {
        let (last, earlier) = calls.split_last().filter(|(_, earlier)| !earlier.is_empty())?;
        let is_the_failed_one = if self.has_only_tests() {
            let mut working = earlier.iter().filter(|call| !names(call).any(|word| SET_UP_COMMANDS.has(word)));
            // The count of tests tells whether each call of one runner was made.
            let is_counted = |call: &Call| program(call) == program(last) && self.tests_when_passing().is_some();
            working.clone().next().is_none()
                || runs_tests(last) && working.all(|call| !runs_tests(call) || is_counted(call))
        } else {
            let runs = |call: &Call, linter: &str| names(call).any(|word| word == linter);
            let is_only_last = |linter: &str| runs(last, linter) && !earlier.iter().any(|call| runs(call, linter));
            self.findings.iter().all(|it| it.linter.as_deref().is_some_and(is_only_last))
        };
        (!is_the_failed_one).then(|| names(last).collect::<Vec<_>>().join(" "))
    }

    fn too_few_tests(&self) -> Option<Unrun> {
        match (self.catalogue.tests_run(self.step), self.tests_when_passing()) {
            (Some(now), Some(passing)) => (now < passing).then_some(Unrun::FewerTests { now, passing }),
            (None, Some(_)) => Some(Unrun::NoEnd),
            (None, None) if self.passed.is_none() && self.has_only_tests() => Some(Unrun::NoEnd),
            _ => None,
        }
    }

    /// A step that lacks results when it passes too runs a share of its tests.
    fn unreported_tests(&self) -> Option<Unrun> {
        let shortfall = |step: &Step| {
            let (mut found, mut reported) = (0, 0);
            for line in &step.lines {
                let words: Vec<&str> = words::of(&line.text).collect();
                let numbers = words.iter().enumerate().filter_map(|(at, it)| Some((at, it.parse::<u32>().ok()?)));
                for (at, number) in numbers {
                    let Some(after) = words.get(at + 1) else { continue };
                    if at > 0 && BEFORE_TESTS_FOUND.has(words[at - 1]) && AFTER_TESTS_FOUND.has(after) {
                        found += u64::from(number);
                    } else if TEST_RESULTS.has(after) && self.catalogue.is_tally(&line.text) {
                        reported += u64::from(number);
                    }
                }
            }
            (reported < found).then_some(Unrun::Unreported { found, reported })
        };
        shortfall(self.step).filter(|_| self.passed.and_then(shortfall).is_none())
    }

    /// Each package may have a suite of one name, so the log must name it more often than the passing one did.
    fn unreached_suite(&self) -> Option<String> {
        if !stops_after_suite(self.step) {
            return None;
        }
        let times = |step: &Step, suite: &str| {
            let begun = step.lines.iter().map(|line| line.text.trim().replace('\\', "/"));
            begun.filter(|text| WORK_OPENINGS.opens(text) && text.split(' ').any(|word| word == suite)).count()
        };
        let suites: Vec<(&Masked, String)> = self.added.iter().filter_map(|it| Some((it, suite_of(it)?))).collect();
        let is_unreached = |suite: &str| {
            let new = suites.iter().filter(|(_, other)| other == suite).count();
            times(self.step, suite) < new + self.passed.map_or(0, |passed| times(passed, suite))
        };
        suites.iter().find(|(_, suite)| is_unreached(suite)).map(|(path, _)| path.to_string())
    }

    /// The last piece of work that the passing step began, or what it printed after its tests.
    fn unreached_output(&self) -> Option<String> {
        let (passed, own) = (self.passed?, forms(self.step));
        let texts = || passed.lines.iter().filter(|line| line.mark != Mark::Warning).map(|line| line.text.trim());
        let opening = |text: &str| text.split(' ').take(3).collect::<Vec<_>>().join(" ");
        let was_begun = |work: &str| {
            own.contains(&likeness::form(work))
                || !work.starts_with(['+', '$'])
                    && self.step.kept_lines().any(|line| opening(line.text.trim()) == opening(work))
        };
        let last_work = texts().rfind(|text| WORK_OPENINGS.opens(text)).filter(|work| !was_begun(work));
        let is_more = |text: &&str| {
            text.contains(char::is_alphabetic)
                && !SIGN_OFFS.is_in(&format!("^{text}$"))
                && !own.contains(&likeness::form(text))
        };
        let after_tests = || {
            self.tests_when_passing()?;
            texts().rev().take_while(|text| !self.catalogue.is_tally(text)).filter(is_more).last()
        };
        last_work.or_else(after_tests).map(str::to_owned)
    }
}

/// The path from its package's folder, if the file is a suite of its own.
fn suite_of(path: &str) -> Option<String> {
    let parts: Vec<&str> = path.split('/').collect();
    SUITE_FILES.list.iter().find_map(|pattern| {
        let end = &parts[parts.len().checked_sub(pattern.split('/').count())?..];
        pattern.split('/').zip(end).all(|(wanted, part)| WildMatch::new(wanted).matches(part)).then(|| end.join("/"))
    })
}

fn forms(step: &Step) -> HashSet<String> {
    step.kept_lines().map(|line| likeness::form(line.text.trim())).collect()
}

fn names(call: &Call) -> impl Iterator<Item = &str> {
    call.words.iter().take(NAMING_WORDS).map(|word| word.text.as_str())
}

fn program(call: &Call) -> &str {
    names(call).next().and_then(|path| path.rsplit('/').next()).unwrap_or_default()
}

fn runs_tests(call: &Call) -> bool {
    let is_of_tests = |word: &str| word.split([':', '-', '_']).next().is_some_and(|it| TEST_COMMANDS.has(it));
    program(call).contains("test") || is_of_tests(program(call)) || names(call).any(is_of_tests)
}

/// The step with the same command. If the command holds a value that varies, the one at the same place.
fn namesake<'p>(step: &Step, log: &Evidence, passing: &'p Evidence) -> Option<&'p Step> {
    let place = log.steps.iter().position(|other| std::ptr::eq(other, step))?;
    let is_alike = |other: &&Step| (other.kind, &other.heading) == (step.kind, &step.heading);
    let turn = log.steps[..place].iter().filter(is_alike).count();
    let begins_alike = |other: &&Step| other.heading.split(' ').next() == step.heading.split(' ').next();
    passing.steps.iter().filter(is_alike).nth(turn).or_else(|| passing.steps.get(place).filter(begins_alike))
}

/// Whether the passing log has more steps after this one than ran here, or are listed as skipped.
fn lacks_later_steps(job: &Job, failed: (&Evidence, &Step), passing: (&Evidence, &Step)) -> bool {
    let after = |(log, step): (&Evidence, &Step)| {
        let later = log.steps.iter().skip_while(|other| !std::ptr::eq(*other, step)).skip(1);
        later.take_while(|other| other.kind != StepKind::CleanUp).count()
    };
    let later = job.steps.iter().skip_while(|step| !step.conclusion.is_red());
    let skipped = later.filter(|step| step.conclusion == Conclusion::Skipped && !step.name.starts_with("Post "));
    after(passing) > after(failed) + skipped.count()
}
