//! Values that stand below the line which names them, as in YAML, indented JSON or XML, and a long command.

use super::assignment::is_secret;
use super::value::{after_type, is_listed, is_password_like, is_placeholder, shared_lead};
use super::{Span, span_in};

/// How far below its name a value is looked for, and how far a Kubernetes Secret's `kind` may be from its `data`.
const MOST_LINES: usize = 60;
/// How far from a `value` field its `name` field may be.
const FIELD_LINES: usize = 3;
const BLOCK_OPENERS: [&str; 6] = [": |", ": |-", ": |+", ": >", ": >-", ": >+"];

/// Each value, with the index of its line.
pub fn find(lines: &[&str]) -> Vec<(usize, Span)> {
    let mut found = Vec::new();
    for (index, line) in lines.iter().enumerate() {
        let (above, below) = (&lines[index.saturating_sub(MOST_LINES)..index], &lines[index + 1..]);
        let below = &below[..below.len().min(MOST_LINES)];
        found.extend(value_field(line, above, below).map(|value| (index, span_in(line, value))));
        let values = Heading::of(line).map(|heading| heading.values(above, below)).unwrap_or_default();
        found.extend(values.into_iter().map(|(at, value)| (index + 1 + at, span_in(below[at], value))));
    }
    found
}

/// A line that ends with a name, and leaves its value to the next.
struct Heading<'a> {
    /// What another program may have put before every line.
    lead: &'a str,
    /// Where the name's word starts.
    column: usize,
    name: &'a str,
    /// Whatever is indented under it is the value, even a plain word.
    opens_block: bool,
}

impl<'a> Heading<'a> {
    fn of(line: &'a str) -> Option<Self> {
        let line = line.trim_ascii_end();
        let may_be_open =
            matches!(line.as_bytes().last()?, b':' | b'=' | b'[' | b'(' | b'{' | b'\\' | b'>' | b'|' | b'-' | b'+');
        let (before, word) = line.split_at(memchr::memrchr(b' ', line.as_bytes()).map_or(0, |space| space + 1));
        let is_flag = matches!(word.as_bytes(), [b'-', b'-', ..] | [b'"' | b'\'', b'-', b'-', ..]);
        // Nearly every line is turned away here.
        if !may_be_open && !is_flag && memchr::memchr(b'<', word.as_bytes()).is_none() {
            return None;
        }
        let block = BLOCK_OPENERS.iter().find_map(|opener| line.strip_suffix(opener));
        let element = word.strip_prefix('<').and(line.strip_suffix('>')).filter(|_| !word.contains('/'));
        let here_document = word.find("<<").map(|at| &line[..before.len() + at]);
        let is_open =
            is_flag || line.ends_with([':', '=', '[', '(', '{', '\\']) || line.ends_with("=>") || line.ends_with(" ->");
        let named = block.or(element).or(here_document).or(is_open.then_some(line))?;
        let named = named.trim_end_matches(['-', ':', '=', '>', '[', '(', '{', '\\', ',', '"', '\'', ' ', ']']);
        // PHP adds a field's class and visibility to its name.
        let named = named.split_once("\":").filter(|_| line.ends_with("]=>")).map_or(named, |(name, _)| name);
        let named = named.strip_suffix(" is").unwrap_or(named);
        let column = named.rfind(' ').map_or(0, |space| space + 1);
        let (lead, opens_block) = (line[..column].trim_end(), block.or(element).is_some());
        Some(Self { lead, column, name: last_name(named), opens_block })
    }

    /// Each with its index in `below`.
    fn values(&self, above: &[&str], below: &[&'a str]) -> Vec<(usize, &'a str)> {
        let texts = below.iter().map(|line| self.text_of(line)).enumerate();
        let inside = texts.clone().map_while(|(at, (column, text))| (column > self.column).then_some((at, text)));
        if matches!(self.name, "data" | "stringData") && self.is_of_kubernetes_secret(above, below) {
            let value = |text: &'a str| bare(text.split_once(": ").map_or(text, |(_, value)| value));
            return inside.map(|(at, text)| (at, value(text))).filter(|(_, value)| !is_placeholder(value)).collect();
        }
        if self.opens_block {
            // A line with a structure of its own is left to the rules for one line.
            let is_value = |text: &str| !text.contains(['"', '<']) && !text.contains(": ") && !is_setting(text);
            return inside.filter(|(_, text)| is_value(text) && is_secret(self.name, text, true)).collect();
        }
        if let Some(literal) = texts.clone().next().and_then(|(_, (_, text))| after_type(text)).map(bare) {
            return Vec::from_iter(is_secret(self.name, literal, true).then_some((0, literal)));
        }
        let is_lone = |value: &str| !(value.contains(' ') || value.starts_with('-') || value.ends_with(':'));
        let is_item = |text: &str| text.starts_with(['-', '"', '\'']) && !self.name.starts_with('-');
        let lone = texts.map_while(|(at, (_, text))| {
            let value = bare(text.strip_prefix("- ").unwrap_or(text));
            ((at == 0 || is_item(text)) && is_lone(value) && !is_setting(value)).then_some((at, value))
        });
        lone.filter(|(_, value)| is_password_like(value) && is_secret(self.name, value, false)).collect()
    }

    /// A line without the words that it shares with the lead, numbers aside, and the column at which the rest starts.
    fn text_of<'l>(&self, line: &'l str) -> (usize, &'l str) {
        let text = line[shared_lead(line.bytes(), self.lead.bytes().chain([b' ']))..].trim_ascii_start();
        (line.len() - text.len(), text.trim_ascii_end())
    }

    fn is_of_kubernetes_secret(&self, above: &[&str], below: &[&str]) -> bool {
        // `Some` at the object's `kind`, or at its end.
        let verdict = |line: &&str| {
            let (column, text) = self.text_of(line);
            match field(text).filter(|(label, _)| *label == "kind" && column == self.column) {
                Some((_, kind)) => Some(kind == "Secret"),
                None => (column < self.column || text == "---").then_some(false),
            }
        };
        above.iter().rev().find_map(verdict) == Some(true) || below.iter().find_map(verdict) == Some(true)
    }
}

/// The `value` of a pair whose `name` or `key` says that it is secret, as in a container's environment, or of an object
/// that is so named or marked.
fn value_field<'a, 'f>(line: &'a str, above: &[&'f str], below: &[&'f str]) -> Option<&'a str> {
    if !line.contains("alue") && !line.ends_with("</string>") {
        return None;
    }
    let (_, value) = field(line).filter(|(label, _)| is_listed("value string ParameterValue", label))?;
    // A field that opens a list's item has the others below it.
    let (above, below) = if line.contains("- value") { (&[][..], below) } else { (above, &[][..]) };
    let opening = |line: &'f str| Some((last_name(line.trim_end().strip_suffix(':')?), "{"));
    let mut fields = above.iter().rev().chain(below).take(FIELD_LINES).map_while(|line| field(line).or(opening(line)));
    let name = fields.find_map(|(label, text)| match text {
        "{" => Some(Some(label)),
        "true" if label == "sensitive" => Some(Some("password")),
        _ if is_listed("value string", label) => Some(None),
        _ => is_listed("name key ParameterKey", label).then_some(Some(last_name(text))),
    })??;
    is_secret(name, value, true).then_some(value)
}

/// The label and value of `label: value`, `label = value`, `<label>value</label>` or `<any label="value">`.
fn field(line: &str) -> Option<(&str, &str)> {
    let line = line.trim_ascii_end();
    let element = || line.strip_suffix('>')?.rsplit_once("</")?.0.split_once('>');
    let attribute = || line.strip_suffix("\">")?.rsplit_once("=\"");
    let (label, value) =
        element().or_else(attribute).or_else(|| line.rsplit_once(": ")).or_else(|| line.rsplit_once(" = "))?;
    Some((last_name(label.trim_end_matches(['"', '\'', ' '])), bare(value)))
}

fn last_name(text: &str) -> &str {
    text.rsplit(|c: char| !c.is_ascii_alphanumeric() && !"_-.".contains(c)).next().unwrap_or_default()
}

/// Without its quotes, and whatever leads on to the next line.
fn bare(value: &str) -> &str {
    value.trim_end_matches([',', ';', '\\', ' ']).trim_start().trim_matches(['"', '\''])
}

/// `NAME=value`, as opposed to base64 with its padding.
fn is_setting(text: &str) -> bool {
    text.trim_end_matches('=').contains('=')
}
