//! The one function that rules on a job. An excuse covers one problem, so it holds for a job only if it holds for each.

use std::collections::{BTreeMap, HashSet};

use super::waivers::job_of;
use super::{Waivers, skipped};
use crate::judge::JudgedRun;
use crate::model::*;

const EXCERPT_LINES: usize = 20;

/// A job's problems, each with its place in the list and this job's instance of it.
pub type JobProblems<'a> = Vec<(usize, &'a Finding)>;

/// On what grounds a whole job would not count against a change, were nothing left over in its log.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Excuse {
    Waived,
    /// Each of its problems has a failure elsewhere that is like it.
    Precedent,
    /// Some of its problems rest on its own log, or on a job that passed.
    Transient,
    /// It was stopped from outside.
    Cancelled,
}

/// By `job_index`, first the problem to start with.
pub fn by_job(problems: &[Problem]) -> BTreeMap<usize, JobProblems<'_>> {
    let mut jobs = BTreeMap::<usize, JobProblems>::new();
    for (index, problem) in problems.iter().enumerate() {
        problem.findings.iter().for_each(|it| jobs.entry(it.failure.job_index).or_default().push((index, it)));
    }
    // What stopped a job, such as a time limit, heads it even where tests had failed before, unless it is excused.
    let ended_job = |&(index, it): &(usize, &Finding)| {
        let is_own = problems[index].ruling.action < Action::Retry && !problems[index].is_inherited();
        it.rank == 0 && it.kind == ProblemKind::Other && it.basis == Basis::Cause && is_own
    };
    for job in jobs.values_mut() {
        job.iter().position(ended_job).into_iter().for_each(|place| job[..=place].rotate_right(1));
    }
    jobs
}

/// Those that the job has by itself.
fn counting<'j, 'a>(job: &'j JobProblems<'a>) -> impl Iterator<Item = (usize, &'a Finding)> + Clone + 'j {
    let has_own = job.iter().any(|(_, it)| !it.basis.is_knock_on());
    job.iter().copied().filter(move |(_, it)| !has_own || !it.basis.is_knock_on())
}

pub fn excuse(job: &JobProblems, problems: &[Problem], waivers: &Waivers) -> Option<Excuse> {
    let of_problem = |(index, finding): (usize, &Finding)| {
        let Problem { ruling, priors, .. } = &problems[index];
        let has_recovered_in_job =
            priors.iter().any(|it| it.intermittence.as_ref().is_some_and(|it| it.proof == FlakeProof::InJob));
        match ruling.origin {
            _ if finding.basis == Basis::Cancellation && ruling.action == Action::Ignore => Some(Excuse::Cancelled),
            _ if finding.failure.completeness != Completeness::Whole => None,
            _ if waivers.covers(finding) => Some(Excuse::Waived),
            Origin::Base | Origin::Flaky if finding.is_transient() || has_recovered_in_job => Some(Excuse::Transient),
            Origin::Base | Origin::Flaky => Some(Excuse::Precedent),
            // Its proof is a job that passed.
            Origin::Drift => Some(Excuse::Transient),
            _ => (ruling.action == Action::Retry).then_some(Excuse::Transient),
        }
    };
    let each: Vec<Excuse> = counting(job).map(of_problem).collect::<Option<_>>()?;
    Some(if each.iter().all(|&it| it == each[0]) { each[0] } else { Excuse::Transient })
}

pub fn rule_on_job(job: &JobProblems, problems: &[Problem], runs: &[JudgedRun], waivers: &Waivers) -> JobRuling {
    let rulings = || counting(job).map(|(index, _)| &problems[index].ruling);
    let (lead, excuse) = (job[0].1, excuse(job, problems, waivers));
    let action = rulings().map(|ruling| ruling.action).fold(Action::Ignore, Action::min);
    let origin = match problems[job[0].0].ruling.origin {
        Origin::New => Origin::New,
        origin if excuse.is_some() && rulings().all(|ruling| ruling.origin == origin) => origin,
        _ => Origin::Unknown,
    };
    let mut priors = counting(job).flat_map(|(index, _)| &problems[index].priors);
    let outlook = match action {
        Action::Fix => Outlook::FailsAgain,
        // Only its log shows that a job which ran a step had not failed by itself.
        Action::Ignore if lead.basis.is_knock_on() && lead.failure.completeness != Completeness::AnnotationsOnly => {
            Outlook::KnockOn
        }
        Action::Retry => Outlook::Flaky,
        _ if priors.any(|prior| matches!(prior.recurrence, Recurrence::CameBack(_))) => Outlook::CameBack,
        _ => Outlook::Doubtful,
    };
    let problems = job.iter().map(|&(index, _)| index).collect();
    let may_skip: Vec<&str> = job.iter().flat_map(|(_, finding)| waivers.may_skip(finding)).collect();
    let skipped_work = job_of(&lead.failure, runs).map(|job| skipped::work(job, &may_skip)).unwrap_or_default();
    let is_waived = excuse == Some(Excuse::Waived);
    JobRuling { failure: failure(job), problems, action, origin, outlook, is_waived, skipped_work }
}

/// A job's first problem, with all its failed tests and a glimpse of each other failed step.
fn failure(job: &JobProblems) -> Failure {
    let named =
        job.iter().flat_map(|(_, it)| it.test.iter().chain(&it.failure.tests).map(|test| (it.failure.line, test)));
    let mut tests: Vec<_> = named.collect();
    tests.sort();
    let mut seen = HashSet::new();
    let tests = tests.into_iter().map(|(_, test)| test).filter(|test| seen.insert(*test)).cloned().collect();
    let mut failure = Failure { tests, ..job[0].1.failure.clone() };
    let mut steps = HashSet::from([job[0].1.failure.step.as_ref()]);
    for (_, other) in
        job.iter().filter(|(_, it)| it.failure.file == job[0].1.failure.file && steps.insert(it.failure.step.as_ref()))
    {
        let shown = other.failure.excerpt.iter().skip_while(|shown| Some(shown.line) != other.failure.line);
        failure.excerpt.extend(shown.take(2.min(EXCERPT_LINES.saturating_sub(failure.excerpt.len()))).cloned());
    }
    failure.excerpt.sort_by_key(|shown| shown.line);
    failure.excerpt.dedup();
    failure
}
