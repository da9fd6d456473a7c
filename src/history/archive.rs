//! Answers from the store where it can and from the caller's source where it must, and keeps each answer.

use std::cell::{RefCell, RefMut};
use std::collections::HashMap;
use std::rc::Rc;

use super::attempts::Attempts;
use super::replay::Moment;
use super::summary::JobSummary;
use super::{Source, Store};
use crate::judge::{Context, Twin};
use crate::model::{Conclusion, Job, RunInfo};
use crate::patterns::Catalogue;

pub struct Archive<'a> {
    pub(super) store: &'a Store,
    pub(super) source: &'a dyn Source,
    pub(super) catalogue: &'a Catalogue,
    revision: String,
    /// Nothing that ended after it is known.
    moment: Option<Moment>,
    /// By repository, since ids are only sure to be unique within one.
    seen: RefCell<HashMap<String, Seen>>,
}

/// What this command has looked up.
#[derive(Default)]
struct Seen {
    /// By run and attempt.
    jobs: HashMap<(u64, u32), Lookup<Attempts>>,
    summaries: HashMap<u64, Lookup<JobSummary>>,
    /// By job, and the address of the twin that it was judged beside.
    beside_twin: HashMap<(u64, usize), Rc<JobSummary>>,
}

struct Lookup<T> {
    found: Option<Rc<T>>,
    /// The source has answered or refused, and is not asked again.
    was_asked: bool,
}

impl<'a> Archive<'a> {
    pub fn new(store: &'a Store, source: &'a dyn Source, catalogue: &'a Catalogue) -> Self {
        Self { store, source, catalogue, revision: catalogue.revision(), moment: None, seen: RefCell::default() }
    }

    pub fn at(self, moment: Option<Moment>) -> Self {
        Self { moment, ..self }
    }

    fn known_part(&self, attempts: Attempts) -> Rc<Attempts> {
        Rc::new(self.moment.as_ref().map(|moment| moment.jobs(attempts.all())).unwrap_or(attempts))
    }

    fn seen(&self, run: &RunInfo) -> RefMut<'_, Seen> {
        RefMut::map(self.seen.borrow_mut(), |repos| {
            if !repos.contains_key(&run.repo) {
                repos.insert(run.repo.clone(), Seen::default());
            }
            repos.get_mut(&run.repo).expect("it was just inserted")
        })
    }

    fn jobs_lookup(&self, run: &RunInfo) -> RefMut<'_, Lookup<Attempts>> {
        let stored =
            || Lookup { found: self.store.jobs(run).map(|it| self.known_part(Attempts::stored(it))), was_asked: false };
        RefMut::map(self.seen(run), |seen| seen.jobs.entry((run.id, run.attempt)).or_insert_with(stored))
    }

    /// A run's jobs, if the source need not be asked.
    pub(super) fn known_jobs(&self, run: &RunInfo) -> Option<Rc<Attempts>> {
        self.jobs_lookup(run).found.clone()
    }

    /// Whether this command has already had a run's jobs in hand.
    pub(super) fn has_seen(&self, run: &RunInfo) -> bool {
        self.seen(run).jobs.get(&(run.id, run.attempt)).is_some_and(|lookup| lookup.found.is_some())
    }

    pub(super) fn jobs(&self, run: &RunInfo) -> Option<Rc<Attempts>> {
        self.load_jobs(&[run]);
        self.known_jobs(run)
    }

    /// Asks for the lists of jobs that the store lacks, in order.
    pub(super) fn load_jobs(&self, runs: &[&RunInfo]) {
        let mut wanted = runs.to_vec();
        wanted.retain(|run| matches!(*self.jobs_lookup(run), Lookup { found: None, was_asked: false }));
        self.source.jobs(&wanted, &mut |run, listed| {
            let attempts = listed.map(|listed| Attempts::new(run, listed));
            if let Some(attempts) = attempts.as_ref().filter(|attempts| has_ended(run, attempts)) {
                self.store.save_jobs(run, attempts.all());
            }
            *self.jobs_lookup(run) = Lookup { found: attempts.map(|it| self.known_part(it)), was_asked: true };
        });
    }

    fn summary_lookup(&self, run: &RunInfo, job: &Job) -> RefMut<'_, Lookup<JobSummary>> {
        let id = job.id.unwrap_or_default();
        let is_known = self.seen(run).summaries.contains_key(&id);
        let found = (!is_known).then(|| self.stored_summary(run, job)).flatten().map(Rc::new);
        RefMut::map(self.seen(run), |seen| seen.summaries.entry(id).or_insert(Lookup { found, was_asked: false }))
    }

    fn summarise(&self, run: &RunInfo, job: &Job, twin: Option<&Twin>) -> JobSummary {
        let attempts = self.known_jobs(run).unwrap_or_default();
        JobSummary::of(job, Context { catalogue: self.catalogue, siblings: attempts.siblings(), twin })
    }

    /// Judges the stored evidence again if the program or its patterns have changed since it was last judged.
    fn stored_summary(&self, run: &RunInfo, job: &Job) -> Option<JobSummary> {
        let stored = || self.store.summary(&run.repo, job.id?, &self.revision);
        stored().or_else(|| {
            let summary = self.summarise(run, &self.store.recall_job(run, job)?, None);
            self.store.save_summary(run, job, &self.revision, &summary);
            // As the store gives it, it shares its problems with other jobs.
            stored().or(Some(summary))
        })
    }

    /// What a job came to when judged alone, if the source need not be asked.
    pub(super) fn known_summary(&self, run: &RunInfo, job: &Job) -> Option<Rc<JobSummary>> {
        self.summary_lookup(run, job).found.clone()
    }

    /// Asks for the logs that the store lacks, in order, and then for those of which it has outdated evidence.
    pub(super) fn load_summaries(&self, jobs: &[(&RunInfo, &Job)]) {
        let mut wanted = jobs.to_vec();
        wanted.retain(|(run, job)| {
            let lookup = self.summary_lookup(run, job);
            !lookup.was_asked && lookup.found.as_ref().is_none_or(|summary| summary.is_outdated)
        });
        wanted.sort_by_cached_key(|(run, job)| self.known_summary(run, job).is_some());
        self.source.logs(&wanted, &mut |run, job| {
            // A job that was read only in part is not stored, but serves for this command.
            let is_blank = job.evidence.is_none() && job.annotations.is_empty();
            let in_part = || (!is_blank).then(|| self.summarise(run, &job, None));
            let found = self.stored_summary(run, &job).or_else(in_part).map(Rc::new);
            *self.summary_lookup(run, &job) = Lookup { found, was_asked: true };
        });
    }

    /// As `known_summary`, but judged beside the passing job that a present failure was.
    pub(super) fn summary_beside(&self, run: &RunInfo, job: &Job, twin: Option<&Twin>) -> Option<Rc<JobSummary>> {
        let alone = self.known_summary(run, job)?;
        let Some(twin) = twin else { return Some(alone) };
        let key = (job.id?, std::ptr::from_ref(twin).addr());
        let known = self.seen(run).beside_twin.get(&key).cloned();
        let judged = || Some(Rc::new(self.summarise(run, &self.store.recall_job(run, job)?, Some(twin))));
        let summary = known.or_else(judged).unwrap_or(alone);
        self.seen(run).beside_twin.insert(key, summary.clone());
        Some(summary)
    }

    /// How many tests each job ran, where its log can be had and says.
    pub(super) fn tests_run(&self, jobs: &[(&RunInfo, &Job)]) -> Vec<Option<u64>> {
        let count = |job: Job| self.catalogue.tests_run_in(&job.evidence?);
        let mut counts: Vec<_> = jobs.iter().map(|(run, job)| self.store.recall_job(run, job).map(count)).collect();
        let wanted: Vec<_> = jobs.iter().zip(&counts).filter(|(_, known)| known.is_none()).map(|(it, _)| *it).collect();
        self.source.logs(&wanted, &mut |_, read| {
            if let Some(at) = jobs.iter().position(|(_, job)| job.id == read.id) {
                counts[at] = Some(count(read));
            }
        });
        counts.into_iter().map(Option::flatten).collect()
    }

    /// A job with its evidence.
    pub(super) fn job_in_full(&self, run: &RunInfo, job: &Job) -> Option<Job> {
        self.store.recall_job(run, job).or_else(|| {
            let mut read = None;
            self.source.logs(&[(run, job)], &mut |_, job| read = Some(job));
            read
        })
    }
}

fn has_ended(run: &RunInfo, jobs: &Attempts) -> bool {
    run.conclusion != Conclusion::Unfinished
        && jobs.all().iter().all(|listed| listed.job.conclusion != Conclusion::Unfinished)
}
