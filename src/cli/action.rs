//! `action`: the one process behind `action.yml`. It reads the step's inputs, and writes its outputs and summary.

use std::fs::{self, OpenOptions};
use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context as _, bail, ensure};
use clap::ArgAction;
use serde::Serialize;

use super::{Exit, Settings, comment, gate, output, summary};
use crate::app::bot::{self, Step};
use crate::app::gate::ConfigSource;
use crate::app::{self, Context, analyze, digest, track};
use crate::model::{GateDecision, IssueChange, Report, Verdict};
use crate::report;

/// Linux starts no program with an environment variable over 128 KiB, and that is how a later step reads an output.
const MAX_OUTPUT_BYTES: usize = 120_000;

#[derive(clap::Args)]
pub struct Args {
    #[arg(long, env = "INPUT_COMMENT", action = ArgAction::Set, default_value = "true")]
    comment: bool,
    #[arg(long, env = "INPUT_RETRY", action = ArgAction::Set, default_value = "false")]
    retry: bool,
    #[arg(long, env = "INPUT_WAIT", action = ArgAction::Set, default_value = "true")]
    wait: bool,
    #[arg(long, env = "INPUT_WAIT_MINUTES", default_value = "60", value_parser = minutes)]
    wait_minutes: Duration,
    #[arg(long, env = "INPUT_CONFIG", default_value = "")]
    config_path: String,
    #[arg(long, env = "INPUT_DIGEST", default_value = "")]
    digest: String,
    #[arg(long, env = "INPUT_TRACK", default_value = "")]
    track: String,
    #[arg(long, env = "INPUT_DRY_RUN", action = ArgAction::Set, default_value = "false")]
    dry_run: bool,
    #[arg(long, env = "INPUT_GATE", action = ArgAction::Set, default_value = "false")]
    gate: bool,
    #[arg(long, env = "INPUT_ALLOW", default_value = "", value_parser = ["", "base"])]
    allow: String,
    /// Empty on a server that does not give it
    #[arg(long, env = "INPUT_JOB_ID", default_value = "")]
    job_id: String,
    #[arg(long, env = "GITHUB_EVENT_NAME", default_value = "")]
    event: String,
    #[arg(long, env = "GITHUB_WORKSPACE")]
    workspace: Option<PathBuf>,
    #[arg(long, env = "GITHUB_OUTPUT")]
    outputs: PathBuf,
    /// Where the JSON report is written
    #[arg(long)]
    json_file: PathBuf,
}

pub fn run(args: &Args, mut settings: Settings) -> anyhow::Result<Exit> {
    let path = Some(args.config_path.as_str()).filter(|path| !path.is_empty());
    let tasks = [args.gate, !args.track.is_empty(), !args.digest.is_empty()];
    ensure!(tasks.iter().filter(|&&is_set| is_set).count() < 2, "set only one of the inputs gate, track and digest");
    ensure!(!args.dry_run || !args.track.is_empty(), "the input dry-run is only for track");
    if args.gate {
        return keep_gate(args, path, &settings);
    }
    let config = bot::config(path, &settings.context()?)?;
    settings.config = config;
    let context = settings.context()?;
    match args.event.as_str() {
        _ if !args.digest.is_empty() => write_digest(args, &context),
        _ if !args.track.is_empty() => keep_issues(args, &context),
        "workflow_run" | "check_run" | "status" => handle_event(args, &context),
        "pull_request" | "merge_group" | "push" => check_workflows(args, &context),
        _ => {
            bail!(
                "run this action on workflow_run, pull_request, merge_group or push, or set an input: gate, track or digest"
            )
        }
    }
}

fn handle_event(args: &Args, context: &Context) -> anyhow::Result<Exit> {
    let request =
        bot::Request { comment: args.comment, retry: args.retry, wait: args.wait.then_some(args.wait_minutes) };
    let mut errors = Vec::new();
    let mut tell = |step| {
        let told = match step {
            Step::Triaged(report) => publish_report(args, &report),
            Step::Retried(mut plan) => {
                // The action has none of the command's flags.
                let by_hand = |step: String| {
                    if step.contains("--") { "To re-run it anyway, use the run's page.".to_owned() } else { step }
                };
                plan.next_step = plan.next_step.map(by_hand);
                show(&report::retry::markdown(&plan, false))
            }
            Step::Commented(outcome) => comment::print_sentence(&outcome, false),
            Step::Failed(error) => Err(error),
        };
        errors.extend(told.inspect_err(output::error).err());
    };
    bot::handle_event(&request, context, &mut tell)?;
    Ok(exit_after(&errors))
}

fn keep_gate(args: &Args, config_path: Option<&str>, settings: &Settings) -> anyhow::Result<Exit> {
    let (job_id, config) = (args.job_id.parse().ok(), ConfigSource::Base(config_path.map(str::to_owned)));
    let request = app::gate::Request { run: None, job_id, allows_base: !args.allow.is_empty(), config };
    gate::answer(&request, settings, |gate| {
        set_outputs(args, &gate.decision(), &report::json::GateJson::of(gate))?;
        let let_through = if gate.decision() == GateDecision::Pass { gate.problems.len() } else { 0 };
        append_outputs(args, &format!("let-through={let_through}\n"))?;
        output::print(report::gate::terminal(gate, settings.screen))
    })
}

fn keep_issues(args: &Args, context: &Context) -> anyhow::Result<Exit> {
    let request = track::Request { branch: Some(args.track.clone()), since: None, dry_run: args.dry_run };
    let (tracked, errors) = track::track(&request, context)?;
    errors.iter().for_each(output::error);
    let count = |changes: &[IssueChange]| tracked.issues.iter().filter(|it| changes.contains(&it.change)).count();
    let (opened, closed) = (count(&[IssueChange::Created, IssueChange::Reopened]), count(&[IssueChange::Closed]));
    append_outputs(args, &format!("opened={opened}\nclosed={closed}\n"))?;
    set_json(args, &tracked)?;
    show(&report::track::markdown(&tracked))?;
    Ok(exit_after(&errors))
}

fn write_digest(args: &Args, context: &Context) -> anyhow::Result<Exit> {
    let digested = digest::digest(&digest::Request { branch: Some(args.digest.clone()), since: None }, context)?;
    digested.errors.iter().for_each(output::error);
    set_outputs(args, &digested.digest.decision, &report::json::DigestJson::of(&digested.digest))?;
    show(&report::digest::markdown(&digested.digest))?;
    Ok(exit_after(&digested.errors))
}

/// The files are only read, as data.
fn check_workflows(args: &Args, context: &Context) -> anyhow::Result<Exit> {
    args.workspace.iter().try_for_each(std::env::set_current_dir).context("cannot open the workspace")?;
    let paths = crate::app::init::workflow_paths(".".as_ref()).unwrap_or_default();
    let inputs: Vec<PathBuf> = paths.into_iter().map(Into::into).collect();
    ensure!(!inputs.is_empty(), "there are no workflow files to check. Run actions/checkout first");
    let analysis = analyze::analyze(&analyze::Request { inputs, ..Default::default() }, context)?;
    analysis.errors.iter().for_each(output::error);
    publish_report(args, &analysis.report)?;
    ensure!(analysis.report.verdict != Verdict::Fix, "GitHub would reject a workflow file. The summary says why");
    Ok(exit_after(&analysis.errors))
}

fn exit_after(errors: &[anyhow::Error]) -> Exit {
    if errors.is_empty() { Exit::Done } else { Exit::CouldNot }
}

fn publish_report(args: &Args, report: &Report) -> anyhow::Result<()> {
    set_outputs(args, &report.verdict, &report::json::ReportJson::of(report))?;
    show(&report::markdown::render(report))
}

/// An output that is set again takes its last value.
fn set_outputs(args: &Args, verdict: &impl Serialize, result: &impl Serialize) -> anyhow::Result<()> {
    set_json(args, result)?;
    append_outputs(args, &format!("verdict={}\n", serde_json::to_value(verdict)?.as_str().unwrap_or_default()))
}

fn set_json(args: &Args, result: &impl Serialize) -> anyhow::Result<()> {
    let json = report::json::render(result)?;
    fs::write(&args.json_file, &json).context("cannot write the JSON report")?;
    let line: String = json.lines().map(str::trim_start).collect();
    let line = if line.len() <= MAX_OUTPUT_BYTES { &line } else { "" };
    append_outputs(args, &format!("json-file={}\njson={line}\n", args.json_file.display()))
}

fn append_outputs(args: &Args, outputs: &str) -> anyhow::Result<()> {
    let file = OpenOptions::new().append(true).create(true).open(&args.outputs);
    file.and_then(|mut file| file.write_all(outputs.as_bytes())).context("cannot write the step's outputs")
}

/// Puts Markdown in the step's summary and in its log.
fn show(markdown: &str) -> anyhow::Result<()> {
    const TOO_LONG: &str = "The report is too long for a summary. It is in this step's log.\n";
    summary::append(|room| if markdown.len() <= room { markdown } else { TOO_LONG }.to_owned());
    output::print(markdown)
}

fn minutes(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.trim().parse::<f64>().ok().and_then(|minutes| Duration::try_from_secs_f64(minutes * 60.0).ok());
    seconds.ok_or("give a number of minutes")
}
