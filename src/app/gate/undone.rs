//! Reads what shows whether a run's excused failures kept any work from being done.

use anyhow::Context as _;

use crate::app::past::Past;
use crate::app::session::Session;
use crate::decide;
use crate::decide::gate::Undone;
use crate::decode;
use crate::judge::{JudgedRun, unrun};
use crate::log::Evidence;
use crate::model::{Conclusion, Finding, Job, Masked, Prior, Report, RunInfo, Unrun};
use crate::workflow::Needs;

/// `commit` is the one whose workflow file ran.
pub fn read(session: &Session, run: &JudgedRun, report: &Report, commit: &str) -> anyhow::Result<Undone> {
    let Some(info) = &run.info else { return Ok(Undone::default()) };
    let mut undone = Undone { unlisted: unlisted(session, info, &run.jobs)?, ..Undone::default() };
    if !report.problems.is_empty() && run.jobs.iter().any(|job| job.conclusion == Conclusion::Skipped) {
        let file = session.github.file(&info.repo, &info.workflow_path, Some(commit));
        undone.needs = file.ok().and_then(|bytes| Needs::of(&decode::whole(&bytes)));
    }
    for problems in decide::by_job(&report.problems).values() {
        let Some(job) = run.jobs.iter().find(|job| problems[0].1.failure.is_of(job)) else { continue };
        let passing = passing_log_for(session, job, problems, report)?;
        let added = if unrun::stops_between_suites(job) { added_files(session, info)? } else { Vec::new() };
        let catalogue = &session.context.catalogue;
        undone
            .in_steps
            .insert(job.id, unrun::in_steps(job, &own_findings(problems), passing.as_ref(), &added, catalogue));
        undone.test_steps.extend(passing.map(|passing| (job.id, unrun::test_steps(job, &passing, catalogue))));
    }
    Ok(undone)
}

/// What the `problems` of a branch's job left undone inside their own steps.
pub fn in_steps(
    session: &Session,
    job: &Job,
    problems: &[(usize, &Finding)],
    report: &Report,
) -> anyhow::Result<Vec<(Masked, Unrun)>> {
    let passing = passing_log_for(session, job, problems, report)?;
    Ok(unrun::in_steps(job, &own_findings(problems), passing.as_ref(), &[], &session.context.catalogue))
}

fn own_findings<'f>(problems: &[(usize, &'f Finding)]) -> Vec<&'f Finding> {
    problems.iter().map(|&(_, it)| it).filter(|it| !it.basis.is_knock_on()).collect()
}

fn passing_log_for(
    session: &Session,
    job: &Job,
    problems: &[(usize, &Finding)],
    report: &Report,
) -> anyhow::Result<Option<Evidence>> {
    let priors: Vec<&Prior> = problems.iter().filter_map(|&(index, _)| report.problems[index].prior()).collect();
    passing_log(session, job, &priors).with_context(|| format!("cannot read a pass of {}", job.name))
}

fn added_files(session: &Session, info: &RunInfo) -> anyhow::Result<Vec<Masked>> {
    let Some(files) = Past::new(session).changed_files(info) else { return Ok(Vec::new()) };
    let files = files.context("cannot read which files the pull request adds")?;
    Ok(files.iter().filter(|file| file.is_new()).map(|file| file.path.clone()).collect())
}

/// GitHub's list of an attempt has been known to lack the jobs that a partial re-run carried over.
fn unlisted(session: &Session, info: &RunInfo, jobs: &[Job]) -> anyhow::Result<Vec<Masked>> {
    if info.attempt < 2 {
        return Ok(Vec::new());
    }
    let before = session.github.jobs(&RunInfo { attempt: info.attempt - 1, ..info.clone() });
    let before = before.context("cannot list the jobs of the attempt before")?.into_iter();
    let failed = before.filter(|job| job.conclusion.is_failure()).map(|job| job.name);
    Ok(failed.filter(|name| jobs.iter().all(|job| job.name != *name)).collect())
}

/// The job's log in the last green run, or else in the re-run that proved it flaky.
fn passing_log(session: &Session, job: &Job, priors: &[&Prior]) -> anyhow::Result<Option<Evidence>> {
    let is_pass = |other: &&Job| other.name == job.name && other.conclusion == Conclusion::Success;
    if let Some(green) = priors.iter().find_map(|prior| prior.green_run.as_ref())
        && let Some(pass) = session.github.jobs(green)?.iter().find(is_pass)
        && let Some(log) = session.fetcher().passing_log(green, pass)?
    {
        return Ok(Some(log));
    }
    let mut reruns = priors.iter().filter_map(|prior| prior.reruns.as_ref());
    match reruns.find_map(|it| Some((&it.failures.first()?.run, it.pass.as_ref().filter(is_pass)?))) {
        Some((run, pass)) => Ok(session.fetcher().passing_log(run, pass)?),
        None => Ok(None),
    }
}
