//! What a case is called, and whether a later case of that name can be another try of the same test.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};

/// Past this many in one suite, a pass is not remembered.
const MOST_PASSES: usize = 100_000;

pub fn full_name(class: Option<String>, name: String) -> String {
    match class.filter(|class| !name.contains(class)) {
        Some(class) if class.contains([' ', '/']) || name.contains(' ') => format!("{class} › {name}"),
        Some(class) => format!("{class}.{name}"),
        None => name,
    }
}

/// Whether a case is named after a function. Two tests may share a title in free text, as in JavaScript and RSpec, or
/// a name that is only the arguments, such as JUnit 5's `[1] true`.
pub fn can_be_of_one_test(class: Option<&str>, name: &str) -> bool {
    let is_script =
        |class: &str| matches!(class.rsplit('.').next(), Some("js" | "mjs" | "cjs" | "jsx" | "ts" | "mts" | "tsx"));
    let is_qualified = |class: &str| class.contains(['.', '/', ':']) && !class.contains(' ') && !is_script(class);
    let (function, arguments) = name.split_at(name.find(['(', '[']).unwrap_or(name.len()));
    let is_function = function.starts_with(|c: char| c.is_alphabetic() || c == '_')
        && !function.contains(' ')
        && (arguments.is_empty() || arguments.ends_with([')', ']']));
    is_function && (class.is_some_and(is_qualified) || name.starts_with("Test") || name.starts_with("test_"))
}

/// The names that have passed in one suite. A test that has passed is not tried again, so a name that comes back after
/// that is shared, as by the rows of a data provider.
#[derive(Default)]
pub struct Passes {
    hasher: RandomState,
    /// By the name's hash, whether the pass was taken to clear an earlier failure.
    cleared_failure: HashMap<u64, bool>,
}

impl Passes {
    /// `None` if the name has not passed. Otherwise whether that cleared a failure.
    pub fn of(&self, name: &str) -> Option<bool> {
        self.cleared_failure.get(&self.hasher.hash_one(name)).copied()
    }

    pub fn add(&mut self, name: &str, cleared_failure: bool) {
        if self.cleared_failure.len() < MOST_PASSES {
            self.cleared_failure.entry(self.hasher.hash_one(name)).or_insert(cleared_failure);
        }
    }
}
