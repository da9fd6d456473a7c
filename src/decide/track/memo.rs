//! The state that an issue's body holds, and how our part of the body is told from people's notes.
//!
//! Released issues carry these marks, so they can never change. A new field needs a default.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::LABEL;
use super::concerns::key_of_test;
use crate::decide::comment::upkeep::ACTIONS_LOGIN;
use crate::model::*;

const OPENING: &str = "<!-- ci-triage issue ";
const CLOSING: &str = " -->";
const END: &str = "<!-- ci-triage end: notes below this line are kept -->";
/// With these bounds and `ROOM`, half of GitHub's limit on a body is left for notes.
const MOST_KEYS: usize = 600;
const MOST_JOBS: usize = 256;
const MOST_STEPS: usize = 64;
/// The most bytes that our text takes.
pub const ROOM: usize = 14_000;
const LINE_DIGITS: usize = 6;

/// It holds hashes and times, and no stranger's text.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Memo {
    pub kind: IssueKind,
    branch: Fingerprint,
    /// Empty once the issue is closed as a duplicate.
    pub keys: Vec<Fingerprint>,
    pub jobs: BTreeSet<JobKey>,
    /// The steps that failed. A job that skips one has not passed.
    #[serde(default)]
    pub steps: BTreeSet<Fingerprint>,
    pub start: Fingerprint,
    pub seen: Timestamp,
    /// We have closed it, and have not seen the cause since.
    pub is_fixed: bool,
    /// It has returned in a scheduled run, so a push's pass is no proof.
    pub needs_schedule: bool,
    /// The account that opened it, unless that was a workflow's own token.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    by: Option<String>,
    /// A hash of each line of our text.
    lines: String,
}

/// An issue that `track` opened.
#[derive(Clone, Debug)]
pub struct Own {
    pub issue: Issue,
    pub memo: Memo,
}

impl Own {
    /// Anyone can copy the mark, so the author must fit too. `login` gives the token's, if GitHub tells it.
    pub fn of(issue: Issue, login: impl FnOnce() -> Option<String>) -> Option<Self> {
        let (memo, author) = (issue.body.lines().find_map(Memo::parse)?, issue.author.as_deref()?);
        // Only those with access to the repository can label an issue.
        let has_access = issue.is_by_member || issue.labels.iter().any(|label| label == LABEL);
        let is_trusted = || has_access || author.ends_with("[bot]") || login().as_deref() == Some(author);
        (author == ACTIONS_LOGIN || (memo.by.as_deref() == Some(author) && is_trusted()))
            .then_some(Self { issue, memo })
    }

    pub fn is_open(&self) -> bool {
        self.issue.state == IssueState::Open
    }
}

impl Memo {
    /// `concerns` is not empty. What an `earlier` memo of the issue knows is kept.
    pub fn of(concerns: &[&Concern], branch: &RefName, earlier: Option<&Self>) -> Self {
        let mut known = BTreeSet::new();
        let keys = earlier.iter().flat_map(|it| &it.keys).chain(concerns.iter().flat_map(|it| &it.keys));
        let unproven = earlier.filter(|it| !it.is_fixed).into_iter().flat_map(|it| &it.jobs);
        let jobs: BTreeSet<&JobKey> = concerns.iter().flat_map(|it| &it.jobs).chain(unproven).collect();
        let unproven = earlier.filter(|it| !it.is_fixed).into_iter().flat_map(|it| &it.steps);
        let steps: BTreeSet<&Fingerprint> = concerns.iter().flat_map(|it| &it.steps).chain(unproven).collect();
        // Past the bound, the whole workflow must pass.
        let is_wide = jobs.len() > MOST_JOBS || jobs.iter().any(|job| job.1.is_none());
        let is_scheduled = |it: &&Concern| it.run.as_ref().is_some_and(|run| run.event == Event::Schedule);
        let may_need_schedule =
            earlier.is_some_and(|it| it.kind == IssueKind::Cause && (it.is_fixed || it.needs_schedule));
        Self {
            kind: concerns[0].kind,
            branch: Fingerprint::of(branch.raw()),
            keys: keys.filter(|key| known.insert(*key)).take(MOST_KEYS).cloned().collect(),
            jobs: jobs.into_iter().map(|job| if is_wide { JobKey(job.0, None) } else { job.clone() }).collect(),
            steps: steps.into_iter().take(MOST_STEPS).cloned().collect(),
            start: concerns[0].start.clone(),
            seen: concerns.iter().map(|it| it.seen).chain(earlier.map(|it| it.seen)).max().unwrap_or_default(),
            is_fixed: false,
            needs_schedule: may_need_schedule && concerns.iter().all(is_scheduled),
            by: earlier.and_then(|it| it.by.clone()),
            lines: String::new(),
        }
    }

    pub fn signed(self, by: Option<String>) -> Self {
        Self { by, ..self }
    }

    /// A new issue's `body`, if its mark must yet name the author to be known again. GitHub tells an app its login only so.
    pub fn signed_by(author: &str, body: &str) -> Option<String> {
        let memo = body.lines().find_map(Self::parse).filter(|memo| memo.by.as_deref() != Some(author))?;
        (author != ACTIONS_LOGIN).then(|| memo.signed(Some(author.to_owned())).put_in(body))
    }

    fn parse(line: &str) -> Option<Self> {
        serde_json::from_str(line.trim_end().strip_prefix(OPENING)?.strip_suffix(CLOSING)?).ok()
    }

    pub fn is_of(&self, branch: &RefName) -> bool {
        self.branch == Fingerprint::of(branch.raw())
    }

    fn mark(&self) -> String {
        format!("{OPENING}{}{CLOSING}", serde_json::json!(self))
    }

    /// `body` with this memo in place of its own, and its text as it is.
    pub fn put_in(&self, body: &str) -> String {
        let old = body.lines().find(|line| Self::parse(line).is_some());
        old.map_or_else(|| body.to_owned(), |old| body.replacen(old, &self.mark(), 1))
    }

    /// `body` with this memo and `text` in place of ours. Lines that people wrote among ours move below them.
    pub fn write(&self, text: &str, body: &str) -> String {
        let hash = |line: &str| Fingerprint::of(line.trim())[..LINE_DIGITS].to_owned();
        let written = |line: &&str| !line.trim().is_empty();
        let memo = Self { lines: text.lines().filter(written).map(hash).collect(), ..self.clone() };
        let lines: Vec<&str> = body.lines().collect();
        let Some((first, old)) = lines.iter().enumerate().find_map(|(at, line)| Some((at, Self::parse(line)?))) else {
            return [&memo.mark(), text, END].join("\n\n");
        };
        if old.mark() == memo.mark() {
            return body.to_owned();
        }
        // A log that our text quotes may hold the closing mark too.
        let last = lines.iter().rposition(|line| line.trim_end() == END).filter(|&last| last > first);
        let (inside, below) =
            last.map_or((&lines[first + 1..], &[][..]), |at| (&lines[first + 1..at], &lines[at + 1..]));
        let ours: BTreeSet<&[u8]> = old.lines.as_bytes().chunks(LINE_DIGITS).collect();
        let notes = inside.iter().copied().filter(written).filter(|line| !ours.contains(hash(line).as_bytes()));
        let (above, notes, below) = (lines[..first].join("\n"), notes.collect::<Vec<_>>().join("\n"), below.join("\n"));
        let parts = [&above, &memo.mark(), text, END, &notes, &below].map(|part| part.trim_matches('\n').to_owned());
        parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join("\n\n")
    }
}

/// The open issue of a problem: that of the `branch`, or else of any.
pub fn link(problem: &Problem, issues: &[Own], branch: &RefName) -> Option<IssueLink> {
    let lead = problem.lead();
    // An exit code alone never shows that a change's failure is the branch's.
    let is_comparable = lead.basis == Basis::Cause || problem.prior().is_some_and(|prior| !prior.is_proposed);
    let test =
        lead.test.as_deref().filter(|_| matches!(problem.ruling.origin, Origin::Flaky | Origin::Base)).map(key_of_test);
    let has_it = |own: &&Own| match own.memo.kind {
        IssueKind::Cause => is_comparable && problem.findings.iter().any(|it| own.memo.keys.contains(&it.fingerprint)),
        IssueKind::Flake => test.as_ref().is_some_and(|key| own.memo.keys.contains(key)),
    };
    let open = issues.iter().filter(|own| own.is_open()).filter(has_it);
    let own = open.min_by_key(|own| (!own.memo.is_of(branch), own.memo.kind, own.issue.number))?;
    Some(IssueLink { number: own.issue.number, url: own.issue.url.clone() })
}
