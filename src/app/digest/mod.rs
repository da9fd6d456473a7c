//! Decides whether branches or tags can be released, and sums up how their CI has been doing.

mod definitions;
mod gates;
pub(super) mod missed;
pub(super) mod tip;

use anyhow::{Context as _, anyhow, ensure};
use jiff::Timestamp;

use super::past::{Budget, Past};
use super::session::Session;
use super::{Connection, Context, commit, naming, remote, triage};
use crate::config::Purpose;
use crate::decide::release::{self, Policy};
use crate::decide::{self, Waivers};
use crate::github::Site;
use crate::history::{self, Archive, Timeline};
use crate::judge::JudgedRun;
use crate::model::{Digest, Failure, Gap, Report, Run, RunInfo};
use crate::triage::Triage;

#[derive(Clone, Debug, Default)]
pub struct Request {
    /// A branch or tag, for each repository that names none of its own; without one, the default branch.
    pub branch: Option<String>,
    /// When the period begins; without it, a month before the newest run.
    pub since: Option<Timestamp>,
}

pub struct Digested {
    pub digest: Digest,
    /// Why repositories' runs were not all listed. Each is also a gap in the digest.
    pub errors: Vec<anyhow::Error>,
}

/// A repository, and its branch or tag if one is named.
type Subject = (String, Option<String>);

pub fn digest(request: &Request, context: &Context) -> anyhow::Result<Digested> {
    let (site, subjects) = subjects(request.branch.as_deref(), &context.connection)?;
    let session = Session::open(context, site.as_ref())?;
    let past = Past::new(&session);
    let archive = past.archive();

    let read = |(repo, branch): &Subject| past.timeline(repo, branch.as_deref(), request.since);
    let mut timelines: Vec<Timeline> = subjects.iter().map(read).collect();
    let refusals: Vec<Gap> = timelines.iter().filter_map(|timeline| timeline.gap.clone()).collect();
    let errors = refusals.iter().map(|gap| anyhow!("{}: {}", gap.source, gap.message)).collect();

    timelines.iter_mut().for_each(|timeline| tip::choose(&session, &past, timeline));
    timelines.iter_mut().for_each(|timeline| missed::check_requirements(&session, timeline));
    let runs = fetch(&session, &archive, &timelines);
    timelines.iter_mut().for_each(|timeline| missed::note_skipped(&session, &archive, timeline, &runs));
    let mut digest = compile(&session, &past, &archive, &timelines, &runs);
    let (deadlines, unread) = super::annotations::extras::will_break_soon(&session, &runs)?;
    digest.will_break_soon = deadlines;
    digest.gaps.extend(unread);
    for Timeline { tip, .. } in &timelines {
        let is_its = |run: Option<u64>| tip.runs().any(|it| Some(it.id) == run);
        let problems = digest.problems.iter_mut().filter(|problem| is_its(problem.lead().failure.run_id));
        super::track::link(&session, &tip.repo, &tip.branch, problems);
    }
    watch_jobs(&session, (&past, &archive), &timelines, &mut digest);
    digest.gaps.splice(..0, refusals);
    Ok(Digested { digest, errors })
}

/// It comes last, since it changes no decision and may use up the quota.
fn watch_jobs(session: &Session, (past, archive): (&Past, &Archive), of: &[Timeline], digest: &mut Digest) {
    let (Some(period), files) = (&mut digest.period, definitions::Definitions::new(session)) else { return };
    past.allow(Budget::OF_A_PERIOD);
    if !history::watch_jobs(archive, of, &|run, job| files.time_limit(run, job), period) {
        let message = "They were not all read, so a job that is slower or runs fewer tests may be missed. Ask again.";
        digest.gaps.push(Gap::new("green runs", message));
    }
}

/// A branch's or tag's name, which a workflow may give as a whole ref.
pub(super) fn bare(name: &str) -> String {
    name.trim_start_matches("refs/heads/").trim_start_matches("refs/tags/").to_owned()
}

fn subjects(branch: Option<&str>, connection: &Connection) -> anyhow::Result<(Option<Site>, Vec<Subject>)> {
    let branch = branch.filter(|name| !name.is_empty()).map(bare);
    if connection.repos.is_empty() {
        let (site, repo) = naming::repository(connection)?;
        return Ok((site, vec![(repo, branch)]));
    }
    let (mut site, mut subjects) = (None, Vec::new());
    for text in &connection.repos {
        // An `@` before the first slash is a remote's user name.
        let own = text.split_once('@').filter(|(name, _)| Site::with_repo(name).is_some());
        let name = own.map_or(&**text, |(name, _)| name);
        let (its_site, repo) = Site::with_repo(name).with_context(|| format!("`{text}` is not OWNER/NAME"))?;
        ensure!(
            subjects.is_empty() || its_site.is_none() || site == its_site,
            "a digest's repositories must be on one host"
        );
        site = site.or(its_site);
        let subject = (repo, own.map(|(_, branch)| bare(branch)).or_else(|| branch.clone()));
        if !subjects.contains(&subject) {
            subjects.push(subject);
        }
    }
    Ok((site, subjects))
}

/// The runs that the decision rests on, as `analyze` would read them.
pub(super) fn fetch(session: &Session, archive: &Archive, of: &[Timeline]) -> Vec<JudgedRun> {
    let judged = |run| JudgedRun::of(run, &session.context.catalogue);
    let mut runs = Vec::new();
    for timeline in of {
        let infos: Vec<RunInfo> = timeline.tip.runs().cloned().collect();
        let fetched = remote::fetch(session, &infos).unwrap_or_else(|error| {
            let unread = |info: &RunInfo| Gap::new(info.label(), format!("{error:#}."));
            infos.iter().map(|info| judged(Run { gaps: vec![unread(info)], ..Run::default() })).collect()
        });
        let or_stored = |(run, info): (JudgedRun, &RunInfo)| match run.info {
            Some(_) => run,
            None => {
                let stored = Timeline::stored(archive, info);
                let missing = commit::all_skipped(info, &stored.jobs).into_iter().collect();
                judged(Run { gaps: run.gaps.clone(), missing, ..stored })
            }
        };
        runs.extend(fetched.into_iter().zip(&infos).map(or_stored));
        runs.extend(timeline.tip.checks.iter().cloned().map(judged));
    }
    runs
}

/// The rulings on the runs at the branches' tips.
pub(super) fn rule(past: &Past, archive: &Archive, of: &[Timeline], runs: &[JudgedRun], context: &Context) -> Report {
    past.allow(Budget::OF_A_PERIOD);
    let sync = |it: &Timeline| past.gap_of(history::sync(archive, &it.period_and_last_results()), &it.tip.repo);
    let unread: Vec<Gap> = of.iter().filter_map(sync).collect();
    let mut found = Triage::of(runs, &context.catalogue, waivers(context));
    triage::trace_branches((past, archive), &mut found, of, runs);
    let mut report = found.conclude();
    report.gaps.extend(unread);
    report
}

fn waivers<'a>(context: &'a Context) -> Waivers<'a> {
    Waivers { list: &context.config.waiver, purpose: Purpose::Releases, today: history::runs::day(Timestamp::now()) }
}

/// What each waived job left undone inside its failed steps.
fn undone(session: &Session, report: &Report, runs: &[JudgedRun]) -> release::Undone {
    let by_job = decide::by_job(&report.problems);
    let waived = report.clusters.iter().flat_map(|it| &it.jobs).filter(|job| job.is_waived);
    let of_job = |failure: &Failure| {
        let (job, problems) = (decide::job_of(failure, runs)?, by_job.get(&failure.job_index)?);
        let steps = super::gate::undone::in_steps(session, job, problems, report);
        Some((failure.job_index, steps.map_err(|error| format!("{error:#}"))))
    };
    waived.filter_map(|job| of_job(&job.failure)).collect()
}

fn compile(session: &Session, past: &Past, archive: &Archive, of: &[Timeline], runs: &[JudgedRun]) -> Digest {
    let context = session.context;
    let mut report = rule(past, archive, of, runs, context);
    let undone = undone(session, &report, runs);
    past.allow(Budget::OF_A_PERIOD);
    let mut period = history::trends(archive, of);
    period.iter_mut().for_each(|period| history::compare_periods(archive, of, period));
    if let Some(period) = &mut period {
        let (let_through, unread) = gates::let_through((past, archive), of, runs, &context.config.gate);
        period.let_through = let_through;
        report.gaps.extend(unread);
    }
    let waivers = waivers(context);
    let tips: Vec<_> = of.iter().map(|timeline| &timeline.tip).collect();
    let (required, own_run) = (&context.config.digest.required, context.connection.own_run);
    release::decide(
        &tips,
        runs,
        report,
        &undone,
        &Policy { required, waivers, now: context.clock().now(), own_run },
        period,
    )
}
