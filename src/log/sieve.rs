//! Tells, as a log streams by, which lines are worth keeping.

use super::Finder;
use crate::patterns::VersionRules;
use crate::patterns::layout::{CueId, Layouts};
use crate::patterns::progress::Signs;
use crate::redact::TELLING_WORDS;

/// How much a word makes a line worth keeping.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Interest {
    None,
    /// The line is kept without its neighbours, and is not ranked.
    Faint,
    Low,
    High,
}

/// Why a word is looked for.
#[derive(Clone, Copy)]
pub(super) enum Word {
    Of(Interest),
    Cue(CueId),
    NamesSecret,
    /// A cue of this version rule.
    Version(u16),
}

pub struct Sieve {
    finder: Finder<4>,
    /// In the order of the finder's.
    words: Vec<Word>,
    pub(super) layouts: Layouts,
    pub(super) signs: Signs,
    pub(super) versions: VersionRules,
    revision: String,
}

impl Sieve {
    pub fn new<'a>(
        words: impl IntoIterator<Item = (&'a str, Interest)>,
        layouts: Layouts,
        versions: VersionRules,
        revision: String,
    ) -> Self {
        let of_interest = words.into_iter().map(|(text, interest)| (text, Word::Of(interest)));
        let (mut texts, mut words): (Vec<&str>, Vec<Word>) = of_interest.unzip();
        let cues = layouts.words().map(|(text, cue)| (text, Word::Cue(cue)));
        let cues = cues.chain(versions.cues().map(|(text, rule)| (text, Word::Version(rule))));
        for (text, word) in cues.chain(TELLING_WORDS.map(|text| (text, Word::NamesSecret))) {
            texts.push(text);
            words.push(word);
        }
        Self { finder: Finder::new(&texts), words, layouts, versions, signs: Signs::default(), revision }
    }

    pub fn with_signs(self, signs: Signs) -> Self {
        Self { signs, ..self }
    }

    /// Evidence of another revision may lack lines that this sieve would keep.
    pub fn revision(&self) -> &str {
        &self.revision
    }

    /// Gives each word with where it starts.
    pub(super) fn each_word(&self, lower_case: &[u8], mut found: impl FnMut(usize, Word)) {
        self.finder.each_in(lower_case, |word, at| found(at, self.words[word]));
    }
}
