//! Holds a commit against what its branch, or its pull request's base, requires.

use super::rule::Facts;
use super::{Commit, Lookup};
use crate::app::session::Session;
use crate::github::{ACTIONS_APP, Error, Pull, Reported, Requirement, Result};
use crate::judge::JudgedRun;
use crate::model::{Bearing, Conclusion, Job, Masked, Missing, MissingKind, Tip, listed};

const MOST_NAMED: usize = 8;

/// What has not reported at all. GitHub blocks the merge for that, but lists nothing.
pub fn unmet(session: &Session, commit: &Commit, pull: &Pull) -> Result<Option<Missing>> {
    if !commit.checks(session).are_all_read() {
        return Ok(None);
    }
    let required = unreported(session, commit, session.github.requirements(&commit.repo, pull.base_branch.raw())?);
    let message = format!("Required for a merge into {}, and not reported: {}.", pull.base_branch, names(&required));
    Ok((!required.is_empty()).then(|| Missing::new(MissingKind::Required, message)))
}

/// A sentence on the checks that a branch requires and its tip lacks. Many run only on pull requests, so one that the
/// commit `before` lacked too may have passed on the pull request that was merged instead.
pub fn unmet_on_branch(session: &Session, tip: &Tip, before: Option<&str>) -> anyhow::Result<Option<String>> {
    let (github, repo, branch) = (&session.github, &tip.repo, tip.branch.raw());
    let mut required = github.requirements(repo, branch)?;
    required.retain(|it| matches!(it, Requirement::Check { .. }));
    let Some(sha) = tip.commit.as_ref().filter(|_| !required.is_empty()) else { return Ok(None) };
    let read = |sha: &str| {
        let commit = Commit::read(session, repo, sha, None, &[])?;
        anyhow::ensure!(commit.checks(session).are_all_read(), "the checks at {sha:.7} were not listed");
        Ok(commit)
    };
    let mut required = unreported(session, &read(sha)?, required);
    let merged = match (!required.is_empty()).then(|| github.pull_merged_as(repo, sha, branch)) {
        None | Some(Err(Error::NotFound { .. })) => None,
        Some(pull) => pull?,
    };
    if let Some(pull) = merged {
        let mut of_pulls = required.clone();
        if let Some(before) = before {
            of_pulls = unreported(session, &read(before)?, of_pulls);
        }
        let tested = read(&pull.head_sha)?;
        let lacking = unreported(session, &tested, of_pulls.clone());
        required
            .retain(|it| !of_pulls.contains(it) || lacking.contains(it) || may_not_have_passed(session, &tested, it));
    }
    Ok((!required.is_empty()).then(|| {
        format!(
            "Required on {}, and not reported at this commit: {}. A check that never runs here can be named under \
             `checks.ignore`.",
            tip.branch,
            names(&required)
        )
    }))
}

fn may_not_have_passed(session: &Session, commit: &Commit, requirement: &Requirement) -> bool {
    let is_open = |job: &Job| {
        job.name == *name_of(requirement) && (job.conclusion.is_red() || job.conclusion == Conclusion::Unfinished)
    };
    let lookup = Lookup::new(&session.github);
    let mut not_green = commit.runs.iter().filter(|run| run.conclusion != Conclusion::Success);
    commit.checks(session).runs.iter().flat_map(|run| &run.jobs).any(is_open)
        || not_green.any(|run| lookup.jobs(run).is_none_or(|jobs| jobs.iter().any(is_open)))
}

fn unreported(session: &Session, commit: &Commit, mut required: Vec<Requirement>) -> Vec<Requirement> {
    let (checks, config) = (commit.checks(session), &session.context.config.checks);
    let lookup = Lookup::new(&session.github);
    let runs = || commit.filed.iter().filter(|run| run.bearing() != Bearing::Unrelated);
    let has_job =
        |name: &Masked| runs().filter_map(|run| lookup.jobs(run)).any(|jobs| jobs.iter().any(|it| it.name == *name));
    let is_met = |requirement: &Requirement| match requirement {
        // No check was listed, so only the jobs can be held to account.
        Requirement::Check { name, app } if config.ignores_all() => {
            app.is_some_and(|app| app != ACTIONS_APP) || has_job(name)
        }
        Requirement::Check { name, app } => {
            let meets = |it: &Reported| it.name == *name && it.app.zip(*app).is_none_or(|(its, wanted)| its == wanted);
            config.ignores(name) || checks.reported.iter().any(meets)
        }
        Requirement::Workflow(path) => runs().any(|run| run.workflow_path.contains(&**path)),
        // GitHub names the check that holds a tool's results after the tool.
        Requirement::Scan(tool) => {
            config.ignores(tool)
                || checks.reported.iter().any(|it| it.name.to_lowercase().contains(&tool.to_lowercase()))
        }
    };
    required.retain(|it| !is_met(it));
    required
}

fn names(required: &[Requirement]) -> String {
    let mut names: Vec<&Masked> = required.iter().map(name_of).collect();
    names.dedup();
    listed(&names, MOST_NAMED)
}

fn name_of(requirement: &Requirement) -> &Masked {
    let (Requirement::Check { name, .. } | Requirement::Workflow(name) | Requirement::Scan(name)) = requirement;
    name
}

/// A sentence that names the red jobs and checks which a merge requires, where GitHub tells.
pub fn red_note(session: &Session, repo: &str, pull: &Pull, runs: &[JudgedRun]) -> Option<String> {
    let may_block = |run: &&JudgedRun| run.info.as_ref().is_none_or(|info| info.conclusion != Conclusion::Success);
    let red = runs.iter().filter(may_block).flat_map(|run| &run.jobs).filter(|job| job.conclusion.is_red());
    let mut names: Vec<&Masked> = red.map(|job| &job.name).collect();
    if names.is_empty() || session.github.is_on_reserve() {
        return None;
    }
    let base = &pull.base_branch;
    let required = session.github.requirements(repo, base.raw()).ok()?;
    names.retain(|&name| required.iter().any(|it| name_of(it) == name));
    names.sort_unstable();
    names.dedup();
    (!names.is_empty()).then(|| format!("Red, and required for a merge into {base}: {}.", listed(&names, MOST_NAMED)))
}
