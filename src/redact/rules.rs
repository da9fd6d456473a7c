//! The tables of rules, and the keyword search that chooses among them. Each table's file describes its fields.

use std::sync::{LazyLock, OnceLock};

use regex::bytes::{Regex, RegexBuilder};
use serde::Deserialize;

use super::Span;
use super::assignment::Name;
use super::value::{is_generated, is_opaque, is_placeholder};
use crate::log::Finder;

/// No token has fewer characters after its prefix.
const MIN_TOKEN_BODY: usize = 12;
/// Enough of a token to tell it from a name.
const JUDGED_TOKEN_BYTES: usize = 80;
const TOKEN_BODY: &str = r"[\w-]{16,}";
/// What `<arguments>`, `<word>` and `<value>` stand for in a pattern's regex.
const ARGUMENTS: &str = r"(?:\s+[^\s|;&]+)*?\s+";
const WORD: &str = r"(?:-\S+ +)*[^\s|;&-][^\s|;&]* +";
const VALUE: &str = r#"(?:"([^"]+)"|'([^']+)'|([^\s"'-][^\s"']*))"#;

const CHECKED: &str = "the built-in rules are checked by a test";

pub static RULES: LazyLock<Rules> = LazyLock::new(Rules::load);

pub struct Rules {
    pub rules: Vec<Rule>,
    keywords: Finder,
    /// For each keyword, the index of its rule and its length.
    owners: Vec<(usize, usize)>,
}

#[derive(Deserialize)]
struct Tables {
    names: Vec<Name>,
    tokens: Vec<Token>,
    patterns: Vec<Pattern>,
}

pub enum Rule {
    Token(Token),
    Name(Name),
    Pattern(Pattern),
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Token {
    prefixes: Vec<String>,
    body: Option<String>,
    vague: bool,
    #[serde(skip)]
    compiled: OnceLock<Regex>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Pattern {
    keywords: Vec<String>,
    with: Vec<String>,
    regex: String,
    unless: String,
    #[serde(skip)]
    compiled: OnceLock<Regex>,
    #[serde(skip)]
    compiled_unless: OnceLock<Regex>,
}

impl Rules {
    pub fn load() -> Self {
        let json = include_str!(concat!(env!("OUT_DIR"), "/masking_rules.json"));
        let Tables { names, tokens, patterns } = serde_json::from_str(json).expect(CHECKED);
        let rules = names.into_iter().map(Rule::Name).chain(tokens.into_iter().map(Rule::Token));
        let rules: Vec<Rule> = rules.chain(patterns.into_iter().map(Rule::Pattern)).collect();
        let owned = rules.iter().enumerate().flat_map(|(at, rule)| rule.keywords().iter().map(move |word| (word, at)));
        let (words, owners): (Vec<&str>, _) = owned.map(|(word, at)| (&**word, (at, word.len()))).unzip();
        Self { keywords: Finder::new(&words), owners, rules }
    }

    pub fn find(&self, line: &str) -> Vec<Span> {
        let (mut spans, mut patterns_tried, mut found) = (Vec::<Span>::new(), Vec::new(), Vec::new());
        self.keywords.each_in(&line.as_bytes().to_ascii_lowercase(), |keyword, start| {
            let (owner, length) = self.owners[keyword];
            found.push((start + length, start, owner));
        });
        found.sort_unstable();
        for (end, start, owner) in found {
            let word = start..end;
            // Skipping what is already masked keeps a line of many prefixes linear.
            let is_masked = spans.last().is_some_and(|span| span.start < word.start && word.end < span.end);
            match &self.rules[owner] {
                Rule::Pattern(pattern) if !patterns_tried.contains(&owner) => {
                    patterns_tried.push(owner);
                    spans.extend(pattern.find(line));
                }
                Rule::Token(token) if !is_masked => spans.extend(token.at(line, word)),
                Rule::Name(name) if !is_masked => spans.extend(name.values_after(line, word)),
                _ => {}
            }
        }
        spans
    }
}

/// Without Unicode classes, which take far longer to compile.
fn compile(regex: &str) -> Regex {
    RegexBuilder::new(regex).unicode(false).build().expect(CHECKED)
}

impl Rule {
    fn keywords(&self) -> &[String] {
        match self {
            Self::Token(token) => &token.prefixes,
            Self::Name(name) => &name.words,
            Self::Pattern(pattern) => &pattern.keywords,
        }
    }

    #[cfg(test)]
    pub fn is_compiled(&self) -> bool {
        match self {
            Self::Token(Token { compiled, .. }) | Self::Pattern(Pattern { compiled, .. }) => compiled.get().is_some(),
            Self::Name(_) => false,
        }
    }
}

impl Token {
    fn at(&self, line: &str, prefix: Span) -> Option<Span> {
        let (before, rest) = (&line[..prefix.start], &line[prefix.end..]);
        let is_joined = before.ends_with(|c: char| c.is_ascii_alphanumeric() || self.vague && "_-./+".contains(c));
        if is_joined && (self.vague || !before.ends_with("[0m")) {
            return None;
        }
        let in_token = |byte: &u8| byte.is_ascii_alphanumeric() || b"_-.+/=:~".contains(byte);
        let start = &rest[..rest.bytes().take(JUDGED_TOKEN_BYTES).take_while(in_token).count()];
        let looks_right = if self.vague { is_generated } else { is_opaque };
        let has_right_case = self.prefixes.iter().any(|known| *known == line[prefix.clone()]);
        if !has_right_case || start.len() < MIN_TOKEN_BODY || !looks_right(start) {
            return None;
        }
        let regex =
            self.compiled.get_or_init(|| compile(&format!("^(?:{})", self.body.as_deref().unwrap_or(TOKEN_BODY))));
        let body = rest[..regex.find(rest.as_bytes())?.end()].trim_end_matches('.');
        Some(prefix.start..prefix.end + body.len())
    }
}

impl Pattern {
    fn find(&self, line: &str) -> Vec<Span> {
        if !self.with.is_empty() && !self.with.iter().any(|text| line.contains(text)) {
            return Vec::new();
        }
        let expanded =
            || self.regex.replace("<arguments>", ARGUMENTS).replace("<word>", WORD).replace("<value>", VALUE);
        let is_excepted = |found: &[u8]| {
            !self.unless.is_empty() && self.compiled_unless.get_or_init(|| compile(&self.unless)).is_match(found)
        };
        let mut spans = Vec::new();
        for groups in self.compiled.get_or_init(|| compile(&expanded())).captures_iter(line.as_bytes()) {
            let secrets = groups.iter().skip(1).flatten();
            let secrets = secrets.filter(|secret| !line.get(secret.range()).is_some_and(is_placeholder));
            spans.extend(secrets.filter(|_| !is_excepted(&groups[0])).map(|secret| secret.range()));
        }
        spans
    }
}
