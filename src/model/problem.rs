//! One thing that is wrong, however many jobs have it, and the ruling on it.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::{Action, Changes, Confidence, Finding, Fingerprint, Machine, Origin, Prior, RepoPath, RunInfo, Start};

#[derive(Clone, Debug, Default)]
pub struct Problem {
    /// One for each job that has it. The first is the one that is shown; there is always one.
    pub findings: Vec<Finding>,
    /// What history found, for each run that has it. The first is the one that excuses it least.
    pub priors: Vec<Prior>,
    /// What differs from the green log that the user gave.
    pub beside_baseline: Option<Arc<Changes>>,
    /// The pull request's changed file that it points at.
    pub changed: Option<RepoPath>,
    pub involvement: Involvement,
    /// The warning that announced it.
    pub announcement: Option<Announcement>,
    pub ruling: Ruling,
    /// The open issue that `track` keeps for it.
    pub tracked_in: Option<super::IssueLink>,
    /// Its jobs' names, folded: `linux-{3.9…3.13}-rocm{6.1,6.2}`.
    pub names: Vec<String>,
    /// What sets its jobs apart from the rest: "every rocm job, no other".
    pub contrast: Option<String>,
}

/// What a pull request's changes have to do with a problem, the least first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Involvement {
    #[default]
    None,
    /// Its list of changed files could not be read.
    Unread,
    /// It changes the failed test's file or set-up, or else the file that the error is in.
    ChangesFile,
    /// It adds the host that could not be reached.
    NamesHost,
}

#[derive(Clone, Debug)]
pub struct Announcement {
    pub title: String,
    /// The day of the last green run, if the warning was in that and not in this one.
    pub day: Option<jiff::Timestamp>,
}

/// What to do about a problem, and whose it is. Every report and command reads this, and none decides again.
#[derive(Clone, Debug)]
pub struct Ruling {
    pub action: Action,
    pub origin: Origin,
    /// Which of its first prior's facts settles the origin.
    pub grounds: Grounds,
    pub standing: Standing,
    pub confidence: Confidence,
    /// The next step; empty where the problem itself says it all.
    pub advice: String,
    /// Why this action.
    pub why: &'static str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Grounds {
    Base,
    Reruns,
    Intermittence,
    Outage,
    Drift,
}

/// What a problem asks of a change's author, most pressing first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Standing {
    /// The base is known to be free of it, or it points at the change.
    Yours,
    Fix,
    Investigate,
    /// The log shows a transient fault, but no other run confirms it.
    Retry,
    /// It has failed and then passed on one commit.
    Flaky,
    /// The base branch fails in the same way.
    Base,
    /// Something outside the repository moved.
    Drift,
    /// Cancelled, or caused by another failure.
    KnockOn,
}

impl Standing {
    /// Whether the author has work to do.
    pub fn is_own(self) -> bool {
        self <= Self::Investigate
    }
}

impl Default for Ruling {
    fn default() -> Self {
        Self {
            action: Action::Investigate,
            origin: Origin::Unknown,
            grounds: Grounds::Base,
            standing: Standing::Investigate,
            confidence: Confidence::Low,
            advice: String::new(),
            why: "",
        }
    }
}

impl Problem {
    /// Before history and `decide` have seen it.
    pub fn of(findings: Vec<Finding>) -> Self {
        Self { findings, ..Self::default() }
    }

    pub fn lead(&self) -> &Finding {
        &self.findings[0]
    }

    pub fn fingerprint(&self) -> &Fingerprint {
        &self.lead().fingerprint
    }

    pub fn prior(&self) -> Option<&Prior> {
        self.priors.first()
    }

    /// What differs from the last green run of its job. A flake needs no such explanation.
    pub fn changes(&self) -> Option<&Changes> {
        let changes = self.beside_baseline.as_deref().or_else(|| self.prior()?.changes.as_deref());
        changes.filter(|_| self.ruling.origin != Origin::Flaky)
    }

    /// The self-hosted machine that it follows, which is then its suspect.
    pub fn machine(&self) -> Option<&Machine> {
        self.prior()?.machine.as_ref()
    }

    /// How it began, unless the commits of that time are cleared. Naming them and their authors would accuse them.
    pub fn suspected_start(&self) -> Option<&Start> {
        let is_cleared = self.changes().is_some_and(|it| it.clears_commit) || self.machine().is_some();
        self.prior()?.start.as_ref().filter(|_| !is_cleared)
    }

    /// The base's run in which it is gone, if it came from the base.
    pub fn fixed_on_base(&self) -> Option<&RunInfo> {
        self.prior()?.fixed_on_base.as_ref().filter(|_| self.ruling.origin == Origin::Base)
    }

    /// Equal for problems that the same jobs have.
    pub fn job_indices(&self) -> BTreeSet<usize> {
        self.findings.iter().map(|finding| finding.failure.job_index).collect()
    }

    /// Whether another run shows that the change under test did not bring it.
    pub fn is_inherited(&self) -> bool {
        matches!(self.ruling.origin, Origin::Base | Origin::Flaky | Origin::Drift)
    }

    /// Lower for what to do first: the author's own problems, then the base's, then what a retry clears.
    pub fn urgency(&self) -> (bool, bool, Action) {
        let action = self.ruling.action;
        (action >= Action::Retry, action < Action::Retry && self.is_inherited(), action)
    }
}

/// The text in at most `most` characters, with a mark if it was cut.
pub fn clipped(text: &str, most: usize) -> String {
    match text.char_indices().nth(most - 1).filter(|&(end, _)| text[end..].chars().nth(1).is_some()) {
        Some((end, _)) => format!("{}…", text[..end].trim_end()),
        None => text.to_owned(),
    }
}
