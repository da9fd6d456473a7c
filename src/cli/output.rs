//! Results go to standard output, progress and errors to standard error.

use std::io::{self, ErrorKind, Write};

use anyhow::Context;

use crate::model::Masked;
use crate::report::escape;

/// Writes a result.
pub fn print(result: impl AsRef<[u8]>) -> anyhow::Result<()> {
    let mut out = io::stdout().lock();
    written(out.write_all(result.as_ref()).and_then(|()| out.flush()))
}

/// A reader that has gone, as `head` does, is no error.
pub fn written(result: io::Result<()>) -> anyhow::Result<()> {
    match result {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write the output"),
    }
}

/// Tells of an error and its causes.
pub fn error(error: &anyhow::Error) {
    note(&format!("error: {error:#}"));
}

/// Writes to standard error. The text may quote a stranger's, so it is made inert.
pub fn note(message: &str) {
    let mut out = io::stderr().lock();
    for line in Masked::from(message).lines() {
        // With standard error closed there is nowhere left to complain.
        let _ = writeln!(out, "{}", escape::terminal(line));
    }
}
