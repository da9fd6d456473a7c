//! A run as read from a file or from GitHub, before anything is judged.

use std::borrow::Cow;
use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Masked, MissingKind, RefName};
use crate::log::Evidence;

#[derive(Clone, Debug, Default)]
pub struct Run {
    /// The workflow's name, where the input states one.
    pub workflow: Option<Masked>,
    /// Present only for a run that came from GitHub.
    pub info: Option<RunInfo>,
    pub jobs: Vec<Job>,
    /// Workflow files to diagnose: a local one, or that of a run with no jobs.
    pub workflow_files: Vec<WorkflowFile>,
    pub gaps: Vec<Gap>,
    pub missing: Vec<Missing>,
    /// Pasted from a run's summary page, which shows annotations but neither conclusions nor the jobs that passed.
    pub is_page: bool,
    /// GitHub would not list its jobs, so that there are none here proves nothing.
    pub jobs_unread: bool,
}

impl Run {
    /// A run from GitHub.
    pub fn of(info: RunInfo, jobs: Vec<Job>) -> Self {
        Self { workflow: Some(info.workflow_name.clone()), info: Some(info), jobs, ..Self::default() }
    }
}

/// One attempt of a run on GitHub.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct RunInfo {
    /// `owner/name`.
    pub repo: String,
    pub id: u64,
    pub attempt: u32,
    pub number: u64,
    pub workflow_id: u64,
    pub workflow_name: Masked,
    pub workflow_path: String,
    pub event: Event,
    /// What the run's page is headed with: its commit's or pull request's title, or its `run-name`.
    pub title: Masked,
    pub check_suite_id: Option<u64>,
    pub head_sha: String,
    pub head_branch: Option<RefName>,
    /// `owner/name` of the head repository, which differs from `repo` for a fork's run.
    pub head_repo: Option<String>,
    pub conclusion: Conclusion,
    /// One of its jobs is held by an environment's rules, such as a reviewer's approval.
    pub is_waiting: bool,
    pub created_at: Timestamp,
    /// When this attempt began.
    pub started_at: Option<Timestamp>,
    pub url: Option<String>,
    /// The commit that each reusable workflow resolved to.
    pub called_workflows: BTreeMap<String, String>,
}

impl RunInfo {
    pub fn short_sha(&self) -> &str {
        self.head_sha.get(..7).unwrap_or(&self.head_sha)
    }

    /// The run as GitHub's pages name it: `CI #30`.
    pub fn label(&self) -> String {
        format!("{} #{}", self.workflow_name, self.number)
    }

    /// For queries and comparisons, and not for any output.
    pub fn raw_branch(&self) -> Option<&str> {
        self.head_branch.as_ref().map(RefName::raw)
    }

    /// The pull request that the branch names: `refs/pull/N/head`, or a merge queue's `gh-readonly-queue/BASE/pr-N-SHA`.
    pub fn named_pull(&self) -> Option<u64> {
        let branch = self.raw_branch()?;
        let queued = || branch.strip_prefix("gh-readonly-queue/")?.rsplit_once("/pr-")?.1.split('-').next();
        let referred = || branch.strip_prefix("refs/pull/")?.split('/').next();
        // A fork's author can give a branch any name.
        queued().or_else(referred).filter(|_| !self.event.is_of_pull_request())?.parse().ok()
    }

    /// It tests a pull request's merge, on its own or in the queue.
    pub fn tests_a_merge(&self) -> bool {
        self.event.is_of_pull_request() || self.is_in_merge_queue()
    }

    pub fn is_in_merge_queue(&self) -> bool {
        let on_its_branch = self.raw_branch().is_some_and(|branch| branch.starts_with("gh-readonly-queue/"));
        self.event == Event::MergeGroup || (on_its_branch && self.named_pull().is_some())
    }

    pub fn bearing(&self) -> Bearing {
        match &self.event {
            Event::Schedule | Event::WorkflowDispatch if self.is_own_chore() => Bearing::Unrelated,
            // These need no merge, so they go on while a conflict keeps every test from starting.
            Event::Dynamic if self.named_pull().is_some() => Bearing::MayTest,
            Event::Dynamic if BUILDS_BY_GITHUB.iter().any(|it| self.workflow_path.starts_with(it)) => Bearing::MayTest,
            Event::Dynamic => Bearing::Unrelated,
            Event::Other(name) if UNRELATED_EVENTS.split_whitespace().any(|event| event == name) => Bearing::Unrelated,
            Event::Schedule | Event::Other(_) => Bearing::MayTest,
            _ => Bearing::Tests,
        }
    }

    /// It is of a workflow that `init` wrote, to report on the others.
    fn is_own_chore(&self) -> bool {
        [DIGEST_WORKFLOW, TRACK_WORKFLOW].iter().any(|file| self.workflow_path.ends_with(file))
    }

    /// Whether all that is left of the run is held by an environment's rules, which can last for 30 days.
    pub fn awaits_deployment(&self, jobs: &[Job]) -> bool {
        let mut open = jobs.iter().filter(|job| job.conclusion == Conclusion::Unfinished).peekable();
        (self.is_waiting || open.peek().is_some()) && open.all(|job| job.is_waiting)
    }
}

/// From a repository's root.
pub const WORKFLOWS_FOLDER: &str = ".github/workflows/";
pub const DIGEST_WORKFLOW: &str = "triage-digest.yml";
pub const TRACK_WORKFLOW: &str = "triage-issues.yml";

/// The paths of GitHub's own workflows that work on the commit which they are filed under.
const BUILDS_BY_GITHUB: [&str; 2] = ["dynamic/github-code-scanning/", "dynamic/pages/"];

/// GitHub files these events' runs under the default branch's head, whatever they are about.
const UNRELATED_EVENTS: &str = "branch_protection_rule check_run check_suite delete discussion discussion_comment fork \
    gollum issue_comment issues label milestone page_build project project_card project_column public \
    registry_package status watch workflow_run";

/// What a run has to do with the commit that GitHub files it under.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bearing {
    Tests,
    /// A nightly build, or a bot that closes old issues: its failure counts, but its success proves nothing.
    MayTest,
    Unrelated,
}

/// What started a run. It is stored as GitHub spells it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    Push,
    PullRequest,
    PullRequestTarget,
    PullRequestReview,
    PullRequestReviewComment,
    MergeGroup,
    Release,
    Create,
    Schedule,
    WorkflowDispatch,
    /// One of GitHub's own runs, such as Dependabot's, CodeQL's or Copilot's.
    Dynamic,
    #[serde(untagged)]
    Other(String),
}

impl Default for Event {
    fn default() -> Self {
        Self::Other(String::new())
    }
}

impl Event {
    pub fn is_of_pull_request(&self) -> bool {
        use Event::*;
        matches!(self, PullRequest | PullRequestTarget | PullRequestReview | PullRequestReviewComment)
    }
}

/// How a run, job or step ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Conclusion {
    /// A local log or a pasted page does not say.
    #[default]
    Unstated,
    Unfinished,
    Success,
    Failure,
    Cancelled,
    TimedOut,
    Skipped,
    ActionRequired,
    StartupFailure,
}

impl Conclusion {
    /// Whether it ran and failed, as opposed to being cancelled or never approved.
    pub fn is_failure(self) -> bool {
        matches!(self, Self::Failure | Self::TimedOut | Self::StartupFailure)
    }

    /// Whether it ended in a way that keeps a run from being green.
    pub fn is_red(self) -> bool {
        !matches!(self, Self::Unstated | Self::Unfinished | Self::Success | Self::Skipped)
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Job {
    pub id: Option<u64>,
    pub name: Masked,
    pub conclusion: Conclusion,
    pub steps: Vec<StepResult>,
    pub annotations: Vec<Annotation>,
    /// What its `runs-on` asked for.
    pub labels: Vec<Masked>,
    /// The runner's name, unless it is one of GitHub's own.
    pub machine: Option<Masked>,
    /// What was kept of the log; `None` when there is no log.
    pub evidence: Option<Evidence>,
    /// It had a log, but GitHub did not give it: it was refused, lost on the way, or has expired.
    pub log_unread: bool,
    /// It is another app's check or a commit status, so it has neither steps nor a log on GitHub.
    #[serde(skip)]
    pub is_check: bool,
    /// It is held by an environment's rules.
    #[serde(skip)]
    pub is_waiting: bool,
    /// The machine that took it.
    #[serde(skip)]
    pub runner: Option<String>,
    /// The local input that line numbers refer to.
    pub file: Option<String>,
    pub url: Option<String>,
    pub started_at: Option<Timestamp>,
    pub completed_at: Option<Timestamp>,
    /// Copied from an earlier attempt by a partial re-run: it did not run again.
    pub carried_over: bool,
    /// The files of a log that came one step a file. Its evidence numbers their lines straight through.
    #[serde(skip)]
    pub parts: Vec<Part>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Part {
    pub file: String,
    pub lines_before: u64,
}

impl Job {
    /// For a look that leaves its log packed, if it is.
    pub fn for_a_look(&self) -> Cow<'_, Self> {
        let is_packed = self.evidence.as_ref().is_some_and(|log| log.steps.is_packed());
        if is_packed { Cow::Owned(self.clone()) } else { Cow::Borrowed(self) }
    }

    /// A local log that stops before its job does cannot show that the job passed.
    pub fn is_cut_short(&self) -> bool {
        self.conclusion == Conclusion::Unstated && self.evidence.as_ref().is_some_and(Evidence::is_cut_short)
    }

    pub fn part_with(&self, line: u64) -> Option<&Part> {
        self.parts.iter().rfind(|part| part.lines_before < line)
    }
}

/// A step as the API or an archive's file names describe it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct StepResult {
    /// As in a link to the step. The API counts from 1, and may skip.
    #[serde(default)]
    pub number: Option<u32>,
    pub name: Masked,
    pub conclusion: Conclusion,
    pub started_at: Option<Timestamp>,
    pub completed_at: Option<Timestamp>,
    /// As the workflow's file gives it. It is read only for a present failure, so no fingerprint may depend on it.
    #[serde(skip)]
    pub working_directory: Option<super::Folder>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Annotation {
    /// At failure level, as opposed to a warning or notice.
    pub is_error: bool,
    pub message: String,
    /// The source `file:line` that it is pinned to, if any.
    pub location: Option<String>,
    /// Where the message starts in a pasted page.
    pub line: Option<u64>,
    /// `None` where the input, or an older store, says only whether it is an error.
    pub level: Option<AnnotationLevel>,
    pub title: Option<String>,
    /// The two parts of `location`.
    pub path: Option<String>,
    pub start_line: Option<u64>,
}

/// The most pressing comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum AnnotationLevel {
    Failure,
    Warning,
    Notice,
}

/// A file that a pull request changes.
#[derive(Clone, Debug, Default, Deserialize)]

pub struct ChangedFile {
    #[serde(rename = "filename")]
    pub path: Masked,
    /// Its path before a rename.
    #[serde(rename = "previous_filename")]
    pub previous_path: Option<Masked>,
    /// Unified hunks. GitHub gives none for a binary file or a very large change.
    pub patch: Option<String>,
    pub status: Option<String>,
}

impl ChangedFile {
    /// The one that it had before a move, if any, and its own.
    pub fn paths(&self) -> impl Iterator<Item = &Masked> {
        self.previous_path.iter().chain([&self.path])
    }

    /// The base has no file at its path.
    pub fn is_new(&self) -> bool {
        matches!(self.status.as_deref(), Some("added" | "renamed" | "copied"))
    }
}

/// A workflow's text, with those of the workflows that it calls.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct WorkflowFile {
    pub path: String,
    pub text: String,
    /// Every call that was looked up, at any depth. A call that is not listed is left alone.
    pub called: Vec<CalledWorkflow>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CalledWorkflow {
    /// The `uses:` value; a local call inside a remote workflow is spelled out as `owner/repo/path@ref`.
    pub uses: String,
    /// `None` when the file is known not to exist.
    pub text: Option<String>,
}

/// Something that could not be read.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Gap {
    /// The input, run or job.
    pub source: Masked,
    /// What is missing, and the remedy.
    pub message: Masked,
}

impl Gap {
    pub fn new(source: impl ToString, message: impl ToString) -> Self {
        Self { source: source.to_string().into(), message: message.to_string().into() }
    }
}

/// Something that should have run, and has not. Like a gap, it keeps a commit from green.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Missing {
    /// Why it is not there.
    pub kind: MissingKind,
    /// A sentence that names it, and the remedy if one is known.
    pub message: Masked,
}

impl Missing {
    pub fn new(kind: MissingKind, message: String) -> Self {
        Self { kind, message: message.into() }
    }
}
