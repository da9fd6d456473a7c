//! Turns one job's evidence into its problems, and states the facts of each: which step, which line, what kind of fault.

mod address;
mod aftermath;
mod annotations;
mod beside_tests;
mod candidate;
mod chain;
mod doubt;
mod ending;
mod evidence_of_bug;
mod excerpt;
mod explain;
mod failed_tests;
mod file_heading;
mod former;
mod gate;
mod kind;
mod later_steps;
mod problems;
mod rank;
mod reading;
mod reported;
mod reproduce;
mod root;
mod shape;
mod siblings;
mod signals;
mod step;
mod survival;
mod tasks;
mod warnings;
mod words;

pub use ending::{cancelled, no_gate};
pub use explain::{Scored, ranking};
pub use reported::is_wanted as wants_report;

use crate::log::{Evidence, Mark};
use crate::model::{Basis, Category, Conclusion, Confidence, Failure, Finding, Job, Warning};
use crate::patterns::Catalogue;
use reading::Reading;

/// How many failed steps are read. Any more count as problems that are not listed.
const MOST_STEPS: usize = 12;

#[derive(Debug, Default)]
pub struct Judgement {
    /// The job's problems, first the one to start with. Empty when the job did not fail.
    pub findings: Vec<Finding>,
    /// The job's one likeliest cause, by the ranker alone.
    pub ranked: Option<Finding>,
    /// What release 0.1 may have taken for that instead.
    pub formerly_ranked: Vec<Finding>,
    pub warnings: Vec<Warning>,
}

/// A failed step, and what its best line comes to.
type Ranked<'a> = (Reading<'a>, Finding);

/// `twin` is the log of a passing run of the same job, or of a passing sibling in its matrix.
pub fn job(job: &Job, twin: Option<&Evidence>, catalogue: &Catalogue) -> Judgement {
    let may_have_failed = job.conclusion.is_red() || job.conclusion == Conclusion::Unstated;
    let (steps, unread) = if may_have_failed { failed_steps(job, twin, catalogue) } else { Default::default() };
    let ranked = may_have_failed.then(|| likeliest(job, steps.first(), catalogue)).flatten();
    let mut findings = match (steps.split_first(), ranked.clone()) {
        (Some(((lead, _), others)), Some(ranked)) => {
            let mut findings = problems::of(lead, ranked);
            findings.extend(others.iter().flat_map(|(other, ranked)| later_steps::problems(lead, other, ranked)));
            findings
        }
        (_, ranked) => ranked.into_iter().collect(),
    };
    annotations::complete(&mut findings, job, catalogue);
    let mut uncounted = steps.iter().map(|(reading, _)| reading.listing.unlisted).sum::<u64>();
    if let Some(report) = job.evidence.as_ref().and_then(|log| log.report.as_ref()).filter(|_| !findings.is_empty()) {
        uncounted = uncounted.saturating_sub(reported::merge(&mut findings, report, job, catalogue)).max(report.unkept);
    }
    let unlisted = uncounted + unread;
    findings.iter_mut().for_each(|finding| finding.failure.unlisted = unlisted);
    let lead = steps.first().filter(|_| ranked.as_ref().is_some_and(|it| !it.basis.is_knock_on()));
    let formerly_ranked = lead.map(|(reading, _)| former::findings(reading)).unwrap_or_default();
    Judgement { warnings: warnings::of(job, findings.first(), catalogue), findings, ranked, formerly_ranked }
}

/// What the log's first step and the annotations come to together.
fn likeliest(job: &Job, lead: Option<&Ranked>, catalogue: &Catalogue) -> Option<Finding> {
    let mut finding = match (lead, annotations::finding(job, catalogue)) {
        (Some((reading, logged)), Some(annotated)) => {
            annotations::prefer(logged.clone(), annotated, reading.suspect.step.has(Mark::Trailer))
        }
        (Some((_, finding)), None) => finding.clone(),
        (None, Some(finding)) => finding,
        (None, None) => {
            job.conclusion.is_red().then(|| ending::unexplained(job.evidence.as_ref()).finding(failure_of(job)))?
        }
    };
    let is_vague = finding.basis != Basis::Cause && finding.pattern.is_none();
    if let Some(words) = job.annotations.first().and_then(|note| note.message.lines().next())
        && job.is_check
        && is_vague
        && finding.category == Category::Unknown
    {
        finding = ending::stated_by_check(words).in_place_of(finding);
    }
    match job.conclusion {
        Conclusion::TimedOut if is_vague => finding = ending::timed_out(None).in_place_of(finding),
        Conclusion::Cancelled if is_vague && finding.category == Category::Unknown => {
            finding = ending::cancelled().in_place_of(finding)
        }
        _ if finding.category == Category::Cancelled => finding.basis = Basis::Cancellation,
        _ => {}
    }
    Some(finding)
}

/// The failed steps with the one to blame first, and how many more were not read.
///
/// That is the first to fail, as later ones tend to follow from it. But the first may have been allowed to fail, so a
/// flake there must not hide a fault in the code further on.
fn failed_steps<'a>(job: &'a Job, twin: Option<&Evidence>, catalogue: &'a Catalogue) -> (Vec<Ranked<'a>>, u64) {
    let Some(evidence) = &job.evidence else { return Default::default() };
    let suspects = step::suspects(job, evidence, catalogue);
    let read = |&suspect| {
        let reading = Reading::of(job, evidence, suspect, twin, catalogue);
        let finding = reading.finding();
        (reading, finding)
    };
    let mut steps: Vec<Ranked> = suspects.iter().take(MOST_STEPS).map(read).collect();
    let stands = |(reading, first): &Ranked| {
        !first.is_transient() && first.confidence != Confidence::Low && reading.suspect.step.has(Mark::Trailer)
    };
    if !steps.first().is_some_and(stands)
        && let Some(later) = (1..steps.len()).find(|&index| later_steps::is_fault_in_code(&steps[index].1))
        && steps[later].1.pattern.is_some()
    {
        steps[..=later].rotate_right(1);
    }
    let unread = suspects.len() - steps.len() + step::unmatched_results(job, &suspects);
    (steps, unread as u64)
}

fn failure_of(job: &Job) -> Failure {
    Failure {
        job: job.name.clone(),
        step: step::failed_results(job).first().map(|result| result.name.clone()),
        file: job.file.clone(),
        url: job.url.clone(),
        job_id: job.id,
        is_check: job.is_check,
        ..Failure::default()
    }
}
