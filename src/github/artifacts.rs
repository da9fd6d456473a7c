//! Lists and downloads a run's artifacts.

use std::collections::HashSet;
use std::ops::ControlFlow;

use jiff::Timestamp;
use serde::Deserialize;

use super::transport::Response;
use super::{GitHub, Result, Route};
use crate::model::RunInfo;

/// More than this are worth the requests only to find one that is known to be there.
const MOST_LISTED: usize = 300;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Artifact {
    pub id: u64,
    pub name: String,
    pub size_in_bytes: u64,
    pub expired: bool,
    pub created_at: Option<Timestamp>,
}

#[derive(Deserialize)]
struct Page {
    artifacts: Vec<Artifact>,
}

impl GitHub {
    /// `sought` are the ids that the jobs' logs give.
    pub fn artifacts(&self, run: &RunInfo, sought: impl Iterator<Item = u64>) -> Result<Vec<Artifact>> {
        let (route, mut all) = (Route::repo(&run.repo, format!("actions/runs/{}/artifacts", run.id)), Vec::new());
        let mut sought: HashSet<u64> = sought.collect();
        let take = |page: Page| {
            page.artifacts.iter().for_each(|artifact| _ = sought.remove(&artifact.id));
            all.extend(page.artifacts);
            if all.len() < MOST_LISTED || !sought.is_empty() && self.can_spare_requests() {
                ControlFlow::Continue(())
            } else {
                ControlFlow::Break(())
            }
        };
        self.runtime.block_on(self.client.pages(&route, take))?;
        Ok(all)
    }

    /// Its bytes, up to the limit on any one answer, whatever size the list gave.
    pub fn artifact(&self, repo: &str, id: u64) -> Result<Vec<u8>> {
        let route = Route::repo(repo, format!("actions/artifacts/{id}/zip"));
        self.runtime.block_on(self.client.download(&route, async |mut response: Response| response.bytes().await))
    }
}
