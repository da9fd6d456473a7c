//! Decides whether a run may merge, from the rulings on its problems and jobs. Whatever is not known blocks.

mod excuse;
mod jobs;

use std::collections::HashMap;

pub use self::excuse::{Policy, review_excuse};
pub use self::jobs::{Asker, past_decision};
use super::skipped;
use crate::judge::{JudgedRun, Siblings};
use crate::model::*;
use crate::workflow::Needs;

const MOST_NAMED: usize = 5;
const HOW_TO_ALLOW: &str = "If a merge can do without it, name it under `gate.may_skip` in the config.";

/// What is known of the work that a run's failures kept from being done.
#[derive(Default)]
pub struct Undone {
    /// `None` if the workflow's file was not read.
    pub needs: Option<Needs>,
    /// By the job's id, each step that stopped short.
    pub in_steps: HashMap<Option<u64>, Vec<(Masked, Unrun)>>,
    /// By the job's id, how many more of its steps ran tests when it last passed.
    pub test_steps: HashMap<Option<u64>, usize>,
    /// The jobs that failed in the attempt before, and that GitHub does not list in this one.
    pub unlisted: Vec<Masked>,
}

/// The problems that count, each with its excuse.
pub fn problems(report: &Report, jobs: &[Job], policy: &Policy) -> Vec<GatedProblem> {
    // A report that cannot be uploaded after the tests have failed is as little work as one that is skipped.
    let is_tidying =
        |it: &Finding| it.basis == Basis::Aftermath && it.failure.step.as_deref().is_some_and(skipped::is_housekeeping);
    let counted = report.problems.iter().filter(|problem| !problem.findings.iter().all(is_tidying));
    let siblings = Siblings::of(jobs);
    let counted = counted.filter(|problem| !only_sums_up(problem, jobs, &siblings));
    let gated = |problem: &Problem| {
        let (excused_by, why) = policy.excuse(problem, report.runs.first());
        GatedProblem { problem: problem.clone(), excused_by, why }
    };
    counted.map(gated).collect()
}

/// A job such as "all checks" fails whenever another does, and each of those is judged for itself. A job's words alone
/// could be its own script's, so it must also have begun after another was red.
fn only_sums_up(problem: &Problem, jobs: &[Job], siblings: &Siblings) -> bool {
    let is_of_gate = |it: &Finding| {
        it.basis == Basis::Gate && jobs.iter().any(|job| it.failure.is_of(job) && siblings.were_red_before(job))
    };
    problem.ruling.standing == Standing::KnockOn && problem.findings.iter().all(is_of_gate)
}

pub fn are_excused(problems: &[GatedProblem]) -> bool {
    problems.iter().all(|it| it.excused_by.is_some())
}

/// `report` is the triage of `run`, `problems` are its, and `own_job` is the id of the job that asks.
pub fn decide(
    run: &JudgedRun,
    own_job: Option<u64>,
    report: &Report,
    problems: Vec<GatedProblem>,
    undone: &Undone,
    policy: &Policy,
) -> Gate {
    let others: Vec<&Job> = run.jobs.iter().filter(|job| own_job.is_none() || job.id != own_job).collect();
    let is_excused = are_excused(&problems);
    let of_job = |job: &&Job| {
        let ruling = report.job_rulings().find(|it| it.failure.is_of(job));
        let messages = match (job.conclusion, ruling) {
            (Conclusion::Success, _) => Vec::new(),
            (Conclusion::Unfinished, _) => vec![unfinished(own_job).to_owned()],
            // Beside a problem that blocks, the work that it skipped is no news.
            (Conclusion::Skipped, _) | (_, Some(_)) if !is_excused => Vec::new(),
            (Conclusion::Skipped, _) => kept_from_running(job, &others, undone, policy).into_iter().collect(),
            (Conclusion::Failure, Some(ruling)) => left_undone(job, ruling, report, undone, policy),
            (_, Some(_)) => vec!["It was stopped before its end.".to_owned()],
            (_, None) => vec!["GitHub does not say that it passed.".to_owned()],
        };
        let obstacle = |it: String| Obstacle { source: job.name.clone(), url: job.url.clone(), message: it.into() };
        messages.into_iter().map(obstacle).collect::<Vec<_>>()
    };
    let mut obstacles: Vec<Obstacle> = others.iter().flat_map(of_job).collect();
    obstacles.extend(undone.unlisted.iter().map(|name| Obstacle {
        source: name.clone(),
        url: None,
        message: "It failed in the attempt before, and GitHub does not list it in this one. Re-run all jobs.".into(),
    }));
    if obstacles.is_empty() && problems.is_empty() {
        obstacles.extend(run.info.as_ref().and_then(|info| of_run(info, &others)));
    }
    let gate = Gate { run: run.info.clone(), reason: String::new(), problems, obstacles, gaps: report.gaps.clone() };
    Gate { reason: reason(&gate, &others), ..gate }
}

fn unfinished(own_job: Option<u64>) -> &'static str {
    match own_job {
        Some(_) => "It has not finished. The gate's job must name every other job under `needs`.",
        None => "It has not finished. If it is the gate's own job, give its id with --job-id.",
    }
}

/// What stands against a run in which no job does.
fn of_run(info: &RunInfo, jobs: &[&Job]) -> Option<Obstacle> {
    let message = match () {
        () if jobs.iter().all(|job| job.conclusion == Conclusion::Skipped) => "No job ran, so nothing was tested.",
        () if info.conclusion.is_red() => "The run did not pass, though none of its jobs failed.",
        () => return None,
    };
    Some(Obstacle { source: info.label().into(), url: info.url.clone(), message: message.into() })
}

/// GitHub does not say why a job was skipped, so it counts unless it waits for no red job.
fn kept_from_running(job: &Job, jobs: &[&Job], undone: &Undone, policy: &Policy) -> Option<String> {
    let may_wait_for = |red: &Job| undone.needs.as_ref().is_none_or(|it| !it.is_independent(&job.name, &red.name));
    let red = jobs.iter().find(|other| other.conclusion.is_red() && may_wait_for(other))?;
    let why = match undone.needs {
        Some(_) => format!("It was skipped, and may have waited for {}.", red.name),
        None => "It was skipped, and the workflow's file, which could show why, was not read.".to_owned(),
    };
    (!skipped::is_named(&job.name, &policy.may_skip)).then(|| format!("{why} {HOW_TO_ALLOW}"))
}

fn left_undone(listed_job: &Job, job: &JobRuling, report: &Report, undone: &Undone, policy: &Policy) -> Vec<String> {
    let may_skip = [policy.waivers.may_skip_in(job, &report.problems), policy.may_skip.clone()].concat();
    let counts = |step: &Masked| !skipped::is_named(step, &may_skip);
    let mut steps: Vec<&Masked> = job.skipped_work.iter().filter(|step| counts(step)).collect();
    // Whatever their names say, these held tests if the other skipped steps are too few to have run them all.
    let (tidying, others): (Vec<&Masked>, Vec<&Masked>) =
        skipped::steps(listed_job).partition(|step| skipped::is_housekeeping(step) && counts(step));
    if undone.test_steps.get(&job.failure.job_id).is_some_and(|&unrun| unrun > others.len()) {
        steps.extend(tidying);
    }
    let skipped =
        (!steps.is_empty()).then(|| format!("Its failure skipped later work: {}.", listed(steps, MOST_NAMED)));
    let short = undone.in_steps.get(&job.failure.job_id).into_iter().flatten().filter(|(step, _)| counts(step));
    let short =
        short.map(|(step, unrun)| format!("The step \"{step}\" may not have run to its end: {}.", words(unrun)));
    skipped.map(|it| format!("{it} {HOW_TO_ALLOW}")).into_iter().chain(short).collect()
}

pub(super) fn words(unrun: &Unrun) -> String {
    const QUOTED_CHARS: usize = 120;
    match unrun {
        Unrun::Stopped(sign) => format!("it stops early (\"{}\")", clipped(sign, QUOTED_CHARS)),
        Unrun::LastCommand(command) => {
            format!(
                "nothing shows that it reached \"{}\", which needs a step of its own",
                clipped(command, QUOTED_CHARS)
            )
        }
        Unrun::NoEnd => "its log has no count of the tests that ran".to_owned(),
        Unrun::FewerTests { now, passing } => format!("it ran {now} tests, and {passing} when it last passed"),
        Unrun::LaterOutput(line) => format!("when it last passed, it went on to \"{}\"", clipped(line, QUOTED_CHARS)),
        Unrun::LaterSteps => "when it last passed, more steps followed it".to_owned(),
        Unrun::NewSuite(path) => format!("it stopped before the tests of the new {}", clipped(path, QUOTED_CHARS)),
        Unrun::Unreported { found, reported } => format!("it found {found} tests, and has results for {reported}"),
    }
}

fn reason(gate: &Gate, jobs: &[&Job]) -> String {
    let count = |wanted| gate.problems.iter().filter(|it| it.excused_by == wanted).count();
    let parts = |parts: [(usize, &str, &str); 3]| {
        let parts = parts.into_iter().filter(|(count, ..)| *count > 0);
        parts.map(|(count, noun, what)| format!("{}{what}", counted(count, noun))).collect::<Vec<_>>().join(", ")
    };
    match gate.decision() {
        GateDecision::Pass if gate.problems.is_empty() => {
            let passed = jobs.iter().filter(|job| job.conclusion == Conclusion::Success).count();
            format!("{} passed, and none failed.", counted(passed, "job"))
        }
        GateDecision::Pass => {
            let excused = parts([
                (count(Some(ExcusedBy::Flaky)), "flaky test", ""),
                (count(Some(ExcusedBy::Base)), "problem", " that the base has too"),
                (count(Some(ExcusedBy::Waiver)), "waived problem", ""),
            ]);
            format!("Let through: {excused}. Nothing else failed.")
        }
        GateDecision::Block => {
            let blocking = parts([
                (count(None), "problem", " with no excuse"),
                (gate.obstacles.len(), "piece", " of work not done"),
                (gate.gaps.len(), "item", " not read"),
            ]);
            format!("Blocked by {blocking}.")
        }
    }
}
