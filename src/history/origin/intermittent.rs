//! Finds the tests that are flaky on the base branch although nobody re-ran them.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use super::suspect::Suspect;
use crate::history::runs::is_green;
use crate::history::test_history::{self, FAILURES_TO_BE_INTERMITTENT, TestHistory};
use crate::history::{Archive, sightings};
use crate::judge::identity::likeness;
use crate::model::{FlakeProof, Intermittence, Job, PastJob, RunInfo, TestState};

/// How many of the base's red runs are asked for, and how many at a time.
const RED_RUNS_READ: usize = 40;
const BATCH: usize = 4;

/// For each suspect, what shows that its test is flaky in `runs`, which come newest first.
pub fn find(archive: &Archive, suspects: &[&Suspect], runs: &[&RunInfo]) -> Vec<Option<Intermittence>> {
    let names: HashSet<&str> = suspects.iter().flat_map(|it| &it.members).map(|(job, _)| job.name.as_str()).collect();
    let red: Vec<(usize, &RunInfo)> = runs.iter().copied().enumerate().filter(|(_, run)| !is_green(run)).collect();
    let may_be_intermittent = red.len() >= FAILURES_TO_BE_INTERMITTENT;
    for batch in red[..red.len().min(RED_RUNS_READ)].chunks(BATCH).filter(|_| may_be_intermittent) {
        let (indexes, batch): (Vec<usize>, Vec<&RunInfo>) = batch.iter().copied().unzip();
        archive.load_jobs(&batch);
        for run in batch {
            let attempts = archive.known_jobs(run).unwrap_or_default();
            let failed = attempts.executed().map(|listed| &listed.job).filter(|job| job.conclusion.is_failure());
            let namesakes: Vec<_> = failed.filter(|job| names.contains(&*job.name)).map(|job| (run, job)).collect();
            archive.load_summaries(&namesakes);
        }
        // The run before the oldest red one shows whether that failed alone.
        let read = &runs[..runs.len().min(indexes[indexes.len() - 1] + 2)];
        if archive.source.ran_short() || judge(archive, suspects, read).iter().all(Option::is_some) {
            break;
        }
    }
    // Beyond the first red run that is unread, only the passes would be counted.
    let read = runs.iter().take_while(|run| is_green(run) || archive.known_jobs(run).is_some()).count();
    judge(archive, suspects, &runs[..read])
}

fn judge(archive: &Archive, suspects: &[&Suspect], runs: &[&RunInfo]) -> Vec<Option<Intermittence>> {
    let sightings = sightings::of(archive, runs);
    let tests = test_history::of(archive, runs, &sightings);
    let flaky: HashMap<&str, &TestHistory> =
        tests.iter().filter(|test| test.state == TestState::Flaky).map(|test| (test.name, test)).collect();
    suspects.iter().map(|suspect| excuse(suspect, flaky.get(suspect.problem().test.as_deref()?)?)).collect()
}

fn excuse(suspect: &Suspect, test: &TestHistory) -> Option<Intermittence> {
    let ours = suspect.problem();
    let alone: Vec<_> = test
        .lone_failures
        .iter()
        .filter(|it| it.problem.is_some_and(|it| it.fingerprint == ours.fingerprint))
        .collect();
    let problems: Vec<Rc<_>> = alone.iter().filter_map(|failure| failure.problem.cloned()).collect();
    let (proof, shown) = if alone.len() >= FAILURES_TO_BE_INTERMITTENT && suspect.is_like(&problems) {
        (FlakeProof::Intermittent, *alone.last()?)
    } else {
        let is_alike = |message: &str| {
            suspect.members.iter().all(|(_, ours)| {
                message.ends_with(&ours.message)
                    || message.rsplit_once("re-run: ").is_some_and(|(_, said)| likeness::is_like(&ours.message, [said]))
            })
        };
        (FlakeProof::InJob, test.failures.iter().rfind(|it| it.problem.is_none() && is_alike(it.message(test.name)))?)
    };
    let (seen, failures, runs) = (shown.seen, test.failed_runs.len(), test.runs);
    let job = Job { id: seen.job_id, name: seen.job.clone(), url: seen.url.clone(), ..Job::default() };
    let (branch, failure) = (seen.run.head_branch.clone()?, PastJob { run: seen.run.clone(), job });
    suspect.has_spread_of(1).then_some(Intermittence { proof, branch, failure, failures, runs })
}
