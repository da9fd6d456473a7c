//! What one run means for a release: the state of each job, and any objection.

use std::collections::BTreeSet;

use crate::cluster;
use crate::model::*;

const MOST_NAMED: usize = 5;

/// Something that keeps the decision from `go`.
pub type Objection = (Decision, String);

pub fn judge(
    run: &Run,
    info: &RunInfo,
    tip: &Tip,
    (causes, problems): (&[OpenCause], &[Problem]),
) -> (WorkflowResult, Option<Objection>) {
    let here: Vec<&OpenCause> = causes.iter().filter(|it| it.cluster.failures().any(|it| is_of(it, run))).collect();
    let blockers: Vec<_> = here.iter().filter(|it| it.blocks && info.conclusion != Conclusion::Success).collect();
    let is_waived = blockers.is_empty() && here.iter().any(|it| it.waived);
    let ran = |job: &&Job| job.conclusion != Conclusion::Skipped || was_kept_from_running(job, info, tip);
    let jobs: Vec<JobResult> =
        run.jobs.iter().filter(ran).map(|job| job_result(job, &here, problems, is_waived)).collect();

    let count = |state| jobs.iter().filter(|job| job.state == state).count();
    let (failed, untried) = (count(State::Failed), count(State::NotValidated));
    let rulings = here.iter().flat_map(|it| &it.cluster.jobs).filter(|it| it.is_waived && is_of(&it.failure, run));
    let skipped_work: BTreeSet<&Masked> = rulings.flat_map(|ruling| &ruling.skipped_work).collect();
    let incomplete = |state, words: &str| (state, Some((Decision::Incomplete, words.to_owned())));
    let (state, objection) = match info.conclusion {
        Conclusion::Unfinished if tip.left_behind.contains(info) => {
            incomplete(State::NotValidated, &format!("has not finished at {}, and has not run since", info.short_sha()))
        }
        _ if tip.left_behind.contains(info) => {
            incomplete(State::NotValidated, &format!("was red at {} and has not run since", info.short_sha()))
        }
        Conclusion::Success if run.jobs_unread => {
            incomplete(State::NotValidated, "passed, but its jobs could not be read")
        }
        Conclusion::Success if !run.missing.is_empty() => incomplete(State::NotValidated, "skipped every job"),
        Conclusion::Success => match tip.skipped_while_red.get(&info.id) {
            Some(skipped @ SkippedWhileRed { jobs, step, .. }) => incomplete(
                State::NotValidated,
                &format!(
                    "skipped {} that {} and has not run since: {}. Run it, or name the job under `digest.may_skip`",
                    step.as_ref().map_or("a job".to_owned(), |step| format!("the step \"{step}\" of a job")),
                    skipped.fate(),
                    listed(jobs, MOST_NAMED)
                ),
            ),
            None => (State::Passed, None),
        },
        Conclusion::ActionRequired => incomplete(State::NotValidated, "awaits approval"),
        _ if !blockers.is_empty() => {
            let state = if failed == 0 && untried > 0 { State::NotValidated } else { State::Failed };
            (state, Some((Decision::NoGo, describe(failed, untried, jobs.len()))))
        }
        Conclusion::Unfinished if info.awaits_deployment(&run.jobs) => {
            incomplete(State::NotValidated, "awaits a deployment's approval")
        }
        Conclusion::Unfinished => incomplete(State::NotValidated, "has not finished"),
        _ if is_waived && untried == 0 => (State::Waived, None),
        _ if is_waived && !skipped_work.is_empty() => incomplete(
            State::NotValidated,
            &format!(
                "failed for a waived cause, which skipped later work: {}. If the release can do without those steps, \
                 name them in the waiver's `may_skip`",
                listed(&skipped_work, MOST_NAMED)
            ),
        ),
        _ if is_waived => incomplete(
            State::NotValidated,
            &format!("failed for a waived cause, which left {untried} of its jobs not validated"),
        ),
        conclusion if conclusion.is_failure() && here.is_empty() => {
            (State::Failed, Some((Decision::NoGo, "failed, and its jobs could not be read".to_owned())))
        }
        _ => incomplete(State::NotValidated, "was cancelled"),
    };
    let result = WorkflowResult {
        name: info.workflow_name.to_string(),
        number: info.number,
        attempt: info.attempt,
        commit: info.head_sha.clone(),
        url: info.url.clone(),
        state,
        grids: cluster::grids(&jobs),
        jobs,
    };
    (result, objection.map(|(decision, words)| (decision, format!("{} {words}.", info.workflow_name))))
}

/// An app's checks, described as if they were a workflow's run.
pub fn as_workflow(checks: &Run, commit: &str) -> RunInfo {
    let any = |is: fn(Conclusion) -> bool| checks.jobs.iter().any(|job| is(job.conclusion));
    let conclusion = match (any(Conclusion::is_red), any(|it| it == Conclusion::Unfinished)) {
        (_, true) => Conclusion::Unfinished,
        (true, false) => Conclusion::Failure,
        (false, false) => Conclusion::Success,
    };
    let workflow_name = checks.workflow.clone().unwrap_or_default();
    RunInfo { workflow_name, conclusion, attempt: 1, head_sha: commit.to_owned(), ..RunInfo::default() }
}

/// The run that is making the digest, as if it had ended before that job. `None` while another job is running too.
pub fn without_digest(run: &Run) -> Option<Run> {
    let mut jobs = run.jobs.clone();
    jobs.retain(|job| job.conclusion != Conclusion::Unfinished);
    if run.jobs.len() != jobs.len() + 1 {
        return None;
    }
    let is_red = jobs.iter().any(|job| job.conclusion.is_red());
    jobs.retain(|job| is_red || job.conclusion != Conclusion::Skipped);
    let conclusion = if is_red { Conclusion::Failure } else { Conclusion::Success };
    Some(Run::of(RunInfo { conclusion, ..run.info.clone()? }, jobs))
}

/// Whether a failure happened in this run. Ids are only sure to be unique within a repository.
pub fn is_of(failure: &Failure, run: &Run) -> bool {
    failure.run_id == run.info.as_ref().map(|info| info.id)
        && ((failure.job_id.is_none() && run.info.is_some()) || run.jobs.iter().any(|job| failure.is_of(job)))
}

/// GitHub does not say why a job was skipped, so in a run that is not green it counts unless it usually is.
fn was_kept_from_running(job: &Job, info: &RunInfo, tip: &Tip) -> bool {
    info.conclusion != Conclusion::Success && !tip.usually_skipped.contains(&(info.id, job.name.clone()))
}

fn job_result(job: &Job, here: &[&OpenCause], problems: &[Problem], run_is_waived: bool) -> JobResult {
    let mut ruled = here.iter().flat_map(|it| it.cluster.jobs.iter().map(|ruling| (&it.cluster, ruling)));
    let found = ruled.find(|(_, ruling)| ruling.failure.is_of(job));
    let state = match found.map(|(_, ruling)| (ruling, problems[ruling.problems[0]].lead())) {
        None if job.conclusion == Conclusion::Success => State::Passed,
        None if job.conclusion.is_failure() => State::Failed,
        None => State::NotValidated,
        Some((ruling, _)) if ruling.is_waived && !ruling.skipped_work.is_empty() => State::NotValidated,
        Some((ruling, lead)) if ruling.is_waived || (lead.basis == Basis::Gate && run_is_waived) => State::Waived,
        Some((ruling, _)) if ruling.action >= Action::Retry => State::NotValidated,
        Some((_, lead)) if matches!(lead.category, Category::Network | Category::Runner | Category::Cancelled) => {
            State::NotValidated
        }
        Some(_) => State::Failed,
    };
    let fingerprint = found.map(|(cluster, _)| cluster.fingerprint.to_string());
    JobResult { name: job.name.to_string(), state, fingerprint, url: job.url.clone() }
}

fn describe(failed: usize, untried: usize, total: usize) -> String {
    let jobs = counted(total, "job");
    match (failed, untried) {
        (0, 0) if total == 0 => "could not start".to_owned(),
        (0, 0) => "failed, though none of its jobs did".to_owned(),
        (1, 0) if total == 1 => "failed".to_owned(),
        (_, 0) => format!("failed in {failed} of {jobs}"),
        (0, _) => format!("left {untried} of {jobs} not validated; a flake is not a pass"),
        _ => format!("failed in {failed} of {jobs}, and left {untried} not validated"),
    }
}
