//! Re-runs the failed jobs of a run where that is safe, and otherwise says why not.

mod act;
mod planning;

use std::num::NonZeroU32;

use anyhow::Context as _;

use super::Context;
use super::commit::{self, Expected};
use super::remote::{self, Found};
use super::session::Session;
pub use crate::decide::retry::Scope;
use crate::decide::retry::{self, Facts};
use crate::model::{Conclusion, Report, Rerun, RetryPlan, Run};

#[derive(Clone, Debug)]
pub struct Request {
    /// A URL or a run id; without one, the run of the event that started this workflow.
    pub run: Option<String>,
    /// Plan, and re-run nothing.
    pub dry_run: bool,
    pub scope: Scope,
    /// Let an unfinished run end first, and follow the re-run.
    pub wait: bool,
    /// In place of the config's.
    pub max_attempts: Option<NonZeroU32>,
}

pub struct Retried {
    pub plans: Vec<RetryPlan>,
    /// Why runs could not be judged, re-run or followed.
    pub errors: Vec<anyhow::Error>,
    /// Every run and check had passed, or has now.
    pub is_green: bool,
}

pub fn retry(request: &Request, context: &Context) -> anyhow::Result<Retried> {
    let mut policy = context.config.retry.clone();
    policy.max_attempts = request.max_attempts.unwrap_or(policy.max_attempts);
    let found = remote::find_or_event(request.run.as_deref(), context)?.with_results()?;
    let github = &found.session.github;
    let mut objections = found.commit.as_ref().map(|it| it.checks(&found.session).objections()).unwrap_or_default();
    let mut retried = Retried { plans: Vec::new(), errors: Vec::new(), is_green: objections.is_empty() };
    for named in &found.runs {
        let mut plan_and_act = || {
            if request.wait && !request.dry_run && named.conclusion == Conclusion::Unfinished {
                act::wait_for(github, named, named.attempt)?;
            }
            let (mut plan, run) = planning::plan(&found.session, named, &policy, request.scope)?;
            let acted = match &run.info {
                Some(info) if plan.decision != Rerun::Decline && !request.dry_run => {
                    act::carry_out(github, info, &run.jobs, &mut plan, request.wait)
                }
                _ => Ok(()),
            };
            let was_green = run.info.is_some_and(|info| info.conclusion == Conclusion::Success);
            retried.is_green &= plan.outcome.as_ref().map_or(was_green, |outcome| outcome.green);
            retried.plans.push(plan);
            acted
        };
        let result = plan_and_act().with_context(|| format!("cannot retry {}", named.label()));
        retried.errors.extend(result.err());
    }
    if retried.is_green {
        objections = missing(&found).unwrap_or_else(|error| vec![format!("A result may be missing: {error:#}.")]);
        retried.is_green = objections.is_empty();
    }
    match retried.plans.last_mut() {
        Some(plan) => plan.notes.extend(objections),
        None => objections.iter().for_each(|objection| (context.progress)(objection)),
    }
    Ok(retried)
}

/// Sentences on what has not run, now that all that did has passed.
fn missing(found: &Found) -> anyhow::Result<Vec<String>> {
    let (session, mut sentences) = (&found.session, Vec::new());
    let green: Vec<_> = found.runs.iter().filter(|run| run.conclusion == Conclusion::Success).collect();
    let jobs = green.iter().map(|run| session.github.jobs(run)).collect::<Result<Vec<_>, _>>()?;
    let listed: Vec<_> = green.into_iter().zip(jobs.iter().map(Vec::as_slice)).collect();
    sentences
        .extend(listed.iter().filter_map(|(run, jobs)| Some(commit::missed(session, run, jobs, &listed)?.message)));
    if let Some(commit) = &found.commit {
        let Expected { missing, gaps, .. } = Expected::read(session, &commit.reread(session)?);
        sentences.extend(missing.into_iter().map(|it| it.message).chain(gaps.into_iter().map(|it| it.message)));
    }
    Ok(sentences.into_iter().map(String::from).collect())
}

/// Re-runs a run that has just been triaged, if every cause is transient. There may be a plan even if acting failed.
pub(super) fn triaged(session: &Session, run: &Run, report: &Report) -> (Option<RetryPlan>, anyhow::Result<()>) {
    let Some(info) = &run.info else { return (None, Ok(())) };
    let by_causes = || retry::plan(&Facts { info, run, report }, &session.context.config.retry, Scope::Safe);
    let mut planned = None;
    let mut plan_and_act = || {
        let plan = planning::ruled_out(&session.github, info)?.unwrap_or_else(by_causes);
        match planned.insert(plan) {
            plan if plan.decision == Rerun::Decline => Ok(()),
            plan => act::carry_out(&session.github, info, &run.jobs, plan, false),
        }
    };
    let acted = plan_and_act().with_context(|| format!("cannot retry {}", info.label()));
    (planned, acted)
}
