//! Gives runs their workflow's real name. With `run-name`, a run's `name` is the run's own.

use std::collections::HashMap;
use std::ops::ControlFlow;
use std::path::Path;

use serde::Deserialize;

use super::{GitHub, Route};
use crate::model::{Masked, RunInfo};

#[derive(Deserialize)]
struct WorkflowPage {
    workflows: Vec<Workflow>,
}

#[derive(Deserialize)]
struct Workflow {
    id: u64,
    name: Option<Masked>,
}

impl GitHub {
    /// Lists a repository's workflows at most once. If GitHub will not, the runs keep the names that they came with.
    pub(super) fn name_workflows(&self, repo: &str, runs: &mut [RunInfo]) {
        for run in runs.iter_mut().filter(|run| may_have_run_name(run)) {
            let mut names = self.workflow_names.borrow_mut();
            let names = names.entry(repo.to_owned()).or_insert_with(|| self.list_workflows(repo));
            if let Some(name) = names.get(&run.workflow_id) {
                run.workflow_name.clone_from(name);
            }
        }
    }

    fn list_workflows(&self, repo: &str) -> HashMap<u64, Masked> {
        let mut names = HashMap::new();
        let take = |page: WorkflowPage| {
            let named = |Workflow { id, name }| Some((id, name?));
            names.extend(page.workflows.into_iter().filter_map(named));
            ControlFlow::Continue(())
        };
        let _ = self.runtime.block_on(self.client.pages(&Route::repo(repo, "actions/workflows"), take));
        names
    }
}

/// `run-name` sets the name and the title alike. A name that is the file's own is not worth a request.
fn may_have_run_name(run: &RunInfo) -> bool {
    let stem = Path::new(&run.workflow_path).file_stem().unwrap_or_default();
    run.workflow_name == run.title && !stem.eq_ignore_ascii_case(&*run.workflow_name)
}
