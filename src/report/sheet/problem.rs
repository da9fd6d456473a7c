//! One problem inside its step's fold: in full, or in a line.

use std::collections::HashSet;

use super::text::{block, code, command, marked_block, prose, words};
use super::{Detail, Sheet};
use crate::model::{Basis, Confidence, Failure, Problem, ProblemKind};
use crate::report::facts::{self, Depth};
use crate::report::history::History;
use crate::report::{escape, snippet, time};

/// More log than this pushes the next step off the screen.
const EXCERPT_LINES: usize = 14;
const MAX_FAULTS: usize = 5;

/// The advice and history that a fold has given. Its problems tend to share them, and once is enough.
#[derive(Default)]
pub(super) struct Said(HashSet<String>);

impl Said {
    fn once(&mut self, text: Option<String>) -> Option<String> {
        text.filter(|text| self.0.insert(text.clone()))
    }
}

/// All that it takes to fix it without opening the log.
pub(super) fn in_full(sheet: &Sheet, problem: &Problem, number: usize, depth: Depth, said: &mut Said) -> Vec<String> {
    let lead = problem.lead();
    let links = [sheet.place(problem, code), log_link(&lead.failure)];
    let mut blocks = vec![
        format!("#### {number}. {}", words(&facts::title_beside_place(problem))),
        links.into_iter().flatten().collect::<Vec<_>>().join(" · "),
    ];
    blocks.extend(evidence(problem, depth));
    let changed = problem.changed.as_deref().map(|file| format!("{}, which this pull request changes", code(file)));
    let is_guess = problem.ruling.confidence == Confidence::Low && lead.basis == Basis::Cause;
    let why = format!("{} ({} confidence)", prose(lead.reason.trim_end_matches('.')), problem.ruling.confidence);
    let (change, bisect) = History::of(problem).map(|it| (it.change, it.bisect)).unwrap_or_default();
    let facts = [
        ("Time", time::stall(problem).map(|it| prose(&it))),
        ("What changed", said.once(change.as_deref().map(prose))),
        ("Next", said.once(advice(problem).filter(|_| lead.failure.fix.is_none()))),
        ("Points at", changed),
        ("Test", lead.test.as_deref().filter(|_| lead.reproduce.is_none()).map(code)),
        ("Run it alone", lead.reproduce.as_deref().map(command)),
        ("Fix it with", lead.fix_command.as_deref().map(command)),
        ("Other runs", said.once(history(problem))),
        ("Tracked in", issue_link(problem)),
        ("Find the commit", bisect.as_deref().map(command)),
        ("Not certain", is_guess.then(|| "this is only the likeliest line, so check the log.".to_owned())),
        ("Why", (depth == Depth::Full).then_some(why)),
        ("Fingerprint", (depth == Depth::Full).then(|| code(&lead.fingerprint))),
    ];
    let facts = facts.into_iter().filter_map(|(label, text)| Some(format!("- **{label}:** {}", text?)));
    blocks.push(facts.collect::<Vec<_>>().join("\n"));
    blocks
}

/// An item of a list: its place and its whole message.
pub(super) fn in_a_line(sheet: &Sheet, problem: &Problem, detail: Detail, said: &mut Said) -> String {
    let lead = problem.lead();
    let (title, message) = (facts::title_beside_place(problem), &lead.failure.message);
    let is_cut = title.contains('…') || message.chars().count() > crate::title::CHARS;
    // A diagnostic's title is its message, shortened.
    let is_from_message = lead.kind == ProblemKind::Diagnostic;
    let says_more = is_cut || lead.test.is_none() && !message.contains(&title) && !title.contains(&**message);
    let place =
        if detail.links { sheet.place(problem, code) } else { facts::place(problem).map(|it| code(&it.to_string())) };
    let parts = [
        place,
        (!(says_more && is_from_message)).then(|| words(&title)),
        (says_more && !message.is_empty()).then(|| prose(message)),
        time::stall(problem).map(|it| prose(&it)),
        said.once(History::of(problem).and_then(|it| it.change).as_deref().map(prose)),
        said.once(advice(problem)).filter(|_| detail.links),
        said.once(history(problem)).filter(|_| problem.is_inherited()),
        said.once(issue_link(problem)),
        lead.reproduce.as_deref().filter(|_| detail.links).map(command),
        log_link(&lead.failure).filter(|_| detail.links),
    ];
    format!("- {}", parts.into_iter().flatten().collect::<Vec<_>>().join(" · "))
}

fn log_link(failure: &Failure) -> Option<String> {
    match facts::log_url(failure) {
        _ if failure.in_workflow_file => None,
        Some(url) => Some(escape::link(if failure.is_check { "Open the check" } else { "Open the log" }, Some(&url))),
        None => facts::source(failure.file.as_deref(), failure.line).map(|source| format!("log {}", code(&source))),
    }
}

/// The lines of the log or of the workflow file that show it.
pub fn evidence(problem: &Problem, depth: Depth) -> Vec<String> {
    if problem.lead().is_workflow_fault() {
        return problem.findings.iter().take(depth.limit(MAX_FAULTS)).flat_map(|it| fault(&it.failure)).collect();
    }
    excerpt(problem, depth).into_iter().collect()
}

fn issue_link(problem: &Problem) -> Option<String> {
    problem.tracked_in.as_ref().map(|issue| escape::link(&format!("issue {}", issue.number), issue.url.as_deref()))
}

/// The log's own lines with their numbers, the cause marked.
fn excerpt(problem: &Problem, depth: Depth) -> Option<String> {
    let lead = problem.lead();
    let failure = &lead.failure;
    if failure.excerpt.is_empty() {
        let lines = failure.message.lines().take(EXCERPT_LINES);
        return (!failure.message.is_empty() && failure.message != lead.title).then(|| block(lines));
    }
    let numbered = |it: facts::Shown| format!("{} {}  {}", if it.is_cause { '>' } else { ' ' }, it.number, it.text);
    let lines: Vec<_> = facts::shown(failure, depth, EXCERPT_LINES).into_iter().map(numbered).collect();
    Some(marked_block(lines.iter().map(String::as_str)))
}

fn fault(fault: &Failure) -> impl Iterator<Item = String> {
    let lines = snippet::fenced(fault).unwrap_or_else(|| block(fault.message.lines().take(EXCERPT_LINES)));
    let fix = fault.fix.as_deref().map(|fix| format!("**Fix:** {}", prose(fix)));
    [Some(lines), fix, snippet::fenced_diff(fault)].into_iter().flatten()
}

fn advice(problem: &Problem) -> Option<String> {
    let issue = problem.lead().issue.as_deref().and_then(escape::url).map(|url| format!(" [Known issue]({url})"));
    Some(prose(&problem.ruling.advice) + &issue.unwrap_or_default()).filter(|advice| !advice.is_empty())
}

/// For a problem that is not new, also when it began and what changed then.
fn history(problem: &Problem) -> Option<String> {
    let history = History::of(problem).filter(|history| !history.summary.is_empty())?;
    let story = history.story().iter().filter(|_| problem.is_inherited());
    let sentences: Vec<_> = [&history.summary].into_iter().chain(story).map(|sentence| prose(sentence)).collect();
    let proof = history.proof_url.as_deref().and_then(escape::url).map(|url| format!(" · [See that run]({url})"));
    Some(sentences.join(" ") + &proof.unwrap_or_default())
}
