//! The config's `[checks]` section, on other apps' check runs and commit statuses.

use serde::Deserialize;
use wildmatch::WildMatch;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Checks {
    /// Names of checks that do not count, with `*` and `?` as wildcards.
    ignore: Vec<String>,
}

impl Checks {
    pub fn ignores_all(&self) -> bool {
        self.ignore.iter().any(|pattern| pattern == "*")
    }

    pub fn ignores(&self, name: &str) -> bool {
        self.ignore.iter().any(|pattern| WildMatch::new_case_insensitive(pattern).matches(name))
    }
}
