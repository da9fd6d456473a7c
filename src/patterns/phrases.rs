//! Fixed words that tools print, and what exit codes mean.

use std::sync::OnceLock;

use serde::Deserialize;

use crate::log::Finder;
use crate::model::Category;

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Phrase {
    pub id: String,
    means: Meaning,
    #[serde(default)]
    starts: Vec<String>,
    #[serde(default)]
    holds: Vec<String>,
    #[serde(default)]
    ends: Vec<String>,
    /// The words are given in lower case, and match in any.
    #[serde(default)]
    any_case: bool,
}

/// What a phrase says of its line.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Meaning {
    /// A symbol before whatever failed.
    FailMark,
    FailedTest,
    Passed,
    Error,
    Warning,
    Progress,
    Frame,
    Diff,
    /// It only passes on the failure of something that it ran.
    Wrapper,
    /// It may be a command that is about to run.
    Echo,
    /// The next line gives the reason.
    Announces,
    /// Below an announced reason, it gives a deeper one.
    ContinuesReason,
    DeeperReason,
    /// The errors just above were trials of what the system can do.
    ProbesPassed,
    /// It is about reporting a result, which often fails after the work has.
    Reporting,
    /// The next exception was raised on the side, and ended nothing.
    SideException,
    /// It names an exception that the language raises for a mistake in the code.
    CodingError,
    /// A file that an earlier step was to make is not there.
    MissingOutput,
    /// The step with this command, action or name gets something over the network.
    Fetches,
    /// The action only checks other jobs' results.
    Gate,
}

#[derive(Clone, Copy, Default)]
pub struct Meanings(u32);

impl Meanings {
    pub fn has(self, meaning: Meaning) -> bool {
        self.0 & 1 << meaning as u32 != 0
    }
}

/// A shorter word cannot go into a `Finder`.
const SHORTEST_SOUGHT: usize = 3;

pub struct Phrases {
    list: Vec<Phrase>,
    index: OnceLock<Index>,
}

/// Each word with its phrase's position, arranged so that a line is compared with few of them.
pub(super) struct Index {
    by_first_byte: Vec<Vec<(usize, String)>>,
    by_last_byte: Vec<Vec<(usize, String)>>,
    finder: Finder,
    sought: Vec<(usize, String)>,
    too_short: Vec<(usize, String)>,
}

impl Index {
    fn of(list: &[Phrase]) -> Self {
        let words = |of: fn(&Phrase) -> &[String]| {
            list.iter()
                .enumerate()
                .flat_map(move |(at, phrase)| of(phrase).iter().map(move |words| (at, words.clone())))
        };
        let mut by_first_byte = vec![Vec::new(); 256];
        for (at, words) in words(|phrase| &phrase.starts) {
            by_first_byte[first_byte(&words)].push((at, words));
        }
        let mut by_last_byte = vec![Vec::new(); 256];
        for (at, words) in words(|phrase| &phrase.ends) {
            by_last_byte[last_byte(&words)].push((at, words));
        }
        let (sought, too_short): (Vec<_>, _) =
            words(|phrase| &phrase.holds).partition(|(_, it)| it.len() >= SHORTEST_SOUGHT);
        let finder = Finder::new(&sought.iter().map(|(_, words)| words.as_str()).collect::<Vec<_>>());
        Self { by_first_byte, by_last_byte, finder, sought, too_short }
    }
}

fn first_byte(text: &str) -> usize {
    text.bytes().next().unwrap_or_default().to_ascii_lowercase().into()
}

fn last_byte(text: &str) -> usize {
    text.bytes().next_back().unwrap_or_default().to_ascii_lowercase().into()
}

impl Phrase {
    fn is(&self, text: Option<&str>, words: &str) -> bool {
        text.is_some_and(|text| text == words || self.any_case && text.eq_ignore_ascii_case(words))
    }
}

impl Phrases {
    pub fn new(list: Vec<Phrase>) -> Self {
        Self { list, index: OnceLock::new() }
    }

    /// In place of any phrase with its id.
    pub fn add(&mut self, phrase: Phrase) {
        self.list.retain(|known| known.id != phrase.id);
        self.list.push(phrase);
        self.index = OnceLock::new();
    }

    pub(super) fn prepare(&self) -> &Index {
        self.index.get_or_init(|| Index::of(&self.list))
    }

    /// `message` is the end of `line`, after other programs' prefixes.
    pub fn meanings(&self, line: &str, message: &str) -> Meanings {
        let (index, mut found) = (self.prepare(), 0);
        let mut note = |phrase: &Phrase, holds: bool| found |= u32::from(holds) << phrase.means as u32;
        for text in [line, message] {
            for (at, words) in &index.by_first_byte[first_byte(text)] {
                note(&self.list[*at], self.list[*at].is(text.get(..words.len()), words));
            }
        }
        for (at, words) in &index.by_last_byte[last_byte(message)] {
            let end = message.len().checked_sub(words.len()).and_then(|start| message.get(start..));
            note(&self.list[*at], self.list[*at].is(end, words));
        }
        let lower_case = line.to_ascii_lowercase();
        index.finder.each_in(lower_case.as_bytes(), |word, _| {
            let (at, words) = &index.sought[word];
            note(&self.list[*at], self.list[*at].any_case || line.contains(words));
        });
        for (at, words) in &index.too_short {
            note(&self.list[*at], line.contains(words) || self.list[*at].any_case && lower_case.contains(words));
        }
        Meanings(found)
    }

    pub fn says(&self, text: &str, meaning: Meaning) -> bool {
        self.meanings(text, text).has(meaning)
    }

    /// The text without the opening words of a phrase with this meaning.
    pub fn after<'a>(&self, text: &'a str, meaning: Meaning) -> &'a str {
        let mut openings = self.list.iter().filter(|phrase| phrase.means == meaning).flat_map(|phrase| &phrase.starts);
        openings.find_map(|words| text.strip_prefix(words)).unwrap_or(text).trim_start()
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ExitCode {
    pub codes: Vec<u32>,
    pub category: Category,
    pub meaning: String,
    #[serde(default)]
    pub advice: String,
}
