//! The rows of a private key, behind whatever a tool prints before each line.

use super::value::{has_digit, is_base64, is_hex, is_random, long_runs, padded};
use super::{Span, shifted};

/// As PEM, OpenSSH and `base64` write them.
const ROW_WIDTHS: [usize; 3] = [64, 70, 76];
const MIN_ROW_IN_BLOCK: usize = 16;
/// A key's headers, or another process's output, may stand among its rows.
const MAX_OTHER_LINES: usize = 5;
const PUTTY: &str = "Private-Lines: ";
const KINDS: [&str; 3] = ["PRIVATE KEY", "Static key", "SECRET KEY"];
/// A SHA-384 in base64 is as long as a row, and so are some ids.
const PUBLIC_WORDS: [&str; 6] = ["sha384", "integrity", "hash", "digest", "checksum", "-id"];

/// Each part of a key, with the index of its line. The key's first and last lines may be missing.
pub fn find(lines: &[&str]) -> Vec<(usize, Span)> {
    let mut found: Vec<(usize, Span)> = Vec::new();
    // The last line that was part of a key whose opening was seen and whose end was not.
    let mut open: Option<usize> = None;
    for (index, line) in lines.iter().enumerate() {
        open = open.filter(|last| index - last <= MAX_OTHER_LINES);
        // Nearly every line is spared the search for markers.
        let may_have_marker = line.contains("----") || line.contains("-Lines: ");
        let (opening, closing) = if may_have_marker { (opening(line), marker(line, "END ")) } else { (None, None) };
        let follows_row = found.last().is_some_and(|(last, _)| last + 1 == index);
        let start = opening.unwrap_or(0);
        let end = closing.as_ref().map(|closing| closing.start).filter(|end| *end >= start);
        let body = &line[start..end.unwrap_or(line.len())];
        let is_inside = open.is_some() || opening.is_some() || closing.is_some();
        let mut rows: Vec<Span> = if is_inside { rows_in_block(body).collect() } else { full_rows(body).collect() };
        if let (Some(_), Some(first)) = (opening.or(end), rows.first()) {
            // The whole key is on this line, with spaces or escapes for its line breaks.
            let last = if end.is_some() { body.len() } else { rows[rows.len() - 1].end };
            rows = std::iter::once(first.start..last).collect();
        } else if rows.is_empty() && opening.or(end).is_none() {
            let is_last = || lines.get(index + 1).is_some_and(|next| marker(next, "END ").is_some());
            rows.extend((follows_row || open.is_some() || is_last()).then(|| short_row(body, is_last())).flatten());
        }
        if opening.is_some() || open.is_some() && !rows.is_empty() {
            open = Some(index);
        }
        open = open.filter(|_| end.is_none());
        found.extend(rows.into_iter().map(|row| (index, shifted(row, start))));
    }
    found
}

/// Where the key starts, on the line that announces it.
fn opening(line: &str) -> Option<usize> {
    marker(line, "BEGIN ").map(|marker| marker.end).or_else(|| line.contains(PUTTY).then_some(line.len()))
}

/// A marker such as `-----END RSA PRIVATE KEY-----`.
fn marker(line: &str, verb: &str) -> Option<Span> {
    long_runs(line, 4, |byte| byte == b'-').find_map(|dashes| {
        let title = line[dashes.end..].trim_start().strip_prefix(verb)?;
        let length = title.find('-').unwrap_or(title.len());
        KINDS.iter().any(|kind| title[..length].contains(kind)).then(|| dashes.start..line.len() - title.len() + length)
    })
}

/// Zero bytes, which OpenSSH keys are full of, are runs of `A`.
fn is_encoded(row: &str) -> bool {
    is_random(row) || row.contains("AAAA") && row.contains(char::is_lowercase)
}

fn rows_in_block(line: &str) -> impl Iterator<Item = Span> {
    let runs = long_runs(line, MIN_ROW_IN_BLOCK, is_base64);
    let is_row = |run: &Span| {
        let row = &line[run.clone()];
        is_encoded(row) || ROW_WIDTHS.contains(&row.len()) && !is_hex(row) || row.len() == 32 && is_hex(row)
    };
    runs.filter(is_row).map(|run| padded(line, run))
}

/// With no marker in sight, only its width and its look tell a row.
fn full_rows(line: &str) -> impl Iterator<Item = Span> {
    long_runs(line, ROW_WIDTHS[0] - 2, is_base64).map(|run| padded(line, run)).filter(|run| {
        let (before, row) = (&line[..run.start], &line[run.clone()]);
        let has_width = |row: &str| ROW_WIDTHS.contains(&row.len());
        let label = || before[before.floor_char_boundary(before.len().saturating_sub(40))..].to_lowercase();
        (has_width(row) || row.strip_prefix('+').is_some_and(has_width))
            && is_encoded(row)
            && !before.ends_with(['.', '_', '!'])
            && !PUBLIC_WORDS.iter().any(|word| label().contains(word))
    })
}

/// A key's last row, which may be as short as a word.
fn short_row(line: &str, is_before_end: bool) -> Option<Span> {
    let line = line.trim_end_matches([' ', '\r', '"', '\'', ',', '+', '\\']).trim_end_matches("\\n");
    let data = line.trim_end_matches('=');
    let start = data.len() - data.bytes().rev().take_while(|&byte| is_base64(byte)).count();
    let row = &line[start..];
    let has_inner_capital = row.bytes().skip(1).any(|byte| byte.is_ascii_uppercase());
    let is_padded = data.len() < line.len() && row.len().is_multiple_of(4);
    let is_row = is_padded || is_random(row) || is_before_end && (has_inner_capital || has_digit(row));
    (is_row && data.len() - start >= 2 && row.len() >= 4).then_some(start..line.len())
}
