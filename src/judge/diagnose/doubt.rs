//! What speaks against taking a line at its word. A line may read as a flake and be none; and "fix" claims that a retry
//! is useless, which a line that no pattern knows must show.

use super::category;
use super::host::{self, Peer};
use crate::judge::rank::{Candidate, Signal, survival};
use crate::judge::steps::{RankedStep, find};
use crate::model::{Category, Confidence, Doubt, TestId};
use crate::patterns::Meaning;
use crate::patterns::words::{
    self, FAILURE_TESTS, HEALTH_CHECKS, IGNORING_ENDINGS, LASTING, LASTING_PHRASES, NETWORK_OFF,
};

/// How far from the cause a sign of network trouble still casts doubt on it.
const NEAR: u64 = 6;

/// Why `cause`, which a pattern knows for transient, may not be. Other errors beside it are problems of their own.
pub fn about_retry(step: &RankedStep, cause: &Candidate, is_in_test: bool) -> Option<Doubt> {
    let unlisted = || find::is_unlisted(step.job, step.evidence, step.failed).then_some(Doubt::UnlistedStep);
    if cause.has(Signal::OwnPattern) || cause.has(Signal::RunnerVerdict) {
        return unlisted();
    }
    let script = step.failed.step.commands();
    let is_network = cause.category() == Some(Category::Network);
    let from_any_client = cause.cause().is_some_and(|found| found.pattern.spec().any_client);
    let peer =
        if from_any_client { host::peer_near(cause, step.lines(), &script) } else { host::peer_in(&cause.line.text) };
    let is_outlived = cause.signals.any(&[Signal::Survived, Signal::InPassingTwin, Signal::OtherTask, Signal::Passing]);
    let have_tests_failed = !step.ranking.tests.is_empty() || step.ranking.summary == Some(Category::Test);
    Some(match () {
        () if cause.has(Signal::Aftermath) => Doubt::AfterLastingFault,
        () if is_network && peer == Some(Peer::Own) => Doubt::OwnAddress,
        () if from_any_client && checks_health(cause, &script) => Doubt::HealthCheck,
        () if is_network && script.iter().any(|line| NETWORK_OFF.is_in(line)) => Doubt::NetworkOff,
        () if is_outlived && !is_in_test || is_ignored_by_script(cause, &script) => Doubt::Outlived,
        // Tests log errors on purpose.
        () if have_tests_failed && !is_in_test => Doubt::TestsFailed,
        () => return unlisted(),
    })
}

/// Whether an outage in a test's report is what failed it. `said` is the line of the test's own message.
pub fn fails_test(outage: &Candidate, test: &TestId, said: &Candidate) -> bool {
    let is_network = outage.category() == Some(Category::Network);
    // A test of how failures are handled makes its own.
    let is_about_failure = FAILURE_TESTS.is_in(&test.short().to_ascii_lowercase().replace("retriev", ""));
    let is_outside = !is_network || host::peer_in(&outage.line.text) == Some(Peer::Outside) && !is_about_failure;
    outage.has(Signal::OwnPattern) || is_outside && passes_on(said, outage)
}

/// Whether a test's own message may stand for an outage in its report. If not, the test outlived that.
pub fn passes_on(said: &Candidate, outage: &Candidate) -> bool {
    // What follows the message is the test's only while it keeps the report's indentation.
    let least = said.indentation() + usize::from(said.test().is_some());
    let is_in_report = outage.line.number < said.line.number || outage.indentation() >= least;
    let is_open = !said.is_staged() && (!said.states_cause() || survival::speaks_of_transfer(said));
    said.is_transient() || is_in_report && (said.test().is_some() || said.meanings.has(Meaning::Wrapper) || is_open)
}

fn checks_health(cause: &Candidate, script: &[&str]) -> bool {
    let only_command = script.first().filter(|_| script.len() == 1).copied();
    let runs_smoke_test = only_command.is_some_and(|command| command.contains("smoke") && !command.contains("://"));
    runs_smoke_test && host::peer_in(&cause.line.text) != Some(Peer::Outside)
        || only_command.into_iter().chain([&*cause.line.text]).any(|text| HEALTH_CHECKS.is_in(text))
}

/// The script goes on whatever becomes of each call of the tool that signed the line, as with `curl … || true`.
fn is_ignored_by_script(cause: &Candidate, script: &[&str]) -> bool {
    let Some((tool, _)) = cause.line.text.split_once(": ") else { return false };
    let commands = script.iter().flat_map(|line| line.split(';'));
    let mut calls = commands.filter(|command| command.split_whitespace().any(|word| word == tool)).peekable();
    calls.peek().is_some() && calls.all(|call| IGNORING_ENDINGS.ends(call.trim_end()))
}

/// Why `cause`, which is not a known transient fault, does not prove a bug either.
pub fn about_fix(step: &RankedStep, cause: &Candidate, category: Category, confidence: Confidence) -> Option<Doubt> {
    use Category::{Auth, Build, Dependency, Lint, Script, Test};
    if confidence == Confidence::Low && !cause.is_diagnostic() && category == Script {
        return Some(Doubt::OnlyAGuess);
    }
    let is_in_code = cause.signals.any(&[Signal::Place, Signal::DiffHeading, Signal::InFailedTest])
        || cause.has(Signal::FailMark) && matches!(category, Test | Lint)
        || !step.ranking.tests.is_empty()
        || matches!(step.ranking.summary, Some(Test | Lint));
    if cause.has(Signal::KnownCause) || is_in_code || category == Auth || is_lasting(cause) {
        return None;
    }
    let is_near_trouble = |line: &&Candidate| {
        line.line.ordinal.abs_diff(cause.line.ordinal) <= NEAR
            && line.is_alarming()
            && !line.signals.any(&[Signal::Survived, Signal::Aftermath, Signal::Quotation, Signal::Frame])
    };
    if cause.is_about_network()
        || !cause.has(Signal::Reason) && step.lines().iter().filter(is_near_trouble).any(Candidate::is_about_network)
    {
        return Some(Doubt::MayBeNetwork);
    }
    let purpose = category::command_purpose(step, cause.line.number);
    let names = [step.name().unwrap_or_default(), step.failed.step.heading.clone()];
    let fetches =
        purpose == Some(Dependency) || names.iter().any(|it| step.catalogue.phrases().says(it, Meaning::Fetches));
    let says_why = cause.signals.any(&[Signal::Reason, Signal::Exception]) && cause.has_substance();
    let is_vague = cause.has(Signal::Vague) || !cause.has_substance();
    (!says_why && !matches!(purpose, Some(Test | Build | Lint)) && (fetches || is_vague && category == Script))
        .then_some(Doubt::Unrecognised)
}

/// It names something that is wrong with the request itself.
fn is_lasting(line: &Candidate) -> bool {
    let lower = line.message.to_ascii_lowercase();
    words::of(&lower).any(|word| LASTING.has(word)) || LASTING_PHRASES.is_in(&lower)
}
