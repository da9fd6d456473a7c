//! Values whose name says that they are secret: variables, flags, headers, and fields of JSON, YAML or XML.
//!
//! This is plain string code, because nearly every log has `token: ***` in it and should compile no regex for that.

use serde::Deserialize;

use super::Span;
use super::rules::RULES;
use super::value::{
    has_digit, is_complaint, is_generated, is_hex, is_identifier, is_listed, is_passphrase, is_password_like, is_path,
    is_placeholder, is_prose, is_random, is_version,
};

const MAX_NAME_BYTES: usize = 80;
/// A value is judged by its start, which keeps a line of many `token=` linear.
const JUDGED_BYTES: usize = 300;
/// After the telling word, these leave the name that of a secret, as in `TOKEN_PROD`.
const VARIANTS: &str = "prod production staging stage dev test ci live old new value base b64 base64 hex raw plain \
    data string confirmation confirm";
/// After the telling word, these make the name that of something else, as in `TOKEN_FILE`.
const ATTRIBUTES: &str = "file path dir name names id ids arn url uri endpoint type kind length len size count limit \
    version ref sha sha256 commit digest checksum fingerprint algorithm helper provider source expiry ttl sock";
const SCHEMES: &str = "basic bearer token bot apikey api-key key negotiate ntlm oauth splunk ssws sharedkey";
/// A parser's complaint about a token of source code.
const PARSER_WORDS: &str = "unexpected expected unknown illegal unrecognized unrecognised near at next last current";
/// Between a name and its value when each is a field of its own.
const VALUE_FIELDS: [&str; 5] = ["value=", "value\":", "value':", "value:", "ParameterValue="];

/// What a name promises, from the surest to the vaguest.
#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Holds {
    /// Anything that a person may choose.
    Password,
    /// A secret, though code and prose use the word for other things too.
    Token,
    /// A secret only if the value looks like one.
    Key,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Name {
    pub words: Vec<String>,
    holds: Holds,
    /// If not empty, what precedes the word in the name must end in one of these.
    #[serde(default)]
    after: String,
    #[serde(default)]
    not_after: String,
    /// The word also ends ordinary ones, as `pass` ends `bypass`.
    #[serde(default)]
    whole: bool,
}

/// What stands between a name and its value.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Link {
    /// `NAME=value`, or an XML element.
    Equals,
    /// `name: value`, `name = value` or `name => value`.
    Spaced,
    /// A space, a comma or a bare colon, which join many other things.
    Loose,
}

struct Assignment<'a> {
    before: &'a str,
    name: &'a str,
    /// The name is the telling word alone.
    is_bare: bool,
    holds: Holds,
    link: Link,
    value: &'a str,
    is_quoted: bool,
    after: &'a str,
}

impl Name {
    /// The secret that follows the name around `word`, if there is one.
    pub fn value_after(&self, line: &str, word: Span) -> Option<Span> {
        let (name, holds) = self.name_around(line, &word)?;
        let (before, is_bare) = (&line[..name.start], name == word);
        let (link, rest) = link(before, &line[name.end..])?;
        let (rest, has_scheme) = without_scheme(rest);
        let name = &line[name];
        let start = line.len() - rest.len();
        if holds == Holds::Password
            && !is_bare
            && is_variable(name)
            && line[..start].ends_with(": ")
            && is_passphrase(rest)
        {
            return Some(start..line.trim_end().len());
        }
        let judged = &rest[..rest.floor_char_boundary(JUDGED_BYTES)];
        // In `user-token:value@host` the host is no part of it.
        let host = judged.find('@').filter(|_| line[..start].ends_with(':') && holds != Holds::Password);
        let (judged, whole) = host.map_or((judged, rest), |host| (&judged[..host], &rest[..host]));
        let span = extent(before, name, judged);
        let (value, after) = (&judged[span.clone()], &judged[span.end..]);
        let found = Assignment { before, name, is_bare, holds, link, value, is_quoted: span.start > 0, after };
        let is_credential = has_scheme && value.len() >= 8 && (is_password_like(value) || is_random(value));
        (!is_placeholder(value) && (is_credential || found.is_secret()))
            .then(|| super::shifted(extent(before, name, whole), start))
    }

    fn name_around(&self, line: &str, word: &Span) -> Option<(Span, Holds)> {
        let bytes = line.as_bytes();
        let splits_word = |at: usize| {
            let (left, right) = (at.checked_sub(1).map_or(b' ', |at| bytes[at]), *bytes.get(at).unwrap_or(&b' '));
            left.is_ascii_alphabetic() && right.is_ascii_lowercase()
                || left.is_ascii_uppercase() && right.is_ascii_uppercase()
        };
        if splits_word(word.end) || self.whole && splits_word(word.start) {
            return None;
        }
        let in_name = |byte: &&u8| byte.is_ascii_alphanumeric() || b"_-.".contains(byte);
        let start = word.start - bytes[..word.start].iter().rev().take(MAX_NAME_BYTES).take_while(in_name).count();
        let end = word.end + bytes[word.end..].iter().take(MAX_NAME_BYTES).take_while(in_name).count();
        let head = line[start..word.start].trim_end_matches(['_', '-', '.']).to_ascii_lowercase();
        let follows = |words: &str| words.split_whitespace().any(|word| head.ends_with(word));
        if follows(&self.not_after) || !(self.after.is_empty() || follows(&self.after)) {
            return None;
        }
        let tail = &line[word.end..end];
        let mut later = tail.split(['_', '-', '.']).filter(|word| !word.bytes().all(|byte| byte.is_ascii_digit()));
        if tail.contains('.') || later.clone().any(|word| is_listed(ATTRIBUTES, word)) {
            return None;
        }
        Some((start..end, if later.all(|word| is_listed(VARIANTS, word)) { self.holds } else { Holds::Key }))
    }
}

/// What joins a name to its value, and the text from the value on.
fn link<'a>(before: &str, after: &'a str) -> Option<(Link, &'a str)> {
    if before.ends_with('<') && !after.starts_with("> ") && after.starts_with('>') {
        return Some((Link::Equals, &after[1..]));
    }
    let closed = after.trim_start_matches(['"', '\'', ']', '`']);
    let was_quoted = closed.len() < after.len();
    let next = closed.trim_start_matches([' ', '\t']);
    let field = next.trim_start_matches([',', ' ', '"', '\'']);
    if let Some(rest) = VALUE_FIELDS.iter().find_map(|label| field.strip_prefix(label)) {
        return Some((Link::Spaced, rest.trim_start()));
    }
    let (link, rest) = match next.as_bytes() {
        [b'=', b'=', ..] | [b':', b':', ..] => return None,
        [b'=', b'>', ..] | [b':' | b'?', b'=', ..] => (Link::Spaced, &next[2..]),
        [b'=', ..] if next.len() < closed.len() => (Link::Spaced, &next[1..]),
        [b'=', ..] => return Some((Link::Equals, &next[1..])),
        [b':', b' ' | b'\t' | b'"' | b'\'' | b'[', ..] => (Link::Spaced, &next[1..]),
        [b':', ..] if before.ends_with(':') => return None,
        // As Go prints a struct.
        [b':', ..] if is_in_braces(before) => return Some((Link::Equals, &next[1..])),
        [b':', ..] => (Link::Loose, &next[1..]),
        [b',', ..] if was_quoted => (Link::Loose, &next[1..]),
        [b'(', b'"' | b'\'', ..] => (Link::Loose, &next[1..]),
        _ if next.len() == closed.len() || before.ends_with('$') => return None,
        _ => (Link::Loose, ["is: ", "is ", "was ", "to "].iter().find_map(|it| next.strip_prefix(it)).unwrap_or(next)),
    };
    let rest = rest.trim_start();
    let wrappers = ["b", "r", "u", "@", "[", "Some(", "String(", "str = ", "string = ", "String = "];
    let literal = wrappers.iter().filter_map(|it| rest.strip_prefix(it)).find(|rest| rest.starts_with(['"', '\'']));
    // Go prints a header's values as a list.
    let is_whole_value = |list: &&str| {
        let end = list.bytes().take(JUDGED_BYTES).position(|byte| b"] ".contains(&byte));
        end.is_some_and(|end| is_generated(&list[..end]) || next.starts_with(":[") && is_password_like(&list[..end]))
    };
    Some((link, literal.or(rest.strip_prefix('[').filter(is_whole_value)).unwrap_or(rest)))
}

fn is_in_braces(before: &str) -> bool {
    let near = before.bytes().rev().take(JUDGED_BYTES).find(|byte| b"{}".contains(byte));
    near == Some(b'{') && before.ends_with([' ', '{'])
}

/// Skips the `Bearer` of `Authorization: Bearer …`, and says whether there was one.
fn without_scheme(rest: &str) -> (&str, bool) {
    let inner = rest.trim_start_matches(['[', '"', '\'']);
    match inner.bytes().take(12).position(|byte| byte == b' ') {
        Some(space) if is_listed(SCHEMES, &inner[..space]) => (inner[space..].trim_start(), true),
        _ => (rest, false),
    }
}

/// The value at the start of `rest`, without its quotes.
fn extent(before: &str, name: &str, rest: &str) -> Span {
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
        b'&' | b';' | b',' if starts_field(at) => true,
        byte => byte.is_ascii_whitespace() || stops.contains(&byte),
    };
    let value = &rest[..(0..bytes.len()).find(ends).unwrap_or(bytes.len())];
    let is_closed_here =
        |c: char| [('(', ')'), ('[', ']'), ('{', '}')].iter().any(|it| c == it.1 && !value.contains(it.0));
    0..value.trim_end_matches(|c: char| ",;:".contains(c) || is_closed_here(c)).len()
}

fn is_variable(name: &str) -> bool {
    !name.contains(char::is_lowercase)
}

impl Assignment<'_> {
    fn is_secret(&self) -> bool {
        let Self { value, holds, link, .. } = *self;
        if is_complaint(value)
            || is_version(value)
            || is_path(value)
            || value.contains("://")
            || !self.is_quoted && self.is_code()
        {
            return false;
        }
        let is_flag = self.name.starts_with('-');
        let last_word = self.before.trim_end().rsplit(' ').next().unwrap_or_default();
        match (holds, link) {
            (Holds::Key, Link::Equals) if self.is_in_query() => value.len() >= 8 && is_password_like(value),
            (Holds::Key, Link::Loose) if !is_flag => false,
            // A bare `key` is as often a cache's, made of words and a hash.
            (Holds::Key, _) if self.is_bare && (self.name == "KEY" || !is_variable(self.name)) => {
                value.len() >= 16 && is_random(value)
            }
            (Holds::Key, _) if is_variable(self.name) => {
                value.len() >= 10 && is_password_like(value) && !self.is_slug()
            }
            (Holds::Key, _) => is_generated(value) && !self.is_slug(),
            (_, Link::Spaced | Link::Loose) if self.name == "PASS" => false,
            (Holds::Token, _) if self.is_bare && is_listed(PARSER_WORDS, last_word) => is_generated(value),
            (Holds::Password, Link::Loose) if is_flag => !is_prose(value),
            (Holds::Token, Link::Loose) if !is_flag && !is_variable(self.name) => {
                let is_image = is_hex(value) && self.before.ends_with('/');
                is_generated(value) && !self.is_slug() && !is_image
            }
            (_, Link::Loose) => is_password_like(value) && !self.is_slug(),
            _ if self.is_setting() => !is_prose(value) && (holds == Holds::Password || !self.is_small_number()),
            (Holds::Password, _) if self.is_quoted || self.stands_alone() => !is_prose(value),
            (Holds::Token, _) if self.is_quoted && !self.is_bare => value.len() >= 6 && !value.ends_with('*'),
            (Holds::Token, _) if self.stands_alone() && self.is_surely_secret() => value.len() >= 8 && !is_prose(value),
            _ => is_password_like(value) && !(self.is_bare && holds == Holds::Token && self.is_slug()),
        }
    }

    fn is_surely_secret(&self) -> bool {
        let name = self.name.to_lowercase();
        !self.is_bare && ["key", "secret"].iter().any(|word| name.ends_with(word))
    }

    fn is_in_query(&self) -> bool {
        self.before.ends_with(['?', '&', ';'])
    }

    /// In a form that only ever gives a value: a variable, a flag or a field of an address.
    fn is_setting(&self) -> bool {
        let is_variable = is_variable(self.name);
        match self.link {
            Link::Equals => {
                is_variable
                    || self.name.starts_with('-')
                    || self.is_in_query()
                    || self.before.ends_with('<') && !(self.is_bare && self.holds == Holds::Token)
            }
            _ => is_variable && !self.is_bare && self.after.trim().is_empty(),
        }
    }

    /// A whole line of a settings file, or a field between spaces.
    fn stands_alone(&self) -> bool {
        match self.link {
            Link::Equals => !self.is_argument(),
            _ if self.before.ends_with("with ") || self.before.ends_with("using ") => true,
            _ => self.after.trim().is_empty() && !self.before.trim_end().ends_with(char::is_alphabetic),
        }
    }

    /// As in `login(user=user, password=given)`, on one line or several.
    fn is_argument(&self) -> bool {
        let starts_argument = self.before.trim().is_empty() || self.before.trim_end().ends_with(['(', ',']);
        self.after.starts_with(')') || self.after.starts_with(',') && starts_argument
    }

    fn is_small_number(&self) -> bool {
        self.value.len() < 8 && self.value.parse::<f64>().is_ok()
    }

    /// Words joined by dashes, as in the name of a cache or of a Kubernetes secret.
    fn is_slug(&self) -> bool {
        let is_word = |part: &&str| part.len() >= 3 && part.bytes().skip(1).all(|byte| byte.is_ascii_lowercase());
        let words = self.value.split(['-', '/', '.']).filter(|part| is_word(part) && !is_hex(part)).count();
        words >= 2 && !is_random(self.value)
    }

    /// An expression or a type in a quoted line of source code, or the next flag of a command.
    fn is_code(&self) -> bool {
        let value = self.value.trim_start_matches(['&', '*', '@', ':', '!']);
        let name = value.split(['(', '[', '<']).next().unwrap_or(value);
        let is_name = name.chars().all(|c| c.is_ascii_alphanumeric() || "_.:?!".contains(c)) && !is_random(name);
        let is_call = name.len() < value.len() && !is_random(value) && !self.is_setting()
            || value.ends_with([')', ']', '(', '[']) && name.len() < value.len();
        let ends_statement = self.after.starts_with(';') || self.is_argument();
        let has_parts = name.trim_end_matches('.').contains(['.', '_', ':']) && !is_generated(name);
        let is_member = has_parts && (!has_digit(name) || ends_statement) && !self.is_setting();
        let is_type = self.after.starts_with(" = ") || self.link != Link::Equals && is_identifier(name);
        let is_itself = self.name.to_lowercase().ends_with(&value.to_lowercase()) && !self.is_setting();
        let is_flag = self.value.starts_with('-') && self.link == Link::Loose && !is_random(value);
        is_flag || is_name && (is_call || is_member || is_type || is_itself)
    }
}

/// The `value:` under a `name:` that says it is secret, as Kubernetes lists a container's environment.
pub fn on_next_line(lines: &[&str]) -> impl Iterator<Item = (usize, Span)> {
    lines.windows(2).enumerate().filter_map(|(index, pair)| {
        let [above, line] = pair else { return None };
        let label = ["value: ", "value\": "].into_iter().find(|label| line.contains(label))?;
        let start = line.find(label)? + label.len();
        let (_, name) = above.split_once(&label.replace("value", "name"))?;
        let name = name.trim_matches(['"', ',', ' ', '\r']);
        let span = RULES.find(&format!("{name}={}", &line[start..])).into_iter().find(|it| it.start > name.len())?;
        Some((index + 1, span.start - name.len() - 1 + start..span.end - name.len() - 1 + start))
    })
}
