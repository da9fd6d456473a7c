//! Shortens a test's name by leaving out, in turn, its package, its case's parameters and its suites.

use super::clauses::cut_at_word;
use super::length;
use super::names::{Cut, unqualified};
use crate::model::TestId;

/// What runners put between a suite's name and a test's, where names have spaces.
const SUITE_ENDS: [&str; 5] = [" › ", " > ", " » ", " :: ", " [It] "];

pub fn within(test: &TestId, room: usize) -> String {
    let mut name = test.short();
    while length(name) > room
        && let Some(shorter) = shorter(name).filter(|shorter| !shorter.is_empty())
    {
        name = shorter;
    }
    cut_at_word(name, room)
}

fn shorter(name: &str) -> Option<&str> {
    if let Some(after) = SUITE_ENDS.iter().filter_map(|end| Some(name.split_once(end)?.1)).max_by_key(|it| it.len()) {
        return Some(after);
    }
    let bare = name.split(['[', '(']).next().unwrap_or(name).trim_end();
    if bare.contains(' ') {
        // nextest puts the binary before the test, and RSpec the class before the sentence.
        return name
            .split_once(' ')
            .filter(|(first, rest)| first.contains(['/', ':', '.', '\\']) || rest.contains("::") && !rest.contains(' '))
            .map(|(_, rest)| rest);
    }
    let package = bare.len() - unqualified(bare, Cut::Light).len();
    if package > 0 {
        return Some(&name[package..]);
    }
    if bare.len() < name.len() {
        return Some(bare);
    }
    // Go's subtests say less than their test does.
    if let Some((parent, _)) = name.rsplit_once('/').filter(|_| name.starts_with("Test")) {
        return Some(parent);
    }
    let after = name.split_once(['.', '#', '/', '\\', ':'])?.1.trim_start_matches(':');
    // Not the ending of a file's name.
    (after.len() > "java".len()).then_some(after)
}
