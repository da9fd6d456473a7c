//! Knows a gate, a job that only checks the results of other jobs, by what it did.

use crate::log::{Dialect, Evidence, Line, Mark, Step, StepKind};
use crate::model::CLOSED_BY_OTHER_JOBS;
use crate::patterns::words::{GATE_SUBJECTS, GATE_VERDICTS, IDLE_OPENINGS, LIKELY_GATE_SUBJECTS};
use crate::patterns::{Meaning, Phrases};

/// A script with more output than this has done work of its own.
const BRIEF_LINES: u64 = 80;
/// A gate says which jobs failed in no more than this.
const FEW_LINES: u64 = 30;

#[derive(Clone, Copy, PartialEq)]
pub enum Gate {
    /// It read other jobs' results, or did nothing but say that they failed.
    Certain,
    /// It did no work, but only the other jobs' times can show that it waited for them.
    Likely,
}

/// The line with which ci-triage's own gate ends, if it is the last of a step's output.
pub fn closing_words(lines: &[Line]) -> Option<&Line> {
    lines.iter().rfind(|line| line.mark == Mark::Output).filter(|line| line.text == CLOSED_BY_OTHER_JOBS)
}

/// `step` is the one that failed.
pub fn of(evidence: &Evidence, step: &Step, phrases: &Phrases) -> Option<Gate> {
    let works = |other: &Step| other.kind == StepKind::Script && other.length > BRIEF_LINES;
    if evidence.steps.iter().any(works) || matches!(evidence.dialect, Dialect::GitLab | Dialect::Travis) {
        return None;
    }
    let script: Vec<String> = step.script.iter().map(|line| line.text.trim().to_ascii_lowercase()).collect();
    let only_exits = step.kind == StepKind::Script
        && script.iter().any(|line| line.ends_with("exit 1"))
        && script.iter().all(|line| is_idle(line));
    let output =
        || step.lines.iter().filter(|line| line.mark != Mark::Trailer).map(|line| line.text.to_ascii_lowercase());
    let blames = |is_subject: fn(&str) -> bool| {
        output().any(|line| line.split(|c: char| !c.is_alphabetic()).any(is_subject) && GATE_VERDICTS.is_in(&line))
    };
    let is_only_step =
        evidence.steps.iter().filter(|other| matches!(other.kind, StepKind::Script | StepKind::Action)).count() == 1;
    // The echoed script shows `needs.*.result` already filled in.
    if script.iter().any(|line| holds_result(line))
        || phrases.says(&step.heading, Meaning::Gate)
        || step.length <= FEW_LINES && blames(|word| word == "jobs")
        || only_exits && blames(|word| GATE_SUBJECTS.has(word))
    {
        Some(Gate::Certain)
    } else {
        (only_exits && is_only_step && (output().next().is_none() || blames(|word| LIKELY_GATE_SUBJECTS.has(word))))
            .then_some(Gate::Likely)
    }
}

/// A filled-in result, as in `[ "failure" != "success" ]`, `TESTS: failure` or `"result": "cancelled"`.
fn holds_result(line: &str) -> bool {
    ["failure", "cancelled"].iter().any(|result| {
        line.match_indices(result).any(|(at, _)| {
            let (before, after) = (&line[..at], line[at + result.len()..].trim_start_matches(['"', '\'']).trim_start());
            let compared = after.starts_with("==") || after.starts_with("!=") || after.starts_with("= ");
            let assigned = before.trim_end_matches(['"', '\'', ' ']).ends_with([':', '='])
                && !before.contains([' ']) | before.contains(": ")
                && !before.contains("==")
                && matches!(after, "" | ",");
            compared || assigned
        })
    })
}

fn is_idle(line: &str) -> bool {
    let is_setting = line.split(' ').next().is_some_and(|word| word.ends_with(':'));
    is_setting || IDLE_OPENINGS.opens(line)
}
