//! Finds our issues, though GitHub's lists lag and people change labels.

use std::cell::LazyCell;
use std::collections::HashSet;

use super::edit::Edit;
use crate::app::session::Session;
use crate::decide::comment::upkeep::ACTIONS_LOGIN;
use crate::decide::track::{self, LABEL, Own};
use crate::github::{Error, GitHub, IssueFilter, IssueList, Result};
use crate::model::{Action, Issue, IssueChange, Problem, RefName};

/// A discussion takes a number too, and answers 404. After this many in a row, there is taken to be no newer issue.
const MOST_MISSES: usize = 3;
const MOST_PROBED: usize = 50;

/// Our issues of one branch.
pub struct Shelf<'a> {
    github: &'a GitHub,
    pub repo: &'a str,
    branch: &'a RefName,
    login: Option<String>,
    /// Oldest first.
    pub issues: Vec<Own>,
    highest_number: u64,
    /// The issues that were read by their numbers, which gives them as they are now.
    current: HashSet<u64>,
    has_probed: bool,
}

impl<'a> Shelf<'a> {
    pub fn new(github: &'a GitHub, repo: &'a str, branch: &'a RefName) -> Self {
        let (login, issues, highest_number, current, has_probed) = Default::default();
        Self { github, repo, branch, login, issues, highest_number, current, has_probed }
    }

    /// The token's, where GitHub tells it.
    pub fn login(&self) -> Option<String> {
        self.login.clone()
    }

    pub fn fill(&mut self) -> Result<()> {
        self.login = self.github.login()?;
        let by_author =
            match self.github.issues(self.repo, IssueFilter::By(self.login.as_deref().unwrap_or(ACTIONS_LOGIN))) {
                // It only finds those whose label was removed, and GitHub does not promise this filter for an app.
                Err(Error::Refused { .. }) => IssueList::default(),
                listed => listed?,
            };
        let labelled = self.github.issues(self.repo, IssueFilter::Labelled(LABEL))?;
        for list in [by_author, labelled, self.github.issues(self.repo, IssueFilter::Newest)?] {
            self.highest_number = self.highest_number.max(list.highest_number);
            list.issues.into_iter().for_each(|issue| self.put(issue.number, Some(issue)));
        }
        Ok(())
    }

    /// Reads what these edits rest on without the lists. Gives whether there was anything to read: then plan again.
    pub fn confirm(&mut self, edits: &[Edit]) -> Result<bool> {
        let written = edits.iter().filter(|edit| edit.told.body.is_some()).filter_map(|edit| edit.told.number);
        let listed_only: Vec<u64> = written.filter(|number| !self.current.contains(number)).collect();
        for &number in &listed_only {
            match self.github.issue(self.repo, number) {
                Err(Error::NotFound { .. }) => self.put(number, None),
                found => self.put(number, found?),
            }
            self.current.insert(number);
        }
        let must_probe = !self.has_probed && edits.iter().any(|edit| edit.told.change == IssueChange::Created);
        if must_probe {
            self.has_probed = true;
            for issue in self.newer()? {
                self.current.insert(issue.number);
                self.put(issue.number, Some(issue));
            }
        }
        Ok(must_probe || !listed_only.is_empty())
    }

    /// Anyone's issues that were opened after all that are known, asked for number by number.
    pub fn newer(&mut self) -> Result<Vec<Issue>> {
        let mut found = Vec::new();
        for number in (self.highest_number + 1..).take(MOST_PROBED) {
            if number - self.highest_number > MOST_MISSES as u64 {
                break;
            }
            match self.github.issue(self.repo, number) {
                Err(Error::NotFound { .. }) => continue,
                issue => found.extend(issue?),
            }
            self.highest_number = number;
        }
        Ok(found)
    }

    pub fn note_created(&mut self, number: u64) {
        self.highest_number = self.highest_number.max(number);
    }

    fn put(&mut self, number: u64, issue: Option<Issue>) {
        let own = issue.and_then(|issue| Own::of(issue, || self.login())).filter(|own| own.memo.is_of(self.branch));
        let first = self.issues.partition_point(|own| own.issue.number < number);
        let end = self.issues.partition_point(|own| own.issue.number <= number);
        self.issues.splice(first..end, own);
    }
}

/// Gives each problem its open issue. That only adds a link, so it takes one request, and a refusal is passed over.
pub fn link<'p>(session: &Session, repo: &str, branch: &RefName, problems: impl Iterator<Item = &'p mut Problem>) {
    let github = &session.github;
    let mut problems = problems.filter(|problem| problem.ruling.action != Action::Ignore).peekable();
    if problems.peek().is_none() || github.is_on_reserve() {
        return;
    }
    let login = LazyCell::new(|| github.login().ok().flatten());
    let listed = github.issues(repo, IssueFilter::OpenAndLabelled(LABEL)).unwrap_or_default().issues;
    let issues: Vec<Own> = listed.into_iter().filter_map(|issue| Own::of(issue, || (*login).clone())).collect();
    problems.for_each(|problem| problem.tracked_in = track::link(problem, &issues, branch));
}
