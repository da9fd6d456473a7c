//! Places in the repository, and how far a log tells where their paths start.

use std::fmt;
use std::hash::{Hash, Hasher};

use super::RepoPath;

/// Where a path starts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Anchor {
    /// At the repository's root.
    Root,
    /// In the folder that the tool ran in. Once that is joined to it, in the folder that the step began in.
    #[default]
    Folder,
    /// There or in a folder above, as Cargo gives paths from the root of its workspace.
    Workspace,
    /// The log does not tell.
    Unknown,
}

/// A folder that a tool ran in. The default is the one that its step began in.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Folder {
    pub path: RepoPath,
    pub anchor: Anchor,
}

/// A place in the project's source.
#[derive(Clone, Debug, Default)]
pub struct Location {
    pub path: RepoPath,
    pub line: Option<u64>,
    pub anchor: Anchor,
}

impl Folder {
    /// The same folder, for one who knows that its path starts in `outer`.
    pub fn within(self, outer: &Self) -> Self {
        if matches!(self.anchor, Anchor::Root | Anchor::Unknown) {
            return self;
        }
        let (above, shared) = outer.path.above(&self.path);
        // A package often holds a folder of its own name, but seldom two levels of its own path.
        let start = if shared > 1 || self.anchor == Anchor::Workspace { above } else { &outer.path };
        let parts = [start, &self.path].into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>();
        let anchor = if outer.anchor == Anchor::Folder { self.anchor } else { outer.anchor };
        Self { path: RepoPath::normal(&parts.join("/")), anchor }
    }
}

impl Location {
    /// The same place, for one who knows that its tool ran in `folder`.
    pub fn within(self, folder: &Folder) -> Self {
        let Folder { path, anchor } = Folder { path: self.path, anchor: self.anchor }.within(folder);
        // A build tool that runs in a folder of its own reaches the sources by `..`.
        let below = path.trim_start_matches("../");
        let anchor = if below.len() < path.len() { Anchor::Workspace } else { anchor };
        Self { path: below.to_owned().into(), line: self.line, anchor }
    }
}

/// One tool may give a place in full and another from its own folder.
impl PartialEq for Location {
    fn eq(&self, other: &Self) -> bool {
        (&self.path, self.line) == (&other.path, other.line)
    }
}

impl Eq for Location {}

impl Hash for Location {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (&self.path, self.line).hash(state);
    }
}

impl fmt::Display for Location {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.path)?;
        self.line.map_or(Ok(()), |line| write!(out, ":{line}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_is_joined_to_its_tools_folder_unless_it_starts_above_it() {
        for (folder, path, anchor, joined) in [
            ("apps/till", "src/a.ts", Anchor::Folder, "apps/till/src/a.ts"),
            ("apps/till", "lib/b.ts", Anchor::Root, "lib/b.ts"),
            ("apps/till", "apps/till/a.ts", Anchor::Folder, "apps/till/a.ts"),
            ("till", "till/a.py", Anchor::Folder, "till/till/a.py"),
            ("rust/till", "till/src/a.rs", Anchor::Workspace, "rust/till/src/a.rs"),
            ("build", "../till/a.c", Anchor::Folder, "till/a.c"),
            ("", "../till/a.c", Anchor::Folder, "till/a.c"),
            ("till", "Till.java", Anchor::Unknown, "Till.java"),
        ] {
            let folder = Folder { path: folder.to_owned().into(), anchor: Anchor::Folder };
            assert_eq!(&*Location { path: path.to_owned().into(), line: None, anchor }.within(&folder).path, joined);
        }
    }
}
