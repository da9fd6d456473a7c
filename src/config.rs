//! A repository's own settings and patterns.
//!
//! The file may be a stranger's, so no key may name an address, a token or a path. Every section must deny
//! unknown fields, so that a misspelt key is named. The doc comments of its types are the text of docs/config.md.

pub mod annotations;
mod artifacts;
mod checks;
mod gate;
mod release;
mod track;

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, anyhow, ensure};
use serde::Deserialize;
use toml::Spanned;

pub use gate::Gate;
pub use release::{Purpose, Waiver};

use crate::decode;
use crate::patterns::{Catalogue, ExitCode, LayoutSpec, PathRule, Paths, Phrase, Prefix, Spec, VersionRule};

pub const PATH_IN_CHECKOUT: &str = ".github/ci-triage.toml";
const MAX_BYTES: usize = 1 << 20;
/// How like a known key a wrong one must be to count as a slip for it.
const MIN_LIKENESS: f64 = 0.7;

/// The config is `.github/ci-triage.toml`, or the file that `--config` names. Every section is optional. It may be a
/// stranger's, so it cannot set the API address, the token or a path. An unknown key is refused, with its line and the
/// nearest right one.
#[derive(Debug, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    /// Your own [patterns](patterns.md), each for one kind of line.
    #[cfg_attr(test, schemars(with = "Vec<Spec>"))]
    pub pattern: Vec<Spanned<Spec>>,
    /// Your own [layouts](layouts.md), each for one tool's report.
    #[cfg_attr(test, schemars(with = "Vec<LayoutSpec>"))]
    pub layout: Vec<Spanned<LayoutSpec>>,
    /// What other programs put before a line.
    #[cfg_attr(test, schemars(with = "Vec<Prefix>"))]
    pub prefix: Vec<Spanned<Prefix>>,
    /// What the paths in a log mean.
    #[cfg_attr(test, schemars(with = "Vec<PathRule>"))]
    pub path: Vec<Spanned<PathRule>>,
    /// The lines in which a log states a version.
    #[cfg_attr(test, schemars(with = "Vec<VersionRule>"))]
    pub version: Vec<Spanned<VersionRule>>,
    /// Tools' marks and stock phrases.
    pub phrase: Vec<Phrase>,
    /// What exit codes mean.
    pub exit_code: Vec<ExitCode>,
    /// Ids of built-in patterns and layouts to switch off, such as `pip/conflict` or `docker/*`. `*` leaves only the
    /// general ranker. An unknown id is a warning. This key must stand above the file's first table.
    #[cfg_attr(test, schemars(with = "Vec<String>"))]
    pub disable: Vec<Spanned<String>>,
    /// What may be re-run.
    pub retry: crate::decide::retry::Policy,
    /// Where a run keeps its JUnit reports.
    pub artifacts: artifacts::Artifacts,
    /// Which of other apps' checks count.
    pub checks: checks::Checks,
    /// What a release needs.
    pub digest: release::Digest,
    /// The merge gate.
    pub gate: Gate,
    /// Known problems that block no release, or no merge.
    pub waiver: Vec<Waiver>,
    /// The issues that `track` opens.
    pub track: track::Track,
    /// Your own entries for the catalogue of warnings.
    #[cfg_attr(test, schemars(with = "Vec<crate::annotations::Spec>"))]
    pub warning: Vec<Spanned<crate::annotations::Spec>>,
    /// Which warnings fail a job.
    pub annotations: annotations::Policy,
    /// How workflow files are checked.
    pub workflow: Workflow,
    #[serde(skip)]
    pub source: Source,
}

#[derive(Debug, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Workflow {
    /// Keys, events and permissions that GitHub has added since this release. Each is then accepted anywhere, and its
    /// value is not checked.
    pub accept_keys: Vec<String>,
}

/// Where a config came from, kept so that later errors can name a line.
#[derive(Debug, Default)]
pub struct Source {
    pub path: String,
    pub text: String,
}

impl Source {
    /// `path:line` for a byte offset in the text, as `toml::Spanned` gives.
    pub fn place(&self, offset: usize) -> String {
        let line = 1 + self.text.bytes().take(offset).filter(|&byte| byte == b'\n').count();
        format!("{}:{line}", self.path)
    }
}

impl Config {
    /// The config of the checkout that holds the current folder; the defaults if it has none.
    pub fn of_checkout() -> anyhow::Result<Self> {
        let here = std::env::current_dir().unwrap_or_default();
        for folder in here.ancestors() {
            let path = folder.join(PATH_IN_CHECKOUT);
            if path.is_file() {
                return Self::read(path.strip_prefix(&here).unwrap_or(&path));
            }
            if folder.join(".git").exists() {
                break;
            }
        }
        Ok(Self::default())
    }

    /// The built-in patterns with the repository's own.
    pub fn catalogue(&self) -> anyhow::Result<Catalogue> {
        let mut catalogue = Catalogue::built_in();
        catalogue.accepted_workflow_keys.clone_from(&self.workflow.accept_keys);
        for id in &self.disable {
            catalogue.disable(id.get_ref());
        }
        for spec in &self.pattern {
            let (place, spec) = (self.source.place(spec.span().start), spec.get_ref());
            catalogue.add(spec.clone(), place.clone()).map_err(|problem| anyhow!("{place}: {}: {problem}", spec.id))?;
        }
        self.add_each(&self.layout, |layout| catalogue.add_layout(layout))?;
        self.add_each(&self.prefix, |prefix| catalogue.add_prefix(prefix))?;
        self.add_each(&self.path, |rule| catalogue.add_path(rule))?;
        self.add_each(&self.version, |rule| catalogue.add_version(rule))?;
        self.phrase.iter().for_each(|phrase| catalogue.add_phrase(phrase.clone()));
        self.exit_code.iter().for_each(|code| catalogue.add_exit_code(code.clone()));
        Ok(catalogue)
    }

    /// What is doubtful in it, and does not keep it from being used. Built-in patterns come and go.
    pub fn doubts(&self) -> impl Iterator<Item = String> {
        self.disable.iter().filter_map(|id| {
            let (nearest, place) = (Catalogue::correction(id.get_ref())?, self.source.place(id.span().start));
            Some(format!("{place}: there is no built-in pattern `{id}` to disable; did you mean `{nearest}`?"))
        })
    }

    fn add_each<T: Clone>(
        &self,
        parts: &[Spanned<T>],
        mut add: impl FnMut(T) -> Result<(), String>,
    ) -> anyhow::Result<()> {
        let placed = |part: &Spanned<T>, problem| anyhow!("{}: {problem}", self.source.place(part.span().start));
        parts.iter().try_for_each(|part| add(part.get_ref().clone()).map_err(|problem| placed(part, problem)))
    }

    /// The built-in warnings with the repository's own.
    pub fn warnings(&self, paths: &Paths) -> anyhow::Result<crate::annotations::Catalogue> {
        let own = self.warning.iter().map(|spec| (spec.get_ref().clone(), self.source.place(spec.span().start)));
        crate::annotations::Catalogue::load(own.collect(), paths.clone())
    }

    pub fn read(path: &Path) -> anyhow::Result<Self> {
        let name = path.display().to_string();
        Self::of_bytes(&name, File::open(path).with_context(|| format!("cannot read the config {name}"))?)
    }

    pub fn of_bytes(name: &str, bytes: impl Read) -> anyhow::Result<Self> {
        let text = read_text(bytes).with_context(|| format!("cannot read the config {name}"))?;
        Self::parse(Source { path: name.to_owned(), text })
    }

    pub fn parse(source: Source) -> anyhow::Result<Self> {
        match toml::from_str(&source.text) {
            Ok(config) => Ok(Self { source, ..config }),
            Err(error) => {
                let place = error.span().map_or_else(|| source.path.clone(), |span| source.place(span.start));
                let problem = unknown_key(error.message()).unwrap_or_else(|| error.message().to_owned());
                Err(anyhow!("{place}: {problem}"))
            }
        }
    }
}

fn read_text(bytes: impl Read) -> anyhow::Result<String> {
    let decoded = decode::reader(bytes, None);
    let mut text = String::new();
    decoded.take(MAX_BYTES as u64 + 1).read_to_string(&mut text)?;
    ensure!(text.len() <= MAX_BYTES, "it is over the limit of 1 MiB");
    Ok(text)
}

/// Rewords serde's "unknown field `a`, expected `b` or `c`" to name the nearest right key.
fn unknown_key(message: &str) -> Option<String> {
    let mut quoted = message.strip_prefix("unknown field ")?.split('`').skip(1).step_by(2);
    let key = quoted.next()?;
    let known: Vec<&str> = quoted.collect();
    let likeness = |other: &str| strsim::jaro_winkler(&key.to_lowercase(), other);
    let nearest = known.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
    let reserved = ["url", "token", "host", "db"].iter().any(|word| key.to_lowercase().contains(word));
    Some(match nearest {
        _ if key == "tests" && known.contains(&"fingerprint") => {
            "a waiver no longer takes `tests`. Delete the key, and give each of those tests a [[waiver]] of its own, \
                 which `ci-triage digest` prints"
                .to_owned()
        }
        _ if reserved => format!("unknown key `{key}`: a config cannot set the API address, the token or a path"),
        Some(nearest) if likeness(nearest) >= MIN_LIKENESS => format!("unknown key `{key}`; did you mean `{nearest}`?"),
        Some(_) => format!("unknown key `{key}`; the keys here are `{}`", known.join("`, `")),
        None => format!("unknown key `{key}`"),
    })
}
