//! Leaves exactly one comment of ours on a pull request, whatever answers are lost and whoever else is writing.

use std::time::Duration;

use serde::Serialize;

use crate::decide::comment::upkeep::{self, Plan};
use crate::github::{Error, GitHub, Result};
use crate::model::Comment;

/// How many writes may go unanswered before we give up.
const MAX_SETBACKS: usize = 2;
/// Time for a write whose answer was lost to show in the list.
const SETTLING: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Change {
    #[default]
    Skipped,
    Unchanged,
    Updated,
    Created,
}

#[derive(Debug, Default, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Posted {
    /// What became of the comment, or with `--dry-run` what would.
    pub change: Change,
    /// The comment's address.
    pub url: Option<String>,
    /// Its Markdown.
    pub body: Option<String>,
}

pub struct Thread<'a> {
    github: &'a GitHub,
    repo: &'a str,
    pull: u64,
    login: Login,
    /// What was just created. It is kept for the next reading, since the list can lag.
    created: Option<Comment>,
    /// The body of a POST that got no answer, and the newest comment before it.
    unanswered: Option<(String, u64)>,
    newest: u64,
}

enum Login {
    NotAsked,
    Withheld,
    Known(String),
}

impl<'a> Thread<'a> {
    pub fn new(github: &'a GitHub, repo: &'a str, pull: u64) -> Self {
        Self { github, repo, pull, login: Login::NotAsked, created: None, unanswered: None, newest: 0 }
    }

    /// What `publish` would do.
    pub fn preview(&mut self, text: &str, red: bool) -> Result<Posted> {
        Ok(self.plan(text, red)?.into())
    }

    /// Every write that fails is followed by a fresh reading, so none is repeated blindly.
    pub fn publish(&mut self, text: &str, red: bool) -> Result<Posted> {
        let (mut setbacks, mut attempted) = (0, Change::Skipped);
        loop {
            let plan = self.plan(text, red)?;
            let result = self.carry_out(&plan);
            let posted = Posted::from(plan);
            attempted = attempted.max(posted.change);
            match result {
                // A rival may have created one at the same moment, which only another reading shows.
                Ok(()) if posted.change == Change::Created => {}
                Ok(()) => return Ok(Posted { change: attempted, ..posted }),
                Err(error) if setbacks == MAX_SETBACKS => return Err(error),
                // Someone deleted the comment under us.
                Err(Error::NotFound { .. }) if posted.change == Change::Updated => setbacks += 1,
                Err(error) if error.is_transient() || matches!(error, Error::Malformed(_)) => {
                    setbacks += 1;
                    self.github.clock().sleep(SETTLING);
                }
                Err(error) => return Err(error),
            }
        }
    }

    fn plan(&mut self, text: &str, red: bool) -> Result<Plan> {
        let mut comments = self.github.comments(self.repo, self.pull)?;
        if let Some(created) = self.created.take() {
            comments.retain(|listed| listed.id != created.id);
            comments.push(created);
        }
        self.newest = comments.iter().map(|comment| comment.id).max().unwrap_or_default();
        self.learn_login(&comments)?;
        let login = if let Login::Known(login) = &self.login { Some(login.as_str()) } else { None };
        Ok(upkeep::plan(&comments, login, text, red))
    }

    fn learn_login(&mut self, comments: &[Comment]) -> Result<()> {
        if matches!(self.login, Login::NotAsked) && comments.iter().any(upkeep::is_marked) {
            self.login = self.github.login()?.map_or(Login::Withheld, Login::Known);
        }
        if let (Login::Withheld, Some((sent, newest))) = (&self.login, &self.unanswered)
            && let Some(app) = upkeep::app_that_wrote(comments, sent, *newest)
        {
            self.login = Login::Known(app.to_owned());
        }
        Ok(())
    }

    fn carry_out(&mut self, plan: &Plan) -> Result<()> {
        match plan {
            Plan::StaySilent => Ok(()),
            Plan::Create { body } => self.create(body),
            Plan::Keep { comment, body, duplicates } => {
                body.iter().try_for_each(|body| self.github.edit_comment(self.repo, comment.id, body))?;
                duplicates.iter().try_for_each(|&id| self.github.delete_comment(self.repo, id))
            }
        }
    }

    fn create(&mut self, body: &str) -> Result<()> {
        self.unanswered.get_or_insert_with(|| (body.to_owned(), self.newest));
        let comment = self.github.create_comment(self.repo, self.pull, body)?;
        // From here on it must pass for ours, or it would be created again.
        let author = comment.author.unwrap_or_default();
        self.login = Login::Known(author.clone());
        self.created = Some(Comment { author: Some(author), body: body.to_owned(), ..comment });
        Ok(())
    }
}

impl From<Plan> for Posted {
    fn from(plan: Plan) -> Self {
        match plan {
            Plan::StaySilent => Self::default(),
            Plan::Create { body } => Self { change: Change::Created, url: None, body: Some(body) },
            Plan::Keep { comment, body, .. } => Self {
                change: if body.is_some() { Change::Updated } else { Change::Unchanged },
                url: comment.url,
                body: body.or(Some(comment.body)),
            },
        }
    }
}
