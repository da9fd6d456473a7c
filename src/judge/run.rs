//! A run with each of its jobs judged.

use std::collections::HashMap;
use std::ops::Deref;
use std::sync::Arc;

use rayon::prelude::*;

use super::steps::timing;
use super::{Context, JudgedJob, Siblings, Twin, Twins, stall};
use crate::model::{Job, Run};
use crate::patterns::Catalogue;

/// Fewer logs than this are judged sooner than threads can start.
const MIN_PARALLEL_LOGS: usize = 32;

#[derive(Clone, Debug, Default)]
pub struct JudgedRun {
    run: Run,
    /// One for each of the run's jobs.
    judged: Vec<JudgedJob>,
}

impl Deref for JudgedRun {
    type Target = Run;

    fn deref(&self) -> &Run {
        &self.run
    }
}

impl JudgedRun {
    /// Only a first judgement tells which local logs passed, so a failed job is then compared with its passing twin.
    pub fn of(run: Run, catalogue: &Catalogue) -> Self {
        let context = Context { catalogue, siblings: &Siblings::of(&run.jobs), twin: None };
        let judged = for_each_job(&run.jobs, |_, job| super::job(&job.for_a_look(), context));
        let mut judged = Self { run, judged };
        judged.compare(&[], catalogue);
        judged
    }

    pub fn judged(&self) -> impl Iterator<Item = (&Job, &JudgedJob)> {
        self.run.jobs.iter().zip(&self.judged)
    }

    /// Lets more be read of some jobs, which `read` names by their places, and judges those again.
    pub fn amend(&mut self, catalogue: &Catalogue, read: impl FnOnce(&mut Run, &[JudgedJob]) -> Vec<usize>) {
        let places = read(&mut self.run, &self.judged);
        let context = Context { catalogue, siblings: &Siblings::of(&self.run.jobs), twin: None };
        places.iter().for_each(|&place| self.judged[place] = super::job(&self.run.jobs[place], context));
        if !places.is_empty() {
            self.compare(&[], catalogue);
        }
    }

    /// Takes the red jobs out, as a run of their own. What was not read of them is then no gap in this one.
    pub fn split_off_red(&mut self) -> Self {
        let all = std::mem::take(&mut self.run.jobs).into_iter().zip(std::mem::take(&mut self.judged));
        let (red, others): (Vec<_>, Vec<_>) = all.partition(|(job, _)| job.conclusion.is_red());
        (self.run.jobs, self.judged) = others.into_iter().unzip();
        self.run.gaps.retain(|_| red.is_empty());
        let (jobs, judged) = red.into_iter().unzip();
        Self { run: Run { jobs, ..Run::default() }, judged }
    }

    /// Judges each failed job beside the closest of `baseline`, or else of its own passing siblings.
    pub fn compare(&mut self, baseline: &[&Job], catalogue: &Catalogue) {
        let passed = self.judged().filter(|(job, judged)| judged.findings.is_empty() && !job.is_cut_short());
        let (given, siblings) = (with_logs(baseline.iter().copied()), with_logs(passed.map(|(job, _)| job)));
        let mut known = HashMap::new();
        let mut twin_of = |(job, judged): (&Job, &JudgedJob)| {
            judged.findings.first().and(job.evidence.as_ref())?;
            let twin = given.closest(&job.name).or_else(|| given.only()).or_else(|| siblings.closest(&job.name))?;
            let log = twin.evidence.as_ref()?;
            Some(Arc::clone(known.entry(std::ptr::from_ref(twin)).or_insert_with(|| Arc::new(Twin::of(log)))))
        };
        let twins: Vec<Option<Arc<Twin>>> = self.judged().map(&mut twin_of).collect();
        if twins.iter().all(Option::is_none) {
            return;
        }
        let siblings = &Siblings::of(&self.run.jobs);
        let compared = for_each_job(&self.run.jobs, |place, job| {
            let (twin, before) = (twins[place].as_ref()?, &self.judged[place]);
            let beside = super::job(&job.for_a_look(), Context { catalogue, siblings, twin: Some(twin) });
            let fingerprints =
                |job: &JudgedJob| job.findings.iter().map(|it| it.fingerprint.clone()).collect::<Vec<_>>();
            let matters = before.twin.is_some() || fingerprints(before) != fingerprints(&beside);
            Some(JudgedJob { twin: matters.then(|| Arc::clone(twin)), ..beside })
        });
        for (judged, compared) in self.judged.iter_mut().zip(compared) {
            compared.into_iter().for_each(|compared| *judged = compared);
        }
        for (job, judged) in self.run.jobs.iter().zip(&mut self.judged) {
            let green = given.closest(&job.name).or_else(|| given.only()).and_then(|it| it.evidence.as_ref());
            if let Some(usual) = green.and_then(timing::seconds) {
                judged.findings.iter_mut().for_each(|finding| stall::compare(finding, usual));
            }
        }
    }
}

fn with_logs<'a>(jobs: impl Iterator<Item = &'a Job>) -> Twins<'a, &'a Job> {
    Twins::named(jobs.filter(|job| job.evidence.is_some()).map(|job| (job.name.as_str(), job)))
}

fn for_each_job<T: Send>(jobs: &[Job], work: impl Fn(usize, &Job) -> T + Sync) -> Vec<T> {
    if jobs.iter().filter(|job| job.evidence.is_some()).count() >= MIN_PARALLEL_LOGS {
        jobs.par_iter().enumerate().map(|(place, job)| work(place, job)).collect()
    } else {
        jobs.iter().enumerate().map(|(place, job)| work(place, job)).collect()
    }
}
