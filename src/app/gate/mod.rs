//! Judges a run from its own last job: may it merge?

pub(super) mod undone;

use std::time::Duration;

use anyhow::{Context as _, bail};

use super::access::variable;
use super::commit::Lookup;
use super::past::{Budget, Past};
use super::session::Session;
use super::{Context, bot, naming, remote, triage};
use crate::config::{Config, Purpose};
use crate::decide::Waivers;
use crate::decide::gate::{self, Asker, Policy};
use crate::github::{GitHub, Subject, Target};
use crate::history::LatestOnBase;
use crate::judge::JudgedRun;
use crate::model::{Conclusion, Gate, GatedProblem, Job, Report, RunInfo};
use crate::triage::Triage;

/// The seconds between looks at a job whose status or log is late.
const PAUSES: [u64; 5] = [2, 4, 8, 14, 17];
/// All that a run with one red job may cost, and what each further one adds.
pub(super) const REQUESTS: usize = 40;
const REQUESTS_PER_FURTHER_JOB: usize = 10;
/// What history leaves for the workflow's file, the attempt before and a passing log, and for a question with two pages.
const REQUESTS_AFTER_HISTORY: usize = 7;
/// The list of the base's runs as it is now, and the latest one's jobs, log and annotations.
const REQUESTS_FOR_BASE: usize = 4;

#[derive(Clone, Debug, Default)]
pub struct Request {
    /// A URL or a run id; without one, the run that this process is a job of.
    pub run: Option<String>,
    pub job_id: Option<u64>,
    pub allows_base: bool,
    pub config: ConfigSource,
}

#[derive(Clone, Debug)]
pub enum ConfigSource {
    /// The file at this path, or else the usual one, on the branch that the run is to be merged into.
    Base(Option<String>),
    /// The context's.
    Given,
}

impl Default for ConfigSource {
    fn default() -> Self {
        Self::Base(None)
    }
}

pub fn gate(request: &Request, context: &Context) -> anyhow::Result<Gate> {
    let target = target(request.run.as_deref(), context)?;
    let mut found = remote::connect(&target, context)?;
    found.session.github.remember();
    found.read(&target)?;
    let (github, info) = (&found.session.github, &found.runs[0]);
    let is_inside = context.connection.own_run == Some(info.id);
    let own = |name| variable(name).filter(|_| is_inside);
    let asker = Asker { id: request.job_id, runner: own("RUNNER_NAME"), key: own("GITHUB_JOB") };
    let mut pauses = PAUSES.into_iter().map(Duration::from_secs);
    let jobs = await_jobs(github, info, &asker, &mut pauses)?;
    let case = Case { request, info, asker, workflow_commit: own("GITHUB_WORKFLOW_SHA") };

    // A green run needs no config, so a broken one does not block the pull request that fixes it.
    let (ConfigSource::Base(path), true) = (&request.config, jobs.iter().any(|job| job.conclusion.is_red())) else {
        return case.judge(&found.session, 0, pauses);
    };
    let config = base_config(github, info, path.as_deref())?;
    let context = Context::new(&config, context.connection.clone(), context.progress)?;
    let session = Session::open(&context, target.site.as_ref())?;
    session.github.remember();
    case.judge(&session, github.requests(), pauses)
}

/// What a gate with the usual settings would have made of a run that has ended. `report` is its triage.
pub(super) fn of_ended_run(session: &Session, run: &JudgedRun, report: &Report) -> anyhow::Result<Gate> {
    let config = &session.context.config.gate;
    let may_skip = config.may_skip.iter().map(String::as_str).collect();
    let policy = Policy { waivers: Waivers::default(), allows_base: false, may_skip };
    let own_job = run.jobs.iter().find(|job| config.is_run_by(job)).and_then(|job| job.id);
    // The job of a gate that blocked is red too. A problem that no other job has then does not count.
    let mut report = report.clone();
    report
        .problems
        .iter_mut()
        .for_each(|it| it.findings.retain(|it| own_job.is_none() || it.failure.job_id != own_job));
    let commit = run.info.as_ref().map_or("", |info| &info.head_sha);
    conclude(session, run, own_job, &report, (&policy, commit))
}

/// `commit` is the one whose workflow file ran.
fn conclude(
    session: &Session,
    run: &JudgedRun,
    own_job: Option<u64>,
    report: &Report,
    (policy, commit): (&Policy, &str),
) -> anyhow::Result<Gate> {
    let mut problems = gate::problems(report, &run.jobs, policy);
    if gate::are_excused(&problems) {
        check_against_base(session, run, &mut problems, policy);
    }
    let is_excused = gate::are_excused(&problems);
    let undone = if is_excused { undone::read(session, run, report, commit)? } else { Default::default() };
    Ok(gate::decide(run, own_job, report, problems, &undone, policy))
}

/// History may have read an older run of the base. A flaky test may have broken there since, or a failure been fixed.
fn check_against_base(session: &Session, run: &JudgedRun, problems: &mut [GatedProblem], policy: &Policy) {
    let past = Past::new(session);
    let red = run.jobs.iter().filter(|job| job.conclusion.is_failure()).count();
    past.allow(Budget { ceiling: session.github.requests() + red * REQUESTS_FOR_BASE, reserve: 0 });
    let archive = past.archive();
    let mut latest = LatestOnBase::default();
    for gated in problems.iter_mut().filter(|it| policy.rests_on_base(it)) {
        if let Some(found) = latest.look(&archive, &gated.problem, run) {
            gate::review_excuse(gated, &found);
        }
    }
}

fn target(name: Option<&str>, context: &Context) -> anyhow::Result<Target> {
    let own_run = context.connection.own_run;
    let name = name.map(str::to_owned).or(own_run.map(|id| id.to_string()));
    let name = name.context("outside Actions, name a run: give its URL, or its id with --repo OWNER/NAME")?;
    let mut target = naming::named(&name, &context.connection)?;
    let Subject::Run { id, attempt } = &mut target.subject else {
        bail!("the gate judges one run: give its URL or id")
    };
    if own_run == Some(*id) && attempt.is_none() {
        *attempt = variable("GITHUB_RUN_ATTEMPT").and_then(|number| number.parse().ok());
    }
    Ok(target)
}

/// The run's jobs, once all the others have ended or the pauses are used up.
fn await_jobs(
    github: &GitHub,
    info: &RunInfo,
    asker: &Asker,
    pauses: &mut impl Iterator<Item = Duration>,
) -> anyhow::Result<Vec<Job>> {
    loop {
        let jobs = github.jobs(info).context("cannot list the run's jobs")?;
        let own = asker.among(&jobs);
        let is_settled = jobs.iter().all(|job| job.conclusion != Conclusion::Unfinished || job.id == own);
        let Some(pause) = (!is_settled).then(|| pauses.next()).flatten() else { return Ok(jobs) };
        github.clock().sleep(pause);
        github.forget();
    }
}

/// No pull request can change it. For a run that is of none, it is the default branch's.
fn base_config(github: &GitHub, info: &RunInfo, path: Option<&str>) -> anyhow::Result<Config> {
    let pulls = if info.tests_a_merge() { Lookup::new(github).pulls(info) } else { Ok(Vec::new()) };
    let pulls = pulls.context("cannot find the run's pull request")?;
    let base =
        pulls.first().map(|pull| &pull.base_branch).filter(|&it| pulls.iter().all(|pull| pull.base_branch == *it));
    bot::config_on(github, &info.repo, base.map(|base| base.raw()), path)
}

struct Case<'a> {
    request: &'a Request,
    info: &'a RunInfo,
    asker: Asker,
    /// The commit whose workflow file ran. For a pull request it is a merge, which the API does not name.
    workflow_commit: Option<String>,
}

impl Case<'_> {
    /// `spent` is the requests of an earlier session.
    fn judge(&self, session: &Session, spent: usize, pauses: impl Iterator<Item = Duration>) -> anyhow::Result<Gate> {
        let Context { config, catalogue, .. } = session.context;
        let runs = self.fetch(session, pauses)?;
        let policy = Policy {
            waivers: Waivers { list: &config.waiver, purpose: Purpose::Merges, today: session.context.clock().today() },
            allows_base: self.request.allows_base,
            may_skip: config.gate.may_skip.iter().map(String::as_str).collect(),
        };
        let further = runs[0].jobs.iter().filter(|job| job.conclusion.is_failure()).count().saturating_sub(1);
        let left = (REQUESTS + further * REQUESTS_PER_FURTHER_JOB)
            .saturating_sub(spent + session.github.requests() + REQUESTS_AFTER_HISTORY + REQUESTS_FOR_BASE);
        let mut found = Triage::of(&runs, catalogue, policy.waivers);
        triage::trace_within(left, session, &mut found, &runs, &[]);
        let commit = self.workflow_commit.as_deref().unwrap_or(&self.info.head_sha);
        conclude(session, &runs[0], self.asker.among(&runs[0].jobs), &found.conclude(), (&policy, commit))
    }

    /// A log may be uploaded a little after its job has ended.
    fn fetch(&self, session: &Session, pauses: impl Iterator<Item = Duration>) -> anyhow::Result<Vec<JudgedRun>> {
        let read = || remote::fetch(session, std::slice::from_ref(self.info));
        let mut runs = read()?;
        for pause in pauses {
            if !runs[0].jobs.iter().any(|job| job.log_unread) {
                break;
            }
            session.github.clock().sleep(pause);
            runs = read()?;
        }
        Ok(runs)
    }
}
