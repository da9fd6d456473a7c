//! Turns runs on GitHub into `Run`s: every job, with the annotations and log of each that failed.

use std::cell::{Cell, RefCell};

use futures_util::future::{join, join_all};
use futures_util::stream::{self, StreamExt};
use jiff::SignedDuration;
use tokio::sync::{OnceCell, Semaphore};

use super::gaps::{self, Loss};
use super::held::{HeldLogs, LogCopy};
use super::transport::Response;
use super::{Client, Error, GitHub, Result, Route};
use crate::clock::Clock;
use crate::log::{Evidence, Scanner, Sieve, mask_annotations, mask_job};
use crate::model::{Annotation, Conclusion, Gap, Job, Run, RunInfo};
use crate::redact::Known;

/// Each job takes two requests at a time. GitHub allows 100, but advises far fewer.
pub(super) const JOBS_AT_ONCE: usize = 8;
const RUNS_AT_ONCE: usize = 6;
/// A log that is still missing this long after its job ended will not come.
const UPLOAD_GRACE: SignedDuration = SignedDuration::from_hours(1);

/// Keeps finished jobs, so that none is downloaded twice.
pub trait JobCache {
    /// The job as it was kept. A `carried_over` job has a new id, but its original's name and `started_at`.
    fn recall(&self, run: &RunInfo, listed: &Job) -> Option<Job>;
    /// Takes a job as soon as all that GitHub will ever give of it has been read.
    fn keep(&self, run: &RunInfo, job: &Job);
}

pub struct NoCache;

impl JobCache for NoCache {
    fn recall(&self, _: &RunInfo, _: &Job) -> Option<Job> {
        None
    }

    fn keep(&self, _: &RunInfo, _: &Job) {}
}

pub struct Fetcher<'a> {
    github: &'a GitHub,
    sieve: &'a Sieve,
    cache: &'a dyn JobCache,
    slots: Semaphore,
    held: Option<&'a HeldLogs>,
    /// How many bytes of the logs that are arriving have been copied for `held`.
    arriving: Cell<usize>,
    /// GitHub's refusal to give logs without a token. Asking again would only spend the small anonymous quota.
    no_token: RefCell<Option<Error>>,
}

/// The run whose jobs are being read.
struct Reading<'a> {
    run: &'a RunInfo,
    every_attempt: OnceCell<Vec<(u32, Job)>>,
}

impl<'a> Fetcher<'a> {
    pub fn new(github: &'a GitHub, sieve: &'a Sieve, cache: &'a dyn JobCache) -> Self {
        let (held, arriving, no_token) = Default::default();
        Self { github, sieve, cache, slots: Semaphore::new(JOBS_AT_ONCE), held, arriving, no_token }
    }

    /// Leaves a copy of each log there, if it fits.
    pub fn holding(self, held: Option<&'a HeldLogs>) -> Self {
        Self { held, ..self }
    }

    /// One result a run, in order. It is an error only if the run's jobs cannot be listed; lesser losses are gaps.
    pub fn runs(&self, runs: &[RunInfo]) -> Vec<Result<Run>> {
        self.wait_for(stream::iter(runs).map(|run| self.run(run)).buffered(RUNS_AT_ONCE).collect())
    }

    /// Fills in these jobs' logs, and the annotations of those that failed.
    pub fn read<'j>(&self, run: &RunInfo, jobs: impl IntoIterator<Item = &'j mut Job>) -> Vec<Gap> {
        self.wait_for(self.read_jobs(run, jobs.into_iter().collect()))
    }

    /// The log of a job that passed. `None` if GitHub no longer has it.
    pub fn passing_log(&self, run: &RunInfo, job: &Job) -> Result<Option<Evidence>> {
        let mut job = job.clone();
        if !self.recall(run, &mut job) {
            job.evidence = match self.wait_for(self.log(run, job.id.unwrap_or_default())) {
                Err(Error::Gone | Error::NotFound { .. }) => return Ok(None),
                log => Some(log?.0),
            };
            if job.evidence.as_ref().is_some_and(|log| log.steps.is_empty()) {
                return Err(Error::Malformed("the log is empty".to_owned()));
            }
            self.cache.keep(run, &job);
        }
        Ok(job.evidence)
    }

    /// The values that were masked in a job's log. If the job came from the store, the log is read again for them.
    pub fn secrets_of(&self, run: &RunInfo, job: &Job) -> Result<Known> {
        let of_log = async |job: &Job| self.secrets_in_log(run, job.id.unwrap_or_default()).await;
        self.wait_for(async {
            match of_log(job).await {
                Err(error @ Error::NotFound { .. }) if job.carried_over => {
                    let reading = Reading { run, every_attempt: OnceCell::new() };
                    of_log(self.original(&reading, job).await.ok_or(error)?).await
                }
                known => known,
            }
        })
    }

    pub(super) async fn secrets_in_log(&self, run: &RunInfo, job_id: u64) -> Result<Known> {
        let held = self.github.secrets.borrow().get(&(run.repo.clone(), job_id)).map(Known::values_alone);
        if let Some(known) = held { Ok(known) } else { Ok(self.log(run, job_id).await?.1) }
    }

    pub(super) fn wait_for<T>(&self, work: impl Future<Output = T>) -> T {
        let result = self.github.runtime.block_on(work);
        self.client().progress.clear();
        result
    }

    fn client(&self) -> &Client {
        &self.github.client
    }

    async fn run(&self, info: &RunInfo) -> Result<Run> {
        let mut run = Run::of(info.clone(), self.client().jobs(info).await?);
        let red: Vec<&mut Job> = run.jobs.iter_mut().filter(|job| job.conclusion.is_red()).collect();
        run.gaps = self.read_jobs(info, red).await;
        Ok(run)
    }

    pub(super) async fn read_jobs(&self, run: &RunInfo, mut jobs: Vec<&mut Job>) -> Vec<Gap> {
        // Should the quota run out, it has gone on the jobs that have most to tell.
        jobs.sort_by_key(|job| job.conclusion == Conclusion::Cancelled);
        self.client().progress.expect(jobs.len());
        let reading = Reading { run, every_attempt: OnceCell::new() };
        let read = jobs.into_iter().map(async |job| {
            let losses = match self.recall(run, job) {
                true if self.is_outdated(job) => self.refresh(&reading, job).await,
                true => Loss::of_kept(job),
                false => self.download(&reading, job).await,
            };
            self.client().progress.advance();
            losses
        });
        gaps::summarise(run, join_all(read).await.into_iter().flatten())
    }

    fn recall(&self, run: &RunInfo, job: &mut Job) -> bool {
        let usable = |kept: &Job| kept.evidence.is_some() || job.conclusion.is_red();
        let Some(kept) = self.cache.recall(run, job).filter(usable) else { return false };
        (job.evidence, job.annotations, job.log_unread) = (kept.evidence, kept.annotations, kept.log_unread);
        true
    }

    /// Whether a newer scanner or a new pattern might keep other lines of the log.
    fn is_outdated(&self, job: &Job) -> bool {
        job.evidence.as_ref().is_some_and(|evidence| evidence.revision != self.sieve.revision())
    }

    /// Reads a kept job's log again. If it cannot be had, what was kept serves.
    async fn refresh(&self, reading: &Reading<'_>, job: &mut Job) -> Vec<Loss> {
        let _slot = self.slots.acquire().await;
        if self.client().is_on_reserve() {
            return Vec::new();
        }
        match self.log(reading.run, job.id.unwrap_or_default()).await {
            // Artifacts often expire before logs do.
            Ok((evidence, known)) => {
                job.evidence = Some(Evidence { report: job.evidence.take().and_then(|it| it.report), ..evidence });
                mask_job(job, known);
            }
            // Nothing newer will ever come, so it is not asked for again.
            Err(Error::Gone | Error::NotFound { .. }) => {
                job.evidence.iter_mut().for_each(|kept| self.sieve.revision().clone_into(&mut kept.revision));
            }
            Err(_) => return Vec::new(),
        }
        self.cache.keep(reading.run, job);
        Vec::new()
    }

    async fn download(&self, reading: &Reading<'_>, job: &mut Job) -> Vec<Loss> {
        let _slot = self.slots.acquire().await;
        if self.client().is_on_reserve() {
            job.log_unread = true;
            return vec![Loss::to_save_quota(job)];
        }
        let (mut log, mut annotations) = self.details(reading.run, job).await;
        if job.carried_over
            && matches!(log, Err(Error::NotFound { .. }))
            && let Some(original) = self.original(reading, job).await
        {
            (log, annotations) = self.details(reading.run, original).await;
        }
        let complete = is_complete(job, &log, &annotations, self.github.clock());
        let losses = Loss::of(job, log.as_ref().err(), annotations.as_ref().err());
        job.log_unread =
            log.as_ref().is_err_and(|error| !matches!(error, Error::NotFound { .. }) || must_have_log(job));
        (job.evidence, job.annotations) = (log.ok(), annotations.unwrap_or_default());
        if complete {
            self.cache.keep(reading.run, job);
        }
        losses
    }

    /// The job that a partial re-run copied. GitHub does not promise to serve a log under the copy's id.
    async fn original<'r>(&self, reading: &'r Reading<'_>, copy: &Job) -> Option<&'r Job> {
        let list = async || self.client().jobs_of_every_attempt(reading.run).await.unwrap_or_default();
        let jobs = reading.every_attempt.get_or_init(list).await.iter();
        let same = jobs.filter(|(_, job)| job.id != copy.id && job.is_same_execution(copy));
        same.min_by_key(|(attempt, _)| attempt).map(|(_, job)| job)
    }

    async fn details(&self, run: &RunInfo, job: &Job) -> (Result<Evidence>, Result<Vec<Annotation>>) {
        let id = job.id.unwrap_or_default();
        let annotations =
            async { if job.conclusion.is_red() { self.client().annotations(&run.repo, id).await } else { Ok(vec![]) } };
        let (mut log, mut annotations) = join(self.log(run, id), annotations).await;
        if let (Ok((_, known)), Ok(annotations)) = (&mut log, &mut annotations) {
            mask_annotations(annotations, known);
        }
        (log.map(|(evidence, _)| evidence), annotations)
    }

    pub(super) async fn log(&self, run: &RunInfo, job_id: u64) -> Result<(Evidence, Known)> {
        if let Some(error) = self.no_token.borrow().clone() {
            return Err(error);
        }
        let scan = async |mut response: Response| {
            let mut scanner = Scanner::new(self.sieve);
            let stated_bytes = response.header("content-length").and_then(|bytes| bytes.parse().ok());
            let mut copy = self.held.and_then(|held| LogCopy::begin(held, stated_bytes, &self.arriving));
            let feed = |chunk: &[u8]| {
                scanner.feed(chunk);
                copy.iter_mut().for_each(|copy| copy.add(chunk));
            };
            response.stream_log(feed).await?;
            if let Some(copy) = copy {
                copy.finish(self.github.log_key(run, job_id));
            }
            Ok(scanner.finish_with_secrets())
        };
        let log = self.client().download(&Route::repo(&run.repo, format!("actions/jobs/{job_id}/logs")), scan).await;
        match &log {
            Ok((_, known)) => {
                _ = self.github.secrets.borrow_mut().insert((run.repo.clone(), job_id), known.values_alone())
            }
            Err(error @ Error::NoToken { .. }) => _ = self.no_token.replace(Some(error.clone())),
            Err(_) => {}
        }
        log
    }
}

/// A runner that lived to report a step's failure, or the job's success, has sent its log. A 404 for that may pass.
fn must_have_log(job: &Job) -> bool {
    job.conclusion == Conclusion::Success || job.steps.iter().any(|step| step.conclusion == Conclusion::Failure)
}

/// Whether asking again, later or with a better token, could add nothing that matters.
fn is_complete(job: &Job, log: &Result<Evidence>, annotations: &Result<Vec<Annotation>>, clock: &Clock) -> bool {
    let long_over = || job.completed_at.is_some_and(|end| clock.age_of(end) > UPLOAD_GRACE);
    match (log, annotations) {
        // Storage that is in trouble may send an empty success.
        (Ok(log), _) if log.steps.is_empty() && must_have_log(job) => false,
        // Some kinds of token can never read annotations, and the log repeats most of them.
        (Ok(_), Ok(_) | Err(Error::Forbidden { .. })) | (Err(Error::Gone), Ok(_)) => true,
        (Err(Error::NotFound { .. }), Ok(_)) => !must_have_log(job) && long_over(),
        _ => false,
    }
}
