//! The lasting causes that first appeared in a period, and those that were fixed in it.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};

use crate::history::runs::{is_green, precedes};
use crate::history::sightings::Sighting;
use crate::history::summary::ProblemSummary;
use crate::history::test_history::TestHistory;
use crate::history::{Archive, Timeline};
use crate::model::{CauseSpan, Conclusion, Job, Landmark, RunInfo, job_name};

/// How many green runs are asked for in search of one that ran the job.
const GREEN_RUNS_TRIED: usize = 10;

/// Each cause's span over all repositories, by fingerprint.
#[derive(Default)]
pub struct Changes(BTreeMap<String, Change>);

struct Change {
    span: CauseSpan,
    is_new: bool,
}

/// A problem, its rank in the first job that had it, and the indexes of the sightings that have it.
type Occurrences<'a> = (&'a ProblemSummary, usize, Vec<usize>);

impl Changes {
    /// Takes a branch's `sightings`, oldest first. Problems that always came together are one cause.
    pub fn add(&mut self, archive: &Archive, timeline: &Timeline, sightings: &[Sighting], tests: &[TestHistory]) {
        let mut together = HashMap::<Vec<usize>, Vec<(usize, &ProblemSummary)>>::new();
        for (problem, rank, jobs) in lasting_problems(sightings, tests) {
            together.entry(jobs).or_default().push((rank, problem));
        }
        let may_return: HashSet<&str> = tests.iter().filter(|test| test.may_return).map(|test| test.name).collect();
        let mut by_workflow: HashMap<u64, Vec<&RunInfo>> = HashMap::new();
        timeline.runs.iter().rev().for_each(|run| by_workflow.entry(run.workflow_id).or_default().push(run));
        for (jobs, problems) in together {
            let Some(&(_, problem)) = problems.iter().min_by_key(|(rank, _)| rank) else { continue };
            let seen: Vec<&Sighting> = jobs.iter().map(|&index| &sightings[index]).collect();
            let is_settled = problem.test.as_deref().is_none_or(|test| !may_return.contains(test));
            let fixed = is_settled.then(|| fix(archive, &by_workflow, problem, &seen)).flatten();
            if fixed.is_some_and(|run| run.created_at < timeline.since) {
                continue;
            }
            let first = seen[0];
            let span = CauseSpan {
                fingerprint: problem.fingerprint.clone(),
                title: problem.title.clone(),
                category: problem.category,
                problems: problems.len(),
                repos: vec![first.run.repo.clone()],
                failures: seen.iter().filter(|seen| seen.run.created_at >= timeline.since).count(),
                first_seen: Landmark { url: first.url.clone(), ..Landmark::of(first.run) },
                fixed: fixed.map(Landmark::of),
            };
            self.merge(Change { span, is_new: first.run.created_at >= timeline.since });
        }
    }

    /// A cause is new if it is new everywhere, and fixed once it is fixed everywhere.
    fn merge(&mut self, mut change: Change) {
        if let Some(Change { span: other, is_new }) = self.0.remove(&change.span.fingerprint) {
            let span = &mut change.span;
            change.is_new &= is_new;
            span.repos.splice(..0, other.repos);
            span.repos.dedup();
            span.failures += other.failures;
            if other.first_seen.time < span.first_seen.time {
                span.first_seen = other.first_seen;
            }
            span.fixed = span.fixed.take().zip(other.fixed).map(|(a, b)| if a.time > b.time { a } else { b });
        }
        self.0.insert(change.span.fingerprint.clone(), change);
    }

    /// The new causes and the fixed ones, latest first. One may be both.
    pub fn lists(self) -> (Vec<CauseSpan>, Vec<CauseSpan>) {
        let mut new: Vec<_> = self.0.values().filter(|it| it.is_new).map(|it| it.span.clone()).collect();
        let mut fixed: Vec<_> = self.0.into_values().map(|it| it.span).filter(|span| span.fixed.is_some()).collect();
        new.sort_by_key(|span| Reverse(span.first_seen.time));
        fixed.sort_by_key(|span| Reverse(span.fixed.as_ref().map(|fix| fix.time)));
        (new, fixed)
    }
}

/// Flakes and transient faults come and go, so they are left out.
fn lasting_problems<'a>(sightings: &'a [Sighting], tests: &[TestHistory]) -> Vec<Occurrences<'a>> {
    let mut by_fingerprint = HashMap::<&str, Occurrences>::new();
    for (index, seen) in sightings.iter().enumerate() {
        for (rank, problem) in
            seen.summary.problems.iter().enumerate().filter(|(_, it)| it.is_stated && !it.is_transient)
        {
            by_fingerprint.entry(&problem.fingerprint).or_insert((problem, rank, Vec::new())).2.push(index);
        }
    }
    let flaky_tests = tests.iter().filter(|test| test.proof.is_some()).flat_map(|test| &test.failures);
    let flaky: HashSet<&str> = flaky_tests.filter_map(|failure| Some(&*failure.problem?.fingerprint)).collect();
    let is_lasting = |(problem, _, jobs): &Occurrences| {
        !flaky.contains(&*problem.fingerprint) && jobs.iter().all(|&index| sightings[index].later_pass.is_none())
    };
    by_fingerprint.into_values().filter(is_lasting).collect()
}

/// The run by which every job that had the problem has been rid of it.
fn fix<'a>(
    archive: &Archive,
    runs: &HashMap<u64, Vec<&'a RunInfo>>,
    problem: &ProblemSummary,
    seen: &[&Sighting],
) -> Option<&'a RunInfo> {
    let last: HashMap<_, _> = seen.iter().map(|seen| ((seen.run.workflow_id, &seen.job), seen.run)).collect();
    let mut latest: Option<&RunInfo> = None;
    for ((workflow, name), red) in last {
        let runs = runs.get(&workflow)?;
        let later = &runs[runs.partition_point(|run| !precedes(red, run))..];
        let mut greens = 0;
        let within_reach = |run: &&&RunInfo| {
            greens += usize::from(is_green(run));
            greens <= GREEN_RUNS_TRIED
        };
        let pass = *later.iter().take_while(within_reach).find(|run| is_rid_of(archive, run, name, problem))?;
        latest = latest.filter(|run| precedes(pass, run)).or(Some(pass));
    }
    latest
}

/// A green run may have skipped the job or its step, which fixes nothing. One that no longer has the job has ended the failure.
fn is_rid_of(archive: &Archive, run: &RunInfo, name: &str, problem: &ProblemSummary) -> bool {
    let Some(attempts) = (if is_green(run) { archive.jobs(run) } else { archive.known_jobs(run) }) else {
        return false;
    };
    let mut named = attempts.executed().map(|listed| &listed.job).filter(|job| job.name == name).peekable();
    let stands_for_it = |job: &Job| job.conclusion == Conclusion::Skipped && job_name::is_part_of(name, &job.name);
    let has_skipped = || attempts.all().iter().any(|listed| stands_for_it(&listed.job));
    if named.peek().is_none() {
        return is_green(run) && !has_skipped();
    }
    let lacks_it = |job: &Job| archive.known_summary(run, job).is_some_and(|summary| summary.is_rid_of(problem));
    let has_passed = |job: &Job| job.conclusion == Conclusion::Success && !problem.is_skipped_by(job);
    named.any(|job| has_passed(job) || (job.conclusion.is_failure() && lacks_it(job)))
}
