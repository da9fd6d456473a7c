//! Fetches a job's JUnit reports from the run's artifacts, where its log leaves failed tests unnamed or unexplained.

use std::cell::OnceCell;

use super::session::Session;
use crate::github::{Artifact, JobCache};
use crate::input;
use crate::judge::{self, JudgedRun};
use crate::log::{Evidence, mask_job};
use crate::model::{Gap, Job, Run, RunInfo, TestReport};

/// How many artifacts are downloaded for one job, and for all the runs that are read together.
const PER_JOB: usize = 2;
pub const IN_ALL: usize = 6;
const MOST_BYTES: u64 = 16 << 20;

pub fn fetch(session: &Session, runs: &mut [JudgedRun]) {
    let mut budget = if session.context.config.artifacts.is_off() { 0 } else { IN_ALL };
    for run in runs {
        run.amend(&session.context.catalogue, |run, judged| {
            let is_wanting =
                |&place: &usize| may_have_reports(&run.jobs[place]) && judge::wants_report(&judged[place].findings);
            let wanting: Vec<usize> = (0..judged.len()).filter(is_wanting).collect();
            fetch_for(session, run, &wanting, &mut budget);
            wanting
        });
    }
}

/// Reads the reports of the jobs at these places, out of a `budget` of artifacts.
pub fn fetch_for(session: &Session, run: &mut Run, places: &[usize], budget: &mut usize) {
    let Some(info) = &run.info else { return };
    let listed = OnceCell::new();
    for &index in places {
        if *budget == 0 || !session.github.can_spare_requests() {
            break;
        }
        let sought = run.jobs.iter().flat_map(|job| &job.evidence).flat_map(logged_ids);
        let Ok(artifacts) = listed.get_or_init(|| session.github.artifacts(info, sought)) else { break };
        let is_readable = |it: &&Artifact| !it.expired && it.size_in_bytes <= MOST_BYTES;
        let named = artifacts.iter().filter(|it| session.context.config.artifacts.may_hold_reports(&it.name));
        let mut own: Vec<_> = named.filter(is_readable).filter(|it| is_from(it, index, &run.jobs)).collect();
        // Beside the XML there is often a far larger HTML report.
        own.sort_by_key(|artifact| artifact.size_in_bytes);
        own.truncate(PER_JOB.min(*budget));
        *budget -= own.len();
        run.gaps.extend(read(session, info, &own, &mut run.jobs[index]).err());
    }
}

pub fn may_have_reports(job: &Job) -> bool {
    let uploads = |log: &Evidence| {
        logged_ids(log).next().is_some()
            || log.steps.iter().any(|step| step.heading.starts_with("actions/upload-artifact"))
    };
    job.conclusion.is_failure() && job.evidence.as_ref().is_some_and(|log| log.report.is_none() && uploads(log))
}

/// No field of an artifact names its job, but the upload step prints the artifact's id.
fn logged_ids(log: &Evidence) -> impl Iterator<Item = u64> {
    let lines = log.steps.iter().flat_map(|step| &step.lines);
    lines.filter_map(|line| line.text.rsplit_once("Artifact ID is ")?.1.trim_end_matches('.').parse().ok())
}

/// With no id in the log, only an artifact that was made while no other job ran can be tied to this one.
fn is_from(artifact: &Artifact, job: usize, jobs: &[Job]) -> bool {
    let ids: Vec<u64> = jobs[job].evidence.iter().flat_map(logged_ids).collect();
    let ran_then = |job: &Job| {
        job.started_at <= artifact.created_at && job.completed_at.is_none_or(|end| artifact.created_at <= Some(end))
    };
    let running = (0..jobs.len()).filter(|&other| jobs[other].started_at.is_some() && ran_then(&jobs[other]));
    if ids.is_empty() { running.eq([job]) } else { ids.contains(&artifact.id) }
}

fn read(session: &Session, info: &RunInfo, artifacts: &[&Artifact], job: &mut Job) -> Result<(), Gap> {
    let mut report = TestReport::default();
    for artifact in artifacts {
        let bytes = session.github.artifact(&info.repo, artifact.id).map_err(anyhow::Error::from);
        let found = bytes.and_then(|bytes| input::read_reports(&bytes, session.context.catalogue.sieve()));
        report.append(found.map_err(|error| {
            Gap::new(
                &job.name,
                format!("The test reports in the artifact \"{}\" were not read: {error:#}.", artifact.name),
            )
        })?);
    }
    // A report may repeat a value that only the log shows to be a secret.
    let known =
        (!report.cases.is_empty()).then(|| session.fetcher().secrets_of(info, job)).transpose().map_err(|error| {
            Gap::new(&job.name, format!("Its test reports are not shown, since its log was not read again: {error}."))
        })?;
    job.evidence.iter_mut().for_each(|log| log.report = Some(std::mem::take(&mut report)));
    known.into_iter().for_each(|known| mask_job(job, known));
    if session.has_history() {
        session.store().keep(info, job);
    }
    Ok(())
}
