//! `init`: writes the bot's workflows into the checkout, or checks them.

use anyhow::ensure;

use super::settings::Format;
use super::{Exit, output};
use crate::app::init::{self, Request};
use crate::report;

pub const EXAMPLES: &str = "\
Examples:
  ci-triage init --action OWNER/ci-triage@v0.2.0
  ci-triage init --retry --digest --track --gate
  ci-triage init --check";

#[derive(clap::Args)]
pub struct Args {
    /// Where the workflows take the action from [default: as they do already]
    #[arg(long, value_name = "OWNER/NAME@REF", value_parser = action)]
    action: Option<String>,
    /// Let the bot re-run flakes
    #[arg(long)]
    retry: bool,
    /// Add a workflow that writes a release digest every day
    #[arg(long)]
    digest: bool,
    /// Add a workflow that keeps an issue for each standing failure and flaky test
    #[arg(long)]
    track: bool,
    /// Print the merge gate's job, to paste into each workflow
    #[arg(long)]
    gate: bool,
    /// The branch for --digest and --track [default: the default branch]
    #[arg(long)]
    branch: Option<String>,
    /// Write nothing, and exit with 1 if a workflow is not listed, a permission is missing or the config is invalid
    #[arg(long, conflicts_with_all = ["retry", "digest", "track", "gate", "branch"])]
    check: bool,
}

pub fn run(args: Args, format: Format) -> anyhow::Result<Exit> {
    ensure!(matches!(format, Format::Text | Format::Json), "`init` writes text or json");
    let Args { action, retry, digest, track, gate, branch, check } = args;
    let set_up =
        if check { init::check()? } else { init::init(&Request { action, retry, digest, track, gate, branch })? };
    output::print(if format == Format::Json { report::json::render(&set_up)? } else { report::init::text(&set_up) })?;
    Ok(if check && !set_up.faults.is_empty() { Exit::Red } else { Exit::Done })
}

fn action(text: &str) -> Result<String, &'static str> {
    let is_plain =
        |part: &str| !part.is_empty() && part.chars().all(|c| c.is_ascii_alphanumeric() || "._-/".contains(c));
    let is_action =
        text.split_once('@').is_some_and(|(repo, version)| repo.contains('/') && is_plain(repo) && is_plain(version));
    is_action.then(|| text.to_owned()).ok_or("give it as OWNER/NAME@REF")
}
