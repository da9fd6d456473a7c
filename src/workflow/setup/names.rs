//! The names under `on.workflow_run.workflows`, which GitHub reads as filter patterns.

use std::collections::BTreeSet;

use super::File;
use crate::workflow::yaml::Node;

const SPECIAL: [char; 7] = ['\\', '+', '*', '?', '!', '[', ']'];

/// The workflows that check pull requests.
pub fn to_follow(files: &[File]) -> Vec<&File> {
    let checks_pulls = |file: &&File| {
        ["pull_request", "pull_request_target", "merge_group"].iter().any(|event| file.is_started_by(event))
            || runs_on_any_branch(file)
    };
    files.iter().filter(checks_pulls).filter(|file| !file.is_bot()).collect()
}

/// A workflow for tags or for named branches releases or deploys, and is better not re-run unasked.
fn runs_on_any_branch(file: &File) -> bool {
    let filter = |key| file.get("on").and_then(|on| on.get("push")?.get(key));
    let has_wildcard = |list: &Node| list.one_or_many().iter().any(|it| matches!(it.text(), Some("*" | "**")));
    let is_for_tags = filter("branches-ignore").is_none() && filter("tags").or(filter("tags-ignore")).is_some();
    file.is_started_by("push") && filter("branches").map_or(!is_for_tags, has_wildcard)
}

/// The patterns for just these workflows, each as YAML.
pub fn patterns(files: &[&File]) -> Vec<String> {
    files.iter().map(|file| file.name()).collect::<BTreeSet<_>>().into_iter().map(pattern).collect()
}

pub fn pattern(name: &str) -> String {
    let escaped = name.chars().flat_map(|c| SPECIAL.contains(&c).then_some('\\').into_iter().chain([c]));
    super::template::quoted(&escaped.collect::<String>())
}
