//! The table of problems.

use std::collections::HashSet;

use super::text::{cell_code, cell_words};
use super::{Detail, Part, Sheet, details};
use crate::model::{Problem, counted};
use crate::report::outline::{self, Row};
use crate::report::{escape, facts};

/// Any more rows are folded.
const MOST_ROWS: usize = 30;
/// In a table that is too long, each step keeps at least this many.
const FEWEST_PER_STEP: usize = 3;
const MAX_NAMES: usize = 2;
/// A longer path loses its first folders, so that the table fits the page.
const PATH_CHARS: usize = 36;

/// One line of the table.
#[derive(Default)]
struct Line {
    number: String,
    title: String,
    place: String,
    /// The jobs' label and its link, and the status. A package's heading has none.
    verdict: Option<(String, Option<String>, String)>,
}

pub(super) fn of(sheet: &Sheet, parts: &[Part], detail: Detail) -> Vec<String> {
    let length = |per_step: usize| parts.iter().map(|part| part.step.rows.len().min(per_step + 1)).sum::<usize>();
    let per_step = (FEWEST_PER_STEP..MOST_ROWS).rfind(|&most| length(most) <= MOST_ROWS).unwrap_or(FEWEST_PER_STEP);
    let (mut lines, mut package) = (Vec::new(), None);
    for part in parts {
        let own = outline::package(part.step.first());
        if sheet.has_packages() && package.replace(own) != Some(own) {
            let title = format!("**{}**", own.map_or_else(|| "Elsewhere".to_owned(), cell_code));
            lines.push(Line { title, ..Line::default() });
        }
        lines.extend(rows(sheet, part, per_step.min(detail.per_step)));
    }
    let verdicts: Vec<_> = lines.iter().filter_map(|line| line.verdict.as_ref()).collect();
    let shared = |cell: fn(&(String, Option<String>, String)) -> &String| {
        let first = cell(verdicts.get(1)?);
        verdicts.iter().all(|it| cell(it) == first).then_some(first)
    };
    let (jobs, status) = (shared(|it| &it.0), shared(|it| &it.2));
    let is_shown = [true, true, lines.iter().any(|line| !line.place.is_empty()), jobs.is_none(), status.is_none()];
    let row = |cells: [&str; 5]| {
        let shown: Vec<&str> = cells.into_iter().zip(is_shown).filter_map(|(cell, is)| is.then_some(cell)).collect();
        format!("| {} |", shown.join(" | "))
    };
    let written = |Line { number, title, place, verdict }: &Line| {
        let (jobs, url, status) = verdict.clone().unwrap_or_default();
        row([number, title, place, &escape::link(&jobs, url.as_deref()), &status])
    };
    let head = [["#", "Problem", "Place", "Jobs", sheet.status_heading], ["--:", "---", "---", "---", "---"]].map(row);
    let table = |lines: &[Line]| head.iter().cloned().chain(lines.iter().map(written)).collect::<Vec<_>>().join("\n");
    let row_starts = (0..lines.len()).filter(|&at| lines[at].verdict.is_some());
    let (open, folded) = lines.split_at(row_starts.take(MOST_ROWS).last().map_or(0, |last| last + 1));
    let count = verdicts.len().saturating_sub(MOST_ROWS);
    let folded = (count > 0).then(|| details(&counted(count, "more row"), &[table(folded)], false));
    let said_once: Vec<String> = status.cloned().into_iter().chain(jobs.map(|jobs| format!("Jobs: {jobs}"))).collect();
    let said_once = (!said_once.is_empty()).then(|| said_once.join(" · "));
    said_once.into_iter().chain((!open.is_empty()).then(|| table(open))).chain(folded).collect()
}

fn rows(sheet: &Sheet, part: &Part, most: usize) -> Vec<Line> {
    let all = &part.step.rows;
    // A row that only counts one other would save nothing.
    let (shown, rest) = all.split_at(if all.len() <= most + 1 { all.len() } else { most });
    let verdict = |it: &Problem| Some((jobs(it), facts::log_url(&it.lead().failure), (part.group.status)(it)));
    let row = |(number, row): (usize, &Row)| Line {
        number: number.to_string(),
        title: title(row),
        place: place(sheet, row),
        verdict: verdict(row.first),
    };
    let mut lines: Vec<_> = (part.number..).zip(shown).map(row).collect();
    if let Some(next) = rest.first() {
        let title = format!("**and {} more in this step**", rest.iter().flat_map(Row::problems).count());
        lines.push(Line { title, verdict: verdict(next.first), ..Line::default() });
    }
    lines
}

fn title(row: &Row) -> String {
    let title = cell_words(&facts::title_beside_place(row.first));
    match (row.fix_command().map(cell_code), row.more()) {
        (Some(command), None) => format!("{title}. Run {command}"),
        (Some(command), Some(_)) => {
            format!("{} that one command fixes: {command}", counted(row.problems().count(), "problem"))
        }
        (None, more) => title + &more.map(|more| format!(" **{more}**")).unwrap_or_default(),
    }
}

fn place(sheet: &Sheet, row: &Row) -> String {
    let Some(place) = facts::place(row.first) else { return String::new() };
    let package = outline::package(row.first).filter(|_| sheet.has_packages()).map(|folder| format!("{folder}/"));
    let short = |path: &str| {
        cell_code(&facts::path_end(package.as_ref().and_then(|it| path.strip_prefix(it)).unwrap_or(path), PATH_CHARS))
    };
    let places: HashSet<_> = row.problems().filter_map(facts::place).collect();
    let changed = match &row.first.changed {
        Some(changed) if *changed == place.path => " (changed)".to_owned(),
        Some(changed) => format!(" ({} changed)", short(changed)),
        None => String::new(),
    };
    let more = if places.len() > 1 { format!(" and {} more", places.len() - 1) } else { String::new() };
    sheet.place(row.first, short).unwrap_or_default() + &changed + &more
}

fn jobs(problem: &Problem) -> String {
    let (lead, count) = (&problem.lead().failure, problem.findings.len());
    match &problem.contrast {
        _ if lead.in_workflow_file => cell_code(lead.workflow.as_deref().unwrap_or(&lead.job)),
        Some(contrast) if count > 1 => format!("{count}: {}", cell_words(contrast)),
        _ if problem.names.len() > MAX_NAMES => counted(count, "job"),
        _ => facts::names(&problem.names, cell_code),
    }
}
