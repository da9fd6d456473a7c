//! Issues and labels. Their comments are served as a pull request's are.

use jiff::Timestamp;
use serde_json::{Value, json};

use super::{REPO, Reply, Request, Scenario, VIEWER, api};

#[derive(Default)]
pub struct Tracker {
    pub issues: Vec<Issue>,
    /// What the lists show while they lag.
    pub listed: Option<Vec<Issue>>,
    pub labels: Vec<String>,
    pub is_off: bool,
    /// Whom the token's issues are by, if not a workflow's token. GitHub tells only a person their login.
    pub viewer: Option<&'static str>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Issue {
    pub number: u64,
    pub title: String,
    pub body: String,
    /// `None` for a deleted account.
    pub author: Option<String>,
    pub labels: Vec<String>,
    /// `None` while it is open.
    pub closed_as: Option<String>,
    pub closed_at: Option<Timestamp>,
    pub is_locked: bool,
    pub is_deleted: bool,
}

impl Tracker {
    /// Gives the issue the next number. Pull requests take those under 100.
    pub fn add(&mut self, issue: Issue) -> &Issue {
        self.issues.push(Issue { number: self.issues.last().map_or(101, |last| last.number + 1), ..issue });
        &self.issues[self.issues.len() - 1]
    }
}

/// `None` leaves the request to the other routes.
pub fn serve(scenario: &mut Scenario, request: &Request) -> Option<Reply> {
    let tracker = &mut scenario.tracker;
    if request.url.path() == "/user" {
        return Some(Reply::json(200, &json!({ "login": tracker.viewer.filter(|it| !it.ends_with("[bot]"))? })));
    }
    let path: Vec<&str> = request.url.path().strip_prefix("/repos/")?.strip_prefix(REPO)?.split('/').skip(1).collect();
    let sent: Value = serde_json::from_str(&request.body).unwrap_or_default();
    let text = |key: &str| sent[key].as_str().map(str::to_owned);
    if text("title").is_some_and(|it| it.chars().count() > 256)
        || text("body").is_some_and(|it| it.chars().count() > 65_536)
    {
        return Some(Reply::error(422, "Validation Failed"));
    }
    Some(match (request.method.as_str(), &path[..]) {
        ("GET", ["issues"]) => list(scenario, request),
        ("POST", ["issues"]) if tracker.is_off => Reply::error(410, "Issues has been disabled in this repository."),
        ("POST", ["issues"]) => {
            let (title, body, author) =
                (text("title")?, text("body")?, Some(tracker.viewer.unwrap_or(VIEWER).to_owned()));
            let labels = serde_json::from_value(sent["labels"].clone()).unwrap_or_default();
            Reply::json(201, &payload(tracker.add(Issue { title, body, author, labels, ..Issue::default() })))
        }
        ("GET", ["labels", name]) => Reply::json(200, &json!({ "name": tracker.labels.iter().find(|it| it == name)? })),
        ("POST", ["labels"]) => {
            tracker.labels.extend(text("name"));
            Reply::json(201, &sent)
        }
        (method, ["issues", number, rest @ ..]) => {
            let issue = tracker.issues.iter_mut().find(|issue| issue.number.to_string() == *number)?;
            match (method, rest) {
                _ if issue.is_deleted => Reply::error(410, "This issue was deleted"),
                ("POST", ["comments"]) if issue.is_locked => {
                    Reply::error(403, "Unable to create comment because issue is locked.")
                }
                ("GET", []) => Reply::json(200, &payload(issue)),
                ("PATCH", []) => {
                    edit(issue, &sent);
                    Reply::json(200, &payload(issue))
                }
                _ => return None,
            }
        }
        _ => return None,
    })
}

fn edit(issue: &mut Issue, sent: &Value) {
    let text = |key: &str| sent[key].as_str().map(str::to_owned);
    issue.title = text("title").unwrap_or(issue.title.clone());
    issue.body = text("body").unwrap_or(issue.body.clone());
    issue.labels = serde_json::from_value(sent["labels"].clone()).unwrap_or(issue.labels.clone());
    match sent["state"].as_str() {
        Some("closed") => (issue.closed_as, issue.closed_at) = (text("state_reason"), Some(Timestamp::now())),
        Some(_) => (issue.closed_as, issue.closed_at) = (None, None),
        None => {}
    }
}

fn list(scenario: &Scenario, request: &Request) -> Reply {
    let is_wanted = |issue: &&Issue| {
        !issue.is_deleted
            && (issue.closed_as.is_none() || request.query("state").as_deref() == Some("all"))
            && request.query("labels").is_none_or(|label| issue.labels.contains(&label))
            && request.query("creator").is_none_or(|login| issue.author == Some(login))
    };
    let issues = scenario.tracker.listed.as_ref().unwrap_or(&scenario.tracker.issues);
    let mut items: Vec<Value> = issues.iter().rev().filter(is_wanted).map(payload).collect();
    if request.query("labels").is_none() && request.query("creator").is_none() {
        items.push(json!({ "number": 100, "title": "A change", "state": "open", "pull_request": {} }));
    }
    api::page(scenario, request, &items, None)
}

fn payload(issue: &Issue) -> Value {
    json!({
        "number": issue.number, "title": issue.title, "body": issue.body, "locked": issue.is_locked,
        "html_url": format!("https://github.com/{REPO}/issues/{}", issue.number),
        "user": issue.author.as_ref().map(|login| json!({ "login": login })), "author_association": "NONE",
        "labels": issue.labels.iter().map(|name| json!({ "name": name })).collect::<Value>(),
        "state": if issue.closed_as.is_some() { "closed" } else { "open" },
        "state_reason": issue.closed_as, "closed_at": issue.closed_at,
    })
}
