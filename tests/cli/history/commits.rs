//! Which commit brought a problem, which one fixed it, and which machine it follows.

use super::origins::{RUN, green, proposed, upload};
use super::*;
use crate::server::{Run, run_url};

fn problem(scenario: Scenario, run: u64) -> Value {
    scenario.start().sandbox().json(&[&run_url(run)])["problems"][0].take()
}

#[test]
fn the_commit_that_touched_the_failing_file_comes_first_with_the_command_to_bisect() {
    let commit = |number| json!({ "sha": sha(number), "commit": { "message": format!("Change {number}") } });
    let files = ["README.md", "src/lid.c", "tests/test_upload.py"].map(|path| json!({ "filename": path }));
    let commits = [2, 3, 4].map(commit);
    let between =
        json!({ "merge_base_commit": { "sha": sha(1) }, "total_commits": 3, "commits": commits, "files": files });
    let scenario = Scenario::of([green(1), Run::new(4, [upload()])])
        .route("/compare/", move |_, _| Some(Reply::json(200, &between)))
        .route("/commits$", move |_, request| {
            let changing = if request.query("path")? == "tests/test_upload.py" { [3, 1] } else { [4, 2] };
            Some(Reply::json(200, &json!(changing.map(commit))))
        });
    let server = scenario.start();
    let history = &server.sandbox().json(&[&run_url(4)])["problems"][0]["history"];
    assert_eq!(rows(&history["commits"], &["/title"]), ["Change 3", "Change 2", "Change 4"]);
    let bisect = "git bisect start 0000004ccc 0000001ccc && git bisect run pytest tests/test_upload.py::test_resume";
    assert_eq!(history["bisect"], bisect);
    assert_has(printed(&server.sandbox(), "text"), &["git bisect start 0000004ccc 0000001ccc"]);
}

#[test]
fn a_failure_that_the_base_has_since_fixed_names_the_fix() {
    let red = |id| Run::new(id, [upload()]);
    let fixed_at = |later: Vec<Run>| {
        let problem = problem(proposed(upload(), [green(1), red(2)].into_iter().chain(later)), RUN);
        assert_eq!(problem["origin"], "base");
        problem["fixed_on_base"].clone()
    };
    assert_eq!(fixed_at(vec![red(RUN + 1), green(RUN + 2), green(RUN + 3), green(RUN + 4)]), sha(RUN + 2));
    let other_job_fails = Run::new(RUN + 1, [Job::passed("test"), Job::broken("lint")]);
    assert_eq!(fixed_at(vec![other_job_fails, green(RUN + 2)]), sha(RUN + 1));
    assert_eq!(fixed_at(vec![]), Value::Null);
    let other_test_fails = |ending: &str| {
        let job = failing_tests("test", &[PARSER]);
        let log = job.log.clone().map(|log| log.replace("412 passed in 61.20s", ending));
        fixed_at(vec![Run::new(RUN + 1, [Job { log, ..job }])])
    };
    assert_eq!(other_test_fails("412 passed in 60.00s"), sha(RUN + 1));
    assert_eq!(other_test_fails("3 passed in 1.00s"), Value::Null);
    assert_eq!(other_test_fails("400 passed in 60.00s ====\n!!!! stopping after 1 failures !!!!"), Value::Null);
    assert_eq!(fixed_at(vec![green(RUN + 1), red(RUN + 2)]), Value::Null);
    assert_eq!(fixed_at(vec![Run::new(RUN + 1, [Job::ended("test", "skipped")])]), Value::Null);
    assert_eq!(fixed_at(vec![green(RUN + 1).at("main", &sha(2))]), Value::Null);

    let server = proposed(upload(), [green(1), red(2), green(RUN + 1)]).start();
    let comment = server.sandbox().run(&["comment", "--dry-run", &run_url(RUN)]).stdout;
    assert_has(comment, &["fixed on main, at 0000501", "Update this branch", "Not yours: fixed on the base branch"]);
}

#[test]
fn a_failure_that_follows_one_self_hosted_machine_names_it() {
    let suspect = |history: &[(&str, bool)]| {
        let run = |(id, &(machine, passed)): (u64, &(&str, bool))| {
            let job = if passed { Job::passed("test") } else { compiling("test", &[RING]) };
            Run::new(id, [Job { overrides: json!({ "runner_name": machine }), ..job }])
        };
        problem(Scenario::of((1..).zip(history).map(run)), history.len() as u64)["suspect"]["name"].clone()
    };
    assert_eq!(suspect(&[("gpu-3", false), ("gpu-1", true), ("gpu-2", true), ("gpu-3", false)]), "gpu-3");
    for history in [
        &[("gpu-1", true), ("gpu-2", true), ("gpu-3", false)][..],
        &[("gpu-1", true), ("gpu-2", true), ("gpu-3", false), ("gpu-3", false)],
        &[("gpu-3", false), ("gpu-1", true), ("gpu-2", false), ("gpu-1", true), ("gpu-3", false)],
        &[("gpu-3", false), ("gpu-1", true), ("gpu-3", true), ("gpu-3", false)],
        &[("GitHub Actions 3", false), ("gpu-1", true), ("gpu-2", true), ("GitHub Actions 3", false)],
    ] {
        assert_eq!(suspect(history), Value::Null, "{history:?}");
    }
}
