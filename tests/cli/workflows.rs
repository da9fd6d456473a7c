//! Workflow files, pastes of them, and GitHub's own rejections.

use std::collections::BTreeMap;
use std::fs;

use serde_json::Value;

use crate::server::{Run, Scenario, run_url};
use crate::support::{Sandbox, fixture};

const JOB: &str = "on: push\njobs:\n  build:\n    runs-on: ubuntu-latest\n    steps:\n      - run: make\n";

struct Fault {
    file: String,
    line: u64,
    message: String,
    fix: String,
}

/// In the order of their lines.
fn faults(report: &Value) -> Vec<Fault> {
    let clusters = report["clusters"].as_array().unwrap();
    assert!(clusters.iter().all(|it| it["category"] == "workflow" && it["action"] == "fix"), "{report}");
    let fault = |failure: &Value| {
        let [file, message, fix] = ["file", "message", "fix"].map(|key| failure[key].as_str().unwrap().to_owned());
        Fault { file, line: failure["line"].as_u64().unwrap(), message, fix }
    };
    let mut faults: Vec<_> = clusters.iter().flat_map(|it| it["failures"].as_array().unwrap()).map(fault).collect();
    faults.sort_by_key(|fault| fault.line);
    faults
}

fn faults_in(name: &str, content: impl AsRef<[u8]>) -> Vec<Fault> {
    let sandbox = Sandbox::new();
    sandbox.write(name, content);
    faults(&sandbox.json(&[name]))
}

fn lines(faults: &[Fault]) -> Vec<u64> {
    faults.iter().map(|fault| fault.line).collect()
}

#[test]
fn each_file_gives_all_its_faults_and_no_more_however_it_was_saved() {
    let answers = fs::read_to_string(fixture("workflows/files/answers.toml")).unwrap();
    let answers: BTreeMap<String, Vec<(u64, String, String)>> = toml::from_str(&answers).unwrap();
    assert_eq!(answers.len() + 1, fs::read_dir(fixture("workflows/files")).unwrap().count());
    for (name, wanted) in answers {
        let text = fs::read_to_string(fixture(&format!("workflows/files/{name}.yml"))).unwrap();
        let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        let utf16 = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
        for saved in [text.into_bytes(), windows.into_bytes(), utf16] {
            let found = faults_in("ci.yml", saved);
            assert_eq!(lines(&found), wanted.iter().map(|(line, ..)| *line).collect::<Vec<_>>(), "{name}");
            for (fault, (_, message, fix)) in found.iter().zip(&wanted) {
                assert!(fault.message.contains(message), "{name}: {}", fault.message);
                assert!(fault.fix.contains(fix), "{name}: {}", fault.fix);
            }
        }
    }
}

#[test]
fn what_github_very_likely_accepts_is_a_warning() {
    let report = Sandbox::new().json(&[&fixture("workflows/files/valid-with-a-doubtful-key.yml")]);
    assert_eq!((report["verdict"].as_str(), report["warnings"][0]["line"].as_u64()), (Some("pass"), Some(3)));
}

#[test]
fn the_terminal_marks_the_place_and_shows_a_mechanical_edit_as_a_diff() {
    let sandbox = Sandbox::new();
    sandbox.write("ci.yml", JOB.replace("runs-on", "runs_on"));
    insta::assert_snapshot!(sandbox.run(&["ci.yml"]).stdout);
}

#[test]
fn two_distant_places_are_shown_with_nothing_like_a_workflow_command_between() {
    let sandbox = Sandbox::new();
    sandbox.write("ci.yml", format!("{JOB}{}on: push\n", "      - run: make\n".repeat(9)));
    let shown = sandbox.run(&["ci.yml"]).stdout;
    assert!(shown.contains("first defined here") && !shown.contains("::"), "{shown}");
}

#[test]
fn a_paste_keeps_its_own_lines_through_a_title_bars_and_lost_indentation() {
    assert!(faults_in("paste.txt", format!("ci.yml\n\n{JOB}")).is_empty());
    assert_eq!(lines(&faults_in("paste.txt", format!("ci.yml\n\n{JOB}        shel: bash\n"))), [9]);
    let found = faults_in("paste.txt", fs::read(fixture("workflows/flat-paste.txt")).unwrap());
    assert_eq!(lines(&found), [20]);
    assert!(found[0].message.contains("`env` is not available"), "{}", found[0].message);
}

#[test]
fn a_fault_in_every_reading_of_a_flat_paste_is_one_and_says_what_it_depends_on() {
    let paste = "on:\npush:\ntags:\n- a\ntags:\n- b\njobs:\nbuild:\nruns-on: linux\nsteps:\n- run: make\n";
    let report = Sandbox::new().pipe(&["-", "--format", "json"], paste.as_bytes()).json();
    assert_eq!(lines(&faults(&report)), [5]);
    assert!(report["clusters"][0]["reason"].as_str().unwrap().contains("indentation"), "{report}");
}

#[test]
fn a_flat_pastes_script_is_not_blamed_for_looking_like_yaml() {
    let paste = "on: push\njobs:\nbuild:\nruns-on: linux\nsteps:\n- uses: acme/filter@v1\nwith:\nfilters: |\npython:\n\
                 - '**.py'\ndocs:\n- 'docs/**'\nci:\n- '.github/**'\n- run: make\n";
    assert!(faults_in("paste.txt", paste).is_empty());
}

#[test]
fn githubs_messages_are_split_and_placed_by_their_text() {
    for (name, file, wanted, words) in [
        ("new-form", "release.yml", &[37, 53][..], "Unrecognized named-value"),
        ("old-form", "ci.yml", &[22, 28], "Unexpected value"),
        ("run-page", "release.yml", &[8, 41], "Unexpected value"),
        ("check-failure", "docs.yml", &[14], "unknown job"),
        ("called", "build.yml@v2", &[25], "Unrecognized function"),
        ("called-missing", "ci.yml", &[12], "called workflow"),
        ("in-a-log", "deploy.yml", &[16], "runs-on"),
        ("yaml-syntax", "nightly.yml", &[18], "yaml syntax"),
    ] {
        let found = faults(&Sandbox::new().json(&[&fixture(&format!("workflows/rejections/{name}.txt"))]));
        assert_eq!(lines(&found), wanted, "{name}");
        assert!(found[0].file.ends_with(file) && found[0].message.contains(words), "{name}: {}", found[0].message);
    }
    let report = Sandbox::new().json(&[&fixture("workflows/rejections/no-triggers.txt")]);
    assert_eq!(report["clusters"][0]["failures"][0]["message"], "No event triggers defined in `on`");
}

#[test]
fn a_local_call_is_checked_in_a_checkout_and_left_alone_outside_one() {
    let caller = "on: push\npermissions:\n  contents: read\njobs:\n  pack:\n    uses: ./.github/workflows/pack.yml\n    \
                  with:\n      targit: linux\n    secrets:\n      spare: ${{ secrets.A }}\n";
    let called = "on:\n  workflow_call:\n    inputs:\n      target:\n        type: string\njobs:\n  pack:\n    \
                  runs-on: ubuntu-latest\n    permissions:\n      contents: write\n    steps:\n      - run: make\n";
    assert!(faults_in("ci.yml", caller).is_empty());
    let sandbox = Sandbox::new();
    sandbox.write(".git/HEAD", "");
    sandbox.write(".github/workflows/ci.yml", caller);
    sandbox.write(".github/workflows/pack.yml", called);
    let found = faults(&sandbox.json(&[".github/workflows"]));
    let said: Vec<String> = found.iter().map(|fault| format!("{} {}", fault.message, fault.fix)).collect();
    assert_eq!(said.len(), 3, "{said:?}");
    for words in ["contents", "`target`", "`spare`"] {
        assert!(said.iter().any(|fault| fault.contains(words)), "{words}: {said:?}");
    }
}

#[test]
fn a_file_past_githubs_limits_gets_one_clear_answer() {
    let aliases = |level: usize| format!("  a{level}: &a{level} [{}]\n", format!("*a{}, ", level - 1).repeat(9));
    let bomb = format!("{JOB}env:\n  a0: &a0 [x]\n{}", (1..12).map(aliases).collect::<String>());
    let deep_expression = format!("{JOB}        if: {}true{}\n", "(".repeat(5000), ")".repeat(5000));
    for (text, words) in [
        (bomb, "50000 nodes"),
        (format!("{JOB}env: {}{}\n", "[".repeat(20_000), "]".repeat(20_000)), "deep"),
        (deep_expression, "deep"),
        (format!("{JOB}{}", "# padding\n".repeat(60_000)), "500 KB"),
        (format!("{JOB}      - run: echo ${{{{ github.sha }}}} {}\n", "a".repeat(21_000)), "21,000"),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write("ci.yml", text);
        let report = sandbox.json(&["ci.yml"]);
        let said = format!("{} {}", report["clusters"][0]["title"], report["clusters"][0]["reason"]);
        assert!(faults(&report).len() == 1 && said.contains(words), "{words}: {said}");
    }
}

#[test]
fn a_key_like_no_known_one_is_doubtful_and_a_slip_is_not() {
    for (key, confidence, is_new) in [("carbon-budget", "medium", true), ("timeout-minute", "high", false)] {
        let sandbox = Sandbox::new();
        sandbox.write("ci.yml", format!("{JOB}    {key}: 5\n"));
        let report = sandbox.json(&["ci.yml"]);
        assert_eq!(report["clusters"][0]["confidence"], confidence);
        assert_eq!(faults(&report)[0].fix.contains("`accept_keys`"), is_new, "{report}");
    }
}

#[test]
fn an_actions_metadata_is_a_fault_only_in_the_workflows_folder() {
    let (sandbox, action) = (Sandbox::new(), fs::read(fixture("workflows/action.yml")).unwrap());
    sandbox.write("loose/action.yml", &action);
    for outcome in [sandbox.run(&["loose/action.yml"]), sandbox.pipe(&["-"], &action)] {
        assert!(outcome.code == 2 && outcome.stderr.contains("metadata, not a workflow"), "{}", outcome.stderr);
    }
    sandbox.write("loose/ci.yml", JOB);
    assert_eq!(sandbox.json(&["loose"])["verdict"], "pass");
    sandbox.write(".github/workflows/action.yml", &action);
    let found = faults(&sandbox.json(&[".github/workflows"]));
    assert!(found.len() == 1 && found[0].fix.contains("Move it out"));
}

#[test]
fn the_config_accepts_the_keys_and_events_that_it_names_and_no_others() {
    let sandbox = Sandbox::new();
    let new_keys = "      - nap: 5\n    carbon-budget: 5\n    water-budget: 5\n";
    sandbox.write("ci.yml", JOB.replace("push", "[push, sunrise]") + new_keys);
    assert_eq!(lines(&faults(&sandbox.json(&["ci.yml"]))), [1, 7, 8, 9]);
    sandbox.write(".github/ci-triage.toml", "[workflow]\naccept_keys = ['sunrise', 'nap', 'carbon-budget']\n");
    assert_eq!(lines(&faults(&sandbox.json(&["ci.yml"]))), [9]);
}

#[test]
fn newer_keys_and_a_snapshots_condition_draw_neither_fault_nor_warning() {
    let events = "\n  issues:\n    types: [status_changed]\n  workflow_dispatch:\n    inputs:\n      old:\n        \
                  deprecationMessage: Use new";
    let snapshot = "    snapshot:\n      image-name: base\n      if: success() && steps.pack.outputs.changed\n";
    let sandbox = Sandbox::new();
    sandbox.write("ci.yml", JOB.replace(" push", events) + snapshot);
    let report = sandbox.json(&["ci.yml"]);
    assert!(report["verdict"] == "pass" && report["warnings"] == serde_json::json!([]), "{report}");
}

#[test]
fn a_called_workflow_may_narrow_the_cache_mode_but_not_widen_it() {
    let sandbox = Sandbox::new();
    sandbox.write(".git/HEAD", "");
    let call = |file| format!("jobs:\n  call:\n    uses: ./.github/workflows/{file}.yml\n");
    sandbox.write(".github/workflows/middle.yml", format!("on: workflow_call\n{}", call("inner")));
    for (allowed, asked, is_fault) in [
        ("read", "write", true),
        ("read", "write-only", true),
        ("none", "read", true),
        ("read", "none", false),
        ("read", "read", false),
        ("write", "write-only", false),
    ] {
        sandbox.write(".github/workflows/ci.yml", format!("on: push\ncache-mode: {allowed}\n{}", call("middle")));
        sandbox.write(
            ".github/workflows/inner.yml",
            format!("cache-mode: {asked}\n") + &JOB.replace("push", "workflow_call"),
        );
        let said: Vec<_> =
            faults(&sandbox.json(&[".github/workflows"])).into_iter().map(|fault| fault.message).collect();
        assert_eq!(
            said,
            Vec::from_iter(is_fault.then(|| format!("The called job `build` asks for `cache-mode: {asked}`")))
        );
    }
}

#[test]
fn a_sound_workflow_that_did_not_start_is_told_what_may_have_stopped_it() {
    for (event, said) in [("pull_request_target", "blocks `pull_request_target`"), ("push", "actions.lock")] {
        let overrides = serde_json::json!({ "event": event, "conclusion": "startup_failure" });
        let scenario = Scenario::of([Run { overrides, ..Run::new(1, []) }]);
        let server = scenario.file(".github/workflows/ci.yml", &JOB.replace("push", event)).start();
        let cluster = &server.sandbox().json(&[&run_url(1)])["clusters"][0];
        assert!(cluster["action"] == "investigate" && cluster["advice"].as_str().unwrap().contains(said), "{cluster}");
    }
}
