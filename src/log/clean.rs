//! Reduces a raw line to what a terminal would show: no timestamp, colour or overwritten progress.

use std::borrow::Cow;

use jiff::Timestamp;
use wide::u8x16;

const BOM: &[u8] = "\u{feff}".as_bytes();
const GITHUB_FRACTION: usize = ".1234567".len();
/// A copy from a web page has these for spaces.
const NO_BREAK_SPACE: &[u8] = "\u{a0}".as_bytes();
const ERROR_LABELS: [&[u8]; 5] = [b"error:", b"Error:", b"ERROR", b"fatal:", b"FAIL"];
pub const ESCAPE: u8 = 0x1b;
/// How many bytes are tested at once.
pub const BLOCK: usize = 16;

/// A time to the second, as written. Few are ever needed, so it is parsed only on demand.
#[derive(Clone, Copy)]
pub struct Stamp([u8; Self::LENGTH]);

impl Stamp {
    const LENGTH: usize = "2025-02-19T21:52:53".len();

    pub fn time(self) -> Option<Timestamp> {
        format!("{}Z", str::from_utf8(&self.0).ok()?).parse().ok()
    }
}

/// A line's time of day as written, which is cheap enough to keep for every line. The default is no time.
#[derive(Clone, Copy, Default)]
pub struct Clock([u8; Self::LENGTH]);

impl Clock {
    const LENGTH: usize = "21:52:53".len();
    const START: usize = Stamp::LENGTH - Self::LENGTH;

    pub fn of(stamp: Option<Stamp>) -> Self {
        stamp.and_then(|stamp| stamp.0.last_chunk().copied()).map(Self).unwrap_or_default()
    }

    /// For a line that is known to have a timestamp.
    #[inline]
    pub fn of_stamped(line: &[u8]) -> Self {
        let usual = line.get(Self::START - 1..).and_then(|rest| rest.strip_prefix(b"T")?.first_chunk());
        usual.map_or_else(|| Self::of(split_stamp(line).0), |clock| Self(*clock))
    }

    /// Since midnight.
    pub fn seconds(self) -> Option<i64> {
        let digit = |at: usize| char::from(self.0[at]).to_digit(10).map(i64::from);
        [0, 3, 6].into_iter().try_fold(0, |sum, at| Some(60 * sum + 10 * digit(at)? + digit(at + 1)?))
    }
}

/// Splits off the timestamp that GitHub, GitLab or Jenkins put before the line.
#[inline]
pub fn split_stamp(line: &[u8]) -> (Option<Stamp>, &[u8]) {
    let line = line.strip_prefix(BOM).unwrap_or(line);
    // A byte-order mark that went through the wrong code page leaves a few stray bytes, and may swallow a digit.
    let lead = match line.first() {
        Some(0x80.. | b'?') => line.iter().take(14).position(|&byte| byte == b'-').unwrap_or(0).saturating_sub(4),
        first => usize::from(first == Some(&b'[')),
    };
    let Some((stamp, rest)) = line[lead..].split_first_chunk::<{ Stamp::LENGTH }>() else { return (None, line) };
    if [stamp[4], stamp[7], stamp[10], stamp[13], stamp[16]] != *b"--T::" || !stamp[1].is_ascii_digit() {
        return (None, line);
    }
    let fraction = match rest {
        [b'.', _, _, _, _, _, _, b'0'..=b'9', b'Z', ..] => GITHUB_FRACTION,
        _ => rest.iter().take_while(|&&byte| byte == b'.' || byte.is_ascii_digit()).count(),
    };
    let text = match &rest[fraction..] {
        [b'Z', b' ', b'0', b'0'..=b'9', b'O' | b'E', b' ' | b'+', text @ ..] => text,
        [b'Z', b']', b' ', text @ ..] | [b'Z', b' ', text @ ..] => text,
        [b'Z', 0xc2, 0xa0, text @ ..] => text,
        [b'Z'] | [b'Z', b'\r'] => &[],
        _ => return (None, line),
    };
    (Some(Stamp(*stamp)), text)
}

/// The line as last drawn, unless a progress bar was drawn over an error.
pub fn visible(raw: &[u8]) -> Cow<'_, [u8]> {
    let raw = raw.trim_ascii_end();
    if plain_length(raw) == raw.len() {
        return raw.into();
    }
    let drawn = |text: &[u8]| {
        let mut shown = Vec::with_capacity(text.len());
        strip_controls(text, &mut shown);
        shown.truncate(shown.trim_ascii_end().len());
        Some(shown).filter(|shown| !shown.is_empty())
    };
    let drawings = || raw.rsplit(|&byte| byte == b'\r');
    let has_error = |text: &&[u8]| ERROR_LABELS.iter().any(|label| memchr::memmem::find(text, label).is_some());
    let error = raw.contains(&b'\r').then(|| drawings().find(has_error)).flatten();
    error.into_iter().chain(drawings()).find_map(drawn).unwrap_or_default().into()
}

pub fn visible_text(raw: &str) -> String {
    String::from_utf8_lossy(&visible(raw.as_bytes())).into_owned()
}

/// A bit for each byte that may not stand for itself. A line break is such a byte.
#[inline]
pub fn specials(block: &[u8; BLOCK]) -> u32 {
    let bytes = u8x16::from(*block);
    let is = |byte| bytes.simd_eq(u8x16::splat(byte));
    let is_control = bytes.min(u8x16::splat(b' ' - 1)).simd_eq(bytes) ^ is(b'\t');
    (is_control | is(b'^') | is(NO_BREAK_SPACE[0])).to_bitmask()
}

/// How many bytes come before the first special one.
fn plain_length(text: &[u8]) -> usize {
    let (blocks, rest) = text.as_chunks();
    for (index, block) in blocks.iter().enumerate() {
        if let found @ 1.. = specials(block) {
            return BLOCK * index + found.trailing_zeros() as usize;
        }
    }
    let mut padded = [0; BLOCK];
    padded[..rest.len()].copy_from_slice(rest);
    BLOCK * blocks.len() + specials(&padded).trailing_zeros() as usize
}

fn strip_controls(mut rest: &[u8], out: &mut Vec<u8>) {
    loop {
        let (plain, special) = rest.split_at(plain_length(rest));
        out.extend_from_slice(plain);
        rest = match special {
            [] => return,
            [ESCAPE, sequence @ ..] => after_escape(sequence),
            // `gh` writes the escape character out as `^[`.
            [b'^', b'[', b'[', b'0'..=b'9' | b'm' | b'K' | b'?', ..] => after_escape(&special[2..]),
            text if text.starts_with(NO_BREAK_SPACE) => {
                out.push(b' ');
                &text[NO_BREAK_SPACE.len()..]
            }
            [..b' ', after @ ..] => after,
            [byte, after @ ..] => {
                out.push(*byte);
                after
            }
        };
    }
}

fn after_escape(sequence: &[u8]) -> &[u8] {
    let length = match sequence {
        [b'[', rest @ ..] => 2 + rest.iter().take_while(|byte| (0x20..0x40).contains(*byte)).count(),
        [b']', rest @ ..] => 1 + rest.iter().take_while(|&&byte| byte != 0x07 && byte != ESCAPE).count(),
        [b'(' | b')', ..] => 2,
        _ => 1,
    };
    sequence.get(length..).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(raw: &str) -> String {
        String::from_utf8_lossy(&visible(split_stamp(raw.as_bytes()).1)).into_owned()
    }

    #[test]
    fn each_cis_timestamp_is_removed() {
        assert_eq!(shown("\u{feff}2025-02-19T21:52:53.1234567Z   text\r"), "  text");
        assert_eq!(shown("2025-02-19T21:52:53.123456Z 01E text"), "text");
        assert_eq!(shown("[2025-02-19T21:52:53.123Z] text"), "text");
        assert_eq!(shown("2025-02-19T21:52:53+01:00 text"), "2025-02-19T21:52:53+01:00 text");
    }

    #[test]
    fn colour_links_and_nuls_are_removed() {
        assert_eq!(shown("\x1b[1;31merror\x1b(B\x1b[m: ^[[1mx^[[0m\0"), "error: x");
        assert_eq!(shown("\x1b]8;;https://example.com\x1b\\link\x1b]8;;\x07"), "link");
        assert_eq!(shown("grep '^[[:alpha:]]' ^^^"), "grep '^[[:alpha:]]' ^^^");
    }

    #[test]
    fn a_no_break_space_is_a_space() {
        assert_eq!(shown("no\u{a0}such file: «é»\u{a0}"), "no such file: «é»");
        assert_eq!(shown("2025-02-19T21:52:53.1234567Z\u{a0}text"), "text");
    }

    #[test]
    fn a_progress_bar_leaves_its_last_drawing() {
        assert_eq!(shown("10%\r50%\rerror: cut\r\x1b[0K\r"), "error: cut");
        assert_eq!(shown("a.c:1: error: no type\rDownloading 45%"), "a.c:1: error: no type");
        assert_eq!(shown("10%\r50%"), "50%");
    }
}
