//! What the words of a message tell: whether it has a subject, and how plainly it states a fault.

use crate::patterns::words::{
    self, ERROR_LABELS, EXCEPTION_ENDINGS, FAILING, GENERIC, REASONS, TITLE_FAULTS, TITLE_FILLERS, TITLE_REFUSALS,
    TITLE_SEARCHES, WEAK_REASONS,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fault {
    Unstated,
    /// Only that something failed.
    Bare,
    /// What could not be done, but not why.
    Refusal,
    /// What is wrong with it.
    Stated,
}

pub fn fault_in(text: &str) -> Fault {
    let lower = text.to_lowercase();
    let words: Vec<&str> =
        words::of(&lower).flat_map(|word| word.split(['"', '`', ';'])).map(|word| word.trim_matches('\'')).collect();
    let of_word = |at: usize| match words[at] {
        word if TITLE_REFUSALS.has(word) && word != "can" && word != "could"
            || word == "not" && at > 0 && TITLE_REFUSALS.has(words[at - 1]) =>
        {
            let is_search = words[at + 1..].iter().take(2).any(|next| TITLE_SEARCHES.has(next));
            if is_search { Fault::Stated } else { Fault::Refusal }
        }
        word if REASONS.has(word) || WEAK_REASONS.has(word) || TITLE_FAULTS.has(word) => Fault::Stated,
        // An HTTP status.
        word if matches!(word.as_bytes(), [b'4' | b'5', b'0'..=b'2', b'0'..=b'9']) => Fault::Stated,
        word if FAILING.has(word) => Fault::Bare,
        _ => Fault::Unstated,
    };
    (0..words.len()).map(of_word).max().unwrap_or(Fault::Unstated)
}

/// The first word that names some one thing: it is in quotes, or is no plain word.
pub fn subject_of(text: &str) -> Option<&str> {
    let is_name = |word: &&str| {
        let inner = word.trim_matches(|c: char| !c.is_alphanumeric());
        let is_camel =
            inner.as_bytes().windows(2).any(|two| two[0].is_ascii_lowercase() && two[1].is_ascii_uppercase());
        let is_quoted = word.starts_with(['"', '\'', '`', '‘', '“']) && !inner.is_empty();
        let is_compound = inner.contains(['.', '/', '_', '@', '\\'])
            && inner.contains(char::is_alphabetic)
            && inner.len() > "i/o".len();
        is_quoted || (is_camel || is_compound) && !is_exception(inner)
    };
    // A linter's rule stands in brackets, and is no subject.
    let name = text.split([' ', '(', '=']).filter(|word| !word.starts_with('[')).find(is_name)?;
    Some(name.trim_end_matches([',', ')', ':', '.']))
}

pub fn has_subject(text: &str) -> bool {
    subject_of(text).is_some()
}

pub fn is_exception(word: &str) -> bool {
    (EXCEPTION_ENDINGS.ends(word) || word.ends_with("Warning")) && !word.contains([' ', '/'])
}

/// Without the marks and levels that open it, such as `✖ Error:`.
pub fn without_labels(text: &str) -> &str {
    let unmarked =
        text.trim_start_matches(|c: char| !c.is_ascii() && !c.is_alphanumeric() && !"‘“".contains(c) || c == ' ');
    let unlabelled = unmarked.split_once(' ').filter(|(first, rest)| {
        let word = first.trim_matches(['[', ']', ':']);
        let is_set_off = word.len() < first.len() || rest.starts_with(|c: char| c.is_uppercase() || c == '-');
        let is_label = ERROR_LABELS.has(&word.to_ascii_lowercase()) && !word.eq_ignore_ascii_case("panic");
        is_label && is_set_off || ["-", "[!]", "E:", "e:"].contains(first)
    });
    match unlabelled {
        Some((_, rest)) => without_labels(rest),
        None if unmarked.is_empty() => text,
        None => unmarked,
    }
}

/// The first letters of each word that says something, so that "resolves" meets "resolution".
fn stems(text: &str) -> Vec<String> {
    const STEM: usize = 5;
    let lower = text.to_lowercase();
    let is_telling = |word: &&str| {
        word.len() > 1 && ![&GENERIC, &FAILING, &ERROR_LABELS, &TITLE_FILLERS].iter().any(|list| list.has(word))
    };
    let words = lower.split(|c: char| !c.is_alphanumeric()).filter(is_telling);
    words.map(|word| word.trim_end_matches('s').chars().take(STEM).collect()).collect()
}

pub fn adds_nothing(text: &str, to: &str) -> bool {
    let known = stems(to);
    stems(text).iter().all(|stem| known.contains(stem))
}

/// Whether `text` has half of what `summary` says, or its code.
pub fn is_implied(summary: &str, text: &str) -> bool {
    let (summary, text) = (stems(summary), stems(text));
    let is_shared_code = |stem: &String| stem.contains(char::is_numeric) && text.contains(stem);
    summary.iter().any(is_shared_code) || 2 * summary.iter().filter(|stem| text.contains(stem)).count() >= summary.len()
}
