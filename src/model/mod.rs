//! The plain data that passes between stages: a `Run` goes in, `Finding`s come of it, a `Report` comes out.

mod annotations;
mod backtest;
mod briefing;
mod change;
mod comment;
mod digest;
mod finding;
mod gate;
mod history;
pub mod job_name;
mod names;
mod place;
mod prior;
mod problem;
mod report;
mod retry;
mod run;
mod setup;
mod stall;
mod test_report;
mod tracking;
mod vocabulary;

pub use annotations::*;
pub use backtest::*;
pub use briefing::*;
pub use change::*;
pub use comment::*;
pub use digest::*;
pub use finding::*;
pub use gate::*;
pub use history::*;
pub use names::*;
pub use place::*;
pub use prior::*;
pub use problem::*;
pub use report::*;
pub use retry::*;
pub use run::*;
pub use setup::*;
pub use stall::*;
pub use test_report::*;
pub use tracking::*;
pub use vocabulary::*;

pub use crate::redact::{Masked, RefName};
