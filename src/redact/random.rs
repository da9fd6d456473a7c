//! Random strings that no rule knows: the token of an unlisted service, or a key quoted in an error.

use super::Span;
use super::value::{has_digit, is_hex, is_listed, is_path, is_random, long_runs};

const MIN_LENGTH: usize = 24;
/// With no word about secrets near it, a shorter string is more likely an id.
const MIN_UNANNOUNCED_LENGTH: usize = 30;
/// How many bytes before a string may say what it is.
const CONTEXT_BYTES: usize = 60;
const SECRET_WORDS: [&str; 11] =
    ["token", "secret", "passw", "credential", "key", "auth", "login", "bearer", "cookie", "akia", "signature"];
/// What a shell says of a secret that was put into a script without quotes.
const MISTAKEN_FOR_CODE: [&str; 4] =
    [": command not found", ": not found", ": not a valid identifier", " is not recognized as"];
/// The last word before a string that is not secret.
const PUBLIC_LABELS: &str = "sha sha1 sha256 sha384 sha512 md5 h1 hash digest checksum integrity fingerprint etag id \
    req request trace msg call toolu chatcmpl resp run cus pi pk nonce commit rsa ed25519 nistp256 public pubkey";

pub fn find(line: &str) -> impl Iterator<Item = Span> {
    labelled(line).chain(dotted(line))
}

/// Three random parts joined by dots, as in a Discord bot's token or a signed cookie.
fn dotted(line: &str) -> impl Iterator<Item = Span> {
    let is_part = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.');
    long_runs(line, 2 * MIN_LENGTH, is_part).filter(move |run| {
        let parts: Vec<&str> = line[run.clone()].trim_end_matches('.').splitn(4, '.').collect();
        matches!(parts[..], [first, _, last] if first.len().min(last.len()) >= 20 && is_random(last) && is_random(&line[run.clone()]))
    })
}

fn labelled(line: &str) -> impl Iterator<Item = Span> {
    let is_part = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'+' | b'/');
    long_runs(line, MIN_LENGTH, is_part).filter_map(move |run| {
        let (before, word, after) = (&line[..run.start], &line[run.clone()], &line[run.end..]);
        let is_file = after.strip_prefix('.').is_some_and(|rest| rest.starts_with(char::is_alphabetic));
        if is_file
            || word.starts_with("__")
            || word.starts_with("//")
            || before.ends_with(['.', '\\', '%', '@', '?', '$'])
            || word.starts_with("_Z")
            || word.starts_with("_R")
            || is_path(word)
        {
            return None;
        }
        let body = word.rsplit(['_', '-']).next().filter(|body| body.len() >= MIN_LENGTH).unwrap_or(word);
        if !has_digit(body) || is_hex(body) || !is_random(body) || word.matches('/').count() * 10 > word.len() {
            return None;
        }
        let context = before[before.floor_char_boundary(before.len().saturating_sub(CONTEXT_BYTES))..].to_lowercase();
        let label =
            context.rsplit(|c: char| !c.is_ascii_alphanumeric()).find(|label| label.contains(char::is_alphabetic));
        let own_label = word.split(['_', '-']).next();
        if label.into_iter().chain(own_label).any(|label| is_listed(PUBLIC_LABELS, label)) {
            return None;
        }
        let prefix = &word[..word.len() - body.len()];
        let is_issued = (3..=20).contains(&prefix.len()) && !prefix.contains('/') && !body.contains(['/', '+']);
        let is_announced = SECRET_WORDS.iter().any(|word| context.contains(word))
            || MISTAKEN_FOR_CODE.iter().any(|words| after.trim_start_matches(['=', '\'']).starts_with(words));
        let padding = after.bytes().take(2).take_while(|&byte| byte == b'=').count();
        let start = if prefix.contains(char::is_uppercase) { run.start } else { run.start + prefix.len() };
        (is_announced || is_issued && body.len() >= MIN_UNANNOUNCED_LENGTH).then_some(start..run.end + padding)
    })
}
