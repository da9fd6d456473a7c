//! Gathers the findings of all jobs and workflow files, with the counts, warnings and gaps that go with them.

use std::collections::{BTreeMap, HashSet};

use crate::decide::Notes;
use crate::judge::{self, JudgedJob, JudgedRun};
use crate::model::{Anchor, Completeness, Conclusion, Failure, Finding, Folder, Gap, Job};
use crate::patterns::Catalogue;
use crate::patterns::layout::quoted;
use crate::workflow;

/// What jobs and workflow files come to, before grouping.
#[derive(Default)]
pub struct Gathered<'a> {
    pub findings: Vec<Finding>,
    /// How many jobs and workflow faults have findings.
    failed: usize,
    pub jobs: BTreeMap<usize, (&'a JudgedRun, &'a Job, &'a JudgedJob)>,
    pub notes: Notes,
}

impl<'a> Gathered<'a> {
    pub fn add(&mut self, run: &'a JudgedRun, catalogue: &Catalogue) {
        let earlier = self.findings.len();
        self.notes.gaps.extend(run.gaps.iter().cloned());
        for (job, judged) in run.judged() {
            // A rejected workflow ran no job, whatever stands in for one in the input.
            match judged.findings.first().map(|cause| workflow::stated_faults(job, cause)) {
                Some(faults) if !faults.is_empty() => self.add_faults(run, faults),
                _ => self.add_job(run, job, judged),
            }
        }
        self.add_workflows(run, &catalogue.accepted_workflow_keys, earlier);
    }

    /// `earlier` is how many findings there were before this run's.
    fn add_workflows(&mut self, run: &JudgedRun, accepted_keys: &[String], earlier: usize) {
        // A called file is diagnosed with each of its callers, and perhaps by itself too.
        let mut seen = HashSet::new();
        let key = |failure: &Failure| (failure.file.clone(), failure.line, failure.message.clone());
        if run.info.is_none() && !run.workflow_files.is_empty() {
            seen.extend(
                self.findings.iter().filter(|finding| finding.is_workflow_fault()).map(|finding| key(&finding.failure)),
            );
        }
        for diagnosis in run.workflow_files.iter().map(|file| workflow::diagnose(file, accepted_keys)) {
            self.add_faults(run, diagnosis.findings.into_iter().filter(|finding| seen.insert(key(&finding.failure))));
            self.notes.warnings.extend(diagnosis.warnings);
        }
        if self.findings.len() == earlier {
            self.add_faults(run, workflow::unstarted(run));
        }
    }

    /// Each fault of a workflow file counts as a failure of its own.
    fn add_faults(&mut self, run: &JudgedRun, faults: impl IntoIterator<Item = Finding>) {
        for mut fault in faults {
            judge::identity::fingerprint(std::slice::from_mut(&mut fault));
            place(&mut fault, run, None, self.failed);
            self.findings.push(fault);
            self.failed += 1;
        }
    }

    fn add_job(&mut self, run: &'a JudgedRun, job: &'a Job, judged: &'a JudgedJob) {
        let Notes { counts, gaps, warnings } = &mut self.notes;
        let mut truncated = |how: &str| {
            let message = format!("The log of \"{}\" is truncated: it stops {how}.", job.name);
            gaps.push(Gap::new(job.file.as_deref().unwrap_or(&job.name), message));
        };
        counts.total += 1;
        match (judged.findings.first(), job.conclusion) {
            (Some(first), _) => {
                counts.failed += 1;
                if first.failure.completeness == Completeness::Cut && first.failure.exit_code.is_some() {
                    truncated("in a step after the one that failed, which may have failed too");
                }
                self.jobs.insert(self.failed, (run, job, judged));
            }
            (None, Conclusion::Skipped) => counts.skipped += 1,
            (None, Conclusion::Unfinished) => counts.unfinished += 1,
            (None, _) if job.is_cut_short() => {
                counts.unfinished += 1;
                truncated("before the job's end, with no failure so far");
            }
            (None, _) => counts.passed += 1,
        }
        for mut warning in judged.warnings.iter().cloned() {
            if let Some((part, line)) = warning.line.and_then(|line| Some((job.part_with(line)?, line))) {
                (warning.file, warning.line) = (Some(part.file.clone().into()), Some(line - part.lines_before));
            }
            warnings.push(warning);
        }
        for mut finding in judged.findings.iter().cloned() {
            place(&mut finding, run, Some(job), self.failed);
            self.findings.push(finding);
        }
        self.failed += 1;
    }
}

/// Says where in the report's runs a finding is.
pub fn place(finding: &mut Finding, run: &JudgedRun, job: Option<&Job>, job_index: usize) {
    let step = job.and_then(|job| job.steps.iter().find(|step| Some(&step.name) == finding.failure.step.as_ref()));
    step.and_then(|step| step.working_directory.as_ref()).into_iter().for_each(|folder| begin_in(finding, folder));
    let failure = &mut finding.failure;
    job.into_iter().for_each(|job| point_into_part(failure, job));
    failure.job_index = job_index;
    failure.workflow = run.workflow.clone().or(failure.workflow.take());
    failure.run_id = run.info.as_ref().map(|info| info.id);
    failure.url = failure.url.take().or_else(|| run.info.as_ref()?.url.clone());
}

/// Makes what the log gave from the step's own folder start at the repository's root.
fn begin_in(finding: &mut Finding, start: &Folder) {
    let is_rooted =
        finding.cwd.path.is_empty() && finding.failure.location.as_ref().is_some_and(|it| it.anchor == Anchor::Root);
    finding.failure.location = finding.failure.location.take().map(|location| location.within(start));
    if finding.cwd.anchor == Anchor::Root || start.path.is_empty() {
        return;
    }
    let within = |path| if is_rooted { path } else { Folder { path, anchor: Anchor::Workspace }.within(start).path };
    finding.folder = Some(finding.folder.take().map_or(start.path.clone(), within));
    finding.cwd = finding.cwd.clone().within(start);
    for command in [&mut finding.reproduce, &mut finding.fix_command].into_iter().flatten() {
        *command = format!("cd {} && {command}", quoted(&start.path));
    }
}

/// For a log read from several files, makes line numbers refer to the one that holds the cause.
fn point_into_part(failure: &mut Failure, job: &Job) {
    let Some(part) = failure.line.and_then(|line| job.part_with(line)) else { return };
    failure.file = Some(part.file.clone().into());
    failure.line = failure.line.map(|line| line - part.lines_before);
    for lines in [&mut failure.excerpt, &mut failure.context] {
        lines.retain(|shown| job.part_with(shown.line) == Some(part));
        lines.iter_mut().for_each(|shown| shown.line -= part.lines_before);
    }
}
