//! The report for a terminal: a sentence, a table if there are several causes, then the problems of each.

pub mod canvas;
mod problem;
mod room;
mod section;
mod table;

use std::collections::HashSet;

use super::{Screen, facts};
use crate::model::{Report, counted};
use canvas::{BOLD, Canvas, DIM, PLAIN};
use room::Room;

/// Past these, the rest are counted. JSON has everything.
const MAX_SECTIONS: usize = 10;
const MAX_NOTES: usize = 8;
const NOTE_LINES: usize = 4;

pub fn render(report: &Report, screen: Screen) -> String {
    let mut canvas = Canvas::new(screen);
    for heading in facts::headings(report) {
        canvas.prose((PLAIN, ""), DIM, &heading);
    }
    canvas.prose((PLAIN, ""), BOLD, &report.summary);
    let has_table = report.clusters.len() > 1;
    if has_table {
        canvas.blank();
        table::draw(&mut canvas, report);
    }
    let leads = report.clusters.iter().map(|cluster| cluster.problems[0]);
    let (room, mut seen) = (Room::for_each_cause(report), leads.collect::<HashSet<_>>());
    let mut is_shortened = report.clusters.len() > MAX_SECTIONS;
    for (number, cluster) in (1..).zip(&report.clusters).take(MAX_SECTIONS) {
        // Jobs of two clusters may share a problem. It is shown under the one that it heads, or else the first.
        let own = cluster.problems.iter().filter(|&&index| seen.insert(index) || index == cluster.problems[0]);
        let problems: Vec<_> = own.map(|&index| &report.problems[index]).collect();
        is_shortened |= cluster.jobs.len() > 1 || problems.len() > room.in_detail.max(1);
        canvas.blank();
        section::draw(&mut canvas, cluster, &problems, number, room, has_table);
    }
    let gaps = report.gaps.iter().map(|gap| format!("{}: {}", gap.source, gap.message));
    let warnings = facts::warnings(report).into_iter().map(|(message, place)| match place {
        Some(place) => format!("{place}: {message}"),
        None => message.to_owned(),
    });
    notes(&mut canvas, "Did not run", &report.missing.iter().map(|it| it.message.to_string()).collect::<Vec<_>>());
    notes(&mut canvas, "Warnings", &warnings.collect::<Vec<_>>());
    notes(&mut canvas, "Could not be read", &gaps.collect::<Vec<_>>());
    if is_shortened {
        canvas.blank();
        let rest = report.clusters.len().saturating_sub(MAX_SECTIONS);
        let rest = if rest > 0 { format!("{} not shown. ", counted(rest, "cause")) } else { String::new() };
        canvas.prose((PLAIN, ""), DIM, &format!("{rest}Add --cluster N to see one cause in full."));
    }
    if let Some(line) = &report.annotations {
        canvas.blank();
        canvas.prose((PLAIN, ""), PLAIN, line);
    }
    canvas.finish()
}

/// One cluster with all its jobs, how they differ, and more of the log.
pub fn render_cluster(report: &Report, index: usize, screen: Screen) -> String {
    let mut canvas = Canvas::new(screen);
    if let Some(cluster) = report.clusters.get(index) {
        let problems: Vec<_> = cluster.problems.iter().map(|&index| &report.problems[index]).collect();
        section::draw(&mut canvas, cluster, &problems, index + 1, Room::ALL, false);
    }
    canvas.finish()
}

fn notes(canvas: &mut Canvas, heading: &str, notes: &[String]) {
    if notes.is_empty() {
        return;
    }
    canvas.blank();
    canvas.prose((PLAIN, ""), BOLD, heading);
    for note in notes.iter().take(MAX_NOTES) {
        canvas.hang((DIM, " - "), PLAIN, note, canvas.screen.width, NOTE_LINES);
    }
    if notes.len() > MAX_NOTES {
        canvas.prose((DIM, "   "), DIM, &format!("and {} more in --format json", notes.len() - MAX_NOTES));
    }
}
