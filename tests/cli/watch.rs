//! Naming runs by pull request, branch or checkout, and following them to their end.

use jiff::Timestamp;
use serde_json::{Value, json};

use crate::mcp::Client;
use crate::server::{Check, Fault, Job, Pull, REPO, Reply, Run, Scenario, Server, run_url, sha};
use crate::support::Sandbox;

const RUN_LIST: &str = "/actions/runs$";

/// A checkout on the branch `topic`, and its one commit, which has been pushed.
fn checkout(server: &Server) -> (Sandbox, String) {
    let sandbox = server.sandbox();
    for command in
        ["init -b topic", "commit --allow-empty -m first", &format!("remote add origin git@github.com:{REPO}")]
    {
        sandbox.git(command);
    }
    let commit = push(&sandbox);
    (sandbox, commit)
}

/// Leaves the trace that a push leaves.
fn push(sandbox: &Sandbox) -> String {
    sandbox.git("update-ref refs/remotes/origin/topic HEAD");
    sandbox.git("rev-parse HEAD")
}

fn first_job(report: &Value) -> &str {
    report["clusters"][0]["failures"][0]["job"].as_str().unwrap_or_default()
}

/// Changes the scenario before each request that matches, given how many came before it.
fn unfolding(scenario: &mut Scenario, pattern: &str, change: impl Fn(&mut Scenario, usize) + Send + 'static) {
    let mut looks = 0..;
    *scenario = std::mem::take(scenario).route(pattern, move |scenario, _| {
        change(scenario, looks.next()?);
        None
    });
}

#[test]
fn a_pull_request_or_a_branch_is_named_without_a_url() {
    let pull = Pull::new(7, &sha(2));
    let long = "release/a-name-that-is-longer-than-a-commit-id";
    let runs = [
        Run::new(2, [Job::broken("of pull")]).of_pull(&pull),
        Run::new(3, [Job::broken("of branch")]).at(long, &sha(3)),
    ];
    let server = Scenario::of(runs).pull(pull).start();
    let (sandbox, _) = checkout(&server);
    assert_eq!(first_job(&sandbox.json(&["--pr", "7"])), "of pull");
    assert_eq!(first_job(&server.sandbox().json(&["analyze", "--pr", "#7", "--repo", REPO])), "of pull");
    assert_eq!(first_job(&sandbox.json(&["--branch", long])), "of branch");
    for (args, said) in [
        (&["--pr", "8"][..], "cannot read pull request 8"),
        (&["--branch", "absent"], "cannot read the branch absent"),
        (&["--pr", "7", "job.log"], "cannot be used with"),
        (&["log", "--branch", "topic", "job.log"], "cannot be used with"),
        (&["--watch", "."], "not a file"),
    ] {
        let outcome = sandbox.run(args);
        assert!(outcome.code == 2 && outcome.stderr.contains(said), "{args:?}: {}", outcome.stderr);
    }
}

#[test]
fn an_unpushed_commit_gives_way_to_the_pull_request_or_the_last_push_and_says_so() {
    let server = Scenario::default().start();
    let (sandbox, pushed) = checkout(&server);
    server.with(|scenario| scenario.runs.push(Run::new(1, [Job::broken("pushed")]).at("topic", &pushed)));
    sandbox.git("commit --allow-empty -m second");
    let expect = |args: &[&str], job: &str, said: &str| {
        let report = sandbox.json(args);
        let note = report["notice"].as_str().unwrap_or_default();
        assert!(first_job(&report) == job && note.contains("is not pushed") && note.contains(said), "{report}");
    };
    expect(&[], "pushed", "last pushed commit");
    expect(&["--watch"], "pushed", "last pushed commit");
    server.with(|scenario| scenario.runs.push(Run::new(3, [Job::broken("since the fetch")]).at("topic", &sha(3))));
    expect(&[], "since the fetch", "last pushed commit");

    let pull = Pull::new(7, &sha(2));
    server.with(|scenario| scenario.runs.push(Run::new(2, [Job::broken("of pull")]).of_pull(&pull)));
    server.with(|scenario| scenario.pulls.push(pull));
    expect(&[], "of pull", "pull request 7");

    // Another branch's runs say nothing of a new one, nor do an earlier commit's of one that was pushed.
    sandbox.git("checkout -b other");
    sandbox.git("branch --set-upstream-to origin/topic");
    assert!(sandbox.run(&["analyze"]).stderr.contains("which git does not show as pushed"));
    sandbox.git("checkout topic");
    push(&sandbox);
    assert!(sandbox.run(&["analyze"]).stderr.contains("has no runs at commit"));
}

#[test]
fn every_answer_about_an_earlier_commit_says_so_first() {
    let server = Scenario::default().start();
    let (sandbox, pushed) = checkout(&server);
    let sandbox = sandbox.env("COLUMNS", "200");
    sandbox.git("commit --allow-empty -m second");
    let notice = format!(
        "HEAD ({:.7}) is not pushed, so this is not about it but about {pushed:.7}, the branch's last pushed commit",
        sandbox.git("rev-parse HEAD")
    );
    let opens = |text: &str| {
        let openings = ["", "**", "error: ", "{ \"version\": 1, \"notice\": \"", "{\"version\": 1, \"notice\": \""];
        let text = text.replace('\\', "").replace("\n  ", " ");
        assert!(openings.iter().any(|opening| text.starts_with(&format!("{opening}{notice}"))), "{text}");
        assert_eq!(text.matches("is not pushed").count(), 1, "{text}");
    };
    opens(&sandbox.run(&["analyze"]).stderr);
    opens(&sandbox.run(&["log"]).stderr);

    server.with(|scenario| scenario.runs.push(Run::new(1, [Job::passed("unit")]).at("topic", &pushed)));
    let mut client = Client::start(&sandbox, &[]);
    for command in ["analyze", "log", "annotations"] {
        for format in ["text", "markdown", "json"] {
            opens(&sandbox.run(&[command, "--format", format]).stdout);
        }
        opens(&client.call(command, json!({})).unwrap());
    }
    for command in ["analyze", "annotations"] {
        assert_eq!([&[command][..], &[command, "--exit-status"]].map(|args| sandbox.run(args).code), [0, 1]);
    }
    opens(&client.call("log", json!({ "job": "absent" })).unwrap_err());
    opens(&client.call("log", json!({ "grep": "absent" })).unwrap());
    opens(&sandbox.run(&["--format", "brief", "--watch"]).stdout);

    server.with(|scenario| scenario.runs = vec![Run::new(2, [Job::broken("unit")]).at("topic", &pushed)]);
    for format in ["text", "markdown", "json", "brief"] {
        opens(&sandbox.run(&["--cluster", "1", "--format", format]).stdout);
    }
}

#[test]
fn a_watch_after_a_push_waits_for_the_runs_and_shows_a_failure_before_they_end() {
    let server = Scenario::default().start();
    let (sandbox, commit) = checkout(&server);
    let change = move |scenario: &mut Scenario, look| {
        let jobs = match look {
            0 => return,
            1 | 2 => [Job::broken("lint"), Job::unfinished("unit")],
            _ => [Job::broken("lint"), Job::flaked("unit")],
        };
        scenario.runs = vec![Run::new(1, jobs).at("topic", &commit)];
    };
    server.with(|scenario| unfolding(scenario, RUN_LIST, change));
    let outcome = sandbox.run(&["--watch", "--no-history", "--exit-status", "--format", "json"]);
    let said: Vec<&str> = outcome.stderr.lines().collect();
    assert_eq!(said[..2], [&format!("Waiting for runs to start in {REPO}"), "Waiting for CI #1"]);
    assert!(said.len() == 3 && said[2].starts_with("Failed: CI / lint: ") && said[2].contains("sprockets"), "{said:?}");
    assert_eq!((outcome.code, &outcome.json()["jobs"]["failed"]), (1, &2.into()));
    assert_eq!(outcome.json()["notice"], Value::Null);
    assert_eq!(server.requests("/blobs/").len(), 2);
    assert!(server.requests(RUN_LIST)[1..].iter().all(|request| request.headers["if-none-match"].starts_with("W/")));
}

#[test]
fn a_watch_outlasts_an_outage_and_waits_for_other_apps() {
    let pull = Pull::new(7, &sha(1));
    let mut scenario = Scenario::of([Run::new(1, [Job::passed("unit")]).of_pull(&pull)]).pull(pull);
    unfolding(&mut scenario, RUN_LIST, |scenario, look| {
        scenario.checks = vec![Check::status(&sha(1), "coverage", if look == 0 { "pending" } else { "failure" })];
        if look == 0 {
            scenario.faults.push(("/pulls/7$".to_owned(), 1, Fault::Answer(Reply::text(200, "<h1>Back soon</h1>"))));
        }
    });
    let outcome = scenario.start().sandbox().run(&["--watch", "--pr", "7", "--repo", REPO, "--format", "json"]);
    assert!(outcome.stderr.contains("Still waiting"), "{}", outcome.stderr);
    assert_eq!(first_job(&outcome.json()), "coverage");
}

#[test]
fn a_pull_request_that_still_shows_its_earlier_head_is_not_taken_for_green() {
    let server = Scenario::default().start();
    let (sandbox, old) = checkout(&server);
    sandbox.git("commit --allow-empty -m second");
    let new = push(&sandbox);
    let change = move |scenario: &mut Scenario, look| {
        let (commit, job) = if look == 0 { (&old, Job::passed("unit")) } else { (&new, Job::broken("unit")) };
        scenario.pulls = vec![Pull::new(7, commit)];
        scenario.runs = vec![Run::new(1, [job]).of_pull(&scenario.pulls[0])];
    };
    server.with(|scenario| unfolding(scenario, "/pulls/7$", change));
    assert_eq!(sandbox.json(&["--watch", "--pr", "7"])["verdict"], "fix");
}

#[test]
fn a_commit_that_passed_on_another_branch_waits_for_the_runs_of_this_push() {
    for args in [&["--watch"][..], &["--watch", "--branch", "topic"]] {
        let server = Scenario::default().start();
        let (sandbox, commit) = checkout(&server);
        let head = json!({ "sha": commit });
        let change = move |scenario: &mut Scenario, look| match look {
            0 => scenario.runs.push(Run::new(1, [Job::passed("unit")]).at("draft", &commit)),
            1 => scenario.runs.push(Run::new(2, [Job::broken("deploy")]).at("topic", &commit)),
            _ => {}
        };
        server.with(|scenario| {
            *scenario = std::mem::take(scenario).route("/commits/topic$", move |_, _| Some(Reply::json(200, &head)));
            unfolding(scenario, RUN_LIST, change);
        });
        assert_eq!(first_job(&sandbox.json(args)), "deploy");
    }
}

#[test]
fn a_run_that_has_ended_is_reported_at_once() {
    let server = Scenario::of([Run::new(1, [Job::broken("unit")])]).start();
    assert_eq!(first_job(&server.sandbox().json(&["--watch", &run_url(1), "--no-history"])), "unit");
    assert_eq!(server.requests("/runs/1$").len(), 1);
}

#[test]
fn a_quick_pass_waits_for_a_workflow_that_starts_late() {
    let young = |run| Run { created_at: Timestamp::now(), ..run };
    let pull = Pull::new(7, &sha(1));
    let late = young(Run::new(2, [Job::broken("lint")]).workflow("Lint").of_pull(&pull));
    let quick = Run::new(1, [Job::passed("unit")]).at("topic", &sha(1));
    let just_opened = Pull { opened_at: Some(Timestamp::now()), ..pull.clone() };
    for (first, pull) in [(young(quick.clone()), pull), (quick, just_opened)] {
        let (mut scenario, late) = (Scenario::of([first]).pull(pull), late.clone());
        unfolding(&mut scenario, RUN_LIST, move |scenario, look| {
            scenario.runs.extend((look == 2).then(|| late.clone()))
        });
        assert_eq!(first_job(&scenario.start().sandbox().json(&["--watch", "--pr", "7", "--repo", REPO])), "lint");
    }
}

#[test]
fn a_branch_that_still_shows_its_earlier_head_is_not_taken_for_green() {
    let server = Scenario::default().start();
    let (sandbox, old) = checkout(&server);
    sandbox.git("commit --allow-empty -m second");
    server.with(|scenario| scenario.runs.push(Run::new(1, [Job::passed("unit")]).at("topic", &old)));
    assert_eq!(sandbox.json(&["--branch", "topic"])["verdict"], "pass");
    let new = push(&sandbox);
    let said = sandbox.run(&["--branch", "topic"]).stderr;
    assert!(said.contains(&format!("has no runs at commit {new:.7}. If it is pushed, wait")), "{said}");
}

#[test]
fn a_status_that_names_no_cause_is_quoted() {
    let mut scenario = Scenario::of([Run::new(1, [Job::passed("unit")])]);
    scenario.checks.push(Check { title: "80% < 90%", ..Check::status(&sha(1), "coverage", "error") });
    let report = scenario.start().sandbox().json(&["--branch", "main", "--repo", REPO]);
    assert_eq!(report["clusters"][0]["title"], "80% < 90%");
}

#[test]
fn a_watch_gives_up_on_runs_that_never_start_and_on_checks_that_never_end() {
    let pull = Pull::new(7, &sha(1));
    let mut stuck = Scenario::of([Run::new(1, [Job::passed("unit")]).of_pull(&pull)]).pull(pull.clone());
    stuck.checks.push(Check::status(&sha(1), "coverage", "pending"));
    // The pauses grow from one second to ten.
    for (scenario, minutes, looks) in [(Scenario::default().pull(pull), 3, 25), (stuck, 10, 67)] {
        let server = scenario.start();
        let outcome = server.sandbox().run(&["--watch", "--pr", "7", "--repo", REPO, "--exit-status"]);
        assert!(outcome.stderr.contains(&format!("Stopped waiting after {minutes} minutes.")), "{}", outcome.stderr);
        assert!(outcome.code != 0);
        assert_eq!(server.requests("/pulls/7$").len(), looks);
    }
}

#[test]
fn a_watch_waits_for_the_workflows_of_the_last_push_and_for_no_others() {
    // Even a push from before the pull request was opened shows what is about to start.
    let pull = Pull { opened_at: Some(Timestamp::now()), ..Pull::new(7, &sha(9)) };
    let young = |run: Run| Run { created_at: Timestamp::now(), ..run.of_pull(&pull) };
    let quick = young(Run::new(2, [Job::passed("label")]).workflow("Label"));
    let before = |workflow| Run::new(1, [Job::passed("unit")]).workflow(workflow).of_pull(&pull).at("topic", &sha(1));
    let watch = |server: &Server| server.sandbox().run(&["--watch", "--pr", "7", "--repo", REPO, "--format", "json"]);

    // The twentieth look comes after two minutes.
    let late = young(Run::new(3, [Job::broken("unit")]));
    let mut scenario = Scenario::of([before("CI"), quick.clone()]).pull(pull.clone());
    unfolding(&mut scenario, "/pulls/7$", move |scenario, look| {
        scenario.runs.extend((look == 19).then(|| late.clone()))
    });
    let outcome = watch(&scenario.start());
    assert!(outcome.stderr.contains("Waiting for CI to start"), "{}", outcome.stderr);
    assert_eq!(outcome.json()["verdict"], "fix");

    let server = Scenario::of([before("Label"), quick]).pull(pull.clone()).start();
    assert_eq!(watch(&server).json()["verdict"], "pass");
    assert_eq!(server.requests("/pulls/7$").len(), 2);
}

#[test]
fn a_watch_waits_for_a_required_check_to_begin() {
    let pull = Pull::new(7, &sha(1));
    let mut scenario =
        Scenario::of([Run::new(1, [Job::passed("unit")]).of_pull(&pull)]).pull(pull).requiring("coverage");
    unfolding(&mut scenario, "/pulls/7$", |scenario, look| {
        scenario.checks.extend((look == 5).then(|| Check::status(&sha(1), "coverage", "failure")))
    });
    assert_eq!(first_job(&scenario.start().sandbox().json(&["--watch", "--pr", "7", "--repo", REPO])), "coverage");
}

#[test]
fn a_deployments_reviewer_is_not_waited_for_but_the_jobs_beside_it_are() {
    let mut scenario = Scenario::of([Run::new(1, [Job::unfinished("unit"), Job::waiting("deploy")])]);
    unfolding(&mut scenario, "/runs/1$", |scenario, look| {
        if look == 10 {
            scenario.runs[0].attempts[0][0] = Job::passed("unit");
        }
    });
    let server = scenario.start();
    let outcome = server.sandbox().run(&["--watch", &run_url(1), "--format", "json"]);
    assert!(outcome.stderr.contains("Waiting for a deployment's approval"), "{}", outcome.stderr);
    assert_eq!((&outcome.json()["verdict"], &outcome.json()["jobs"]["passed"]), (&json!("incomplete"), &json!(1)));

    let retried = server.sandbox().run(&["retry", &run_url(1), "--wait", "--exit-status"]);
    assert!(retried.code == 1 && retried.stderr.contains("needs a deployment's approval"), "{}", retried.stderr);
    assert!(server.requests("/runs/1$").len() < 25);
}
