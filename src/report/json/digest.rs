//! The fields of `digest --format json`. Its clusters, problems and warnings are those of a report.

use jiff::Timestamp;
use serde::Serialize;

use super::change::ChangeJson;
use super::report::{ClusterJson, ProblemJson, WarningJson};
use crate::model::{
    AnnotationGroup, Branch, Decision, Digest, FewerTests, Gap, NeededWaiver, OpenCause, Slowing, Trends, Waiver,
};

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct DigestJson<'a> {
    /// [Whether to release](digest.md).
    decision: Decision,
    /// The digest's first sentence.
    summary: &'a str,
    /// When it was made.
    #[cfg_attr(test, schemars(with = "String"))]
    generated_at: Timestamp,
    /// One for each branch or tag.
    branches: &'a [Branch],
    /// The causes that stand.
    clusters: Vec<OpenCauseJson<'a>>,
    /// Their problems.
    problems: Vec<OpenProblemJson<'a>>,
    /// [What differs](changes.md) from the last green runs.
    changes: Vec<ChangeJson<'a>>,
    /// The config's waivers.
    waivers: &'a [Waiver],
    /// The figures of the period.
    period: Option<&'a Trends>,
    /// The [warnings](annotations.md) that have a deadline.
    will_break_soon: &'a [AnnotationGroup],
    /// The jobs that [slow down](time.md#warnings-in-the-digest), the most pressing first.
    slowing: &'a [Slowing],
    /// The jobs that run far fewer tests than they did.
    fewer_tests: &'a [FewerTests],
    /// What failed nothing.
    warnings: Vec<WarningJson<'a>>,
    /// What could not be read.
    gaps: &'a [Gap],
}

/// A cause that stands on a branch.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct OpenCauseJson<'a> {
    #[serde(flatten)]
    cluster: ClusterJson<'a>,
    /// It keeps the decision from `go`.
    blocks: bool,
    /// Waivers cover all its problems.
    waived: bool,
    /// The waivers that would cover it.
    needed_waivers: &'a [NeededWaiver],
    /// The repositories that have it.
    repos: &'a [String],
    /// When it began.
    #[cfg_attr(test, schemars(with = "String"))]
    since: Timestamp,
    /// For how many days it has stood.
    age_days: i64,
}

/// A problem that stands on a branch.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct OpenProblemJson<'a> {
    #[serde(flatten)]
    problem: ProblemJson<'a>,
    /// A waiver covers it.
    waived: bool,
}

impl<'a> DigestJson<'a> {
    pub fn of(digest: &'a Digest) -> Self {
        let open = |cause: &'a OpenCause| OpenCauseJson {
            cluster: ClusterJson::of(&cause.cluster, &digest.problems),
            blocks: cause.blocks,
            waived: cause.waived,
            needed_waivers: &cause.needed_waivers,
            repos: &cause.repos,
            since: cause.since,
            age_days: cause.age_days,
        };
        let problem = |(index, problem)| OpenProblemJson {
            problem: ProblemJson::of(problem),
            waived: digest.waived_problems.contains(&index),
        };
        Self {
            decision: digest.decision,
            summary: &digest.summary,
            generated_at: digest.generated_at,
            branches: &digest.branches,
            clusters: digest.clusters.iter().map(open).collect(),
            problems: digest.problems.iter().enumerate().map(problem).collect(),
            changes: ChangeJson::all(&digest.problems),
            waivers: &digest.waivers,
            period: digest.period.as_ref(),
            will_break_soon: &digest.will_break_soon,
            slowing: digest.slowing(),
            fewer_tests: digest.fewer_tests(),
            warnings: digest.warnings.iter().map(WarningJson::of).collect(),
            gaps: &digest.gaps,
        }
    }
}
