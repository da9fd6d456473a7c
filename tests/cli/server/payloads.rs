//! The scenario's parts as GitHub's JSON. Attempts count from 1.

use std::hash::{DefaultHasher, Hash, Hasher};

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use super::{Check, Comment, Job, Pull, REPO, Run, job_id, run_url};

pub fn is_red(job: &Job) -> bool {
    matches!(job.conclusion, Some("failure" | "cancelled" | "timed_out"))
}

pub fn conclusion(run: &Run, attempt: usize) -> Option<&'static str> {
    let jobs = &run.attempts[attempt - 1];
    let of_jobs = if jobs.is_empty() || jobs.iter().any(is_red) { "failure" } else { "success" };
    jobs.iter().all(|job| job.conclusion.is_some()).then_some(run.conclusion.unwrap_or(of_jobs))
}

pub fn status(conclusion: Option<&str>) -> &'static str {
    if conclusion.is_some() { "completed" } else { "in_progress" }
}

pub fn workflow_id(run: &Run) -> u64 {
    let mut hasher = DefaultHasher::new();
    run.workflow.hash(&mut hasher);
    hasher.finish() % 1_000_000 + 1
}

fn started_at(run: &Run, attempt: usize) -> Timestamp {
    run.created_at + SignedDuration::from_secs(10 * (attempt as i64 - 1))
}

pub fn run(run: &Run, attempt: usize) -> Value {
    let conclusion = conclusion(run, attempt);
    let is_waiting = run.attempts[attempt - 1].iter().any(|job| job.overrides["status"] == "waiting");
    let status = if is_waiting { "waiting" } else { status(conclusion) };
    let payload = json!({
        "id": run.id, "run_number": run.id, "run_attempt": attempt, "html_url": run_url(run.id),
        "name": run.workflow, "path": run.path(), "workflow_id": workflow_id(run), "event": run.event,
        "status": status, "conclusion": conclusion, "head_branch": run.branch, "head_sha": run.sha,
        "created_at": run.created_at, "run_started_at": started_at(run, attempt), "pull_requests": [],
        "check_suite_id": run.id,
        "repository": { "full_name": REPO }, "head_repository": { "full_name": run.head_repo },
    });
    overlay(payload, &run.overrides)
}

pub fn job(run: &Run, attempt: usize, index: usize) -> Value {
    let (job, id) = (&run.attempts[attempt - 1][index], job_id(run.id, attempt, index));
    let start = started_at(run, job.ran_in.unwrap_or(attempt)) + SignedDuration::from_secs(1);
    let step = |(name, conclusion): &_| json!({ "name": name, "status": "completed", "conclusion": conclusion });
    let payload = json!({
        "id": id, "run_id": run.id, "run_attempt": attempt, "name": job.name,
        "status": status(job.conclusion), "conclusion": job.conclusion,
        "html_url": format!("{}/job/{id}", run_url(run.id)), "steps": job.steps.iter().map(step).collect::<Value>(),
        "started_at": start, "completed_at": job.conclusion.map(|_| start + SignedDuration::from_secs(job.seconds)),
    });
    overlay(payload, &job.overrides)
}

pub fn annotation(message: &String) -> Value {
    json!({ "annotation_level": "failure", "path": ".github", "start_line": 1, "title": null, "message": message })
}

/// With the fields of both a check run and a status.
pub fn check((id, check): (usize, &Check)) -> Value {
    let (conclusion, link) =
        (Some(check.state).filter(|state| *state != "pending"), "https://quality.example/report/1");
    json!({
        "id": id, "name": check.name, "status": status(conclusion), "conclusion": conclusion, "details_url": link,
        "html_url": format!("https://github.com/{REPO}/runs/{id}"), "app": { "slug": check.app, "name": check.app },
        "output": { "title": check.title, "summary": null, "annotations_count": check.annotations.len() },
        "context": check.name, "state": check.state, "description": check.title, "target_url": link,
    })
}

/// A job as the list of check runs has it.
pub fn job_as_check(run: &Run, index: usize) -> Value {
    let attempt = run.attempts.len();
    let output = json!({ "annotations_count": run.attempts[attempt - 1][index].annotations.len() });
    overlay(job(run, attempt, index), &json!({ "app": { "slug": "github-actions", "id": 15368 }, "output": output }))
}

pub fn pull(pull: &Pull) -> Value {
    json!({
        "number": pull.number, "title": pull.title, "state": if pull.open { "open" } else { "closed" },
        "html_url": format!("https://github.com/{REPO}/pull/{}", pull.number), "created_at": pull.opened_at,
        "head": { "ref": pull.branch, "sha": pull.sha, "repo": { "full_name": pull.head_repo } },
        "base": { "ref": pull.base, "sha": pull.base_sha, "repo": { "full_name": REPO } },
    })
}

/// Only a pull request that is asked for alone says whether it merges.
pub fn single_pull(it: &Pull) -> Value {
    let state = if it.has_conflict { "dirty" } else { "clean" };
    overlay(pull(it), &json!({ "mergeable": !it.has_conflict, "mergeable_state": state }))
}

pub fn comment(comment: &Comment) -> Value {
    let kind = if comment.author.ends_with("[bot]") { "Bot" } else { "User" };
    json!({
        "id": comment.id, "body": comment.body, "user": { "login": comment.author, "type": kind },
        "html_url": format!("https://github.com/{REPO}/pull/{}#issuecomment-{}", comment.pull, comment.id),
    })
}

fn overlay(mut payload: Value, overrides: &Value) -> Value {
    for (key, value) in overrides.as_object().into_iter().flatten() {
        payload[key] = value.clone();
    }
    payload
}
