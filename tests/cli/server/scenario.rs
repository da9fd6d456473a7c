//! What the server holds. Fields are public: set any that has no builder with `Run { event, ..Run::new(1, jobs) }`.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::{REPO, Reply, Request};

/// Answers a request, or returns `None` to leave it to the usual routes.
type CustomRoute = Box<dyn FnMut(&mut Scenario, &Request) -> Option<Reply> + Send>;

#[derive(Default)]
pub struct Scenario {
    pub runs: Vec<Run>,
    pub pulls: Vec<Pull>,
    pub comments: Vec<Comment>,
    pub tracker: super::Tracker,
    /// Text by path, the same at every ref.
    pub files: BTreeMap<String, String>,
    /// Text by ref and path, which comes before `files`.
    pub files_at: BTreeMap<(String, String), String>,
    pub checks: Vec<Check>,
    /// The rules of every branch, as GitHub lists them.
    pub rules: Vec<Value>,
    /// Commits by branch. Any other branch stands at its newest push.
    pub heads: BTreeMap<String, String>,
    /// A list that is filtered by branch lacks the runs with a higher id.
    pub indexed_up_to: Option<u64>,
    /// The requests that are left, if they are counted.
    pub quota: Option<usize>,
    pub max_per_page: Option<usize>,
    pub journal: Vec<Request>,
    pub faults: Vec<(String, usize, Fault)>,
    pub routes: Vec<(String, CustomRoute)>,
    pub storage_url: String,
}

#[derive(Clone)]
pub enum Fault {
    /// The request has no effect, and gets this.
    Answer(Reply),
    /// The request takes effect, and the connection closes.
    LoseAnswer,
    CutBody,
    /// The body comes at a byte a second.
    Trickle,
}

impl Scenario {
    pub fn of(runs: impl IntoIterator<Item = Run>) -> Self {
        Self { runs: runs.into_iter().collect(), ..Self::default() }
    }

    pub fn pull(mut self, pull: Pull) -> Self {
        self.pulls.push(pull);
        self
    }

    pub fn file(mut self, path: &str, text: &str) -> Self {
        self.files.insert(path.to_owned(), text.to_owned());
        self
    }

    pub fn check(mut self, check: Check) -> Self {
        self.checks.push(check);
        self
    }

    pub fn requiring(mut self, check: &str) -> Self {
        self.rules.push(json!({ "parameters": { "required_status_checks": [{ "context": check }] } }));
        self
    }

    pub fn max_per_page(self, items: usize) -> Self {
        Self { max_per_page: Some(items), ..self }
    }

    /// Spoils the first `times` requests that match, as in `Request::matches`.
    pub fn fault(mut self, pattern: &str, times: usize, fault: Fault) -> Self {
        self.faults.push((pattern.to_owned(), times, fault));
        self
    }

    pub fn route(
        mut self,
        pattern: &str,
        route: impl FnMut(&mut Scenario, &Request) -> Option<Reply> + Send + 'static,
    ) -> Self {
        self.routes.push((pattern.to_owned(), Box::new(route)));
        self
    }

    /// Ends the jobs that a re-run queued: they pass, unless they are marked `fails_again`.
    pub fn finish_reruns(&mut self) {
        for run in &mut self.runs {
            let [.., previous, latest] = &mut run.attempts[..] else { continue };
            for job in latest.iter_mut().filter(|job| job.conclusion.is_none()) {
                let again = previous.iter().find(|old| old.name == job.name && old.fails_again);
                *job = again.map_or_else(|| Job::passed(&job.name), |old| Job { ran_in: None, ..old.clone() });
            }
        }
    }
}

#[derive(Clone)]
pub struct Run {
    pub id: u64,
    pub workflow: String,
    pub event: &'static str,
    pub branch: String,
    pub sha: String,
    pub head_repo: String,
    pub created_at: Timestamp,
    /// Each attempt's jobs, with those carried over.
    pub attempts: Vec<Vec<Job>>,
    /// In place of the one that the jobs come to.
    pub conclusion: Option<&'static str>,
    pub logs_expired: bool,
    /// Fields to lay over the payload, such as nulls.
    pub overrides: Value,
}

/// A commit id made of a number.
pub fn sha(number: u64) -> String {
    format!("{:c<40}", format!("{number:07}"))
}

impl Run {
    /// A push of commit `sha(id)` to `main`, made `id` minutes after 2025-03-01 began.
    pub fn new(id: u64, jobs: impl IntoIterator<Item = Job>) -> Self {
        let first: Timestamp = "2025-03-01T00:00:00Z".parse().unwrap();
        Self {
            id,
            workflow: "CI".to_owned(),
            event: "push",
            branch: "main".to_owned(),
            sha: sha(id),
            head_repo: REPO.to_owned(),
            created_at: first + SignedDuration::from_mins(id.try_into().unwrap()),
            attempts: vec![jobs.into_iter().collect()],
            conclusion: None,
            logs_expired: false,
            overrides: Value::Null,
        }
    }

    pub fn workflow(self, name: &str) -> Self {
        Self { workflow: name.to_owned(), ..self }
    }

    pub fn at(self, branch: &str, sha: &str) -> Self {
        Self { branch: branch.to_owned(), sha: sha.to_owned(), ..self }
    }

    /// Makes it a run of the pull request's present head.
    pub fn of_pull(self, pull: &Pull) -> Self {
        Self { event: "pull_request", head_repo: pull.head_repo.clone(), ..self.at(&pull.branch, &pull.sha) }
    }

    /// Adds an attempt in which these jobs ran, and into which the others are carried over.
    pub fn rerun(mut self, jobs: impl IntoIterator<Item = Job>) -> Self {
        let (number, jobs) = (self.attempts.len(), jobs.into_iter().collect::<Vec<_>>());
        let kept = self.attempts[number - 1].iter().filter(|old| jobs.iter().all(|job| job.name != old.name));
        let copies: Vec<_> = kept.map(|old| Job { ran_in: old.ran_in.or(Some(number)), ..old.clone() }).collect();
        self.attempts.push([copies, jobs].concat());
        self
    }

    pub fn path(&self) -> String {
        format!(".github/workflows/{}.yml", self.workflow.to_lowercase().replace(' ', "-"))
    }
}

/// The id of a job, by its place in its attempt from 0.
pub fn job_id(run: u64, attempt: usize, index: usize) -> u64 {
    (1 << 40) + run * 1_000_000 + attempt as u64 * 10_000 + index as u64
}

#[derive(Clone, Default)]
pub struct Job {
    pub name: String,
    /// `None` while it is unfinished.
    pub conclusion: Option<&'static str>,
    /// Served as it is; `None` gives 404.
    pub log: Option<String>,
    /// Names and conclusions.
    pub steps: Vec<(String, &'static str)>,
    /// Messages at failure level.
    pub annotations: Vec<String>,
    pub seconds: i64,
    pub fails_again: bool,
    /// For a copy, the attempt in which it ran.
    pub ran_in: Option<usize>,
    pub overrides: Value,
}

impl Job {
    /// A job with no steps and no log.
    pub fn ended(name: &str, conclusion: &'static str) -> Self {
        Self { conclusion: Some(conclusion), seconds: 60, ..Self::unfinished(name) }
    }

    pub fn unfinished(name: &str) -> Self {
        Self { name: name.to_owned(), ..Self::default() }
    }

    /// A job at an environment's gate.
    pub fn waiting(name: &str) -> Self {
        Self { overrides: json!({ "status": "waiting" }), ..Self::unfinished(name) }
    }

    pub fn passed(name: &str) -> Self {
        Self::ended(name, "success").running_step("success", "All is well.")
    }

    /// A job whose one step printed `output` and exited with 1.
    pub fn failed(name: &str, output: &str) -> Self {
        const TRAILER: &str = "Process completed with exit code 1.";
        let job = Self::ended(name, "failure").running_step("failure", &format!("{output}\n##[error]{TRAILER}"));
        Self { annotations: vec![TRAILER.to_owned()], ..job }
    }

    /// A job that lost its connection, and so deserves a retry.
    pub fn flaked(name: &str) -> Self {
        Self::failed(name, "fatal: unable to access 'https://git.example/lib/': Recv failure: Connection reset by peer")
    }

    /// A job that needs a fix, and so fails again when it is re-run.
    pub fn broken(name: &str) -> Self {
        let error =
            "ERROR: Could not find a version that satisfies the requirement sprockets==9.9 (from versions: 1.0)";
        Self { fails_again: true, ..Self::failed(name, error) }
    }

    fn running_step(self, conclusion: &'static str, output: &str) -> Self {
        let text = format!("##[group]Run ./ci.sh\n./ci.sh\nshell: /usr/bin/bash -e {{0}}\n##[endgroup]\n{output}");
        let log = text.lines().map(|line| format!("2025-03-01T00:00:00.0000000Z {line}\n")).collect();
        Self { log: Some(log), steps: vec![("Run ./ci.sh".to_owned(), conclusion)], ..self }
    }
}

#[derive(Clone)]
pub struct Pull {
    pub number: u64,
    pub branch: String,
    pub sha: String,
    pub head_repo: String,
    pub base: String,
    pub base_sha: String,
    pub open: bool,
    pub opened_at: Option<Timestamp>,
    pub title: String,
    pub has_conflict: bool,
}

impl Pull {
    /// An open pull request from `topic` to `main`.
    pub fn new(number: u64, head_sha: &str) -> Self {
        let (branch, head_repo, base) = ("topic".to_owned(), REPO.to_owned(), "main".to_owned());
        Self {
            number,
            branch,
            sha: head_sha.to_owned(),
            head_repo,
            base,
            base_sha: sha(0),
            open: true,
            opened_at: None,
            title: format!("Change {number}"),
            has_conflict: false,
        }
    }

    pub fn by_fork(self) -> Self {
        Self { head_repo: "visitor/widgets".to_owned(), ..self }
    }
}

#[derive(Clone, Debug)]
pub struct Comment {
    pub id: u64,
    pub pull: u64,
    pub author: String,
    pub body: String,
}

/// Another app's check run or, with no app, a commit status.
#[derive(Clone, Debug, Default)]
pub struct Check {
    pub sha: String,
    pub app: Option<&'static str>,
    pub name: &'static str,
    /// `success`, `failure` or `pending`.
    pub state: &'static str,
    pub title: &'static str,
    pub annotations: Vec<String>,
}

impl Check {
    pub fn status(sha: &str, name: &'static str, state: &'static str) -> Self {
        Self {
            sha: sha.to_owned(),
            name,
            state,
            title: "71% of the diff is covered, and 80% is needed",
            ..Self::default()
        }
    }

    pub fn run(sha: &str, name: &'static str, state: &'static str) -> Self {
        Self { app: Some("quality"), ..Self::status(sha, name, state) }
    }
}
