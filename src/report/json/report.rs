//! The fields of `analyze --format json`. Fields may be added, but never renamed or removed.

use serde::Serialize;

use super::change::ChangeJson;
use crate::judge::identity::likeness::MESSAGE_CHARS;

use crate::model::{
    Action, Category, Cluster, Confidence, Counts, ExcerptLine, Failure, Gap, Missing, Origin, Problem, ProblemKind,
    Report, TestId, Verdict, Warning, clipped, problems_of,
};
use crate::report::history::History;

#[derive(Serialize)]
pub struct ReportJson<'a> {
    verdict: Verdict,
    summary: &'a str,
    jobs: Counts,
    clusters: Vec<ClusterJson<'a>>,
    problems: Vec<ProblemJson<'a>>,
    changes: Vec<ChangeJson<'a>>,
    warnings: Vec<WarningJson<'a>>,
    gaps: &'a [Gap],
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    missing: &'a [Missing],
    #[serde(skip_serializing_if = "Option::is_none")]
    annotations: Option<&'a str>,
}

impl<'a> ReportJson<'a> {
    pub fn of(report: &'a Report) -> Self {
        Self {
            verdict: report.verdict,
            summary: &report.summary,
            jobs: report.jobs,
            clusters: report.clusters.iter().map(|cluster| ClusterJson::of(cluster, &report.problems)).collect(),
            problems: problems_of(&report.clusters, &report.problems).into_iter().map(ProblemJson::of).collect(),
            changes: ChangeJson::all(problems_of(&report.clusters, &report.problems)),
            warnings: report.warnings.iter().map(WarningJson::of).collect(),
            gaps: &report.gaps,
            missing: &report.missing,
            annotations: report.annotations.as_deref(),
        }
    }
}

#[derive(Serialize)]
pub(super) struct ClusterJson<'a> {
    fingerprint: &'a str,
    title: &'a str,
    category: Category,
    action: Action,
    confidence: Confidence,
    pattern: Option<&'a str>,
    reason: &'a str,
    advice: &'a str,
    issue: Option<&'a str>,
    shared: &'a [String],
    names: &'a [String],
    contrast: Option<&'a str>,
    origin: Origin,
    history: Option<History>,
    problems: Vec<&'a str>,
    failures: Vec<FailureJson<'a>>,
}

impl<'a> ClusterJson<'a> {
    pub(super) fn of(cluster: &'a Cluster, problems: &'a [Problem]) -> Self {
        let (ruling, lead) = (&cluster.lead(problems).ruling, cluster.lead(problems).lead());
        Self {
            fingerprint: &cluster.fingerprint,
            title: &lead.title,
            category: lead.category,
            action: cluster.action(),
            confidence: ruling.confidence,
            pattern: lead.pattern.as_deref(),
            reason: &lead.reason,
            advice: &ruling.advice,
            issue: lead.issue.as_deref(),
            shared: &cluster.shared,
            names: &cluster.names,
            contrast: cluster.contrast.as_deref(),
            origin: cluster.origin(),
            history: History::of_cluster(cluster, problems),
            problems: cluster.problems.iter().map(|&index| &**problems[index].fingerprint()).collect(),
            failures: cluster.failures().map(FailureJson::of).collect(),
        }
    }
}

#[derive(Serialize)]
pub(super) struct ProblemJson<'a> {
    fingerprint: &'a str,
    title: &'a str,
    kind: ProblemKind,
    test: Option<&'a str>,
    message: String,
    location: Option<String>,
    folder: Option<&'a str>,
    category: Category,
    action: Action,
    confidence: Confidence,
    advice: &'a str,
    origin: Origin,
    history: Option<History>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tracked_in: Option<&'a crate::model::IssueLink>,
    suspect: Option<ChangeJson<'a>>,
    fixed_on_base: Option<&'a str>,
    changed: Option<&'a str>,
    reproduce: Option<&'a str>,
    fix_command: Option<&'a str>,
    stall: Option<&'a crate::model::Stall>,
    step: Option<&'a str>,
    line: Option<u64>,
    jobs: Vec<&'a str>,
}

impl<'a> ProblemJson<'a> {
    pub(super) fn of(problem: &'a Problem) -> Self {
        let lead = problem.lead();
        Self {
            fingerprint: &lead.fingerprint,
            title: &lead.title,
            kind: lead.kind,
            test: lead.test.as_deref(),
            message: clipped(&lead.failure.message, MESSAGE_CHARS),
            location: lead.failure.location.as_ref().map(ToString::to_string),
            folder: lead.folder.as_deref(),
            category: lead.category,
            action: problem.ruling.action,
            confidence: problem.ruling.confidence,
            advice: &problem.ruling.advice,
            origin: problem.ruling.origin,
            history: History::of(problem),
            tracked_in: problem.tracked_in.as_ref(),
            suspect: ChangeJson::suspect(problem),
            fixed_on_base: problem.fixed_on_base().map(|run| &*run.head_sha),
            changed: problem.changed.as_deref(),
            reproduce: lead.reproduce.as_deref(),
            fix_command: lead.fix_command.as_deref(),
            stall: lead.stall.as_ref(),
            step: lead.failure.step.as_deref(),
            line: lead.failure.line,
            jobs: problem.findings.iter().map(|finding| &*finding.failure.job).collect(),
        }
    }
}

#[derive(Serialize)]
struct FailureJson<'a> {
    job: &'a str,
    step: Option<&'a str>,
    workflow: Option<&'a str>,
    file: Option<&'a str>,
    line: Option<u64>,
    message: &'a str,
    excerpt: &'a [ExcerptLine],
    tests: &'a [TestId],
    unlisted: u64,
    url: Option<&'a str>,
    command: Option<&'a str>,
    location: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    fix: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    diff: Option<&'a str>,
}

impl<'a> FailureJson<'a> {
    fn of(failure: &'a Failure) -> Self {
        Self {
            job: &failure.job,
            step: failure.step.as_deref(),
            workflow: failure.workflow.as_deref(),
            file: failure.file.as_deref(),
            line: failure.line,
            message: &failure.message,
            excerpt: &failure.excerpt,
            tests: &failure.tests,
            unlisted: failure.completeness.unlisted(),
            url: failure.url.as_deref(),
            command: failure.command.as_deref(),
            location: failure.location.as_ref().map(ToString::to_string),
            fix: failure.fix.as_deref(),
            diff: failure.diff.as_deref(),
        }
    }
}

#[derive(Serialize)]
pub(super) struct WarningJson<'a> {
    message: &'a str,
    job: Option<&'a str>,
    file: Option<&'a str>,
    line: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    test: Option<&'a str>,
}

impl<'a> WarningJson<'a> {
    pub(super) fn of(warning: &'a Warning) -> Self {
        Self {
            message: &warning.message,
            job: warning.job.as_deref(),
            file: warning.file.as_deref(),
            line: warning.line,
            test: warning.test.as_deref(),
        }
    }
}
