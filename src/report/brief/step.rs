//! All that a brief could say of one failed step, each piece with how much it is needed.

use std::collections::HashSet;

use super::selection::{Need, Piece, Place};
use super::{LINE_CHARS, Options, more, quoted, quoted_up_to, workflows};
use crate::model::{Confidence, ExcerptLine, Origin, Problem, ProblemKind, counted};
use crate::report::history::History;
use crate::report::outline::FailedStep;
use crate::report::{facts, time};

/// A message or a command is of little use in part.
const WHOLE_CHARS: usize = 600;
/// So many of a step's problems come before its log lines; the rest come after.
const FIRST_PROBLEMS: usize = 20;
const CLOSING_LINES: usize = 5;
const NOTABLE_LINES: usize = 8;

/// `is_mixed` says that the report is about several workflows.
pub fn pieces(section: usize, step: &FailedStep, is_mixed: bool, options: Options) -> Vec<Piece> {
    let (first, failure) = (step.first(), step.failure());
    let piece = |place, need, turn, problems, text| Piece { section, place, need, turn, problems, text };
    let mut described = Described::default();
    let (message, details) = described.problem(first);
    let mut pieces = vec![piece(Place::Heading, Need::Step, 0, 1, heading(section, step, is_mixed) + &message)];
    pieces.extend((0..).zip(details).map(|(index, text)| piece(Place::Detail(index), Need::Step, 0, 0, text)));
    let script = failure.command.iter().flat_map(|script| script.lines()).map(|line| quoted("ran", line));
    pieces.push(piece(Place::Command, Need::Summary, 0, 0, script.collect()));
    pieces.extend(
        more::line(failure, options.inputs, options.caller).map(|text| piece(Place::More, Need::Summary, 0, 0, text)),
    );

    // One of each kind and of each file says more than many alike.
    let others = step.rows.iter().flat_map(|row| row.problems().enumerate()).enumerate().skip(1);
    let mut files = HashSet::from([facts::place(first).map(|place| place.path)]);
    for (index, (place_in_row, problem)) in others {
        let is_first_of_file = files.insert(facts::place(problem).map(|place| place.path));
        let turn = if is_first_of_file { place_in_row.min(1) } else { 2 * place_in_row };
        let text = described.other(problem, first);
        pieces.push(piece(Place::Problem(index), Need::OtherProblem, turn, 1, text));
    }
    let listed = pieces.iter_mut().filter(|piece| piece.need == Need::OtherProblem);
    let mut listed: Vec<_> = listed.collect();
    listed.sort_by_key(|piece| piece.turn);
    listed.into_iter().take(FIRST_PROBLEMS).for_each(|piece| piece.need = Need::Problem);

    pieces.extend(log_lines(step).into_iter().map(|(need, turn, it)| {
        let most = if need == Need::Context { LINE_CHARS } else { WHOLE_CHARS };
        piece(Place::LogLine(it.line), need, turn, 0, quoted_up_to(&it.line.to_string(), &it.text, most))
    }));
    pieces
}

/// Each with its need and its turn. A line may come up more than once.
fn log_lines<'a>(step: &FailedStep<'a>) -> Vec<(Need, usize, &'a ExcerptLine)> {
    let failure = step.failure();
    let distance = |it: &ExcerptLine| failure.line.map_or(0, |cause| cause.abs_diff(it.line) as usize);
    let failures = || step.problems().map(|problem| &problem.lead().failure);
    let first_few =
        |few: usize, need: Need| move |(turn, it)| (if turn < few { need } else { Need::Context }, turn, it);
    let mut lines = Vec::new();
    lines.extend(
        failures().flat_map(|it| it.closing.iter().rev()).enumerate().map(first_few(CLOSING_LINES, Need::Summary)),
    );
    lines.extend(failures().flat_map(|it| &it.notable).enumerate().map(first_few(NOTABLE_LINES, Need::Excerpt)));
    let need = |it: &ExcerptLine| if Some(it.line) == failure.line { Need::Step } else { Need::Excerpt };
    lines.extend(failure.excerpt.iter().map(|it| (need(it), distance(it), it)));
    for (turn, row) in step.rows.iter().enumerate().skip(1) {
        let other = &row.first.lead().failure;
        let need = |it: &ExcerptLine| {
            if Some(it.line) == other.line && turn < NOTABLE_LINES { Need::Excerpt } else { Need::Context }
        };
        lines.extend(other.excerpt.iter().map(|it| (need(it), turn, it)));
    }
    lines.extend(failure.context.iter().map(|it| (Need::Context, distance(it), it)));
    lines
}

fn heading(section: usize, step: &FailedStep, is_mixed: bool) -> String {
    let (first, failure) = (step.first(), step.failure());
    let problems = counted(step.problems().count(), "problem");
    if failure.in_workflow_file {
        return format!("\n# {}. {problems} in a workflow file\n", section + 1);
    }
    let unlisted = first.findings.iter().map(|it| it.failure.completeness.unlisted()).max().filter(|&count| count > 0);
    let unlisted = unlisted.map(|count| format!(", and {count} more that only the log has")).unwrap_or_default();
    let exit = failure.exit_code.map(|code| format!(", exit code {code}")).unwrap_or_default();
    let contrast = first.contrast.as_ref().map(|contrast| format!(" ({contrast})")).unwrap_or_default();
    let jobs = counted(first.findings.len(), "job");
    let workflows = Some(workflows(first)).filter(|names| is_mixed && !names.is_empty());
    format!("\n# {}. {problems} in {jobs}{unlisted}{exit}\n", section + 1)
        + &workflows.map(|names| quoted("workflow", &names.join(", "))).unwrap_or_default()
        + &quoted("jobs", &(facts::names(&first.names, str::to_owned) + &contrast))
        + &failure.step.as_deref().map(|name| quoted("step", name)).unwrap_or_default()
}

/// The advice and history that a step has given already.
#[derive(Default)]
struct Described(HashSet<String>);

impl Described {
    /// `- fix, test, new| tests/a.py:3: message`, and what else is known of it.
    fn problem(&mut self, problem: &Problem) -> (String, Vec<String>) {
        self.with_label(problem, &format!("- {}", status(problem)))
    }

    /// The status is only repeated where it differs from that of the step's first problem.
    fn other(&mut self, problem: &Problem, first: &Problem) -> String {
        let (message, details) =
            if status(problem) == status(first) { self.with_label(problem, "- also") } else { self.problem(problem) };
        message + &details.concat()
    }

    fn with_label(&mut self, problem: &Problem, label: &str) -> (String, Vec<String>) {
        let lead = problem.lead();
        let place = facts::place(problem).filter(|place| !lead.failure.message.starts_with(&*place.path));
        let place = place.map(|place| format!("{place}: ")).unwrap_or_default();
        let message = quoted_up_to(label, &(place + &lead.failure.message), WHOLE_CHARS);
        let (history, stall) = (History::of(problem), time::stall(problem));
        let mut once = |text| Some(text).filter(|text: &&str| self.0.insert((*text).to_owned()));
        let is_title_news =
            lead.kind == ProblemKind::Other && !lead.failure.message.contains(lead.title.trim_end_matches('…'));
        let is_in_command = |test: &&str| lead.reproduce.as_ref().is_some_and(|command| command.contains(test));
        let facts = [
            ("  means", Some(&*lead.title).filter(|_| is_title_news).and_then(&mut once)),
            ("  test", lead.test.as_deref().filter(|test| !is_in_command(test))),
            ("  time", stall.as_deref()),
            ("  changed file", problem.changed.as_deref()),
            ("  reproduce", lead.reproduce.as_deref()),
            ("  what changed", history.as_ref().and_then(|history| once(history.change.as_ref()?))),
            ("  advice", once(lead.failure.fix.as_deref().unwrap_or(&problem.ruling.advice))),
            ("  other runs", history.as_ref().and_then(|history| once(&history.summary))),
        ];
        let facts = facts.into_iter().filter_map(|(label, text)| Some((label, text.filter(|it| !it.is_empty())?)));
        let edit = lead.failure.diff.as_ref().map(|diff| diff.lines().map(|line| quoted("  edit", line)).collect());
        (message, facts.map(|(label, text)| quoted_up_to(label, text, WHOLE_CHARS)).chain(edit).collect())
    }
}

/// `fix, test, origin new`.
fn status(problem: &Problem) -> String {
    let origin = if problem.ruling.origin == Origin::Unknown {
        String::new()
    } else {
        format!(", origin {}", problem.ruling.origin)
    };
    let doubt = if problem.ruling.confidence == Confidence::Low { ", low confidence" } else { "" };
    format!("{}, {}{origin}{doubt}", problem.ruling.action, problem.lead().category)
}
