//! Why each job got its answer, for `patterns explain`.

use serde::Serialize;

use crate::judge::{self, Context, JudgedRun, Scored, Siblings};
use crate::model::{Action, Category, Confidence, Run};
use crate::patterns::Catalogue;

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Explanation {
    /// The job's name.
    pub job: String,
    /// The failed step.
    pub step: Option<String>,
    /// The line that is blamed.
    pub line: Option<u64>,
    /// The problem's title.
    pub title: String,
    /// Its category.
    pub category: Category,
    /// What to do.
    pub action: Action,
    /// How far the line is ahead of every other explanation.
    pub confidence: Confidence,
    /// Why this line.
    pub reason: String,
    /// Why this action.
    pub decision: &'static str,
    /// The best lines, and the blamed one if it is not among them.
    pub candidates: Vec<Scored>,
}

/// The answers are the report's own.
pub fn explain(runs: Vec<Run>, catalogue: &Catalogue, baseline: &[Run], most: usize) -> Vec<Explanation> {
    let baseline: Vec<_> = baseline.iter().flat_map(|run| &run.jobs).collect();
    let mut runs: Vec<JudgedRun> = runs.into_iter().map(|run| JudgedRun::of(run, catalogue)).collect();
    runs.iter_mut().for_each(|run| run.compare(&baseline, catalogue));
    let report = super::alone(&runs, catalogue);
    let given = baseline.iter().find_map(|job| job.evidence.as_ref()).map(judge::Twin::of);
    let explained = runs.iter().flat_map(JudgedRun::judged).filter_map(|(job, judged)| {
        let context =
            Context { catalogue, siblings: &Siblings::default(), twin: judged.twin.as_deref().or(given.as_ref()) };
        let (problem, finding) = report.problems.iter().find_map(|problem| {
            Some((problem, problem.findings.iter().find(|finding| finding.failure.job == job.name)?))
        })?;
        Some(Explanation {
            candidates: judge::ranking(job, context, most, finding.failure.line)?,
            job: job.name.to_string(),
            step: finding.failure.step.clone().map(String::from),
            line: finding.failure.line,
            title: finding.title.clone(),
            category: finding.category,
            action: problem.ruling.action,
            confidence: problem.ruling.confidence,
            reason: finding.reason.clone(),
            decision: problem.ruling.why,
        })
    });
    explained.collect()
}
