//! The fold of one failed step: where it ran, and each of its problems.

use std::collections::HashSet;

use super::problem::{self, Said};
use super::text::{block, code, command, html_code, words};
use super::{Detail, Part, Sheet, details, list};
use crate::model::{Category, Failure, counted, listed};
use crate::report::escape;
use crate::report::facts;
use crate::report::outline::{self, FailedStep};

const MAX_COMMAND_LINES: usize = 8;
const MAX_JOBS: usize = 50;
const MAX_NAMES: usize = 3;

pub(super) fn fold(sheet: &Sheet, part: &Part, detail: Detail, is_open: bool) -> String {
    let step = &part.step;
    let mut blocks = Vec::new();
    let (mut room, mut said) = (detail.problems_in(part), Said::default());
    let mut lines = Vec::new();
    for (number, row) in (part.number..).zip(&step.rows) {
        let mut problems = row.problems().take(room);
        let in_full = if detail.shows_excerpt(part, number) { detail.depth.limit(1) } else { 0 };
        for problem in problems.by_ref().take(in_full) {
            blocks.extend(problem::in_full(sheet, problem, number, detail.depth, &mut said));
        }
        let short = problems.map(|problem| problem::in_a_line(sheet, problem, detail, &mut said));
        if in_full == 0 {
            lines.extend(short);
        } else if let alike @ [_, ..] = &short.collect::<Vec<_>>()[..] {
            blocks.extend(["More like it:".to_owned(), alike.join("\n")]);
        }
        room = room.saturating_sub(row.problems().count());
    }
    if !lines.is_empty() {
        blocks.extend((!blocks.is_empty()).then(|| "Also:".to_owned()));
        blocks.push(lines.join("\n"));
    }
    let cut = step.problems().count().saturating_sub(detail.problems_in(part));
    blocks.extend((cut > 0).then(|| format!("And {cut} more, left out for length.")));
    blocks.extend(unlisted(step));
    blocks.extend(script(step));
    blocks.push(whereabouts(step));
    let findings = &step.first().findings;
    if detail.job_lists && findings.len() > 1 && !step.failure().in_workflow_file && step.failure().url.is_some() {
        let links = findings.iter().map(|finding| job_link(&finding.failure));
        blocks.extend(["**Each job's log:**".to_owned(), list(links, MAX_JOBS)]);
    }
    blocks.retain(|block| !block.is_empty());
    details(&title(sheet, part), &blocks, is_open)
}

/// `To fix, rows 1–3: test (3.12), step Test · 5 problems`.
fn title(sheet: &Sheet, part: &Part) -> String {
    let Part { group, step, number } = part;
    let rows = match step.rows.len() {
        1 => format!("row {number}"),
        count => format!("rows {number}–{}", number + count - 1),
    };
    let named = step.failure().step.as_deref().map(|name| format!(", step {}", html_code(name))).unwrap_or_default();
    let count = step.problems().count();
    let count = if count > 1 { format!(" · {count} problems") } else { String::new() };
    let package = outline::package(step.first()).filter(|_| sheet.has_packages());
    let package = package.map(|folder| format!("{} in ", html_code(folder))).unwrap_or_default();
    format!("<b>{}, {rows}:</b> {package}{}{named}{count}", group.label, facts::names(&step.first().names, html_code))
}

/// The workflow, and what sets the jobs apart.
fn whereabouts(step: &FailedStep) -> String {
    let (first, failure) = (step.first(), step.failure());
    let mut seen = HashSet::new();
    let workflows = first.findings.iter().filter_map(|finding| finding.failure.workflow.as_deref());
    let workflows = listed(workflows.filter(|name| seen.insert(*name)).map(code), MAX_NAMES);
    if failure.run_id.is_some() && failure.job_id.is_none() && !failure.is_check {
        let state = if failure.in_workflow_file { "could not start" } else { "has no failed job" };
        return format!("{workflows} {state} · {}", escape::link("Open the run", failure.url.as_deref()));
    }
    let jobs = (first.findings.len() > 1 && !failure.in_workflow_file).then(|| counted(first.findings.len(), "job"));
    let workflows = (!workflows.is_empty()).then(|| format!("workflow {workflows}"));
    let parts: Vec<_> = [workflows, jobs, first.contrast.as_deref().map(words)].into_iter().flatten().collect();
    if parts.is_empty() { String::new() } else { format!("**Where:** {}", parts.join(" · ")) }
}

fn unlisted(step: &FailedStep) -> Option<String> {
    let failures = step.first().findings.iter().map(|finding| &finding.failure);
    let most = failures
        .filter(|failure| failure.completeness.unlisted() > 0)
        .max_by_key(|failure| failure.completeness.unlisted())?;
    let (job, count) = (job_link(most), most.completeness.unlisted());
    Some(format!("**Not listed:** {job} has {count} more, which only its log shows. Any of them may be new."))
}

/// What the step ran, offered as a way to reproduce only where a checkout is all that it should need.
fn script(step: &FailedStep) -> Option<String> {
    use Category::{Build, Dependency, Lint, Test};
    let script = step.failure().command.as_deref()?.trim();
    let is_local = matches!(step.first().lead().category, Test | Lint | Build | Dependency);
    let label = match step.problems().all(|problem| problem.lead().reproduce.is_some()) {
        false if is_local => "To reproduce",
        _ => "The step ran",
    };
    let lines = script.lines().count();
    if lines <= 1 {
        return (lines == 1).then(|| format!("**{label}:** {}", command(script)));
    }
    let shown = script.lines().take(MAX_COMMAND_LINES).chain((lines > MAX_COMMAND_LINES).then_some("…"));
    Some(format!("**{label}:**\n{}", block(shown)))
}

pub(super) fn job_link(failure: &Failure) -> String {
    escape::link(&code(&failure.job), facts::log_url(failure).as_deref())
}
