//! Reads and writes issues.
//!
//! octocrab's typed builders make each write. Its model of an issue fails on a deleted author or a new word, and an issue of
//! ours that was not read would be opened again, so answers are read leniently.

use std::ops::ControlFlow;

use http::Method;
use jiff::Timestamp;
use octocrab::issues::IssueHandler;
use octocrab::models::issues::IssueStateReason;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::{Error, GitHub, Result, Route};
use crate::model::{Issue, IssueState};

/// An account may have opened thousands of issues and pull requests.
const PAGES_BY_AUTHOR: usize = 10;

#[derive(Clone, Copy)]
pub enum IssueFilter<'a> {
    Labelled(&'a str),
    /// One page of them.
    OpenAndLabelled(&'a str),
    By(&'a str),
    /// One page, which does not come from the search index.
    Newest,
}

#[derive(Default)]
pub struct IssueList {
    pub issues: Vec<Issue>,
    /// Pull requests share their numbers with issues, and count here.
    pub highest_number: u64,
}

#[derive(Deserialize)]
struct WireIssue {
    number: u64,
    html_url: Option<String>,
    title: Option<String>,
    body: Option<String>,
    user: Option<User>,
    author_association: Option<String>,
    /// Objects, or bare names.
    labels: Option<Vec<Value>>,
    locked: Option<bool>,
    state: Option<String>,
    state_reason: Option<String>,
    closed_at: Option<Timestamp>,
    pull_request: Option<IgnoredAny>,
}

#[derive(Deserialize)]
struct User {
    login: Option<String>,
}

impl From<WireIssue> for Issue {
    fn from(wire: WireIssue) -> Self {
        Self {
            number: wire.number,
            url: wire.html_url,
            title: wire.title.unwrap_or_default(),
            body: wire.body.unwrap_or_default(),
            author: wire.user.and_then(|user| user.login),
            is_by_member: matches!(wire.author_association.as_deref(), Some("OWNER" | "MEMBER" | "COLLABORATOR")),
            labels: wire
                .labels
                .iter()
                .flatten()
                .filter_map(|it| it.get("name").unwrap_or(it).as_str())
                .map(str::to_owned)
                .collect(),
            is_locked: wire.locked.unwrap_or_default(),
            state: match (wire.state.as_deref(), wire.state_reason.as_deref()) {
                (Some("closed"), Some("not_planned")) => IssueState::NotPlanned,
                (Some("closed"), Some("duplicate")) => IssueState::Duplicate,
                (Some("closed"), _) => IssueState::Completed,
                _ => IssueState::Open,
            },
            closed_at: wire.closed_at,
        }
    }
}

impl GitHub {
    /// An empty list does not tell.
    pub fn has_issues(&self, repo: &str) -> Result<bool> {
        #[derive(Deserialize)]
        struct Repository {
            has_issues: Option<bool>,
        }
        Ok(self.get::<Repository>(&Route::repo(repo, ""))?.has_issues != Some(false))
    }

    /// The newest come first.
    pub fn issues(&self, repo: &str, filter: IssueFilter) -> Result<IssueList> {
        let of_state = |state| Route::repo(repo, "issues").query("state", state);
        let (route, mut pages) = match filter {
            IssueFilter::Labelled(label) => (of_state("all").query("labels", label), usize::MAX),
            IssueFilter::OpenAndLabelled(label) => (of_state("open").query("labels", label), 1),
            IssueFilter::By(login) => (of_state("all").query("creator", login), PAGES_BY_AUTHOR),
            IssueFilter::Newest => (of_state("all"), 1),
        };
        let mut list = IssueList::default();
        let take = |page: Vec<WireIssue>| {
            list.highest_number = page.iter().map(|it| it.number).fold(list.highest_number, u64::max);
            list.issues.extend(page.into_iter().filter(|it| it.pull_request.is_none()).map(Issue::from));
            pages -= 1;
            if pages == 0 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        self.runtime.block_on(self.client.pages(&route, take))?;
        Ok(list)
    }

    /// An issue as it is now. `None` if the number is a pull request's, or the issue was deleted or moved elsewhere.
    pub fn issue(&self, repo: &str, number: u64) -> Result<Option<Issue>> {
        let own_page = format!("/{repo}/issues/{number}").to_lowercase();
        let is_here = |it: &WireIssue| it.html_url.as_ref().is_none_or(|url| url.to_lowercase().ends_with(&own_page));
        match self.get::<WireIssue>(&one(repo, number).fresh()) {
            Ok(found) => Ok((found.pull_request.is_none() && is_here(&found)).then(|| found.into())),
            Err(Error::Gone) => Ok(None),
            Err(error) => Err(error),
        }
    }

    pub fn create_issue(&self, repo: &str, title: &str, body: &str, labels: Vec<String>) -> Result<Issue> {
        let request = self.built(repo, |issues| json!(issues.create(title).body(body).labels(labels)))?;
        Ok(self.write::<WireIssue>(Method::POST, &Route::repo(repo, "issues"), Some(request))?.into())
    }

    /// The title, labels and assignees are never sent, so they stay as people have set them.
    pub fn edit_issue(&self, repo: &str, number: u64, body: &str, state: Option<IssueState>) -> Result<()> {
        use octocrab::models::IssueState::{Closed, Open};
        let request = self.built(repo, |issues| {
            let edit = issues.update(number).body(body);
            json!(match state {
                None => edit,
                Some(IssueState::Open) => edit.state(Open).state_reason(IssueStateReason::Reopened),
                Some(IssueState::Completed) => edit.state(Closed).state_reason(IssueStateReason::Completed),
                Some(IssueState::NotPlanned) => edit.state(Closed).state_reason(IssueStateReason::NotPlanned),
                Some(IssueState::Duplicate) => edit.state(Closed).state_reason(IssueStateReason::Duplicate),
            })
        })?;
        self.write::<IgnoredAny>(Method::PATCH, &one(repo, number), Some(request)).map(drop)
    }

    /// Makes the label, unless the repository has it.
    pub fn ensure_label(&self, repo: &str, name: &str, colour: &str, description: &str) -> Result<()> {
        match self.get::<IgnoredAny>(&Route::repo(repo, format!("labels/{name}"))) {
            Err(Error::NotFound { .. }) => {
                let label = json!({ "name": name, "color": colour, "description": description });
                self.write::<IgnoredAny>(Method::POST, &Route::repo(repo, "labels"), Some(label)).map(drop)
            }
            found => found.map(drop),
        }
    }

    /// The account that wrote a commit, if GitHub can tell. The name in a commit is anyone's to choose.
    pub fn commit_account(&self, repo: &str, commit: &str) -> Result<Option<String>> {
        #[derive(Deserialize)]
        struct Commit {
            author: Option<User>,
        }
        Ok(self.get::<Commit>(&Route::repo(repo, format!("commits/{commit}")))?.author.and_then(|user| user.login))
    }

    fn built(&self, repo: &str, build: impl FnOnce(IssueHandler) -> Value) -> Result<Value> {
        let (_inside, (owner, name)) = (self.runtime.enter(), repo.split_once('/').unwrap_or_default());
        Ok(build(self.client.octocrab()?.issues(owner, name)))
    }
}

fn one(repo: &str, number: u64) -> Route {
    Route::repo(repo, format!("issues/{number}"))
}
