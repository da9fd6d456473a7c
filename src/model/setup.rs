//! What `init` wrote, and what it found.

use serde::Serialize;

/// Stands for the action until the user names it.
pub const UNNAMED_ACTION: &str = "OWNER/ci-triage@main";

#[derive(Default, Serialize)]
pub struct SetUp {
    pub action: String,
    /// The names of the workflows that check pull requests.
    pub workflows: Vec<String>,
    pub retries: bool,
    pub files: Vec<WrittenFile>,
    pub gates: Vec<GateJob>,
    pub faults: Vec<SetUpFault>,
}

#[derive(Serialize)]
pub struct WrittenFile {
    pub path: String,
    pub change: FileChange,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum FileChange {
    Created,
    Updated,
    Unchanged,
    /// Someone wrote or edited it.
    Kept,
}

/// A job to paste into a workflow.
#[derive(Serialize)]
pub struct GateJob {
    pub file: String,
    pub job: String,
}

#[derive(Debug, Serialize)]
pub struct SetUpFault {
    pub file: String,
    pub message: String,
    pub remedy: String,
}
