//! Sees through the prefixes that build tools put before other tools' output.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use regex_automata::meta::Regex;
use regex_automata::util::syntax;
use regex_automata::{Anchored, Input};
use serde::Deserialize;

use super::regex::Lazy;
use super::spec::Examples;

const MOST_LAYERS: usize = 6;

/// Patterns and layouts see through a prefix, such as BuildKit's `#12 3.45 `. A layout's `start` is tried on the whole
/// line first, and its further lines lose as many prefixes as `start` needed removed.
#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Prefix {
    /// `prefix/name`.
    pub id: String,
    /// Tried at the start of a line. A capture `kept` at its end is left on the line, and one called `task`
    /// tells apart the programs whose lines are interleaved. One called `package` names where the task runs.
    regex: Lazy,
    /// It stands before every line of another program's output, so layouts see through it too.
    #[serde(default)]
    relays: bool,
    /// A regex for what follows the prefix when its `task` has failed. The lines of a task that did not fail are not
    /// taken for the cause.
    failed: Option<Lazy>,
    /// A regex for what follows the prefix when its `task` has passed.
    passed: Option<Lazy>,
    /// Lines that it must match, which `patterns test` checks.
    #[serde(default)]
    matches: Examples,
    /// Look-alikes that it must not match.
    #[serde(default)]
    rejects: Examples,
}

impl Prefix {
    pub fn check(&self) -> Result<(), String> {
        let mut regexes = self.failed.iter().chain(&self.passed).chain([&self.regex]);
        regexes.try_for_each(|regex| regex.check().map(drop))
    }

    pub fn faults(&self) -> Vec<String> {
        let opens = |example: &str| self.regex.first(example).is_some_and(|found| found.range().start == 0);
        self.matches.faults(&self.rejects, opens)
    }
}

#[derive(Clone, Default)]
pub struct Prefixes {
    list: Vec<Prefix>,
    /// Copies share it, so that it is compiled once.
    all: Arc<OnceLock<Option<Regex>>>,
}

/// A line after the prefix of a program that relays it.
#[derive(Clone, Copy)]
pub struct Relayed<'a> {
    /// Which kind of prefix it is.
    pub kind: usize,
    pub prefix: &'a [u8],
    /// With its own indentation.
    pub rest: &'a [u8],
}

/// A line of one of several tasks whose results the tool states.
pub struct TaskLine<'a> {
    pub task: &'a str,
    /// What follows the task's name.
    pub output: &'a str,
    /// Whether the task passed, if this line says.
    pub passed: Option<bool>,
}

impl Prefixes {
    pub fn new(list: Vec<Prefix>) -> Self {
        Self { list, all: Arc::default() }
    }

    pub(super) fn prepare(&self) {
        self.all();
    }

    pub fn list(&self) -> &[Prefix] {
        &self.list
    }

    /// The line without surrounding space, then what is left as each prefix is taken off.
    pub fn layers<'a>(&self, line: &'a str) -> impl Iterator<Item = &'a str> {
        let inner = |text: &&'a str| text.get(self.opening(text.as_bytes())?.1..).map(str::trim_start);
        std::iter::successors(Some(line.trim()), move |text| inner(text).filter(|rest| !rest.is_empty()))
            .take(MOST_LAYERS)
    }

    pub fn relayed<'a>(&self, line: &'a [u8]) -> Option<Relayed<'a>> {
        let line = line.trim_ascii_start();
        // Trailing space is gone, so a relayed blank line lacks the end of its prefix.
        let blank = || {
            let may_be_blank = line.len() < 80 && matches!(line.last()?, b':' | b'|' | b']' | b'>' | b'0'..=b'9');
            self.opening(&[may_be_blank.then_some(line)?, b" "].concat()).filter(|&(_, end)| end > line.len())
        };
        let (kind, end) = blank().or_else(|| self.opening(line)).filter(|&(kind, _)| self.list[kind].relays)?;
        let (prefix, rest) = line.split_at(end.min(line.len()));
        Some(Relayed { kind, prefix, rest })
    }

    /// Which program printed a relayed line. Only a `task` capture's digits count, since others are times.
    pub fn speaker(&self, relayed: Relayed) -> u64 {
        let named = |task: Range<usize>| BuildHasherDefault::<DefaultHasher>::new().hash_one(&relayed.prefix[task]);
        self.capture(relayed, "task").map_or_else(|| crate::log::shape_of(relayed.prefix), named)
    }

    /// The capture of that name in the innermost of the line's prefixes that has one.
    pub fn named<'a>(&self, line: &'a [u8], name: &str) -> Option<&'a [u8]> {
        let layers = std::iter::successors(self.relayed(line), |outer| self.relayed(outer.rest)).take(MOST_LAYERS);
        layers.filter_map(|relayed| relayed.prefix.get(self.capture(relayed, name)?)).last()
    }

    fn capture(&self, relayed: Relayed, name: &str) -> Option<Range<usize>> {
        let regex = Some(&self.list[relayed.kind].regex).filter(|regex| regex.source.contains("<task>"))?;
        let kept = if regex.source.contains("<kept>") { relayed.rest } else { b"" };
        regex.first(&[relayed.prefix, kept, b" "].concat())?.range_of(name)
    }

    pub fn task_of<'a>(&self, line: &'a str) -> Option<TaskLine<'a>> {
        let (line, relayed) = (line.trim_ascii_start(), self.relayed(line.as_bytes())?);
        let Prefix { failed, passed, .. } = &self.list[relayed.kind];
        let task = failed.as_ref().and_then(|_| self.capture(relayed, "task"))?;
        let output = line.get(task.end..)?.trim_start();
        let says = |regex: &Option<Lazy>| regex.as_ref().is_some_and(|regex| regex.is_match(output));
        Some(TaskLine { task: line.get(task)?, output, passed: (says(failed) || says(passed)).then(|| says(passed)) })
    }

    /// The line without up to `depth` relaying prefixes.
    pub fn unwrapped<'a>(&self, line: &'a [u8], depth: u8) -> &'a [u8] {
        (0..depth).fold(line, |line, _| self.relayed(line).map_or(line, |relayed| relayed.rest))
    }

    /// The prefix that the text starts with, and its length.
    fn opening(&self, text: &[u8]) -> Option<(usize, usize)> {
        let found = self.all().as_ref()?.search_half(&Input::new(text).anchored(Anchored::Yes))?;
        let (kind, end) = (found.pattern().as_usize(), found.offset());
        let regex = &self.list[kind].regex;
        let kept = || regex.first(&text[..end])?.range_of("kept").map(|kept| kept.start);
        let is_spaced = text.get(end.checked_sub(1)?) == Some(&b' ');
        Some((kind, if !is_spaced && regex.source.contains("<kept>") { kept().unwrap_or(end) } else { end }))
    }

    fn all(&self) -> &Option<Regex> {
        self.all.get_or_init(|| {
            let sources: Vec<&str> = self.list.iter().map(|prefix| &*prefix.regex.source).collect();
            Regex::builder()
                .configure(Regex::config().auto_prefilter(false).dfa(false).onepass(false).utf8_empty(false))
                .syntax(syntax::Config::new().unicode(false).utf8(false))
                .build_many(&sources)
                .ok()
        })
    }
}

#[cfg(test)]
mod tests {
    use crate::patterns::Catalogue;

    #[test]
    fn wrapped_output_is_reduced_to_the_tools_own_message() {
        let catalogue = Catalogue::built_in();
        for prefix in ["web-1  | ", "   > ", "  12>", "[INFO][core] ", "#7 0.412 [core]: 2025/01/02 03:04:05 "] {
            let line = format!("{prefix}fatal: no such ref");
            assert_eq!(catalogue.prefixes().layers(&line).last(), Some("fatal: no such ref"), "{prefix}");
        }
    }

    #[test]
    fn a_place_in_the_source_is_not_a_prefix() {
        let catalogue = Catalogue::built_in();
        for line in ["src/a.c:4:1: error: x", "ld.lld: error: x", "3 errors", "12 | let x = 1;"] {
            assert_eq!(catalogue.prefixes().layers(line).collect::<Vec<_>>(), [line]);
        }
    }

    #[test]
    fn a_relayed_line_keeps_its_indentation() {
        let catalogue = Catalogue::built_in();
        assert_eq!(catalogue.prefixes().unwrapped(b"#7 0.412 app:test:   1) adds", 2), b"  1) adds");
        assert_eq!(catalogue.prefixes().unwrapped(b"#7 0.412", 1), b"");
    }
}
