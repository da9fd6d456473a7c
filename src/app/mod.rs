//! The use cases, one function each: a plain request goes in and plain data comes out.
//!
//! This is the only room that calls those which do I/O. It never parses a flag, and never prints.

mod access;
pub mod analyze;
pub mod annotations;
pub mod backtest;
pub mod bot;
mod changed;
mod checkout;
pub mod comment;
mod commit;
pub mod digest;
mod directories;
mod excuses;
pub mod flaky;
pub mod gate;
pub mod gather;
pub mod history;
pub mod init;
pub mod log;
mod naming;
mod past;
pub mod period;
mod remote;
pub mod retry;
mod scope;
mod session;
mod test_reports;
pub mod track;
mod triage;
mod twins;
mod unstarted;
mod watch;

use std::path::PathBuf;
use std::sync::OnceLock;

use crate::annotations::Analyzer;
use crate::clock::Clock;
use crate::config::Config;
pub use crate::github::{HeldLogs, Oversight};
use crate::patterns::Catalogue;
use crate::redact;
pub use scope::Scope;

/// What every use case works with.
pub struct Context<'a> {
    pub config: &'a Config,
    pub catalogue: Catalogue,
    pub connection: Connection,
    /// Told of long waits, and of faults that do not stop the work.
    pub progress: fn(&str),
    notice: OnceLock<String>,
}

/// Which GitHub is asked, and where its answers are kept.
#[derive(Clone, Default)]
pub struct Connection {
    /// Where every request goes; without it, to the site that the input names.
    pub api_url: Option<String>,
    /// The repositories that the user named, as typed.
    pub repos: Vec<String>,
    /// The history store; without it, the one in the user's data folder.
    pub db: Option<PathBuf>,
    /// Earlier runs are neither consulted nor recorded.
    pub no_history: bool,
    /// Inside Actions, the run that this process is a job of.
    pub own_run: Option<u64>,
    /// Shared by clones, so that it lasts from one call of a server to the next.
    pub held_logs: HeldLogs,
    pub clock: Clock,
    pub oversight: Oversight,
}

impl<'a> Context<'a> {
    /// Fails if the config's patterns are not sound.
    pub fn new(config: &'a Config, connection: Connection, progress: fn(&str)) -> anyhow::Result<Self> {
        config.doubts().for_each(|doubt| progress(&format!("warning: {doubt}")));
        redact::prepare();
        Ok(Self { config, catalogue: config.catalogue()?, connection, progress, notice: OnceLock::new() })
    }

    pub fn clock(&self) -> &Clock {
        &self.connection.clock
    }

    fn analyzer(&self) -> Analyzer<'_> {
        Analyzer::new(self.config, self.catalogue.paths(), self.clock().today())
    }

    /// Says which commit was read in place of the checkout's, once one has been. It must come first in any answer.
    /// It holds no stranger's text.
    pub fn notice(&self) -> Option<&str> {
        self.notice.get().map(String::as_str)
    }

    /// An error about a commit that was not asked for must say so too.
    fn with_notice(&self, error: anyhow::Error) -> anyhow::Error {
        match self.notice() {
            Some(notice) => error.context(notice.trim_end_matches('.').to_owned()),
            None => error,
        }
    }
}
