//! The values that name a problem, a test and a file, each with its one comparison.

use std::fmt;
use std::ops::Deref;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

/// Declares a string that means one thing.
macro_rules! name {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub struct $name(String);

        impl From<String> for $name {
            fn from(text: String) -> Self {
                Self(text)
            }
        }

        impl Deref for $name {
            type Target = str;

            fn deref(&self) -> &str {
                &self.0
            }
        }

        impl AsRef<str> for $name {
            fn as_ref(&self) -> &str {
                &self.0
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
                out.pad(&self.0)
            }
        }
    };
}

name! {
    /// Twelve hex digits that are the same for the same problem across jobs, runs and machines.
    Fingerprint
}

name! {
    /// A test's name as its runner gives it.
    TestId
}

name! {
    /// With `/` between folders. From the repository's root where that can be told; some tools give a bare name.
    RepoPath
}

impl Fingerprint {
    pub fn of(identity: &str) -> Self {
        Self(hex::encode(&Sha256::digest(identity)[..6]))
    }
}

impl TestId {
    /// The words of a name, last first. Runners join them in different ways, and only some keep a Python file's ending.
    pub fn words(&self) -> impl Iterator<Item = &str> {
        let words = self.rsplit(".py::").flat_map(|part| part.rsplit(|c: char| !c.is_alphanumeric() && c != '_'));
        words.filter(|word| !word.is_empty())
    }

    /// One name is the other, or the other with its file or suite before it.
    pub fn may_be(&self, other: &Self) -> bool {
        let mut pairs = self.words().zip(other.words()).peekable();
        self == other || pairs.peek().is_some() && pairs.all(|(a, b)| a == b)
    }

    /// Without the file or module before it. A case's parameters may hold anything.
    pub fn short(&self) -> &str {
        let end = self.find(['[', '(', ' ']).unwrap_or(self.len());
        self[..end].rfind("::").map_or(self, |at| &self[at + 2..])
    }

    /// `a.py::test_slug` for `a.py::test_slug[x]`, and `TestSlug` for Go's `TestSlug/empty`.
    pub fn without_case(&self) -> &str {
        let end = self.find(|c| c == '[' || c == '(' || c == '/' && self.starts_with("Test"));
        // A name may also open with a bracket, as Playwright's `[chromium] › …` does.
        &self[..end.filter(|&end| end > 0).unwrap_or(self.len())]
    }

    /// The file that some runners put before the name.
    pub fn file(&self) -> Option<RepoPath> {
        self.split([':', ' ']).next().filter(|start| start.contains('/')).map(|path| path.to_owned().into())
    }

    /// It is a whole file, as a runner names one that it could not load.
    pub fn is_file(&self) -> bool {
        !self.contains([' ', ':']) && [".py", ".js", ".mjs", ".cjs", ".ts"].iter().any(|ending| self.ends_with(ending))
    }

    /// It has no file or class in it, and so may be another test's name too.
    pub fn is_bare(&self) -> bool {
        self.split([' ', '[', '(']).next().is_some_and(|opening| !opening.contains('.'))
    }
}

impl RepoPath {
    pub fn is_absolute(&self) -> bool {
        self.starts_with('/') || self.get(1..3) == Some(":/")
    }

    pub fn file_name(&self) -> &str {
        self.rsplit('/').next().unwrap_or(self)
    }

    /// Whether it is the folder, or lies in it.
    pub fn is_in(&self, folder: &str) -> bool {
        folder.is_empty() || self.strip_prefix(folder).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
    }

    /// What it has before the folders that `path` opens with too, and how many those are.
    pub fn above(&self, path: &str) -> (&str, usize) {
        let mut starts = [0].into_iter().chain(self.match_indices('/').map(|(at, _)| at + 1));
        let is_shared = |&at: &usize| path.strip_prefix(&self[at..]).is_some_and(|rest| rest.starts_with('/'));
        starts.find(is_shared).map_or((self, 0), |at| (self[..at].trim_end_matches('/'), self[at..].split('/').count()))
    }

    /// Whether the two may be one file, seen from different folders.
    pub fn may_be(&self, other: &str) -> bool {
        self.rsplit('/').zip(other.rsplit('/')).all(|(a, b)| a == b || a == ".." || b == "..")
    }

    /// The path without `.`, and without each `..` that a folder before it cancels.
    pub fn normal(path: &str) -> Self {
        let mut parts = Vec::new();
        for part in path.split('/').filter(|part| *part != ".") {
            match parts.last() {
                Some(&last) if part == ".." && last != ".." => parts.truncate(parts.len() - 1),
                _ => parts.push(part),
            }
        }
        Self(parts.join("/"))
    }
}
