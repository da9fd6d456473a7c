//! Other apps' check runs and commit statuses, which count as jobs.

use std::collections::BTreeMap;

use crate::app::session::Session;
use crate::github::{Check, CheckList, Reported, Result};
use crate::judge::JudgedRun;
use crate::model::{Conclusion, Gap, Job, Masked, Run, RunInfo, listed};
use crate::patterns::Catalogue;

/// How many red checks have their annotations read. Each costs a request.
const ANNOTATED: usize = 5;
const MOST_NAMED: usize = 8;

#[derive(Clone, Default)]
pub struct Checks {
    /// One for each app. If a list failed, there is also one that holds only the gap, which keeps the commit from green.
    pub runs: Vec<Run>,
    /// Every job, check run and status at the commit, whether or not it counts.
    pub(super) reported: Vec<Reported>,
}

impl Checks {
    /// `filed` is how many runs the commit has, and `counted` are those that count.
    pub fn read(session: &Session, repo: &str, commit: &str, filed: usize, counted: &[RunInfo]) -> Self {
        let (mut checks, github) = (Self::default(), &session.github);
        if session.context.config.checks.ignores_all() {
            return checks;
        }
        let check_runs = github.checks_at(repo, commit, filed, counted);
        let CheckList { others: mut listed, reported } =
            checks.or_gap(check_runs, "Other apps' checks", "checks: read", repo);
        let statuses = checks.or_gap(github.statuses(repo, commit), "Commit statuses", "statuses: read", repo);
        checks.reported = reported;
        checks.reported.extend(statuses.iter().map(|status| Reported { name: status.job.name.clone(), app: None }));
        listed.extend(statuses);
        listed.retain(|check| !session.context.config.checks.ignores(&check.job.name));
        if !github.is_on_reserve() {
            annotate(session, repo, &mut listed);
        }
        let mut by_app = BTreeMap::<Masked, Vec<Job>>::new();
        listed.into_iter().for_each(|check| by_app.entry(check.app).or_default().push(check.job));
        checks.runs.extend(by_app.into_iter().map(|(app, jobs)| Run { workflow: Some(app), jobs, ..Run::default() }));
        checks
    }

    pub(super) fn are_all_read(&self) -> bool {
        self.runs.iter().all(|run| !run.jobs_unread)
    }

    pub fn any_red(&self) -> bool {
        self.runs.iter().flat_map(|run| &run.jobs).any(|job| job.conclusion.is_red())
    }

    /// Sentences on the checks that keep the commit from green; none if all have passed.
    pub fn objections(&self) -> Vec<String> {
        let named = |state: &str, is_so: fn(Conclusion) -> bool| {
            let jobs = self.runs.iter().flat_map(|run| &run.jobs).filter(|job| is_so(job.conclusion));
            let names: Vec<&str> = jobs.map(|job| job.name.as_str()).collect();
            (!names.is_empty()).then(|| format!("Other apps' checks that {state}: {}.", listed(&names, MOST_NAMED)))
        };
        let red = named("failed, and that no re-run of a workflow covers", Conclusion::is_red);
        let pending = named("have not finished", |conclusion| conclusion == Conclusion::Unfinished);
        let unread = self.runs.iter().flat_map(|run| &run.gaps).map(|gap| gap.message.to_string());
        red.into_iter().chain(pending).chain(unread).collect()
    }

    /// Adds the checks to `runs`. One that a workflow made may be listed among its jobs already.
    pub(super) fn add_to(&self, runs: &mut Vec<JudgedRun>, catalogue: &Catalogue) {
        let mut own = self.runs.clone();
        let listed = || runs.iter().flat_map(|run| &run.jobs);
        for run in &mut own {
            run.jobs.retain(|check| !listed().any(|job| job.id == check.id && job.name == check.name));
        }
        runs.extend(own.into_iter().map(|run| JudgedRun::of(run, catalogue)));
    }

    fn or_gap<T: Default>(&mut self, listed: Result<T>, what: &str, permission: &str, repo: &str) -> T {
        let gap = |why: String| Gap::new(repo, format!("{what} were not read: {why}."));
        if let Err(error) = &listed {
            let remedy =
                format!("give the token `{permission}`, or say that there are none with `[checks] ignore = [\"*\"]`");
            let why = if error.is_lack_of_permission() { remedy } else { error.to_string() };
            self.runs.push(Run { gaps: vec![gap(why)], jobs_unread: true, ..Run::default() });
        }
        listed.unwrap_or_default()
    }
}

/// A check is red with or without its annotations, so those that cannot be read are no gap.
fn annotate(session: &Session, repo: &str, checks: &mut [Check]) {
    let wanted = checks.iter_mut().filter(|check| check.has_annotations && check.job.conclusion.is_red());
    let jobs: Vec<&mut Job> = wanted.take(ANNOTATED).map(|check| &mut check.job).collect();
    let ids: Vec<u64> = jobs.iter().map(|job| job.id.unwrap_or_default()).collect();
    for (job, annotations) in jobs.into_iter().zip(session.github.annotations(repo, &ids)) {
        job.annotations.extend(annotations.unwrap_or_default());
    }
}
