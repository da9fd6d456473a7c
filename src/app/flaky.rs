//! Lists a branch's flaky tests over a period.

use std::collections::{BTreeSet, HashSet};

use anyhow::{anyhow, ensure};
use jiff::Timestamp;

use super::past::{Budget, Past};
use super::session::Session;
use super::{Context, digest, naming, period};
use crate::history::runs::{day, is_green, newest_first};
use crate::history::{self, Archive, End, Timeline};
use crate::model::{FlakyTests, Gap, RunInfo, TestRecord};

#[derive(Clone, Debug, Default)]
pub struct Request {
    /// Without it, the default branch.
    pub branch: Option<String>,
    /// When the period begins; without it, a month before the newest run.
    pub since: Option<Timestamp>,
    /// Only the tests with this in their names, whether or not they are flaky.
    pub test: Option<String>,
    /// Pull requests' runs are read too, to count those that each test failed in.
    pub count_pull_requests: bool,
}

/// Also gives why the runs were not all listed, which is a gap in the answer too.
pub fn flaky(request: &Request, context: &Context) -> anyhow::Result<(FlakyTests, Option<anyhow::Error>)> {
    period::check(request.since, context.clock())?;
    let (site, repo) = naming::repository(&context.connection)?;
    let session = Session::open(context, site.as_ref())?;
    let past = Past::new(&session);
    let archive = past.archive();
    let branch = request.branch.as_deref().filter(|name| !name.is_empty()).map(digest::bare);
    let timeline = past.timeline(&repo, branch.as_deref(), request.since);
    let (repo, branch, runs) = (&timeline.tip.repo, &timeline.tip.branch, timeline.period());
    let error = timeline.gap.as_ref().map(|gap| anyhow!("{}: {}", gap.source, gap.message));
    ensure!(error.is_some() || !timeline.runs.is_empty(), "no workflow has run on {branch}. Check the branch's name");

    past.allow(Budget::OF_A_PERIOD);
    let mut gaps = Vec::from_iter(timeline.gap.clone());
    gaps.extend(past.gap_of(history::sync(&archive, &runs), repo));
    gaps.extend(past.gap_of(history::sample_passing_logs(&archive, &runs), repo));
    let mut tests = history::test_records(&archive, &runs);
    match &request.test {
        Some(name) if tests.iter().any(|it| it.test == *name) => tests.retain(|it| it.test == *name),
        Some(part) => tests.retain(|it| it.test.contains(part)),
        None => tests.retain(|it| it.proof.is_some()),
    }
    if request.count_pull_requests && !tests.is_empty() {
        gaps.extend(count_pull_requests(&past, &archive, &timeline, &mut tests));
    }
    let [first_day, last_day] = [runs.last(), runs.first()].map(|run| run.map(|run| day(run.created_at)));
    Ok((
        FlakyTests { repo: repo.clone(), branch: branch.clone(), first_day, last_day, runs: runs.len(), tests, gaps },
        error,
    ))
}

fn count_pull_requests(past: &Past, archive: &Archive, timeline: &Timeline, tests: &mut [TestRecord]) -> Option<Gap> {
    let (repo, mut runs) = (&timeline.tip.repo, Vec::new());
    let with_failures = timeline.period().into_iter().filter(|run| !is_green(run) || run.attempt > 1);
    past.take_refusal();
    for workflow in with_failures.map(|run| run.workflow_id).collect::<BTreeSet<_>>() {
        let listing = past.pull_request_runs(repo, workflow, timeline.since);
        if listing.end == End::Cut {
            let why = past.take_refusal().unwrap_or_else(|| "the hour's quota is nearly spent".to_owned());
            return Some(Gap::new(repo, format!("Pull requests were not counted: {why}.")));
        }
        runs.extend(listing.runs);
    }
    newest_first(&mut runs);
    let runs: Vec<&RunInfo> = runs.iter().collect();
    let jobs: HashSet<&str> = tests.iter().flat_map(|test| &test.jobs).map(|job| job.name.as_str()).collect();
    let unread = history::sync_jobs_like(archive, &runs, &jobs);
    history::count_pull_requests(archive, &runs, tests);
    past.gap_of(unread, repo).map(|gap| Gap::new(format!("pull requests of {repo}"), gap.message))
}
