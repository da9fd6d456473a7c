//! When an issue opens, closes and reopens, and what people have the last word on.

use super::*;

fn waiting_for(scenario: Scenario) -> String {
    let server = scenario.start();
    let answer = server.sandbox().json(&TRACK);
    assert!(changes(&answer).is_empty() && server.requests(WRITES).is_empty(), "{answer}");
    answer["waiting"][0]["reason"].as_str().unwrap().to_owned()
}

/// A scheduled run of the first commit.
fn nightly(run: Run) -> Run {
    Run { event: "schedule", sha: sha(1), ..run }
}

#[test]
fn it_opens_after_two_red_runs_in_a_row_or_one_of_a_schedule() {
    assert_has(&waiting_for(Scenario::of([red(1), green(2), red(3)])), &["two runs in a row"]);
    assert_has(&waiting_for(Scenario::of([Run::new(1, [Job::broken("test")]), red(2)])), &["two runs in a row"]);
    assert_eq!(pass(&broken().start()), ["created"]);
    assert_eq!(pass(&Scenario::of([green(1), nightly(red(2))]).start()), ["created"]);
}

#[test]
fn a_running_commit_does_not_hide_what_stands() {
    let stopped = Run { conclusion: Some("cancelled"), ..Run::new(4, [Job::ended("test", "cancelled")]) };
    let server = broken().start();
    push(&server, [stopped, Run::new(5, [Job::unfinished("test")])]);
    assert_eq!(pass(&server), ["created"]);
}

#[test]
fn a_green_run_that_did_not_run_the_job_does_not_hide_what_stands() {
    let without = |id| Run::new(id, [Job::passed("lint"), Job::ended("test", "skipped")]);
    assert_eq!(pass(&Scenario::of([green(1), nightly(red(2)), without(3)]).start()), ["created"]);
    assert_eq!(pass(&Scenario::of([red(1), red(2), without(3)]).start()), ["created"]);
    assert_eq!(idle_pass(&Scenario::of([green(1), nightly(red(2)), green(3)]).start()), NOTHING);
}

#[test]
fn what_fails_only_at_night_is_not_closed_by_each_days_pushes() {
    let at_night = |run: Run| Run { sha: sha(run.id - 1), ..nightly(run) };
    let server = Scenario::of([green(1)]).start();
    for (run, change) in [
        (at_night(red(2)), "created"),
        (green(3), "closed"),
        (at_night(red(4)), "reopened"),
        (green(5), "unchanged"),
        (at_night(green(6)), "closed"),
    ] {
        push(&server, [run]);
        assert_eq!(pass(&server), [change]);
    }
}

#[test]
fn an_outage_opens_nothing_until_it_has_stood_for_days() {
    let cut = |id| Run::new(id, [Job::flaked("test")]);
    assert_has(&waiting_for(Scenario::of([green(1), cut(2), cut(3), cut(4)])), &["outage"]);
    assert_has(&waiting_for(Scenario::of([green(1), nightly(cut(2))])), &["outage"]);
    let lasting = (2..7).map(|id| days_later(id as i64, cut(id)));
    assert_eq!(pass(&Scenario::of([green(1)].into_iter().chain(lasting)).start()), ["created"]);
}

#[test]
fn a_job_that_may_fail_opens_nothing() {
    let allowed = |id| nightly(Run { conclusion: Some("success"), ..red(id) });
    assert_has(&waiting_for(Scenario::of([allowed(1), allowed(2)])), &["allowed to fail"]);
}

#[test]
fn a_new_run_is_edited_in_without_a_comment_and_no_news_writes_nothing() {
    let server = tracked();
    assert_eq!(idle_pass(&server), ["unchanged"]);
    push(&server, [red(4)]);
    assert_eq!(pass(&server), ["updated"]);
    assert_has(&the_issue(&server).body, &["/actions/runs/4/job/"]);
    assert_eq!((idle_pass(&server), comments(&server)), (vec!["unchanged".to_owned()], vec![]));
}

#[test]
fn it_closes_when_the_job_has_passed_and_reopens_when_the_cause_returns() {
    let server = tracked();
    push(&server, [green(4)]);
    assert_eq!(pass(&server), ["closed"]);
    assert_eq!(the_issue(&server).closed_as.as_deref(), Some("completed"));
    assert_eq!(idle_pass(&server), NOTHING);
    push(&server, [red(5)]);
    assert_eq!(idle_pass(&server), NOTHING);
    push(&server, [red(6)]);
    assert_eq!(pass(&server), ["reopened"]);
    assert_eq!((the_issue(&server).closed_as, idle_pass(&server)), (None, vec!["unchanged".to_owned()]));
    let [closed, reopened] = comments(&server).try_into().unwrap();
    assert_has(&closed, &["has since passed", "/actions/runs/4)"]);
    assert_has(&reopened, &["failed again", "/actions/runs/6)"]);
}

#[test]
fn nothing_short_of_the_jobs_pass_closes_it() {
    let unread = Job { log: None, ..failing("test", &["test_total"]) };
    for later in [
        vec![Run::new(4, [Job::passed("lint"), Job::ended("test", "skipped")])],
        vec![Run::new(4, [Job::passed("lint")])],
        vec![Run::new(4, [Job::ended("test", "cancelled")])],
        vec![Run::new(4, [Job::unfinished("test")])],
        vec![Run::new(4, [Job::broken("test")])],
        vec![green(4).workflow("Docs")],
        vec![green(4).at("topic", &sha(4))],
        vec![green(4), red(5), Run::new(6, [Job::flaked("test")])],
        vec![green(4), Run::new(5, [unread])],
    ] {
        let server = tracked();
        push(&server, later);
        let changes = pass(&server);
        assert_eq!(the_issue(&server).closed_as, None, "{changes:?}");
    }
}

#[test]
fn every_job_that_had_it_must_pass_even_if_a_new_cause_follows() {
    let both = |id| Run::new(id, [failing("test (1)", &["test_total"]), failing("test (2)", &["test_total"])]);
    let server = Scenario::of([both(1), both(2)]).start();
    assert_eq!(pass(&server), ["created"]);
    push(&server, [Run::new(3, [Job::passed("test (1)"), Job::ended("test (2)", "skipped")])]);
    assert_eq!(idle_pass(&server), ["unchanged"]);
    push(&server, [Run::new(4, [Job::broken("test (1)"), Job::passed("test (2)")])]);
    assert_eq!(pass(&server), ["closed"]);
}

#[test]
fn a_workflow_that_cannot_start_is_tracked_until_it_passes() {
    let file = "on: push\njobs:\n  test:\n    runs-on: ubuntu-latest\n    step: []\n";
    let server = Scenario::of([green(1), Run::new(2, [])]).file(".github/workflows/ci.yml", file).start();
    assert_eq!(idle_pass(&server), NOTHING);
    push(&server, [Run::new(3, [])]);
    assert_eq!(pass(&server), ["created"]);
    assert_has(&the_issue(&server).body, &[".github/workflows/ci.yml:5", "step: []"]);
    push(&server, [green(4)]);
    assert_eq!(pass(&server), ["closed"]);
}

fn flaky() -> Server {
    let server = Scenario::of((1..=8).map(|id| if id % 2 == 0 { flaked(id) } else { green(id) })).start();
    assert_eq!(pass(&server), ["created"]);
    server
}

#[test]
fn a_flaky_test_has_one_issue_which_closes_after_the_quiet_spell() {
    let server = flaky();
    assert_eq!(the_issue(&server).title, "Flaky test on main: tests/test_cart.py::test_pay");
    push(&server, [9, 10].map(|id| Run::new(id, [failing("test", &["test_pay"])])));
    assert_eq!(pass(&server), ["updated"]);
    push(&server, (11..14).map(green));
    assert_eq!(pass(&server), ["updated"]);
    push(&server, (14..40).map(green));
    assert_eq!(pass(&server), ["closed"]);
    assert_eq!(idle_pass(&server), NOTHING);
    push(&server, [flaked(40)]);
    assert_eq!(pass(&server), ["reopened"]);
    assert_eq!((issues(&server).len(), comments(&server).len()), (1, 2));
}

#[test]
fn a_short_period_is_no_quiet_spell_but_a_whole_month_is() {
    let server = flaky();
    push(&server, [days_later(3, green(9))]);
    assert_eq!(changes(&server.sandbox().json(&[&TRACK[..], &["--since", "2025-03-03"]].concat())), ["unchanged"]);
    push(&server, [days_later(40, Run::new(10, [Job::passed("test")]))]);
    assert_eq!(pass(&server), ["closed"]);
}

#[test]
fn a_flaky_test_that_turns_broken_is_a_cause_too() {
    let server = flaky();
    push(&server, (9..14).map(|id| Run::new(id, [failing("test", &["test_pay"])])));
    assert_eq!(pass(&server), ["created", "unchanged"]);
    assert_has(&issues(&server)[1].title, &["Failing on main: ", "test_pay"]);
}

#[test]
fn not_planned_stands() {
    let server = tracked();
    edit(&server, |issue| issue.closed_as = Some("not_planned".into()));
    push(&server, [red(4), green(5), red(6), red(7)]);
    assert_eq!(idle_pass(&server), ["skipped"]);
}

#[test]
fn not_planned_does_not_silence_a_new_cause_that_comes_with_the_old_one() {
    let server = tracked();
    edit(&server, |issue| issue.closed_as = Some("not_planned".into()));
    push(&server, [green(4)]);
    push(&server, [5, 6].map(|id| Run::new(id, [failing("test", &["test_total", "test_tax"])])));
    assert_eq!(pass(&server), ["created", "skipped"]);
    assert_has(&issues(&server)[1].title, &["test_tax"]);
    assert_eq!(idle_pass(&server), ["unchanged", "skipped"]);
}

#[test]
fn old_causes_that_return_together_reopen_one_issue() {
    let server = tracked();
    let twice = |id: u64, tests: &[&str]| [id, id + 1].map(|id| Run::new(id, [failing("test", tests)]));
    push(&server, twice(4, &["test_total", "test_tax"]));
    assert_eq!(pass(&server), ["created", "updated"]);
    push(&server, [green(6)]);
    assert_eq!(pass(&server), ["closed", "closed"]);
    push(&server, twice(7, &["test_total", "test_tax", "test_zip"]));
    assert_eq!(pass(&server), ["reopened"]);
    assert_eq!(idle_pass(&server), ["unchanged"]);
}

#[test]
fn what_a_person_closes_as_fixed_reopens_only_for_a_later_run() {
    let server = tracked();
    edit(&server, |issue| (issue.closed_as, issue.closed_at) = (Some("completed".into()), Some(red(5).created_at)));
    push(&server, [red(4)]);
    assert_eq!(idle_pass(&server), ["unchanged"]);
    push(&server, [red(6)]);
    assert_eq!(pass(&server), ["reopened"]);
}

#[test]
fn what_a_person_reopens_is_not_closed_again() {
    let server = tracked();
    push(&server, [green(4)]);
    assert_eq!(pass(&server), ["closed"]);
    edit(&server, |issue| issue.closed_as = None);
    assert_eq!(idle_pass(&server), ["unchanged"]);
}

#[test]
fn a_persons_title_labels_and_notes_stand() {
    let server = tracked();
    edit(&server, |issue| {
        (issue.title, issue.labels) = ("Carts lose their SKUs".into(), vec!["urgent".into()]);
        let inside = issue.body.replacen("\n### ", "\nI am on it.\n### ", 1);
        issue.body = format!("Read this first.\n\n{inside}\n\nIt may be the cache.").replace('\n', "\r\n");
    });
    // Its label is gone, and other issues have pushed it off the first page.
    server.with(|scenario| (0..120).for_each(|_| _ = scenario.tracker.add(Issue::default())));
    assert_eq!(idle_pass(&server), ["unchanged"]);
    for id in [4, 5] {
        push(&server, [red(id)]);
        assert_eq!(pass(&server), ["updated"]);
    }
    let issue = &issues(&server)[0];
    assert_eq!((&*issue.title, &issue.labels[..]), ("Carts lose their SKUs", &["urgent".to_owned()][..]));
    assert!(issue.body.starts_with("Read this first.\n"), "{}", issue.body);
    assert!(issue.body.ends_with("-->\n\nI am on it.\n\nIt may be the cache."), "{}", issue.body);
    assert_eq!(issue.body.matches("Open the latest failure").count(), 1);
}

#[test]
fn a_pass_opens_at_most_ten_issues() {
    let run = |id: u64| {
        Run::new(
            id,
            (1..=id.min(12)).map(|n| failing(&format!("job-{n}"), &[&format!("test_{}", "x".repeat(n as usize))])),
        )
    };
    let server = Scenario::of((1..=13).map(run)).start();
    assert_eq!(pass(&server), [&["created"; 10][..], &["skipped"; 2]].concat());
    assert_eq!(pass(&server), [&["created"; 2][..], &["unchanged"; 10]].concat());
}

#[test]
fn many_problems_with_one_start_are_one_issue() {
    let names: Vec<String> = (0..40).map(|n| format!("test_case_{n}")).collect();
    let names: Vec<&str> = names.iter().map(String::as_str).collect();
    let in_one_job = |id| Run::new(id, [failing("test", &names)]);
    let in_many_jobs = |id| Run::new(id, names[..5].iter().map(|name| failing(name, &[name])));
    for (runs, title) in [
        (vec![green(1), in_one_job(2), in_one_job(3)], "(and 39 more)"),
        (vec![in_many_jobs(2), in_many_jobs(3)], "(and 4 more)"),
        (vec![in_one_job(2).rerun([Job::passed("test")])], "(and 39 more)"),
    ] {
        let server = Scenario::of(runs).start();
        assert_eq!(pass(&server), ["created"]);
        assert_has(&the_issue(&server).title, &[title]);
        assert_eq!(idle_pass(&server), ["unchanged"]);
    }
}

#[test]
fn an_issue_outlives_the_problem_that_headed_it_and_a_later_cause_gets_its_own() {
    let run = |id, tests: &[&str]| Run::new(id, [failing("test", tests)]);
    let server = Scenario::of([green(1), run(2, &["test_add", "test_tax"]), run(3, &["test_add", "test_tax"])]).start();
    assert_eq!(pass(&server), ["created"]);
    push(&server, [4, 5].map(|id| run(id, &["test_tax", "test_zip"])));
    assert_eq!(pass(&server), ["created", "updated"]);
    assert_has(&issues(&server)[1].title, &["test_zip"]);
}

#[test]
fn each_branch_has_its_own_issues() {
    let server = tracked();
    push(&server, [green(4).at("release", &sha(4))]);
    assert_eq!(changes(&server.sandbox().json(&["track", "--repo", REPO, "--branch", "release"])), NOTHING);
    assert_eq!(the_issue(&server).closed_as, None);
}

#[test]
fn a_dry_run_shows_it_all_and_writes_nothing() {
    let server = broken().start();
    let dry_run = [&TRACK[..], &["--dry-run"]].concat();
    let planned = server.sandbox().json(&dry_run)["issues"][0].take();
    assert_has(&server.sandbox().run(&dry_run).stdout, &["dry run", "CREATED", "│ ! ", "KeyError: 'sku'"]);
    assert!(server.requests(WRITES).is_empty() && planned["number"].is_null());
    let done = server.sandbox().json(&TRACK)["issues"][0].take();
    let issue = the_issue(&server);
    assert_eq!(
        [&planned["title"], &planned["body"], &done["number"]],
        [&json!(issue.title), &json!(issue.body), &json!(101)]
    );
}

fn skipping(id: u64, step: &str) -> Run {
    Run::new(id, [Job { steps: vec![(step.to_owned(), "skipped")], ..Job::passed("test") }])
}

#[test]
fn a_pass_that_skipped_the_failed_step_closes_nothing_even_from_the_store_or_a_month_on() {
    let server = tracked();
    push(&server, [skipping(4, "Run pytest")]);
    let sandbox = server.sandbox();
    for _ in 0..2 {
        assert_eq!(changes(&sandbox.json(&TRACK)), ["unchanged"]);
    }
    push(&server, [days_later(40, skipping(5, "Run pytest"))]);
    assert_eq!(idle_pass(&server), ["unchanged"]);
    push(&server, [days_later(40, skipping(6, "Upload the logs"))]);
    assert_eq!(pass(&server), ["closed"]);
}

#[test]
fn runs_that_skipped_a_flaky_tests_step_or_job_are_no_quiet_spell() {
    let without_job = |id| Run::new(id, [Job::passed("lint"), Job::ended("test", "skipped")]);
    let server = flaky();
    push(&server, (9..70).map(|id| if id % 2 == 0 { skipping(id, "Run pytest") } else { without_job(id) }));
    assert_eq!(idle_pass(&server), ["unchanged"]);
    assert_has(&the_issue(&server).body, &["4 of 8 runs"]);
    push(&server, (70..90).map(green));
    assert_eq!(pass(&server), ["closed"]);
}
