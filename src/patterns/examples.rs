//! Tests a pattern on its own examples.

mod alternatives;

use serde::Serialize;

use super::{Catalogue, Pattern, Role, Site, pattern};
use crate::log::Line;
use crate::model::Action;

/// Something wrong with a pattern or its examples.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Fault {
    /// The pattern's id.
    pub id: String,
    /// Where the config defines it.
    pub place: Option<String>,
    /// What is wrong.
    pub message: String,
}

impl Catalogue {
    pub fn faults(&self) -> Vec<Fault> {
        let of = |pattern: &Pattern| {
            let fault = |message| Fault { id: pattern.id.to_string(), place: pattern.defined_at.clone(), message };
            self.faults_of(pattern).into_iter().map(fault).collect::<Vec<_>>()
        };
        self.patterns().iter().flat_map(of).collect()
    }

    pub fn faults_of(&self, pattern: &Pattern) -> Vec<String> {
        let spec = pattern.spec();
        let missed = spec.matches.as_slice().iter().filter(|example| self.lines_matched(pattern, example).is_empty());
        let caught = spec.rejects.as_slice().iter().filter(|example| !self.lines_matched(pattern, example).is_empty());
        let missed = missed.map(|example| format!("does not match {example:?}"));
        let caught = caught.map(|example| format!("matches its look-alike {example:?}"));
        let unproven = self.retries_without_example(pattern);
        let unproven = unproven.iter().map(|text| format!("grants a retry for `{text}`, which no example shows"));
        pattern::check(spec).err().into_iter().chain(missed).chain(caught).chain(unproven).collect()
    }

    /// A wrong retry hides a bug, so a built-in pattern must show each wording that earns one.
    fn retries_without_example<'a>(&self, pattern: &'a Pattern) -> Vec<&'a str> {
        let spec = pattern.spec();
        if pattern.defined_at.is_some() || spec.role != Role::Cause || spec.action() != Some(Action::Retry) {
            return Vec::new();
        }
        let lines = spec.matches.as_slice().iter().flat_map(|example| self.lines_matched(pattern, example));
        let shown: Vec<&str> = lines.flat_map(|line| self.prefixes.layers(line)).collect();
        let all = alternatives::of(&spec.regex).into_iter();
        all.filter(|branch| !shown.iter().any(|line| branch.is_taken_by(line))).map(|branch| branch.text).collect()
    }

    fn lines_matched<'a>(&self, pattern: &Pattern, example: &'a str) -> Vec<&'a str> {
        let numbered = (0..).zip(example.lines());
        let lines: Vec<Line> =
            numbered.map(|(ordinal, text)| Line { ordinal, text: text.into(), ..Line::default() }).collect();
        let matches = |index: usize| {
            let found = match pattern.role {
                Role::Command => self.commands(&lines[index].text),
                _ => self.matches(Site { lines: &lines, index }),
            };
            found.iter().any(|found| found.pattern.id == pattern.id)
        };
        example.lines().enumerate().filter(|&(index, _)| matches(index)).map(|(_, line)| line).collect()
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn every_built_in_pattern_is_complete_and_holds_on_its_examples() {
        let catalogue = Catalogue::built_in();
        let mut ids = HashSet::new();
        let mut faults = Vec::new();
        for pattern in catalogue.patterns() {
            let spec = pattern.spec();
            let lacks = [
                (!ids.insert(&spec.id), "an id of its own"),
                (spec.matches.as_slice().is_empty() || spec.rejects.as_slice().is_empty(), "examples"),
                (
                    spec.role == Role::Cause && (spec.meaning().is_none() || spec.advice.is_none()),
                    "a meaning or advice",
                ),
            ];
            let lacks = lacks.iter().filter(|(lacking, _)| *lacking).map(|(_, what)| format!("lacks {what}"));
            faults.extend(lacks.chain(catalogue.faults_of(pattern)).map(|fault| format!("{}: {fault}", spec.id)));
        }
        assert!(faults.is_empty(), "{}", faults.join("\n"));
    }

    #[test]
    fn only_a_built_in_retry_needs_an_example_for_each_alternative() {
        let source = "id = 'a/b'\nregex = 'link down|link lost'\ncategory = 'network'\nmatches = 'link down'";
        let mut catalogue = Catalogue::built_in();
        catalogue.disable("*");
        catalogue.add(toml::from_str(source).unwrap(), "own.toml:1".into()).unwrap();
        assert!(catalogue.faults().is_empty());
        catalogue.patterns[0].defined_at = None;
        assert_eq!(catalogue.faults()[0].message, "grants a retry for `link lost`, which no example shows");
    }
}
