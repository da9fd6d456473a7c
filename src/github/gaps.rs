//! Words what could not be read of a run, with the remedy, once for all the jobs that share it.

use std::collections::BTreeMap;

use super::Error;
use crate::model::{Conclusion, Gap, Job, RunInfo};

/// Up to this many jobs with one loss are each named in a gap of their own.
const MAX_NAMED: usize = 3;

/// Something of one job that could not be read.
pub struct Loss {
    job: String,
    message: String,
}

impl Loss {
    pub fn of(job: &Job, log: Option<&Error>, annotations: Option<&Error>) -> Vec<Self> {
        let log = log.filter(|error| !(never_started(job) && matches!(error, Error::NotFound { .. })));
        let messages = log.map(log_message).into_iter().chain(annotations.map(annotations_message));
        messages.map(|message| Self { job: job.name.to_string(), message }).collect()
    }

    pub fn to_save_quota(job: &Job) -> Self {
        let message = "Not read, as the token's hourly quota of requests is nearly spent. Try again in an hour.";
        Self { job: job.name.to_string(), message: message.to_owned() }
    }

    /// A job is kept without its log only when GitHub had none.
    pub fn of_kept(job: &Job) -> Vec<Self> {
        Self::of(job, job.evidence.is_none().then_some(&Error::NotFound { anonymous: None }), None)
    }
}

fn never_started(job: &Job) -> bool {
    job.steps.is_empty() && matches!(job.conclusion, Conclusion::Cancelled | Conclusion::ActionRequired)
}

fn log_message(error: &Error) -> String {
    match error {
        Error::Gone => "The log has expired. Run the workflow again for a new one.".to_owned(),
        Error::NotFound { .. } => {
            "GitHub has no log: it has expired, or the runner never sent it. Re-run for a new one.".to_owned()
        }
        Error::Forbidden { message, .. } if error.is_lack_of_permission() => {
            format!("The log was refused ({message}). Give the token `actions: read`.")
        }
        other => format!("The log was not read: {}.", without_countdown(other)),
    }
}

fn annotations_message(error: &Error) -> String {
    match error {
        Error::Forbidden { message, .. } if error.is_lack_of_permission() => {
            format!("The annotations were refused ({message}). Give the token `checks: read`.")
        }
        other => format!("The annotations were not read: {}.", without_countdown(other)),
    }
}

/// The time left differs from job to job, which would keep one loss from being told once.
fn without_countdown(error: &Error) -> Error {
    const STEP: u64 = 300;
    match error.clone() {
        Error::RateLimited { wait, anonymous } => {
            Error::RateLimited { wait: std::time::Duration::from_secs(wait.as_secs() / STEP * STEP + STEP), anonymous }
        }
        other => other,
    }
}

pub fn summarise(run: &RunInfo, losses: impl Iterator<Item = Loss>) -> Vec<Gap> {
    let mut jobs_by_message = BTreeMap::<String, Vec<String>>::new();
    for Loss { job, message } in losses {
        jobs_by_message.entry(message).or_default().push(job);
    }
    let mut gaps = Vec::new();
    for (message, mut sources) in jobs_by_message {
        if sources.len() > MAX_NAMED {
            sources = vec![format!("{} jobs of {}", sources.len(), run.label())];
        }
        gaps.extend(sources.into_iter().map(|source| Gap::new(source, &message)));
    }
    gaps
}
