//! Decides whether a run is re-run, and which of its jobs. A wrong retry hides a bug, so doubt declines.

mod outlook;
mod policy;

pub use policy::{Policy, Scope};

use crate::model::{Basis, Conclusion, Job, JobGroup, Outlook, Report, Rerun, RetryPlan, Run, RunInfo};

/// What is known of a run's latest attempt.
pub struct Facts<'a> {
    pub info: &'a RunInfo,
    pub run: &'a Run,
    pub report: &'a Report,
}

struct Choice {
    decision: Rerun,
    reason: String,
    next_step: Option<String>,
}

fn decline(reason: impl Into<String>, next_step: impl Into<String>) -> Choice {
    Choice { decision: Rerun::Decline, reason: reason.into(), next_step: Some(next_step.into()) }
}

fn accept(decision: Rerun, reason: &str) -> Choice {
    Choice { decision, reason: reason.to_owned(), next_step: None }
}

/// The plan for a run whose state alone rules a re-run out.
pub fn rule_out(info: &RunInfo) -> Option<RetryPlan> {
    let choice = match info.conclusion {
        Conclusion::Unfinished => decline(
            "The run is still running, and GitHub re-runs only one that has ended.",
            "Add --wait, or try later.",
        ),
        Conclusion::ActionRequired => decline("The run awaits approval.", "A maintainer can approve it on its page."),
        conclusion if conclusion.is_red() && info.is_in_merge_queue() => decline(
            "The run is a merge queue's, and a re-run would not put its pull request back in the queue.",
            "Add the pull request to the queue again.",
        ),
        conclusion if conclusion.is_red() => return None,
        _ => accept(Rerun::Decline, "No job failed, so there is nothing to re-run."),
    };
    Some(assemble(info, choice, Vec::new()))
}

/// The plan for a run of a pull request that has been closed or merged.
pub fn closed(info: &RunInfo, pull: u64) -> RetryPlan {
    assemble(info, decline(format!("Pull request {pull} is closed."), "Reopen it if it is still wanted."), Vec::new())
}

/// The plan for a run whose branch or tag no longer exists. A re-run could deploy what was withdrawn.
pub fn deleted(info: &RunInfo) -> RetryPlan {
    let choice = decline("The run's branch or tag has been deleted.", "Restore it if it is still wanted.");
    assemble(info, choice, Vec::new())
}

/// The plan for a run that newer work has replaced. `head` is where its pull request or branch now stands.
pub fn superseded(info: &RunInfo, head: Option<&str>, on_branch: &[RunInfo]) -> Option<RetryPlan> {
    // A fork's branch may have the same name as ours.
    let is_same_branch = |other: &RunInfo| other.head_branch == info.head_branch && other.head_repo == info.head_repo;
    let is_newer = |other: &RunInfo| (other.created_at, other.id) > (info.created_at, info.id);
    let newer = || on_branch.iter().filter(|other| is_same_branch(other) && is_newer(other));
    let mut heads = head.into_iter().chain(newer().map(|other| other.head_sha.as_str()));
    let choice = if let Some(head) = heads.find(|head| *head != info.head_sha) {
        let risk = "A re-run could cancel the newer run or deploy old code";
        decline(format!("The newer commit {head:.7} has superseded this run. {risk}."), "Look at that commit's runs.")
    } else {
        let twin =
            newer().find(|run| run.workflow_id == info.workflow_id && run.conclusion == Conclusion::Unfinished)?;
        decline(
            format!("{} has superseded this run, and a re-run could cancel it.", twin.label()),
            "Wait for that run.",
        )
    };
    Some(assemble(info, choice, Vec::new()))
}

pub fn plan(facts: &Facts, policy: &Policy, scope: Scope) -> RetryPlan {
    let groups = outlook::groups(facts, policy);
    let mut choice = rule(facts, &groups, policy, scope);
    if let Some(job) = dragged_along(facts, &groups, choice.decision, policy) {
        let reason =
            format!("The excluded job {} began after a failed job ended, so it may run again with it.", job.name);
        choice = decline(reason, "If it needs no failed job, re-run them from the run's page.");
    }
    let may_start =
        facts.run.jobs.iter().filter(|job| job.conclusion == Conclusion::Skipped && policy.excludes(&job.name));
    let note = |job: &Job| format!("{} was skipped. If it needs a job that recovers, it will run.", job.name);
    let notes = if choice.decision == Rerun::Decline { Vec::new() } else { may_start.map(note).collect() };
    RetryPlan { notes, gaps: facts.run.gaps.clone(), ..assemble(facts.info, choice, groups) }
}

fn rule(facts: &Facts, groups: &[JobGroup], policy: &Policy, scope: Scope) -> Choice {
    let has = |outlook| groups.iter().any(|group| group.outlook == outlook);
    let is_mixed = groups.iter().any(|group| !matches!(group.outlook, Outlook::Flaky | Outlook::KnockOn));
    let or_only_flaky = |step: &str| match has(Outlook::Flaky) {
        true => format!("{step}, or --only-flaky to re-run the flaky ones, one attempt at a time."),
        false => format!("{step}."),
    };
    match scope {
        _ if groups.is_empty() => {
            decline("No job failed, so none can be re-run.", "`ci-triage analyze` says why it is red.")
        }
        Scope::OnlyFlaky if is_mixed && has(Outlook::Flaky) => {
            let choice = accept(Rerun::FlakyJobs, "Only the flaky jobs were asked for. The run will stay red.");
            within_limit(choice, outlook::most_tries(facts), policy)
        }
        _ if has(Outlook::Excluded) => decline(
            "The config excludes a failed job, and GitHub cannot leave one out of a re-run.",
            or_only_flaky("Use the run's page to re-run it by hand"),
        ),
        Scope::All => {
            within_limit(accept(Rerun::FailedJobs, "All failed jobs were asked for."), facts.info.attempt, policy)
        }
        _ if is_mixed || !has(Outlook::Flaky) => {
            decline(doubt(groups), or_only_flaky("Use --all to re-run every failed job anyway"))
        }
        Scope::Safe if facts.run.jobs.iter().any(|job| job.conclusion == Conclusion::Unfinished) => {
            decline("GitHub gives no result for one of the jobs.", "Try again later, or use --all to re-run anyway.")
        }
        Scope::Safe if was_stopped(facts) => {
            decline("The run was cancelled, and a re-run would undo that.", "Use --all to re-run it anyway.")
        }
        _ => within_limit(accept(Rerun::FailedJobs, "Every cause is temporary."), facts.info.attempt, policy),
    }
}

/// An excluded job that has run and may need a job that would be re-run. The API gives no `needs`, only times.
fn dragged_along<'a>(facts: &Facts<'a>, groups: &[JobGroup], decision: Rerun, policy: &Policy) -> Option<&'a Job> {
    let is_chosen = |job: &&Job| groups.iter().any(|group| decision.takes(group) && group.jobs.contains(&job.name));
    let first_end = facts.run.jobs.iter().filter(is_chosen).filter_map(|job| job.completed_at).min()?;
    let mut later = facts.run.jobs.iter().filter(|job| job.started_at >= Some(first_end));
    later.find(|job| job.conclusion != Conclusion::Skipped && policy.excludes(&job.name))
}

fn within_limit(choice: Choice, attempts: u32, policy: &Policy) -> Choice {
    let limit = policy.max_attempts.get();
    if attempts < limit {
        return choice;
    }
    let reason = format!("This is attempt {attempts}, and the limit is {limit}.");
    decline(reason, "Look into why it keeps failing, or raise --max-attempts.")
}

/// Fail-fast cancels jobs too, but leaves the run a failure.
fn was_stopped(facts: &Facts) -> bool {
    facts.info.conclusion == Conclusion::Cancelled
        && facts.report.problems.iter().any(|problem| problem.lead().basis == Basis::Cancellation)
}

fn doubt(groups: &[JobGroup]) -> String {
    let count = |wanted: &dyn Fn(Outlook) -> bool| {
        groups.iter().filter(|group| wanted(group.outlook)).map(|group| group.jobs.len()).sum::<usize>()
    };
    let faults = [
        (Outlook::FailsAgain, "would fail again"),
        (Outlook::CameBack, "failed for a cause that came back on a re-run"),
        (Outlook::Doubtful, "failed for a cause that is not known to be transient"),
    ];
    let counted = faults.map(|(fault, words)| (count(&|outlook| outlook == fault), words));
    let parts: Vec<_> = counted.iter().filter(|(jobs, _)| *jobs > 0).map(|(n, words)| format!("{n} {words}")).collect();
    match (count(&|_| true), &counted.iter().find(|(jobs, _)| *jobs > 0)) {
        (_, None) => "No job failed by itself: they were cancelled, or only report on others.".to_owned(),
        (1, Some((_, words))) => format!("The job {words}."),
        (total, _) => format!("Of {total} red jobs, {}.", parts.join(" and ")),
    }
}

fn assemble(info: &RunInfo, choice: Choice, groups: Vec<JobGroup>) -> RetryPlan {
    RetryPlan {
        run_id: info.id,
        run: info.label(),
        attempt: info.attempt,
        url: info.url.clone(),
        decision: choice.decision,
        reason: choice.reason,
        next_step: choice.next_step,
        groups,
        notes: Vec::new(),
        gaps: Vec::new(),
        started: Vec::new(),
        outcome: None,
    }
}
