//! Jobs that get slower, near their limit or run fewer tests, and what time-outs cost.

use serde_json::json;

use super::{LOGS, assert_has, counting, digest, printed, rows};
use crate::server::{Job, Run, Scenario};
use crate::stalls::{at, timed_log};

const WORKFLOW: &str = "on: push\njobs:\n  e2e:\n    timeout-minutes: 30\n    steps: [{ run: ./ci.sh }]\n";

fn taking(name: &str, seconds: u64) -> Job {
    Job { seconds: seconds.try_into().unwrap(), ..Job::passed(name) }
}

fn timed_out(last_output: (i64, String)) -> Job {
    Job {
        seconds: 1805,
        log: Some(timed_log([last_output, at(1801, "##[error]The operation was canceled.")])),
        annotations: vec!["The job has exceeded the maximum execution time of 30m0s".to_owned()],
        ..Job::ended("e2e", "cancelled")
    }
}

/// Up to 30% either way, and the same in every run of the test.
fn noisy(seconds: u64, id: u64) -> u64 {
    seconds * (70 + id * 7919 % 61) / 100
}

/// `e2e` takes 25 seconds longer each run, while `lint` only varies.
fn growing() -> impl Iterator<Item = Run> {
    (1..=30).map(|id| Run::new(id, [taking("e2e", 1000 + 25 * id), taking("lint", noisy(600, id))]))
}

fn testing(id: u64, tests: u64) -> Run {
    let log = Some(timed_log([at(9, &format!("======== {tests} passed in 8.20s ========"))]));
    Run::new(id, [Job { log, ..Job::passed("unit") }])
}

#[test]
fn a_job_that_grows_is_a_warning_in_every_format_and_the_decision_stays_go() {
    let server = Scenario::start(Scenario::of(growing()).file(".github/workflows/ci.yml", WORKFLOW));
    let sandbox = server.sandbox();
    let found = digest(&sandbox);
    assert_eq!(found["decision"], "go");
    let figures = ["/job", "/before_seconds", "/now_seconds", "/limit_seconds"];
    assert_eq!(rows(&found["slowing"], &figures), ["e2e 1075 1700 1800"]);
    for format in ["text", "markdown", "slack", "html"] {
        assert_has(printed(&sandbox, format), &["Slow jobs", "has grown from 18 min to 28 min"]);
    }
    assert_eq!(printed(&sandbox, "html").matches("<circle").count(), 30);
}

#[test]
fn a_steady_job_is_a_warning_only_near_its_limit() {
    for (seconds, wanted) in [(1200, vec![]), (1700, vec!["e2e false true"])] {
        let runs = (1..=12).map(|id| Run::new(id, [taking("e2e", seconds)]));
        let server = Scenario::start(Scenario::of(runs).file(".github/workflows/ci.yml", WORKFLOW));
        assert_eq!(rows(&digest(&server.sandbox())["slowing"], &["/job", "/is_slower", "/is_near_limit"]), wanted);
    }
}

#[test]
fn a_job_that_outgrew_its_limit_is_slow_blames_no_commit_and_costs_its_minutes() {
    // Its output is too sparse for the log alone to tell.
    let late = (31..=33).map(|id| Run::new(id, [timed_out(at(900, "scenario 9 ok")), taking("lint", 600)]));
    let server = Scenario::start(super::comparing(Scenario::of(growing().chain(late)), 30, &[(31, "Fix a typo")]));
    let found = digest(&server.sandbox());
    assert_eq!(found["problems"][0]["stall"], json!({ "kind": "slow", "silent_seconds": 901, "usual_seconds": 1725 }));
    assert!(!found.to_string().contains("Fix a typo"), "{found:#}");
    assert_eq!(rows(&found["slowing"], &["/job", "/now_seconds", "/limit_seconds"]), ["e2e 1805 1800"]);
    assert_eq!(found["period"]["health"]["minutes_lost"], 91);
    assert_eq!(found["period"]["failed_runs"], 3);
}

#[test]
fn a_job_that_hangs_is_not_called_slow_and_its_commit_is_named() {
    let green = (1..=20).map(|id| Run::new(id, [taking("e2e", 240)]));
    let late = (21..=26).map(|id| Run::new(id, [timed_out(at(90, "=== RUN   TestDrains"))]));
    let server = Scenario::start(super::comparing(Scenario::of(green.chain(late)), 20, &[(21, "Drain the queue")]));
    let found = digest(&server.sandbox());
    assert_eq!(rows(&found["problems"], &["/test", "/stall/kind", "/stall/usual_seconds"]), ["TestDrains hung 240"]);
    assert_eq!(found["slowing"], json!([]));
    assert_has(&found, &["Drain the queue"]);
}

#[test]
fn a_green_job_that_runs_far_fewer_tests_is_a_warning() {
    let server = Scenario::start(Scenario::of((1..=12).map(|id| testing(id, if id < 11 { 400 + id } else { 37 }))));
    let sandbox = server.sandbox();
    let found = digest(&sandbox);
    assert_eq!(found["decision"], "go");
    assert_eq!(rows(&found["fewer_tests"], &["/job", "/before", "/now"]), ["unit 410 37"]);
    for format in ["text", "markdown", "slack", "html"] {
        let (text, logs) = counting(&server, LOGS, || printed(&sandbox, format));
        assert_has(text, &["Fewer tests than before", "runs 37 tests where it ran 410"]);
        assert_eq!(logs, 0, "the counts are in the store");
    }
}

#[test]
fn a_count_that_comes_and_goes_or_is_shared_among_more_shards_is_no_warning() {
    let filtered = (1..=12).map(|id| testing(id, if id % 3 == 0 { 37 } else { 400 }));
    let sharded = (1..=12).map(|id| {
        let shards = if id < 11 { 1 } else { 4 };
        let job = testing(id, 400 / shards).attempts.remove(0).remove(0);
        Run::new(id, (1..=shards).map(|shard| Job { name: format!("unit ({shard})"), ..job.clone() }))
    });
    for scenario in [Scenario::of(filtered), Scenario::of(sharded)] {
        assert_eq!(digest(&Scenario::start(scenario).sandbox())["fewer_tests"], json!([]));
    }
}
