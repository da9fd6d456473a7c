//! `backtest`: the advice for past failures, from only what was known then.

use super::*;
use crate::server::{Fault, Pull, Run};

const BACKTEST: [&str; 3] = ["backtest", "--repo", REPO];

fn recovered(id: u64, job: Job) -> Run {
    let name = job.name.clone();
    Run::new(id, [job]).rerun([Job::passed(&name)])
}

fn upload() -> Job {
    failing_tests("test", &[UPLOAD])
}

/// Oldest first.
fn advice(found: &Value) -> Vec<String> {
    rows(&found["reruns"], &["/advised", "/outcome"]).into_iter().rev().collect()
}

#[test]
fn a_flaky_test_is_not_known_for_one_before_its_first_re_run_and_nothing_is_written() {
    let server =
        Scenario::of([Run::new(1, [Job::passed("test")]), recovered(2, upload()), recovered(3, upload())]).start();
    let found = server.sandbox().json(&BACKTEST);
    assert_eq!(advice(&found), ["fix passed", "retry passed"]);
    assert_eq!(
        rows(&json!([found["figures"]]), &["/flakes", "/flakes_retried", "/flakes_called_bugs", "/waits_saved"]),
        ["2 1 1 1"]
    );
    assert_eq!(rows(&found["misses"], &["/count", "/advised", "/stanza"]), ["1 fix null"]);
    assert!(server.requests("^(POST|PATCH|PUT|DELETE) ").is_empty());
}

#[test]
fn a_retry_that_failed_again_is_the_first_miss_and_fails_the_exit_status() {
    let outage = Run::new(2, [Job::flaked("fetch")]).rerun([Job::flaked("fetch")]).rerun([Job::passed("fetch")]);
    let bug = Run::new(3, [Job::broken("wheel")]).rerun([Job::broken("wheel")]);
    let server = Scenario::of([recovered(1, upload()), outage, bug]).start();
    let outcome = server.sandbox().run(&[&BACKTEST[..], &["--exit-status"]].concat());
    assert_eq!(outcome.code, 1);
    insta::assert_snapshot!(outcome.stdout);
    assert_eq!(
        advice(&server.sandbox().json(&BACKTEST)),
        ["fix passed", "retry failed", "investigate passed", "fix failed"]
    );
}

#[test]
fn the_gate_is_replayed_on_pull_requests_with_how_their_re_runs_ended() {
    let (pulls, passed) = ([5, 6, 7].map(|id| Pull::new(id, &sha(id))), || Job::passed("test"));
    let proposed = |id: u64, first, second| Run::new(id, [first]).rerun([second]).of_pull(&pulls[id as usize - 5]);
    let runs = [
        recovered(1, upload()),
        Run::new(2, [passed()]),
        proposed(5, upload(), passed()),
        proposed(6, upload(), upload()),
        proposed(7, failing_tests("test", &[PARSER]), passed()),
    ];
    let scenario = pulls.iter().cloned().fold(Scenario::of(runs), Scenario::pull);
    let found = changing(scenario, &["docs/a.md"]).start().sandbox().json(&BACKTEST);
    assert_eq!(
        rows(&json!([found["figures"]]), &["/gated", "/let_through", "/let_through_failed"]),
        ["3 2 1"],
        "{found:#}"
    );
}

#[test]
fn a_missed_flake_that_recurs_gets_a_pattern_that_then_earns_the_retry() {
    let held = |id: u64| Job::failed("deploy", &format!("error: slot {id} of the staging pool is invalid"));
    let server = Scenario::of((1..=2).map(|id| recovered(id, held(id)))).start();
    let sandbox = server.sandbox();
    let found = sandbox.json(&BACKTEST);
    assert_eq!(found["figures"]["flakes_retried"], 0);
    sandbox.write(".github/ci-triage.toml", found["misses"][0]["stanza"].as_str().unwrap());
    assert_eq!(sandbox.json(&BACKTEST)["figures"]["flakes_retried"], 2);

    server.with(|scenario| scenario.runs.push(Run::new(3, [held(3)]).rerun([held(3)])));
    assert_eq!(server.sandbox().json(&BACKTEST)["misses"][0]["stanza"], Value::Null);
}

#[test]
fn what_could_not_be_read_is_a_gap_and_asking_again_resumes() {
    let first_log = format!("/{}/logs$", crate::server::job_id(2, 1, 0));
    let runs = (1..=2).map(|id| recovered(id, Job::flaked("fetch")));
    let server = Scenario::of(runs).fault(&first_log, 1, Fault::Answer(Reply::error(403, "Forbidden"))).start();
    let sandbox = server.sandbox();
    let found = sandbox.json(&BACKTEST);
    assert_eq!(advice(&found), ["retry passed"]);
    assert!(found["gaps"][0]["message"].as_str().unwrap().starts_with("1 of 2 re-runs were not replayed"), "{found:#}");
    let (found, requests) = counting(&server, "/runs/1/", || sandbox.json(&BACKTEST));
    assert_eq!((advice(&found).len(), &found["gaps"], requests), (2, &json!([]), 0));
}

#[test]
fn a_flake_beside_a_bug_is_not_counted_as_retried() {
    let mixed =
        Run::new(1, [Job::flaked("fetch"), Job::broken("wheel")]).rerun([Job::passed("fetch"), Job::broken("wheel")]);
    let found = Scenario::of([mixed, recovered(2, Job::flaked("fetch"))]).start().sandbox().json(&BACKTEST);
    assert_eq!(rows(&json!([found["figures"]]), &["/flakes", "/flakes_retried", "/flakes_held_back"]), ["2 1 1"]);
}
