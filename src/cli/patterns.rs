//! `patterns`: lists the catalogue, tests it on its examples, and shows why a line of a log won.

use std::path::PathBuf;

use anyhow::bail;

use super::settings::Format;
use super::{Exit, Settings, output};
use crate::patterns::{Catalogue, Pattern};
use crate::report::json::{self, Explanations, PatternFaults, PatternList};
use crate::report::{self, patterns as render};
use crate::{input, triage};

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the built-in patterns and your own
    List {
        /// Only those whose id holds this text, such as `pip/`
        filter: Option<String>,
    },
    /// Check that each pattern matches its examples and none of its look-alikes
    Test,
    /// Show the best lines of a log, and what counted for and against each
    Explain(ExplainArgs),
}

#[derive(clap::Args)]
pub struct ExplainArgs {
    /// A log, an archive of logs, or `-`
    log: PathBuf,
    /// The log of a passing run of the same job
    #[arg(long, value_name = "LOG")]
    baseline: Option<PathBuf>,
    /// How many lines to show for each job
    #[arg(long, value_name = "N", default_value_t = 5)]
    top: usize,
}

pub fn run(command: &Command, settings: &Settings) -> anyhow::Result<Exit> {
    let as_json = match settings.flags.format {
        Format::Html => bail!("only `digest` writes html; choose text, markdown or json"),
        format => format == Format::Json,
    };
    let catalogue = settings.catalogue()?;
    let (text, exit) = match command {
        Command::List { filter } => {
            (list(&catalogue, filter.as_deref().unwrap_or_default(), as_json, settings)?, Exit::Done)
        }
        Command::Test => test(&catalogue, settings, as_json)?,
        Command::Explain(args) => (explain(args, &catalogue, as_json, settings)?, Exit::Done),
    };
    let fenced = settings.flags.format == Format::Markdown;
    output::print(if fenced { report::escape::fence(&text) + "\n" } else { text })?;
    Ok(exit)
}

fn list(catalogue: &Catalogue, filter: &str, as_json: bool, settings: &Settings) -> anyhow::Result<String> {
    let mut patterns: Vec<&Pattern> =
        catalogue.patterns().iter().filter(|pattern| pattern.id.contains(filter)).collect();
    patterns.sort_by_key(|pattern| (pattern.defined_at.is_none(), &pattern.id));
    if as_json {
        return Ok(json::render(&PatternList { patterns: patterns.iter().map(|pattern| pattern.spec()).collect() })?);
    }
    Ok(render::list(&patterns, settings.screen))
}

fn test(catalogue: &Catalogue, settings: &Settings, as_json: bool) -> anyhow::Result<(String, Exit)> {
    let mut faults = catalogue.faults();
    faults.extend(catalogue.context_faults());
    faults.extend(settings.config.warnings(catalogue.paths())?.faults());
    let exit = if faults.is_empty() { Exit::Done } else { Exit::Red };
    if as_json {
        return Ok((json::render(&PatternFaults { faults: &faults })?, exit));
    }
    Ok((render::faults(&faults, catalogue.patterns().len()), exit))
}

fn explain(args: &ExplainArgs, catalogue: &Catalogue, as_json: bool, settings: &Settings) -> anyhow::Result<String> {
    let baseline = args.baseline.as_deref().map(|path| input::read(path, catalogue.sieve())).transpose()?;
    let runs = input::read(&args.log, catalogue.sieve())?;
    let explanations = triage::explain(runs, catalogue, &baseline.unwrap_or_default(), args.top);
    if as_json {
        return Ok(json::render(&Explanations { jobs: &explanations })?);
    }
    Ok(render::explanations(&explanations, settings.screen))
}
