//! Makes a problem's title: its subject and its fault, in one short line. Nothing here feeds a fingerprint.

mod clauses;
mod names;
mod test_name;
pub mod wording;

use crate::model::{Location, Masked, TestId, clipped};
use crate::patterns::Paths;

pub const CHARS: usize = 100;
/// A test's name keeps this much, however long its message.
const NAME_CHARS: usize = 38;
/// More of a message than this is data.
const READ_CHARS: usize = 2000;

/// What is known of a problem that is no test.
#[derive(Default)]
pub struct Parts<'a> {
    /// The tool's own words.
    pub said: &'a str,
    /// The catalogue's sentence for this kind of fault.
    pub summary: Option<&'a str>,
    /// These stand in for a subject that the words lack.
    pub location: Option<&'a Location>,
    pub host: Option<&'a str>,
}

/// The title for a sentence that has its subject and fault already.
pub fn of_sentence(sentence: &str) -> String {
    fit(&tidy(sentence, &Paths::default()), CHARS)
}

/// The tool's own words, after the catalogue's sentence where that adds to them and there is room.
pub fn of(parts: &Parts, paths: &Paths) -> String {
    let said = tidy(parts.said, paths);
    let summary = parts.summary.map(|summary| tidy(summary, paths));
    let text = match &summary {
        Some(summary) if wording::adds_nothing(&said, summary) => summary,
        _ => &said,
    };
    let host = parts.host.map(|host| (host, format!(" ({})", clipped(host, NAME_CHARS))));
    let mut title = fit(text, CHARS);
    if let Some((host, mention)) = host.filter(|(host, _)| !title.to_ascii_lowercase().contains(host)) {
        title = fit(text, CHARS - length(&mention));
        title += if title.contains(host) { "" } else { &mention };
    }
    let summary = summary.as_deref().filter(|summary| !wording::is_implied(summary, &title));
    let led = summary.map(|summary| format!("{}: {title}", names::shortened(summary, names::Cut::Deep)));
    let title = led.filter(|led| length(led) <= CHARS).unwrap_or(title);
    let placed = parts.location.filter(|_| !wording::has_subject(&title)).map(|place| in_file(&title, place));
    placed.filter(|placed| length(placed) <= CHARS).unwrap_or(title)
}

/// A linter's rule stays at the end.
pub fn in_file(said: &str, place: &Location) -> String {
    let end = said.rfind(" [").filter(|_| said.ends_with(']')).unwrap_or(said.len());
    format!("{} ({}){}", said[..end].trim_end_matches('.'), place.path.file_name(), &said[end..])
}

/// For where the place is shown beside the title.
pub fn without_file(title: &str, place: &Location) -> String {
    title.replacen(&format!(" ({})", place.path.file_name()), "", 1)
}

/// The test's name, and then how it failed. The name gives way first.
pub fn of_test(test: &TestId, said: &str, paths: &Paths) -> String {
    let said = tidy(said, paths);
    with_name(test, |room| if said.is_empty() { " failed".to_owned() } else { format!(": {}", fit(&said, room - 2)) })
}

pub fn of_comparison(test: &TestId, expected: &str, actual: &str) -> String {
    with_values(test, [": expected ", ", got "], [expected, actual])
}

pub fn of_difference(test: &TestId, sides: [&str; 2]) -> String {
    with_values(test, [": ", " differs from "], sides)
}

fn with_values(test: &TestId, [opening, joint]: [&str; 2], values: [&str; 2]) -> String {
    let [one, other] = values.map(Masked::from);
    with_name(test, |room| {
        let [one, other] = names::contrasted([&one, &other], room - opening.len() - joint.len());
        format!("{opening}{one}{joint}{other}")
    })
}

/// A test's title, parted after the name.
pub fn split_at_name<'a>(title: &'a str, test: &TestId) -> Option<(&'a str, &'a str)> {
    let whole = title.strip_prefix(test.short()).filter(|rest| rest.starts_with([':', ' ']));
    let end = whole.map(|_| test.short().len()).or_else(|| title.find(": "));
    Some(title.split_at(end.or_else(|| title.strip_suffix(" failed").map(str::len))?))
}

fn with_name(test: &TestId, rest_within: impl Fn(usize) -> String) -> String {
    let rest = rest_within(CHARS - length(&test_name::within(test, NAME_CHARS)));
    test_name::within(test, CHARS - length(&rest)) + &rest
}

/// Without what no title needs, however much room there is.
fn tidy(text: &str, paths: &Paths) -> String {
    let mut words: Vec<&str> = text.split_whitespace().filter(|word| !["│", "╷", "╵", "[*]"].contains(word)).collect();
    // Wrappers repeat a status, and javac the word "symbol:".
    words.dedup_by(|word, before| {
        word == before && (word.ends_with(':') || word.len() == 3 && word.parse::<u16>().is_ok_and(|it| it >= 400))
    });
    // Lines may show a secret once they are joined, and a cut would hide it from later masking.
    let text = Masked::from(clipped(&words.join(" "), READ_CHARS));
    clauses::essential(&names::plain(wording::without_labels(&text), paths))
}

/// Names are shortened before any word is left out.
fn fit(text: &str, room: usize) -> String {
    let mut text = text.to_owned();
    for cut in [names::Cut::Light, names::Cut::Deep, names::Cut::Asides] {
        if length(&text) <= room {
            return text;
        }
        text = names::shortened(&text, cut);
    }
    clauses::within(&text, room)
}

fn length(text: &str) -> usize {
    text.chars().count()
}

#[cfg(test)]
mod tests;
