//! What the paths in a log mean: which are the project's own, and where in the repository they lie.

use serde::Deserialize;

use super::regex::{Found, Lazy};
use super::spec::Examples;
use crate::model::{Anchor, Folder, Location, RepoPath};

#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct PathRule {
    /// `path/name`.
    pub id: String,
    /// What the regex matches.
    role: PathRole,
    /// It sees `/` for every `\`.
    pub regex: Lazy,
    /// A regex that an error's line must match for the rule to place it.
    of: Option<Lazy>,
    /// How many lines above and below the error a `near`, `line` or `command` rule is sought, such as `[2, 0]`.
    #[serde(default)]
    pub within: [u64; 2],
    /// Text that it must match, which `patterns test` checks.
    #[serde(default)]
    matches: Examples,
    /// Look-alikes that it must not match.
    #[serde(default)]
    rejects: Examples,
}

/// An error that no layout reads is placed by `near`, then `traceback` and `frame`, then `line`, then `command`.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum PathRole {
    /// The start of a path, up to the repository's root.
    Checkout,
    /// The start of a path, up to where a container keeps its copy of the sources.
    Copy,
    /// A file's name that a tool gives without its folder.
    Name,
    /// A path that may start above the folder that its tool ran in.
    Workspace,
    /// A path whose `folder` capture is the package that holds it.
    Package,
    /// The end of a folder's path, from where it holds only what a build made.
    Build,
    /// A path that is not the project's own. If a layout's `place` has a `frame` capture, that text is tried too.
    Library,
    /// The `file` and `line` of a stack frame below an error.
    Frame,
    /// The same above an error, where the innermost comes last.
    Traceback,
    /// An error's `file` and `line`, in its own line or one close by.
    Near,
    /// The `line` alone, for an error whose file is known.
    Line,
    /// The `folder` that holds an error's file.
    Holder,
    /// The place of the command that failed, as in a Dockerfile.
    Command,
}

impl PathRule {
    pub fn check(&self) -> Result<(), String> {
        self.of.iter().chain([&self.regex]).try_for_each(|regex| regex.check().map(drop))
    }

    pub fn faults(&self) -> Vec<String> {
        self.matches.faults(&self.rejects, |example| self.regex.is_match(example))
    }
}

#[derive(Clone, Default)]
pub struct Paths(pub Vec<PathRule>);

impl Paths {
    fn with(&self, role: PathRole) -> impl Iterator<Item = &Lazy> {
        self.0.iter().filter(move |rule| rule.role == role).map(|rule| &rule.regex)
    }

    /// The rules that may place an error with this line.
    pub fn for_error(&self, role: PathRole, error: &str) -> impl Iterator<Item = &PathRule> {
        self.0.iter().filter(move |rule| rule.role == role && rule.of.as_ref().is_none_or(|of| of.is_match(error)))
    }

    /// The place that a match's `file` and `line` give, unless it lies in a library.
    pub fn location_in(&self, found: &Found) -> Option<Location> {
        let is_library = found.field("frame").is_some_and(|frame| self.is_library(&frame));
        self.location(&found.field("file").filter(|_| !is_library)?, found.field("line").as_deref())
    }

    pub fn location(&self, file: &str, line: Option<&str>) -> Option<Location> {
        let Folder { path, anchor } = self.read(file);
        let is = |role| self.with(role).any(|regex| regex.is_match(file));
        let anchor = match anchor {
            Anchor::Folder if is(PathRole::Name) => Anchor::Unknown,
            Anchor::Folder if is(PathRole::Workspace) => Anchor::Workspace,
            anchor => anchor,
        };
        let line = line.and_then(|line| line.parse().ok()).filter(|&line| line > 0);
        (!path.is_empty() && !self.is_library(&path)).then_some(Location { path, line, anchor })
    }

    /// The place that a line of a stack trace gives.
    pub fn frame(&self, text: &str) -> Option<Location> {
        self.with(PathRole::Frame)
            .chain(self.with(PathRole::Traceback))
            .find_map(|regex| self.location_in(&regex.first(text)?))
    }

    /// A folder that a log names, unless it lies outside the project or a shell is yet to expand it.
    pub fn folder(&self, text: &str) -> Option<Folder> {
        let Folder { path, anchor } = self.read(&format!("{}/", text.trim_end_matches(['/', '\\'])));
        let is_plain = !path.is_absolute() && !path.contains(['$', '`', '~', '*', '%']) && !path.starts_with('-');
        (is_plain && !self.is_library(&path))
            .then(|| Folder { path: path.trim_end_matches('/').to_owned().into(), anchor })
    }

    /// The package that a file lies in, by the usual ways to lay out a repository.
    pub fn package_of(&self, file: &RepoPath) -> Option<RepoPath> {
        let found =
            self.with(PathRole::Package).find_map(|regex| regex.first(&**file).filter(|_| !file.is_absolute()))?;
        found.field("folder").map(RepoPath::from)
    }

    /// The folder, or the one above it that a build was made for.
    pub fn above_build<'t>(&self, folder: &'t str) -> &'t str {
        let end = self.with(PathRole::Build).find_map(|regex| regex.first(folder)).map(|found| found.range().start);
        &folder[..end.unwrap_or(folder.len())]
    }

    /// The path from the repository's root, where that can be told.
    pub fn in_checkout(&self, path: &str) -> RepoPath {
        self.read(path).path
    }

    fn read(&self, path: &str) -> Folder {
        let path = path.replace('\\', "/");
        let path = path.strip_prefix("file://").unwrap_or(&path);
        // A URL has a slash before a drive's letter.
        let path = if path.get(2..4) == Some(":/") { path.trim_start_matches('/') } else { path };
        let after = |role, anchor| Some((self.with(role).find_map(|regex| regex.first(path))?.range().end, anchor));
        let (start, anchor) = match RepoPath::from(path.to_owned()).is_absolute() {
            true => after(PathRole::Checkout, Anchor::Root)
                .or_else(|| after(PathRole::Copy, Anchor::Workspace))
                .unwrap_or((0, Anchor::Unknown)),
            false => (0, Anchor::Folder),
        };
        Folder { path: RepoPath::normal(path.get(start..).unwrap_or(path)), anchor }
    }

    fn is_library(&self, text: &str) -> bool {
        self.with(PathRole::Library).any(|regex| regex.is_match(text))
    }
}
