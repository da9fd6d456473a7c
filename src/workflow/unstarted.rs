//! A red run with no job to show for it, and no fault in its workflow.

use super::finding;
use crate::model::{Basis, Category, Conclusion, Confidence, Event, Failure, Finding, Nature, Run};

const OTHER_CAUSES: &str = "It may await approval, be refused by a policy on events, actions or permissions, use an \
    action that `.github/workflows/actions.lock` lacks (if there is one), be stopped by billing, or have met a fault at \
    GitHub.";
const DEFAULT_POLICY: &str = "In a public repository, GitHub blocks `pull_request_target` unless a policy allows it, \
    which is the likeliest cause. Use `pull_request` if the workflow needs no secrets or write access, or have an \
    administrator allow the event in the Actions policies.";
const NEXT_STEP: &str = "The run's page gives the reason, which the API does not. GitHub cannot re-run a run that never \
    started: once the cause is dealt with, trigger it again.";

/// The finding for such a run; call it only when the run has given no other.
pub fn unstarted(run: &Run) -> Option<Finding> {
    let info = run.info.as_ref().filter(|_| !run.jobs_unread && run.jobs.iter().all(|job| !job.conclusion.is_red()))?;
    let failed = if run.jobs.is_empty() {
        "The run failed before any job started"
    } else {
        "The run failed, but none of its jobs did"
    };
    let (message, reason) = match info.conclusion {
        Conclusion::ActionRequired if run.jobs.is_empty() => {
            ("The run awaits approval", "GitHub marks it as requiring action.")
        }
        Conclusion::Failure | Conclusion::StartupFailure => (failed, what_was_checked(run)),
        _ => return None,
    };
    let failure = Failure {
        job: info.workflow_name.clone(),
        message: message.into(),
        url: info.url.clone(),
        ..Failure::default()
    };
    let (category, confidence, basis, advice) = match info.conclusion {
        Conclusion::ActionRequired => (
            Category::Auth,
            Confidence::High,
            Basis::Cause,
            "A maintainer must approve it on the run's page; a retry will not start it.".to_owned(),
        ),
        Conclusion::StartupFailure if info.event == Event::PullRequestTarget => {
            (Category::Unknown, Confidence::Low, Basis::Symptom, format!("{DEFAULT_POLICY} {NEXT_STEP}"))
        }
        _ => (Category::Unknown, Confidence::Low, Basis::Symptom, format!("{OTHER_CAUSES} {NEXT_STEP}")),
    };
    let stated = finding::of_fault(Failure::default(), reason.to_owned());
    let (title, signature) = (crate::title::of_sentence(message), message.to_owned());
    Some(Finding { title, signature, category, nature: Nature::Open, confidence, basis, advice, failure, ..stated })
}

fn what_was_checked(run: &Run) -> &'static str {
    match (run.workflow_files.is_empty(), run.gaps.is_empty()) {
        (true, _) => "Its workflow file could not be read, so a fault in it is not ruled out.",
        (false, false) => "Its workflow file is sound, but not every workflow that it calls could be read.",
        (false, true) => {
            "Its workflow file, and any that it calls, is sound. A lockfile, if there is one, was not checked."
        }
    }
}
