//! Finds the gate's own job among those of a run.

use crate::config;
use crate::model::{Conclusion, GateDecision, Job};

/// What the job that asks knows of itself.
#[derive(Clone, Debug, Default)]
pub struct Asker {
    pub id: Option<u64>,
    pub runner: Option<String>,
    /// Its key in the workflow's file, which is its name unless it has another.
    pub key: Option<String>,
}

impl Asker {
    /// Its id. That a job is the only unfinished one proves nothing, since the list lags.
    pub fn among(&self, jobs: &[Job]) -> Option<u64> {
        let only = |fits: &dyn Fn(&Job) -> bool| {
            let mut fitting = jobs.iter().filter(|job| job.conclusion == Conclusion::Unfinished && fits(job));
            fitting.next().filter(|_| fitting.next().is_none())?.id
        };
        match self.id {
            Some(id) => only(&|job| job.id == Some(id)),
            None => only(&|job| self.key.as_deref() == Some(&job.name))
                .or_else(|| only(&|job| job.runner.is_some() && job.runner == self.runner)),
        }
    }
}

/// What the gate of a run with red jobs made of them. `None` if it has no gate that ran after them.
pub fn past_decision<'j>(jobs: impl Iterator<Item = &'j Job> + Clone, config: &config::Gate) -> Option<GateDecision> {
    let gate = jobs.clone().find(|job| config.is_run_by(job))?;
    let red = jobs.filter(|job| job.conclusion.is_red() && job.id != gate.id);
    red.map(|job| job.completed_at).max().filter(|&last| last <= gate.completed_at)?;
    match gate.conclusion {
        Conclusion::Success => Some(GateDecision::Pass),
        Conclusion::Failure => Some(GateDecision::Block),
        _ => None,
    }
}
