//! The one pipeline from runs to a report. It does no I/O: between `find` and `conclude`, the caller may ask history
//! for each problem's origin.

mod explain;
mod scrub;
mod timing;
mod twin;
mod workflows;

use rayon::prelude::*;

use crate::advise::{self, Notes};
use crate::classify::{self, Judgement};
use crate::log::{Evidence, Mark, Step, StepKind};
use crate::model::{Conclusion, Failure, Finding, Gap, Job, Problem, Report, Run};
use crate::patterns::Catalogue;
use crate::{cluster, workflow};

pub use explain::{Explanation, explain};
pub use twin::Twins;

/// Fewer logs than this are judged sooner than threads can start.
const MIN_PARALLEL_LOGS: usize = 32;

/// What jobs and workflow files come to, before grouping.
#[derive(Debug, Default)]
struct Judged {
    findings: Vec<Finding>,
    /// How many jobs and workflow faults have findings.
    failed: usize,
    notes: Notes,
}

/// The problems of some runs, before any action is decided.
pub struct Found {
    pub problems: Vec<Problem>,
    notes: Notes,
}

pub fn find(runs: &[Run], catalogue: &Catalogue, baseline: Option<&[Run]>) -> Found {
    let mut judged = Judged::default();
    for run in runs {
        judged.add(run, catalogue, baseline);
    }
    judged.findings.iter_mut().for_each(scrub::finding);
    Found { problems: cluster::problems(judged.findings), notes: judged.notes }
}

pub fn conclude(found: Found, runs: &[Run]) -> Report {
    let mut report = advise::report(found.problems, found.notes, runs);
    scrub::report(&mut report);
    report
}

/// One job's problems with their fingerprints, first the one to start with. Every job is judged here, whoever asks.
pub fn judge(job: &Job, twin: Option<&Evidence>, catalogue: &Catalogue) -> Judgement {
    let mut judgement = classify::job(job, twin, catalogue);
    identify(&mut judgement.findings, judgement.ranked.iter().chain(&judgement.formerly_ranked));
    judgement
}

fn identify<'a>(findings: &mut [Finding], ranked: impl IntoIterator<Item = &'a Finding>) {
    cluster::fingerprint(findings);
    let former: Vec<_> = ranked.into_iter().flat_map(cluster::former::fingerprints).collect();
    for (rank, finding) in findings.iter_mut().enumerate() {
        (finding.rank, finding.failure.former_fingerprints) = (rank, former.clone());
    }
}

impl Judged {
    fn add(&mut self, run: &Run, catalogue: &Catalogue, baseline: Option<&[Run]>) {
        let earlier = self.findings.len();
        self.notes.gaps.extend(run.gaps.iter().cloned());
        let mut judgements = judge_jobs(&run.jobs, catalogue, baseline);
        timing::correct(&run.jobs, &mut judgements);
        for (job, judgement) in run.jobs.iter().zip(judgements) {
            // A rejected workflow ran no job, whatever stands in for one in the input.
            match judgement.ranked.as_ref().map(|cause| workflow::stated_faults(job, cause)) {
                Some(faults) if !faults.is_empty() => self.add_faults(faults),
                _ => self.add_job(job, judgement),
            }
        }
        self.add_workflows(run, &catalogue.accepted_workflow_keys, earlier);
        for Finding { failure, .. } in &mut self.findings[earlier..] {
            failure.workflow = run.workflow.clone().or(failure.workflow.take());
            failure.run_id = run.info.as_ref().map(|info| info.id);
            failure.url = failure.url.take().or_else(|| run.info.as_ref()?.url.clone());
        }
    }

    /// Each fault of a workflow file counts as a failure of its own.
    fn add_faults(&mut self, faults: impl IntoIterator<Item = Finding>) {
        for fault in faults {
            let mut alone = vec![fault.clone()];
            identify(&mut alone, Some(&fault));
            self.add_findings(alone);
        }
    }

    fn add_findings(&mut self, mut findings: Vec<Finding>) {
        findings.iter_mut().for_each(|finding| finding.failure.job_index = self.failed);
        self.failed += 1;
        self.findings.append(&mut findings);
    }

    fn add_job(&mut self, job: &Job, mut judgement: Judgement) {
        let Notes { counts, gaps, warnings } = &mut self.notes;
        counts.total += 1;
        judgement.findings.iter_mut().for_each(|finding| point_into_part(&mut finding.failure, job));
        match (judgement.findings.first(), job.conclusion) {
            (Some(_), _) => counts.failed += 1,
            (None, Conclusion::Skipped) => counts.skipped += 1,
            (None, Conclusion::Unfinished) => counts.unfinished += 1,
            (None, _) if is_cut_short(job) => {
                counts.unfinished += 1;
                let message = format!(
                    "The log of \"{}\" is truncated: it stops before the job's end, with no failure so far.",
                    job.name
                );
                gaps.push(Gap { source: job.file.clone().unwrap_or_else(|| job.name.clone()), message });
            }
            (None, _) => counts.passed += 1,
        }
        if !judgement.findings.is_empty() && stops_in_later_step(job) {
            let message = format!(
                "The log of \"{}\" is truncated: it stops in a step after the one that failed, which may have failed too.",
                job.name
            );
            gaps.push(Gap { source: job.file.clone().unwrap_or_else(|| job.name.clone()), message });
        }
        for warning in &mut judgement.warnings {
            if let Some((part, line)) = warning.line.and_then(|line| Some((job.part_with(line)?, line))) {
                (warning.file, warning.line) = (Some(part.file.clone()), Some(line - part.lines_before));
            }
        }
        warnings.extend(judgement.warnings);
        self.add_findings(judgement.findings);
    }
}

/// Only a first judgement tells which local logs passed, so a failed job is judged again beside its passing twin.
fn judge_jobs(jobs: &[Job], catalogue: &Catalogue, baseline: Option<&[Run]>) -> Vec<Judgement> {
    let in_parallel = jobs.iter().filter(|job| job.evidence.is_some()).count() >= MIN_PARALLEL_LOGS;
    let each = |judge: &(dyn Fn(usize) -> Option<Judgement> + Sync)| -> Vec<Option<Judgement>> {
        if in_parallel {
            (0..jobs.len()).into_par_iter().map(judge).collect()
        } else {
            (0..jobs.len()).map(judge).collect()
        }
    };
    let alone: Vec<_> = each(&|index| Some(self::judge(&jobs[index], None, catalogue))).into_iter().flatten().collect();
    let passed = jobs.iter().zip(&alone).filter(|(job, judgement)| judgement.findings.is_empty() && !is_cut_short(job));
    let siblings = Twins::among(passed.map(|(job, _)| job));
    let given = Twins::among(baseline.unwrap_or_default().iter().flat_map(|run| &run.jobs));
    let compared = each(&|index| {
        let job = &jobs[index];
        alone[index].findings.first().and(job.evidence.as_ref())?;
        let twin = given.closest(&job.name).or_else(|| given.only()).or_else(|| siblings.closest(&job.name))?;
        Some(self::judge(job, Some(twin), catalogue))
    });
    alone.into_iter().zip(compared).map(|(alone, compared)| compared.unwrap_or(alone)).collect()
}

/// A local log that stops before its job does cannot show that the job passed.
fn stops_in_later_step(job: &Job) -> bool {
    let Some((last, earlier)) = job.evidence.as_ref().and_then(|log| log.steps.split_last()) else { return false };
    let has_failed = |step: &Step| step.has(Mark::Trailer);
    is_cut_short(job) && last.kind == StepKind::Script && !has_failed(last) && earlier.iter().any(has_failed)
}

fn is_cut_short(job: &Job) -> bool {
    job.conclusion == Conclusion::Unstated && job.evidence.as_ref().is_some_and(Evidence::is_cut_short)
}

/// For a log read from several files, makes line numbers refer to the one that holds the cause.
fn point_into_part(failure: &mut Failure, job: &Job) {
    let Some(part) = failure.line.and_then(|line| job.part_with(line)) else { return };
    failure.file = Some(part.file.clone());
    failure.line = failure.line.map(|line| line - part.lines_before);
    for lines in [&mut failure.excerpt, &mut failure.context] {
        lines.retain(|shown| job.part_with(shown.line) == Some(part));
        lines.iter_mut().for_each(|shown| shown.line -= part.lines_before);
    }
}
