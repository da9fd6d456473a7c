//! The digest for a terminal.

use anstyle::{AnsiColor, Style};
use comfy_table::{ColumnConstraint, ContentArrangement, presets};
use unicode_width::UnicodeWidthStr;

use super::words::{self, Table};
use super::{period, watch};
use crate::model::*;
use crate::report::terminal::canvas::{BOLD, Canvas, DIM, PLAIN, clip, style_of};
use crate::report::{Screen, escape};

const EVIDENCE_LINES: usize = 4;
const INDENT: &str = "   ";
/// The room that a grid's rows need besides their cells: a short label, and the words after them.
const ROW_ROOM: usize = 36;

pub fn render(digest: &Digest, screen: Screen) -> String {
    let mut canvas = Canvas::new(screen);
    header(&mut canvas, digest);
    for (title, clusters) in words::sections(digest) {
        heading(&mut canvas, title);
        clusters.into_iter().for_each(|standing| cluster(&mut canvas, digest, standing));
    }
    for (title, sentences) in watch::sections(digest) {
        heading(&mut canvas, title);
        for sentence in sentences {
            canvas.prose((DIM, " - "), PLAIN, &sentence.text);
            sentence.url.iter().for_each(|url| canvas.link(INDENT, url));
        }
    }
    validated(&mut canvas, digest);
    words::waivers(digest).iter().for_each(|waivers| table(&mut canvas, waivers));
    words::deadlines(digest).iter().for_each(|deadlines| table(&mut canvas, deadlines));
    digest.period.iter().for_each(|trends| period(&mut canvas, digest, trends));
    if !digest.gaps.is_empty() {
        heading(&mut canvas, "What could not be read");
        words::gaps(digest).for_each(|gap| canvas.prose((DIM, " - "), PLAIN, &gap));
    }
    canvas.finish()
}

fn style(state: State) -> Style {
    match state {
        State::Passed => AnsiColor::Green.on_default(),
        State::Failed => AnsiColor::Red.on_default().bold(),
        State::NotValidated => AnsiColor::Yellow.on_default().bold(),
        State::Waived => AnsiColor::Magenta.on_default(),
    }
}

fn heading(canvas: &mut Canvas, title: &str) {
    canvas.blank();
    canvas.prose((PLAIN, ""), BOLD.underline(), title);
}

fn header(canvas: &mut Canvas, digest: &Digest) {
    let label = |decision| {
        let state = match decision {
            Decision::Go => State::Passed,
            Decision::NoGo => State::Failed,
            Decision::Incomplete => State::NotValidated,
        };
        (style(state).bold(), format!("{}  ", words::decision(decision)))
    };
    let (tone, word) = label(digest.decision);
    if let [branch] = &digest.branches[..] {
        canvas.prose((tone, &word), BOLD, &words::subject(branch));
        canvas.prose((PLAIN, ""), PLAIN, &digest.summary);
    } else {
        canvas.prose((tone, &word), BOLD, &digest.summary);
    }
    for branch in &digest.branches {
        if digest.branches.len() > 1 {
            let (tone, word) = label(branch.decision);
            canvas.prose((tone, &format!(" {word}")), PLAIN, &words::subject(branch));
        }
        branch.reasons_and_notes().for_each(|reason| canvas.prose((DIM, " - "), PLAIN, reason));
    }
}

fn cluster(canvas: &mut Canvas, digest: &Digest, standing: &OpenCause) {
    let cluster = &standing.cluster;
    let tone = if standing.waived { style(State::Waived) } else { style_of(cluster.action()) };
    canvas.blank();
    canvas.prose(
        (tone, &format!("{}  ", words::action(standing).to_uppercase())),
        BOLD,
        words::title(digest, standing),
    );
    canvas.prose((PLAIN, INDENT), DIM, &words::facts(digest, standing));
    for (number, is_cause, text) in words::evidence(cluster, EVIDENCE_LINES) {
        if is_cause {
            canvas.hang((tone, &format!("{INDENT}> {number:>5}  ")), BOLD, text, canvas.screen.width, EVIDENCE_LINES);
        } else {
            canvas.clipped((DIM, &format!("{INDENT}  {number:>5}  ")), text);
        }
    }
    for (term, entries) in words::particulars(digest, cluster) {
        let mut label = format!("{INDENT}{term:<9}");
        for entry in entries {
            if entry.url.as_ref() != Some(&entry.text) {
                canvas.prose((DIM, &label), PLAIN, &entry.text);
                label = " ".repeat(label.len());
            }
            entry.url.iter().for_each(|url| canvas.link(&label, url));
        }
    }
    let stanzas = words::stanzas(standing);
    stanzas.iter().take(1).for_each(|_| canvas.prose((PLAIN, INDENT), DIM, "To waive it, add to the config:"));
    for line in stanzas {
        canvas.unwrapped(&format!("{INDENT}  {line}"));
    }
}

fn validated(canvas: &mut Canvas, digest: &Digest) {
    let mut workflows = words::workflows(digest).peekable();
    if workflows.peek().is_some() {
        heading(canvas, "What was validated");
    }
    for (name, workflow) in workflows {
        let mark = format!("{} ", words::symbol(workflow.state));
        canvas.prose((style(workflow.state), &mark), BOLD, &format!("{}: {}", name.text, words::tally(workflow)));
        for grid in &workflow.grids {
            let width: usize = grid.columns.iter().map(|column| column.width() + 2).sum();
            if grid.columns.is_empty() || width + ROW_ROOM > canvas.screen.width {
                unpassed(canvas, grid);
            } else {
                matrix(canvas, grid, width);
            }
        }
    }
}

/// For jobs of no matrix, or of one too wide for the screen. Those that passed are only counted.
fn unpassed(canvas: &mut Canvas, grid: &Grid) {
    let jobs = grid.rows.iter().flat_map(|(_, cells)| cells).flatten();
    for job in jobs.filter(|job| job.state != State::Passed) {
        let mark = format!("{INDENT}{} ", words::symbol(job.state));
        canvas.prose((style(job.state), &mark), PLAIN, &format!("{}: {}", job.name, words::state(job.state)));
    }
}

fn matrix(canvas: &mut Canvas, grid: &Grid, cells_width: usize) {
    let room = canvas.screen.width - cells_width - INDENT.len() - words::state(State::NotValidated).len() - 2;
    let labels: Vec<_> = grid.rows.iter().map(|(label, _)| clip(label, room)).collect();
    let side = labels.iter().map(|label| label.width()).max().unwrap_or(0);
    let heads: String = grid.columns.iter().map(|column| format!("  {column}")).collect();
    canvas.line(&canvas.paint(DIM, &clip(&format!("{INDENT}{:side$}{heads}", ""), canvas.screen.width)));
    for (label, (_, cells)) in labels.iter().zip(&grid.rows) {
        let mut line = format!("{INDENT}{label}{}", " ".repeat(side - label.width()));
        for (column, cell) in grid.columns.iter().zip(cells) {
            let (tone, symbol) = cell.as_ref().map_or((DIM, "·"), |job| (style(job.state), words::symbol(job.state)));
            line += &canvas.paint(tone, &format!("  {symbol:^0$}", column.width()));
        }
        if let Some(worst) = cells.iter().flatten().map(|job| job.state).min().filter(|&it| it != State::Passed) {
            line += &format!("  {}", canvas.paint(style(worst), &words::state(worst)));
        }
        canvas.line(&line);
    }
}

fn period(canvas: &mut Canvas, digest: &Digest, trends: &Trends) {
    const LABEL_WIDTH: usize = 22;
    heading(canvas, &period::title(trends));
    canvas.prose((PLAIN, ""), PLAIN, &period::summary(trends));
    for (category, total, line) in period::sparklines(trends, canvas.screen.width - LABEL_WIDTH) {
        canvas.line(&format!("{INDENT}{category:<11}{total:>6}  {line}"));
    }
    period::tables(digest, trends).iter().for_each(|it| table(canvas, it));
}

fn table(canvas: &mut Canvas, Table { title, heads, rows }: &Table) {
    heading(canvas, title);
    let width = canvas.screen.width - INDENT.len();
    let mut table = comfy_table::Table::new();
    table.load_style(presets::NOTHING).force_no_tty().set_content_arrangement(ContentArrangement::Dynamic);
    table.set_width(u16::try_from(width).unwrap_or(u16::MAX)).set_header(heads);
    table.add_rows(rows.iter().map(|row| row.iter().map(|cell| escape::terminal(&cell.text)).collect::<Vec<_>>()));
    for column in table.column_iter_mut() {
        column.set_padding((0, 2));
        if column.index == 1 {
            column.set_constraint(ColumnConstraint::ContentWidth);
        }
    }
    for (index, line) in table.lines().enumerate() {
        let line = canvas.paint(if index == 0 { DIM } else { PLAIN }, &clip(line.trim_end(), width));
        canvas.line(&format!("{INDENT}{line}"));
    }
}
