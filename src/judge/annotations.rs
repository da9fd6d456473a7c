//! Reads a job's annotations, which hold what GitHub says of it from outside: a time limit, a lost runner, fail-fast.

use super::steps::{FailedStep, RankedStep, ending, find};
use super::{Context, collect, diagnose};
use crate::log::{Evidence, Line, Mark, Step};
use crate::model::{Annotation, Basis, Category, Failure, Finding, Job, Location, Nature, ProblemKind};
use crate::patterns::Catalogue;

/// What the error annotations alone come to.
pub fn finding(job: &Job, context: Context) -> Option<Finding> {
    let errors: Vec<_> = job.annotations.iter().filter(|note| note.is_error).collect();
    let found = read(job, &errors, context)?;
    if found.category != Category::Network {
        return Some(found);
    }
    // An action that loses its connection and tries again still leaves its annotation. So where a script or a known
    // fault has failed the job too, the connection is not to blame.
    let (mut others, mut failed_otherwise) = (Vec::new(), false);
    for note in errors {
        if let Some(alone) = read(job, &[note], context).filter(|alone| alone.category != Category::Network) {
            let is_known_fault =
                alone.basis == Basis::Cause && alone.nature == Nature::Lasting && alone.pattern.is_some();
            failed_otherwise |= is_known_fault || Mark::of_error(note.message.as_bytes()) == Mark::Trailer;
            others.push(note);
        }
    }
    if failed_otherwise { read(job, &others, context) } else { Some(found) }
}

fn read(job: &Job, errors: &[&Annotation], context: Context) -> Option<Finding> {
    let mut lines = Vec::new();
    for note in errors {
        for (offset, text) in (0..).zip(note.message.lines()).filter(|(_, text)| !text.trim().is_empty()) {
            let mark = if offset == 0 { Mark::of_error(text.as_bytes()) } else { Mark::ErrorDetail };
            lines.push(Line {
                number: note.line.map_or(0, |line| line + offset),
                ordinal: 0,
                mark,
                text: text.to_owned(),
            });
        }
    }
    // Annotations come in any order, but a trailer ends its step.
    lines.sort_by_key(|line| line.mark == Mark::Trailer);
    (0..).zip(&mut lines).for_each(|(ordinal, line)| line.ordinal = ordinal);
    let step = Step { lines, ..Step::default() };
    step.lines.first()?;

    let failed = FailedStep { step: &step, shown_to_fail: true, result: find::failed_results(job).first().copied() };
    let no_log = Evidence::default();
    let ranked = RankedStep::of(job, &no_log, failed, Context { twin: None, ..context });
    let stated = || collect::passages(&ranked, true).first().map(|passage| diagnose::passage(&ranked, passage, true));
    let mut finding = Finding { passage: Vec::new(), ..ending::of(&ranked, context.siblings).or_else(stated)? };
    let failure = &mut finding.failure;
    failure.line = failure.line.filter(|&line| line > 0);
    failure.excerpt.retain(|shown| shown.line > 0);
    failure.excerpt.sort_by_key(|shown| shown.line);
    failure.context.clone_from(&failure.excerpt);
    let pinned = errors
        .iter()
        .find(|note| note.message.contains(&*failure.message))
        .and_then(|note| location(note, context.catalogue));
    // A problem matcher pins a compiler's or a linter's error to its place, and leaves the place out of the text.
    if pinned.is_some() && finding.category == Category::Script && finding.pattern.is_none() {
        finding.category = Category::Build;
    }
    failure.location = pinned.or(failure.location.take());
    if finding.basis == Basis::Symptom && finding.category == Category::Unknown {
        finding.advice = "The annotations do not say why. Only the job's log can.".into();
    }
    Some(finding)
}

fn location(note: &Annotation, catalogue: &Catalogue) -> Option<Location> {
    let (file, line) = note.location.as_deref()?.rsplit_once(':')?;
    catalogue.paths().location(file, Some(line))
}

/// A tool that reports through annotations leaves their places out of the log. And with no log to read, each error
/// that is pinned to a place is a problem of its own.
pub fn complete(findings: &mut Vec<Finding>, job: &Job, context: Context) {
    let Some(first) = findings.first().filter(|first| !first.basis.is_knock_on()) else { return };
    let has_listing = job.evidence.is_some() && first.kind != ProblemKind::Other;
    for note in job.annotations.iter().filter(|note| note.is_error) {
        let Some(place) = location(note, context.catalogue) else { continue };
        let said = note.message.lines().next().unwrap_or_default().trim();
        let is_it = |finding: &&mut Finding| match &finding.failure.location {
            Some(known) => *known == place,
            None => {
                !said.is_empty() && (finding.failure.message.contains(said) || said.contains(&*finding.failure.message))
            }
        };
        if let Some(finding) = findings.iter_mut().find(is_it) {
            finding.failure.location = Some(place);
        } else if !has_listing && let Some(finding) = read(job, &[note], context) {
            findings.push(Finding { kind: ProblemKind::Diagnostic, ..finding });
        }
    }
}

/// The log has the detail, but only an annotation knows why a job was stopped from outside.
pub fn outranks(annotated: &Finding, logged: &Finding, step_failed: bool) -> bool {
    use Category::{Cancelled, Resource, Runner, Timeout};
    let says_more = annotated.basis == Basis::Cause || annotated.pattern.is_some();
    let from_outside =
        annotated.pattern.is_some() && matches!(annotated.category, Timeout | Runner | Resource | Cancelled);
    match logged.basis {
        Basis::Cause => from_outside && !step_failed,
        Basis::Gate | Basis::Aftermath => false,
        Basis::Symptom if step_failed && logged.category != Timeout => says_more && annotated.category != Cancelled,
        Basis::Symptom | Basis::Cancellation => {
            annotated.pattern.is_some()
                && (from_outside || logged.basis == Basis::Symptom || annotated.category == Category::Workflow)
        }
    }
}

/// The annotation's account, with the log's lines.
pub fn in_place_of(logged: Finding, annotated: Finding) -> Finding {
    let Failure { message, location, .. } = annotated.failure.clone();
    // A cause in the log that the annotation overrules is still to be accounted for.
    let passage = if logged.basis == Basis::Cause { Vec::new() } else { logged.passage };
    Finding { failure: Failure { message, location, ..logged.failure }, passage, ..annotated }
}
