//! Values in a table's column whose heading says that they are secret.

use super::assignment::is_secret;
use super::link::BARS;
use super::value::{is_listed, is_measure, is_password_like};
use super::{Span, span_in};

const PLAIN_HEADINGS: &str = "password passwd passphrase pass pwd secret token key apikey";

#[derive(Clone, Copy)]
enum Divider {
    Bar,
    Gap,
    Comma,
}

/// Each value, with the index of its line.
pub fn find(lines: &[&str]) -> Vec<(usize, Span)> {
    let (mut found, mut table) = (Vec::new(), None::<(Divider, Vec<String>)>);
    for (index, line) in lines.iter().enumerate() {
        if let Some((divider, names)) = &table {
            let cells = divider.cells(line);
            if cells.len() == names.len() {
                let is_value = |cell: &str| is_password_like(cell) && !is_measure(cell);
                let secrets =
                    cells.iter().zip(names).filter(|(cell, name)| is_value(cell) && is_secret(name, cell, false));
                found.extend(secrets.map(|(cell, _)| (index, span_in(line, cell))));
                continue;
            } else if !line.contains(char::is_alphabetic) {
                // The rule under the heading.
                continue;
            }
        }
        table = heading(line);
    }
    found
}

/// The names of the columns, if the line is only words and dividers.
fn heading(line: &str) -> Option<(Divider, Vec<String>)> {
    let is_wordy =
        |c: char| matches!(c, 'a'..='z' | 'A'..='Z' | ' ' | '\t' | '_' | '-' | ',' | '"') || BARS.contains(&c);
    let words = &line[line.trim_end_matches(is_wordy).len()..];
    let divider = match () {
        () if words.contains(BARS) => Divider::Bar,
        () if words.len() < line.len() => return None,
        () if words.trim().contains("  ") || words.trim().contains('\t') => Divider::Gap,
        () if words.contains(',') && !words.contains(", ") => Divider::Comma,
        () => return None,
    };
    let names: Vec<String> = divider.cells(line).iter().map(|name| name.replace(' ', "_")).collect();
    // Without bars, only its capitals or a plain word tell a heading from a row of names.
    let is_heading = matches!(divider, Divider::Bar)
        || names.iter().all(|name| name.starts_with(char::is_uppercase))
        || names.iter().any(|name| name.rsplit('_').next().is_some_and(|word| is_listed(PLAIN_HEADINGS, word)));
    // Any random value shows whether a name is that of a secret.
    (is_heading && names.iter().any(|name| is_secret(name, "aB3cD4eF5gH6iJ7kL8mN", false))).then_some((divider, names))
}

impl Divider {
    fn cells(self, line: &str) -> Vec<&str> {
        let cells: Vec<&str> = match self {
            Self::Bar => line.split(BARS).collect(),
            Self::Gap => {
                line.split('\t').flat_map(|part| part.split("  ")).filter(|it| !it.trim().is_empty()).collect()
            }
            Self::Comma => line.split(',').collect(),
        };
        cells.into_iter().map(|cell| cell.trim().trim_matches('"')).collect()
    }
}
