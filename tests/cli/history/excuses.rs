//! Each excuse covers one problem, and only a failure like those that it rests on.

use jiff::SignedDuration;

use super::origins::{RUN, flake, green, proposed, pull, upload};
use super::rulings::problems_in;
use super::*;
use crate::server::{Run, run_url};

#[track_caller]
fn problems(scenario: Scenario) -> Vec<String> {
    problems_in(&scenario.start().sandbox().json(&[&run_url(RUN)]))
}

fn with_jobs(jobs: impl IntoIterator<Item = Job>, earlier: impl IntoIterator<Item = Run>) -> Scenario {
    Scenario::of(earlier.into_iter().chain([Run::new(RUN, jobs).of_pull(&pull())])).pull(pull())
}

/// Twelve legs, of which the first `failed` fail the upload test.
fn legs(failed: usize) -> Vec<Job> {
    let leg = |leg| (format!("test ({leg})"), leg < failed);
    (0..12)
        .map(leg)
        .map(|(name, fails)| if fails { failing_tests(&name, &[UPLOAD]) } else { Job::passed(&name) })
        .collect()
}

#[test]
fn a_second_failed_step_is_traced_on_its_own() {
    let first = "src/a.py:1: error: Name \"lid\" is not defined  [name-defined]";
    let both =
        format!("{first}\n##[error]Process completed with exit code 1.\n##[group]Run make\nmake\n##[endgroup]\n{RING}");
    let steps = vec![("Run ./ci.sh".to_owned(), "failure"), ("Run make".to_owned(), "failure")];
    let scenario = proposed(Job { steps, ..Job::failed("ci", &both) }, [Run::new(1, [Job::failed("ci", first)])]);
    assert_eq!(problems(scenario), ["src/ring.c:41 new fix", "src/a.py:1 base fix"]);
}

#[test]
fn a_problem_that_spreads_to_jobs_that_passed_is_new_but_one_that_changes_shard_is_not() {
    assert_eq!(problems(with_jobs(legs(12), [Run::new(1, legs(1))])), ["test_resume new fix"]);
    let moved = [Job::passed("test (0)"), failing_tests("test (1)", &[UPLOAD])];
    assert_eq!(problems(with_jobs(moved, [Run::new(1, legs(1))])), ["test_resume base fix"]);
}

#[test]
fn a_flake_of_this_pull_request_alone_excuses_nothing() {
    let own = Run { sha: sha(2), ..flake(2).of_pull(&pull()) };
    let report = proposed(upload(), [green(1), own]).start().sandbox().json(&[&run_url(RUN)]);
    assert_eq!(rows(&report["clusters"], &["/origin", "/action"]), ["new fix"]);
    assert_has(&report["clusters"][0]["history"], &["only in this pull request"]);
}

#[test]
fn a_flake_excuses_about_as_many_jobs_as_it_has_failed_at_once() {
    let flaked = |failed| [Run::new(1, legs(failed)).rerun(legs(0).into_iter().take(failed))];
    for (then, now, expected) in
        [(1, 1, "flaky retry"), (1, 2, "flaky retry"), (1, 12, "new fix"), (12, 12, "flaky retry")]
    {
        assert_eq!(problems(with_jobs(legs(now), flaked(then))), [format!("test_resume {expected}")], "{then}, {now}");
    }
}

#[test]
fn the_base_excuses_no_other_values_unless_they_differ_in_every_run() {
    let got = |value: u32| failing_tests("test", &[(UPLOAD.0, &format!("AssertionError: expected 3, got {value}"))]);
    for (on_base, origin) in [(&[7][..], "base"), (&[4], "new"), (&[4, 4, 4], "new"), (&[4, 5, 6], "base")] {
        let base = (1..).zip(on_base).map(|(id, &value)| Run::new(id, [got(value)]));
        assert_eq!(problems(proposed(got(7), base)), [format!("test_resume {origin} fix")], "{on_base:?}");
    }
}

/// The upload test fails on `main` in these of 20 runs, and nobody re-runs it.
fn now_and_then(failures: &[u64], changed: &[&str]) -> Scenario {
    let run = |id| if failures.contains(&id) { Run::new(id, [upload()]) } else { green(id) };
    changing(proposed(upload(), (1..=20).map(run)), changed)
}

#[test]
fn a_test_that_fails_now_and_then_on_the_base_is_flaky_but_earns_no_retry() {
    assert_eq!(problems(now_and_then(&[3, 9, 17], &["widgets/parser.py"])), ["test_resume flaky investigate"]);
    let server = now_and_then(&[3, 9, 17], &[]).start();
    server.sandbox().json(&["retry", &run_url(RUN)]);
    assert!(server.requests("^POST").is_empty());
}

#[test]
fn that_takes_enough_lone_failures_and_an_unchanged_test() {
    for (failures, changed) in
        [(&[9, 17][..], &[][..]), (&[3, 4, 9, 10, 16, 17], &[]), (&[3, 9, 17], &["tests/test_upload.py"])]
    {
        assert_eq!(problems(now_and_then(failures, changed)), ["test_resume new fix"], "{failures:?} {changed:?}");
    }
    let many = [UPLOAD, PARSER, ("test_zip.py::test_empty", PARSER.1)];
    let broken_and_fixed = |id| if id % 6 == 0 { Run::new(id, [failing_tests("test", &many)]) } else { green(id) };
    assert_eq!(problems(changing(proposed(upload(), (1..=20).map(broken_and_fixed)), &[])), ["test_resume new fix"]);
}

#[test]
fn a_path_is_never_completed_from_a_changed_file() {
    let errors = ["ring.c:41:9: error: 'size' undeclared", "util.c:2:1: error: 'n' undeclared", LID];
    let files = ["lib/ring/ring.c", "a/util.c", "b/util.c", "docs/lid.c"];
    let server = changing(proposed(compiling("build", &errors), [green(1)]), &files).start();
    for more in [&[][..], &["--no-history"]] {
        let report = server.sandbox().json(&[&[&*run_url(RUN)], more].concat());
        let mut found = rows(&report["problems"], &["/location", "/changed"]);
        found.sort();
        assert_eq!(found, ["ring.c:41 null", "src/lid.c:7 null", "util.c:2 null"]);
    }
}

#[test]
fn a_past_job_is_judged_beside_the_same_twin_as_the_present_one() {
    let noise = "the spool of the ledger failed to rewind";
    let failed = |reason: &str| Job::failed("pack (a)", &format!("{reason}\n{noise}"));
    let twin =
        || Job { log: Job::passed("").log.map(|log| log.replace("All is well.", noise)), ..Job::passed("pack (b)") };
    let judged = |theirs| {
        let scenario =
            with_jobs([failed("the crate is too heavy, cannot lift"), twin()], [Run::new(1, [failed(theirs), twin()])]);
        let report = scenario.start().sandbox().json(&[&run_url(RUN)]);
        rows(&report["problems"], &["/message", "/origin"])
    };
    assert_eq!(judged("the crate is too heavy, cannot lift"), ["the crate is too heavy, cannot lift base"]);
    assert_eq!(judged("the label is torn, cannot read"), ["the crate is too heavy, cannot lift new"]);
}

#[test]
fn one_network_fault_in_unrelated_runs_within_the_hour_is_an_outage() {
    let advice = |ids: [u64; 2]| {
        let other = |id: u64| Run::new(id, [Job::flaked("docs")]).at(&format!("topic-{id}"), &sha(id)).workflow("Docs");
        let runs = [green(1)].into_iter().chain(ids.map(other));
        let report = proposed(Job::flaked("test"), runs).start().sandbox().json(&[&run_url(RUN)]);
        rows(&report["clusters"], &["/origin", "/action", "/history/outage_runs"])
    };
    assert_eq!(advice([RUN - 20, RUN + 5]), ["unknown retry 2"]);
    assert_eq!(advice([RUN - 200, RUN + 5]), ["new retry null"]);
}

#[test]
fn a_network_fault_that_has_stood_for_days_is_no_flake() {
    let judged = |hours_apart: i64, on_base: bool| {
        let earlier = |back: u64| {
            let created_at = green(RUN).created_at - SignedDuration::from_hours(hours_apart * back.cast_signed());
            let run = Run { created_at, ..Run::new(10 - back, [Job::flaked("test")]) };
            if on_base { run } else { Run { sha: sha(back), ..run.of_pull(&pull()) } }
        };
        let report = proposed(Job::flaked("test"), (1..=3).map(earlier)).start().sandbox().json(&[&run_url(RUN)]);
        rows(&report["clusters"], &["/action", "/history/days_standing"])
    };
    assert_eq!(judged(24, true), ["investigate 2"]);
    assert_eq!(judged(24, false), ["investigate 2"]);
    assert_eq!(judged(2, true), ["retry null"]);
}

#[test]
fn a_past_job_gets_its_test_reports_as_the_present_one_does() {
    const REPORT: &str = r#"<testsuite><testcase classname="app.Rows" name="sorts"><failure message="wrong order"/></testcase></testsuite>"#;
    let job = || {
        let upload =
            crate::logs::step("actions/upload-artifact@v4", "Artifact results has been uploaded! Artifact ID is 7");
        let job = Job::failed("test", "1 test failed");
        Job { log: job.log.clone().map(|log| log + &crate::logs::stamped("10:00:00", &upload)), ..job }
    };
    let scenario = |runs_with_artifacts: &str| {
        let list = json!({ "artifacts": [{ "id": 7, "name": "test-results", "size_in_bytes": 900 }] });
        let zip =
            |_: &mut _, _: &_| Some(Reply { body: crate::logs::zip(&[("a.xml", REPORT)]), ..Reply::text(200, "") });
        proposed(job(), [Run::new(1, [job()])])
            .route(&format!("/runs/({runs_with_artifacts})/artifacts"), move |_, _| Some(Reply::json(200, &list)))
            .route("/artifacts/7/zip", zip)
    };
    assert_eq!(problems(scenario("1|500")), ["app.Rows.sorts base fix"]);
    assert_eq!(problems(scenario("500")), ["app.Rows.sorts unknown fix"]);
}
