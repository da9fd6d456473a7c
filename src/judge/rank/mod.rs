//! Weighs each line of the failed step by where it stands among the others.

pub mod aftermath;
mod candidate;
pub mod chain;
mod explain;
pub mod failed_tests;
pub mod root;
pub mod shape;
mod signals;
pub mod survival;
mod tasks;

use std::collections::HashSet;

use rayon::prelude::*;

pub use self::candidate::Candidate;
pub use self::explain::Scored;
use self::shape::{place_in, says_little};
pub use self::signals::Signal;
use super::twin::Twin;
use crate::log::{Line, Mark};
use crate::model::{Category, TestId};
use crate::patterns::layout::{Item, Listing};
use crate::patterns::{Catalogue, Meaning, Role, Site};

/// Fewer lines than this are weighed sooner than threads can start.
const MIN_PARALLEL_LINES: usize = 100;

/// The failed step's lines, in order, each with its signals.
pub struct Ranking<'a> {
    pub candidates: Vec<Candidate<'a>>,
    /// The kind of failure that the step's closing summary reports.
    pub summary: Option<Category>,
    pub tests: Vec<TestId>,
    /// Indices of the candidates, best first; of equals, the earlier.
    pub order: Vec<usize>,
}

impl<'a> Ranking<'a> {
    /// For lines that no report is read from.
    pub fn alone(lines: &'a [Line], script: &[&str], catalogue: &'a Catalogue) -> Self {
        Self::of(lines, script, Listing::default, None, catalogue).0
    }

    /// Also gives what `list` does, which is called while the lines are looked at one by one.
    pub fn of(
        lines: &'a [Line],
        script: &[&str],
        list: impl FnOnce() -> Listing<'a> + Send,
        twin: Option<&Twin>,
        catalogue: &'a Catalogue,
    ) -> (Self, Listing<'a>) {
        let candidate = |index| Candidate::at(Site { lines, index }, catalogue);
        let (listing, mut candidates): (_, Vec<_>) = if lines.len() < MIN_PARALLEL_LINES {
            (list(), (0..lines.len()).map(candidate).collect())
        } else {
            rayon::join(list, || (0..lines.len()).into_par_iter().map(candidate).collect())
        };
        chain::join_wrapped(&mut candidates, catalogue);
        let mut ranking = Self { summary: summary_of(&candidates), candidates, tests: Vec::new(), order: Vec::new() };

        // Each pass adds signals, and may read those of the passes above it. First, which lines are about the failure.
        tasks::mark(&mut ranking.candidates, catalogue.prefixes());
        ranking.discount_twin(twin);
        ranking.discount_recovered_tests(&listing);
        aftermath::mark_probes(&mut ranking.candidates);
        aftermath::mark_tolerated(&mut ranking.candidates);
        aftermath::mark_ignored_checks(&mut ranking.candidates, script);
        aftermath::mark_reporting(&mut ranking.candidates);
        // Then, which lines belong together.
        ranking.label_prefixed_messages();
        ranking.tests = failed_tests::follow(&mut ranking.candidates);
        failed_tests::prefer_full_reports(&mut ranking.candidates, catalogue.phrases());
        survival::discount(&mut ranking.candidates);
        ranking.promote_lone_warnings();
        // Last, which of those that are left stand out.
        ranking.favour_first_of_kind();
        ranking.favour_announced();
        ranking.favour_ending();
        ranking.favour_only_complaint();
        ranking.favour_burst();
        ranking.sort();
        (ranking, listing)
    }

    /// The index of the line with this number in the log, if it was kept.
    pub fn index_of(&self, number: u64) -> Option<usize> {
        self.candidates.binary_search_by_key(&number, |candidate| candidate.line.number).ok()
    }

    fn sort(&mut self) {
        let scores: Vec<f32> = self.candidates.iter().map(Candidate::score).collect();
        self.order = (0..scores.len()).filter(|&index| self.candidates[index].line.mark != Mark::Trailer).collect();
        self.order.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));
    }

    /// The candidates, best first.
    pub fn ranked(&self) -> impl Iterator<Item = &Candidate<'a>> {
        self.order.iter().map(|&index| &self.candidates[index])
    }

    /// The best line that tells another story than `best`: not its neighbour, its copy or another of its kind.
    pub fn rival_of(&self, best: usize) -> Option<&Candidate<'a>> {
        const ONE_MESSAGE: u64 = 8;
        let best = &self.candidates[best];
        let id = |candidate: &Candidate<'a>| candidate.cause().map(|found| &found.pattern.id);
        let agrees = |other: &Candidate<'a>| {
            other.line.ordinal.abs_diff(best.line.ordinal) <= ONE_MESSAGE
                || other.message == best.message
                || id(best).is_some() && id(other) == id(best)
                || best.is_transient() && other.is_transient()
                || [best, other]
                    .iter()
                    .all(|line| line.has(Signal::InFailedTest) && line.category() == Some(Category::Test))
        };
        self.ranked().find(|other| !agrees(other))
    }

    /// How far `best` is ahead of every line that says something else.
    pub fn lead_of(&self, best: usize) -> f32 {
        let best = &self.candidates[best];
        let next = self.ranked().find(|other| other.message != best.message);
        best.score() - next.map_or(0.0, Candidate::score)
    }

    fn discount_recovered_tests(&mut self, listing: &Listing) {
        for candidate in &mut self.candidates {
            let Line { number, text, .. } = candidate.line;
            let is_about = |item: &Item| {
                item.has_line(*number)
                    || item.test.as_ref().is_some_and(|test| test.len() > 8 && text.contains(&**test))
            };
            candidate.signals.add_if(Signal::InRecoveredTest, listing.recovered.iter().any(is_about));
        }
    }

    fn discount_twin(&mut self, twin: Option<&Twin>) {
        let Some(twin) = twin else { return };
        for candidate in &mut self.candidates {
            // A known cause may differ from its harmless double in a number alone, such as a status or a count.
            let seen = twin.has(&candidate.line.text, candidate.has(Signal::KnownCause));
            candidate.signals.add_if(Signal::InPassingTwin, seen);
        }
    }

    /// A tool that puts `[ERROR]` before every line of a message still has one line that opens it.
    fn label_prefixed_messages(&mut self) {
        let mut is_open = false;
        for candidate in &mut self.candidates {
            let is_prefixed = candidate.has(Signal::ErrorPrefix);
            let opens = is_prefixed && !is_open && candidate.has_substance() && !candidate.has(Signal::Heading);
            // npm wraps whatever a script printed, long after the script's own error.
            if opens && candidate.line.text.trim_start().starts_with('[') {
                candidate.signals.add(Signal::OpensMessage);
            }
            is_open = is_prefixed && is_open || candidate.has(Signal::ErrorLabel) && candidate.has_substance();
        }
    }

    /// The first of a run of diagnostics tends to bring on the rest.
    fn favour_first_of_kind(&mut self) {
        use Signal::{InPassingTwin, OtherTask, OutsideFailedTests, Preview, Survived};
        let mut seen = HashSet::new();
        let counts = |candidate: &&mut Candidate| {
            candidate.has_substance()
                && candidate.may_carry_on()
                && !candidate.signals.any(&[OtherTask, InPassingTwin, Survived, OutsideFailedTests, Preview])
        };
        for candidate in self.candidates.iter_mut().filter(counts) {
            let kind = match candidate.cause() {
                Some(_) if candidate.test().is_some() => "test",
                Some(found) => &*found.pattern.id,
                None if candidate.has(Signal::DiffHeading) => "diff",
                None if candidate.has(Signal::Warning) => continue,
                None if candidate.has(Signal::Place) && candidate.is_diagnostic() => "error at a place",
                None if candidate.has(Signal::Place) => "place",
                None if candidate.has(Signal::FailMark) && !candidate.signals.any(&[Signal::Vague, Signal::Logged]) => {
                    "mark"
                }
                None => continue,
            };
            // A tool's notes do not bring on its errors.
            let kind = (kind, candidate.has(Signal::ErrorLabel) && candidate.test().is_none());
            candidate.signals.add(if seen.insert(kind) { Signal::FirstOfKind } else { Signal::Repeat });
        }
    }

    fn favour_announced(&mut self) {
        let (mut announced, mut in_chain) = (false, false);
        for candidate in &mut self.candidates {
            let meanings = candidate.meanings;
            in_chain = announced || (in_chain && meanings.has(Meaning::ContinuesReason));
            let is_reason = (in_chain || meanings.has(Meaning::DeeperReason)) && candidate.has_substance();
            candidate.signals.add_if(Signal::Announced, is_reason && !candidate.has(Signal::InFailedTest));
            let is_bare_label =
                candidate.message.ends_with(':') && says_little(&candidate.message.to_ascii_lowercase());
            announced = meanings.has(Meaning::Announces) || is_bare_label && candidate.is_diagnostic();
        }
    }

    fn favour_ending(&mut self) {
        const LAST_LINES: u64 = 12;
        const EPILOGUE_LINES: u64 = 60;
        let closes = |candidate: &Candidate| candidate.has(Signal::KnownSymptom) && candidate.distance < EPILOGUE_LINES;
        let summary = self.candidates.iter().position(closes).unwrap_or(self.candidates.len());
        for candidate in &mut self.candidates[summary..] {
            let says_more = candidate.is_diagnostic()
                || candidate.signals.any(&[Signal::Trouble, Signal::Announced, Signal::Place]);
            candidate.signals.add_if(Signal::Epilogue, !says_more);
        }
        // What a traced script prints after its `exit` comes from a trap, which tidies up.
        let exits = |line: &Candidate| {
            line.distance < EPILOGUE_LINES && line.line.text.strip_prefix("+ exit ").is_some_and(|code| code != "0")
        };
        let exit = self.candidates.iter().rposition(exits);
        let exit = exit.filter(|&at| !self.candidates[at..].iter().any(Candidate::is_diagnostic));
        let end = exit.map_or(0, |at| self.candidates[at].distance);
        self.candidates
            .iter_mut()
            .filter(|line| line.distance < end)
            .for_each(|line| line.signals.add(Signal::Epilogue));
        let is_informative = |index: &usize| {
            let candidate = &self.candidates[*index];
            candidate.has_substance()
                && !candidate.signals.any(&[Signal::Heading, Signal::Vague, Signal::InPassingTwin, Signal::Epilogue])
        };
        let last_lines =
            (0..self.candidates.len()).rev().take_while(|&index| self.candidates[index].distance < end + LAST_LINES);
        if let Some(last) = last_lines.into_iter().find(is_informative) {
            // Lines under one error prefix are one message, whose point comes first.
            let label = |index: usize| self.candidates[index].line.text.split_whitespace().next();
            let is_part = |&index: &usize| {
                let line = &self.candidates[index];
                line.has(Signal::ErrorPrefix) || line.has(Signal::ErrorLabel) && label(index) == label(last)
            };
            let message = (0..=last).rev().take_while(is_part);
            let point =
                message.filter(is_informative).filter(|&index| self.candidates[index].has(Signal::Trouble)).last();
            let last = &mut self.candidates[point.unwrap_or(last)];
            last.signals.add_if(Signal::LastWords, !last.has(Signal::Repeat));
        }
        for candidate in self.candidates.iter_mut().filter(|candidate| candidate.has(Signal::KnownCause)) {
            candidate
                .signals
                .add_if(Signal::AgreesWithSummary, self.summary.is_some() && candidate.category() == self.summary);
        }
    }

    /// A line that says only what failed is still better than one that says nothing is wrong.
    fn favour_only_complaint(&mut self) {
        const LAST_LINES: u64 = 25;
        let near_end = self.candidates.iter_mut().rev().take_while(|line| line.distance < LAST_LINES);
        let mut complaints =
            near_end.filter(|line| line.has_substance() && line.is_alarming() && !line.has(Signal::InRecoveredTest));
        if let (Some(only), None) = (complaints.next(), complaints.next()) {
            only.signals.add_if(Signal::OnlyComplaint, only.has(Signal::Vague) && only.distance <= 2);
        }
    }

    /// When a tool dies, those that ran it each add an error of their own. The first of that run is the real one.
    fn favour_burst(&mut self) {
        const CALM_LINES: usize = 4;
        const LONGEST: u64 = 80;
        let (mut opening, mut calm) = (None, 0);
        for (index, candidate) in
            self.candidates.iter().enumerate().rev().take_while(|(_, line)| line.distance < LONGEST)
        {
            calm = if candidate.is_alarming() { 0 } else { calm + usize::from(candidate.is_ordinary()) };
            if calm >= CALM_LINES && opening.is_some() {
                break;
            }
            let says_why = candidate.is_diagnostic() || candidate.has_substance() && candidate.has(Signal::Reason);
            if says_why && !candidate.signals.any(&[Signal::Vague, Signal::Warning, Signal::Heading]) {
                opening = Some(index);
            }
        }
        if let Some(opening) = opening {
            self.candidates[opening].signals.add(Signal::OpensBurst);
        }
    }

    /// A step that failed and printed nothing worse than warnings treats them as errors.
    fn promote_lone_warnings(&mut self) {
        const LAST_LINES: u64 = 30;
        const VERY_LAST_LINES: u64 = 3;
        let is_worse = |candidate: &Candidate| {
            candidate.has_substance()
                && candidate.is_alarming()
                && !candidate.signals.any(&[Signal::Warning, Signal::Survived])
        };
        if self.candidates.iter().any(is_worse) {
            return;
        }
        let is_finding = |candidate: &&mut Candidate| {
            let names_place = candidate.message.split(' ').take(2).any(|word| place_in(word).is_some());
            candidate.has(Signal::Warning)
                && candidate.distance < if names_place { LAST_LINES } else { VERY_LAST_LINES }
        };
        for warning in self.candidates.iter_mut().filter(is_finding) {
            warning.signals.add(Signal::FatalWarning);
        }
    }
}

/// The kind of failure that the last summary among these lines reports.
pub fn summary_of(candidates: &[Candidate]) -> Option<Category> {
    let matches = candidates.iter().rev().filter_map(|candidate| candidate.matches.first());
    matches.filter(|found| found.pattern.role == Role::Symptom).find_map(|found| found.pattern.spec().category)
}
