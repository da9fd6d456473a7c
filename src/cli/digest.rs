//! `digest`: can this branch or tag be released, and how has its CI been doing?

use jiff::civil::Date;
use jiff::tz::Offset;
use jiff::{Span, SpanRelativeTo, Timestamp};

use super::settings::{CLOCK, Format};
use super::{Exit, Settings, output};
use crate::app::digest::{self, Digested, Request};
use crate::app::period;
use crate::model::{Decision, Digest};
use crate::report;

pub const EXAMPLES: &str = "\
Examples:
  ci-triage digest --repo OWNER/NAME --branch release/1.4
  ci-triage digest --repo OWNER/NAME --tag v1.4.0-rc1 --exit-status
  ci-triage digest --repo OWNER/APP --repo OWNER/LIB@release/2.0 --since 7d --format html > digest.html";

#[derive(clap::Args)]
pub struct Args {
    /// The branch or tag to judge; `--repo OWNER/NAME@REF` names one repository's [default: the default branch]
    #[arg(long, short, visible_alias = "tag", value_name = "REF")]
    branch: Option<String>,
    /// When the period begins: 2025-02-01, or 7d [default: 30 days before the newest run]
    #[arg(long, value_name = "WHEN", value_parser = since)]
    since: Option<Timestamp>,
}

pub fn run(args: &Args, settings: &Settings) -> anyhow::Result<Exit> {
    let request = Request { branch: args.branch.clone(), since: args.since };
    // The decision is about the newest commit, whatever the period, so it is still given.
    if let Err(error) = period::check(args.since, &CLOCK) {
        output::note(&format!("warning: {error}"));
    }
    let Digested { digest, errors } = digest::digest(&request, &settings.context()?)?;
    errors.iter().for_each(output::error);
    output::print(render(&digest, settings)?)?;
    Ok(if errors.is_empty() { settings.exit(digest.decision == Decision::Go) } else { Exit::CouldNot })
}

fn render(digest: &Digest, settings: &Settings) -> anyhow::Result<String> {
    Ok(match settings.flags.format {
        Format::Text | Format::Brief => report::digest::terminal(digest, settings.screen),
        Format::Markdown => report::digest::markdown(digest),
        Format::Json => report::json::render(&report::json::DigestJson::of(digest))?,
        Format::Slack => report::digest::slack(digest),
        Format::Html => report::digest::html(digest),
    })
}

/// A date, which begins at midnight in UTC; a moment; or a span back from now.
pub fn since(text: &str) -> Result<Timestamp, &'static str> {
    let midnight = || Offset::UTC.to_timestamp(text.parse::<Date>().ok()?.into()).ok();
    let ago = || {
        // `3m` could be months as well as minutes.
        let span = text.parse::<Span>().ok().filter(|span| span.get_minutes() == 0)?;
        CLOCK.now().checked_sub(span.to_duration(SpanRelativeTo::days_are_24_hours()).ok()?.abs()).ok()
    };
    let moment = text.parse().ok().or_else(midnight).or_else(ago);
    moment.ok_or("give a date such as 2025-02-01, or a span such as 12h, 7d or 2w")
}
