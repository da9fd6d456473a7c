//! Holds a commit against what its pull request's base requires.

use super::rule::Facts;
use super::{Commit, Lookup};
use crate::app::session::Session;
use crate::github::{ACTIONS_APP, Pull, Reported, Requirement, Result};
use crate::judge::JudgedRun;
use crate::model::{Bearing, Conclusion, Masked, Missing, MissingKind, listed};

const MOST_NAMED: usize = 8;

/// What has not reported at all. GitHub blocks the merge for that, but lists nothing.
pub fn unmet(session: &Session, commit: &Commit, pull: &Pull) -> Result<Option<Missing>> {
    let (checks, config) = (commit.checks(session), &session.context.config.checks);
    if !checks.are_all_read() {
        return Ok(None);
    }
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
    let required = session.github.requirements(&commit.repo, pull.base_branch.raw())?;
    let mut names: Vec<&Masked> = required.iter().filter(|it| !is_met(it)).map(name_of).collect();
    names.dedup();
    let message =
        format!("Required for a merge into {}, and not reported: {}.", pull.base_branch, listed(&names, MOST_NAMED));
    Ok((!names.is_empty()).then(|| Missing::new(MissingKind::Required, message)))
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
