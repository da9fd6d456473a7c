//! Reads test runners' and compilers' reports by their layout.
//!
//! While a log streams by, the `Collector` keeps the lines of each entry as a `Block`. For a step that failed,
//! `read` then turns the blocks into one item for each failed test or diagnostic.

mod collector;
mod item;
mod listing;
mod packages;
mod scripted;
mod spec;
mod template;

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::sync::OnceLock;

use memchr::memmem;

pub use collector::Collector;
pub use item::Item;
pub use listing::{Listing, may_have_recovered, read};
pub use packages::Package;
pub use spec::LayoutSpec;
pub use template::{Fields, escaped, quoted, word};

use super::Prefixes;
use super::literals;

/// A built-in layout as the build script indexed it.
pub(super) struct EmbeddedLayout {
    pub id: &'static str,
    pub cues: &'static [(usize, bool, &'static str)],
    pub source: &'static str,
}

#[derive(Clone)]
pub struct Layout {
    pub id: Cow<'static, str>,
    /// It comes from the user's config.
    pub is_own: bool,
    cues: Vec<Cue>,
    source: &'static str,
    spec: OnceLock<Box<LayoutSpec>>,
}

/// The literals without which a line cannot start an entry, or open its section.
#[derive(Clone)]
struct Cue {
    entry: usize,
    opens_section: bool,
    needs: Cow<'static, str>,
    /// The literals beyond those by which the sieve finds it.
    other_sets: OnceLock<Vec<Vec<memmem::Finder<'static>>>>,
}

impl Cue {
    fn new(entry: usize, opens_section: bool, needs: Cow<'static, str>) -> Self {
        Self { entry, opens_section, needs, other_sets: OnceLock::new() }
    }
}

impl Layout {
    pub(super) fn embedded(embedded: &EmbeddedLayout) -> Self {
        let cue = |&(entry, opens_section, needs): &(_, _, &'static str)| Cue::new(entry, opens_section, needs.into());
        let cues = embedded.cues.iter().map(cue).collect();
        Self { id: embedded.id.into(), is_own: false, cues, source: embedded.source, spec: OnceLock::new() }
    }

    pub(super) fn own(spec: LayoutSpec) -> Result<Self, String> {
        spec.check()?;
        let cue = |(index, entry): (usize, &spec::Entry)| {
            let needs = literals::cue_needs(&entry.after.as_ref().unwrap_or(&entry.start).source)
                .map_err(|problem| format!("entry {}: {problem}", index + 1))?;
            Ok(Cue::new(index, entry.after.is_some(), needs.into()))
        };
        let cues = spec.entries.iter().enumerate().map(cue).collect::<Result<_, String>>()?;
        Ok(Self { id: spec.id.clone().into(), is_own: true, cues, source: "", spec: Box::new(spec).into() })
    }

    pub fn spec(&self) -> &LayoutSpec {
        self.spec.get_or_init(|| serde_json::from_str(self.source).expect("a test parses every built-in layout"))
    }
}

/// All the layouts, with the prefixes that may stand before their lines.
#[derive(Default)]
pub struct Layouts {
    list: Vec<Layout>,
    prefixes: Prefixes,
}

/// One cue of one layout, by their places.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct CueId(u16, u16);

impl Layouts {
    pub(super) fn new(list: Vec<Layout>, prefixes: Prefixes) -> Self {
        Self { list, prefixes }
    }

    pub fn prefixes(&self) -> &Prefixes {
        &self.prefixes
    }

    /// The words of which a line must hold one for each cue.
    pub fn words(&self) -> impl Iterator<Item = (&str, CueId)> {
        (0..).zip(&self.list).flat_map(|(at, layout)| {
            (0..).zip(&layout.cues).flat_map(move |(place, cue)| {
                literals::sets(&cue.needs).take(1).flatten().map(move |word| (word, CueId(at, place)))
            })
        })
    }

    /// Whether a line that holds one of a cue's words holds its other literals too, which spares running a regex.
    pub fn confirms(&self, id: CueId, lower_case: &[u8]) -> bool {
        let cue = self.cue(id);
        let other_sets = cue.other_sets.get_or_init(|| literals::sets(&cue.needs).skip(1).map(searchers).collect());
        other_sets.iter().all(|set| set.iter().any(|word| word.find(lower_case).is_some()))
    }

    fn cue(&self, CueId(layout, cue): CueId) -> &Cue {
        &self.list[usize::from(layout)].cues[usize::from(cue)]
    }
}

/// Searches for as few words as stand for a set. Digits at their ends multiply them, and rule out next to nothing.
fn searchers<'a>(set: impl Iterator<Item = &'a str>) -> Vec<memmem::Finder<'static>> {
    let words: BTreeSet<&str> = set.map(|word| word.trim_end_matches(|c: char| c.is_ascii_digit())).collect();
    let is_needed = |word: &&&str| !words.iter().any(|other| other != *word && word.contains(other));
    words.iter().filter(is_needed).map(|word| memmem::Finder::new(word).into_owned()).collect()
}
