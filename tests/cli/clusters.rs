//! Which jobs share a cause, and what is advised for each.

use serde_json::{Value, json};

use crate::logs::{MISSING_MODULE, TRAILER, failed, gh, log, outline, passed, stamped, step};
use crate::support::Sandbox;

const CANCELLED: &str = "##[error]The operation was canceled.";
const NO_HOST: &str = "fatal: unable to access 'https://git.example.com/a/': Could not resolve host: git.example.com";

fn triage(jobs: &[(&str, String)]) -> Value {
    Sandbox::new().pipe(&["-", "--format", "json"], gh(jobs).as_bytes()).json()
}

fn pytest(tests: &[&str]) -> String {
    let lines: String = tests.iter().map(|test| format!("FAILED tests/test_a.py::{test} - assert 1 == 2\n")).collect();
    failed(&format!("=== short test summary info ===\n{lines}=== {} failed in 1.20s ===", tests.len()))
}

fn gate() -> String {
    stamped("09:20:00", &step("test \"failure\" == \"success\" || exit 1", TRAILER))
}

#[test]
fn a_fingerprint_does_not_depend_on_the_machine_the_matrix_or_the_other_jobs() {
    let linux = ("t (linux, ruby)", failed("Error: Cannot find module '/home/runner/work/a/ruby-shelf.js'"));
    let windows = ("t (windows, perl)", failed(r"Error: Cannot find module 'D:\a\a\perl-shelf.js'"));
    let fingerprint = |jobs: &[(&str, String)]| triage(jobs)["clusters"][0]["fingerprint"].as_str().unwrap().to_owned();
    assert_eq!(fingerprint(&[linux]), fingerprint(&[windows, ("docs", failed(NO_HOST))]));
}

#[test]
fn one_matrix_can_fail_for_two_reasons() {
    let other = MISSING_MODULE.replace("shelf", "crate");
    let report = triage(&[("t (1)", failed(MISSING_MODULE)), ("t (2)", failed(&other)), ("t (3)", failed(&other))]);
    assert_eq!(outline(&report), ["fix: t (2), t (3)", "fix: t (1)"]);
}

#[test]
fn a_cause_that_names_one_jobs_matrix_value_is_still_one_cause() {
    let report = triage(&[("t (shelf)", failed(MISSING_MODULE)), ("t (crate)", failed(MISSING_MODULE))]);
    assert_eq!(outline(&report), ["fix: t (crate), t (shelf)"]);
}

#[test]
fn jobs_join_by_their_failed_tests_not_by_a_common_assertion() {
    let report = triage(&[
        ("all", pytest(&["test_x", "test_y"])),
        ("shard 1", pytest(&["test_x"])),
        ("shard 2", pytest(&["test_y"])),
        ("shard 3", pytest(&["test_z"])),
    ]);
    assert_eq!(outline(&report), ["fix: all, shard 1, shard 2", "fix: shard 3"]);
}

#[test]
fn one_test_is_one_problem_under_two_runners() {
    let panic =
        "thread 'seals' panicked at tests/jars.rs:9:5:\nassertion failed: jar.is_sealed()\nnote: run with a backtrace";
    let cargo = format!(
        "failures:\n\n---- seals stdout ----\n{panic}\n\nfailures:\n    seals\n\ntest result: FAILED. 0 passed; 1 failed;"
    );
    let nextest = format!("        FAIL [   0.004s] lids::jars seals\n{panic}\nerror: test run failed");
    assert_eq!(outline(&triage(&[("linux", failed(&cargo)), ("macos", failed(&nextest))])), ["fix: linux, macos"]);
}

#[test]
fn one_error_seen_through_several_tools_is_one_cause() {
    let report = triage(&[
        ("build", failed("pkg/rows.go:14:6: newRow redeclared in this block")),
        ("lint", failed("##[error]/src/pkg/rows.go:14:6: newRow redeclared in this block (typecheck)")),
        ("gcc", failed("src/a.c:7:3: error: 'rows' undeclared (first use in this function)")),
        ("msvc", failed(r"D:\a\src\a.c(7,3): error C2065: 'rows': undeclared identifier")),
    ]);
    let mut clusters = outline(&report);
    clusters.sort();
    assert_eq!(clusters, ["fix: build, lint", "fix: gcc, msvc"]);
}

#[test]
fn the_same_errors_in_another_order_are_one_cause() {
    let [a, b] = ["would reformat shelf.py", "would reformat rows.py"];
    let report = triage(&[("x", failed(&format!("{a}\n{b}"))), ("y", failed(&format!("{b}\n{a}")))]);
    assert_eq!(outline(&report), ["fix: x, y"]);
}

#[test]
fn a_bare_exit_code_groups_only_a_family_and_earns_no_retry() {
    let report = triage(&[("t (1)", log(TRAILER)), ("t (2)", log(TRAILER)), ("docs", log(TRAILER))]);
    assert_eq!(outline(&report), ["investigate: t (1), t (2)", "investigate: docs"]);
}

#[test]
fn gates_and_cancellations_are_knock_on_and_the_counts_add_up() {
    let report = triage(&[("t (1)", failed(NO_HOST)), ("t (2)", log(CANCELLED)), ("ok", gate()), ("docs", passed())]);
    assert_eq!(outline(&report), ["retry: t (1)", "ignore: ok", "ignore: t (2)"]);
    assert_eq!(report["jobs"], json!({"total": 4, "failed": 3, "passed": 1, "skipped": 0, "unfinished": 0}));
    assert_eq!(
        report["summary"],
        "2 of 4 jobs failed: 1 for 1 reason, and 1 because of another job. 1 job was cancelled. A retry should turn this run green."
    );
}

#[test]
fn a_gate_whose_cause_is_not_in_the_input_needs_a_look() {
    assert_eq!(outline(&triage(&[("ok", gate()), ("docs", passed())])), ["investigate: ok"]);
}

#[test]
fn a_cancellation_on_a_round_minute_is_fail_fast_only_just_after_a_sibling_failed() {
    let start = stamped("09:00:00", &format!("Current runner version: '2.330.0'\n{}", step("./ci.sh", "working")));
    let stopped = start.clone() + &stamped("09:10:02", CANCELLED);
    for (time, action) in [("09:09:50", "ignore"), ("09:02:00", "investigate")] {
        let broken = start.clone() + &stamped(time, &format!("{MISSING_MODULE}\n{TRAILER}"));
        let report = triage(&[("t (1)", broken), ("t (2)", stopped.clone())]);
        assert_eq!(outline(&report), ["fix: t (1)".to_owned(), format!("{action}: t (2)")]);
    }
}

#[test]
fn a_missing_artifact_is_knock_on_only_beside_a_real_fault() {
    let publish = ("publish", log("##[error]Unable to download artifact(s): Artifact not found for name: wheels"));
    assert_eq!(
        outline(&triage(&[publish.clone(), ("build", failed(MISSING_MODULE))])),
        ["fix: build", "ignore: publish"]
    );
    assert_eq!(outline(&triage(&[publish, ("build", failed(NO_HOST))])), ["fix: publish", "retry: build"]);
}

#[test]
fn a_line_that_a_passing_twin_also_has_is_not_the_cause() {
    let noise = "error: the optional plugin cache is cold";
    let broken = failed(&format!("error: shelf 4 is out of tolerance\n{noise}"));
    let sandbox = Sandbox::new();
    sandbox.write("bad.log", failed(&format!("{noise}\nerror: shelf 4 is out of tolerance")));
    sandbox.write("worse.log", &broken);
    sandbox.write("good.log", log(noise));
    let message = |report: Value| report["clusters"][0]["failures"][0]["message"].as_str().unwrap().to_owned();
    for file in ["bad.log", "worse.log"] {
        assert!(message(sandbox.json(&[file, "--baseline", "good.log"])).contains("tolerance"));
    }
    assert!(message(triage(&[("t (1)", broken), ("t (2)", log(noise))])).contains("tolerance"));
}

#[test]
fn a_gate_is_known_by_what_it_did_and_not_by_its_name() {
    let job = |time, command, output: &str| stamped(time, &step(command, &format!("{output}{TRAILER}")));
    let action = |name, log| triage(&[("t", failed(NO_HOST)), (name, log)])["verdict"].clone();
    assert_eq!(
        action("all", job("09:20:00", "./setup.sh", "error: failed to install dependencies: a conflicts with b\n")),
        "fix"
    );
    assert_eq!(action("x", job("09:20:00", "./verdict.py", "These jobs failed: t\n")), "retry");
    assert_eq!(action("x", job("09:20:00", "exit 1", "")), "retry");
    assert_eq!(action("all-green", job("09:01:00", "exit 1", "")), "investigate");
}

#[test]
fn tests_of_one_name_in_two_files_or_packages_are_two_problems() {
    let jest = |file: &str| {
        format!("FAIL src/{file}\n  ● renders\n\n    no such prop\n\n      at Object.<anonymous> (src/{file}:3:5)\n")
    };
    let go = |package: &str| {
        format!("--- FAIL: TestNew (0.00s)\n    new_test.go:9: no lid\nFAIL\nFAIL\tshop/{package}\t0.01s\n")
    };
    for [one, other] in [["jar.test.js", "lid.test.js"].map(jest), ["jars", "lids"].map(go)] {
        for jobs in [vec![("a", failed(&one)), ("b", failed(&other))], vec![("a", failed(&format!("{one}{other}")))]] {
            let problems = triage(&jobs)["problems"].clone();
            assert!(problems[1].is_object() && problems[0]["fingerprint"] != problems[1]["fingerprint"], "{problems}");
        }
    }
}

#[test]
fn low_coverage_or_a_crash_is_a_problem_beside_a_failed_test() {
    let summary =
        "=== short test summary info ===\nFAILED tests/test_a.py::test_b - assert 1 == 2\n=== 1 failed in 1.20s ===";
    let coverage = "FAIL Required test coverage of 80% not reached. Total coverage: 61.00%";
    let crash = "Segmentation fault (core dumped)\n##[error]Process completed with exit code 139.";
    for log in [
        failed(&format!("{coverage}\n{summary}")),
        stamped("09:00:00", &step("pytest", &format!("{summary}\n{crash}"))),
    ] {
        let problems = triage(&[("test", log)])["problems"].clone();
        assert_eq!(problems.as_array().unwrap().len(), 2, "{problems}");
    }
}
