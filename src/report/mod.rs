//! Renders plain data, one file a format. The only place that escapes text.

pub mod annotations;
pub mod brief;
mod changes;
pub mod comment;
pub mod digest;
pub mod escape;
mod facts;
pub mod gate;
mod history;
pub mod init;
pub mod issue;
pub mod json;
pub mod markdown;
pub mod notice;
mod outline;
pub mod past;
pub mod patterns;
pub mod retry;
mod sheet;
mod snippet;
pub mod terminal;
mod time;
pub mod track;

/// What the terminal can show.
#[derive(Clone, Copy, Debug)]
pub struct Screen {
    pub width: usize,
    /// Whether colour and hyperlinks may be used.
    pub colour: bool,
}
