//! `backtest`: how would the advice have fared on this repository's own re-runs?

use jiff::Timestamp;

use super::settings::Format;
use super::{Exit, Settings, digest, output};
use crate::app::backtest;
use crate::report::{json, past};

pub const EXAMPLES: &str = "\
Examples:
  ci-triage backtest --repo OWNER/NAME
  ci-triage backtest --since 7d --config new-config.toml";

#[derive(clap::Args)]
pub struct Args {
    /// When the period begins: 2025-02-01, or 7d [default: 30 days before the newest run]
    #[arg(long, value_name = "WHEN", value_parser = digest::since)]
    since: Option<Timestamp>,
}

pub fn run(args: &Args, settings: &Settings) -> anyhow::Result<Exit> {
    settings.refuse_html()?;
    let (found, error) = backtest::backtest(args.since, &settings.context()?)?;
    error.iter().for_each(output::error);
    output::print(match settings.flags.format {
        Format::Json => json::render(&found)?,
        Format::Markdown => past::markdown(&past::backtest(&found)),
        _ => past::terminal(&past::backtest(&found), settings.screen),
    })?;
    let is_sound = found.gaps.is_empty() && found.figures.bugs_retried + found.figures.let_through_failed == 0;
    Ok(if error.is_none() { settings.exit(is_sound) } else { Exit::CouldNot })
}
