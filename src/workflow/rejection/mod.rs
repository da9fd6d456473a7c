//! GitHub's own "Invalid workflow file" message, as findings: one for each fault, at the line that its text gives.

mod remedy;
mod split;

use super::finding;
use crate::model::{Category, Confidence, Failure, Finding, Job, WORKFLOWS_FOLDER};
use split::Stated;

/// One of these opens each form of the message.
const OPENINGS: [&str; 4] =
    ["Invalid workflow file", "The workflow is not valid.", "error parsing called workflow", split::YAML_ERROR];

/// The faults that GitHub stated in a job's annotations, or in the lines of its log taken for the cause.
pub fn stated_faults(job: &Job, cause: &Finding) -> Vec<Finding> {
    let annotations = job.annotations.iter().filter(|annotation| annotation.is_error && opens(&annotation.message));
    let mut stated: Vec<Stated> = annotations
        .flat_map(|annotation| {
            let pin = annotation.location.as_deref().map(|location| location.replacen(':', "#L", 1));
            split::faults(&annotation.message, pin.as_deref().unwrap_or(&job.name))
        })
        .collect();
    if stated.is_empty() && cause.category == Category::Workflow {
        stated = split::faults(&in_log(&cause.failure), "");
    }
    stated.into_iter().map(|fault| as_finding(fault, &cause.failure)).collect()
}

fn opens(text: &str) -> bool {
    OPENINGS.iter().any(|opening| text.contains(opening))
}

/// The message's lines around the cause, without the log's own.
fn in_log(failure: &Failure) -> String {
    let goes_on = |text: &str| {
        let text = text.trim();
        text.is_empty()
            || text.starts_with(['"', '-', ':'])
            || text.contains("(Line: ")
            || text.contains(WORKFLOWS_FOLDER)
    };
    let lines = if failure.context.is_empty() { &failure.excerpt } else { &failure.context };
    let mut runs = lines.chunk_by(|one, next| {
        let is_heading = one.text.trim().starts_with(OPENINGS[0]) && one.text.contains("#L");
        is_heading || [one, next].iter().all(|line| opens(&line.text) || goes_on(&line.text))
    });
    let run = runs.find(|run| run.iter().any(|line| Some(line.line) == failure.line)).unwrap_or_default();
    let text = run.iter().map(|line| line.text.as_str()).collect::<Vec<_>>().join("\n");
    if opens(&text) { text } else { String::new() }
}

fn as_finding(fault: Stated, origin: &Failure) -> Finding {
    let is_vague = fault.message.starts_with(split::YAML_ERROR);
    let reason = match is_vague {
        true => "GitHub rejected the workflow and gives no reason. The slip may be above the line that it names.",
        false => "GitHub rejected the workflow with this message.",
    };
    let failure = Failure {
        job: origin.job.clone(),
        url: origin.url.clone(),
        job_id: origin.job_id,
        file: fault.path.map(Into::into),
        line: fault.line,
        fix: Some(remedy::of(&fault.message)),
        message: fault.message.into(),
        ..Failure::default()
    };
    let confidence = if is_vague { Confidence::Medium } else { Confidence::High };
    Finding { confidence, ..finding::of_fault(failure, reason.to_owned()) }
}
