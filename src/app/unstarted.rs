//! Fetches the workflow file that a run really used, when the run has no failed job to show for its failure.

use super::session::Session;
use crate::judge::JudgedRun;
use crate::model::{Cluster, Conclusion, Event, Gap, Run, RunInfo};
use crate::triage;

/// GitHub's API does not say what was wrong with a workflow, so its file is diagnosed instead.
pub fn add_workflow_file(session: &Session, run: &mut Run) {
    let has_failed = |info: &&RunInfo| matches!(info.conclusion, Conclusion::Failure | Conclusion::StartupFailure);
    let Some(info) = run.info.as_ref().filter(has_failed) else { return };
    if run.jobs.iter().any(|job| job.conclusion.is_red()) {
        return;
    }
    let used = match info.event {
        Event::PullRequestTarget => read(session, info, None),
        _ if info.event.is_of_pull_request() => of_merge(session, info),
        _ => read(session, info, Some(&info.head_sha)),
    };
    (run.workflow_files, run.gaps) = (used.workflow_files, used.gaps);
}

/// A pull request's run uses the file of its merge with the base, which GitHub serves only for the present head.
fn of_merge(session: &Session, info: &RunInfo) -> Run {
    let pulls = super::commit::Lookup::new(&session.github).pulls(info).unwrap_or_default();
    let Some(pull) = pulls.first() else { return read(session, info, Some(&info.head_sha)) };
    if pull.open && pull.head_sha == info.head_sha {
        let merged = read(session, info, Some(&format!("refs/pull/{}/merge", pull.number)));
        // The merge moves with the base, so a sound one does not clear the file as it was.
        if has_fault(session, &merged) {
            return merged;
        }
    }
    let head = read(session, info, Some(&info.head_sha));
    if has_fault(session, &head) {
        return head;
    }
    // The base's fault reaches the merge unless the pull request changes that file.
    let mut base = read(session, info, Some(pull.base_branch.raw()));
    let changes_it = || {
        let files = session.github.changed_files(&info.repo, pull.number).unwrap_or_default();
        files.iter().any(|file| file.path == info.workflow_path)
    };
    if !has_fault(session, &base) || changes_it() {
        return head;
    }
    let message =
        format!("The run's merge commit was not read. The fault shown is in the file on {}.", pull.base_branch);
    base.gaps.push(Gap::new(&info.workflow_path, message));
    base
}

/// A run that holds only the workflow's file at `reference`, or else on the default branch.
fn read(session: &Session, info: &RunInfo, reference: Option<&str>) -> Run {
    let (file, gaps) = session.github.workflow_file(info, reference);
    Run { workflow_files: file.into_iter().collect(), gaps, ..Run::default() }
}

fn has_fault(session: &Session, run: &Run) -> bool {
    let catalogue = &session.context.catalogue;
    let report = triage::alone(&[JudgedRun::of(run.clone(), catalogue)], catalogue);
    report.clusters.iter().any(Cluster::is_workflow_fault)
}
