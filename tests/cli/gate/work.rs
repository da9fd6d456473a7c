//! An excused failure still blocks if it kept work from being done.

use super::*;

fn with_step(mut job: Job, name: &str, conclusion: &'static str) -> Job {
    job.steps.push((name.to_owned(), conclusion));
    job
}

/// The flake ends as it always has, so only the script and the passing log can show what it left undone.
fn running(script: &str, when_red: &str, when_green: &str) -> Value {
    let first = script.lines().next().unwrap();
    let scripted =
        |job| replacing(job, " ./ci.sh\n2025-03-01T00:00:00.0000000Z ./ci.sh", &format!(" {first}\n{script}"));
    let red = scripted(Job::failed("test", when_red));
    gate(history(red.clone(), scripted(replacing(passing(), ALL_PASSED, when_green)), [red]))
}

#[test]
fn a_skipped_step_blocks_unless_it_only_tidies_or_the_config_names_it() {
    let skipping = |name| with_jobs([with_step(flaky(), name, "skipped")]);
    assert_blocks(&gate(skipping("Browser tests")), "skipped later work: Browser tests");
    assert_passes(&gate(skipping("Upload coverage")), &["flaky"]);
    assert_passes(&gate(skipping("Browser tests").file(CONFIG, "[gate]\nmay_skip = ['browser *']")), &["flaky"]);

    let waived = |more: &str| {
        let waiver = waiver_of(failing(&[BUG]), &format!("{FOR_MERGES}\n{more}"));
        gate(with_jobs([with_step(failing(&[BUG]), "Browser tests", "skipped")]).file(CONFIG, &waiver))
    };
    assert_blocks(&waived(""), "skipped later work");
    assert_passes(&waived("may_skip = ['Browser tests']"), &["waiver"]);
}

#[test]
fn a_skipped_job_blocks_unless_the_workflow_shows_that_it_waited_for_no_red_job() {
    let scenario = || with_jobs([flaky(), Job::ended("e2e", "skipped")]);
    let needing =
        |job: &str| scenario().file(WORKFLOW, &format!("jobs: {{ test: {{}}, paths: {{}}, e2e: {{ needs: {job} }} }}"));
    assert_blocks(&gate(needing("test")), "may have waited for test");
    assert_passes(&gate(needing("paths")), &["flaky"]);
    assert_blocks(&gate(scenario()), "was not read");
    assert_passes(&gate(needing("test").file(CONFIG, "[gate]\nmay_skip = ['e2e']")), &["flaky"]);

    let mut merged = needing("paths");
    merged.files_at.insert((sha(51), WORKFLOW.to_owned()), "jobs: { test: {}, e2e: { needs: test } }".to_owned());
    assert_blocks(&ask(&inside(&merged.start()).env("GITHUB_WORKFLOW_SHA", &sha(51)), &[]), "may have waited");
}

#[test]
fn a_job_that_was_cancelled_or_ran_out_of_time_blocks() {
    assert_blocks(&gate(with_jobs([flaky(), Job::ended("test (2)", "cancelled")])), "cancelled");
    assert_eq!(gate(with_jobs([passing(), Job::ended("docs", "cancelled")]))["decision"], "block");
    assert_eq!(gate(with_jobs([Job { conclusion: Some("timed_out"), ..flaky() }]))["decision"], "block");
}

#[test]
fn a_runner_that_stops_at_the_flake_blocks() {
    let whole = report_of(&[FLAKY]);
    assert_passes(&running("pytest", &whole, ALL_PASSED), &["flaky"]);
    let stopped = format!("!!!!!!!! stopping after 1 failures !!!!!!!!\n{whole}");
    assert_blocks(&running("pytest -x", &stopped, ALL_PASSED), "stopping after 1");
    assert_blocks(&running("npm test -- --bail", &whole, ALL_PASSED), "--bail");
    assert_blocks(&running("pytest", &whole.replace("39 passed", "38 passed"), ALL_PASSED), "39 tests, and 40");
    assert_blocks(&running("pytest", whole.rsplit_once('\n').unwrap().0, ALL_PASSED), "no count of the tests");
}

#[test]
fn a_script_must_have_reached_its_last_command() {
    let whole = report_of(&[FLAKY]);
    for script in ["pip install pytest\npytest | tee log", "npm ci\n./all.sh", "make build && make test"] {
        assert_passes(&running(script, &whole, ALL_PASSED), &["flaky"]);
    }
    assert_blocks(&running("pytest\nflake8 src tests", &whole, ALL_PASSED), "reached \"flake8 src tests\"");
    assert_blocks(&running("./all.sh", &whole, &format!("{ALL_PASSED}\nChecked 12 files for types")), "went on to");
    assert_passes(&running("tox", &whole, &format!("{ALL_PASSED}\n  congratulations :) (7.1 seconds)")), &["flaky"]);
    let [red, green] = [&whole, ALL_PASSED].map(|output| format!("> Task :api:test\n{output}"));
    assert_blocks(
        &running("./gradlew test", &red, &format!("> Task :api:test\n> Task :web:test\n{ALL_PASSED}")),
        ":web:",
    );
    assert_passes(&running("./gradlew test", &red, &green), &["flaky"]);
}

#[test]
fn the_later_steps_of_a_composite_action_count_although_github_does_not_list_them() {
    let later = format!("{ALL_PASSED}\n##[group]Run ./smoke.sh\n./smoke.sh\nshell: bash\n##[endgroup]");
    let scenario = |job| history(flaky(), replacing(passing(), ALL_PASSED, &later), [job]);
    assert_blocks(&gate(scenario(flaky())), "more steps followed");
    assert_passes(&gate(scenario(with_step(flaky(), "Upload the logs", "skipped"))), &["flaky"]);
}

#[test]
fn without_a_passing_log_the_jobs_own_must_show_its_end() {
    let lost = || Job { log: None, ..passing() };
    assert_passes(&gate(history(flaky(), lost(), [flaky()])), &["flaky"]);
    let uncounted = Job::failed("test", report_of(&[FLAKY]).rsplit_once('\n').unwrap().0);
    assert_blocks(&gate(history(uncounted.clone(), lost(), [uncounted])), "no count of the tests");
}

#[test]
fn a_skipped_step_that_runs_tests_blocks_whatever_its_name_opens_with() {
    let skipping = |name| with_step(flaky(), name, "skipped");
    for name in ["Upload tests", "Upload service integration tests (S3)", "Archive checks for old formats"] {
        assert_blocks(&gate(with_jobs([skipping(name)])), name);
    }
    for name in ["Upload test results", "Upload the logs of failed tests", "Clean up after tests"] {
        assert_passes(&gate(with_jobs([skipping(name)])), &["flaky"]);
    }
    let later = format!("{ALL_PASSED}\n##[group]Run pytest s3\npytest s3\nshell: bash\n##[endgroup]\n12 passed in 9s");
    let scenario = || history(flaky(), replacing(passing(), ALL_PASSED, &later), [skipping("Upload to S3")]);
    assert_blocks(&gate(scenario()), "skipped later work: Upload to S3");
    assert_passes(&gate(scenario().file(CONFIG, "[gate]\nmay_skip = ['Upload to S3']")), &["flaky"]);
}

#[test]
fn tests_that_were_found_and_have_no_result_block_unless_the_step_runs_a_share() {
    let found = |count: u32, report: &str| format!("collected {count} items\n{report}");
    let whole = report_of(&[FLAKY]);
    assert_blocks(&running("pytest", &found(70, &whole), &found(40, ALL_PASSED)), "found 70 tests");
    let with_others = whole.replace("39 passed", "39 passed, 20 skipped, 9 deselected, 1 xfailed");
    assert_passes(&running("pytest", &found(70, &with_others), &found(40, ALL_PASSED)), &["flaky"]);
    assert_passes(&running("pytest", &found(81, &whole), &found(80, ALL_PASSED)), &["flaky"]);
}

#[test]
fn a_new_suite_blocks_if_the_runner_stopped_before_it() {
    let suite = |name: &str| format!("     Running tests/{name}.rs (target/debug/deps/{name}-0a1b)\nrunning 1 test");
    let passed = |name| format!("{}\ntest result: ok. 1 passed; 0 failed; 0 ignored", suite(name));
    let failed = format!(
        "{}\ntest resume ... FAILED\nfailures:\n---- resume stdout ----\nthread 'resume' panicked at tests/net.rs:9:5:\n\
         assertion failed: link.is_open()\nfailures:\n    resume\ntest result: FAILED. 0 passed; 1 failed; 0 ignored\n\
         error: test failed, to rerun pass `--test net`",
        suite("net")
    );
    let adding = |path: &'static str, output: &str| {
        let pass = replacing(passing(), ALL_PASSED, &format!("{}\n{}", passed("cart"), passed("net")));
        let red = |output: &str| Job::failed("test", &format!("{}\n{output}", passed("cart")));
        let files = move |_: &mut _, _: &_| Some(Reply::json(200, &json!([{ "filename": path, "status": "added" }])));
        gate(history(red(&failed), pass, [red(output)]).route("/files$", files))
    };
    assert_blocks(&adding("tests/zoo.rs", &failed), "the new tests/zoo.rs");
    assert_blocks(&adding("till/tests/cart.rs", &failed), "the new till/tests/cart.rs");
    assert_passes(&adding("tests/dock.rs", &format!("{}\n{failed}", passed("dock"))), &["flaky"]);
    assert_passes(&adding("src/zoo.rs", &failed), &["flaky"]);
}
