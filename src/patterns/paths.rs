//! What the paths in a log mean: which are the project's own, and where in the repository they lie.

use serde::Deserialize;

use super::regex::{Found, Lazy};
use super::spec::Examples;
use crate::model::{Location, RepoPath};

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PathRule {
    pub id: String,
    role: Role,
    regex: Lazy,
    #[serde(default)]
    matches: Examples,
    #[serde(default)]
    rejects: Examples,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Role {
    /// The start of a path, up to the repository's root.
    Checkout,
    /// A path, or a whole stack frame, that is not the project's own.
    Library,
    /// A line that only gives a place, such as a stack frame.
    Frame,
}

impl PathRule {
    pub fn check(&self) -> Result<(), String> {
        self.regex.check().map(drop)
    }

    pub fn faults(&self) -> Vec<String> {
        self.matches.faults(&self.rejects, |example| self.regex.is_match(example))
    }
}

#[derive(Clone, Default)]
pub struct Paths(pub Vec<PathRule>);

impl Paths {
    fn with(&self, role: Role) -> impl Iterator<Item = &Lazy> {
        self.0.iter().filter(move |rule| rule.role == role).map(|rule| &rule.regex)
    }

    /// The place that a match's `file` and `line` give, unless it lies in a library.
    pub fn location_in(&self, found: &Found) -> Option<Location> {
        let is_library = found.field("frame").is_some_and(|frame| self.is_library(&frame));
        self.location(&found.field("file").filter(|_| !is_library)?, found.field("line").as_deref())
    }

    pub fn location(&self, file: &str, line: Option<&str>) -> Option<Location> {
        let path = self.in_checkout(file);
        let line = line.and_then(|line| line.parse().ok());
        (!path.is_empty() && !self.is_library(&path)).then_some(Location { path, line })
    }

    /// The place that a line of a stack trace gives.
    pub fn frame(&self, text: &str) -> Option<Location> {
        self.with(Role::Frame).find_map(|regex| self.location_in(&regex.first(text)?))
    }

    /// The path from the repository's root, where that can be told.
    pub fn in_checkout(&self, path: &str) -> RepoPath {
        let path = path.replace('\\', "/");
        let path = path.strip_prefix("file://").unwrap_or(&path);
        // A URL has a slash before a drive's letter.
        let path = if path.get(2..4) == Some(":/") { path.trim_start_matches('/') } else { path };
        let root = || self.with(Role::Checkout).find_map(|regex| regex.first(path)).map(|found| found.range().end);
        let start = if RepoPath::from(path.to_owned()).is_absolute() { root().unwrap_or(0) } else { 0 };
        RepoPath::normal(path.get(start..).unwrap_or(path))
    }

    fn is_library(&self, text: &str) -> bool {
        self.with(Role::Library).any(|regex| regex.is_match(text))
    }
}
