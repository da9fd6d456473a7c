//! What speaks against taking a line at its word. A line may read as a flake and be none; and "fix" claims that a retry
//! is useless, which a line that no pattern knows must show.

use super::category;
use super::host::{self, Peer};
use crate::judge::rank::{Candidate, Signal, aftermath, shape, survival};
use crate::judge::steps::{RankedStep, find};
use crate::model::{Category, Confidence, Doubt, TestId};
use crate::patterns::Meaning;
use crate::patterns::words::{
    self, FAILURE_TESTS, HEALTH_CHECKS, LASTING, NETWORK_OFF, REFUSAL_PHRASES, REFUSALS, Words,
};

/// How far from the cause a sign of network trouble still casts doubt on it.
const NEAR: u64 = 6;

/// Why `cause`, which a pattern knows for transient, may not be. Other errors beside it are problems of their own.
pub fn about_retry(step: &RankedStep, cause: &Candidate, is_in_test: bool) -> Option<Doubt> {
    let unlisted = || find::is_unlisted(step.job, step.evidence, step.failed).then_some(Doubt::UnlistedStep);
    if may_lack_memory(step, cause) {
        return Some(Doubt::MayLackMemory);
    }
    if cause.has(Signal::OwnPattern) || cause.has(Signal::RunnerVerdict) {
        return unlisted();
    }
    let script = step.failed.step.commands();
    let is_network = cause.category() == Some(Category::Network);
    let from_any_client = cause.cause().is_some_and(|found| found.pattern.spec().any_client);
    let peer =
        if from_any_client { host::peer_near(cause, step.lines(), &script) } else { host::peer_in(&cause.line.text) };
    let named = host::named_in(&cause.line.text);
    let is_outlived = cause.signals.any(&[Signal::Survived, Signal::InPassingTwin, Signal::OtherTask, Signal::Passing]);
    let have_tests_failed = !step.ranking.tests.is_empty() || step.ranking.summary == Some(Category::Test);
    Some(match () {
        () if cause.has(Signal::Aftermath) => Doubt::AfterLastingFault,
        () if is_network && peer == Some(Peer::Own) => Doubt::OwnAddress,
        () if is_network && named.is_some_and(|it| host::is_malformed(&it, &script)) => Doubt::MalformedHost,
        () if from_any_client && checks_health(cause, &script) => Doubt::HealthCheck,
        () if is_network && script.iter().any(|line| NETWORK_OFF.is_in(line)) => Doubt::NetworkOff,
        () if is_outlived && !is_in_test || is_ignored_by_script(cause, &script) => Doubt::Outlived,
        // Tests log errors on purpose.
        () if have_tests_failed && !is_in_test => Doubt::TestsFailed,
        () => return unlisted(),
    })
}

/// GitHub's own machines are seldom taken away, but one that runs out of memory stops in the same words.
fn may_lack_memory(step: &RankedStep, cause: &Candidate) -> bool {
    cause.cause().is_some_and(|found| found.pattern.spec().may_be_memory)
        && step.evidence.is_on_hosted_runner()
        && matches!(category::purpose(step, cause.line.number), Some(Category::Build | Category::Test))
}

/// Whether an outage in a test's `report` is what failed it. `said` is the line of the test's own message.
pub fn fails_test(outage: &Candidate, test: &TestId, said: &Candidate, report: &[Candidate]) -> bool {
    let is_network = outage.category() == Some(Category::Network);
    // A test of how failures are handled makes its own.
    let is_about_failure = FAILURE_TESTS.is_in(&test.short().to_ascii_lowercase().replace("retriev", ""));
    let is_outside = !is_network || host::peer_of_wrapped(outage, report) == Some(Peer::Outside) && !is_about_failure;
    outage.has(Signal::OwnPattern) || is_outside && passes_on(said, outage)
}

/// Whether a test's own message may stand for an outage in its report. If not, the test outlived that.
pub fn passes_on(said: &Candidate, outage: &Candidate) -> bool {
    // What follows the message is the test's only while it keeps the report's indentation.
    let least = said.indentation() + usize::from(said.test().is_some());
    let is_in_report = outage.line.number < said.line.number || outage.indentation() >= least;
    let leaves_reason = !said.states_cause() || said.message.ends_with(':') || survival::speaks_of_transfer(said);
    // Libraries raise an assertion's exception for a failed download too.
    let words = said.message.split_once("AssertionError: ").filter(|_| said.has(Signal::Trouble));
    let is_open = leaves_reason && !words.map_or(said.is_staged(), |(_, words)| shape::is_staged(words));
    said.is_transient() || is_in_report && (said.test().is_some() || said.meanings.has(Meaning::Wrapper) || is_open)
}

fn checks_health(cause: &Candidate, script: &[&str]) -> bool {
    let only_command = script.first().filter(|_| script.len() == 1).copied();
    let runs_smoke_test = only_command.is_some_and(|command| command.contains("smoke") && !command.contains("://"));
    runs_smoke_test && host::peer_in(&cause.line.text) != Some(Peer::Outside)
        || only_command.into_iter().chain([&*cause.line.text]).any(|text| HEALTH_CHECKS.is_in(text))
}

fn is_ignored_by_script(cause: &Candidate, script: &[&str]) -> bool {
    cause.line.text.split_once(": ").is_some_and(|(tool, _)| aftermath::is_ignored_by(script, tool))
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
    if cause.has(Signal::KnownCause) || is_in_code || category == Auth {
        return None;
    }
    let purpose = category::command_purpose(step, cause.line.number);
    let is_local_work = matches!(purpose, Some(Test | Build | Lint));
    let names = [step.name().unwrap_or_default(), step.failed.step.heading.clone()];
    let says = |it: &String| step.catalogue.phrases().says(it, Meaning::UsesService);
    let uses_service = !is_local_work && (purpose == Some(Dependency) || names.iter().any(says));
    // A service's bad answer makes its client complain of what is missing or invalid too.
    let lower = cause.message.to_ascii_lowercase();
    let has = |list: &Words| words::of(&lower).any(|word| list.has(word));
    if has(&REFUSALS) || REFUSAL_PHRASES.is_in(&lower) || has(&LASTING) && !uses_service {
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
    let says_why = cause.signals.any(&[Signal::Reason, Signal::Exception]) && cause.has_substance();
    let is_vague = cause.has(Signal::Vague) || !cause.has_substance();
    (uses_service || !says_why && !is_local_work && is_vague && category == Script).then_some(Doubt::Unrecognised)
}
