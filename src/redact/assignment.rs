//! Values whose name says that they are secret: variables, flags, headers, and fields of JSON, YAML or XML.
//!
//! This is plain string code, because nearly every log has `token: ***` in it and should compile no regex for that.

use serde::Deserialize;

use super::Span;
use super::link::{
    JUDGED_BYTES, Link, MAX_NAME_BYTES, extent, first_item, is_variable, link, next_value, without_scheme,
};
use super::rules::RULES;
use super::value::{
    has_digit, is_complaint, is_error_code, is_generated, is_hex, is_identifier, is_listed, is_measure, is_passphrase,
    is_password_like, is_path, is_placeholder, is_prose, is_random, is_version,
};

/// Of one name, in a list.
const MAX_VALUES: usize = 50;
/// After the telling word, these leave the name that of a secret, as in `TOKEN_PROD`.
const VARIANTS: &str = "prod production staging stage dev test ci live old new value base b64 base64 hex raw plain \
    data string confirmation confirm";
/// After the telling word, these make the name that of something else, as in `TOKEN_FILE`.
const ATTRIBUTES: &str = "file path dir name names id ids arn url uri endpoint type kind length len size count limit \
    version ref sha sha256 commit digest checksum fingerprint algorithm helper provider source expiry ttl sock identity";
/// A parser's complaint about a token of source code.
const PARSER_WORDS: &str = "unexpected expected unknown illegal unrecognized unrecognised near at next last current";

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

/// A name in its line.
struct Named<'a> {
    line: &'a str,
    before: &'a str,
    name: &'a str,
    is_bare: bool,
    holds: Holds,
    link: Link,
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

/// Whether a value that stands apart from its name is secret. Unless it `is_literal`, it may be source code.
pub fn is_secret(name: &str, value: &str, is_literal: bool) -> bool {
    let quote = if is_literal { "\"" } else { "" };
    let start = name.len() + ": ".len() + quote.len();
    RULES
        .find(&format!("{name}: {quote}{value}{quote}"))
        .iter()
        .any(|secret| secret.start == start && secret.len() * 2 > value.len())
}

impl Name {
    /// The secrets that follow the name around `word`.
    pub fn values_after(&self, line: &str, word: Span) -> Vec<Span> {
        let Some((name, holds)) = self.name_around(line, &word) else { return Vec::new() };
        let Some((link, rest)) = link(&line[..name.start], &line[name.end..]) else { return Vec::new() };
        let is_plural = line[name.clone()].ends_with(['s', 'S']);
        let mut rest = first_item(rest).filter(|_| is_plural && link != Link::Loose).unwrap_or(rest);
        let is_list = line[..line.len() - rest.len()].trim_end().ends_with(['[', '(']);
        let (before, is_bare) = (&line[..name.start], name == word);
        let named = Named { line, before, name: &line[name], is_bare, holds, link };
        let mut secrets = Vec::new();
        for index in 0..MAX_VALUES {
            let (value, is_secret) = named.value_at(rest);
            // Under a name for one secret, a list may as well hold messages about it.
            let is_likely =
                || index == 0 || !is_list || is_plural || line.get(value.clone()).is_some_and(is_password_like);
            secrets.extend((is_secret && is_likely()).then(|| value.clone()));
            let next = line.get(value.end..).and_then(|after| next_value(after, is_list));
            let Some(next) = next.filter(|_| link != Link::Loose) else { break };
            rest = next;
        }
        secrets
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

impl Named<'_> {
    /// The value that `rest` starts with, and whether it is a secret.
    fn value_at(&self, rest: &str) -> (Span, bool) {
        let Self { line, before, name, is_bare, holds, link } = *self;
        let (rest, has_scheme) = without_scheme(rest);
        let start = line.len() - rest.len();
        let is_listed_variable = !is_bare && is_variable(name) && line[..start].ends_with(": ");
        if holds == Holds::Password && is_listed_variable && is_passphrase(rest) {
            return (start..line.trim_end().len(), true);
        }
        let judged = &rest[..rest.floor_char_boundary(JUDGED_BYTES)];
        // In `user-token:value@host` the host is no part of it.
        let host = judged.find('@').filter(|_| line[..start].ends_with(':') && holds != Holds::Password);
        let (judged, whole) = host.map_or((judged, rest), |host| (&judged[..host], &rest[..host]));
        let span = extent(before, name, judged);
        let (value, after) = (&judged[span.clone()], &judged[span.end..]);
        let found = Assignment { before, name, is_bare, holds, link, value, is_quoted: span.start > 0, after };
        let is_credential = has_scheme && value.len() >= 8 && (is_password_like(value) || is_random(value));
        let is_secret = !is_placeholder(value) && (is_credential || found.is_secret());
        (super::shifted(if is_secret { extent(before, name, whole) } else { span }, start), is_secret)
    }
}

impl Assignment<'_> {
    fn is_secret(&self) -> bool {
        let Self { value, holds, link, .. } = *self;
        if is_complaint(value)
            || is_version(value)
            || is_path(value)
            || value.contains("://")
            || !self.is_quoted && self.is_code()
            || holds != Holds::Password && self.after.starts_with(": ") && is_error_code(value)
        {
            return false;
        }
        let is_flag = self.name.starts_with('-') || self.before.ends_with(" /");
        let is_vague = self.is_bare && !is_listed("tokens secrets", self.name);
        let last_word = self.before.trim_end().rsplit(' ').next().unwrap_or_default();
        match (holds, link) {
            (Holds::Key, Link::Equals) if self.is_in_query() => value.len() >= 8 && is_password_like(value),
            (Holds::Key, Link::Loose) if !is_flag => false,
            // A bare `key` is as often a cache's, made of words and a hash.
            (Holds::Key, _) if is_vague && (self.name == "KEY" || !is_variable(self.name)) => {
                value.len() >= 16 && is_random(value)
            }
            (Holds::Key, _) if is_variable(self.name) => {
                value.len() >= 10 && is_password_like(value) && !self.is_slug()
            }
            (Holds::Key, _) => is_generated(value) && !self.is_slug(),
            (_, Link::Spaced | Link::Loose | Link::Cell) if self.name == "PASS" => false,
            (_, Link::Cell) => is_password_like(value) && !self.is_slug() && !is_measure(value),
            (Holds::Token, _) if self.is_bare && is_listed(PARSER_WORDS, last_word) => is_generated(value),
            (Holds::Password, Link::Loose) if is_flag => !is_prose(value),
            (Holds::Token, Link::Loose) if !is_flag && !is_variable(self.name) && !self.is_pair() => {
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

    /// As Python prints each header of a request: `(b'name', b'value')`.
    fn is_pair(&self) -> bool {
        let opening = self.before.strip_suffix(['"', '\'']).map(|it| it.trim_end_matches('b'));
        self.is_quoted
            && opening.is_some_and(|it| it.ends_with(['(', '[']))
            && self.after.trim_start_matches(['"', '\'']).starts_with([')', ']'])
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
