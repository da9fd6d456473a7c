//! The command line: turns arguments into a request to `app`, and its answer into output.

mod action;
mod analyze;
mod annotations;
mod backtest;
mod comment;
mod digest;
mod exit;
mod flaky;
mod gate;
mod history;
mod init;
mod log;
mod manual;
mod mcp;
mod output;
mod patterns;
mod retry;
mod scope;
mod settings;

mod summary;
mod track;

use std::process::ExitCode;

use clap::error::ErrorKind;
use clap::{CommandFactory, Parser, Subcommand};

use exit::Exit;
use settings::{Flags, Format, Settings};

/// Tells you why a GitHub Actions run is red, and whether to retry or fix
#[derive(Parser)]
#[command(name = "ci-triage", version, max_term_width = 110, after_help = manual::EXAMPLES)]
#[command(override_usage = "ci-triage [OPTIONS] [INPUT]...\n       ci-triage <COMMAND> [OPTIONS]")]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    analyze: analyze::Args,
    #[command(flatten)]
    flags: Flags,
}

#[derive(Subcommand)]
enum Command {
    /// Report why a run or log failed (the default command)
    #[command(after_help = manual::EXAMPLES)]
    Analyze(analyze::Args),
    /// Group a run's warnings and notices into things to do, with their deadlines
    #[command(after_help = annotations::EXAMPLES)]
    Annotations(annotations::Args),
    /// Print a job's cleaned, masked lines, by step, range or search
    #[command(after_help = log::EXAMPLES)]
    Log(log::Args),
    /// List, test or explain the patterns that recognise errors
    #[command(subcommand)]
    Patterns(patterns::Command),
    /// Create or update the one comment on a run's pull request
    Comment(comment::Args),
    /// Re-run a run's failed jobs, if every cause is temporary
    Retry(retry::Args),
    /// As a workflow's last job: pass if every other job passed, or failed only for a proven flaky test
    Gate(gate::Args),
    /// Decide whether a branch or tag can be released, and sum up its recent runs
    #[command(after_help = digest::EXAMPLES)]
    Digest(digest::Args),
    /// Serve the Model Context Protocol to a coding agent, on standard input and output
    Mcp(mcp::Args),
    /// List a branch's flaky tests, with their cost and trend
    #[command(after_help = flaky::EXAMPLES)]
    Flaky(flaky::Args),
    /// Show where and when a fingerprint, a test or a piece of a message has occurred
    #[command(after_help = history::EXAMPLES)]
    History(history::Args),
    /// Keep one issue for each cause that stands on a branch, and one for each flaky test
    #[command(after_help = track::EXAMPLES)]
    Track(track::Args),
    /// Write the bot's workflows into this checkout, or check them
    #[command(after_help = init::EXAMPLES)]
    Init(init::Args),
    /// Replay a repository's re-runs, and compare what would have been advised with what happened
    #[command(after_help = backtest::EXAMPLES)]
    Backtest(backtest::Args),
    /// Print a completion script for a shell
    Completions(manual::CompletionArgs),
    /// Print the manual page, as roff
    Man,
    /// Do the work of the GitHub Action, whose inputs are in the environment
    #[command(hide = true)]
    Action(action::Args),
}

/// Runs the command that the process's arguments name.
pub fn run() -> ExitCode {
    if let Some((typed, nearest)) = mistyped_command() {
        output::error(&anyhow::anyhow!("there is no command or file `{typed}`; did you mean `ci-triage {nearest}`?"));
        return Exit::CouldNot.into();
    }
    let Cli { command, analyze, flags } = Cli::parse();
    if command.is_some() && analyze != analyze::Args::default() {
        Cli::command().error(ErrorKind::ArgumentConflict, "name the command before its options").exit();
    }
    let outcome = dispatch(command.unwrap_or(Command::Analyze(analyze)), flags);
    let exit = outcome.unwrap_or_else(|error| {
        output::error(&error);
        Exit::CouldNot
    });
    exit.into()
}

/// Any other first word is taken for an input of `analyze`.
fn mistyped_command() -> Option<(String, String)> {
    let typed = std::env::args_os().nth(1)?.into_string().ok()?;
    if !typed.starts_with(char::is_alphabetic)
        || typed.contains(['.', '/', '\\'])
        || std::path::Path::new(&typed).exists()
    {
        return None;
    }
    let cli = Cli::command();
    let names = cli.get_subcommands().map(|it| it.get_name()).chain(["help"]);
    let (slips, nearest) = names.map(|name| (strsim::osa_distance(&typed.to_lowercase(), name), name)).min()?;
    (typed != nearest && slips <= (nearest.len() / 3).max(1)).then(|| (typed, nearest.to_owned()))
}

fn dispatch(command: Command, flags: Flags) -> anyhow::Result<Exit> {
    let is_refused = flags.format == Format::Brief && !matches!(command, Command::Analyze(_));
    anyhow::ensure!(!is_refused, "only `analyze` writes a brief; choose text, markdown or json");
    let is_refused = flags.format == Format::Slack && !matches!(command, Command::Digest(_));
    anyhow::ensure!(!is_refused, "only `digest` writes for Slack; choose text, markdown or json");
    let (format, is_gate) = (flags.format, matches!(command, Command::Gate(_)));
    // The checkout is the pull request's, which must not set the rules that it is judged by.
    let settings = || if is_gate { Settings::without_checkout(flags) } else { Settings::settle(flags) };
    match command {
        Command::Analyze(args) => analyze::run(&args, &settings()?),
        Command::Annotations(args) => annotations::run(&args, &settings()?),
        Command::Log(args) => log::run(args, &settings()?),
        Command::Mcp(args) => mcp::run(&args, settings()?),
        Command::Patterns(command) => patterns::run(&command, &settings()?),
        Command::Comment(args) => comment::run(&args, &settings()?),
        Command::Retry(args) => retry::run(&args, &settings()?),
        Command::Gate(args) => gate::run(&args, &settings()?),
        Command::Digest(args) => digest::run(&args, &settings()?),
        Command::Flaky(args) => flaky::run(&args, &settings()?),
        Command::History(args) => history::run(&args, &settings()?),
        Command::Track(args) => track::run(&args, &settings()?),
        Command::Init(args) => init::run(args, format),
        Command::Backtest(args) => backtest::run(&args, &settings()?),
        Command::Completions(args) => manual::completions(&args),
        Command::Action(args) => action::run(&args, settings()?),
        Command::Man => manual::man_page(),
    }
}
