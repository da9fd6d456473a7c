//! Decides whether a branch or tag can be released. Whatever is not known counts against `go`.

mod workflow;

use std::collections::{BTreeSet, HashMap};

use jiff::Timestamp;

use super::{Waivers, gate, skipped};
use crate::judge::JudgedRun;
use workflow::{Objection, is_of};

use crate::model::*;

/// What the config asks of a release.
pub struct Policy<'a> {
    pub required: &'a [String],
    pub waivers: Waivers<'a>,
    pub now: Timestamp,
    /// Inside Actions, the run that is making this digest.
    pub own_run: Option<u64>,
}

/// By `job_index`, each failed step that may not have run to its end, or why that could not be told.
pub type Undone = HashMap<usize, Result<Vec<(Masked, Unrun)>, String>>;

/// `report` is the triage of `runs`, which are those of the `tips`.
pub fn decide(
    tips: &[&Tip],
    runs: &[JudgedRun],
    mut report: Report,
    undone: &Undone,
    policy: &Policy,
    period: Option<Trends>,
) -> Digest {
    for job in report.clusters.iter_mut().flat_map(|cluster| &mut cluster.jobs) {
        job.skipped_work.extend(rest_of_steps(job, &report.problems, undone, &policy.waivers));
    }
    let waivers = policy.waivers.all().map(|waiver| policy.waivers.status(waiver, &report, runs)).collect();
    let mut clusters: Vec<OpenCause> =
        report.clusters.into_iter().map(|it| open_cause(it, &report.problems, runs, policy)).collect();
    let is_waived = |&index: &usize| report.problems[index].findings.iter().all(|it| policy.waivers.covers(it));
    let waived_problems = (0..report.problems.len()).filter(is_waived).collect();
    clusters.sort_by_key(|standing| !standing.blocks);
    let branches: Vec<Branch> =
        tips.iter().map(|tip| branch(tip, runs, (&clusters, &report.problems), policy)).collect();
    let decision = branches.iter().map(|branch| branch.decision).min().unwrap_or(Decision::Incomplete);
    Digest {
        decision,
        summary: summary(decision, &branches, &clusters),
        generated_at: Timestamp::from_second(policy.now.as_second()).unwrap_or(policy.now),
        branches,
        clusters,
        problems: report.problems,
        waived_problems,
        waivers,
        period,
        will_break_soon: Vec::new(),
        warnings: report.warnings,
        gaps: report.gaps,
    }
}

/// The work that a failure cut short counts like the steps that it skipped.
fn rest_of_steps(job: &JobRuling, problems: &[Problem], undone: &Undone, waivers: &Waivers) -> Vec<Masked> {
    let may_skip = waivers.may_skip_in(job, problems);
    let words = |(step, unrun): &(Masked, Unrun)| format!("the rest of \"{step}\", as {}", gate::words(unrun)).into();
    match undone.get(&job.failure.job_index) {
        Some(Ok(steps)) => steps.iter().filter(|(step, _)| !skipped::is_named(step, &may_skip)).map(words).collect(),
        Some(Err(why)) => vec![format!("perhaps the rest of its step ({why})").into()],
        None => Vec::new(),
    }
}

fn open_cause(cluster: Cluster, problems: &[Problem], runs: &[JudgedRun], policy: &Policy) -> OpenCause {
    let (now, waived) = (policy.now, cluster.jobs.iter().all(|job| job.is_waived));
    let has_it = |run: &&JudgedRun| cluster.failures().any(|failure| is_of(failure, run));
    let infos: Vec<&RunInfo> = runs.iter().filter(has_it).filter_map(|run| run.info.as_ref()).collect();
    let has_check = cluster.failures().any(|failure| failure.run_id.is_none());
    let is_allowed = !has_check && infos.iter().all(|info| info.conclusion == Conclusion::Success);
    let first_red =
        cluster.lead(problems).prior().and_then(|prior| prior.start.as_ref()).map(|it| it.first_red.created_at);
    let since = infos.iter().map(|info| info.created_at).chain(first_red).min().unwrap_or(now);
    let blocks = !waived && !is_allowed && cluster.action() != Action::Ignore;
    OpenCause {
        blocks,
        waived,
        needed_waivers: policy.waivers.needed(cluster.jobs.iter().filter(|_| blocks), problems),
        repos: infos.iter().map(|info| info.repo.clone()).collect::<BTreeSet<_>>().into_iter().collect(),
        since,
        age_days: now.duration_since(since).as_hours().max(0) / 24,
        cluster,
    }
}

fn branch(tip: &Tip, runs: &[JudgedRun], causes: (&[OpenCause], &[Problem]), policy: &Policy) -> Branch {
    let mut objections = missing(tip, policy.required);
    let mut workflows = Vec::new();
    let unread = Run { jobs_unread: true, ..Run::default() };
    let own_workflow = tip.latest.iter().find(|info| policy.own_run == Some(info.id)).map(|info| info.workflow_id);
    let mut is_tested = false;
    for info in tip.runs() {
        let run = runs.iter().find(|run| run.info.as_ref() == Some(info)).map_or(&unread, |run| run);
        let so_far = workflow::without_digest(run).filter(|_| policy.own_run == Some(info.id));
        let run = so_far.as_ref().unwrap_or(run);
        if so_far.is_none() || !run.jobs.is_empty() {
            let (result, objection) = workflow::judge(run, run.info.as_ref().unwrap_or(info), tip, causes);
            // A workflow that is meant to skip every job has validated nothing.
            let is_idle = objection.is_none() && result.jobs.is_empty() && !run.jobs.is_empty();
            workflows.extend((!is_idle).then_some(result));
            objections.extend(objection);
            let is_earlier_digest = so_far.is_none() && own_workflow == Some(info.workflow_id) && run.jobs.len() < 2;
            is_tested |= !is_earlier_digest && (shows_testing(info, tip) || is_required(policy.required, info));
        }
    }
    if workflows.is_empty() && objections.is_empty() {
        objections.push((Decision::Incomplete, "Nothing but this digest has run at this commit.".to_owned()));
    } else if !is_tested && objections.is_empty() {
        let reason = "No run shows that this commit was tested. If a scheduled or manual workflow tests it, name \
                      that one under `digest.required`.";
        objections.push((Decision::Incomplete, reason.to_owned()));
    }
    if tip.checks.iter().any(|checks| checks.jobs_unread) {
        objections.push((Decision::Incomplete, "Other apps' checks could not all be read.".to_owned()));
    }
    for checks in tip.checks.iter().filter(|checks| !checks.jobs_unread) {
        let info = workflow::as_workflow(checks, tip.commit.as_deref().unwrap_or_default());
        let (result, objection) = workflow::judge(checks, &info, tip, causes);
        workflows.push(result);
        objections.extend(objection);
    }
    objections.sort_by_key(|(decision, _)| *decision);
    workflows.sort_by_key(|workflow| workflow.state);
    Branch {
        repo: tip.repo.clone(),
        branch: tip.branch.clone(),
        commit: tip.commit.clone(),
        decision: objections.first().map_or(Decision::Go, |(decision, _)| *decision),
        reasons: objections.into_iter().map(|(_, reason)| reason).collect(),
        notes: tip.notes.clone(),
        workflows,
    }
}

/// Where pushes start the tests, a workflow that is only ever started by hand is as likely a chore.
fn shows_testing(run: &RunInfo, tip: &Tip) -> bool {
    let is_only_by_hand = run.event == Event::WorkflowDispatch && !tip.run_on_push.contains(&run.workflow_id);
    run.bearing() == Bearing::Tests && (!is_only_by_hand || tip.run_on_push.is_empty())
}

/// The objections that come of what has not run, or is not known to have.
fn missing(tip: &Tip, required: &[String]) -> Vec<Objection> {
    let mut reasons = Vec::new();
    if !tip.is_current {
        reasons.push("GitHub did not list all the runs, so there may be newer or redder ones.".to_owned());
    } else if tip.commit.is_none() {
        reasons.push(format!("No workflow has run on {}. Check the name of the branch or tag.", tip.branch));
    } else if let Some(head) = tip.head.as_ref().filter(|_| tip.head != tip.commit) {
        reasons.push(format!("No workflow has run at {head:.7}, the head of {}.", tip.branch));
    } else if tip.latest.is_empty() {
        reasons.push("Every workflow was skipped at this commit.".to_owned());
    }
    let required = required.iter().filter_map(|entry| required_in(entry, &tip.repo));
    let absent = required.filter(|name| !tip.latest.iter().any(|run| is_named(run, name)));
    reasons.extend(absent.map(|name| format!("{name} is required, and has not run at this commit.")));
    reasons.extend(tip.unmet.clone());
    reasons.into_iter().map(|reason| (Decision::Incomplete, reason)).collect()
}

/// Whether the config's list of required workflows names this run's.
pub fn is_required(required: &[String], run: &RunInfo) -> bool {
    required.iter().filter_map(|entry| required_in(entry, &run.repo)).any(|name| is_named(run, name))
}

/// `OWNER/NAME:WORKFLOW` is required of that repository alone.
fn required_in<'a>(entry: &'a str, repo: &str) -> Option<&'a str> {
    match entry.split_once(':').filter(|(prefix, _)| crate::github::is_repo(prefix)) {
        // A workflow may itself be called `CI/CD: deploy`.
        Some((_, name)) if name.starts_with(' ') => Some(entry),
        Some((prefix, name)) => prefix.eq_ignore_ascii_case(repo).then_some(name),
        None => Some(entry),
    }
}

fn is_named(run: &RunInfo, name: &str) -> bool {
    let path = &run.workflow_path;
    run.workflow_name.eq_ignore_ascii_case(name) || path == name || path.rsplit('/').next() == Some(name)
}

fn summary(decision: Decision, branches: &[Branch], clusters: &[OpenCause]) -> String {
    let blockers: Vec<_> = clusters.iter().filter(|standing| standing.blocks).collect();
    let all_pass = branches.iter().flat_map(|it| &it.workflows).all(|workflow| workflow.state == State::Passed);
    let causes = match blockers.len() {
        1 => "1 cause blocks".to_owned(),
        count => format!("{count} causes block"),
    };
    match decision {
        Decision::Go if !all_pass => "Every workflow passed, but for failures that are waived.".to_owned(),
        Decision::Go if branches.iter().any(|it| !it.notes.is_empty()) => {
            "Every workflow that counts passed.".to_owned()
        }
        Decision::Go if clusters.is_empty() => "Every workflow passed.".to_owned(),
        Decision::Go => "Every workflow passed, though some jobs that are allowed to fail did.".to_owned(),
        Decision::Incomplete => "There are not enough results to decide on.".to_owned(),
        Decision::NoGo if blockers.is_empty() => "A workflow failed.".to_owned(),
        Decision::NoGo if blockers.iter().all(|it| it.cluster.action() == Action::Retry) => {
            format!("{causes} the release. A retry may clear the way.")
        }
        Decision::NoGo => format!("{causes} the release. A retry alone will not clear the way."),
    }
}
