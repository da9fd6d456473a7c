//! `gate`: says whether a run may merge, in its output and by its exit code.

use super::settings::Format;
use super::{Exit, Settings, output, summary};
use crate::app::gate::{self, ConfigSource, Request};
use crate::model::{CLOSED_BY_OTHER_JOBS, Gate, GateDecision};
use crate::report;

#[derive(clap::Args)]
pub struct Args {
    /// A run's URL, or its id with --repo [default: this job's run, inside Actions]
    #[arg(value_name = "RUN")]
    run: Option<String>,
    /// The id of the job that asks, which is ${{ job.check_run_id }} [default: found by its name or its runner]
    #[arg(long, value_name = "ID")]
    job_id: Option<u64>,
    /// Let these failures through too
    #[arg(long, value_enum, value_name = "WHAT")]
    allow: Option<Allow>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Allow {
    /// Those that the base branch has in the same way
    Base,
}

pub fn run(args: &Args, settings: &Settings) -> anyhow::Result<Exit> {
    settings.refuse_html()?;
    let config = if settings.flags.config.is_some() { ConfigSource::Given } else { ConfigSource::Base(None) };
    let request = Request { run: args.run.clone(), job_id: args.job_id, allows_base: args.allow.is_some(), config };
    answer(&request, settings, |gate| {
        output::print(match settings.flags.format {
            Format::Json => report::json::render(&report::json::GateJson::of(gate))?,
            Format::Markdown => report::gate::markdown(gate),
            _ => report::gate::terminal(gate, settings.screen),
        })
    })
}

/// Decides, and has the result published even if it is only that nothing could be judged.
pub fn answer(
    request: &Request,
    settings: &Settings,
    publish: impl FnOnce(&Gate) -> anyhow::Result<()>,
) -> anyhow::Result<Exit> {
    let judged = settings.context().and_then(|context| gate::gate(request, &context)).inspect_err(output::error);
    let closed = if judged.is_ok() { Exit::Red } else { Exit::CouldNot };
    let gate = judged.unwrap_or_else(|error| Gate::failed(&format!("{error:#}")));
    summary::append(|_| report::gate::markdown(&gate));
    publish(&gate)?;
    if gate.decision() == GateDecision::Pass {
        return Ok(Exit::Done);
    }
    if !gate.problems.is_empty() {
        output::note(CLOSED_BY_OTHER_JOBS);
    }
    Ok(closed)
}
