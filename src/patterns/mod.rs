//! The catalogue of what tools' errors look like. One pass over a line picks the few regexes worth running.

#[cfg(test)]
mod branches;
pub mod commands;
mod context;
mod examples;
pub mod layout;
mod literals;
mod paths;
mod pattern;
mod phrases;
mod prefixes;
pub mod progress;
mod regex;
mod spec;
mod tallies;
mod triggers;
mod versions;
pub mod words;

use std::cmp::Reverse;
use std::sync::OnceLock;

use sha2::{Digest, Sha256};

pub use examples::Fault;
pub use layout::LayoutSpec;
pub use paths::{PathRole, PathRule, Paths};
pub use pattern::{Match, Pattern, Site};
pub use phrases::{ExitCode, Meaning, Meanings, Phrase, Phrases};
pub use prefixes::{Prefix, Prefixes, TaskLine};
pub use regex::{Found, Lazy};
pub use spec::{Examples, Role, Spec};
pub use versions::{Stated, VersionRule, VersionRules};

use crate::log::{Line, Sieve};
use layout::{EmbeddedLayout, Layout};
use triggers::Triggers;

const MAX_OWN_PATTERNS: usize = 1000;

/// A built-in pattern as the build script indexed it.
struct Embedded {
    id: &'static str,
    role: Role,
    needs: &'static str,
    regex: &'static str,
    source: &'static str,
}

include!(concat!(env!("OUT_DIR"), "/built_in.rs"));

pub struct Catalogue {
    /// Keys of workflow files that the config vouches for.
    pub accepted_workflow_keys: Vec<String>,
    patterns: Vec<Pattern>,
    layouts: Vec<Layout>,
    prefixes: Prefixes,
    paths: Paths,
    phrases: Phrases,
    exit_codes: Vec<ExitCode>,
    tallies: Vec<tallies::Tally>,
    signs: progress::Signs,
    time_limits: Vec<progress::TimeLimit>,
    versions: Vec<VersionRule>,
    /// The user's additions other than patterns, as text, by which a change in them is noticed.
    own_context: String,
    /// Without the version rules, and with them.
    sieve: [OnceLock<Sieve>; 2],
    triggers: OnceLock<Triggers>,
}

impl Catalogue {
    pub fn built_in() -> Self {
        let context::Context { prefix, path, phrase, exit_code, tally, progress, pulse, time_limit, version } =
            context::Context::built_in();
        Self {
            accepted_workflow_keys: Vec::new(),
            patterns: BUILT_IN.iter().map(Pattern::embedded).collect(),
            layouts: LAYOUTS.iter().map(Layout::embedded).collect(),
            prefixes: Prefixes::new(prefix),
            paths: Paths(path),
            phrases: Phrases::new(phrase),
            exit_codes: exit_code,
            tallies: tally,
            signs: progress::Signs { runners: progress, pulses: pulse },
            time_limits: time_limit,
            versions: version,
            own_context: String::new(),
            sieve: Default::default(),
            triggers: OnceLock::new(),
        }
    }

    /// Adds a pattern of the user's, written at `place`, in place of any built-in one with its id.
    pub fn add(&mut self, spec: Spec, place: String) -> Result<(), String> {
        let own = || self.patterns.iter().filter(|known| known.defined_at.is_some());
        if let Some(first) = own().find(|known| known.id == spec.id).and_then(|known| known.defined_at.as_ref()) {
            return Err(format!("the id is already used at {first}"));
        }
        if own().count() == MAX_OWN_PATTERNS {
            return Err(format!("it is over the limit of {MAX_OWN_PATTERNS} patterns"));
        }
        let pattern = Pattern::own(spec, place)?;
        self.patterns.retain(|known| known.id != pattern.id);
        self.patterns.push(pattern);
        (self.sieve, self.triggers) = Default::default();
        Ok(())
    }

    /// Switches off the built-in pattern with this id, or all whose ids start so if it ends in `*`.
    pub fn disable(&mut self, id: &str) {
        self.patterns.retain(|known| known.defined_at.is_some() || !selects(id, &known.id));
        self.layouts.retain(|known| known.is_own || !selects(id, &known.id));
        (self.sieve, self.triggers) = Default::default();
    }

    /// The built-in id most like `id`, if `id` itself selects none.
    pub fn correction(id: &str) -> Option<&'static str> {
        let ids = || BUILT_IN.iter().map(|embedded| embedded.id).chain(LAYOUTS.iter().map(|embedded| embedded.id));
        ids().all(|known| !selects(id, known)).then(|| ids().min_by_key(|known| strsim::levenshtein(id, known)))?
    }

    pub fn patterns(&self) -> &[Pattern] {
        &self.patterns
    }

    /// Changes whenever the same evidence could be judged differently.
    pub fn revision(&self) -> String {
        format!("{}+{}", env!("CARGO_PKG_VERSION"), self.digest(JUDGING_REVISION, |spec| format!("{spec:?}")))
    }

    /// Changes whenever the same log could leave other evidence.
    fn scan_revision(&self) -> String {
        self.digest(SCANNING_REVISION, |spec| format!("{:?} {}", spec.role, spec.regex))
    }

    fn digest(&self, built_in: u64, of_own: impl Fn(&Spec) -> String) -> String {
        let mut digest = Sha256::new().chain_update(built_in.to_le_bytes()).chain_update(&self.own_context);
        // Hashing every id would be a good part of the time to start.
        if self.patterns.len() + self.layouts.len() != BUILT_IN.len() + LAYOUTS.len() {
            let ids = self.patterns.iter().map(|it| &it.id).chain(self.layouts.iter().map(|it| &it.id));
            ids.for_each(|id| digest.update(id.as_bytes()));
        }
        self.patterns.iter().filter(|it| it.defined_at.is_some()).for_each(|own| digest.update(of_own(own.spec())));
        hex::encode(&digest.finalize()[..8])
    }

    pub fn sieve(&self) -> &Sieve {
        self.sieve_for(true)
    }

    /// A log that will be neither stored nor compared with another is read faster without its versions.
    pub fn sieve_for(&self, versions: bool) -> &Sieve {
        self.sieve[usize::from(versions)].get_or_init(|| {
            let layouts = layout::Layouts::new(self.layouts.clone(), self.prefixes.clone());
            let list = if versions { self.versions.clone() } else { Vec::new() };
            let versions = VersionRules { list, prefixes: self.prefixes.clone() };
            triggers::sieve(&self.patterns, layouts, versions, self.scan_revision()).with_signs(self.signs.clone())
        })
    }

    /// Does `read`, while another thread builds what is needed to judge the lines that it keeps.
    pub fn prepare_during<T>(&self, read: impl FnOnce() -> T) -> T {
        rayon::in_place_scope(|scope| {
            scope.spawn(|_| {
                self.prefixes.prepare();
                self.triggers();
                self.phrases.prepare();
            });
            read()
        })
    }

    fn triggers(&self) -> &Triggers {
        self.triggers.get_or_init(|| Triggers::of(&self.patterns))
    }

    /// Every pattern that a line of output matches: the user's first, then the most specific.
    pub fn matches<'a>(&'a self, site: Site<'a>) -> Vec<Match<'a>> {
        let line = &site.lines[site.index].text;
        let lower_case = line.to_ascii_lowercase();
        let triggered = self.triggers().patterns_for(&lower_case);
        if triggered.is_empty() {
            return Vec::new();
        }
        let mut found = self.try_each(
            triggered.iter().map(|&(index, length)| (&self.patterns[index], Some(length))),
            line,
            &lower_case,
        );
        found.retain(|found| found.pattern.fits_context(site, &self.prefixes));
        found
    }

    /// The same match, for a caller that cannot keep its text.
    pub fn owned(&self, found: &Match) -> Option<Match<'_>> {
        let pattern = self.patterns.iter().find(|pattern| std::ptr::eq(*pattern, found.pattern))?;
        Some(Match { pattern, text: found.text.to_string().into(), specificity: found.specificity })
    }

    /// The `command` patterns that a line of a script matches, in the same order.
    pub fn commands<'a>(&'a self, line: &'a str) -> Vec<Match<'a>> {
        let commands = self.patterns.iter().filter(|pattern| pattern.role == Role::Command);
        let mut found = self.try_each(commands.map(|pattern| (pattern, None)), line, &line.to_ascii_lowercase());
        let lines = [Line { text: line.to_owned(), ..Line::default() }];
        found.retain(|found| found.pattern.fits_context(Site { lines: &lines, index: 0 }, &self.prefixes));
        found
    }

    fn try_each<'a>(
        &self,
        patterns: impl Iterator<Item = (&'a Pattern, Option<usize>)>,
        line: &'a str,
        lower_case: &str,
    ) -> Vec<Match<'a>> {
        let layers: Vec<&str> = self.prefixes.layers(line).collect();
        let attempt = |(pattern, trigger): (&'a Pattern, _)| {
            let specificity = pattern.specificity(lower_case, trigger)?;
            let text = pattern.regex().innermost(&layers, lower_case)?;
            Some(Match { pattern, text: text.into(), specificity })
        };
        let mut found: Vec<Match> = patterns.filter_map(attempt).collect();
        found.sort_by_key(|found| Reverse((found.pattern.defined_at.is_some(), found.specificity)));
        found
    }
}

fn selects(selector: &str, id: &str) -> bool {
    selector.strip_suffix('*').map_or(selector == id, |start| id.starts_with(start))
}
