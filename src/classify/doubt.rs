//! Guards the way to a retry: a line may read as a flake and be none.

use super::address::{self, Peer};
use super::candidate::Candidate;
use super::evidence_of_bug::is_about_network;
use super::rank::Ranking;
use super::signals::Signal;
use crate::model::{Category, Doubt};
use crate::patterns::Meaning;

/// The patterns for errors that any client prints, whomever it talks to.
const ANY_CLIENT: [&str; 4] = ["network/", "http/", "tls/", "curl/"];
/// With more failed tests than this, not every report was kept.
const MOST_TESTS: usize = 100;

/// Why the job should not be retried although `cause` reads as a flake. `script` is what the step ran.
pub fn about_retry(cause: &Candidate, ranking: &Ranking, script: &[&str]) -> Option<Doubt> {
    if cause.has(Signal::OwnPattern) {
        return None;
    }
    if cause.signals.any(&[Signal::AfterFault, Signal::Aftermath]) {
        return Some(Doubt::AfterLastingFault);
    }
    if cause.has(Signal::RunnerVerdict) && ranking.tests.is_empty() {
        return None;
    }
    if follows_crash(cause, ranking) {
        return Some(Doubt::AfterCrash);
    }
    let is_network = cause.category() == Some(Category::Network);
    let from_any_client =
        cause.cause().is_some_and(|found| ANY_CLIENT.iter().any(|family| found.pattern.id.starts_with(family)));
    let named = address::peer_in(&cause.line.text);
    let peer = if from_any_client { address::peer_near(cause, &ranking.candidates, script) } else { named };
    if is_network && peer == Some(Peer::Own) {
        return Some(Doubt::OwnAddress);
    }
    if from_any_client && checks_health(cause, script) {
        return Some(Doubt::HealthCheck);
    }
    if is_network && script.iter().any(|line| line.contains("--network none") || line.contains("--network=none")) {
        return Some(Doubt::NetworkOff);
    }
    if cause.signals.any(&[Signal::Survived, Signal::InPassingTwin, Signal::OtherTask, Signal::Passing])
        || is_ignored_by_script(cause, script)
    {
        return Some(Doubt::Outlived);
    }
    if ranking.tests.is_empty() && ranking.summary != Some(Category::Test) {
        return None;
    }
    let is_outside = !is_network || named == Some(Peer::Outside);
    let is_staged = is_expected(cause) || is_network && ranking.tests.iter().any(|test| is_about_failure(test));
    (!is_outside || is_staged || !explains_every_test(ranking)).then_some(Doubt::OtherTestsFailed)
}

/// A script that goes on after a crash, if only to report it, may fail for that as well.
fn follows_crash(cause: &Candidate, ranking: &Ranking) -> bool {
    const REACH: u64 = 200;
    const OTHER_WORK: usize = 8;
    let lines = &ranking.candidates;
    let mut work = 0;
    let is_near = |&index: &usize| {
        work += usize::from(lines[index].is_ordinary());
        work <= OTHER_WORK && cause.line.ordinal - lines[index].line.ordinal <= REACH
    };
    let before = lines.partition_point(|line| line.line.ordinal < cause.line.ordinal);
    (0..before).rev().take_while(is_near).any(|index| is_crash(lines, index))
}

/// Python prints the exception that was being handled too, so in a chain only a plain mistake counts.
fn is_crash(lines: &[Candidate], index: usize) -> bool {
    use Signal::{Aftermath, Exception, InFailedTest, InPassingTwin, OtherTask, Warning};
    let line = &lines[index];
    let stack = || lines[..index].iter().rev().take_while(|above| above.line.text.starts_with("  "));
    let ends_traceback = || line.has(Exception) && stack().any(|above| above.message.starts_with("File \""));
    let is_handled = || lines.get(index + 1).is_some_and(|next| next.message.contains("above exception"));
    let opening = || lines[..index].iter().rev().skip(stack().count()).take(2);
    (line.meanings.has(Meaning::CodingError) || ends_traceback() && !is_handled())
        && line.has_substance()
        && !line.signals.any(&[Warning, OtherTask, InPassingTwin, InFailedTest, Aftermath])
        && !line.is_transient()
        && !is_about_network(line)
        && !opening().any(|above| above.meanings.has(Meaning::SideException))
}

fn checks_health(cause: &Candidate, script: &[&str]) -> bool {
    const WORDS: [&str; 6] = ["/health", "health check", "healthcheck", "/ready", "probe failed", "smoke test"];
    let runs_smoke_test = script.len() == 1 && script[0].contains("smoke") && !script[0].contains("://");
    let only_command = script.first().filter(|_| script.len() == 1).copied();
    let mut texts = [cause.line.text.as_str()].into_iter().chain(only_command).map(str::to_ascii_lowercase);
    runs_smoke_test && address::peer_in(&cause.line.text) != Some(Peer::Outside)
        || texts.any(|text| WORDS.iter().any(|word| text.contains(word)))
}

/// The script goes on whatever becomes of each call of the tool that signed the line, as with `curl … || true`.
fn is_ignored_by_script(cause: &Candidate, script: &[&str]) -> bool {
    let Some((tool, _)) = cause.line.text.split_once(": ") else { return false };
    let commands = script.iter().flat_map(|line| line.split(';'));
    let mut calls = commands.filter(|command| command.split_whitespace().any(|word| word == tool)).peekable();
    calls.peek().is_some() && calls.all(|call| ["|| true", "|| :"].iter().any(|end| call.trim_end().ends_with(end)))
}

/// The error is one that a test asked for or compared against.
pub fn is_expected(cause: &Candidate) -> bool {
    const WORDS: [&str; 9] = ["assert", "expect", "mock", "simulat", "fake", "stub", "want", "should", "did not raise"];
    let lower = cause.line.text.to_ascii_lowercase().replace("unexpected", "");
    WORDS.iter().any(|word| lower.contains(word))
}

/// A test of how failures are handled makes its own.
fn is_about_failure(test: &str) -> bool {
    const WORDS: &str = "retr error fail timeout unavailable offline outage limit backoff fallback mock raise throw \
                         reject handles 429 500 502 503 504 5xx";
    let lower = short_name(test).to_ascii_lowercase().replace("retriev", "");
    WORDS.split(' ').any(|word| lower.contains(word))
}

fn short_name(test: &str) -> &str {
    test.rsplit("::").next().unwrap_or(test)
}

fn explains_every_test(ranking: &Ranking) -> bool {
    let is_flake = |line: &Candidate| line.is_transient() && line.has(Signal::InFailedTest);
    ranking.candidates.iter().any(is_flake)
        && (ranking.tests.len() <= 1
            || ranking.tests.len() <= MOST_TESTS && lines_of_sound_failures(ranking).is_empty())
}

/// The indices of the lines about failed tests that met no flake. A line is about the test that was last named.
pub fn lines_of_sound_failures(ranking: &Ranking) -> Vec<usize> {
    let names: Vec<&str> = ranking.tests.iter().take(MOST_TESTS).map(|test| short_name(test)).collect();
    let mut current = None;
    let mut about = |line: &Candidate| {
        let named = names.iter().filter(|name| line.line.text.contains(**name)).max_by_key(|name| name.len());
        current = named.copied().or(current);
        current
    };
    let tests: Vec<Option<&str>> = ranking.candidates.iter().map(&mut about).collect();
    let flakes = ranking.candidates.iter().zip(&tests).filter(|(line, _)| line.is_transient());
    let flaky: Vec<&str> = flakes.filter_map(|(_, test)| *test).collect();
    (0..tests.len()).filter(|&index| tests[index].is_some_and(|test| !flaky.contains(&test))).collect()
}
