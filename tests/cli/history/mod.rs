//! History against a GitHub on loopback: the store, origins, and the release digest.

mod backtest;
mod browser;
mod changes;
mod commits;
mod decision;
mod excuses;
mod flaky;
mod formats;
mod month;
mod origins;
mod rulings;
mod store;
mod sync;
mod time;
mod waivers;

use serde_json::{Value, json};

use crate::server::{Job, REPO, Reply, Scenario, Server, sha};
use crate::support::Sandbox;

const DIGEST: [&str; 5] = ["digest", "--repo", REPO, "--branch", "main"];
const API: &str = "^GET /repos/";
const LOGS: &str = "/logs$";
/// Where a sandbox's store is, unless `--db` moves it.
const STORE: &str = ".data/ci-triage/history.db";

#[track_caller]
fn digest(sandbox: &Sandbox) -> Value {
    sandbox.json(&DIGEST)
}

#[track_caller]
fn printed(sandbox: &Sandbox, format: &str) -> String {
    let outcome = sandbox.run(&[&DIGEST[..], &["--format", format]].concat());
    assert!(outcome.code == 0 && outcome.stderr.lines().all(|line| line.starts_with("Reading ")), "{}", outcome.stderr);
    outcome.stdout
}

/// A job in which pytest reports these tests, each with its error.
fn failing_tests(name: &str, tests: &[(&str, &str)]) -> Job {
    let lines: String = tests.iter().map(|(test, error)| format!("FAILED tests/{test} - {error}\n")).collect();
    let rule = "=".repeat(12);
    let tally = format!("{} failed, 412 passed in 61.20s", tests.len());
    Job::failed(name, &format!("{rule} short test summary info {rule}\n{lines}{rule} {tally} {rule}"))
}

const UPLOAD: (&str, &str) = ("test_upload.py::test_resume", "AssertionError: assert 4096 == 8192");
const PARSER: (&str, &str) = ("test_parser.py::test_empty", "KeyError: 'sections'");

const RING: &str = "src/ring.c:41:9: error: 'capacity' undeclared (first use in this function)";
const LID: &str = "src/lid.c:7:1: error: unknown type name 'seal'";

fn compiling(name: &str, errors: &[&str]) -> Job {
    Job::failed(name, &errors.join("\n"))
}

fn skipping_its_step(name: &str) -> Job {
    Job { steps: vec![("Run ./ci.sh".to_owned(), "skipped")], ..Job::passed(name) }
}

/// Gives every pull request these files.
fn changing(scenario: Scenario, paths: &[&str]) -> Scenario {
    let files: Value = paths.iter().map(|path| json!({ "filename": path })).collect();
    scenario.route("/files$", move |_, _| Some(Reply::json(200, &files)))
}

/// The config that waives all that blocks a digest, as the digest words it.
fn waivers_for(digest: &Value) -> String {
    let stanza = |it: &Value| {
        let (fingerprint, message) = (&it["fingerprint"], &it["message"]);
        format!(
            "[[waiver]]\nfingerprint = {fingerprint}\nmessage = {message}\nreason = 'Not shipped yet'\nexpires = 2999-01-01\n"
        )
    };
    items(&digest["clusters"]).iter().flat_map(|it| it["needed_waivers"].as_array()).flatten().map(stanza).collect()
}

/// Opens a job's log as the runner does, naming its image and the commit of an action.
fn on_image(job: Job, version: &str, action_commit: u64) -> Job {
    let set_up = format!(
        "Current runner version: '2.322.0'\n##[group]Runner Image\nImage: ubuntu-24.04\nVersion: {version}\n\
         ##[endgroup]\nDownload action repository 'actions/setup-python@v5' (SHA:{})\nComplete job name: {}",
        sha(action_commit),
        job.name
    );
    let set_up: String = set_up.lines().map(|line| format!("2025-03-01T00:00:00.0000000Z {line}\n")).collect();
    Job { log: job.log.map(|log| set_up + &log), ..job }
}

/// Answers every comparison with this merge base and these commits.
fn comparing(scenario: Scenario, merge_base: u64, commits: &[(u64, &str)]) -> Scenario {
    let commit = |&(number, message): &(u64, &str)| json!({ "sha": sha(number), "commit": { "message": message, "author": { "name": "@ann" } } });
    let answer = json!({
        "merge_base_commit": { "sha": sha(merge_base) },
        "total_commits": commits.len(),
        "commits": commits.iter().map(commit).collect::<Value>(),
    });
    scenario.route("/compare/", move |_, _| Some(Reply::json(200, &answer)))
}

/// What some work gives, and how many requests of one kind it takes.
fn counting<T>(server: &Server, pattern: &str, work: impl FnOnce() -> T) -> (T, usize) {
    let before = server.requests(pattern).len();
    (work(), server.requests(pattern).len() - before)
}

fn items(list: &Value) -> &[Value] {
    list.as_array().unwrap_or_else(|| panic!("{list} is no list"))
}

/// The values at some JSON pointers, joined by spaces, for each item of a list.
fn rows(list: &Value, pointers: &[&str]) -> Vec<String> {
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let cell = |item: &Value, pointer| text(item.pointer(pointer).unwrap_or(&Value::Null));
    items(list).iter().map(|item| pointers.iter().map(|it| cell(item, it)).collect::<Vec<_>>().join(" ")).collect()
}

/// A digest without the parts that depend on the clock.
fn timeless(mut digest: Value) -> Value {
    digest["generated_at"].take();
    for cluster in digest["clusters"].as_array_mut().unwrap() {
        cluster["age_days"].take();
    }
    digest
}

#[track_caller]
fn assert_has(text: impl ToString, parts: &[&str]) {
    let text = text.to_string();
    for part in parts {
        assert!(text.contains(part), "no {part:?} in:\n{text}");
    }
}
