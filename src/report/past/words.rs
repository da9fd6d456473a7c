//! What `flaky` and `history` say.

use jiff::Timestamp;

use super::{Entry, Fact, Page};
use crate::model::{FlakeProof, FlakyTests, Occurrence, Occurrences, TestRecord, TestState, Trend, counted, listed};

/// JSON has them all.
const ENTRIES_SHOWN: usize = 20;
const NAMES_SHOWN: usize = 6;
const SPARKLINE_WIDTH: usize = 31;

pub(super) fn fact(term: &'static str, text: impl ToString) -> Fact {
    Fact { term, text: text.to_string(), is_code: false, url: None }
}

pub(super) fn code(term: &'static str, text: impl ToString) -> Fact {
    Fact { is_code: true, ..fact(term, text) }
}

fn more(total: usize) -> Option<String> {
    (total > ENTRIES_SHOWN).then(|| format!("And {} more; --format json lists them all.", total - ENTRIES_SHOWN))
}

/// `in_full` is for tests that were asked for by name, which need not be flaky.
pub fn flaky(found: &FlakyTests, in_full: bool) -> Page<'_> {
    let days = found.first_day.zip(found.last_day).map(|(first, last)| format!(" from {first} to {last}"));
    let period = format!("in {}{}", counted(found.runs, "run"), days.unwrap_or_default());
    let active = found.tests.iter().filter(|test| test.state == TestState::Flaky).count();
    let summary = match (found.tests.len(), in_full) {
        (0, _) if !found.gaps.is_empty() => {
            format!("Not everything {period} could be read. No such test is in what was.")
        }
        (0, true) => format!("No test with that in its name failed {period}."),
        (0, false) => format!("No flaky test was found {period}."),
        (tests, true) => format!("{} with that in the name failed {period}.", counted(tests, "test")),
        (tests, false) if active == tests => format!("{} {period}.", counted(tests, "flaky test")),
        (tests, false) => format!(
            "{} {period}. Broken or fixed since they last flaked: {} more.",
            counted(active, "flaky test"),
            tests - active
        ),
    };
    let hint =
        (!in_full && !found.tests.is_empty()).then(|| "--test NAME shows a test's message and proof.".to_owned());
    Page {
        subject: format!("{} · {}", found.repo, found.branch),
        summary,
        entries: found.tests.iter().take(ENTRIES_SHOWN).map(|test| record(test, in_full)).collect(),
        closing: more(found.tests.len()).or(hint),
        gaps: &found.gaps,
    }
}

fn record(test: &TestRecord, in_full: bool) -> Entry {
    let pulls = test
        .pull_requests
        .filter(|&pulls| pulls > 0)
        .map(|pulls| format!(", and in {}", counted(pulls, "pull request")));
    let (runs, minutes) = (counted(test.runs, "run"), counted(test.minutes as usize, "runner minute"));
    let jobs: Vec<String> = test.jobs.iter().map(|job| format!("{} × {}", job.failures, job.name)).collect();
    let mut facts = vec![
        fact("Failed", format!("in {} of {runs}{}; {minutes} lost", test.failures, pulls.unwrap_or_default())),
        fact("Trend", format!("{} {}", sparkline(&test.days, SPARKLINE_WIDTH), trend(test))),
        code("Where", listed(&jobs, NAMES_SHOWN)),
        fact("Seen", format!("first on {}, last on {}", date(test.first_seen), date(test.last_seen))),
    ];
    if in_full {
        facts.push(Fact { url: test.url.clone(), ..code("Latest", &test.message) });
        facts.push(Fact { url: test.proof_url.clone(), ..fact("Proof", proof(test)) });
    }
    Entry { label: test.state.to_string(), title: test.test.clone(), facts, to_paste: None }
}

pub fn proof(test: &TestRecord) -> &'static str {
    match (test.state, test.proof) {
        (TestState::Broken, _) => "It failed in the latest run, and has not passed since.",
        (TestState::Healthy, Some(_)) => {
            "It has kept passing for longer than its earlier rate of failure makes likely."
        }
        (TestState::Flaky, Some(FlakeProof::Rerun)) => "It failed and then passed on one commit.",
        (TestState::Flaky, Some(FlakeProof::InJob)) => "It failed and then passed within one job.",
        (TestState::Flaky, _) => "It keeps failing alone between passes, although nobody re-ran it.",
        (TestState::Healthy, None) => "It has passed since it last failed.",
    }
}

/// How a test is doing, in a word or two.
pub fn trend(test: &TestRecord) -> &'static str {
    match (test.state, test.trend) {
        (TestState::Broken, _) => "now broken",
        (TestState::Healthy, _) => "stopped",
        (TestState::Flaky, Trend::Rising) => "getting worse",
        (TestState::Flaky, Trend::Falling) => "getting better",
        (TestState::Flaky, Trend::Steady) => "steady",
    }
}

/// A block for each count, or for several where there are more than `width`.
pub fn sparkline(counts: &[usize], width: usize) -> String {
    const BLOCKS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
    let sums: Vec<usize> =
        counts.rchunks(counts.len().div_ceil(width).max(1)).rev().map(|it| it.iter().sum()).collect();
    // A rare failure is no peak, though it is the highest.
    let top = sums.iter().copied().max().unwrap_or(0).max(BLOCKS.len() / 2);
    sums.iter().map(|&sum| if sum == 0 { '·' } else { BLOCKS[(sum * BLOCKS.len()).div_ceil(top) - 1] }).collect()
}

pub fn occurrences(found: &Occurrences) -> Page<'_> {
    let since = found.since.map(|since| format!(" since {}", date(since))).unwrap_or_default();
    let period = format!("in {}{since}", counted(found.runs, "run"));
    let summary = match found.matches.len() {
        0 if !found.gaps.is_empty() => format!("Not everything {period} could be read. Nothing matches in what was."),
        0 => format!("Nothing matches {period}. --since looks further back."),
        1 => format!("1 problem matches {period}."),
        problems => format!("{problems} problems match {period}."),
    };
    let scope = (found.green_runs > 0).then(|| {
        format!("Not searched: jobs that were allowed to fail, in {}.", counted(found.green_runs, "green run"))
    });
    Page {
        subject: format!("{} · {}", found.repo, found.query),
        summary,
        entries: found.matches.iter().take(ENTRIES_SHOWN).map(occurrence).collect(),
        closing: more(found.matches.len()).into_iter().chain(scope).reduce(|more, scope| format!("{more} {scope}")),
        gaps: &found.gaps,
    }
}

fn occurrence(found: &Occurrence) -> Entry {
    let time = |term, time: Timestamp, url: &Option<String>| Fact {
        url: url.clone(),
        ..fact(term, time.strftime("%Y-%m-%d %H:%M UTC"))
    };
    let branches: Vec<&String> = found.branches.iter().collect();
    let mut facts = Vec::from_iter(found.test.as_ref().map(|test| code("Test", test)));
    facts.extend(found.state.map(|state| fact("State", format!("{state} on the default branch"))));
    facts.extend([
        fact("Failed", format!("{} in {}", counted(found.count, "job"), counted(found.runs, "run"))),
        code("Branches", listed(&branches, NAMES_SHOWN)),
        time("First", found.first_seen, &found.first_url),
        time("Last", found.last_seen, &found.last_url),
        code("Id", &found.fingerprint),
    ]);
    Entry { label: found.category.to_string(), title: found.title.clone(), facts, to_paste: None }
}

pub(super) fn date(time: Timestamp) -> String {
    time.strftime("%Y-%m-%d").to_string()
}
