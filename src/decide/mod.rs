//! Rules on each problem in one table, and on each job in one function. The verdict, the comment, the retry and the release
//! all read those rulings.

pub mod backtest;
mod cancellation;
pub mod comment;
pub mod gate;
mod job;
mod origin;
pub mod release;
pub mod retry;
pub mod skipped;
mod summary;
mod table;
pub mod track;
mod waivers;

use std::cmp::Reverse;

pub use self::job::{Excuse, by_job, excuse};
pub use self::origin::{lacked_by_base, origin};
pub use self::table::rule_on;
pub use self::waivers::{Waivers, job_of};
use crate::cluster;
use crate::judge::JudgedRun;
use crate::model::*;

/// What judging the runs gave besides findings.
#[derive(Debug, Default)]
pub struct Notes {
    pub counts: Counts,
    pub warnings: Vec<Warning>,
    pub gaps: Vec<Gap>,
}

pub fn report(mut problems: Vec<Problem>, notes: Notes, runs: &[JudgedRun], waivers: &Waivers) -> Report {
    rule_on(&mut problems, runs);
    problems.sort_by_cached_key(priority);
    let jobs = by_job(&problems).values().map(|it| job::rule_on_job(it, &problems, runs, waivers)).collect();
    let mut clusters = cluster::clusters(jobs, &mut problems, runs);
    clusters.sort_by_cached_key(|cluster| urgency(cluster, cluster.lead(&problems)));
    let Notes { counts, mut warnings, gaps } = notes;
    warnings.sort_by(|a, b| a.job.cmp(&b.job));
    let infos: Vec<_> = runs.iter().filter_map(|run| run.info.clone()).collect();
    let missing: Vec<Missing> = runs.iter().flat_map(|run| run.missing.clone()).collect();
    // A run that is red with no failed job to show for it has not passed.
    let is_open = infos.iter().any(|info| info.conclusion.is_red() || info.conclusion == Conclusion::Unfinished);
    let verdict = match clusters.first().map(Cluster::action) {
        Some(Action::Fix) => Verdict::Fix,
        Some(Action::Investigate) => Verdict::Investigate,
        Some(Action::Retry) => Verdict::Retry,
        Some(Action::Ignore) => Verdict::Ignore,
        None if is_open || counts.unfinished > 0 || !gaps.is_empty() || runs.is_empty() => Verdict::Incomplete,
        None if !missing.is_empty() => Verdict::Incomplete,
        None => Verdict::Pass,
    };
    let mut report = Report {
        verdict,
        summary: String::new(),
        jobs: counts,
        runs: infos,
        clusters,
        problems,
        warnings,
        gaps,
        missing,
        annotations: None,
    };
    report.summary = summary::of(&report, runs);
    report
}

/// Of equally urgent problems the widest comes first, and of one job's the one that its log leads to.
fn priority(problem: &Problem) -> impl Ord + use<> {
    let lead = problem.lead();
    let (is_cause, size) = (lead.basis == Basis::Cause, problem.findings.len());
    let is_vague = !is_cause && lead.rank > 0;
    (
        (
            problem.urgency(),
            lead.basis.is_knock_on(),
            is_vague,
            Reverse(if lead.is_workflow_fault() { usize::MAX } else { size }),
        ),
        (job_name::sort_key(&lead.failure.job), lead.rank, lead.failure.line, lead.fingerprint.clone()),
    )
}

/// What to do first comes first; then stated causes, the widest and the surest.
fn urgency(cluster: &Cluster, lead: &Problem) -> impl Ord + use<> {
    let (basis, first) = (lead.lead().basis, &cluster.jobs[0].failure);
    // The faults of a workflow file are fixed from the top down.
    let size = if cluster.is_workflow_fault() { usize::MAX } else { cluster.jobs.len() };
    (
        (
            cluster.action(),
            matches!(cluster.origin(), Origin::Base | Origin::Drift),
            basis.is_knock_on(),
            basis != Basis::Cause,
        ),
        (Reverse(size), Reverse(Some(lead.ruling.confidence).filter(|_| !cluster.is_workflow_fault()))),
        (first.job.clone(), first.line),
        cluster.fingerprint.clone(),
    )
}
