//! The little of a judged job that history compares and counts, in the form that the store keeps.

use std::cell::OnceCell;
use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::reruns::has_skipped_failure;
use crate::judge::identity::likeness;
use crate::judge::{self, Context};
use crate::log::{Evidence, Mark};
use crate::model::{Basis, Category, Finding, Job, ProblemKind, Warning};

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct JobSummary {
    /// Without knock-ons, first the one to start with. The store keeps them apart, since many jobs share each.
    #[serde(skip)]
    pub problems: Vec<Rc<ProblemSummary>>,
    /// It has more problems than these.
    pub is_partial: bool,
    /// The tests that failed and then passed within the job, each with the warning that says so.
    pub recovered: Vec<(String, String)>,
    pub has_log: bool,
    /// The log stops before it shows any step to fail or the job to end.
    #[serde(default)]
    pub is_log_cut: bool,
    /// Its JUnit reports were read, which may word a test and its message otherwise than the log does.
    pub has_report: bool,
    /// Today's scanner might keep other lines of the log.
    pub is_outdated: bool,
    /// Indexes into `problems`, in the order of their fingerprints.
    #[serde(skip)]
    by_fingerprint: OnceCell<Vec<usize>>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct ProblemSummary {
    pub fingerprint: String,
    pub title: String,
    pub message: String,
    pub test: Option<String>,
    pub step: Option<String>,
    /// The line of its place in the source.
    pub source_line: Option<u64>,
    pub category: Category,
    /// It rests on text that says what went wrong. Nothing else proves two failures the same, or different.
    pub is_stated: bool,
    pub is_transient: bool,
    pub has_telling_values: bool,
    /// It is from a tool's list of failed tests or diagnostics.
    pub is_listed: bool,
    /// It is a network fault, or may be one.
    pub is_network: bool,
    /// The host that a network fault names.
    pub host: Option<String>,
}

impl JobSummary {
    /// A job that lost its runner or never got one has no log to lack.
    pub fn lacks_log(&self) -> bool {
        let has_none = |it: &Rc<ProblemSummary>| matches!(it.category, Category::Runner | Category::Workflow);
        (!self.has_log || self.is_log_cut) && !self.problems.iter().any(has_none)
    }

    pub fn of(job: &Job, context: Context) -> Self {
        let judged = judge::job(job, context);
        let own = judged.findings.iter().filter(|finding| !finding.basis.is_knock_on());
        let recovered = |warning: Warning| Some((warning.test?.to_string(), warning.message.into()));
        Self {
            problems: own.map(|finding| Rc::new(ProblemSummary::of(finding))).collect(),
            is_partial: judged.findings.first().is_some_and(|it| it.failure.completeness.unlisted() > 0),
            recovered: judged.warnings.into_iter().filter_map(recovered).collect(),
            has_log: job.evidence.is_some(),
            is_log_cut: job.evidence.as_ref().is_some_and(stops_early),
            has_report: has_report(job),
            is_outdated: job.evidence.as_ref().is_some_and(|log| log.revision != context.catalogue.sieve().revision()),
            by_fingerprint: OnceCell::new(),
        }
    }

    pub fn find(&self, fingerprint: &str) -> Option<&Rc<ProblemSummary>> {
        let fingerprint_at = |&index: &usize| self.problems[index].fingerprint.as_str();
        let order = self.by_fingerprint.get_or_init(|| {
            let mut order: Vec<usize> = (0..self.problems.len()).collect();
            order.sort_by_key(fingerprint_at);
            order
        });
        order.binary_search_by_key(&fingerprint, fingerprint_at).ok().map(|found| &self.problems[order[found]])
    }

    /// The job's own instance of a problem, if both state their cause.
    pub fn same_as(&self, problem: &ProblemSummary) -> Option<&Rc<ProblemSummary>> {
        self.find(&problem.fingerprint).filter(|own| own.is_stated && problem.is_stated)
    }

    /// Whether the step that had `problem` ran again here, and listed all its failures without it.
    pub fn is_rid_of(&self, problem: &ProblemSummary) -> bool {
        let is_same_test = |own: &Rc<ProblemSummary>| own.test.is_some() && own.test == problem.test;
        let is_from_same_tool = |own: &Rc<ProblemSummary>| {
            own.is_listed && problem.is_listed && (&own.step, own.category) == (&problem.step, problem.category)
        };
        !self.is_partial
            && self.find(&problem.fingerprint).is_none()
            && self.problems.iter().any(is_from_same_tool)
            && !self.problems.iter().any(is_same_test)
    }
}

fn stops_early(log: &Evidence) -> bool {
    !log.has_end && !log.steps.iter().any(|step| step.has(Mark::Trailer) || step.has(Mark::Error))
}

impl ProblemSummary {
    pub fn of(finding: &Finding) -> Self {
        Self {
            fingerprint: finding.fingerprint.to_string(),
            title: finding.title.clone(),
            message: finding.failure.message.to_string(),
            test: finding.test.as_ref().map(ToString::to_string),
            step: finding.failure.step.clone().map(String::from),
            source_line: finding.failure.location.as_ref().and_then(|place| place.line),
            category: finding.category,
            is_stated: finding.basis == Basis::Cause,
            is_transient: finding.is_transient(),
            has_telling_values: finding.has_telling_values(),
            is_listed: finding.kind != ProblemKind::Other && finding.category != Category::Timeout,
            is_network: finding.is_network(),
            host: finding.host.clone().filter(|_| finding.is_network()),
        }
    }

    /// Whether a test failed by itself, and not in an outage.
    pub fn is_failed_test(&self) -> bool {
        self.test.is_some() && !self.is_transient
    }

    /// Whether a job passed without the step that had it. A step that only states a verdict is skipped in every pass.
    pub fn is_skipped_by(&self, job: &Job) -> bool {
        let is_found_by_work =
            self.is_listed || self.is_stated && matches!(self.category, Category::Test | Category::Build);
        is_found_by_work && has_skipped_failure(job, |step| self.step.as_deref() == Some(step))
    }

    /// Whether it is like those of `earlier` that have its fingerprint.
    pub fn is_like(&self, earlier: &[Rc<Self>]) -> bool {
        let same = earlier.iter().filter(|theirs| theirs.fingerprint == self.fingerprint);
        let mut messages = same.map(|theirs| theirs.message.as_str());
        if self.has_telling_values { likeness::is_like(&self.message, messages) } else { messages.next().is_some() }
    }

    /// What the faults of one outage share: a host that is down fails in several ways.
    pub fn outside_cause(&self) -> &str {
        self.host.as_deref().unwrap_or(&self.fingerprint)
    }
}

pub fn has_report(job: &Job) -> bool {
    job.evidence.as_ref().is_some_and(|log| log.report.is_some())
}
