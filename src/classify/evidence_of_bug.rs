//! Guards the way to "fix", which claims that a retry is useless. A line that no pattern knows must show as much.

use super::candidate::Candidate;
use super::rank::Ranking;
use super::signals::Signal;
use super::words::{self, LASTING, NETWORK};
use crate::model::{Category, Confidence, Doubt};

/// How far from the cause a sign of network trouble still casts doubt on it.
const NEAR: u64 = 6;

/// What is known of the step, apart from its output.
pub struct Work {
    /// It gets something over the network.
    pub fetches: bool,
    /// Its command tests, builds or checks the code.
    pub checks_code: bool,
}

/// Why `cause`, which is not a known transient fault, does not prove a bug either.
pub fn doubt(
    cause: &Candidate,
    ranking: &Ranking,
    category: Category,
    confidence: Confidence,
    work: &Work,
) -> Option<Doubt> {
    if confidence == Confidence::Low && !cause.is_diagnostic() && category == Category::Script {
        return Some(Doubt::OnlyAGuess);
    }
    let is_in_code = cause.signals.any(&[Signal::Place, Signal::DiffHeading, Signal::InFailedTest])
        || cause.has(Signal::FailMark) && matches!(category, Category::Test | Category::Lint)
        || !ranking.tests.is_empty()
        || ranking.summary.is_some_and(|summary| matches!(summary, Category::Test | Category::Lint));
    if cause.has(Signal::KnownCause) || is_in_code || category == Category::Auth || is_lasting(cause) {
        return None;
    }
    let is_near = |other: &&Candidate| other.line.ordinal.abs_diff(cause.line.ordinal) <= NEAR;
    let is_troubled = |line: &&Candidate| {
        line.is_alarming()
            && !line.signals.any(&[Signal::Survived, Signal::Aftermath, Signal::Quotation, Signal::Frame])
    };
    if is_about_network(cause)
        || !cause.has(Signal::Reason)
            && ranking.candidates.iter().filter(is_near).filter(is_troubled).any(is_about_network)
    {
        return Some(Doubt::MayBeNetwork);
    }
    let says_why = cause.signals.any(&[Signal::Reason, Signal::Exception]) && cause.has_substance();
    let is_vague = cause.has(Signal::Vague) || !cause.has_substance();
    (!says_why && !work.checks_code && (work.fetches || is_vague && category == Category::Script))
        .then_some(Doubt::Unrecognised)
}

pub fn is_about_network(line: &Candidate) -> bool {
    let lower = line.message.to_ascii_lowercase().replace("pull request", "").replace("pullrequest", "");
    let prose: Vec<&str> = lower.split(' ').filter(|word| !word.contains('/')).collect();
    prose.iter().any(|word| NETWORK.iter().any(|piece| word.contains(piece))) || lower.contains("timed out")
}

/// It names something that is wrong with the request itself.
fn is_lasting(line: &Candidate) -> bool {
    let lower = line.message.to_ascii_lowercase();
    words::of(&lower).any(|word| LASTING.has(word))
        || ["not found", "no such", "not exist", "not allowed", "not supported"]
            .iter()
            .any(|words| lower.contains(words))
}
