//! Base64 that hides a secret.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::Span;
use super::value::{is_base64, is_password_like, long_runs, padded};

const MIN_LENGTH: usize = 16;

/// Each run that decodes to `user:password`, or to a text in which `holds_secret` finds one.
pub fn find(line: &str, holds_secret: impl Fn(&str) -> bool) -> impl Iterator<Item = Span> {
    long_runs(line, MIN_LENGTH, is_base64).map(|run| padded(line, run)).filter(move |run| {
        let decoded = run.len().is_multiple_of(4).then(|| BASE64_STANDARD.decode(&line[run.clone()]).ok()).flatten();
        let text = decoded.and_then(|bytes| String::from_utf8(bytes).ok());
        text.is_some_and(|text| is_login(text.trim_end()) || holds_secret(&text))
    })
}

fn is_login(text: &str) -> bool {
    text.split_once(':').is_some_and(|(user, password)| {
        let is_user = user.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-.@".contains(&byte));
        is_user
            && user.starts_with(char::is_alphabetic)
            && !password.contains([':', '/', '\\'])
            && is_password_like(password)
    })
}
