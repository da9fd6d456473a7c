//! A stranger's text on its way into Markdown: redacted, then shortened, then escaped.

use crate::model::Masked;
use crate::report::escape;

const MAX_NAME: usize = 200;
const MAX_PROSE: usize = 600;
const MAX_LINE: usize = 300;

/// A name or a path, as a code span.
pub fn code(text: &str) -> String {
    escape::code(&tidy(text, MAX_NAME))
}

/// A title.
pub fn words(text: &str) -> String {
    escape::prose(&tidy(text, MAX_NAME))
}

/// As `code`, for a table's cell.
pub fn cell_code(text: &str) -> String {
    escape::cell_code(&tidy(text, MAX_NAME))
}

/// As `words`, for a table's cell.
pub fn cell_words(text: &str) -> String {
    escape::cell_prose(&tidy(text, MAX_NAME))
}

/// A name inside `<summary>`, where Markdown means nothing. GitHub finds no mention or link in `<code>`.
pub fn html_code(text: &str) -> String {
    format!("<code>{}</code>", escape::html(&tidy(text, MAX_NAME)))
}

/// A command to copy, which a cut would spoil.
pub fn command(text: &str) -> String {
    escape::code(&tidy(text, MAX_PROSE))
}

/// A sentence or two, which may quote the log.
pub fn prose(text: &str) -> String {
    escape::prose(&tidy(text, MAX_PROSE))
}

/// Lines of a log or script, as a fenced block.
pub fn block<'a>(lines: impl Iterator<Item = &'a str>) -> String {
    // Redacted together, since a private key runs over several lines.
    let whole = lines.collect::<Vec<_>>().join("\n");
    let lines: Vec<_> = Masked::from(whole).lines().map(|line| clip(line, MAX_LINE)).collect();
    escape::fence(&lines.join("\n")).trim_end().to_owned()
}

/// Lines that each start with a space or, for the cause, `>`. GitHub colours a line of a diff that starts with `!`.
pub fn marked_block<'a>(lines: impl Iterator<Item = &'a str>) -> String {
    block(lines).replacen("`text\n", "`diff\n", 1).replace("\n>", "\n!")
}

/// Redaction comes first: half a token is no longer recognised as one.
fn tidy(text: &str, most: usize) -> String {
    clip(&Masked::from(text), most)
}

fn clip(text: &str, most: usize) -> String {
    match text.char_indices().nth(most) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}
