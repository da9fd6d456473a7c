//! Tells the errors that a step outlived from the one that ended it. A recovered flake taken for the cause is how a
//! bug comes to be retried, so flakes are held to the strictest test.

use super::candidate::Candidate;
use super::signals::Signal;

use crate::log::Mark;
use crate::model::Category;
use crate::patterns::words::{CARRYING_ON_OPENINGS, RETRYING, STAND_INS, TRANSFER, TRANSFER_DONE_OPENINGS};

/// An error with this many successes after it did not stop the step.
const SUCCESSES: usize = 3;
/// A flake with this many ordinary lines before the next sign of trouble did not stop the step.
const CALM_LINES: u64 = 12;
/// A flake with this many ordinary lines before an error about something else did not stop the step.
const PARTING_LINES: u64 = 1;
/// A flake did not stop a step that ends in this many lines that have nothing to do with it.
const CLOSING_LINES: usize = 3;

pub fn discount(candidates: &mut [Candidate]) {
    let mut successes = 0;
    for index in (0..candidates.len()).rev() {
        let candidate = &candidates[index];
        let outlived = candidate.is_transient()
            && !candidate.has(Signal::InFailedTest)
            && is_outlived(candidate, &candidates[index + 1..]);
        let survived = outlived
            || candidates.get(index + 1).is_some_and(dismisses_error)
            || dismisses_itself(candidate)
            || (!candidate.may_carry_on() && successes >= SUCCESSES);
        // What comes just before a mark of failure may be its reason, however much passes afterwards.
        successes = if candidate.message.starts_with("FAIL") {
            0
        } else {
            successes + usize::from(candidate.has(Signal::Passing))
        };
        candidates[index].signals.add_if(Signal::Survived, survived);
    }
    if let Some(fault) = candidates.iter().position(is_fault_in_code) {
        for candidate in &mut candidates[fault..] {
            let is_mere_flake = candidate.is_transient() && !candidate.has(Signal::InFailedTest);
            candidate.signals.add_if(Signal::AfterFault, is_mere_flake);
        }
    }
}

fn is_outlived(flake: &Candidate, after: &[Candidate]) -> bool {
    let (mut ordinary, mut calm, mut ordinal) = (0, 0, flake.line.ordinal);
    let mut is_retried = false;
    for later in after.iter().filter(|later| !later.has(Signal::OtherTask)) {
        if is_fault_in_code(later) {
            return true;
        }
        if later.is_transient() {
            // It was tried again, so the last try is the one to judge.
            return later.has(Signal::Survived);
        }
        if is_retried && later.is_ordinary() && !RETRYING.is_in(later.message) && !is_tried_again(after) {
            return true;
        }
        if ends_transfer(later) && !after.iter().any(is_about_failed_transfer) {
            return true;
        }
        is_retried |= later.line.ordinal <= flake.line.ordinal + 2 && RETRYING.is_in(later.message);
        if ordinary >= PARTING_LINES && is_other_error(later) {
            return true;
        }
        // Lines that were not kept had nothing of interest, unless they are the rest of a stack.
        let skipped = if later.has(Signal::Frame) || flake.line.text.starts_with('#') {
            0
        } else {
            later.line.ordinal - ordinal - 1
        };
        let is_ordinary = u64::from(later.is_ordinary());
        (ordinary, ordinal) = (ordinary + is_ordinary + skipped.min(1), later.line.ordinal);
        calm = if later.is_alarming() { 0 } else { calm + is_ordinary } + skipped.min(CALM_LINES / 2);
        if calm > CALM_LINES {
            return true;
        }
    }
    let last = after.iter().rev().filter(|later| later.line.mark != Mark::Trailer);
    let is_new_work =
        |later: &&Candidate| later.is_ordinary() && !later.signals.any(&[Signal::Chatter, Signal::KnownNoise]);
    let closing = last.take_while(|later| !later.is_alarming() || is_other_complaint(later));
    closing.filter(|later| is_new_work(later) || is_other_complaint(later)).count() >= CLOSING_LINES
}

/// It says that something is wrong, in none of the words of a failed transfer.
fn is_other_complaint(candidate: &Candidate) -> bool {
    candidate.has_substance() && candidate.has(Signal::Reason) && !speaks_of_transfer(candidate)
}

pub fn speaks_of_transfer(candidate: &Candidate) -> bool {
    // "time" is one of the words, for a time-out.
    TRANSFER.is_in(&candidate.message.to_ascii_lowercase().replace("runtime", ""))
}

/// The line says that the error before it does not matter.
fn dismisses_error(next: &Candidate) -> bool {
    let lower = next.message.trim_start_matches('.').to_ascii_lowercase();
    lower.starts_with("using ") && STAND_INS.is_in(&lower) || lower == "ignoring" || CARRYING_ON_OPENINGS.opens(&lower)
}

/// Its last sentence says that the tool goes on.
fn dismisses_itself(line: &Candidate) -> bool {
    let last = line.message.rsplit_once(". ").filter(|_| line.cause().is_none());
    last.is_some_and(|(_, last)| CARRYING_ON_OPENINGS.opens(&last.to_ascii_lowercase()))
}

fn ends_transfer(candidate: &Candidate) -> bool {
    let lower = candidate.message.to_ascii_lowercase();
    let lower = lower.trim_start_matches("successfully ");
    let is_git_done = lower.starts_with("resolving deltas") && lower.ends_with("done.");
    !candidate.is_alarming() && (is_git_done || TRANSFER_DONE_OPENINGS.opens(lower))
}

fn is_about_failed_transfer(candidate: &Candidate) -> bool {
    candidate.is_transient() || candidate.is_alarming() && speaks_of_transfer(candidate)
}

fn is_tried_again(after: &[Candidate]) -> bool {
    after.iter().any(Candidate::is_transient)
}

fn stands(candidate: &Candidate) -> bool {
    let discounts = [Signal::Warning, Signal::OtherTask, Signal::InPassingTwin, Signal::Survived];
    candidate.is_diagnostic() && !candidate.signals.any(&discounts) && !candidate.yields_to(Category::Network)
}

/// A compiler, linter or test found something that no lost connection explains.
fn is_fault_in_code(candidate: &Candidate) -> bool {
    use Category::{Build, Lint, Test};
    candidate.has(Signal::KnownCause) && stands(candidate) && matches!(candidate.category(), Some(Build | Lint | Test))
}

/// An error that does not read as a tool passing on a failed transfer.
fn is_other_error(candidate: &Candidate) -> bool {
    let is_known =
        candidate.has(Signal::KnownCause) && candidate.category().is_some_and(|category| category != Category::Network);
    stands(candidate) && !candidate.has(Signal::Heading) && (is_known || !speaks_of_transfer(candidate))
}
