//! Values that stand alone after a line which only hints at them: a sentence, the heading of a list, or a bare name.

use super::assignment::is_secret;
use super::value::{is_listed, is_unmistakable, shared_lead};
use super::{Span, span_in};

/// How many blank lines, rules and earlier items may stand between the hint and a value.
const MOST_BETWEEN: usize = 20;
/// Of a long sentence, only the end is about what follows.
const MOST_WORDS: usize = 16;
const HINTS: &str = "password passphrase passcode token secret credential";
/// These are a hint only with the word before them, as in "API keys".
const VAGUE_HINTS: &str = "key";

/// Each value, with the index of its line.
pub fn find(lines: &[&str]) -> Vec<(usize, Span)> {
    let mut found = Vec::new();
    for (index, line) in lines.iter().enumerate().filter(|(_, line)| may_announce(line)) {
        let below = lines.iter().enumerate().skip(index + 1).take(MOST_BETWEEN);
        let texts = below.map(|(at, text)| (at, without_lead(text, line)));
        let texts = texts.filter(|(_, text)| text.contains(char::is_alphabetic)).enumerate();
        let values = texts.map_while(|(place, (at, text))| Some((at, item(text).or((place == 0).then_some(text))?)));
        let secrets =
            values.filter(|(_, value)| is_unmistakable(value) && !value.contains(' ') && announces(line, value));
        found.extend(secrets.map(|(at, value)| (at, span_in(lines[at], value))));
    }
    found
}

/// It ends with a colon, or with the name of a variable.
fn may_announce(line: &str) -> bool {
    let mut ending = line.trim_ascii_end().bytes().rev().peekable();
    ending.peek() == Some(&b':') || ending.take_while(|&byte| byte.is_ascii_uppercase() || byte == b'_').count() >= 5
}

fn announces(line: &str, value: &str) -> bool {
    let Some(sentence) = line.trim_end().strip_suffix(':') else {
        return line.split_whitespace().next_back().is_some_and(|name| is_secret(name, value, false));
    };
    let words: Vec<&str> = sentence.split_whitespace().rev().take(MOST_WORDS).collect();
    words.iter().enumerate().any(|(at, word)| {
        let word = word.trim_end_matches([',', '.']).trim_end_matches(['s', 'S']);
        let name = match words.get(at + 1) {
            _ if is_listed(HINTS, word) => "password".to_owned(),
            Some(before) if is_listed(VAGUE_HINTS, word) => format!("{before}_{word}"),
            _ => return false,
        };
        is_secret(&name, value, false)
    })
}

/// Without the words that another program has put before both lines, numbers aside.
fn without_lead<'a>(line: &'a str, above: &str) -> &'a str {
    line[shared_lead(line.bytes().chain([b' ']), above.bytes())..].trim_ascii()
}

/// The text after a bullet or a number.
fn item(text: &str) -> Option<&str> {
    let (mark, rest) = text.split_once(' ')?;
    let is_number = mark.strip_suffix(['.', ')']).is_some_and(|number| number.parse::<u8>().is_ok());
    (is_number || matches!(mark, "*" | "-" | "•")).then(|| rest.trim_start())
}
