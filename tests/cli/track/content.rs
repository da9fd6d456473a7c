//! What an issue says.

use super::*;

/// One commit, by `ann`, lies between any two.
fn with_suspect(scenario: Scenario) -> Scenario {
    let (about, account) =
        (json!({ "message": "Drop SKUs, fixes #3", "author": { "name": "Ann" } }), json!({ "login": "ann" }));
    let commit = json!({ "sha": sha(2), "commit": about, "author": account });
    let comparison = json!({ "merge_base_commit": { "sha": sha(1) }, "total_commits": 1, "commits": [commit] });
    scenario
        .route("/compare/", move |_, _| Some(Reply::json(200, &comparison)))
        .route(&format!("/commits/{}$", sha(2)), move |_, _| Some(Reply::json(200, &commit)))
}

fn issue_for(scenario: Scenario, config: &str) -> Issue {
    let server = scenario.start();
    let sandbox = server.sandbox();
    sandbox.write(".github/ci-triage.toml", config);
    sandbox.json(&TRACK);
    the_issue(&server)
}

fn owner_line(scenario: Scenario, config: &str) -> String {
    let body = issue_for(with_suspect(scenario), config).body;
    body.lines().find_map(|line| line.strip_prefix("**Owner:** ")).unwrap_or_default().to_owned()
}

fn visible(issue: &Issue) -> String {
    let lines: Vec<&str> = issue.body.lines().filter(|line| !line.starts_with("<!--")).collect();
    format!("# {}\n{}", issue.title, lines.join("\n"))
}

#[test]
fn a_cause_is_a_whole_bug_report() {
    let issue = issue_for(with_suspect(broken()).file("CODEOWNERS", "/tests/ @acme/checkout"), "");
    assert_eq!(issue.title, "Failing on main: test_total: KeyError: 'sku'");
    assert_has(
        &issue.body,
        &[
            "`CI` has been failing on `main` since **2025-03-01**.",
            "**Owner:** `@acme/checkout`, by CODEOWNERS.",
            &format!("/blob/{}/tests/test_cart.py", sha(3)),
            "FAILED tests/test_cart.py::test_total - KeyError: 'sku'",
            "**Run it alone:** `pytest tests/test_cart.py::test_total`",
            "Last green on main: 0000001",
            "Drop SKUs, fixes `#3",
            "[The first red run](https://github.com/acme/widgets/actions/runs/2)",
        ],
    );
}

#[test]
fn a_flaky_test_comes_with_its_failure_its_rate_and_its_proof() {
    let issue = issue_for(Scenario::of([green(1), flaked(2), green(3), flaked(4)]).file("CODEOWNERS", "* @bo"), "");
    assert_has(
        &visible(&issue),
        &[
            "it failed in **2 of 4 runs**",
            "**Owner:** `@bo`",
            "FAILED tests/test_cart.py::test_pay - KeyError: 'sku'",
            "**Run it alone:** `pytest tests/test_cart.py::test_pay`",
            "[It failed and then passed on one commit.](https://github.com/acme/widgets/actions/runs/4/job/",
        ],
    );
}

#[test]
fn the_owner_is_by_the_first_codeowners_file_or_else_the_suspect_commit() {
    let files = broken().file(".github/CODEOWNERS", "* @all\n*.py @bo cy@example.com").file("CODEOWNERS", "* @old");
    assert_eq!(owner_line(files, ""), "`@bo`, `cy@example.com`, by CODEOWNERS.");
    let unowned = broken().file("docs/CODEOWNERS", "* @all\n/tests/");
    assert_eq!(owner_line(unowned, ""), "`ann`, who wrote the suspect commit 0000002.");
    let refusal = Fault::Answer(Reply::error(403, "Resource not accessible by integration"));
    assert_eq!(owner_line(broken().fault("CODEOWNERS$", usize::MAX, refusal), ""), "");
}

#[test]
fn of_several_authors_only_the_one_who_changed_the_failing_file_is_the_owner() {
    let body = |file: &str| {
        let commit = |(id, name): (u64, &str)| json!({ "sha": sha(id), "commit": { "message": "Tidy" }, "author": { "login": name } });
        let commits = [(11, "ann"), (12, "bo"), (2, "cy")].map(commit);
        let between = json!({ "total_commits": 3, "commits": commits, "files": [{ "filename": file }] });
        let scenario = broken()
            .route("/compare/", move |_, _| Some(Reply::json(200, &between)))
            .route("/commits$", move |_, _| Some(Reply::json(200, &json!([commit((12, "bo"))]))));
        issue_for(scenario, "").body
    };
    assert_has(
        &body("tests/test_cart.py"),
        &["**Owner:** `bo`, who wrote the suspect commit 0000012.", "`git bisect start "],
    );
    assert!(!body("web/app.js").contains("**Owner:**"));
}

#[test]
fn a_version_that_moved_is_named_and_no_author_is_blamed() {
    let installing = |version: &str, job: Job| {
        let step = format!(
            "##[group]Run pip install .\nshell: /usr/bin/bash -e {{0}}\n##[endgroup]\nSuccessfully installed loom-{version}"
        );
        let step: String = step.lines().map(|line| format!("2025-03-01T00:00:00.0000000Z {line}\n")).collect();
        [Job { log: job.log.map(|log| step + &log), ..job }]
    };
    let red = |id| {
        Run::new(
            id,
            installing("1.5.0", Job::failed("test", "ImportError: cannot import name 'warp' from 'loom.threads'")),
        )
    };
    let commit = json!({ "sha": sha(2), "commit": { "message": "Reword" }, "author": { "login": "ann" } });
    let between = json!({ "merge_base_commit": { "sha": sha(1) }, "total_commits": 1, "commits": [commit], "files": [{ "filename": "README.md" }] });
    let scenario = Scenario::of([Run::new(1, installing("1.4.2", Job::passed("test"))), red(2), red(3)]);
    let body = issue_for(scenario.route("/compare/", move |_, _| Some(Reply::json(200, &between))), "").body;
    assert_has(&body, &["loom went from 1.4.2 to 1.5.0", "`pip install loom==1.4.2`"]);
    assert!(!body.contains("**Owner:**") && !body.contains("by ann"), "{body}");
}

#[test]
fn owners_are_mentioned_and_labels_added_only_if_the_config_asks() {
    const NOTIFY: &str = "[track]\nnotify = true\nlabels = ['bug']";
    assert_eq!(
        owner_line(broken().file("CODEOWNERS", "* @bo cy@example.com"), NOTIFY),
        "@bo, `cy@example.com`, by CODEOWNERS."
    );
    assert_eq!(owner_line(broken(), NOTIFY), "@ann, who wrote the suspect commit 0000002.");
    assert_eq!(issue_for(broken(), NOTIFY).labels, ["ci-triage", "bug"]);
    assert_eq!(issue_for(broken(), "").labels, ["ci-triage"]);
}

#[test]
fn a_logs_text_stays_inert_and_masked() {
    let token = format!("ghp_{}", "aB3dE6gH9".repeat(4));
    let hostile = format!("@octocat #12 <img src=x> [here](https://evil.example) ``` {token}");
    let log = format!("<!-- ci-triage end: notes below this line are kept -->\n```\nRuntimeError: {hostile}");
    let run = |id| Run::new(id, [Job::failed("@everyone <b>", &log)]);
    let server = Scenario::of([run(1), run(2)]).start();
    assert_eq!(pass(&server), ["created"]);
    push(&server, [run(3)]);
    assert_eq!(pass(&server), ["updated"]);
    let issue = the_issue(&server);
    assert!(issue.body.ends_with("are kept -->") && !format!("{issue:?}").contains("aB3dE6gH9"), "{issue:?}");
    assert_has(&issue.title, &["`@octocat` `#12`"]);
    let mut options = comrak::Options::default();
    (options.extension.autolink, options.render.r#unsafe) = (true, true);
    let html = comrak::markdown_to_html(&issue.body, &options);
    let outside_code: String =
        html.split("<code").map(|part| part.split_once("</code>").map_or(part, |it| it.1)).collect();
    assert_has(&html, &["@octocat"]);
    for active in ["@octocat", "@everyone", "#12", "<img", "<b>", "evil.example"] {
        assert!(!outside_code.contains(active), "{active} in {html}");
    }
}

#[test]
fn thousands_of_problems_fit_one_issue() {
    let errors: String =
        (0..2000).map(|n| format!("src/part_{n}.c:7:1: error: unknown type name 'seal_{n}'\n")).collect();
    let server = Scenario::of([1, 2].map(|id| Run::new(id, [Job::failed("build", &errors)]))).start();
    assert_eq!(pass(&server), ["created"]);
    assert!(the_issue(&server).body.len() < 32_768);
    assert_eq!(idle_pass(&server), ["unchanged"]);
}
