//! Groups a run's red jobs by what a re-run would come to.

use std::collections::{BTreeMap, HashMap};

use super::{Facts, Policy};
use crate::model::{Cluster, Job, JobGroup, Masked, Outlook};

/// Every red job is in one group, even if no cluster holds it.
pub fn groups(facts: &Facts, policy: &Policy) -> Vec<JobGroup> {
    let clusters = &facts.report.clusters;
    let mut ruled = HashMap::new();
    for (index, cluster) in clusters.iter().enumerate() {
        ruled.extend(cluster.jobs.iter().map(|job| (job.failure.job_id, (job.outlook, Some(index)))));
    }
    let mut members = BTreeMap::<_, Vec<&Job>>::new();
    for job in facts.run.jobs.iter().filter(|job| job.conclusion.is_red()) {
        let (outlook, index) = ruled.get(&job.id).copied().unwrap_or((Outlook::Doubtful, None));
        members
            .entry((if policy.excludes(&job.name) { Outlook::Excluded } else { outlook }, index))
            .or_default()
            .push(job);
    }
    members
        .into_iter()
        .map(|((outlook, index), jobs)| group(outlook, index.map(|it| &clusters[it]), &jobs, facts))
        .collect()
}

fn group(outlook: Outlook, cluster: Option<&Cluster>, jobs: &[&Job], facts: &Facts) -> JobGroup {
    let names: Vec<Masked> = jobs.iter().map(|job| job.name.clone()).collect();
    let whole = cluster.filter(|cluster| cluster.jobs.len() == jobs.len() && !cluster.names.is_empty());
    JobGroup {
        outlook,
        cause: cluster
            .map_or("The cause is unknown", |cluster| &cluster.lead(&facts.report.problems).lead().title)
            .to_owned(),
        fingerprint: cluster.map(|cluster| cluster.fingerprint.to_string()),
        folded: whole
            .map_or_else(|| names.clone(), |cluster| cluster.names.iter().map(|name| name.as_str().into()).collect()),
        jobs: names,
        minutes: jobs.iter().filter_map(|job| minutes(job)).sum(),
    }
}

fn minutes(job: &Job) -> Option<usize> {
    let seconds = job.completed_at?.duration_since(job.started_at?).as_secs();
    Some(usize::try_from(seconds).ok()?.div_ceil(60))
}

/// In how many attempts the most tried flaky job has run. One at a time, the run's own count says little.
pub fn most_tries(facts: &Facts) -> u32 {
    let flaky = facts.report.job_rulings().filter(|job| job.outlook == Outlook::Flaky);
    let priors = flaky.flat_map(|job| &job.problems).flat_map(|&index| &facts.report.problems[index].priors);
    priors.map(|prior| prior.tries).fold(1, u32::max)
}
