//! The comment and the digest link a known cause to its issue.

use super::*;
use crate::server::{Pull, run_url};

const PAGE: &str = "https://github.com/acme/widgets/issues/101";

fn comment_with(server: &Server, test: &str) -> String {
    let pull = Pull { base_sha: sha(3), ..Pull::new(7, &sha(20)) };
    server.with(|scenario| {
        scenario.runs.retain(|run| run.id != 20);
        scenario.runs.push(Run::new(20, [failing("test", &[test])]).of_pull(&pull));
        scenario.pulls = vec![pull];
    });
    let outcome = server.sandbox().run(&["comment", &run_url(20), "--dry-run"]);
    assert_eq!(outcome.code, 0, "{}", outcome.stderr);
    outcome.stdout
}

#[test]
fn the_comment_links_a_cause_that_has_an_open_issue_of_ours() {
    let server = tracked();
    assert_has(&comment_with(&server, "test_total"), &[&format!("**Tracked in:** [issue 101]({PAGE})")]);
    assert!(!comment_with(&server, "test_other").contains(PAGE));
    edit(&server, |issue| issue.author = Some("mallory".into()));
    assert!(!comment_with(&server, "test_total").contains(PAGE));
}

#[test]
fn the_comment_links_a_flaky_test() {
    let server = Scenario::of([flaked(1), flaked(2), green(3)]).start();
    assert_eq!(pass(&server), ["created"]);
    assert_has(&comment_with(&server, "test_pay"), &["flaky", PAGE]);
}

#[test]
fn the_digest_links_it_and_does_without_if_issues_are_refused() {
    let server = tracked();
    let digest = |format| server.sandbox().run(&["digest", "--repo", REPO, "--format", format]);
    for format in ["text", "markdown", "html", "slack", "json"] {
        assert_has(&digest(format).stdout, &[PAGE]);
    }
    let refusal = Fault::Answer(Reply::error(403, "Resource not accessible by integration"));
    server.with(|scenario| scenario.faults.push(("/issues$".to_owned(), usize::MAX, refusal)));
    let without = digest("json").json();
    assert_eq!((&without["problems"][0]["tracked_in"], &without["gaps"]), (&Value::Null, &json!([])));
}
