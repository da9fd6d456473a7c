//! Reads and writes GitHub. The only async module: everything that it exports blocks.

mod annotations;
mod artifacts;
mod checks;
mod client;
mod comments;
mod error;
mod fetch;
mod gaps;
mod held;
mod issues;
mod limits;
mod logs;
mod oversight;
mod past;
mod progress;
mod pulls;
mod requirements;
mod reruns;
mod route;
mod runs;
mod target;
mod transport;
mod wire;
mod workflow_files;
mod workflow_names;

use std::cell::RefCell;
use std::collections::HashMap;

use http::Method;
use serde::de::DeserializeOwned;
use tokio::runtime::{Builder, Runtime};
use url::Url;

use crate::clock::Clock;
use crate::redact::{Known, Masked};
pub use artifacts::Artifact;
pub use checks::{Check, CheckList, Reported};
use client::Client;
pub use error::{Error, Result};
pub use fetch::{Fetcher, JobCache, NoCache};
pub use held::HeldLogs;
pub use issues::{IssueFilter, IssueList};
pub use oversight::Oversight;
pub use pulls::{Mergeable, Pull};
pub use requirements::{ACTIONS_APP, Requirement};
use route::Route;
pub use runs::{RESULT_CAP, RunFilter, RunList};
pub use target::{Site, Subject, Target, is_repo};

/// The last requests of an hour's quota, which are kept for a comment or a re-run rather than spent on logs.
const RESERVE: usize = 15;

/// Where requests go, and as whom.
pub struct Access {
    pub api: Url,
    pub token: Token,
}

pub enum Token {
    Given(String),
    /// With the remedy that errors should name.
    Missing(String),
}

/// A connection to one API. Reads are retried; a write is sent once.
pub struct GitHub {
    client: Client,
    runtime: Runtime,
    /// By repository, then by workflow id.
    workflow_names: RefCell<HashMap<String, HashMap<u64, Masked>>>,
    /// The values that were masked in each log that was read, by repository and job. They are never stored.
    secrets: RefCell<HashMap<(String, u64), Known>>,
}

impl GitHub {
    /// Whether the quota has room for more than a comment or a re-run.
    pub fn can_spare_requests(&self) -> bool {
        !self.client.is_on_reserve()
    }

    /// `notify` is told of long waits. Nothing is sent yet.
    pub fn new(access: Access, clock: Clock, oversight: Oversight, notify: fn(&str)) -> Result<Self> {
        let runtime = Builder::new_current_thread().enable_all().build().map_err(|error| Error::setup(&error))?;
        let (workflow_names, secrets) = Default::default();
        Ok(Self { client: Client::new(access, clock, oversight, notify)?, runtime, workflow_names, secrets })
    }

    pub fn clock(&self) -> &Clock {
        &self.client.clock
    }

    /// How many requests have gone to the API, and so count against the quota.
    pub fn requests(&self) -> usize {
        self.client.requests()
    }

    /// How much of the hour's quota is left, if GitHub has said.
    pub fn quota(&self) -> Option<usize> {
        self.client.quota()
    }

    /// Whether what is left of the quota is needed for more than details.
    pub fn is_on_reserve(&self) -> bool {
        self.client.is_on_reserve()
    }

    /// From now on, a question that was answered is not sent again until something is written or `forget` is called.
    pub fn remember(&self) {
        self.client.remember();
    }

    /// From now on, a question that was answered is sent with the answer's ETag. "Unchanged" costs no quota.
    pub fn revalidate(&self) {
        self.client.revalidate();
    }

    pub fn forget(&self) {
        self.client.forget();
    }

    /// The API's host, with its port if that is not the usual one.
    pub fn host(&self) -> String {
        self.client.host()
    }

    fn get<T: DeserializeOwned>(&self, route: &Route) -> Result<T> {
        self.runtime.block_on(self.client.get(route))
    }

    /// Every item of a list that comes as a bare array on each page.
    fn list<T: DeserializeOwned>(&self, route: &Route) -> Result<Vec<T>> {
        self.runtime.block_on(self.client.list(route))
    }

    /// Sends a write once. After an error that `is_transient`, it may have taken effect: read before repeating it.
    fn write<T: DeserializeOwned>(&self, method: Method, route: &Route, body: Option<serde_json::Value>) -> Result<T> {
        self.runtime.block_on(self.client.write(method, route, body))
    }
}
