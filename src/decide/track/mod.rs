//! Decides which issues to open, close and leave. What stands and what is flaky is the digest's and history's to say.

pub mod concerns;
mod memo;
mod plan;

pub use memo::{Memo, Own, ROOM, link};
pub use plan::{Act, Step, plan};

/// Every new issue gets it.
pub const LABEL: &str = "ci-triage";
