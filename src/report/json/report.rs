//! The fields of `analyze --format json`. Fields may be added, but never renamed or removed.

use serde::Serialize;

use super::change::ChangeJson;
use crate::judge::identity::likeness::MESSAGE_CHARS;

use crate::model::{
    Action, Category, Cluster, Confidence, Counts, ExcerptLine, Failure, Gap, Missing, Origin, Problem, ProblemKind,
    Report, TestId, Verdict, Warning, clipped, problems_of,
};
use crate::report::history::History;

/// With `--cluster`, only that cluster and its problems are listed. The action's `json` output has the same form.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct ReportJson<'a> {
    /// The first of `fix`, `investigate`, `retry` and `ignore` that any cluster has. With no cluster, `incomplete` if
    /// something is unfinished, unread or missing, or else `pass`.
    verdict: Verdict,
    /// The report's first sentence.
    summary: &'a str,
    /// How the jobs ended.
    jobs: Counts,
    /// The causes, first the one to start with.
    clusters: Vec<ClusterJson<'a>>,
    /// Each thing that is wrong, once.
    problems: Vec<ProblemJson<'a>>,
    /// [What differs](changes.md) from the last green run, the likeliest first.
    changes: Vec<ChangeJson<'a>>,
    /// What failed nothing, such as a flake that recovered.
    warnings: Vec<WarningJson<'a>>,
    /// What could not be read.
    gaps: &'a [Gap],
    /// What [should have run](counting.md#what-should-have-run) and has not.
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    missing: &'a [Missing],
    /// A line on the run's [warnings](annotations.md), if any is worth a look.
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

/// A cause: the jobs that start with the same problem.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(super) struct ClusterJson<'a> {
    /// The same for the same cause across jobs, runs and machines.
    fingerprint: &'a str,
    /// The subject and the fault, in at most 100 characters.
    title: &'a str,
    /// What kind of thing went wrong.
    category: Category,
    /// [What to do](reports.md).
    action: Action,
    /// How far the cause is ahead of every other explanation.
    confidence: Confidence,
    /// The id of the pattern that matched.
    pattern: Option<&'a str>,
    /// Why this is taken for the cause.
    reason: &'a str,
    /// The next step.
    advice: &'a str,
    /// The known issue that the pattern links.
    issue: Option<&'a str>,
    /// The words in the jobs' names that set them apart.
    shared: &'a [String],
    /// The jobs' names, folded.
    names: &'a [String],
    /// What sets the jobs apart, as a phrase.
    contrast: Option<&'a str>,
    /// `base`, `flaky` and `drift` need every problem of its jobs to be excused.
    origin: Origin,
    /// The grounds for the origin.
    history: Option<History>,
    /// The fingerprints of its jobs' problems, first the one to start with.
    problems: Vec<&'a str>,
    /// One for each job, or for each fault in a workflow file.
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

/// One thing that is wrong, however many jobs have it.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(super) struct ProblemJson<'a> {
    /// The same for the same problem across jobs, runs and machines.
    fingerprint: &'a str,
    /// The subject and the fault, in at most 100 characters. It feeds no fingerprint.
    title: &'a str,
    /// What sort of thing it is.
    kind: ProblemKind,
    /// The test's name, as its runner gives it.
    test: Option<&'a str>,
    /// The tool's own words, in at most 400 characters.
    message: String,
    /// `path:line`, from the repository's root.
    location: Option<String>,
    /// The [package](reports.md#packages) that it came from.
    folder: Option<&'a str>,
    /// What kind of thing went wrong.
    category: Category,
    /// [What to do](reports.md).
    action: Action,
    /// How far the cause is ahead of every other explanation.
    confidence: Confidence,
    /// The next step. It is empty where the message says it all.
    advice: &'a str,
    /// [Whose it is](history.md).
    origin: Origin,
    /// The grounds for the origin.
    history: Option<History>,
    /// Its open [issue](track.md).
    #[serde(skip_serializing_if = "Option::is_none")]
    tracked_in: Option<&'a crate::model::IssueLink>,
    /// The entry of `changes` that it points at.
    suspect: Option<ChangeJson<'a>>,
    /// The base's first commit that ran without it, if the base has been fixed since.
    fixed_on_base: Option<&'a str>,
    /// The pull request's changed file that it points at.
    changed: Option<&'a str>,
    /// A [command](reproduce.md) that shows this problem alone.
    reproduce: Option<&'a str>,
    /// A command that fixes it, such as a formatter's.
    fix_command: Option<&'a str>,
    /// Whether it [hung or was slow](time.md), if it ran out of time.
    stall: Option<&'a crate::model::Stall>,
    /// Its step in the first job.
    step: Option<&'a str>,
    /// Its line in the first job's log.
    line: Option<u64>,
    /// The jobs that have it.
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
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct FailureJson<'a> {
    /// The job's name.
    job: &'a str,
    /// The failed step.
    step: Option<&'a str>,
    /// The workflow's name.
    workflow: Option<&'a str>,
    /// The local input or workflow file. It is null for a fetched log.
    file: Option<&'a str>,
    /// The cause's line in the log or file, from 1.
    line: Option<u64>,
    /// The cause.
    message: &'a str,
    /// At most 20 of the log's own lines.
    excerpt: &'a [ExcerptLine],
    /// The failed tests.
    tests: &'a [TestId],
    /// How many more problems the job has than are listed.
    unlisted: u64,
    /// Where it is on GitHub.
    url: Option<&'a str>,
    /// What the step ran.
    command: Option<&'a str>,
    /// The source `file:line` that the error names.
    location: Option<String>,
    /// For a workflow file: what to write.
    #[serde(skip_serializing_if = "Option::is_none")]
    fix: Option<&'a str>,
    /// For a workflow file: the edit, where it is mechanical.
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
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(super) struct WarningJson<'a> {
    /// What happened.
    message: &'a str,
    /// The job's name.
    job: Option<&'a str>,
    /// The local input or workflow file.
    file: Option<&'a str>,
    /// Its line in the log or file.
    line: Option<u64>,
    /// A test that passed on a re-run.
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
