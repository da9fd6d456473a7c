//! Results as JSON, for programs. A report and a digest have types of their own, so the model can change freely.
//!
//! The doc comments of every type that is printed are the text of docs/json.md.

mod change;
mod digest;
mod gate;
mod lists;
mod report;

use serde::Serialize;

pub use self::digest::DigestJson;
pub use self::gate::GateJson;
pub use self::lists::{Explanations, LogLine, PatternFaults, PatternList, RetryPlans};
pub use self::report::ReportJson;
use super::escape;

/// Raised only if a field is ever renamed or removed.
const VERSION: u32 = 1;

#[derive(Serialize)]
struct Versioned<'a, T> {
    version: u32,
    #[serde(flatten)]
    body: &'a T,
}

/// Any result's fields under a `version`, safe to print in a terminal or a workflow's log.
pub fn render(body: &impl Serialize) -> serde_json::Result<String> {
    let json = serde_json::to_string_pretty(&Versioned { version: VERSION, body })?;
    Ok(escape::json(&json) + "\n")
}
