//! Tells you why a GitHub Actions run is red, and whether to retry or fix.
//!
//! The supported interface is the `ci-triage` command and its JSON. The library exposes only the entry point.

mod annotations;
mod app;
mod changes;
mod cli;
mod clock;
mod cluster;
mod codeowners;
mod config;
mod decide;
mod decode;
#[cfg(fuzzing)]
pub mod fuzz;
mod github;
mod history;
mod input;
mod judge;
mod log;
mod mcp;
mod model;
mod patterns;
mod redact;
#[cfg(test)]
mod reference;
mod report;
mod script;
mod title;
mod triage;
mod workflow;

pub use cli::run;
