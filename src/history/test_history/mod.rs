//! Each failed test over a branch's runs: whether it is healthy, flaky or broken, and what proves it.
//!
//! Logs name only the tests that fail. A test is taken to have passed where a job that has failed it passed, or failed
//! other tests.

mod record;
mod statistics;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::rc::Rc;

pub use record::{count_pull_requests, test_records};

use super::runs::is_green;
use super::sightings::Sighting;
use super::summary::ProblemSummary;
use super::{Archive, reruns};
use crate::model::{Conclusion, FlakeProof, Job, Masked, RunInfo, TestState, Trend, job_name};

/// How often a test must fail alone between two passes, with one message, to be flaky though nobody re-ran it.
pub const FAILURES_TO_BE_INTERMITTENT: usize = 3;
/// A test that fails this many runs in a row is broken for that time, whatever it is otherwise.
const RUNS_TO_BE_BROKEN: usize = 4;
/// More tests than this that fail and recover together were broken by a commit, and fixed by the next.
const MOST_FAILING_TOGETHER: usize = 2;

/// One failure of a test in one job.
#[derive(Clone, Copy)]
pub struct TestFailure<'a> {
    pub seen: &'a Sighting<'a>,
    /// `None` if the test passed when the job ran it again.
    pub problem: Option<&'a Rc<ProblemSummary>>,
}

pub struct TestHistory<'a> {
    pub name: &'a str,
    pub state: TestState,
    pub proof: Option<FlakeProof>,
    pub proof_url: Option<&'a String>,
    pub trend: Trend,
    /// Oldest first. Of a flaky test, without those of a time when it was broken; so are the counts of runs.
    pub failures: Vec<TestFailure<'a>>,
    pub failed_runs: Vec<&'a RunInfo>,
    pub runs: usize,
    /// Those that came alone between two passes.
    pub lone_failures: Vec<TestFailure<'a>>,
    /// How many of the latest failures no pass has followed yet.
    pub open_failures: usize,
    /// It has come and gone more than once, and has not yet stayed away for long.
    pub may_return: bool,
}

impl<'a> TestFailure<'a> {
    pub fn message(&self, test: &str) -> &'a str {
        let warning = || self.seen.summary.recovered.iter().find(|(name, _)| name == test).map(|(_, text)| &**text);
        self.problem.map(|problem| &*problem.message).or_else(warning).unwrap_or_default()
    }

    fn has_recovered(&self) -> bool {
        self.problem.is_none() || self.seen.later_pass.is_some()
    }
}

/// One test in one workflow.
struct Series<'a> {
    /// The runs that ran it, oldest first.
    runs: Rc<[&'a RunInfo]>,
    failures: Vec<TestFailure<'a>>,
}

/// Failures of runs in a row, with no pass between.
struct Streak<'s, 'a> {
    failures: &'s [TestFailure<'a>],
    runs: usize,
    /// It reaches the latest run.
    is_open: bool,
    /// One job failed it, between two passes of other commits.
    is_lone: bool,
}

/// `runs` are of one repository and come newest first, and `sightings` are theirs.
pub fn of<'a>(archive: &Archive, runs: &[&'a RunInfo], sightings: &'a [Sighting<'a>]) -> Vec<TestHistory<'a>> {
    let mut by_test = HashMap::<&str, Vec<TestFailure>>::new();
    let mut ran_tests = HashSet::new();
    for seen in sightings {
        // An outage that fails a test says nothing of the test.
        let lasting = seen.summary.problems.iter().filter(|problem| !problem.is_transient);
        let failed = lasting.filter_map(|problem| Some((problem.test.as_deref()?, Some(problem))));
        let recovered = seen.summary.recovered.iter().map(|(test, _)| (test.as_str(), None));
        let mut tests = failed.chain(recovered).peekable();
        if tests.peek().is_some() || !seen.has_failed() {
            ran_tests.insert((seen.run.id, seen.job.as_str()));
        }
        for (test, problem) in tests {
            let failures = by_test.entry(test).or_default();
            if failures.last().is_none_or(|last| !std::ptr::eq(last.seen, seen)) {
                failures.push(TestFailure { seen, problem });
            }
        }
    }
    let mut runners = Runners { archive, runs, ran_tests, known: HashMap::new() };
    let tests: Vec<_> = by_test.into_iter().map(|(test, failures)| (test, runners.series(failures))).collect();

    let mut lone_in_job = HashMap::<*const Sighting, usize>::new();
    for streak in tests.iter().flat_map(|(_, series)| series).flat_map(Series::streaks).filter(|it| it.is_lone) {
        *lone_in_job.entry(streak.failures[0].seen).or_default() += 1;
    }
    let is_alone = |failure: &TestFailure| lone_in_job[&std::ptr::from_ref(failure.seen)] <= MOST_FAILING_TOGETHER;
    tests.iter().filter_map(|(test, series)| judge(test, series, is_alone)).collect()
}

/// A workflow, the jobs of it that have failed a test and the steps in which, and whether only their logs show that
/// they passed it.
type JobsOfTest<'a> = (u64, BTreeSet<&'a str>, BTreeSet<(&'a str, &'a str)>, bool);

/// Finds the runs that ran a test. Many tests have the same answer.
struct Runners<'r, 'a> {
    archive: &'r Archive<'r>,
    runs: &'r [&'a RunInfo],
    /// By run and name, the jobs whose logs show that they got as far as their tests.
    ran_tests: HashSet<(u64, &'a str)>,
    /// The runs, and whether any other is known to have skipped the test.
    known: HashMap<JobsOfTest<'a>, (Rc<[&'a RunInfo]>, bool)>,
}

impl<'a> Runners<'_, 'a> {
    fn series(&mut self, mut failures: Vec<TestFailure<'a>>) -> Vec<Series<'a>> {
        failures.sort_by_key(|failure| failure.seen.run.workflow_id);
        let by_workflow = failures.chunk_by(|a, b| a.seen.run.workflow_id == b.seen.run.workflow_id);
        by_workflow.map(|failures| Series { runs: self.runs_of(failures), failures: failures.to_vec() }).collect()
    }

    fn runs_of(&mut self, failures: &[TestFailure<'a>]) -> Rc<[&'a RunInfo]> {
        let mut jobs = BTreeSet::new();
        jobs.extend(failures.iter().map(|failure| failure.seen.job.as_str()));
        // A job that retries its tests passes all the same, so only its log can tell.
        let needs_log = failures.iter().any(|failure| !failure.seen.has_failed());
        let seen = failures.iter().map(|failure| failure.seen);
        let steps = seen.flat_map(|it| it.failed_steps.iter().map(|step| (it.job.as_str(), step.as_str())));
        let key = (failures[0].seen.run.workflow_id, jobs, steps.collect(), needs_log);
        let find = |(workflow, jobs, steps, _): &JobsOfTest<'a>| {
            // A skipped matrix is listed as one job, without its values.
            let families: HashSet<String> = jobs.iter().map(|job| job_name::family(job)).collect();
            let skips_it = |job: &Job| match job.conclusion {
                Conclusion::Skipped => families.contains(&job_name::family(&job.name)).then_some(true),
                _ => jobs.contains(job.name.as_str()).then(|| {
                    reruns::has_skipped_failure(job, |step: &Masked| {
                        steps.contains(&(job.name.as_str(), step.as_str()))
                    })
                }),
            };
            let has_skipped = |run: &&RunInfo| {
                let Some(attempts) = self.archive.known_jobs(run) else { return false };
                attempts.all().iter().filter_map(|it| skips_it(&it.job)).reduce(|all, it| all && it).unwrap_or(false)
            };
            let has_passed = |run: &RunInfo| {
                is_green(run)
                    || self.archive.known_jobs(run).is_some_and(|it| jobs.iter().any(|job| it.has_passed(job)))
            };
            let ran = |run: &&RunInfo| {
                (!needs_log && has_passed(run)) || jobs.iter().any(|job| self.ran_tests.contains(&(run.id, job)))
            };
            let runs = self.runs.iter().rev().copied().filter(|run| run.workflow_id == *workflow).filter(ran);
            let (skipping, running): (Vec<&'a RunInfo>, Vec<&'a RunInfo>) = runs.partition(has_skipped);
            (running.into(), !skipping.is_empty())
        };
        let (runs, is_ever_skipped) = self.known.entry(key).or_insert_with_key(find).clone();
        if !is_ever_skipped {
            return runs;
        }
        // A green run that was not looked into may have skipped it too, and so is no part of a quiet spell.
        let last_failure = failures.iter().map(|failure| failure.seen.run.created_at).max();
        let counts = |run: &&RunInfo| Some(run.created_at) <= last_failure || self.archive.known_jobs(run).is_some();
        runs.iter().copied().filter(counts).collect()
    }
}

impl<'a> Series<'a> {
    /// How many of its runs came before this one.
    fn position(&self, run: &RunInfo) -> usize {
        self.runs.partition_point(|other| (other.created_at, other.id) < (run.created_at, run.id))
    }

    fn streaks(&self) -> Vec<Streak<'_, 'a>> {
        let (mut streaks, mut start, mut end, mut runs) = (Vec::new(), 0, 0, 0);
        let by_run = self.failures.chunk_by(|a, b| a.seen.run.id == b.seen.run.id);
        let by_run = by_run.map(|of_run| {
            (of_run.len(), self.position(of_run[0].seen.run), of_run.iter().all(TestFailure::has_recovered))
        });
        let mut by_run = by_run.peekable();
        while let Some((count, position, has_recovered)) = by_run.next() {
            (end, runs) = (end + count, runs + 1);
            if !has_recovered && by_run.peek().is_some_and(|&(_, next, recovered)| next == position + 1 && !recovered) {
                continue;
            }
            let failures = &self.failures[start..end];
            let is_open = !has_recovered && position + 1 >= self.runs.len();
            let is_lone = failures.len() == 1
                && !has_recovered
                && !is_open
                && position > 0
                && !failures[0].seen.summary.is_partial;
            streaks.push(Streak { failures, runs, is_open, is_lone });
            (start, runs) = (end, 0);
        }
        streaks
    }
}

fn judge<'a>(name: &'a str, series: &[Series<'a>], is_alone: impl Fn(&TestFailure) -> bool) -> Option<TestHistory<'a>> {
    let mut streaks: Vec<Streak> = series.iter().flat_map(Series::streaks).collect();
    streaks.sort_by_key(|streak| streak.failures[0].seen.time);
    let lone = streaks.iter().filter(|streak| streak.is_lone).map(|streak| streak.failures[0]);
    let lone_failures: Vec<TestFailure> = lone.filter(is_alone).collect();
    let proof = flake_proof(&streaks, &lone_failures);

    let has_new_message = |streak: &Streak| {
        let others = streaks.iter().filter(|other| !std::ptr::eq(*other, streak)).flat_map(|other| other.failures);
        let latest = streak.failures.last().and_then(|failure| failure.problem);
        let is_alike = |it: &TestFailure| it.problem.zip(latest).is_none_or(|(a, b)| a.fingerprint == b.fingerprint);
        streak.is_open && streak.runs > 1 && !others.copied().any(|it| is_alike(&it))
    };
    let is_broken = |streak: &&Streak| proof.is_some() && (streak.runs >= RUNS_TO_BE_BROKEN || has_new_message(streak));
    let (broken, counted): (Vec<&Streak>, Vec<&Streak>) = streaks.iter().partition(is_broken);
    let (failures, left_out) = (in_order(&counted), runs_of(&in_order(&broken)));
    let failed_runs = runs_of(&failures);
    let position = |run: &&RunInfo| {
        let skipped = left_out.partition_point(|other| (other.created_at, other.id) < (run.created_at, run.id));
        series.iter().map(|series| series.position(run)).sum::<usize>() - skipped
    };
    let positions: Vec<usize> = failed_runs.iter().map(position).collect();
    let runs = series.iter().map(|series| series.runs.len()).sum::<usize>() - left_out.len();
    let has_stopped = statistics::has_stopped(&positions, runs);

    let still_broken = streaks.iter().find(|streak| streak.is_open && (proof.is_none() || is_broken(streak)));
    let latest_run = || series.iter().filter_map(|series| series.runs.last().copied()).max_by_key(|run| run.created_at);
    let (state, proof_url) = match (still_broken, proof) {
        (Some(streak), _) => (TestState::Broken, streak.failures.last()?.seen.url.as_ref()),
        (None, Some((_, url))) if !has_stopped => (TestState::Flaky, url),
        (None, _) => (TestState::Healthy, latest_run()?.url.as_ref()),
    };
    Some(TestHistory {
        name,
        state,
        proof: proof.map(|(proof, _)| proof),
        proof_url,
        trend: statistics::trend(&positions, runs),
        open_failures: counted.iter().filter(|streak| streak.is_open).map(|streak| streak.failures.len()).sum(),
        may_return: streaks.len() > 1 && !has_stopped,
        failures: if failures.is_empty() { in_order(&broken) } else { failures },
        failed_runs,
        runs,
        lone_failures,
    })
}

/// The strongest proof that a test has been flaky, with the latest job that shows it.
fn flake_proof<'a>(streaks: &[Streak<'_, 'a>], lone: &[TestFailure<'a>]) -> Option<(FlakeProof, Option<&'a String>)> {
    let mut latest_first = streaks.iter().flat_map(|streak| streak.failures).rev();
    if let Some(pass) = latest_first.clone().find_map(|failure| failure.problem.and(failure.seen.later_pass.as_ref())) {
        return Some((FlakeProof::Rerun, pass.url.as_ref()));
    }
    if let Some(failure) = latest_first.find(|failure| failure.problem.is_none()) {
        return Some((FlakeProof::InJob, failure.seen.url.as_ref()));
    }
    let mut by_message = HashMap::<&str, usize>::new();
    lone.iter().filter_map(|it| it.problem).for_each(|it| *by_message.entry(&it.fingerprint).or_default() += 1);
    let is_usual = by_message.into_values().max()? >= FAILURES_TO_BE_INTERMITTENT && 2 * lone.len() >= streaks.len();
    is_usual.then_some((FlakeProof::Intermittent, lone.last()?.seen.url.as_ref()))
}

fn in_order<'a>(streaks: &[&Streak<'_, 'a>]) -> Vec<TestFailure<'a>> {
    let mut failures: Vec<_> = streaks.iter().flat_map(|streak| streak.failures).copied().collect();
    failures.sort_by_key(|failure| (failure.seen.run.created_at, failure.seen.run.id));
    failures
}

fn runs_of<'a>(failures: &[TestFailure<'a>]) -> Vec<&'a RunInfo> {
    let mut runs: Vec<&RunInfo> = failures.iter().map(|failure| failure.seen.run).collect();
    runs.dedup_by_key(|run| run.id);
    runs
}
