//! How long a job that ran out of time takes when it passes.

use super::attempts::seconds;
use super::runs::{is_branch_run, is_green};
use super::trends::middle;
use super::{Archive, RunQuery};
use crate::judge::stall;
use crate::model::{Conclusion, Limit, Problem, RunInfo, StallKind};

/// The middle of this many green runs is the usual time. Each may cost a request, and so does their list.
const RUNS: usize = 3;

/// Gives each problem that has a `stall` its job's usual time, once the last green run has been found.
pub fn note_usual_times(archive: &Archive, problems: &mut [Problem]) {
    let mut listed: Vec<(u64, Vec<RunInfo>)> = Vec::new();
    for Problem { findings, priors, .. } in problems {
        for finding in findings.iter_mut() {
            // A test's own limit has nothing to do with the job's time, so that is not worth a request.
            let Some(limit) = finding.stall.as_ref().map(|stall| stall.limit) else { continue };
            let Some(prior) = priors.iter_mut().find(|it| Some(it.run_id) == finding.failure.run_id) else { continue };
            let Some(green) = &prior.green_run else { continue };
            if limit != Limit::Test && listed.iter().all(|(id, _)| *id != green.id) {
                listed.push((green.id, green_runs_up_to(archive, green)));
            }
            let runs = listed.iter().find(|(id, _)| *id == green.id).map_or(std::slice::from_ref(green), |it| &it.1);
            let Some(usual) = middle_time(archive, runs, &finding.failure.job) else { continue };
            stall::compare(finding, usual);
            // The commit that took it over the limit only added the last few seconds.
            if finding.stall.as_ref().is_some_and(|it| it.kind == StallKind::Slow && it.has_outgrown_limit()) {
                prior.start.iter_mut().for_each(|start| start.between = None);
            }
        }
    }
}

/// With their jobs loaded.
fn green_runs_up_to(archive: &Archive, last: &RunInfo) -> Vec<RunInfo> {
    let (workflow_id, branch, until) = (Some(last.workflow_id), last.raw_branch(), Some(last.created_at));
    let query = RunQuery { workflow_id, branch, until, ..RunQuery::default() };
    let earlier = archive.source.runs(&last.repo, query, &|_| true).runs.into_iter();
    let earlier = earlier.filter(|run| run.id != last.id && is_green(run) && is_branch_run(run));
    let runs: Vec<RunInfo> = [last.clone()].into_iter().chain(earlier).take(RUNS).collect();
    archive.load_jobs(&runs.iter().collect::<Vec<_>>());
    runs
}

fn middle_time(archive: &Archive, runs: &[RunInfo], name: &str) -> Option<u64> {
    let time_in = |run| {
        let attempts = archive.known_jobs(run)?;
        let pass = attempts.executed().rfind(|it| it.job.name == name && it.job.conclusion == Conclusion::Success)?;
        Some(seconds(&pass.job)).filter(|&seconds| seconds > 0)
    };
    Some(middle(&runs.iter().filter_map(time_in).collect::<Vec<_>>())).filter(|&seconds| seconds > 0)
}
