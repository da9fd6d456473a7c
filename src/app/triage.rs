//! The one place where the use cases call the pipeline: classifying, tracing origins, and clustering.

use super::changed;
use super::past::{Budget, Past};
use super::session::Session;
use crate::advise::release::Claim;
use crate::history::{self, Archive, Base, Source, Timeline, TwinsUsed};
use crate::model::{Confidence, Gap, Job, Problem, Report, Run};
use crate::patterns::Catalogue;
use crate::{config, triage};

/// The requests that history may make for one run, and for all the runs of a session.
const REQUESTS_PER_RUN: usize = 60;
const REQUESTS_PER_SESSION: usize = 180;

/// Triages runs together. Each of `sources` is a session with those of the runs that it fetched.
pub fn report(runs: &[Run], sources: &[(&Session, &[Run])], baseline: Option<&[Run]>, catalogue: &Catalogue) -> Report {
    let mut gaps = Vec::new();
    let mut found = triage::find(runs, catalogue, baseline);
    if !found.problems.is_empty() {
        for (session, fetched) in sources {
            gaps.extend(trace(session, &mut found.problems, fetched, baseline));
        }
    }
    gaps.dedup();
    let mut report = triage::conclude(found, runs);
    report.gaps.extend(gaps);
    report
}

/// Sets the origin of each problem that has jobs in `runs`, and the changed file that it points at.
fn trace(session: &Session, problems: &mut [Problem], runs: &[Run], baseline: Option<&[Run]>) -> Vec<Gap> {
    let (past, github) = (Past::new(session), &session.github);
    let archive = session.has_history().then(|| past.archive());
    let twins = TwinsUsed::find(problems, runs, baseline, &session.context.catalogue);
    let ceiling = github.requests() + REQUESTS_PER_SESSION;
    let mut gaps = Vec::new();
    for (run, info) in runs.iter().filter_map(|run| Some((run, run.info.as_ref()?))) {
        past.allow(Budget { ceiling: ceiling.min(github.requests() + REQUESTS_PER_RUN), reserve: 0 });
        // Only history has reason to ask whether a push is to a pull request's branch.
        let is_of_topic = || archive.is_some() && past.default_branch(&info.repo) != info.head_branch;
        if changed::is_worth_asking(problems, info)
            && (info.event.is_of_pull_request() || info.named_pull().is_some() || is_of_topic())
            && let Some(files) = past.changed_files(info)
        {
            changed::mark(problems, info, &files);
        }
        if let Some(archive) = &archive {
            history::trace(archive, problems, run, &twins, Base::OfRun);
            gaps.extend(origin_gap(&past, &info.repo));
        }
    }
    gaps
}

fn origin_gap(past: &Past, repo: &str) -> Option<Gap> {
    let message = format!("Earlier runs were not all read, so an origin may be missing: {}.", past.take_refusal()?);
    Some(Gap { source: format!("history of {repo}"), message })
}

/// Triages runs that one session fetched.
pub fn report_fetched(session: &Session, runs: &[Run]) -> Report {
    report(runs, &[(session, runs)], None, &session.context.catalogue)
}

/// Triages the runs at the tips of branches, each branch being its own base, and finds what each waiver stands for.
pub fn report_branches<'w>(
    (past, archive): (&Past, &Archive),
    branches: &[Timeline],
    runs: &[Run],
    waivers: &'w [config::Waiver],
    catalogue: &Catalogue,
) -> (Report, Vec<Claim<'w>>) {
    let mut found = triage::find(runs, catalogue, None);
    let twins = TwinsUsed::find(&found.problems, runs, None, catalogue);
    past.allow(Budget::UNLIMITED);
    let lineage = |fingerprint| history::lineage(archive, branches, (&found.problems, &twins), fingerprint);
    let claims = waivers.iter().map(|waiver| Claim { waiver, lineage: lineage(&waiver.fingerprint) }).collect();
    let unread = |refusal| format!("Earlier runs were not all read, so a waiver may cover too little: {refusal}.");
    let mut gaps =
        Vec::from_iter(past.take_refusal().map(|it| Gap { source: "waivers".to_owned(), message: unread(it) }));
    for branch in branches {
        for run in runs.iter().filter(|run| branch.tip.runs().any(|info| run.info.as_ref() == Some(info))) {
            history::trace(archive, &mut found.problems, run, &twins, Base::Branch(branch));
        }
        gaps.extend(origin_gap(past, &branch.tip.repo));
    }
    let mut report = triage::conclude(found, runs);
    report.gaps.extend(gaps);
    (report, claims)
}

/// Whether a passing sibling's log might settle why this job failed.
pub fn is_in_doubt(job: &Job, catalogue: &Catalogue) -> bool {
    let finding = triage::judge(job, None, catalogue).findings.into_iter().next();
    finding.is_some_and(|found| found.confidence == Confidence::Low && !found.basis.is_knock_on())
}

/// The fingerprint of a failed job's cause, if enough of the job was read to know it.
pub fn fingerprint(job: &Job, catalogue: &Catalogue) -> Option<String> {
    let finding = triage::judge(job, None, catalogue).findings.into_iter().next();
    finding.filter(|found| job.evidence.is_some() || found.is_transient()).map(|found| found.fingerprint.to_string())
}
