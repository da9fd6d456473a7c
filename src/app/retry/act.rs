//! Carries out a plan to re-run, and notes in it what happened.

use std::time::Duration;

use anyhow::Context;

use super::planning;
use crate::github::GitHub;
use crate::model::{Conclusion, Job, Rerun, RetryOutcome, RetryPlan, RunInfo};

/// As long as a job may run on a hosted runner.
const LONGEST_WAIT: Duration = Duration::from_secs(6 * 3600);

pub fn carry_out(github: &GitHub, run: &RunInfo, jobs: &[Job], plan: &mut RetryPlan, wait: bool) -> anyhow::Result<()> {
    let is_chosen =
        |job: &Job| plan.groups.iter().any(|group| plan.decision.takes(group) && group.jobs.contains(&job.name));
    let chosen: Vec<&Job> = jobs.iter().filter(|job| job.conclusion.is_red() && is_chosen(job)).collect();
    let one_by_one = plan.decision == Rerun::FlakyJobs;
    let batches: Vec<&[&Job]> = chosen.chunks(if one_by_one { 1 } else { usize::MAX }).collect();
    let (mut run, mut current) = (run.clone(), jobs.to_vec());
    for batch in &batches {
        // Each attempt gives the jobs new ids. One that needs an earlier one has run again with it.
        let Some(first) = current.iter().find(|job| job.is_same_execution(batch[0])) else {
            record(plan.outcome.get_or_insert_default(), batch, &current);
            continue;
        };
        if !plan.started.is_empty()
            && let Some(declined) = planning::superseded(github, &run)?
        {
            plan.notes.push(format!("The other flaky jobs were left alone. {}", declined.reason));
            break;
        }
        let attempt = github.rerun(&run, first.id.filter(|_| one_by_one))?;
        plan.started.push(attempt);
        if !wait {
            plan.next_step = (batches.len() > 1)
                .then(|| format!("Only {} was started. Repeat this when it has ended, or add --wait.", first.name));
            break;
        }
        run = wait_for(github, &run, attempt).context("the re-run started, but could not be followed")?;
        current = github.jobs(&run).context("the re-run ended, but its jobs could not be read")?;
        let outcome = plan.outcome.get_or_insert_default();
        record(outcome, batch, &current);
        outcome.green = run.conclusion == Conclusion::Success;
    }
    Ok(())
}

pub fn wait_for(github: &GitHub, run: &RunInfo, attempt: u32) -> anyhow::Result<RunInfo> {
    github.say(&format!("Waiting for attempt {attempt} of {}", run.label()));
    let run = github.follow(run, attempt, LONGEST_WAIT)?;
    if run.conclusion == Conclusion::Unfinished {
        github.say(&format!("Stopped waiting: {} needs a deployment's approval.", run.label()));
    }
    Ok(run)
}

/// Names need not be unique, so a job has recovered only if all of its name have.
fn record(outcome: &mut RetryOutcome, rerun: &[&Job], current: &[Job]) {
    for Job { name, .. } in rerun {
        let now: Vec<Conclusion> = current.iter().filter(|job| job.name == *name).map(|job| job.conclusion).collect();
        if now.iter().any(|conclusion| conclusion.is_red()) {
            outcome.failed_again.push(name.clone());
        } else if now.contains(&Conclusion::Success) {
            outcome.recovered.push(name.clone());
        }
    }
}
