//! The report as GitHub-flavoured Markdown, for a job summary or an issue.

use super::escape::{code, link, markdown, prose};
use super::facts;
use super::sheet::{self, Detail, Group, Sheet};
use crate::model::{Action, Failure, Origin, Problem, Report, problems_of};

/// The most that an issue or a comment holds.
const LIMIT: usize = 65_536;
const MAX_NOTES: usize = 20;

pub fn render(report: &Report) -> String {
    let mut opening: Vec<String> = facts::headings(report).iter().map(|heading| markdown(heading)).collect();
    opening.push(format!("**{}**", markdown(&report.summary)));
    let (knock_ons, problems): (Vec<_>, Vec<_>) =
        report.problems.iter().partition(|problem| problem.ruling.action == Action::Ignore);
    let ending: Vec<_> = sheet::knock_ons(knock_ons.into_iter()).into_iter().chain(notes(report)).collect();
    let frame = |blocks: Vec<String>, left_out: Option<String>| {
        let left_out = left_out.map(|sentence| format!("{sentence} `--format json` has every problem."));
        [opening.clone(), blocks, ending.clone(), left_out.into_iter().collect()].concat().join("\n\n") + "\n"
    };
    sheet(report, &problems).fitted(LIMIT, frame).unwrap_or_else(|| opening.join("\n\n") + "\n")
}

/// One cluster with all its problems and jobs, how they differ, and more of the log.
pub fn render_cluster(report: &Report, index: usize) -> String {
    let Some(cluster) = report.clusters.get(index) else { return String::new() };
    let problems = problems_of([cluster], &report.problems);
    let mut blocks = sheet(report, &problems).blocks(Detail::ALL);
    let jobs = cluster.jobs.iter().map(|it| job(&it.failure, &cluster.jobs[0].failure));
    blocks.extend(["### Jobs".to_owned(), sheet::list(jobs, usize::MAX)]);
    blocks.join("\n\n") + "\n"
}

/// `problems` are in the report's order, so those that are equally urgent stand together.
fn sheet<'a>(report: &'a Report, problems: &[&'a Problem]) -> Sheet<'a> {
    let mut sheet = Sheet::new("Action", &report.runs);
    for alike in problems.chunk_by(|one, next| one.urgency() == next.urgency()) {
        let action = alike[0].ruling.action;
        let label = match action {
            Action::Fix => "To fix",
            Action::Investigate => "To look into",
            Action::Retry => "To retry",
            Action::Ignore => "To ignore",
        };
        let is_pressing = action < Action::Retry && !alike[0].is_inherited();
        sheet.add(Group { label, is_pressing, status }, alike.iter().copied());
    }
    sheet
}

/// `**fix** (test, new)`.
fn status(problem: &Problem) -> String {
    let origin =
        if problem.ruling.origin == Origin::Unknown { String::new() } else { format!(", {}", problem.ruling.origin) };
    format!("**{}** ({}{origin})", problem.ruling.action, problem.lead().category)
}

fn notes(report: &Report) -> Vec<String> {
    let warnings = facts::warnings(report).into_iter().map(|(message, place)| match place {
        Some(place) => format!("{}: {}", code(&place), markdown(message)),
        None => markdown(message),
    });
    let gaps = report.gaps.iter().map(|gap| format!("{}: {}", code(&gap.source), markdown(&gap.message)));
    let lists = [
        ("### Did not run", sheet::list(report.missing.iter().map(|it| markdown(&it.message)), MAX_NOTES)),
        ("### Warnings", sheet::list(warnings, MAX_NOTES)),
        ("### Could not be read", sheet::list(gaps, MAX_NOTES)),
    ];
    lists
        .into_iter()
        .filter(|(_, list)| !list.is_empty())
        .flat_map(|(heading, list)| [heading.to_owned(), list])
        .chain(report.annotations.as_deref().map(prose))
        .collect()
}

fn job(failure: &Failure, lead: &Failure) -> String {
    let mut parts = vec![link(&code(&failure.job), facts::log_url(failure).as_deref())];
    parts.extend(failure.line.map(|line| format!("line {line}")));
    parts.extend(facts::differences(failure, lead).iter().map(|difference| code(difference)));
    parts.join(" · ")
}
