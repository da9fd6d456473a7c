//! Places each failed job in one cluster, by the problem to start with.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use super::contrast::{Contrast, Field};
use super::{fold, order};
use crate::judge::{JudgedRun, identity};
use crate::model::{Action, Cluster, Conclusion, Failure, JobRuling, Problem, job_name};

/// What the jobs of a cluster have in common.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Shared {
    Problem(usize),
    /// Shards fail different tests with one message, such as that of a missing module.
    Message(Vec<String>, (bool, bool, Action)),
}

/// By workflow.
type Fields<'a> = HashMap<Option<&'a str>, Field<'a>>;

/// Also gives each problem its jobs' folded names, and what sets those jobs apart. `problems` have their rulings, and are
/// in the order of the report.
pub fn clusters(jobs: Vec<JobRuling>, problems: &mut [Problem], runs: &[JudgedRun]) -> Vec<Cluster> {
    let fields = fields(&jobs, problems, runs);
    let mut known = HashMap::new();
    for problem in problems.iter_mut() {
        let failures = problem.findings.iter().map(|finding| &finding.failure);
        let (names, contrast) = known.entry(problem.job_indices()).or_insert_with(|| {
            let (names, contrast) = described(&failures.collect::<Vec<_>>(), problem, &fields);
            (names, contrast.sentence)
        });
        (problem.names, problem.contrast) = (names.clone(), contrast.clone());
    }
    let unsharded = leads_of_whole_suites(&jobs, problems);
    let mut groups = BTreeMap::<Shared, Vec<JobRuling>>::new();
    for job in jobs {
        let own = job.problems[0];
        let lead = unsharded.get(&own).filter(|_| job_name::is_shard(&job.failure.job)).unwrap_or(&own);
        groups.entry(shared(*lead, problems)).or_default().push(job);
    }
    groups.into_values().map(|jobs| cluster(jobs, problems, &fields)).collect()
}

fn described(failures: &[&Failure], problem: &Problem, fields: &Fields) -> (Vec<String>, Contrast) {
    let workflow = failures[0].workflow.as_deref();
    let field =
        fields.get(&workflow).filter(|_| failures.iter().all(|failure| failure.workflow.as_deref() == workflow));
    let names: Vec<&str> = failures.iter().map(|failure| failure.job.as_str()).collect();
    let contrast = field.filter(|_| !problem.lead().basis.is_knock_on()).map(|field| field.contrast(&names));
    (fold::names(&names, field.and_then(Field::caller)), contrast.unwrap_or_default())
}

/// The failed tests of a job that are as urgent as its first problem, if that is one too.
fn leading_tests<'a>(job: &'a JobRuling, problems: &'a [Problem]) -> impl Iterator<Item = usize> + 'a {
    let lead = &problems[job.problems[0]];
    let is_alike = move |it: &Problem| it.lead().test.is_some() && it.urgency() == lead.urgency();
    job.problems.iter().copied().filter(move |&index| is_alike(lead) && is_alike(&problems[index]))
}

/// For each failed test of a job that ran them all, that job's first problem. A shard ran only some tests, so nothing
/// shows that its own are a separate matter.
fn leads_of_whole_suites(jobs: &[JobRuling], problems: &[Problem]) -> HashMap<usize, usize> {
    let mut leads = HashMap::new();
    for job in jobs.iter().filter(|job| !job_name::is_shard(&job.failure.job)) {
        for index in leading_tests(job, problems) {
            leads
                .entry(index)
                .and_modify(|lead: &mut usize| *lead = job.problems[0].min(*lead))
                .or_insert(job.problems[0]);
        }
    }
    leads
}

fn shared(index: usize, problems: &[Problem]) -> Shared {
    let lead = problems[index].lead();
    let words =
        lead.test.as_ref().map(|_| identity::words(lead, &[])).filter(|words| identity::is_specific(lead, words));
    words.map_or(Shared::Problem(index), |words| Shared::Message(words, problems[index].urgency()))
}

/// For each workflow, the jobs that show whether a cause strikes them: not those that were skipped or cut short.
fn fields<'a>(failed: &[JobRuling], problems: &[Problem], runs: &'a [JudgedRun]) -> Fields<'a> {
    let (knock_on, own): (Vec<&JobRuling>, _) =
        failed.iter().partition(|job| problems[job.problems[0]].lead().basis.is_knock_on());
    let knock_on: HashSet<&str> = knock_on.iter().map(|job| job.failure.job.as_str()).collect();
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
    for job in own {
        if let Some((_, field)) = fields.iter_mut().find(|(name, _)| **name == job.failure.workflow.as_deref()) {
            field.failed += 1;
        }
    }
    fields
}

fn cluster(mut jobs: Vec<JobRuling>, problems: &[Problem], fields: &Fields) -> Cluster {
    let index = jobs.iter().map(|job| job.problems[0]).min().unwrap_or_default();
    let problem = &problems[index];
    let speaks_for_problem = |job: &JobRuling| job.failure.job_index == problem.lead().failure.job_index;
    jobs.sort_by_cached_key(|job| (Reverse(speaks_for_problem(job)), job.problems[0] != index, order(&job.failure)));
    jobs[1..].sort_by_cached_key(|job| order(&job.failure));
    let others: BTreeSet<usize> =
        jobs.iter().flat_map(|job| &job.problems).copied().filter(|&it| it != index).collect();
    // Which of a job's tests fails first is often chance.
    let peers = leading_tests(&jobs[0], problems).map(|other| &problems[other]);
    let peers = peers.filter(|peer| peer.findings.len() == problem.findings.len());
    let (names, contrast) = described(&jobs.iter().map(|job| &job.failure).collect::<Vec<_>>(), problem, fields);
    Cluster {
        fingerprint: peers.map(Problem::fingerprint).min().unwrap_or(problem.fingerprint()).clone(),
        problems: [index].into_iter().chain(others).collect(),
        shared: contrast.shared,
        names,
        contrast: contrast.sentence,
        jobs,
    }
}
