//! A month of a busy branch, with the answers planted.

use jiff::{SignedDuration, Timestamp};
use serde_json::json;

use super::*;
use crate::server::{Pull, Run, run_url};

/// Twelve a day for thirty days, each with three workflows.
const COMMITS: u64 = 360;
const TIP: u64 = COMMITS - 1;
const REGRESSION: u64 = 330;
const SYSTEMS: [&str; 3] = ["ubuntu", "macos", "windows"];
const FLAKY_JOB: &str = "test (windows, 3.12)";
const OFFLINE_JOB: &str = "wheel (macos, arm64)";
const BROKEN_JOB: &str = "wheel (ubuntu, arm64)";

fn id(commit: u64, workflow: u64) -> u64 {
    1 + 4 * commit + workflow
}

fn run(commit: u64, (place, workflow): (u64, &str), jobs: impl IntoIterator<Item = Job>) -> Run {
    let first: Timestamp = "2025-03-01T00:30:00Z".parse().unwrap();
    let created_at = first + SignedDuration::from_hours(2 * commit.cast_signed());
    let sha = format!("{:07x}{}", (commit + 1) * 0x9e3_779b % 0xfff_ffff, "0".repeat(33));
    Run { created_at, ..Run::new(id(commit, place), jobs).workflow(workflow).at("main", &sha) }
}

fn commit_id(commit: u64) -> String {
    run(commit, (0, ""), []).sha
}

/// A compile error for a day, and a test that flakes every 40 commits, once twice in a row, and at the tip.
fn tests(commit: u64) -> Run {
    let flake = || Job { seconds: 8 * 60, ..failing_tests(FLAKY_JOB, &[UPLOAD]) };
    let flakes = commit % 40 == 7;
    let job = |name: String| match commit {
        100..112 if name.contains("macos") => {
            Job::failed(&name, "src/clock.c:41:9: error: use of undeclared identifier 'CLOCK_BOOTTIME'")
        }
        _ if name == FLAKY_JOB && (flakes || commit == TIP) => flake(),
        _ => Job::passed(&name),
    };
    let names = SYSTEMS.map(|system| ["3.10", "3.11", "3.12", "3.13"].map(|it| format!("test ({system}, {it})")));
    let run = run(commit, (0, "Tests"), names.concat().into_iter().map(job));
    let run = if commit == 167 { run.rerun([flake()]) } else { run };
    if flakes { run.rerun([Job::passed(FLAKY_JOB)]) } else { run }
}

/// A dropped connection every 25 commits, and a regression that still stands. One re-run copies the broken job.
fn wheels(commit: u64) -> Run {
    let (flakes, is_broken) = (commit % 25 == 3, commit >= REGRESSION);
    let job = |name: String| match &*name {
        OFFLINE_JOB if flakes => Job { seconds: 3 * 60, ..Job::flaked(&name) },
        BROKEN_JOB if is_broken => on_image(Job::broken(&name), "20250323.1.0", 52),
        _ => on_image(Job::passed(&name), "20250316.1.0", 52),
    };
    let names = SYSTEMS.map(|system| ["x64", "arm64"].map(|machine| format!("wheel ({system}, {machine})")));
    let last = if is_broken { Job::ended("install wheels", "skipped") } else { Job::passed("install wheels") };
    let run = run(commit, (1, "Wheels"), names.concat().into_iter().map(job).chain([last]));
    if flakes { run.rerun([Job::passed(OFFLINE_JOB)]) } else { run }
}

fn lint(commit: u64) -> Run {
    let unused = Job::failed("ruff", "widgets/upload.py:3:8: F401 [*] `os` imported but unused\nFound 1 error.");
    run(commit, (2, "Lint"), [if (200..203).contains(&commit) { unused } else { Job::passed("ruff") }])
}

/// A fork's pull request from its own `main`, which must count for nothing.
fn visit(commit: u64) -> Run {
    let pull = Pull { branch: "main".to_owned(), ..Pull::new(commit, &sha(commit)).by_fork() };
    run(commit, (3, "Tests"), [failing_tests("test (ubuntu, 3.10)", &[PARSER])]).of_pull(&pull)
}

pub fn month() -> Scenario {
    let ours = (0..COMMITS).flat_map(|commit| [tests(commit), wheels(commit), lint(commit)]);
    Scenario::of(ours.chain((11..COMMITS).step_by(12).map(visit)))
}

/// A digest and its API requests. `--nocapture` shows the cost.
fn measured(label: &str, server: &Server, sandbox: &Sandbox) -> (Value, usize) {
    let start = std::time::Instant::now();
    let (digest, requests) = counting(server, API, || digest(sandbox));
    println!("{label}: {requests} API requests in {:.1?}", start.elapsed());
    (digest, requests)
}

#[test]
fn a_month_of_runs_gives_the_planted_answers_and_is_downloaded_once() {
    let server = month().start();
    let sandbox = server.sandbox();
    let (cold, _) = measured("cold", &server, &sandbox);
    assert_eq!((&cold["decision"], &cold["gaps"]), (&json!("no-go"), &json!([])));
    assert_eq!(cold["branches"][0]["commit"], commit_id(TIP));
    assert_eq!(
        rows(&cold["clusters"], &["/failures/0/job", "/category", "/action", "/origin", "/history/record"]),
        [
            format!("{BROKEN_JOB} dependency fix base null"),
            format!(r#"{FLAKY_JOB} test retry flaky {{"passed":9,"reruns":10}}"#)
        ]
    );
    let story = &cold["clusters"][0]["history"];
    assert_eq!(story["last_green"]["commit"], commit_id(REGRESSION - 1));
    assert_eq!(story["first_red"]["url"], run_url(id(REGRESSION, 1)));
    assert_has(story, &["runner image ubuntu-24.04 20250316.1.0 → ubuntu-24.04 20250323.1.0."]);

    let workflows = &cold["branches"][0]["workflows"];
    assert_eq!(rows(workflows, &["/name", "/state"]), ["Wheels failed", "Tests not-validated", "Lint passed"]);
    let mut jobs: Vec<_> = items(workflows).iter().flat_map(|it| rows(&it["jobs"], &["/state", "/name"])).collect();
    jobs.retain(|job| !job.starts_with("passed"));
    assert_eq!(
        jobs,
        [&format!("failed {BROKEN_JOB}"), "not-validated install wheels", &format!("not-validated {FLAKY_JOB}")]
    );
    assert_period(&cold["period"]);

    // Each of the 107 failures, the last green run of the broken job, and 17 green jobs for their counts of tests.
    assert_eq!(server.requests(LOGS).len(), 125);
    let ((warm, requests), logs) = counting(&server, LOGS, || measured("warm", &server, &sandbox));
    assert_eq!(timeless(warm), timeless(cold));
    // One of them asks for the issues that track its problems, two for the required checks, and up to three for the
    // workflows' time limits.
    assert!(logs == 0 && requests <= 31, "{logs} logs in {requests} requests");
}

fn assert_period(period: &Value) {
    assert_eq!((&period["runs"], &period["failed_runs"]), (&json!(3 * COMMITS), &json!(12 + 30 + 3 + 1)));
    let causes = |list| rows(&period[list], &["/category", "/failures", "/first_seen/commit", "/fixed/commit"]);
    let build = format!("build 48 {} {}", commit_id(100), commit_id(112));
    let lint = format!("lint 3 {} {}", commit_id(200), commit_id(203));
    assert_eq!(causes("new_causes"), [&*format!("dependency 30 {} null", commit_id(REGRESSION)), &lint, &build]);
    assert_eq!(causes("fixed_causes"), [lint, build]);

    let flakes = |list| rows(&period[list], &["/name", "/flakes", "/minutes"]);
    assert_eq!(flakes("flaky_jobs"), [format!("{OFFLINE_JOB} 15 45"), format!("{FLAKY_JOB} 10 80")]);
    assert_eq!(flakes("flaky_tests"), ["tests/test_upload.py::test_resume 10 80"]);

    let days = items(&period["days"]);
    let total = |category: &str| days.iter().filter_map(|day| day["failures"][category].as_u64()).sum::<u64>();
    assert_eq!(["build", "dependency", "network", "test", "lint"].map(total), [48, 30, 15, 11, 3]);
    assert_eq!(
        (days.len(), &days[8]),
        (30, &json!({ "date": "2025-03-09", "failures": { "build": 32, "network": 1 } }))
    );
}
