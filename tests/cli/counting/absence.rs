//! What did not run is never green.

use super::*;

const DOCS: &str = ".github/workflows/docs.yml";

/// The verdict, and the kind of each thing that is missing. The comment must name the same things.
#[track_caller]
fn outcome(scenario: Scenario) -> String {
    let (report, body) = judged(&scenario.start());
    let mut words = vec![report["verdict"].as_str().unwrap()];
    for missing in report["missing"].as_array().into_iter().flatten() {
        assert!(body.replace('\\', "").contains(missing["message"].as_str().unwrap()), "{missing}\n{body}");
        words.push(missing["kind"].as_str().unwrap());
    }
    words.join(" ")
}

fn in_conflict(mut scenario: Scenario) -> Scenario {
    scenario.pulls[0].has_conflict = true;
    scenario
}

fn labeller(id: u64) -> Run {
    Run { event: "pull_request_target", ..green(id).workflow("Label") }
}

fn scan(id: u64) -> Run {
    dynamic("github-code-scanning/codeql", green(id)).at("refs/pull/7/head", &head())
}

fn skipped(run: Run) -> Run {
    Run { conclusion: Some("skipped"), attempts: vec![vec![Job::ended("test", "skipped")]], ..run }
}

fn commit_url() -> String {
    format!("https://github.com/{REPO}/commit/{}", head())
}

#[test]
fn a_pull_request_in_conflict_is_incomplete_whatever_has_passed() {
    for runs in [vec![], vec![green(1)], vec![at_last_push(red(1)), scan(2)]] {
        assert_eq!(outcome(in_conflict(with_runs(runs))), "incomplete conflict");
    }
    assert_eq!(outcome(in_conflict(with_runs([red(1)]))), "fix conflict");
}

#[test]
fn a_conflict_is_found_from_a_run_or_a_commit_too() {
    let server = in_conflict(with_runs([Run { event: "push", ..green(1) }])).start();
    let sandbox = server.sandbox();
    assert_eq!(sandbox.json(&[&commit_url()])["missing"][0]["kind"], "conflict");
    assert_eq!(sandbox.json(&["comment", &run_url(1)])["summary"], "No failures so far, in conflict with the base");
    for format in ["text", "markdown", "brief"] {
        assert!(
            sandbox.run(&[&pull_url(7), "--format", format]).stdout.contains("has a conflict with main"),
            "{format}"
        );
    }
    assert_eq!(sandbox.run(&["annotations", &pull_url(7), "--exit-status"]).code, 1);
}

#[test]
fn a_pull_request_is_asked_again_while_github_works_out_its_merge() {
    let undecided = json!({
        "number": 7, "mergeable": null, "mergeable_state": "unknown",
        "head": { "ref": "topic", "sha": head() }, "base": { "ref": "main", "sha": sha(0) },
    });
    let scenario =
        in_conflict(with_runs([green(1)])).fault("/pulls/7$", 2, Fault::Answer(Reply::json(200, &undecided)));
    assert_eq!(outcome(scenario), "incomplete conflict");
}

#[test]
fn what_the_base_requires_must_have_reported() {
    let with = |parameters| Scenario { rules: vec![json!({ "parameters": parameters })], ..with_runs([green(1)]) };
    let check = |name, app: i64| json!({ "required_status_checks": [{ "context": name, "integration_id": app }] });
    let workflow = |path| json!({ "workflows": [{ "path": path }] });
    let scanned = || with(json!({ "code_scanning_tools": [{ "tool": "CodeQL" }] }));
    for (absent, present) in [
        (with(check("e2e", -1)), with(check("test", -1))),
        (with(check("test", 99)), with(check("test", 15368))),
        (with(workflow(DOCS)), with(workflow(".github/workflows/ci.yml"))),
        (scanned(), scanned().check(Check::run(&head(), "CodeQL", "success"))),
    ] {
        assert_eq!([outcome(absent), outcome(present)], ["incomplete required", "pass"]);
    }
    let of_skipped = with_runs([green(1), skipped(green(2).workflow("Docs"))]);
    assert_eq!(outcome(of_skipped.requiring("test")), "pass");
}

#[test]
fn a_required_job_is_missed_even_where_other_apps_checks_are_ignored() {
    for (required, verdict) in [("e2e", "incomplete"), ("test", "pass")] {
        let server = with_runs([green(1)]).requiring(required).start();
        let sandbox = server.sandbox();
        sandbox.write(".github/ci-triage.toml", "checks.ignore = ['*']");
        assert_eq!(sandbox.json(&[&pull_url(7)])["verdict"], verdict);
    }
}

#[test]
fn requirements_that_cannot_be_read_are_a_gap_but_a_plan_without_rulesets_is_not() {
    let (report, _) = judged(&with_runs([green(1)]).fault("/rules/", usize::MAX, refusal(502)).start());
    assert!(report["gaps"][0]["message"].as_str().unwrap().contains("the base branch requires"), "{report:#}");
    assert!(is_green(with_runs([green(1)]).fault("/rules/", usize::MAX, refusal(403))));
}

#[test]
fn a_labeller_or_a_scan_does_not_stand_in_for_the_workflows_of_the_last_push() {
    for (before, now) in [(red(1), labeller(2)), (green(1), labeller(2)), (red(1), scan(2))] {
        assert_eq!(outcome(with_runs([at_last_push(before), now])), "incomplete not-started");
    }
    let two_pushes_ago = [red(1).at("topic", &sha(68)), at_last_push(labeller(2)), labeller(3)];
    assert_eq!(outcome(with_runs(two_pushes_ago)), "incomplete not-started");
}

#[test]
fn a_workflows_triggers_tell_whether_it_is_missed() {
    let after = |before: Run| with_runs([at_last_push(before.workflow("Docs")), green(2)]);
    for (on, expected) in [
        ("[push, pull_request]", "incomplete not-started"),
        ("{ pull_request: { types: [opened, synchronize] } }", "incomplete not-started"),
        ("{ pull_request: { paths-ignore: [src/**] } }", "pass"),
        ("{ pull_request: { types: opened } }", "pass"),
        ("workflow_dispatch", "pass"),
    ] {
        assert_eq!(outcome(after(green(1)).file(DOCS, &format!("on: {on}"))), expected, "{on}");
    }
    let mut removed = after(red(1));
    removed.files_at.insert((sha(69), DOCS.to_owned()), "on: pull_request".to_owned());
    let (report, body) = judged(&removed.start());
    assert!(report["verdict"] == "pass" && body.contains("Docs was red at 0000069"), "{body}");
}

#[test]
fn a_filter_is_held_against_the_files_and_the_branch() {
    let after = |event, on: &str| {
        let files = json!([{ "filename": "src/cart.py" }, { "filename": "new.md", "previous_filename": "api/old.md" }]);
        let pushed = json!({ "files": [{ "filename": "new.md" }] });
        with_runs([at_last_push(Run { event, ..red(1).workflow("Docs") }), green(2)])
            .file(DOCS, &format!("on: {{ {event}: {{ {on} }} }}"))
            .route("/files$", move |_, _| Some(Reply::json(200, &files)))
            .route("/compare/", move |_, _| Some(Reply::json(200, &pushed)))
    };
    for (event, starts, passes_over) in [
        ("pull_request", "paths: ['src/**']", "paths: ['src/**', '!**.py']"),
        ("pull_request", "paths: ['api/*']", "paths: ['*.py']"),
        ("pull_request", "paths-ignore: ['**.md']", "paths-ignore: ['**.md', 'src/**']"),
        ("pull_request", "branches: [main]", "branches-ignore: [main]"),
        ("push", "paths: ['**/*.md']", "paths: ['src/**']"),
        ("push", "branches: ['top*']", "tags: ['**']"),
    ] {
        let outcomes = [starts, passes_over].map(|on| outcome(after(event, on)));
        assert_eq!(outcomes, ["incomplete not-started", "pass"], "{event}: {starts}");
    }
    assert!(!is_green(after("pull_request", "paths: ['*.py']").fault("/files$", usize::MAX, refusal(403))));
}

#[test]
fn a_workflow_that_is_due_is_not_forgotten_after_one_push() {
    let cancelled = Run { conclusion: Some("cancelled"), ..green(1) };
    for before in [green(1), cancelled] {
        let runs = [before.workflow("Docs").at("topic", &sha(68)), at_last_push(green(2)), green(3)];
        let with = |on| outcome(with_runs(runs.clone()).file(DOCS, on));
        assert_eq!(with("on: pull_request"), "incomplete not-started");
        assert_eq!(with("on: { pull_request: { types: opened } }"), "pass");
    }
}

#[test]
fn a_green_run_that_skipped_every_job_is_missed_unless_it_always_does_and_another_has_tested() {
    let idle = |id| Run { conclusion: Some("success"), ..skipped(green(id)) }.workflow("Deploy");
    let worked = green(1).workflow("Deploy");
    assert_eq!(outcome(with_runs([at_last_push(idle(1)), idle(2), green(3)])), "pass");
    for runs in [
        vec![at_last_push(worked), idle(2), green(3)],
        vec![at_last_push(idle(1)), idle(2), labeller(3)],
        vec![idle(2), green(3)],
    ] {
        assert_eq!(outcome(with_runs(runs)), "incomplete skipped");
    }
}

#[test]
fn a_run_that_skipped_every_job_is_incomplete_unless_it_is_meant_to_skip() {
    let called_a_success = Run { conclusion: Some("success"), ..skipped(green(2)) };
    for runs in [
        vec![called_a_success],
        vec![skipped(green(2))],
        vec![skipped(green(2)), labeller(3)],
        vec![at_last_push(green(1)), skipped(green(2)), green(3).workflow("Lint")],
    ] {
        assert_eq!(outcome(with_runs(runs)), "incomplete skipped");
    }
    assert_eq!(outcome(with_runs([green(1), skipped(green(2).workflow("Auto-merge"))])), "pass");
}

#[test]
fn a_job_that_was_red_and_is_now_skipped_is_named() {
    let now = || Run::new(3, skipping("test")).of_pull(&pull());
    let sentence = "Skipped: test, which failed at 0000068";
    let (report, body) = judged(&with_runs([red(1).at("topic", &sha(68)), now()]).start());
    assert!(report["warnings"][0]["message"].as_str().unwrap().starts_with(sentence), "{report:#}");
    assert!(report["verdict"] == "pass" && body.contains(sentence), "{body}");
    let (_, body) = judged(&with_runs([red(1).at("topic", &sha(68)), at_last_push(green(2)), now()]).start());
    assert!(!body.contains("Skipped"), "{body}");
}

#[test]
fn a_red_run_or_check_is_found_behind_a_thousand_later_runs() {
    let verdict =
        |scenario: Scenario| scenario.start().sandbox().json(&[&commit_url(), "--no-history"])["verdict"].clone();
    let behind =
        |run| Scenario::of(chores().chain([run, Run { event: "workflow_dispatch", ..green(2000).workflow("Docs") }]));
    assert_eq!(verdict(behind(red(1))), "fix");
    assert_eq!(verdict(behind(green(1)).check(Check::run(&head(), "coverage", "failure"))), "fix");

    let at_once = chores().map(|run| Run { created_at: green(50).created_at, ..run });
    let outcome = Scenario::of(at_once.chain([red(1), green(2000)])).start().sandbox().run(&[commit_url()]);
    assert!(outcome.code == 2 && outcome.stderr.contains("too many"), "{}", outcome.stderr);
}

#[test]
fn a_failed_pages_build_counts_and_a_red_workflow_that_does_not_is_named() {
    let pages = |run| dynamic("pages/pages-build-deployment", run);
    assert_eq!(outcome(with_runs([green(1), pages(red(2))])), "fix");
    let alone = with_runs([pages(green(2))]).start().sandbox().run(&[pull_url(7)]).stderr;
    assert!(alone.contains("runs no tests"), "{alone}");

    let deploy = |run: Run| Run { event: "workflow_run", ..run.workflow("Deploy") };
    let server = with_runs([Run { event: "push", ..green(1) }, deploy(red(2))]).start();
    let digest = || server.sandbox().run(&["digest", "--repo", REPO, "--branch", "topic", "--exit-status"]);
    let (report, body) = judged(&server);
    assert!(report["verdict"] == "pass" && body.contains("not counted"), "{body}");
    assert!(digest().code == 0 && digest().stdout.contains("Deploy #2"), "{}", digest().stdout);
    server.with(|scenario| scenario.runs.push(deploy(green(3))));
    assert!(!digest().stdout.contains("Deploy"));
}
