//! Sets the bot up in a checkout, or checks its set-up.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, ensure};

use super::access::output_of;
use crate::config::{self, Config};
use crate::decode;
use crate::model::{
    DIGEST_WORKFLOW, FileChange, GateJob, SetUp, SetUpFault, TRACK_WORKFLOW, UNNAMED_ACTION, WORKFLOWS_FOLDER,
    WrittenFile,
};
use crate::workflow::setup::{self, File, Role, template};

/// A release's own build knows where it came from.
const RELEASED_ACTION: Option<&str> = option_env!("CI_TRIAGE_ACTION");

#[derive(Clone, Debug, Default)]
pub struct Request {
    /// `OWNER/NAME@REF`.
    pub action: Option<String>,
    pub retry: bool,
    pub digest: bool,
    pub track: bool,
    pub gate: bool,
    /// For the digest and the issues; without it, the default branch.
    pub branch: Option<String>,
}

pub fn init(request: &Request) -> anyhow::Result<SetUp> {
    let root = checkout_root()?;
    let files = read_workflows(&root)?;
    let followed = setup::to_follow(&files);
    ensure!(
        !followed.is_empty(),
        "no workflow in {WORKFLOWS_FOLDER} runs for pull requests, so the bot would have nothing to follow"
    );
    let has = |role| files.iter().find(|file| file.uses().iter().any(|used| used.role == role));
    let action = request.action.clone().unwrap_or_else(|| action_in(&files));
    let bot = files.iter().find(|file| file.is_bot());
    let role =
        if request.retry || has(Role::CommentAndRetry).is_some() { Role::CommentAndRetry } else { Role::Comment };
    let tracks = request.track || has(Role::Track).is_some();
    let mut planned = vec![(bot, "triage.yml", template::bot(&action, &followed, role, tracks))];
    for (role, is_asked, name) in
        [(Role::Digest, request.digest, DIGEST_WORKFLOW), (Role::Track, request.track, TRACK_WORKFLOW)]
    {
        let present = has(role);
        if is_asked || present.is_some_and(|file| template::is_unedited(&file.text)) {
            let earlier = present.and_then(|file| file.uses().iter().find_map(|used| used.branch().map(str::to_owned)));
            let asked = request.branch.clone().filter(|_| is_asked || !(request.digest || request.track));
            let branch = asked.or(earlier).unwrap_or_else(default_branch);
            let text = match role {
                Role::Digest => template::digest(&action, &branch, tracks),
                _ => template::track(&action, &branch),
            };
            planned.push((present, name, text));
        }
    }
    let write = |(present, name, text): (Option<&File>, &str, String)| {
        let path = present.map_or_else(|| free_path(&files, name), |file| file.path.clone());
        let change = match present {
            Some(file) if file.text.replace("\r\n", "\n") == text => FileChange::Unchanged,
            Some(file) if !template::is_unedited(&file.text) => FileChange::Kept,
            Some(_) => FileChange::Updated,
            None => FileChange::Created,
        };
        if matches!(change, FileChange::Created | FileChange::Updated) {
            let full = root.join(&path);
            ensure!(!full.is_symlink(), "{path} is a link, so it is not written");
            fs::write(full, text).with_context(|| format!("cannot write {path}"))?;
        }
        Ok(WrittenFile { path, change })
    };
    let written = planned.into_iter().map(write).collect::<anyhow::Result<_>>()?;
    let merges = |file: &File| file.is_started_by("pull_request") || file.is_started_by("merge_group");
    let wants_gate =
        |file: &&&File| request.gate && merges(file) && file.uses().iter().all(|used| used.role != Role::Gate);
    let is_one_of_several = followed.iter().filter(|file| merges(file)).count() > 1;
    let has_queue = followed.iter().any(|file| file.is_started_by("merge_group"));
    let gate = |file: &&File| GateJob {
        file: file.path.clone(),
        job: template::gate(&action, file, is_one_of_several),
        caveat: file.gap_in_merges(has_queue).map(str::to_owned),
    };
    let gates = followed.iter().filter(wants_gate).map(gate);
    Ok(SetUp { files: written, gates: gates.collect(), ..check()? })
}

pub fn check() -> anyhow::Result<SetUp> {
    let files = read_workflows(&checkout_root()?)?;
    let config = config_faults(&files);
    Ok(SetUp {
        action: action_in(&files),
        workflows: setup::to_follow(&files).iter().map(|file| file.name().to_owned()).collect(),
        retries: files.iter().flat_map(File::uses).any(|used| used.role == Role::CommentAndRetry),
        faults: setup::check(&files).into_iter().chain(config).collect(),
        ..SetUp::default()
    })
}

fn config_faults(files: &[File]) -> Vec<SetUpFault> {
    let fault = |message, remedy: &str| SetUpFault {
        file: config::PATH_IN_CHECKOUT.to_owned(),
        message,
        remedy: remedy.to_owned(),
    };
    let config = match Config::of_checkout()
        .and_then(|config| config.warnings(config.catalogue()?.paths()).map(|_| config))
    {
        Ok(config) => config,
        Err(error) => {
            return vec![fault(format!("{error:#}."), "Correct it: the bot does nothing while its config is invalid.")];
        }
    };
    let Some(jobs) = files.iter().map(File::job_names).collect::<Option<Vec<_>>>() else { return Vec::new() };
    // A pattern may name a matrix's values, which are not worked out here.
    let idle = config.retry.idle_exclusions(&jobs.concat()).into_iter().filter(|it| !it.contains(['(', '*']));
    let explain =
        |it| fault(format!("`retry.exclude` names \"{it}\", which is no job."), "Correct or remove the name.");
    idle.map(explain).collect()
}

fn action_in(files: &[File]) -> String {
    let used = files.iter().flat_map(File::uses).map(|used| used.action).find(|action| *action != UNNAMED_ACTION);
    used.or(RELEASED_ACTION).unwrap_or(UNNAMED_ACTION).to_owned()
}

fn checkout_root() -> anyhow::Result<PathBuf> {
    let here = std::env::current_dir().context("cannot open the current folder")?;
    let root = here.ancestors().find(|folder| folder.join(".git").exists() || folder.join(WORKFLOWS_FOLDER).is_dir());
    root.filter(|root| root.join(WORKFLOWS_FOLDER).is_dir()).map(Path::to_owned).with_context(|| {
        format!("there is no {WORKFLOWS_FOLDER} here. Run this in the checkout of a repository that has workflows")
    })
}

/// The paths of a checkout's workflows from its root, in order.
pub fn workflow_paths(root: &Path) -> anyhow::Result<Vec<String>> {
    let entries =
        fs::read_dir(root.join(WORKFLOWS_FOLDER)).with_context(|| format!("cannot read {WORKFLOWS_FOLDER}"))?;
    let files = entries.flatten().filter(|entry| !entry.path().is_dir());
    let paths = files.map(|entry| format!("{WORKFLOWS_FOLDER}{}", entry.file_name().display()));
    let mut paths: Vec<String> = paths.filter(|path| path.ends_with(".yml") || path.ends_with(".yaml")).collect();
    paths.sort();
    Ok(paths)
}

fn read_workflows(root: &Path) -> anyhow::Result<Vec<File>> {
    // One that cannot be read is reported as invalid.
    let read = |path: String| File::new(path.clone(), decode::whole(&fs::read(root.join(path)).unwrap_or_default()));
    Ok(workflow_paths(root)?.into_iter().map(read).collect())
}

/// The usual name may be another workflow's.
fn free_path(files: &[File], name: &str) -> String {
    let paths = (0..).map(|tries| format!("{WORKFLOWS_FOLDER}{}{name}", "ci-".repeat(tries)));
    paths.into_iter().find(|path| files.iter().all(|file| !file.path.eq_ignore_ascii_case(path))).unwrap_or_default()
}

fn default_branch() -> String {
    let remote = output_of("git", &["symbolic-ref", "--short", "refs/remotes/origin/HEAD"]);
    let remote = remote.and_then(|name| Some(name.trim().strip_prefix("origin/")?.to_owned()));
    let is_local =
        |name: &&str| output_of("git", &["rev-parse", "--verify", "--quiet", &format!("refs/heads/{name}")]).is_some();
    remote.unwrap_or_else(|| ["main", "master", "trunk"].into_iter().find(is_local).unwrap_or("main").to_owned())
}
