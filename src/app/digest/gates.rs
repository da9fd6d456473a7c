//! Finds what the repositories' merge gates let through in a digest's period.

use std::collections::HashSet;

use crate::app::past::Past;
use crate::config;
use crate::decide::gate::past_decision;
use crate::history::runs::newest_first;
use crate::history::{self, Archive, Timeline};
use crate::judge::JudgedRun;
use crate::model::{Gap, GateDecision, Job, LetThrough, RunInfo};

/// Each red run costs a request. So unless the config names the gate's job, only the workflows whose runs at the `tips`
/// have one are searched.
pub fn let_through(
    (past, archive): (&Past, &Archive),
    timelines: &[Timeline],
    tips: &[JudgedRun],
    config: &config::Gate,
) -> (Option<LetThrough>, Vec<Gap>) {
    let gated = tips.iter().filter(|run| run.jobs.iter().any(|job| config.is_run_by(job)));
    let gated: HashSet<(&str, u64)> =
        gated.filter_map(|run| run.info.as_ref()).map(|info| (&*info.repo, info.workflow_id)).collect();
    let (mut runs, mut gaps, mut repos) = (Vec::new(), Vec::new(), Vec::new());
    for Timeline { tip, since, .. } in timelines {
        let has_gate = config.job.is_some() || gated.iter().any(|(repo, _)| *repo == tip.repo);
        if has_gate && !repos.contains(&&*tip.repo) {
            let red = past.red_proposals(&tip.repo, *since);
            repos.push(&*tip.repo);
            runs.extend(red.runs);
            gaps.extend(red.gap);
        }
    }
    if repos.is_empty() {
        return (None, gaps);
    }
    runs.retain(|run| config.job.is_some() || gated.contains(&(&*run.repo, run.workflow_id)));
    newest_first(&mut runs);
    let has_passed = |jobs: &[&Job]| past_decision(jobs.iter().copied(), config) == Some(GateDecision::Pass);
    let (found, unread) = history::let_through(archive, &runs.iter().collect::<Vec<&RunInfo>>(), has_passed);
    gaps.extend(past.gap_of(unread, &repos.join(", ")));
    (Some(found), gaps)
}
