//! Fetches annotations within a budget of requests.

use std::collections::{BTreeMap, HashMap};

use crate::annotations::{logged, sample};
use crate::app::session::Session;
use crate::github::Error;
use crate::model::{AnnotatedJob, AnnotatedRun, Conclusion, Coverage, Gap, Job, RunInfo};

const NO_PERMISSION: &str = "GitHub refused to show the annotations. The token needs `checks: read`, which a \
    fine-grained personal token cannot have. Use another token, or give the run's log archive or pasted page instead.";

/// The quota is looked at again after this many.
const JOBS_AT_A_TIME: usize = 10;

/// The most requests that one reading may spend on each kind of thing.
#[derive(Clone, Copy)]
pub struct Budget {
    /// Of a run's check runs, at 100 a page.
    pub pages: usize,
    pub jobs: usize,
    pub logs: usize,
}

impl Budget {
    /// No job is left out of a sample. Only the hour's quota ends the reading.
    pub const WHOLE: Self = Self { pages: usize::MAX, jobs: usize::MAX, logs: usize::MAX };
}

pub struct Reader<'a> {
    pub session: &'a Session<'a>,
    pub gaps: Vec<Gap>,
    /// GitHub refused a request, or did not answer it.
    pub was_refused: bool,
    /// Asking again would get the same refusal.
    lacks_permission: bool,
}

impl<'a> Reader<'a> {
    pub fn new(session: &'a Session) -> Self {
        Self { session, gaps: Vec::new(), was_refused: false, lacks_permission: false }
    }

    /// A run with these of its jobs, and a test reporter's checks if `with_reports`. Annotations in hand are kept.
    pub fn list(&mut self, info: &RunInfo, jobs: &[Job], with_reports: bool, budget: Budget) -> AnnotatedRun {
        // An older store kept annotations without their level.
        let is_in_hand = |job: &Job| job.annotations.first().is_some_and(|annotation| annotation.level.is_some());
        let may_have_some = |job: &&Job| !matches!(job.conclusion, Conclusion::Skipped | Conclusion::Unfinished);
        let (in_hand, others): (Vec<&Job>, Vec<&Job>) =
            jobs.iter().filter(may_have_some).partition(|job| is_in_hand(job));
        let mut listed: Vec<AnnotatedJob> = in_hand.into_iter().map(logged::job).collect();
        let is_needed = with_reports || !others.is_empty();
        if let Some(checks) = is_needed.then(|| self.checks(info, budget)).flatten() {
            let counts: HashMap<_, _> = checks.iter().map(|check| (check.id, check.stated_count)).collect();
            listed.extend(others.into_iter().map(|job| {
                let count = counts.get(&job.id).copied();
                AnnotatedJob {
                    id: job.id,
                    name: job.name.clone(),
                    conclusion: job.conclusion,
                    stated_count: count.unwrap_or(0),
                    coverage: if count == Some(0) { Coverage::Whole } else { Coverage::Unread },
                    ..AnnotatedJob::default()
                }
            }));
            let is_report = |check: &AnnotatedJob| with_reports && jobs.iter().all(|job| job.name != check.name);
            let reports = latest(checks).into_iter().filter(is_report);
            listed.extend(reports.map(|check| AnnotatedJob { is_other_check: true, ..check }));
        }
        AnnotatedRun {
            repo: Some(info.repo.clone()),
            info: Some(info.clone()),
            jobs: listed,
            ..AnnotatedRun::default()
        }
    }

    /// The latest attempt of each job of a run whose jobs have not been listed.
    pub fn list_latest(&mut self, info: &RunInfo, budget: Budget) -> Option<Vec<AnnotatedJob>> {
        self.checks(info, budget).map(latest)
    }

    pub fn list_other_apps(&mut self, repo: &str, sha: &str) -> Option<Vec<AnnotatedJob>> {
        let checks = self.ask("Other apps' checks", || self.session.github.checks_of_other_apps(repo, sha))?;
        Some(checks.into_iter().map(|check| AnnotatedJob { is_other_check: true, ..check }).collect())
    }

    fn checks(&mut self, info: &RunInfo, budget: Budget) -> Option<Vec<AnnotatedJob>> {
        let github = &self.session.github;
        self.ask(&info.label(), || github.checks_of_run(info, budget.pages))
    }

    /// Reads a sample of the runs' unread jobs, and the logs of those that reached a cap. They are of one repository.
    pub fn read(&mut self, runs: &mut [AnnotatedRun], budget: Budget) {
        let Some(repo) = runs.iter().find_map(|run| run.repo.clone()) else { return };
        let mut jobs: Vec<&mut AnnotatedJob> = runs.iter_mut().flat_map(|run| &mut run.jobs).collect();
        let mut left = budget.jobs;
        loop {
            let chosen: Vec<usize> = if budget.jobs == Budget::WHOLE.jobs {
                (0..jobs.len()).filter(|&at| jobs[at].coverage == Coverage::Unread).take(JOBS_AT_A_TIME).collect()
            } else {
                sample::next(&jobs.iter().map(|job| &**job).collect::<Vec<_>>(), left)
            };
            left -= chosen.len();
            let batch = jobs.iter_mut().enumerate().filter(|(at, _)| chosen.contains(at)).map(|(_, job)| &mut **job);
            if chosen.is_empty() || !self.fetch(&repo, batch.collect()) {
                break;
            }
        }
        let mut logs = budget.logs;
        for AnnotatedRun { info, jobs, .. } in runs {
            info.iter().for_each(|info| self.read_logs(info, jobs, &mut logs));
        }
    }

    /// Whether all were read.
    pub fn fetch(&mut self, repo: &str, jobs: Vec<&mut AnnotatedJob>) -> bool {
        let ids: Vec<u64> = jobs.iter().map(|job| job.id.unwrap_or_default()).collect();
        let github = &self.session.github;
        let Some(results) = self.ask(repo, || Ok(github.annotations(repo, &ids))) else { return false };
        let mut is_whole = true;
        for (job, result) in jobs.into_iter().zip(results) {
            match result {
                // GitHub's 404 for a list reads as an empty one.
                Ok(annotations) if annotations.is_empty() && job.stated_count > 0 => {
                    is_whole = false;
                    self.note(&job.name, "GitHub counts annotations that it did not list. Try again later.".to_owned());
                }
                Ok(annotations) => logged::set_annotations(job, annotations),
                Err(error) => {
                    is_whole = false;
                    self.note_refusal(repo, &error);
                }
            }
        }
        is_whole
    }

    pub fn read_logs(&self, info: &RunInfo, jobs: &mut [AnnotatedJob], left: &mut usize) {
        for job in jobs.iter_mut().filter(|job| job.coverage == Coverage::Capped).take(*left) {
            if self.session.github.is_on_reserve() {
                return;
            }
            *left -= 1;
            // A log that cannot be read leaves the job capped, which the report says.
            if let Ok(log) = self.session.fetcher().log_of(info, job.id.unwrap_or_default()) {
                logged::complete(job, &log);
            }
        }
    }

    /// `None`, with a gap, if the answer is not to be had.
    pub fn ask<T>(&mut self, source: &str, request: impl FnOnce() -> Result<T, Error>) -> Option<T> {
        if self.lacks_permission {
            return None;
        }
        if self.session.github.is_on_reserve() {
            self.note(source, "Annotations were left unread, since the hour's API quota is nearly spent.".to_owned());
            return None;
        }
        request().inspect_err(|error| self.note_refusal(source, error)).ok()
    }

    fn note_refusal(&mut self, source: &str, error: &Error) {
        self.was_refused = true;
        self.lacks_permission |= matches!(error, Error::Forbidden { .. });
        match error {
            Error::Forbidden { .. } => self.note(source, NO_PERMISSION.to_owned()),
            other => self.note(source, format!("Annotations were not read: {other}.")),
        }
    }

    fn note(&mut self, source: &str, message: String) {
        if self.gaps.iter().all(|gap| gap.message != message) {
            self.gaps.push(Gap::new(source, message));
        }
    }
}

/// Of the check runs with one name, the newest.
fn latest(mut checks: Vec<AnnotatedJob>) -> Vec<AnnotatedJob> {
    checks.sort_by_key(|check| check.id);
    checks.into_iter().map(|check| (check.name.clone(), check)).collect::<BTreeMap<_, _>>().into_values().collect()
}
