//! Chooses the logs that an excused job's own is compared with.

use std::collections::HashSet;
use std::iter::once_with;

use crate::decide::Excuse;
use crate::history::Archive;
use crate::judge::account::Comparison;
use crate::log::Evidence;
use crate::model::{Grounds, Job, Likeness, OnBase, Origin, PastJob, Prior, Problem, RunInfo};
use crate::triage::Excused;

/// First the logs that are at hand, and then those that cost a request. `baseline` are jobs that passed.
pub fn comparison<'a>(archive: Option<&'a Archive<'a>>, excused: &Excused, baseline: &[&Job]) -> Comparison<'a> {
    let given: Vec<Evidence> = baseline.iter().filter_map(|job| job.evidence.clone()).collect();
    let run_id = excused.run.info.as_ref().map(|info| info.id);
    let priors =
        excused.problems.iter().filter_map(|&it| Some((it, it.priors.iter().find(|it| Some(it.run_id) == run_id)?)));
    let (Some(archive), Some((_, first))) = (archive, priors.clone().next()) else {
        return Comparison { logs: Box::new(given.into_iter()), ..Comparison::default() };
    };
    let mut seen = HashSet::new();
    let proofs = priors.clone().flat_map(|(problem, prior)| proofs(problem, prior));
    let proofs: Vec<PastJob> = proofs.filter(|it| seen.insert(it.job.id)).cloned().collect();
    let name = excused.job.name.clone();

    // Where a matrix shares a problem, one job of it was read to prove that.
    let (own, siblings): (Vec<_>, Vec<_>) = proofs.iter().partition(|proof| proof.job.name == name);
    let mut same_job: Vec<Evidence> = own.first().and_then(|proof| archive.log_of(proof)).into_iter().collect();
    let mut runs_to_read: Vec<RunInfo> =
        siblings.first().filter(|_| own.is_empty()).map(|it| it.run.clone()).into_iter().collect();
    same_job.extend(runs_to_read.iter().filter_map(|run| archive.known_red_log(run, &name)));
    let mut failures = proofs;
    if excused.excuse == Excuse::Waived {
        // A waiver's author may never have seen the other lines of an earlier failure.
        (failures, runs_to_read) = Default::default();
        let starts = priors.filter_map(|(_, prior)| prior.start.as_ref().filter(|start| start.goes_back));
        same_job.extend(starts.take(1).filter_map(|start| archive.red_log(&start.first_red, &name)));
    }
    let (passed, green_run) =
        (passed_on_base(first).filter(|it| it.job.name == name).cloned(), first.green_run.clone());
    let own_name = name.clone();
    let logs = given
        .into_iter()
        .chain(failures.into_iter().filter_map(|proof| archive.log_of(&proof)))
        .chain(runs_to_read.into_iter().filter_map(move |run| archive.red_log(&run, &own_name)))
        .chain(
            once_with(move || {
                passed.and_then(|it| archive.log_of(&it)).or_else(|| archive.green_log(&green_run?, &name))
            })
            .flatten(),
        );
    Comparison { is_proven_by_failures: excused.excuse == Excuse::Precedent, logs: Box::new(logs), same_job }
}

/// The earlier failures that show a problem's origin.
fn proofs<'p>(problem: &Problem, prior: &'p Prior) -> Vec<&'p PastJob> {
    match (problem.ruling.origin, problem.ruling.grounds, &prior.base) {
        (Origin::Base, _, OnBase::Compared(_, job, _)) => vec![job],
        (Origin::Flaky, Grounds::Reruns, _) => prior.reruns.iter().flat_map(|reruns| &reruns.failures).collect(),
        (Origin::Flaky, ..) => prior.intermittence.iter().map(|found| &found.failure).collect(),
        _ => Vec::new(),
    }
}

fn passed_on_base(prior: &Prior) -> Option<&PastJob> {
    if let OnBase::Compared(_, job, Likeness::Passed) = &prior.base { Some(job) } else { None }
}
