//! A token that a narrow terminal has broken over several lines.

use super::Span;
use super::rules::RULES;
use super::value::{has_digit, is_generated, is_random};

/// Each piece, with the index of its line.
pub fn find(lines: &[&str]) -> Vec<(usize, Span)> {
    let (mut found, mut index) = (Vec::new(), 0);
    while let [line, later @ ..] = &lines[index..] {
        // Only a piece that fills its line can be followed by another.
        let mut is_open = true;
        let pieces = later.iter().map_while(|next| {
            let piece = continuation(next).filter(|_| is_open)?;
            is_open = piece.end == next.len();
            Some((piece.clone(), &next[piece]))
        });
        let (spans, pieces): (Vec<Span>, Vec<&str>) = pieces.unzip();
        if let Some(start) = (!pieces.is_empty()).then(|| token_start(line, &pieces.concat())).flatten() {
            found.push((index, start..line.len()));
            found.extend((index + 1..).zip(spans));
        }
        index += pieces.len().max(1);
    }
    found
}

fn in_token(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_-.".contains(byte)
}

/// The start of the line, if it could be more of a token and not a word.
fn continuation(line: &str) -> Option<Span> {
    let start = line.len() - line.trim_ascii_start().len();
    let piece = line[start..][..line.bytes().skip(start).take_while(in_token).count()].trim_end_matches('.');
    let is_short_end = || {
        let has_both_cases = piece.contains(char::is_uppercase) && piece.contains(char::is_lowercase);
        start + piece.len() == line.len() && has_both_cases && !piece.contains(['_', '-', '.'])
    };
    let is_more = has_digit(piece) && (is_generated(piece) || is_short_end()) || piece.len() >= 10 && is_random(piece);
    is_more.then_some(start..start + piece.len())
}

/// Where in the line a token starts that goes on into `rest`.
fn token_start(line: &str, rest: &str) -> Option<usize> {
    let start = line.len() - line.bytes().rev().take_while(in_token).count();
    let joint = line.len() - start;
    let tokens = RULES.find(&format!("{}{rest}", &line[start..]));
    tokens.into_iter().find(|token| token.start < joint && joint < token.end).map(|token| start + token.start)
}
