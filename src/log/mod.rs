//! Reads a log once, in bounded memory, into the `Evidence` that every later stage works on.

mod clean;
mod evidence;
mod finder;
pub mod gitlab;
mod headings;
mod keep;
mod plain;
mod progress;
#[cfg(test)]
mod properties;
mod scanner;
mod secrets;
mod setup;
mod sieve;
mod sifted;
mod split;
mod step_list;
mod steps;
mod structure;
mod tail;
mod transcript;
mod versions;

pub use clean::visible_text;
pub use evidence::{Block, Dialect, Evidence, Line, LoggedAnnotation, Mark, Step, StepKind, Unkept, shape_of};
pub use finder::Finder;
pub use headings::StepName;
pub use progress::{Progress, Silence, Unfinished};
pub use scanner::Scanner;
pub use secrets::{mask_annotations, mask_evidence, mask_job};
pub use sieve::{Interest, Sieve};
pub use split::Splitter;
pub use step_list::StepList;
pub use tail::{Recent, Tail};
pub use transcript::{Row, RowSink, Transcript, WithoutKnown};
