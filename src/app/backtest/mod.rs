//! Replays the attempts that people re-ran, each from only what was known at its end. It writes nothing to GitHub.

mod stanza;

use std::rc::Rc;

use anyhow::anyhow;
use jiff::Timestamp;
use sha2::{Digest, Sha256};

use super::past::{Budget, Past};
use super::session::Session;
use super::{Context, gate, naming, period, remote, triage};
use crate::decide::backtest;
use crate::decide::retry::{self, Facts, Scope};
use crate::history::DEFAULT_PERIOD;
use crate::history::replay::{Chronicle, Moment, RepeatedAttempt};
use crate::model::*;

/// A replay is begun only if the quota has this many requests to spare.
const REQUESTS_OF_A_REPLAY: usize = 80;

/// Also gives why the runs were not all listed, which is a gap in the answer too.
pub fn backtest(since: Option<Timestamp>, context: &Context) -> anyhow::Result<(Backtest, Option<anyhow::Error>)> {
    period::check(since, context.clock())?;
    let (site, repo) = naming::repository(&context.connection)?;
    let session = Session::open(context, site.as_ref())?;
    session.github.remember();
    let past = Past::new(&session);
    let archive = past.archive();
    // What was known at the period's start is the month before it.
    let period = past.all_branches(&repo, since, DEFAULT_PERIOD);
    let error = period.gap.as_ref().map(|gap| anyhow!("{}: {}", gap.source, gap.message));
    let runs = period.runs.iter().filter(|run| Some(run.created_at) >= period.since).count();

    past.allow(Budget::OF_A_PERIOD);
    let chronicle = Rc::new(Chronicle::of(&archive, period.runs));
    let (repeated, unlisted) = chronicle.repeated(&archive, period.since);
    let revision = revision(context);
    let (mut replays, mut sources, mut refusal) = (Vec::new(), Vec::new(), past.take_refusal());
    for attempt in &repeated {
        let info = &attempt.attempt.info;
        let anew = || {
            if past.afford(1, REQUESTS_OF_A_REPLAY) == 0 {
                return Err(anyhow!("the hour's quota is nearly spent"));
            }
            session.moment.replace(Some(Moment { chronicle: chronicle.clone(), time: attempt.attempt.ended_at }));
            let replay = replay(&session, attempt)?;
            // A list that was cut may lack what the advice would have rested on.
            if error.is_none() && session.has_history() {
                session.store().save_replay(info, &revision, &replay);
            }
            Ok(replay)
        };
        match session.store().replay(info, &revision).map_or_else(anew, Ok) {
            Ok(replay) => {
                replays.push(replay);
                sources.push(info);
            }
            Err(error) => refusal = Some(format!("{error:#}")),
        }
    }
    let mut misses = backtest::misses(&replays);
    stanza::offer(&session, &mut misses, &replays, &sources);
    let missing = unlisted + repeated.len() - replays.len();
    let unread = (missing > 0).then(|| {
        let why = refusal.as_deref().unwrap_or("the hour's quota is nearly spent").trim_end_matches('.');
        let share = format!("{missing} of {} re-runs", unlisted + repeated.len());
        Gap::new(
            format!("history of {repo}"),
            format!("{share} were not replayed: {why}. Asking again resumes from here."),
        )
    });
    let backtest = Backtest {
        since: period.since,
        runs,
        figures: backtest::figures(&replays),
        reruns: replays.into_iter().flat_map(|replay| replay.jobs).collect(),
        misses,
        gaps: period.gap.into_iter().chain(unread).collect(),
        repo,
    };
    Ok((backtest, error))
}

/// Of all that the advice depends on, besides the runs.
fn revision(context: &Context) -> String {
    context.catalogue.revision() + &hex::encode(&Sha256::digest(&context.config.source.text)[..8])
}

/// Fails if something could not be read, since the advice might then have been another.
fn replay(session: &Session, repeated: &RepeatedAttempt) -> anyhow::Result<Replay> {
    let info = &repeated.attempt.info;
    let runs = remote::fetch(session, std::slice::from_ref(info))?;
    let report = triage::report(session, &runs);
    let is_unread = |job: &Job| job.log_unread && repeated.jobs.iter().any(|(it, _)| it.id == job.id);
    if let Some(gap) = report.gaps.iter().find(|gap| runs[0].jobs.iter().any(is_unread) || !runs[0].gaps.contains(gap))
    {
        return Err(anyhow!("{}", gap.message));
    }
    let replayed = |(job, has_passed): &(Job, bool)| {
        let ruling = report.job_rulings().find(|it| it.failure.is_of(job))?;
        // The problem that decided the job's action.
        let problems = ruling.problems.iter().map(|&index| &report.problems[index]);
        let problem = problems.min_by_key(|it| it.ruling.action != ruling.action)?;
        let own = problem.findings.iter().find(|it| it.failure.is_of(job)).unwrap_or(problem.lead());
        let blamed = own.failure.excerpt.iter().find(|shown| Some(shown.line) == own.failure.line);
        Some(ReplayedJob {
            url: job.url.clone(),
            job: job.name.clone(),
            fingerprint: problem.fingerprint().to_string(),
            title: own.title.as_str().into(),
            category: own.category,
            is_test: own.test.is_some(),
            blamed: blamed.filter(|_| own.basis == Basis::Cause).map(|shown| shown.text.trim().into()),
            advised: ruling.action,
            outcome: if *has_passed { RerunOutcome::Passed } else { RerunOutcome::Failed },
        })
    };
    let facts = Facts { info, run: &runs[0], report: &report };
    let plan = retry::rule_out(info).unwrap_or_else(|| retry::plan(&facts, &session.context.config.retry, Scope::Safe));
    let gate = info.tests_a_merge().then(|| gate::of_ended_run(session, &runs[0], &report)).transpose()?;
    let waited = repeated.next_started_at.duration_since(repeated.attempt.ended_at);
    Ok(Replay {
        jobs: repeated.jobs.iter().filter_map(replayed).collect(),
        is_retried: plan.decision == Rerun::FailedJobs,
        passes_gate: gate.map(|gate| gate.decision() == GateDecision::Pass),
        waited_seconds: waited.as_secs().try_into().unwrap_or(0),
    })
}
