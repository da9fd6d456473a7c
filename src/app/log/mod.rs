//! Gives the cleaned, masked lines of jobs' logs, with the numbers that a report gives them.

mod cache;
mod filter;

use std::ops::ControlFlow;
use std::path::PathBuf;

use anyhow::{Context as _, bail, ensure};

use self::cache::Cache;
pub(super) use self::cache::keep_small_logs;
use self::filter::Filtered;
pub use self::filter::{Filter, parse_lines, parse_pattern};
use super::gather::remote_name;
use super::{Context, Scope, remote};
use crate::input::Logs;
use crate::log::Row;
use crate::model::{Conclusion, Gap, Job, RunInfo, counted};

/// How many names an error lists.
const MOST_NAMED: usize = 20;

#[derive(Debug, Default)]
pub struct Request {
    /// As for `analyze`.
    pub input: Option<PathBuf>,
    /// What is read when there is no input.
    pub scope: Scope,
    /// A job's name, or a part of it. Without one: every job of a local input, and the red jobs of a run.
    pub job: Option<String>,
    pub filter: Filter,
}

#[derive(Default)]
pub struct Outcome {
    /// The logs that were not read, or not to their end.
    pub gaps: Vec<Gap>,
    /// Why no line was given, if none was.
    pub why_empty: Option<String>,
}

/// Takes a job's name and one of its lines, and says whether it wants more.
pub type Show<'a> = &'a mut dyn FnMut(&str, &Row) -> ControlFlow<()>;

pub fn log(request: &Request, context: &Context, show: Show) -> anyhow::Result<Outcome> {
    let mut lines = Filtered::new(&request.filter, show);
    let (gaps, searched) = match request.input.as_deref().map(|path| (path, remote_name(path))) {
        Some((path, None)) => local(&Logs::open(path, context.catalogue.sieve())?, request, &mut lines)?,
        named => {
            let found = remote::find_in(&request.scope.unless_named(named.and_then(|(_, name)| name)), context)?;
            fetched(&found, request, &mut lines).map_err(|error| context.with_notice(error))?
        }
    };
    let why_empty = if gaps.is_empty() { lines.why_empty(&searched)? } else { None };
    Ok(Outcome { gaps, why_empty })
}

fn local(logs: &Logs, request: &Request, lines: &mut Filtered) -> anyhow::Result<(Vec<Gap>, String)> {
    let mut jobs: Vec<&Job> = logs.run.jobs.iter().filter(|job| job.file.is_some()).collect();
    ensure!(!jobs.is_empty(), "the input holds no job's log");
    let total = jobs.len();
    if let Some(wanted) = &request.job {
        jobs = named(jobs, wanted, |job| &job.name)?;
    }
    let searched = searched(request, jobs.len(), total);
    let (mut gaps, mut seen) = (logs.gaps().to_vec(), std::collections::HashSet::new());
    // In the output of `gh`, jobs of one name are read together.
    for job in jobs.into_iter().filter(|job| seen.insert((&job.name, &job.file))) {
        if lines.begin(job) {
            gaps.extend(logs.transcribe(job, lines).err().map(|error| not_read(job, &error)));
        }
    }
    Ok((gaps, searched))
}

fn fetched(found: &remote::Found, request: &Request, lines: &mut Filtered) -> anyhow::Result<(Vec<Gap>, String)> {
    let (mut jobs, mut gaps) = (Vec::<(&RunInfo, Job)>::new(), Vec::new());
    for run in &found.runs {
        match found.job.clone().map_or_else(|| found.session.github.jobs(run), |job| Ok(vec![job])) {
            Ok(listed) => jobs.extend(listed.into_iter().map(|job| (run, job))),
            Err(error) if found.runs.len() == 1 => return Err(error).context("cannot list the run's jobs"),
            Err(error) => gaps.push(Gap::new(run.label(), format!("Its jobs were not read: {error}."))),
        }
    }
    ensure!(!jobs.is_empty(), "no job was found, so there is no log. `ci-triage analyze` says why");
    let cache = Cache::of(&found.session);
    let total = jobs.len();
    let chosen = chosen(jobs, request.job.as_deref())?;
    let searched = searched(request, chosen.len(), total);
    let names: Vec<_> = chosen.iter().map(|(_, job)| job.name.clone()).collect();
    for (run, mut job) in chosen {
        if found.runs.len() > 1 && names.iter().filter(|name| **name == job.name).count() > 1 {
            job.name = format!("{} ({})", job.name, run.label()).into();
        }
        if lines.begin(&job) {
            gaps.extend(cache.transcribe(run, &job, lines).err().map(|error| not_read(&job, &error)));
        }
    }
    Ok((gaps, searched))
}

/// What to add to "No line matches.", so that it is not taken to hold for jobs that were not read.
fn searched(request: &Request, read: usize, total: usize) -> String {
    let jobs = format!("{read} of {total} jobs {} searched", if read == 1 { "was" } else { "were" });
    match request.job {
        _ if read == total => String::new(),
        Some(_) => format!(" Only {jobs}."),
        None => format!(" Only the failed jobs are read by default, so {jobs}. Name another with --job."),
    }
}

/// Each log costs a request, so without a name only the jobs that have most to tell are read.
fn chosen<'a>(mut jobs: Vec<(&'a RunInfo, Job)>, wanted: Option<&str>) -> anyhow::Result<Vec<(&'a RunInfo, Job)>> {
    if let Some(wanted) = wanted {
        return named(jobs, wanted, |(_, job)| &job.name);
    }
    let ranks: [fn(Conclusion) -> bool; 2] = [Conclusion::is_failure, Conclusion::is_red];
    match ranks.into_iter().find(|is_of_rank| jobs.iter().any(|(_, job)| is_of_rank(job.conclusion))) {
        Some(is_of_rank) => jobs.retain(|(_, job)| is_of_rank(job.conclusion)),
        None if jobs.len() == 1 => {}
        None => bail!("no job has failed, so name one: {}", list(jobs.iter().map(|(_, job)| job.name.as_str()))),
    }
    Ok(jobs)
}

/// The jobs with that very name, or else those whose names contain it, in any case.
fn named<T>(mut jobs: Vec<T>, wanted: &str, name: impl Fn(&T) -> &str) -> anyhow::Result<Vec<T>> {
    let (is_exact, part) = (jobs.iter().any(|job| name(job) == wanted), wanted.to_lowercase());
    let is_meant = |job: &T| if is_exact { name(job) == wanted } else { name(job).to_lowercase().contains(&part) };
    ensure!(jobs.iter().any(is_meant), "no job is named `{wanted}`. The jobs are {}", list(jobs.iter().map(&name)));
    jobs.retain(is_meant);
    Ok(jobs)
}

fn list<'a>(names: impl Iterator<Item = &'a str>) -> String {
    let names: Vec<String> = names.map(|name| format!("`{}`", name.replace(['\n', '\r'], " "))).collect();
    let (shown, rest) = names.split_at(names.len().min(MOST_NAMED));
    shown.join(", ") + &if rest.is_empty() { String::new() } else { format!(" and {}", counted(rest.len(), "other")) }
}

fn not_read(job: &Job, error: &anyhow::Error) -> Gap {
    Gap::new(&job.name, format!("The log was not read: {error:#}."))
}
