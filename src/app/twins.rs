//! Fetches a passing sibling's log where a job's own leaves the cause in doubt.

use std::collections::BTreeSet;

use crate::github::Fetcher;
use crate::judge::{JudgedJob, JudgedRun, Twins};
use crate::model::{Conclusion, Confidence, Job};
use crate::patterns::Catalogue;

/// How many twins one command reads. Each costs a request.
const BUDGET: usize = 3;

pub fn fetch(fetcher: &Fetcher, runs: &mut [JudgedRun], catalogue: &Catalogue) {
    let mut budget = BUDGET;
    for run in runs {
        run.amend(catalogue, |run, judged| {
            let Some(info) = &run.info else { return Vec::new() };
            let chosen = choose(&run.jobs, judged, budget);
            budget -= chosen.len();
            let twins = run.jobs.iter_mut().enumerate().filter(|(index, _)| chosen.contains(index));
            // A twin is only a help, so one that cannot be read is no gap.
            fetcher.read(info, twins.map(|(_, job)| job));
            chosen.into_iter().collect()
        });
    }
}

/// The places of the passing jobs to read. One twin serves a whole matrix.
fn choose(jobs: &[Job], judged: &[JudgedJob], budget: usize) -> BTreeSet<usize> {
    let twin = |index: usize| (jobs[index].name.as_str(), index);
    let passing =
        Twins::named((0..jobs.len()).filter(|&index| jobs[index].conclusion == Conclusion::Success).map(twin));
    let mut chosen = BTreeSet::new();
    let is_in_doubt = |it: &JudgedJob| {
        it.findings.first().is_some_and(|it| it.confidence == Confidence::Low && !it.basis.is_knock_on())
    };
    for (job, _) in jobs.iter().zip(judged).filter(|(job, judged)| job.evidence.is_some() && is_in_doubt(judged)) {
        if chosen.len() < budget
            && Twins::named(chosen.iter().copied().map(twin)).closest(&job.name).is_none()
            && let Some(sibling) = passing.closest(&job.name)
        {
            chosen.insert(sibling);
        }
    }
    chosen
}
