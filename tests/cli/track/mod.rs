//! `track` against a GitHub on loopback: which issues it keeps, what they say, and what it survives.

mod content;
mod lifecycle;
mod links;
mod mishaps;

use jiff::SignedDuration;
use serde_json::{Value, json};

use crate::server::{Fault, Issue, Job, REPO, Reply, Run, Scenario, Server, sha};
use crate::support::Outcome;

const TRACK: [&str; 5] = ["track", "--repo", REPO, "--branch", "main"];
const WRITES: &str = "^(POST|PATCH|DELETE) ";
const CREATES: &str = "^POST .*/issues$";
const NOTHING: [&str; 0] = [];

/// A job in which pytest reports these tests.
fn failing(job: &str, tests: &[&str]) -> Job {
    let lines: String = tests.iter().map(|it| format!("FAILED tests/test_cart.py::{it} - KeyError: 'sku'\n")).collect();
    let rule = "=".repeat(12);
    let tally = format!("{} failed, 412 passed in 61.20s", tests.len());
    let job = Job::failed(job, &format!("{rule} short test summary info {rule}\n{lines}{rule} {tally} {rule}"));
    Job {
        log: job.log.map(|log| log.replace("./ci.sh", "pytest")),
        steps: vec![("Run pytest".into(), "failure")],
        ..job
    }
}

fn red(id: u64) -> Run {
    Run::new(id, [failing("test", &["test_total"])])
}

fn green(id: u64) -> Run {
    Run::new(id, [Job::passed("test")])
}

/// It fails `test_pay`, and passes on a re-run.
fn flaked(id: u64) -> Run {
    Run::new(id, [failing("test", &["test_pay"])]).rerun([Job::passed("test")])
}

fn days_later(days: i64, run: Run) -> Run {
    Run { created_at: run.created_at + SignedDuration::from_hours(24 * days), ..run }
}

/// One cause has stood for two runs.
fn broken() -> Scenario {
    Scenario::of([green(1), red(2), red(3)])
}

/// The same, with its issue open.
fn tracked() -> Server {
    let server = broken().start();
    assert_eq!(pass(&server), ["created"]);
    server
}

fn push(server: &Server, runs: impl IntoIterator<Item = Run>) {
    server.with(|scenario| scenario.runs.extend(runs));
}

fn try_pass(server: &Server) -> Outcome {
    server.sandbox().run(&[&TRACK[..], &["--format", "json"]].concat())
}

fn changes(answer: &Value) -> Vec<String> {
    answer["issues"].as_array().unwrap().iter().map(|it| it["change"].as_str().unwrap().to_owned()).collect()
}

/// What a pass with an empty store does to each issue.
#[track_caller]
fn pass(server: &Server) -> Vec<String> {
    changes(&server.sandbox().json(&TRACK))
}

/// As `pass`, for one that must write nothing.
#[track_caller]
fn idle_pass(server: &Server) -> Vec<String> {
    let before = server.requests(WRITES).len();
    let changes = pass(server);
    assert_eq!(server.requests(WRITES).len(), before, "{changes:?}");
    changes
}

fn issues(server: &Server) -> Vec<Issue> {
    server.with(|scenario| scenario.tracker.issues.clone())
}

#[track_caller]
fn the_issue(server: &Server) -> Issue {
    let [issue] = issues(server).try_into().unwrap();
    issue
}

/// A person's edit of the first issue.
fn edit(server: &Server, change: impl FnOnce(&mut Issue)) {
    server.with(|scenario| change(&mut scenario.tracker.issues[0]));
}

fn comments(server: &Server) -> Vec<String> {
    server.with(|scenario| scenario.comments.iter().map(|comment| comment.body.clone()).collect())
}

#[track_caller]
fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no {part:?} in:\n{text}");
    }
}
