//! What counts at a commit, and what is missing there: runs, their jobs, and other apps' checks. Every use case asks here.

mod checks;
mod expected;
mod last_push;
mod lookup;
mod notes;
mod required;
mod rule;
mod tested;

use std::cell::OnceCell;

use anyhow::Context as _;

pub use checks::Checks;
pub use expected::{Expected, all_skipped, missed};
pub use last_push::{is_due_on_branch, may_start_on};
pub use lookup::Lookup;
pub use notes::uncounted_red;
pub use required::unmet_on_branch;
pub use rule::{counted, inherited};

use super::session::Session;
use crate::github::{Pull, RunFilter};
use crate::judge::JudgedRun;
use crate::model::{Conclusion, Run, RunInfo, Warning};
use crate::patterns::Catalogue;
use crate::triage;

/// A commit, or one pull request at it, as GitHub had it when it was read.
pub struct Commit {
    pub repo: String,
    pub sha: String,
    /// Those that count.
    pub runs: Vec<RunInfo>,
    /// Every run that GitHub files under the commit.
    pub filed: Vec<RunInfo>,
    /// The pull request that was asked about.
    pull: Option<Pull>,
    checks: OnceCell<Checks>,
    expected: OnceCell<Expected>,
}

impl Commit {
    /// `known` are runs that the list may not show yet.
    pub fn read(
        session: &Session,
        repo: &str,
        sha: &str,
        pull: Option<&Pull>,
        known: &[RunInfo],
    ) -> anyhow::Result<Self> {
        let filter = RunFilter { head_sha: Some(sha), ..RunFilter::default() };
        let mut filed =
            session.github.runs(repo, &filter).with_context(|| format!("cannot list the runs of {repo}"))?.runs;
        filed.extend(known.iter().filter(|run| run.head_sha == sha).cloned());
        let runs = counted(filed.clone(), pull, &session.context.config.digest.required, &Lookup::new(&session.github));
        let repo = runs.first().map_or(repo, |run| &run.repo).to_owned();
        let (checks, expected) = Default::default();
        Ok(Self { repo, sha: sha.to_owned(), runs, filed, pull: pull.cloned(), checks, expected })
    }

    /// The same commit or pull request, as it stands now.
    pub fn reread(&self, session: &Session) -> anyhow::Result<Self> {
        Self::read(session, &self.repo, &self.sha, self.pull.as_ref(), &[])
    }

    pub fn checks(&self, session: &Session) -> &Checks {
        self.checks.get_or_init(|| Checks::read(session, &self.repo, &self.sha, self.filed.len(), &self.runs))
    }

    /// What should have run and has not. That is asked only of a commit which would otherwise pass, since work that
    /// is red or unfinished holds back whatever needs it.
    pub fn expected(&self, session: &Session) -> &Expected {
        self.expected.get_or_init(|| {
            let has_passed = |run: &RunInfo| {
                run.conclusion == Conclusion::Success || Some(run.id) == session.context.connection.own_run
            };
            match self.runs.iter().all(has_passed) && !self.checks(session).any_red() {
                true => Expected::read(session, self),
                false => Expected::without_asking(self),
            }
        })
    }

    /// Adds other apps' checks, and what is missing, to the runs that were fetched.
    pub fn complete(&self, session: &Session, runs: &mut Vec<JudgedRun>) {
        let catalogue = &session.context.catalogue;
        self.checks(session).add_to(runs, catalogue);
        let Expected { missing, gaps, .. } = self.expected(session);
        if !missing.is_empty() || !gaps.is_empty() {
            runs.push(JudgedRun::of(Run { missing: missing.clone(), gaps: gaps.clone(), ..Run::default() }, catalogue));
        }
    }
}

/// Takes the failed jobs out of green runs, whose workflows allow them to fail, and gives a warning for each.
pub fn set_aside_allowed(runs: &mut [JudgedRun], catalogue: &Catalogue) -> Vec<Warning> {
    let mut warnings = Vec::new();
    for run in runs.iter_mut().filter(|run| run.info.as_ref().is_some_and(|it| it.conclusion == Conclusion::Success)) {
        let report = triage::alone(&[run.split_off_red()], catalogue);
        for cluster in &report.clusters {
            let message = format!("Failed, but is allowed to: {}", cluster.lead(&report.problems).lead().title);
            let warning = |job| Warning { message: message.as_str().into(), job: Some(job), ..Warning::default() };
            warnings.extend(cluster.failures().map(|failure| warning(failure.job.clone())));
        }
    }
    warnings
}
