//! Gathers and triages all that counts at a pull request's head.

use crate::app::commit::{self, Checks};
use crate::app::remote::{self, Found};
use crate::app::triage;
use crate::decide::comment as decide;
use crate::github::Pull;
use crate::judge::JudgedRun;
use crate::model::{Briefing, NewWarning, Pending, Report, RunInfo, Warning, listed};

const MOST_ALLOWED_NAMED: usize = 5;

/// The state of a commit's runs. A comment is true for as long as this stays the same.
#[derive(PartialEq)]
pub struct Head {
    pub commit: String,
    /// The commit of a merge queue whose runs are among these.
    pub queue: Option<String>,
    pub runs: Vec<RunInfo>,
}

/// A head, triaged.
pub struct Draft {
    pub(super) head: Head,
    pub report: Report,
    pending: Pending,
    notes: Vec<String>,
    pub(super) runs: Vec<JudgedRun>,
    pub(super) new_warnings: Vec<NewWarning>,
}

impl Draft {
    pub fn briefing(&self) -> Briefing<'_> {
        Briefing {
            notes: &self.notes,
            new_warnings: &self.new_warnings,
            ..decide::brief(&self.report, &self.head.commit, &self.head.runs, self.pending)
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
        Ok(Head { commit: commit.to_owned(), queue: None, runs: commit::runs(session, repo, commit, pull, named)? })
    }

    pub fn add_queue(&self, head: &mut Head, queue: &str, pull: &Pull) -> anyhow::Result<()> {
        head.runs.extend(self.head(queue, Some(pull))?.runs);
        head.queue = Some(queue.to_owned());
        Ok(())
    }

    pub fn has_results(&self, head: &Head) -> bool {
        commit::has_results(&self.found.session, &head.runs) || self.has_red_check(head)
    }

    pub fn has_red_check(&self, head: &Head) -> bool {
        Checks::read(&self.found.session, &self.found.repo, &head.commit).any_red()
    }

    pub fn draft(&self, head: Head, pull: Option<&Pull>) -> anyhow::Result<Draft> {
        let Found { session, repo, .. } = self.found;
        let checks = Checks::read(session, repo, &head.commit);
        let started: Vec<_> = head.runs.iter().filter(|run| !decide::awaits_approval(run)).cloned().collect();
        let mut runs = remote::fetch(session, &started)?;
        checks.add_to(&mut runs, &session.context.catalogue);
        let allowed = commit::set_aside_allowed(&mut runs, &session.context.catalogue);
        session.allow_history_for(&runs);
        let report = triage::report(session, &runs);

        let notes = [
            self.remark.map(str::to_owned),
            head.queue.as_ref().map(|queue| format!("This covers the merge queue's runs at {queue:.7} too.")),
            pull.and_then(|pull| commit::required_note(session, repo, &pull.base_branch, &runs)),
            allowed_note(&allowed),
        ];
        let notes = notes.into_iter().flatten().collect();
        let pending = decide::pending(&head.runs, &runs, session.context.connection.own_run);
        Ok(Draft { head, report, pending, notes, runs, new_warnings: Vec::new() })
    }
}

fn allowed_note(allowed: &[Warning]) -> Option<String> {
    let jobs: Vec<&str> = allowed.iter().filter_map(|warning| warning.job.as_deref()).collect();
    (!jobs.is_empty()).then(|| format!("Failed, but allowed to: {}.", listed(&jobs, MOST_ALLOWED_NAMED)))
}
