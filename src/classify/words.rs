//! The plain English by which a line is read when no pattern knows it.

use std::sync::OnceLock;

use crate::model::Category;

/// Words that are sought whole and in lower case.
pub struct Words {
    spaced: &'static str,
    /// A bit for the outline of each word. Nearly every question ends here.
    outlines: [u32; 64],
    /// By length, since most comparisons end there.
    sorted: OnceLock<Vec<&'static str>>,
}

/// The first and last letters and the length, as an entry and a bit of `outlines`.
const fn outline(first: u8, last: u8, length: usize) -> (usize, u32) {
    ((first as usize + 19 * length) % 64, 1 << (last % 32))
}

const fn list(spaced: &'static str) -> Words {
    let (bytes, mut outlines, mut start, mut end) = (spaced.as_bytes(), [0; 64], 0, 0);
    while end <= bytes.len() {
        if end == bytes.len() || bytes[end] == b' ' {
            let (entry, bit) = outline(bytes[start], bytes[end - 1], end - start);
            outlines[entry] |= bit;
            start = end + 1;
        }
        end += 1;
    }
    Words { spaced, outlines, sorted: OnceLock::new() }
}

impl Words {
    #[inline]
    pub fn has(&self, word: &str) -> bool {
        let (Some(first), Some(last)) = (word.bytes().next(), word.bytes().next_back()) else { return false };
        let (entry, bit) = outline(first, last, word.len());
        self.outlines[entry] & bit != 0 && self.lists(word)
    }

    fn lists(&self, word: &str) -> bool {
        let sorted = self.sorted.get_or_init(|| {
            let mut list: Vec<&str> = self.spaced.split(' ').collect();
            list.sort_by_key(|word| word.len());
            list
        });
        let same_length = sorted[sorted.partition_point(|known| known.len() < word.len())..].iter();
        same_length.take_while(|known| known.len() == word.len()).any(|known| known.bytes().eq(word.bytes()))
    }
}

pub static ERROR_LABELS: Words = list("error fatal panic err critical severe failure fail failed aborting");
pub static WARNING_LABELS: Words = list("warning warn deprecated");
pub static NOTE_LABELS: Words = list("info debug trace note notice hint help tip verbose");

/// The first word of a line of progress or of advice.
pub static CHATTER: Words = list(
    "adding building checking cleaning collecting compiling copying creating download downloaded downloading \
     extracting fetching generating inflating installing preparing pulling removing running shutting \
     skipping starting stopping unpacking updating uploading using writing completed done finished elapsed \
     learn see visit read refer reference please try to for if you we add example run duration time took ran",
);

/// Words that say only that something went wrong.
pub static FAILING: Words = list(
    "aborted aborting broken can't cannot could couldn't crashed error errors failed failing fails failure failures \
     unable unsuccessful wrong",
);

/// Words that say how.
pub static REASONS: Words = list(
    "already assert assertion bad conflict conflicts corrupt denied didn't differ differs doesn't duplicate empty exceeded exceeds \
     expected forbidden illegal incompatible incorrect insufficient invalid isn't killed malformed mismatch mismatches missing \
     must never not outdated refused rejected required requires timed timeout unauthorized unclosed undeclared \
     undefined unexpected unknown unrecognized unresolved unsupported unused violation",
);

/// What any tool may say that it failed at, and the small words around that.
pub static GENERIC: Words = list(
    "a above all an and app are at be build building built check checks command compilation compile compiling \
     complete completed did due during encountered execute execution exit exiting finished following for found has \
     have in is it job log more not occurred of on one or output please previous process run running script result see \
     some status step successfully suite summary target task test testing tests the there to was were while with workflow",
);

/// After one of these a word of trouble reports none.
pub static NEGATIONS: Words = list("0 no without zero on if");

/// What a closing summary counts.
pub static COUNTED: Words =
    list("error errors failed failures failure issue issues problem problems failing unexpected");
pub static THINGS: Words =
    list("test tests spec specs check checks file files chart charts example examples task tasks suite suites");

/// Pieces of the names of secrets, and the words that say that one is wanting.
pub const CREDENTIALS: [&str; 10] = [
    "token",
    "credential",
    "api key",
    "api_key",
    "private key",
    "private-key",
    "password",
    "secret",
    "authenticat",
    "authoriz",
];
pub static LACKING: Words =
    list("missing required empty invalid incorrect expired not no unauthorized failed error provide");

/// Words that give away what kind of check failed.
pub static TOPICS: [(Category, Words); 4] = [
    (Category::Auth, list("unauthorized unauthenticated forbidden")),
    (Category::Test, list("assertion snapshot snapshots test tests regression benchmark coverage")),
    (
        Category::Lint,
        list(
            "formatted formatting lint linted linting changelog licence license dirty uncommitted violation violations",
        ),
    ),
    (Category::Build, list("compile compiler compiling compilation linking undeclared")),
];

/// Pieces of the words in which a tool passes on a failed download or upload.
pub const TRANSFER: [&str; 22] = [
    "load",
    "fetch",
    "connect",
    "http",
    "url",
    "request",
    "respon",
    "resolv",
    "install",
    "retr",
    "network",
    "pull",
    "clone",
    "time",
    "transfer",
    "registry",
    "push",
    "attempt",
    "socket",
    "dependenc",
    "publish",
    "server",
];

/// Whole words, without those that are only part of a path or a name.
pub fn of(mut text: &str) -> impl Iterator<Item = &str> {
    // By bytes, as every kept line comes here and decoding them took most of the time.
    static MAY_PART: [bool; 256] = {
        let (mut may_part, mut byte) = ([false; 256], 0);
        while byte < 256 {
            may_part[byte] = byte >= 0xc0 || is_parting(byte as u8 as char) && byte < 0x80;
            byte += 1;
        }
        may_part
    };
    let pieces = std::iter::from_fn(move || {
        let candidates = text.bytes().enumerate().filter(|&(_, byte)| MAY_PART[usize::from(byte)]);
        let mut partings =
            candidates.filter_map(|(at, _)| Some((at, text[at..].chars().next().filter(|&c| is_parting(c))?)));
        let (end, next) = partings.next().map_or((text.len(), text.len()), |(at, c)| (at, at + c.len_utf8()));
        let piece = Some(&text[..end]).filter(|_| !text.is_empty());
        text = &text[next..];
        piece
    });
    pieces
        .map(|piece| piece.trim_start_matches('*').trim_end_matches(['.', '!', '*']))
        .filter(|piece| !piece.is_empty())
}

const fn is_parting(c: char) -> bool {
    c.is_whitespace() || matches!(c, ':' | ',' | '(' | ')' | '[' | ']' | '|')
}

/// Pieces of the words in which a tool tells of trouble with the network, whatever it was doing.
pub const NETWORK: [&str; 21] = [
    "download",
    "upload",
    "fetch",
    "connect",
    "socket",
    "network",
    "http",
    "request",
    "respon",
    "registry",
    "mirror",
    "proxy",
    "tls",
    "ssl",
    "dns",
    "timeout",
    "unreachable",
    "unavailable",
    "temporar",
    "handshake",
    "deadline",
];

/// Words that lay the fault on what was asked for, and not on the way there.
pub static LASTING: Words = list(
    "400 401 404 409 410 422 already conflict conflicts deprecated duplicate illegal incompatible incorrect invalid \
     malformed missing must required requires undefined unsupported",
);
