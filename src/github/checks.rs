//! Reads check runs, commit statuses and annotations. Each job of Actions is a check run too, with the same id.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::ops::ControlFlow;

use futures_util::stream::{self, StreamExt};
use serde::Deserialize;
use url::Url;

use super::{Client, Error, GitHub, RESULT_CAP, Result, Route, wire};
use crate::model::{AnnotatedJob, Annotation, Conclusion, Coverage, Job, Masked, RunInfo};

const LISTS_AT_ONCE: usize = 8;
/// A check's summary can be a whole report. Its opening says why it failed.
const SUMMARY_LINES: usize = 10;
/// How many check suites a commit may have besides one for each run.
const SUITES_OF_APPS: usize = 100;

/// A check run or commit status that is no job of Actions.
pub struct Check {
    pub app: Masked,
    /// Its title and summary are the job's first annotation.
    pub job: Job,
    pub has_annotations: bool,
}

/// The check runs of a commit.
#[derive(Default)]
pub struct CheckList {
    /// The latest of each app and name, but for the jobs of Actions.
    pub others: Vec<Check>,
    /// Every one, those jobs too.
    pub reported: Vec<Reported>,
}

/// A name that has reported at a commit, and the id of its app if GitHub says.
#[derive(Clone)]
pub struct Reported {
    pub name: Masked,
    pub app: Option<u64>,
}

#[derive(Deserialize)]
struct SuitePage {
    total_count: Option<usize>,
    check_suites: Vec<Suite>,
}

#[derive(Deserialize)]
struct Suite {
    id: u64,
    app: Option<App>,
    latest_check_runs_count: Option<usize>,
}

#[derive(Deserialize)]
struct CheckPage {
    check_runs: Vec<CheckRun>,
}

#[derive(Deserialize)]
pub(super) struct CheckRun {
    id: u64,
    name: Option<Masked>,
    status: Option<String>,
    conclusion: Option<String>,
    html_url: Option<String>,
    details_url: Option<String>,
    app: Option<App>,
    output: Option<Output>,
}

#[derive(Default, Deserialize)]
struct App {
    id: Option<u64>,
    slug: Option<String>,
    name: Option<String>,
    external_url: Option<String>,
}

#[derive(Default, Deserialize)]
struct Output {
    title: Option<String>,
    summary: Option<String>,
    annotations_count: Option<usize>,
}

#[derive(Deserialize)]
struct StatusPage {
    statuses: Vec<Status>,
}

#[derive(Deserialize)]
struct Status {
    id: Option<u64>,
    context: Option<Masked>,
    state: Option<String>,
    description: Option<String>,
    target_url: Option<String>,
}

impl App {
    fn is_actions(&self) -> bool {
        self.slug.as_deref() == Some("github-actions")
    }
}

impl CheckRun {
    pub(super) fn is_by_actions(&self) -> bool {
        self.app.as_ref().is_some_and(App::is_actions)
    }

    /// A test reporter's check is by the Actions app too, but has no job's page.
    fn is_job(&self) -> bool {
        self.is_by_actions()
            && self
                .html_url
                .as_ref()
                .is_none_or(|url| url.contains("/actions/runs/") || url.contains("check_suite_focus"))
    }

    /// With how many annotations it has, but none of them yet.
    pub(super) fn into_annotated(self) -> AnnotatedJob {
        let stated_count = self.output.and_then(|output| output.annotations_count).unwrap_or(0);
        let conclusion = wire::conclusion(self.status, self.conclusion);
        AnnotatedJob {
            id: Some(self.id),
            name: self.name.unwrap_or_default(),
            conclusion: if conclusion.is_red() { Conclusion::Failure } else { conclusion },
            stated_count,
            coverage: if stated_count == 0 { Coverage::Whole } else { Coverage::Unread },
            ..AnnotatedJob::default()
        }
    }

    fn into_check(self) -> Check {
        let (app, output) = (self.app.unwrap_or_default(), self.output.unwrap_or_default());
        // An app that gives no page of its own gets its home page for one.
        let url = self.details_url.filter(|url| !url.is_empty() && Some(url) != app.external_url.as_ref());
        let conclusion = wire::conclusion(self.status, self.conclusion);
        let job = as_job(self.name, conclusion, [output.title, output.summary], url.or(self.html_url));
        Check {
            app: app.name.or(app.slug).as_deref().unwrap_or("Checks").into(),
            job: Job { id: Some(self.id), ..job },
            has_annotations: output.annotations_count != Some(0),
        }
    }
}

impl Status {
    fn into_check(self) -> Check {
        let conclusion = match self.state.as_deref() {
            Some("success") => Conclusion::Success,
            Some("pending") => Conclusion::Unfinished,
            _ => Conclusion::Failure,
        };
        let job = as_job(self.context, conclusion, [self.description, None], self.target_url);
        Check { app: "Commit statuses".into(), job: Job { id: self.id, ..job }, has_annotations: false }
    }
}

fn as_job(name: Option<Masked>, conclusion: Conclusion, words: [Option<String>; 2], url: Option<String>) -> Job {
    let words = Masked::from(words.into_iter().flatten().collect::<Vec<_>>().join("\n"));
    let lines: Vec<&str> = words.lines().filter(|line| !line.trim().is_empty()).take(SUMMARY_LINES).collect();
    let stated = Annotation { is_error: true, message: lines.join("\n"), ..Annotation::default() };
    let url = url.and_then(|url| Url::parse(&Masked::from(url)).ok());
    Job {
        name: name.unwrap_or_else(|| "check".into()),
        conclusion,
        annotations: Vec::from_iter((conclusion.is_red() && !lines.is_empty()).then_some(stated)),
        is_check: true,
        url: url.filter(|url| matches!(url.scheme(), "http" | "https")).map(String::from),
        ..Job::default()
    }
}

impl GitHub {
    /// `filed` is how many runs the commit has, each with a suite. `counted` are those of them that count.
    pub fn checks_at(&self, repo: &str, commit: &str, filed: usize, counted: &[RunInfo]) -> Result<CheckList> {
        let mut listed = self.check_runs(&Route::repo(repo, format!("commits/{commit}/check-runs")), usize::MAX)?;
        if filed + SUITES_OF_APPS > RESULT_CAP {
            let own = counted.iter().filter_map(|run| run.check_suite_id);
            for suite in self.suites_of_other_apps(repo, commit)?.into_iter().chain(own) {
                listed.extend(
                    self.check_runs(&Route::repo(repo, format!("check-suites/{suite}/check-runs")), usize::MAX)?,
                );
            }
        }
        listed.sort_by_key(|check| Reverse(check.id));
        let reported =
            |it: &CheckRun| Some(Reported { name: it.name.clone()?, app: it.app.as_ref().and_then(|app| app.id) });
        let reported = listed.iter().filter_map(reported).collect();
        let mut seen = HashSet::new();
        let checks = listed.into_iter().filter(|check| !check.is_job()).map(CheckRun::into_check);
        let others = checks.filter(|check| seen.insert((check.app.clone(), check.job.name.clone()))).collect();
        Ok(CheckList { others, reported })
    }

    /// The ids of those that have check runs.
    fn suites_of_other_apps(&self, repo: &str, commit: &str) -> Result<Vec<u64>> {
        let (mut suites, mut total) = (Vec::new(), 0);
        let take = |page: SuitePage| {
            total = page.total_count.unwrap_or_default();
            suites.extend(page.check_suites);
            ControlFlow::Continue(())
        };
        self.runtime.block_on(self.client.pages(&Route::repo(repo, format!("commits/{commit}/check-suites")), take))?;
        if suites.len() < total {
            return Err(Error::Capped);
        }
        suites.retain(|it| it.latest_check_runs_count != Some(0) && !it.app.as_ref().is_some_and(App::is_actions));
        Ok(suites.into_iter().map(|suite| suite.id).collect())
    }

    /// The latest status of each context at a commit.
    pub fn statuses(&self, repo: &str, commit: &str) -> Result<Vec<Check>> {
        let mut checks = Vec::new();
        let take = |page: StatusPage| {
            checks.extend(page.statuses.into_iter().map(Status::into_check));
            ControlFlow::Continue(())
        };
        self.runtime.block_on(self.client.pages(&Route::repo(repo, format!("commits/{commit}/status")), take))?;
        Ok(checks)
    }

    /// The annotations of jobs or other check runs, at every level. One result an id, in order.
    pub fn annotations(&self, repo: &str, ids: &[u64]) -> Vec<Result<Vec<Annotation>>> {
        let lists = stream::iter(ids).map(|&id| self.client.annotations(repo, id));
        self.runtime.block_on(lists.buffered(LISTS_AT_ONCE).collect())
    }

    /// From at most `pages` requests.
    pub(super) fn check_runs(&self, route: &Route, mut pages: usize) -> Result<Vec<CheckRun>> {
        let mut checks = Vec::new();
        let take = |page: CheckPage| {
            checks.extend(page.check_runs);
            pages -= 1;
            if pages == 0 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        self.runtime.block_on(self.client.pages(route, take))?;
        Ok(checks)
    }
}

impl Client {
    pub(super) async fn annotations(&self, repo: &str, id: u64) -> Result<Vec<Annotation>> {
        match self.list(&Route::repo(repo, format!("check-runs/{id}/annotations"))).await {
            Ok(annotations) => Ok(wire::Annotation::all(annotations)),
            Err(Error::NotFound { .. } | Error::Gone) => Ok(Vec::new()),
            Err(error) => Err(error),
        }
    }
}
