//! Tells from a workflow's `on` whether a push to a pull request starts it.

use super::filter::Filter;
use super::yaml::{self, Node};
use crate::model::{ChangedFile, Event};

pub enum OnPush {
    Always,
    /// Only if a path that these admit has changed.
    ByPath(Admitted),
    Never,
}

/// What `paths` or `branches` lists, or what its `-ignore` form does not.
pub struct Admitted {
    filter: Filter,
    is_ignored: bool,
}

impl Admitted {
    fn under(filters: &Node, key: &str) -> Option<Self> {
        let list = filters.get(key).or_else(|| filters.get(&format!("{key}-ignore")))?;
        let filter = Filter::of(list.one_or_many().iter().filter_map(Node::text));
        Some(Self { filter, is_ignored: filters.get(key).is_none() })
    }

    fn has(&self, name: &str) -> bool {
        self.filter.lists(name) != self.is_ignored
    }

    pub fn has_any(&self, files: &[ChangedFile]) -> bool {
        files.iter().flat_map(ChangedFile::paths).any(|path| self.has(path))
    }
}

/// `branch` is the one that the event's filters look at. `None` if the text is no workflow.
pub fn on_push(text: &str, event: &Event, branch: &str) -> Option<OnPush> {
    let name = match event {
        Event::Push => "push",
        Event::PullRequest => "pull_request",
        Event::PullRequestTarget => "pull_request_target",
        _ => return Some(OnPush::Never),
    };
    let root = yaml::parse(text).ok()?.root?;
    let triggers = root.get("on")?;
    let lists = |node: &Node, word| node.one_or_many().iter().any(|item| item.text() == Some(word));
    let is_for_branch = |filters: &Node| {
        Admitted::under(filters, "branches").map_or(Admitted::under(filters, "tags").is_none(), |it| it.has(branch))
    };
    Some(match triggers.get(name) {
        None if lists(triggers, name) => OnPush::Always,
        None => OnPush::Never,
        Some(filters) if filters.get("types").is_some_and(|types| !lists(types, "synchronize")) => OnPush::Never,
        Some(filters) if !is_for_branch(filters) => OnPush::Never,
        Some(filters) => Admitted::under(filters, "paths").map_or(OnPush::Always, OnPush::ByPath),
    })
}
