//! Help, exit codes and the config file.

use crate::logs::{MISSING_MODULE, failed, passed};
use crate::support::{Outcome, Sandbox};

#[test]
fn an_unknown_config_key_is_named_with_its_line() {
    let sandbox = Sandbox::new();
    sandbox.write(".github/ci-triage.toml", "\u{feff}# ours\r\napi_url = 'http://127.0.0.1:1'\r\n");
    let outcome = sandbox.run(&["job.log"]);
    assert_eq!(outcome.code, 2);
    assert!(outcome.stderr.contains("ci-triage.toml:2: unknown key `api_url`"), "{}", outcome.stderr);
}

#[test]
fn a_misspelt_key_gets_the_nearest_right_one_from_a_folder_below() {
    let sandbox = Sandbox::new();
    let config: Vec<u8> = "\u{feff}\r\n\r\ndisabel = []\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    sandbox.write(".github/ci-triage.toml", config);
    sandbox.write("src/job.log", passed());
    let outcome: Outcome =
        sandbox.command().current_dir(sandbox.path().join("src")).arg("job.log").output().unwrap().into();
    assert_eq!(outcome.code, 2);
    assert!(outcome.stderr.contains(":3: unknown key `disabel`; did you mean `disable`?"), "{}", outcome.stderr);
}

#[test]
fn the_exit_code_follows_the_verdict_only_when_asked() {
    let sandbox = Sandbox::new();
    sandbox.write("red.log", failed(MISSING_MODULE));
    sandbox.write("green.log", passed());
    for (args, code) in [
        (&["red.log"][..], 0),
        (&["--exit-status", "analyze", "red.log"], 1),
        (&["green.log", "--exit-status"], 0),
        (&["red.log", "absent.log", "--exit-status"], 2),
        (&["red.log", "--format", "html"], 2),
        (&["red.log", "--cluster", "2"], 2),
        (&["--cluster", "1", "analyze", "red.log"], 2),
        (&["red.log", "--config", "absent.toml"], 2),
    ] {
        assert_eq!(sandbox.run(args).code, code, "{args:?}");
    }
}

#[test]
fn help_completions_and_the_manual_describe_the_command() {
    for (args, expected) in [
        (&["--help"][..], "gh run view --log-failed | ci-triage -"),
        (&["completions", "bash"], "--exit-status"),
        (&["completions", "zsh"], "#compdef ci-triage"),
        (&["man"], ".TH ci-triage 1"),
    ] {
        let outcome = Sandbox::new().run(args);
        assert!(outcome.code == 0 && outcome.stdout.contains(expected), "{args:?}: {}", outcome.stdout);
    }
}

#[test]
fn the_readme_shows_what_its_first_command_prints() {
    let readme = include_str!("../../README.md");
    let shown = readme.split("```text\n").nth(1).and_then(|rest| rest.split("```").next()).unwrap();
    let printed = Sandbox::new().env("COLUMNS", "110").run(&[crate::support::fixture("inputs/gh-run-view.log")]).stdout;
    assert!(printed.starts_with(shown), "{printed}");
}

#[test]
fn a_mistyped_command_gets_the_nearest_right_one_unless_it_is_a_file() {
    let sandbox = Sandbox::new();
    for (typed, nearest) in [("digets", "digest"), ("analyse", "analyze"), ("Flaky", "flaky")] {
        let outcome = sandbox.run(&[typed, "--since", "7d"]);
        assert!(outcome.code == 2 && outcome.stderr.contains(&format!("`ci-triage {nearest}`?")), "{}", outcome.stderr);
    }
    sandbox.write("logs", "src/a.c:1:1: error: expected ';'");
    assert_eq!(sandbox.json(&["logs"])["verdict"], "fix");
}
