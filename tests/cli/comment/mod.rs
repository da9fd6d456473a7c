//! The pull request comment, against a GitHub on loopback: what it says, and that there is only ever one.

mod content;
mod packages;
mod upkeep;

use crate::server::{Comment, Fault, Job, Pull, Reply, Run, Scenario, Server, run_url, sha};
use crate::support::Outcome;

const MARKER: &str = "<!-- ci-triage -->";
const POSTS: &str = "^POST .*/comments$";
const WRITES: &str = "^(POST|PATCH|DELETE) ";
/// The run of the pull request that tests name.
const RUN: u64 = 10;

fn pull() -> Pull {
    Pull::new(7, &sha(RUN)).by_fork()
}

fn run(id: u64, workflow: &str, jobs: impl IntoIterator<Item = Job>) -> Run {
    Run::new(id, jobs).workflow(workflow).of_pull(&pull())
}

fn with_jobs(jobs: impl IntoIterator<Item = Job>) -> Scenario {
    Scenario::of([run(RUN, "CI", jobs)]).pull(pull())
}

fn red() -> Scenario {
    with_jobs([Job::broken("linux"), Job::passed("docs")])
}

fn with_comments(scenario: Scenario, comments: &[(&str, &str)]) -> Server {
    let server = scenario.start();
    let comment = |(id, &(author, body)): (u64, &(&str, &str))| Comment {
        id,
        pull: 7,
        author: author.to_owned(),
        body: body.to_owned(),
    };
    server.with(|scenario| scenario.comments = (1..).zip(comments).map(comment).collect());
    server
}

fn refuse(pattern: &str, message: &str) -> Server {
    red().fault(pattern, usize::MAX, Fault::Answer(Reply::error(403, message))).start()
}

#[track_caller]
fn comment_on(server: &Server, run: u64) -> Outcome {
    let outcome = server.sandbox().run(&["comment", &run_url(run)]);
    assert_eq!(outcome.code, 0, "{}", outcome.stderr);
    outcome
}

fn bodies(server: &Server) -> Vec<String> {
    server.with(|scenario| scenario.comments.iter().map(|comment| comment.body.clone()).collect())
}

#[track_caller]
fn the_comment(server: &Server) -> String {
    let [body] = bodies(server).try_into().unwrap();
    body
}

#[track_caller]
fn comment_for(scenario: Scenario) -> String {
    let server = scenario.start();
    comment_on(&server, RUN);
    the_comment(&server)
}

/// The bold words of the first line.
fn tally(body: &str) -> &str {
    body.split("**").nth(1).unwrap()
}

/// Moves the pull request to a new commit, with one run of the same number.
fn push(scenario: &mut Scenario, id: u64, jobs: Vec<Job>) {
    scenario.pulls[0].sha = sha(id);
    scenario.runs.push(Run::new(id, jobs).of_pull(&scenario.pulls[0]));
}
