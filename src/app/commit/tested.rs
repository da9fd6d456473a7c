//! Whether the runs at a commit give any result, and why not.

use std::collections::HashSet;

use super::rule::say_anything;
use crate::app::checkout;
use crate::app::session::Session;
use crate::github::RunFilter;
use crate::model::{Bearing, Conclusion, Event, RunInfo, listed};

/// Each workflow's last run is among a pull request's newest.
const NEWEST_RUNS: usize = 100;
const MOST_NAMED: usize = 3;

/// False for a commit that these runs have neither tested nor failed, which must not pass for green.
pub fn has_results(session: &Session, counted: &[RunInfo]) -> bool {
    say_anything(counted, &session.context.config.digest.required) && !lacks_red_workflow(session, counted)
}

/// While a pull request has a conflict, GitHub starts no `pull_request` run, but still runs a labeller on
/// `pull_request_target`. That event may test too, so its success is doubted only if a red workflow has not run again.
fn lacks_red_workflow(session: &Session, counted: &[RunInfo]) -> bool {
    let may_be_bot = |run: &RunInfo| {
        run.conclusion == Conclusion::Success && run.event.is_of_pull_request() && run.event != Event::PullRequest
    };
    let Some(here) = counted.first().filter(|_| counted.iter().all(may_be_bot)) else { return false };
    let Some(branch) = here.raw_branch() else { return false };
    let filter = RunFilter { branch: Some(branch), enough: Some(NEWEST_RUNS), ..RunFilter::default() };
    let Ok(list) = session.github.runs(&here.repo, &filter) else { return true };
    let is_earlier_result = |run: &&RunInfo| {
        run.head_repo == here.head_repo
            && run.created_at <= here.created_at
            && (run.conclusion == Conclusion::Success || run.conclusion.is_failure())
    };
    let mut seen: HashSet<u64> = counted.iter().map(|run| run.workflow_id).collect();
    let mut last_results = list.runs.iter().filter(is_earlier_result).filter(|run| seen.insert(run.workflow_id));
    last_results.any(|run| run.conclusion.is_failure() && run.event == Event::PullRequest)
}

/// What to tell someone who asked about a commit that has no results.
pub fn why_no_results(session: &Session, repo: &str, commit: &str) -> String {
    let filter = RunFilter { head_sha: Some(commit), ..RunFilter::default() };
    let runs = session.github.runs(repo, &filter).unwrap_or_default().runs;
    if runs.is_empty() && checkout::head().as_deref() == Some(commit) && !checkout::is_head_pushed() {
        return format!("{repo} has no runs at commit {commit:.7}, which git does not show as pushed. Push it first");
    } else if runs.is_empty() {
        return format!("{repo} has no runs at commit {commit:.7}. If it is pushed, wait for its workflows to start");
    }
    let named = listed(runs.iter().map(|run| format!("{} {}", run.label(), flaw(run))), MOST_NAMED);
    let next_step = match runs.iter().any(|run| run.event.is_of_pull_request()) {
        true => "Check the workflows' conditions, and that the pull request has no conflict",
        false => "To see one of these runs, give its URL",
    };

    format!("no run has tested commit {commit:.7} of {repo}: {named}. {next_step}")
}

fn flaw(run: &RunInfo) -> &'static str {
    match run.bearing() {
        _ if run.conclusion == Conclusion::Skipped => "was skipped",
        _ if run.event == Event::Schedule => "was started by a schedule",
        Bearing::MayTest | Bearing::Unrelated => "was not started by this commit",
        Bearing::Tests if run.event == Event::PullRequest => "is another pull request's",
        Bearing::Tests => "is not the workflow that was last red",
    }
}
