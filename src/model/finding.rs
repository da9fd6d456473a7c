//! One problem as one job shows it, or one fault in a workflow file.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use super::{Action, Category, Confidence, Fingerprint, Folder, Job, Location, Masked, ProblemKind, RepoPath, TestId};

#[derive(Clone, Debug, Default)]
pub struct Finding {
    pub fingerprint: Fingerprint,
    /// Where it stands among its job's problems, from 0.
    pub rank: usize,
    pub kind: ProblemKind,
    pub test: Option<TestId>,
    /// Its package's name, where a runner gives that and not its folder.
    pub package: Option<String>,
    /// The package or project that it came from.
    pub folder: Option<RepoPath>,
    /// Where its tool ran.
    pub cwd: Folder,
    /// The linter whose pattern or layout it has.
    pub linter: Option<String>,
    pub title: String,
    pub category: Category,
    pub nature: Nature,
    pub confidence: Confidence,
    pub basis: Basis,
    pub pattern: Option<String>,
    /// Why this is taken for the cause.
    pub reason: String,
    /// The next step.
    pub advice: String,
    /// A known issue that the pattern links to.
    pub issue: Option<String>,
    /// The text that identifies the cause, before masking. Often the message alone; with the line that
    /// completes it where the message says too little.
    pub signature: String,
    /// The host that a network fault names.
    pub host: Option<String>,
    /// The lines of the log that it accounts for.
    pub passage: Vec<RangeInclusive<u64>>,
    /// Its job lacks what another job was to make.
    pub follows_job: bool,
    /// It was found only by checking an excuse: no problem of its job accounts for its lines.
    pub is_leftover: bool,
    /// A command that shows this problem alone.
    pub reproduce: Option<String>,
    /// A command that fixes it, such as a formatter's. Problems that one run fixes have the same command.
    pub fix_command: Option<String>,
    /// How it ran out of time, if it did and the log tells.
    pub stall: Option<super::Stall>,
    pub failure: Failure,
}

/// What the log alone says of whether a problem would come back.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Nature {
    /// A pattern knows it for a fault outside the job that tends to clear, and nothing speaks against that.
    Transient,
    Lasting,
    /// Faults of its kind go either way.
    #[default]
    Open,
    Doubtful(Doubt),
    /// There is nothing to fix or to retry.
    Harmless,
}

impl Nature {
    /// That of a fault for which a pattern gives this action.
    pub fn stated(action: Action) -> Self {
        match action {
            Action::Fix => Self::Lasting,
            Action::Investigate => Self::Open,
            Action::Retry => Self::Transient,
            Action::Ignore => Self::Harmless,
        }
    }

    /// A category alone never shows that a fault is transient.
    pub fn usual(category: Category) -> Self {
        Some(Self::stated(category.usual_action())).filter(|&it| it != Self::Transient).unwrap_or(Self::Open)
    }

    pub fn doubt(self) -> Option<Doubt> {
        if let Self::Doubtful(doubt) = self { Some(doubt) } else { None }
    }
}

/// Why the evidence does not settle whether to retry or to fix.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Doubt {
    /// No line says why the job ended as it did.
    NoCause,
    /// The line is the likeliest, but does not read as an error.
    OnlyAGuess,
    /// No pattern knows the line, and it does not say what is wrong.
    Unrecognised,
    /// No pattern knows the line, but it speaks of the network.
    MayBeNetwork,
    AfterLastingFault,
    OwnAddress,
    MalformedHost,
    HealthCheck,
    NetworkOff,
    Outlived,
    TestsFailed,
    UnlistedStep,
    MayLackMemory,
}

impl Doubt {
    /// Both readings, and how to tell them apart.
    pub fn advice(self) -> &'static str {
        match self {
            Self::NoCause | Self::OnlyAGuess => "",
            Self::Unrecognised => {
                "This message is not one that ci-triage knows. It may be a brief outage or a wrong setting: \
                 an outage passes on a retry, and a wrong setting comes back."
            }
            Self::MayBeNetwork => {
                "A request failed, and the log does not say whether that will last. If the address and the version \
                 are right and have not changed, retry once; if it comes back, it is no outage."
            }
            Self::MalformedHost => "Check how the address is put together: a variable may be unset, or lack quotes.",
            Self::MayLackMemory => {
                "A hosted runner that stops in a build or in tests has often run out of memory. Re-run the job once: \
                 if it stops there again, run less at a time, or choose a larger runner."
            }
            _ => "If the error is an outage, a retry clears it. If it comes back, look for a fault in the job itself.",
        }
    }

    /// Why a line that reads as a transient fault may be none.
    pub fn grounds(self) -> Option<&'static str> {
        Some(match self {
            Self::NoCause | Self::OnlyAGuess | Self::Unrecognised | Self::MayBeNetwork => return None,
            Self::AfterLastingFault => "The step had already reported a fault that a retry will not fix.",
            Self::MayLackMemory => "A hosted runner also stops like this when it runs out of memory.",
            Self::MalformedHost => "The host's name looks like a mistake, so this is no outage.",
            Self::OwnAddress => "The address belongs to the job itself, so this is no outage.",
            Self::HealthCheck => "The step checks that a service is up, so the fault may lie in what was deployed.",
            Self::NetworkOff => "The step turns the network off.",
            Self::Outlived => "The step seems to have outlived this error, so something else may have failed it.",
            Self::TestsFailed => "Tests failed, and this error does not show that an outage failed them.",
            Self::UnlistedStep => "The log shows a step that GitHub does not list, so a script may have printed it.",
        })
    }
}

/// What a finding rests on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Basis {
    /// Text that says what went wrong.
    Cause,
    /// Only a generic symptom, such as an exit code, or nothing: it never proves two failures the same.
    #[default]
    Symptom,
    /// The job only reports on other jobs' results.
    Gate,
    /// The job was cancelled with no reason of its own: fail-fast, concurrency or a person.
    Cancellation,
    /// The step failed only because an earlier one of its job had.
    Aftermath,
}

impl Basis {
    /// Whether it only follows from another failure, or from a cancellation.
    pub fn is_knock_on(self) -> bool {
        matches!(self, Self::Gate | Self::Cancellation | Self::Aftermath)
    }
}

impl Finding {
    pub fn is_transient(&self) -> bool {
        self.nature == Nature::Transient
    }

    /// Whether it is a network fault, or may be one.
    pub fn is_network(&self) -> bool {
        self.category == Category::Network || self.nature == Nature::Doubtful(Doubt::MayBeNetwork)
    }

    /// Whether the values in its message are what went wrong. An outside fault's differ only in which request, machine or
    /// file was hit.
    pub fn has_telling_values(&self) -> bool {
        !self.is_transient() && !self.is_network() && !matches!(self.category, Category::Runner | Category::Resource)
    }

    /// Whether it lies in the project's files. An outage or a missing package is the same whichever file meets it.
    pub fn is_in_source(&self) -> bool {
        matches!(self.category, Category::Build | Category::Lint | Category::Test | Category::Script)
    }

    pub fn is_workflow_fault(&self) -> bool {
        self.failure.in_workflow_file
    }
}

/// How much of a job's failure could be read. Only a job that was read whole can be excused.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Completeness {
    #[default]
    Whole,
    /// It has this many more problems than are listed.
    Unlisted(u64),
    AnnotationsOnly,
    /// The log stops inside a step.
    Cut,
    /// A failed step has more alarming lines than are kept.
    Overflowed,
}

impl Completeness {
    pub fn unlisted(self) -> u64 {
        if let Self::Unlisted(count) = self { count } else { 0 }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Failure {
    pub job: Masked,
    pub step: Option<Masked>,
    pub workflow: Option<Masked>,
    pub file: Option<Masked>,
    pub line: Option<u64>,
    pub message: Masked,
    pub excerpt: Vec<ExcerptLine>,
    pub tests: Vec<TestId>,
    pub completeness: Completeness,
    pub url: Option<String>,
    /// What the failed step ran.
    pub command: Option<String>,
    pub location: Option<Location>,
    /// For a fault in a workflow file: what to write, and the edit as unified hunks where it is mechanical.
    pub fix: Option<String>,
    pub diff: Option<String>,
    pub snippet: Option<Snippet>,
    /// More of the log around the cause than the excerpt holds, for the view of one cluster in full.
    pub context: Vec<ExcerptLine>,
    pub step_link: Option<StepLink>,
    pub exit_code: Option<i64>,
    /// The step's closing summary and last lines. Only a step's first problem has them.
    pub closing: Vec<ExcerptLine>,
    /// The step's other lines that tell of a failure, each form once and the most telling first. Likewise.
    pub notable: Vec<ExcerptLine>,
    /// The run and job on GitHub.
    pub run_id: Option<u64>,
    pub job_id: Option<u64>,
    /// Tells the job from every other in the report, whatever its name.
    pub job_index: usize,
    /// Another app's check, so `url` leads to no log.
    pub is_check: bool,
    /// It is a fault in a workflow's text, not a job that failed.
    pub in_workflow_file: bool,
}

impl Failure {
    /// Ids are only sure to be unique within a repository.
    pub fn is_of(&self, job: &Job) -> bool {
        self.job_id == job.id && self.url == job.url
    }
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct ExcerptLine {
    /// Its number, from 1.
    pub line: u64,
    /// The line, cleaned and masked.
    pub text: String,
}

/// Where a line is on its job's page: `#step:{number}:{line}`.
#[derive(Clone, Copy, Debug)]
pub struct StepLink {
    pub number: u32,
    /// Counted from 1 within the step; 1 where the step's first line is in doubt.
    pub line: u64,
}

/// The lines of a workflow file around a fault.
#[derive(Clone, Debug)]
pub struct Snippet {
    pub lines: Vec<ExcerptLine>,
    pub fault: Mark,
    /// Another place that takes part, such as the first of two duplicates.
    pub related: Option<Mark>,
}

/// A part of one of a snippet's lines.
#[derive(Clone, Debug)]
pub struct Mark {
    pub line: u64,
    pub bytes: std::ops::Range<usize>,
    pub label: String,
}

/// Worth knowing, but it failed nothing.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Warning {
    pub message: Masked,
    pub job: Option<Masked>,
    pub file: Option<Masked>,
    pub line: Option<u64>,
    /// The test that failed and then passed within the job.
    pub test: Option<TestId>,
}
