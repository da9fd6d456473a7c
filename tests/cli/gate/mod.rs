//! The merge gate, against a GitHub on loopback.

mod afterwards;
mod excuses;
mod property;
mod reading;
mod work;

use serde_json::{Value, json};

use crate::server::{Fault, Job, Pull, REPO, Reply, Run, Scenario, Server, job_id, run_url, sha};
use crate::support::Sandbox;

/// The pull request's run.
pub const RUN: u64 = 100;
const CONFIG: &str = ".github/ci-triage.toml";
const WORKFLOW: &str = ".github/workflows/ci.yml";
const FLAKY: &str = "FAILED tests/test_upload.py::test_resume - AssertionError: assert 'sent' == 'stored'";
const BUG: &str = "FAILED tests/test_parser.py::test_empty - KeyError: 'sections'";
const ALL_PASSED: &str = "============ 40 passed in 6.20s ============";

/// What pytest prints when these of its 40 tests fail.
fn report_of(failures: &[&str]) -> String {
    let (lines, count) = (failures.join("\n"), failures.len());
    let tally = format!("============ {count} failed, {} passed in 6.31s ============", 40 - count);
    format!("============ short test summary info ============\n{lines}\n{tally}")
}

pub fn failing(failures: &[&str]) -> Job {
    Job::failed("test", &report_of(failures))
}

pub fn flaky() -> Job {
    failing(&[FLAKY])
}

pub fn passing() -> Job {
    replacing(Job::passed("test"), "All is well.", ALL_PASSED)
}

/// The job with other words in its log.
fn replacing(job: Job, old: &str, new: &str) -> Job {
    let new = new.replace('\n', "\n2025-03-01T00:00:00.0000000Z ");
    Job { log: job.log.map(|log| log.replace(old, &new)), ..job }
}

fn pull() -> Pull {
    Pull::new(7, &sha(RUN)).by_fork()
}

/// On `main`, `flake` failed once and `pass` was its re-run, and then the latest run. The pull request's run has the gate
/// as its first job, and then `jobs`.
fn history(flake: Job, pass: Job, jobs: impl IntoIterator<Item = Job>) -> Scenario {
    let own = Run::new(RUN, [Job::unfinished("gate")].into_iter().chain(jobs)).of_pull(&pull());
    Scenario::of([Run::new(1, [flake]).rerun([pass.clone()]), Run::new(2, [pass]), own]).pull(pull())
}

pub fn with_jobs(jobs: impl IntoIterator<Item = Job>) -> Scenario {
    history(flaky(), passing(), jobs)
}

fn own_run(scenario: &mut Scenario) -> &mut Run {
    scenario.runs.iter_mut().find(|run| run.id == RUN).unwrap()
}

fn changed(mut scenario: Scenario, change: impl FnOnce(&mut Run)) -> Scenario {
    change(own_run(&mut scenario));
    scenario
}

fn also(mut scenario: Scenario, runs: impl IntoIterator<Item = Run>) -> Scenario {
    scenario.runs.extend(runs);
    scenario
}

fn changing(scenario: Scenario, path: &'static str) -> Scenario {
    scenario.route("/files$", move |_, _| Some(Reply::json(200, &json!([{ "filename": path }]))))
}

fn refusing(scenario: Scenario, pattern: &str, status: u16) -> Scenario {
    scenario.fault(pattern, usize::MAX, Fault::Answer(Reply::error(status, "No")))
}

/// A sandbox that is the gate's own job.
fn inside(server: &Server) -> Sandbox {
    server.sandbox().env("GITHUB_REPOSITORY", REPO).env("GITHUB_RUN_ID", &RUN.to_string()).env("GITHUB_JOB", "gate")
}

/// The JSON, whose decision the exit code must agree with.
#[track_caller]
fn ask(sandbox: &Sandbox, options: &[&str]) -> Value {
    let outcome = sandbox.run(&[&["gate", "--format", "json"], options].concat());
    let answer = outcome.json();
    assert_eq!(outcome.code == 0, answer["decision"] == "pass", "{answer:#}");
    answer
}

#[track_caller]
fn gate(scenario: Scenario) -> Value {
    ask(&inside(&scenario.start()), &[])
}

#[track_caller]
fn assert_passes(answer: &Value, excuses: &[&str]) {
    let found: Vec<&Value> = answer["problems"].as_array().unwrap().iter().map(|it| &it["excused_by"]).collect();
    assert!(answer["decision"] == "pass" && found == excuses, "{answer:#}");
}

/// `words` must be among the grounds that it gives.
#[track_caller]
fn assert_blocks(answer: &Value, words: &str) {
    let each = |list: &str| answer[list].as_array().unwrap().iter();
    let problems = each("problems").filter(|it| it["excused_by"].is_null()).flat_map(|it| [&it["title"], &it["why"]]);
    let mut grounds = problems.chain(each("obstacles").chain(each("gaps")).map(|it| &it["message"]));
    let is_said = grounds.any(|it| it.as_str().unwrap().contains(words));
    assert!(answer["decision"] == "block" && is_said, "no {words:?} in {answer:#}");
}

/// The config that waives a job's one problem. `more` are further keys.
fn waiver_of(job: Job, more: &str) -> String {
    let answer = gate(with_jobs([job]));
    let (fingerprint, message) = (&answer["problems"][0]["fingerprint"], &answer["problems"][0]["message"]);
    format!(
        "[[waiver]]\nfingerprint = {fingerprint}\nmessage = {message}\nreason = 'The parser is being replaced'\n{more}\n"
    )
}

const FOR_MERGES: &str = "expires = 2999-01-01\napplies_to = ['merges']";
