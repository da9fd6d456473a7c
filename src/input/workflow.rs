//! A local workflow, with the local workflows that it calls when it sits in a checkout.

use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::text::Text;
use crate::model::{CalledWorkflow, Gap, Run, WORKFLOWS_FOLDER, WorkflowFile};
use crate::workflow::{Calls, is_action_metadata};

pub fn run(text: String, name: &str) -> anyhow::Result<Run> {
    let checkout = checkout_of(Path::new(name));
    // GitHub takes every YAML file in the workflows folder for a workflow, so there it is a fault to report.
    anyhow::ensure!(
        checkout.is_some() || !is_action_metadata(&text),
        "it is an action's metadata, not a workflow; name a workflow that uses the action, or the log of a run"
    );
    let (called, gaps) = checkout.map(|checkout| local_calls(&text, &checkout)).unwrap_or_default();
    Ok(Run { workflow_files: vec![WorkflowFile { path: name.to_owned(), text, called }], gaps, ..Run::default() })
}

pub fn is_workflows_folder(folder: &Path) -> bool {
    fs::canonicalize(folder).is_ok_and(|folder| folder.ends_with(WORKFLOWS_FOLDER))
}

/// The folder that holds `.github`, for a file directly in `.github/workflows`.
fn checkout_of(file: &Path) -> Option<PathBuf> {
    let file = fs::canonicalize(file).ok()?;
    let folder = file.parent().filter(|folder| is_workflows_folder(folder))?;
    Some(folder.parent()?.parent()?.to_owned())
}

fn local_calls(text: &str, checkout: &Path) -> (Vec<CalledWorkflow>, Vec<Gap>) {
    let (mut calls, mut called, mut gaps) = (Calls::of(text), Vec::new(), Vec::new());
    while let Some(call) = calls.find(|call| call.remote.is_none()) {
        match read(checkout, &call.path) {
            Ok(text) => {
                calls.follow(&call, text.as_deref().unwrap_or_default());
                called.push(CalledWorkflow { uses: call.uses, text });
            }
            Err(error) => gaps.push(Gap::new(call.uses, format!("Not read: {error:#}."))),
        }
    }
    (called, gaps)
}

/// `None` when there is no such file. A link is not followed: a stranger's checkout could point it anywhere.
fn read(checkout: &Path, path: &str) -> anyhow::Result<Option<String>> {
    let path = checkout.join(path);
    match path.symlink_metadata() {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        metadata => anyhow::ensure!(metadata?.is_file(), "it is not a plain file"),
    }
    let is_inside = fs::canonicalize(&path)?.starts_with(checkout.join(".github").join("workflows"));
    anyhow::ensure!(is_inside, "it is not in the workflows folder");
    Ok(Some(Text::open(File::open(path)?)?.whole()?))
}
