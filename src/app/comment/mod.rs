//! Triages the head of a run's pull request, and keeps the one comment on it true.

mod draft;
mod thread;

use anyhow::{Context as _, anyhow};
use serde::Serialize;

pub use self::draft::Draft;
use self::draft::{Drafter, Head};
use self::thread::Thread;
pub use self::thread::{Change, Posted};
use super::Context;
use super::commit::Lookup;
use super::remote::{self, Found};
use crate::decide::comment::{self as decide, upkeep};
use crate::github::{Error, GitHub, Mergeable, Pull};
use crate::model::RunInfo;
use crate::report;

/// GitHub's limit is in characters. Counting bytes is safe however it counts them.
const COMMENT_LIMIT: usize = 65_536;
/// Each further round follows a run that changed meanwhile, and that run's end starts a bot of its own.
const MAX_ROUNDS: usize = 4;

#[derive(Clone, Debug, Default)]
pub struct Request {
    /// A URL or a run id; without one, the run of the event that started this workflow.
    pub run: Option<String>,
    /// Change nothing on GitHub.
    pub dry_run: bool,
}

pub struct Commented {
    /// What was triaged, even if GitHub then refused the comment.
    pub draft: Option<Draft>,
    pub outcome: anyhow::Result<Outcome>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Outcome {
    /// The pull request's number.
    pub pull_request: Option<u64>,
    /// The comment's opening words, or why there is none.
    pub summary: String,
    #[serde(flatten)]
    pub posted: Posted,
}

impl Outcome {
    fn skipped(pull_request: Option<u64>, reason: &str) -> Self {
        Self { pull_request, summary: reason.to_owned(), posted: Posted::default() }
    }

    fn of(pull_request: u64, posted: Posted, tally: String) -> Self {
        let summary = if posted.change == Change::Skipped {
            format!("it is not red, and has no comment to update ({tally})")
        } else {
            tally
        };
        Self { pull_request: Some(pull_request), summary, posted }
    }
}

pub fn comment(request: &Request, context: &Context) -> anyhow::Result<Commented> {
    let found = remote::find_or_event(request.run.as_deref(), context)?;
    found.session.save_for_comment();
    Ok(on(&found, request.dry_run, None))
}

/// Comments on each pull request that the runs belong to, and tells of the first. With a `remark`, which the comment
/// then carries, one is left even if nothing is red.
pub(super) fn on(found: &Found, dry_run: bool, remark: Option<&str>) -> Commented {
    let skipped = |reason| Commented { draft: None, outcome: Ok(Outcome::skipped(None, reason)) };
    let Some(commit) = found.commit.as_ref().map(|commit| &commit.sha).or(found.runs.first().map(|run| &run.head_sha))
    else {
        return skipped("there is no run to comment on");
    };
    let drafter = Drafter { found, remark };
    let bot = Bot { github: &found.session.github, repo: &found.repo, drafter: &drafter, dry_run };
    let pulls = match pulls(found) {
        Ok(pulls) => pulls,
        Err(error) => {
            let draft = drafter.head(commit, None).and_then(|head| drafter.draft(head)).ok();
            return Commented { draft, outcome: Err(refusal(error)).context("cannot find the run's pull request") };
        }
    };
    let each = pulls.iter().map(|pull| {
        let mut draft = None;
        let outcome = bot.comment(pull, commit, &mut draft);
        Commented { draft, outcome }
    });
    let told = each.reduce(|first, next| if first.outcome.is_ok() && next.outcome.is_err() { next } else { first });
    told.unwrap_or_else(|| skipped("the run belongs to no pull request"))
}

fn pulls(found: &Found) -> Result<Vec<Pull>, Error> {
    if let Some(pull) = &found.pull {
        return Ok(vec![pull.clone()]);
    }
    let (lookup, mut pulls) = (Lookup::new(&found.session.github), Vec::<Pull>::new());
    for run in &found.runs {
        pulls.extend(lookup.pulls(run)?);
    }
    pulls.sort_by_key(|pull| std::cmp::Reverse((pull.open, pull.number)));
    pulls.dedup_by_key(|pull| pull.number);
    Ok(pulls)
}

struct Bot<'a> {
    github: &'a GitHub,
    repo: &'a str,
    drafter: &'a Drafter<'a>,
    dry_run: bool,
}

impl Bot<'_> {
    /// Leaves in `latest` whatever was triaged, even if GitHub then refuses the comment.
    fn comment(&self, pull: &Pull, commit: &str, latest: &mut Option<Draft>) -> anyhow::Result<Outcome> {
        // A merge queue's run has a commit of its own, so it adds to what is known of the head.
        let queued = self.drafter.found.runs.iter().find(|run| run.is_in_merge_queue() && run.head_sha == commit);
        let queued = queued.filter(|_| pull.head_sha != commit);
        let commit = if queued.is_some() { &pull.head_sha } else { commit };
        if let Some(outcome) = out_of_date(pull, commit) {
            return Ok(outcome);
        }
        let mut head = self.drafter.head(commit, Some(pull))?;
        if let Some(queued) = queued {
            if was_pushed_since(&head, queued) {
                return Ok(Outcome::skipped(Some(pull.number), "the run is stale, as the head has moved since"));
            }
            self.drafter.add_queue(&mut head, &queued.head_sha, pull)?;
        }
        if !self.drafter.has_results(&head) {
            return Ok(Outcome::skipped(Some(pull.number), "no workflow has checked its head commit"));
        }
        let draft = latest.insert(self.drafter.draft(head)?);
        // Reading logs takes long enough for a push to come between.
        if let Some(outcome) = out_of_date(&self.reread(pull)?, commit) {
            return Ok(outcome);
        }
        let posted = self.write_until_current(pull, draft)?;
        Ok(Outcome::of(pull.number, posted, report::comment::tally(&draft.briefing())))
    }

    /// Writes, then looks again. So whichever of several processes writes last has seen all that the others saw.
    fn write_until_current(&self, pull: &Pull, draft: &mut Draft) -> anyhow::Result<Posted> {
        let dry_run = self.dry_run;
        let mut thread = Thread::new(self.github, self.repo, pull.number);
        let (mut change, mut round) = (Change::Skipped, 1);
        loop {
            let red = self.drafter.remark.is_some() || decide::is_red(&draft.briefing(), &draft.head.runs);
            // Warnings alone create no comment, so without one they are not worth their requests.
            if red || thread.preview("", red).is_ok_and(|planned| planned.change != Change::Skipped) {
                draft.new_warnings =
                    super::annotations::extras::new_warnings(&self.drafter.found.session, &draft.runs, pull)?;
            }
            let briefing = draft.briefing();
            let text = report::comment::render(&briefing, COMMENT_LIMIT - upkeep::MARKER_ROOM);
            let posted = if dry_run { thread.preview(&text, red) } else { thread.publish(&text, red) };
            let posted = posted.map_err(refusal).context(format!("cannot comment on pull request {}", pull.number))?;
            change = change.max(posted.change);
            let wrote = !dry_run && posted.change > Change::Unchanged;
            match (wrote && round < MAX_ROUNDS && !self.github.is_on_reserve())
                .then(|| self.news(pull, draft))
                .flatten()
            {
                Some(newer) => (*draft, round) = (newer, round + 1),
                None => return Ok(Posted { change, ..posted }),
            }
        }
    }

    /// A new draft, if the pull request's runs are no longer those that were shown, or a check or conflict spoils a green one.
    fn news(&self, pull: &Pull, draft: &Draft) -> Option<Draft> {
        let shown = &draft.head;
        let look = || {
            self.github.forget();
            let pull = self.reread(pull)?;
            let mut head = self.drafter.head(&pull.head_sha, Some(&pull))?;
            if let Some(queue) = shown.queue.as_ref().filter(|_| head.commit.sha == shown.commit.sha) {
                self.drafter.add_queue(&mut head, queue, &pull)?;
            }
            let is_spoilt = || pull.mergeable == Mergeable::Conflict || self.drafter.has_red_check(&head);
            let has_changed = !head.has_same_runs(shown) || (draft.briefing().is_green() && is_spoilt());
            (has_changed && self.drafter.has_results(&head)).then(|| self.drafter.draft(head)).transpose()
        };
        let warn = |error: &anyhow::Error| self.github.say(&format!("warning: the comment may be behind: {error:#}"));
        look().inspect_err(warn).ok()?
    }

    fn reread(&self, pull: &Pull) -> anyhow::Result<Pull> {
        self.github.pull(self.repo, pull.number).with_context(|| format!("cannot read pull request {}", pull.number))
    }
}

/// A queue's branch does not name the head that it merged, so only the time of the head's runs can tell.
fn was_pushed_since(head: &Head, queued: &RunInfo) -> bool {
    head.runs.iter().map(|run| run.created_at).min() > Some(queued.created_at)
}

fn out_of_date(pull: &Pull, commit: &str) -> Option<Outcome> {
    let reason = if !pull.open {
        "it is closed".to_owned()
    } else if pull.head_sha != commit {
        format!("the run is stale, as the head has moved from {commit:.7} to {:.7}", pull.head_sha)
    } else {
        return None;
    };
    Some(Outcome::skipped(Some(pull.number), &reason))
}

/// GitHub does not always name the permission, and hides what a token may not touch behind a 404.
fn refusal(error: Error) -> anyhow::Error {
    const REMEDY: &str = "Give the token `pull-requests: write`. On a fork's `pull_request` event the token is \
        read-only whatever the workflow asks for, so comment from `workflow_run`";
    match error {
        Error::Forbidden { ref message, .. } if error.is_lack_of_permission() => {
            anyhow!("GitHub refused (403): {message}. {REMEDY}")
        }
        Error::NotFound { anonymous: None } => anyhow!("GitHub answered 404. {REMEDY}"),
        other => other.into(),
    }
}
