//! `annotations`, on pages and logs. Its submodules use a server.

mod github;
mod other_reports;
mod scene;

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use crate::support::{CLOCK, Sandbox, fixture};

/// One field of every group.
fn each(report: &Value, field: &str) -> Value {
    report["groups"].as_array().unwrap().iter().map(|group| group[field].clone()).collect()
}

#[track_caller]
fn group<'a>(report: &'a Value, id: &str) -> &'a Value {
    let found = report["groups"].as_array().unwrap().iter().find(|group| group["id"] == id);
    found.unwrap_or_else(|| panic!("no group {id} in {report:#}"))
}

fn log(lines: &[&str]) -> String {
    let step = ["##[group]Run make", "make", "shell: /usr/bin/bash -e {0}", "##[endgroup]"];
    step.iter().chain(lines).map(|line| format!("2025-03-01T00:00:00.0000000Z {line}\n")).collect()
}

fn in_days(days: i64) -> String {
    (Timestamp::now() + SignedDuration::from_hours(24 * days)).strftime("%Y-%m-%d").to_string()
}

#[test]
fn a_page_comes_down_to_groups_with_the_dated_ones_first() {
    let report =
        Sandbox::new().env(CLOCK, "2026-05-01T00:00:00Z").json(&["annotations", &fixture("annotations/page.txt")]);
    let titles = json!([
        "Actions use deprecated Node.js 20",
        "The macos-14 runner image is being retired",
        "unused variable … [-Wunused-variable]",
        "Upload … was slow and took …",
        "An action ignores the input 'pyton-version'",
        "The `set-output` command is deprecated",
        "The preview is ready.",
        "A cache was not saved, as when jobs share a key",
    ]);
    assert_eq!(each(&report, "title"), titles);
    assert_eq!(each(&report, "count"), json!([2, 1, 3, 2, 1, 1, 1, 2]));
    let node = group(&report, "deprecated/node");
    assert_eq!(node["subjects"], json!(["acme/setup@v1", "actions/cache@v4", "actions/checkout@v4"]));
    assert_eq!((&node["deadline"], &node["origin"]), (&json!("2026-06-16"), &json!("unknown")));
    let image = group(&report, "runner/image-retires");
    assert_eq!((&image["deadline"], &image["level"]), (&json!("2026-11-02"), &json!("notice")));
    assert_eq!(group(&report, "-Wunused-variable")["locations"], json!(["lib/index.c:8", "lib/shelf.c:31"]));
}

#[test]
fn workflow_lines_are_named_with_the_edit_where_it_is_certain() {
    let sandbox = Sandbox::new();
    sandbox.write("ci.yml", std::fs::read(fixture("annotations/workflow.yml")).unwrap());
    let report = sandbox.json(&["annotations", &fixture("annotations/page.txt"), "ci.yml"]);
    let uses = group(&report, "deprecated/node")["uses"].as_array().unwrap().iter();
    let edits: Value = uses.map(|found| json!([found["location"], found["replacement"]])).collect();
    let expected =
        json!([["ci.yml:9", "actions/checkout@v5"], ["ci.yml:10", "actions/cache/restore@v5"], ["ci.yml:12", null]]);
    assert_eq!(edits, expected);
    for (id, line) in [("runner/image-retires", 6), ("deprecated/command", 14), ("action/unknown-input", 21)] {
        assert_eq!(group(&report, id)["locations"], json!([format!("ci.yml:{line}")]));
    }
}

#[test]
fn a_red_page_gives_groups_of_errors_and_a_page_with_none_says_so() {
    let sandbox = Sandbox::new();
    let report = sandbox.json(&["annotations", &fixture("inputs/run-page.txt")]);
    let errors = report["groups"].as_array().unwrap().iter().filter(|group| group["level"] == "failure");
    assert_eq!(errors.map(|group| group["count"].clone()).collect::<Value>(), json!([4, 2, 1]));
    let empty = sandbox.pipe(&["annotations", "-"], b"CI #1\nStatus Success\nTotal duration 4m 2s\n");
    assert_eq!((empty.code, empty.stdout.as_str()), (0, "There are no annotations.\n"));
}

#[test]
fn a_log_gives_rules_and_places_and_counts_a_repeated_summary_once() {
    let null = r"##[warning]D:\a\app\app\Cart.cs(7,3): warning CS8625: Cannot convert null. [D:\a\app\app\app.csproj]";
    let lines = [null, "##[warning]  3:1  warning  Unexpected console statement  no-console", null];
    let report = Sandbox::new().pipe(&["annotations", "-", "--format", "json"], log(&lines).as_bytes()).json();
    assert_eq!(each(&report, "count"), json!([1, 1]));
    assert_eq!(group(&report, "CS8625")["locations"], json!(["Cart.cs:7"]));
    assert_eq!(group(&report, "no-console")["title"], "Unexpected console statement [no-console]");
}

#[test]
fn exit_status_follows_the_deadline_and_the_config() {
    let sandbox = Sandbox::new();
    let run = |days: i64, config: &str| {
        sandbox.write(".github/ci-triage.toml", config);
        let warning =
            format!("##[warning]Input 'mode' has been deprecated with message: It goes on {}.", in_days(days));
        sandbox.pipe(&["annotations", "-", "--exit-status"], log(&[&warning]).as_bytes())
    };
    assert_eq!([-5, 10, 60].map(|days| run(days, "").code), [1, 1, 0]);
    assert!(run(-5, "").stdout.contains("OVERDUE") && !run(10, "").stdout.contains("OVERDUE"));
    assert_eq!(run(60, "[annotations]\ndeadline_days = 90").code, 1);
    assert_eq!(run(10, "[annotations]\nfail_on = ['new']").code, 0);

    let silence = "[[annotations.silence]]\nid = 'deprecated/input'\nreason = 'Planned for May.'\n";
    let silenced = run(10, silence);
    assert!(silenced.code == 0 && silenced.stdout.contains("Planned for May."), "{}", silenced.stdout);
    assert_eq!(run(10, &format!("{silence}expires = {}", in_days(-2))).code, 1);
    let no_reason = run(10, "[[annotations.silence]]\nid = 'deprecated/input'\nreason = ' '");
    assert!(no_reason.code == 2 && no_reason.stderr.contains("needs a reason"), "{}", no_reason.stderr);
}

#[test]
fn the_config_extends_the_catalogue_and_its_examples_are_tested() {
    let sandbox = Sandbox::new();
    let entry = "[[warning]]\nid = 'mirror'\nregex = '^Mirror (?<subjects>\\S+) closes (?<deadline>.*)'\n\
        title = 'A mirror is closing'\nadvice = 'Leave {subjects}.'\n";
    sandbox.write(".github/ci-triage.toml", entry);
    sandbox.write("a.log", log(&["##[notice]Mirror old.example closes on 3 March 2031"]));
    let report = sandbox.json(&["annotations", "a.log"]);
    assert_eq!(
        (each(&report, "advice"), each(&report, "deadline")),
        (json!(["Leave old.example."]), json!(["2031-03-03"]))
    );
    assert_eq!(sandbox.run(&["patterns", "test"]).code, 0);

    sandbox.write(".github/ci-triage.toml", format!("{entry}matches = 'Mirror is slow'"));
    let tested = sandbox.run(&["patterns", "test"]);
    assert!(tested.code == 1 && tested.stdout.contains("Mirror is slow"), "{}", tested.stdout);
    sandbox.write(".github/ci-triage.toml", entry.replace("^Mirror", "(Mirror"));
    let broken = sandbox.run(&["annotations", "a.log"]);
    assert!(broken.code == 2 && broken.stderr.contains("ci-triage.toml:1: mirror"), "{}", broken.stderr);
}

#[test]
fn a_strangers_text_stays_text_and_secrets_are_masked() {
    let secret = format!("ghp_{}", "aB3dE6gH9".repeat(4));
    let page =
        format!("Annotations\n1 warning\nlint: a`b.c#L1\nAsk @octocat <img src=x> \x1b[2J ##[error]no {secret}\n");
    for format in ["text", "markdown", "json"] {
        let shown = Sandbox::new().pipe(&["annotations", "-", "--format", format], page.as_bytes()).stdout;
        assert!(shown.contains("octocat"), "{shown}");
        assert!(!shown.contains(&secret) && !shown.contains('\x1b') && !shown.contains("##["), "{shown}");
        assert!(format != "markdown" || shown.contains("`@octocat`") && shown.contains("\\<img"), "{shown}");
    }
}

#[test]
fn one_bad_input_loses_no_other() {
    let outcome = Sandbox::new().run(&["annotations", "missing.log", &fixture("annotations/page.txt")]);
    assert!(outcome.code == 2 && outcome.stdout.contains("Node.js 20"), "{}", outcome.stdout);
}

#[test]
fn a_warning_has_the_deadline_that_holds_on_the_day() {
    let forced = "Node.js 20 is deprecated. The following actions target Node.js 20 but are being forced to run on Node.js 24: a/b@v1.";
    let restricted = "On December 2, 2026, GitHub will restrict pull_request_target on public repositories by default.";
    let retired = "The Ubuntu 22 based runner images are being deprecated, consider switching to Ubuntu 24 instead.";
    let unmaintained =
        "setup-java v4 is deprecated and will no longer receive updates. Please migrate to actions/setup-java@v5.";
    for (warning, today, expected) in [
        (scene::NODE, "2026-05-01", json!(["deprecated/node", "2026-06-02", ["actions/checkout@v4"]])),
        (scene::NODE, "2026-12-01", json!(["deprecated/node", null, ["actions/checkout@v4"]])),
        (forced, "2026-12-01", json!(["deprecated/node", null, ["a/b@v1"]])),
        (restricted, "2026-11-01", json!(["policy/event-restricted", "2026-12-02", ["pull_request_target"]])),
        (retired, "2026-12-01", json!(["runner/image-retires", "2027-04-17", ["ubuntu-22.04"]])),
        (unmaintained, "2026-12-01", json!(["deprecated/action-version", null, ["actions/setup-java@v4"]])),
    ] {
        let sandbox = Sandbox::new().env(CLOCK, &format!("{today}T12:00:00Z"));
        sandbox.write("a.log", log(&[&format!("##[warning]{warning}")]));
        let group = &sandbox.json(&["annotations", "a.log"])["groups"][0];
        assert_eq!(json!([group["id"], group["deadline"], group["subjects"]]), expected);
    }
}

#[test]
fn an_action_that_calls_itself_this_action_is_named() {
    let step = ["##[group]Run acme/greet@v1", "with:", "  to: all", "##[endgroup]"];
    let text = log(&[&step[..], &["##[warning]This action is deprecated in favor of acme/hello."]].concat());
    let report = Sandbox::new().pipe(&["annotations", "-", "--format", "json"], text.as_bytes()).json();
    assert_eq!(each(&report, "subjects"), json!([["acme/greet@v1"]]));
    assert!(report["groups"][0]["title"].as_str().unwrap().starts_with("acme/greet@v1 is deprecated in favor"));
}
