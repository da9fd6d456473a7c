//! Turns a step of the plan into the text that would be written.

use super::owners::Directory;
use crate::app::session::Session;
use crate::decide::track::{Act, Memo, ROOM, Step};
use crate::model::*;
use crate::report::issue;

pub struct Edit {
    /// What is told of it once it is done. Without a body, there is nothing to write.
    pub told: TrackedIssue,
    /// The state that the issue moves to.
    pub state: Option<IssueState>,
    pub is_locked: bool,
}

impl Edit {
    pub fn preview(self) -> TrackedIssue {
        TrackedIssue { number: None, ..self.told }
    }
}

pub struct Editor<'a> {
    branch: &'a RefName,
    directory: Directory<'a>,
    login: Option<String>,
}

impl<'a> Editor<'a> {
    pub fn new(session: &'a Session, repo: &'a str, branch: &'a RefName, login: Option<String>) -> Self {
        let directory = Directory::new(&session.github, repo, branch, session.context.config.track.notify);
        Self { branch, directory, login }
    }

    pub fn gaps(&self) -> Vec<Gap> {
        self.directory.gap().into_iter().collect()
    }

    pub fn edit(&self, Step { own, concerns, act }: &Step) -> Edit {
        let mut memo = match own {
            Some(own) if concerns.is_empty() => own.memo.clone(),
            Some(own) => Memo::of(concerns, self.branch, Some(&own.memo)),
            None => Memo::of(concerns, self.branch, None).signed(self.login.clone()),
        };
        let lead = concerns.first().and_then(|it| it.problem.as_ref()).map(Problem::fingerprint);
        let fingerprint = lead.or(memo.keys.first()).cloned().unwrap_or_default();
        let (old, branch) = (own.map_or("", |own| &own.issue.body), self.branch);
        let rewritten = || memo.write(&issue::body(concerns, branch, &self.directory.owners(concerns), ROOM), old);
        let (change, body, state, comment) = match act {
            Act::Create => (IssueChange::Created, Some(rewritten()), None, None),
            Act::Refresh => match rewritten() {
                body if body == old => (IssueChange::Unchanged, None, None, None),
                body => (IssueChange::Updated, Some(body), None, None),
            },
            Act::Reopen => {
                let comment = issue::returned(concerns[0], branch);
                (IssueChange::Reopened, Some(rewritten()), Some(IssueState::Open), Some(comment))
            }
            Act::Close(recovery) => {
                memo.is_fixed = true;
                let comment = issue::recovered(recovery, branch);
                (IssueChange::Closed, Some(memo.put_in(old)), Some(IssueState::Completed), Some(comment))
            }
            Act::CloseAsDuplicateOf(original) => {
                (memo.is_fixed, memo.keys) = (true, Vec::new());
                (
                    IssueChange::Closed,
                    Some(memo.put_in(old)),
                    Some(IssueState::Duplicate),
                    Some(issue::duplicate(*original)),
                )
            }
            Act::Keep(_) => (IssueChange::Unchanged, None, None, None),
            Act::Skip(_) | Act::Wait => (IssueChange::Skipped, None, None, None),
        };
        let is_locked = own.is_some_and(|own| own.issue.is_locked);
        let told = TrackedIssue {
            fingerprint,
            kind: memo.kind,
            title: own.map_or_else(|| issue::title(concerns, branch), |own| Masked::from(&*own.issue.title).into()),
            number: own.map(|own| own.issue.number),
            url: own.and_then(|own| own.issue.url.clone()),
            change,
            reason: if let Act::Keep(reason) | Act::Skip(reason) = act { Some((*reason).to_owned()) } else { None },
            body,
            comment: comment.filter(|_| !is_locked),
        };
        Edit { told, state, is_locked }
    }
}
