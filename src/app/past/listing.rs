//! Lists runs, past the 1,000 results at which GitHub stops paging.

use std::collections::HashSet;

use jiff::{SignedDuration, Timestamp};

use super::Past;
use crate::github::{RESULT_CAP, RunFilter};
use crate::history::runs::newest_first;
use crate::history::{DEFAULT_PERIOD, End, Listing};
use crate::model::{Gap, RunInfo};

pub const PAGE: usize = 100;

/// The runs of a period, newest first.
pub struct Period {
    pub runs: Vec<RunInfo>,
    pub since: Option<Timestamp>,
    /// What kept the list from being whole.
    pub gap: Option<Gap>,
}

impl Past<'_> {
    /// Lists runs from the newest back until there are `enough`. Each page is asked for by time, so the cap is never met.
    pub(super) fn list(&self, repo: &str, filter: RunFilter, enough: impl Fn(&[RunInfo]) -> bool) -> Listing {
        let mut filter = RunFilter { enough: Some(PAGE), ..filter };
        let (mut runs, mut seen) = (Vec::new(), HashSet::new());
        let end = loop {
            let Some(page) = self.page(repo, &filter) else { break End::Cut };
            let is_last = page.runs.len() >= page.total || page.runs.len() < PAGE;
            let oldest = page.runs.iter().map(|run| run.created_at).min();
            // Each page begins with the second in which the last one ended.
            runs.extend(page.runs.into_iter().filter(|run| seen.insert(run.id)));
            if is_last {
                break End::Exhausted;
            }
            // A caller with a few requests to spend needs them for jobs and logs more than for older runs.
            if enough(&runs) || self.limit.ceiling < usize::MAX {
                break End::Enough;
            }
            let is_stuck = oldest == filter.until;
            if is_stuck && filter.enough == Some(RESULT_CAP) {
                self.refusal.replace(Some(format!("GitHub lists no more than {RESULT_CAP} runs of one second")));
                break End::Cut;
            }
            (filter.until, filter.enough) = (oldest, Some(if is_stuck { RESULT_CAP } else { PAGE }));
        };
        newest_first(&mut runs);
        Listing { runs, end }
    }

    /// The runs of every branch. Without `since`, the period is the month up to the newest run. Those of the `lead`
    /// before it are listed too.
    pub fn all_branches(&self, repo: &str, since: Option<Timestamp>, lead: SignedDuration) -> Period {
        let start = |runs: &[RunInfo]| since.or_else(|| runs.first()?.created_at.checked_sub(DEFAULT_PERIOD).ok());
        let earliest = |runs: &[RunInfo]| start(runs)?.checked_sub(lead).ok();
        let enough = |runs: &[RunInfo]| runs.last().map(|run| run.created_at) < earliest(runs);
        let Listing { mut runs, end } = self.list(repo, RunFilter::default(), enough);
        if end == End::Cut {
            runs.extend(self.session.store().runs(repo, None));
            newest_first(&mut runs);
        }
        let (since, earliest) = (start(&runs), earliest(&runs));
        runs.retain(|run| Some(run.created_at) >= earliest);
        Period { runs, since, gap: self.listing_gap(repo) }
    }

    /// The pull requests' runs of one workflow.
    pub fn pull_request_runs(&self, repo: &str, workflow: u64, since: Timestamp) -> Listing {
        let (workflow_id, event, since) = (Some(workflow), Some("pull_request"), Some(since));
        self.list(repo, RunFilter { workflow_id, event, since, ..RunFilter::default() }, |_| false)
    }

    /// The failed runs of pull requests and of merge queues.
    pub fn red_proposals(&self, repo: &str, since: Timestamp) -> Period {
        let (status, since) = (Some("failure"), Some(since));
        let list =
            |event| self.list(repo, RunFilter { event: Some(event), status, since, ..RunFilter::default() }, |_| false);
        let runs = ["pull_request", "merge_group"].into_iter().flat_map(|event| list(event).runs).collect();
        Period { runs, since, gap: self.listing_gap(repo) }
    }

    pub(super) fn listing_gap(&self, repo: &str) -> Option<Gap> {
        let refusal = self.take_refusal()?;
        Some(Gap::new(repo, format!("The runs were not all listed: {refusal}.")))
    }
}
