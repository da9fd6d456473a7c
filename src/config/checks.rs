//! The config's `[checks]` section, on other apps' check runs and commit statuses.

use serde::Deserialize;
use wildmatch::WildMatch;

/// ```toml
/// [checks]
/// ignore = ["codecov/*", "license/cla"]
/// ```
#[derive(Debug, Default, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Checks {
    /// Other apps' checks and statuses that do not [count](counting.md), in any case and with `*` and `?`. `["*"]` says
    /// that there are none, so no permission to read them is needed.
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
