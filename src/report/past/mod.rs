//! Renders the answers of `flaky`, `history` and `backtest`: each is first worded as a page, which either format lays out.

mod backtest;
pub mod skip_list;
mod words;

pub use backtest::backtest;
pub use words::{flaky, occurrences, proof, sparkline, trend};

use super::terminal::canvas::{BOLD, Canvas, DIM, PLAIN};
use super::{Screen, escape};
use crate::model::Gap;

const INDENT: &str = "   ";
const TERM_WIDTH: usize = 9;

/// Text that is not yet escaped.
pub struct Page<'a> {
    subject: String,
    summary: String,
    entries: Vec<Entry>,
    /// What was left out, or what to try next.
    closing: Option<String>,
    gaps: &'a [Gap],
}

struct Entry {
    /// One word of ours, such as a state.
    label: String,
    title: String,
    facts: Vec<Fact>,
    to_paste: Option<String>,
}

struct Fact {
    term: &'static str,
    text: String,
    /// It is a name or a log's text, rather than a sentence of ours.
    is_code: bool,
    url: Option<String>,
}

pub fn terminal(page: &Page, screen: Screen) -> String {
    let mut canvas = Canvas::new(screen);
    canvas.prose((PLAIN, ""), BOLD, &page.subject);
    canvas.prose((PLAIN, ""), PLAIN, &page.summary);
    for entry in &page.entries {
        canvas.blank();
        canvas.prose((BOLD, &format!("{}  ", entry.label.to_uppercase())), BOLD, &entry.title);
        for fact in &entry.facts {
            canvas.prose((DIM, &format!("{INDENT}{:TERM_WIDTH$}", fact.term)), PLAIN, &fact.text);
            fact.url.iter().for_each(|url| canvas.link(&format!("{INDENT}{:TERM_WIDTH$}", ""), url));
        }
        entry.to_paste.iter().flat_map(|text| text.lines()).for_each(|line| canvas.line(&escape::terminal(line)));
    }
    for note in page.closing.iter().cloned().chain(gaps(page)) {
        canvas.blank();
        canvas.prose((PLAIN, ""), DIM, &note);
    }
    canvas.finish()
}

pub fn markdown(page: &Page) -> String {
    let mut blocks = vec![format!("## {}", escape::code(&page.subject)), escape::markdown(&page.summary)];
    for entry in &page.entries {
        let fact = |Fact { term, text, is_code, url }: &Fact| {
            let text = if *is_code { escape::code(text) } else { escape::markdown(text) };
            format!("- {term}: {}", escape::link(&text, url.as_deref()))
        };
        let title = if entry.title.is_empty() { String::new() } else { format!(": {}", escape::code(&entry.title)) };
        blocks.push(format!("### {}{title}", entry.label.to_uppercase()));
        blocks.push(entry.facts.iter().map(fact).collect::<Vec<_>>().join("\n"));
        blocks.extend(entry.to_paste.as_deref().map(|text| escape::fence(text.trim_end()).trim_end().to_owned()));
    }
    blocks.extend(page.closing.iter().cloned().chain(gaps(page)).map(|note| escape::markdown(&note)));
    blocks.join("\n\n") + "\n"
}

fn gaps(page: &Page) -> impl Iterator<Item = String> {
    page.gaps.iter().map(|gap| format!("Not read: {}: {}", gap.source, gap.message))
}
