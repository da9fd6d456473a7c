//! Is it mine, is it on the base branch too, or is it flaky?

use super::*;
use crate::server::{Fault, Pull, Run, job_id, run_url};

/// The run of the pull request that tests ask about.
pub const RUN: u64 = 500;

pub fn pull() -> Pull {
    Pull::new(7, &sha(RUN)).by_fork()
}

pub fn proposed(job: Job, earlier: impl IntoIterator<Item = Run>) -> Scenario {
    Scenario::of(earlier.into_iter().chain([Run::new(RUN, [job]).of_pull(&pull())])).pull(pull())
}

#[track_caller]
fn cluster_of(scenario: Scenario, run: u64) -> Value {
    let report = scenario.start().sandbox().json(&[&run_url(run)]);
    let [cluster] = items(&report["clusters"]) else { panic!("{report:#}") };
    cluster.clone()
}

/// The origin, the action, and the run that proves it.
#[track_caller]
fn judged(scenario: Scenario) -> String {
    let cluster = cluster_of(scenario, RUN);
    let proof = cluster["history"]["proof_url"].as_str().and_then(|url| url.split('/').nth(7)).unwrap_or("-");
    format!("{} {} {proof}", cluster["origin"], cluster["action"]).replace('"', "")
}

pub fn upload() -> Job {
    failing_tests("test", &[UPLOAD])
}

pub fn flake(id: u64) -> Run {
    Run::new(id, [upload()]).rerun([Job::passed("test")])
}

pub fn green(id: u64) -> Run {
    Run::new(id, [Job::passed("test")])
}

fn red(id: u64) -> Run {
    Run::new(id, [Job::broken("test")])
}

#[test]
fn the_base_is_the_latest_run_with_a_result_before_the_runs_own_time() {
    let cancelled = Run { conclusion: Some("cancelled"), ..Run::new(3, [Job::ended("test", "cancelled")]) };
    assert_eq!(judged(proposed(Job::broken("test"), [red(1), green(2), cancelled, red(RUN + 1)])), "new fix 2");
}

#[test]
fn a_forks_branch_called_main_is_not_the_base() {
    let visitor = Pull { branch: "main".to_owned(), ..Pull::new(8, &sha(2)).by_fork() };
    assert_eq!(judged(proposed(Job::broken("test"), [green(1), red(2).of_pull(&visitor)])), "new fix 1");
}

#[test]
fn the_merge_bases_run_is_used_where_it_has_one() {
    let scenario = |merge_base| comparing(proposed(Job::broken("test"), [red(1), green(3)]), merge_base, &[]);
    assert_eq!(judged(scenario(1)), "base fix 1");
    assert_eq!(judged(scenario(2)), "new fix 3");
}

#[test]
fn a_failure_that_the_base_had_fixed_in_the_tested_merge_is_new() {
    let merged_with = |base| {
        let checkout = format!(
            "##[group]Run actions/checkout@v6\n##[endgroup]\nHEAD is now at 1a2b3c4 Merge {} into {}",
            sha(RUN),
            sha(base)
        );
        let checkout: String = checkout.lines().map(|line| format!("2025-03-01T00:00:00.0000000Z {line}\n")).collect();
        let job = Job::broken("test");
        let job = Job { log: job.log.map(|log| checkout + &log), ..job };
        judged(comparing(proposed(job, [red(1), green(3)]), 1, &[]))
    };
    assert_eq!((merged_with(3), merged_with(1)), ("new fix 3".into(), "base fix 1".into()));
}

#[test]
fn a_pass_that_skipped_the_failed_step_does_not_clear_the_base() {
    let runs = [Run::new(1, [upload()]), Run::new(2, [skipping_its_step("test")])];
    assert_eq!(judged(proposed(upload(), runs)), "base fix 1");
}

#[test]
fn a_fault_from_after_the_merge_base_is_in_a_pull_requests_merge_but_not_in_a_push() {
    assert_eq!(judged(comparing(proposed(Job::broken("test"), [green(1), red(2)]), 1, &[])), "base fix 2");
    let pushed = Scenario::of([green(1), red(2), red(RUN).at("topic", &sha(RUN))]);
    assert_eq!(judged(comparing(pushed, 1, &[])), "new fix 1");
}

#[test]
fn a_record_of_passing_on_re_runs_earns_a_test_a_retry() {
    let stubborn = Run::new(7, [upload()]).rerun([upload()]).rerun([Job::passed("test")]);
    let cluster = cluster_of(proposed(upload(), (1..7).map(flake).chain([stubborn])), RUN);
    assert_eq!((&cluster["origin"], &cluster["action"]), (&json!("flaky"), &json!("retry")));
    assert_has(&cluster["history"]["summary"], &["passed on 7 of 8 re-runs"]);
    assert_eq!(cluster["history"]["proof_url"], format!("{}/job/{}", run_url(7), job_id(7, 3, 0)));
}

#[test]
fn a_flake_in_another_fork_or_in_a_later_run_proves_nothing() {
    let in_another_fork = Run { head_repo: "other/widgets".to_owned(), ..flake(1).of_pull(&pull()) };
    assert_eq!(judged(proposed(upload(), [in_another_fork, green(2)])), "new fix 2");
    assert_eq!(judged(proposed(upload(), [green(1), flake(RUN + 1)])), "new fix 1");
}

fn standing_failure() -> Scenario {
    let calling =
        |commit| json!({ "referenced_workflows": [{ "path": "acme/ci/build.yml@main", "sha": sha(commit) }] });
    let run = |id| match id {
        ..=20 => Run { overrides: calling(61), ..Run::new(id, [on_image(Job::passed("test"), "1.0", 51)]) },
        _ => Run { overrides: calling(62), ..Run::new(id, [on_image(Job::broken("test"), "2.0", 52)]) },
    };
    Scenario::of((1..=150).map(run))
}

#[test]
fn a_standing_failure_is_told_from_its_last_green_run() {
    let scenario = comparing(standing_failure(), 20, &[(900, "Pin sprockets\n\nA body."), (21, "Tidy up")]);
    let history = &cluster_of(scenario, 150)["history"];
    assert_eq!(
        (&history["last_green"]["url"], &history["first_red"]["url"]),
        (&json!(run_url(20)), &json!(run_url(21)))
    );
    let moves = ["ubuntu-24.04 1.0 → ubuntu-24.04 2.0", "setup-python@v5 0000051 → 0000052", "@main 0000061 → 0000062"];
    assert_has(history, &moves);
    assert_has(history, &["2 commits between: 0000900 Pin sprockets (by @ann); 0000021 Tidy up (by @ann)."]);
}

#[test]
fn every_format_shows_the_origin_its_proof_and_the_story_even_with_no_comparison() {
    let server = standing_failure().start();
    let sandbox = server.sandbox().env("COLUMNS", "400");
    for format in ["text", "markdown", "json"] {
        let outcome = sandbox.run(&[&run_url(150), "--format", format]);
        let proof = format!("{}/job/{}", run_url(149), job_id(149, 1, 0));
        assert_has(outcome.stdout, &["also fails on main at 0000149", &proof, "0000020..0000021", "runner image"]);
    }
}

#[test]
fn the_search_keeps_to_its_budget_and_says_when_it_ran_out() {
    let jobs = |make: fn(&str) -> Job| (0..8).map(move |shard| make(&format!("test {shard}")));
    let flakes = (1..RUN).map(|id| Run::new(id, jobs(Job::flaked)).rerun(jobs(Job::passed)));
    let server = proposed(Job::flaked("test 0"), flakes).start();
    let sandbox = server.sandbox();
    let (_, without) = counting(&server, API, || sandbox.json(&[&run_url(RUN), "--no-history"]));
    let (report, with) = counting(&server, API, || sandbox.json(&[&run_url(RUN)]));
    // The last green log, which the retry is checked against, comes on top.
    assert!(with - without <= 62, "{with} requests against {without}");
    assert_has(&report["clusters"][0]["history"], &["stopped at its budget"]);
}

#[test]
fn a_history_that_is_refused_is_a_gap_and_blames_nobody() {
    let refused = Fault::Answer(Reply::error(403, "Resource not accessible by integration"));
    let server = proposed(Job::broken("test"), [green(1)]).fault("/runs$", usize::MAX, refused).start();
    let report = server.sandbox().json(&[&run_url(RUN)]);
    assert_eq!(rows(&report["clusters"], &["/origin", "/action"]), ["unknown fix"]);
    assert_has(&report["gaps"], &["an origin may be missing", "403"]);
}

#[test]
fn the_comment_tells_the_author_which_failures_are_not_theirs() {
    let base = Run::new(3, [Job::passed("test"), Job::broken("wheel"), Job::passed("parse")]);
    let ours = Run::new(RUN, [upload(), Job::broken("wheel"), failing_tests("parse", &[PARSER])]).of_pull(&pull());
    let server = Scenario::of([flake(1), Run::new(2, [Job::passed("wheel")]), base, ours]).pull(pull()).start();
    let comment = server.sandbox().run(&["comment", &run_url(RUN), "--dry-run"]).stdout;
    let (open, folded) = comment.split_once("<details>").unwrap();
    assert_has(open, &["1 to fix", "KeyError", "The job passed on main at 0000003"]);
    assert_has(folded, &["also fails on main at 0000003", "First red: 0000003", "passed on 1 of 1 re-run"]);
    assert_has(folded, &[&format!("{}/job/", run_url(3)), &format!("{}/job/", run_url(1))]);
}

#[test]
fn retry_re_runs_a_failed_test_only_on_the_strength_of_its_record() {
    let server = proposed(upload(), [flake(1)]).start();
    let reruns = |more: &[&str]| {
        counting(&server, "^POST", || server.sandbox().json(&[&["retry", &run_url(RUN)], more].concat())).1
    };
    assert_eq!(reruns(&["--no-history"]), 0);
    assert_eq!(reruns(&[]), 1);
    server.with(|scenario| scenario.runs[1].attempts[1][0] = upload());
    assert_eq!(reruns(&["--max-attempts", "5"]), 0);
}

#[test]
fn a_run_of_main_is_not_said_to_be_on_its_base_too() {
    let server = Scenario::of([1, 2].map(|id| Run::new(id, [Job::broken("test")]))).start();
    let printed = server.sandbox().run(&[run_url(2)]).stdout;
    assert!(printed.contains("failed before too") && !printed.contains("base branch"), "{printed}");
}
