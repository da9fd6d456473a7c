//! What counts at a commit: one answer from `analyze`, `comment`, `retry` and `digest`.

mod absence;
mod property;

use serde_json::{Value, json};

use crate::server::{Check, Comment, Fault, Job, Pull, REPO, Reply, Run, Scenario, Server, VIEWER, run_url, sha};

fn head() -> String {
    sha(70)
}

fn pull() -> Pull {
    Pull::new(7, &head())
}

fn pull_url(number: u64) -> String {
    format!("https://github.com/{REPO}/pull/{number}")
}

fn green(id: u64) -> Run {
    Run::new(id, [Job::passed("test")]).of_pull(&pull())
}

fn red(id: u64) -> Run {
    Run::new(id, [Job::broken("test")]).of_pull(&pull())
}

/// Pull request 7, which was red before and so has a comment.
fn with_runs(runs: impl IntoIterator<Item = Run>) -> Scenario {
    let comment = Comment { id: 1, pull: 7, author: VIEWER.to_owned(), body: "<!-- ci-triage -->".to_owned() };
    Scenario { comments: vec![comment], ..Scenario::of(runs) }.pull(pull())
}

fn refusal(status: u16) -> Fault {
    Fault::Answer(Reply::error(status, "Resource not accessible by integration"))
}

/// The report and the comment for pull request 7, which must agree on whether it is green.
#[track_caller]
fn judged(server: &Server) -> (Value, String) {
    let report = server.sandbox().json(&[&pull_url(7), "--no-history"]);
    let comment = server.sandbox().json(&["comment", &pull_url(7), "--no-history"]);
    let body = comment["body"].as_str().unwrap().to_owned();
    assert_eq!(report["verdict"] == "pass", body.starts_with('✅'), "{report:#}\n{body}");
    (report, body)
}

#[track_caller]
fn is_green(scenario: Scenario) -> bool {
    judged(&scenario.start()).0["verdict"] == "pass"
}

/// A run of the push before the head's.
fn at_last_push(run: Run) -> Run {
    run.at("topic", &sha(69))
}

/// One of GitHub's own runs.
fn dynamic(path: &str, run: Run) -> Run {
    Run { event: "dynamic", overrides: json!({ "path": format!("dynamic/{path}") }), ..run.workflow(path) }
}

/// More later runs than GitHub lists of one commit.
fn chores() -> impl Iterator<Item = Run> {
    let chore = |id| Run::new(id, []).workflow("Chore").at("main", &head());
    (100..1105).map(move |id| Run { event: "workflow_run", conclusion: Some("success"), ..chore(id) })
}

fn commented_on(server: &Server) -> Vec<u64> {
    server.with(|scenario| scenario.comments.iter().map(|comment| comment.pull).collect())
}

#[test]
fn a_failed_check_or_status_is_a_job_with_its_words_and_link() {
    let annotations = vec!["error: `total` is never read".to_owned()];
    let reporter = Check { app: Some("github-actions"), ..Check::run(&head(), "coverage", "failure") };
    for (check, words) in [
        (Check::status(&head(), "coverage", "failure"), "71% of the diff"),
        (reporter, "71% of the diff"),
        (Check { annotations, ..Check::run(&head(), "coverage", "failure") }, "is never read"),
    ] {
        let (report, body) = judged(&with_runs([green(1)]).check(check).start());
        let failure = &report["clusters"][0]["failures"][0];
        assert_eq!(
            (&failure["job"], &failure["url"]),
            (&json!("coverage"), &json!("https://quality.example/report/1"))
        );
        assert!(report["clusters"][0]["advice"].as_str().unwrap().contains("Open the check's page"), "{report:#}");
        assert!(failure["message"].as_str().unwrap().contains(words) && body.contains(words), "{report:#}\n{body}");
    }
}

#[test]
fn only_the_latest_check_of_a_name_counts_and_a_pending_one_is_unfinished() {
    let after_failure = |state| {
        let checks = vec![Check::run(&head(), "coverage", "failure"), Check::run(&head(), "coverage", state)];
        judged(&Scenario { checks, ..with_runs([green(1)]) }.start())
    };
    assert_eq!(after_failure("success").0["verdict"], "pass");
    let (report, body) = after_failure("pending");
    assert!(report["verdict"] == "incomplete" && body.contains("1 job still running"), "{body}");
}

#[test]
fn a_green_check_alone_is_not_a_tested_commit() {
    let server = with_runs([]).check(Check::status(&head(), "cla", "success")).start();
    assert!(server.sandbox().run(&[pull_url(7)]).stderr.contains("has no runs at commit"));
    assert_eq!(server.sandbox().json(&["comment", &pull_url(7)])["change"], "skipped");
}

#[test]
fn the_config_can_ignore_a_check() {
    let server = with_runs([green(1)]).check(Check::status(&head(), "coverage/patch", "failure")).start();
    let sandbox = server.sandbox();
    sandbox.write(".github/ci-triage.toml", "checks.ignore = ['Coverage/*']");
    assert_eq!(sandbox.json(&[&pull_url(7)])["verdict"], "pass");
}

#[test]
fn checks_that_the_token_may_not_read_are_not_green_unless_the_config_says_that_there_are_none() {
    let server = with_runs([green(1)]).fault("/status$", usize::MAX, refusal(403)).start();
    let (report, body) = judged(&server);
    assert_eq!(report["verdict"], "incomplete");
    assert!(report["gaps"][0]["message"].as_str().unwrap().contains("`statuses: read`"));
    assert!(body.contains("statuses: read") && !body.contains("passed"), "{body}");
    let sandbox = server.sandbox();
    sandbox.write(".github/ci-triage.toml", "checks.ignore = ['*']");
    assert_eq!(sandbox.json(&[&pull_url(7)])["verdict"], "pass");
}

#[test]
fn the_red_checks_that_a_merge_needs_are_named() {
    let protection = json!({ "protection": { "required_status_checks": { "contexts": ["test", "docs"] } } });
    let rules = json!([{ "parameters": { "required_status_checks": [{ "context": "coverage" }] } }]);
    let scenario = with_runs([red(1)])
        .check(Check::status(&head(), "coverage", "failure"))
        .check(Check::status(&head(), "preview", "failure"))
        .route("/rules/branches/main$", move |_, _| Some(Reply::json(200, &rules)))
        .route("/branches/main$", move |_, _| Some(Reply::json(200, &protection)));
    let (report, body) = judged(&scenario.start());
    let sentence = "Red, and required for a merge into main: coverage, test.";
    assert!(report["warnings"][0]["message"] == sentence && body.contains(sentence), "{body}");
}

#[test]
fn a_job_that_is_allowed_to_fail_is_mentioned_and_all_stays_green() {
    let run = Run::new(1, [Job::passed("stable"), Job::broken("nightly")]).of_pull(&pull());
    let (report, body) = judged(&with_runs([Run { conclusion: Some("success"), ..run }]).start());
    assert_eq!((&report["verdict"], &report["warnings"][0]["job"]), (&json!("pass"), &json!("nightly")));
    assert!(body.contains("allowed to: nightly"), "{body}");
}

#[test]
fn a_cancelled_run_is_dropped_only_if_it_was_a_push_that_gave_way() {
    let cancelled = |event, seconds| {
        let job = Job { seconds, ..Job::ended("test", "cancelled") };
        Run { event, conclusion: Some("cancelled"), ..Run::new(1, [job]).of_pull(&pull()) }
    };
    assert!(is_green(with_runs([cancelled("push", 60), green(2)])));
    assert!(!is_green(with_runs([cancelled("push", 1800), green(2)])), "it ran out of time");
    assert!(!is_green(with_runs([cancelled("pull_request", 60), Run { event: "push", ..green(2) }])));
}

fn skipping(name: &str) -> [Job; 2] {
    [Job::passed("lint"), Job::ended(name, "skipped")]
}

#[test]
fn a_green_run_hides_a_cancelled_one_only_if_it_did_that_work() {
    let cancelled = |event, jobs: &[&str]| {
        let jobs = jobs.iter().map(|name| Job::ended(name, "cancelled"));
        Run { event, conclusion: Some("cancelled"), ..Run::new(1, jobs).of_pull(&pull()) }
    };
    let later = |jobs: &[Job]| Run::new(2, jobs.to_vec()).of_pull(&pull());
    for event in ["pull_request", "push"] {
        for jobs in [&["test"][..], &["test (${{ matrix.os }})"], &[]] {
            assert!(is_green(with_runs([cancelled(event, jobs), later(&[Job::passed("test (linux)")])])), "{jobs:?}");
            let skipped = later(&skipping(jobs.first().unwrap_or(&"test")));
            assert!(!is_green(with_runs([cancelled(event, jobs), skipped])), "{event} {jobs:?}");
        }
    }
}

#[test]
fn a_red_run_is_not_lost_behind_another_that_has_since_been_replaced() {
    let other_fault = Run::new(2, [Job::broken("lint"), Job::ended("test", "skipped")]).of_pull(&pull());
    let last = Run::new(3, skipping("test")).of_pull(&pull());
    assert!(!is_green(with_runs([red(1), other_fault, last.clone()])));
    assert!(is_green(with_runs([red(1), green(2), last])));
}

#[test]
fn runs_that_tested_nothing_are_named() {
    let skipped = Run { event: "pull_request_review", conclusion: Some("skipped"), ..green(1) };
    let server = with_runs([skipped, Run { event: "schedule", ..green(2).workflow("Stale") }]).start();
    let said = server.sandbox().run(&[pull_url(7)]).stderr;
    assert!(said.contains("Stale #2 was started by a schedule, CI #1 was skipped") && !said.contains("Push"), "{said}");
}

#[test]
fn a_list_of_checks_that_is_not_found_is_no_missing_permission() {
    for list in ["/status$", "/commits/.*/check-runs$"] {
        assert!(!is_green(with_runs([green(1)]).fault(list, usize::MAX, refusal(404))), "{list}");
    }
}

#[test]
fn retry_names_the_check_that_keeps_a_commit_red() {
    let server = with_runs([green(1)]).check(Check::status(&head(), "coverage", "failure")).start();
    let outcome = server.sandbox().run(&["retry", &pull_url(7), "--exit-status"]);
    assert!(outcome.code == 1 && outcome.stdout.contains("coverage"), "{}", outcome.stdout);
}

#[test]
fn the_event_tells_two_runs_of_one_workflow_apart() {
    let server = with_runs([Run { event: "push", ..green(1) }, green(2)]).start();
    let text = server.sandbox().run(&[pull_url(7)]).stdout;
    assert!(text.contains("CI #1 (push) ·") && text.contains("CI #2 (pull_request) ·"), "{text}");
}

#[test]
fn a_red_run_whose_jobs_passed_is_not_said_to_have_never_started() {
    let (_, body) = judged(&with_runs([Run { conclusion: Some("failure"), ..green(1) }]).start());
    assert!(body.contains("has no failed job") && !body.contains("could not start"), "{body}");
}

#[test]
fn two_pull_requests_from_one_branch_each_have_their_own_runs() {
    let titled = |number, run| Run { overrides: json!({ "display_title": format!("Change {number}") }), ..run };
    let logged = |number, mut run: Run| {
        let checkout = format!("2025-03-01T00:00:00.0000000Z git checkout refs/remotes/pull/{number}/merge\n");
        run.attempts[0][0].log.as_mut().unwrap().insert_str(0, &checkout);
        run
    };
    for (runs, told) in [
        ([titled(7, red(1)), titled(8, green(2))], vec![7]),
        ([logged(7, red(1)), logged(8, green(2))], vec![7]),
        ([red(1), green(2)], vec![8, 7]),
    ] {
        let server = Scenario::of(runs).pull(pull()).pull(Pull::new(8, &head())).start();
        server.sandbox().json(&["comment", &run_url(1), "--no-history"]);
        assert_eq!(commented_on(&server), told);
        let verdict = |number| server.sandbox().json(&[&pull_url(number), "--no-history"])["verdict"].clone();
        assert_eq!([verdict(7), verdict(8)], ["fix", if told.contains(&8) { "fix" } else { "pass" }]);
    }
}

#[test]
fn a_pull_ref_or_a_merge_queues_branch_names_its_pull_request() {
    let scanned = Run { event: "dynamic", ..red(2).workflow("CodeQL").at("refs/pull/7/head", &head()) };
    let queued = Run { event: "merge_group", ..red(2).at("gh-readonly-queue/main/pr-7-0a1b2c", &sha(71)) };
    for (run, head_run, told) in [(scanned, 1, vec![7]), (queued.clone(), 1, vec![7]), (queued, 3, vec![])] {
        let server = Scenario::of([green(head_run), run]).pull(pull()).start();
        server.sandbox().json(&["comment", &run_url(2), "--no-history"]);
        assert_eq!(commented_on(&server), told);
        assert!(server.with(|scenario| scenario.comments.iter().all(|comment| comment.body.contains("1 to fix"))));
    }
}
