//! Groups of annotations for a terminal.

use anstyle::{AnsiColor, Style};

use super::words;
use crate::model::{AnnotationGroup, AnnotationLevel as Level, AnnotationReport, counted};
use crate::report::terminal::canvas::{BOLD, Canvas, DIM, PLAIN};
use crate::report::{Screen, facts};

/// Past these, the rest are counted. JSON has everything.
const MAX_GROUPS: usize = 15;
const MAX_USES: usize = 6;
const MAX_PLACES: usize = 4;
const MAX_LINES: usize = 3;
const INDENT: (Style, &str) = (PLAIN, "  ");

pub fn terminal(report: &AnnotationReport, screen: Screen) -> String {
    let mut canvas = Canvas::new(screen);
    for heading in facts::run_headings(&report.runs) {
        canvas.prose((PLAIN, ""), DIM, &heading);
    }
    canvas.prose((PLAIN, ""), BOLD, &report.summary);
    let open: Vec<_> = report.groups.iter().filter(|group| !group.harmless).collect();
    for group in open.iter().take(MAX_GROUPS) {
        canvas.blank();
        draw(&mut canvas, group);
    }
    let mut closing = words::folded(report);
    if open.len() > MAX_GROUPS {
        closing.insert(0, ("Not shown: ", format!("{}; see --format json", counted(open.len() - MAX_GROUPS, "group"))));
    }
    closing.extend(report.notes.iter().map(|note| ("Note: ", note.to_string())));
    closing.extend(report.gaps.iter().map(|gap| ("Not read: ", format!("{}: {}", gap.source, gap.message))));
    if !closing.is_empty() {
        canvas.blank();
    }
    for (label, text) in closing {
        canvas.prose((DIM, label), PLAIN, &text);
    }
    canvas.finish()
}

fn draw(canvas: &mut Canvas, group: &AnnotationGroup) {
    let width = canvas.screen.width;
    let colour = match (group.days_left, group.level) {
        (Some(..0), _) | (_, Level::Failure) => AnsiColor::Red,
        (Some(_), _) | (_, Level::Warning) => AnsiColor::Yellow,
        (None, Level::Notice) => AnsiColor::Blue,
    };
    let title =
        if group.title.contains(&group.id) { group.title.clone() } else { format!("{}  [{}]", group.title, group.id) };
    canvas.hang((colour.on_default().bold(), &format!("{} ", words::tag(group))), BOLD, &title, width, MAX_LINES);
    canvas.hang(INDENT, DIM, &words::facts(group, str::to_owned), width, MAX_LINES);
    let mut uses = words::uses(group, str::to_owned);
    if uses.len() > MAX_USES {
        let more = format!("and {} more", uses.len() - MAX_USES);
        uses.splice(MAX_USES.., [more]);
    }
    let lines = uses.into_iter().chain(words::subjects(group, str::to_owned));
    let lines = lines.chain(words::places(group, MAX_PLACES, str::to_owned));
    for line in lines.chain((!group.advice.is_empty()).then(|| group.advice.clone())) {
        canvas.hang(INDENT, PLAIN, &line, width, MAX_LINES);
    }
}
