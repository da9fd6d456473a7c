//! Hung or slow, and the test that never ended. `lab/hangs.py` records the logs in `fixtures/hangs` from real runners.

use std::fs;

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use crate::support::{Sandbox, fixture};

const CANCELLED: &str = "##[error]The operation was canceled.";

/// A whole log of one step, whose lines come so many seconds after its start.
pub fn timed_log(lines: impl IntoIterator<Item = (i64, String)>) -> String {
    let opening =
        ["Current runner version: '2.331.0'", "##[group]Run ./ci.sh", "./ci.sh", "shell: bash", "##[endgroup]"];
    let mut lines: Vec<(i64, String)> = opening.map(|text| (0, text.to_owned())).into_iter().chain(lines).collect();
    lines.push((lines[lines.len() - 1].0, "Cleaning up orphan processes".to_owned()));
    let start: Timestamp = "2025-03-01T00:00:00Z".parse().unwrap();
    let time = |seconds| (start + SignedDuration::from_secs(seconds)).strftime("%Y-%m-%dT%H:%M:%S.0000000Z");
    lines.iter().map(|(seconds, text)| format!("{} {text}\n", time(*seconds))).collect()
}

pub fn at(seconds: i64, text: &str) -> (i64, String) {
    (seconds, text.to_owned())
}

/// The one problem of a job that printed these lines, and was stopped after half an hour.
fn stopped(lines: impl IntoIterator<Item = (i64, String)>) -> Value {
    let sandbox = Sandbox::new();
    sandbox.write("job.log", timed_log(lines.into_iter().chain([at(1801, CANCELLED)])));
    let mut report = sandbox.json(&["job.log"]);
    assert_eq!(report["problems"].as_array().unwrap().len(), 1, "{report:#}");
    report["problems"][0].take()
}

fn outline(problem: &Value) -> Value {
    json!([problem["stall"]["kind"], problem["stall"]["silent_seconds"], problem["test"]])
}

#[test]
fn each_runners_unfinished_test_is_named_and_none_where_it_does_not_tell() {
    let pytest = "tests/test_orders.py::OrdersTest::test_waits_for_courier";
    let unittest = "test_waits_for_courier (tests.test_orders.OrdersTest.test_waits_for_courier)";
    let answers = [
        ("bats", "hung", None),
        ("bats-limit", "hung", Some("waits for courier")),
        ("cargo-serial", "hung", Some("waits_for_courier")),
        ("ctest", "hung", Some("waits_for_courier")),
        ("ctest-limit", "hung", Some("waits_for_courier")),
        ("deno", "hung", Some("waits for courier")),
        ("exunit", "hung", Some("test waits for courier")),
        ("exunit-limit", "hung", Some("waits for courier (OrdersTest)")),
        ("go-limit", "hung", Some("TestOrders/waits_for_courier")),
        ("go-slow-limit", "slow", None),
        ("go-subtest", "hung", Some("TestOrders/waits_for_courier")),
        ("gtest", "hung", Some("Orders.WaitsForCourier")),
        ("meson", "hung", None),
        ("meson-limit", "hung", Some("shop:waits_for_courier")),
        ("minitest", "hung", Some("OrdersTest#test_waits_for_courier")),
        ("node", "hung", None),
        ("node-limit", "hung", Some("orders.test.mjs")),
        ("phpunit", "hung", Some("OrdersTest::testWaitsForCourier")),
        ("phpunit-limit", "hung", Some("OrdersTest::testWaitsForCourier")),
        ("phpunit-teamcity", "hung", Some("testWaitsForCourier")),
        ("playwright", "hung", Some("e2e/checkout.spec.mjs:3:1 › waits for courier")),
        ("playwright-limit", "hung", Some("e2e/checkout.spec.mjs › waits for courier")),
        ("prove", "hung", None),
        ("pytest-faulthandler", "hung", Some("test_waits_for_courier")),
        ("pytest-output", "hung", Some(pytest)),
        ("pytest-quiet", "hung", None),
        ("pytest-signal", "hung", Some(pytest)),
        ("pytest-slow", "slow", None),
        ("rspec", "hung", None),
        ("shell-limit", "hung", Some(unittest)),
        ("surefire", "hung", Some("shop.CourierTest")),
        ("surefire-limit", "hung", Some("shop.CourierTest")),
        ("unittest", "hung", Some(unittest)),
        ("vitest", "hung", None),
        ("vitest-limit", "hung", Some("waits for courier")),
    ];
    assert_eq!(fs::read_dir(fixture("hangs")).unwrap().count(), answers.len(), "a log has no answer");
    let is_wrong = |(name, kind, test): (&str, &str, Option<&str>)| {
        let report = Sandbox::new().json(&[&fixture(&format!("hangs/{name}.log"))]);
        let found = report["problems"].as_array().unwrap().iter().map(|it| json!([it["stall"]["kind"], it["test"]]));
        Some(found.collect::<Value>()).filter(|found| *found != json!([[kind, test]])).map(|it| format!("{name}: {it}"))
    };
    assert_eq!(answers.into_iter().filter_map(is_wrong).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn a_line_without_its_newline_arrives_after_the_silence() {
    let passed = |number: i64, pause: i64| (number * pause, format!("tests/test_a.py::test_{number} PASSED [ 5%]"));
    let last = || [at(1801, "tests/test_a.py::test_last ")];
    let hung = stopped((1..=20).map(|number| passed(number, 2)).chain(last()));
    assert_eq!(outline(&hung), json!(["hung", 1761, "tests/test_a.py::test_last"]));
    let slow = stopped((1..=44).map(|number| passed(number, 40)).chain(last()));
    assert_eq!(outline(&slow), json!(["slow", 41, null]));
}

#[test]
fn a_line_of_dots_names_only_the_file() {
    let problem =
        stopped([at(1, "collected 9 items"), at(9, "tests/test_a.py ...    [ 33%]"), at(1801, "tests/test_b.py .")]);
    assert_eq!((outline(&problem), &problem["location"]), (json!(["hung", 1792, null]), &json!("tests/test_b.py")));
}

#[test]
fn a_test_that_started_thousands_of_lines_before_the_end_is_found() {
    let other = |number: i64| {
        let test = format!("tests/test_a.py::test_{number}");
        [(number / 20, test.clone()), (number / 20, format!("[gw1] [ 50%] PASSED {test}"))]
    };
    let problem = stopped([at(0, "tests/test_b.py::test_stuck")].into_iter().chain((1..=4000).flat_map(other)));
    assert_eq!(outline(&problem), json!(["hung", 1601, "tests/test_b.py::test_stuck"]));
}

#[test]
fn a_summary_that_the_signal_brings_out_ends_no_test() {
    let interrupted =
        ["tests/test_a.py::test_stuck ", "!!!!!! KeyboardInterrupt !!!!!!", "==== 1 passed in 1795.20s ===="];
    let lines =
        [at(5, "tests/test_a.py::test_one PASSED [ 50%]")].into_iter().chain(interrupted.map(|it| at(1796, it)));
    assert_eq!(outline(&stopped(lines)), json!(["hung", 1796, "tests/test_a.py::test_stuck"]));
}

#[test]
fn a_hang_after_the_last_test_blames_none() {
    let lines = ["=== RUN   TestAdds", "--- PASS: TestAdds (0.00s)", "PASS", "Uploading the report"];
    assert_eq!(outline(&stopped(lines.map(|text| at(20, text)))), json!(["hung", 1781, null]));
}

#[test]
fn a_heartbeat_is_no_progress_but_steady_results_are() {
    let every = |pause: i64, text: fn(i64) -> String| {
        let beats = (1..=1790 / pause).map(move |beat| (beat * pause, text(beat)));
        stopped([at(3, "Starting the suite")].into_iter().chain(beats))["stall"]["kind"].take()
    };
    assert_eq!(every(2, |beat| format!("Still running after {beat} checks")), "hung");
    assert_eq!(every(30, |beat| format!("Mem: 15990 {} 9120", 1000 + beat)), "hung");
    assert_eq!(every(10, |beat| format!("[12 / 90] Testing //shop:orders; {beat}0s")), "hung");
    assert_eq!(every(10, |beat| format!("[{beat} / 900] Compiling orders")), "slow");
    assert_eq!(every(30, |beat| format!("scenario {beat} ok")), "slow");
    assert_eq!(every(5, |beat| format!("Waiting for chunk {beat} of 900")), "slow");
    assert_eq!(every(5, |beat| format!("Waiting for chunk {} of 900", beat.min(20))), "hung");
    assert_eq!(every(5, |beat| format!("Waiting for the queue, attempt {beat} of 900")), "hung");
}

#[test]
fn a_silence_that_the_baseline_has_at_the_same_place_is_no_hang() {
    let built =
        |until: i64| (1..until / 4).map(|number| (number * 4, format!("[{number}/900] Compiling part{number}")));
    let sandbox = Sandbox::new();
    sandbox.write("red.log", timed_log(built(1560).chain([at(1560, "Linking shop"), at(1801, CANCELLED)])));
    let beside = |line: &str, silence: i64| {
        let green = timed_log(built(900).chain([at(900, line), at(900 + silence, "Linked")]));
        sandbox.write("green.log", green.replace("Cleaning up orphan processes", "Bye"));
        let stall = sandbox.json(&["red.log", "--baseline", "green.log"])["problems"][0]["stall"].take();
        json!([stall["kind"], stall["usual_seconds"]])
    };
    assert_eq!(beside("Linking shop", 300), json!(["slow", 1200]));
    assert_eq!(beside("Linking shop", 60), json!(["hung", 960]));
    assert_eq!(beside("Packing the manual", 300), json!(["hung", 1200]));
}

#[test]
fn a_short_silence_at_the_end_of_a_long_job_is_no_hang() {
    let lines = (1..=170).map(|number| (number * 10, format!("--- PASS: TestCase{number} (10.00s)")));
    assert_eq!(outline(&stopped(lines.chain([at(1700, "=== RUN   TestLarge")]))), json!(["slow", 101, null]));
}

#[test]
fn a_job_that_is_cancelled_at_an_odd_time_or_has_no_times_has_no_stall() {
    let sandbox = Sandbox::new();
    sandbox.write("cancelled.log", timed_log([at(1, "=== RUN   TestAdds"), at(1717, CANCELLED)]));
    sandbox.write(
        "pasted.log",
        "Run go test\n=== RUN   TestAdds\nError: The action 'Test' has timed out after 5 minutes.\n",
    );
    for (log, category) in [("cancelled.log", "cancelled"), ("pasted.log", "timeout")] {
        let problem = &sandbox.json(&[log])["problems"][0];
        assert_eq!((&problem["category"], outline(problem)), (&json!(category), json!([null, null, null])), "{log}");
    }
}

#[test]
fn every_format_gives_the_silence_the_usual_time_and_the_other_tests() {
    let sandbox = Sandbox::new();
    sandbox.write("red.log", timed_log([at(1, "Start 1: adds"), at(1, "Start 2: bills"), at(1801, CANCELLED)]));
    sandbox.write("green.log", timed_log([at(240, "100% tests passed, 0 tests failed out of 2")]));
    for format in ["text", "markdown", "brief"] {
        let text = sandbox.run(&["red.log", "--baseline", "green.log", "--format", format]).stdout;
        let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
        let sentence = "Hung: no progress for 30 min. The job usually takes 4 min. Also unfinished: bills.";
        assert!(text.contains(sentence), "{format}: {text}");
    }
}

#[test]
fn a_secret_in_an_unfinished_tests_name_is_masked() {
    let token = format!("ghp_{}", "a1B2c3D4e5F6".repeat(3));
    let problem = stopped([at(1, &format!("tests/test_a.py::test_login[{token}]"))]);
    assert!(problem["test"].as_str().unwrap().contains("test_login") && !problem.to_string().contains(&token));
}
