//! What is worth knowing about a commit, but changes no verdict.

use std::collections::HashSet;

use super::last_push::Fate;
use super::{Commit, required};
use crate::app::session::Session;
use crate::decide::release::is_required;
use crate::history::runs::{has_result, is_green, newest_first};
use crate::history::skipped::{self, skipped_while_red};
use crate::judge::JudgedRun;
use crate::model::{Bearing, Job, RunInfo, listed};

const MOST_NAMED: usize = 5;
/// How many of a workflow's runs are searched for the last result of a job that is now skipped. Each costs a request.
const RUNS_SEARCHED: usize = 5;

impl skipped::Earlier for Session<'_> {
    fn jobs(&self, run: &RunInfo) -> Vec<Job> {
        self.github.jobs(run).unwrap_or_default()
    }
}

impl Commit {
    /// `runs` are this commit's, as they were fetched.
    pub fn notes(&self, session: &Session, runs: &[JudgedRun]) -> Vec<String> {
        let earlier = &self.expected(session).earlier;
        let skipped = runs.iter().filter_map(|run| {
            let green = run.info.as_ref().filter(|info| is_green(info))?;
            let skipped = skipped_while_red((green, &run.jobs), earlier.runs.iter(), RUNS_SEARCHED, session)?;
            let jobs = listed(&skipped.jobs, MOST_NAMED);
            Some(format!("Skipped: {jobs}, which {} and has not run since.", skipped.fate()))
        });
        let left_red = earlier
            .absent
            .iter()
            .filter(|(last, fate)| last.conclusion.is_failure() && matches!(fate, Fate::Filtered | Fate::NotTriggered));
        let left_red = left_red.map(|(last, _)| {
            format!("{} was red at {}, and this push did not start it.", last.workflow_name, last.short_sha())
        });
        let required = self.pull.as_ref().and_then(|pull| required::red_note(session, &self.repo, pull, runs));
        let uncounted = uncounted_red(&self.filed, &session.context.config.digest.required);
        required.into_iter().chain(skipped).chain(left_red).chain(uncounted).collect()
    }
}

/// A sentence on the workflows that do not count at a commit, and whose last result there is red.
pub fn uncounted_red(filed: &[RunInfo], required: &[String]) -> Option<String> {
    let is_uncounted = |run: &&RunInfo| run.bearing() == Bearing::Unrelated && !is_required(required, run);
    let mut runs: Vec<RunInfo> = filed.iter().filter(is_uncounted).filter(|run| has_result(run)).cloned().collect();
    newest_first(&mut runs);
    let mut seen = HashSet::new();
    runs.retain(|run| seen.insert(run.workflow_id) && !is_green(run));
    let names = listed(runs.iter().map(RunInfo::label), MOST_NAMED);
    (!runs.is_empty()).then(|| {
        format!(
            "Red, but not counted, as no push started it: {names}. A workflow counts if `digest.required` names it."
        )
    })
}
