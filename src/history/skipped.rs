//! Finds the work that a green run skipped, as a path filter does, and that did not pass when it last ran.

use std::cell::OnceCell;

use super::reruns::{has_skipped_failure, has_skipped_step_of};
use super::runs::{has_result, is_green, precedes};
use crate::model::{Conclusion, Event, Job, RunInfo, SkippedWhileRed, job_name};

/// What is known of a branch's earlier runs.
pub trait Earlier {
    fn jobs(&self, run: &RunInfo) -> Vec<Job>;

    /// Whether it is a job that need not run again.
    fn is_dispensable(&self, _run: &RunInfo, _failed: &Job) -> bool {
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
    let has_skipped =
        jobs.iter().any(|job| job.conclusion == Conclusion::Skipped || has_skipped_failure(job, |_| true));
    let has_ended = |it: &&RunInfo| has_result(it) || it.conclusion == Conclusion::Cancelled;
    let earlier = branch.filter(|it| it.workflow_id == green.workflow_id && precedes(it, green)).filter(has_ended);
    // A pull request's run tests a merge, and so says nothing of a push's.
    let earlier = earlier.filter(|it| it.event.is_of_pull_request() == green.event.is_of_pull_request());
    let earlier: Vec<&RunInfo> = earlier.take(most).collect();
    let lists = vec![OnceCell::new(); earlier.len()];
    let jobs_at = |place: usize| lists[place].get_or_init(|| past.jobs(earlier[place]));
    // A schedule may run more of a matrix than a push does.
    let nightly =
        earlier.iter().find(|it| it.event == Event::Schedule && has_result(it)).filter(|it| it.event != green.event);
    let is_nightly = |run: &RunInfo| nightly.is_some_and(|it| it.id == run.id);
    let in_run = |(place, &red): (usize, &&RunInfo)| {
        let skipped_step = |failed: &Job, later: &Job| {
            let may_have = later.name == failed.name && has_skipped_step_of(later, failed);
            may_have.then(|| past.skipped_step(red, failed, later)).flatten()
        };
        let has_passed = |failed: &Job, later: &[Job]| {
            let mut same = successors(failed, later).filter(|it| !is_nightly(red) || it.name == failed.name);
            same.any(|it| it.conclusion == Conclusion::Success && skipped_step(failed, it).is_none())
        };
        let open = jobs_at(place).iter().filter(|job| has_not_passed(job)).filter_map(|failed| {
            let step = jobs.iter().find_map(|job| skipped_step(failed, job));
            let is_skipped = successors(failed, jobs).any(|job| job.conclusion == Conclusion::Skipped)
                || is_nightly(red) && jobs.iter().all(|job| job.name != failed.name);
            // A fix tends to follow its failure closely, and each list of jobs may cost a request.
            let is_settled = || (0..place).rev().any(|later| has_passed(failed, jobs_at(later)));
            ((is_skipped || step.is_some()) && !is_settled() && !past.is_dispensable(red, failed))
                .then_some((failed, step))
        });
        let open: Vec<_> = open.collect();
        let (first, step) = open.first().cloned()?;
        let alike = open.iter().filter(|(job, its)| (job.conclusion, its) == (first.conclusion, &step));
        let (jobs, was_cancelled) = (alike.map(|(job, _)| job.name.clone()).collect(), !first.conclusion.is_failure());
        Some(SkippedWhileRed { jobs, step, was_cancelled, red: red.clone() })
    };
    let counts = |run: &RunInfo| !is_green(run) && (has_skipped && run.event == green.event || is_nightly(run));
    earlier.iter().enumerate().filter(|(_, run)| counts(run)).find_map(in_run)
}

/// A job that was cancelled before it began might have been skipped too.
fn has_not_passed(job: &Job) -> bool {
    job.conclusion.is_failure() || job.conclusion == Conclusion::Cancelled && !job.steps.is_empty()
}

/// The jobs of a later run that stand for `job`: its namesake, or else what its matrix or its caller has become.
fn successors<'j>(job: &'j Job, later: &'j [Job]) -> impl Iterator<Item = &'j Job> {
    let (has_namesake, family) = (later.iter().any(|it| it.name == job.name), job_name::family(&job.name));
    let is_kin = move |it: &Job| job_name::family(&it.name) == family || job_name::is_part_of(&job.name, &it.name);
    later.iter().filter(move |it| if has_namesake { it.name == job.name } else { is_kin(it) })
}
