//! `go`, `no-go` or `incomplete`, and the state of each job.

use super::*;
use crate::server::{Check, Fault, Pull, Run};

fn green(id: u64) -> Run {
    Run::new(id, [Job::passed("test")])
}

fn red(id: u64) -> Run {
    Run::new(id, [Job::broken("test")])
}

fn cancelled(id: u64) -> Run {
    Run { conclusion: Some("cancelled"), ..Run::new(id, [Job::ended("test", "cancelled")]) }
}

fn at(commit: u64, run: Run) -> Run {
    run.at("main", &sha(commit))
}

#[track_caller]
fn digest_of(runs: impl IntoIterator<Item = Run>) -> Value {
    digest(&Scenario::of(runs).start().sandbox())
}

#[track_caller]
fn assert_decides(digest: &Value, decision: &str, reason: &str) {
    assert_eq!(digest["decision"], decision, "{digest:#}");
    assert_has(&digest["branches"][0]["reasons"], &[reason]);
}

fn states(digest: &Value) -> Vec<String> {
    rows(&digest["branches"][0]["workflows"][0]["jobs"], &["/name", "/state"])
}

#[test]
fn the_latest_attempt_of_each_workflow_at_the_newest_commit_decides() {
    let recovered = Run::new(2, [Job::flaked("test")]).rerun([Job::passed("test")]);
    let digest = digest_of([red(1), recovered, at(2, red(3).workflow("Docs")), at(2, green(4).workflow("Docs"))]);
    assert_decides(&digest, "go", "[]");
    assert_eq!((&digest["branches"][0]["commit"], &digest["clusters"]), (&json!(sha(2)), &json!([])));
    assert_decides(&digest_of([green(1), at(1, red(2))]), "no-go", "CI failed.");
}

#[test]
fn a_late_run_of_an_old_commit_does_not_hide_the_newest() {
    let late = Run { event: "workflow_dispatch", ..at(1, green(3)) };
    assert_decides(&digest_of([green(1), red(2), late]), "no-go", "CI failed");
}

#[test]
fn what_is_not_known_is_never_go() {
    let docs = |run: Run| run.workflow("Docs");
    let skipped = |id| Run { conclusion: Some("skipped"), ..Run::new(id, [Job::ended("test", "skipped")]) };
    let cases = [
        (vec![], "No workflow has run on main"),
        (vec![cancelled(1)], "CI was cancelled"),
        (vec![green(1), cancelled(2)], "CI was cancelled"),
        (vec![skipped(1)], "Every workflow was skipped"),
        (vec![green(1), at(1, docs(Run::new(2, [Job::unfinished("test")])))], "Docs has not finished"),
        (vec![Run { conclusion: Some("action_required"), ..Run::new(1, []) }], "CI awaits approval"),
        (vec![docs(red(1)), green(2)], "Docs was red at 0000001 and has not run since"),
        (vec![docs(red(1)), docs(cancelled(2)), green(3), at(3, docs(skipped(4)))], "Docs was red at 0000001"),
        (vec![docs(Run::new(1, [Job::unfinished("test")])), green(2)], "Docs has not finished at 0000001"),
        (vec![Run { event: "workflow_run", ..green(1) }], "No workflow has run on main"),
        (vec![Run { event: "schedule", ..green(1) }], "No run shows that this commit was tested"),
        (vec![Run { event: "issue_comment", ..green(1) }], "No workflow has run on main"),
    ];
    for (runs, reason) in cases {
        assert_decides(&digest_of(runs), "incomplete", reason);
    }
}

#[test]
fn a_workflow_left_red_long_before_the_period_still_counts_unless_it_was_deleted() {
    let runs = || [red(1).workflow("Docs")].into_iter().chain((2..300).map(green));
    let args = [&DIGEST[..], &["--since", "2025-03-01T04:50:00Z"]].concat();
    let digest = Scenario::of(runs()).start().sandbox().json(&args);
    assert_decides(&digest, "incomplete", "Docs was red at 0000001");
    assert_eq!(digest["period"]["runs"], 10);

    let deleted = |_: &mut _, _: &_| Some(Reply::json(200, &json!({ "state": "deleted" })));
    assert_decides(&Scenario::of(runs()).route(r"/workflows/\d+$", deleted).start().sandbox().json(&args), "go", "[]");
}

#[test]
fn a_forks_main_and_a_bots_chores_neither_block_nor_clear_ours() {
    let visitor = Pull { branch: "main".to_owned(), ..Pull::new(8, &sha(2)).by_fork() };
    assert_decides(&digest_of([green(1), red(2).of_pull(&visitor)]), "go", "[]");
    assert_decides(&digest_of([red(1), green(2).of_pull(&visitor)]), "no-go", "CI failed");
    assert_decides(&digest_of([green(2).of_pull(&visitor)]), "incomplete", "No workflow has run");
    assert_decides(&digest_of([green(1), Run { event: "issues", ..at(1, red(2).workflow("Label")) }]), "go", "[]");
}

#[test]
fn the_config_names_the_workflows_that_must_have_run() {
    let server = Scenario::of([green(1).workflow("Docs"), green(2)]).start();
    let decide = |required: &str| {
        let sandbox = server.sandbox();
        sandbox.write("config.toml", format!("digest.required = {required}"));
        sandbox.json(&[&DIGEST[..], &["--config", "config.toml"]].concat())
    };
    assert_decides(&decide("['CI', 'ci.yml', 'acme/other:Docs']"), "go", "[]");
    assert_decides(&decide("['CI', 'Docs']"), "incomplete", "Docs is required");
    assert_decides(&decide("['acme/widgets:docs.yml']"), "incomplete", "docs.yml is required");
}

#[test]
fn the_job_that_makes_the_digest_does_not_wait_for_itself() {
    let decide = |others: Vec<Run>, before: Vec<Job>| {
        let own = Run::new(9, before.into_iter().chain([Job::unfinished("digest")])).workflow("Release");
        let server = Scenario::of(others.into_iter().chain([at(1, own)])).start();
        digest(&server.sandbox().env("GITHUB_RUN_ID", "9"))
    };
    assert_decides(&decide(vec![green(1)], vec![]), "go", "[]");
    assert_decides(&decide(vec![], vec![Job::passed("test")]), "go", "[]");
    assert_decides(&decide(vec![], vec![]), "incomplete", "Nothing but this digest");
    assert_decides(&decide(vec![green(1)], vec![Job::broken("test")]), "no-go", "Release failed");
    assert_decides(&decide(vec![green(1)], vec![Job::unfinished("test")]), "incomplete", "Release has not finished");
}

#[test]
fn a_flake_is_not_a_pass_and_nor_is_a_job_that_a_failure_kept_from_running() {
    let skipped = |name| Job::ended(name, "skipped");
    let before = Run::new(1, [Job::passed("linux"), Job::passed("windows"), Job::passed("smoke"), skipped("deploy")]);
    let jobs = [Job::broken("linux"), Job::flaked("windows"), Job::passed("mac"), skipped("smoke"), skipped("deploy")];
    let digest = digest_of([before, Run::new(2, jobs)]);
    assert_eq!(states(&digest), ["linux failed", "windows not-validated", "mac passed", "smoke not-validated"]);
    assert_decides(&digest_of([Run::new(1, [Job::flaked("test")])]), "no-go", "a flake is not a pass");
}

#[test]
fn a_workflow_that_cannot_start_or_be_read_blocks() {
    let invalid = Scenario::of([Run::new(1, [])]).file(".github/workflows/ci.yml", "on: push\njobs: [unclosed\n");
    assert_decides(&digest(&invalid.start().sandbox()), "no-go", "CI could not start");
    let unread = Scenario::of([red(1)]).fault("/jobs$", usize::MAX, Fault::Answer(Reply::error(403, "No")));
    assert_decides(&digest(&unread.start().sandbox()), "no-go", "could not be read");
    let unread = Scenario::of([green(1)]).fault("/jobs$", usize::MAX, Fault::Answer(Reply::error(403, "No")));
    assert_decides(&digest(&unread.start().sandbox()), "incomplete", "its jobs could not be read");
}

#[test]
fn a_job_that_is_allowed_to_fail_is_shown_and_does_not_block() {
    let digest = digest_of([Run { conclusion: Some("success"), ..red(1) }]);
    assert_decides(&digest, "go", "[]");
    assert_eq!(rows(&digest["clusters"], &["/category", "/blocks"]), ["dependency false"]);
}

#[test]
fn a_green_run_that_skipped_the_job_has_not_fixed_it() {
    let run = |id, job| Run::new(id, [Job::passed("docs"), job]);
    let runs =
        [run(1, Job::broken("test (a)")), run(2, Job::ended("test", "skipped")), run(3, Job::passed("test (a)"))];
    assert_eq!(rows(&digest_of(runs)["period"]["fixed_causes"], &["/fixed/commit"]), [sha(3)]);
}

#[test]
fn one_cause_in_several_repositories_shows_once() {
    let gadgets = Scenario::of([red(2).at("v2.0", &sha(2))]);
    let scenario = Scenario::of([red(1)]).beside("acme/gadgets", gadgets).beside("acme/docs", Scenario::of([green(3)]));
    let more = ["--repo", "acme/gadgets@v2.0", "--repo", "acme/docs"];
    let digest = scenario.start().sandbox().json(&[&DIGEST[..], &more].concat());
    assert_eq!(digest["decision"], "no-go");
    assert_eq!(
        rows(&digest["branches"], &["/repo", "/branch", "/decision"]),
        ["acme/widgets main no-go", "acme/gadgets v2.0 no-go", "acme/docs main go"]
    );
    assert_eq!(rows(&digest["clusters"], &["/repos"]), [r#"["acme/gadgets","acme/widgets"]"#]);
    assert_eq!(rows(&digest["period"]["new_causes"], &["/failures"]), ["2"]);
}

#[test]
fn a_repository_that_cannot_be_read_is_an_error_that_loses_no_other() {
    let server = Scenario::of([green(1)]).start();
    let outcome = server.sandbox().run(&[&DIGEST[..], &["--repo", "acme/absent", "--format", "json"]].concat());
    assert_eq!(rows(&outcome.json()["branches"], &["/decision"]), ["go", "incomplete"]);
    assert_eq!((outcome.code, &outcome.json()["decision"]), (2, &json!("incomplete")));
    assert_has(outcome.stderr, &["acme/absent", "404"]);
}

#[test]
fn the_exit_status_is_one_unless_it_is_go() {
    for (run, code) in [(green(1), 0), (red(1), 1), (cancelled(1), 1)] {
        let server = Scenario::of([run]).start();
        assert_eq!(server.sandbox().run(&["digest", "--repo", REPO, "--exit-status"]).code, code);
    }
}

#[test]
fn a_period_that_could_mean_two_things_is_refused() {
    for since in ["3m", "yesterday", "2025-02-30"] {
        let outcome = Sandbox::new().run(&[&DIGEST[..], &["--since", since]].concat());
        assert_eq!(outcome.code, 2);
        assert_has(outcome.stderr, &["give a date such as"]);
    }
}

#[test]
fn the_branchs_head_is_judged_even_when_the_list_lags() {
    let lagging = |runs: Vec<Run>| digest(&Scenario { indexed_up_to: Some(1), ..Scenario::of(runs) }.start().sandbox());
    assert_decides(&lagging(vec![green(1), red(2)]), "no-go", "CI failed");
    assert_decides(&lagging(vec![red(1), green(2)]), "go", "[]");
    assert_decides(&lagging(vec![green(1), red(2).workflow("Docs"), green(3)]), "incomplete", "Docs was red");

    let untested = Scenario { heads: [("main".to_owned(), sha(9))].into(), ..Scenario::of([green(1)]) };
    assert_decides(&digest(&untested.start().sandbox()), "incomplete", "No workflow has run at 0000009");
}

#[test]
fn a_run_that_is_only_filed_under_the_head_counts_if_it_is_required() {
    let deploy = |run: Run| Run { event: "workflow_run", ..at(1, run).workflow("Deploy") };
    let copilot = Run { event: "dynamic", overrides: json!({ "path": "dynamic/copilot" }), ..at(1, red(3)) };
    let server = Scenario::of([green(1), deploy(red(2)), copilot.workflow("Copilot")]).start();
    let sandbox = server.sandbox();
    assert_decides(&digest(&sandbox), "go", "[]");
    sandbox.write(".github/ci-triage.toml", "digest.required = ['Deploy']");
    assert_decides(&digest(&sandbox), "no-go", "Deploy failed");
    server.with(|scenario| scenario.runs.push(deploy(green(4))));
    assert_decides(&digest(&sandbox), "go", "[]");
}

#[test]
fn a_dispatch_clears_a_failure_only_by_running_the_job() {
    let dispatch = |job| Run { event: "workflow_dispatch", ..at(1, Run::new(2, [Job::passed("docs"), job])) };
    assert_decides(&digest_of([red(1), dispatch(Job::ended("test", "skipped"))]), "no-go", "CI failed");
    assert_decides(&digest_of([red(1), dispatch(Job::passed("test"))]), "go", "[]");
}

#[test]
fn another_apps_check_blocks_until_it_is_waived() {
    let server = Scenario::of([green(1)]).check(Check::status(&sha(1), "coverage", "failure")).start();
    let sandbox = server.sandbox();
    let blocked = digest(&sandbox);
    assert_decides(&blocked, "no-go", "Commit statuses failed.");
    assert_eq!(rows(&blocked["clusters"], &["/failures/0/job", "/blocks"]), ["coverage true"]);
    sandbox.write(".github/ci-triage.toml", waivers_for(&blocked));
    assert_decides(&digest(&sandbox), "go", "[]");
}

#[test]
fn a_workflow_started_by_hand_shows_testing_only_if_pushes_start_it_too_or_start_none() {
    let by_hand = |run| Run { event: "workflow_dispatch", ..run };
    let at_head = |runs: [Run; 2]| {
        let heads = [("main".to_owned(), sha(2))].into();
        digest(&Scenario { heads, ..Scenario::of(runs) }.start().sandbox())
    };
    assert_decides(&at_head([green(1), by_hand(green(2).workflow("Cleanup"))]), "incomplete", "was tested");
    assert_decides(&at_head([green(1), by_hand(green(2))]), "go", "[]");
    assert_decides(&at_head([by_hand(green(1)), by_hand(green(2))]), "go", "[]");
}

#[test]
fn a_job_that_was_red_and_has_only_been_skipped_since_is_not_validated() {
    let with = |id, job| Run::new(id, [Job::passed("changes"), job]);
    let skipping = |id| with(id, Job::ended("test", "skipped"));
    let red = || with(1, Job::broken("test (linux)"));
    assert_decides(&digest_of([red(), skipping(2), skipping(3)]), "incomplete", "skipped a job that failed");
    assert_decides(&digest_of([red(), with(2, Job::passed("test (linux)")), skipping(3)]), "go", "[]");
    assert_decides(&digest_of([red()].into_iter().chain((2..40).map(skipping))), "incomplete", "failed at 0000001");

    let alarm = Run::new(1, [Job::broken("changes"), Job::failed("test", "Some jobs failed")]);
    assert_decides(&digest_of([alarm, skipping(2)]), "go", "[]");

    let stopped = |job| Run { conclusion: Some("cancelled"), ..with(1, job) };
    let running = Job { steps: vec![("Test".to_owned(), "cancelled")], ..Job::ended("test", "cancelled") };
    assert_decides(&digest_of([stopped(running), skipping(2)]), "incomplete", "a job that was cancelled");
    assert_decides(&digest_of([stopped(Job::ended("test", "cancelled")), skipping(2)]), "go", "[]");
}

#[test]
fn a_step_that_was_red_and_has_only_been_skipped_since_is_neither_validated_nor_fixed() {
    let (failing, skipping) =
        (|| Run::new(1, [failing_tests("test", &[PARSER])]), |id| Run::new(id, [skipping_its_step("test")]));
    let digest = digest_of([failing(), skipping(2), skipping(3)]);
    assert_decides(&digest, "incomplete", "skipped the step");
    assert!(!digest["period"].to_string().contains(r#""fixed":{"#), "{digest:#}");
    let digest = digest_of([failing(), green(2), skipping(3)]);
    assert_decides(&digest, "go", "[]");
    assert_has(&digest["period"], &[r#""fixed":{"#]);
    // A step that runs only to fail the job is skipped whenever all is well.
    assert_decides(&digest_of([Run::new(1, [Job::failed("test", "")]), skipping(2)]), "go", "[]");
}

#[test]
fn a_workflow_that_no_filter_keeps_from_a_push_must_have_started() {
    let with_trigger = |push: &str| {
        let files = json!({ "merge_base_commit": { "sha": sha(1) }, "files": [{ "filename": "src/lid.c" }] });
        let scenario = Scenario::of([green(1), green(2).workflow("Docs")])
            .file(".github/workflows/ci.yml", &format!("on:\n  push: {push}\njobs: {{}}\n"))
            .route("/compare/", move |_, _| Some(Reply::json(200, &files)));
        digest(&scenario.start().sandbox())
    };
    for push in ["{ branches: [main] }", "{ paths: ['src/**'] }"] {
        assert_decides(&with_trigger(push), "incomplete", "CI ran at 0000001, and has not started");
    }
    for push in ["{ branches: [next] }", "{ paths: ['web/**'] }"] {
        assert_decides(&with_trigger(push), "go", "[]");
    }
}

#[test]
fn a_tag_has_what_its_commits_branch_left_red() {
    let tagged = |first: Run| {
        let runs = [first, green(2).workflow("Docs"), green(3).workflow("Release").at("v1", &sha(2)), green(4)];
        Scenario::of(runs).start().sandbox().json(&["digest", "--repo", REPO, "--tag", "v1"])
    };
    assert_decides(&tagged(red(1)), "incomplete", "CI was red at 0000001 and has not run since");
    assert_decides(&tagged(Run { event: "schedule", ..red(1) }), "incomplete", "CI was red at 0000001");
    assert_decides(&tagged(green(1)), "go", "[]");
}

#[test]
fn a_tag_takes_over_the_green_runs_of_its_commit_with_what_they_skipped() {
    let tagged = |first: Run| {
        let skipping = Run::new(2, [Job::passed("docs"), Job::ended("test", "skipped")]);
        let server = Scenario::of([first, skipping, green(3).workflow("Release").at("v1", &sha(2))]).start();
        let sandbox = server.sandbox();
        sandbox.write(".github/ci-triage.toml", "[digest]\nrequired = ['CI']");
        sandbox.json(&["digest", "--repo", REPO, "--tag", "v1"])
    };
    assert_decides(&tagged(red(1)), "incomplete", "skipped a job that failed at 0000001");
    assert_decides(&tagged(green(1)), "go", "[]");
}

#[test]
fn a_release_branch_has_what_was_red_where_it_left_the_default_branch() {
    let released = |at_fork: Run, branches: &str| {
        let skipping = Run::new(3, [Job::passed("docs"), Job::ended("test", "skipped")]).at("next", &sha(3));
        let tagged = green(4).workflow("Release").at("v1", &sha(3));
        let scenario = comparing(Scenario::of([at_fork, green(2), skipping, tagged]), 1, &[])
            .file(".github/workflows/docs.yml", &format!("on:\n  push: {{ branches: {branches} }}\njobs: {{}}\n"));
        let server = scenario.start();
        let [branch, tag] = ["next", "v1"].map(|it| server.sandbox().json(&["digest", "--repo", REPO, "--branch", it]));
        assert_eq!(branch["branches"][0]["reasons"], tag["branches"][0]["reasons"]);
        branch
    };
    assert_decides(&released(red(1), "[main]"), "incomplete", "skipped a job that failed at 0000001");
    assert_decides(&released(green(1), "[main]"), "go", "[]");
    assert_decides(&released(red(1).workflow("Docs"), "[main, next]"), "incomplete", "Docs was red at 0000001");
    assert_decides(&released(red(1).workflow("Docs"), "[main]"), "go", "[]");
}

#[test]
fn a_tag_needs_no_run_of_its_own_and_a_commit_that_started_nothing_has_its_parents_past() {
    let tagged = |runs: Vec<Run>, commit: u64| {
        let fork = json!({ "sha": sha(commit), "commit": { "committer": { "date": "2025-03-01T00:02:00Z" } } });
        let scenario = Scenario { heads: [("v1".to_owned(), sha(commit))].into(), ..Scenario::of(runs) }
            .file(".github/workflows/ci.yml", "on:\n  push: { branches: [main] }\njobs: {}\n")
            .route("/compare/", move |_, _| Some(Reply::json(200, &json!({ "merge_base_commit": fork }))));
        scenario.start().sandbox().json(&["digest", "--repo", REPO, "--tag", "v1"])
    };
    assert_decides(&tagged(vec![green(1), red(2)], 1), "go", "[]");
    assert_decides(&tagged(vec![red(1), green(2)], 1), "no-go", "CI failed");
    let bumped = |parent, later| tagged(vec![parent, later, green(4).workflow("Release").at("v1", &sha(2))], 2);
    assert_decides(&bumped(red(1), green(3)), "incomplete", "CI was red at 0000001");
    assert_decides(&bumped(green(1), red(3)), "go", "[]");
}

#[test]
fn a_skipped_caller_or_matrix_stands_for_its_jobs() {
    for (failed, skipped) in [("api / test", "api"), ("API py3.12", "API py${{ matrix.py }}")] {
        let runs =
            [Run::new(1, [Job::broken(failed)]), Run::new(2, [Job::passed("web"), Job::ended(skipped, "skipped")])];
        assert_decides(&digest_of(runs), "incomplete", "skipped a job that failed");
    }
}

#[test]
fn a_job_that_only_the_schedule_runs_must_have_passed_there() {
    let nightly = |id, windows| Run { event: "schedule", ..Run::new(id, [Job::passed("test (linux)"), windows]) };
    let (broken, push) =
        (|| nightly(1, Job::broken("test (windows)")), |id| Run::new(id, [Job::passed("test (linux)")]));
    assert_decides(&digest_of([broken(), push(2), push(3)]), "incomplete", "test (windows)");
    assert_decides(&digest_of([broken(), nightly(2, Job::passed("test (windows)")), push(3)]), "go", "[]");
}

#[test]
fn a_job_that_cannot_run_when_all_is_well_or_that_the_config_names_may_stay_skipped() {
    let decided = |condition: &str, config: &str| {
        let runs =
            [Run::new(1, [Job::broken("notify")]), Run::new(2, [Job::passed("test"), Job::ended("notify", "skipped")])];
        let workflow = format!("on: push\njobs:\n  notify:\n    if: {condition}\n    steps: [{{ run: a }}]\n");
        let server = Scenario::of(runs).file(".github/workflows/ci.yml", &workflow).start();
        let sandbox = server.sandbox();
        sandbox.write(".github/ci-triage.toml", config);
        digest(&sandbox)["decision"].take()
    };
    let on_main = "github.ref == 'refs/heads/main'";
    assert_eq!(decided("failure()", ""), "go");
    assert_eq!(decided(on_main, ""), "incomplete");
    assert_eq!(decided(on_main, "[digest]\nmay_skip = ['not*']"), "go");
}

#[test]
fn the_workflow_that_keeps_the_issues_does_not_decide_a_release() {
    let chore = Run { event: "schedule", ..at(1, red(2).workflow("Triage issues")) };
    assert_decides(&digest_of([green(1), chore]), "go", "[]");
}

#[test]
fn a_waived_compile_error_accounts_for_the_packages_that_import_it_and_leaves_them_untested() {
    let output = "# shelf/lid\nlid/seal.go:3:9: undefined: ring\nFAIL\tshelf/jar [build failed]\n\
                  FAIL\tshelf/lid [build failed]\nFAIL";
    let server = Scenario::of([Run::new(1, [Job::failed("test", output)])]).start();
    let sandbox = server.sandbox();
    sandbox.write(".github/ci-triage.toml", waivers_for(&digest(&sandbox)));
    assert_decides(&digest(&sandbox), "incomplete", "it stops early");
}

#[test]
fn a_blocker_names_the_commits_that_may_have_brought_each_of_its_problems() {
    let failing = |id, tests: &[_]| Run::new(id, [failing_tests("test", tests)]);
    let between = |scenario: Scenario, to: u64, title: &str| {
        let commit = json!({ "sha": sha(to), "commit": { "message": title } });
        let answer = json!({ "merge_base_commit": { "sha": sha(1) }, "total_commits": 1, "commits": [commit] });
        scenario.route(&format!("/compare/.*{}$", sha(to)), move |_, _| Some(Reply::json(200, &answer)))
    };
    let runs = [Run::new(1, [Job::passed("test")]), failing(2, &[UPLOAD]), failing(3, &[UPLOAD, PARSER])];
    let server = between(between(Scenario::of(runs), 2, "Resume uploads"), 3, "Drop sections").start();
    let sandbox = server.sandbox();
    let titles = rows(&digest(&sandbox)["clusters"][0]["history"]["commits"], &["/title"]);
    assert_eq!(titles, ["Drop sections", "Resume uploads"]);
    for format in ["markdown", "html", "slack"] {
        assert_has(printed(&sandbox, format), &["Resume uploads", "Drop sections"]);
    }
}

#[test]
fn a_search_that_passes_over_many_expired_logs_stops_and_says_that_it_is_not_exact() {
    let names: Vec<String> = ('a'..='u').map(|letter| format!("test_rows.py::test_{letter}")).collect();
    let job = failing_tests("test", &names.iter().map(|name| (&**name, PARSER.1)).collect::<Vec<_>>());
    let run = |id| match id {
        1 => Run::new(id, [Job::passed("test")]),
        2..39 => Run::new(id, [Job { log: None, ..job.clone() }]),
        _ => Run::new(id, [job.clone()]),
    };
    let digest = digest(&Scenario::of((1..=40).map(run)).start().sandbox());
    assert_eq!(rows(&digest["problems"], &["/history/first_red/commit"]), vec![sha(39); 21]);
    let details = rows(&digest["problems"], &["/history/details"]);
    assert_eq!(details.iter().filter(|it| it.contains("or before")).count(), 1, "the rest are followed run by run");
}

#[test]
fn a_branch_inherits_what_its_commit_did_not_pass_on_another() {
    let on_draft = |run: Run| run.at("draft", &sha(1));
    let docs = || at(1, green(2).workflow("Docs"));
    assert_decides(&digest_of([on_draft(red(1)), docs()]), "no-go", "CI failed");
    assert_decides(&digest_of([on_draft(cancelled(1)), docs()]), "incomplete", "CI was cancelled");
    assert_decides(&digest_of([on_draft(cancelled(1)), docs(), green(3).at("other", &sha(1))]), "go", "[]");
    assert_decides(&digest_of([on_draft(red(1)), at(1, green(2))]), "go", "[]");
    let skipping = Run::new(2, [Job::ended("test", "skipped"), Job::passed("lint")]);
    assert_decides(&digest_of([on_draft(red(1)), at(1, skipping)]), "no-go", "CI failed");
}

#[test]
fn checks_that_may_not_be_read_are_one_reason() {
    let refusal = Fault::Answer(Reply::error(403, "Resource not accessible by integration"));
    let digest =
        digest(&Scenario::of([green(1)]).fault("/(status|check-runs)$", usize::MAX, refusal).start().sandbox());
    assert_eq!(digest["branches"][0]["reasons"], json!(["Other apps' checks could not all be read."]));
    assert_has(&digest["gaps"], &["checks: read", "statuses: read"]);
}

#[test]
fn a_check_that_the_branch_requires_must_have_reported_there_or_on_the_merged_pull_request() {
    let requiring = || Scenario::of([green(1), green(2)]).requiring("test").requiring("licence");
    let decided = |scenario: Scenario| digest(&scenario.start().sandbox());
    let merged = |state| {
        let pull = json!([{ "number": 7, "state": "closed", "head": { "ref": "topic", "sha": sha(70) }, "base": { "ref": "main", "sha": sha(1) } }]);
        let scenario = requiring().check(Check::status(&sha(70), "licence", state));
        scenario.route("/commits/.*/pulls$", move |_, _| Some(Reply::json(200, &pull)))
    };
    let reported = |scenario: Scenario, commit| scenario.check(Check::status(&sha(commit), "licence", "success"));
    for scenario in [requiring(), merged("failure"), reported(merged("success"), 1)] {
        assert_decides(&decided(scenario), "incomplete", "not reported at this commit: licence.");
    }
    for scenario in [reported(requiring(), 2), merged("success")] {
        assert_eq!(decided(scenario)["decision"], "go");
    }
    let refused = requiring().fault("/rules/", usize::MAX, Fault::Answer(Reply::error(502, "Bad gateway")));
    assert_decides(&decided(refused), "incomplete", "requires could not be read");
}
