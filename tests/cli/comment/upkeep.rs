//! That there is one comment, ours and up to date, whatever goes wrong and whoever else writes.

use std::process::Stdio;

use serde_json::json;

use super::*;
use crate::server::{REPO, VIEWER};

const APP: &str = "acme-ci[bot]";

#[test]
fn one_comment_follows_a_forks_pull_request_from_red_to_green() {
    let server = red().start();
    assert!(comment_on(&server, RUN).stdout.starts_with("Created a comment on pull request 7: 1 to fix."));
    assert!(comment_on(&server, RUN).stdout.starts_with("No change"));
    server.with(|scenario| push(scenario, 11, vec![Job::passed("linux")]));
    comment_on(&server, 11);
    let commit = format!("[`0000011`](https://github.com/{REPO}/commit/{})", sha(11));
    assert_eq!(the_comment(&server), format!("✅ **All workflows passed** at {commit} {MARKER}"));
    assert_eq!((server.requests(POSTS).len(), server.requests(WRITES).len()), (1, 2));
}

#[test]
fn nothing_is_written_when_there_is_nothing_to_say_or_nowhere_to_say_it() {
    let with_pull = |pull| Scenario::of(red().runs).pull(pull);
    let cancelled = Run { conclusion: Some("cancelled"), ..run(RUN, "CI", [Job::ended("linux", "cancelled")]) };
    for (scenario, reason) in [
        (with_jobs([Job::passed("linux"), Job::unfinished("mac")]), "is not red"),
        (Scenario::of([cancelled]).pull(pull()), "is not red"),
        (with_pull(Pull { sha: sha(11), ..pull() }), "stale"),
        (with_pull(Pull { open: false, ..pull() }), "closed"),
        (with_pull(Pull { head_repo: "visitor/another".to_owned(), ..pull() }), "no pull request"),
    ] {
        let server = scenario.start();
        let said = comment_on(&server, RUN).stdout;
        assert!(said.contains(reason), "{said}");
        assert_eq!(server.requests(WRITES).len(), 0);
    }
}

#[test]
fn a_dry_run_prints_exactly_what_would_be_posted() {
    let server = red().start();
    let printed = server.sandbox().run(&["comment", &RUN.to_string(), "--repo", REPO, "--dry-run"]).stdout;
    assert_eq!(server.requests(WRITES).len(), 0);
    let result = server.sandbox().json(&["comment", &run_url(RUN)]);
    assert_eq!(printed, the_comment(&server) + "\n");
    assert_eq!((&result["change"], &result["pull_request"]), (&json!("created"), &json!(7)));
}

#[test]
fn a_post_is_repeated_only_once_the_list_shows_that_it_failed() {
    let failed = Fault::Answer(Reply::text(502, ""));
    std::thread::scope(|scope| {
        for (fault, posts) in [(Fault::LoseAnswer, 1), (Fault::CutBody, 1), (failed, 2)] {
            scope.spawn(move || {
                let server = red().fault(POSTS, 1, fault).start();
                comment_on(&server, RUN);
                assert_eq!((bodies(&server).len(), server.requests(POSTS).len()), (1, posts));
            });
        }
    });
}

#[test]
fn a_list_that_lags_does_not_cause_a_second_post() {
    let server = red().route("^GET .*/comments$", |_, _| Some(Reply::json(200, &json!([])))).start();
    comment_on(&server, RUN);
    assert_eq!(server.requests(POSTS).len(), 1);
}

#[test]
fn a_marker_by_anyone_else_is_left_alone() {
    let (signed, quoted) = (format!("<!-- ci-triage by {APP} -->"), format!("> {MARKER}"));
    let others = [
        ("mallory", MARKER),
        ("mallory", "<!-- ci-triage by mallory -->"),
        ("echo[bot]", MARKER),
        ("echo[bot]", &signed),
        (VIEWER, "Coverage rose"),
        (VIEWER, &quoted),
        (VIEWER, "The title <!-- ci-triage --> is too vague"),
    ];
    let server = with_comments(red(), &others);
    comment_on(&server, RUN);
    assert_eq!(bodies(&server)[..others.len()], others.map(|(_, body)| body));
    assert_eq!(server.requests(WRITES).len(), 1);
}

#[test]
fn our_comment_is_found_on_a_late_page_and_its_duplicate_is_removed() {
    let comments = [&[("reviewer", "Nice"); 250][..], &[(VIEWER, MARKER); 2]].concat();
    let server = with_comments(red(), &comments);
    comment_on(&server, RUN);
    assert_eq!(server.with(|scenario| scenario.comments.last().unwrap().id), 251);
    assert_eq!(tally(&bodies(&server)[250]), "1 to fix");
}

#[test]
fn a_comment_by_a_deleted_account_is_nobodys() {
    let ghost = json!([{ "id": 1, "user": null, "body": MARKER }, { "id": 2, "user": null, "body": null }]);
    let server = red().fault("^GET .*/comments$", 1, Fault::Answer(Reply::json(200, &ghost))).start();
    comment_on(&server, RUN);
    assert_eq!((server.requests(POSTS).len(), server.requests(WRITES).len()), (1, 1));
}

#[test]
fn a_persons_token_edits_that_persons_comment() {
    let scenario = red().route("^GET /user$", |_, _| Some(Reply::json(200, &json!({ "login": "Ada" }))));
    let server = with_comments(scenario, &[(VIEWER, MARKER), ("ada", MARKER)]);
    comment_on(&server, RUN);
    assert_eq!(bodies(&server)[0], MARKER);
    assert_eq!(tally(&bodies(&server)[1]), "1 to fix");
}

#[test]
fn an_app_that_cannot_ask_its_login_finds_its_comment_even_after_a_lost_answer() {
    let forbidden = Fault::Answer(Reply::error(403, "Resource not accessible by integration"));
    let scenario = red().fault("^GET /user$", usize::MAX, forbidden).route(POSTS, |scenario, request| {
        let payload: serde_json::Value = serde_json::from_str(&request.body).unwrap();
        let body = payload["body"].as_str().unwrap().to_owned();
        scenario.comments.push(Comment { id: 1, pull: 7, author: APP.to_owned(), body });
        Some(Reply::none())
    });
    let server = scenario.start();
    comment_on(&server, RUN);
    server.with(|scenario| push(scenario, 11, vec![Job::passed("linux")]));
    comment_on(&server, 11);
    assert_eq!(tally(&the_comment(&server)), "All workflows passed");
    assert_eq!(server.requests(POSTS).len(), 1);
}

#[test]
fn a_comment_that_is_deleted_under_us_is_created_again() {
    let scenario = red().route("^PATCH ", |scenario, _| {
        scenario.comments.clear();
        None
    });
    let server = with_comments(scenario, &[(VIEWER, MARKER)]);
    comment_on(&server, RUN);
    assert_eq!(tally(&the_comment(&server)), "1 to fix");
}

#[test]
fn a_rival_that_posts_first_leaves_one_comment_that_covers_both_workflows() {
    let mut scenario = red().route(POSTS, |scenario, _| {
        scenario.runs[1].attempts[0] = vec![Job::flaked("html")];
        scenario.comments.push(Comment { id: 1, pull: 7, author: VIEWER.to_owned(), body: MARKER.to_owned() });
        None
    });
    scenario.runs.push(run(11, "Docs", [Job::unfinished("html")]));
    assert_eq!(tally(&comment_for(scenario)), "1 to fix, 1 to retry");
}

#[test]
fn processes_that_run_at_once_leave_one_comment() {
    let mut scenario = red();
    scenario.runs.push(run(11, "Docs", [Job::flaked("html")]));
    let server = scenario.start();
    let sandboxes = [RUN, 11, RUN, 11].map(|id| (id, server.sandbox()));
    let start = |(id, sandbox): &(u64, crate::support::Sandbox)| {
        sandbox.command().args(["comment", &run_url(*id)]).stdout(Stdio::null()).spawn().unwrap()
    };
    for mut child in sandboxes.each_ref().map(start) {
        assert!(child.wait().unwrap().success());
    }
    assert_eq!(tally(&the_comment(&server)), "1 to fix, 1 to retry");
}

#[test]
fn a_push_while_the_logs_are_read_stops_the_comment() {
    let scenario = red().route("/logs$", |scenario, _| {
        scenario.pulls[0].sha = sha(11);
        None
    });
    let server = scenario.start();
    assert!(comment_on(&server, RUN).stdout.contains("stale"));
    assert_eq!(server.requests(WRITES).len(), 0);
}

#[test]
fn a_write_that_lands_after_a_push_is_put_right() {
    let scenario = red().route(POSTS, |scenario, _| {
        push(scenario, 11, vec![Job::passed("linux")]);
        None
    });
    let body = comment_for(scenario);
    assert!(body.starts_with("✅ **All workflows passed** at [`0000011`]"), "{body}");
}
