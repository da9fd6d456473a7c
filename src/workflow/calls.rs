//! Finds the reusable workflows that a workflow calls, for those who can fetch them.

use std::collections::{HashSet, VecDeque};

use super::yaml::{self, Node};
use crate::model::WORKFLOWS_FOLDER;

/// How many different workflows one run may call.
pub const MAX_CALLED: usize = 50;

/// A well-formed call. Its parts hold no `..`, and its file lies directly in the workflows folder.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Call {
    /// The value for `CalledWorkflow::uses`.
    pub uses: String,
    /// `.github/workflows/NAME.yml`.
    pub path: String,
    /// `None` for a file in the top workflow's own repository, at its commit.
    pub remote: Option<Remote>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Remote {
    /// `owner/name`.
    pub repo: String,
    /// A branch, tag or commit, as written: escape it for a URL.
    pub reference: String,
}

impl Call {
    /// Reads a job's `uses`, as written in the workflow that `caller` led to.
    pub(super) fn parse(uses: &str, caller: Option<&Call>) -> Option<Self> {
        let (path, remote) = match uses.strip_prefix("./").or_else(|| uses.strip_prefix("$/")) {
            Some(path) => (path, caller.and_then(|caller| caller.remote.clone())),
            None => {
                let (place, reference) = uses.split_once('@')?;
                let (owner, rest) = place.split_once('/')?;
                let (name, path) = rest.split_once('/')?;
                let sound = is_repo_part(owner) && is_repo_part(name) && is_reference(reference);
                let remote = Remote { repo: format!("{owner}/{name}"), reference: reference.to_owned() };
                (path, Some(sound.then_some(remote)?))
            }
        };
        let file = path.strip_prefix(WORKFLOWS_FOLDER)?;
        if file.contains(['/', '\\']) || !(file.ends_with(".yml") || file.ends_with(".yaml")) {
            return None;
        }
        let uses = match &remote {
            Some(Remote { repo, reference }) => format!("{repo}/{path}@{reference}"),
            None => format!("./{path}"),
        };
        Some(Self { uses, path: path.to_owned(), remote })
    }
}

fn is_repo_part(part: &str) -> bool {
    !matches!(part, "" | "." | "..") && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
}

fn is_reference(reference: &str) -> bool {
    !reference.is_empty() && !reference.contains("..") && !reference.contains(char::is_whitespace)
}

/// Yields each call once, at any depth, and stops at GitHub's limit.
///
/// Take a call with `next`, look its file up, and pass the text to `follow` if there is one.
#[derive(Debug, Default)]
pub struct Calls {
    waiting: VecDeque<Call>,
    seen: HashSet<String>,
}

impl Calls {
    pub fn of(text: &str) -> Self {
        let mut calls = Self::default();
        calls.collect_from(text, None);
        calls
    }

    /// Adds the calls that the called workflow makes in its turn.
    pub fn follow(&mut self, call: &Call, text: &str) {
        self.collect_from(text, Some(call));
    }

    fn collect_from(&mut self, text: &str, caller: Option<&Call>) {
        let Some(root) = root_of(text) else { return };
        for call in calls_in(&root, caller) {
            if self.seen.len() < MAX_CALLED && self.seen.insert(call.uses.clone()) {
                self.waiting.push_back(call);
            }
        }
    }
}

impl Iterator for Calls {
    type Item = Call;

    fn next(&mut self) -> Option<Call> {
        self.waiting.pop_front()
    }
}

pub(super) fn root_of(text: &str) -> Option<Node> {
    let text = Some(text).filter(|text| text.len() <= super::MAX_BYTES)?;
    yaml::parse(text.trim_start_matches('\u{feff}')).ok()?.root
}

pub(super) fn calls_in<'a>(root: &'a Node, caller: Option<&'a Call>) -> impl Iterator<Item = Call> + 'a {
    root.entries_of("jobs").iter().filter_map(move |job| Call::parse(job.value.get("uses")?.text()?, caller))
}
