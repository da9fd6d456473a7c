//! Which problems pass, and which block.

use jiff::SignedDuration;

use super::*;

#[test]
fn a_green_run_passes_without_a_config_or_history_unless_nothing_ran() {
    let skipped = || Job::ended("deploy", "skipped");
    let server = with_jobs([passing(), skipped()]).file(CONFIG, "not = [toml").start();
    assert_passes(&ask(&inside(&server), &[]), &[]);
    assert!(server.requests("/contents/|/logs|/runs$").is_empty());
    assert_blocks(&gate(with_jobs([skipped()])), "No job ran");
    assert_blocks(&gate(with_jobs([])), "No job ran");
}

#[test]
fn a_proven_flaky_test_passes_for_a_fork_with_reads_alone_and_the_summary_has_the_proof() {
    let server = with_jobs([flaky(), Job::passed("docs")]).start();
    assert_passes(&ask(&inside(&server), &[]), &["flaky"]);
    let sandbox = inside(&server).env("GITHUB_STEP_SUMMARY", "summary.md");
    let outcome = sandbox.run(&["gate"]);
    let summary = std::fs::read_to_string(sandbox.path().join("summary.md")).unwrap();
    let proof = format!("{}/job/{}", run_url(1), job_id(1, 2, 0));
    for text in [&outcome.stdout, &summary] {
        assert!(
            ["gate is open", "test_resume", "failed and then passed", &proof].iter().all(|it| text.contains(it)),
            "{text}"
        );
    }
    assert_eq!((outcome.code, server.requests("^(POST|PATCH|PUT|DELETE) ").len()), (0, 0));
}

#[test]
fn a_merge_queue_passes_the_same_flake_unless_its_pull_request_edits_the_test() {
    let queued = || {
        changed(with_jobs([flaky()]), |run| {
            (run.event, run.head_repo) = ("merge_group", REPO.to_owned());
            (run.branch, run.sha) = (format!("gh-readonly-queue/main/pr-7-{}", sha(2)), sha(50));
        })
    };
    assert_passes(&gate(queued()), &["flaky"]);
    assert_blocks(&gate(changing(queued(), "tests/test_upload.py")), "changes the test's file");
}

#[test]
fn a_bug_blocks_alone_beside_a_flake_and_in_another_job() {
    let outcome = inside(&with_jobs([failing(&[BUG])]).start()).run(&["gate"]);
    assert!(
        outcome.code == 1 && outcome.stdout.starts_with("The gate is closed. Blocked by 1 problem"),
        "{}",
        outcome.stdout
    );
    assert_blocks(&gate(with_jobs([failing(&[FLAKY, BUG])])), "test_empty");
    assert_blocks(&gate(with_jobs([flaky(), Job::broken("wheels")])), "sprockets");
    let stray = format!("error: the schema is out of date\n{}", report_of(&[FLAKY]));
    assert_blocks(&gate(with_jobs([Job::failed("test", &stray)])), "schema is out of date");
}

#[test]
fn a_transient_fault_blocks_however_often_it_has_passed_on_a_re_run() {
    assert_blocks(&gate(history(Job::flaked("test"), passing(), [Job::flaked("test")])), "looks temporary");
}

#[test]
fn a_flaky_test_blocks_with_a_new_message_or_when_the_pull_request_edits_it() {
    assert_blocks(&gate(with_jobs([replacing(flaky(), "'sent'", "'lost'")])), "test_resume");
    assert_blocks(&gate(changing(with_jobs([flaky()]), "tests/test_upload.py")), "changes the test's file");
    assert_passes(&gate(changing(with_jobs([flaky()]), "README.md")), &["flaky"]);
}

#[test]
fn a_push_passes_on_the_base_but_not_on_a_branch_whose_changes_no_pull_request_shows() {
    let pushed = |branch: &str| {
        let mut scenario = with_jobs([flaky()]);
        let run = own_run(&mut scenario);
        (run.event, run.head_repo, run.branch) = ("push", REPO.to_owned(), branch.to_owned());
        gate(scenario)
    };
    assert_passes(&pushed("main"), &["flaky"]);
    assert_blocks(&pushed("draft"), "no pull request shows");
}

#[test]
fn proof_ages_out_and_a_test_that_has_turned_broken_blocks_again() {
    let days_later =
        |days: i64| gate(changed(with_jobs([flaky()]), |run| run.created_at += SignedDuration::from_hours(24 * days)));
    assert_passes(&days_later(29), &["flaky"]);
    assert_blocks(&days_later(31), "test_resume");
    assert_blocks(&gate(also(with_jobs([flaky()]), (3..8).map(|id| Run::new(id, [flaky()])))), "--allow base");
    let again = changed(with_jobs([flaky()]), |run| *run = run.clone().rerun([Job::unfinished("gate"), flaky()]));
    assert_blocks(&gate(again), "came back");
}

#[test]
fn the_bases_own_failure_passes_only_if_allowed_and_alone_and_untouched() {
    let on_red_base = |failures: &[&str]| also(with_jobs([failing(failures)]), [Run::new(3, [failing(&[BUG])])]);
    let allowing = |scenario: Scenario| ask(&inside(&scenario.start()), &["--allow", "base"]);
    assert_blocks(&gate(on_red_base(&[BUG])), "--allow base");
    assert_passes(&allowing(on_red_base(&[BUG])), &["base"]);
    assert_blocks(&allowing(on_red_base(&[BUG, "FAILED tests/test_cart.py::test_sum - assert 1 == 2"])), "test_sum");
    assert_blocks(&allowing(changing(on_red_base(&[BUG]), "tests/test_parser.py")), "may have changed this test");
}

#[test]
fn a_waiver_passes_only_if_it_applies_to_merges_and_until_it_expires() {
    let waived = |more: &str, job| gate(with_jobs([job]).file(CONFIG, &waiver_of(failing(&[BUG]), more)));
    let answer = waived(FOR_MERGES, failing(&[BUG]));
    assert_passes(&answer, &["waiver"]);
    assert_eq!(answer["problems"][0]["why"], "Waived until 2999-01-01: The parser is being replaced.");
    assert_blocks(&waived("expires = 2999-01-01", failing(&[BUG])), "test_empty");
    assert_blocks(&waived("expires = 2020-01-01\napplies_to = ['merges']", failing(&[BUG])), "test_empty");
    assert_eq!(waived(FOR_MERGES, failing(&[FLAKY, BUG]))["decision"], "pass");
    let stray = format!("error: the schema is out of date\n{}", report_of(&[BUG]));
    assert_blocks(&waived(FOR_MERGES, Job::failed("test", &stray)), "schema is out of date");
}

#[test]
fn the_config_is_the_bases_and_never_the_pull_requests() {
    let waiver = waiver_of(failing(&[BUG]), FOR_MERGES);
    let with_waiver_at = |references: &[&str]| {
        let mut scenario = with_jobs([failing(&[BUG])]);
        scenario.pulls[0].base = "stable".to_owned();
        scenario.files_at.extend(references.iter().map(|it| ((it.to_string(), CONFIG.to_owned()), waiver.clone())));
        scenario.start()
    };
    let server = with_waiver_at(&["topic", &sha(RUN), "main"]);
    let checkout = inside(&server);
    checkout.write(CONFIG, &waiver);
    assert_blocks(&ask(&checkout, &[]), "test_empty");

    let server = with_waiver_at(&["stable"]);
    let checkout = inside(&server);
    checkout.write(CONFIG, "not = [toml");
    assert_passes(&ask(&checkout, &[]), &["waiver"]);
}

#[test]
fn a_strangers_words_stay_text_in_the_summary_and_the_log() {
    let job = Job::failed("::stop-commands::@ann <b>", "error: ##[add-mask]x [here](https://evil.example) @ann");
    let server = with_jobs([job]).start();
    let shown = |format| inside(&server).run(&["gate", "--format", format]).stdout;
    let (text, html) = (shown("text"), comrak::markdown_to_html(&shown("markdown"), &Default::default()));
    assert!(
        text.contains("add-mask") && !text.contains("##[") && text.lines().all(|it| !it.trim().starts_with("::")),
        "{text}"
    );
    assert!(html.contains("here") && !html.contains("href=\"https://evil") && !html.contains("raw HTML"), "{html}");
}

#[test]
fn a_test_that_broke_on_the_base_after_the_run_was_created_blocks() {
    let then = |jobs: Vec<Job>| also(with_jobs([flaky()]), (RUN + 1..).zip(jobs).map(|(id, job)| Run::new(id, [job])));
    assert_blocks(&gate(then(vec![flaky()])), "now fails on main");
    assert_eq!(gate(then(vec![flaky(), Job::ended("test", "skipped")]))["decision"], "block");
    assert_blocks(&gate(then(vec![Job { log: None, ..flaky() }])), "may be broken there");
    assert_passes(&gate(then(vec![flaky(), passing()])), &["flaky"]);
    assert_passes(&gate(then(vec![failing(&[BUG])])), &["flaky"]);
    assert_passes(&ask(&inside(&then(vec![flaky()]).start()), &["--allow", "base"]), &["flaky"]);
}

#[test]
fn a_namesake_or_another_folders_set_up_is_no_edit_of_the_test_unless_its_path_is_in_doubt() {
    let from = |folder: &str, path| {
        let red = replacing(flaky(), "./ci.sh", "pytest");
        let red = Job { steps: vec![("Run pytest".into(), "failure")], ..red };
        let workflow = format!("jobs: {{ test: {{ steps: [{{ run: pytest{folder} }}] }} }}");
        gate(changing(history(red.clone(), passing(), [red]).file(WORKFLOW, &workflow), path))
    };
    for path in ["examples/test_upload.py", "examples/demo/conftest.py"] {
        assert_passes(&from("", path), &["flaky"]);
    }
    for path in ["conftest.py", "tests/conftest.py", "tests/snapshots/test_upload.json"] {
        assert_blocks(&from("", path), "changes the test's file");
    }
    for folder in [", working-directory: examples/demo", ", working-directory: '${{ inputs.dir }}'"] {
        assert_blocks(&from(folder, "examples/demo/conftest.py"), "changes the test's file");
    }
    for path in ["examples/demo/conftest.py", "examples/tests/test_upload.py"] {
        assert_blocks(&gate(changing(with_jobs([flaky()]), path)), "changes the test's file");
    }
}

#[test]
fn a_flaky_test_blocks_if_it_also_ended_the_pull_requests_previous_run() {
    let after = |previous: Run| {
        let previous = Run { sha: sha(50), ..previous.of_pull(&pull()) };
        gate(also(with_jobs([flaky()]), [previous]))
    };
    assert_blocks(&after(Run::new(50, [flaky()])), "previous run");
    assert_passes(&after(Run::new(50, [flaky()]).rerun([passing()])), &["flaky"]);
    assert_passes(&after(Run::new(50, [failing(&[BUG])])), &["flaky"]);

    let pushes = [Run::new(50, [flaky()]), Run::new(51, [Job::broken("test")])];
    let pushes = pushes.map(|run| Run { sha: sha(run.id), ..run.of_pull(&pull()) });
    assert_blocks(&gate(also(with_jobs([flaky()]), pushes)), "previous run");

    let queued = changed(with_jobs([flaky()]), |run| {
        (run.event, run.head_repo) = ("merge_group", REPO.to_owned());
        (run.branch, run.sha) = (format!("gh-readonly-queue/main/pr-7-{}", sha(2)), sha(60));
    });
    assert_blocks(&gate(also(queued, [Run::new(50, [flaky()]).of_pull(&pull())])), "previous run");
}

#[test]
fn the_bases_failure_blocks_if_it_stopped_a_build_or_was_fixed_before_the_run() {
    let allowed = |job: Job, later: Option<Run>| {
        let own = Run::new(RUN, [Job::unfinished("gate"), job.clone()]).of_pull(&pull());
        let runs = [Run::new(1, [passing()]), Run::new(2, [job]), own].into_iter().chain(later);
        let between = json!({ "merge_base_commit": { "sha": sha(2) }, "total_commits": 0, "commits": [] });
        let scenario = Scenario::of(runs).pull(pull()).route("/compare/", move |_, _| Some(Reply::json(200, &between)));
        ask(&inside(&scenario.start()), &["--allow", "base"])
    };
    assert_passes(&allowed(failing(&[BUG]), None), &["base"]);
    assert_blocks(&allowed(failing(&[BUG]), Some(Run::new(3, [passing()]))), "may have brought it back");
    assert_blocks(&allowed(Job::failed("test", "lid/seal.go:3:9: undefined: ring"), None), "was not built");
}

#[test]
fn a_flaky_test_that_stands_on_the_base_blocks_however_often_its_job_was_skipped_since() {
    let skipping = |id| Run::new(id, [Job::ended("test", "skipped"), Job::passed("docs")]);
    let after = |between: Run| {
        gate(also(with_jobs([flaky()]), [Run::new(3, [flaky()]), between].into_iter().chain((5..12).map(skipping))))
    };
    assert_blocks(&after(skipping(4)), "--allow base");
    assert_passes(&after(Run::new(4, [passing()])), &["flaky"]);
}

#[test]
fn a_job_that_only_sums_up_the_others_does_not_block_beside_a_flake() {
    let parallel = || Job::failed("all checks", "Some jobs failed");
    let summing = || Job { overrides: json!({ "started_at": "2025-03-01T01:50:00Z" }), ..parallel() };
    assert_blocks(&gate(with_jobs([flaky(), parallel()])), "Its work was not done");
    assert_passes(&gate(with_jobs([flaky(), summing()])), &["flaky"]);
    assert_blocks(&gate(with_jobs([failing(&[BUG]), summing()])), "test_empty");
    assert_eq!(gate(with_jobs([passing(), summing()]))["decision"], "block");
}
