//! Whether two messages with one fingerprint say the same. A fingerprint leaves out numbers, folders and diffs, but
//! `503 == 200` and `0 == 1000` are different failures.

use super::mask::{self, Address};
use crate::model::Fingerprint;
use crate::patterns::words::{AFTER_SERIAL, BEFORE_SERIAL, EQUALITIES, INEQUALITIES};

pub const MESSAGE_CHARS: usize = 400;
/// A number that has had this many values is a measurement.
const VALUES_OF_A_MEASUREMENT: usize = 3;
/// A number with this many digits is a time or an id.
const DIGITS_OF_AN_ID: usize = 10;
/// By what factor a duration or a size may differ, and any other measurement.
const DURATION_FACTOR: f64 = 4.0;
const MEASUREMENT_FACTOR: f64 = 1.5;
/// Opens the checksum of what a long message leaves out.
const CHECKSUM: &str = "… (#";

#[derive(Debug, PartialEq)]
enum Value<'a> {
    Exact(&'a str),
    /// With the factor by which it may differ.
    Measured(f64, f64),
}

/// Whether `message` is like those that `earlier` failures had.
pub fn is_like<'a>(message: &str, earlier: impl IntoIterator<Item = &'a str>) -> bool {
    let (wording, ours) = (form(message), values(message));
    let earlier = earlier.into_iter().filter(|theirs| *theirs == message || form(theirs) == wording);
    let earlier: Vec<Vec<Value>> = earlier.map(values).filter(|theirs| theirs.len() == ours.len()).collect();
    let is_usual = |(index, value): (usize, &Value)| value.is_among(earlier.iter().map(|theirs| &theirs[index]));
    !earlier.is_empty() && ours.iter().enumerate().all(is_usual)
}

/// Whether another failure could have this fingerprint and yet another message. `signature` is what it was made from.
pub fn may_differ(message: &str, signature: &str) -> bool {
    !values(message).is_empty() || form(message) != mask::words(signature, &[], Address::HostAndFile).join(" ")
}

/// The words of a line that are the same on every run, with the folders of its paths.
pub fn form(text: &str) -> String {
    if let Some((_, checksum)) = text.rsplit_once(CHECKSUM) {
        return checksum.to_owned();
    }
    let mut words = mask::words(text, &[], Address::HostAndFile);
    let text = text.to_lowercase().replace('\\', "/");
    for path in pieces(&text).filter(|piece| piece.contains('/') && !piece.contains("://")) {
        let mut folders: Vec<&str> = path.split("::").next().unwrap_or(path).split('/').collect();
        folders.pop();
        if folders.iter().any(|folder| folder.contains("tmp") || folder.ends_with("temp") || *folder == "t") {
            continue;
        }
        let is_absolute = folders.first().is_some_and(|first| first.is_empty() || first.ends_with([':', '~']));
        let telling = folders.iter().rev().take(if is_absolute { 1 } else { usize::MAX });
        words.extend(telling.map(|folder| mask::stable_parts(folder, &[])).filter(|folder| !folder.is_empty()));
    }
    words.join(" ")
}

/// A message with the further lines that tell it from others, such as its diff. What does not fit leaves a checksum.
pub fn message<'a>(opening: &str, further: impl IntoIterator<Item = &'a str>) -> String {
    const CHECKSUM_DIGITS: usize = 6;
    let mut whole = opening.to_owned();
    for line in further.into_iter().map(str::trim) {
        if !whole.contains(line) {
            whole = whole + " " + line;
        }
    }
    if whole.chars().count() <= MESSAGE_CHARS {
        return whole;
    }
    let room = MESSAGE_CHARS - CHECKSUM.chars().count() - CHECKSUM_DIGITS - 1;
    let end = whole.char_indices().nth(room).map_or(whole.len(), |(at, _)| at);
    let shown = whole[..end].trim_end();
    let exact: Vec<Value> = values(&whole).into_iter().filter(|value| matches!(value, Value::Exact(_))).collect();
    let checksum = Fingerprint::of(&format!("{}{exact:?}", form(&whole)));
    format!("{shown}{CHECKSUM}{checksum:.CHECKSUM_DIGITS$})")
}

fn pieces(text: &str) -> impl Iterator<Item = &str> {
    let pieces = text.split(|c: char| c.is_whitespace() || ",;()[]{}<>=%'\"`@^".contains(c));
    pieces.map(|piece| piece.trim_end_matches(['.', ':'])).filter(|piece| !piece.is_empty())
}

/// The numbers and versions that stand alone in a message, less those that plainly differ on every run.
fn values<'a>(message: &'a str) -> Vec<Value<'a>> {
    if let Some((_, checksum)) = message.rsplit_once(CHECKSUM) {
        return vec![Value::Exact(checksum)];
    }
    // A runner's own timing of a test.
    let is_timing = |end: &str| end.strip_suffix("s)").is_some_and(|time| time.starts_with(char::is_numeric));
    let message = message.rsplit_once('(').filter(|(_, end)| is_timing(end)).map_or(message, |(start, _)| start);
    let (has_bound, words) = (INEQUALITIES.is_in(message), pieces(message).collect::<Vec<_>>());
    let is_equation = !has_bound && EQUALITIES.is_in(message);
    let value = |(index, &word): (usize, &&'a str)| {
        if is_equation && is_literal(word, message) {
            return Some(Value::Exact(word));
        }
        let lower = |index: Option<usize>| Some(words.get(index?)?.to_ascii_lowercase());
        let (before, after) =
            (lower(index.checked_sub(1)).unwrap_or_default(), lower(Some(index + 1)).unwrap_or_default());
        let digits = word.trim_end_matches(char::is_alphabetic);
        let number = digits.parse::<f64>().ok().filter(|_| !BEFORE_SERIAL.has(&before) && !AFTER_SERIAL.has(&after));
        let unit = if digits == word { after } else { word[digits.len()..].to_ascii_lowercase() };
        match (number, scale_of(&unit)) {
            (Some(number), Some(scale)) => Some(Value::Measured(number * scale, DURATION_FACTOR)),
            (Some(_), _) if digits != word || word.split('.').next()?.len() >= DIGITS_OF_AN_ID => None,
            (Some(number), _) if has_bound && word.contains('.') => Some(Value::Measured(number, MEASUREMENT_FACTOR)),
            (Some(_), _) => Some(Value::Exact(word)),
            (None, _) => is_version(word).then_some(Value::Exact(word)),
        }
    };
    words.iter().enumerate().filter_map(value).collect()
}

/// Whether a word that starts with a digit was written into a test, though it has the form of a measurement or an id.
fn is_literal(word: &str, message: &str) -> bool {
    const DIGITS_OF_AN_ADDRESS: usize = 8;
    let is_quoted = ['\'', '"'].iter().any(|mark| message.contains(&format!("{mark}{word}{mark}")));
    let is_flag = word.strip_prefix("0x").is_some_and(|digits| digits.len() < DIGITS_OF_AN_ADDRESS);
    let is_day = word.len() == "2000-01-01".len() && word.parse::<jiff::civil::Date>().is_ok();
    // A time of day, a port and a hash differ on every run.
    let varies = word.contains(':') || !word.contains('.') && mask::is_id(word);
    word.starts_with(|first: char| first.is_ascii_digit()) && (is_flag || is_day || is_quoted && !varies)
}

/// In seconds or in bytes.
fn scale_of(unit: &str) -> Option<f64> {
    Some(match unit.strip_suffix('s').filter(|_| unit.len() > 2).unwrap_or(unit) {
        "ms" | "millisecond" => 1e-3,
        "s" | "sec" | "second" => 1.0,
        "min" | "minute" => 60.0,
        "kb" | "kib" => 1e3,
        "mb" | "mib" => 1e6,
        "gb" | "gib" => 1e9,
        _ => return None,
    })
}

/// With four numbers it may be an address.
fn is_version(word: &str) -> bool {
    let parts: Vec<&str> = word.trim_start_matches('v').split('.').collect();
    parts.len() == 3 && parts.iter().all(|part| part.parse::<u16>().is_ok())
}

impl Value<'_> {
    fn number(&self) -> Option<f64> {
        match *self {
            Self::Exact(text) => text.parse().ok(),
            Self::Measured(number, _) => Some(number),
        }
    }

    fn is_among<'s>(&self, seen: impl Iterator<Item = &'s Value<'s>>) -> bool {
        let mut distinct: Vec<&Value> = Vec::new();
        for value in seen {
            distinct.extend(Some(value).filter(|value| !distinct.contains(value)));
        }
        let factor = match *self {
            _ if distinct.len() >= VALUES_OF_A_MEASUREMENT => DURATION_FACTOR,
            Self::Measured(_, factor) => factor,
            Self::Exact(_) => 1.0,
        };
        let is_near = |theirs: &&Value| match self.number().zip(theirs.number()) {
            Some((a, b)) if factor > 1.0 && a * b > 0.0 => (a / b).max(b / a) <= factor,
            _ => *theirs == self,
        };
        distinct.iter().any(is_near)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_measurement_may_differ_within_reason_but_a_value_may_not() {
        for (now, earlier, is_alike) in [
            ("assert 503 == 200", &["assert 503 == 200"][..], true),
            ("assert 404 == 200", &["assert 503 == 200", "assert 502 == 200"], false),
            ("assert 26.0 == 33.0", &["assert 27.0 == 33.0"], false),
            ("assert 1.61 < 1.5", &["assert 1.53 < 1.5"], true),
            ("assert 0.02 > 0.8", &["assert 0.79 > 0.8"], false),
            ("no reply after 5012 ms from 127.0.0.1:41234", &["no reply after 5003 ms from 127.0.0.1:39001"], true),
            ("sealing took 1.2s", &["sealing took 900ms"], true),
            ("sealing took 80 seconds", &["sealing took 900 ms"], false),
            ("jar seals (3 ms)", &["jar seals (140 ms)"], true),
            ("got 94 of 100", &["got 97 of 100", "got 98 of 100", "got 99 of 100"], true),
            ("got 2 of 100", &["got 97 of 100", "got 98 of 100", "got 99 of 100"], false),
            ("got 94 of 200", &["got 97 of 100", "got 98 of 100", "got 99 of 100"], false),
            ("no reply on port 41234, line 12", &["no reply on port 39001, line 9"], true),
            ("line 4: 2101 Killed ./pack", &["line 4: 1877 Killed ./pack"], true),
            ("coverage is 12%, below 90%", &["coverage is 89%, below 90%"], false),
            ("no version of lid==3.0.1", &["no version of lid==2.4.0"], false),
            ("cannot open shop/menu.json", &["cannot open till/menu.json"], false),
            ("cannot open /tmp/x7k2q/menu.json", &["cannot open /tmp/b4mzz/menu.json"], true),
            ("assert '2031-05-02' == '2031-05-01'", &["assert '2031-04-30' == '2031-05-01'"], false),
            ("expected 0x1f, got 0x10", &["expected 0x1f, got 0x1e"], false),
            ("assert '10.0.0.9' == '10.0.0.1'", &["assert '10.0.0.2' == '10.0.0.1'"], false),
            ("assert '9s' == '4s'", &["assert '5s' == '4s'"], false),
            ("assert <Jar at 0x7f3a10c4d2b0> == 4", &["assert <Jar at 0x7f99e0a1b3c0> == 4"], true),
            ("expected a reply from '127.0.0.1:4123'", &["expected a reply from '127.0.0.1:3900'"], true),
            ("it is locked", &[], false),
        ] {
            assert_eq!(is_like(now, earlier.iter().copied()), is_alike, "{now}");
        }
    }

    #[test]
    fn what_a_long_message_leaves_out_still_tells_it_apart() {
        let with = |last| message(&"a long report ".repeat(40), [last]);
        assert!(with("+ pears").chars().count() <= MESSAGE_CHARS);
        assert!(is_like(&with("+ pears"), [&*with("+ pears")]));
        assert!(!is_like(&with("+ pears"), [&*with("+ plums")]));
        assert!(!is_like(&with("+ 12"), [&*with("+ 13")]));
    }
}
