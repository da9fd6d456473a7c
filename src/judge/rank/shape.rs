//! What a line looks like, whichever tool wrote it. Plain string code, as it runs on every start.

use super::signals::{Signal, Signals};
use crate::patterns::words::{self, *};
use crate::patterns::{Catalogue, Meaning, Meanings, Phrases, Prefixes};

/// The line's own message, without the prefixes of wrappers but with a label such as `Error:`.
pub fn message_of<'a>(line: &'a str, prefixes: &Prefixes) -> &'a str {
    let keep_label = |kept: &'a str, layer| if kept.starts_with("Error: ") { kept } else { layer };
    prefixes.layers(line).fold("", keep_label)
}

/// The signals of a text that is not a line of the log.
pub fn of_text(text: &str, catalogue: &Catalogue) -> Signals {
    let message = message_of(text, catalogue.prefixes());
    signals(text, message, catalogue.phrases().meanings(text.trim(), message))
}

/// `message` is the end of `line` that `message_of` gives.
pub fn signals(line: &str, message: &str, meanings: Meanings) -> Signals {
    let line = line.trim();
    let prefix = line[..line.len() - message.len()].to_ascii_lowercase();
    let lower = message.to_ascii_lowercase();
    let mut words = Vec::with_capacity(lower.len() / 2);
    words.extend(words::of(&lower));
    let own_label = label_of(&lower);
    let label = own_label.or_else(|| words::of(&prefix).find(|word| is_label(word))).unwrap_or_default();
    let is_exception = names_exception(message);
    let is_tagged = meanings.has(Meaning::FailedTest);
    let is_marked = is_tagged || names_failed_test(message);
    let has_place = place_in(message).is_some();
    // Python's `file:line: SomeWarning: text`, whose text may well speak of an error.
    let is_warning = has_place && message.split(' ').nth(1).is_some_and(|word| word.ends_with("Warning:"));
    let is_error =
        !is_exception && !is_warning && !is_marked && (ERROR_LABELS.has(label) || meanings.has(Meaning::Error));
    let has_reason = gives_reason(&lower, &words);
    let is_troubled = has_reason || affirmed(&words).any(|word| FAILING.has(word));
    let is_advice = !is_error && (ADVICE_PHRASES.is_in(&lower) || lower.ends_with(" at:"))
        || ADVICE_OPENINGS.opens(&lower)
        || RERUN_OPENINGS.opens(lower.strip_prefix("error: ").unwrap_or(&lower));
    let is_progress = words.first().is_some_and(|word| CHATTER.has(word)) && (!is_troubled || lower.ends_with(".."));
    let is_chatter =
        !has_place && (is_advice || is_progress || describes_option(message)) || meanings.has(Meaning::Progress);

    let mut found = Signals::default();
    found.add_if(Signal::Exception, is_exception);
    found.add_if(
        if own_label.is_some() || prefix.is_empty() { Signal::ErrorLabel } else { Signal::ErrorPrefix },
        is_error,
    );
    found.add_if(
        Signal::FailMark,
        is_marked || !found.has(Signal::ErrorLabel) && (meanings.has(Meaning::FailMark) || shouts_failure(message)),
    );
    found.add_if(Signal::Place, has_place && !is_warning);
    found.add_if(Signal::Trouble, is_troubled);
    found.add_if(Signal::Reason, has_reason);
    found.add_if(Signal::Vague, !has_place && !has_reason && !is_marked && is_vague(&lower, &words));
    found.add_if(Signal::DiffHeading, meanings.has(Meaning::Diff));
    found.add_if(
        Signal::Warning,
        WARNING_LABELS.has(label) || meanings.has(Meaning::Warning) || !is_error && lower.contains("warning: "),
    );
    found.add_if(Signal::Chatter, NOTE_LABELS.has(label) && !is_marked || is_chatter);
    found.add_if(Signal::Frame, meanings.has(Meaning::Frame) || is_frame(message, has_place));
    found.add_if(Signal::Quotation, is_quotation(message) && !(is_error && message.starts_with("# ")));
    found.add_if(Signal::Command, is_echo(message));
    found.add_if(Signal::Passing, !is_marked && meanings.has(Meaning::Passed));
    found.add_if(Signal::Wrapper, !has_place && !is_tagged && meanings.has(Meaning::Wrapper));
    found.add_if(Signal::Count, !has_place && !is_tagged && is_count(&lower, &words));
    found.add_if(Signal::Heading, !is_exception && says_little(&lower) && !is_source_path(message));
    found.add_if(Signal::Logged, is_logged(line));
    found
}

fn is_echo(message: &str) -> bool {
    matches!(message.split_once(' '), Some(("+" | "++" | "$", _))) && !message.starts_with("+  ")
}

/// Formatters such as gofmt list the files at fault and say no more.
pub fn is_source_path(message: &str) -> bool {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"/._-".contains(&byte);
    let is_extension = |end: &str| (1..=4).contains(&end.len()) && end.bytes().all(|byte| byte.is_ascii_lowercase());
    message.contains('/')
        && !message.starts_with('/')
        && message.bytes().all(is_plain)
        && message.rsplit_once('.').is_some_and(|(_, end)| is_extension(end))
}

/// A line of a usage message, which tools print after refusing their arguments.
fn describes_option(message: &str) -> bool {
    let name = message.trim_start_matches('-');
    (1..=2).contains(&(message.len() - name.len())) && name.starts_with(char::is_alphabetic) && name.contains("  ")
}

fn is_label(word: &str) -> bool {
    ERROR_LABELS.has(word) || WARNING_LABELS.has(word) || NOTE_LABELS.has(word)
}

/// The level that the line opens with, perhaps after a place or a program's name.
fn label_of(lower: &str) -> Option<&str> {
    let opening = |text| words::of(text).next().filter(|word| is_label(word));
    let after_name = || {
        let parts = later_parts(lower, ": ").take(2).chain(later_parts(lower, " - ").next());
        parts.chain(later_parts(lower, "  ").find(|part| !part.is_empty())).find_map(opening)
    };
    let level = || later_parts(lower, "level=").next().and_then(opening);
    let second_word = || lower.split(' ').nth(1)?.strip_suffix(':').filter(|word| is_label(word));
    opening(lower).or_else(after_name).or_else(level).or_else(second_word)
}

/// The parts after the first. Most lines have none, and `contains` tells so far sooner than `split` is ready.
fn later_parts<'a>(text: &'a str, separator: &'static str) -> impl Iterator<Item = &'a str> {
    text.contains(separator).then(|| text.split(separator).skip(1)).into_iter().flatten()
}

/// The opening words, less those that the word before negates. Past these a long line is data.
fn affirmed<'a>(words: &[&'a str]) -> impl Iterator<Item = &'a str> {
    const MOST_WORDS: usize = 40;
    let is_negated = |previous, word| NEGATIONS.has(previous) || (previous, word) == ("could", "not");
    let pairs = std::iter::once("").chain(words.iter().copied()).zip(words.iter().copied());
    pairs.take(MOST_WORDS).filter(move |&(previous, word)| !is_negated(previous, word)).map(|(_, word)| word)
}

pub fn says_failed(message: &str) -> bool {
    affirmed(&words::of(&message.to_ascii_lowercase()).collect::<Vec<_>>()).any(|word| word == "failed")
}

fn gives_reason(lower: &str, words: &[&str]) -> bool {
    affirmed(words).any(|word| REASONS.has(word) || WEAK_REASONS.has(word))
        || REASON_PHRASES.is_in(lower)
        || lower.starts_with("no ") && !lower.contains("error") && !lower.contains("issue")
}

/// Beyond the fact of a failure it names at most the thing that failed.
fn is_vague(lower: &str, words: &[&str]) -> bool {
    let is_particular = |word: &&str| {
        word.chars().any(char::is_alphabetic) && !GENERIC.has(word) && !FAILING.has(word) && !is_label(word)
    };
    let says_failed = affirmed(words).any(|word| word != "error" && FAILING.has(word) || word == "fail");
    let particulars = words.iter().copied().filter(is_particular).take(3).count();
    says_failed && particulars < 3 || particulars == 0 && lower.contains("error")
}

/// `SomeError: text`, as Python, Java, Ruby and Node print it.
fn names_exception(message: &str) -> bool {
    let in_thread = || message.strip_prefix("Exception in thread ")?.split_once("\" ").map(|(_, rest)| rest);
    let message = UNCAUGHT_OPENINGS.after(message).or_else(in_thread).unwrap_or(message);
    let word = message.split([' ', '(']).next().unwrap_or_default();
    let (name, rest) = (word.trim_end_matches(':'), &message[word.len()..]);

    let has_text = word.ends_with(':') || rest.starts_with(" [") || rest.is_empty();
    EXCEPTION_ENDINGS.ends(name)
        && has_text
        && !["Error", "Exit", "Failure"].contains(&name)
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._:$".contains(&byte))
}

fn shouts_failure(message: &str) -> bool {
    (message.contains("FAIL") || message.contains("ERROR"))
        && words::of(message).any(|word| matches!(word, "FAIL" | "FAILED" | "FAILURE" | "ERROR"))
}

/// `FAIL name` or `name … FAILED`, as most test runners put it.
fn names_failed_test(message: &str) -> bool {
    let rest = FAILED_TEST_OPENINGS.after(message).or_else(|| FAILED_TEST_ENDINGS.before(message));
    rest.is_some_and(|name| name.chars().any(char::is_lowercase) && !name.starts_with('(') && !name.ends_with(':'))
}

/// What a line that is marked as failed is about, without the mark or a duration.
pub fn marked_name<'a>(message: &'a str, phrases: &Phrases) -> &'a str {
    let unmarked = phrases.after(message, Meaning::FailMark);
    let is_duration = |rest: &str| rest.starts_with(|first: char| first.is_ascii_digit()) && rest.ends_with("s)");
    unmarked.rsplit_once(" (").filter(|(_, rest)| is_duration(rest)).map_or(unmarked, |(name, _)| name)
}

/// The file and line that a message opens with, in the style of gcc or of MSVC.
pub fn place_in(message: &str) -> Option<(&str, &str)> {
    let message = ["e: ", "--> "].iter().find_map(|opening| message.strip_prefix(opening)).unwrap_or(message);
    let word = message.split(' ').next()?;
    let word = word.strip_prefix("file://").unwrap_or(word);
    let mut splits =
        word.match_indices([':', '(']).map(|(at, _)| (&word[..at], word[at + 1..].trim_start_matches('[')));
    let (file, rest) = splits.find(|(_, rest)| rest.starts_with(|c: char| c.is_ascii_digit()))?;
    let extension = file.rsplit_once('.')?.1;
    let is_file = extension.starts_with(|c: char| c.is_ascii_alphabetic())
        && extension.bytes().all(|byte| byte.is_ascii_alphanumeric())
        && !file.contains("://");
    is_file.then(|| (file, &rest[..rest.bytes().take_while(u8::is_ascii_digit).count()]))
}

fn is_frame(message: &str, has_place: bool) -> bool {
    let is_elision = message.starts_with("... ") && message.contains(" more");
    let is_numbered = message.starts_with('#') && message.contains(" 0x");
    let is_ruby_frame = message.contains(":in ") && message.ends_with('\'');
    is_elision
        || is_numbered
        || is_ruby_frame
        || [" +0x", "(0x", "({0x"].iter().any(|address| message.contains(address) && !message.contains(": "))
        || (has_place && (message.contains(": in ") || !message.contains(' ')))
}

fn is_quotation(message: &str) -> bool {
    let gutter = message.trim_start_matches(|c: char| c.is_ascii_digit() || c == ' ');
    let key = message
        .match_indices(':')
        .find(|(at, _)| message[at + 1..].starts_with(' '))
        .map_or("", |(at, _)| &message[..at]);
    let is_field = key.starts_with(['"', '\'']) && key.ends_with(['"', '\''])
        || key.starts_with(|c: char| c.is_ascii_lowercase())
            && !key.contains(' ')
            && message.ends_with([',', '{', '[']);
    gutter.starts_with(['|', '│'])
        || is_field
        || DIFF_OPENINGS.opens(message)
        || CODE_OPENINGS.opens(message)
        || CODE_ENDINGS.ends(message)
        || !message.chars().any(char::is_alphabetic)
}

/// A closing summary, such as `3 tests failed`.
fn is_count(lower: &str, words: &[&str]) -> bool {
    const LONGEST_SUMMARY: usize = 130;
    let is_number = |word: &str| !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_digit());
    let counts = || {
        let words: Vec<&str> = words.iter().copied().filter(|word| *word != "s").collect();
        let is_small = |word: &str| is_number(word) && word.len() < 5;
        words.windows(2).any(|two| {
            is_number(two[0]) && COUNTED.has(two[1])
                || ["failed", "fail"].contains(&two[0]) && is_number(two[1]) && two[1].len() < 3
        }) || words.windows(3).any(|three| is_small(three[0]) && COUNTABLES.has(three[1]) && COUNTED.has(three[2]))
    };
    lower.len() < LONGEST_SUMMARY && counts()
}

/// The words are those of a test that asks for an error, or compares against one.
pub fn is_staged(text: &str) -> bool {
    words::STAGED.is_in(&text.to_ascii_lowercase().replace("unexpected", ""))
}

/// A label or one word alone, or a few words that end in a colon.
pub fn says_little(lower: &str) -> bool {
    let is_substance = |word: &&str| !is_label(word) && word.chars().any(char::is_alphabetic);
    let substance = words::of(lower).filter(is_substance).take(5).count();
    substance < 2 || (lower.ends_with(':') && substance < 5)
}

fn is_logged(line: &str) -> bool {
    let start = line.trim_start_matches('[').as_bytes();
    matches!(start, [b'0'..=b'9', _, b':', _, _, b':', ..] | [b'2', b'0', _, _, b'-' | b'/', ..])
        || LOGGER_OPENINGS.opens(line)
}

/// Whether one of its words of trouble is rare in harmless lines.
pub fn complains_plainly(message: &str) -> bool {
    let lower = message.to_ascii_lowercase();
    let words: Vec<&str> = words::of(&lower).collect();
    REASON_PHRASES.is_in(&lower) || affirmed(&words).any(|word| FAILING.has(word) || REASONS.has(word))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_are_told_apart_by_shape() {
        for (line, signal, expected) in [
            ("src/a.zig:4:1: error: no field", Signal::ErrorLabel, true),
            ("Compiling error-chain v0.12.4", Signal::ErrorLabel, false),
            ("npm error syscall open", Signal::ErrorLabel, false),
            ("#9 1.204 app.errors.QuotaError: over by 3", Signal::Exception, true),
            ("except QuotaError:", Signal::Exception, false),
            ("C:\\a\\b.cpp(41,7): oops", Signal::Place, true),
            ("https://example.com:8080/a", Signal::Place, false),
            ("12 passed, 0 failed", Signal::Trouble, false),
            ("copied lib/missing.c", Signal::Trouble, false),
            ("  ✓ reports an error when the disk is full", Signal::Passing, true),
            ("    at Object.<anonymous> (a.js:1:2)", Signal::Frame, true),
            ("  failed: true,", Signal::Quotation, true),
            ("Found 3 errors in 2 files", Signal::Wrapper, true),
        ] {
            assert_eq!(of_text(line, &Catalogue::built_in()).has(signal), expected, "{line}: {signal:?}");
        }
    }
}
