//! Re-runs jobs, never twice for one request, and follows the attempt to its end.

use std::time::Duration;

use http::Method;
use serde::de::IgnoredAny;

use super::{Error, GitHub, Result, Route};
use crate::model::{Conclusion, RunInfo};

/// The pause before each look at whether a request with no answer took effect.
const SETTLING: [Duration; 3] = [Duration::ZERO, Duration::from_secs(1), Duration::from_secs(2)];
const FIRST_POLL: Duration = Duration::from_millis(500);
/// Two requests a minute leave the hour's quota to others.
const SLOWEST_POLL: Duration = Duration::from_secs(30);
/// An outage that lasts longer than this ends a wait.
const LONGEST_OUTAGE: Duration = Duration::from_secs(15 * 60);

#[derive(Debug, thiserror::Error)]
pub enum RerunError {
    #[error("the run is still running, or was re-run meanwhile. Wait for it to end, then try again")]
    StillRunning,
    #[error("GitHub re-runs nothing that is over 30 days old. Push a commit, or start the workflow anew")]
    TooOld,
    #[error("the run has a newer attempt than the one that was judged. Run this command again")]
    OldAttempt,
    #[error("the token may not re-run jobs ({0}). Give it `actions: write`, or ask a maintainer to re-run")]
    NoPermission(String),
    #[error("GitHub refused: {0}. Push a commit, or start the workflow anew")]
    Refused(String),
    #[error("the answer was lost, so the re-run may have started. Look at the run's page first. Then {0}")]
    Unknown(Error),
    #[error("attempt {0} has not ended in the time allowed. Follow it on the run's page")]
    Endless(u32),
    #[error("the token's hourly quota of requests is nearly spent. Follow attempt {0} on the run's page")]
    NoQuota(u32),
    #[error(transparent)]
    Other(#[from] Error),
}

impl RerunError {
    /// GitHub gives every refusal the same status, so only its message tells them apart.
    fn of(error: Error) -> Self {
        match error {
            Error::Forbidden { message, .. } if message.contains("already running") => Self::StillRunning,
            Error::Forbidden { message, .. } if message.contains("over a month ago") => Self::TooOld,
            Error::Forbidden { message, .. } if message.contains("current attempt") => Self::OldAttempt,
            Error::Forbidden { message, .. }
                if ["cannot be", "disabled", "Unable to", "maximum"].iter().any(|words| message.contains(words)) =>
            {
                Self::Refused(message)
            }
            Error::Forbidden { ref message, .. } if error.is_lack_of_permission() => {
                Self::NoPermission(message.clone())
            }
            // The run was just read, so this hides a missing permission.
            Error::NotFound { .. } => Self::NoPermission("404".to_owned()),
            other => Self::Other(other),
        }
    }
}

impl GitHub {
    /// Re-runs one job, or else every failed one, and gives the number of the new attempt.
    pub fn rerun(&self, run: &RunInfo, job_id: Option<u64>) -> Result<u32, RerunError> {
        let path = match job_id {
            Some(id) => format!("actions/jobs/{id}/rerun"),
            None => format!("actions/runs/{}/rerun-failed-jobs", run.id),
        };
        let post = || self.write::<IgnoredAny>(Method::POST, &Route::repo(&run.repo, &path), None);
        let mut repeated = false;
        while let Err(error) = post() {
            // A refusal of the repeat may mean that the first request arrived after all.
            if !(repeated || error.is_outage()) {
                return Err(RerunError::of(error));
            }
            if self.has_moved_on(run).map_err(RerunError::Unknown)? {
                return Ok(run.attempt + 1);
            }
            if std::mem::replace(&mut repeated, true) {
                return Err(RerunError::of(error));
            }
        }
        // The next command must not find the old attempt and judge it again. It has started whatever this shows.
        let _ = self.has_moved_on(run);
        Ok(run.attempt + 1)
    }

    fn has_moved_on(&self, run: &RunInfo) -> Result<bool> {
        for pause in SETTLING {
            self.clock().sleep(pause);
            self.forget();
            let now = self.run(&run.repo, run.id, None)?;
            if now.attempt > run.attempt || now.conclusion == Conclusion::Unfinished {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn has_come_to_rest(&self, run: &RunInfo) -> bool {
        run.conclusion != Conclusion::Unfinished
            || run.is_waiting && self.jobs(run).is_ok_and(|jobs| run.awaits_deployment(&jobs))
    }

    /// Waits, for no longer than `limit`, until that attempt or a later one has ended or only awaits a deployment.
    pub fn follow(&self, run: &RunInfo, attempt: u32, limit: Duration) -> Result<RunInfo, RerunError> {
        let clock = self.clock();
        let (begun, mut pause) = (clock.instant(), FIRST_POLL);
        let mut last_answer = begun;
        self.revalidate();
        loop {
            self.forget();
            match self.run(&run.repo, run.id, None) {
                // For a moment after a re-run, GitHub may still show the attempt before.
                Ok(now) if now.attempt >= attempt && self.has_come_to_rest(&now) => return Ok(now),
                Ok(_) if self.is_on_reserve() => return Err(RerunError::NoQuota(attempt)),
                Ok(_) => last_answer = clock.instant(),
                Err(error) if error.is_outage() && clock.since(last_answer) < LONGEST_OUTAGE => {
                    self.say(&format!("Still waiting, though the run could not be read: {error}"));
                }
                Err(error) => return Err(error.into()),
            }
            match limit.saturating_sub(clock.since(begun)) {
                Duration::ZERO => return Err(RerunError::Endless(attempt)),
                left => clock.sleep(pause.min(left)),
            }
            pause = pause.mul_f32(1.5).min(SLOWEST_POLL);
        }
    }
}
