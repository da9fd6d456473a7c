//! `flaky`: which tests of a branch are flaky, what do they cost, and are they getting worse?

use anyhow::ensure;
use jiff::Timestamp;

use super::settings::Format;
use super::{Exit, Settings, digest, output};
use crate::app::flaky::{self, Request};
use crate::model::TestState;
use crate::report::past::skip_list::{self, Runner};
use crate::report::{json, past};

pub const EXAMPLES: &str = "\
Examples:
  ci-triage flaky --repo OWNER/NAME --branch main --since 14d
  ci-triage flaky --test test_reconnect --format markdown
  ci-triage flaky --skip-list pytest > flaky.txt && pytest @flaky.txt";

#[derive(clap::Args)]
pub struct Args {
    /// The branch whose runs are read [default: the default branch]
    #[arg(long, short, value_name = "BRANCH")]
    branch: Option<String>,
    /// When the period begins: 2025-02-01, or 7d [default: 30 days before the newest run]
    #[arg(long, value_name = "WHEN", value_parser = digest::since)]
    since: Option<Timestamp>,
    /// Show the whole record of each failed test that has this in its name, flaky or not
    #[arg(long, value_name = "NAME")]
    test: Option<String>,
    /// Print only the tests that are still flaky, in the form that a test runner skips by
    #[arg(long, value_name = "RUNNER", value_enum, conflicts_with = "test")]
    skip_list: Option<Runner>,
}

pub fn run(args: &Args, settings: &Settings) -> anyhow::Result<Exit> {
    settings.refuse_html()?;
    ensure!(args.skip_list.is_none() || settings.flags.format == Format::Text, "--skip-list takes no --format");
    let (branch, test) = (args.branch.clone(), args.test.clone());
    let request = Request { branch, since: args.since, test, count_pull_requests: args.skip_list.is_none() };
    let (found, error) = flaky::flaky(&request, &settings.context()?)?;
    error.iter().for_each(output::error);
    let in_full = args.test.is_some();
    output::print(match (args.skip_list, settings.flags.format) {
        (Some(runner), _) => {
            found.gaps.iter().skip(usize::from(error.is_some())).for_each(|gap| output::note(&gap.message));
            let list = skip_list::render(&found, runner);
            list.notes.iter().for_each(|note| output::note(note));
            list.text
        }
        (None, Format::Json) => json::render(&found)?,
        (None, Format::Markdown) => past::markdown(&past::flaky(&found, in_full)),
        (None, _) => past::terminal(&past::flaky(&found, in_full), settings.screen),
    })?;
    let is_sound = found.tests.iter().all(|test| test.state == TestState::Healthy);
    Ok(if error.is_none() { settings.exit(is_sound && found.gaps.is_empty()) } else { Exit::CouldNot })
}
