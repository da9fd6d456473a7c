//! Groups the annotations of runs, green or red.

mod base;
pub(super) mod extras;
mod reader;
mod secrets;

use std::path::PathBuf;

use anyhow::Context as _;

use self::reader::{Budget, Reader};
use super::Context;
use super::gather::remote_name;
use super::remote::{self, Found};
use crate::annotations::{self, Analyzer, logged, summary};
use crate::input;
use crate::model::{AnnotatedRun, AnnotationReport, Conclusion, Coverage, Gap, Run, RunInfo, WorkflowFile, counted};

const SAMPLE: Budget = Budget { pages: usize::MAX, jobs: 40, logs: 5 };

/// What the answer is for.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// A sample of a large run's jobs will do.
    Overview,
    /// It passes or fails a job, so no annotation may be left unread.
    Gate,
}

pub struct Annotated {
    pub report: AnnotationReport,
    /// Why inputs could not be read. Each is also a gap in the report.
    pub errors: Vec<anyhow::Error>,
    /// GitHub would not give some annotations. The report's gaps say why.
    pub was_refused: bool,
    /// Everything was read, and no group breaks the config's policy.
    pub is_clean: bool,
}

#[derive(Default)]
struct Gathered {
    runs: Vec<AnnotatedRun>,
    /// Workflow files among the inputs, in which to look for what the local runs' warnings name.
    workflows: Vec<(String, String)>,
    notes: Vec<String>,
    gaps: Vec<Gap>,
    was_refused: bool,
}

/// `inputs` are those of `analyze`; with none, the checkout's commit.
pub fn annotations(inputs: &[PathBuf], purpose: Purpose, context: &Context) -> anyhow::Result<Annotated> {
    let analyzer = context.analyzer();
    let (mut all, mut errors) = (Gathered::default(), Vec::new());
    if inputs.is_empty() {
        all.fetch(None, purpose, &analyzer, context)?;
    }
    for path in inputs {
        let read = match remote_name(path) {
            Some(name) => all.fetch(Some(name), purpose, &analyzer, context),
            None => {
                input::read(path, context.catalogue.sieve()).map(|runs| runs.into_iter().for_each(|run| all.add(run)))
            }
        };
        if let Err(error) = read {
            all.gaps.push(Gap::new(path.display(), format!("{error:#}")));
            errors.push(error);
        }
    }
    all.runs.iter_mut().filter(|run| run.repo.is_none()).for_each(|run| run.workflows.clone_from(&all.workflows));

    let mut report = analyzer.group(&all.runs)?;
    report.runs = all.runs.iter().filter_map(|run| run.info.clone()).collect();
    report.notes = summary::notes(&all.runs).into_iter().chain(all.notes).map(Into::into).collect();
    report.gaps = all.gaps;
    report.summary = summary::headline(&report, &all.runs);
    let is_allowed = |group| !annotations::breaks_policy(group, &context.config.annotations);
    let is_clean = report.gaps.is_empty() && report.groups.iter().all(is_allowed);
    Ok(Annotated { report, errors, was_refused: all.was_refused, is_clean })
}

impl Gathered {
    fn add(&mut self, run: Run) {
        self.workflows.extend(run.workflow_files.into_iter().flat_map(texts));
        // That a page shows no error leaves `analyze` without an answer, but is no loss here.
        self.gaps.extend(run.gaps.into_iter().filter(|gap| gap.message != input::PAGE_SHOWS_NO_RESULT));
        self.runs.push(AnnotatedRun { jobs: run.jobs.iter().map(logged::job).collect(), ..AnnotatedRun::default() });
    }

    fn fetch(
        &mut self,
        name: Option<&str>,
        purpose: Purpose,
        analyzer: &Analyzer,
        context: &Context,
    ) -> anyhow::Result<()> {
        let found = remote::find(name, context)?;
        let mut reader = Reader::new(&found.session);
        let budget = if purpose == Purpose::Gate { Budget::WHOLE } else { SAMPLE };
        let mut runs = self.list(&found, &mut reader, budget)?;
        if let Some(commit) = &found.commit {
            let jobs = reader.list_other_apps(&found.repo, &commit.sha).unwrap_or_default();
            let awaited = jobs.iter().filter(|job| !context.config.checks.ignores(&job.name));
            let pending = awaited.filter(|job| job.conclusion == Conclusion::Unfinished);
            let message = "This check has not finished.";
            self.gaps.extend(pending.map(|job| Gap::new(&job.name, message)));
            // What has not run has no annotations, which must not pass for clean.
            if purpose == Purpose::Gate || found.runs.is_empty() {
                let expected = commit.expected(&found.session);
                self.gaps.extend(expected.missing.iter().map(|missing| Gap::new(&found.repo, &missing.message)));
                self.gaps.extend(expected.gaps.iter().cloned());
            }
            runs.push(AnnotatedRun { repo: Some(found.repo.clone()), jobs, ..AnnotatedRun::default() });
        }
        reader.read(&mut runs, budget);
        if runs.iter().flat_map(|run| &run.jobs).any(|job| !job.annotations.is_empty()) {
            self.compare(&found, &mut reader, &mut runs, budget);
            if let unread @ 1.. = secrets::mask(&found.session, &mut runs) {
                let logs = counted(unread, "log");
                self.notes.push(format!("{logs} could not be read, so a secret that only a log names is not masked."));
            }
            for run in &mut runs {
                if let Some(info) = run.info.as_ref().filter(|_| analyzer.needs_workflow(run)) {
                    let (file, gaps) = found.session.github.workflow_file(info, Some(&info.head_sha));
                    let unread = gaps.first().filter(|_| file.is_none());
                    self.notes
                        .extend(unread.map(|gap| format!("{} was not read, so its lines are not named.", gap.source)));
                    run.workflows = file.into_iter().flat_map(texts).collect();
                }
            }
        }
        if purpose == Purpose::Gate {
            let compared = runs.iter().filter(|run| run.base.is_some()).flat_map(|run| &run.jobs);
            let message = "Not all of its annotations could be read, so a new one may be among them.";
            let capped = compared.filter(|job| job.coverage == Coverage::Capped);
            self.gaps.extend(capped.map(|job| Gap::new(&job.name, message)));
        }
        self.was_refused |= reader.was_refused;
        self.gaps.extend(reader.gaps);
        self.runs.extend(runs);
        Ok(())
    }

    /// One run whose jobs cannot be listed is a gap. It is an error only if that is so for all.
    fn list(&mut self, found: &Found, reader: &mut Reader, budget: Budget) -> anyhow::Result<Vec<AnnotatedRun>> {
        let jobs_of =
            |info: &RunInfo| found.job.clone().map_or_else(|| found.session.github.jobs(info), |job| Ok(vec![job]));
        let listed: Vec<_> = found.runs.iter().map(jobs_of).collect();
        if let (Some(Err(error)), true) = (listed.first(), listed.iter().all(Result::is_err)) {
            return Err(error.clone()).context("cannot list the run's jobs");
        }
        let mut runs = Vec::new();
        for (info, jobs) in found.runs.iter().zip(listed) {
            let mut gap = |message| self.gaps.push(Gap::new(info.label(), message));
            match jobs {
                Ok(jobs) => {
                    match jobs.iter().filter(|job| job.conclusion == Conclusion::Unfinished).count() {
                        0 if found.job.is_none() && info.conclusion == Conclusion::Unfinished => {
                            gap("The run has not finished.".to_owned());
                        }
                        0 => {}
                        unfinished => gap(format!("{} still to finish.", counted(unfinished, "job"))),
                    }
                    runs.push(reader.list(info, &jobs, found.job.is_none(), budget));
                }
                Err(error) => {
                    self.was_refused = true;
                    gap(format!("The run's jobs were not read: {error}."));
                }
            }
        }
        Ok(runs)
    }

    /// Adds the base's annotations and the changed files, if the runs are a pull request's.
    fn compare(&mut self, found: &Found, reader: &mut Reader, runs: &mut [AnnotatedRun], budget: Budget) {
        let github = &found.session.github;
        let pull = match base::pull_of(found) {
            Ok(Some(pull)) => pull,
            Err(error) if found.runs.iter().any(|run| run.event.is_of_pull_request()) => {
                let message = format!("It was not read, so new warnings are not told from old ones: {error}.");
                return self.gaps.push(Gap::new("The pull request", message));
            }
            Ok(None) | Err(_) => return,
        };
        match github.changed_files(&found.repo, pull.number) {
            Ok(changes) => runs.iter_mut().for_each(|run| run.changes = Some(changes.clone())),
            Err(error) => self.notes.push(format!("The pull request's changed files were not read: {error}.")),
        }
        let is_whole = base::attach(reader, runs, &pull, budget);
        let lacks_base =
            |run: &&AnnotatedRun| run.base.is_none() && run.jobs.iter().any(|it| !it.annotations.is_empty());
        let names =
            runs.iter().filter(lacks_base).map(|run| run.info.as_ref().map_or("other apps", |it| &it.workflow_name));
        let names = names.collect::<Vec<_>>().join(", ");
        if !names.is_empty() {
            let base = &pull.base_branch;
            let why = if is_whole {
                format!("Nothing on {base} to compare with")
            } else {
                format!("Not all of {base} was read")
            };
            self.notes.push(format!("{why}, so none is marked new in: {names}."));
        }
    }
}

/// The path and text of a workflow, and of those that it calls in its own repository.
fn texts(file: WorkflowFile) -> impl Iterator<Item = (String, String)> {
    let local =
        file.called.into_iter().filter_map(|called| Some((called.uses.strip_prefix("./")?.to_owned(), called.text?)));
    [(file.path, file.text)].into_iter().chain(local)
}
