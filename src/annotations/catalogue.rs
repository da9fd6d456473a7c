//! What is known of each warning: `patterns/warnings/*.toml`, and the config's `[[warning]]` entries.

use std::collections::BTreeMap;

use anyhow::{Context, anyhow};
use serde::Deserialize;

use super::diagnostic::Format;
use crate::config::annotations::Day;
use crate::patterns::{Examples, Fault, Lazy, Paths};

/// The files in the order in which they are tried. JSON is read several times faster than TOML.
const BUILT_IN: &str = include_str!(concat!(env!("OUT_DIR"), "/warnings.json"));
/// A captured text is cut to this in a title or advice.
const MAX_CAPTURE_CHARS: usize = 300;

/// Your entries are tried before the built-in ones, which are in `patterns/warnings/`.
///
/// ```toml
/// [[warning]]
/// id = "mirror/closing"
/// regex = '^The package mirror (?<subjects>\S+) closes (?<deadline>.*)'
/// title = "Our old package mirror is closing"
/// advice = "Replace {subjects} with packages.example.com."
/// matches = "The package mirror old.example.com closes on March 1, 2027."
/// ```
///
/// | Capture | Meaning |
/// |---|---|
/// | `deadline` | The text in which to look for dates |
/// | `actions` | Subjects, separated by commas, to find after `uses:` |
/// | `label` | A subject to find in `runs-on` or a matrix |
/// | `inputs` | Subjects to find as a key, if only one line has it |
/// | `image`, `subjects` | Other subjects |
/// | `script` | A workflow command to find, such as `set-output` |
#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(rename = "Warning"))]
#[serde(deny_unknown_fields)]
pub struct Spec {
    /// The group's id. A built-in entry's id replaces that entry.
    pub id: String,
    /// It sees the message as one line. `\w` and `\d` are ASCII.
    regex: Examples,
    /// Messages with one title form one group. `{name}` stands for that capture.
    pub title: String,
    /// The next step, with captures likewise.
    pub advice: String,
    /// Folds the group into the line of harmless ones.
    #[serde(default)]
    pub harmless: bool,
    /// The date, if the message states none.
    pub deadline: Option<Day>,
    /// Dates by captured text, such as `{ macos-14 = 2026-11-02 }`.
    #[serde(default)]
    pub deadlines: BTreeMap<String, Day>,
    /// Nothing breaks once the date has passed, so it is then dropped.
    #[serde(default)]
    pub deadline_lapses: bool,
    /// The actions that are meant, for a message that names none.
    #[serde(default)]
    pub actions: Vec<String>,
    /// The edits to offer.
    #[serde(default)]
    pub upgrades: Vec<Upgrade>,
    /// A regex for the error with which a job fails once the warning comes true.
    pub fails_with: Option<Lazy>,
    /// Messages that it must match, which `patterns test` checks.
    #[serde(default)]
    matches: Examples,
    /// Look-alikes that it must not match.
    #[serde(default)]
    rejects: Examples,
}

/// With `{ action = "actions/cache", from = 3, to = 5 }`, major versions 3 and 4 can become `v5`.
#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Upgrade {
    /// `owner/name`.
    pub action: String,
    /// The oldest major version that can be replaced.
    #[serde(default)]
    pub from: u32,
    /// The major version to write.
    pub to: u32,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct File {
    warning: Vec<Spec>,
    diagnostic: Vec<Format>,
}

pub struct Known {
    pub spec: Spec,
    /// Where the config defines it.
    place: Option<String>,
    regexes: Vec<Lazy>,
}

/// The named groups of a regex that matched.
#[derive(Clone, Debug, Default)]
pub struct Captured(pub BTreeMap<String, String>);

pub struct Catalogue {
    pub known: Vec<Known>,
    pub formats: Vec<Format>,
    pub paths: Paths,
}

impl Catalogue {
    /// `own` are the config's entries with their places. They are tried first, and replace those with the same id.
    pub fn load(own: Vec<(Spec, String)>, paths: Paths) -> anyhow::Result<Self> {
        let (mut known, mut formats) = (Vec::new(), Vec::new());
        for (spec, place) in own {
            let name = format!("{place}: {}", spec.id);
            let entry = Known::new(spec, Some(place));
            entry.check().map_err(|error| anyhow!("{name}: {error}"))?;
            known.push(entry);
        }
        for file in serde_json::from_str::<Vec<File>>(BUILT_IN).context("a built-in warning is malformed")? {
            for spec in file.warning {
                if known.iter().all(|other| other.place.is_none() || other.spec.id != spec.id) {
                    known.push(Known::new(spec, None));
                }
            }
            formats.extend(file.diagnostic);
        }
        Ok(Self { known, formats, paths })
    }

    pub fn recognise(&self, message: &str) -> Option<(&Known, Captured)> {
        let line = message.split_whitespace().collect::<Vec<_>>().join(" ");
        self.known.iter().find_map(|known| Some((known, known.capture(&line)?)))
    }

    /// What is wrong with the entries and their examples.
    pub fn faults(&self) -> Vec<Fault> {
        let of = |known: &Known| {
            let fault = |message| Fault { id: known.spec.id.clone(), place: known.place.clone(), message };
            known.check().err().into_iter().chain(self.faults_of(known)).map(fault).collect::<Vec<_>>()
        };
        self.known.iter().flat_map(of).collect()
    }

    fn faults_of(&self, known: &Known) -> Vec<String> {
        let wins = |example: &&String| self.recognise(example).is_some_and(|(found, _)| found.spec.id == known.spec.id);
        let missed = known.spec.matches.as_slice().iter().filter(|example| !wins(example));
        let caught = known.spec.rejects.as_slice().iter().filter(wins);
        let missed = missed.map(|example| format!("does not match {example:?}"));
        missed.chain(caught.map(|example| format!("matches its look-alike {example:?}"))).collect()
    }
}

impl Known {
    fn new(spec: Spec, place: Option<String>) -> Self {
        Self { regexes: spec.regex.as_slice().iter().cloned().map(Lazy::from).collect(), spec, place }
    }

    fn check(&self) -> Result<(), String> {
        self.regexes.iter().chain(&self.spec.fails_with).try_for_each(|regex| regex.check().map(drop))
    }

    fn capture(&self, line: &str) -> Option<Captured> {
        let found = self.regexes.iter().find_map(|regex| regex.first(line))?;
        let named = found.fields().map(|(name, text)| {
            (name.to_owned(), if matches!(name, "label" | "image") { as_label(&text) } else { text })
        });
        Some(Captured(named.collect()))
    }
}

/// An image's name as `runs-on` spells it: `Windows Server 2022` is `windows-2022`, and `Ubuntu 22` is `ubuntu-22.04`.
pub fn as_label(image: &str) -> String {
    let image = image.to_lowercase();
    let mut words: Vec<String> =
        image.split([' ', '-']).filter(|word| !["", "server"].contains(word)).map(str::to_owned).collect();
    for at in 1..words.len() {
        if words[at - 1] == "ubuntu" && words[at].parse::<u8>().is_ok() {
            words[at] += ".04";
        }
    }
    words.join("-")
}

impl Captured {
    pub fn get(&self, name: &str) -> Option<&str> {
        self.0.get(name).map(String::as_str)
    }

    /// The items of a captured list such as `a, b.` or `'a', 'b'`.
    pub fn list(&self, name: &str) -> Vec<String> {
        let items = self.get(name).into_iter().flat_map(|list| list.split(", "));
        items.map(|item| item.trim_end_matches('.').trim_matches(['\'', '"']).to_owned()).collect()
    }

    /// Puts each capture where the template has `{name}`. One that took no part in the match is left out.
    pub fn fill(&self, template: &str) -> String {
        let mut pieces = template.split('{');
        let mut filled = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let is_name = |name: &str| !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
            match piece.split_once('}').filter(|(name, _)| is_name(name)) {
                Some((name, rest)) => {
                    filled.extend([&super::shape::clip(self.get(name).unwrap_or_default(), MAX_CAPTURE_CHARS), rest]);
                }
                None => filled.extend(["{", piece]),
            }
        }
        filled.trim().to_owned()
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn every_built_in_warning_has_its_own_id_and_holds_on_its_examples() {
        let (catalogue, mut ids) = (Catalogue::load(Vec::new(), Paths::default()).unwrap(), HashSet::new());
        for known in &catalogue.known {
            let Spec { id, matches, rejects, .. } = &known.spec;
            assert!(ids.insert(id), "{id} is used twice");
            assert!(!matches.as_slice().is_empty() && !rejects.as_slice().is_empty(), "{id} lacks examples");
        }
        assert!(catalogue.faults().is_empty(), "{:#?}", catalogue.faults());
    }
}
