//! Whether a problem follows one self-hosted machine, while its peers pass the same job.

use std::collections::BTreeSet;

use super::suspect::Suspect;
use crate::history::Archive;
use crate::history::runs::{has_result, is_green};
use crate::model::{Conclusion, Job, Machine, RunInfo};

/// How many of the workflow's latest runs are looked at, and how many of those may be asked for.
const RUNS_SEARCHED: usize = 30;
const RED_RUNS_ASKED: usize = 2;
const GREEN_RUNS_ASKED: usize = 2;
/// Fewer passes of its peers may be chance.
const ENOUGH: usize = 2;

/// `recent` are the workflow's runs, newest first.
pub fn find(archive: &Archive, suspect: &Suspect, recent: &[RunInfo]) -> Option<Machine> {
    let ours = suspect.members[0].0;
    let name = ours.machine.as_ref().filter(|_| suspect.members.iter().all(|(job, _)| job.machine == ours.machine))?;
    let others: Vec<&RunInfo> = recent
        .iter()
        .filter(|it| has_result(it) && it.workflow_id == suspect.run.workflow_id)
        .take(RUNS_SEARCHED)
        .collect();
    let (green, red): (Vec<&RunInfo>, Vec<&RunInfo>) =
        others.iter().filter(|it| it.id != suspect.run.id).partition(|it| is_green(it) && it.attempt == 1);
    let jobs_of = |runs: &[&RunInfo]| {
        let of_run = |run: &&RunInfo| {
            let attempts = archive.known_jobs(run).unwrap_or_default();
            let namesakes =
                attempts.executed().filter(|it| suspect.member(&it.job.name).is_some() && it.job.machine.is_some());
            namesakes
                .filter(|it| !suspect.members.iter().any(|(job, _)| job.id == it.job.id))
                .map(|it| ((*run).clone(), it.job.clone()))
                .collect::<Vec<_>>()
        };
        runs.iter().flat_map(of_run).collect::<Vec<_>>()
    };
    let has_it = |(run, job): &(RunInfo, Job), may_ask| {
        suspect.may_match(job)
            && suspect.summary(archive, run, job, may_ask).is_some_and(|it| suspect.found_in(&it).is_some())
    };
    archive.load_jobs(&red[..red.len().min(RED_RUNS_ASKED)]);
    let mut own = jobs_of(&others);
    own.retain(|(_, job)| job.machine == ours.machine && job.started_at <= ours.started_at);
    own.sort_by_key(|(_, job)| std::cmp::Reverse(job.started_at));
    let streak: Vec<_> = own.iter().enumerate().take_while(|(count, it)| has_it(it, *count == 0)).collect();
    let since = streak.last()?.1.1.started_at;

    archive.load_jobs(&green[..green.len().min(GREEN_RUNS_ASKED)]);
    let mut meanwhile = jobs_of(&others);
    meanwhile.retain(|(_, job)| job.started_at >= since);
    let (passed, failed): (Vec<_>, Vec<_>) =
        meanwhile.iter().partition(|(_, job)| job.conclusion == Conclusion::Success);
    let is_elsewhere = failed.iter().any(|(_, job)| job.machine != ours.machine && suspect.may_match(job));
    let has_recovered = passed.iter().any(|(_, job)| job.machine == ours.machine);
    let peers: BTreeSet<_> = passed.iter().filter_map(|(_, job)| job.machine.clone()).collect();
    (passed.len() >= ENOUGH && !is_elsewhere && !has_recovered).then(|| Machine {
        name: name.clone(),
        failures: streak.len() + suspect.members.len(),
        peers: peers.into_iter().collect(),
    })
}
