//! One problem in a terminal: its log lines and facts, or its line in a list.

use anstyle::AnsiColor;
use unicode_width::UnicodeWidthStr;

use super::canvas::{BOLD, Canvas, DIM, PLAIN, clip, style_of};
use super::room::Room;
use crate::model::{Action, Confidence, Failure, Origin, Problem};
use crate::report::history::History;
use crate::report::outline::Row;
use crate::report::{Screen, facts, snippet, time};

pub const INDENT: &str = "   ";
const CAUSE_LINES: usize = 4;
const FACT_LINES: usize = 3;
const HISTORY_SENTENCES: usize = 4;

pub fn margin(label: &str) -> String {
    format!("{INDENT}{label:<7}")
}

pub fn fact(canvas: &mut Canvas, label: &str, text: Option<String>, room: Room) {
    if let Some(text) = text.filter(|text| !text.is_empty()) {
        canvas.hang((DIM, &margin(label)), PLAIN, &text, canvas.screen.width, room.depth.limit(FACT_LINES));
    }
}

/// The log's lines, the place and the grounds.
pub fn evidence(canvas: &mut Canvas, problem: &Problem, room: Room) {
    let (lead, width) = (problem.lead(), canvas.screen.width);
    for line in facts::shown(&lead.failure, room.depth, room.excerpt_lines) {
        let label = format!("{INDENT}{} {}  ", if line.is_cause { '>' } else { ' ' }, line.number);
        if line.is_cause {
            let style = style_of(problem.ruling.action);
            canvas.hang((style, &label), BOLD, line.text, width, room.depth.limit(CAUSE_LINES));
        } else if room.is_full() {
            canvas.hang((DIM, &label), PLAIN, line.text, width, usize::MAX);
        } else {
            canvas.clipped((DIM, &label), line.text);
        }
    }
    let place = facts::place(problem);
    let at = place.as_ref().map(|place| match &problem.changed {
        Some(changed) if *changed == place.path => format!("{place} (changed in this pull request)"),
        Some(changed) => format!("{place}; it points at the changed file {changed}"),
        None => place.to_string(),
    });
    fact(canvas, "At", at, room);
    fact(canvas, "Test", lead.test.as_ref().filter(|_| lead.reproduce.is_none()).map(ToString::to_string), room);
    let confidence = problem.ruling.confidence;
    let is_in_doubt = confidence == Confidence::Low || lead.nature.doubt().is_some();
    let why = format!("{} ({confidence} confidence)", lead.reason.trim_end_matches('.'));
    fact(canvas, "Why", (is_in_doubt || room.is_full()).then_some(why), room);
}

/// What to do, the command that shows it, and what other runs say of it.
pub fn next_steps(canvas: &mut Canvas, problem: &Problem, room: Room) {
    let lead = problem.lead();
    fact(canvas, "Time", time::stall(problem), room);
    let history = History::of(problem);
    if let Some(change) = history.as_ref().and_then(|history| history.change.as_ref()) {
        canvas.hang((DIM, &margin("Change")), PLAIN, change, canvas.screen.width, usize::MAX);
    }
    fact(canvas, "Next", Some(problem.ruling.advice.clone()), room);
    let has_many_lines = lead.failure.command.as_ref().is_some_and(|script| script.contains('\n'));
    lead.fix_command
        .iter()
        .for_each(|command| canvas.hang((DIM, &margin("Fix")), PLAIN, command, canvas.screen.width, usize::MAX));
    match &lead.reproduce {
        Some(command) => canvas.hang((DIM, &margin("Run")), PLAIN, command, canvas.screen.width, usize::MAX),
        None if (facts::is_named_by_command(&lead.failure) || has_many_lines) && !room.is_full() => {}
        None => fact(canvas, "Ran", lead.failure.command.as_ref().map(|script| script.replace('\n', "; ")), room),
    }
    if let Some(history) = history.filter(|_| problem.is_inherited() || !room.is_tight()) {
        let details = history.story().iter().take(room.depth.limit(HISTORY_SENTENCES));
        let sentences = [&history.summary].into_iter().chain(details).filter(|text| !text.is_empty());
        fact(canvas, "Seen", Some(sentences.cloned().collect::<Vec<_>>().join(" ")), room);
        if let Some(command) = &history.bisect {
            canvas.hang((DIM, &margin("Bisect")), PLAIN, command, canvas.screen.width, usize::MAX);
        }
        let proof = history.proof_url.iter().filter(|_| problem.is_inherited() || room.is_full());
        proof.for_each(|url| canvas.link(&margin("Proof"), url));
    }
    lead.issue.iter().for_each(|url| canvas.link(&margin("Issue"), url));
    let pattern = lead.pattern.as_ref().map(|id| format!(", pattern {id}")).unwrap_or_default();
    fact(canvas, "Id", room.is_full().then(|| format!("{} ({}{pattern})", lead.fingerprint, lead.category)), room);
}

/// `origin` is that of the problem, or of the cause that it heads.
pub fn origin_tag(origin: Origin, problem: &Problem) -> Option<&'static str> {
    match origin {
        Origin::New => Some("new"),
        Origin::Base if problem.prior().is_some_and(|prior| !prior.is_proposed) => Some("failed before too"),
        Origin::Base => Some("also on the base branch"),
        Origin::Flaky => Some("flaky"),
        Origin::Drift => Some("a version moved"),
        Origin::Unknown => None,
    }
}

/// A row a line, the places in one column. `notes` gives what sets a problem apart from its cause.
pub fn list(canvas: &mut Canvas, rows: &[&Row], notes: impl Fn(&Problem) -> String) {
    let width = canvas.screen.width;
    let place = |row: &&Row| {
        let place = facts::place(row.first).map(|place| place.to_string()).unwrap_or_default();
        clip(&facts::path_end(&place, width / 3), width / 3)
    };
    let places: Vec<_> = rows.iter().map(place).collect();
    let column = places.iter().map(|place| place.width() + 2).max().filter(|&column| column > 2).unwrap_or(0);
    for (row, place) in rows.iter().zip(places) {
        let more = row.more().map(|more| format!(" ({more})")).unwrap_or_default();
        let label = format!("{INDENT}- {place}{}", " ".repeat(column.saturating_sub(place.width())));
        let ending = more + &notes(row.first);
        canvas.hang((DIM, &label), PLAIN, &(facts::title_beside_place(row.first) + &ending), width, usize::MAX);
    }
}

/// A fault in a workflow file: its place, its lines, the fix and the edit.
pub fn fault(canvas: &mut Canvas, fault: &Failure, action: Action, room: Room) {
    let Screen { width, colour } = canvas.screen;
    let place = facts::source(fault.file.as_deref(), fault.line).map(|place| place + ": ").unwrap_or_default();
    let label = (style_of(action), &*format!("{INDENT}> "));
    canvas.hang(label, BOLD, &(place + &fault.message), width, room.depth.limit(CAUSE_LINES));
    for line in snippet::lines(fault, width.saturating_sub(INDENT.len()), colour).unwrap_or_default() {
        canvas.line(&format!("{INDENT}{line}"));
    }
    canvas.prose((DIM, &margin("Fix")), PLAIN, fault.fix.as_deref().unwrap_or_default());
    for line in fault.diff.iter().flat_map(|diff| diff.lines()) {
        let style = match line.chars().next() {
            Some('-') => AnsiColor::Red.on_default(),
            Some('+') => AnsiColor::Green.on_default(),
            _ => DIM,
        };
        let line = canvas.paint(style, &clip(line, width.saturating_sub(margin("").len())));
        canvas.line(&(margin("") + &line));
    }
}
