//! The words by which lines are kept and patterns are chosen: general words of trouble, and each pattern's literals.

use std::cmp::Reverse;

use super::layout::Layouts;
use super::words::{SIEVE_FAINT, SIEVE_STRONG, SIEVE_WEAK};
use super::{Pattern, Role, VersionRules};
use crate::log::{Finder, Interest, Sieve};

/// A shorter literal turns up in ordinary output too often to keep a line for.
const TELLING_BYTES: usize = 11;

pub fn sieve(patterns: &[Pattern], layouts: Layouts, versions: VersionRules, revision: String) -> Sieve {
    let general = [(&SIEVE_STRONG, Interest::High), (&SIEVE_WEAK, Interest::Low), (&SIEVE_FAINT, Interest::Faint)];
    let general =
        general.into_iter().flat_map(|(words, interest)| words.list.iter().map(move |&word| (word, interest)));
    let literals =
        patterns.iter().flat_map(|pattern| pattern.triggers().map(move |word| (word, interest(pattern, word))));
    Sieve::new(general.chain(literals.filter(|&(_, interest)| interest != Interest::None)), layouts, versions, revision)
}

fn interest(pattern: &Pattern, word: &str) -> Interest {
    // Every download from a registry names its host.
    let is_host =
        !word.contains(' ') && [".com", ".org", ".io"].iter().any(|it| word.split('/').any(|part| part.ends_with(it)));
    match pattern.role {
        _ if (word.len() < TELLING_BYTES || is_host) && pattern.defined_at.is_none() => Interest::None,
        Role::Cause => Interest::High,
        Role::Symptom => Interest::Low,
        Role::Noise | Role::Success | Role::Command => Interest::None,
    }
}

/// Chooses the few patterns that a line could match.
pub struct Triggers {
    finder: Finder,
    /// For each word of the finder, the pattern that it belongs to and its length.
    owners: Vec<(usize, usize)>,
}

impl Triggers {
    pub fn of(patterns: &[Pattern]) -> Self {
        let of_output = patterns.iter().enumerate().filter(|(_, pattern)| pattern.role != Role::Command);
        let (words, owners): (Vec<&str>, _) = of_output
            .flat_map(|(index, pattern)| pattern.triggers().map(move |word| (word, (index, word.len()))))
            .unzip();
        Self { finder: Finder::new(&words), owners }
    }

    /// Each pattern's index, with the length of its longest trigger in the line.
    pub fn patterns_for(&self, lower_case: &str) -> Vec<(usize, usize)> {
        let mut found = Vec::new();
        self.finder.each_in(lower_case.as_bytes(), |word, _| found.push(self.owners[word]));
        found.sort_unstable_by_key(|&(index, length)| (index, Reverse(length)));
        found.dedup_by_key(|&mut (index, _)| index);
        found
    }
}
