//! The little of a job's findings that history compares and counts.

use std::cell::OnceCell;
use std::rc::Rc;

use serde::{Deserialize, Serialize};
use url::Url;

use crate::log::Evidence;
use crate::model::{Basis, Category, Doubt, Finding, Job, ProblemKind, Warning};
use crate::patterns::Catalogue;
use crate::triage;

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct JobSummary {
    /// Without knock-ons, first the one to start with. The store keeps them apart, since many jobs share each.
    #[serde(skip)]
    pub problems: Vec<Rc<ProblemSummary>>,
    /// How many problems the job has besides these.
    #[serde(default)]
    pub unlisted: u64,
    /// What release 0.1 may have called the job's failure.
    pub former_fingerprints: Vec<String>,
    /// The tests that failed and then passed within the job, each with the warning that says so.
    pub recovered: Vec<(String, String)>,
    pub has_log: bool,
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
    pub category: Category,
    /// It rests on text that says what went wrong. Nothing else proves two failures the same, or different.
    pub is_stated: bool,
    pub is_transient: bool,
    /// It is from a tool's list of failed tests or diagnostics.
    pub is_listed: bool,
    /// It is a network fault, or may be one.
    pub is_network: bool,
    /// The host that a network fault names.
    pub host: Option<String>,
}

impl JobSummary {
    pub fn of(job: &Job, twin: Option<&Evidence>, catalogue: &Catalogue) -> Self {
        let judgement = triage::judge(job, twin, catalogue);
        let own = judgement.findings.iter().filter(|finding| !finding.basis.is_knock_on());
        let former = judgement.findings.iter().take(1).flat_map(|finding| &finding.failure.former_fingerprints);
        let recovered = |warning: Warning| Some((warning.test?.to_string(), warning.message));
        Self {
            problems: own.map(|finding| Rc::new(ProblemSummary::of(finding))).collect(),
            unlisted: judgement.findings.first().map_or(0, |finding| finding.failure.unlisted),
            former_fingerprints: former.map(ToString::to_string).collect(),
            recovered: judgement.warnings.into_iter().filter_map(recovered).collect(),
            has_log: job.evidence.is_some(),
            has_report: has_report(job),
            is_outdated: job.evidence.as_ref().is_some_and(|log| log.revision != catalogue.sieve().revision()),
            by_fingerprint: OnceCell::new(),
        }
    }

    pub fn is_whole(&self) -> bool {
        self.unlisted == 0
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
        self.is_whole()
            && self.find(&problem.fingerprint).is_none()
            && self.problems.iter().any(is_from_same_tool)
            && !self.problems.iter().any(is_same_test)
    }

    /// Pairs each fingerprint that an earlier judgement of the same job gave with today's, where the pair is certain.
    pub fn renamed_since<'a>(&'a self, earlier: &'a Self) -> Vec<(&'a str, &'a str)> {
        let only_in = |one: &'a Self, other: &Self| -> Vec<&'a ProblemSummary> {
            one.problems.iter().filter(|it| other.find(&it.fingerprint).is_none()).map(|it| &**it).collect()
        };
        let (gone, new) = (only_in(earlier, self), only_in(self, earlier));
        let successor = |old: &&'a ProblemSummary| {
            let is_only_one = gone.iter().filter(|other| other.test == old.test).count() == 1;
            let mut alike = new.iter().filter(|new| new.test == old.test);
            let new = alike.next().filter(|_| is_only_one && alike.next().is_none())?;
            Some((old.fingerprint.as_str(), new.fingerprint.as_str()))
        };
        gone.iter().filter_map(successor).collect()
    }
}

impl ProblemSummary {
    pub fn of(finding: &Finding) -> Self {
        let is_network = finding.category == Category::Network || finding.doubt == Some(Doubt::MayBeNetwork);
        Self {
            fingerprint: finding.fingerprint.to_string(),
            title: finding.title.clone(),
            message: finding.failure.message.clone(),
            test: finding.test.as_ref().map(ToString::to_string),
            step: finding.failure.step.clone(),
            category: finding.category,
            is_stated: finding.basis == Basis::Cause,
            is_transient: finding.is_transient(),
            is_listed: finding.kind != ProblemKind::Other,
            is_network,
            host: is_network.then(|| host(&finding.signature)).flatten(),
        }
    }

    /// Whether a test failed by itself, and not in an outage.
    pub fn is_failed_test(&self) -> bool {
        self.test.is_some() && !self.is_transient
    }

    /// Whether the numbers in its message are what went wrong. A diagnostic's are most often lengths and counts.
    pub fn has_telling_values(&self) -> bool {
        let is_of_check =
            matches!(self.category, Category::Test | Category::Lint | Category::Script) && !self.is_listed;
        self.is_failed_test() || is_of_check && !self.is_transient && !self.is_network
    }

    /// What the faults of one outage share: a host that is down fails in several ways.
    pub fn outside_cause(&self) -> &str {
        self.host.as_deref().unwrap_or(&self.fingerprint)
    }
}

pub fn has_report(job: &Job) -> bool {
    job.evidence.as_ref().is_some_and(|log| log.report.is_some())
}

fn host(text: &str) -> Option<String> {
    let mut addresses = text.split([' ', '\'', '"', '(', ')', '<', '>', '`']).filter(|word| word.contains("://"));
    addresses.find_map(|address| Some(Url::parse(address).ok()?.host_str()?.to_owned()))
}
