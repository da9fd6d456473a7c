//! Keeps a stranger's text as text: in a terminal, a workflow's log, Markdown, HTML and JSON.

use std::fmt::Write;

/// Characters that move the cursor, start an escape sequence, or reorder or hide what is around them.
fn is_active(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}')
        || matches!(c, '\u{2060}'..='\u{2069}' | '\u{feff}' | '\u{e0000}'..='\u{e007f}')
}

/// One line that neither a terminal nor the Actions runner acts on.
///
/// The runner obeys `##[x]` anywhere in a line, and `::x::` at its start. Apply this after wrapping, since
/// wrapping makes new starts of lines.
pub fn terminal(text: &str) -> String {
    let mut line = String::with_capacity(text.len());
    for c in text.chars() {
        match c {
            '\t' => line.push_str("    "),
            '\n' | '\r' => line.push(' '),
            '\u{feff}' => {}
            c if is_active(c) => line.push(char::REPLACEMENT_CHARACTER),
            c => line.push(c),
        }
    }
    if line.trim_start().starts_with("::") {
        line = line.replacen("::", ": :", 1);
    }
    if line.contains("##[") { line.replace("##[", "## [") } else { line }
}

/// Inline Markdown that shows as the text itself, in a table cell too, and mentions or links nothing.
pub fn markdown(text: &str) -> String {
    let line = terminal(text);
    let words = line.split_whitespace().enumerate().map(|(index, word)| {
        // GitHub finds mentions, references and addresses after it has undone backslashes, but never in code.
        if would_link(word) || has_emoji_code(word) { cell_code(word) } else { backslashed(word, index == 0) }
    });
    words.collect::<Vec<_>>().join(" ")
}

/// As `markdown`, but what the text puts between backticks is shown as code. In a table, use `cell_prose`.
pub fn prose(text: &str) -> String {
    prose_with(text, code)
}

/// Prose that cannot end a table's cell.
pub fn cell_prose(text: &str) -> String {
    prose_with(text, cell_code)
}

fn prose_with(text: &str, code: fn(&str) -> String) -> String {
    let pieces: Vec<&str> = text.split('`').collect();
    if pieces.len().is_multiple_of(2) || pieces.iter().skip(1).step_by(2).any(|quoted| quoted.trim().is_empty()) {
        return markdown(text);
    }
    let (mut line, mut spaced) = (String::new(), false);
    for (index, piece) in pieces.into_iter().enumerate() {
        let is_quoted = index % 2 == 1;
        let shown = if is_quoted { code(piece) } else { markdown(piece) };
        spaced |= !is_quoted && piece.starts_with(char::is_whitespace);
        // Two code spans that touched would read as one.
        if !line.is_empty() && !shown.is_empty() && (spaced || line.ends_with('`') && shown.starts_with('`')) {
            line.push(' ');
        }
        line.push_str(&shown);
        spaced = !is_quoted && piece.ends_with(char::is_whitespace);
    }
    line
}

/// An issue's title, in which only code spans are Markdown.
pub fn title(text: &str) -> String {
    let line = terminal(text).replace('`', "");
    let is_active = |word: &str| would_link(word) || has_emoji_code(word);
    let words = line.split_whitespace().map(|word| if is_active(word) { code(word) } else { word.to_owned() });
    words.collect::<Vec<_>>().join(" ")
}

/// GitHub would draw the `:100:` of `main.rs:100:5` as a picture.
fn has_emoji_code(word: &str) -> bool {
    let is_name = |name: &str| !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "_+-".contains(c));
    word.rsplit_once(':').is_some_and(|(before, _)| before.split(':').skip(1).any(is_name))
}

fn would_link(word: &str) -> bool {
    let lower = word.to_ascii_lowercase();
    let numbered = |mark: &str| lower.split(mark).skip(1).any(|rest| rest.starts_with(|c: char| c.is_ascii_digit()));
    word.contains('@') || word.contains("://") || lower.contains("www.") || numbered("#") || numbered("gh-")
}

fn backslashed(word: &str, starts_line: bool) -> String {
    let numbers_a_list =
        starts_line && word.len() > 1 && word.trim_start_matches(|c: char| c.is_ascii_digit()).len() == 1;
    let mut escaped = String::with_capacity(word.len());
    for (index, c) in word.char_indices() {
        let opens_block = starts_line && index == 0 && "#+-=".contains(c) || numbers_a_list && ".)".contains(c);
        let is_plain = |c: char| c.is_ascii_alphanumeric();
        let joins_words = c == '_' && word[..index].ends_with(is_plain) && word[index + 1..].starts_with(is_plain);
        if opens_block || "\\`*_[]<>|~&$".contains(c) && !joins_words {
            escaped.push('\\');
        }
        escaped.push(c);
    }
    escaped
}

/// A Markdown code span. In a table, use `cell_code`.
pub fn code(text: &str) -> String {
    let line = terminal(text);
    let line = line.trim();
    let ticks = "`".repeat(longest_tick_run(line) + 1);
    let pad = if line.is_empty() || line.contains('`') { " " } else { "" };
    format!("{ticks}{pad}{line}{pad}{ticks}")
}

/// A code span that cannot end a table's cell.
pub fn cell_code(text: &str) -> String {
    // Parsers disagree on whether a backslash before the added one escapes it, so they are kept apart.
    code(text).replace("\\|", "\\ |").replace('|', "\\|")
}

/// A fenced block that the text cannot close. It ends with a line break.
pub fn fence(text: &str) -> String {
    let body: String = text.lines().map(|line| terminal(line) + "\n").collect();
    let ticks = "`".repeat(longest_tick_run(&body).max(2) + 1);
    format!("{ticks}text\n{body}{ticks}\n")
}

fn longest_tick_run(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or(0)
}

/// A web address with nothing in it that could end a link; `None` for any other scheme.
pub fn url(address: &str) -> Option<String> {
    if !address.starts_with("https://") && !address.starts_with("http://") {
        return None;
    }
    let mut safe = String::with_capacity(address.len());
    for byte in address.bytes() {
        if byte.is_ascii_alphanumeric() || b"-._~:/?#@!&+,=%".contains(&byte) {
            safe.push(char::from(byte));
        } else {
            let _ = write!(safe, "%{byte:02X}");
        }
    }
    Some(safe)
}

/// A Markdown link around a label that is already escaped; the label alone without a web address.
pub fn link(label: &str, address: Option<&str>) -> String {
    match address.and_then(url) {
        Some(address) => format!("[{label}]({address})"),
        None => label.to_owned(),
    }
}

/// Text for an HTML element or a quoted attribute.
pub fn html(text: &str) -> String {
    let line = terminal(text).replace('&', "&amp;");
    line.replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;").replace('\'', "&#39;")
}

/// The same JSON value, spelled so that printing it is inert.
pub fn json(json: &str) -> String {
    let mut inert = String::with_capacity(json.len());
    for c in json.chars() {
        if c != '\n' && is_active(c) {
            for unit in c.encode_utf16(&mut [0; 2]) {
                let _ = write!(inert, "\\u{unit:04x}");
            }
        } else {
            inert.push(c);
        }
    }
    inert.replace("##[", "#\\u0023[")
}
