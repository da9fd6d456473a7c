//! Decides a cause's category, which often depends on what the step was doing.

use crate::judge::rank::{self, Candidate, Signal};
use crate::judge::steps::RankedStep;
use crate::log::Mark;
use crate::model::Category;
use crate::patterns::Meaning;
use crate::patterns::words::{self, *};

/// That of the line at `index`, which may be in a failed test's report.
pub fn of(step: &RankedStep, index: usize, is_in_test: bool) -> Category {
    use Category::{Auth, Build, Network, Script, Test};
    let cause = &step.lines()[index];
    let (summary, purpose) = (own_summary(step, index), || purpose(step, cause.line.number));
    let is_of_test = is_in_test || summary == Some(Test);
    let topic = topic_of(cause.message).filter(|_| !cause.has(Signal::Place));
    match cause.category() {
        Some(category) if cause.has(Signal::OwnPattern) => category,
        Some(Build) if cause.cause().is_some() => of_compiler(step, cause.line.number),
        Some(Script | Auth) if is_of_test => Test,
        Some(Script) if cause.yields_to(Build) && purpose() == Some(Build) => Build,
        Some(Network) if is_of_test && !cause.is_transient() => Test,
        Some(category) => category,
        None if is_of_test => Test,
        // A test command compiles first.
        None if by_shape(cause) == Build && purpose() == Some(Test) && summary.is_none() => Build,
        None if topic == Some(Auth) => Auth,
        None => summary.or_else(purpose).or(topic).unwrap_or_else(|| by_shape(cause)),
    }
}

/// A compiler that is run only to check is a linter.
pub fn of_compiler(step: &RankedStep, line: u64) -> Category {
    if purpose(step, line) == Some(Category::Lint) { Category::Lint } else { Category::Build }
}

/// The kind of failure that the summary of the line's own tool reports. One beyond another tool's report is not its own.
fn own_summary(step: &RankedStep, index: usize) -> Option<Category> {
    if step.listing.failures.is_empty() && step.ranking.tests.is_empty() {
        return step.ranking.summary;
    }
    let is_reported = |line: &Candidate| {
        line.test().is_some() || step.listing.failures.iter().any(|item| item.has_line(line.line.number))
    };
    let later = &step.lines()[index..];
    rank::summary_of(&later[..later.iter().skip(1).position(is_reported).map_or(later.len(), |at| at + 1)])
}

pub fn purpose(step: &RankedStep, line: u64) -> Option<Category> {
    command_purpose(step, line).or_else(|| named_purpose([&step.name().unwrap_or_default(), &step.failed.step.heading]))
}

/// What a line that no pattern knows is about, by its own words.
fn topic_of(message: &str) -> Option<Category> {
    use Category::{Auth, Build, Lint, Test};
    let lower = message.to_ascii_lowercase();
    let has = |list: &Words| words::of(&lower).any(|word| list.has(word.trim_matches(['\'', '"', '`'])));
    let lacks_credential = CREDENTIALS.is_in(&lower) && has(&LACKING);
    let topics = [(Auth, &AUTH_TOPICS), (Test, &TEST_TOPICS), (Lint, &LINT_TOPICS), (Build, &BUILD_TOPICS)];
    let by_topic = || topics.iter().find(|(_, list)| has(list)).map(|&(category, _)| category);
    if lacks_credential && !lower.contains("unexpected token") { Some(Auth) } else { by_topic() }
}

fn by_shape(cause: &Candidate) -> Category {
    if cause.has(Signal::DiffHeading) {
        Category::Lint
    } else if cause.has(Signal::Place) && cause.has(Signal::ErrorLabel) {
        Category::Build
    } else if cause.has(Signal::FailMark) && cause.line.text.contains("FAIL") && !cause.has(Signal::KnownSymptom) {
        Category::Test
    } else if cause.has(Signal::Place) {
        Category::Lint
    } else {
        Category::Script
    }
}

/// What the step was doing when it printed line `before`, by the last command that it echoed or by its script.
pub fn command_purpose(step: &RankedStep, before: u64) -> Option<Category> {
    const MOST_ECHOES: usize = 6;
    let (catalogue, step) = (step.catalogue, step.failed.step);
    let of_command = |command: &str| catalogue.commands(command).first()?.pattern.spec().category;
    let is_echo = |text: &str| {
        let meanings = catalogue.phrases().meanings(text, text);
        meanings.has(Meaning::Echo) && !meanings.has(Meaning::Wrapper)
    };
    let echoes = step.lines.iter().rev().filter(|line| {
        line.number < before
            && (line.mark == Mark::Command || !line.text.starts_with(char::is_alphanumeric) && is_echo(&line.text))
    });
    let may_fail = |text: &&str| !text.starts_with('#') && !text.starts_with("echo ") && !IGNORING_ENDINGS.ends(text);
    let script = step.commands().into_iter().rev().filter(may_fail);
    let mut echoes: Vec<&str> = echoes.take(MOST_ECHOES).map(|line| line.text.as_str()).collect();
    // The shell traces a command only once the one before it has ended.
    echoes.truncate(
        echoes.iter().position(|echo| echo.starts_with("+ ") && echo.contains('/')).map_or(MOST_ECHOES, |at| at + 1),
    );
    echoes.into_iter().chain(script).find_map(of_command)
}

/// What the step's name and heading say that it does. The job's name says nothing of any one step.
fn named_purpose(names: [&str; 2]) -> Option<Category> {
    use Category::{Build, Lint, Script, Test};
    let names = names.map(str::to_ascii_lowercase);
    let words = || names.iter().flat_map(|name| name.split(|c: char| !c.is_ascii_alphabetic()));
    let first_in = |lists: &[(&Words, Category)]| {
        words().find_map(|word| lists.iter().find(|(list, _)| list.has(word)).map(|&(_, category)| category))
    };
    first_in(&[(&LINT_STEPS, Lint), (&TEST_STEPS, Test), (&RELEASE_STEPS, Script)])
        .or_else(|| first_in(&[(&BUILD_VERBS, Build), (&LINT_VERBS, Lint)]))
}
