//! Whether the base has been fixed since it gave a problem to a pull request.

use std::cell::OnceCell;

use super::suspect::{Outcome, Suspect};
use crate::history::runs::{has_result, is_branch_run, precedes};
use crate::history::{Archive, RunQuery};
use crate::judge::unrun;
use crate::model::{Category, Job, Likeness, OnBase, RunInfo};

/// How many of the base's later runs are looked into.
const MAX_PROBES: usize = 4;
/// How many of the newest may have skipped the job.
const MAX_SKIPPING: usize = 8;

/// The base's runs up to now, newest first. They are listed once for all of a run's problems.
#[derive(Default)]
pub struct LaterRuns(OnceCell<Vec<RunInfo>>);

impl LaterRuns {
    /// The base's first run without the problem, or as early a one as could be found, if its latest is without it.
    pub fn fix(&self, archive: &Archive, suspect: &Suspect, on_base: &OnBase) -> Option<RunInfo> {
        let (OnBase::Compared(branch, red, _), run) = (on_base, suspect.run) else { return None };
        let query = RunQuery { workflow_id: Some(run.workflow_id), branch: Some(branch.raw()), ..RunQuery::default() };
        let runs = self.0.get_or_init(|| archive.source.runs(&run.repo, query, &|_| true).runs);
        let later: Vec<&RunInfo> =
            runs.iter().filter(|it| is_branch_run(it) && has_result(it) && precedes(&red.run, it)).collect();
        // A linter lists all that it finds. A test or a build may have stopped before it came to the problem.
        let has_reached_it = |other: &RunInfo, job: &Job| {
            let log = |run: &RunInfo, job: &Job| archive.job_in_full(run, job)?.evidence;
            let logs = || log(other, job).zip(log(&red.run, &red.job));
            match suspect.problem().test {
                Some(_) => logs().is_some_and(|(now, before)| unrun::ran_all_tests(&now, &before, archive.catalogue)),
                None => suspect.problem().category == Category::Lint,
            }
        };
        let is_rid = |other: &RunInfo| match suspect.look(archive, other) {
            Outcome::Ran(Likeness::Passed, _) => true,
            Outcome::Ran(Likeness::OtherCause, job) => {
                suspect.summary(archive, other, &job, false).is_some_and(|it| it.is_rid_of(suspect.problem()))
                    && has_reached_it(other, &job)
            }
            _ => false,
        };
        let has_run = |other: &&RunInfo| !matches!(suspect.look(archive, other), Outcome::NotRun);
        let mut fixed = later.iter().take(MAX_SKIPPING).position(has_run).filter(|&latest| is_rid(later[latest]))?;
        let mut last_red = later.len();
        for _ in 1..MAX_PROBES {
            // The fix tends to follow the last red run, which costs nothing to find.
            let after_red = (fixed + 1..last_red).find(|&at| later[at].conclusion.is_failure()).unwrap_or(last_red) - 1;
            match if after_red > fixed { after_red } else { (fixed + last_red) / 2 } {
                at if at == fixed => break,
                at if is_rid(later[at]) => fixed = at,
                at => last_red = at,
            }
        }
        let (fix, before) = (later[fixed], later.get(last_red).copied().unwrap_or(&red.run));
        // A merge that already has the fix did not get the problem from the base.
        let merged = suspect.members[0].0.evidence.as_ref().and_then(|log| log.merged_into.as_ref());
        let is_merged = match merged {
            Some(merged) => later[..=fixed].iter().any(|it| it.head_sha == *merged),
            None => run.event.is_of_pull_request() && precedes(fix, run),
        };
        (fix.head_sha != before.head_sha && !is_merged).then(|| fix.clone())
    }
}
