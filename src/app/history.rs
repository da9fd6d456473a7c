//! Finds where and when something has occurred, on any branch.

use anyhow::{anyhow, ensure};
use jiff::{SignedDuration, Timestamp};

use super::past::{Budget, Past};
use super::session::Session;
use super::{Context, naming, period};
use crate::history;
use crate::model::{Occurrences, RunInfo};

#[derive(Clone, Debug, Default)]
pub struct Request {
    /// A fingerprint or its start, or a piece of a test's name or of a message.
    pub query: String,
    /// When the period begins; without it, a month before the newest run.
    pub since: Option<Timestamp>,
}

/// Also gives why the runs were not all listed, which is a gap in the answer too.
pub fn search(request: &Request, context: &Context) -> anyhow::Result<(Occurrences, Option<anyhow::Error>)> {
    ensure!(!request.query.trim().is_empty(), "give a fingerprint, a test's name or a piece of a message to look for");
    period::check(request.since, context.clock())?;
    let (site, repo) = naming::repository(&context.connection)?;
    let session = Session::open(context, site.as_ref())?;
    let past = Past::new(&session);
    let archive = past.archive();
    let period = past.all_branches(&repo, request.since, SignedDuration::ZERO);
    let error = period.gap.as_ref().map(|gap| anyhow!("{}: {}", gap.source, gap.message));
    let runs: Vec<&RunInfo> = period.runs.iter().collect();

    past.allow(Budget::OF_A_PERIOD);
    let unread = past.gap_of(history::sync(&archive, &runs), &repo);
    past.allow(Budget::UNLIMITED);
    let occurrences = Occurrences {
        query: request.query.clone().into(),
        since: period.since,
        runs: runs.len(),
        green_runs: runs.iter().filter(|run| history::runs::is_green(run) && run.attempt == 1).count(),
        matches: history::search(&archive, &runs, &request.query),
        gaps: period.gap.into_iter().chain(unread).collect(),
        repo,
    };
    Ok((occurrences, error))
}
