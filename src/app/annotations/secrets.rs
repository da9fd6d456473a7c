//! Masks in annotations the values that only their job's log shows to be secret.

use std::collections::{HashMap, HashSet};

use crate::app::session::Session;
use crate::model::{AnnotatedJob, AnnotatedRun, Annotation};

/// The quota is looked at again after this many.
const LOGS_AT_A_TIME: usize = 10;

/// Reads one log for each text, however many jobs repeat it. The base's annotations are masked alike, so that they still
/// match. Gives the number of logs that could not be read.
pub fn mask(session: &Session, runs: &mut [AnnotatedRun]) -> usize {
    let (mut seen, mut masked, mut unread) = (HashSet::new(), HashMap::<String, String>::new(), 0);
    for run in runs.iter() {
        let Some(info) = &run.info else { continue };
        // Those that came with their log are masked already, and have no count.
        let listed = run.jobs.iter().filter(|job| job.stated_count > 0 && !job.is_other_check);
        let jobs: Vec<_> = listed.filter(|job| texts(job).filter(|&text| seen.insert(text)).count() > 0).collect();
        for batch in jobs.chunks(LOGS_AT_A_TIME) {
            if session.github.is_on_reserve() {
                unread += batch.len();
                continue;
            }
            let ids: Vec<u64> = batch.iter().map(|job| job.id.unwrap_or_default()).collect();
            for (job, known) in batch.iter().zip(session.fetcher().secrets_of_each(info, &ids)) {
                match known {
                    Ok(known) => texts(job)
                        .for_each(|text| known.mask_values(masked.entry(text.clone()).or_insert_with(|| text.clone()))),
                    Err(_) => unread += 1,
                }
            }
        }
    }
    let jobs = runs.iter_mut().flat_map(|run| run.jobs.iter_mut().chain(run.base.iter_mut().flatten()));
    for Annotation { message, title, .. } in jobs.flat_map(|job| &mut job.annotations) {
        for text in title.iter_mut().chain([message]) {
            if let Some(masked) = masked.get(text) {
                text.clone_from(masked);
            }
        }
    }
    unread
}

fn texts(job: &AnnotatedJob) -> impl Iterator<Item = &String> {
    job.annotations.iter().flat_map(|annotation| annotation.title.iter().chain([&annotation.message]))
}
