//! The table of causes.

use comfy_table::{CellAlignment, ColumnConstraint, ContentArrangement, Table, presets};

use super::canvas::{Canvas, DIM, PLAIN, clip, style_of};
use crate::model::{Basis, Cluster, Report};
use crate::report::facts;

const MAX_ROWS: usize = 25;
/// On a narrower screen the cause gets the room, and the jobs are named below.
const WIDTH_FOR_WHERE: usize = 100;
const WIDTH_FOR_CATEGORY: usize = 60;

pub fn draw(canvas: &mut Canvas, report: &Report) {
    let (width, clusters) = (canvas.screen.width, &report.clusters);
    let shown = &clusters[..clusters.len().min(MAX_ROWS)];
    let count = if shown.iter().all(Cluster::is_workflow_fault) { "Faults" } else { "Jobs" };
    let mut table = Table::new();
    table.load_style(presets::NOTHING).force_no_tty().set_content_arrangement(ContentArrangement::Dynamic);
    table.set_width(u16::try_from(width).unwrap_or(u16::MAX));
    table.set_header(["#", "Action", count, "Category", "Cause", "Where"]);
    for (index, cluster) in shown.iter().enumerate() {
        let place = cluster.contrast.clone().unwrap_or_else(|| facts::names(&cluster.names, str::to_owned));
        table.add_row([
            (index + 1).to_string(),
            cluster.action().to_string().to_uppercase(),
            cluster.jobs.len().to_string(),
            cluster.lead(&report.problems).lead().category.to_string(),
            cause(cluster, report),
            clip(&place, width / 3),
        ]);
    }
    for column in table.column_iter_mut() {
        column.set_padding((0, 2));
        match column.index {
            3 if width < WIDTH_FOR_CATEGORY => column.set_constraint(ColumnConstraint::Hidden),
            5 if width < WIDTH_FOR_WHERE => column.set_constraint(ColumnConstraint::Hidden),
            4 => continue,
            _ => column.set_constraint(ColumnConstraint::ContentWidth),
        };
        if matches!(column.index, 0 | 2) {
            column.set_cell_alignment(CellAlignment::Right);
        }
    }
    let mut actions = shown.iter().map(|cluster| cluster.action());
    for (index, line) in table.lines().enumerate() {
        let line = clip(line.trim_end(), width);
        // Only a row's first line has its number.
        let starts_row = line.get(..2).is_some_and(|start| start.contains(|c: char| c.is_ascii_digit()));
        let painted = match starts_row.then(|| actions.next()).flatten() {
            Some(action) => {
                let word = action.to_string().to_uppercase();
                line.replacen(&word, &canvas.paint(style_of(action), &word), 1)
            }
            None => canvas.paint(if index == 0 { DIM } else { PLAIN }, &line),
        };
        canvas.line(&painted);
    }
    if clusters.len() > shown.len() {
        canvas.prose((PLAIN, "    "), DIM, &format!("and {} more", clusters.len() - shown.len()));
    }
}

/// The problem to start with, and how many others the jobs have.
fn cause(cluster: &Cluster, report: &Report) -> String {
    let mut problems = cluster.problems.iter().map(|&index| &report.problems[index]);
    let title = problems.next().map(facts::title).unwrap_or_default();
    match problems.filter(|it| it.lead().basis != Basis::Aftermath).count() as u64 + facts::unlisted(cluster) {
        0 => title,
        more => format!("{title} (+{more} more)"),
    }
}
