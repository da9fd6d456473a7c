//! One problem in one run, and what another run shows of it.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use crate::changes::{self, Fault};
use crate::history::Archive;
use crate::history::summary::{JobSummary, ProblemSummary, has_report};
use crate::judge::{JudgedRun, Twin};
use crate::model::{Category, Conclusion, Finding, Job, Likeness, Problem, RunInfo, job_name};

/// How many failed jobs of another run are read in search of a problem: under the same names, and under others.
const NAMESAKES_READ: usize = 6;
const OTHERS_READ: usize = 2;

pub struct Suspect<'a> {
    pub run: &'a RunInfo,
    /// Each job that has the problem, with its own wording of it. There is at least one.
    pub members: Vec<(&'a Job, ProblemSummary)>,
    /// As the first of those shows it.
    finding: Finding,
    /// All the run's jobs.
    jobs: &'a [Job],
    by_name: HashMap<&'a str, usize>,
    twin: Option<&'a Twin>,
}

/// What another run shows.
pub enum Outcome {
    /// With the job that shows it.
    Ran(Likeness, Box<Job>),
    /// The job did not run to an end there.
    NotRun,
    /// The run's jobs could not be had.
    Unread,
}

impl<'a> Suspect<'a> {
    pub fn find(problem: &Problem, run: &'a JudgedRun) -> Option<Self> {
        let info = run.info.as_ref()?;
        let findings = problem.findings.iter().filter(|finding| finding.failure.run_id == Some(info.id));
        let (mut twin, mut first) = (None, None);
        let member = |finding: &Finding| {
            let (job, judged) = run.judged().find(|(job, _)| finding.failure.is_of(job))?;
            first.get_or_insert_with(|| finding.clone());
            twin = twin.or(judged.twin.as_deref());
            Some((job, ProblemSummary::of(finding)))
        };
        let members: Vec<_> = findings.filter_map(member).collect();
        let by_name = members.iter().enumerate().map(|(index, &(job, _))| (job.name.as_str(), index)).collect();
        Some(Self { run: info, members, finding: first?, jobs: &run.jobs, by_name, twin })
    }

    /// What its first job's log says of it, unless no change of a file or a version could explain it.
    pub fn fault(&self) -> Option<Fault<'_>> {
        let log = self.members[0].0.evidence.as_ref().filter(|_| changes::may_explain(&self.finding))?;
        Some(Fault::of(&self.finding, log))
    }

    /// Whether each job's wording of the problem is like those of `earlier`.
    pub fn is_like(&self, earlier: &[Rc<ProblemSummary>]) -> bool {
        self.members.iter().all(|(_, ours)| ours.is_like(earlier))
    }

    /// `widest` is the most jobs of one attempt in which it has gone away. Chance may add a few, but not most of a matrix.
    pub fn has_spread_of(&self, widest: usize) -> bool {
        let jobs = self.members.len();
        self.problem().is_transient || jobs <= widest || (jobs <= 2 * widest && 2 * jobs <= self.legs())
    }

    pub fn problem(&self) -> &ProblemSummary {
        &self.members[0].1
    }

    pub fn member(&self, name: &str) -> Option<&(&'a Job, ProblemSummary)> {
        self.by_name.get(name).map(|&index| &self.members[index])
    }

    /// How many jobs the matrix of its first job has.
    fn legs(&self) -> usize {
        let family = job_name::family(&self.members[0].0.name);
        self.jobs.iter().filter(|job| job_name::family(&job.name) == family).count()
    }

    /// Whether a job may have failed as these did. GitHub calls a job that ran out of time cancelled.
    pub fn may_match(&self, job: &Job) -> bool {
        let timed_out = || self.member(&job.name).is_some_and(|(_, problem)| problem.category == Category::Timeout);
        job.conclusion.is_failure() || (job.conclusion == Conclusion::Cancelled && timed_out())
    }

    fn is_passed_by(&self, job: &Job) -> bool {
        job.conclusion == Conclusion::Success && self.member(&job.name).is_some_and(|(_, it)| !it.is_skipped_by(job))
    }

    /// Another job, judged as these were.
    pub fn summary(&self, archive: &Archive, run: &RunInfo, job: &Job, may_ask: bool) -> Option<Rc<JobSummary>> {
        if may_ask {
            archive.load_summaries(&[(run, job)]);
        }
        archive.summary_beside(run, job, self.twin)
    }

    /// The other job's instance of this problem.
    pub fn found_in(&self, summary: &JobSummary) -> Option<Rc<ProblemSummary>> {
        self.members.iter().find_map(|(_, ours)| summary.same_as(ours)).cloned()
    }

    /// Looks for the problem in the latest attempt of `run`, and reads no more logs than it takes to tell.
    pub fn look(&self, archive: &Archive, run: &RunInfo) -> Outcome {
        let Some(attempts) = archive.jobs(run) else { return Outcome::Unread };
        let jobs: Vec<&Job> = attempts.after(run.attempt).into_iter().map(|listed| &listed.job).collect();
        let (namesakes, mut others): (Vec<&Job>, _) =
            jobs.iter().filter(|job| self.may_match(job)).partition(|job| self.member(&job.name).is_some());
        let passed = jobs.iter().filter(|job| self.is_passed_by(job));
        let passed = passed.filter(|job| namesakes.iter().all(|failed| failed.name != job.name)).count();
        if passed >= self.members.len() {
            // Only a test that moves between shards can be in another job while its own passed.
            let family = job_name::family(&self.members[0].0.name);
            others.retain(|job| job_name::family(&job.name) == family);
        }

        let mut unmatched: HashSet<&str> = self.members.iter().map(|(_, ours)| ours.fingerprint.as_str()).collect();
        let (mut proof, mut moved) = (None, 0);
        for (group, mut reads) in [(namesakes, NAMESAKES_READ), (others, OTHERS_READ)] {
            for job in group.into_iter().filter(|_| self.problem().is_stated) {
                let is_needed = match self.member(&job.name) {
                    Some((_, ours)) => unmatched.contains(&*ours.fingerprint),
                    None => !unmatched.is_empty() || moved < passed,
                };
                let Some(summary) = is_needed.then(|| self.summary(archive, run, job, reads > 0)) else { continue };
                reads = reads.saturating_sub(1);
                if let Some(summary) = summary.filter(|summary| self.found_in(summary).is_some()) {
                    unmatched.retain(|fingerprint| summary.find(fingerprint).is_none());
                    proof = proof.or(Some(job));
                    moved += usize::from(self.member(&job.name).is_none());
                }
            }
        }
        match proof.filter(|_| unmatched.is_empty()) {
            Some(job) if moved >= passed => Outcome::of(Likeness::Same, job),
            Some(job) => Outcome::of(Likeness::InFewerJobs, job),
            None => {
                let open = self.members.iter().filter(|(_, ours)| unmatched.contains(&*ours.fingerprint));
                let outcomes = open.map(|(job, _)| self.namesake(archive, run, &jobs, &job.name));
                outcomes.min_by_key(Outcome::rank).unwrap_or(Outcome::NotRun)
            }
        }
    }

    /// Whether it has failed with these values in `runs`, up to the first that lacks the problem. Several are
    /// read, since a measurement differs in each.
    pub fn has_values_of<'r>(&self, archive: &Archive, runs: impl Iterator<Item = &'r RunInfo>) -> bool {
        let mut theirs = Vec::new();
        for run in runs {
            let (attempts, known) = (archive.jobs(run).unwrap_or_default(), theirs.len());
            let mut failed: Vec<&Job> = attempts.after(run.attempt).into_iter().map(|listed| &listed.job).collect();
            failed.retain(|job| self.may_match(job));
            failed.sort_by_key(|job| self.member(&job.name).is_none());
            for (count, job) in failed.into_iter().enumerate() {
                let may_ask = count < NAMESAKES_READ && self.member(&job.name).is_some();
                let Some(summary) = self.summary(archive, run, job, may_ask) else { continue };
                theirs.extend(self.members.iter().filter_map(|(_, ours)| summary.same_as(ours)).cloned());
                theirs.dedup_by(|a, b| Rc::ptr_eq(a, b));
                if self.is_like(&theirs) {
                    return true;
                }
            }
            if theirs.len() == known {
                break;
            }
        }
        false
    }

    /// How the job of the same name fared, given that nothing in its run has the problem.
    fn namesake(&self, archive: &Archive, run: &RunInfo, jobs: &[&Job], name: &str) -> Outcome {
        let mut named = jobs.iter().copied().filter(|job| job.name == name);
        let Some(job) = named.clone().find(|job| self.may_match(job)) else {
            let passed = named.find(|job| self.is_passed_by(job));
            return passed.map_or(Outcome::NotRun, |job| Outcome::of(Likeness::Passed, job));
        };
        let is_explained = |it: &Rc<JobSummary>| {
            !it.is_partial && !it.problems.is_empty() && it.problems.iter().all(|it| it.is_stated)
        };
        let theirs = self.problem().is_stated.then(|| self.summary(archive, run, job, false)).flatten();
        let lacks_report = |theirs: &JobSummary| {
            let has_failed_tests = theirs.problems.iter().any(|it| it.category == Category::Test);
            has_failed_tests && !theirs.has_report && self.member(name).is_some_and(|(ours, _)| has_report(ours))
        };
        match theirs.filter(|theirs| is_explained(theirs) && !lacks_report(theirs)) {
            Some(theirs) if theirs.problems.iter().all(|it| it.is_transient) => Outcome::of(Likeness::Hidden, job),
            Some(_) => Outcome::of(Likeness::OtherCause, job),
            None => Outcome::of(Likeness::Unproven, job),
        }
    }
}

impl Outcome {
    fn of(likeness: Likeness, job: &Job) -> Self {
        Self::Ran(likeness, Box::new(job.clone()))
    }

    pub fn is(&self, wanted: Likeness) -> bool {
        matches!(self, Self::Ran(likeness, _) if *likeness == wanted)
    }

    pub fn has_problem(&self) -> bool {
        self.is(Likeness::Same) || self.is(Likeness::InFewerJobs)
    }

    /// Of several jobs' outcomes, the lowest counts. A failure that may be the same one outranks a pass.
    fn rank(&self) -> u8 {
        match self {
            Self::Ran(Likeness::Passed, _) => 1,
            Self::Ran(Likeness::OtherCause, _) => 2,
            Self::Ran(Likeness::Hidden, _) => 3,
            Self::NotRun => 4,
            Self::Ran(..) | Self::Unread => 0,
        }
    }
}
