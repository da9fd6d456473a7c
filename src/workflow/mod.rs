//! Turns a workflow file into findings.

mod action;
mod calls;
mod checks;
mod condition;
mod directory;
mod examine;
mod expression;
mod fault;
mod filter;
mod finding;
mod library;
mod line;
mod needs;
mod paste;
mod rejection;
mod remark;
mod schema;
pub mod setup;
mod syntax;
mod text;
mod time_limit;
mod trigger;
mod unstarted;
mod wording;
mod yaml;

pub use action::is_action_metadata;
pub use calls::{Call, Calls};
pub use condition::{Runs, when_job_runs};
pub use directory::{Directory, working_directory};
pub use needs::Needs;
pub use paste::looks_like_workflow;
pub use rejection::stated_faults;
pub use time_limit::time_limit;
pub use trigger::{OnPush, on_push};
pub use unstarted::unstarted;

use crate::model::{Confidence, ExcerptLine, Failure, Finding, Warning, WorkflowFile};
use library::{Library, Shelf};
use remark::Remark;

/// GitHub's limit for one file.
const MAX_BYTES: usize = 500 << 10;

#[derive(Debug, Default)]
pub struct Diagnosis {
    /// One for each fault that makes GitHub reject the file.
    pub findings: Vec<Finding>,
    pub warnings: Vec<Warning>,
}

/// Checks a workflow and those that it calls. A fault in a called one is reported in that file.
pub fn diagnose(file: &WorkflowFile, accepted_keys: &[String]) -> Diagnosis {
    let shelf = Shelf::new(&file.called, accepted_keys);
    let mut diagnosis = diagnose_text(&file.path, &file.text, !is_yaml_name(&file.path), &shelf.seen_from(None));
    for called in &file.called {
        let path = path_of_called(&file.path, &called.uses);
        if let Some(text) = called.text.as_ref().filter(|_| path != file.path) {
            diagnosis.findings.extend(diagnose_text(&path, text, false, &shelf.seen_from(Some(&called.uses))).findings);
        }
    }
    diagnosis
}

/// In a file that GitHub would read, a title above the workflow is a fault like any other.
fn is_yaml_name(path: &str) -> bool {
    path.rsplit_once('.')
        .is_some_and(|(_, ending)| ["yml", "yaml"].iter().any(|yaml| ending.eq_ignore_ascii_case(yaml)))
}

/// A local call names a file beside its caller.
fn path_of_called(caller: &str, uses: &str) -> String {
    let folder = caller.rfind(['/', '\\']).map_or("", |slash| &caller[..=slash]);
    uses.strip_prefix("./.github/workflows/").map_or_else(|| uses.to_owned(), |name| format!("{folder}{name}"))
}

fn diagnose_text(path: &str, text: &str, may_be_paste: bool, library: &Library) -> Diagnosis {
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    let is_paste = may_be_paste || paste::is_table(&text);
    let remarks = if is_paste { paste::examine_paste(&text, library) } else { examine::examine(&text, library) };
    let (doubts, faults): (Vec<_>, Vec<_>) = remarks.into_iter().partition(|remark| remark.tolerated);
    Diagnosis {
        findings: faults.into_iter().map(|remark| finding(path, &text, remark)).collect(),
        warnings: doubts.into_iter().map(|remark| warning(path, &remark)).collect(),
    }
}

fn finding(path: &str, text: &str, remark: Remark) -> Finding {
    // The snippet may show a paste rebuilt, or an earlier slip mended; the excerpt is the input's own lines.
    let lines: Vec<&str> =
        text.lines().take(remark.snippet.lines.last().map_or(0, |last| last.line as usize)).collect();
    let own = |shown: &ExcerptLine| (shown.line, *lines.get(shown.line as usize - 1).unwrap_or(&""));
    let failure = Failure {
        job: path.rsplit(['/', '\\']).next().filter(|_| !path.contains('@')).unwrap_or(path).into(),
        file: Some(path.into()),
        line: Some(remark.line as u64),
        message: remark.message,
        excerpt: remark::excerpt(remark.snippet.lines.iter().map(own)),
        fix: Some(remark.fix.into()),
        diff: remark.diff,
        snippet: Some(remark.snippet),
        ..Failure::default()
    };
    let certain = finding::of_fault(failure, remark.reason.into());
    if !remark.guessed {
        return certain;
    }
    // Apart from certain faults of the same wording, whose cluster would hide the doubt.
    Finding { confidence: Confidence::Medium, signature: format!("perhaps {}", certain.signature), ..certain }
}

fn warning(path: &str, remark: &Remark) -> Warning {
    let doubt = if remark.guessed { &remark.reason } else { "GitHub very likely accepts the file all the same." };
    Warning {
        test: None,
        message: format!("{}. {doubt} {}", remark.message, remark.fix).into(),
        job: None,
        file: Some(path.into()),
        line: Some(remark.line as u64),
    }
}
