//! The report's opening: how much failed, and whether a retry can turn the run green.

use crate::judge::JudgedRun;
use crate::model::{Action, Basis, Cluster, Conclusion, Counts, Problem, Report, Verdict, counted};

pub fn of(report: &Report, runs: &[JudgedRun]) -> String {
    let files: usize = runs.iter().map(|run| run.workflow_files.len()).sum();
    let faults = report.clusters.iter().filter(|cluster| cluster.is_workflow_fault());
    let faults: usize = faults.map(|cluster| cluster.jobs.len()).sum();
    let from_page = runs.iter().any(|run| run.is_page);
    let cancelled = report.clusters.iter().filter(|cluster| basis(cluster, report) == Basis::Cancellation);
    let cancelled: usize = cancelled.map(|cluster| cluster.jobs.len()).sum();
    let failed = report.jobs.failed.saturating_sub(cancelled);
    let sentences = [
        (failed > 0).then(|| failures(report, failed, from_page)),
        (cancelled > 0).then(|| format!("{} cancelled.", were(cancelled))),
        (faults > 0).then(|| format!("Found {} in {}.", counted(faults, "fault"), workflows(files.max(1)))),
        report
            .clusters
            .is_empty()
            .then(|| nothing_ran(report, runs).unwrap_or_else(|| no_failure(report, files, from_page))),
        (report.jobs.unfinished > 0).then(|| format!("{} not finished.", have(report.jobs.unfinished))),
        outlook(report).map(str::to_owned),
    ];
    sentences.into_iter().flatten().collect::<Vec<_>>().join(" ")
}

fn basis(cluster: &Cluster, report: &Report) -> Basis {
    cluster.lead(&report.problems).lead().basis
}

fn workflows(files: usize) -> String {
    if files == 1 { "the workflow".to_owned() } else { counted(files, "workflow") }
}

fn have(jobs: usize) -> String {
    format!("{} {}", counted(jobs, "job"), if jobs == 1 { "has" } else { "have" })
}

fn were(jobs: usize) -> String {
    format!("{} {}", counted(jobs, "job"), if jobs == 1 { "was" } else { "were" })
}

/// `failed` leaves out the jobs that were cancelled.
fn failures(report: &Report, failed: usize, from_page: bool) -> String {
    let total = report.jobs.total;
    // A page, or the failed jobs' logs alone, does not tell how many jobs the run had.
    let opening = match () {
        () if from_page => format!("{} errors", have(failed)),
        () if report.jobs.failed == total && report.runs.is_empty() || total == 1 => {
            format!("{} failed", counted(failed, "job"))
        }
        () => format!("{failed} of {total} jobs failed"),
    };
    let of_jobs = report
        .clusters
        .iter()
        .filter(|cluster| !cluster.is_workflow_fault() && basis(cluster, report) != Basis::Cancellation);
    let (ignored, causes): (Vec<&Cluster>, Vec<&Cluster>) =
        of_jobs.partition(|cluster| cluster.action() == Action::Ignore);
    let is_counted = |problem: &&Problem| {
        problem.ruling.action != Action::Ignore
            && !problem.lead().is_workflow_fault()
            && problem.lead().basis != Basis::Cancellation
    };
    let problems = report.problems.iter().filter(is_counted).count();
    let is_whole = causes.iter().flat_map(|cluster| cluster.failures()).all(|it| it.completeness.unlisted() == 0);
    let reasons = match () {
        () if !is_whole => format!("with more than {}", counted(problems, "problem")),
        () if problems > causes.len() => format!("with {problems} problems"),
        () if failed == 1 || causes.is_empty() => return format!("{opening}."),
        () => format!("for {}", counted(causes.len(), "reason")),
    };
    match ignored.iter().map(|cluster| cluster.jobs.len()).sum::<usize>() {
        0 => format!("{opening}, {reasons}."),
        caused => format!("{opening}: {} {reasons}, and {caused} because of another job.", failed - caused),
    }
}

fn nothing_ran(report: &Report, runs: &[JudgedRun]) -> Option<String> {
    let mut jobs = runs.iter().filter(|run| run.info.is_some()).flat_map(|run| &run.jobs);
    let is_idle = !report.runs.is_empty() && jobs.all(|job| job.conclusion == Conclusion::Skipped);
    (!report.missing.is_empty() && is_idle).then(|| match report.jobs {
        Counts { total: 0, .. } => "Nothing ran: GitHub lists no job.".to_owned(),
        Counts { passed: 0, skipped, .. } => format!("Nothing ran: {} skipped.", were(skipped)),
        Counts { passed, skipped, .. } => {
            format!("No workflow ran a job: {} skipped. {} passed.", were(skipped), counted(passed, "other check"))
        }
    })
}

fn no_failure(report: &Report, files: usize, from_page: bool) -> String {
    match (report.verdict, report.jobs) {
        _ if !report.missing.is_empty() => "No job has failed, but not everything has run.".to_owned(),
        (Verdict::Incomplete, Counts { passed: 0, unfinished: 0, .. }) if files == 0 => {
            "Nothing could be judged.".to_owned()
        }
        (Verdict::Incomplete, _) if report.gaps.is_empty() => "No job has failed so far.".to_owned(),
        (Verdict::Incomplete, _) => "No failure was found, but not everything could be read.".to_owned(),
        (_, Counts { total: 0, .. }) if files > 0 => format!("Found no fault in {}.", workflows(files)),
        (_, Counts { passed: 0, .. }) => "Nothing failed.".to_owned(),
        _ if from_page => "The run passed.".to_owned(),
        (_, Counts { passed, skipped: 0, .. }) => format!("Nothing failed: {} passed.", counted(passed, "job")),
        (_, Counts { passed, skipped, .. }) => {
            format!("Nothing failed: {} passed, {skipped} skipped.", counted(passed, "job"))
        }
    }
}

fn outlook(report: &Report) -> Option<&'static str> {
    let some_retry = report.clusters.iter().any(|cluster| cluster.action() == Action::Retry);
    let is_whole = report.gaps.is_empty() && report.missing.is_empty() && report.jobs.unfinished == 0;
    Some(match report.verdict {
        Verdict::Fix if report.jobs.failed == 0 => "It needs a fix; a retry will not help.",
        Verdict::Fix if some_retry => "A retry alone will not turn this run green.",
        Verdict::Fix => "A retry will not turn this run green.",
        Verdict::Investigate if some_retry => "A retry alone is unlikely to turn this run green.",
        Verdict::Investigate => "Nothing shows that a retry would turn this run green.",
        Verdict::Retry if is_whole => "A retry should turn this run green.",
        Verdict::Retry => "A retry should clear these failures, but the rest of the run is not known.",
        Verdict::Ignore if report.clusters.iter().any(|cluster| basis(cluster, report) == Basis::Cancellation) => {
            "The run was cancelled; run it again if you still need its result."
        }
        Verdict::Ignore => "Nothing here needs a fix or a retry.",
        Verdict::Incomplete | Verdict::Pass => return None,
    })
}
