//! Fetches the workflow of a run that never started, since GitHub's API does not say what was wrong with it.

use super::{Client, Error, GitHub, Result, Route};
use crate::decode;
use crate::model::{CalledWorkflow, Gap, RunInfo, WORKFLOWS_FOLDER, WorkflowFile};
use crate::workflow::{Call, Calls};

impl GitHub {
    /// A run's workflow, with those that it calls. Here, no `reference` means the default branch.
    pub fn workflow_file(&self, run: &RunInfo, reference: Option<&str>) -> (Option<WorkflowFile>, Vec<Gap>) {
        self.runtime.block_on(self.client.workflow_file(run, reference))
    }

    pub fn file(&self, repo: &str, path: &str, reference: Option<&str>) -> Result<Vec<u8>> {
        self.runtime.block_on(self.client.raw(&contents(repo, path, reference)))
    }
}

fn contents(repo: &str, path: &str, reference: Option<&str>) -> Route {
    reference.into_iter().fold(Route::repo(repo, format!("contents/{path}")), |route, name| route.query("ref", name))
}

impl Client {
    async fn workflow_file(&self, run: &RunInfo, reference: Option<&str>) -> (Option<WorkflowFile>, Vec<Gap>) {
        let Some((repo, path, reference)) = place_of(run, reference) else {
            let message = "GitHub does not name this run's workflow file. The run's page shows the error.".to_owned();
            return (None, vec![Gap::new(run.label(), message)]);
        };
        let text = match self.file(repo, path, reference).await {
            Ok(text) => text,
            Err(error) => return (None, vec![unread(path, &error)]),
        };
        let (mut calls, mut called, mut gaps) = (Calls::of(&text), Vec::new(), Vec::new());
        while let Some(call) = calls.next() {
            match self.called(&call, repo, reference).await {
                Ok(text) => {
                    calls.follow(&call, text.as_deref().unwrap_or_default());
                    called.push(CalledWorkflow { uses: call.uses, text });
                }
                Err(error) => gaps.push(unread(&call.uses, &error)),
            }
        }
        (Some(WorkflowFile { path: path.to_owned(), text, called }), gaps)
    }

    /// `None` when the file is known not to exist.
    async fn called(&self, call: &Call, home: &str, commit: Option<&str>) -> Result<Option<String>> {
        let (repo, reference) =
            call.remote.as_ref().map_or((home, commit), |remote| (&remote.repo, Some(&remote.reference)));
        match self.file(repo, &call.path, reference).await {
            Err(Error::NotFound { .. }) if repo == home => Ok(None),
            // A private repository answers the same, so this proves nothing unless the repository can be seen.
            Err(Error::NotFound { .. }) => {
                self.get::<serde::de::IgnoredAny>(&Route::repo(repo, "")).await.map(|_| None)
            }
            read => read.map(Some),
        }
    }

    async fn file(&self, repo: &str, path: &str, reference: Option<&str>) -> Result<String> {
        let bytes = self.raw(&contents(repo, path, reference)).await?;
        Ok(decode::whole(&bytes))
    }
}

/// The repository, path and ref of a run's workflow. One that a ruleset requires is `owner/repo/path@ref`.
fn place_of<'a>(run: &'a RunInfo, own: Option<&'a str>) -> Option<(&'a str, &'a str, Option<&'a str>)> {
    // A file that did not parse gives the run its path for a name.
    let stated = [&*run.workflow_path, &*run.workflow_name].into_iter().find(|text| text.contains(WORKFLOWS_FOLDER))?;
    let (place, reference) = stated.split_once('@').unwrap_or((stated, &run.head_sha));
    match place.split_at(place.find(WORKFLOWS_FOLDER)?) {
        ("", path) => Some((&run.repo, path, own)),
        (repo, path) => Some((repo.trim_end_matches('/'), path, Some(reference))),
    }
}

fn unread(source: &str, error: &Error) -> Gap {
    let message = match error {
        _ if error.is_lack_of_permission() => {
            "The workflow file was refused. Give the token `contents: read`.".to_owned()
        }
        other => format!("The workflow file was not read: {other}."),
    };
    Gap::new(source, message)
}
