//! The config's `[artifacts]` section, on where a run keeps its JUnit reports.

use serde::Deserialize;
use wildmatch::WildMatch;

#[derive(Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Artifacts {
    /// Names of the artifacts that may hold [reports](junit.md), in any case and with `*` and `?`. With `[]`, none is
    /// read.
    reports: Vec<String>,
}

impl Default for Artifacts {
    fn default() -> Self {
        Self { reports: ["*test*", "*unit*", "*report*", "*result*", "*surefire*"].map(String::from).into() }
    }
}

impl Artifacts {
    pub fn is_off(&self) -> bool {
        self.reports.is_empty()
    }

    pub fn may_hold_reports(&self, name: &str) -> bool {
        self.reports.iter().any(|pattern| WildMatch::new_case_insensitive(pattern).matches(name))
    }
}
