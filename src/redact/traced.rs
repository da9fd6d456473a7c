//! Values that are piped into a command. A shell's trace shows each part of a pipe on its own line, in either order.

use super::Span;
use super::rules::RULES;
use super::value::is_password_like;

/// Each value, with the index of its line.
pub fn find(lines: &[&str]) -> Vec<(usize, Span)> {
    let mut found = Vec::new();
    for (index, line) in lines.iter().enumerate().filter(|(_, line)| is_traced_output(line)) {
        for other in [index.checked_sub(1), Some(index + 1)].into_iter().flatten() {
            let Some((_, command)) = lines.get(other).and_then(|line| line.split_once("+ ")) else { continue };
            // The neighbour may as well be a message.
            let is_value = |value: &str| is_password_like(value) || other > index && !value.contains(' ');
            let spans = RULES.find(&format!("{line} | {command}")).into_iter();
            found.extend(spans.filter(|span| line.get(span.clone()).is_some_and(is_value)).map(|span| (index, span)));
        }
    }
    found
}

fn is_traced_output(line: &str) -> bool {
    let after_marks = memchr::memchr_iter(b'+', line.as_bytes()).map(|at| &line[at + 1..]);
    after_marks.take(4).any(|rest| rest.starts_with(" echo ") || rest.starts_with(" printf "))
}
