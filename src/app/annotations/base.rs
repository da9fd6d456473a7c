//! Fetches what a pull request's annotations are compared with: those of its base branch.

use std::collections::HashSet;

use super::reader::{Budget, Reader};
use crate::app::commit::Lookup;
use crate::app::past::Past;
use crate::app::remote::Found;
use crate::github::Pull;
use crate::history;
use crate::model::{AnnotatedJob, AnnotatedRun, Coverage, Gap, RunInfo};

/// The pull request that was named, or that the runs test.
pub fn pull_of(found: &Found) -> crate::github::Result<Option<Pull>> {
    let run = found.runs.iter().min_by_key(|run| !run.event.is_of_pull_request());
    let Some(run) = run.filter(|_| found.pull.is_none()) else { return Ok(found.pull.clone()) };
    let fits = |pull: &Pull| run.event.is_of_pull_request() || pull.open && pull.head_sha == run.head_sha;
    Ok(Lookup::new(&found.session.github).pulls(run)?.into_iter().find(fits))
}

/// Gives a base to each run that has annotations, where one is to be had. Whether every request was answered.
pub fn attach(reader: &mut Reader, runs: &mut [AnnotatedRun], pull: &Pull, mut budget: Budget) -> bool {
    let own_gaps = reader.gaps.len();
    let mut base_commit = None;
    // Other apps' checks come last, and are compared at the commit that the workflows' base runs had.
    let workflows: Vec<RunInfo> = runs.iter().filter_map(|run| run.info.clone()).collect();
    for run in runs.iter_mut().filter(|run| run.jobs.iter().any(|job| !job.annotations.is_empty())) {
        let Some(repo) = run.repo.clone() else { continue };
        let info = run.info.as_ref().and_then(|info| base_run(reader, info, pull));
        base_commit = base_commit.or(info.as_ref().map(|info| info.head_sha.clone()));
        let listed = match (&run.info, &info) {
            (Some(_), Some(info)) => reader.list_latest(info, budget),
            (Some(_), None) => None,
            (None, _) => {
                let commit = base_commit.clone().or_else(|| Some(base_run(reader, workflows.first()?, pull)?.head_sha));
                commit.and_then(|commit| reader.list_other_apps(&repo, &commit))
            }
        };
        let Some(mut jobs) = listed else { continue };
        let chosen = counterparts(&mut jobs, &run.jobs, budget.jobs);
        budget.jobs -= chosen.len();
        reader.fetch(&repo, chosen);
        info.iter().for_each(|info| reader.read_logs(info, &mut jobs, &mut budget.logs));
        run.base = Some(jobs);
    }
    reader.gaps[own_gaps..]
        .iter_mut()
        .for_each(|gap| gap.source = format!("The base branch {}", pull.base_branch).into());
    reader.gaps.len() == own_gaps
}

/// The base's jobs with the names of those that have annotations; if one has no namesake, the others too.
fn counterparts<'a>(base: &'a mut [AnnotatedJob], own: &[AnnotatedJob], most: usize) -> Vec<&'a mut AnnotatedJob> {
    let names: HashSet<&str> = own.iter().filter(|job| !job.annotations.is_empty()).map(|job| &*job.name).collect();
    let all_have_one = names.iter().all(|name| base.iter().any(|job| job.name == *name));
    let unread = base.iter_mut().filter(|job| job.coverage == Coverage::Unread);
    let mut chosen: Vec<_> = unread.filter(|job| !all_have_one || names.contains(&*job.name)).collect();
    chosen.sort_by_key(|job| !names.contains(&*job.name));
    chosen.truncate(most);
    chosen
}

fn base_run(reader: &mut Reader, run: &RunInfo, pull: &Pull) -> Option<RunInfo> {
    let past = Past::new(reader.session);
    let found = history::base_run(&past.archive(), run, pull.base_branch.raw());
    let gap = |why| Gap::new(&pull.base_branch, format!("Its runs were not read: {why}."));
    reader.gaps.extend(past.take_refusal().filter(|_| found.is_none()).map(gap));
    found
}
