//! What the comment says.

use std::fs;

use super::*;
use crate::server::{VIEWER, job_id};

const FAILED_TEST: &str = "\
tests/test_price.py:14: in test_rounding
    assert price(0.105) == 0.11
E   assert 0.1 == 0.11
=========================== short test summary info ============================
FAILED tests/test_price.py::test_rounding - assert 0.1 == 0.11
========================= 1 failed, 40 passed in 0.52s =========================";

#[test]
fn own_problems_are_open_and_the_rest_is_folded_with_its_proof() {
    let base = Run::new(1, [Job::passed("test (3.12)"), Job::passed("test (3.13)"), Job::broken("wheel")]);
    let jobs = [
        Job::failed("test (3.12)", FAILED_TEST),
        Job::failed("test (3.13)", FAILED_TEST),
        Job::ended("test (3.14)", "cancelled"),
        Job::broken("wheel"),
        Job::flaked("windows"),
    ];
    let mut scenario = with_jobs(jobs);
    scenario
        .runs
        .extend([base.at("main", &sha(0)), run(11, "Docs", [Job::unfinished("html"), Job::unfinished("pdf")])]);
    let body = comment_for(scenario);
    assert_eq!(tally(&body), "1 to fix, 1 to retry, 1 not yours, 2 jobs still running");
    assert!(body.contains(&format!("[See that run]({}/job/{})", run_url(1), job_id(1, 1, 2))));
    insta::assert_snapshot!(body);
}

/// The rows of the table, without its head.
fn rows(body: &str) -> Vec<&str> {
    body.lines().filter(|line| line.starts_with("| ")).skip(2).collect()
}

fn type_errors(count: usize) -> String {
    let name = |n: usize| -> String { n.to_string().bytes().map(|digit| char::from(digit + 49)).collect() };
    (1..=count)
        .map(|n| format!("src/new.py:{n}: error: Name \"{}\" is not defined  [name-defined]\n", name(n)))
        .collect()
}

fn beside_base(base: &str, head: &str) -> String {
    let mut scenario = with_jobs([Job::failed("check", head)]);
    scenario.runs.push(Run::new(1, [Job::failed("check", base)]).at("main", &sha(0)));
    comment_for(scenario)
}

#[test]
fn the_authors_twenty_errors_beside_the_bases_one_are_counted_and_share_a_row() {
    let old = "src/old.py:1: error: Missing return statement  [return]\n";
    let body = beside_base(old, &(old.to_owned() + &type_errors(20)));
    assert_eq!(tally(&body), "20 to fix, 1 not yours");
    let [own, base] = rows(&body)[..] else { panic!("{body}") };
    assert!(own.contains("and 19 more like it") && base.contains("Not yours"), "{body}");
    let link =
        |line| format!("[`src/new.py:{line}`](https://github.com/acme/widgets/blob/{}/src/new.py#L{line})", sha(RUN));
    assert!((1..=20).all(|line| body.contains(&link(line))), "{body}");
}

#[test]
fn links_are_given_up_before_any_problem_is() {
    let body = comment_for(with_jobs([Job::failed("check", &type_errors(400))]));
    assert!(body.len() <= 65_536 && (1..=400).all(|line| body.contains(&format!("`src/new.py:{line}`"))), "{body}");
}

#[test]
fn a_job_that_does_not_list_all_its_problems_is_not_excused() {
    let report = |count| format!("FAILED tests/test_a.py::test_get - KeyError: 'sku'\n=== {count} failed in 1.0s ===");
    assert_eq!(tally(&beside_base(&report(1), &report(1))), "1 not yours");
    let body = beside_base(&report(1), &report(3));
    assert!(body.starts_with("❌") && tally(&body).ends_with("1 job with more problems than are listed"), "{body}");
    assert!(body.contains("has 2 more") && !body.to_lowercase().contains("not yours"), "{body}");
}

#[test]
fn a_path_that_may_not_start_at_the_repositorys_root_is_not_linked() {
    let errors =
        ["ring.c", "../lib/ring.c", "src/a#b.c"].map(|path| format!("{path}:4:9: error: '{path}' undeclared\n"));
    let body = comment_for(with_jobs([Job::failed("build", &errors.concat())]));
    let paths: Vec<_> =
        body.split(&format!("/blob/{}/", sha(RUN))).skip(1).filter_map(|it| it.split(')').next()).collect();
    assert!(
        body.contains("`ring.c:4`") && paths.iter().all(|path| *path != "ring.c#L4" && !path.contains("..")),
        "{body}"
    );
    assert!(paths.iter().all(|path| path.matches('#').count() == 1), "{body}");
}

#[test]
fn a_failure_that_no_other_run_explains_is_never_excused() {
    let mut scenario = with_jobs([Job::broken("linux"), Job::failed("mac", "")]);
    scenario.runs.push(Run::new(1, [Job::failed("mac", "")]).at("main", &sha(0)));
    assert_eq!(tally(&comment_for(scenario)), "1 to fix, 1 to look into");
}

#[test]
fn a_workflow_that_never_started_is_found_from_another_run() {
    let workflow = "on: pull_request\njobs:\n  lint:\n    runs-on: ubuntu-latest\n    step:\n      - run: make\n";
    let mut scenario = with_jobs([Job::passed("linux")]).file(".github/workflows/lint.yml", workflow);
    scenario.runs.push(Run { event: "push", ..run(11, "Lint", []) });
    let body = comment_for(scenario);
    assert!(body.starts_with("❌") && body.contains("`.github/workflows/lint.yml:5`"), "{body}");
    assert!(body.contains(&format!("`Lint` could not start · [Open the run]({})", run_url(11))), "{body}");
}

#[test]
fn a_secret_in_an_invalid_workflow_is_not_quoted() {
    let secret = format!("ghp_{}", "aB3".repeat(12));
    let workflow = format!("on: push\njobs:\n  a:\n    runs-on: linux\n    step: [{{ run: login {secret} }}]\n");
    let body = comment_for(with_jobs([]).file(".github/workflows/ci.yml", &workflow));
    assert!(body.contains("run: login") && !body.contains("aB3"), "{body}");
}

#[test]
fn a_passing_push_run_does_not_hide_the_pull_requests_failure() {
    let mut scenario = red();
    scenario.runs.push(Run { event: "push", ..run(11, "CI", [Job::passed("linux")]) });
    assert_eq!(tally(&comment_for(scenario)), "1 to fix");
}

#[test]
fn it_is_not_green_while_anything_is_unfinished_unapproved_or_unread() {
    let mut scenario =
        with_jobs([Job::passed("linux")]).fault("runs/13/.*jobs", 9, Fault::Answer(Reply::error(404, "")));
    scenario.runs.extend([
        Run { overrides: serde_json::json!({ "status": "queued" }), ..run(11, "Queued", []) },
        Run { conclusion: Some("action_required"), ..run(12, "Held", []) },
        run(13, "Unread", [Job::passed("a")]),
    ]);
    let server = with_comments(scenario, &[(VIEWER, MARKER)]);
    comment_on(&server, RUN);
    assert_eq!(
        tally(&the_comment(&server)),
        "No failures so far, 1 workflow still to finish, 1 workflow awaiting a maintainer's approval, 1 result not read"
    );
}

#[test]
fn the_job_that_writes_the_comment_is_not_counted_as_running() {
    let server = with_jobs([Job::broken("linux"), Job::unfinished("triage")]).start();
    server.sandbox().env("GITHUB_RUN_ID", &RUN.to_string()).run(&["comment", &run_url(RUN)]);
    assert_eq!(tally(&the_comment(&server)), "1 to fix");
}

#[test]
fn three_hundred_different_failures_fit_and_the_comment_says_what_it_dropped() {
    let name = |n: u32| -> String { format!("{n:03}").chars().map(|digit| char::from(digit as u8 + 49)).collect() };
    let job = |n| {
        let error = format!("ERROR: No matching distribution found for {}", name(n).repeat(40));
        Job::failed(&format!("build-{}", name(n)), &error)
    };
    let server = with_jobs((0..300).map(job)).start();
    let sandbox = server.sandbox().env("GITHUB_STEP_SUMMARY", "summary.md");
    assert_eq!(sandbox.run(&["comment", &run_url(RUN), "--no-history"]).code, 0);
    let body = the_comment(&server);
    assert_eq!(tally(&body), "300 to fix");
    assert!(body.len() <= 65_536 && body.lines().last().unwrap().contains("more problems"), "{body}");
    let summary = fs::read_to_string(sandbox.path().join("summary.md")).unwrap();
    assert!((0..300).all(|n| summary.contains(&format!("build-{}", name(n)))));
}

#[test]
fn secrets_in_names_annotations_and_logs_reach_no_output() {
    let secret = "aB3".repeat(12);
    let text = format!("ghp_{secret} https://me:{secret}@host.example/x");
    let logged = Job::failed(&format!("deploy {text}"), &format!("error: cannot push to {text}"));
    let annotated = Job { annotations: vec![format!("Error: bad {text}")], ..Job::ended("sign", "failure") };
    let pull = Pull { branch: format!("try-ghp_{secret}"), ..pull() };
    let runs = [Run::new(RUN, [logged, annotated]).workflow(&format!("CI {text}")).of_pull(&pull)];
    let server = Scenario::of(runs).pull(pull).start();
    let sandbox = server.sandbox().env("GITHUB_STEP_SUMMARY", "summary.md");
    sandbox.write("gh.log", format!("deploy {text}\tpush {text}\t2025-03-01T00:00:00.0000000Z ##[error]cannot push\n"));
    let url = run_url(RUN);
    let commands = [["comment", &url], ["analyze", &url], ["retry", &url], ["analyze", "gh.log"]];
    for (command, format) in commands.iter().flat_map(|command| ["json", "text", "markdown"].map(|it| (command, it))) {
        let Outcome { stdout, stderr, code } = sandbox.run(&[command, &["--format", format][..]].concat());
        assert_eq!(code, 0, "{stderr}");
        assert!(!stdout.contains(&secret[..9]) && !stderr.contains(&secret[..9]), "{stdout}{stderr}");
    }
    let written = the_comment(&server) + &fs::read_to_string(sandbox.path().join("summary.md")).unwrap();
    assert!(written.contains("cannot push") && !written.contains(&secret[..9]), "{written}");
}

#[test]
fn a_token_that_cannot_comment_still_writes_the_summary_and_names_the_permission() {
    for refused in [POSTS, "/comments$", "/pulls$"] {
        let server = refuse(refused, "Resource not accessible by integration");
        let sandbox = server.sandbox().env("GITHUB_STEP_SUMMARY", "summary.md");
        let summary = sandbox.write("summary.md", "Earlier text");
        let outcome = sandbox.run(&["comment", &run_url(RUN)]);
        assert_eq!(outcome.code, 2);
        assert!(outcome.stderr.contains("`pull-requests: write`"), "{}", outcome.stderr);
        assert!(fs::read_to_string(summary).unwrap().starts_with("Earlier text\n\n❌ **1 to fix**"));
        assert!(server.requests(POSTS).len() <= 1);
    }
}

#[test]
fn a_locked_conversation_is_not_blamed_on_the_token() {
    let outcome =
        refuse(POSTS, "Unable to create comment because issue is locked").sandbox().run(&["comment", &run_url(RUN)]);
    assert!(outcome.stderr.contains("locked") && !outcome.stderr.contains("pull-requests"), "{}", outcome.stderr);
}

#[test]
fn a_summary_that_is_nearly_full_is_never_pushed_over_its_limit() {
    let server = red().start();
    let sandbox = server.sandbox().env("GITHUB_STEP_SUMMARY", "summary.md");
    for (room, fits) in [(400, true), (10, false)] {
        let path = sandbox.write("summary.md", "x".repeat((1 << 20) - room));
        assert_eq!(sandbox.run(&["comment", &run_url(RUN)]).code, 0);
        let summary = fs::read_to_string(path).unwrap();
        assert!(summary.len() <= 1 << 20);
        assert_eq!(summary.contains("1 to fix"), fits);
    }
}
