//! What `analyze`, the comment and the digest say of warnings.

use serde_json::json;

use super::log;
use super::scene::{NODE, Scene, unused, warning};
use crate::server::{Fault, Job, REPO, Reply, run_url, sha};
use crate::support::{CLOCK, Sandbox, fixture};

/// Before the day on which actions move to a newer Node.js.
const SPRING: &str = "2026-05-01T00:00:00Z";
const RETIRING: &str = "The macOS-14 based runner images are being deprecated, consider switching to macOS-15 instead.";

#[test]
fn analyze_ends_with_a_line_on_warnings_at_two_requests() {
    let jobs = (0..12).map(|index| (Job::passed(&format!("test ({index})")), vec![warning(NODE)])).collect();
    let server = Scene::default().base(jobs).scenario().start();
    let outcome = server.sandbox().env(CLOCK, SPRING).run(&[&run_url(1), "--exit-status"]);
    let text = outcome.stdout.replace('\n', " ");
    assert!(
        outcome.code == 0
            && text.contains("Annotations: at least 1 warning, 1 thing to do")
            && text.contains("2026-06-02"),
        "{text}"
    );
    assert_eq!(server.requests("/check-runs").len(), 2);
}

#[test]
fn analyze_says_nothing_of_harmless_warnings() {
    let sandbox = Sandbox::new();
    sandbox.write("a.log", log(&["##[warning]Cache save failed."]));
    assert_eq!(sandbox.json(&["a.log"]).get("annotations"), None);
    let line = &sandbox.json(&[&fixture("annotations/page.txt")])["annotations"];
    assert!(line.as_str().unwrap().starts_with("Annotations: 10 warnings, 6 things to do."), "{line}");
}

#[test]
fn a_comment_folds_new_warnings_in_changed_files_but_is_not_made_for_them() {
    let start = |test: Job| {
        let head = vec![unused("old", "a.c", 9), unused("fresh", "a.c", 2), unused("far", "z.c", 1)];
        let scene = Scene::default().base(vec![(Job::passed("build"), vec![unused("old", "a.c", 8)])]);
        let scene = scene.head(vec![(Job::passed("build"), head), (test, vec![])]);
        scene.changing(json!([{ "filename": "a.c", "patch": "@@ -1 +1,2 @@\n x\n+int fresh;" }])).scenario().start()
    };
    let red = start(Job::broken("test"));
    assert_eq!(red.sandbox().run(&["comment", &run_url(2)]).code, 0);
    let body = red.with(|scenario| scenario.comments[0].body.clone());
    assert!(
        body.contains("<summary><b>Warnings:</b> 1 new") && body.contains("- `a.c:2`: unused variable 'fresh'"),
        "{body}"
    );
    assert!(!body.contains("'old'") && !body.contains("'far'"), "{body}");

    let green = start(Job::passed("test"));
    assert_eq!(green.sandbox().run(&["comment", &run_url(2)]).code, 0);
    assert!(green.with(|scenario| scenario.comments.is_empty()) && green.requests("/annotations").is_empty());
    green.with(|scenario| scenario.comments = red.with(|scenario| scenario.comments.clone()));
    green.sandbox().run(&["comment", &run_url(2)]);
    let body = green.with(|scenario| scenario.comments[0].body.clone());
    assert!(body.contains("✅") && body.contains("'fresh'"), "{body}");
}

#[test]
fn the_digest_lists_deadlines_by_date_across_workflows_and_still_says_go() {
    let scene = Scene::default().base(vec![(Job::passed("mac"), vec![warning(RETIRING), unused("n", "a.c", 1)])]);
    let scene =
        scene.run(2, vec![(Job::passed("site"), vec![warning(NODE)])], |run| run.workflow("Docs").at("main", &sha(1)));
    let server = scene.scenario().start();
    let digest = server.sandbox().env(CLOCK, SPRING).json(&["digest", "--repo", REPO]);
    let listed =
        digest["will_break_soon"].as_array().unwrap().iter().map(|it| json!([it["deadline"], it["workflows"]]));
    assert_eq!(listed.collect::<Vec<_>>(), [json!(["2026-06-02", ["Docs"]]), json!(["2026-11-02", ["CI"]])]);
    assert_eq!(digest["decision"], "go");
    for format in ["text", "markdown", "html"] {
        let shown = server.sandbox().run(&["digest", "--repo", REPO, "--format", format]).stdout;
        assert!(["Will break soon", "2026-11-02", "(overdue)"].iter().all(|part| shown.contains(part)), "{shown}");
        assert!(!shown.contains("Node.js"), "{shown}");
    }
}

#[test]
fn a_failure_that_the_last_green_run_announced_says_so() {
    for (earlier, is_announced) in [(RETIRING, true), (NODE, false)] {
        let annotations = vec!["This is a scheduled macOS-14 brownout.".to_owned()];
        let scene = Scene::default().base(vec![(Job::passed("mac"), vec![warning(earlier)])]);
        let server = scene
            .run(2, vec![(Job { annotations, ..Job::ended("mac", "failure") }, vec![])], |run| run)
            .scenario()
            .start();
        let report = server.sandbox().json(&[&run_url(2)]);
        let advice = report["clusters"][0]["advice"].as_str().unwrap();
        assert_eq!(
            advice.contains("A warning in the last green run (2025-03-01) announced this"),
            is_announced,
            "{advice}"
        );
    }
}

#[test]
fn a_failure_that_its_own_log_announced_says_so() {
    let lines = [
        "##[warning]You are running out of disk space. Free space left: 3 MB",
        "cp: error writing 'big.bin': No space left on device",
        "##[error]Process completed with exit code 1.",
    ];
    for format in ["text", "markdown", "brief", "json"] {
        let shown =
            Sandbox::new().env("COLUMNS", "400").pipe(&["-", "--format", format], log(&lines).as_bytes()).stdout;
        assert!(shown.contains("A warning in this run announced this"), "{shown}");
    }
}

#[test]
fn the_digest_says_that_deadlines_were_not_read_and_still_says_go() {
    let scenario = Scene::default().base(vec![(Job::passed("mac"), vec![warning(RETIRING)])]).scenario();
    let server = scenario.fault("/annotations", usize::MAX, Fault::Answer(Reply::error(400, "No"))).start();
    let digest = server.sandbox().json(&["digest", "--repo", REPO]);
    assert_eq!(digest["decision"], "go");
    assert!(digest["gaps"][0]["message"].as_str().unwrap().contains("Will break soon"), "{digest:#}");
}
