//! From what the user named to runs fetched from GitHub.

use anyhow::{Context as _, anyhow, bail};

use super::commit::{self, Commit};
use super::scope::{self, Scope};
use super::session::Session;
use super::{Context, directories, naming, test_reports, twins, unstarted};
use crate::github::{Pull, Subject, Target};
use crate::judge::JudgedRun;
use crate::model::{Bearing, Conclusion, Gap, Job, Run, RunInfo};

const FULL_SHA_LENGTH: usize = 40;

/// Runs that have been found, and the connection that found them.
pub struct Found<'a> {
    pub session: Session<'a>,
    pub repo: String,
    /// The run that was named, or those that count at the commit.
    pub runs: Vec<RunInfo>,
    /// The one job that was asked about.
    pub job: Option<Job>,
    /// Set if a whole commit or pull request was asked about.
    pub commit: Option<Commit>,
    pub pull: Option<Pull>,
}

/// The runs that a URL or id names; with neither, those of the checkout's commit.
pub fn find<'a>(name: Option<&str>, context: &'a Context) -> anyhow::Result<Found<'a>> {
    find_in(&Scope::Checkout.unless_named(name), context)
}

pub fn find_in<'a>(scope: &Scope, context: &'a Context) -> anyhow::Result<Found<'a>> {
    let found = first_with_results(&scope.targets(context)?, context);
    if found.is_err()
        && *scope == Scope::Checkout
        && let Some(targets) = scope::instead_of_unpushed(context)
    {
        return first_with_results(&targets, context).map_err(|error| context.with_notice(error));
    }
    found
}

fn first_with_results<'a>(targets: &[Target], context: &'a Context) -> anyhow::Result<Found<'a>> {
    let mut first_error = None;
    for target in targets {
        match look_up(target, context).and_then(Found::with_results) {
            Ok(found) => return Ok(found),
            Err(error) => first_error = first_error.or(Some(error)),
        }
    }
    Err(first_error.unwrap_or_else(|| anyhow!("this checkout names no repository")))
}

/// The runs that a command's `RUN` names; without one, those of the event that started this workflow.
pub fn find_or_event<'a>(name: Option<&str>, context: &'a Context) -> anyhow::Result<Found<'a>> {
    let target =
        name.map_or_else(|| naming::of_event(&context.connection), |name| naming::named(name, &context.connection))?;
    look_up(&target, context)
}

fn look_up<'a>(target: &Target, context: &'a Context) -> anyhow::Result<Found<'a>> {
    let mut found = connect(target, context)?;
    found.read(target)?;
    Ok(found)
}

/// It holds nothing until it has `read` the target.
pub fn connect<'a>(target: &Target, context: &'a Context) -> anyhow::Result<Found<'a>> {
    let (runs, job, commit, pull) = Default::default();
    let session = Session::open(context, target.site.as_ref())?;
    Ok(Found { session, repo: target.repo.clone(), runs, job, commit, pull })
}

impl Found<'_> {
    /// Looks the target up as it stands now. After an error, nothing has changed.
    pub fn read(&mut self, Target { repo, subject, .. }: &Target) -> anyhow::Result<()> {
        let github = &self.session.github;
        let unread = |what: &str, id: &dyn ToString| format!("cannot read {what} {} of {repo}", id.to_string());
        let (mut runs, mut job, mut pull) = (Vec::new(), None, None);
        let commit = match subject {
            Subject::Run { id, attempt } => {
                runs.push(github.run(repo, *id, *attempt).context(unread("run", id))?);
                None
            }
            Subject::Job(id) => {
                let (its_run, it) = github.job(repo, *id).context(unread("job", id))?;
                (runs, job) = (vec![its_run], Some(it));
                None
            }
            Subject::Check(id) => return self.read(&github.behind_check(repo, *id).context(unread("check", id))?),
            Subject::Pull(number) => {
                Some(pull.insert(github.pull(repo, *number).context(unread("pull request", number))?).head_sha.clone())
            }
            Subject::Commit(short) if short.len() < FULL_SHA_LENGTH => {
                Some(github.full_sha(repo, short).context(unread("commit", short))?)
            }
            Subject::Commit(sha) => Some(sha.clone()),
        };
        let commit = commit.map(|sha| Commit::read(&self.session, repo, &sha, pull.as_ref(), &[])).transpose()?;
        runs.extend(commit.iter().flat_map(|commit| commit.runs.clone()));
        self.repo = runs.first().map_or(repo, |run| &run.repo).clone();
        (self.runs, self.job, self.commit, self.pull) = (runs, job, commit, pull);
        Ok(())
    }

    /// False for a commit that nothing has tested or failed yet, which must not pass for green.
    pub fn has_results(&self) -> bool {
        self.commit.as_ref().is_none_or(|commit| commit.has_results(&self.session))
    }

    pub fn with_results(self) -> anyhow::Result<Self> {
        match &self.commit {
            Some(commit) if !self.has_results() => bail!(commit.why_no_results()),
            _ => Ok(self),
        }
    }

    /// Reads the runs' jobs, with the annotations and logs of those that failed.
    pub fn fetch(&self) -> anyhow::Result<Vec<JudgedRun>> {
        match (&self.job, &self.runs[..]) {
            (Some(job), [info]) => {
                let mut job = job.clone();
                let has_log = !matches!(job.conclusion, Conclusion::Unfinished | Conclusion::Skipped);
                let gaps = self.session.fetcher().read(info, has_log.then_some(&mut job));
                // The rest of the run was not asked about, so its outcome must not colour the answer.
                let info = RunInfo { conclusion: job.conclusion, ..info.clone() };
                let mut runs =
                    vec![JudgedRun::of(Run { gaps, ..Run::of(info, vec![job]) }, &self.session.context.catalogue)];
                test_reports::fetch(&self.session, &mut runs);
                directories::fetch(&self.session, &mut runs);
                Ok(runs)
            }
            _ => {
                let mut runs = fetch(&self.session, &self.runs)?;
                self.commit.iter().for_each(|commit| commit.complete(&self.session, &mut runs));
                Ok(runs)
            }
        }
    }
}

/// Reads whole runs. One that cannot be read becomes a gap, unless none can.
pub fn fetch(session: &Session, infos: &[RunInfo]) -> anyhow::Result<Vec<JudgedRun>> {
    let fetcher = session.fetcher();
    let results = fetcher.runs(infos);
    if let (Some(Err(error)), true) = (results.first(), results.iter().all(Result::is_err)) {
        return Err(error.clone()).context("cannot list the run's jobs");
    }
    let or_gap = |(result, info): (Result<Run, _>, &RunInfo)| {
        result.unwrap_or_else(|error| {
            let gap = Gap::new(info.label(), format!("The run's jobs were not read: {error}."));
            Run { gaps: vec![gap], ..Run::default() }
        })
    };
    let mut runs: Vec<Run> = results.into_iter().zip(infos).map(or_gap).collect();
    let listed: Vec<_> = runs.iter().filter_map(|run| Some((run.info.as_ref()?, &run.jobs[..]))).collect();
    let missed = |run: &Run| {
        // Beside other runs, one whose success would prove nothing is not missed.
        let info = run.info.as_ref().filter(|info| infos.len() == 1 || info.bearing() != Bearing::MayTest)?;
        commit::missed(session, info, &run.jobs, &listed)
    };
    let missing: Vec<_> = runs.iter().map(missed).collect();
    for (run, missing) in runs.iter_mut().zip(missing) {
        unstarted::add_workflow_file(session, run);
        run.missing.extend(missing);
    }
    let mut runs: Vec<_> = runs.into_iter().map(|run| JudgedRun::of(run, &session.context.catalogue)).collect();
    test_reports::fetch(session, &mut runs);
    twins::fetch(&fetcher, &mut runs, &session.context.catalogue);
    directories::fetch(session, &mut runs);
    Ok(runs)
}
