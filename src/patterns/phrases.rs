//! Fixed words that tools print, and what exit codes mean.

use std::sync::OnceLock;

use serde::Deserialize;

use crate::log::Finder;
use crate::model::Category;

/// The general ranker goes by these where no pattern matches.
///
/// ```toml
/// [[phrase]]
/// id = "rig/passed"
/// means = "passed"
/// holds = ["<fine>"]
/// ```
#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct Phrase {
    /// `tool/what`.
    pub id: String,
    /// What it says of its line.
    means: Meaning,
    /// The line starts with one of these.
    #[serde(default)]
    starts: Vec<String>,
    /// The line holds one of these.
    #[serde(default)]
    holds: Vec<String>,
    /// The line ends with one of these.
    #[serde(default)]
    ends: Vec<String>,
    /// The words are given in lower case, and match in any.
    #[serde(default)]
    any_case: bool,
}

/// What a phrase says of its line.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "kebab-case")]
pub enum Meaning {
    /// A symbol before whatever failed.
    FailMark,
    /// It marks a failed test.
    FailedTest,
    /// It marks a pass.
    Passed,
    /// It is an error.
    Error,
    /// It is a warning.
    Warning,
    /// It shows progress.
    Progress,
    /// It is a stack frame.
    Frame,
    /// It is part of a diff.
    Diff,
    /// It only passes on the failure of something that it ran.
    Wrapper,
    /// A build names a target or a package that failed. It may go on to others.
    FailedTarget,
    /// It may be a command that is about to run.
    Echo,
    /// The next line gives the reason.
    Announces,
    /// Below an announced reason, it gives a deeper one.
    ContinuesReason,
    /// It gives a deeper reason for the error above.
    DeeperReason,
    /// The errors just above were trials of what the system can do.
    ProbesPassed,
    /// It is about reporting a result, which often fails after the work has.
    Reporting,
    /// The next exception was raised on the side, and ended nothing.
    SideException,
    /// It names an exception for a mistake in the code. A flake just after it is not retried.
    CodingError,
    /// A file that an earlier step was to make is not there.
    MissingOutput,
    /// The step with this command, action or name talks to a service.
    UsesService,
    /// A runtime prints it last, when an error was not caught.
    Crash,
    /// An action says that it ended well, whatever failed before.
    Recovery,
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

pub struct Phrases {
    list: Vec<Phrase>,
    index: OnceLock<Index>,
}

/// Where in a line a phrase's words must stand.
#[derive(Clone, Copy)]
enum Position {
    Start,
    Anywhere,
    End,
}

pub(super) struct Index {
    finder: Finder,
    /// For each of the finder's words, its phrase's place in the list.
    words: Vec<(usize, Position, String)>,
}

impl Index {
    fn of(list: &[Phrase]) -> Self {
        let mut words = Vec::new();
        for (at, Phrase { starts, holds, ends, .. }) in list.iter().enumerate() {
            for (position, texts) in [(Position::Start, starts), (Position::Anywhere, holds), (Position::End, ends)] {
                words.extend(texts.iter().map(|text| (at, position, text.clone())));
            }
        }
        Self { finder: Finder::new(&words.iter().map(|(.., text)| &**text).collect::<Vec<_>>()), words }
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
        index.finder.each_in(&line.as_bytes().to_ascii_lowercase(), |word, start| {
            let (at, position, words) = &index.words[word];
            let Phrase { any_case, means, .. } = self.list[*at];
            let stands_at = |start: usize| {
                let text = line.get(start..start + words.len());
                text.is_some_and(|text| if any_case { text.eq_ignore_ascii_case(words) } else { text == words })
            };
            let is_placed = match position {
                Position::Start => stands_at(0) || stands_at(line.len() - message.len()),
                Position::Anywhere => stands_at(start),
                Position::End => words.len() <= message.len() && stands_at(line.len() - words.len()),
            };
            found |= u32::from(is_placed) << means as u32;
        });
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

/// ```toml
/// [[exit_code]]
/// codes = [77]
/// category = "resource"
/// meaning = "no rig was free"
/// ```
#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct ExitCode {
    /// The exit codes. Yours go before the built-in ones.
    pub codes: Vec<u32>,
    /// The category of a failure with such a code.
    pub category: Category,
    /// What the code says, as part of a sentence.
    pub meaning: String,
    /// The next step.
    #[serde(default)]
    pub advice: String,
}
