//! Gathers the runs that a list of inputs names, from files and from GitHub alike.

use std::ops::Range;
use std::path::{Path, PathBuf};

use super::Context;
use super::remote::{self, Found};
use super::session::Session;
use crate::input;
use crate::judge::JudgedRun;
use crate::model::{Gap, Run, Warning};

#[derive(Default)]
pub struct Gathered<'a> {
    /// In the order of the inputs. One that could not be read is a run that holds only a gap.
    pub runs: Vec<JudgedRun>,
    /// Why each such input could not be read.
    pub errors: Vec<anyhow::Error>,
    /// The notes on each commit.
    pub warnings: Vec<Warning>,
    /// Each connection to GitHub, with the places in `runs` of those that it gave.
    sessions: Vec<(Session<'a>, Range<usize>)>,
}

/// Reads every input; with none, the checkout's commit. A bad input never loses the others.
pub fn gather<'a>(inputs: &[PathBuf], has_baseline: bool, context: &'a Context) -> anyhow::Result<Gathered<'a>> {
    let mut all = Gathered::default();
    let judged = |run| JudgedRun::of(run, &context.catalogue);
    if inputs.is_empty() {
        all.fetch(remote::find(None, context)?)?;
    }
    for path in inputs {
        let read = match remote_name(path) {
            Some(name) => remote::find(Some(name), context).and_then(|found| all.fetch(found)),
            None => input::read(path, context.catalogue.sieve_for(has_baseline))
                .map(|more| all.runs.extend(more.into_iter().map(judged))),
        };
        if let Err(error) = read {
            let gap = Gap::new(path.display(), format!("{error:#}"));
            all.runs.push(judged(Run { gaps: vec![gap], ..Run::default() }));
            all.errors.push(error);
        }
    }
    Ok(all)
}

/// The local files that reading an input may open; none for a URL or a run id.
pub fn local_files(input: &Path) -> anyhow::Result<Option<Vec<PathBuf>>> {
    remote_name(input).is_none().then(|| input::files_of(input)).transpose()
}

/// The input as text, if it is a URL or a run id rather than a file.
pub(super) fn remote_name(input: &Path) -> Option<&str> {
    let name = input.to_str()?;
    let is_id = !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_digit());
    let is_url = name.contains("://") || ["github.com/", "www.github.com/"].iter().any(|site| name.starts_with(site));
    ((is_id || is_url) && !input.exists()).then_some(name)
}

impl<'a> Gathered<'a> {
    /// Whether every input was refused.
    pub fn is_empty(&self) -> bool {
        let is_only_gaps = |run: &JudgedRun| run.jobs.is_empty() && run.workflow_files.is_empty() && run.info.is_none();
        !self.errors.is_empty() && self.runs.iter().all(is_only_gaps)
    }

    /// Each connection to GitHub, with the runs that it gave.
    pub(super) fn sources(&self) -> Vec<(&Session<'a>, &[JudgedRun])> {
        self.sessions.iter().map(|(session, fetched)| (session, &self.runs[fetched.clone()])).collect()
    }

    pub(super) fn of(found: Found<'a>) -> anyhow::Result<Self> {
        let mut all = Self::default();
        all.fetch(found).map(|()| all)
    }

    fn fetch(&mut self, found: Found<'a>) -> anyhow::Result<()> {
        let first = self.runs.len();
        self.runs.extend(found.fetch()?);
        let notes = found.commit.iter().flat_map(|commit| commit.notes(&found.session, &self.runs[first..]));
        self.warnings.extend(notes.map(|message| Warning { message: message.into(), ..Warning::default() }));
        self.sessions.push((found.session, first..self.runs.len()));
        Ok(())
    }
}
