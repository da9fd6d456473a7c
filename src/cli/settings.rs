//! The flags that commands share, and what they come to with the environment and the config file.

use std::env;
use std::io::{self, IsTerminal};
use std::path::PathBuf;
use std::sync::LazyLock;

use anyhow::ensure;
use clap::ValueEnum;

use super::{Exit, output};
use crate::app::{Connection, Context};
use crate::clock::Clock;
use crate::config::Config;
use crate::model::Masked;
use crate::patterns::Catalogue;
use crate::report::Screen;

/// The width used when output is not a terminal and `COLUMNS` is unset.
const DEFAULT_WIDTH: usize = 80;
/// Narrower than this, a table cannot be read however it is wrapped.
const MIN_WIDTH: usize = 40;
const MAX_WIDTH: usize = 1000;
const NO_HTML: &str = "only `digest` writes html; choose text, markdown or json";

/// Tests name a moment in this variable to get a simulated clock that starts there.
pub static CLOCK: LazyLock<Clock> = LazyLock::new(|| {
    let start = env::var("CI_TRIAGE_SIMULATED_CLOCK").ok().and_then(|moment| moment.parse().ok());
    start.map(Clock::simulated).unwrap_or_default()
});

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Text,
    Markdown,
    Json,
    Html,
    Slack,
    Brief,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Shared options")]
pub struct Flags {
    /// How to print the result; html and slack are for `digest` only, and brief, for coding agents, for `analyze` only
    #[arg(long, global = true, value_enum, default_value = "text")]
    pub format: Format,
    /// The repository that a run id or branch belongs to; `digest` takes several
    #[arg(long, short = 'R', global = true, value_name = "OWNER/NAME")]
    pub repo: Vec<String>,
    /// Exit with 1 unless the verdict is `pass` or the decision is `go`
    #[arg(long, global = true)]
    pub exit_status: bool,
    /// Settings and patterns [default: the checkout's .github/ci-triage.toml]
    #[arg(long, global = true, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// Where every API request goes, as for GitHub Enterprise Server
    #[arg(long, global = true, value_name = "URL", env = "GITHUB_API_URL", hide_env_values = true)]
    pub api_url: Option<String>,
    /// The history database [default: in your data folder]
    #[arg(long, global = true, value_name = "FILE")]
    pub db: Option<PathBuf>,
    /// Neither consult nor record earlier runs
    #[arg(long, global = true)]
    pub no_history: bool,
}

pub struct Settings {
    pub flags: Flags,
    pub config: Config,
    pub screen: Screen,
}

impl Settings {
    pub fn settle(flags: Flags) -> anyhow::Result<Self> {
        Self::with_default(flags, Config::of_checkout)
    }

    pub fn without_checkout(flags: Flags) -> anyhow::Result<Self> {
        Self::with_default(flags, || Ok(Config::default()))
    }

    fn with_default(mut flags: Flags, default: fn() -> anyhow::Result<Config>) -> anyhow::Result<Self> {
        // A workflow that passes on an unset value leaves the variable empty.
        flags.api_url = flags.api_url.filter(|url| !url.is_empty());
        let config = match &flags.config {
            Some(path) => Config::read(path)?,
            None => default()?,
        };
        Ok(Self { flags, config, screen: screen() })
    }

    /// The built-in patterns with the repository's own.
    pub fn catalogue(&self) -> anyhow::Result<Catalogue> {
        self.config.catalogue()
    }

    /// What a use case needs of these settings.
    pub fn context(&self) -> anyhow::Result<Context<'_>> {
        Context::new(&self.config, self.connection(), output::note)
    }

    pub fn connection(&self) -> Connection {
        Connection {
            api_url: self.flags.api_url.clone(),
            repos: self.flags.repo.clone(),
            db: self.flags.db.clone(),
            no_history: self.flags.no_history,
            own_run: env::var("GITHUB_RUN_ID").ok().and_then(|id| id.parse().ok()),
            clock: CLOCK.clone(),
            ..Connection::default()
        }
    }

    /// The options that give another command in the same environment the same connection.
    pub fn connection_options(&self) -> Vec<Masked> {
        let api_url = self.flags.api_url.clone().filter(|url| env::var("GITHUB_API_URL").as_ref() != Ok(url));
        let db = self.flags.db.as_ref().map(|path| path.display().to_string());
        let valued = [("--api-url", api_url), ("--db", db)].into_iter();
        let valued = valued.filter_map(|(flag, value)| Some(format!("{flag}={}", value?)));
        valued.chain(self.flags.no_history.then(|| "--no-history".to_owned())).map(Masked::from).collect()
    }

    /// For a command that acts, so that it stops before it has changed anything.
    pub fn refuse_html(&self) -> anyhow::Result<()> {
        ensure!(self.flags.format != Format::Html, NO_HTML);
        Ok(())
    }

    /// The exit code of a command that did its job.
    pub fn exit(&self, green: bool) -> Exit {
        if self.flags.exit_status && !green { Exit::Red } else { Exit::Done }
    }
}

fn screen() -> Screen {
    let on_terminal = io::stdout().is_terminal();
    let asked = env::var("COLUMNS").ok().and_then(|columns| columns.trim().parse().ok()).filter(|&width| width > 0);
    let measured = || comfy_table::Table::new().width().map(usize::from).filter(|&width| width > 0);
    let plain = env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty())
        || env::var_os("TERM").is_some_and(|term| term == "dumb");
    let width = asked.or_else(measured).unwrap_or(DEFAULT_WIDTH);
    Screen { width: width.clamp(MIN_WIDTH, MAX_WIDTH), colour: on_terminal && !plain }
}
