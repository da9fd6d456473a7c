//! Finds the work that a green run skipped, as a path filter does, and that did not pass when it last ran.

use super::reruns::{failed_steps, has_skipped_failure};
use super::runs::{has_result, is_green, precedes};
use crate::model::{Conclusion, Job, Masked, RunInfo, SkippedWhileRed, job_name};

/// What is known of a branch's earlier runs.
pub trait Earlier {
    fn jobs(&self, run: &RunInfo) -> Vec<Job>;

    /// Whether it failed only to say that others had. Such a job may be skipped whenever all is well.
    fn is_knock_on(&self, _run: &RunInfo, _failed: &Job) -> bool {
        false
    }

    /// The step in which `failed` found a fault, if `pass` skipped it.
    fn skipped_step(&self, _run: &RunInfo, _failed: &Job, _pass: &Job) -> Option<String> {
        None
    }
}

/// `jobs` are the green run's, and `branch` its branch's runs, newest first. At most `most` of them are searched.
pub fn skipped_while_red<'a>(
    (green, jobs): (&RunInfo, &[Job]),
    branch: impl Iterator<Item = &'a RunInfo>,
    most: usize,
    past: &impl Earlier,
) -> Option<SkippedWhileRed> {
    jobs.iter().find(|job| job.conclusion == Conclusion::Skipped || has_skipped_failure(job, |_| true))?;
    let is_alike = |it: &&RunInfo| (it.workflow_id, &it.event) == (green.workflow_id, &green.event);
    let has_ended = |it: &&RunInfo| has_result(it) || it.conclusion == Conclusion::Cancelled;
    let earlier = branch.filter(is_alike).filter(has_ended).filter(|it| precedes(it, green));
    let earlier: Vec<&RunInfo> = earlier.take(most).collect();
    let in_run = |(place, &red): (usize, &&RunInfo)| {
        let skipped_step = |failed: &Job, later: &Job| {
            let has_failed = |step: &Masked| failed_steps(failed).any(|it| it == step);
            let may_have = later.name == failed.name && has_skipped_failure(later, has_failed);
            may_have.then(|| past.skipped_step(red, failed, later)).flatten()
        };
        let has_passed = |failed: &Job, later: &[Job]| {
            successors(failed, later)
                .any(|it| it.conclusion == Conclusion::Success && skipped_step(failed, it).is_none())
        };
        let then = past.jobs(red);
        let open = then.iter().filter(|job| has_not_passed(job)).filter_map(|failed| {
            let step = jobs.iter().find_map(|job| skipped_step(failed, job));
            let is_skipped = successors(failed, jobs).any(|job| job.conclusion == Conclusion::Skipped);
            // A fix tends to follow its failure closely, and each list of jobs may cost a request.
            let is_settled = || earlier[..place].iter().rev().any(|run| has_passed(failed, &past.jobs(run)));
            ((is_skipped || step.is_some()) && !past.is_knock_on(red, failed) && !is_settled())
                .then_some((failed, step))
        });
        let open: Vec<_> = open.collect();
        let (first, step) = open.first().cloned()?;
        let alike = open.iter().filter(|(job, its)| (job.conclusion, its) == (first.conclusion, &step));
        let (jobs, was_cancelled) = (alike.map(|(job, _)| job.name.clone()).collect(), !first.conclusion.is_failure());
        Some(SkippedWhileRed { jobs, step, was_cancelled, red: red.clone() })
    };
    earlier.iter().enumerate().filter(|(_, run)| !is_green(run)).find_map(in_run)
}

/// A job that was cancelled before it began might have been skipped too.
fn has_not_passed(job: &Job) -> bool {
    job.conclusion.is_failure() || job.conclusion == Conclusion::Cancelled && !job.steps.is_empty()
}

/// The jobs of a later run that stand for `job`. A skipped matrix is listed as one job, without its values.
fn successors<'j>(job: &'j Job, later: &'j [Job]) -> impl Iterator<Item = &'j Job> {
    let (has_namesake, family) = (later.iter().any(|it| it.name == job.name), job_name::family(&job.name));
    later.iter().filter(move |it| if has_namesake { it.name == job.name } else { job_name::family(&it.name) == family })
}
