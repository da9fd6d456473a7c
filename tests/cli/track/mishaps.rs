//! What GitHub and other people can do to a pass.

use super::*;

fn two_causes() -> Scenario {
    Scenario::of([2, 3].map(|id| Run::new(id, [failing("test", &["test_total"]), Job::broken("build")])))
}

fn freeze_lists(server: &Server) {
    server.with(|scenario| scenario.tracker.listed = Some(scenario.tracker.issues.clone()));
}

fn spoil(server: &Server, pattern: &str, fault: Fault) {
    server.with(|scenario| scenario.faults.push((pattern.to_owned(), 1, fault)));
}

#[test]
fn a_lagging_list_makes_no_second_issue_or_comment() {
    let server = broken().start();
    freeze_lists(&server);
    assert_eq!(pass(&server), ["created"]);
    assert_eq!(idle_pass(&server), ["unchanged"]);
    freeze_lists(&server);
    push(&server, [green(4)]);
    assert_eq!(pass(&server), ["closed"]);
    assert_eq!(idle_pass(&server), NOTHING);
}

#[test]
fn a_lagging_list_costs_no_note() {
    let server = tracked();
    freeze_lists(&server);
    edit(&server, |issue| issue.body += "\n\nI am on it.");
    push(&server, [red(4)]);
    assert_eq!(pass(&server), ["updated"]);
    assert_has(&the_issue(&server).body, &["I am on it."]);
}

#[test]
fn a_lost_answer_repeats_no_issue_or_comment() {
    let server = broken().fault(CREATES, 1, Fault::LoseAnswer).start();
    freeze_lists(&server);
    assert_eq!(server.sandbox().json(&TRACK)["issues"][0]["number"], 101);
    server.with(|scenario| scenario.tracker.listed = None);
    push(&server, [green(4)]);
    spoil(&server, "^PATCH ", Fault::LoseAnswer);
    spoil(&server, "^POST .*/comments$", Fault::LoseAnswer);
    assert_eq!(pass(&server), ["closed"]);
    assert_eq!((server.requests(CREATES).len(), comments(&server).len()), (1, 1));
}

#[test]
fn one_failed_write_costs_no_other_and_the_next_pass_makes_up_for_it() {
    let server = two_causes().fault(CREATES, 1, Fault::Answer(Reply::error(502, "Bad Gateway"))).start();
    let outcome = try_pass(&server);
    assert_eq!((outcome.code, changes(&outcome.json())), (2, vec!["created".to_owned(), "skipped".to_owned()]));
    assert_eq!(pass(&server), ["created", "unchanged"]);
}

#[test]
fn a_weak_token_is_told_what_it_needs_after_one_try() {
    let refusal = Fault::Answer(Reply::error(403, "Resource not accessible by integration"));
    let server = two_causes().fault("^POST ", usize::MAX, refusal).start();
    let outcome = try_pass(&server);
    assert_has(&outcome.stderr, &["`issues: write`"]);
    assert_eq!((outcome.code, server.requests(CREATES).len()), (2, 1));
}

#[test]
fn a_rivals_issue_is_closed_as_a_duplicate() {
    let server = tracked();
    server.with(|scenario| _ = scenario.tracker.add(scenario.tracker.issues[0].clone()));
    assert_eq!(pass(&server), ["closed", "unchanged"]);
    assert_eq!(issues(&server).iter().map(|it| it.closed_as.as_deref()).collect::<Vec<_>>(), [None, Some("duplicate")]);
    assert_eq!(
        (comments(&server), idle_pass(&server)),
        (vec!["Duplicate of #101".to_owned()], vec!["unchanged".to_owned()])
    );
}

#[test]
fn a_locked_issue_closes_in_silence_and_its_causes_return_opens_a_new_one() {
    let server = tracked();
    edit(&server, |issue| issue.is_locked = true);
    push(&server, [green(4)]);
    assert_eq!(pass(&server), ["closed"]);
    push(&server, [red(5), red(6)]);
    assert_eq!(pass(&server), ["created"]);
    assert_eq!((idle_pass(&server), server.requests("/comments$").len()), (vec!["unchanged".to_owned()], 0));
}

#[test]
fn a_deleted_issue_is_replaced_even_while_it_is_listed() {
    let server = tracked();
    freeze_lists(&server);
    edit(&server, |issue| issue.is_deleted = true);
    push(&server, [red(4)]);
    assert_eq!(pass(&server), ["created"]);
    assert_eq!(idle_pass(&server), ["unchanged"]);
}

#[test]
fn with_issues_switched_off_it_says_so_and_what_it_would_track() {
    let server = broken().start();
    server.with(|scenario| scenario.tracker.is_off = true);
    let outcome = try_pass(&server);
    assert_has(&outcome.stderr, &["issues are switched off"]);
    assert_eq!((outcome.code, changes(&outcome.json())), (2, vec!["skipped".to_owned()]));
    assert!(server.requests(WRITES).is_empty());
}

#[test]
fn a_strangers_copy_of_the_mark_is_neither_obeyed_nor_edited() {
    let ours = the_issue(&tracked());
    let signed = ours.body.replacen("\"lines\":", "\"by\":\"mallory\",\"lines\":", 1);
    assert_ne!(signed, ours.body);
    let copies = [
        (Some("mallory"), &signed),
        (Some("mallory"), &ours.body),
        (Some("echo[bot]"), &ours.body),
        (None, &ours.body),
    ];
    for (author, body) in copies {
        let server = broken().start();
        let (author, closed_as) = (author.map(str::to_owned), Some("not_planned".to_owned()));
        // A stranger can sign the mark, but cannot label the issue. A triager may label a plain copy.
        let labels = if *body == signed { Vec::new() } else { ours.labels.clone() };
        let copy = Issue { author, closed_as, labels, body: body.clone(), ..ours.clone() };
        server.with(|scenario| _ = scenario.tracker.add(copy.clone()));
        assert_eq!(pass(&server), ["created"]);
        assert_eq!(issues(&server)[0], copy);
    }
}

#[test]
fn the_issues_of_a_persons_token_or_an_apps_are_known_again_by_any_token() {
    for viewer in ["ann", "acme-ci[bot]"] {
        let server = broken().start();
        server.with(|scenario| scenario.tracker.viewer = Some(viewer));
        assert_eq!(pass(&server), ["created"]);
        server.with(|scenario| scenario.tracker.viewer = None);
        assert_eq!(idle_pass(&server), ["unchanged"]);
        server.with(|scenario| scenario.tracker.viewer = Some(viewer));
        edit(&server, |issue| issue.labels.clear());
        assert_eq!(idle_pass(&server), ["unchanged"]);
    }
}

#[test]
fn a_short_limit_on_creating_is_sat_out() {
    let limit = Reply::error(403, "You have exceeded a secondary rate limit").header("Retry-After", 3);
    let server = two_causes().fault(CREATES, 1, Fault::Answer(limit)).start();
    assert_eq!(pass(&server), ["created", "created"]);
}

#[test]
fn nothing_is_written_if_the_runs_or_the_issues_cannot_be_listed() {
    for pattern in ["^GET .*/actions/runs$", "^GET .*/issues$"] {
        let server = broken().fault(pattern, usize::MAX, Fault::Answer(Reply::error(502, "Bad Gateway"))).start();
        assert_eq!((try_pass(&server).code, server.requests(WRITES).len()), (2, 0), "{pattern}");
    }
}

#[test]
fn unread_failures_are_no_quiet_spell() {
    let server = Scenario::of((1..=5).map(flaked)).start();
    assert_eq!(pass(&server), ["created"]);
    push(&server, (6..40).map(|id| if id % 3 == 0 { flaked(id) } else { green(id) }));
    let refusal = Fault::Answer(Reply::error(502, "Bad Gateway"));
    server.with(|scenario| scenario.faults.push(("/runs/([6-9]|\\d\\d)/jobs$".to_owned(), usize::MAX, refusal)));
    assert_eq!(idle_pass(&server), ["unchanged"]);
}
