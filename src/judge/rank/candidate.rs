//! A line of the failed step, with all that can be told from that line alone.

use super::shape;
use super::signals::{Signal, Signals, nearness};
use crate::log::{Line, Mark};
use crate::model::{Action, Category, TestId};
use crate::patterns::words::{self, NETWORK};
use crate::patterns::{Catalogue, Match, Meanings, Role, Site};

/// Signals that show a line to be something other than a diagnostic.
const NO_DIAGNOSTIC: [Signal; 7] = [
    Signal::KnownNoise,
    Signal::Chatter,
    Signal::Frame,
    Signal::Quotation,
    Signal::Command,
    Signal::Passing,
    Signal::Wrapper,
];
const ERROR_SHAPES: [Signal; 5] =
    [Signal::ErrorLabel, Signal::Exception, Signal::FailMark, Signal::DiffHeading, Signal::Annotation];

pub struct Candidate<'a> {
    pub line: &'a Line,
    /// The line without its wrappers' prefixes.
    pub message: &'a str,
    /// The one that counts comes first.
    pub matches: Vec<Match<'a>>,
    pub meanings: Meanings,
    pub signals: Signals,
    /// How many lines of output follow it in the step.
    pub distance: u64,
}

impl<'a> Candidate<'a> {
    pub fn at(site: Site<'a>, catalogue: &'a Catalogue) -> Self {
        let line = &site.lines[site.index];
        let message = shape::message_of(&line.text, catalogue.prefixes());
        let meanings = catalogue.phrases().meanings(line.text.trim(), message);
        let mut signals = shape::signals(&line.text, message, meanings);
        let is_output = !matches!(line.mark, Mark::Command | Mark::Trailer);
        let matches = if is_output { catalogue.matches(site) } else { Vec::new() };
        match line.mark {
            Mark::Error => signals.add(Signal::Annotation),
            Mark::Warning => signals.add(Signal::Warning),
            Mark::Command => signals.add(Signal::Command),
            Mark::Trailer => signals.add(Signal::Wrapper),
            Mark::Output | Mark::ErrorDetail => {}
        }
        let distance = site.lines.last().map_or(0, |last| last.ordinal - line.ordinal);
        let mut candidate = Self { line, message, matches, meanings, signals, distance };
        candidate.put_telling_match_first();
        candidate.weigh_match();
        candidate
    }

    /// A symptom's line may carry the cause too, as in "failed to solve: … no space left on device".
    fn put_telling_match_first(&mut self) {
        let Some(first) = self.matches.first().filter(|first| first.pattern.defined_at.is_none()) else { return };
        let lead = first.pattern.spec();
        let has_address = self.line.text.contains("://");
        let is_better = |found: &Match| {
            let category = found.pattern.spec().category;
            match lead.role {
                _ if found.pattern.role != Role::Cause => false,
                Role::Symptom => true,
                // A compiler or a test may only be quoting the words of an outage.
                Role::Cause if lead.action() == Some(Action::Retry) => {
                    let is_lasting =
                        category == Some(Category::Network) && found.pattern.spec().action == Some(Action::Fix);
                    is_lasting
                        || matches!(category, Some(Category::Build | Category::Lint | Category::Test)) && !has_address
                }
                Role::Cause => {
                    category.is_some_and(|category| lead.category.is_none() || lead.yields_to.contains(&category))
                }
                _ => false,
            }
        };
        if let Some(better) = self.matches.iter().position(is_better) {
            self.matches[..=better].rotate_right(1);
        }
    }

    fn weigh_match(&mut self) {
        let Some(pattern) = self.matches.first().map(|found| found.pattern) else { return };
        match pattern.role {
            Role::Cause => self.trust_pattern(pattern.defined_at.is_some()),
            Role::Symptom => self.signals.add(Signal::KnownSymptom),
            Role::Noise => self.signals.add(Signal::KnownNoise),
            Role::Success => self.signals.add(Signal::Passing),
            Role::Command => {}
        }
    }

    fn trust_pattern(&mut self, is_own: bool) {
        use Category::{Cancelled, Resource, Runner, Timeout};
        self.signals.add(Signal::KnownCause);
        self.signals.add_if(Signal::OwnPattern, is_own);
        let ends_step = matches!(self.category(), Some(Timeout | Runner | Resource | Cancelled));
        self.signals
            .add_if(Signal::RunnerVerdict, ends_step && self.signals.has(Signal::Annotation) && self.distance < 3);
    }

    /// Takes a match that was found with the help of other lines.
    pub fn adopt(&mut self, found: Match<'a>) {
        self.matches.insert(0, found);
        self.weigh_match();
    }

    pub fn score(&self) -> f32 {
        self.signals.total() + nearness(self.distance)
    }

    pub fn has(&self, signal: Signal) -> bool {
        self.signals.has(signal)
    }

    /// The match that says what went wrong.
    pub fn cause(&self) -> Option<&Match<'a>> {
        self.matches.first().filter(|found| found.pattern.role == Role::Cause)
    }

    pub fn category(&self) -> Option<Category> {
        self.matches.first()?.pattern.spec().category
    }

    pub fn is_transient(&self) -> bool {
        self.cause().is_some_and(|found| found.pattern.spec().action() == Some(Action::Retry))
    }

    /// A server turned a request down.
    pub fn is_refused_request(&self) -> bool {
        self.category() == Some(Category::Auth) && ["401", "403"].iter().any(|status| self.message.contains(status))
    }

    pub fn yields_to(&self, category: Category) -> bool {
        self.matches.iter().any(|found| found.pattern.spec().yields_to.contains(&category))
    }

    pub fn test(&self) -> Option<TestId> {
        self.cause()?;
        self.matches.iter().find_map(|found| found.capture("test")).filter(|name| !name.is_empty()).map(TestId::from)
    }

    pub fn indentation(&self) -> usize {
        self.line.text.len() - self.line.text.trim_start().len()
    }

    pub fn shows_success(&self) -> bool {
        self.matches.iter().map(|found| found.pattern.role).find(|&role| role != Role::Noise) == Some(Role::Success)
    }

    /// It might tell a reader something, as opposed to a frame, a hint or an exit code.
    pub fn has_substance(&self) -> bool {
        !self.signals.any(&NO_DIAGNOSTIC) && !self.has(Signal::KnownSymptom)
    }

    /// Compilers, linters and test runners carry on past a fault and fail at the end; most other errors stop the
    /// step at once, or not at all.
    pub fn may_carry_on(&self) -> bool {
        use Category::{Build, Lint, Test};
        matches!(self.category(), Some(Build | Lint | Test))
            || self.signals.any(&[Signal::InFailedTest, Signal::Place, Signal::FailMark, Signal::DiffHeading])
    }

    /// It shows in any way that something is wrong.
    pub fn is_alarming(&self) -> bool {
        use Signal::{ErrorPrefix, KnownCause, KnownSymptom, Trouble, Wrapper};
        self.signals.any(&ERROR_SHAPES) || self.signals.any(&[KnownCause, KnownSymptom, ErrorPrefix, Trouble, Wrapper])
    }

    /// It is the output of work that is going well, as opposed to an error or a part of one.
    pub fn is_ordinary(&self) -> bool {
        let is_part = self.signals.any(&[Signal::Frame, Signal::Quotation, Signal::Heading, Signal::Warning]);
        let is_indented = self.line.text.starts_with("  ") && !self.signals.any(&[Signal::Chatter, Signal::KnownNoise]);
        self.has(Signal::Passing)
            || !(self.is_alarming() || is_part || is_indented || self.line.mark == Mark::ErrorDetail)
    }

    /// It says more than that something went wrong.
    pub fn states_cause(&self) -> bool {
        self.has_substance() && !self.has(Signal::Heading)
    }

    pub fn is_about_tests(&self) -> bool {
        let names_tests = |word: &str| word.trim_end_matches('s').ends_with("test") && word != "latest";
        self.category() == Some(Category::Test) || words::of(&self.message.to_ascii_lowercase()).any(names_tests)
    }

    pub fn is_about_network(&self) -> bool {
        let lower = self.message.to_ascii_lowercase().replace("pull request", "").replace("pullrequest", "");
        lower.split(' ').any(|word| !word.contains('/') && NETWORK.is_in(word)) || lower.contains("timed out")
    }

    /// The error is one that a test asked for or compared against.
    pub fn is_staged(&self) -> bool {
        shape::is_staged(&self.line.text)
    }

    /// It plainly reports an error.
    pub fn is_diagnostic(&self) -> bool {
        self.has_substance() && (self.has(Signal::KnownCause) || self.signals.any(&ERROR_SHAPES))
    }
}
