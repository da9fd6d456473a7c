//! What the base's latest runs show of a problem now, which may be long after its run was created.

use super::on_base::latest_outcome;
use super::suspect::{Outcome, Suspect};
use crate::history::runs::{has_result, is_branch_run};
use crate::history::{Archive, End, Listing, RunQuery};
use crate::judge::JudgedRun;
use crate::model::{BaseNow, Likeness, OnBase, Problem, RunInfo};

/// The base's runs up to now, newest first. They are listed once for all of a run's problems.
#[derive(Default)]
pub struct LatestOnBase(Option<Listing>);

impl LatestOnBase {
    /// `None` if the base's latest run of the job failed otherwise, or `run` proposes no change to a base.
    pub fn look(&mut self, archive: &Archive, problem: &Problem, run: &JudgedRun) -> Option<BaseNow> {
        let prior = problem.prior().filter(|prior| prior.is_proposed)?;
        let (OnBase::NeverRan(branch) | OnBase::Compared(branch, ..)) = &prior.base else { return None };
        let suspect = Suspect::find(problem, run)?;
        let listing = self.0.get_or_insert_with(|| {
            let workflow_id = Some(suspect.run.workflow_id);
            let query = RunQuery { workflow_id, branch: Some(branch.raw()), ..RunQuery::default() };
            let enough = |runs: &[RunInfo]| runs.iter().any(|it| is_branch_run(it) && has_result(it));
            let mut listing = archive.source.runs(&suspect.run.repo, query, &enough);
            listing.runs.retain(is_branch_run);
            listing
        });
        if listing.end == End::Cut {
            return Some(BaseNow::Unread);
        }
        match latest_outcome(archive, &suspect, &listing.runs)? {
            (green, Outcome::Ran(Likeness::Passed, _)) => {
                Some(BaseNow::Passes(format!("{branch} at {}", green.short_sha())))
            }
            (_, Outcome::NotRun | Outcome::Ran(Likeness::OtherCause | Likeness::Hidden, _)) => None,
            (_, Outcome::Unread | Outcome::Ran(Likeness::Unproven, _)) => Some(BaseNow::Unread),
            (red, Outcome::Ran(..)) => Some(BaseNow::Fails(format!("{branch} at {}", red.short_sha()))),
        }
    }
}
