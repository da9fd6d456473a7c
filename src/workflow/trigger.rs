//! Tells from a workflow's `on` whether a push to a pull request starts it.

use super::yaml::{self, Node};
use crate::model::Event;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum OnPush {
    Always,
    /// Only if certain paths have changed.
    ByPath,
    Never,
}

/// For a workflow that `event` has started on this branch before, so that its branch filters are known to match.
/// `None` if the text is no workflow.
pub fn on_push(text: &str, event: &Event) -> Option<OnPush> {
    let name = match event {
        Event::Push => "push",
        Event::PullRequest => "pull_request",
        Event::PullRequestTarget => "pull_request_target",
        _ => return Some(OnPush::Never),
    };
    let root = yaml::parse(text).ok()?.root?;
    let triggers = root.get("on")?;
    let lists = |node: &Node, word| node.one_or_many().iter().any(|item| item.text() == Some(word));
    Some(match triggers.get(name) {
        None if lists(triggers, name) => OnPush::Always,
        None => OnPush::Never,
        Some(filters) if filters.get("types").is_some_and(|types| !lists(types, "synchronize")) => OnPush::Never,
        Some(filters) if filters.get("paths").or(filters.get("paths-ignore")).is_some() => OnPush::ByPath,
        Some(_) => OnPush::Always,
    })
}
