//! Reads the jobs of a zip or a folder, several at once. A file that cannot be read becomes a gap.

use std::io::Read;

use anyhow::{bail, ensure};
use rayon::prelude::*;

use super::layout::{self, Item};
use super::text::{self, Text};
use crate::log::{Scanner, Sieve, Splitter, Step};
use crate::model::{Conclusion, Gap, Job, Part, Run};

/// Fewer jobs than this are read sooner than threads can start.
const MIN_PARALLEL_JOBS: usize = 4;
/// The logs of any more are held packed, which saves most of their memory and costs about a tenth more time.
const UNPACKED_JOBS: usize = 100;
const OPENING_BYTES: u64 = 1024;
const NOTHING: &str = "it holds no logs (*.txt, *.log), test reports (*.xml) or workflows (*.yml)";

pub trait Files: Sync {
    /// Relative, with `/` between their parts.
    fn paths(&self) -> &[String];

    /// The name by which a report refers to a file.
    fn label(&self, file: usize) -> String;

    fn read<T>(&self, file: usize, read: impl FnOnce(&mut dyn Read) -> anyhow::Result<T>) -> anyhow::Result<T>;
}

pub fn read(files: &impl Files, sieve: &Sieve) -> anyhow::Result<Run> {
    let items = layout::items(files.paths());
    ensure!(!items.is_empty(), "{NOTHING}");
    let run = read_items(files, &items, sieve);
    if run.jobs.is_empty() && run.workflow_files.is_empty() {
        let Some(gap) = run.gaps.first() else { bail!("{NOTHING}") };
        bail!("{}: {}", gap.source, gap.message);
    }
    Ok(run)
}

/// Only the test reports.
pub fn reports(files: &impl Files, sieve: &Sieve) -> Run {
    let items: Vec<Item> = layout::reports(files.paths()).collect();
    read_items(files, &items, sieve)
}

fn read_items(files: &impl Files, items: &[Item], sieve: &Sieve) -> Run {
    let reader = Reader { files, sieve };
    let parts: Vec<Run> = if items.len() < MIN_PARALLEL_JOBS {
        items.iter().map(|item| reader.item(item)).collect()
    } else {
        let read = |(index, item)| if index < UNPACKED_JOBS { reader.item(item) } else { packed(reader.item(item)) };
        items.par_iter().enumerate().map(read).collect()
    };
    let mut run = Run::default();
    for part in parts {
        run.jobs.extend(part.jobs);
        run.workflow_files.extend(part.workflow_files);
        run.gaps.extend(part.gaps);
    }
    run
}

fn packed(mut run: Run) -> Run {
    run.jobs.iter_mut().filter_map(|job| job.evidence.as_mut()).for_each(|log| log.steps.pack());
    run
}

/// Whether a step file starts where a step of the job's log does: in the same second, with the same heading.
fn opens(opening: &str, step: &Step) -> bool {
    let second = step.began.map(|time| time.strftime("%FT%T").to_string());
    let first_line = opening.lines().next().unwrap_or_default();
    second.is_some_and(|second| first_line.starts_with(&second)) && first_line.contains(&step.heading)
}

struct Reader<'a, F> {
    files: &'a F,
    sieve: &'a Sieve,
}

impl<F: Files> Reader<'_, F> {
    fn item(&self, item: &Item) -> Run {
        let (file, run) = match item {
            Item::Steps { folder, steps } => return self.job_from_steps(folder, steps),
            Item::Job { log, steps } => (*log, self.job(*log, steps)),
            Item::System { folder, file } => (*file, self.job_that_never_ran(folder, *file)),
            Item::Report(file) => {
                (*file, self.files.read(*file, |source| text::read_report(source, &self.files.label(*file), true)))
            }
            Item::Loose(file) => {
                (*file, self.files.read(*file, |source| text::read(source, &self.files.label(*file), self.sieve)))
            }
        };
        run.unwrap_or_else(|error| Run { gaps: vec![self.gap(file, &error)], ..Run::default() })
    }

    fn gap(&self, file: usize, error: &anyhow::Error) -> Gap {
        Gap::new(self.files.label(file), format!("Not read: {error:#}."))
    }

    fn job(&self, log: usize, steps: &[usize]) -> anyhow::Result<Run> {
        let mut run =
            self.files.read(log, |source| Text::open(source)?.into_job(&self.files.label(log), self.sieve))?;
        let logs = run.jobs.iter_mut().filter_map(|job| job.evidence.as_mut());
        let mut failed = logs.flat_map(|log| log.steps.iter_mut()).filter(|step| step.failed_at.is_some()).peekable();
        // Step files are opened only to name a step that failed.
        let openings: Vec<_> =
            failed.peek().map(|_| steps.iter().map(|&file| self.opening(file)).collect()).unwrap_or_default();
        for step in failed {
            let place =
                openings.iter().position(|opening| opening.as_ref().is_some_and(|opening| opens(opening, step)));
            step.name = place.map(|place| layout::job_name(&self.files.paths()[steps[place]]).to_owned());
        }
        Ok(run)
    }

    fn opening(&self, file: usize) -> Option<String> {
        self.files.read(file, |source| Text::open(source.take(OPENING_BYTES))?.whole()).ok()
    }

    fn job_from_steps(&self, folder: &str, steps: &[usize]) -> Run {
        let (mut run, mut job) = (Run::default(), Job::default());
        let (mut scanner, mut number) = (Scanner::new(self.sieve), 0);
        for &file in steps {
            let label = self.files.label(file);
            let step = layout::job_name(&self.files.paths()[file]);
            job.parts.push(Part { file: label.clone(), lines_before: number });
            let mut splitter = Splitter::default();
            let mut take = |line: &[u8]| {
                number += 1;
                scanner.line(number, Some(step), line);
            };
            let read =
                self.files.read(file, |source| Ok(Text::open(source)?.drain(|chunk| splitter.feed(chunk, &mut take))?));
            splitter.flush(take);
            match read {
                Ok(cut) => run.gaps.extend(cut.map(|error| text::cut_short(&label, &error))),
                Err(error) => run.gaps.push(self.gap(file, &error)),
            }
        }
        let evidence = scanner.finish();
        job.name = evidence.job_name.clone().filter(|_| folder.is_empty()).unwrap_or_else(|| folder.into());
        job.file = job.parts.first().map(|part| part.file.clone());
        job.evidence = Some(evidence);
        Run { jobs: vec![job], ..run }
    }

    fn job_that_never_ran(&self, folder: &str, file: usize) -> anyhow::Result<Run> {
        let system = self.files.read(file, |source| Text::open(source)?.whole())?;
        ensure!(system.contains("Result: false"), "the job has no log, so it may never have got a runner");
        let job = Job { name: folder.into(), conclusion: Conclusion::Skipped, ..Job::default() };
        Ok(Run { jobs: vec![job], ..Run::default() })
    }
}
