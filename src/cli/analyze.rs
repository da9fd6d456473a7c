//! `analyze`: prints one report of all the inputs, or one cause of it.

use std::path::{Path, PathBuf};

use anyhow::{bail, ensure};

use super::scope::ScopeArgs;
use super::settings::Format;
use super::{Exit, Settings, output};
use crate::app::analyze::{self, Analysis, Request};
use crate::model::{Cluster, Report, Verdict, counted};
use crate::report::{brief, json, markdown, notice, terminal};

/// Anything shorter could be a mistyped number.
const MIN_PREFIX: usize = 4;

#[derive(clap::Args, Default, PartialEq)]
pub struct Args {
    /// A file, folder, zip, `-`, a run, job or pull request URL, or a run id [default: this checkout's commit]
    #[arg(value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    #[command(flatten)]
    scope: ScopeArgs,
    /// Wait for the runs to start and end, and show each failure as it lands
    #[arg(long)]
    watch: bool,
    /// The log of a passing run of the same job; lines that it also has are not taken for the cause
    #[arg(long, value_name = "LOG")]
    baseline: Option<PathBuf>,
    /// Show one cause in full: its number in the report, or the start of its fingerprint
    #[arg(long, value_name = "N")]
    cluster: Option<String>,
    /// The most that `--format brief` may print [default: 8192]
    #[arg(long, value_name = "BYTES", value_parser = clap::value_parser!(u32).range(brief::MIN_BUDGET as i64..))]
    budget: Option<u32>,
}

pub fn run(args: &Args, settings: &Settings) -> anyhow::Result<Exit> {
    ensure!(args.budget.is_none() || settings.flags.format == Format::Brief, "--budget needs --format brief");
    settings.refuse_html()?;
    // As one of the pool, this thread works while it waits, and need not be woken. Failing that, a pool starts itself.
    rayon::ThreadPoolBuilder::new().use_current_thread().build_global().ok();
    let (inputs, scope, baseline) = (args.inputs.clone(), args.scope.scope(), args.baseline.clone());
    let (request, context) =
        (Request { inputs, scope, watch: args.watch, baseline, keep_logs: true }, settings.context()?);
    let Analysis { report, errors, read_nothing } = analyze::analyze(&request, &context)?;
    errors.iter().for_each(output::error);
    // An earlier commit's pass proves nothing of the one that was asked about.
    let is_green = report.verdict == Verdict::Pass && context.notice().is_none();
    let exit = if errors.is_empty() { settings.exit(is_green) } else { Exit::CouldNot };
    // A person has had the whole answer on standard error; a program still expects its JSON.
    if !read_nothing || settings.flags.format == Format::Json {
        output::print(render(report, context.notice(), args, settings)?)?;
    }
    // Freeing each compiled regex would only delay the exit.
    std::mem::forget(context);
    Ok(exit)
}

fn render(mut report: Report, notice: Option<&str>, args: &Args, settings: &Settings) -> anyhow::Result<String> {
    let (format, screen) = (settings.flags.format, settings.screen);
    let cluster = args.cluster.as_ref().map(|wanted| find_cluster(&report.clusters, wanted)).transpose()?;
    if let (Some(index), Format::Json | Format::Brief) = (cluster, format) {
        report.clusters = vec![report.clusters.swap_remove(index)];
    }
    Ok(match (format, cluster) {
        (Format::Json, _) => json::render(&notice::json(notice, json::ReportJson::of(&report)))?,
        (Format::Brief, _) => {
            let budget = args.budget.map_or(brief::DEFAULT_BUDGET, |bytes| bytes as usize);
            let inputs: Vec<_> = args.inputs.iter().filter_map(|path| input(path)).collect();
            let caller = brief::Caller::Shell(program(), &settings.connection_options());
            brief::render(&report, brief::Options { budget, notice, inputs: &inputs, caller })
        }
        (Format::Markdown, Some(index)) => notice::markdown(notice) + &markdown::render_cluster(&report, index),
        (Format::Markdown, None) => notice::markdown(notice) + &markdown::render(&report),
        (_, Some(index)) => notice::terminal(notice, screen) + &terminal::render_cluster(&report, index, screen),
        (_, None) => notice::terminal(notice, screen) + &terminal::render(&report, screen),
    })
}

/// `gh` and `uvx` start a copy that is not on the user's PATH.
fn program() -> &'static str {
    let path = std::env::current_exe().unwrap_or_default();
    let has_part = |opening| path.iter().any(|part| part.to_string_lossy().starts_with(opening));
    match () {
        () if has_part("gh-ci-triage") => "gh ci-triage",
        () if has_part("archive-v") && has_part("uv") => "uvx ci-triage",
        () => "ci-triage",
    }
}

fn input(path: &Path) -> Option<brief::Input<'_>> {
    let name = path.to_str()?;
    let is_pipe = matches!(name, "-" | "/dev/stdin") || path.metadata().is_ok_and(|it| !it.is_file() && !it.is_dir());
    Some(brief::Input { name, is_pipe })
}

fn find_cluster(clusters: &[Cluster], wanted: &str) -> anyhow::Result<usize> {
    let number = wanted.parse::<usize>().ok().filter(|_| !wanted.starts_with('0'));
    if let Some(number) = number.filter(|&number| (1..=clusters.len()).contains(&number)) {
        return Ok(number - 1);
    }
    let begins_so = |&index: &usize| wanted.len() >= MIN_PREFIX && clusters[index].fingerprint.starts_with(wanted);
    match (0..clusters.len()).filter(begins_so).collect::<Vec<_>>()[..] {
        [index] => Ok(index),
        [] => bail!(
            "no cluster `{wanted}`: the report has {}. Give a number, or at least {MIN_PREFIX} digits of a fingerprint",
            counted(clusters.len(), "cluster")
        ),
        _ => bail!("several fingerprints start with `{wanted}`; give more of it"),
    }
}
