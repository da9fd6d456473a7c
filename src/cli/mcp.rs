//! `mcp`: hands standard input and output to the server.

use anyhow::Context as _;

use super::{Exit, Settings, digest, output};
use crate::app::{Connection, HeldLogs};
use crate::mcp::{self, Setup};

/// How much of the logs that `analyze` downloads stays in memory for `log`.
const HELD_LOG_BYTES: usize = 16 << 20;

#[derive(clap::Args)]
pub struct Args {
    /// Add the tool `retry`, which re-runs jobs. Without it, nothing on GitHub is changed
    #[arg(long)]
    allow_retry: bool,
}

pub fn run(args: &Args, settings: Settings) -> anyhow::Result<Exit> {
    // A fault in the config is told now, rather than by every call.
    settings.catalogue()?;
    let root = std::fs::canonicalize(".").context("cannot open the current folder")?;
    let connection = Connection { held_logs: HeldLogs::up_to(HELD_LOG_BYTES), ..settings.connection() };
    mcp::serve(Setup {
        config: settings.config.into(),
        connection,
        root,
        allow_retry: args.allow_retry,
        progress: output::note,
        parse_since: digest::since,
    })?;
    Ok(Exit::Done)
}
