//! A token that a narrow terminal has broken over several lines.

use super::Span;
use super::rules::RULES;
use super::value::{has_digit, is_generated, is_random};

/// Each piece, with the index of its line.
pub fn find(lines: &[&str]) -> Vec<(usize, Span)> {
    let mut found: Vec<(usize, Span)> = Vec::new();
    for (index, pair) in lines.windows(2).enumerate() {
        let Some(piece) = continuation(pair[1]) else { continue };
        if found.last().is_some_and(|(last, span)| *last == index && span.end == pair[0].len()) {
            found.push((index + 1, piece));
        } else if let Some(start) = token_start(pair[0], &pair[1][piece.clone()]) {
            found.extend([(index, start..pair[0].len()), (index + 1, piece)]);
        }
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
