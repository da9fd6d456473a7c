//! Tells, as a log streams by, which lines are worth keeping.

use super::Finder;
use crate::patterns::layout::{CueId, Layouts};

/// How much a word makes a line worth keeping.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Interest {
    None,
    /// The line is kept without its neighbours, and is not ranked.
    Faint,
    Low,
    High,
}

pub struct Sieve {
    finder: Finder<4>,
    /// The finder's first words have an interest each, and the rest a cue.
    interests: Vec<Interest>,
    cues: Vec<CueId>,
    pub(super) layouts: Layouts,
    revision: String,
}

impl Sieve {
    pub fn new<'a>(words: impl IntoIterator<Item = (&'a str, Interest)>, layouts: Layouts, revision: String) -> Self {
        let (mut words, interests): (Vec<&str>, _) = words.into_iter().unzip();
        let (cue_words, cues): (Vec<&str>, _) = layouts.words().unzip();
        words.extend(cue_words);
        Self { finder: Finder::new(&words), interests, cues, layouts, revision }
    }

    /// Evidence of another revision may lack lines that this sieve would keep.
    pub fn revision(&self) -> &str {
        &self.revision
    }

    /// Gives where each word starts, with its interest or its cue.
    pub(super) fn each_word(&self, lower_case: &[u8], mut found: impl FnMut(usize, Interest, Option<CueId>)) {
        self.finder.each_in(lower_case, |word, at| match self.interests.get(word) {
            Some(&interest) => found(at, interest, None),
            None => found(at, Interest::None, Some(self.cues[word - self.interests.len()])),
        });
    }
}
