//! Each test over time: `flaky`, `history`, and the digest's parts that rest on them.

use jiff::SignedDuration;

use super::*;
use crate::server::{Pull, Run, run_url};

const FLAKY: [&str; 5] = ["flaky", "--repo", REPO, "--branch", "main"];
const RUNS: u64 = 60;
const LOCK: (&str, &str) = ("test_db.py::test_lock", "OSError: the ledger is locked");
const EXPIRY: (&str, &str) = ("test_cache.py::test_expiry", "assert 1 == 0");
const JOBS: [&str; 4] = ["test (a)", "test (b)", "test (c)", "test (d)"];

fn at_hour(run: Run, hour: u64) -> Run {
    Run { created_at: Run::new(0, []).created_at + SignedDuration::from_hours(hour.cast_signed()), ..run }
}

/// Six runs a day. The upload test flakes more and more, the expiry test stops, the lock test is never re-run, the
/// parser test breaks at run 56, and a host is down for runs 31 and 32.
fn run(id: u64) -> Run {
    let fails =
        [id == 8 || (id > 36 && !id.is_multiple_of(4)), id <= 24 && id.is_multiple_of(2), id % 10 == 5, id >= 56];
    let job = |leg: usize| match [UPLOAD, EXPIRY, LOCK, PARSER][leg] {
        _ if (31..=32).contains(&id) => Job::flaked(JOBS[leg]),
        test if fails[leg] => Job { seconds: 120, ..failing_tests(JOBS[leg], &[test]) },
        _ => Job::passed(JOBS[leg]),
    };
    let run = at_hour(Run::new(id, (0..4).map(job)), 4 * id);
    let again: Vec<Job> = (0..2).filter(|&leg| fails[leg]).map(|leg| Job::passed(JOBS[leg])).collect();
    if again.is_empty() { run } else { run.rerun(again) }
}

pub fn ten_days() -> Server {
    let pull = Pull::new(7, &sha(101)).by_fork();
    let others = [
        at_hour(Run::new(101, [failing_tests(JOBS[2], &[LOCK])]).of_pull(&pull), 100),
        at_hour(Run::new(102, [failing_tests(JOBS[3], &[PARSER])]).at("release/2", &sha(102)), 230),
        at_hour(Run::new(103, [failing_tests(JOBS[3], &[PARSER])]).at("fixed", &sha(103)), 231),
        at_hour(Run::new(104, [Job::passed(JOBS[3])]).at("fixed", &sha(104)), 232),
    ];
    comparing(Scenario::of((1..=RUNS).map(run).chain(others)), 55, &[(56, "Parse sections lazily")]).start()
}

#[test]
fn each_flaky_test_has_its_proof_its_cost_and_its_trend() {
    let found = ten_days().sandbox().json(&FLAKY);
    assert_eq!(found["gaps"], json!([]));
    assert_eq!(
        rows(
            &found["tests"],
            &["/test", "/state", "/proof", "/failures", "/runs", "/trend", "/minutes", "/pull_requests"]
        ),
        [
            "tests/test_upload.py::test_resume flaky rerun 19 58 rising 38 0",
            "tests/test_cache.py::test_expiry healthy rerun 12 58 falling 24 0",
            "tests/test_db.py::test_lock flaky intermittent 6 58 steady 12 1",
        ]
    );
    let lock = &found["tests"][2];
    assert_eq!(lock["jobs"], json!([{ "name": "test (c)", "failures": 6 }]));
    assert_eq!(lock["days"], json!([1, 0, 1, 0, 1, 1, 0, 1, 0, 1, 0]));
    assert_has(&lock["proof_url"], &[&format!("{}/job/", run_url(55))]);
}

#[test]
fn the_list_comes_as_text_as_one_tests_record_and_in_a_form_to_skip_by() {
    let server = ten_days();
    let sandbox = server.sandbox();
    let shown = |more: &[&str]| sandbox.run(&[&FLAKY[..], more].concat()).stdout;
    assert_has(
        shown(&[]),
        &["2 flaky tests in 60 runs", "in 19 of 58 runs", "getting worse", "stopped", "▂·▂·▂▂·▂·▂· steady"],
    );
    assert_eq!(
        shown(&["--skip-list", "pytest"]),
        "--deselect=tests/test_db.py::test_lock\n--deselect=tests/test_upload.py::test_resume\n"
    );
    let record = shown(&["--test", "test_empty", "--format", "markdown"]);
    assert_has(
        record,
        &["### BROKEN: `tests/test_parser.py::test_empty`", "in 5 of 58 runs", "[`KeyError: 'sections'`](https://"],
    );
    let (_, logs) = counting(&server, LOGS, || shown(&[]));
    assert_eq!(logs, 0);
}

#[test]
fn a_test_that_recovers_inside_green_jobs_is_flaky() {
    let retried = "tests/test_db.py::test_lock RERUN [ 50%]\ntests/test_db.py::test_lock PASSED [ 50%]\n\
                   ===== 2 passed, 1 rerun in 0.12s =====";
    let job = |id: u64| {
        let log = Job::passed("test")
            .log
            .map(|log| if id.is_multiple_of(3) { log.replace("All is well.", retried) } else { log });
        Job { log, ..Job::passed("test") }
    };
    let found = Scenario::of((1..=30).map(|id| Run::new(id, [job(id)]))).start().sandbox().json(&FLAKY);
    assert_eq!(
        rows(&found["tests"], &["/test", "/state", "/proof", "/failures", "/runs", "/trend"]),
        ["tests/test_db.py::test_lock flaky in-job 10 30 steady"]
    );
}

#[test]
fn history_finds_a_test_a_message_or_a_fingerprint_on_any_branch() {
    let server = ten_days();
    let sandbox = server.sandbox();
    let search = |query: &str| sandbox.json(&["history", query, "--repo", REPO])["matches"].clone();
    let found = search("TEST_EMPTY");
    assert_eq!(
        rows(&found, &["/count", "/state", "/first_seen", "/last_seen", "/branches"]),
        [r#"7 broken 2025-03-10T08:00:01Z 2025-03-11T00:00:01Z ["fixed","main","release/2"]"#]
    );
    assert_eq!(search(&found[0]["fingerprint"].as_str().unwrap()[..8]), found);
    assert_eq!(rows(&search("ledger is locked"), &["/count", "/branches"]), [r#"7 ["main","visitor:topic"]"#]);
    assert_eq!(search("never said"), json!([]));
    assert_has(
        sandbox.run(&["history", "test_lock", "--repo", REPO]).stdout,
        &["7 jobs in 7 runs", "flaky on the default branch"],
    );
}

#[test]
fn the_digest_names_outages_trends_commits_and_other_branches() {
    let digest = digest(&ten_days().sandbox());
    let (blocker, period) = (&digest["clusters"][0]["history"], &digest["period"]);
    assert_eq!(rows(&blocker["commits"], &["/title", "/author"]), ["Parse sections lazily @ann"]);
    assert_eq!(blocker["branches"], json!(["release/2"]));
    assert_eq!(
        rows(&period["outages"], &["/name", "/start", "/end", "/runs", "/jobs", "/minutes"]),
        ["git.example 2025-03-06T04:00:01Z 2025-03-06T08:01:01Z 2 8 8"]
    );
    assert_eq!(rows(&period["flaky_tests"], &["/flakes", "/record/trend"]), ["19 rising", "12 falling", "6 steady"]);
    assert_eq!(rows(&period["new_causes"], &["/title"]), ["test_empty: KeyError: 'sections'"]);
    assert_eq!((&period["fixed_causes"], &period["previous"]), (&json!([]), &Value::Null));
}

#[test]
fn a_period_is_compared_with_the_one_before() {
    // Before, one run in four was red. Now two in four are, one after the other.
    let is_red = |id: u64| id % 4 == 1 || (id > 120 && id % 4 == 2);
    let run = |id| at_hour(Run::new(id, [if is_red(id) { Job::broken("test") } else { Job::passed("test") }]), id);
    let server = Scenario::of((1..=240).map(run)).start();
    let digest = server.sandbox().json(&[&DIGEST[..], &["--since", "2025-03-06T00:30:00Z"]].concat());
    let figures = json!([digest["period"]["previous"], digest["period"]["health"]]);
    assert_eq!(
        rows(&figures, &["/green_runs", "/runs", "/minutes_to_green", "/minutes_lost"]),
        ["90 120 60 30", "60 120 120 60"]
    );
}

#[test]
fn a_strangers_names_stay_text() {
    let server = formats::marked_up();
    let mut options = comrak::Options::default();
    options.render.r#unsafe = true;
    for command in [&["flaky", "--repo", REPO, "--test", "test_b"][..], &["history", "test_b", "--repo", REPO]] {
        let shown = |format| server.sandbox().run(&[command, &["--format", format]].concat()).stdout;
        let page = comrak::markdown_to_html(&shown("markdown"), &options);
        assert!(
            page.contains("&lt;script&gt;") && !page.contains("<script") && !page.contains("javascript:"),
            "{page}"
        );
        assert!(!shown("text").contains(['\x1b', '\x07']) && !shown("text").contains("##["));
    }
}

#[test]
fn a_flaky_test_that_fails_twice_in_a_new_way_is_broken() {
    let state = |message| {
        let flake = Run::new(1, [failing_tests("test", &[LOCK])]).rerun([Job::passed("test")]);
        let failing = [3, 4].map(|id| Run::new(id, [failing_tests("test", &[(LOCK.0, message)])]));
        let runs = [flake, Run::new(2, [Job::passed("test")])].into_iter().chain(failing);
        Scenario::of(runs).start().sandbox().json(&FLAKY)["tests"][0]["state"].clone()
    };
    assert_eq!([state(LOCK.1), state("KeyError: 'owner'")], ["flaky", "broken"]);
}
