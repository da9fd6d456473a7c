//! Writes the edits, each once, whatever answers are lost. One that fails does not cost the others.

use std::time::Duration;

use anyhow::anyhow;

use super::edit::Edit;
use super::shelf::Shelf;
use crate::app::session::Session;
use crate::decide::track::{LABEL, Memo};
use crate::github::{Error, GitHub, Result};
use crate::model::{Issue, IssueChange, TrackedIssue};

/// GitHub asks for this pause between writes.
const PAUSE: Duration = Duration::from_secs(1);
/// Time for a write whose answer was lost to show.
const SETTLING: Duration = Duration::from_secs(2);
const LABEL_COLOUR: &str = "e8830c";
const LABEL_DESCRIPTION: &str = "Kept by ci-triage, which closes it on proof of a fix";

pub struct Writer<'a, 's> {
    github: &'a GitHub,
    repo: &'s str,
    shelf: &'a mut Shelf<'s>,
    labels: Vec<String>,
    has_written: bool,
    has_label: bool,
    /// Why nothing more is written.
    stopped: Option<&'static str>,
    pub errors: Vec<anyhow::Error>,
}

impl<'a, 's> Writer<'a, 's> {
    pub fn new(session: &'a Session, shelf: &'a mut Shelf<'s>) -> Self {
        let labels = [&[LABEL.to_owned()], &session.context.config.track.labels[..]].concat();
        let (has_written, has_label, stopped, errors) = Default::default();
        Self { github: &session.github, repo: shelf.repo, shelf, labels, has_written, has_label, stopped, errors }
    }

    pub fn stop(&mut self, error: anyhow::Error, reason: &'static str) {
        self.errors.push(error);
        self.stopped = Some(reason);
    }

    pub fn carry_out(&mut self, mut edit: Edit) -> TrackedIssue {
        let Some(body) = edit.told.body.clone() else { return edit.told };
        let reason = match self.stopped {
            Some(reason) => reason.to_owned(),
            None => match self.write(&mut edit, &body) {
                Ok(()) => return edit.told,
                Err(Error::Gone) if edit.told.number.is_some() => "It was deleted.".to_owned(),
                Err(Error::Forbidden { .. }) if edit.is_locked => "It is locked.".to_owned(),
                Err(error) => self.failed(error, &edit.told.title),
            },
        };
        TrackedIssue { change: IssueChange::Skipped, reason: Some(reason), body: None, comment: None, ..edit.told }
    }

    /// Notes the error, and gives it as a sentence.
    fn failed(&mut self, error: Error, title: &str) -> String {
        let is_about_all = !matches!(error, Error::Refused { .. } | Error::Server { .. } | Error::Connection { .. });
        let error = match error {
            Error::Forbidden { ref message, .. } if error.is_lack_of_permission() => {
                anyhow!("GitHub refused (403): {message}. Give the token `issues: write`")
            }
            Error::Gone => anyhow!("Issues are switched off in this repository"),
            other => other.into(),
        };
        let sentence = format!("{error}.");
        self.errors.push(error.context(format!("cannot write the issue \"{title}\"")));
        self.stopped = is_about_all.then_some("GitHub refused an earlier write.");
        sentence
    }

    fn write(&mut self, edit: &mut Edit, body: &str) -> Result<()> {
        let Some(number) = edit.told.number else {
            let issue = self.create(&edit.told.title, body)?;
            (edit.told.number, edit.told.url) = (Some(issue.number), issue.url);
            let signed = issue.author.and_then(|author| Memo::signed_by(&author, body));
            return signed
                .iter()
                .try_for_each(|body| self.twice(|it, repo| it.edit_issue(repo, issue.number, body, None)));
        };
        self.twice(|github, repo| github.edit_issue(repo, number, body, edit.state))?;
        // The state has changed, so a failure here must not be told as if it had not.
        if let Some(Err(error)) = edit.told.comment.as_deref().map(|comment| self.comment(number, comment)) {
            edit.told.comment = None;
            edit.told.reason = Some(format!("Its comment was not written: {}", self.failed(error, &edit.told.title)));
        }
        Ok(())
    }

    /// A create that may have worked is never repeated. If it cannot be found after all, the next pass makes it.
    fn create(&mut self, title: &str, body: &str) -> Result<Issue> {
        if !std::mem::replace(&mut self.has_label, true) {
            // The issue matters more than its label's colour.
            _ = self.github.ensure_label(self.repo, LABEL, LABEL_COLOUR, LABEL_DESCRIPTION);
        }
        self.pause();
        let send = || self.github.create_issue(self.repo, title, body, self.labels.clone());
        // A limit refuses the request whole, and the next one sits it out.
        match send().or_else(|error| if matches!(error, Error::RateLimited { .. }) { send() } else { Err(error) }) {
            Err(error) if may_have_worked(&error) => {
                self.github.clock().sleep(SETTLING);
                self.shelf.newer()?.into_iter().find(|issue| issue.body == body).ok_or(error)
            }
            created => created.inspect(|issue| self.shelf.note_created(issue.number)),
        }
    }

    fn comment(&mut self, number: u64, text: &str) -> Result<()> {
        let mut is_repeat = false;
        self.twice(|github, repo| {
            let is_there = || Ok(github.comments(repo, number)?.iter().any(|comment| comment.body == text));
            if std::mem::replace(&mut is_repeat, true) && is_there()? {
                return Ok(());
            }
            github.create_comment(repo, number, text).map(drop)
        })
    }

    /// For a write that does no harm if it is repeated.
    fn twice(&mut self, mut write: impl FnMut(&GitHub, &str) -> Result<()>) -> Result<()> {
        self.pause();
        match write(self.github, self.repo) {
            Err(error) if may_have_worked(&error) => {
                self.github.clock().sleep(SETTLING);
                write(self.github, self.repo)
            }
            settled => settled,
        }
    }

    fn pause(&mut self) {
        if std::mem::replace(&mut self.has_written, true) {
            self.github.clock().sleep(PAUSE);
        }
    }
}

fn may_have_worked(error: &Error) -> bool {
    error.is_transient() || matches!(error, Error::Malformed(_))
}
