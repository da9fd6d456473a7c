//! What a tag or a release branch takes over from the branch that it was made from. Without it, a failure there would be
//! forgotten as soon as a filter skips its tests.

use jiff::Timestamp;

use super::Past;
use crate::github::RunFilter;
use crate::history::runs::{is_branch_run, is_run_of_branch};
use crate::history::{Ancestry, DEFAULT_PERIOD, End, Source, Timeline};
use crate::model::{Event, RunInfo};

impl Past<'_> {
    /// `filed` are every branch's runs at `commit`. `None` if a list could not be had.
    pub fn ancestry(&self, timeline: &Timeline, commit: &str, filed: &[RunInfo]) -> Option<Ancestry> {
        let (repo, own) = (&timeline.tip.repo, timeline.tip.branch.raw());
        let is_new = timeline.runs.iter().all(|run| run.head_sha == commit);
        let default = self.default_branch(repo).filter(|default| default != own);
        let Some(default) = default.as_deref() else { return Some(Ancestry::default()) };
        let pushes = filed.iter().filter(|run| is_new && run.event == Event::Push && is_branch_run(run));
        let others = pushes.filter(|run| run.raw_branch() != Some(own));
        let origin = others.min_by_key(|run| (run.raw_branch() != Some(default), run.created_at));
        let origin = origin.and_then(RunInfo::raw_branch);
        let of_commit =
            origin.map_or(Some(Vec::new()), |origin| self.runs_up_to(repo, origin, last_run(origin, filed)))?;
        let fork = (origin != Some(default)).then(|| self.compare(repo, default, commit)).flatten();
        let Some(fork) = fork.filter(|it| !it.merge_base.is_empty()) else {
            return Some(Ancestry { of_commit, before_fork: Vec::new() });
        };
        let at_fork = self.page(repo, &RunFilter { head_sha: Some(&fork.merge_base), ..RunFilter::default() })?.runs;
        let mut before_fork = self.runs_up_to(repo, default, last_run(default, &at_fork).or(fork.merge_base_time))?;
        // The commit is the default branch's own, though it started nothing there.
        if is_new && origin.is_none() && fork.merge_base == commit {
            return Some(Ancestry { of_commit: before_fork, before_fork: Vec::new() });
        }
        before_fork.retain(|run| run.event == Event::Push);
        Some(Ancestry { of_commit, before_fork })
    }

    /// A month of a branch's runs.
    fn runs_up_to(&self, repo: &str, branch: &str, until: Option<Timestamp>) -> Option<Vec<RunInfo>> {
        let Some(end) = until else { return Some(Vec::new()) };
        let since = end.checked_sub(DEFAULT_PERIOD).ok();
        let mut listing =
            self.list(repo, RunFilter { branch: Some(branch), since, until, ..RunFilter::default() }, |_| false);
        listing.runs.retain(is_branch_run);
        (listing.end != End::Cut).then_some(listing.runs)
    }
}

fn last_run(branch: &str, runs: &[RunInfo]) -> Option<Timestamp> {
    runs.iter().filter(|run| is_run_of_branch(run, branch)).map(|run| run.created_at).max()
}
