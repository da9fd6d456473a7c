//! What can be said of a job whose log names no cause: it was cancelled, it is a gate, or it left only an exit code.

use super::gate::{self, Gate};
use super::timing::limit_reached;
use super::{RankedStep, Siblings};
use crate::judge::diagnose::excerpt;
use crate::judge::rank::Signal;
use crate::log::{Evidence, Line, Mark, Step, gitlab};
use crate::model::{Basis, Category, Confidence, Doubt, Failure, Finding, Nature, clipped};
use crate::patterns::Catalogue;
use crate::patterns::words::SETTINGS;
use crate::title;

/// How much of a check's own words identify it.
const CHECK_CHARS: usize = 120;

/// An answer that rests on how the job ended, not on a diagnostic.
pub struct Ending {
    pub basis: Basis,
    pub category: Category,
    pub title: String,
    pub reason: &'static str,
    pub advice: String,
}

impl Ending {
    /// Keeps the evidence of a vaguer finding, but not a message that was only its title.
    pub fn in_place_of(self, mut vague: Finding) -> Finding {
        if vague.failure.message == vague.signature {
            vague.failure.message = Default::default();
        }
        self.finding(vague.failure)
    }

    pub fn finding(self, mut failure: Failure) -> Finding {
        if failure.message.is_empty() {
            failure.message = self.title.as_str().into();
        }
        Finding {
            category: self.category,
            nature: if self.basis == Basis::Symptom {
                Nature::Doubtful(Doubt::NoCause)
            } else {
                Nature::usual(self.category)
            },
            confidence: if self.category == Category::Unknown && self.basis != Basis::Gate {
                Confidence::Low
            } else {
                Confidence::Medium
            },
            basis: self.basis,
            reason: self.reason.into(),
            advice: self.advice,
            title: title::of_sentence(&self.title),
            signature: self.title,
            failure,
            ..Finding::default()
        }
    }
}

/// How the step ended, if that says more than its best line does.
pub fn of(step: &RankedStep, siblings: &Siblings) -> Option<Finding> {
    let (output, lines) = (step.failed.step, step.failed.lines());
    let best = step.best().map(|best| &step.lines()[best]);
    let has = |signal| best.is_some_and(|best| best.has(signal));
    let best_line = best.map(|best| best.line);
    let cancellation = lines.iter().rfind(|line| is_cancellation(line));
    if let Some(line) = cancellation.filter(|_| !has(Signal::RunnerVerdict) && !output.has(Mark::Trailer)) {
        let by_fail_fast = output.failed_at.is_some_and(|stopped| siblings.may_have_stopped(step.job, stopped));
        let limit = limit_reached(step.evidence, output).filter(|_| !by_fail_fast);
        return Some(at_line(step, limit.map_or_else(cancelled, |_| timed_out(limit)), Some(line)));
    }
    if let Some(line) = gate::closing_words(lines) {
        return Some(at_line(step, gate(), Some(line)));
    }
    if !has(Signal::KnownCause)
        && let Some(kind) = gate::of(step.evidence, output, step.catalogue.phrases())
    {
        let exit = output.script.iter().rfind(|line| line.text.trim_end().ends_with("exit 1"));
        let ending = if kind == Gate::Certain || siblings.were_red_before(step.job) { gate() } else { no_gate() };
        return Some(at_line(step, ending, best_line.or(exit).or(output.script.first()).or(lines.last())));
    }
    if !has(Signal::KnownCause) && is_runners_fault(output) {
        return Some(at_line(step, runners_fault(output), best_line.or(lines.last())));
    }
    match (best, step.trailer().map(|line| exited(line, step.catalogue))) {
        // A killed process says nothing, so an ordinary line before it is only where it stopped.
        (Some(best), Some(code))
            if code.category != Category::Unknown
                && !best.is_diagnostic()
                && !(code.category == Category::Script && has(Signal::Reason)) =>
        {
            Some(at_line(step, code, step.trailer()))
        }
        (Some(_), _) => None,
        (None, Some(code)) => Some(at_line(step, code, step.trailer())),
        (None, None) => Some(at_line(step, unexplained(Some(step.evidence)), None)),
    }
}

fn at_line(step: &RankedStep, ending: Ending, line: Option<&Line>) -> Finding {
    let lines = step.failed.lines();
    let is_before = |other: &Line| line.is_none_or(|line| line.mark == Mark::Command || other.number <= line.number);
    let lines = &lines[..lines.partition_point(is_before)];
    let mut shown = excerpt::ending(lines);
    if let Some(line) = line.filter(|line| shown.iter().all(|other| other.line != line.number)) {
        shown.insert(0, excerpt::shown_line(line));
    }
    let failure = Failure {
        message: line.map(|line| line.text.trim().into()).unwrap_or_default(),
        excerpt: shown,
        context: excerpt::context(lines, lines.len()),
        ..step.failure_at(line.map(|line| line.number))
    };
    Finding { passage: line.map(|line| line.number..=line.number).into_iter().collect(), ..ending.finding(failure) }
}

pub fn is_cancellation(line: &Line) -> bool {
    let text = line.text.trim();
    let text = text.strip_prefix("Error: ").or(Some(text).filter(|_| line.mark == Mark::Error));
    matches!(text, Some("The operation was canceled." | "A task was canceled."))
}

pub fn cancelled() -> Ending {
    Ending {
        basis: Basis::Cancellation,
        category: Category::Cancelled,
        title: "The job was cancelled".into(),
        reason: "It was stopped from outside and shows no failure of its own.",
        advice: "Fail-fast, a newer run or a person stopped it. Its work is untested until it runs again.".into(),
    }
}

pub fn timed_out(limit: Option<i64>) -> Ending {
    let title = limit.map_or("The job ran past its time limit".into(), |minutes| {
        format!("The job was stopped after {minutes} minutes, likely its time limit")
    });
    Ending {
        basis: Basis::Symptom,
        category: Category::Timeout,
        title,
        reason: if limit.is_some() {
            "It was cancelled just as a round number of minutes was up."
        } else {
            "GitHub says that it timed out."
        },
        advice:
            "The last lines show what was running. If it hung, fix that; if it is only slow, raise timeout-minutes."
                .into(),
    }
}

/// A stage that runs none of the job's commands failed, and names nothing that the repository sets.
fn is_runners_fault(step: &Step) -> bool {
    let names_setting = |line: &Line| {
        let lower = line.text.to_ascii_lowercase();
        !lower.starts_with("skipping ") && SETTINGS.is_in(&lower)
    };
    let runs_hook = |line: &Line| line.mark == Mark::Command && !line.text.starts_with("$ eval ");
    gitlab::is_runners_stage(step)
        && step.has(Mark::Trailer)
        && !step.lines.iter().any(|line| names_setting(line) || runs_hook(line))
}

fn runners_fault(step: &Step) -> Ending {
    Ending {
        basis: Basis::Symptom,
        category: Category::Runner,
        title: format!("The runner failed at \"{}\"", step.heading),
        reason: "None of the job's own commands run in this stage.",
        advice: "Retry. If it fails there again, tell the runner's owner.".into(),
    }
}

fn gate() -> Ending {
    Ending {
        basis: Basis::Gate,
        category: Category::Unknown,
        title: "A job that this one waits for did not pass".into(),
        reason: "This job only checks the results of other jobs.",
        advice: "Look at the jobs that it needs; it turns green when they do.".into(),
    }
}

/// For a job that looked like a gate, but did not wait for any that failed.
fn no_gate() -> Ending {
    Ending {
        basis: Basis::Symptom,
        category: Category::Unknown,
        title: "The job failed on purpose, with no stated cause".into(),
        reason: "It did no work of its own, and nothing shows that it waited for a job that failed.",
        advice: "Read the step's `if:` condition in the workflow file.".into(),
    }
}

pub fn exit_code(trailer: &Line) -> Option<i64> {
    trailer.text.split(' ').rev().find_map(|word| word.trim_end_matches('.').parse().ok())
}

/// What an exit code alone says.
fn exited(trailer: &Line, catalogue: &Catalogue) -> Ending {
    const UNKNOWN: &str = "Make the step print each command as it runs, or open the whole log.";
    let code = exit_code(trailer);
    let known = code.and_then(|code| catalogue.exit_code(code));
    // Windows' status codes are documented in hexadecimal.
    let code =
        code.map(
            |code| if code as u32 >> 30 == 3 && code != -1 { format!("0x{:X}", code as u32) } else { code.to_string() },
        );
    Ending {
        basis: Basis::Symptom,
        category: known.map_or(Category::Unknown, |known| known.category),
        title: match (code, known) {
            (Some(code), Some(known)) => format!("Exit code {code}: {}", known.meaning),
            (Some(code), None) => format!("Exit code {code}, with no stated cause"),
            (None, _) => "The job failed with no stated cause".into(),
        },
        reason: "Nothing that was read says more than the exit code.",
        advice: known.map_or(UNKNOWN, |known| &known.advice).into(),
    }
}

/// For another app's check, which has no log.
pub fn stated_by_check(words: &str) -> Ending {
    Ending {
        basis: Basis::Symptom,
        category: Category::Unknown,
        title: clipped(words, CHECK_CHARS),
        reason: "The check says no more than this.",
        advice: "Open the check's page.".into(),
    }
}

pub fn unexplained(evidence: Option<&Evidence>) -> Ending {
    let (title, reason) = match evidence {
        None => ("The job failed with no stated cause", "There is no log, and no annotation says why."),
        Some(log) if log.has_start && !log.has_end => {
            ("The log stops before the job does", "It is cut short, and what there is shows no failure.")
        }
        Some(_) => ("No cause was found in the log", "No line in it reads as an error."),
    };
    Ending {
        basis: Basis::Symptom,
        category: Category::Unknown,
        title: title.into(),
        reason,
        advice: "Open the job's page, or pass its whole log.".into(),
    }
}
