//! `annotations`: prints the groups that the inputs' warnings and notices come down to.

use std::path::PathBuf;

use super::settings::Format;
use super::{Exit, Settings, output};
use crate::app::annotations::{self, Annotated, Purpose};
use crate::report::{self, json, notice};

pub const EXAMPLES: &str = "\
Examples:
  ci-triage annotations https://github.com/OWNER/NAME/pull/7
  ci-triage annotations logs.zip .github/workflows/ci.yml
  ci-triage annotations --exit-status    Exit with 1 on new warnings or a near deadline";

#[derive(clap::Args)]
pub struct Args {
    /// A log, zip, pasted page, `-`, a run, job, commit or pull request URL, or a run id [default: this checkout's commit]
    #[arg(value_name = "INPUT")]
    inputs: Vec<PathBuf>,
}

pub fn run(args: &Args, settings: &Settings) -> anyhow::Result<Exit> {
    settings.refuse_html()?;
    let context = settings.context()?;
    let purpose = if settings.flags.exit_status { Purpose::Gate } else { Purpose::Overview };
    let Annotated { report, errors, was_refused, is_clean } =
        annotations::annotations(&args.inputs, purpose, &context)?;
    errors.iter().for_each(output::error);
    let (notice, screen) = (context.notice(), settings.screen);
    match settings.flags.format {
        Format::Json => output::print(json::render(&notice::json(notice, &report))?)?,
        // A person has had the whole answer on standard error.
        _ if !errors.is_empty() && errors.len() == args.inputs.len() => {}
        Format::Markdown => output::print(notice::markdown(notice) + &report::annotations::markdown(&report))?,
        _ => output::print(notice::terminal(notice, screen) + &report::annotations::terminal(&report, screen))?,
    }
    Ok(if errors.is_empty() && !was_refused { settings.exit(is_clean && notice.is_none()) } else { Exit::CouldNot })
}
