//! Parts a failed step into passages, one for each problem. Layouts offer their reports, and the ranker offers only
//! lines that no report holds.

mod unreported;

use std::ops::RangeInclusive;

use self::unreported::Unreported;
pub use self::unreported::{end_of_tests, extent};
use super::rank::{Signal, root};
use super::steps::{LIKELY, RankedStep};
use crate::model::TestId;
use crate::patterns::layout::Item;

pub enum Passage<'s, 'a> {
    /// A failed test or a diagnostic, as its tool's layout reads it.
    Report(&'s Item<'a>),
    Lines(Lines),
}

/// Lines that the ranker found, by their indexes in the step.
pub struct Lines {
    /// The line that drew attention, and the cause behind it. They are often one.
    pub best: usize,
    pub cause: usize,
    pub test: Option<TestId>,
    /// In order.
    pub own: Vec<usize>,
}

/// The step's passages, first the one with its best line. Without `blames_line`, the step's ending says more than that
/// line does.
pub fn passages<'s, 'a>(step: &'s RankedStep<'a>, blames_line: bool) -> Vec<Passage<'s, 'a>> {
    let best = step.best().filter(|_| blames_line);
    let cause = best.map(|best| root::behind(&step.ranking, best));
    let reports = reports(step, cause);
    let mut unreported = Unreported::beside(step, &reports);
    let mut passages: Vec<Passage> = reports.into_iter().map(Passage::Report).collect();
    passages.extend(unreported.failed_tests().into_iter().map(Passage::Lines));
    if let Some((best, cause)) = best.zip(cause) {
        match passages.iter().position(|passage| passage.holds(step, cause)) {
            // Tests log errors that they outlive.
            Some(_) if step.lines()[cause].is_transient() => {}
            Some(lead) => passages[..=lead].rotate_right(1),
            None => {
                let lead = unreported.claim(best, cause);
                let is_guess = !step.lines()[cause].is_diagnostic() && step.lines()[best].score() < LIKELY;
                let alike = if passages.is_empty() && !is_guess { unreported.like(cause) } else { Vec::new() };
                passages.insert(0, Passage::Lines(lead));
                passages.extend(alike.into_iter().map(Passage::Lines));
            }
        }
    }
    passages.extend(unreported.beside_tests().map(Passage::Lines));
    passages
}

impl Passage<'_, '_> {
    fn holds(&self, step: &RankedStep, index: usize) -> bool {
        let line = &step.lines()[index];
        match self {
            Self::Report(item) => item.has_line(line.line.number) || repeats(line.message, &item.message),
            Self::Lines(lines) => lines.own.binary_search(&index).is_ok(),
        }
    }

    /// The numbers of its lines in the log.
    pub fn numbers(&self, step: &RankedStep) -> Vec<RangeInclusive<u64>> {
        match self {
            Self::Report(item) => item.blocks.iter().flat_map(|block| block.numbers()).collect(),
            Self::Lines(Lines { own, .. }) => {
                let number = |index: usize| step.lines()[index].line.number;
                own.chunk_by(|a, b| a + 1 == *b).map(|run| number(run[0])..=number(run[run.len() - 1])).collect()
            }
        }
    }
}

/// Whether a line says the same as a reported message. A summary may cut it short.
pub fn repeats(said: &str, message: &str) -> bool {
    const SHORTEST: usize = 12;
    let message = message.trim_end_matches('.');
    !said.is_empty() && said == message
        || message.len().min(said.len()) >= SHORTEST && (said.contains(message) || message.contains(said))
}

/// The reported failures, less those that the step is known to have got past. A tool's warnings count if `cause` is one.
fn reports<'s, 'a>(step: &'s RankedStep<'a>, cause: Option<usize>) -> Vec<&'s Item<'a>> {
    use Signal::{InPassingTwin, InProbe, KnownNoise, OtherTask, Tolerated};
    let is_harmless = |item: &Item| {
        let line = step.ranking.index_of(item.blocks[0].number()).map(|index| &step.lines()[index]);
        let is_test = item.test.is_some();
        line.is_some_and(|line| {
            line.signals.any(&[OtherTask, Tolerated])
                || !is_test && line.signals.any(&[InProbe, KnownNoise, InPassingTwin])
        }) || item.layout.general && !is_test && is_among_tests(step, item)
    };
    let listing = &step.listing;
    let blamed = cause.and_then(|at| listing.warnings.iter().find(|item| item.has_line(step.lines()[at].line.number)));
    let fatal_warnings = listing.warnings.iter().filter(|item| blamed.is_some_and(|it| it.layout.id == item.layout.id));
    listing.failures.iter().chain(fatal_warnings).filter(|item| !is_harmless(item)).collect()
}

/// Whether a test printed it: a failed test is named both before it and after it.
fn is_among_tests(step: &RankedStep, item: &Item) -> bool {
    let number = item.blocks[0].number();
    let tests = step.listing.failures.iter().filter(|other| other.test.is_some());
    let (before, after): (Vec<u64>, _) =
        tests.flat_map(|test| &test.blocks).map(|block| block.number()).partition(|&at| at < number);
    !before.is_empty() && !after.is_empty()
}
