//! Finds the runs of the branch that a run is to be compared with.

use crate::history::runs::{has_result, is_branch_run, is_from_fork, is_green, precedes};
use crate::history::{Archive, End, RunQuery, Timeline};
use crate::model::{RefName, RunInfo};

/// How many of a branch's runs are searched for a green one.
const RUNS_SEARCHED: usize = 250;

/// Runs of one workflow on one branch, newest first.
#[derive(Clone)]
pub struct BranchRuns {
    pub branch: RefName,
    pub runs: Vec<RunInfo>,
    /// The index of the merge base's run; without one, 0.
    pub merge_base: usize,
}

/// The runs before one run.
pub struct EarlierRuns {
    pub base: BranchRuns,
    /// The run's own branch, unless it is a pull request's run.
    pub own: Option<BranchRuns>,
    /// The run tests a change that is proposed for the base.
    pub is_proposed: bool,
}

impl EarlierRuns {
    /// `None` if the source would not say.
    pub fn of(archive: &Archive, run: &RunInfo) -> Option<Self> {
        let (source, head) = (archive.source, run.raw_branch().unwrap_or_default());
        let proposed =
            |base: &str, own| Some(Self { base: BranchRuns::of_base(archive, run, base)?, own, is_proposed: true });
        if let Some(base) = queued_for(head) {
            return proposed(base, None);
        }
        if run.event.is_of_pull_request() || is_from_fork(run) {
            return proposed(&source.base_branch(run)?.or_else(|| source.default_branch(&run.repo))?, None);
        }
        let default = source.default_branch(&run.repo)?;
        let own = BranchRuns::before(archive, run, head)?;
        if default == head {
            return Some(Self::own_base(own));
        }
        if let Some(base) = source.base_branch(run)? {
            return proposed(&base, Some(own));
        }
        let base = BranchRuns::of_base(archive, run, &default)?;
        // A release branch may run a workflow that the default branch never does.
        Some(if base.runs.is_empty() { Self::own_base(own) } else { Self { base, own: Some(own), is_proposed: false } })
    }

    /// For a run of a branch that is already listed.
    pub fn within(archive: &Archive, run: &RunInfo, timeline: &Timeline) -> Option<Self> {
        let branch = run.head_branch.clone()?;
        let runs = timeline.runs.iter().filter(|other| other.workflow_id == run.workflow_id && precedes(other, run));
        let mut own = BranchRuns { branch, runs: runs.cloned().collect(), merge_base: 0 };
        if timeline.end != End::Exhausted && !own.runs.iter().any(is_green) {
            own = BranchRuns::before(archive, run, own.branch.raw()).unwrap_or(own);
        }
        Some(Self::own_base(own))
    }

    fn own_base(own: BranchRuns) -> Self {
        Self { base: own.clone(), own: Some(own), is_proposed: false }
    }
}

impl BranchRuns {
    /// The runs of `run`'s workflow on another branch.
    fn of_base(archive: &Archive, run: &RunInfo, branch: &str) -> Option<Self> {
        let mut base = Self::before(archive, run, branch)?;
        if !base.runs.is_empty()
            && let Some(comparison) = archive.source.compare(&run.repo, branch, &run.head_sha)
        {
            base.find_merge_base(archive, run, &comparison.merge_base);
        }
        Some(base)
    }

    /// The runs of `run`'s workflow on `branch` that came before it, back to a green one.
    fn before(archive: &Archive, run: &RunInfo, branch: &str) -> Option<Self> {
        let counts = |other: &RunInfo| is_branch_run(other) && precedes(other, run);
        let enough = |runs: &[RunInfo]| runs.len() >= RUNS_SEARCHED || runs.iter().any(|it| counts(it) && is_green(it));
        let mut listing = archive.source.runs(&run.repo, query(run, branch), &enough);
        listing.runs.retain(counts);
        (listing.end != End::Cut || !listing.runs.is_empty()).then(|| Self {
            branch: branch.to_owned().into(),
            runs: listing.runs,
            merge_base: 0,
        })
    }

    /// Marks the run of `commit`, if it has one that came to an end.
    fn find_merge_base(&mut self, archive: &Archive, run: &RunInfo, commit: &str) {
        let fits = |other: &RunInfo| other.head_sha == commit && has_result(other);
        if let Some(index) = self.runs.iter().position(fits) {
            self.merge_base = index;
            return;
        }
        let query = RunQuery { head_sha: Some(commit), ..query(run, self.branch.raw()) };
        let at_commit = archive.source.runs(&run.repo, query, &|_| true).runs;
        if let Some(older) = at_commit.into_iter().find(|it| fits(it) && is_branch_run(it) && precedes(it, run)) {
            self.merge_base = self.runs.len();
            self.runs.push(older);
        }
    }
}

/// The one run of `branch` that `run` builds on. A pull request's run tests a merge with the base as it then stood, and a
/// push's run has only the merge base in it.
pub fn base_run(archive: &Archive, run: &RunInfo, branch: &str) -> Option<RunInfo> {
    let search = if run.event.is_of_pull_request() { BranchRuns::before } else { BranchRuns::of_base };
    let base = search(archive, run, branch)?;
    base.runs.into_iter().skip(base.merge_base).find(has_result)
}

fn query<'a>(run: &RunInfo, branch: &'a str) -> RunQuery<'a> {
    let (workflow_id, until) = (Some(run.workflow_id), Some(run.created_at));
    RunQuery { workflow_id, branch: Some(branch), until, ..RunQuery::default() }
}

/// The target of a merge queue's branch, `gh-readonly-queue/TARGET/pr-N-SHA`.
fn queued_for(branch: &str) -> Option<&str> {
    Some(branch.strip_prefix("gh-readonly-queue/")?.rsplit_once("/pr-")?.0)
}
