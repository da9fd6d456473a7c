//! The fields of `digest --format json`. Its clusters, problems and warnings are those of a report.

use jiff::Timestamp;
use serde::Serialize;

use super::change::ChangeJson;
use super::report::{ClusterJson, ProblemJson, WarningJson};
use crate::model::{
    AnnotationGroup, Branch, Decision, Digest, FewerTests, Gap, NeededWaiver, OpenCause, Slowing, Trends, Waiver,
};

#[derive(Serialize)]
pub struct DigestJson<'a> {
    decision: Decision,
    summary: &'a str,
    generated_at: Timestamp,
    branches: &'a [Branch],
    clusters: Vec<OpenCauseJson<'a>>,
    problems: Vec<OpenProblemJson<'a>>,
    changes: Vec<ChangeJson<'a>>,
    waivers: &'a [Waiver],
    period: Option<&'a Trends>,
    will_break_soon: &'a [AnnotationGroup],
    slowing: &'a [Slowing],
    fewer_tests: &'a [FewerTests],
    warnings: Vec<WarningJson<'a>>,
    gaps: &'a [Gap],
}

#[derive(Serialize)]
struct OpenCauseJson<'a> {
    #[serde(flatten)]
    cluster: ClusterJson<'a>,
    blocks: bool,
    waived: bool,
    needed_waivers: &'a [NeededWaiver],
    repos: &'a [String],
    since: Timestamp,
    age_days: i64,
}

#[derive(Serialize)]
struct OpenProblemJson<'a> {
    #[serde(flatten)]
    problem: ProblemJson<'a>,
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
