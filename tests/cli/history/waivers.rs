//! Waivers hold for one cause until one day.

use super::*;
use crate::server::Run;

const FAR_OFF: &str = "2999-01-01";

fn waiver(fingerprint: &Value, expires: &str) -> String {
    format!("[[waiver]]\nfingerprint = {fingerprint}\nreason = 'Not shipped yet'\nexpires = {expires}\n")
}

#[track_caller]
fn with_config(sandbox: &Sandbox, config: &str) -> Value {
    sandbox.write("config.toml", config);
    sandbox.json(&[&DIGEST[..], &["--config", "config.toml"]].concat())
}

/// The decision, and each waiver's status.
#[track_caller]
fn outcome(sandbox: &Sandbox, config: &str) -> String {
    let digest = with_config(sandbox, config);
    format!("{} {}", digest["decision"].as_str().unwrap(), rows(&digest["waivers"], &["/status"]).join(" "))
}

fn failing(jobs: impl IntoIterator<Item = Job>) -> (Server, Sandbox, Value) {
    let server = Scenario::of([Run::new(1, jobs)]).start();
    let sandbox = server.sandbox();
    let fingerprint = digest(&sandbox)["clusters"][0]["fingerprint"].clone();
    (server, sandbox, fingerprint)
}

#[test]
fn a_waiver_is_shown_and_holds_until_it_expires() {
    let (_server, sandbox, fingerprint) = failing([Job::broken("rocm"), Job::passed("cpu")]);
    assert_eq!(outcome(&sandbox, &waiver(&fingerprint, "'2025-03-02'")), "no-go expired");
    let digest = with_config(&sandbox, &waiver(&fingerprint, FAR_OFF));
    assert_eq!((&digest["decision"], &digest["waivers"][0]["status"]), (&json!("go"), &json!("active")));
    assert_eq!(rows(&digest["branches"][0]["workflows"][0]["jobs"], &["/state"]), ["waived", "passed"]);
    for format in ["text", "markdown", "html"] {
        let shown = sandbox.run(&[&DIGEST[..], &["--config", "config.toml", "--format", format]].concat());
        assert_has(shown.stdout, &["Not shipped yet", FAR_OFF]);
    }
}

#[test]
fn a_waiver_lapses_when_the_job_fails_for_another_cause() {
    let (server, sandbox, fingerprint) = failing([Job::broken("rocm")]);
    server.with(|scenario| scenario.runs.push(Run::new(2, [failing_tests("rocm", &[PARSER])])));
    assert_eq!(outcome(&sandbox, &waiver(&fingerprint, FAR_OFF)), "no-go lapsed");
}

#[test]
fn a_waived_test_hides_no_test_that_breaks_later() {
    let (server, sandbox, fingerprint) = failing([failing_tests("test", &[UPLOAD])]);
    let later = ("test_zip.py::test_empty", PARSER.1);
    server.with(|scenario| scenario.runs.push(Run::new(2, [failing_tests("test", &[UPLOAD, later])])));
    let config = waiver(&fingerprint, FAR_OFF);
    assert_eq!(outcome(&sandbox, &config), "no-go lapsed");
    let digest = with_config(&sandbox, &config);
    assert_eq!(rows(&digest["problems"], &["/waived"]).iter().filter(|waived| *waived == "true").count(), 1);
    let uncovered = &digest["waivers"][0]["uncovered_tests"];
    assert_eq!(uncovered, &json!(["tests/test_zip.py::test_empty"]));
    assert_eq!(outcome(&sandbox, &format!("{config}tests = {uncovered}")), "go active");
}

#[test]
fn a_problems_fingerprint_waives_that_problem_and_its_job_takes_one_for_each() {
    let (_server, sandbox, _) = failing([compiling("build", &[RING, LID])]);
    let listed = digest(&sandbox)["problems"].clone();
    let [first, second] = [0, 1].map(|index| waiver(&listed[index]["fingerprint"], FAR_OFF));
    let partly = with_config(&sandbox, &first);
    assert_eq!(rows(&partly["problems"], &["/waived"]), ["true", "false"]);
    assert_eq!((&partly["decision"], &partly["waivers"][0]["uncovered_problems"]), (&json!("no-go"), &json!(1)));
    assert_eq!(outcome(&sandbox, &(first + &second)), "go active active");
}

#[test]
fn a_job_whose_list_is_not_whole_is_not_waived() {
    let cut_short = failing_tests("test", &[UPLOAD]);
    let cut_short = Job { log: cut_short.log.clone().map(|log| log.replace("1 failed", "3 failed")), ..cut_short };
    let (_server, sandbox, fingerprint) = failing([cut_short]);
    assert_eq!(outcome(&sandbox, &waiver(&fingerprint, FAR_OFF)), "no-go lapsed");
}

#[test]
fn a_waiver_does_not_follow_its_test_into_a_later_job_with_another_message() {
    let (server, sandbox, fingerprint) = failing([failing_tests("test (a)", &[UPLOAD]), Job::passed("test (b)")]);
    let both = [failing_tests("test (a)", &[UPLOAD]), failing_tests("test (b)", &[(UPLOAD.0, PARSER.1)])];
    server.with(|scenario| scenario.runs.push(Run::new(2, both.clone())));
    assert_eq!(&outcome(&sandbox, &waiver(&fingerprint, FAR_OFF))[..5], "no-go");
    let (_server, sandbox, fingerprint) = failing(both);
    assert_eq!(outcome(&sandbox, &waiver(&fingerprint, FAR_OFF)), "go active");
}

#[test]
fn a_fingerprint_of_release_0_1_holds_on_an_empty_store_for_what_its_jobs_had_at_first() {
    const LATER: &str = "src/zip.c:3:1: error: unknown type name 'widget'";
    // That release gave this fingerprint to a job whose first error is `RING`.
    let config = waiver(&json!("524af4be9051"), FAR_OFF);
    for (from_run_40_on, expected) in [(&[RING, LID][..], "go"), (&[LID], "go"), (&[RING, LID, LATER], "no-go")] {
        let run = |id| match id {
            1 => Run::new(id, [Job::passed("build")]),
            2..40 => Run::new(id, [compiling("build", &[RING, LID])]),
            _ => Run::new(id, [compiling("build", from_run_40_on)]),
        };
        let server = Scenario::of((1..=if expected == "go" { 41 } else { 250 }).map(run)).start();
        let sandbox = server.sandbox();
        sandbox.write("config.toml", &config);
        // The period of the last case begins long after the later error did.
        let since = if expected == "go" { "2025-03-01" } else { "2025-03-01T04:05:00Z" };
        let digest = sandbox.json(&[&DIGEST[..], &["--config", "config.toml", "--since", since]].concat());
        assert_eq!(digest["decision"], expected, "{from_run_40_on:?}");
        let unwaived = rows(&digest["problems"], &["/waived", "/location"]);
        let unwaived: Vec<_> = unwaived.iter().filter_map(|row| row.strip_prefix("false ")).collect();
        assert_eq!(unwaived, if expected == "go" { &[][..] } else { &["src/zip.c:3"] });
    }
}

/// The outcome under a waiver when one job has printed each of these in turn.
#[track_caller]
fn after(outputs: &[&str], fingerprint: &str) -> String {
    let server = Scenario::of((1..).zip(outputs).map(|(id, it)| Run::new(id, [Job::failed("build", it)]))).start();
    outcome(&server.sandbox(), &waiver(&json!(fingerprint), FAR_OFF))
}

#[test]
fn a_fingerprint_of_release_0_1_holds_where_another_line_is_now_blamed() {
    // That release blamed the missing results, and the failed task.
    const RESULTS: &str = "Failed to load test output Error: ENOENT: no such file or directory, open 'jar.json'";
    let task = |reason: &str| {
        format!(
            "> Task :jar:audit FAILED\nFAILURE: Build failed with an exception.\n\n* What went wrong:\n\
             Execution failed for task ':jar:audit'.\n> /home/runner/work/shop/shop/jar/build.gradle\n  {reason}\n\n\
             BUILD FAILED in 4s"
        )
    };
    let no_tests = format!("No tests found, exiting with code 1\n{RESULTS}");
    for (fingerprint, first, other) in [
        ("e8103888ec66", no_tests, format!("{RING}\n{RESULTS}")),
        ("4db4bc9ea1eb", task("Libraries to move: lid"), task("Plugins to drop: seal")),
    ] {
        assert_eq!(after(&[&first, &first], fingerprint), "go active");
        assert_eq!(after(&[&first, &other], fingerprint), "no-go lapsed", "the old line is still in the log");
    }
}

#[test]
fn a_fingerprint_of_release_0_1_covers_no_job_in_which_its_line_is_only_noise() {
    const NOISE: &str = "the spool of the ledger failed to rewind";
    assert_eq!(after(&[NOISE], "3b61e78088eb"), "go active");
    assert_eq!(after(&[&format!("{NOISE}\n{RING}")], "3b61e78088eb"), "no-go lapsed");
}

#[test]
fn a_fingerprint_of_release_0_1_covers_as_many_unlisted_problems_as_at_first() {
    let errors = |count| {
        let more = (1..count).map(|line| format!("\nsrc/lid.c:{line}:1: error: unknown type name 'seal'"));
        RING.to_owned() + &more.collect::<String>()
    };
    let shown = |now| {
        let runs =
            [Run::new(1, [Job::failed("build", &errors(520))]), Run::new(2, [Job::failed("build", &errors(now))])];
        let server = Scenario::of(runs).start();
        let digest = with_config(&server.sandbox(), &waiver(&json!("524af4be9051"), FAR_OFF));
        rows(&json!([digest]), &["/decision", "/waivers/0/unlisted_problems", "/waivers/0/uncovered_problems"])
    };
    assert_eq!(shown(520), ["go 20 0"]);
    assert_eq!(shown(521), ["no-go 0 21"]);
}

#[test]
fn the_digest_says_when_a_waived_test_fails_with_other_values() {
    let (server, sandbox, fingerprint) = failing([failing_tests("test", &[UPLOAD])]);
    let config = waiver(&fingerprint, FAR_OFF);
    assert_eq!(with_config(&sandbox, &config)["waivers"][0]["changed_tests"], json!([]));
    let other = failing_tests("test", &[(UPLOAD.0, "AssertionError: assert 0 == 8192")]);
    server.with(|scenario| scenario.runs.push(Run::new(2, [other])));
    let shown = &with_config(&sandbox, &config)["waivers"][0];
    assert_eq!(shown["status"], "active");
    assert_eq!(
        rows(&shown["changed_tests"], &["/first_message", "/message"]),
        ["AssertionError: assert 4096 == 8192 AssertionError: assert 0 == 8192"]
    );
    let page = sandbox.run(&[&DIGEST[..], &["--config", "config.toml", "--format", "markdown"]].concat());
    assert_has(page.stdout, &["now fails with", "and at first with"]);
}

#[test]
fn a_waiver_does_not_validate_the_jobs_that_its_cause_kept_from_running() {
    let (_server, sandbox, fingerprint) = failing([Job::broken("build"), Job::ended("smoke", "skipped")]);
    assert_eq!(outcome(&sandbox, &waiver(&fingerprint, FAR_OFF)), "incomplete active");
}

#[test]
fn after_a_new_pattern_old_findings_are_worked_out_again_and_an_old_fingerprint_still_names_its_cause() {
    let job = || Job::failed("pack", "the sprocket ledger is out of balance\nerror: cannot seal the crate");
    let (server, sandbox, old) = failing([job()]);
    server.with(|scenario| scenario.runs.push(Run::new(2, [job()])));
    let before = digest(&sandbox);
    let pattern = "[[pattern]]\nid = 'acme/ledger'\nregex = 'sprocket ledger is out of balance'\ncategory = 'build'\n\
                   title = 'Ledger out of balance'\nadvice = 'Run make ledger.'\n\
                   matches = ['the sprocket ledger is out of balance']\nrejects = ['the ledger balances']\n";
    let config = format!("{pattern}{}", waiver(&old, FAR_OFF));
    let (after, logs) = counting(&server, LOGS, || with_config(&sandbox, &config));
    assert_eq!(logs, 2, "the new pattern may keep other lines");
    assert_ne!(before["period"]["new_causes"][0]["category"], "build");
    assert_eq!(
        rows(&after["period"]["new_causes"], &["/title", "/category", "/failures"]),
        ["Ledger out of balance build 2"]
    );
    assert_ne!(after["clusters"][0]["fingerprint"], old);
    assert_eq!(outcome(&sandbox, &config), "go active");
}

#[test]
fn a_waiver_that_is_not_whole_is_refused_with_the_reason() {
    let sound = waiver(&json!("0123456789ab"), FAR_OFF);
    let faults = [
        ("0123456789ab", "0123", "12 hex digits"),
        ("Not shipped yet", " ", "needs a reason"),
        (FAR_OFF, "'soon'", "must be a date"),
    ];
    for (good, bad, message) in faults {
        let sandbox = Sandbox::new();
        sandbox.write("config.toml", sound.replace(good, bad));
        let outcome = sandbox.run(&[&DIGEST[..], &["--config", "config.toml"]].concat());
        assert_eq!(outcome.code, 2);
        assert_has(outcome.stderr, &[message]);
    }
}

#[test]
fn a_cancelled_job_keeps_its_waiver_from_the_first_release() {
    let log = Some(crate::logs::step("./soak.sh", "##[error]The operation was canceled."));
    let (_server, sandbox, _) = failing([Job { log, ..Job::ended("soak", "failure") }]);
    assert_eq!(outcome(&sandbox, &waiver(&json!("ae3559b7d95c"), FAR_OFF)), "go active");
}

#[test]
fn a_waiver_names_the_steps_that_its_failure_kept_from_running() {
    let steps =
        [("Unused", "skipped"), ("Run ./ci.sh", "failure"), ("Browser tests", "skipped"), ("Post Cache", "skipped")];
    let steps = steps.map(|(name, conclusion)| (name.to_owned(), conclusion)).into();
    let (_server, sandbox, fingerprint) = failing([Job { steps, ..Job::broken("rocm") }]);
    let digest = with_config(&sandbox, &waiver(&fingerprint, FAR_OFF));
    assert_eq!(digest["waivers"][0]["skipped_steps"], json!(["Browser tests"]));
    let shown = sandbox.run(&[&DIGEST[..], &["--config", "config.toml", "--format", "markdown"]].concat());
    assert_has(shown.stdout, &["steps that did not run: Browser tests"]);
}
