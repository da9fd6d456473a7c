//! Decides what the pull request comment covers.

mod briefing;
mod gates;
mod marker;
pub mod upkeep;

pub use self::briefing::{brief, is_red};
pub use self::gates::Gates;
use crate::judge::JudgedRun;
use crate::model::{Conclusion, Pending, RunInfo};

/// A run that awaits approval has not failed, and has nothing to read.
pub fn awaits_approval(run: &RunInfo) -> bool {
    run.conclusion == Conclusion::ActionRequired
}

/// What has not ended. `own_run` is the run that this process is a job of: it does not wait for itself.
pub fn pending(checks: &[RunInfo], runs: &[JudgedRun], own_run: Option<u64>) -> Pending {
    let awaiting_approval = checks.iter().filter(|run| awaits_approval(run)).count();
    let mut pending = Pending { awaiting_approval, ..Pending::default() };
    for run in runs {
        let jobs = run.jobs.iter().filter(|job| job.conclusion == Conclusion::Unfinished).count();
        let Some(info) = &run.info else {
            pending.jobs += jobs;
            continue;
        };
        match (info.conclusion, jobs) {
            _ if own_run == Some(info.id) => pending.jobs += jobs.saturating_sub(1),
            (Conclusion::Unfinished, _) if info.awaits_deployment(&run.jobs) => pending.awaiting_approval += 1,
            (Conclusion::Unfinished, 0) => pending.workflows += 1,
            (Conclusion::Unfinished, _) => pending.jobs += jobs,
            _ => {}
        }
    }
    pending
}
