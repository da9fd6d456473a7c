//! Works out what the user means: from a URL, a run id, the checkout, or the event of a workflow.

use std::fs;

use anyhow::{Context as _, bail, ensure};

use super::access::{output_of, variable};
use super::{Connection, checkout};
use crate::github::{Site, Subject, Target};

/// In a fork's checkout, a pull request's runs are upstream.
const REMOTE_ORDER: [&str; 3] = ["upstream", "github", "origin"];

pub const NO_REPOSITORY: &str = "no repository is named. Add --repo OWNER/NAME";

type Repo = (Option<Site>, String);

/// What a URL or a run id names.
pub fn named(name: &str, connection: &Connection) -> anyhow::Result<Target> {
    let Ok(id) = name.trim().parse() else {
        return Target::from_url(name)
            .with_context(|| format!("{name} is not a run id, or the URL of a run, job, pull request or commit"));
    };
    let (site, repo) = repository(connection).with_context(|| format!("cannot look for run {id}"))?;
    Ok(Target { site, repo, subject: Subject::Run { id, attempt: None } })
}

/// The checkout's commit, in each repository that may have runs of it.
pub fn checked_out(connection: &Connection) -> anyhow::Result<Vec<Target>> {
    let Some(sha) = checkout::head() else {
        bail!("no input, and this is not a git checkout. Give a run's URL or a log file; see `ci-triage --help`");
    };
    in_each_repository(&Subject::Commit(sha), connection)
}

pub fn in_each_repository(subject: &Subject, connection: &Connection) -> anyhow::Result<Vec<Target>> {
    let repos = repositories(connection)?;
    ensure!(!repos.is_empty(), "this checkout has no remote on GitHub. Add --repo OWNER/NAME");
    Ok(repos.into_iter().map(|(site, repo)| Target { site, repo, subject: subject.clone() }).collect())
}

/// Inside Actions, what the event is about: the run that ended, the pull request, or another app's check.
pub fn of_event(connection: &Connection) -> anyhow::Result<Target> {
    let event = event()?;
    let subject = match (event["workflow_run"]["id"].as_u64(), event["pull_request"]["number"].as_u64()) {
        // The latest attempt is wanted even if the event is about an earlier one, which is then out of date.
        (Some(id), _) => Subject::Run { id, attempt: None },
        (None, Some(number)) => Subject::Pull(number),
        (None, None) => match event["check_run"]["head_sha"].as_str().or(event["sha"].as_str()) {
            Some(commit) => Subject::Commit(commit.to_owned()),
            None => bail!("this event names no run. Trigger the workflow on `workflow_run`, or give a run's URL"),
        },
    };
    let stated = event["repository"]["full_name"].as_str().and_then(Site::with_repo);
    let (site, repo) = stated.map_or_else(|| repository(connection), Ok)?;
    Ok(Target { site, repo, subject })
}

/// Whether the event tells that another app's check has passed.
pub fn is_event_of_passed_check() -> bool {
    event().is_ok_and(|event| event["state"] == "success" || event["check_run"]["conclusion"] == "success")
}

fn event() -> anyhow::Result<serde_json::Value> {
    let path = variable("GITHUB_EVENT_PATH").context("name a run: give its URL, or its id with --repo OWNER/NAME")?;
    let read = || anyhow::Ok(serde_json::from_slice(&fs::read(&path)?)?);
    read().with_context(|| format!("cannot read the event in {path}"))
}

/// The repository that `--repo`, the environment or the checkout names.
pub fn repository(connection: &Connection) -> anyhow::Result<Repo> {
    repositories(connection)?.into_iter().next().context(NO_REPOSITORY)
}

/// Each repository that may be meant, the likeliest first.
pub fn repositories(connection: &Connection) -> anyhow::Result<Vec<Repo>> {
    anyhow::ensure!(connection.repos.len() < 2, "only `digest` takes more than one --repo");
    let stated =
        connection.repos.first().cloned().or_else(|| variable("GH_REPO")).or_else(|| variable("GITHUB_REPOSITORY"));
    match stated {
        Some(text) => Ok(vec![Site::with_repo(&text).with_context(|| format!("`{text}` is not OWNER/NAME"))?]),
        None => Ok(remotes()),
    }
}

fn remotes() -> Vec<Repo> {
    let listing = output_of("git", &["remote", "--verbose"]).unwrap_or_default();
    let fetched = listing.lines().filter_map(|line| line.split_once(" (fetch)")?.0.split_once('\t'));
    // A remote that is a folder can look like OWNER/NAME.
    let mut remotes: Vec<_> = fetched.filter(|(_, address)| address.contains(':')).collect();
    remotes.sort_by_key(|(name, _)| REMOTE_ORDER.iter().position(|known| known == name).unwrap_or(REMOTE_ORDER.len()));
    remotes.into_iter().filter_map(|(_, address)| Site::with_repo(address)).take(REMOTE_ORDER.len()).collect()
}
