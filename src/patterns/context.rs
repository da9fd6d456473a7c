//! The parts of the catalogue that are not patterns, such as layouts, prefixes, paths, tallies and versions.

use serde::Deserialize;

use super::layout::Layout;
use super::progress::{Pulse, Runner, TimeLimit};
use super::tallies::Tally;
use super::{Catalogue, ExitCode, Fault, LayoutSpec, PathRule, Paths, Phrase, Phrases, Prefix, Prefixes, VersionRule};

const MAX_OWN_LAYOUTS: usize = 200;
const MAX_VERSION_RULES: usize = 300;
const MAX_ENTRIES: usize = 50;

#[derive(Deserialize)]
pub(super) struct Context {
    pub prefix: Vec<Prefix>,
    pub path: Vec<PathRule>,
    pub phrase: Vec<Phrase>,
    pub exit_code: Vec<ExitCode>,
    pub tally: Vec<Tally>,
    pub progress: Vec<Runner>,
    pub pulse: Vec<Pulse>,
    pub time_limit: Vec<TimeLimit>,
    pub version: Vec<VersionRule>,
}

impl Context {
    pub fn built_in() -> Self {
        serde_json::from_str(super::CONTEXT).expect("every test loads the built-in prefixes and paths")
    }
}

impl Catalogue {
    /// Adds a layout of the user's, in place of any with its id.
    pub fn add_layout(&mut self, spec: LayoutSpec) -> Result<(), String> {
        if self.layouts.iter().filter(|known| known.is_own).count() == MAX_OWN_LAYOUTS
            || spec.entries.len() > MAX_ENTRIES
        {
            return Err(format!("it is over the limit of {MAX_OWN_LAYOUTS} layouts, with {MAX_ENTRIES} entries each"));
        }
        self.note_own(&spec);
        self.layouts.retain(|known| known.id != spec.id);
        self.layouts.insert(0, Layout::own(spec)?);
        Ok(())
    }

    /// Adds a prefix of the user's, in place of any with its id. It is tried before the built-in ones.
    pub fn add_prefix(&mut self, prefix: Prefix) -> Result<(), String> {
        prefix.check()?;
        self.note_own(&prefix);
        let others = self.prefixes.list().iter().filter(|known| known.id != prefix.id).cloned();
        self.prefixes = Prefixes::new([prefix.clone()].into_iter().chain(others).collect());
        Ok(())
    }

    /// Adds a path rule of the user's, in place of any with its id. It is tried before the built-in ones.
    pub fn add_path(&mut self, rule: PathRule) -> Result<(), String> {
        rule.check()?;
        self.note_own(&rule);
        self.paths.0.retain(|known| known.id != rule.id);
        self.paths.0.insert(0, rule);
        Ok(())
    }

    /// Adds a phrase of the user's, in place of any with its id.
    pub fn add_phrase(&mut self, phrase: Phrase) {
        self.note_own(&phrase);
        self.phrases.add(phrase);
    }

    /// Adds the user's meaning of some exit codes, which goes before the built-in ones.
    pub fn add_exit_code(&mut self, exit_code: ExitCode) {
        self.note_own(&exit_code);
        self.exit_codes.insert(0, exit_code);
    }

    /// Adds a version rule of the user's, in place of any with its id. It is tried before the built-in ones.
    pub fn add_version(&mut self, rule: VersionRule) -> Result<(), String> {
        rule.check()?;
        if self.versions.len() == MAX_VERSION_RULES {
            return Err(format!(
                "it is over the limit of {MAX_VERSION_RULES} version rules, the built-in ones among them"
            ));
        }
        self.note_own(&rule);
        self.versions.retain(|known| known.id != rule.id);
        self.versions.insert(0, rule);
        Ok(())
    }

    pub fn version_rule(&self, id: &str) -> Option<&VersionRule> {
        self.versions.iter().find(|rule| rule.id == id)
    }

    fn note_own(&mut self, part: &impl std::fmt::Debug) {
        self.own_context += &format!("{part:?}");
        self.sieve = Default::default();
    }

    pub fn layout(&self, id: &str) -> Option<&LayoutSpec> {
        self.layouts.iter().find(|layout| layout.id == id).map(Layout::spec)
    }

    pub fn prefixes(&self) -> &Prefixes {
        &self.prefixes
    }

    pub fn phrases(&self) -> &Phrases {
        &self.phrases
    }

    /// Windows prints its codes signed or unsigned, so only the low 32 bits count.
    pub fn exit_code(&self, code: i64) -> Option<&ExitCode> {
        self.exit_codes.iter().find(|known| known.codes.contains(&(code as u32)))
    }

    pub fn time_limits(&self) -> &[TimeLimit] {
        &self.time_limits
    }

    pub fn paths(&self) -> &Paths {
        &self.paths
    }

    /// What is wrong with the layouts, or with the examples of the prefixes and paths.
    pub fn context_faults(&self) -> Vec<Fault> {
        let layouts = self.layouts.iter().map(|it| (&*it.id, it.spec().check().err().into_iter().collect()));
        let prefixes = self.prefixes.list().iter().map(|it| (&*it.id, it.faults()));
        let tallies = self.tallies.iter().map(|it| (&*it.id, it.faults()));
        let all = layouts.chain(prefixes).chain(tallies).chain(self.paths.0.iter().map(|it| (&*it.id, it.faults())));
        let all = all.chain(self.signs.runners.iter().map(|it| (&*it.id, it.faults())));
        let all = all.chain(self.signs.pulses.iter().map(|it| (&*it.id, it.faults())));
        let all = all.chain(self.time_limits.iter().map(|it| (&*it.id, it.faults())));
        let all = all.chain(self.versions.iter().map(|it| (&*it.id, it.faults())));
        let fault = |id: &str, message| Fault { id: id.to_owned(), place: None, message };
        all.flat_map(|(id, faults): (_, Vec<_>)| faults.into_iter().map(move |message| fault(id, message))).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_built_in_layout_prefix_and_path_is_sound() {
        let faults = Catalogue::built_in().context_faults();
        assert!(faults.is_empty(), "{faults:#?}");
    }
}
