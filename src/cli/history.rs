//! `history`: where and when has this occurred?

use jiff::Timestamp;

use super::settings::Format;
use super::{Exit, Settings, digest, output};
use crate::app::history::{self, Request};
use crate::report::{json, past};

pub const EXAMPLES: &str = "\
Examples:
  ci-triage history 5be0c1a7d942 --repo OWNER/NAME
  ci-triage history test_reconnect --since 2025-01-01
  ci-triage history 'database is locked'";

#[derive(clap::Args)]
pub struct Args {
    /// A fingerprint, or a piece of a test's name or of a message
    query: String,
    /// When the period begins: 2025-02-01, or 7d [default: 30 days before the newest run]
    #[arg(long, value_name = "WHEN", value_parser = digest::since)]
    since: Option<Timestamp>,
}

pub fn run(args: &Args, settings: &Settings) -> anyhow::Result<Exit> {
    settings.refuse_html()?;
    let request = Request { query: args.query.clone(), since: args.since };
    let (found, error) = history::search(&request, &settings.context()?)?;
    error.iter().for_each(output::error);
    output::print(match settings.flags.format {
        Format::Json => json::render(&found)?,
        Format::Markdown => past::markdown(&past::occurrences(&found)),
        _ => past::terminal(&past::occurrences(&found), settings.screen),
    })?;
    Ok(if error.is_none() { settings.exit(found.gaps.is_empty()) } else { Exit::CouldNot })
}
