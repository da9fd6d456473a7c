//! One pattern, parsed and compiled only when a line calls for it.

use std::borrow::Cow;
use std::sync::OnceLock;

use regex_automata::PatternID;

use super::literals;
use super::regex::{Lazy, Use, compile};
use super::{Embedded, Prefixes, Role, Spec};
use crate::log::Line;

const DEFAULT_WITHIN: u64 = 10;

pub struct Pattern {
    pub id: Cow<'static, str>,
    pub role: Role,
    /// `file:line` for one of the user's own.
    pub defined_at: Option<String>,
    needs: Cow<'static, str>,
    source: &'static str,
    spec: OnceLock<Box<Spec>>,
    regex: Cow<'static, str>,
    compiled: OnceLock<Box<Lazy>>,
    requires: OnceLock<Box<Lazy>>,
    unless: OnceLock<Box<Lazy>>,
}

/// A line among its neighbours.
#[derive(Clone, Copy)]
pub struct Site<'a> {
    pub lines: &'a [Line],
    pub index: usize,
}

/// A pattern that a line matched.
#[derive(Clone)]
pub struct Match<'a> {
    pub pattern: &'a Pattern,
    /// The line from where the tool's own message starts.
    pub text: Cow<'a, str>,
    /// How many literal characters of the pattern the line holds.
    pub specificity: usize,
}

impl Pattern {
    pub(super) fn embedded(embedded: &Embedded) -> Self {
        Self {
            id: embedded.id.into(),
            role: embedded.role,
            defined_at: None,
            needs: embedded.needs.into(),
            source: embedded.source,
            spec: OnceLock::new(),
            regex: embedded.regex.into(),
            compiled: OnceLock::new(),
            requires: OnceLock::new(),
            unless: OnceLock::new(),
        }
    }

    pub(super) fn own(spec: Spec, defined_at: String) -> Result<Self, String> {
        check(&spec)?;
        Ok(Self {
            id: spec.id.clone().into(),
            defined_at: Some(defined_at),
            needs: literals::needs(&spec.regex)?.into(),
            regex: spec.regex.clone().into(),
            spec: Box::new(spec.clone()).into(),
            ..Self::embedded(&Embedded { id: "", role: spec.role, needs: "", regex: "", source: "" })
        })
    }

    pub fn spec(&self) -> &Spec {
        self.spec.get_or_init(|| serde_json::from_str(self.source).expect("a test parses every built-in pattern"))
    }

    /// The literals of which every matching line holds one.
    pub(super) fn triggers(&self) -> impl Iterator<Item = &str> {
        literals::sets(&self.needs).take(1).flatten()
    }

    /// How much of the pattern's literal text the line holds, or `None` if it lacks some that it must. `trigger` is the
    /// length of the longest trigger in the line, if that is known already.
    pub(super) fn specificity(&self, lower_case: &str, mut trigger: Option<usize>) -> Option<usize> {
        let longest_held = |set| {
            trigger
                .take()
                .or_else(|| Iterator::filter(set, |text: &&str| lower_case.contains(text)).map(str::len).max())
        };
        literals::sets(&self.needs).map(longest_held).sum()
    }

    pub(super) fn regex(&self) -> &Lazy {
        self.compiled.get_or_init(|| Box::new(self.regex.to_string().into()))
    }

    pub(super) fn fits_context(&self, site: Site, prefixes: &Prefixes) -> bool {
        let spec = self.spec();
        let within = spec.within.unwrap_or(DEFAULT_WITHIN);
        let found = |cell: &OnceLock<Box<Lazy>>, source: &String| {
            let regex = cell.get_or_init(|| Box::new(source.clone().into()));
            let matches = |line: &Line| {
                regex
                    .innermost(&prefixes.layers(&line.text).collect::<Vec<_>>(), &line.text.to_ascii_lowercase())
                    .is_some()
            };
            site.near(within).any(matches)
        };
        spec.requires.as_ref().is_none_or(|source| found(&self.requires, source))
            && !spec.unless.as_ref().is_some_and(|source| found(&self.unless, source))
    }
}

impl<'a> Site<'a> {
    fn near(self, within: u64) -> impl Iterator<Item = &'a Line> {
        let ordinal = self.lines[self.index].ordinal;
        let first = self.lines.partition_point(|line| line.ordinal < ordinal.saturating_sub(within));
        self.lines[first..].iter().take_while(move |line| line.ordinal <= ordinal.saturating_add(within))
    }
}

impl Match<'_> {
    pub fn capture(&self, name: &str) -> Option<String> {
        let regex = Some(self.pattern.regex()).filter(|regex| regex.source.contains(&format!("<{name}>")))?;
        let found = regex.first(&*self.text)?;
        found.capture(name).or_else(|| found.field(name))
    }

    /// Whether the line gave every capture that the template uses. A regex may have one in only some alternatives.
    pub fn fills(&self, template: &str) -> bool {
        let placeholders = std::iter::successors(next_placeholder(template), |(_, _, after)| next_placeholder(after));
        placeholders.into_iter().all(|(_, name, _)| self.capture(name).is_some_and(|text| !text.is_empty()))
    }

    /// The template with each `{name}` replaced by that capture.
    pub fn fill(&self, template: &str) -> String {
        let mut filled = String::new();
        let mut rest = template;
        while let Some((before, name, after)) = next_placeholder(rest) {
            filled.push_str(before);
            filled.push_str(&self.capture(name).unwrap_or_default());
            rest = after;
        }
        filled + rest
    }
}

/// Splits around the first `{name}`. Other braces, as in `${{ secrets.X }}` or `${HOME}`, are plain text.
fn next_placeholder(template: &str) -> Option<(&str, &str, &str)> {
    template.match_indices('{').find_map(|(at, _)| {
        let (before, (name, after)) = (&template[..at], template[at + 1..].split_once('}')?);
        let is_name = !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        (is_name && !before.ends_with(['$', '{'])).then_some((before, name, after))
    })
}

/// Finds the faults that would otherwise show only when a line reaches the pattern.
pub(super) fn check(spec: &Spec) -> Result<(), String> {
    let regex = compile(&spec.regex, Use::Seldom)?;
    for (key, source) in [("requires", &spec.requires), ("unless", &spec.unless)] {
        source
            .as_deref()
            .map(|source| compile(source, Use::Often))
            .transpose()
            .map_err(|problem| format!("in `{key}`, {problem}"))?;
    }
    for mut template in [&spec.title, &spec.summary, &spec.advice].into_iter().flatten().map(String::as_str) {
        while let Some((_, name, after)) = next_placeholder(template) {
            if regex.group_info().to_index(PatternID::ZERO, name).is_none() {
                return Err(format!("`{{{name}}}` is used, but the regex has no capture `(?<{name}>…)`"));
            }
            template = after;
        }
    }
    if spec.role == Role::Command && spec.category.is_none() {
        return Err("a `command` pattern needs a `category`".into());
    }
    if spec.issue.as_ref().is_some_and(|url| !url.starts_with("https://") && !url.starts_with("http://")) {
        return Err("`issue` must be an http or https URL".into());
    }
    Ok(())
}
