//! The one place where the use cases triage runs with what GitHub shows of other runs.

use super::past::{Budget, Past};
use super::session::Session;
use super::{changed, excuses};
use crate::decide::{self, Waivers};
use crate::history::{self, Archive, Base, Search, Source, Timeline};
use crate::judge::JudgedRun;
use crate::model::{Gap, Job, Report};
use crate::triage::{Excused, Triage};

/// The requests that history may make for one run, and for all the runs of a session.
const REQUESTS_PER_RUN: usize = 60;
const REQUESTS_PER_SESSION: usize = 180;

/// Triages runs that one session fetched.
pub fn report(session: &Session, runs: &[JudgedRun]) -> Report {
    let mut triage = Triage::of(runs, &session.context.catalogue, Waivers::default());
    trace(session, &mut triage, runs, &[]);
    triage.conclude()
}

/// Adds what other runs, and the pull request's files, show of the problems of `runs`. `baseline` are jobs that passed.
pub fn trace(session: &Session, triage: &mut Triage, runs: &[JudgedRun], baseline: &[&Job]) {
    trace_within(REQUESTS_PER_SESSION, session, triage, runs, baseline);
}

/// The same, in at most about this many requests.
pub fn trace_within(requests: usize, session: &Session, triage: &mut Triage, runs: &[JudgedRun], baseline: &[&Job]) {
    if triage.problems.is_empty() {
        return;
    }
    let (past, github) = (Past::new(session), &session.github);
    let archive = past.archive();
    let ceiling = github.requests() + requests.min(REQUESTS_PER_SESSION);
    let allow = |requests| past.allow(Budget { ceiling: ceiling.min(github.requests() + requests), reserve: 0 });
    let mut searches = Vec::new();
    for (run, info) in runs.iter().filter_map(|run| Some((run, run.info.as_ref()?))) {
        let before = github.requests();
        allow(REQUESTS_PER_RUN);
        // Only history has reason to ask whether a push is to a pull request's branch.
        let is_of_topic = || session.has_history() && past.default_branch(&info.repo).as_deref() != info.raw_branch();
        if changed::is_worth_asking(&triage.problems, info)
            && (info.event.is_of_pull_request() || info.named_pull().is_some() || is_of_topic())
            && let Some(files) = past.changed_files(info)
        {
            changed::mark(&mut triage.problems, info, &run.jobs, files.as_deref());
        }
        // A run's own attempts are no history: a fault that came back must never be retried again.
        let is_searched = session.has_history() || info.attempt > 1;
        let Some(mut search) =
            is_searched.then(|| Search::open(&archive, &triage.problems, run, Base::OfRun, decide::origin)).flatten()
        else {
            continue;
        };
        search.attempts();
        if session.has_history() {
            search.excuses(&triage.problems);
        }
        search.note(&mut triage.problems);
        searches.push((search, REQUESTS_PER_RUN.saturating_sub(github.requests() - before)));
    }
    let is_ours = |excused: &Excused| runs.iter().any(|run| std::ptr::eq(run, excused.run));
    let compare = |excused: &Excused| is_ours(excused).then(|| excuses::comparison(Some(&archive), excused, baseline));
    // An excuse needs its requests more than the details do. Those may show one more.
    allow(REQUESTS_PER_RUN);
    triage.account(compare);
    for (search, left) in searches.iter_mut().filter(|_| session.has_history()) {
        allow(*left);
        search.details(&triage.problems);
        search.note(&mut triage.problems);
    }
    allow(REQUESTS_PER_RUN);
    history::note_usual_times(&archive, &mut triage.problems);
    triage.account(compare);
    triage.add_gaps(runs.iter().find_map(|run| origin_gap(&past, &run.info.as_ref()?.repo)));
}

fn origin_gap(past: &Past, repo: &str) -> Option<Gap> {
    let message = format!("Earlier runs were not all read, so an origin may be missing: {}.", past.take_refusal()?);
    Some(Gap::new(format!("history of {repo}"), message))
}

/// Adds what history shows of the runs at the tips of branches, each branch being its own base.
pub fn trace_branches(
    (past, archive): (&Past, &Archive),
    triage: &mut Triage,
    branches: &[Timeline],
    runs: &[JudgedRun],
) {
    past.allow(Budget::UNLIMITED);
    for branch in branches {
        for run in runs.iter().filter(|run| branch.tip.runs().any(|info| run.info.as_ref() == Some(info))) {
            if let Some(mut search) = Search::open(archive, &triage.problems, run, Base::Branch(branch), decide::origin)
            {
                search.attempts();
                search.excuses(&triage.problems);
                search.details(&triage.problems);
                search.note(&mut triage.problems);
            }
        }
        triage.add_gaps(origin_gap(past, &branch.tip.repo));
    }
    history::note_usual_times(archive, &mut triage.problems);
    triage.account(|excused| Some(excuses::comparison(Some(archive), excused, &[])));
}
