//! Sentences that could be taken for more than they mean.

use crate::server::{Check, Job, Pull, REPO, Run, Scenario, run_url, sha};

#[track_caller]
fn outcome(run: Run) -> String {
    let report = Scenario::of([run]).start().sandbox().json(&[&run_url(1), "--no-history"]);
    format!("{}: {}", report["verdict"].as_str().unwrap(), report["summary"].as_str().unwrap())
}

#[test]
fn a_green_run_that_skipped_every_job_says_that_nothing_ran() {
    let idle = Run { conclusion: Some("success"), ..Run::new(1, ["a", "b"].map(|name| Job::ended(name, "skipped"))) };
    assert_eq!(outcome(idle.clone()), "incomplete: Nothing ran: 2 jobs were skipped.");
    let half = Run::new(1, [Job::passed("a"), Job::ended("b", "skipped")]);
    assert_eq!(outcome(half), "pass: Nothing failed: 1 job passed, 1 skipped.");

    let pull = Pull::new(7, &sha(1));
    let server = Scenario::of([idle.of_pull(&pull)]).pull(pull).check(Check::status(&sha(1), "cla", "success")).start();
    let report = server.sandbox().json(&["--pr", "7", "--repo", REPO]);
    assert_eq!(report["summary"], "No workflow ran a job: 2 jobs were skipped. 1 other check passed.");
}

#[test]
fn a_job_that_a_person_cancelled_did_not_fail() {
    let annotations = vec!["The run was canceled by @ada.".to_owned()];
    let stopped = || Job { annotations: annotations.clone(), ..Job::ended("slow", "cancelled") };
    let run = |jobs: Vec<Job>| outcome(Run { conclusion: Some("cancelled"), ..Run::new(1, jobs) });
    assert_eq!(
        run(vec![Job::passed("docs"), stopped()]),
        "ignore: 1 job was cancelled. The run was cancelled; run it again if you still need its result."
    );
    assert_eq!(
        run(vec![Job::broken("unit"), stopped()]),
        "fix: 1 of 2 jobs failed. 1 job was cancelled. A retry will not turn this run green."
    );
}

#[test]
fn a_search_that_finds_nothing_says_which_jobs_it_left_out() {
    let server = Scenario::of([Run::new(1, [Job::passed("docs"), Job::broken("unit")])]).start();
    let said =
        |more: &[&str]| server.sandbox().run(&[&["log", &run_url(1), "--grep", "is well"], more].concat()).stderr;
    assert_eq!(
        said(&[]),
        "No line matches. Only the failed jobs are read by default, so 1 of 2 jobs was searched. \
         Name another with --job.\n"
    );
    assert_eq!(said(&["--job", "unit"]), "No line matches. Only 1 of 2 jobs was searched.\n");
}

#[test]
fn a_period_in_the_future_is_not_taken_for_one_without_failures() {
    let server = Scenario::of([Run::new(1, [Job::broken("unit")])]).start();
    for (command, code) in [(&["flaky"][..], 2), (&["history", "sprockets"], 2), (&["digest"], 0)] {
        let outcome = server.sandbox().run(&[command, &["--repo", REPO, "--since", "2999-01-01"]].concat());
        assert!(outcome.code == code && outcome.stderr.contains("begins in the future"), "{}", outcome.stderr);
        assert!(code == 2 || outcome.stdout.contains("NO-GO"), "{}", outcome.stdout);
    }
}
