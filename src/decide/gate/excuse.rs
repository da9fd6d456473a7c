//! Which of a problem's rulings let it merge, and what is said of one that does not.

use crate::decide::Waivers;
use crate::model::*;

const NEEDS_ALLOWING: &str = "The base's own failures pass only with `--allow base`.";

/// What the config and the command let through, besides flaky tests.
pub struct Policy<'a> {
    /// Those that apply to merges.
    pub waivers: Waivers<'a>,
    pub allows_base: bool,
    pub may_skip: Vec<&'a str>,
}

impl Policy<'_> {
    /// `run` is the one that has the problem.
    pub fn excuse(&self, problem: &Problem, run: Option<&RunInfo>) -> (Option<ExcusedBy>, String) {
        let (lead, ruling) = (problem.lead(), &problem.ruling);
        let blocks = |why: &str| (None, why.to_owned());
        let waiver = self.waivers.covering(lead).next();
        let waiver = waiver.filter(|_| problem.findings.iter().all(|it| self.waivers.covers(it)));
        let is_of_test = lead.test.is_some();
        match (waiver, ruling.standing) {
            (_, Standing::KnockOn) => blocks("Its work was not done."),
            _ if problem.findings.iter().any(|it| it.failure.completeness != Completeness::Whole) => {
                blocks("Its job's log was not read whole, so it may hide another failure.")
            }
            (Some(waiver), _) => {
                let reason = waiver.reason.trim_end_matches('.');
                (Some(ExcusedBy::Waiver), format!("Waived until {}: {reason}.", waiver.expires))
            }
            _ if problem.findings.iter().any(Finding::is_transient) => {
                blocks("It looks temporary, but the work was not done. Re-run the job.")
            }
            (_, Standing::Base | Standing::Flaky) if !is_compared_with_base(problem, run) => {
                blocks("It could not be compared with the base, or no pull request shows what was changed.")
            }
            (_, Standing::Base) if is_of_test && problem.involvement != Involvement::None => {
                blocks("The pull request may have changed this test.")
            }
            (_, Standing::Base) if lead.category == Category::Build => {
                blocks("The build failed, so the code that depends on it was not built.")
            }
            (_, Standing::Base) if self.allows_base => (Some(ExcusedBy::Base), String::new()),
            (_, Standing::Base) => blocks(NEEDS_ALLOWING),
            (_, Standing::Flaky) if is_of_test => (Some(ExcusedBy::Flaky), String::new()),
            (_, Standing::Flaky) => blocks("It is no test, so its step's work was not done. Re-run the job."),
            (_, Standing::Drift) => blocks("A version moved, so this change is still untested."),
            _ if ruling.origin == Origin::Flaky => blocks(&ruling.advice),
            _ if lead.is_leftover => blocks("The job's other problems do not account for these lines."),
            _ => blocks(""),
        }
    }

    /// Whether the base's latest run could speak against an excuse.
    pub fn rests_on_base(&self, gated: &GatedProblem) -> bool {
        match gated.excused_by {
            Some(ExcusedBy::Flaky) => !self.allows_base,
            // A fix that came after the run is not in its merge.
            Some(ExcusedBy::Base) => gated.problem.fixed_on_base().is_none(),
            _ => false,
        }
    }
}

/// A flaky test that the base now fails may have turned broken, and a failure that it has lost is no longer its own.
pub fn review_excuse(gated: &mut GatedProblem, base: &BaseNow) {
    gated.why = match (gated.excused_by, base) {
        (Some(ExcusedBy::Flaky), BaseNow::Fails(run)) => format!("It now fails on {run} too. {NEEDS_ALLOWING}"),
        (Some(ExcusedBy::Flaky), BaseNow::Unread) => {
            "The base's latest run could not be read in full, so it may be broken there.".to_owned()
        }
        (Some(ExcusedBy::Base), BaseNow::Passes(run)) => {
            format!("It passes on {run}, so the pull request may have brought it back.")
        }
        _ => return,
    };
    gated.excused_by = None;
}

/// A push to a branch with no pull request yet is asked neither what it edits nor whose re-runs the proof is. Its check
/// would count for the pull request that is opened later.
fn is_compared_with_base(problem: &Problem, run: Option<&RunInfo>) -> bool {
    problem.prior().is_some_and(|prior| match &prior.base {
        OnBase::NeverRan(base) | OnBase::Compared(base, ..) => {
            prior.is_proposed || run.is_some_and(|run| run.head_branch.as_ref() == Some(base))
        }
        OnBase::NotAsked | OnBase::NotListed | OnBase::Unread(..) => false,
    })
}
