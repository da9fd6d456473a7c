//! `annotations` on runs and pull requests.

use serde_json::{Value, json};

use super::scene::{NODE, PULL_URL, Scene, pinned, pull, unused, warning};
use super::{each, group, log};
use crate::server::{Check, Fault, Job, Reply, Run, Scenario, run_url, sha};

fn origins(group: &Value) -> Value {
    let places = group["places"].as_array().unwrap().iter();
    places.map(|place| json!([place["location"], place["origin"], place["changed"]])).collect()
}

#[test]
fn moved_lines_and_renamed_files_are_the_bases_and_the_rest_is_new() {
    let base = vec![warning(NODE), unused("n", "a.c", 10), unused("old", "before.c", 3)];
    let head = vec![
        warning(NODE),
        unused("n", "a.c", 2),
        unused("n", "a.c", 12),
        unused("old", "after.c", 3),
        unused("far", "z.c", 1),
    ];
    let files = json!([
        { "filename": "a.c", "patch": "@@ -1,1 +1,3 @@\n first\n+int n;\n+" },
        { "filename": "after.c", "previous_filename": "before.c" },
    ]);
    let scene = Scene::default().base(vec![(Job::passed("build"), base)]).head(vec![(Job::passed("build"), head)]);
    let workflow = "jobs:\n  build:\n    steps:\n      - uses: actions/checkout@v4\n";
    let server = scene.changing(files).scenario().file(".github/workflows/ci.yml", workflow).start();
    let report = server.sandbox().json(&["annotations", PULL_URL]);
    assert_eq!(each(&report, "origin"), json!(["new", "base"]));
    let expected =
        json!([["a.c:2", "new", true], ["z.c:1", "new", false], ["a.c:12", "base", true], ["after.c:3", "base", true]]);
    assert_eq!(origins(group(&report, "-Wunused-variable")), expected);
    let text = server.sandbox().run(&["annotations", PULL_URL]).stdout;
    assert!(text.contains(".github/workflows/ci.yml:4: change actions/checkout@v4 to actions/checkout@v5"), "{text}");
    assert!(text.contains("New, in changed files: a.c:2\n"), "{text}");
    assert_eq!(server.requests("/contents/")[0].query("ref"), Some(pull().sha));
}

#[test]
fn only_a_base_that_passed_proves_a_warning_new() {
    for (on_base, origin, code) in [(Job::passed("build"), "new", 1), (Job::broken("build"), "unknown", 0)] {
        let head = vec![(Job::passed("build"), vec![unused("n", "a.c", 2)])];
        let server = Scene::default().base(vec![(on_base, vec![])]).head(head).scenario().start();
        let outcome = server.sandbox().run(&["annotations", PULL_URL, "--exit-status", "--format", "json"]);
        assert_eq!((each(&outcome.json(), "origin"), outcome.code), (json!([origin]), code));
    }
}

#[test]
fn other_apps_checks_are_read_and_compared() {
    let finding = |path| pinned("Weak hash (weak-hash)", path, 5);
    let quiet = || vec![(Job::passed("build"), vec![])];
    let scene = Scene::default().base(quiet()).head(quiet()).other_app(&sha(1), vec![finding("old.go")]);
    let server = scene.other_app(&pull().sha, vec![finding("old.go"), finding("new.go")]).scenario().start();
    let report = server.sandbox().json(&["annotations", PULL_URL]);
    assert_eq!(origins(group(&report, "weak-hash")), json!([["new.go:5", "new", false], ["old.go:5", "base", false]]));
    assert_eq!(server.requests("/annotations").len(), 2, "jobs with none are not asked");
}

#[test]
fn three_hundred_like_jobs_are_sampled_and_the_odd_one_is_found() {
    let job = |index| {
        let extra = (index == 211).then(|| warning("The fixtures are stale."));
        (Job::passed(&format!("test ({index})")), [warning(NODE)].into_iter().chain(extra).collect())
    };
    let server = Scene::default().base((0..300).map(job).collect()).scenario().start();
    let report = server.sandbox().json(&["annotations", &run_url(1)]);
    assert_eq!(each(&report, "title"), json!(["Actions use deprecated Node.js 20", "The fixtures are stale."]));
    assert_eq!(each(&report, "at_least"), json!([true, true]));
    assert_eq!(server.requests("/annotations").len(), 2);
    assert!(report["notes"][0].as_str().unwrap().starts_with("Sampled 2 of the 300 jobs"), "{report:#}");
}

#[test]
fn a_capped_job_is_read_on_in_its_log_or_counted_as_at_least() {
    let lines: Vec<_> = (1..=14)
        .map(|n| format!("##[warning]a.c:{n}:1: warning: unused variable 'v{n}' [-Wunused-variable]"))
        .collect();
    let whole_log = log(&lines.iter().map(String::as_str).collect::<Vec<_>>());
    for (log, count, at_least) in [(Some(whole_log), 14, false), (None, 10, true)] {
        let kept = (1..=10).map(|n| unused(&format!("v{n}"), "a.c", n)).collect();
        let server = Scene::default().base(vec![(Job { log, ..Job::passed("build") }, kept)]).scenario().start();
        let report = server.sandbox().json(&["annotations", &run_url(1)]);
        assert_eq!((each(&report, "count"), each(&report, "at_least")), (json!([count]), json!([at_least])));
    }
}

#[test]
fn a_token_without_the_permission_gets_a_plain_answer() {
    let refusal = Fault::Answer(Reply::error(403, "Resource not accessible by integration"));
    let scene = Scene::default().base(vec![(Job::passed("build"), vec![warning(NODE)])]);
    let server = scene.scenario().fault("/check-runs", usize::MAX, refusal).start();
    let outcome = server.sandbox().env("COLUMNS", "120").run(&["annotations", &run_url(1)]);
    assert_eq!(outcome.code, 2);
    assert!(outcome.stdout.contains("No annotations could be read.") && outcome.stdout.contains("`checks: read`"));
}

#[test]
fn an_error_on_a_job_that_passed_is_a_warning_and_an_unfinished_run_is_not_clean() {
    let recovered = Job { annotations: vec!["unable to access the mirror".to_owned()], ..Job::passed("build") };
    let server = Scene::default().base(vec![(recovered, vec![]), (Job::unfinished("test"), vec![])]).scenario().start();
    let outcome = server.sandbox().run(&["annotations", &run_url(1), "--exit-status", "--format", "json"]);
    assert_eq!((each(&outcome.json(), "level"), outcome.code), (json!(["warning"]), 1));
}

#[test]
fn another_apps_pending_check_is_not_clean_unless_it_is_ignored() {
    let scenario = Scenario::of([Run::new(1, [Job::passed("build")]).of_pull(&pull())]).pull(pull());
    let server = scenario.check(Check::run(&pull().sha, "scanner", "pending")).start();
    let sandbox = server.sandbox();
    let outcome = sandbox.run(&["annotations", PULL_URL, "--exit-status"]);
    assert!(outcome.code == 1 && outcome.stdout.contains("scanner: This check has not"), "{}", outcome.stdout);
    sandbox.write(".github/ci-triage.toml", "checks.ignore = ['scanner']");
    assert_eq!(sandbox.run(&["annotations", PULL_URL, "--exit-status"]).code, 0);
}

#[test]
fn what_was_not_read_of_the_base_is_said_to_be_the_bases() {
    let jobs = || vec![(Job::passed("build"), vec![unused("n", "a.c", 2)])];
    let scenario = Scene::default().base(jobs()).head(jobs()).scenario();
    let server = scenario.fault("/check-suites/1/", usize::MAX, Fault::Answer(Reply::error(400, "No"))).start();
    let report = server.sandbox().run(&["annotations", PULL_URL, "--format", "json"]).json();
    assert_eq!(report["gaps"][0]["source"], "The base branch main");
    assert!(report["notes"][0].as_str().unwrap().starts_with("Not all of main was read"), "{report:#}");
}

#[test]
fn a_gate_takes_no_sample_and_so_finds_the_one_new_warning() {
    let jobs = |odd: Option<usize>| {
        let message = |index| if Some(index) == odd { "The lid is loose." } else { "The fixtures are stale." };
        (0..30).map(|index| (Job::passed(&format!("test ({index})")), vec![warning(message(index))])).collect()
    };
    for (odd, code) in [(None, 0), (Some(17), 1)] {
        let server = Scene::default().base(jobs(None)).head(jobs(odd)).scenario().start();
        let outcome = server.sandbox().run(&["annotations", PULL_URL, "--exit-status"]);
        assert_eq!((outcome.code, outcome.stdout.contains("The lid is loose")), (code, odd.is_some()));
    }
}

#[test]
fn annotations_that_are_counted_but_not_read_fail_a_gate() {
    let jobs = |count| {
        vec![(Job { log: None, ..Job::passed("build") }, (0..count).map(|n| unused("n", "a.c", n + 1)).collect())]
    };
    let scenario = |count| Scene::default().base(jobs(count)).head(jobs(count)).scenario();
    let unlisted = scenario(1).fault("/annotations$", usize::MAX, Fault::Answer(Reply::error(404, "Not Found")));
    for (scenario, said) in [(unlisted, "that it did not list"), (scenario(10), "a new one may be among them")] {
        let outcome = scenario.start().sandbox().run(&["annotations", PULL_URL, "--exit-status", "--format", "json"]);
        assert!(outcome.code == 1 && outcome.json()["gaps"].to_string().contains(said), "{}", outcome.stdout);
    }
}

#[test]
fn a_value_that_only_the_log_names_is_masked_and_still_matches_the_bases() {
    let job = |name: &str| {
        let job = Job::passed(name);
        Job { log: job.log.map(|log| log.replace("All is well.", "DB_PASSWORD=swordfish")), ..job }
    };
    let old = || pinned("the server refused swordfish", "a.c", 1);
    let head = vec![old(), pinned("swordfish is too weak", "a.c", 2)];
    let jobs = vec![(job("a"), head.clone()), (job("b"), head), (Job::broken("test"), vec![])];
    let scene = Scene::default().base(vec![(job("a"), vec![old()])]).head(jobs);
    let server = scene.changing(json!([{ "filename": "a.c", "patch": "@@ -1 +1,2 @@\n x\n+y" }])).scenario().start();
    let report = server.sandbox().json(&["annotations", PULL_URL]);
    let mut groups = report["groups"].as_array().unwrap().iter();
    assert_eq!(groups.find(|it| it["message"] == "the server refused ***").unwrap()["origin"], "base");
    assert_eq!(server.requests("/logs$").len(), 2, "a job that only repeats another's annotations is not read");
    let comment = server.sandbox().json(&["comment", &run_url(2)]);
    for shown in [report.to_string(), comment.to_string()] {
        assert!(shown.contains("is too weak") && !shown.contains("swordfish"), "{shown}");
    }
}
