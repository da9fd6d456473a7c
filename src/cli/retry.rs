//! `retry`: re-runs the failed jobs of a run where that is safe, and prints what was decided.

use std::num::NonZeroU32;

use super::settings::Format;
use super::{Exit, Settings, output};
use crate::app::retry::{self, Request, Scope};
use crate::model::RetryPlan;
use crate::report;

#[derive(clap::Args)]
pub struct Args {
    /// A run's or pull request's URL, or a run id with --repo [default: the event's, inside Actions]
    #[arg(value_name = "RUN")]
    run: Option<String>,
    /// Print the plan, and re-run nothing
    #[arg(long)]
    dry_run: bool,
    /// Re-run every failed job, whatever its cause
    #[arg(long, conflicts_with = "only_flaky")]
    all: bool,
    /// In a mixed run, re-run the next flaky job; with --wait, each in turn
    #[arg(long)]
    only_flaky: bool,
    /// Let an unfinished run end first; follow the re-run, and report what recovered
    #[arg(long)]
    wait: bool,
    /// Stop at this many attempts, counting the first [default: the config's, or 3]
    #[arg(long, value_name = "N")]
    max_attempts: Option<NonZeroU32>,
}

impl Args {
    fn scope(&self) -> Scope {
        match (self.all, self.only_flaky) {
            (true, _) => Scope::All,
            (_, true) => Scope::OnlyFlaky,
            _ => Scope::Safe,
        }
    }
}

pub fn run(args: &Args, settings: &Settings) -> anyhow::Result<Exit> {
    settings.refuse_html()?;
    let &Args { dry_run, wait, max_attempts, .. } = args;
    let request = Request { run: args.run.clone(), dry_run, scope: args.scope(), wait, max_attempts };
    let retried = retry::retry(&request, &settings.context()?)?;
    retried.errors.iter().for_each(output::error);
    output::print(render(&retried.plans, dry_run, settings)?)?;
    Ok(if retried.errors.is_empty() { settings.exit(retried.is_green) } else { Exit::CouldNot })
}

fn render(runs: &[RetryPlan], dry_run: bool, settings: &Settings) -> anyhow::Result<String> {
    let each = |render: &dyn Fn(&RetryPlan) -> String| runs.iter().map(render).collect::<Vec<_>>().join("\n");
    Ok(match settings.flags.format {
        Format::Json => report::json::render(&report::json::RetryPlans { dry_run, runs })?,
        Format::Markdown => each(&|plan| report::retry::markdown(plan, dry_run)),
        Format::Text | Format::Brief | Format::Html | Format::Slack => {
            each(&|plan| report::retry::terminal(plan, dry_run, settings.screen))
        }
    })
}
