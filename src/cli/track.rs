//! `track`: keeps one issue for each cause that stands on a branch, and one for each flaky test.

use jiff::Timestamp;

use super::settings::Format;
use super::{Exit, Settings, digest, output, summary};
use crate::app::track::{self, Request};
use crate::model::IssueChange;
use crate::report::{self, json};

pub const EXAMPLES: &str = "\
Examples:
  ci-triage track --repo OWNER/NAME --branch main --dry-run
  ci-triage track --repo OWNER/NAME --branch main";

#[derive(clap::Args)]
pub struct Args {
    /// The branch whose runs are read [default: the default branch]
    #[arg(long, short, value_name = "BRANCH")]
    branch: Option<String>,
    /// When the period for flaky tests begins: 2025-02-01, or 7d [default: 30 days before the newest run]
    #[arg(long, value_name = "WHEN", value_parser = digest::since)]
    since: Option<Timestamp>,
    /// Print what would be written, and change nothing on GitHub
    #[arg(long)]
    dry_run: bool,
}

pub fn run(args: &Args, settings: &Settings) -> anyhow::Result<Exit> {
    settings.refuse_html()?;
    let request = Request { branch: args.branch.clone(), since: args.since, dry_run: args.dry_run };
    let (tracked, errors) = track::track(&request, &settings.context()?)?;
    errors.iter().for_each(output::error);
    summary::append(|_| report::track::markdown(&tracked));
    output::print(match settings.flags.format {
        Format::Json => json::render(&tracked)?,
        Format::Markdown => report::track::markdown(&tracked),
        _ => report::track::terminal(&tracked, settings.screen),
    })?;
    let is_clear = tracked.issues.iter().all(|it| it.change == IssueChange::Closed) && tracked.waiting.is_empty();
    Ok(if errors.is_empty() { settings.exit(is_clear && tracked.gaps.is_empty()) } else { Exit::CouldNot })
}
