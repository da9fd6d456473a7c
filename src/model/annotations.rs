//! Annotations as they were gathered, and the groups that they come down to.

use jiff::civil::Date;
use serde::Serialize;

use super::{Annotation, AnnotationLevel as Level, ChangedFile, Conclusion, Gap, Masked, Origin, RunInfo};

/// A run's jobs, or the checks of other apps, with what their annotations are to be compared with.
#[derive(Clone, Debug, Default)]
pub struct AnnotatedRun {
    pub repo: Option<String>,
    pub info: Option<RunInfo>,
    pub jobs: Vec<AnnotatedJob>,
    /// The path and text of the run's workflow, and of the local workflows that it calls.
    pub workflows: Vec<(String, String)>,
    /// The same workflow's jobs on a pull request's base branch.
    pub base: Option<Vec<AnnotatedJob>>,
    pub changes: Option<Vec<ChangedFile>>,
}

#[derive(Clone, Debug, Default)]
pub struct AnnotatedJob {
    pub id: Option<u64>,
    pub name: Masked,
    pub conclusion: Conclusion,
    /// How many annotations GitHub says that it has.
    pub stated_count: usize,
    pub annotations: Vec<Annotation>,
    pub coverage: Coverage,
    /// Another app's check or a test reporter's, which has no log and no cap.
    pub is_other_check: bool,
}

/// How much of a job's annotations is known.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Coverage {
    #[default]
    Whole,
    /// A limit was reached, so there may be more.
    Capped,
    Unread,
}

#[derive(Clone, Debug, Default, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct AnnotationReport {
    /// How many annotations and things to do there are.
    pub summary: String,
    #[serde(skip)]
    pub runs: Vec<RunInfo>,
    /// The most pressing first, and the harmless ones last.
    pub groups: Vec<AnnotationGroup>,
    /// The groups that the config sets aside.
    pub silenced: Vec<SilencedGroup>,
    /// What was sampled or cut off, and what could not be compared.
    pub notes: Vec<Masked>,
    /// What could not be read.
    pub gaps: Vec<Gap>,
}

/// The annotations that one change would remove.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct AnnotationGroup {
    /// The catalogue's id, a linter's rule or a fingerprint. The config silences a group by it.
    pub id: String,
    /// GitHub's level for it.
    pub level: Level,
    /// What the group is about.
    pub title: String,
    /// The next step. It is empty if nothing specific is known.
    pub advice: String,
    /// One of its annotations, up to 1,000 characters.
    pub message: String,
    /// Nothing needs doing.
    pub harmless: bool,
    /// How many annotations were read.
    pub count: usize,
    /// Jobs that were capped or not read may have more.
    pub at_least: bool,
    /// The jobs that have it.
    pub jobs: Vec<String>,
    /// The jobs' names, folded.
    #[serde(skip)]
    pub names: Vec<String>,
    /// The workflows of those jobs.
    pub workflows: Vec<String>,
    /// Their repositories.
    pub repos: Vec<String>,
    /// The actions, images or inputs that it names.
    pub subjects: Vec<String>,
    /// Each distinct `path:line` of `places` and `uses`.
    pub locations: Vec<String>,
    /// The source lines that it is about, the new ones first.
    pub places: Vec<SourcePlace>,
    /// The workflow lines that use its subjects.
    pub uses: Vec<WorkflowUse>,
    /// The day on which it will break.
    #[cfg_attr(test, schemars(with = "Option<String>"))]
    pub deadline: Option<Date>,
    /// The days until the deadline. It is negative once that has passed.
    pub days_left: Option<i32>,
    /// Only a month was named, and `deadline` is its last day.
    #[serde(skip)]
    pub deadline_is_month: bool,
    /// `new`, `base` or `unknown`.
    pub origin: Origin,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct SourcePlace {
    /// `path:line`.
    pub location: String,
    /// The annotation there.
    pub message: String,
    /// `new`, `base` or `unknown`.
    pub origin: Origin,
    /// The pull request changes this file.
    pub changed: bool,
    /// The pull request adds or rewrites this very line.
    #[serde(skip)]
    pub on_added_line: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct WorkflowUse {
    /// The workflow's repository.
    pub repo: Option<String>,
    /// `path:line`.
    pub location: String,
    /// The action, label or input as it is written there.
    pub text: String,
    /// What to write instead, where that is certain.
    pub replacement: Option<String>,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct SilencedGroup {
    /// The group's id.
    pub id: String,
    /// What it is about.
    pub title: String,
    /// How many annotations were read.
    pub count: usize,
    /// The config's reason.
    pub reason: String,
}

/// A warning that a pull request brings to a file that it changes.
#[derive(Clone, Debug, PartialEq)]
pub struct NewWarning {
    pub location: String,
    pub message: String,
}

impl AnnotationGroup {
    /// A place that many jobs report counts once.
    pub fn size(&self) -> usize {
        if self.places.is_empty() { self.count } else { self.places.len() }
    }
}
