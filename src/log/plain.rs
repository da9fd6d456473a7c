//! A short cut through `clean` for the usual line: at most GitHub's timestamp, and text with at most colour in it.

use wide::{i8x16, u8x16};

use super::clean::{self, BLOCK, ESCAPE};
use super::split::LINE_BYTES;

/// Whole blocks are written, so the room must be this much greater than the text.
pub const SLACK: usize = BLOCK;
const STAMP_BYTES: usize = "2025-02-19T21:52:53.1234567Z ".len();

pub struct Copied {
    /// Without the line break.
    pub read: usize,
    pub written: usize,
    pub is_stamped: bool,
}

/// Writes the visible text of the first of `lines`. `None` if it is not a usual one, or is at the very end.
#[inline]
pub fn copy_line(lines: &[u8], out: &mut [u8]) -> Option<Copied> {
    let is_stamped = starts_with_stamp(lines);
    let (mut rest, mut written) = (if is_stamped { &lines[STAMP_BYTES..] } else { lines }, 0);
    loop {
        let block = rest.first_chunk()?;
        out.get_mut(written..written + BLOCK)?.copy_from_slice(block);
        let unusual = unusual(block);
        if unusual == 0 {
            (rest, written) = (&rest[BLOCK..], written + BLOCK);
            continue;
        }
        let plain = unusual.trailing_zeros() as usize % BLOCK;
        if block[plain] == b'\n' {
            (rest, written) = (&rest[plain..], written + plain);
            break;
        }
        let specials = clean::specials(block);
        if specials == 0 {
            (rest, written) = (&rest[BLOCK..], written + BLOCK);
            continue;
        }
        let plain = specials.trailing_zeros() as usize;
        (rest, written) = (&rest[plain..], written + plain);
        rest = match rest {
            [b'\n', ..] => break,
            [b'\r', b'\n', ..] => &rest[1..],
            [ESCAPE, b'[', codes @ ..] => {
                let length = codes.iter().position(|byte| !(b'0'..b'@').contains(byte))?;
                codes[length].is_ascii_alphabetic().then(|| &codes[length + 1..])?
            }
            _ => return None,
        };
    }
    let read = lines.len() - rest.len();
    let is_usual = read <= LINE_BYTES && (is_stamped || clean::split_stamp(&lines[..read]).1.len() == read);
    is_usual.then(|| Copied { read, written: out[..written].trim_ascii_end().len(), is_stamped })
}

/// A bit for each special byte, and for each tab and byte past ASCII too, which takes half as long to work out.
#[inline]
fn unusual(block: &[u8; BLOCK]) -> u32 {
    let bytes = i8x16::from(block.map(u8::cast_signed));
    (i8x16::splat(b' '.cast_signed()).simd_gt(bytes) | bytes.simd_eq(i8x16::splat(b'^'.cast_signed()))).to_bitmask()
}

/// GitLab's stream number, which starts with a zero, may follow the same form.
#[inline]
fn starts_with_stamp(line: &[u8]) -> bool {
    let is_between = |block: &[u8; BLOCK], least: &[u8; BLOCK], most: &[u8; BLOCK]| {
        let bytes = u8x16::from(*block);
        bytes.max(u8x16::from(*least)).min(u8x16::from(*most)).simd_eq(bytes)
    };
    let Some(([date, time], _)) = line.as_chunks().0.split_first_chunk() else { return false };
    let is_date = is_between(date, b"0000-00-00T00:00", b"9999-99-99T99:99");
    let is_time = is_between(time, b":00.0000000Z \0\0\0", b":99.9999999Z \xff\xff\xff");
    (is_date & is_time).all() && line[STAMP_BYTES] != b'0'
}
