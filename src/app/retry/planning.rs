//! Gathers what the decision to re-run rests on.

use anyhow::Context;

use crate::app::commit::Lookup;
use crate::app::session::Session;
use crate::app::{remote, triage};
use crate::decide::retry::{self, Facts, Policy, Scope};
use crate::github::{Error, GitHub, RunFilter};
use crate::model::{Event, RetryPlan, Run, RunInfo};

/// A newer commit's run is among a branch's newest.
const NEWEST_RUNS: usize = 100;
/// GitHub's status for a name that is no branch, tag or commit.
const UNKNOWN_REF: u16 = 422;

/// The plan for the latest attempt of a run, with that attempt as it was read.
pub fn plan(session: &Session, named: &RunInfo, policy: &Policy, scope: Scope) -> anyhow::Result<(RetryPlan, Run)> {
    // A link to a job or an attempt may be out of date, and only the latest attempt can be re-run.
    let info = session.github.run(&named.repo, named.id, None)?;
    if let Some(plan) = ruled_out(&session.github, &info)? {
        return Ok((plan, Run::of(info, Vec::new())));
    }
    let runs = remote::fetch(session, std::slice::from_ref(&info))?;
    let report = triage::report(session, &runs);
    let run = runs.first().map(|run| Run::clone(run)).unwrap_or_default();
    Ok((retry::plan(&Facts { info: &info, run: &run, report: &report }, policy, scope), run))
}

/// The plan that declines, if no cause could make a re-run right.
pub fn ruled_out(github: &GitHub, info: &RunInfo) -> anyhow::Result<Option<RetryPlan>> {
    retry::rule_out(info).map_or_else(|| superseded(github, info), |plan| Ok(Some(plan)))
}

/// The plan that declines, if newer work has replaced the run, its pull request is closed or its branch is gone.
pub fn superseded(github: &GitHub, info: &RunInfo) -> anyhow::Result<Option<RetryPlan>> {
    const UNSURE: &str = "cannot tell whether a newer commit has superseded it";
    let Some(branch) = info.raw_branch() else { return Ok(None) };
    let pulls = match Lookup::new(github).pulls(info) {
        // The branch's runs show a newer commit too, if a little later.
        Err(Error::Forbidden { .. } | Error::NotFound { .. }) => Vec::new(),
        pulls => pulls.context(UNSURE)?,
    };
    let is_pulls_own = info.event.is_of_pull_request() || info.named_pull().is_some();
    let head = match pulls.first() {
        Some(pull) if pull.open => Some(pull.head_sha.clone()),
        Some(pull) if is_pulls_own => return Ok(Some(retry::closed(info, pull.number))),
        _ if is_pulls_own => None,
        _ => match github.full_sha(&info.repo, branch) {
            Err(Error::NotFound { .. } | Error::Refused { status: UNKNOWN_REF, .. })
                if matches!(info.event, Event::Push | Event::WorkflowDispatch) =>
            {
                return Ok(Some(retry::deleted(info)));
            }
            // The branch's list of runs can lag. A token that may not ask for its head has only that list to go by.
            head => head.ok(),
        },
    };
    let since = Some(info.created_at);
    let filter = RunFilter { branch: Some(branch), since, enough: Some(NEWEST_RUNS), ..RunFilter::default() };
    Ok(retry::superseded(info, head.as_deref(), &github.runs(&info.repo, &filter).context(UNSURE)?.runs))
}
