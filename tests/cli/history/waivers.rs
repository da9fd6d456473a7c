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

/// With the config that waives it.
fn failing(jobs: impl IntoIterator<Item = Job>) -> (Server, Sandbox, String) {
    let server = Scenario::of([Run::new(1, jobs)]).start();
    let sandbox = server.sandbox();
    let config = waivers_for(&digest(&sandbox));
    (server, sandbox, config)
}

#[test]
fn a_waiver_is_shown_and_holds_until_it_expires() {
    let (_server, sandbox, config) = failing([Job::broken("rocm"), Job::passed("cpu")]);
    assert_eq!(outcome(&sandbox, &config.replace(FAR_OFF, "'2025-03-02'")), "no-go expired");
    let digest = with_config(&sandbox, &config);
    assert_eq!((&digest["decision"], &digest["waivers"][0]["status"]), (&json!("go"), &json!("active")));
    assert_eq!(rows(&digest["branches"][0]["workflows"][0]["jobs"], &["/state"]), ["waived", "passed"]);
    for format in ["text", "markdown", "html"] {
        let shown = sandbox.run(&[&DIGEST[..], &["--config", "config.toml", "--format", format]].concat());
        assert_has(shown.stdout, &["Not shipped yet", FAR_OFF]);
    }
}

#[test]
fn a_waived_test_hides_no_test_that_breaks_later() {
    let (server, sandbox, config) = failing([failing_tests("test", &[UPLOAD])]);
    let later = ("test_zip.py::test_empty", PARSER.1);
    server.with(|scenario| scenario.runs.push(Run::new(2, [failing_tests("test", &[UPLOAD, later])])));

    assert_eq!(outcome(&sandbox, &config), "no-go lapsed");
    let digest = with_config(&sandbox, &config);
    assert_eq!(rows(&digest["problems"], &["/waived"]).iter().filter(|waived| *waived == "true").count(), 1);
    let uncovered = &digest["waivers"][0]["uncovered_tests"];
    assert_eq!(uncovered, &json!(["tests/test_zip.py::test_empty"]));
    assert_eq!(outcome(&sandbox, &(config + &waivers_for(&digest))), "go active active");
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
fn a_lapsed_waiver_comes_with_the_stanza_that_would_hold() {
    let (server, sandbox, config) = failing([failing_tests("test", &[UPLOAD])]);
    let other = failing_tests("test", &[(UPLOAD.0, r#"AssertionError: assert 0 == 8192"#)]);
    server.with(|scenario| scenario.runs.push(Run::new(2, [other])));
    let shown = &with_config(&sandbox, &config)["waivers"][0];
    assert_eq!(shown["status"], "lapsed");
    assert_eq!(
        rows(&shown["changed_tests"], &["/first_message", "/message"]),
        ["AssertionError: assert 4096 == 8192 AssertionError: assert 0 == 8192"]
    );
    let page = sandbox.run(&[&DIGEST[..], &["--config", "config.toml", "--format", "markdown"]].concat()).stdout;
    let stanza = page.split("```").find(|part| part.contains("[[waiver]]")).unwrap().split_once('\n').unwrap().1;
    let filled = stanza.replace(r#"reason = """#, "reason = 'Agreed'").replace("YYYY-MM-DD", FAR_OFF);
    assert_eq!(outcome(&sandbox, &filled), "go active", "{filled}");
}

#[test]
fn a_waiver_without_a_message_holds_only_where_no_values_could_differ() {
    for (test, expected) in
        [(UPLOAD, "no-go lapsed"), (("test_jar.py::test_seal", "RuntimeError: the lid is stuck"), "go active")]
    {
        let (_server, sandbox, _) = failing([failing_tests("test", &[test])]);
        let fingerprint = &digest(&sandbox)["problems"][0]["fingerprint"];
        assert_eq!(outcome(&sandbox, &waiver(fingerprint, FAR_OFF)), expected);
    }
}

#[test]
fn after_a_new_pattern_old_findings_are_worked_out_again() {
    let job = || Job::failed("pack", "the sprocket ledger is out of balance\nerror: cannot seal the crate");
    let (server, sandbox, _) = failing([job()]);
    server.with(|scenario| scenario.runs.push(Run::new(2, [job()])));
    let before = digest(&sandbox);
    let pattern = "[[pattern]]\nid = 'acme/ledger'\nregex = 'sprocket ledger is out of balance'\ncategory = 'build'\n\
                   title = 'Ledger out of balance'\nadvice = 'Run make ledger.'\n\
                   matches = ['the sprocket ledger is out of balance']\nrejects = ['the ledger balances']\n";

    let (after, logs) = counting(&server, LOGS, || with_config(&sandbox, pattern));
    assert_eq!(logs, 2, "the new pattern may keep other lines");
    assert_ne!(before["period"]["new_causes"][0]["category"], "build");
    assert_eq!(
        rows(&after["period"]["new_causes"], &["/title", "/category", "/failures"]),
        ["Ledger out of balance build 2"]
    );
}

#[test]
fn a_waiver_that_is_not_whole_is_refused_with_the_reason() {
    let sound = waiver(&json!("0123456789ab"), FAR_OFF);
    let faults = [
        ("0123456789ab", "0123", "12 hex digits"),
        ("Not shipped yet", " ", "needs a reason"),
        (FAR_OFF, "'soon'", "must be a date"),
        ("reason =", "tests = ['test_resume']\nreason =", "a [[waiver]] of its own"),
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
fn a_waived_job_is_not_validated_while_its_failure_skips_work_that_the_waiver_does_not_name() {
    let later = ["Browser tests", "Upload test results", "Post Cache"].map(|name| (name, "skipped"));
    let steps = [("Unused", "skipped"), ("Run ./ci.sh", "failure")].into_iter().chain(later);
    let steps = steps.map(|(name, conclusion)| (name.to_owned(), conclusion)).collect();
    let (_server, sandbox, config) = failing([Job { steps, ..Job::broken("rocm") }]);
    let digest = with_config(&sandbox, &config);
    assert_eq!(digest["decision"], "incomplete");
    assert_eq!(rows(&digest["branches"][0]["workflows"][0]["jobs"], &["/state"]), ["not-validated"]);
    assert_has(&digest["branches"][0]["reasons"], &["skipped later work: Browser tests. ", "may_skip"]);
    assert_eq!(digest["waivers"][0]["skipped_steps"], json!(["Browser tests", "Upload test results"]));

    assert_eq!(outcome(&sandbox, &format!("{config}may_skip = ['Unit tests']")), "incomplete active");
    assert_eq!(outcome(&sandbox, &format!("{config}may_skip = ['browser *']")), "go active");
    let shown = sandbox.run(&[&DIGEST[..], &["--config", "config.toml", "--format", "markdown"]].concat());
    assert_has(shown.stdout, &["steps that did not run: Browser tests"]);
}

#[test]
fn a_waived_failure_that_cuts_its_own_step_short_is_not_validated() {
    let edited = |from: &str, to: &str| {
        let job = failing_tests("test", &[UPLOAD]);
        Job { log: job.log.map(|log| log.replace(from, to)), ..job }
    };
    for (job, sign) in [
        (edited("./ci.sh", "pytest --exitfirst"), "it stops early"),
        (edited("./ci.sh", "pytest && ./package.sh"), "package.sh"),
    ] {
        let (_server, sandbox, config) = failing([job]);
        let digest = with_config(&sandbox, &config);
        assert_eq!(digest["decision"], "incomplete", "{sign}");
        assert_has(&digest["branches"][0]["reasons"], &["the rest of", sign]);
        assert_eq!(outcome(&sandbox, &format!("{config}may_skip = ['Run ./ci.sh']")), "go active");
    }
}
