//! Follows a waiver's fingerprint back to the problems that it was written for, and to none that came later.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::rc::Rc;

use super::origin::is_like;
use super::runs::{has_result, is_branch_run, is_green, newest_first, precedes};
use super::summary::{JobSummary, ProblemSummary};
use super::{Archive, End, RunQuery, Timeline, TwinsUsed};
use crate::log::Evidence;
use crate::model::{ChangedTest, Finding, Job, Lineage, Problem, RunInfo};

/// How many red runs before the first known one are each read, since a problem may come and go. Older ones are bisected.
const RUNS_READ: usize = 20;
const RUNS_LISTED: usize = 1000;

/// What `fingerprint` stands for today, among `problems`, which are those at the timelines' tips.
pub fn lineage(
    archive: &Archive,
    timelines: &[Timeline],
    (problems, twins): (&[Problem], &TwinsUsed),
    fingerprint: &str,
) -> Lineage {
    let renames = timelines.iter().flat_map(|timeline| archive.store.renames(&timeline.tip.repo, fingerprint));
    let own: BTreeSet<String> = renames.chain([fingerprint.to_owned()]).collect();
    let is_own = |finding: &&Finding| own.contains(&*finding.fingerprint);
    let named: Vec<&Problem> =
        problems.iter().filter(|problem| problem.findings.iter().any(|it| is_own(&it))).collect();
    // Jobs may word one problem differently, as two compilers do.
    let wordings = named.iter().flat_map(|problem| &problem.findings).filter(|finding| !is_own(finding));
    let wordings: HashSet<&str> = wordings.map(|finding| &*finding.fingerprint).collect();
    if !named.is_empty() && wordings.is_empty() && named.iter().all(|problem| problem.lead().test.is_none()) {
        return Lineage { fingerprints: own, ..Lineage::default() };
    }
    let had_it = |finding: &&Finding| finding.failure.former_fingerprints.iter().any(|it| **it == *fingerprint);
    let mut findings = problems.iter().flat_map(|problem| &problem.findings).filter(|it| is_own(it) || had_it(it));
    let twin = findings.find_map(|finding| twins.of(finding));

    let (mut covered, mut unlisted, mut at_first) = (own.clone(), BTreeMap::new(), Vec::new());
    for timeline in timelines {
        let named_jobs = archive.store.jobs_formerly_named(&timeline.tip.repo, fingerprint);
        let has_it = |job: &Job, summary: &JobSummary| match named.is_empty() {
            true => {
                summary.former_fingerprints.iter().any(|it| it == fingerprint)
                    || job.id.is_some_and(|id| named_jobs.contains(&id))
            }
            false => own.iter().any(|it| summary.find(it).is_some()),
        };
        for (job, summary) in (Search { archive, timeline, twin, has_it: &has_it }).first_appearance() {
            let is_whole_job = named.is_empty() && has_it(&job, &summary);
            let is_covered = |it: &str| is_whole_job || own.contains(it) || wordings.contains(it);
            at_first.extend(summary.problems.iter().filter(|it| is_covered(&it.fingerprint)).cloned());
            if is_whole_job {
                let count = unlisted.entry(job.name).or_insert(summary.unlisted);
                *count = summary.unlisted.min(*count);
            }
        }
    }
    covered.extend(at_first.iter().map(|problem| problem.fingerprint.clone()));
    let changed_tests = problems.iter().filter_map(|problem| changed_test(problem, &at_first)).collect();
    Lineage { fingerprints: covered, unlisted, changed_tests }
}

/// A fingerprint leaves out a message's numbers, so a waiver holds when they change. The reader must still be told.
fn changed_test(problem: &Problem, at_first: &[Rc<ProblemSummary>]) -> Option<ChangedTest> {
    problem.findings.iter().find_map(|finding| {
        let test = finding.test.as_ref()?.to_string();
        let first = at_first.iter().find(|it| it.fingerprint == *finding.fingerprint)?;
        let now = ProblemSummary::of(finding);
        let is_changed = !is_like(&now, at_first);
        is_changed.then(|| ChangedTest { test, first_message: first.message.clone(), message: now.message })
    })
}

struct Search<'a> {
    archive: &'a Archive<'a>,
    timeline: &'a Timeline,
    twin: Option<&'a Evidence>,
    has_it: &'a dyn Fn(&Job, &JobSummary) -> bool,
}

impl Search<'_> {
    /// The failed jobs of each workflow's first run with the cause, at the first commit with it. None if a run that may
    /// be an earlier one could not be read.
    fn first_appearance(&self) -> Vec<(Job, Rc<JobSummary>)> {
        self.timeline.tip.runs().filter(|run| !is_green(run)).for_each(|run| drop(self.archive.jobs(run)));
        let mut workflows = HashSet::new();
        let oldest_first = self.timeline.runs.iter().rev().filter(|run| !is_green(run) || run.attempt > 1);
        let mut firsts = Vec::new();
        for run in oldest_first {
            if !workflows.contains(&run.workflow_id) && !self.jobs_with_it(run).is_empty() {
                workflows.insert(run.workflow_id);
                let Some(first) = self.first_in_workflow(run) else { return Vec::new() };
                firsts.push(first);
            }
        }
        let commit = firsts.iter().min_by_key(|run| run.created_at).map(|run| &run.head_sha);
        firsts.iter().filter(|run| Some(&run.head_sha) == commit).flat_map(|run| self.known_failures(run)).collect()
    }

    /// Looks for the cause before `known`, since the period may begin after it did.
    fn first_in_workflow(&self, known: &RunInfo) -> Option<RunInfo> {
        let (jobs, earlier) = (self.jobs_with_it(known), self.runs_before(known)?);
        let red: Vec<&RunInfo> = earlier.iter().filter(|run| !is_green(run)).collect();
        let (recent, mut older) = red.split_at(red.len().min(RUNS_READ));
        let mut first = known;
        for run in recent {
            first = if self.read(run, &jobs)? { run } else { first };
        }
        while recent.last().is_some_and(|last| !precedes(last, first)) && !older.is_empty() {
            let middle = older.len() / 2;
            match self.read(older[middle], &jobs)? {
                true => (first, older) = (older[middle], &older[middle + 1..]),
                false => older = &older[..middle],
            }
        }
        Some(first.clone())
    }

    /// The workflow's earlier results on the branch, newest first.
    fn runs_before(&self, run: &RunInfo) -> Option<Vec<RunInfo>> {
        let counts = |it: &RunInfo| it.workflow_id == run.workflow_id && precedes(it, run) && has_result(it);
        let mut runs = self.timeline.runs.clone();
        if self.timeline.end == End::Enough {
            let (workflow_id, branch) = (Some(run.workflow_id), run.head_branch.as_deref());
            let query = RunQuery { workflow_id, branch, until: Some(run.created_at), ..RunQuery::default() };
            let enough =
                |runs: &[RunInfo]| runs.len() >= RUNS_LISTED || runs.iter().any(|it| counts(it) && is_green(it));
            let listing = Some(self.archive.source.runs(&run.repo, query, &enough)).filter(|it| it.end != End::Cut)?;
            runs.extend(listing.runs.into_iter().filter(is_branch_run));
        }
        runs.retain(counts);
        newest_first(&mut runs);
        Some(runs)
    }

    /// Whether jobs of these names had the cause in a run. `None` if they could not be read; an expired log says no.
    fn read(&self, run: &RunInfo, names: &HashSet<String>) -> Option<bool> {
        let attempts = self.archive.jobs(run)?;
        let failed = attempts.executed().map(|listed| &listed.job).filter(|job| job.conclusion.is_failure());
        let namesakes: Vec<_> = failed.filter(|job| names.contains(&job.name)).map(|job| (run, job)).collect();
        self.archive.load_summaries(&namesakes);
        let are_read = namesakes.iter().all(|(run, job)| self.archive.known_summary(run, job).is_some());
        are_read.then(|| !self.jobs_with_it(run).is_empty())
    }

    fn jobs_with_it(&self, run: &RunInfo) -> HashSet<String> {
        let failures = self.known_failures(run).into_iter();
        failures.filter(|(job, summary)| (self.has_it)(job, summary)).map(|(job, _)| job.name).collect()
    }

    fn known_failures(&self, run: &RunInfo) -> Vec<(Job, Rc<JobSummary>)> {
        let attempts = self.archive.known_jobs(run).unwrap_or_default();
        let red = attempts.executed().map(|listed| &listed.job).filter(|job| job.conclusion.is_red());
        red.filter_map(|job| Some((job.clone(), self.archive.summary_beside(run, job, self.twin)?))).collect()
    }
}
