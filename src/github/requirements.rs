//! Reads what a branch's protection and rulesets require before a merge.

use serde_json::Value;

use super::{Error, GitHub, Result, Route};
use crate::model::Masked;

/// The id of the Actions app on github.com.
pub const ACTIONS_APP: u64 = 15368;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Requirement {
    /// A job, a check run or a commit status. With an `app`, only that one's will do.
    Check { name: Masked, app: Option<u64> },
    /// By its path, which may be in another repository.
    Workflow(Masked),
    /// The results of a code scanning tool.
    Scan(Masked),
}

impl GitHub {
    /// A server or a plan that has no rulesets refuses to list them, and then there are none.
    pub fn requirements(&self, repo: &str, branch: &str) -> Result<Vec<Requirement>> {
        let branch_itself: Value = match self.get(&Route::repo(repo, format!("branches/{branch}"))) {
            Err(Error::NotFound { .. }) => Value::Null,
            answer => answer?,
        };
        let rules: Vec<Value> = match self.list(&Route::repo(repo, format!("rules/branches/{branch}"))) {
            Err(Error::NotFound { .. } | Error::Forbidden { .. }) => Vec::new(),
            answer => answer?,
        };
        let protected = &branch_itself["protection"]["required_status_checks"];
        let ruled = |key: &'static str| rules.iter().flat_map(move |rule| items(&rule["parameters"][key]));
        let checks = items(&protected["contexts"]).chain(items(&protected["checks"]));
        let mut all: Vec<_> = checks.chain(ruled("required_status_checks")).filter_map(check).collect();
        all.extend(ruled("workflows").filter_map(|it| Some(Requirement::Workflow(it["path"].as_str()?.into()))));
        all.extend(ruled("code_scanning_tools").filter_map(|it| Some(Requirement::Scan(it["tool"].as_str()?.into()))));
        all.sort();
        all.dedup();
        Ok(all)
    }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// An id of -1 stands for any app.
fn check(entry: &Value) -> Option<Requirement> {
    let name = entry.as_str().or(entry["context"].as_str())?.into();
    Some(Requirement::Check { name, app: entry["app_id"].as_u64().or(entry["integration_id"].as_u64()) })
}
