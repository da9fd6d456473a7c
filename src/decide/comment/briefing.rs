//! Arranges a report's rulings for the pull request comment.

use std::collections::HashSet;

use super::awaits_approval;
use crate::model::{Briefing, Pending, Report, RunInfo, Standing};

pub fn brief<'a>(report: &'a Report, commit: &'a str, checks: &[RunInfo], pending: Pending) -> Briefing<'a> {
    let mut problems: Vec<_> = report.problems.iter().collect();
    problems.sort_by_key(|problem| problem.ruling.standing.max(Standing::Fix));
    let failures = report.clusters.iter().flat_map(|cluster| cluster.failures());
    let explained: HashSet<_> = failures.filter_map(|failure| failure.run_id).collect();
    let red = checks.iter().filter(|run| run.conclusion.is_red() && !awaits_approval(run));
    let unexplained = red.filter(|run| !explained.contains(&run.id)).count();
    let repo_url = checks.iter().find_map(|run| run.url.as_deref()?.split_once("/actions/runs/"));
    let url = repo_url.map(|(repo, _)| format!("{repo}/commit/{commit}"));
    Briefing {
        commit,
        url,
        runs: &report.runs,
        problems,
        let_through: Vec::new(),
        pending,
        unexplained,
        gaps: &report.gaps,
        missing: &report.missing,
        notes: &[],
        new_warnings: &[],
    }
}

/// Whether there is news worth a notification. A cancellation alone is not: someone meant it.
pub fn is_red(briefing: &Briefing, checks: &[RunInfo]) -> bool {
    checks.iter().any(|run| run.conclusion.is_failure())
        || briefing.problems.iter().any(|problem| problem.ruling.standing != Standing::KnockOn)
}
