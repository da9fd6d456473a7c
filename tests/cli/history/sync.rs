//! Filling the store: once, whatever interrupts it and whoever else is at it.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, mpsc};
use std::thread;

use jiff::Timestamp;

use super::*;
use crate::server::{Fault, Run, run_url};

const RUNS: usize = 80;
/// How many logs may be lost: eight downloads are under way, and as many may have ended and not yet been stored.
const IN_FLIGHT: usize = 16;

fn red_runs() -> Scenario {
    Scenario::of((1..=RUNS as u64).map(|id| Run::new(id, [Job::broken("test"), Job::passed("docs")])))
}

#[track_caller]
fn assert_whole(digest: &Value) {
    assert_eq!(digest["gaps"], json!([]));
    assert_eq!(digest["period"]["days"][0]["failures"], json!({ "dependency": RUNS }));
}

#[test]
fn a_sync_that_is_killed_keeps_what_it_got() {
    let ((reached, halfway), (resume, killed)) = (mpsc::channel(), mpsc::channel());
    let mut served = 0;
    let pause = move |_: &mut _, _: &_| {
        served += 1;
        if served == RUNS / 2 {
            reached.send(()).unwrap();
            killed.recv().unwrap()
        }
        None
    };
    let server = red_runs().route("/blobs/", pause).start();
    let sandbox = server.sandbox();
    let mut child = sandbox.command().args(DIGEST).stderr(std::process::Stdio::null()).spawn().unwrap();
    halfway.recv_timeout(std::time::Duration::from_secs(120)).unwrap();
    child.kill().unwrap();
    assert!(!child.wait().unwrap().success());
    resume.send(()).unwrap();

    assert_whole(&digest(&sandbox));
    let logs = server.requests(LOGS).len();
    assert!(logs <= RUNS + IN_FLIGHT, "{logs} logs");
}

/// Refuses every request once `quota` is spent.
fn rationed(quota: &Arc<AtomicUsize>) -> Server {
    let quota = Arc::clone(quota);
    let ration = move |_: &mut _, _: &_| {
        let is_spent = quota.fetch_update(Ordering::SeqCst, Ordering::SeqCst, |left| left.checked_sub(1)).is_err();
        let refusal = Reply::error(403, "API rate limit exceeded").header("x-ratelimit-remaining", 0);
        is_spent.then(|| refusal.header("x-ratelimit-reset", Timestamp::now().as_second() + 3000))
    };
    red_runs().route(API, ration).start()
}

#[test]
fn a_sync_that_runs_out_of_quota_says_what_is_missing_and_resumes() {
    let quota = Arc::new(AtomicUsize::new(2 * RUNS));
    let server = rationed(&quota);
    let sandbox = server.sandbox();
    let partial = digest(&sandbox);
    assert_eq!(partial["decision"], "no-go");
    let read = partial["period"]["days"][0]["failures"]["dependency"].as_u64().unwrap() as usize;
    assert_has(&partial["gaps"], &[" of 80 failed jobs were not read", "rate limit", "resumes"]);

    quota.store(usize::MAX, Ordering::SeqCst);
    let (whole, logs) = counting(&server, LOGS, || digest(&sandbox));
    assert_whole(&whole);
    assert!(read > RUNS / 4 && logs <= RUNS - read + IN_FLIGHT, "{read} read, then {logs} logs");
}

#[test]
fn with_no_quota_at_all_the_store_gives_the_last_known_blockers_and_never_go() {
    let quota = Arc::new(AtomicUsize::new(usize::MAX));
    let server = rationed(&quota);
    let sandbox = server.sandbox();
    let unaided = || {
        digest(&sandbox);
        quota.store(0, Ordering::SeqCst);
        let outcome = sandbox.run(&[&DIGEST[..], &["--format", "json"]].concat());
        quota.store(usize::MAX, Ordering::SeqCst);
        assert_eq!(outcome.code, 2);
        outcome.json()
    };
    assert_eq!(rows(&unaided()["clusters"], &["/category", "/blocks"]), ["dependency true"]);
    server.with(|scenario| scenario.runs.push(Run::new(99, [Job::passed("test")])));
    assert_eq!(unaided()["decision"], "incomplete");
}

#[test]
fn two_processes_fill_one_new_store() {
    let server = red_runs().start();
    let sandbox = server.sandbox();
    let fill = || sandbox.run(&[&DIGEST[..], &["--format", "json"]].concat());
    for outcome in thread::scope(|scope| [scope.spawn(fill), scope.spawn(fill)].map(|it| it.join().unwrap())) {
        assert!(!outcome.stderr.contains("warning"), "{}", outcome.stderr);
        assert_whole(&outcome.json());
    }
    assert_eq!(counting(&server, LOGS, || assert_whole(&digest(&sandbox))).1, 0);
}

#[test]
fn runs_past_the_cap_of_a_thousand_are_listed_even_when_hundreds_share_a_second() {
    let run = |id| {
        let run = Run::new(id, [if id == 1 { Job::broken("test") } else { Job::passed("test") }]);
        Run { created_at: if (400..650).contains(&id) { Run::new(400, []).created_at } else { run.created_at }, ..run }
    };
    let digest = digest(&Scenario::of((1..=1200).map(run)).start().sandbox());
    assert_eq!((&digest["period"]["runs"], &digest["gaps"]), (&json!(1200), &json!([])));
    assert_eq!(rows(&digest["period"]["fixed_causes"], &["/fixed/commit"]), [sha(2)]);
}

#[test]
fn a_job_that_a_re_run_copied_is_downloaded_and_counted_once() {
    let first = Run::new(1, [Job::broken("linux"), Job::flaked("windows")]);
    let server = Scenario::of([first.clone()]).start();
    let sandbox = server.sandbox();
    sandbox.json(&[&run_url(1)]);
    server.with(|scenario| scenario.runs[0] = first.rerun([Job::passed("windows")]));
    let digest = digest(&sandbox);
    assert_eq!(digest["period"]["days"][0]["failures"], json!({ "dependency": 1, "network": 1 }));
    assert_eq!(rows(&digest["period"]["flaky_jobs"], &["/name", "/flakes"]), ["windows 1"]);
    assert_eq!(server.requests(LOGS).len(), 2);
}

#[test]
fn a_run_that_was_unfinished_or_a_log_that_was_refused_is_read_again() {
    let running = Run::new(1, [Job::broken("linux"), Job::unfinished("windows")]);
    let server = Scenario::of([running]).fault(LOGS, 1, Fault::Answer(Reply::error(403, "No"))).start();
    let sandbox = server.sandbox();
    assert_has(&digest(&sandbox)["gaps"], &["The log was refused"]);
    server.with(|scenario| scenario.runs[0].attempts[0][1] = Job::flaked("windows"));
    let digest = digest(&sandbox);
    assert_eq!(digest["period"]["days"][0]["failures"], json!({ "dependency": 1, "network": 1 }));
    assert_eq!(digest["gaps"], json!([]));
}

#[test]
fn a_log_that_cannot_be_read_is_a_gap_in_the_list_of_flaky_tests_and_in_a_search() {
    for status in [502, 410] {
        let fault = Fault::Answer(Reply::error(status, "Gone"));
        let server = Scenario::of([Run::new(1, [Job::broken("test")])]).fault(LOGS, usize::MAX, fault).start();
        for command in [&["flaky", "--branch", "main"][..], &["history", "test_lock"]] {
            let outcome =
                server.sandbox().run(&[command, &["--repo", REPO, "--exit-status", "--format", "json"]].concat());
            let gap = outcome.json()["gaps"][0]["message"].as_str().unwrap_or_default().to_owned();
            assert!(
                outcome.code == 1 && gap.starts_with("1 of 1 failed jobs were not read"),
                "{status} {command:?}: {gap}"
            );
        }
    }
}

#[test]
fn a_passing_log_that_is_refused_or_a_failed_one_that_is_cut_off_is_a_gap() {
    let refused = Scenario::of([Run::new(1, [Job::passed("test")])]);
    let refused = refused.fault(LOGS, usize::MAX, Fault::Answer(Reply::error(502, "Bad gateway")));
    let cut = Job { log: Job::passed("test").log, ..Job::broken("test") };
    for (scenario, gap) in
        [(refused, "1 of 1 passing jobs"), (Scenario::of([Run::new(1, [cut])]), "1 of 1 failed jobs")]
    {
        let outcome = scenario.start().sandbox().run(&["flaky", "--branch", "main", "--repo", REPO, "--exit-status"]);
        assert!(outcome.code == 1 && outcome.stdout.contains(gap), "{}", outcome.stdout);
    }
}

#[test]
fn a_search_says_that_it_leaves_out_the_jobs_of_green_runs() {
    let allowed = Run { conclusion: Some("success"), ..Run::new(2, [failing_tests("test", &[UPLOAD])]) };
    let server = Scenario::of([Run::new(1, [Job::broken("test")]), allowed]).start();
    let search = ["history", "test_resume", "--repo", REPO];
    assert_has(
        server.sandbox().run(&search).stdout,
        &["Not searched: jobs that were allowed to fail, in 1 green run."],
    );
    assert_eq!(server.sandbox().json(&search)["green_runs"], 1);
}
