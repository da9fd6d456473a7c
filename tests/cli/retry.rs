//! `retry` against a GitHub on loopback: what it re-runs, what it declines, and how it takes a refusal.

use serde_json::json;

use crate::server::{Fault, Job, Pull, REPO, Reply, Run, Scenario, Server, run_url, sha};
use crate::support::Outcome;

fn flaky_run() -> Run {
    Run::new(1, [Job::passed("docs"), Job::flaked("windows")])
}

fn mixed_run() -> Run {
    Run::new(1, [Job { seconds: 601, ..Job::broken("linux") }, Job::flaked("win (1)"), Job::flaked("win (2)")])
}

/// Every re-run has ended by the time that it is next looked at.
fn finishing(scenario: Scenario) -> Server {
    let finish = |scenario: &mut Scenario, _: &_| {
        scenario.finish_reruns();
        None
    };
    scenario.route("^GET .*/runs/1$", finish).start()
}

fn retry(server: &Server, flags: &[&str]) -> Outcome {
    server.sandbox().run(&[&["retry", &run_url(1), "--no-history"], flags].concat())
}

fn posts(server: &Server) -> usize {
    server.requests("^POST").len()
}

#[track_caller]
fn assert_says(text: &str, words: &str) {
    assert!(text.split_whitespace().collect::<Vec<_>>().join(" ").contains(words), "no `{words}` in:\n{text}");
}

#[track_caller]
fn assert_declines(scenario: Scenario, flags: &[&str], why: &str) {
    let server = scenario.start();
    let outcome = retry(&server, flags);
    assert_says(&outcome.stdout, "Not retried.");
    assert_says(&outcome.stdout, why);
    assert_eq!((outcome.code, posts(&server)), (0, 0));
}

#[test]
fn flakes_are_re_run_with_the_jobs_that_they_cancelled() {
    let server =
        Scenario::of([Run::new(1, [Job::flaked("test (win)"), Job::ended("test (mac)", "cancelled")])]).start();
    assert_says(&retry(&server, &["--dry-run"]).stdout, "Would re-run 2 jobs, about 2 runner minutes.");
    assert_eq!(posts(&server), 0);
    assert_says(&retry(&server, &[]).stdout, "Started attempt 2 with 2 jobs");
    assert_says(&retry(&server, &[]).stdout, "still running");
    assert_eq!((posts(&server), server.requests("/rerun-failed-jobs").len()), (1, 1));
}

#[test]
fn a_cancelled_job_that_may_hide_a_cause_stops_a_retry() {
    let cancelled = || Job::ended("mac", "cancelled");
    let with_step = |conclusion| Job { steps: vec![("Test".to_owned(), conclusion)], ..cancelled() };
    for (job, verdict) in [
        (Job { seconds: 21_600, ..cancelled() }, "investigate"),
        (with_step("failure"), "investigate"),
        (with_step("cancelled"), "retry"),
    ] {
        let scenario = || Scenario::of([Run::new(1, [Job::flaked("windows"), job.clone()])]);
        assert_declines(scenario(), &[], "not known to be transient");
        let report = scenario().start().sandbox().json(&[&run_url(1), "--no-history"]);
        let summary = report["summary"].as_str().unwrap();
        assert!(report["verdict"] == verdict && !summary.contains("should turn this run green"), "{report:#}");
        assert!(summary.starts_with("1 of 2 jobs failed. 1 job was cancelled."), "{summary}");
    }
}

#[test]
fn a_run_whose_branch_was_deleted_is_not_re_run() {
    for status in [404, 422] {
        let gone = Fault::Answer(Reply::error(status, "No commit found for SHA: main"));
        assert_declines(Scenario::of([flaky_run()]).fault("/commits/main$", 9, gone), &[], "has been deleted");
    }
}

#[test]
fn a_mixed_run_is_declined_with_its_plan() {
    let server = Scenario::of([mixed_run()]).start();
    insta::assert_snapshot!("mixed_text", retry(&server, &[]).stdout);
    insta::assert_snapshot!("mixed_markdown", retry(&server, &["--format", "markdown"]).stdout);
    let plan = &retry(&server, &["--format", "json"]).json()["runs"][0];
    assert_eq!((&plan["decision"], &plan["groups"][0]["jobs"]), (&json!("decline"), &json!(["win (1)", "win (2)"])));
    assert_eq!(posts(&server), 0);
}

#[test]
fn only_a_confident_retry_is_re_run() {
    let cancelled = || Job::ended("mac", "cancelled");
    let stopped = Run { conclusion: Some("cancelled"), ..Run::new(1, [Job::flaked("windows"), cancelled()]) };
    for (run, why) in [
        (Run::new(1, [Job::passed("docs")]), "nothing to re-run"),
        (Run::new(1, []), "none can be re-run"),
        (Run::new(1, [Job::flaked("windows"), Job::ended("mac", "failure")]), "not known to be transient"),
        (Run { logs_expired: true, ..flaky_run() }, "The log has expired"),
        (Run { conclusion: Some("cancelled"), ..Run::new(1, [cancelled()]) }, "No job failed by itself"),
        (stopped, "The run was cancelled"),
    ] {
        assert_declines(Scenario::of([run]), &[], why);
    }
}

#[test]
fn a_cause_that_came_back_is_not_re_run() {
    let again = flaky_run().rerun([Job::flaked("windows")]);
    assert_declines(Scenario::of([again.clone()]), &[], "came back on a re-run");
    let carried_over = again.rerun([Job::passed("docs")]);
    assert_declines(Scenario::of([carried_over]), &["--max-attempts", "9"], "came back on a re-run");
    let unread = Run::new(1, [Job::ended("windows", "failure")]).rerun([Job::flaked("windows")]);
    assert_declines(Scenario::of([unread]), &[], "not known to be transient");
}

#[test]
fn attempts_are_limited_by_the_config_or_the_flag() {
    let second = Run::new(1, [Job::broken("windows")]).rerun([Job::flaked("windows")]);
    let server = Scenario::of([second]).start();
    let sandbox = server.sandbox();
    sandbox.write(".github/ci-triage.toml", "[retry]\nmax_attempts = 2\n");
    let run = |flags: &[&str]| sandbox.run(&[&["retry", "1", "-R", REPO, "--no-history"], flags].concat()).stdout;
    assert_says(&run(&["--all"]), "the limit is 2");
    assert_says(&run(&["--max-attempts", "3"]), "Started attempt 3");
}

#[test]
fn a_superseded_run_is_declined_even_with_all() {
    let newer = Run::new(2, [Job::unfinished("windows")]);
    assert_declines(Scenario::of([flaky_run(), newer.clone()]), &["--all"], "newer commit 0000002");
    assert_declines(Scenario::of([flaky_run(), newer.at("main", &sha(1))]), &[], "CI #2 has superseded");
    let pull = Pull::new(7, &sha(1)).by_fork();
    let moved = Scenario::of([flaky_run().of_pull(&pull)]).pull(Pull { sha: sha(9), ..pull });
    assert_declines(moved, &[], "newer commit 0000009");
}

#[test]
fn a_forks_branch_of_the_same_name_supersedes_nothing() {
    let pull = Pull { branch: "main".to_owned(), ..Pull::new(7, &sha(2)).by_fork() };
    let server = Scenario::of([flaky_run(), Run::new(2, [Job::passed("docs")]).of_pull(&pull)]).pull(pull).start();
    assert_says(&retry(&server, &[]).stdout, "Started attempt 2");
}

#[test]
fn an_excluded_job_is_never_re_run() {
    let server = Scenario::of([Run::new(1, [Job::flaked("release / deploy (eu)"), Job::flaked("test")])]).start();
    let sandbox = server.sandbox();
    sandbox.write(".github/ci-triage.toml", "[retry]\nexclude = ['deploy']\n");
    let run = |flag| sandbox.run(&["retry", &run_url(1), "--no-history", flag]).stdout;
    assert_says(&run("--all"), "Not retried. The config excludes a failed job");
    assert_says(&run("--only-flaky"), "Started attempt 2");
    let queued = server.with(|scenario| scenario.runs[0].attempts[1].clone());
    assert_eq!(queued.iter().filter(|job| job.conclusion.is_none()).map(|job| &job.name).collect::<Vec<_>>(), ["test"]);
}

#[test]
fn an_excluded_job_that_may_need_the_flaky_one_is_not_run_twice() {
    for (started_at, expected) in
        [("2025-03-01T00:01:30Z", "Started attempt 2"), ("2025-03-01T00:05:00Z", "Not retried")]
    {
        let deploy = Job { overrides: json!({ "started_at": started_at }), ..Job::passed("deploy") };
        let server = Scenario::of([Run::new(1, [Job::flaked("test"), deploy])]).start();
        let sandbox = server.sandbox();
        sandbox.write(".github/ci-triage.toml", "[retry]\nexclude = ['deploy']\n");
        assert_says(&sandbox.run(&["retry", &run_url(1), "--no-history"]).stdout, expected);
    }
}

#[test]
fn wait_reports_what_recovered() {
    let outcome =
        retry(&finishing(Scenario::of([mixed_run()])), &["--all", "--wait", "--exit-status", "--format=json"]);
    let expected = json!({ "recovered": ["win (1)", "win (2)"], "failed_again": ["linux"], "green": false });
    assert_eq!((outcome.code, &outcome.json()["runs"][0]["outcome"]), (1, &expected));
    let outcome = retry(&finishing(Scenario::of([flaky_run()])), &["--wait", "--exit-status"]);
    assert_says(&outcome.stdout, "Recovered: 1 job windows The run is green.");
    assert_eq!(outcome.code, 0);
}

#[test]
fn wait_lets_an_unfinished_run_end_before_judging_it() {
    let mut looks = 0;
    let end_at_third_look = move |scenario: &mut Scenario, _: &_| {
        looks += 1;
        if looks == 3 {
            scenario.runs[0].attempts[0][1] = Job::passed("docs");
        }
        None
    };
    let run = Run::new(1, [Job::flaked("windows"), Job::unfinished("docs")]);
    let server = finishing(Scenario::of([run]).route("^GET .*/runs/1$", end_at_third_look));
    assert_says(&retry(&server, &["--wait"]).stdout, "Recovered: 1 job windows The run is green.");
}

#[test]
fn a_connection_that_checkout_recovered_earns_a_failed_script_no_retry() {
    let mut job = Job::failed("build", "");
    job.annotations.insert(0, "unable to access 'https://git.example/lib/': Recv failure: Connection reset".to_owned());
    for logs_expired in [false, true] {
        assert_declines(
            Scenario::of([Run { logs_expired, ..Run::new(1, [job.clone()]) }]),
            &[],
            "not known to be transient",
        );
    }
}

#[test]
fn annotations_earn_a_retry_only_for_a_runner_that_sent_no_log() {
    let annotated = |message: &str| Job { annotations: vec![message.to_owned()], ..Job::ended("build", "failure") };
    let reset = annotated("unable to access 'https://git.example/lib/': Recv failure: Connection reset by peer");
    let lost = annotated("The hosted runner lost communication with the server.");
    let refused = || Fault::Answer(Reply::error(403, "No"));
    assert_declines(Scenario::of([Run::new(1, [reset.clone()])]), &[], "not known to be transient");
    for job in [reset, lost.clone()] {
        assert_declines(
            Scenario::of([Run::new(1, [job])]).fault("/logs$", 9, refused()),
            &[],
            "not known to be transient",
        );
    }
    assert_says(&retry(&Scenario::of([Run::new(1, [lost])]).start(), &[]).stdout, "Started attempt 2");
}

#[test]
fn a_job_with_no_result_stops_a_retry() {
    let blank = Job { overrides: json!({ "conclusion": null }), ..Job::broken("linux") };
    assert_declines(Scenario::of([Run::new(1, [blank, Job::flaked("windows")])]), &[], "would fail again");
    let running = Job { overrides: json!({ "status": "in_progress" }), ..Job::broken("linux") };
    assert_declines(Scenario::of([Run::new(1, [running, Job::flaked("windows")])]), &[], "no result");
}

#[test]
fn a_merge_queues_run_or_a_closed_pull_requests_is_never_re_run() {
    let queued = Run { event: "merge_group", ..flaky_run().at("gh-readonly-queue/main/pr-7-0a1b2c", &sha(1)) };
    assert_declines(Scenario::of([queued]), &["--all"], "merge queue");
    let closed = Pull { open: false, ..Pull::new(7, &sha(1)) };
    let scanned = Run { event: "dynamic", ..flaky_run().at("refs/pull/7/head", &sha(1)) };
    for run in [flaky_run().of_pull(&closed), scanned] {
        assert_declines(Scenario::of([run]).pull(closed.clone()), &["--all"], "Pull request 7 is closed");
    }
}

#[test]
fn a_branch_that_has_moved_supersedes_a_run_though_the_list_lags() {
    let scenario = Scenario::of([flaky_run(), Run::new(2, [Job::passed("docs")])]);
    assert_declines(Scenario { indexed_up_to: Some(1), ..scenario }, &[], "newer commit 0000002");
}

#[test]
fn an_outage_does_not_end_a_wait() {
    let mut looks = 0;
    let outage = move |scenario: &mut Scenario, _: &_| {
        looks += usize::from(scenario.runs[0].attempts.len() > 1);
        scenario.finish_reruns();
        (2..=7).contains(&looks).then(|| Reply::text(503, ""))
    };
    let outcome = retry(&Scenario::of([flaky_run()]).route("^GET .*/runs/1$", outage).start(), &["--wait"]);
    assert_says(&outcome.stderr, "Still waiting");
    assert_says(&outcome.stdout, "The run is green.");
}

#[test]
fn only_flaky_takes_one_attempt_for_each_job() {
    let server = finishing(Scenario::of([mixed_run()]));
    assert_says(&retry(&server, &["--only-flaky", "--wait"]).stdout, "Started attempts 2 to 3.");
    assert_eq!((posts(&server), server.requests(r"^POST .*/jobs/\d+/rerun$").len()), (2, 2));

    let server = finishing(Scenario::of([mixed_run()]));
    let step = || retry(&server, &["--only-flaky", "--max-attempts", "2"]).stdout;
    assert_says(&step(), "Only win (1) was started");
    assert_says(&step(), "Started attempt 3.");
    assert_says(&step(), "Not retried. The job would fail again.");
}

#[test]
fn a_request_with_no_answer_is_repeated_only_if_it_did_nothing() {
    for (fault, expected_posts) in [(Fault::LoseAnswer, 1), (Fault::Answer(Reply::text(502, "")), 2)] {
        let server = Scenario::of([flaky_run()]).fault("^POST", 1, fault).start();
        assert_says(&retry(&server, &[]).stdout, "Started attempt 2");
        assert_eq!((posts(&server), server.with(|scenario| scenario.runs[0].attempts.len())), (expected_posts, 2));
    }
}

#[test]
fn each_refusal_has_its_own_next_step() {
    for (message, step) in [
        ("This workflow is already running", "Wait for it to end"),
        ("Unable to retry this workflow run because it was created over a month ago", "over 30 days old"),
        ("Resource not accessible by integration", "`actions: write`"),
        ("This workflow run cannot be retried", "start the workflow anew"),
    ] {
        let server = Scenario::of([flaky_run()]).fault("^POST", 1, Fault::Answer(Reply::error(403, message))).start();
        let outcome = retry(&server, &[]);
        assert_says(&outcome.stderr, step);
        assert_eq!((outcome.code, posts(&server)), (2, 1));
    }
}

#[test]
fn inside_actions_the_run_comes_from_the_event() {
    let server = Scenario::of([flaky_run()]).start();
    assert_says(&server.sandbox().run(&["retry"]).stderr, "name a run");
    let sandbox = server.sandbox().env("GITHUB_EVENT_PATH", "event.json").env("GITHUB_RUN_ID", "99");
    sandbox
        .write("event.json", json!({ "workflow_run": { "id": 1 }, "repository": { "full_name": REPO } }).to_string());
    assert_says(&sandbox.run(&["retry"]).stdout, "Started attempt 2");
}
