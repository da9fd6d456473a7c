//! A GitHub on loopback: one repository's API on one port, and its log storage on another.
//!
//! Describe a `Scenario`, `start` it, and run the binary in the server's `sandbox`.

mod api;
mod http;
mod issues;
mod payloads;
mod scenario;

use std::sync::{Arc, Mutex};

pub use http::{Reply, Request};
pub use issues::{Issue, Tracker};
pub use scenario::*;

use crate::support::Sandbox;

pub const REPO: &str = "acme/widgets";
pub const TOKEN: &str = "loopback-token-0123456789";
/// Whom the token's comments are by.
pub const VIEWER: &str = "github-actions[bot]";

pub struct Server {
    scenario: Arc<Mutex<Scenario>>,
    api: http::Listener,
    _storage: http::Listener,
}

impl Scenario {
    pub fn start(self) -> Server {
        let scenario = Arc::new(Mutex::new(self));
        let listen = |on_storage| {
            let scenario = Arc::clone(&scenario);
            http::Listener::start(move |request| scenario.lock().unwrap().answer(Request { on_storage, ..request }))
        };
        let (api, storage) = (listen(false), listen(true));
        scenario.lock().unwrap().storage_url = storage.url();
        Server { scenario, api, _storage: storage }
    }

    /// Serves another repository too. Its runs need ids of their own, and its lists must fit one page.
    pub fn beside(self, repo: &'static str, mut other: Scenario) -> Self {
        self.route(&format!("/repos/{repo}|/blobs/"), move |this, request| {
            other.storage_url.clone_from(&this.storage_url);
            let url = request.url.as_str().replace(repo, REPO).parse().unwrap();
            let reply = other.serve(&Request { url, ..request.clone() });
            let body = String::from_utf8_lossy(&reply.body).replace(REPO, repo).into_bytes();
            (reply.status != 404).then_some(Reply { body, ..reply })
        })
    }

    fn answer(&mut self, request: Request) -> Reply {
        self.journal.push(request.clone());
        let held = request.headers.get("if-none-match").cloned();
        self.count(request).tagged(held.as_deref())
    }

    fn count(&mut self, request: Request) -> Reply {
        let Some(quota) = self.quota.filter(|_| !request.on_storage) else { return self.spoil(request) };
        let left = *self.quota.insert(quota.saturating_sub(1));
        let reply = if quota == 0 { Reply::error(403, "API rate limit exceeded") } else { self.spoil(request) };
        reply
            .header("X-RateLimit-Remaining", left)
            .header("X-RateLimit-Reset", jiff::Timestamp::now().as_second() + 3000)
    }

    fn spoil(&mut self, request: Request) -> Reply {
        let due = self.faults.iter_mut().find(|(pattern, times, _)| *times > 0 && request.matches(pattern));
        let fault = due.map(|(_, times, fault)| {
            *times -= 1;
            fault.clone()
        });
        match fault {
            None => self.serve(&request),
            Some(Fault::Answer(reply)) => reply,
            Some(Fault::LoseAnswer) => {
                self.serve(&request);
                Reply::none()
            }
            Some(Fault::Trickle) => Reply { trickle: true, ..self.serve(&request) },
            Some(Fault::CutBody) => Reply { cut: true, ..self.serve(&request) },
        }
    }

    fn serve(&mut self, request: &Request) -> Reply {
        let mut routes = std::mem::take(&mut self.routes);
        let mut matching = routes.iter_mut().filter(|(pattern, _)| request.matches(pattern));
        let custom = matching.find_map(|(_, route)| route(self, request));
        self.routes = routes;
        custom.unwrap_or_else(|| api::serve(self, request))
    }
}

impl Server {
    pub fn url(&self) -> String {
        self.api.url()
    }

    /// A sandbox whose API address and token are this server's.
    pub fn sandbox(&self) -> Sandbox {
        Sandbox::new().env("GITHUB_API_URL", &self.url()).env("GH_TOKEN", TOKEN)
    }

    /// Reads or changes the scenario while it is served.
    pub fn with<T>(&self, act: impl FnOnce(&mut Scenario) -> T) -> T {
        act(&mut self.scenario.lock().unwrap())
    }

    /// The requests so far that match a pattern, as in `Request::matches`.
    pub fn requests(&self, pattern: &str) -> Vec<Request> {
        self.with(|scenario| scenario.journal.iter().filter(|request| request.matches(pattern)).cloned().collect())
    }
}

/// A run's page, to give to the binary.
pub fn run_url(id: u64) -> String {
    format!("https://github.com/{REPO}/actions/runs/{id}")
}
