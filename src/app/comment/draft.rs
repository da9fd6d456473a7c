//! Gathers and triages all that counts at a pull request's head.

use crate::app::commit::{self, Commit};
use crate::app::remote::{self, Found};
use crate::app::{track, triage};
use crate::decide::comment::{self as decide, Gates};
use crate::github::Pull;
use crate::judge::JudgedRun;
use crate::model::{Briefing, NewWarning, Pending, RefName, Report, RunInfo, Warning, listed};

const MOST_ALLOWED_NAMED: usize = 5;

/// The state of a commit's runs. A comment is true for as long as this stays the same.
pub struct Head {
    pub commit: Commit,
    /// The commit of a merge queue whose runs are among these.
    pub queue: Option<String>,
    pub runs: Vec<RunInfo>,
    /// The pull request's base branch.
    base: Option<RefName>,
}

impl Head {
    pub fn has_same_runs(&self, other: &Self) -> bool {
        (&self.commit.sha, &self.queue, &self.runs) == (&other.commit.sha, &other.queue, &other.runs)
    }
}

/// A head, triaged.
pub struct Draft {
    pub(super) head: Head,
    pub report: Report,
    pending: Pending,
    notes: Vec<String>,
    gates: Gates,
    pub(super) runs: Vec<JudgedRun>,
    pub(super) new_warnings: Vec<NewWarning>,
}

impl Draft {
    pub fn briefing(&self) -> Briefing<'_> {
        Briefing {
            notes: &self.notes,
            new_warnings: &self.new_warnings,
            ..self.gates.mark(decide::brief(&self.report, &self.head.commit.sha, &self.head.runs, self.pending))
        }
    }
}

pub struct Drafter<'a> {
    pub found: &'a Found<'a>,
    pub remark: Option<&'a str>,
}

impl Drafter<'_> {
    pub fn head(&self, commit: &str, pull: Option<&Pull>) -> anyhow::Result<Head> {
        let Found { session, repo, runs: named, .. } = self.found;
        let commit = Commit::read(session, repo, commit, pull, named)?;
        Ok(Head { runs: commit.runs.clone(), commit, queue: None, base: pull.map(|pull| pull.base_branch.clone()) })
    }

    pub fn add_queue(&self, head: &mut Head, queue: &str, pull: &Pull) -> anyhow::Result<()> {
        head.runs.extend(self.head(queue, Some(pull))?.runs);
        head.queue = Some(queue.to_owned());
        Ok(())
    }

    pub fn has_results(&self, head: &Head) -> bool {
        head.runs.len() > head.commit.runs.len() || head.commit.has_results(&self.found.session)
    }

    pub fn has_red_check(&self, head: &Head) -> bool {
        head.commit.checks(&self.found.session).any_red()
    }

    pub fn draft(&self, head: Head) -> anyhow::Result<Draft> {
        let session = &self.found.session;
        let started: Vec<_> = head.runs.iter().filter(|run| !decide::awaits_approval(run)).cloned().collect();
        let mut runs = remote::fetch(session, &started)?;
        head.commit.complete(session, &mut runs);
        let allowed = commit::set_aside_allowed(&mut runs, &session.context.catalogue);
        session.allow_history_for(&runs);
        let mut report = triage::report(session, &runs);
        head.base.iter().for_each(|base| track::link(session, &self.found.repo, base, report.problems.iter_mut()));

        let notes = [
            self.remark.map(str::to_owned),
            head.queue.as_ref().map(|queue| format!("This covers the merge queue's runs at {queue:.7} too.")),
            allowed_note(&allowed),
        ];
        let gates = Gates::of(&runs, session.context.config, session.context.clock().today());
        let notes = gates.notes(&report.problems).into_iter().chain(notes.into_iter().flatten());
        let notes = notes.chain(head.commit.notes(session, &runs)).collect();
        let pending = decide::pending(&head.runs, &runs, session.context.connection.own_run);
        Ok(Draft { head, report, pending, notes, gates, runs, new_warnings: Vec::new() })
    }
}

fn allowed_note(allowed: &[Warning]) -> Option<String> {
    let jobs: Vec<&str> = allowed.iter().filter_map(|warning| warning.job.as_deref()).collect();
    (!jobs.is_empty()).then(|| format!("Failed, but allowed to: {}.", listed(&jobs, MOST_ALLOWED_NAMED)))
}
