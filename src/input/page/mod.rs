//! A run's summary page, copied from a browser: a status and annotations, but no logs.

mod annotations;

use std::collections::HashMap;

use crate::log::mask_annotations;
use crate::model::{Annotation, AnnotationLevel, Conclusion, Gap, Job, Run};
use crate::redact::Known;
use annotations::{Entry, Tally};

pub const PAGE_SHOWS_NO_RESULT: &str = "The page shows no error and no status. Give the run's URL instead.";
const INVALID_WORKFLOW: &str = "Invalid workflow file";

/// A line that is not blank, with its number in the paste.
#[derive(Clone, Copy)]
struct Line<'a> {
    number: u64,
    text: &'a str,
    is_indented: bool,
}

fn lines(text: &str) -> Vec<Line<'_>> {
    let lines = (1..).zip(text.split('\n')).map(|(number, raw)| Line {
        number,
        text: raw.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}' || c == '\0'),
        is_indented: raw.starts_with("  ") || raw.starts_with('\t'),
    });
    lines.filter(|line| !line.text.is_empty()).collect()
}

/// A job's own page lists annotations too, but is read as the log that follows them.
pub fn is_page(text: &str) -> bool {
    // Every plain log comes by here.
    if !text.contains("Annotations") && !text.contains("Total duration") && !opens_with_tally(text) {
        return false;
    }
    let lines = lines(text);
    let has_log = |from: usize| {
        let starts = ["Run ", "Error: ", "##[", "Current runner version"];
        lines[from..].iter().any(|line| starts.iter().any(|start| line.text.starts_with(start)))
    };
    let is_viewer = lines.iter().position(|line| annotations::opens_viewer(line.text)).is_some_and(has_log)
        || lines.iter().any(|line| line.text.starts_with("Error: Process completed") || line.text.starts_with("##["));
    !is_viewer && (status(&lines).is_some() || tally(&lines).is_some_and(|(at, _)| at + 1 < lines.len()))
}

/// Someone who selects only the list may leave out its heading.
fn opens_with_tally(text: &str) -> bool {
    let mut lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
    lines.next().and_then(Tally::parse).is_some() && lines.next().is_some_and(annotations::may_be_heading)
}

fn tally(lines: &[Line]) -> Option<(usize, Tally)> {
    let mut candidates = (0..lines.len()).filter(|&at| at == 0 || lines[at - 1].text == "Annotations");
    candidates.find_map(|at| Some((at, Tally::parse(lines[at].text)?)))
}

/// The page has `Status`, its value and `Total duration`, on one line or several.
fn status(lines: &[Line]) -> Option<Conclusion> {
    let at = lines.iter().position(|line| line.text.starts_with("Total duration"))?;
    let above: Vec<&str> = lines[at.saturating_sub(2)..at].iter().map(|line| line.text).collect();
    Some(match above.join(" ").rsplit_once("Status")?.1.trim() {
        "Success" => Conclusion::Success,
        "Failure" => Conclusion::Failure,
        "Cancelled" => Conclusion::Cancelled,
        "Skipped" => Conclusion::Skipped,
        "Timed out" => Conclusion::TimedOut,
        "Startup failure" => Conclusion::StartupFailure,
        "Action required" => Conclusion::ActionRequired,
        "In progress" | "Queued" | "Waiting" | "Pending" => Conclusion::Unfinished,
        _ => return None,
    })
}

/// The workflow's name stands above the run's title, which ends in its number.
fn workflow_name(lines: &[Line]) -> Option<String> {
    let is_title = |text: &str| text.rsplit_once(" #").is_some_and(|(_, number)| number.parse::<u64>().is_ok());
    let name = lines.windows(2).find(|pair| is_title(pair[1].text))?[0].text;
    (name != "Skip to content").then(|| name.to_owned())
}

pub fn read(text: &str, file: &str) -> Run {
    let text = text.replace('\u{a0}', " ");
    let lines = lines(&text);
    let (top, entries) = match tally(&lines) {
        Some((at, tally)) => (&lines[..at], annotations::entries(&lines[..at], &lines[at + 1..], tally)),
        None => (&lines[..], Vec::new()),
    };
    let mut run = Run {
        workflow: workflow_name(top).map(Into::into),
        jobs: jobs(entries, file),
        is_page: true,
        ..Run::default()
    };
    let has_errors = run.jobs.iter().flat_map(|job| &job.annotations).any(|annotation| annotation.is_error);
    let gap = |message: &str| Gap::new(file, message);
    match status(top) {
        Some(green @ (Conclusion::Success | Conclusion::Skipped)) => {
            run.jobs.iter_mut().for_each(|job| job.conclusion = green);
        }
        Some(Conclusion::Unfinished) => run.gaps.push(gap("The run had not finished when the page was copied.")),
        Some(conclusion) if !has_errors => {
            let name = run.workflow.clone().unwrap_or_else(|| "the run".into());
            run.jobs.push(Job { name, conclusion, file: Some(file.to_owned()), ..Job::default() });
        }
        None if !has_errors => run.gaps.push(gap(PAGE_SHOWS_NO_RESULT)),
        _ => {}
    }
    run
}

fn jobs(entries: Vec<Entry>, file: &str) -> Vec<Job> {
    let (mut jobs, mut places) = (Vec::new(), HashMap::new());
    for entry in entries {
        let (mut name, pin) = annotations::split_heading(entry.heading);
        let mut message = entry.message.iter().map(|line| line.text).collect::<Vec<_>>().join("\n");
        // GitHub pins to `.github` what belongs to no file, and to line 1 a fault anywhere in a workflow.
        let mut location = pin.filter(|(path, _)| *path != ".github");
        if name == INVALID_WORKFLOW {
            message = format!("{INVALID_WORKFLOW}: {message}");
            name = pin.map_or(name, |(path, _)| path);
            location = location.filter(|&(_, line)| line > 1);
        }
        let place = *places.entry(name).or_insert_with(|| {
            jobs.push(Job { name: name.into(), file: Some(file.to_owned()), ..Job::default() });
            jobs.len() - 1
        });
        jobs[place].annotations.push(Annotation {
            is_error: entry.level == AnnotationLevel::Failure,
            level: Some(entry.level),
            path: location.map(|(path, _)| path.to_owned()),
            start_line: location.map(|(_, line)| line),
            message,
            location: location.map(|(path, line)| format!("{path}:{line}")),
            line: entry.message.first().map(|line| line.number),
            title: None,
        });
    }
    jobs.iter_mut().for_each(|job| mask_annotations(&mut job.annotations, &mut Known::default()));
    jobs
}
