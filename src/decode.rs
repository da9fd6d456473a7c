//! Turns bytes into UTF-8, whether they come from a file or from the API.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::io::{self, ErrorKind, Read};
use std::rc::Rc;

use encoding_rs::Encoding;
use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};

const LONGEST_BOM: usize = 3;
const CHUNK_BYTES: usize = 64 << 10;

/// A byte-order mark decides, and then the encoding that the text declares. With neither, bytes pass as they are.
pub fn reader<R: Read>(bytes: R, declared: Option<&'static Encoding>) -> DecodeReaderBytes<R, Vec<u8>> {
    DecodeReaderBytesBuilder::new().encoding(declared).utf8_passthru(true).strip_bom(true).build(bytes)
}

pub fn whole(bytes: &[u8]) -> String {
    let mut text = Vec::new();
    reader(bytes, None).read_to_end(&mut text).expect("reading memory cannot fail");
    String::from_utf8_lossy(&text).into_owned()
}

/// A `reader` for bytes that are handed over as they arrive.
pub struct Arriving {
    queue: Queue,
    text: DecodeReaderBytes<Queue, Vec<u8>>,
    buffer: Vec<u8>,
    received: usize,
}

/// The bytes that have not been read yet, and whether they are the last.
#[derive(Clone, Default)]
struct Queue(Rc<RefCell<(VecDeque<u8>, bool)>>);

impl Read for Queue {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let (bytes, has_ended) = &mut *self.0.borrow_mut();
        if bytes.is_empty() && !*has_ended { Err(ErrorKind::WouldBlock.into()) } else { bytes.read(buffer) }
    }
}

impl Default for Arriving {
    fn default() -> Self {
        let queue = Queue::default();
        Self { text: reader(queue.clone(), None), queue, buffer: Vec::new(), received: 0 }
    }
}

impl Arriving {
    /// Gives `take` all the text that these bytes complete.
    pub fn feed(&mut self, bytes: &[u8], take: impl FnMut(&[u8])) {
        self.queue.0.borrow_mut().0.extend(bytes);
        self.received += bytes.len();
        self.buffer.resize(self.buffer.len().max(bytes.len()).max(CHUNK_BYTES), 0);
        // The reader looks for a mark only once.
        if self.received >= LONGEST_BOM {
            self.drain(take);
        }
    }

    pub fn finish(mut self, take: impl FnMut(&[u8])) {
        self.queue.0.borrow_mut().1 = true;
        self.drain(take);
    }

    fn drain(&mut self, mut take: impl FnMut(&[u8])) {
        while let Ok(count @ 1..) = self.text.read(&mut self.buffer) {
            take(&self.buffer[..count]);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_is_the_same_in_whatever_pieces_its_bytes_arrive() {
        for text in ["", "a", "größe 日本語 😀\n"] {
            let marked = format!("\u{feff}{text}");
            let [little, big] =
                [u16::to_le_bytes, u16::to_be_bytes].map(|order| marked.encode_utf16().flat_map(order).collect());
            for bytes in [text.as_bytes().to_vec(), marked.clone().into_bytes(), little, big] {
                assert_eq!(whole(&bytes), text);
                for size in 1..8 {
                    let (mut arriving, mut decoded) = (Arriving::default(), Vec::new());
                    bytes.chunks(size).for_each(|piece| arriving.feed(piece, |text| decoded.extend_from_slice(text)));
                    arriving.finish(|text| decoded.extend_from_slice(text));
                    assert_eq!(decoded, text.as_bytes(), "{bytes:?} in pieces of {size}");
                }
            }
        }
    }
}
