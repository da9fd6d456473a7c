//! All that the bot does when a run ends, on one connection, so that nothing is asked of GitHub twice.

use std::time::Duration;

use anyhow::{Context as _, bail, ensure};

use super::comment::{self, Outcome};
use super::remote::{self, Found};
use super::session::Session;
use super::{Context, commit, naming, retry, triage};
use crate::config::{self, Config};
use crate::github::{Error, GitHub};
use crate::judge::JudgedRun;
use crate::model::{Report, RetryPlan, Verdict};

/// The requests of the hour's quota that news of passed checks leaves to the repository's other workflows.
const KEPT_FROM_PASSED_CHECKS: usize = 600;

#[derive(Clone, Debug)]
pub struct Request {
    pub comment: bool,
    pub retry: bool,
    /// For how long, in all, re-runs are followed. Without it they are only started.
    pub wait: Option<Duration>,
}

/// A result, handed over as soon as there is one, since the job may be stopped during a wait.
pub enum Step {
    Triaged(Report),
    Retried(RetryPlan),
    Commented(Outcome),
    /// One part could not do its job. The others still do theirs.
    Failed(anyhow::Error),
}

/// The config on the default branch, which no pull request can change. Without `path`, the usual file, if it exists.
pub fn config(path: Option<&str>, context: &Context) -> anyhow::Result<Config> {
    let (site, repo) = naming::repository(&context.connection)?;
    config_on(&Session::open(context, site.as_ref())?.github, &repo, None, path)
}

/// The same on any branch.
pub(super) fn config_on(
    github: &GitHub,
    repo: &str,
    branch: Option<&str>,
    path: Option<&str>,
) -> anyhow::Result<Config> {
    let name = path.unwrap_or(config::PATH_IN_CHECKOUT);
    ensure!(!name.contains(".."), "the config input must be a plain path in the repository");
    match github.file(repo, name, branch) {
        Ok(bytes) => Config::of_bytes(name, &bytes[..]),
        Err(Error::NotFound { .. }) if path.is_none() => Ok(Config::default()),
        Err(Error::NotFound { .. }) => bail!("{} has no {name}", branch.unwrap_or("the default branch")),
        Err(error) if error.is_lack_of_permission() => bail!("cannot read {name}: give the token `contents: read`"),
        // Going on without it could re-run a job that it excludes.
        Err(error) => Err(error).with_context(|| format!("cannot read {name}")),
    }
}

/// Triages the event's run, re-runs it if that is safe, and comments; then the same for each re-run that ends in time.
pub fn handle_event(request: &Request, context: &Context, tell: &mut dyn FnMut(Step)) -> anyhow::Result<()> {
    let begun = context.clock().instant();
    if naming::is_event_of_passed_check() && is_quota_short(context)? {
        (context.progress)("The comment is left as it is, to spare the hour's quota of requests.");
        return Ok(());
    }
    let mut found = remote::find_or_event(None, context)?;
    found.session.ration_history();
    let mut bot = Bot { request, tell };
    if found.commit.is_some() {
        // Another app's check has ended, so there is no run to triage or re-run.
        if let Some(report) = bot.comment(&found, None) {
            (bot.tell)(Step::Triaged(report));
        }
        return Ok(());
    }
    loop {
        // The re-run comes before the comment, so that a flake that is being re-run notifies nobody.
        let started = bot.triage_and_retry(&mut found);
        bot.comment(&found, None);
        // What a workflow's own token starts triggers no workflow, so the re-run's end may never call the bot.
        let (Some(attempt), Some(limit)) = (started, request.wait) else { return Ok(()) };
        match found.session.github.follow(&found.runs[0], attempt, limit.saturating_sub(context.clock().since(begun))) {
            Ok(ended) => found.runs[0] = ended,
            Err(error) => {
                (context.progress)(&format!("warning: {error}"));
                let label = found.runs[0].label();
                let remark = format!("The failed jobs of {label} were re-run, but their result is not known here.");
                bot.comment(&found, Some(&remark));
                return Ok(());
            }
        }
    }
}

/// Any answer tells what is left.
fn is_quota_short(context: &Context) -> anyhow::Result<bool> {
    let (site, repo) = naming::repository(&context.connection)?;
    let github = Session::open(context, site.as_ref())?.github;
    github.default_branch(&repo)?;
    Ok(github.quota().is_some_and(|left| left < KEPT_FROM_PASSED_CHECKS))
}

struct Bot<'a> {
    request: &'a Request,
    tell: &'a mut dyn FnMut(Step),
}

impl Bot<'_> {
    /// The number of the attempt that was started, if one was.
    fn triage_and_retry(&mut self, found: &mut Found) -> Option<u32> {
        let (runs, report) = triage_run(found).map_err(|error| (self.tell)(Step::Failed(error))).ok()?;
        (self.tell)(Step::Triaged(report.clone()));
        // A re-run would take back the required check of a pull request that can merge.
        let can_merge = found.runs[0].event.is_of_pull_request() && found.session.is_let_through(runs.first()?);
        if !self.request.retry || report.verdict == Verdict::Pass || can_merge {
            return None;
        }
        let (plan, acted) = retry::triaged(&found.session, runs.first()?, &report);
        let started = plan.as_ref().and_then(|plan| plan.started.last().copied());
        plan.map(Step::Retried).into_iter().chain(acted.err().map(Step::Failed)).for_each(&mut self.tell);
        // A commit's list of runs can still show the attempt before.
        let run = &found.runs[0];
        if let Some(Ok(now)) = started.map(|_| found.session.github.run(&run.repo, run.id, None)) {
            found.runs[0] = now;
        }
        started
    }

    /// Gives the report that the comment was made from.
    fn comment(&mut self, found: &Found, remark: Option<&str>) -> Option<Report> {
        let commented = self.request.comment.then(|| comment::on(found, false, remark))?;
        (self.tell)(commented.outcome.map_or_else(Step::Failed, Step::Commented));
        commented.draft.map(|draft| draft.report)
    }
}

fn triage_run(found: &Found) -> anyhow::Result<(Vec<JudgedRun>, Report)> {
    let mut runs = found.fetch()?;
    let allowed = commit::set_aside_allowed(&mut runs, &found.session.context.catalogue);
    found.session.allow_history_for(&runs);
    let mut report = triage::report(&found.session, &runs);
    report.warnings.extend(allowed);
    Ok((runs, report))
}
