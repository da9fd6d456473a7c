//! Parts a message into clauses, and keeps those that hold its fault and its subject.

use std::cmp::Reverse;

use super::length;
use super::wording::{Fault, fault_in, is_exception, subject_of};
use crate::model::clipped;
use crate::patterns::words::{ERROR_LABELS, TITLE_ADVICE, TITLE_LABELS, TITLE_PREAMBLES, TITLE_WRAPPERS};

const JOINTS: [&str; 7] = [": ", ". ", "! ", "; ", " - ", " ==> ", " -> "];
/// These join as a colon does.
const LONG_JOINTS: [&str; 5] = [" (Caused by ", " (caused by ", " Caused by: ", ", reason: ", " : "];
/// Less of a clause than this tells nothing.
const LEAST_CHARS: usize = 30;
const LONGEST_SUBJECT: usize = 44;

#[derive(Clone, Copy)]
struct Clause<'a> {
    /// What joins it to the clause before.
    joint: &'a str,
    text: &'a str,
    /// From 0.
    sentence: usize,
}

fn clauses(text: &str) -> Vec<Clause<'_>> {
    let (mut found, mut start, mut joint, mut sentence) = (Vec::new(), 0, "", 0);
    let mut closing = None;
    for (at, c) in text.char_indices() {
        let rest = &text[at..];
        let is_label = || text[start..at].rsplit(' ').next().is_some_and(|word| TITLE_LABELS.has(&word.to_lowercase()));
        match (closing, JOINTS.iter().chain(&LONG_JOINTS).find(|joint| rest.starts_with(**joint))) {
            _ if at < start => {}
            (Some(end), _) => closing = closing.filter(|_| c != end),
            (None, Some(&next)) if !(next == ": " && is_label()) => {
                found.push(Clause { joint, text: &text[start..at], sentence });
                sentence += usize::from(next.starts_with(['.', '!']));
                (start, joint) = (at + next.len(), if LONG_JOINTS.contains(&next) { ": " } else { next });
            }
            _ => closing = closing_of(c, &rest[c.len_utf8()..]),
        }
    }
    let last = &text[start..];
    let is_unopened = last.matches(')').count() > last.matches('(').count() && text.contains("aused by ");
    found.push(Clause { joint, text: last.strip_suffix(')').filter(|_| is_unopened).unwrap_or(last), sentence });
    found
}

/// What ends a short quotation or aside that `opening` begins. A long one holds clauses of its own.
fn closing_of(opening: char, rest: &str) -> Option<char> {
    const LONGEST: usize = 70;
    let end = [('(', ')'), ('[', ']'), ('{', '}'), ('"', '"'), ('`', '`')].iter().find(|it| it.0 == opening)?.1;
    rest.chars().take(LONGEST).any(|c| c == end).then_some(end)
}

fn joined<'a>(clauses: impl IntoIterator<Item = (&'a str, &'a str)>) -> String {
    clauses.into_iter().flat_map(|(joint, text)| [joint, text]).skip(1).collect()
}

/// Without the clauses that only announce the next, and without advice after the fault.
pub fn essential(text: &str) -> String {
    let mut clauses = clauses(text);
    let is_advice =
        |clause: &Clause| !["", ": "].contains(&clause.joint) && TITLE_ADVICE.opens(&clause.text.to_lowercase());
    if let Some(advice) = clauses.iter().position(is_advice)
        && clauses[..advice].iter().any(|clause| fault_in(clause.text) > Fault::Unstated || is_exception(clause.text))
    {
        clauses.truncate(advice);
    }
    let is_preamble = |at: usize| {
        let lower = clauses[at].text.to_lowercase();
        let is_empty = TITLE_PREAMBLES.opens(&lower) && fault_in(&lower) < Fault::Stated
            || ERROR_LABELS.has(&lower) && lower != "panic";
        is_empty && clauses.get(at + 1).is_some_and(|next| next.joint == ": " && !next.text.is_empty())
    };
    let text =
        joined((0..clauses.len()).filter(|&at| !is_preamble(at)).map(|at| (clauses[at].joint, clauses[at].text)));
    let text = text.trim_end_matches([':', ' ']);
    text.strip_suffix('.').filter(|rest| !rest.ends_with(['.', ' '])).unwrap_or(text).to_owned()
}

/// The most telling clauses that fit, in their order.
pub fn within(text: &str, room: usize) -> String {
    if length(text) <= room {
        return text.to_owned();
    }
    let clauses = clauses(text);
    let worths: Vec<i32> = (0..clauses.len()).map(|index| worth(&clauses, index)).collect();
    let mut order: Vec<usize> = (0..clauses.len()).collect();
    order.sort_by_key(|&index| Reverse(worths[index]));
    let written = |kept: &[Option<String>]| {
        joined(clauses.iter().zip(kept).filter_map(|(clause, kept)| Some((clause.joint, kept.as_deref()?))))
    };
    let mut kept: Vec<Option<String>> = vec![None; clauses.len()];
    // A fault that names nothing needs the name from another clause, however little else that says.
    let named = order.iter().find_map(|&index| Some((index, subject_of(clauses[index].text)?)));
    if let Some((index, subject)) = named.filter(|it| it.0 != order[0] && length(it.1) <= LONGEST_SUBJECT.min(room / 2))
    {
        kept[index] = Some(subject.to_owned());
    }
    for (rank, &index) in order.iter().enumerate() {
        let stand_in = kept[index].replace(String::new());
        let left = room.saturating_sub(length(&written(&kept)));
        let text = clauses[index].text;
        kept[index] = match rank {
            0 => Some(around_fault(text, left)),
            _ if worths[index] < 0 => stand_in,
            _ if length(text) <= left => Some(text.to_owned()),
            1 if stand_in.is_none() && left >= LEAST_CHARS && subject_of(text).is_some() => {
                Some(around_fault(text, left))
            }
            _ => stand_in,
        };
    }
    clipped(&written(&kept), room)
}

fn worth(clauses: &[Clause], index: usize) -> i32 {
    let Clause { text, sentence, .. } = clauses[index];
    if TITLE_WRAPPERS.opens(&text.to_lowercase()) || is_exception(text) && text.contains("Assert") {
        return -1;
    }
    let fault = fault_in(text);
    let plainness = match fault {
        Fault::Stated => 6,
        Fault::Refusal => 4,
        Fault::Bare => 2,
        Fault::Unstated => i32::from(is_exception(text)),
    };
    // In a chain of reasons the last is the deepest, and after the first sentence come explanations.
    let mut chain = clauses[index + 1..].iter().take_while(|next| next.joint == ": ");
    let is_deepest = chain.all(|next| fault_in(next.text) < fault.max(Fault::Bare));
    let names = subject_of(text).is_some();
    plainness + 3 * i32::from(is_deepest) + 2 - sentence.min(3) as i32 * 3 / 2 - i32::from(sentence > 0)
        + 2 * i32::from(names)
        + i32::from(text.contains(' '))
}

/// The clause's opening words, and those from its fault on if that comes later.
fn around_fault(text: &str, room: usize) -> String {
    const WORDS_OF_A_FAULT: usize = 2;
    let words: Vec<&str> = text.split(' ').collect();
    let is_hidden = |at: &usize| length(&words[..(at + WORDS_OF_A_FAULT).min(words.len())].join(" ")) >= room;
    let first = (0..words.len()).find(|&at| fault_in(words[at]) == Fault::Stated).filter(is_hidden);
    let contrast =
        || (0..words.len()).find(|&at| ["but", "got", "want", "!=", "=="].contains(&words[at])).filter(is_hidden);
    match first.or_else(contrast).filter(|&at| at > 0 && length(text) > room && room >= LEAST_CHARS) {
        Some(fault) => {
            let tail = cut_at_word(&words[fault..].join(" "), room / 2);
            format!("{} {tail}", cut_at_word(&words[..fault].join(" "), room - length(&tail) - 1))
        }
        None => cut_at_word(text, room),
    }
}

/// Only a long word is cut in two.
pub fn cut_at_word(text: &str, room: usize) -> String {
    const SHORTEST_PIECE: usize = 10;
    let cut = clipped(text, room.max(1));
    match cut.rsplit_once(' ') {
        Some((words, piece))
            if cut != text
                && length(piece) <= SHORTEST_PIECE
                && !text[words.len()..].starts_with(&format!(" {} ", piece.trim_end_matches('…'))) =>
        {
            format!("{}…", words.trim_end_matches([',', ':']))
        }
        _ => cut,
    }
}
