//! Reads each input, and triages them together.

use std::path::PathBuf;

use anyhow::{Context as _, bail};

use super::gather::{Gathered, gather, remote_name};
use super::{Context, Scope, commit, excuses, log, remote, triage, watch};
use crate::decide::Waivers;
use crate::input;
use crate::model::{Job, Report};
use crate::triage::Triage;

#[derive(Clone, Debug, Default)]
pub struct Request {
    /// Files, folders, zips, `-`, URLs and run ids; with none, `scope` is read.
    pub inputs: Vec<PathBuf>,
    pub scope: Scope,
    /// Wait for the runs to end, and tell of each failure meanwhile.
    pub watch: bool,
    /// The log of a passing run of the same job.
    pub baseline: Option<PathBuf>,
    /// `log` may follow, so what is cheap to keep for it is kept.
    pub keep_logs: bool,
}

pub struct Analysis {
    pub report: Report,
    /// Why inputs could not be read. Each is also a gap in the report.
    pub errors: Vec<anyhow::Error>,
    /// No input could be read, so the report holds only gaps.
    pub read_nothing: bool,
}

pub fn analyze(request: &Request, context: &Context) -> anyhow::Result<Analysis> {
    let catalogue = &context.catalogue;
    let baseline = request.baseline.as_deref().map(|path| input::read(path, catalogue.sieve())).transpose()?;
    let mut gathered = catalogue.prepare_during(|| gather_asked(request, context))?;
    let allowed = commit::set_aside_allowed(&mut gathered.runs, catalogue);
    let baseline: Vec<&Job> = baseline.iter().flatten().flat_map(|run| &run.jobs).collect();
    gathered.runs.iter_mut().filter(|_| !baseline.is_empty()).for_each(|run| run.compare(&baseline, catalogue));
    let (runs, sources) = (&gathered.runs, gathered.sources());
    let mut found = Triage::of(runs, catalogue, Waivers::default());
    found.compare_with(&baseline);
    sources.iter().for_each(|(session, fetched)| triage::trace(session, &mut found, fetched, &baseline));
    found.account(|excused| Some(excuses::comparison(None, excused, &baseline)));
    let annotations = super::annotations::extras::for_analysis(&mut found.problems, runs, &sources, context)?;
    let mut report = Report { annotations, ..found.conclude() };
    report.warnings.splice(..0, gathered.warnings.drain(..).chain(allowed));
    if request.keep_logs {
        gathered.sources().into_iter().for_each(|(session, runs)| log::keep_small_logs(session, runs));
    }
    Ok(Analysis { report, read_nothing: gathered.is_empty(), errors: gathered.errors })
}

fn gather_asked<'a>(request: &Request, context: &'a Context) -> anyhow::Result<Gathered<'a>> {
    match (&request.inputs[..], request.watch) {
        ([], false) => Gathered::of(remote::find_in(&request.scope, context)?),
        ([], true) => Gathered::of(watch::watch(&request.scope, context)?),
        (inputs, false) => gather(inputs, request.baseline.is_some(), context),
        ([input], true) => {
            let name = remote_name(input)
                .context("--watch follows runs on GitHub, so it takes a URL or a run id, not a file")?;
            Gathered::of(watch::watch(&Scope::Named(name.to_owned()), context)?)
        }
        (_, true) => bail!("--watch follows one run, pull request or commit at a time"),
    }
}
