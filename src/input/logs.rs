//! Reads a local input a second time, for every line of one job.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::Path;

use anyhow::Context;

use super::archive::Files;
use super::layout::{self, Item};
use super::text::{self, Text};
use super::{STANDARD_INPUT, folder, gh_log, limits, zip_file};
use crate::log::{Row, RowSink, Sieve, Splitter, Transcript, WithoutKnown};
use crate::model::{Gap, Job, Run, StepResult};
use crate::redact::Known;

/// Holds the timestamp that a step's file starts with.
const OPENING_BYTES: u64 = 128;

pub struct Logs<'a> {
    path: &'a Path,
    /// `None` for a folder.
    file: Option<File>,
    /// The input as `read` gives it, so that its jobs have the names that a report gives them.
    pub run: Run,
}

impl<'a> Logs<'a> {
    pub fn open(path: &'a Path, sieve: &Sieve) -> anyhow::Result<Self> {
        let name = path.display().to_string();
        let is_piped = name == STANDARD_INPUT || path.metadata().is_ok_and(|it| !it.is_file() && !it.is_dir());
        if !is_piped {
            let run = super::read(path, sieve)?.pop().unwrap_or_default();
            return Ok(Self { path, file: path.is_file().then(|| File::open(path)).transpose()?, run });
        }
        let read = || {
            let mut file = if name == STANDARD_INPUT { spool(io::stdin().lock()) } else { spool(File::open(path)?) }?;
            let run = super::read_stream(&mut file, &name, sieve)?;
            anyhow::Ok(Self { path, file: Some(file), run })
        };
        read().with_context(|| format!("cannot read {}", if name == STANDARD_INPUT { "standard input" } else { &name }))
    }

    /// Gives the sink the lines of one of the run's jobs.
    pub fn transcribe(&self, job: &Job, sink: &mut dyn RowSink) -> anyhow::Result<()> {
        // The last line may give away a secret that the first shows bare.
        let known = self.read_rows(job, &mut Discard)?;
        self.read_rows(job, &mut WithoutKnown::new(&known, sink)).map(drop)
    }

    fn read_rows(&self, job: &Job, sink: &mut dyn RowSink) -> anyhow::Result<Known> {
        let Some(mut file) = self.file.as_ref() else { return of_archive(&folder::list(self.path)?.0, job, sink) };
        file.rewind()?;
        let is_zip = zip_file::is_zip(&text::magic(&mut file)?);
        file.rewind()?;
        if is_zip {
            return zip_file::open(file, &self.path.display().to_string(), |zip| of_archive(zip, job, sink));
        }
        of_text(&mut file, job, None, Transcript::new(&[], sink))
    }

    pub fn gaps(&self) -> &[Gap] {
        &self.run.gaps
    }
}

struct Discard;

impl RowSink for Discard {
    fn take(&mut self, _: Row) {}
}

/// A pipe can be read only once. The copy has no name, and goes when it is closed.
fn spool(pipe: impl Read) -> io::Result<File> {
    let mut file = tempfile::tempfile()?;
    limits::check_log_size(io::copy(&mut pipe.take(limits::LOG_BYTES + 1), &mut file)?)?;
    file.rewind()?;
    Ok(file)
}

fn of_archive(files: &impl Files, job: &Job, sink: &mut dyn RowSink) -> anyhow::Result<Known> {
    let find = |label: &str| {
        (0..files.paths().len()).find(|&file| files.label(file) == label).context("its file is no longer there")
    };
    if job.parts.is_empty() {
        let log = find(job.file.as_deref().unwrap_or_default())?;
        let listed = listed_steps(files, log);
        return files.read(log, |source| of_text(source, job, None, Transcript::new(&listed, sink)));
    }
    // A report counts the lines of each step's file from 1.
    job.parts.iter().try_fold(Known::default(), |known, part| {
        let step = Some(layout::job_name(&part.file));
        files.read(find(&part.file)?, |source| of_text(source, job, step, Transcript::new(&[], sink).knowing(known)))
    })
}

/// The steps that have files of their own beside the job's log.
fn listed_steps(files: &impl Files, log: usize) -> Vec<StepResult> {
    let steps = layout::items(files.paths()).into_iter().find_map(|item| match item {
        Item::Job { log: its_log, steps } if its_log == log => Some(steps),
        _ => None,
    });
    let listed = |file: usize| {
        let opening = files.read(file, |source| Text::open(source.take(OPENING_BYTES))?.whole()).ok()?;
        let started_at = Some(opening.split_whitespace().next()?.parse().ok()?);
        let name = layout::job_name(&files.paths()[file]).into();
        Some(StepResult { name, started_at, ..StepResult::default() })
    };
    steps.into_iter().flatten().filter_map(listed).collect()
}

fn of_text(source: &mut dyn Read, job: &Job, step: Option<&str>, mut transcript: Transcript) -> anyhow::Result<Known> {
    let text = Text::open(source)?;
    let mut rows = gh_log::Form::of(text.start()).map(|form| gh_log::OneJob::new(form, &job.name));
    let (mut splitter, mut number) = (Splitter::default(), 0);
    let mut take = |line: &[u8]| {
        number += 1;
        match &mut rows {
            Some(rows) => rows.read(line, |step, line| transcript.line(number, step, line)),
            None => transcript.line(number, step, line),
        }
    };
    // Damage was noted as a gap by the first reading.
    text.drain(|chunk| splitter.feed(chunk, &mut take))?;
    splitter.flush(take);
    Ok(transcript.finish())
}
