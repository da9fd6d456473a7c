//! Reads the rulings on a branch as things that may need an issue.

use std::collections::BTreeSet;

use jiff::Timestamp;

use crate::history::runs::{has_result, is_green, precedes};
use crate::model::*;

const RED_ONCE: &str = "It has not failed two runs in a row.";
const OUTAGE: &str = "It may be an outage, which needs no issue unless it lasts for days.";
const FLAKY: &str = "It is flaky, so it does not stand.";
const ALLOWED: &str = "Its job is allowed to fail.";
const UNREAD: &str = "Its log could not be read.";

/// The problems of `report`, which is on a branch's latest runs. `runs` are all the branch's, newest first.
pub fn causes(report: &Report, runs: &[RunInfo], tests: &[TestRecord]) -> Vec<Concern> {
    let own = report.problems.iter().filter(|it| it.ruling.action != Action::Ignore && !it.lead().basis.is_knock_on());
    own.filter_map(|problem| cause(problem, &report.runs, runs, tests)).collect()
}

/// `None` for another app's check, which has no history.
fn cause(problem: &Problem, latest: &[RunInfo], runs: &[RunInfo], tests: &[TestRecord]) -> Option<Concern> {
    let failures = problem.findings.iter().map(|finding| &finding.failure);
    let placed = failures.filter_map(|it| Some((latest.iter().find(|run| Some(run.id) == it.run_id)?, it)));
    let placed: Vec<(&RunInfo, &Failure)> = placed.collect();
    let run = placed.iter().map(|&(run, _)| run).max_by_key(|run| run.created_at)?;
    let starts = || problem.priors.iter().filter_map(|prior| prior.start.as_ref());
    let first_red = starts().map(|start| &start.first_red).min_by_key(|run| run.created_at).unwrap_or(run);

    // History follows jobs. Of a run that could not start, there is only its conclusion.
    let was_red_before = |run: &RunInfo| {
        let before = runs.iter().find(|it| it.workflow_id == run.workflow_id && precedes(it, run) && has_result(it));
        before.is_some_and(|it| !is_green(it))
    };
    let is_due = problem.ruling.origin == Origin::Base
        || starts().any(|start| start.goes_back)
        || placed.iter().any(|(run, it)| run.event == Event::Schedule || (it.job_id.is_none() && was_red_before(run)));
    let lead = problem.lead();
    let is_flaky = problem.ruling.origin == Origin::Flaky
        || tests.iter().any(|it| it.state == TestState::Flaky && Some(&*it.test) == lead.test.as_deref());
    let holds = [
        (is_flaky, FLAKY),
        (may_be_outage(problem), OUTAGE),
        (placed.iter().all(|(run, _)| is_green(run)), ALLOWED),
        (lead.basis == Basis::Symptom && lead.failure.completeness == Completeness::AnnotationsOnly, UNREAD),
        (!is_due, RED_ONCE),
    ];
    let others: BTreeSet<&Fingerprint> = problem.findings.iter().map(|finding| &finding.fingerprint).collect();
    let others = others.into_iter().filter(|it| *it != problem.fingerprint());
    Some(Concern {
        kind: IssueKind::Cause,
        keys: [problem.fingerprint()].into_iter().chain(others).cloned().collect(),
        jobs: placed.iter().map(|(run, it)| JobKey::of(run, it.job_id.map(|_| it.job.as_str()))).collect(),
        steps: failed_steps(problem),
        start: Fingerprint::of(&first_red.head_sha),
        seen: run.created_at,
        run: Some(run.clone()),
        problem: Some(with_place(problem)),
        record: None,
        hold: holds.into_iter().find_map(|(applies, reason)| applies.then_some(reason)),
    })
}

fn failed_steps(problem: &Problem) -> BTreeSet<Fingerprint> {
    let failures = problem.findings.iter().map(|finding| &finding.failure);
    failures.filter_map(|it| Some(key_of_step(&it.job, it.step.as_ref()?))).collect()
}

/// A test whose log names no line is placed at its file.
fn with_place(problem: &Problem) -> Problem {
    let mut problem = problem.clone();
    let Finding { failure, test, cwd, .. } = &mut problem.findings[0];
    let at_file = || Some(Location { path: test.as_ref()?.file()?, line: None, anchor: Anchor::Folder }.within(cwd));
    failure.location = failure.location.take().or_else(at_file);
    problem
}

fn may_be_outage(problem: &Problem) -> bool {
    let lead = problem.lead();
    let is_outside = lead.is_transient() || (lead.is_network() && lead.nature != Nature::Lasting);
    let has_lasted = problem.priors.iter().any(|prior| prior.days_standing.is_some());
    (is_outside || problem.ruling.action == Action::Retry) && !has_lasted
}

/// `latest` is the run of the test's latest failure, with that job alone, and `problems` are the job's.
pub fn flake(record: &TestRecord, latest: Option<&Run>, problems: &[Problem]) -> Concern {
    let run = latest.and_then(|run| run.info.clone());
    let job = latest.and_then(|run| Some(JobKey::of(run.info.as_ref()?, Some(&run.jobs.first()?.name))));
    let problem = problems.iter().find(|it| it.lead().test.as_deref() == Some(&record.test));
    Concern {
        kind: IssueKind::Flake,
        keys: vec![key_of_test(&record.test)],
        jobs: job.into_iter().collect(),
        steps: problem.map(failed_steps).unwrap_or_default(),
        start: Fingerprint::of(&record.first_seen.to_string()),
        seen: record.last_seen,
        run,
        problem: problem.map(with_place),
        record: Some(record.clone()),
        hold: None,
    }
}

/// A flaky test has one issue, whatever messages it fails with.
pub fn key_of_test(test: &str) -> Fingerprint {
    Fingerprint::of(&format!("flaky test\n{test}"))
}

/// When the tests of an issue last failed, if history says that each has stopped. One that the period has no record of
/// has stopped only if `is_long_unseen`.
pub fn quiet_since(
    keys: &[Fingerprint],
    seen: Timestamp,
    tests: &[TestRecord],
    is_long_unseen: impl FnOnce() -> bool,
) -> Option<Timestamp> {
    let records: Vec<&TestRecord> = tests.iter().filter(|it| keys.contains(&key_of_test(&it.test))).collect();
    let have_stopped = records.iter().all(|it| it.state == TestState::Healthy && it.proof.is_some());
    (have_stopped && (records.len() >= keys.len() || is_long_unseen()))
        .then(|| records.iter().map(|it| it.last_seen).fold(seen, Timestamp::max))
}
