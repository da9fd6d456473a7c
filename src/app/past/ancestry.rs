//! What a tag or a release branch takes over from the branch that it was made from. Without it, a failure there would be
//! forgotten as soon as a filter skips its tests.

use super::Past;
use crate::github::RunFilter;
use crate::history::runs::is_branch_run;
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
        let of_commit = origin.map_or(Some(Vec::new()), |origin| self.runs_up_to(repo, origin, filed))?;
        let fork = (origin != Some(default)).then(|| self.compare(repo, default, commit)).flatten();
        let Some(fork) = fork.filter(|it| !it.merge_base.is_empty()) else {
            return Some(Ancestry { of_commit, before_fork: Vec::new() });
        };
        let at_fork = self.page(repo, &RunFilter { head_sha: Some(&fork.merge_base), ..RunFilter::default() })?.runs;
        let mut before_fork = self.runs_up_to(repo, default, &at_fork)?;
        before_fork.retain(|run| run.event == Event::Push);
        Some(Ancestry { of_commit, before_fork })
    }

    /// A month of a branch's runs, up to its last among `at_commit`.
    fn runs_up_to(&self, repo: &str, branch: &str, at_commit: &[RunInfo]) -> Option<Vec<RunInfo>> {
        let own = at_commit.iter().filter(|run| run.raw_branch() == Some(branch) && is_branch_run(run));
        let Some(last) = own.max_by_key(|run| run.created_at) else { return Some(Vec::new()) };
        let (since, until) = (last.created_at.checked_sub(DEFAULT_PERIOD).ok(), Some(last.created_at));
        let mut listing =
            self.list(repo, RunFilter { branch: Some(branch), since, until, ..RunFilter::default() }, |_| false);
        listing.runs.retain(is_branch_run);
        (listing.end != End::Cut).then_some(listing.runs)
    }
}
