//! How a name is joined to its value on one line, and how far the value reaches.

use super::Span;
use super::value::{after_type, is_generated, is_listed, is_password_like, is_unmistakable};

pub const MAX_NAME_BYTES: usize = 80;
/// A value is judged by its start, which keeps a line of many `token=` linear.
pub const JUDGED_BYTES: usize = 300;
const SCHEMES: &str = "basic bearer token bot apikey api-key key negotiate ntlm oauth splunk ssws sharedkey";
/// Between a name and its value when each is a field of its own.
const VALUE_FIELDS: [&str; 3] = ["value", "Value", "ParameterValue"];
/// How many cells may stand between a name and its value, such as a type or a user.
const CELLS_BETWEEN: usize = 2;
pub const BARS: [char; 4] = ['|', '│', '┃', '║'];
const ARROWS: [&str; 3] = ["-> ", "=> ", "→ "];

/// What stands between a name and its value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Link {
    /// `NAME=value`, or an XML element.
    Equals,
    /// `name: value`, `name = value` or `name => value`.
    Spaced,
    /// A space, a comma or a bare colon, which join many other things.
    Loose,
    /// Each has a cell of a table to itself.
    Cell,
}

/// What joins a name to its value, and the text from the value on.
pub fn link<'a>(before: &str, after: &'a str) -> Option<(Link, &'a str)> {
    if before.ends_with('<') && !after.starts_with("> ") && after.starts_with('>') {
        return Some((Link::Equals, &after[1..]));
    }
    if let Some(rest) = next_element(after) {
        return Some((Link::Spaced, rest));
    }
    if let Some(rest) = next_cell(before, after) {
        return Some((Link::Cell, rest));
    }
    let closed = after.trim_start_matches(['"', '\'', ']', '`']);
    let was_quoted = closed.len() < after.len();
    let next = closed.trim_start_matches([' ', '\t']);
    let field = next.trim_start_matches([',', ' ', '"', '\'']);
    let labelled = VALUE_FIELDS.iter().find_map(|label| field.strip_prefix(label));
    if let Some(rest) = labelled.and_then(|rest| rest.trim_start_matches(['"', '\'']).strip_prefix(['=', ':'])) {
        return Some((Link::Spaced, rest.trim_start()));
    }
    let (link, rest) = match next.as_bytes() {
        // A workflow command, such as `::set-output name=token::value`.
        [b':', b':', ..] if before.ends_with(" name=") => return Some((Link::Equals, &next[2..])),
        [b'=', b'=', ..] | [b':', b':', ..] => return None,
        // PHP's dump of a field names its class.
        [b':', b'"', ..] if next.split('"').nth(2).is_some_and(|rest| rest.starts_with(":private]")) => return None,
        [b'=', b'>', ..] | [b':' | b'?', b'=', ..] => (Link::Spaced, &next[2..]),
        [b'=', ..] if next.len() < closed.len() => (Link::Spaced, &next[1..]),
        [b'=', ..] => return Some((Link::Equals, &next[1..])),
        [b':', b' ' | b'\t' | b'"' | b'\'' | b'[', ..] => (Link::Spaced, &next[1..]),
        [b':', ..] if before.ends_with(':') => return None,
        // As Go prints a struct.
        [b':', ..] if is_in_braces(before) => return Some((Link::Equals, &next[1..])),
        [b':', ..] => (Link::Loose, &next[1..]),
        [b',' | b'>', ..] if was_quoted => (Link::Loose, &next[1..]),
        [b'(', b'"' | b'\'', ..] => (Link::Loose, &next[1..]),
        _ if next.len() == closed.len() || before.ends_with('$') => return None,
        _ => (
            Link::Loose,
            ["is: ", "is ", "was ", "to ", "-> ", "→ "].iter().find_map(|it| next.strip_prefix(it)).unwrap_or(next),
        ),
    };
    let rest = rest.trim_start();
    let rest = after_type(rest).unwrap_or(rest);
    let wrappers = ["b", "r", "u", "@", "[", "(", "Some(", "String(", "str = ", "string = ", "String = "];
    let literal = wrappers.iter().filter_map(|it| rest.strip_prefix(it)).find(|rest| rest.starts_with(['"', '\'']));
    // Go prints a header's values as a list.
    let is_whole_value = |list: &&str| {
        let end = list.bytes().take(JUDGED_BYTES).position(|byte| b"] ".contains(&byte));
        end.is_some_and(|end| is_generated(&list[..end]) || next.starts_with(":[") && is_password_like(&list[..end]))
    };
    Some((link, literal.or(rest.strip_prefix('[').filter(is_whole_value)).unwrap_or(rest)))
}

/// As in `<key>name</key><string>value</string>`.
fn next_element(after: &str) -> Option<&str> {
    let next = ["</key>", "</name>"].iter().find_map(|end| after.strip_prefix(end))?.trim_start();
    ["<string>", "<value>"].iter().find_map(|start| next.strip_prefix(start))
}

/// As in `| name | value |`, or a line of only a name and a value with a bar or a wide gap between them.
fn next_cell<'a>(before: &str, after: &'a str) -> Option<&'a str> {
    let (next, is_first) = (after.trim_start(), before.trim_start().is_empty());
    let is_bordered = || before.contains(BARS) && after.trim_end().ends_with(BARS);
    let is_gap = after.starts_with("  ") || after.starts_with('\t');
    let rest = match next.strip_prefix(BARS) {
        Some(rest) if is_first || before.len() < JUDGED_BYTES && is_bordered() => rest.trim_start(),
        None if is_first && is_gap && !next.starts_with([':', '=']) => next,
        _ => return None,
    };
    let mut cells = rest.split(BARS).map(str::trim);
    let first = cells.next()?;
    let later = cells.take(CELLS_BETWEEN).find(|cell| is_unmistakable(cell)).filter(|_| !is_unmistakable(first));
    later.map(|cell| &rest[super::span_in(rest, cell).start..]).or((!first.contains(' ')).then_some(rest))
}

/// The first item, if `rest` opens a list.
pub fn first_item(rest: &str) -> Option<&str> {
    let tuple = rest.strip_prefix('(').filter(|items| items.starts_with(['"', '\'']));
    Some(rest.strip_prefix('[').or(tuple)?.trim_start())
}

/// What follows a value, from the next value of the same name on: what it changes to, or the list's next item.
pub fn next_value(after: &str, in_list: bool) -> Option<&str> {
    let next = after.strip_prefix(['"', '\'']).unwrap_or(after).trim_start();
    let item = next.strip_prefix(',').filter(|_| in_list);
    Some(item.or_else(|| ARROWS.iter().find_map(|arrow| next.strip_prefix(arrow)))?.trim_start())
}

fn is_in_braces(before: &str) -> bool {
    let near = before.bytes().rev().take(JUDGED_BYTES).find(|byte| b"{}".contains(byte));
    near == Some(b'{') && before.ends_with([' ', '{'])
}

/// Skips the `Bearer` of `Authorization: Bearer …`, and says whether there was one.
pub fn without_scheme(rest: &str) -> (&str, bool) {
    let inner = rest.trim_start_matches(['[', '"', '\'']);
    match inner.bytes().take(12).position(|byte| byte == b' ') {
        Some(space) if is_listed(SCHEMES, &inner[..space]) => (inner[space..].trim_start(), true),
        _ => (rest, false),
    }
}

/// The value at the start of `rest`, without its quotes.
pub fn extent(before: &str, name: &str, rest: &str) -> Span {
    let bytes = rest.as_bytes();
    let is_field = before.ends_with(';') || before.ends_with("; ");
    let closer = match bytes.first() {
        // In `"PASSWORD=" + x` the quote closes the string that holds the name.
        Some(b'"' | b'\'') if matches!(bytes.get(1), Some(b' ' | b',' | b')')) => return 0..0,
        Some(quote @ (b'"' | b'\'' | b'`')) => Some(*quote),
        Some(b'{') if is_field => Some(b'}'),
        _ => None,
    };
    if let Some(closer) = closer {
        let mut end = 1;
        while let Some(&byte) = bytes.get(end) {
            // How a shell puts a quote inside quotes.
            if let Some(joint) = [&br"'\''"[..], br#"'"'"'"#].iter().find(|joint| bytes[end..].starts_with(joint)) {
                end += joint.len();
                continue;
            }
            let is_escape = byte == b'\\' || byte == closer && closer != b'}' && bytes.get(end + 1) == Some(&closer);
            if byte == closer && !is_escape {
                break;
            }
            end += 1 + usize::from(is_escape);
        }
        return 1..end.min(bytes.len());
    }
    // A field of a connection string may hold spaces.
    if before.ends_with(';')
        && let Some(end) = rest.find(';').filter(|end| *end <= MAX_NAME_BYTES)
    {
        return 0..end;
    }
    // An environment variable's value may hold any punctuation; elsewhere some of it starts the next field.
    let stops: &[u8] = match before.as_bytes().last() {
        Some(b'?' | b'&') => b"&",
        Some(b'<') => b"<",
        _ if is_field => b";",
        _ => b"",
    };
    let starts_field = |at: usize| {
        let length = bytes[at + 1..].iter().take(30).take_while(|&&it| it.is_ascii_alphabetic() || it == b'_').count();
        length >= 2 && bytes.get(at + 1 + length) == Some(&b'=')
    };
    let ends = |&at: &usize| match bytes[at] {
        b'"' | b'\'' | b'`' => !(is_variable(name) && bytes.get(at + 1).is_some_and(u8::is_ascii_alphanumeric)),
        b'\\' => matches!(bytes.get(at + 1), Some(b'n' | b'r' | b'"' | b'\'' | b'u' | b'\\') | None),
        b'<' if bytes.get(at + 1) == Some(&b'/') => true,
        b'&' | b';' | b',' if starts_field(at) => true,
        byte => byte.is_ascii_whitespace() || stops.contains(&byte),
    };
    let value = &rest[..(0..bytes.len()).find(ends).unwrap_or(bytes.len())];
    let value = if before.ends_with(BARS) { value.trim_end_matches(BARS) } else { value };
    let is_closed_here =
        |c: char| [('(', ')'), ('[', ']'), ('{', '}')].iter().any(|it| c == it.1 && !value.contains(it.0));
    0..value.trim_end_matches(|c: char| ",;:".contains(c) || is_closed_here(c)).len()
}

pub fn is_variable(name: &str) -> bool {
    !name.contains(char::is_lowercase)
}
