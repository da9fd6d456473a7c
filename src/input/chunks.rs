//! Reads the rest of a long text in chunks of one size, whatever pieces a pipe or an unpacker gives.

use std::io::{self, ErrorKind, Read};

use super::limits;

/// Large enough for the scanner to share among threads.
const BYTES: usize = 1 << 20;

pub struct LaterChunks<'a> {
    pub source: Box<dyn Read + 'a>,
    /// How many have been read in all.
    pub bytes: u64,
    pub has_ended: bool,
    /// What stopped the reading before the end.
    pub cut: Option<io::Error>,
}

impl LaterChunks<'_> {
    /// Puts the next chunk in place of what `chunk` holds. It is empty after the end. Only a limit is an error.
    pub fn read(&mut self, chunk: &mut Vec<u8>) -> io::Result<()> {
        // `read_to_end` would fill it with zeros anew each time.
        if !self.has_ended && chunk.len() < BYTES {
            *chunk = vec![0; BYTES];
        }
        let mut filled = 0;
        while !self.has_ended && filled < BYTES {
            match self.source.read(&mut chunk[filled..]) {
                Ok(count) => (filled, self.has_ended) = (filled + count, count == 0),
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) if error.kind() == ErrorKind::FileTooLarge => return Err(error),
                Err(error) => (self.cut, self.has_ended) = (Some(error), true),
            }
        }
        chunk.truncate(filled);
        self.bytes += filled as u64;
        limits::check_log_size(self.bytes)
    }
}
