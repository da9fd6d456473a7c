//! Errors that failed nothing: annotations on a job that passed, and what a step or a test recovered from.

use super::rank::Candidate;
use super::steps::find;
use crate::log::{Evidence, Mark};
use crate::model::{Conclusion, Finding, Job, Warning};
use crate::patterns::{Catalogue, layout};

const MOST_RECOVERED_TESTS: usize = 100;

/// `blamed` is the job's first problem.
pub fn of(job: &Job, blamed: Option<&Finding>, catalogue: &Catalogue) -> Vec<Warning> {
    let warning = |message: String, line| Warning {
        message: message.into(),
        job: Some(job.name.clone()),
        file: job.file.clone().map(Into::into),
        line,
        test: None,
    };
    let mut warnings = Vec::new();
    if job.conclusion == Conclusion::Success {
        let errors = job.annotations.iter().filter(|note| note.is_error);
        warnings.extend(errors.map(|note| warning(format!("Passed despite an error: {}", note.message), note.line)));
    }
    let Some(evidence) = &job.evidence else { return warnings };
    if warnings.is_empty() {
        let before = blamed.and_then(|finding| finding.failure.line).unwrap_or(u64::MAX);
        let errors = recovered_errors(evidence, before, catalogue);
        warnings
            .extend(errors.map(|error| warning(format!("Recovered from: {}", error.message), Some(error.line.number))));
    }
    let steps = evidence.steps.iter().filter(|step| layout::may_have_recovered(step, catalogue));
    let logged = steps.flat_map(|step| layout::read(step, catalogue).recovered);
    let logged = logged.filter_map(|item| Some((item.test?, item.message, Some(item.line.number))));
    let cases = evidence.report.iter().flat_map(|report| &report.cases).filter(|case| case.recovered);
    let reported = cases
        .map(|case| (case.name.clone().into(), case.message.clone(), evidence.steps.is_empty().then_some(case.line)));
    for (test, why, line) in logged.chain(reported).take(MOST_RECOVERED_TESTS) {
        let message =
            format!("{test} failed, and then passed on a re-run{}{why}", if why.is_empty() { "" } else { ": " });
        warnings.push(Warning { test: Some(test), ..warning(message, line) });
    }
    warnings.dedup_by(|a, b| a.message == b.message);
    warnings
}

fn recovered_errors<'a>(
    evidence: &'a Evidence,
    before: u64,
    catalogue: &'a Catalogue,
) -> impl Iterator<Item = Candidate<'a>> {
    let steps = evidence.steps.iter().filter(|step| !step.has(Mark::Trailer));
    let earlier = steps.filter(move |step| step.lines.last().is_some_and(|last| last.number < before));
    earlier.filter_map(|step| find::last_error(step, evidence.dialect, catalogue)).filter(Candidate::is_transient)
}
