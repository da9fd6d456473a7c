//! Diagnoses a passage that the ranker found.

use super::{category, doubt, excerpt, host, outside_fault, place, statement, tool_of};
use crate::judge::collect::Lines;
use crate::judge::identity::likeness;
use crate::judge::rank::{Candidate, Signal, failed_tests};
use crate::judge::steps::{LIKELY, RankedStep};
use crate::log::Mark;
use crate::model::{Basis, Category, Confidence, Doubt, Failure, Finding, Nature, ProblemKind};
use crate::title;

const SURE: f32 = 8.0;
/// How far a line must be ahead of its best rival for high confidence, with a pattern and without.
const CLEAR_LEAD: f32 = 2.5;
const WIDE_LEAD: f32 = 4.5;
const RECENT_LINES: u64 = 40;

pub fn finding(step: &RankedStep, passage: &Lines, is_first: bool) -> Finding {
    let (lines, best) = (step.lines(), passage.best);
    let detail = |index| failed_tests::detail(lines, index, step.catalogue).unwrap_or(index);
    let own: Vec<&Candidate> = passage.own.iter().map(|&index| &lines[index]).collect();
    let assertion = own.iter().copied().find(|line| line.has(Signal::Exception) && line.is_staged());
    let said = assertion.unwrap_or(&lines[detail(passage.cause)]);
    let outside = passage.test.as_ref().and_then(|_| outside_fault(&own, said.message, true));
    let index = outside.and_then(|line| step.ranking.index_of(line.line.number)).unwrap_or(passage.cause);
    let (cause, pointed) = (&lines[index], detail(index));

    let mut category = category::of(step, index, passage.test.is_some());
    let mut confidence = if is_first { confidence(step, best, index) } else { Confidence::Medium };
    let spec = cause.cause().map(|found| found.pattern.spec());
    let stated = spec.filter(|spec| spec.category.is_none_or(|own| own == category)).and_then(|spec| spec.action());
    let mut nature = stated.map_or(Nature::usual(category), Nature::stated);
    let doubt = match &passage.test {
        Some(test) if nature == Nature::Transient && !doubt::fails_test(cause, test, said, lines) => {
            category = Category::Test;
            Some(Doubt::TestsFailed)
        }
        test if nature == Nature::Transient => doubt::about_retry(step, cause, test.is_some()),
        _ => doubt::about_fix(step, cause, category, confidence),
    };
    nature = doubt.map_or(nature, Nature::Doubtful);
    let grounds = doubt.and_then(Doubt::grounds);
    if grounds.is_some() {
        confidence = confidence.min(Confidence::Medium);
    }

    // A symptom's advice gives both readings of it.
    let advised = cause.cause().or(cause.matches.first().filter(|found| found.pattern.spec().advice.is_some()));
    let advised_spec = advised.map(|found| found.pattern.spec());
    let filled = |template: Option<&String>| Some(advised?.fill(template?));
    let location = |index| place::of_line(lines, index, step.catalogue.paths());
    let location = location(index).or_else(|| location(pointed));
    let is_diagnostic = matches!(category, Category::Build | Category::Lint) && location.is_some();
    let test = passage.test.clone().filter(|_| !is_diagnostic);
    let diff = own.iter().filter(|_| test.is_some()).filter_map(|line| excerpt::changed_side(line.message));
    let finding = Finding {
        kind: match () {
            () if test.is_some() => ProblemKind::Test,
            () if is_diagnostic => ProblemKind::Diagnostic,
            () => ProblemKind::Other,
        },
        title: match &test {
            Some(test) => {
                title::of_test(test, &statement::of_test(step, &own, &lines[pointed], test), step.catalogue.paths())
            }
            None => statement::title(step, lines, pointed, advised, location.as_ref()),
        },
        category,
        nature,
        confidence,
        basis: if cause.states_cause() { Basis::Cause } else { Basis::Symptom },
        pattern: cause.cause().map(|found| found.pattern.id.to_string()),
        reason: grounds.map_or_else(|| reason(step, best, index), str::to_owned),
        advice: filled(advised_spec.and_then(|spec| spec.advice.as_ref()).filter(|_| grounds.is_none()))
            .unwrap_or_else(|| doubt.map_or("", Doubt::advice).to_owned()),
        issue: advised_spec.and_then(|spec| spec.issue.clone()),
        signature: signature(lines, index),
        host: host::named_in(&cause.line.text),
        linter: cause
            .cause()
            .filter(|_| cause.category() == Some(Category::Lint))
            .map(|found| tool_of(&found.pattern.id)),
        follows_job: spec.is_some_and(|spec| spec.follows_job),
        failure: Failure {
            message: likeness::message(lines[pointed].message, diff).into(),
            location,
            excerpt: match is_first {
                true => excerpt::around(&step.ranking, [index, pointed], confidence == Confidence::High),
                false => excerpt::own_lines(&step.ranking, [index, pointed]),
            },
            context: if is_first { excerpt::context(step.failed.lines(), index) } else { Vec::new() },
            ..step.failure_at(Some(lines[pointed].line.number))
        },
        test,
        ..Finding::default()
    };
    with_heading_completed(step, index, finding)
}

fn confidence(step: &RankedStep, best: usize, cause: usize) -> Confidence {
    let (ranking, score, cause) = (&step.ranking, step.lines()[best].score(), &step.lines()[cause]);
    let is_flaky_test = cause.is_transient() && !ranking.tests.is_empty() && !cause.has(Signal::OwnPattern);
    let lead = score - ranking.rival_of(best).map_or(0.0, Candidate::score);
    let is_sure = if cause.has(Signal::KnownCause) {
        score >= SURE && (lead >= CLEAR_LEAD || cause.has(Signal::OwnPattern))
    } else {
        score >= LIKELY && lead >= WIDE_LEAD && ranking.lead_of(best) >= CLEAR_LEAD && !cause.has(Signal::Vague)
    };
    // Most faults end a step at once, so one from long before its end may have been survived.
    let is_timely = cause.may_carry_on() || cause.distance <= RECENT_LINES || cause.is_transient();
    if is_sure && is_timely && !is_flaky_test {
        Confidence::High
    } else if score >= LIKELY {
        Confidence::Medium
    } else {
        Confidence::Low
    }
}

fn reason(step: &RankedStep, best: usize, cause: usize) -> String {
    if best != cause {
        return format!("The error on line {} follows from this one.", step.lines()[best].line.number);
    }
    let mut reasons: Vec<Signal> = step.lines()[cause].signals.iter().filter(|signal| signal.weight() > 0.0).collect();
    reasons.sort_by(|a, b| b.weight().total_cmp(&a.weight()));
    match reasons[..] {
        [] => "The line is only a guess, from its place near the step's end.".to_owned(),
        [only] => format!("The line {}.", only.label()),
        [first, second, ..] => format!("The line {} and {}.", first.label(), second.label()),
    }
}

/// The message, with the next line where the message only introduces it.
fn signature(lines: &[Candidate], index: usize) -> String {
    let cause = &lines[index];
    let next = lines.get(index + 1).filter(|next| next.line.mark != Mark::Trailer);
    match next.filter(|_| cause.message.ends_with(':') && !cause.has(Signal::InFailedTest)) {
        Some(next) => format!("{} {}", cause.message, next.message),
        None => cause.message.to_owned(),
    }
}

/// A line that is only a file's path says nothing. That is the place, and what is indented under it is the message.
fn with_heading_completed(step: &RankedStep, index: usize, finding: Finding) -> Finding {
    let heading = &step.lines()[index];
    if finding.pattern.is_some() || !place::is_path(heading.message) {
        return finding;
    }
    let is_under = |&(number, line): &(u64, &Candidate)| {
        line.line.number == number
            && line.indentation() > heading.indentation()
            && !line.message.is_empty()
            && !line.has(Signal::Frame)
            && !place::is_path(line.message)
    };
    let under = (heading.line.number + 1..).zip(&step.lines()[index + 1..]).take_while(is_under);
    let text = under.map(|(_, line)| line.message).collect::<Vec<_>>().join(" ");
    if text.is_empty() {
        return finding;
    }
    let location = step.catalogue.paths().location(heading.message, None);
    let is_diagnostic = matches!(finding.category, Category::Build | Category::Lint) && location.is_some();
    Finding {
        kind: if is_diagnostic { ProblemKind::Diagnostic } else { finding.kind },
        title: title::of(
            &title::Parts { said: &text, location: location.as_ref(), ..Default::default() },
            step.catalogue.paths(),
        ),
        basis: Basis::Cause,
        failure: Failure { message: likeness::message(&text, []).into(), location, ..finding.failure },
        signature: text,
        ..finding
    }
}
