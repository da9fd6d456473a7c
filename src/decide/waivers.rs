//! Matches the config's waivers to the problems that stand, by what each says alone.

use std::collections::BTreeSet;

use jiff::civil::Date;

use super::skipped;
use crate::config;
use crate::judge::JudgedRun;
use crate::judge::identity::likeness::{self, MESSAGE_CHARS};
use crate::model::*;

#[derive(Clone, Copy, Default)]
pub struct Waivers<'a> {
    pub list: &'a [config::Waiver],
    pub purpose: config::Purpose,
    pub today: Date,
}

impl Waivers<'_> {
    /// Those that apply to its purpose, expired or not.
    pub fn all(&self) -> impl Iterator<Item = &config::Waiver> {
        self.list.iter().filter(|waiver| waiver.applies_to.contains(&self.purpose))
    }

    pub fn covers(&self, finding: &Finding) -> bool {
        self.covering(finding).next().is_some()
    }

    /// The steps that the finding's waivers let its job skip.
    pub(super) fn may_skip(&self, finding: &Finding) -> Vec<&str> {
        self.covering(finding).flat_map(|waiver| &waiver.may_skip).map(String::as_str).collect()
    }

    /// The steps that any waiver of a job's findings lets it skip.
    pub(super) fn may_skip_in(&self, job: &JobRuling, problems: &[Problem]) -> Vec<&str> {
        findings_of(job, problems).flat_map(|finding| self.may_skip(finding)).collect()
    }

    pub(super) fn covering(&self, finding: &Finding) -> impl Iterator<Item = &config::Waiver> {
        self.all().filter(|waiver| self.today <= waiver.expires && names(waiver, finding))
    }

    /// The problems of a job that no waiver covers.
    fn uncovered<'p>(&self, job: &JobRuling, problems: &'p [Problem]) -> Vec<&'p Finding> {
        findings_of(job, problems).filter(|it| it.basis != Basis::Aftermath && !self.covers(it)).collect()
    }

    /// The waivers that some jobs lack, each once. No waiver helps a job that was not read whole.
    pub fn needed<'j>(&self, jobs: impl Iterator<Item = &'j JobRuling>, problems: &[Problem]) -> Vec<NeededWaiver> {
        let mut needed = Vec::<NeededWaiver>::new();
        let whole = jobs.filter(|job| job.failure.completeness == Completeness::Whole);
        for finding in whole.flat_map(|job| self.uncovered(job, problems)) {
            let (fingerprint, message) = (finding.fingerprint.to_string(), message_of(finding));
            if !needed.iter().any(|it| it.fingerprint == fingerprint && likeness::is_like(&message, [&*it.message])) {
                needed.push(NeededWaiver { fingerprint, message });
            }
        }
        needed
    }

    /// A waiver as the digest shows it. It has lapsed if a job with its fingerprint is not waived.
    pub fn status(&self, waiver: &config::Waiver, report: &Report, runs: &[JudgedRun]) -> Waiver {
        let problems = &report.problems;
        let named = |job| findings_of(job, problems).find(|finding| *finding.fingerprint == *waiver.fingerprint);
        let jobs = report.job_rulings();
        let (jobs, named): (Vec<&JobRuling>, Vec<&Finding>) = jobs.filter_map(|job| Some((job, named(job)?))).unzip();
        let status = match () {
            () if self.today > waiver.expires => WaiverStatus::Expired,
            () if named.iter().any(|it| names(waiver, it)) && jobs.iter().all(|job| job.is_waived) => {
                WaiverStatus::Active
            }
            () => WaiverStatus::Lapsed,
        };
        let with_status = |wanted| jobs.iter().copied().filter(move |_| status == wanted);
        let lapsed = || with_status(WaiverStatus::Lapsed);
        let (changed, others): (Vec<&Finding>, Vec<&Finding>) = lapsed()
            .flat_map(|job| self.uncovered(job, problems))
            .partition(|it| *it.fingerprint == *waiver.fingerprint);
        let tests: BTreeSet<String> = others.iter().filter_map(|it| Some(it.test.as_ref()?.to_string())).collect();
        let unlisted = lapsed().map(|job| job.failure.completeness.unlisted()).max().unwrap_or(0);
        let change = |finding: &&Finding| {
            let (test, first_message) = (finding.test.as_ref()?.to_string(), waiver.message.clone()?);
            Some(ChangedTest { test, first_message, message: message_of(finding) })
        };
        let waived = with_status(WaiverStatus::Active).filter_map(|job| job_of(&job.failure, runs));
        let skipped: BTreeSet<String> = waived.flat_map(skipped::steps).map(ToString::to_string).collect();
        Waiver {
            fingerprint: waiver.fingerprint.clone(),
            reason: waiver.reason.clone(),
            expires: waiver.expires,
            status,
            cause: named.first().map(|finding| finding.title.clone()),
            uncovered_problems: others.iter().map(|it| &it.fingerprint).collect::<BTreeSet<_>>().len() as u64
                + unlisted,
            uncovered_tests: tests.into_iter().collect(),
            unlisted_problems: 0,
            changed_tests: changed.first().and_then(change).into_iter().collect(),
            skipped_steps: skipped.into_iter().collect(),
            needed: self.needed(lapsed(), problems),
        }
    }
}

fn names(waiver: &config::Waiver, finding: &Finding) -> bool {
    *finding.fingerprint == *waiver.fingerprint
        && match &waiver.message {
            Some(message) => {
                !finding.has_telling_values() || likeness::is_like(&message_of(finding), [message.as_str()])
            }
            None => {
                !finding.has_telling_values() || !likeness::may_differ(&finding.failure.message, &finding.signature)
            }
        }
}

/// As the JSON gives it.
fn message_of(finding: &Finding) -> String {
    clipped(&finding.failure.message, MESSAGE_CHARS)
}

fn findings_of<'p>(job: &JobRuling, problems: &'p [Problem]) -> impl Iterator<Item = &'p Finding> {
    let (index, findings) =
        (job.failure.job_index, job.problems.clone().into_iter().flat_map(|it| &problems[it].findings));
    findings.filter(move |finding| finding.failure.job_index == index)
}

/// The job that a failure happened in.
pub fn job_of<'r>(failure: &Failure, runs: &'r [JudgedRun]) -> Option<&'r Job> {
    runs.iter().flat_map(|run| &run.jobs).find(|job| failure.is_of(job))
}
