//! Gathers what the digest and history say of a branch.

use std::collections::{BTreeSet, HashSet};
use std::slice;

use crate::app::past::{Budget, Past};
use crate::app::session::Session;
use crate::app::{digest, directories};
use crate::decide::track::{Memo, concerns};
use crate::history::runs::{has_result, is_green};
use crate::history::{self, Archive, DEFAULT_PERIOD, Timeline, tracking};
use crate::judge::JudgedRun;
use crate::model::*;
use crate::triage;

pub struct Survey {
    /// The causes come first, the most pressing at the top, and then the flaky tests, the costliest at the top.
    pub concerns: Vec<Concern>,
    pub gaps: Vec<Gap>,
    timeline: Timeline,
    /// `None` if the period was not read whole, since a failure that was not read looks like a quiet spell.
    tests: Option<Vec<TestRecord>>,
}

impl Survey {
    pub fn take(session: &Session, past: &Past, archive: &Archive, mut timeline: Timeline) -> Self {
        keep_results(&mut timeline);
        past.allow(Budget::OF_A_PERIOD);
        let unread = past.gap_of(history::sync(archive, &timeline.period()), &timeline.tip.repo);
        history::sample_passing_logs(archive, &timeline.period());
        let (report, bypassed) = rule(session, past, archive, &mut timeline);
        let tests = history::test_records(archive, &timeline.period());
        let mut concerns = concerns::causes(&report, &timeline.runs, &tests);
        concerns.retain(|it| {
            let is_bypassed = it.run.as_ref().is_some_and(|run| bypassed.contains(&run.id));
            let later: Vec<&RunInfo> = timeline.runs.iter().filter(|run| run.created_at > it.seen).collect();
            !is_bypassed || passed(archive, &later, &it.jobs, &it.steps, &it.keys).is_none()
        });
        if unread.is_none() {
            concerns.extend(flakes(session, archive, &timeline, &tests));
        }
        let (mut gaps, tests) = (report.gaps, unread.is_none().then_some(tests));
        gaps.extend(
            unread.map(|gap| Gap::new("flaky tests", format!("Their issues were left alone. {}", gap.message))),
        );
        Self { concerns, gaps, timeline, tests }
    }

    pub fn recovery(&self, archive: &Archive, memo: &Memo) -> Option<Recovery> {
        let Timeline { runs, since, .. } = &self.timeline;
        let counts =
            |run: &&RunInfo| run.created_at >= memo.seen && (!memo.needs_schedule || run.event == Event::Schedule);
        let passed =
            || passed(archive, &runs.iter().filter(counts).collect::<Vec<_>>(), &memo.jobs, &memo.steps, &memo.keys);
        let is_long_unseen = || {
            let is_long = runs.first().is_some_and(|run| run.created_at.duration_since(*since) >= DEFAULT_PERIOD);
            is_long && memo.seen < *since && passed().is_some()
        };
        match memo.kind {
            IssueKind::Cause => passed().map(|run| Recovery::Passed(Landmark::of(run))),
            IssueKind::Flake => {
                concerns::quiet_since(&memo.keys, memo.seen, self.tests.as_ref()?, is_long_unseen).map(Recovery::Quiet)
            }
        }
    }

    /// `None` for a failure of a test that is tracked as flaky.
    pub fn waiting(&self, concerns: &[&Concern]) -> Option<Waiting> {
        let is_tracked = |concern: &&&Concern| {
            let key = concern.problem.as_ref().and_then(|it| it.lead().test.as_deref()).map(concerns::key_of_test);
            self.concerns.iter().any(|it| it.keys.first() == key.as_ref())
        };
        let mut untracked = concerns.iter().filter(|it| !is_tracked(it));
        let first = untracked.next()?;
        let (lead, problems) = (first.problem.as_ref()?.lead(), 1 + untracked.count());
        Some(Waiting {
            fingerprint: lead.fingerprint.clone(),
            title: lead.title.clone(),
            problems,
            reason: first.hold?,
        })
    }
}

/// The digest's rulings on the latest runs, and on the red ones that a later run has bypassed, whose ids it gives too: a push
/// need not run what a schedule does, and a path filter skips jobs.
fn rule(session: &Session, past: &Past, archive: &Archive, timeline: &mut Timeline) -> (Report, HashSet<u64>) {
    digest::tip::choose(session, past, timeline);
    let mut runs = digest::fetch(session, archive, slice::from_ref(timeline));
    digest::missed::note_skipped(session, archive, timeline, &runs);
    let (tip, period) = (&timeline.tip, timeline.period());
    let last_scheduled = |latest: &RunInfo| {
        let is_its = |run: &&RunInfo| run.workflow_id == latest.workflow_id && run.event == Event::Schedule;
        period.iter().copied().filter(is_its).find(|run| has_result(run)).filter(|run| !is_green(run))
    };
    let red = tip
        .latest
        .iter()
        .filter_map(last_scheduled)
        .chain(tip.skipped_while_red.values().filter(|it| !it.was_cancelled).map(|it| &it.red));
    let mut ids = HashSet::new();
    let bypassed: Vec<RunInfo> =
        red.filter(|run| tip.runs().all(|it| it.id != run.id) && ids.insert(run.id)).cloned().collect();
    if !bypassed.is_empty() {
        timeline.tip.left_behind.extend(bypassed);
        runs = digest::fetch(session, archive, slice::from_ref(timeline));
    }
    (digest::rule(past, archive, slice::from_ref(timeline), &runs, session.context), ids)
}

/// The latest of `runs` by which each job had passed.
fn passed<'a>(
    archive: &Archive,
    runs: &[&'a RunInfo],
    jobs: &BTreeSet<JobKey>,
    steps: &BTreeSet<Fingerprint>,
    keys: &[Fingerprint],
) -> Option<&'a RunInfo> {
    let pass = |job| tracking::last_pass(archive, runs, job, steps, |key| keys.contains(key));
    jobs.iter().map(pass).collect::<Option<Vec<_>>>()?.into_iter().max_by_key(|run| run.created_at)
}

/// On a busy branch the newest commit is always still running, and has cancelled the one before.
fn keep_results(timeline: &mut Timeline) {
    let mut running = HashSet::new();
    timeline.runs.retain(|run| match run.conclusion {
        Conclusion::Unfinished => {
            running.insert(run.workflow_id);
            false
        }
        Conclusion::Cancelled => !running.contains(&run.workflow_id),
        _ => {
            running.remove(&run.workflow_id);
            true
        }
    });
}

fn flakes(session: &Session, archive: &Archive, timeline: &Timeline, tests: &[TestRecord]) -> Vec<Concern> {
    let catalogue = &session.context.catalogue;
    let flaky: Vec<&TestRecord> = tests.iter().filter(|test| test.state == TestState::Flaky).collect();
    let runs = tracking::latest_failures(archive, &timeline.period(), &flaky);
    let mut runs: Vec<JudgedRun> = runs.into_iter().map(|run| JudgedRun::of(run, catalogue)).collect();
    directories::fetch(session, &mut runs);
    let reports: Vec<Report> = runs.chunks(1).map(|run| triage::alone(run, catalogue)).collect();
    let concern = |test: &&TestRecord| {
        let latest = runs.iter().zip(&reports).find(|(run, _)| run.jobs.iter().any(|job| job.url == test.url));
        concerns::flake(test, latest.map(|(run, _)| &**run), latest.map_or(&[], |(_, report)| &report.problems))
    };
    flaky.iter().map(concern).collect()
}
