//! Every failed test and diagnostic of a job, read by its tool's layout.

use std::collections::BTreeMap;
use std::fs;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::logs::{TRAILER, failed, gh, log, outline, stamped, step};
use crate::support::{Sandbox, fixture};

/// The right answer for `NAME.log`, which holds what a tool printed.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Answer {
    /// The step's script, where it bears on the answer.
    ran: Option<String>,
    /// Every problem, in any order.
    problems: Vec<Expected>,
    /// The tests that passed on a re-run.
    #[serde(default)]
    recovered: Vec<String>,
}

/// Only what is stated is checked. `none` stands for null.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Expected {
    test: Option<String>,
    /// Pieces of the message.
    #[serde(default)]
    says: Vec<String>,
    at: Option<String>,
    folder: Option<String>,
    reproduce: Option<String>,
    fix_command: Option<String>,
}

impl Expected {
    fn is(&self, problem: &Value) -> bool {
        let has = |key: &str, wanted: &Option<String>| {
            wanted.as_ref().is_none_or(|wanted| problem[key].as_str().unwrap_or("none") == wanted)
        };
        problem["test"] == json!(self.test)
            && has("location", &self.at)
            && has("folder", &self.folder)
            && has("reproduce", &self.reproduce)
            && has("fix_command", &self.fix_command)
            && self.says.iter().all(|piece| problem["message"].as_str().unwrap().contains(piece))
    }
}

impl Answer {
    fn differences(&self, report: &Value) -> Vec<String> {
        let (mut found, mut differences) = (report["problems"].as_array().unwrap().clone(), Vec::new());
        for expected in &self.problems {
            match found.iter().position(|problem| expected.is(problem)) {
                Some(place) => drop(found.remove(place)),
                None => differences.push(format!("missing {expected:?}")),
            }
        }
        differences.extend(found.iter().map(|problem| format!("unexpected {problem}")));
        let warned = report["warnings"].as_array().unwrap().iter().filter_map(|warning| warning["test"].as_str());
        let warned: Vec<&str> = warned.collect();
        differences.extend((warned != self.recovered).then(|| format!("recovered {warned:?}")));
        let unlisted = report["clusters"][0]["failures"][0]["unlisted"].as_u64().unwrap_or(0);
        differences.extend((unlisted > 0).then(|| format!("{unlisted} fewer than the tool's count")));
        differences
    }
}

fn triage(log: &str) -> Value {
    Sandbox::new().pipe(&["-", "--format", "json"], log.as_bytes()).json()
}

fn each(report: &Value, key: &str) -> Vec<String> {
    report["problems"].as_array().unwrap().iter().map(|it| it[key].as_str().unwrap_or("-").to_owned()).collect()
}

fn fingerprint(output: &str) -> Value {
    triage(&failed(output))["clusters"][0]["fingerprint"].clone()
}

fn pytest(tests: impl IntoIterator<Item = impl std::fmt::Display>) -> String {
    tests.into_iter().map(|test| format!("FAILED tests/test_a.py::test_{test} - assert 1 == 2\n")).collect()
}

#[test]
fn each_recorded_report_gives_its_problems() {
    let mut differences = Vec::new();
    for folder in fs::read_dir(fixture("problems")).unwrap().map(|entry| entry.unwrap().path()) {
        let answers = fs::read_to_string(folder.join("answers.toml")).unwrap();
        let answers: BTreeMap<String, Answer> = toml::from_str(&answers).unwrap();
        assert_eq!(answers.len() + 1, fs::read_dir(&folder).unwrap().count(), "a log in {folder:?} has no answer");
        for (name, answer) in answers {
            let output = fs::read_to_string(folder.join(format!("{name}.log"))).unwrap();
            let script = answer.ran.as_deref().unwrap_or("./ci.sh");
            // A step's title has only the first line of its script.
            let step =
                step(script, &format!("{output}\n{TRAILER}")).replacen(script, script.lines().next().unwrap(), 1);
            let report = triage(&stamped("09:00:00", &step));
            differences.extend(answer.differences(&report).iter().map(|difference| format!("{name}: {difference}")));
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

#[test]
fn a_report_is_read_through_the_prefixes_of_interleaved_tasks() {
    let report = triage(&failed(
        "app:test: ==== FAILURES ====\napp:test: ____ test_a ____\nlib:test: E   KeyError: 'other'\napp:test:\n\
         app:test: E   ValueError: ours\nlib:test: lib/x.py:9: KeyError\napp:test: app/a.py:4: ValueError",
    ));
    assert_eq!(
        (each(&report, "message"), each(&report, "location")),
        (vec!["ValueError: ours".into()], vec!["app/a.py:4".into()])
    );
}

#[test]
fn every_failed_step_is_read_and_a_flake_does_not_cover_a_bug() {
    let flake = "fatal: unable to access 'https://git.larkspur.io/a/': Recv failure: Connection reset by peer";
    let steps = [
        ("git fetch", flake),
        ("make", "src/a.c:4:1: error: 'rows' undeclared"),
        ("./upload", "cat: out.xml: No such file or directory"),
    ];
    let report = triage(&stamped(
        "09:00:00",
        &steps.map(|(command, out)| step(command, &format!("{out}\n{TRAILER}"))).join("\n"),
    ));
    assert_eq!(each(&report, "step"), ["Run make", "Run git fetch", "Run ./upload"]);
    assert_eq!(each(&report, "action"), ["fix", "retry", "ignore"]);
    assert_eq!(report["verdict"], "fix");
}

#[test]
fn a_job_with_two_bugs_does_not_make_them_one() {
    let jobs = [("a", ["x"].as_slice()), ("b", &["y", "x"]), ("c", &["x"]), ("d", &["y"])];
    let report = triage(&gh(&jobs.map(|(job, tests)| (job, failed(&pytest(tests))))));
    assert_eq!(outline(&report), ["fix: a, b, c", "fix: d"]);
    assert_eq!([0, 1].map(|at| report["problems"][at]["jobs"].clone()), [json!(["a", "b", "c"]), json!(["b", "d"])]);
}

#[test]
fn failures_past_the_bound_or_missing_from_the_tools_count_are_counted() {
    let unlisted = |output: &str| triage(&failed(output))["clusters"][0]["failures"][0]["unlisted"].clone();
    assert_eq!(unlisted(&(pytest(0..620) + "=== 620 failed in 1.0s ===")), 120);
    assert_eq!(unlisted(&(pytest(0..2) + "=== 5 failed in 1.0s ===")), 3);
    assert_eq!(unlisted(&(pytest(0..2) + "=== 2 failed in 1.0s ===\n").repeat(2)), 0);
}

#[test]
fn a_list_that_is_not_whole_is_not_retried() {
    let outage = "FAILED tests/test_a.py::test_get - requests.exceptions.HTTPError: 503 Server Error: \
                  Service Unavailable for url: https://api.larkspur.io/a";
    let verdict = |count: u32| triage(&failed(&format!("{outage}\n=== {count} failed in 1.0s ===")))["verdict"].clone();
    assert_eq!([verdict(1), verdict(2)], ["retry", "investigate"]);
}

#[test]
fn a_test_that_passed_on_a_re_run_is_a_warning() {
    let output = pytest(["a"])
        + "Retrying the test alone\ntests/test_a.py::test_a PASSED\ntests/test_a.py::test_b PASSED\nerror: the manual has no index";
    let report = triage(&failed(&output));
    assert_eq!(
        (each(&report, "message"), &report["warnings"][0]["test"]),
        (vec!["error: the manual has no index".into()], &json!("tests/test_a.py::test_a"))
    );
}

#[test]
fn a_fingerprint_tells_apart_files_symbols_and_advisories() {
    for (text, one, other) in [
        ("error[E0308]: mismatched types\n --> src/%.rs:4:1", "rows", "shelf"),
        ("  File \"%.py\", line 3\nSyntaxError: invalid syntax", "rows", "shelf"),
        (
            "java.lang.NullPointerException\n\tat java.base/java.util.List.of(List.java:9)\n\tat app.%.get(%.java:4)",
            "Rows",
            "Shelf",
        ),
        ("%/index.c:4:1: error: expected ';'", "web", "api"),
        ("error: advisory CVE-2031-% affects libshelf", "1111", "2222"),
        ("ModuleNotFoundError: No module named '%'", "shelf", "shelfs"),
    ] {
        assert_ne!(fingerprint(&text.replace('%', one)), fingerprint(&text.replace('%', other)), "{text}");
    }
}

#[test]
fn a_fingerprint_survives_lines_temporary_names_addresses_and_order() {
    for (text, one, other) in [
        ("src/a.c:%:1: error: expected ';'", "4", "90"),
        ("ValueError: cannot parse /tmp/rows-%.json", "abqzex", "ylmnop"),
        ("Error: pod \"shelf-%\" never became ready", "6d4b9c7f8d-zxcvb", "59fd8b6c44-qwrtp"),
        ("Error: connect ETIMEDOUT 2a04:4e42::%:443", "2b1", "beef"),
        ("%", &pytest(["a", "b"]), &pytest(["b", "a"])),
    ] {
        assert_eq!(fingerprint(&text.replace('%', one)), fingerprint(&text.replace('%', other)), "{text}");
    }
}

#[test]
fn the_same_error_twice_in_a_file_is_two_problems() {
    let report = triage(&failed("src/a.c:4:1: error: expected ';'\nsrc/a.c:9:1: error: expected ';'"));
    assert_eq!(each(&report, "location"), ["src/a.c:4", "src/a.c:9"]);
}

#[test]
fn the_command_for_one_test_has_the_steps_folder_and_variables() {
    let script = "cd api && pytest";
    let echo = format!(
        "##[group]Run {script}\n{script}\nshell: bash\nenv:\n  JAVA_HOME: /opt/jdk\n  TOKEN: ***\n  MODE: a b\n\
         BASH_ENV: $(id)\n  LD_PRELOAD: ./a.so\n  PYTEST_ADDOPTS: --basetemp=..\n##[endgroup]"
    );
    let report = triage(&stamped("09:00:00", &format!("{echo}\n{}{TRAILER}", pytest(["a[$(id)]"]))));
    assert_eq!(each(&report, "reproduce"), ["cd api && MODE='a b' pytest 'tests/test_a.py::test_a[$(id)]'"]);
}

#[test]
fn a_users_own_layout_and_prefix_are_read() {
    let manual = fs::read_to_string(fixture("../docs/layouts.md")).unwrap();
    let config: String = manual.split("```toml").skip(1).filter_map(|rest| rest.split("```").next()).collect();
    let sandbox = Sandbox::new();
    sandbox.write(".github/ci-triage.toml", config);
    let lines = ["BROKEN top row", "  reason: it sags", "  at rows/top.shelf:7", "1 broken, 4 sound"];
    sandbox.write("a.log", log(&(lines.map(|line| format!("rig-4 says {line}\n")).concat() + TRAILER)));
    let report = sandbox.json(&["a.log"]);
    let wanted = ["top row", "it sags", "rows/top.shelf:7", "shelf run --only 'top row'"];
    assert_eq!(["test", "message", "location", "reproduce"].map(|key| each(&report, key).concat()), wanted);
}

#[test]
fn a_pattern_of_the_users_is_trusted_whatever_the_line_looks_like() {
    let sandbox = Sandbox::new();
    sandbox.write(".github/ci-triage.toml", "[[pattern]]\nid = 'rig/busy'\nregex = 'rig is busy'\ncategory = 'runner'");
    sandbox.write("a.log", failed("{\n  \"reason\": \"rig is busy\",\n  \"code\": 4\n}"));
    assert_eq!(sandbox.json(&["a.log"])["verdict"], "retry");
}

#[test]
fn explain_gives_the_reports_own_action() {
    let log = "Running with gitlab-runner 17.0.0\nGetting source from Git repository\nfatal: it broke off\nERROR: Job failed: exit code 1";
    let explained = Sandbox::new().pipe(&["patterns", "explain", "-", "--format", "json"], log.as_bytes()).json();
    assert_eq!([&explained["jobs"][0]["action"], &triage(log)["verdict"]], ["investigate"; 2]);
}

#[test]
fn a_log_that_stops_as_a_step_begins_is_not_green() {
    let tests = step("npm test", "Tests:       9 passed, 9 total");
    let verdict = |text: &str| triage(&stamped("09:00:00", text))["verdict"].clone();
    assert_eq!([verdict(&tests), verdict(&format!("{tests}\n##[group]Run npm run lint"))], ["pass", "incomplete"]);
}

#[test]
fn a_later_commands_error_is_listed_beside_the_tests_but_a_wrappers_is_not() {
    let after = |line: &str| each(&triage(&failed(&format!("{}1 failed in 0.02s\n{line}", pytest(["a"])))), "message");
    for line in ["ERROR: schema.sql is out of date", "KeyError: 'name'", "ci.sh: line 4: lid: command not found"] {
        assert_eq!(after(line), ["assert 1 == 2", line]);
    }
    for line in [
        "ERROR: Job failed: exit code 1",
        "error: Test run had problems",
        "ERROR:   py311: commands failed",
        "ERROR:root:the pool is closed",
    ] {
        assert_eq!(after(line), ["assert 1 == 2"]);
    }
    let unittest = format!(
        "{}\nFAIL: test_a (t.T.test_a)\n{rule}\nTraceback (most recent call last):\n  File \"t.py\", line 3, in test_a\n\
         AssertionError: 1 != 2\n\n{rule}\nRan 1 test in 0.001s\n\nFAILED (failures=1)\nERROR: no printer is set up",
        "=".repeat(70),
        rule = "-".repeat(70)
    );
    assert_eq!(each(&triage(&failed(&unittest)), "message"), ["AssertionError: 1 != 2"]);
    let mocha = "  0 passing (4ms)\n  1 failing\n\n  1) adds:\n     Error: one short\n      at Context.<anonymous> (test/a.js:1:31)\n";
    for report in [&unittest, mocha] {
        let messages = each(&triage(&failed(&format!("{report}\nci.sh: line 4: lid: command not found"))), "message");
        assert!(messages.len() == 2 && messages.iter().any(|it| it.ends_with("command not found")), "{messages:?}");
    }
}

#[test]
fn a_test_that_fails_alike_in_two_runs_of_one_step_is_one_problem() {
    let run = format!(
        "==== FAILURES ====\n____ test_a ____\nE       assert 1 == 2\n\ntests/test_a.py:4: AssertionError\n\
         ==== short test summary info ====\n{}==== 1 failed in 0.02s ====\n",
        pytest(["a"])
    );
    assert_eq!(each(&triage(&failed(&run.repeat(2))), "test"), ["tests/test_a.py::test_a"]);
}

#[test]
fn a_script_that_says_one_thing_of_several_files_has_a_problem_for_each() {
    let lines = ["ERROR: a.py has no licence header", "ERROR: b.py has no licence header"];
    assert_eq!(each(&triage(&failed(&lines.join("\n"))), "message"), lines);
    assert_eq!(each(&triage(&failed("[ERROR] a.md lacks a title\n[ERROR] b.md lacks a title")), "message").len(), 2);
}

#[test]
fn node_tests_of_one_name_in_two_suites_are_two_problems() {
    let test = |line| {
        format!(
            "    not ok 1 - works\n      ---\n      location: '/home/runner/work/a/a/a.test.js:{line}:22'\n      \
             failureType: 'testCodeFailure'\n      error: '1 == 2'\n      ...\n"
        )
    };
    let mut places = each(&triage(&failed(&(test(2) + &test(9)))), "location");
    places.sort();
    assert_eq!(places, ["a.test.js:2", "a.test.js:9"]);
    assert_eq!(each(&triage(&failed(&(test(2) + &test(2)))), "location"), ["a.test.js:2"]);
}

#[test]
fn bare_assertions_of_one_test_are_told_apart_by_their_source() {
    let report = |name| {
        format!(
            "==== FAILURES ====\n____ test_a ____\n>       assert {name}\nE       assert False\n\nt.py:4: AssertionError"
        )
    };
    assert_ne!(fingerprint(&report("is_paid")), fingerprint(&report("is_logged_in")));
}
