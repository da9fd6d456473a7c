//! Matches the config's waivers to the problems that stand. A job is waived only if each of its problems is.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use jiff::civil::Date;

use super::workflow::is_job;
use crate::model::{
    Basis, Cluster, Conclusion, Failure, Finding, Lineage, Problem, Run, TestName, Waiver, WaiverStatus,
};
use crate::{config, redact};

/// A waiver, with what its fingerprint stands for today.
pub struct Claim<'a> {
    pub waiver: &'a config::Waiver,
    pub lineage: Lineage,
}

impl Claim<'_> {
    fn names(&self, finding: &Finding) -> bool {
        // History holds jobs' own problems. Any other failure is a single problem, under its old name too.
        let is_outside_history =
            finding.failure.job_id.is_none() || matches!(finding.basis, Basis::Gate | Basis::Cancellation);
        let had_name = || finding.failure.former_fingerprints.iter().any(|former| **former == self.waiver.fingerprint);
        self.lineage.fingerprints.contains(&*finding.fingerprint) || (is_outside_history && had_name())
    }

    /// Problems that are not listed can only be counted, so they are covered while they are no more than at first.
    fn covers_unlisted(&self, finding: &Finding) -> bool {
        self.lineage.unlisted.get(&finding.failure.job).is_some_and(|&at_first| finding.failure.unlisted <= at_first)
    }

    fn lists_test(&self, finding: &Finding) -> bool {
        finding.test.as_ref().is_some_and(|test| self.waiver.tests.iter().any(|listed| is_same_test(listed, test)))
    }
}

/// Release 0.1 named some tests more briefly or in another order, so one name need only have all the other's words.
fn is_same_test(one: &str, other: &str) -> bool {
    let [one, other]: [HashSet<&str>; 2] = [one, other].map(|name| TestName::words(name).collect());
    !one.is_empty() && !other.is_empty() && (one.is_subset(&other) || other.is_subset(&one))
}

/// Which problems of which jobs the waivers cover.
pub struct Coverage<'a> {
    /// By `job_index`.
    jobs: BTreeMap<usize, FailedJob<'a>>,
    today: Date,
}

#[derive(Default)]
struct FailedJob<'a> {
    /// Each of its problems, and whether it is covered.
    problems: Vec<(&'a Finding, bool)>,
    is_rest_covered: bool,
}

impl<'a> Coverage<'a> {
    pub fn of(claims: &[Claim], problems: &'a [Problem], today: Date) -> Self {
        let mut jobs = BTreeMap::<usize, FailedJob>::new();
        for finding in problems.iter().flat_map(|problem| &problem.findings) {
            jobs.entry(finding.failure.job_index).or_default().problems.push((finding, false));
        }
        for claim in claims.iter().filter(|claim| today <= claim.waiver.expires) {
            for job in jobs.values_mut() {
                let Some(named) = job.named_by(claim) else { continue };
                job.is_rest_covered |= claim.covers_unlisted(named);
                for (finding, is_covered) in &mut job.problems {
                    *is_covered |= claim.names(finding) || claim.lists_test(finding);
                }
            }
        }
        Self { jobs, today }
    }

    pub fn waives_cluster(&self, cluster: &Cluster) -> bool {
        cluster.failures.iter().all(|failure| self.jobs.get(&failure.job_index).is_some_and(FailedJob::is_waived))
    }

    pub fn waives_problem(&self, problem: &Problem) -> bool {
        problem.findings.iter().all(|finding| {
            let job = &self.jobs[&finding.failure.job_index];
            job.problems.iter().any(|&(other, is_covered)| is_covered && std::ptr::eq(other, finding))
        })
    }

    /// A waiver as the digest shows it. It has lapsed if a job with its cause now has another problem too.
    pub fn waiver(&self, claim: &Claim, runs: &[Run]) -> Waiver {
        let config::Waiver { fingerprint, reason, expires, .. } = claim.waiver.clone();
        let jobs: Vec<_> = self.jobs.values().filter(|job| job.named_by(claim).is_some()).collect();
        let status = match () {
            () if self.today > expires => WaiverStatus::Expired,
            () if !jobs.is_empty() && jobs.iter().all(|job| job.is_waived()) => WaiverStatus::Active,
            () => WaiverStatus::Lapsed,
        };
        let is_active = status == WaiverStatus::Active;
        let lapsed = jobs.iter().filter(|_| status == WaiverStatus::Lapsed);
        let others: BTreeMap<_, _> =
            lapsed.clone().flat_map(|job| job.uncovered()).map(|it| (&it.fingerprint, it)).collect();
        let tests: BTreeSet<String> = others.values().filter_map(|it| Some(it.test.as_ref()?.to_string())).collect();
        let rest = lapsed.filter(|job| !job.is_rest_covered).map(|job| job.unlisted()).max().unwrap_or(0);
        let waived = jobs.iter().filter(|_| is_active).filter_map(|job| job.named_by(claim));
        let skipped: BTreeSet<String> = waived.flat_map(|finding| skipped_steps(&finding.failure, runs)).collect();
        Waiver {
            fingerprint,
            reason,
            expires,
            status,
            cause: jobs.first().and_then(|job| job.named_by(claim)).map(|finding| finding.title.clone()),
            uncovered_problems: others.len() as u64 + rest,
            uncovered_tests: tests.into_iter().collect(),
            unlisted_problems: jobs.iter().filter(|_| is_active).map(|job| job.unlisted()).max().unwrap_or(0),
            changed_tests: if is_active { claim.lineage.changed_tests.clone() } else { Vec::new() },
            skipped_steps: skipped.into_iter().collect(),
        }
    }
}

/// An action's clean-up step is none of the job's work.
fn skipped_steps(failure: &Failure, runs: &[Run]) -> impl Iterator<Item = String> {
    let job = runs.iter().flat_map(|run| &run.jobs).find(|job| is_job(failure, job));
    let later = job.into_iter().flat_map(|job| &job.steps).skip_while(|step| !step.conclusion.is_red());
    let skipped = later.filter(|step| step.conclusion == Conclusion::Skipped && !step.name.starts_with("Post "));
    skipped.map(|step| redact::secrets(&step.name).into_owned())
}

impl<'a> FailedJob<'a> {
    fn named_by(&self, claim: &Claim) -> Option<&'a Finding> {
        self.problems.iter().map(|&(it, _)| it).find(|it| claim.names(it))
    }

    fn unlisted(&self) -> u64 {
        self.problems.iter().map(|(it, _)| it.failure.unlisted).max().unwrap_or(0)
    }

    fn uncovered(&self) -> impl Iterator<Item = &'a Finding> {
        self.problems.iter().filter(|(it, is_covered)| !is_covered && it.basis != Basis::Aftermath).map(|&(it, _)| it)
    }

    fn is_waived(&self) -> bool {
        (self.unlisted() == 0 || self.is_rest_covered)
            && self.problems.iter().any(|&(_, is_covered)| is_covered)
            && self.uncovered().next().is_none()
    }
}

#[cfg(test)]
mod tests {
    use super::is_same_test;

    #[test]
    fn a_test_is_known_by_the_name_that_an_earlier_release_gave_it() {
        assert!(is_same_test("seals when full", "jar seals when full"));
        assert!(is_same_test("test_a (m.C.test_a)", "m.C.test_a"));
        assert!(is_same_test("src/jar.test.ts > jar > seals", "jar > seals"));
        assert!(!is_same_test("tests/a.py::test_zip", "tests/a.py::test_zip_twice"));
        assert!(!is_same_test("", "tests/a.py::test_zip"));
    }
}
