//! What the comment, the report and the digest make of a gate that has run.

use super::*;

const DIGEST: [&str; 5] = ["digest", "--repo", REPO, "--branch", "main"];

/// Runs the gate, and ends its job with what it printed.
fn gated(scenario: Scenario) -> Server {
    let server = scenario.start();
    let outcome = inside(&server).run(&["gate"]);
    let printed = outcome.stdout + outcome.stderr.trim_end();
    let job = if outcome.code == 0 { Job::passed("gate") } else { Job::failed("gate", &printed) };
    server.with(|scenario| own_run(scenario).attempts[0][0] = job);
    server
}

fn comment(server: &Server, config: &str) -> String {
    let sandbox = server.sandbox();
    sandbox.write(CONFIG, config);
    sandbox.run(&["comment", &run_url(RUN), "--dry-run"]).stdout
}

#[track_caller]
fn assert_says(text: &str, said: &[&str], unsaid: &[&str]) {
    assert!(said.iter().all(|it| text.contains(it)) && !unsaid.iter().any(|it| text.contains(it)), "{text}");
}

#[test]
fn the_comment_says_what_an_open_gate_let_through_and_asks_for_no_re_run() {
    let body = comment(&gated(with_jobs([flaky()])), "");
    assert_says(
        &body,
        &["**1 let through by the gate**", "is open", "Let through: flaky"],
        &["so retry", "No push", "✅"],
    );

    let waiver = waiver_of(failing(&[BUG]), FOR_MERGES);
    let body = comment(&gated(with_jobs([failing(&[BUG])]).file(CONFIG, &waiver)), &waiver);
    assert_says(&body, &["Let through: waived"], &["to fix"]);
}

#[test]
fn the_comment_says_that_a_gate_is_closed_even_if_nothing_is_the_authors() {
    let body = comment(&gated(with_jobs([flaky(), Job::ended("e2e", "skipped")])), "");
    assert_says(&body, &["**1 not yours**", "is closed"], &["Let through"]);
}

#[test]
fn a_job_that_only_has_the_gates_name_excuses_nothing() {
    let pretended = changed(with_jobs([failing(&[BUG])]), |run| run.attempts[0][0] = Job::passed("gate"));
    assert_says(&comment(&pretended.start(), ""), &["**1 to fix**", "no excuse was found"], &["Let through"]);
    let early = changed(with_jobs([flaky()]), |run| run.attempts[0][0] = Job { seconds: 5, ..Job::passed("gate") });
    assert_says(&comment(&early.start(), ""), &["**1 not yours**"], &["gate"]);
}

#[test]
fn a_closed_gate_is_no_problem_of_its_own_though_its_log_quotes_others() {
    for (job, verdict) in [(Job::flaked("test"), "retry"), (Job::broken("test"), "fix"), (failing(&[BUG]), "fix")] {
        let report = gated(with_jobs([job])).sandbox().json(&[&run_url(RUN)]);
        let actions: Vec<&Value> = report["problems"].as_array().unwrap().iter().map(|it| &it["action"]).collect();
        assert_eq!(actions, [verdict, "ignore"], "{report:#}");
    }
}

#[test]
fn the_digest_counts_what_was_let_through_and_a_release_is_still_no_go_on_a_flake() {
    let ended = |id, job, gate| Run::new(id, [job, Job::ended("gate", gate)]);
    let scenario = Scenario::of([
        ended(1, flaky(), "failure").rerun([passing(), Job::passed("gate")]),
        ended(2, flaky(), "success").of_pull(&pull()),
        Run { event: "merge_group", ..ended(3, flaky(), "success").at("gh-readonly-queue/main/pr-7-a", &sha(3)) },
        ended(4, failing(&[BUG]), "failure").of_pull(&pull()),
        ended(5, flaky(), "success"),
    ]);
    let server = scenario.start();
    let sandbox = server.sandbox();
    let digest = sandbox.json(&DIGEST);
    let let_through = &digest["period"]["let_through"];
    assert_eq!((&digest["decision"], &let_through["runs"]), (&json!("no-go"), &json!(2)));
    let [problem] = &let_through["problems"].as_array().unwrap()[..] else { panic!("{let_through}") };
    assert_eq!((&problem["runs"], &problem["fingerprint"]), (&json!(2), &digest["problems"][0]["fingerprint"]));
    let text = sandbox.run(&[&DIGEST[..], &["--format", "markdown"]].concat()).stdout;
    assert_says(&text, &["The gate let through 2 red runs", "Most often let through"], &[]);
}

#[test]
fn a_waiver_for_merges_alone_releases_nothing_and_a_digest_without_a_gate_asks_for_none() {
    let server = Scenario::of([Run::new(1, [failing(&[BUG])])]).start();
    for (keys, decision) in [(FOR_MERGES, "no-go"), ("expires = 2999-01-01\napplies_to = ['merges', 'releases']", "go")]
    {
        let sandbox = server.sandbox();
        sandbox.write(CONFIG, waiver_of(failing(&[BUG]), keys));
        let digest = sandbox.json(&DIGEST);
        assert_eq!((&digest["decision"], &digest["period"]["let_through"]), (&json!(decision), &Value::Null));
    }
    assert!(server.requests("/runs$").iter().all(|it| it.query("event").is_none()));
}
