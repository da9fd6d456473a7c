//! Finds the errors in a step that only follow from an earlier one, or that were trials or tolerated.

use super::candidate::Candidate;
use super::signals::Signal;
use crate::log::Mark;
use crate::model::Category;
use crate::patterns::Meaning;
use crate::patterns::words::IGNORING_ENDINGS;

/// How far after a failure a tool may still be reporting it, and how far back its trials reach.
const REACH: u64 = 80;
const OTHER_WORK: usize = 12;

/// Marks what fails while results are being reported, such as their upload, if the work itself has failed too.
pub fn mark_reporting(candidates: &mut [Candidate]) {
    let mut is_ignored = false;
    for line in &mut *candidates {
        is_ignored |= line.meanings.has(Meaning::SideException);
        line.signals.add_if(Signal::Ignored, is_ignored);
        is_ignored &= !line.has(Signal::Exception);
    }
    let is_secondary = |line: &Candidate| line.has(Signal::Ignored) || line.meanings.has(Meaning::Reporting);
    let (secondary, mut failures): (Vec<usize>, Vec<usize>) =
        (0..candidates.len()).partition(|&index| is_secondary(&candidates[index]));
    failures.retain(|&index| shows_failed_work(&candidates[index]));
    for index in secondary {
        let (line, next) = (&candidates[index], failures.partition_point(|&failure| failure < index));
        let before = failures[..next].last().filter(|&&at| line.line.ordinal - candidates[at].line.ordinal <= REACH);
        // An error after a lost connection is most often the tool giving up on it.
        let after = failures.get(next).filter(|_| !line.is_transient());
        let is_loud = line.is_diagnostic() && !line.has(Signal::Warning);
        // The step went on to other work, so this did not end it.
        let has_gone_on = candidates[index..].iter().filter(|later| later.is_ordinary()).nth(OTHER_WORK).is_some();
        let is_survived = has_gone_on && line.meanings.has(Meaning::Reporting) && !line.is_transient();
        candidates[index].signals.add_if(Signal::Aftermath, is_survived);
        for &failure in before.iter().chain(&after).copied() {
            let is_reported = is_loud && candidates[failure].has(Signal::Exception);
            candidates[failure].signals.add_if(Signal::Reported, is_reported);
            candidates[index].signals.add(Signal::Aftermath);
        }
    }
}

fn shows_failed_work(line: &Candidate) -> bool {
    let is_of_code = matches!(line.category(), Some(Category::Test | Category::Build | Category::Lint));
    let is_unknown_failure =
        line.category().is_none() && (line.has(Signal::Exception) || line.message.contains(" failed!"));
    let is_failure = is_unknown_failure || is_of_code && line.is_alarming();
    is_failure && !line.signals.any(&[Signal::Warning, Signal::KnownNoise, Signal::Passing, Signal::InRecoveredTest])
}

/// Marks the errors of a configuration that went on to succeed: it compiles trial programs, and some must fail.
pub fn mark_probes(candidates: &mut [Candidate]) {
    let mut passed_at = None;
    for candidate in candidates.iter_mut().rev() {
        if candidate.meanings.has(Meaning::ProbesPassed) {
            passed_at = Some(candidate.line.ordinal);
        } else if candidate.line.mark == Mark::Command || candidate.has(Signal::Command) {
            passed_at = None;
        }
        candidate.signals.add_if(Signal::InProbe, passed_at.is_some_and(|at| at - candidate.line.ordinal <= REACH));
    }
}

/// Marks the output of a traced command whose status the script saved and tested, if it then went on to other work and
/// ended there.
pub fn mark_tolerated(candidates: &mut [Candidate]) {
    let traced = |index: usize| candidates[index].line.text.strip_prefix("+ ");
    let commands: Vec<(usize, &str)> = (0..candidates.len()).filter_map(|at| Some((at, traced(at)?))).collect();
    let Some(&(last, ending)) = commands.last() else { return };
    let is_test = |command: &str| matches!(command.split(' ').next(), Some("'['" | "[[" | "test"));
    let is_verdict =
        is_test(ending) || ["exit", "return", "false", "echo"].contains(&ending.split(' ').next().unwrap_or(""));
    if is_verdict || !candidates[last + 1..].iter().any(|line| line.has_substance() && line.is_alarming()) {
        return;
    }
    let saves_failure =
        |command: &str| command.split_once('=').is_some_and(|(_, it)| it.parse().is_ok_and(|it: u8| it > 0));
    let checked = commands.windows(3).filter(|three| saves_failure(three[1].1) && is_test(three[2].1));
    for output in checked.map(|three| three[0].0..three[1].0).collect::<Vec<_>>() {
        candidates[output].iter_mut().for_each(|line| line.signals.add(Signal::Tolerated));
        candidates[..last].iter_mut().for_each(|line| line.signals.add(Signal::Survived));
    }
}

/// Marks the findings of a checker that the script runs with `|| true`, if the step went on to say something else.
pub fn mark_ignored_checks(candidates: &mut [Candidate], script: &[&str]) {
    let is_ignored_finding = |line: &Candidate| {
        let Some(found) = line.matches.first().filter(|_| !line.is_transient()) else { return false };
        // The id `npm/audit` names a command, and `mypy/error` only its tool.
        let command = found.pattern.id.replace('/', " ");
        let tool = command.split(' ').next().unwrap_or_default();
        is_ignored_by(script, &command) || line.may_carry_on() && is_ignored_by(script, tool)
    };
    if !script.iter().any(|line| line.contains("||")) {
        return;
    }
    let found = || candidates.iter().enumerate().filter(|(_, line)| is_ignored_finding(line)).map(|(at, _)| at);
    let Some((first, last)) = found().next().zip(found().next_back()) else { return };
    let is_other_fault = |line: &Candidate| line.states_cause() && line.is_alarming() && !is_ignored_finding(line);
    if candidates[last + 1..].iter().any(is_other_fault) {
        let marked: Vec<usize> =
            (first..=last).filter(|&at| !is_other_fault(&candidates[at]) || candidates[at].cause().is_none()).collect();
        marked.into_iter().for_each(|at| candidates[at].signals.add(Signal::Tolerated));
    }
}

/// Whether the script goes on whatever becomes of each call of a command, as with `curl … || true`.
pub fn is_ignored_by(script: &[&str], command: &str) -> bool {
    let commands = script.iter().flat_map(|line| line.split(';'));
    let mut calls = commands.filter(|call| format!(" {call} ").contains(&format!(" {command} "))).peekable();
    calls.peek().is_some() && calls.all(|call| IGNORING_ENDINGS.ends(call.trim_end()))
}
