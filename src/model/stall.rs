//! How a job or a test ran out of time.

use serde::Serialize;

use super::TestId;

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Stall {
    /// Which it was.
    pub kind: StallKind,
    /// For how long nothing had shown progress when it was stopped.
    pub silent_seconds: Option<u64>,
    /// How long the job takes when it passes.
    pub usual_seconds: Option<u64>,
    #[serde(skip)]
    pub limit: Limit,
    /// The tests that never ended either, besides the problem's own.
    #[serde(skip)]
    pub other_tests: Vec<TestId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum StallKind {
    Hung,
    Slow,
}

/// Whose time was up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Limit {
    /// With the seconds for which it had run.
    Job(u64),
    Step,
    /// One that the test's runner sets.
    Test,
}

impl Stall {
    /// Whether the job nearly reaches its limit even when it passes.
    pub fn has_outgrown_limit(&self) -> bool {
        matches!((self.limit, self.usual_seconds), (Limit::Job(ran), Some(usual)) if usual * 10 >= ran * 9)
    }
}
