//! What the server was started with, and what that lets a call reach.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context as _, anyhow, ensure};
use jiff::Timestamp;

use crate::app::gather::local_files;
use crate::app::{Connection, Context};
use crate::config::Config;

#[derive(Clone)]
pub struct Setup {
    pub config: Arc<Config>,
    pub connection: Connection,
    /// The current folder, with no link in its path. No local input outside it is read.
    pub root: PathBuf,
    pub allow_retry: bool,
    pub progress: fn(&str),
    /// That of `--since`, so that a tool takes the same forms.
    pub parse_since: fn(&str) -> Result<Timestamp, &'static str>,
}

impl Setup {
    /// `repo` takes the place of the one that the server was started with.
    pub(super) fn context(&self, repo: Option<String>) -> anyhow::Result<Context<'_>> {
        let repos =
            repo.filter(|repo| !repo.is_empty()).map_or_else(|| self.connection.repos.clone(), |repo| vec![repo]);
        Context::new(&self.config, Connection { repos, ..self.connection.clone() }, self.progress)
    }

    pub(super) fn since(&self, text: Option<String>) -> anyhow::Result<Option<Timestamp>> {
        text.as_deref().map(self.parse_since).transpose().map_err(|why| anyhow!("`since`: {why}"))
    }

    /// Passes a URL, a run id, or a path that leads to nothing outside the root, whatever links it goes through.
    pub(super) fn admit(&self, input: Option<&str>) -> anyhow::Result<Option<PathBuf>> {
        let Some(name) = input.filter(|name| !name.is_empty()) else { return Ok(None) };
        ensure!(name != "-", "standard input carries the protocol. Save the log to a file, and name that");
        let (path, root) = (Path::new(name), self.root.display());
        let is_inside = |path: &Path| path.canonicalize().is_ok_and(|real| real.starts_with(&self.root));
        // One message for both, so that a call cannot learn what exists elsewhere.
        let refusal = || format!("{name} is not a file or folder under {root}, where the server was started");
        ensure!(!path.exists() || is_inside(path), refusal());
        if let Some(files) = local_files(path).with_context(|| format!("cannot read {name}"))? {
            // A named pipe could keep the call waiting for ever.
            ensure!(path.is_file() || path.is_dir(), refusal());
            ensure!(files.iter().all(|file| is_inside(file)), "{name} holds a link that leads out of {root}");
        }
        Ok(Some(path.to_owned()))
    }
}
