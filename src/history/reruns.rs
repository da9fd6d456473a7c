//! Finds the jobs that failed and then ran again on the same commit.

use std::collections::{BTreeMap, HashMap};

use super::Archive;
use crate::changes;
use crate::model::{Conclusion, Event, Job, Masked, RunInfo};

/// A failure of a job that was then run again.
#[derive(Clone)]
pub struct Rerun<'a> {
    pub run: &'a RunInfo,
    pub attempt: u32,
    pub job: Job,
    /// It passed the very next time.
    pub passed_next: bool,
    /// The first time after it that the job passed.
    pub pass: Option<Job>,
    /// The run of that pass.
    passed_in: Option<&'a RunInfo>,
}

/// Groups runs by what they tested, in the order given, and keeps the groups in which a failure may have run again.
pub fn candidates<'a>(runs: impl IntoIterator<Item = &'a RunInfo>) -> Vec<Vec<&'a RunInfo>> {
    let (mut groups, mut indexes) = (Vec::<Vec<&RunInfo>>::new(), HashMap::new());
    for run in runs {
        // Under other events, two runs of one commit test different merges or answer different requests.
        let is_plain = matches!(run.event, Event::Push | Event::Schedule | Event::WorkflowDispatch);
        let subject = (run.workflow_id, &run.head_sha, &run.head_branch, (!is_plain).then_some(run.id));
        let index = *indexes.entry(subject).or_insert(groups.len());
        match groups.get_mut(index) {
            Some(group) => group.push(run),
            None => groups.push(vec![run]),
        }
    }
    groups.iter_mut().for_each(|group| trim(group));
    groups.retain(|group| group.len() > 1 || group.iter().any(|run| run.attempt > 1));
    groups
}

/// Drops the runs that neither hold a failure nor follow one, such as a quiet week of green nightlies.
fn trim(group: &mut Vec<&RunInfo>) {
    group.sort_by_key(|run| (run.created_at, run.id));
    let mut follows_failure = false;
    group.retain(|run| {
        let is_kept = follows_failure || run.conclusion.is_failure() || run.attempt > 1;
        follows_failure = run.conclusion.is_failure() || (follows_failure && run.conclusion != Conclusion::Success);
        is_kept
    });
}

/// The re-runs in one of the `candidates`, as far as its runs' jobs are known.
pub fn among<'a>(archive: &Archive, group: &[&'a RunInfo]) -> Vec<Rerun<'a>> {
    let known: Vec<_> = group.iter().filter_map(|&run| Some((run, archive.known_jobs(run)?))).collect();
    let mut by_name: BTreeMap<&str, Vec<(&RunInfo, u32, &Job)>> = BTreeMap::new();
    for (run, jobs) in &known {
        let has_result = |job: &Job| job.conclusion.is_failure() || job.conclusion == Conclusion::Success;
        for listed in jobs.executed().filter(|listed| has_result(&listed.job)) {
            by_name.entry(&listed.job.name).or_default().push((run, listed.attempt, &listed.job));
        }
    }
    by_name.into_values().flat_map(of_one_job).collect()
}

fn of_one_job<'a>(mut times: Vec<(&'a RunInfo, u32, &Job)>) -> Vec<Rerun<'a>> {
    // Two jobs of one attempt may share a name, and one's pass is not the other's: the failure counts for both.
    times.sort_by_key(|&(run, attempt, job)| (run.id, attempt, !job.conclusion.is_failure()));
    times.dedup_by_key(|&mut (run, attempt, _)| (run.id, attempt));
    times.sort_by_key(|&(_, _, job)| job.started_at);
    let rerun = |(index, &(run, attempt, job)): (usize, &(&'a RunInfo, u32, &Job))| {
        let later = || times[index + 1..].iter().filter(|(_, _, later)| !has_skipped_step_of(later, job));
        let passed_next = !later().next()?.2.conclusion.is_failure();
        job.conclusion.is_failure().then(|| {
            let (passed_in, pass) =
                later().find(|it| !it.2.conclusion.is_failure()).map(|it| (it.0, it.2.clone())).unzip();
            Rerun { run, attempt, job: job.clone(), passed_next, pass, passed_in }
        })
    };
    times.iter().enumerate().filter_map(rerun).collect()
}

/// Whether the job passed on another image or with other versions than it had failed with. `None` if a log is not at hand.
pub fn has_moved(archive: &Archive, rerun: &Rerun, may_ask: bool) -> Option<bool> {
    let (run, pass) = rerun.passed_in.zip(rerun.pass.as_ref())?;
    let failed = archive.store.recall_job(rerun.run, &rerun.job)?.evidence?;
    if failed.environment.is_empty() && failed.versions.is_empty() {
        return Some(false);
    }
    let passed = if may_ask { archive.job_in_full(run, pass) } else { archive.store.recall_job(run, pass) };
    Some(changes::differ(&failed, &passed?.evidence?, archive.catalogue, &run.repo))
}

/// Whether `later` left out a step that `has_failed`, as after a cache hit. Its pass then proves nothing.
pub fn has_skipped_failure(later: &Job, has_failed: impl Fn(&Masked) -> bool) -> bool {
    !later.conclusion.is_failure()
        && later.steps.iter().any(|step| step.conclusion == Conclusion::Skipped && has_failed(&step.name))
}

/// The same for the steps that `failed` in one job.
pub fn has_skipped_step_of(later: &Job, failed: &Job) -> bool {
    has_skipped_failure(later, |step| failed_steps(failed).any(|it| it == step))
}

pub fn failed_steps(job: &Job) -> impl Iterator<Item = &Masked> {
    job.steps.iter().filter(|step| step.conclusion.is_failure()).map(|step| &step.name)
}
