//! The endpoints. `None` from any of them is a 404.

use std::cmp::Reverse;

use jiff::Timestamp;
use serde_json::{Value, json};

use super::{Comment, Job, REPO, Reply, Request, Run, Scenario, TOKEN, VIEWER, issues, job_id, payloads};

const SEARCH_CAP: usize = 1000;
/// The check suite that holds every other app's checks. It is older than those of the runs.
const SUITE_OF_APPS: &str = "0";
const COMMENT_LIMIT: usize = 65_536;

pub fn serve(scenario: &mut Scenario, request: &Request) -> Reply {
    let reply = match request.headers.get("authorization") {
        Some(_) if request.on_storage => Some(Reply::text(403, "<Error>AuthenticationFailed</Error>")),
        None if request.on_storage => blob(scenario, request),
        Some(given) if !given.ends_with(TOKEN) => Some(Reply::error(401, "Bad credentials")),
        None if request.method != "GET" => Some(Reply::error(401, "Requires authentication")),
        _ => issues::serve(scenario, request).or_else(|| route(scenario, request)),
    };
    reply.unwrap_or_else(|| Reply::error(404, "Not Found"))
}

fn route(scenario: &mut Scenario, request: &Request) -> Option<Reply> {
    let path = request.url.path().trim_start_matches("/api/v3").strip_prefix("/repos/")?.strip_prefix(REPO)?;
    let path: Vec<&str> = path.split('/').skip(1).collect();
    if request.method == "GET" { read(scenario, request, &path) } else { write(scenario, request, &path) }
}

fn read(scenario: &Scenario, request: &Request, path: &[&str]) -> Option<Reply> {
    let ok = |payload: Value| Reply::json(200, &payload);
    let listed = |items: Vec<Value>| page(scenario, request, &items, None);
    let pulls = scenario.pulls.iter();
    Some(match *path {
        [] => ok(json!({ "full_name": REPO, "default_branch": "main", "has_issues": !scenario.tracker.is_off })),
        ["actions", "runs"] => list_runs(scenario, request, None),
        ["actions", "workflows", workflow, "runs"] => list_runs(scenario, request, Some(workflow)),
        ["actions", "runs", id, ref rest @ ..] => read_run(scenario, request, find_run(scenario, id)?, rest)?,
        ["actions", "jobs", id] => find_job(scenario, id).map(|(run, n, index)| ok(payloads::job(run, n, index)))?,
        ["actions", "jobs", _, "logs"] if !request.has_token() => Reply::error(403, "Must have admin rights."),
        ["actions", "jobs", id, "logs"] if find_job(scenario, id)?.0.logs_expired => Reply::error(410, "Server Error"),
        ["actions", "jobs", id, "logs"] => {
            Reply::text(302, "").header("Location", format!("{}/blobs/{id}?sig=signed", scenario.storage_url))
        }
        ["actions", "workflows"] => {
            let workflow = |run: &Run| json!({ "id": payloads::workflow_id(run), "name": run.workflow });
            ok(json!({ "workflows": scenario.runs.iter().map(workflow).collect::<Value>() }))
        }
        ["commits", sha, kind @ ("check-runs" | "status")] => list_checks(scenario, request, sha, kind == "status"),
        ["rules", "branches", ..] => listed(scenario.rules.clone()),
        ["commits", sha, "check-suites"] => {
            let runs = scenario.runs.iter().filter(|run| run.sha == sha);
            let suites = runs.map(|run| json!({ "id": run.id, "app": { "slug": "github-actions" } }));
            let suites: Vec<Value> = suites.chain([json!({ "id": 0, "app": { "slug": "quality" } })]).collect();
            page(scenario, request, &suites, Some(("check_suites", suites.len())))
        }
        ["check-suites", SUITE_OF_APPS, "check-runs"] => {
            let checks = scenario.checks.iter().enumerate().filter(|(_, it)| it.app.is_some());
            page(scenario, request, &checks.map(payloads::check).collect::<Vec<_>>(), Some(("check_runs", 0)))
        }
        ["check-suites", id, "check-runs"] => page(
            scenario,
            request,
            &jobs_as_checks(find_run(scenario, id)?).collect::<Vec<_>>(),
            Some(("check_runs", 0)),
        ),
        ["check-runs", id, "annotations"] => {
            let of_check = || Some(&scenario.checks.get(id.parse::<usize>().ok()?)?.annotations);
            listed(
                job(scenario, id)
                    .map(|job| &job.annotations)
                    .or_else(of_check)?
                    .iter()
                    .map(payloads::annotation)
                    .collect(),
            )
        }
        ["pulls"] => list_pulls(scenario, request),
        ["pulls", number] => {
            ok(pulls.map(payloads::single_pull).find(|pull| pull["number"].as_u64() == number.parse().ok())?)
        }
        ["pulls", _, "files"] => listed(Vec::new()),
        ["commits", sha, "pulls"] => {
            listed(pulls.filter(|pull| pull.sha == sha && pull.head_repo == REPO).map(payloads::pull).collect())
        }
        ["commits", ref name @ ..] => ok(json!({ "sha": resolve(scenario, &name.join("/"))? })),
        ["issues", number, "comments"] => {
            let comments = scenario.comments.iter().filter(|comment| comment.pull.to_string() == number);
            listed(comments.map(payloads::comment).collect())
        }
        ["contents", ref file @ ..] => {
            let at_ref = scenario.files_at.get(&(request.query("ref").unwrap_or("main".to_owned()), file.join("/")));
            Reply::text(200, at_ref.or(scenario.files.get(&file.join("/")))?)
        }
        _ => return None,
    })
}

fn write(scenario: &mut Scenario, request: &Request, path: &[&str]) -> Option<Reply> {
    let payload: Value = serde_json::from_str(&request.body).unwrap_or_default();
    let body = payload["body"].as_str().unwrap_or_default().to_owned();
    if body.chars().count() > COMMENT_LIMIT {
        return Some(Reply::error(422, "Body is too long (maximum is 65536 characters)"));
    }
    let place = |id: &str| scenario.comments.iter().position(|comment| comment.id.to_string() == id);
    Some(match (request.method.as_str(), path) {
        ("POST", ["actions", "runs", id, "rerun-failed-jobs"]) => {
            rerun(scenario, find_run(scenario, id)?.id, |_, job| payloads::is_red(job))
        }
        ("POST", ["actions", "jobs", id, "rerun"]) => match find_job(scenario, id)? {
            (run, n, _) if n < run.attempts.len() => {
                Reply::error(403, "Only jobs from the current attempt can be re-run")
            }
            (run, _, chosen) => rerun(scenario, run.id, |index, _| index == chosen),
        },
        ("POST", ["issues", number, "comments"]) => {
            let id = 1000 + scenario.journal.len() as u64;
            scenario.comments.push(Comment { id, pull: number.parse().ok()?, author: VIEWER.to_owned(), body });
            Reply::json(201, &payloads::comment(scenario.comments.last()?))
        }
        ("PATCH", ["issues", "comments", id]) => {
            let index = place(id)?;
            scenario.comments[index].body = body;
            Reply::json(200, &payloads::comment(&scenario.comments[index]))
        }
        ("DELETE", ["issues", "comments", id]) => {
            scenario.comments.remove(place(id)?);
            Reply::text(204, "")
        }
        _ => return None,
    })
}

/// The commit that a branch, or the start of an id, names.
fn resolve<'a>(scenario: &'a Scenario, name: &str) -> Option<&'a String> {
    let on_branch = scenario.runs.iter().filter(|run| run.branch == name && run.head_repo == REPO);
    let newest = on_branch.max_by_key(|run| (run.event == "push", run.created_at, run.id));
    let run = newest.or_else(|| scenario.runs.iter().find(|run| run.sha.starts_with(name)));
    scenario.heads.get(name).or(run.map(|run| &run.sha))
}

fn jobs_as_checks(run: &Run) -> impl Iterator<Item = Value> {
    (0..run.attempts.last().unwrap().len()).map(|index| payloads::job_as_check(run, index))
}

fn list_checks(scenario: &Scenario, request: &Request, sha: &str, statuses: bool) -> Reply {
    let checks = scenario.checks.iter().enumerate().filter(|(_, it)| it.sha == sha && it.app.is_none() == statuses);
    let runs: Vec<&Run> = scenario.runs.iter().filter(|run| run.sha == sha && !statuses).collect();
    let checks = checks.filter(|_| runs.len() < SEARCH_CAP);
    let jobs = runs.iter().rev().take(SEARCH_CAP).flat_map(|run| jobs_as_checks(run));
    let items: Vec<Value> = checks.map(payloads::check).chain(jobs).collect();
    page(scenario, request, &items, Some((if statuses { "statuses" } else { "check_runs" }, items.len())))
}

fn blob(scenario: &Scenario, request: &Request) -> Option<Reply> {
    Some(Reply::text(200, job(scenario, request.url.path().strip_prefix("/blobs/")?)?.log.as_ref()?))
}

fn find_run<'a>(scenario: &'a Scenario, id: &str) -> Option<&'a Run> {
    scenario.runs.iter().find(|run| id.parse() == Ok(run.id))
}

/// A job's run, attempt and place in that attempt.
fn find_job<'a>(scenario: &'a Scenario, id: &str) -> Option<(&'a Run, usize, usize)> {
    let id: u64 = id.parse().ok()?;
    scenario.runs.iter().find_map(|run| {
        (1..).zip(&run.attempts).find_map(|(attempt, jobs)| {
            let index = usize::try_from(id.checked_sub(job_id(run.id, attempt, 0))?).ok()?;
            (index < jobs.len()).then_some((run, attempt, index))
        })
    })
}

fn job<'a>(scenario: &'a Scenario, id: &str) -> Option<&'a Job> {
    find_job(scenario, id).map(|(run, attempt, index)| &run.attempts[attempt - 1][index])
}

fn read_run(scenario: &Scenario, request: &Request, run: &Run, path: &[&str]) -> Option<Reply> {
    let latest = run.attempts.len();
    let (attempt, rest) = match *path {
        ["attempts", number, ref rest @ ..] => (number.parse().ok().filter(|n| (1..=latest).contains(n))?, rest),
        _ => (latest, path),
    };
    let first = if request.query("filter").as_deref() == Some("all") { 1 } else { attempt };
    let jobs = (first..=attempt).flat_map(|n| (0..run.attempts[n - 1].len()).map(move |at| payloads::job(run, n, at)));
    match rest {
        [] => Some(Reply::json(200, &payloads::run(run, attempt))),
        ["jobs"] => {
            let jobs: Vec<Value> = jobs.collect();
            Some(page(scenario, request, &jobs, Some(("jobs", jobs.len()))))
        }
        _ => None,
    }
}

fn list_runs(scenario: &Scenario, request: &Request, workflow: Option<&str>) -> Reply {
    let filters: Vec<_> = ["branch", "event", "head_sha", "status", "created"]
        .into_iter()
        .filter_map(|key| Some((key, request.query(key)?)))
        .collect();
    let is_of = |run: &Run, name: &str| payloads::workflow_id(run).to_string() == name || run.path().ends_with(name);
    let mut runs: Vec<&Run> = scenario.runs.iter().filter(|run| workflow.is_none_or(|name| is_of(run, name))).collect();
    runs.retain(|run| filters.iter().all(|(key, value)| passes(run, key, value)));
    runs.retain(|run| request.query("branch").and(scenario.indexed_up_to).is_none_or(|last| run.id <= last));
    runs.sort_by_key(|run| Reverse((run.created_at, run.id)));
    let cap = if filters.is_empty() { usize::MAX } else { SEARCH_CAP };
    let items: Vec<Value> = runs.iter().take(cap).map(|run| payloads::run(run, run.attempts.len())).collect();
    page(scenario, request, &items, Some(("workflow_runs", runs.len())))
}

fn passes(run: &Run, key: &str, value: &str) -> bool {
    let conclusion = payloads::conclusion(run, run.attempts.len());
    let time = |text: &str| text.parse::<Timestamp>().unwrap();
    match (key, value.split_once("..")) {
        ("branch", _) => run.branch == value,
        ("event", _) => run.event == value,
        ("head_sha", _) => run.sha == value,
        ("status", _) => payloads::status(conclusion) == value || conclusion == Some(value),
        (_, Some((from, to))) => (time(from)..=time(to)).contains(&run.created_at),
        _ if value.starts_with(">=") => run.created_at >= time(&value[2..]),
        _ => run.created_at <= time(value.strip_prefix("<=").unwrap()),
    }
}

fn list_pulls(scenario: &Scenario, request: &Request) -> Reply {
    let pulls = scenario.pulls.iter().filter(|pull| {
        let head = format!("{}:{}", pull.head_repo.split('/').next().unwrap(), pull.branch);
        let in_state = pull.open || request.query("state").as_deref() == Some("all");
        in_state && request.query("head").is_none_or(|asked| asked == head)
    });
    page(scenario, request, &pulls.map(payloads::pull).collect::<Vec<_>>(), None)
}

fn rerun(scenario: &mut Scenario, id: u64, chosen: impl Fn(usize, &Job) -> bool) -> Reply {
    let run = scenario.runs.iter_mut().find(|run| run.id == id).unwrap();
    if payloads::conclusion(run, run.attempts.len()).is_none() {
        return Reply::error(403, "This workflow is already running");
    }
    let jobs = run.attempts.last().unwrap().iter().enumerate().filter(|(index, job)| chosen(*index, job));
    let queued: Vec<Job> = jobs.map(|(_, job)| Job::unfinished(&job.name)).collect();
    if queued.is_empty() {
        return Reply::error(403, "This workflow run cannot be retried");
    }
    *run = run.clone().rerun(queued);
    Reply::json(201, &json!({}))
}

/// One page of a list: a bare array, or one under a key beside its total.
pub fn page(scenario: &Scenario, request: &Request, items: &[Value], wrap: Option<(&str, usize)>) -> Reply {
    let asked = |key, default| request.query(key).map_or(default, |number| number.parse().unwrap());
    let (size, number) = (asked("per_page", 30).min(scenario.max_per_page.unwrap_or(100)), asked("page", 1));
    let shown: Value = items.iter().skip((number - 1) * size).take(size).cloned().collect();
    let reply = match wrap {
        Some((key, total)) => Reply::json(200, &json!({ "total_count": total, key: shown })),
        None => Reply::json(200, &shown),
    };
    if number * size >= items.len() {
        return reply;
    }
    let mut next = request.url.clone();
    let others = request.url.query_pairs().filter(|(key, _)| key != "page");
    next.query_pairs_mut().clear().extend_pairs(others).append_pair("page", &(number + 1).to_string());
    reply.header("Link", format!("<{next}>; rel=\"next\""))
}
