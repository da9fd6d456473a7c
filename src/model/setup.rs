//! What `init` wrote, and what it found.

use serde::Serialize;

/// Stands for the action until the user names it.
pub const UNNAMED_ACTION: &str = "OWNER/ci-triage@main";

#[derive(Default, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct SetUp {
    /// The action that the workflows use, as `OWNER/ci-triage@REF`.
    pub action: String,
    /// The names of the workflows that check pull requests.
    pub workflows: Vec<String>,
    /// The bot re-runs flakes.
    pub retries: bool,
    /// The workflows that `init` looks after.
    pub files: Vec<WrittenFile>,
    /// With `--gate`: the jobs to paste.
    pub gates: Vec<GateJob>,
    /// What is wrong with the set-up.
    pub faults: Vec<SetUpFault>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct WrittenFile {
    /// The file's path.
    pub path: String,
    /// What was done to it.
    pub change: FileChange,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum FileChange {
    /// It is new.
    Created,
    /// It was written again.
    Updated,
    /// It was up to date.
    Unchanged,
    /// Someone wrote or edited it, so it was left alone.
    Kept,
}

/// A job to paste into a workflow.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct GateJob {
    /// The workflow's path.
    pub file: String,
    /// The job, as YAML.
    pub job: String,
    /// What would keep it from reporting, so that it must not yet be a required check.
    pub caveat: Option<String>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct SetUpFault {
    /// The workflow's or the config's path.
    pub file: String,
    /// What is wrong.
    pub message: String,
    /// What to do.
    pub remedy: String,
}
