//! Places each failed job in one cluster, by the problem to start with.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::contrast::{Contrast, Field};
use super::identity::{is_specific, message_words};
use super::{fold, name, order};
use crate::model::{
    Action, Basis, Cluster, Conclusion, Failure, Finding, Origin, Problem, ProblemKind, Provenance, Run,
};

const EXCERPT_LINES: usize = 20;
const OTHER_BEGINNINGS: usize = 5;

/// A job's problems, each with its place in the report's list. The one to start with is first.
type JobProblems<'a> = Vec<(usize, &'a Finding)>;

/// What the jobs of a cluster have in common.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Bond {
    Problem(usize),
    /// Shards fail different tests with one message, such as that of a missing module.
    Message(Vec<String>, (bool, bool, Action)),
}

/// `problems` have their advice, and are in the order of the report.
pub fn clusters(problems: &[Problem], runs: &[Run]) -> Vec<Cluster> {
    let jobs = by_job(problems);
    let fields = fields(&jobs, runs);
    let homes = homes_of_shards(&jobs, problems);
    let mut groups = BTreeMap::<Bond, Vec<JobProblems>>::new();
    for job in jobs.into_values() {
        let lead = homes.get(&job[0].0).filter(|_| name::is_shard(&job[0].1.failure.job)).unwrap_or(&job[0].0);
        groups.entry(bond(*lead, problems)).or_default().push(job);
    }
    groups.into_values().map(|jobs| cluster(jobs, problems, &fields)).collect()
}

/// Gives each problem its jobs' folded names, and what sets those jobs apart.
pub fn name_jobs(problems: &mut [Problem], runs: &[Run]) {
    let fields = fields(&by_job(problems), runs);
    let mut known = HashMap::new();
    for problem in problems {
        let failures = problem.findings.iter().map(|finding| &finding.failure);
        let (names, contrast) = known.entry(problem.job_indices()).or_insert_with(|| {
            let (names, contrast) = described(&failures.collect::<Vec<_>>(), problem.lead().basis, &fields);
            (names, contrast.sentence)
        });
        (problem.names, problem.contrast) = (names.clone(), contrast.clone());
    }
}

fn described(failures: &[&Failure], basis: Basis, fields: &HashMap<Option<&str>, Field>) -> (Vec<String>, Contrast) {
    let workflow = failures[0].workflow.as_deref();
    let field =
        fields.get(&workflow).filter(|_| failures.iter().all(|failure| failure.workflow.as_deref() == workflow));
    let names: Vec<&str> = failures.iter().map(|failure| failure.job.as_str()).collect();
    let contrast = field.filter(|_| !basis.is_knock_on()).map(|field| field.contrast(&names)).unwrap_or_default();
    (fold::names(&names, field.and_then(Field::caller)), contrast)
}

fn by_job(problems: &[Problem]) -> BTreeMap<usize, JobProblems<'_>> {
    let mut jobs = BTreeMap::<usize, JobProblems>::new();
    for (index, problem) in problems.iter().enumerate() {
        problem
            .findings
            .iter()
            .for_each(|finding| jobs.entry(finding.failure.job_index).or_default().push((index, finding)));
    }
    jobs.values_mut().for_each(|job| lead_with_ending(job, problems));
    jobs
}

/// What stopped a job, such as a time limit, heads it even where tests had failed before, unless a retry would clear it.
fn lead_with_ending(job: &mut JobProblems, problems: &[Problem]) {
    let is_own = |index: usize| problems[index].advice.action < Action::Retry && !problems[index].is_excused();
    let ended_job = |&(index, it): &(usize, &Finding)| {
        it.rank == 0 && it.kind == ProblemKind::Other && it.basis == Basis::Cause && is_own(index)
    };
    if let Some(place) = job.iter().position(ended_job) {
        job[..=place].rotate_right(1);
    }
}

/// For each failed test of a job that ran them all, that job's first problem. A shard ran only some tests, so nothing
/// shows that its own are a separate matter.
fn homes_of_shards(jobs: &BTreeMap<usize, JobProblems>, problems: &[Problem]) -> HashMap<usize, usize> {
    let mut homes = HashMap::new();
    for job in jobs.values().filter(|job| job[0].1.test.is_some() && !name::is_shard(&job[0].1.failure.job)) {
        let lead = job[0].0;
        for &(index, _) in job
            .iter()
            .filter(|&&(index, it)| it.test.is_some() && problems[index].urgency() == problems[lead].urgency())
        {
            homes.entry(index).and_modify(|home: &mut usize| *home = lead.min(*home)).or_insert(lead);
        }
    }
    homes
}

fn bond(index: usize, problems: &[Problem]) -> Bond {
    let lead = problems[index].lead();
    let words = lead.test.as_ref().map(|_| message_words(lead, &lead.signature, &[]));
    words
        .filter(|words| is_specific(lead, words))
        .map_or(Bond::Problem(index), |it| Bond::Message(it, problems[index].urgency()))
}

/// For each workflow, the jobs that show whether a cause strikes them: not those that were skipped or cut short.
fn fields<'a>(failed: &BTreeMap<usize, JobProblems>, runs: &'a [Run]) -> HashMap<Option<&'a str>, Field<'a>> {
    let (knock_on, own): (Vec<&Finding>, _) =
        failed.values().map(|job| job[0].1).partition(|it| it.basis.is_knock_on());
    let knock_on: HashSet<&str> = knock_on.iter().map(|finding| finding.failure.job.as_str()).collect();
    let mut fields = HashMap::<_, Field>::new();
    for run in runs {
        let field = fields.entry(run.workflow.as_deref()).or_default();
        for job in run.jobs.iter().filter(|job| !matches!(job.conclusion, Conclusion::Skipped | Conclusion::Unfinished))
        {
            field.note_caller(&job.name);
            if !knock_on.contains(job.name.as_str()) {
                field.add(&job.name);
            }
        }
        field.is_partial |= run.is_page;
    }
    for finding in own {
        if let Some((_, field)) = fields.iter_mut().find(|(name, _)| **name == finding.failure.workflow.as_deref()) {
            field.failed += 1;
        }
    }
    fields
}

fn cluster(mut jobs: Vec<JobProblems>, problems: &[Problem], fields: &HashMap<Option<&str>, Field>) -> Cluster {
    let index = jobs.iter().map(|job| job[0].0).min().unwrap_or_default();
    let (problem, lead) = (&problems[index], problems[index].lead());
    let speaks_for_problem = |job: &JobProblems| job[0].1.failure.job_index == lead.failure.job_index;
    jobs.sort_by_cached_key(|job| (Reverse(speaks_for_problem(job)), job[0].0 != index, order(&job[0].1.failure)));
    let mut failures: Vec<Failure> = jobs.iter().map(failure).collect();
    failures[1..].sort_by_cached_key(order);

    let all: BTreeSet<usize> = jobs.iter().flatten().map(|&(index, _)| index).collect();
    let counting = || all.iter().map(|&index| &problems[index]).filter(|it| it.lead().basis != Basis::Aftermath);
    let is_whole = failures.iter().all(|failure| failure.unlisted == 0);
    let is_excused = is_whole && counting().all(|other| other.origin == problem.origin);
    // Which of a job's tests fails first is often chance.
    let peers =
        jobs[0].iter().filter(|&&(other, it)| it.test.is_some() && problems[other].urgency() == problem.urgency());
    let peers = peers
        .map(|&(other, _)| &problems[other])
        .filter(|it| lead.test.is_some() && it.findings.len() == problem.findings.len());

    let (names, contrast) = described(&failures.iter().collect::<Vec<_>>(), lead.basis, fields);
    Cluster {
        fingerprint: peers.map(Problem::fingerprint).min().unwrap_or(&lead.fingerprint).clone(),
        fingerprints: jobs.iter().flatten().map(|(_, finding)| finding.fingerprint.clone()).collect(),
        title: lead.title.clone(),
        category: lead.category,
        action: counting().map(|other| other.advice.action).min().unwrap_or(problem.advice.action),
        confidence: problem.advice.confidence,
        pattern: lead.pattern.clone(),
        reason: lead.reason.clone(),
        advice: problem.advice.text.clone(),
        issue: lead.issue.clone(),
        shared: contrast.shared,
        names,
        contrast: contrast.sentence,
        origin: if problem.is_excused() && !is_excused { Origin::Unknown } else { problem.origin },
        history: history(problem, counting()),
        basis: lead.basis,
        problems: [index].into_iter().chain(all.into_iter().filter(|&other| other != index)).collect(),
        failures,
    }
}

/// The history of the problem to start with, and the commits that may have brought those that began at other times.
fn history<'a>(lead: &Problem, all: impl Iterator<Item = &'a Problem>) -> Option<Provenance> {
    let mut history = lead.history.clone()?;
    let mut told: HashSet<&String> = lead.history.iter().flat_map(|it| &it.beginning).collect();
    let beginnings = all.filter_map(|problem| {
        let own = problem.history.as_ref()?;
        Some((problem, own.first_red.as_ref()?, own.beginning.as_ref()?, &own.commits))
    });
    let others: Vec<_> = beginnings.filter(|&(_, _, sentence, _)| told.insert(sentence)).collect();
    for &(problem, red, sentence, commits) in others.iter().take(OTHER_BEGINNINGS) {
        let name = problem.lead().test.as_ref().map_or(&*problem.lead().title, |test| test.short());
        history.details.push(format!("First red for \"{name}\": {:.7}. {sentence}", red.commit));
        let new: Vec<_> = commits.iter().filter(|it| history.commits.iter().all(|known| known.sha != it.sha)).collect();
        history.commits.extend(new.into_iter().cloned());
    }
    if others.len() > OTHER_BEGINNINGS {
        history.details.push("Further problems began with other commits, which `--format json` lists.".to_owned());
    }
    Some(history)
}

/// A job's first problem, with all its failed tests and a glimpse of each other failed step.
fn failure(job: &JobProblems) -> Failure {
    let mut tests: Vec<_> = job.iter().filter_map(|(_, it)| Some((it.failure.line, it.test.as_ref()?))).collect();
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
