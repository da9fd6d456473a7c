//! The rules that read versions out of a log's lines.

use serde::Deserialize;

use super::Prefixes;
use super::regex::{Found, Lazy};
use super::spec::Examples;
use crate::model::{ChangeKind, Version, is_plain_name};

const SHORTEST_CUE: usize = 3;

/// A rule reads the versions that an installer prints, for [what changed](changes.md).
///
/// ```toml
/// [[version]]
/// id = "own/fetch"
/// cues = ["fetched "]
/// regex = '^fetched (?<name>\S+) at (?<version>\S+)'
/// pin = "fetch {name} --at {version}"
/// ```
#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct VersionRule {
    /// `tool/what`.
    pub id: String,
    /// What has the version.
    #[serde(default)]
    kind: ChangeKind,
    /// Its name, if no capture gives it.
    name: Option<String>,
    /// Keeps apart packages of one name.
    #[serde(default)]
    registry: String,
    /// A line is tried only if it holds one of these, in any case. Each has three or more characters.
    pub cues: Vec<String>,
    /// Captures the `name` and the `version`.
    regex: Lazy,
    /// A regex for each item of a line that lists several.
    each: Option<Lazy>,
    /// A regex for the lines below, if `regex` matches only their heading.
    then: Option<Lazy>,
    /// How many lines in a row may fail to match `then`.
    #[serde(default)]
    pub within: u32,
    /// Several versions can be installed at once. Otherwise the last one counts.
    #[serde(default)]
    pub several: bool,
    /// A template for what brings a version back.
    pub pin: Option<String>,
    /// Text that it must match, which `patterns test` checks.
    #[serde(default)]
    matches: Examples,
    /// Look-alikes that it must not match.
    #[serde(default)]
    rejects: Examples,
}

/// What a rule makes of a line.
pub enum Stated {
    /// Each with whether the line lists it under another package.
    Versions(Vec<(Version, bool)>),
    /// The lines that follow state them, perhaps of this name.
    Heading(Option<String>),
}

impl VersionRule {
    pub fn check(&self) -> Result<(), String> {
        if self.cues.is_empty() || self.cues.iter().any(|cue| cue.len() < SHORTEST_CUE) {
            return Err(format!("it needs `cues`, each of {SHORTEST_CUE} or more characters"));
        }
        [&self.regex].into_iter().chain(&self.each).chain(&self.then).try_for_each(|regex| regex.check().map(drop))
    }

    pub fn faults(&self) -> Vec<String> {
        let states_version = |example: &str| {
            let (first, rest) = example.split_once('\n').unwrap_or((example, ""));
            // A cue may begin with the line's indentation.
            let is_cued = |cue: &String| format!(" {first}").to_ascii_lowercase().contains(&cue.to_ascii_lowercase());
            match self.read(first).filter(|_| self.cues.iter().any(is_cued)) {
                Some(Stated::Heading(name)) => rest.lines().any(|line| self.read_row(line, name.as_deref()).is_some()),
                stated => stated.is_some(),
            }
        };
        self.check().err().into_iter().chain(self.matches.faults(&self.rejects, states_version)).collect()
    }

    pub fn read(&self, line: &str) -> Option<Stated> {
        // Most lines with a cue are no match, which is told sooner than captures are found.
        let found = self.regex.is_match(line).then(|| self.regex.first(line))??;
        let versions: Vec<_> = match (&self.then, &self.each) {
            (Some(_), _) => return Some(Stated::Heading(found.field("name"))),
            (_, Some(each)) => each.each(line).filter_map(|item| Some((self.version(&item, None)?, false))).collect(),
            _ => vec![(self.version(&found, None)?, found.range_of("nested").is_some())],
        };
        (!versions.is_empty()).then_some(Stated::Versions(versions))
    }

    /// A line under this rule's heading.
    pub fn read_row(&self, line: &str, name: Option<&str>) -> Option<Version> {
        let then = self.then.as_ref().filter(|then| then.is_match(line))?;
        self.version(&then.first(line)?, name)
    }

    fn version(&self, found: &Found, heading: Option<&str>) -> Option<Version> {
        let name = found.capture("name").or_else(|| heading.or(self.name.as_deref()).map(str::to_owned))?;
        let (version, registry) = (found.capture("version")?, self.registry.clone());
        let is_plain = is_plain_name(&name) && is_plain_name(&version);
        is_plain.then(|| Version {
            kind: self.kind,
            registry,
            name,
            version,
            rule: self.id.clone(),
            ..Version::default()
        })
    }
}

/// All the rules, with the prefixes that may stand before their lines.
#[derive(Default)]
pub struct VersionRules {
    pub list: Vec<VersionRule>,
    pub prefixes: Prefixes,
}

impl VersionRules {
    /// Each cue, with its rule's place in the list.
    pub fn cues(&self) -> impl Iterator<Item = (&str, u16)> {
        (0..).zip(&self.list).flat_map(|(at, rule)| rule.cues.iter().map(move |cue| (cue.as_str(), at)))
    }
}
