//! A line that is only a file's path says nothing. What is wrong with the file is indented under it.

use super::candidate::Candidate;
use super::problems::MESSAGE_CHARS;
use super::reading::{Reading, TITLE_CHARS};
use super::signals::Signal;
use crate::model::{Basis, Failure, Finding, clipped};

/// Makes such a path the finding's place, and the lines under it its message.
pub fn completed(reading: &Reading, finding: Finding) -> Finding {
    let mut lines = reading.ranking.candidates.iter().skip_while(|it| Some(it.line.number) != finding.failure.line);
    let Some(heading) = lines.next().filter(|it| finding.pattern.is_none() && is_path(it.message)) else {
        return finding;
    };
    let is_under = |&(number, line): &(u64, &Candidate)| {
        line.line.number == number
            && indentation(line) > indentation(heading)
            && !line.message.is_empty()
            && !line.has(Signal::Frame)
            && !is_path(line.message)
    };
    let under = (heading.line.number + 1..).zip(lines).take_while(is_under);
    let text = under.map(|(_, line)| line.message).collect::<Vec<_>>().join(" ");
    if text.is_empty() {
        return finding;
    }
    let location = reading.catalogue.paths().location(heading.message, None);
    Finding {
        title: clipped(&text, TITLE_CHARS),
        basis: Basis::Cause,
        failure: Failure { message: clipped(&text, MESSAGE_CHARS), location, ..finding.failure },
        signature: text,
        ..finding
    }
}

fn is_path(text: &str) -> bool {
    let extension = text.rsplit_once(['/', '\\']).and_then(|(_, name)| name.rsplit_once('.'));
    extension.is_some_and(|(_, end)| !end.is_empty() && end.bytes().all(|byte| byte.is_ascii_alphanumeric()))
        && !text.contains(char::is_whitespace)
        && !text.contains("://")
}

fn indentation(line: &Candidate) -> usize {
    line.line.text.len() - line.line.text.trim_start().len()
}
