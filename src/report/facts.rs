//! What several formats say of a cluster or a problem, as plain text that is not yet escaped.

use crate::model::{
    Anchor, Cluster, ExcerptLine, Failure, Location, Masked, Problem, Report, RunInfo, Warning, counted, listed,
};

const MAX_HEADINGS: usize = 3;
const MAX_NAMES: usize = 3;
const MAX_TESTS: usize = 5;
/// Stands for the lines that an excerpt skips.
pub const JUMP: &str = "...";
/// Lines after the cause that a short excerpt keeps, since a message often goes on.
const LINES_AFTER_CAUSE: usize = 3;

/// How much of a cluster to show.
#[derive(Clone, Copy, PartialEq)]
pub enum Depth {
    Brief,
    Full,
}

impl Depth {
    pub fn limit(self, brief: usize) -> usize {
        if self == Self::Full { usize::MAX } else { brief }
    }
}

/// `owner/name · CI #30 · main @ c4177af`, one for each run or one for many runs of a commit.
pub fn headings(report: &Report) -> Vec<String> {
    run_headings(&report.runs)
}

pub fn run_headings(runs: &[RunInfo]) -> Vec<String> {
    let heading = |run: &RunInfo, what: String| {
        let branch = run.head_branch.as_ref().map(|branch| format!("{branch} @ ")).unwrap_or_default();
        format!("{} · {what} · {branch}{}", run.repo, run.head_sha.chars().take(7).collect::<String>())
    };
    let named = |run: &RunInfo| {
        let attempt = if run.attempt > 1 { format!(", attempt {}", run.attempt) } else { String::new() };
        // A branch with a pull request often runs one workflow twice for a commit.
        let has_twin = runs.iter().any(|other| other.workflow_name == run.workflow_name && other.event != run.event);
        let event = serde_json::to_value(&run.event).ok().filter(|_| has_twin);
        let event = event.and_then(|name| Some(format!(" ({})", name.as_str()?))).unwrap_or_default();
        heading(run, format!("{}{event}{attempt}", run.label()))
    };
    match runs {
        runs if runs.len() <= MAX_HEADINGS => runs.iter().map(named).collect(),
        runs if runs.iter().all(|run| run.head_sha == runs[0].head_sha) => {
            vec![heading(&runs[0], counted(runs.len(), "run"))]
        }
        runs => vec![counted(runs.len(), "run")],
    }
}

pub fn names(names: &[String], show: impl Fn(&str) -> String) -> String {
    listed(names.iter().map(|name| show(name)), MAX_NAMES)
}

/// What happened, in a line: "`total`: expected 33, got 27".
pub fn title(problem: &Problem) -> String {
    let lead = problem.lead();
    match lead.test.as_ref().and_then(|test| crate::title::split_at_name(&lead.title, test)) {
        Some((name, rest)) => format!("`{name}`{rest}"),
        None => lead.title.clone(),
    }
}

/// The title, where the place stands beside it.
pub fn title_beside_place(problem: &Problem) -> String {
    let title = title(problem);
    place(problem).map_or(title.clone(), |place| crate::title::without_file(&title, &place))
}

/// Where to make the fix.
pub fn place(problem: &Problem) -> Option<Location> {
    let failure = &problem.lead().failure;
    if failure.in_workflow_file {
        let path = failure.file.as_deref().filter(|&file| file != "-")?.to_owned().into();
        return Some(Location { path, line: failure.line, anchor: Anchor::Folder });
    }
    let changed = || Some(Location { path: problem.changed.clone()?, line: None, anchor: Anchor::Root });
    failure.location.clone().or_else(changed)
}

/// The address of the cause's line on its job's page, or else of the page.
pub fn log_url(failure: &Failure) -> Option<String> {
    let anchor = failure.step_link.map(|link| format!("#step:{}:{}", link.number, link.line)).unwrap_or_default();
    failure.url.as_ref().map(|url| format!("{url}{anchor}"))
}

/// A step with no name of its own is called after its command.
pub fn is_named_by_command(failure: &Failure) -> bool {
    let named = failure.step.as_deref().and_then(|step| step.strip_prefix("Run "));
    named.zip(failure.command.as_deref()).is_some_and(|(named, command)| command.starts_with(named))
}

/// How many of a cluster's problems are not listed. Its jobs tend to share them, so they are not added up.
pub fn unlisted(cluster: &Cluster) -> u64 {
    cluster.failures().map(|failure| failure.completeness.unlisted()).max().unwrap_or(0)
}

/// At most `limit` lines of the excerpt, the cause among them; in full, all the context that was kept.
fn excerpt(failure: &Failure, depth: Depth, limit: usize) -> &[ExcerptLine] {
    let lines = &failure.excerpt;
    if depth == Depth::Full {
        return if failure.context.len() > lines.len() { &failure.context } else { lines };
    }
    let cause = lines.iter().position(|shown| Some(shown.line) == failure.line).unwrap_or(lines.len());
    let end = (cause + 1 + LINES_AFTER_CAUSE.min(limit / 2)).max(limit).min(lines.len());
    &lines[end.saturating_sub(limit)..end]
}

/// A line of an excerpt as it is shown.
pub struct Shown<'a> {
    /// The line's number, padded to the width of the others; blank for a jump.
    pub number: String,
    pub is_cause: bool,
    pub text: &'a str,
}

/// The excerpt with its jumps marked; without one, the message.
pub fn shown(failure: &Failure, depth: Depth, limit: usize) -> Vec<Shown<'_>> {
    let lines = excerpt(failure, depth, limit);
    if lines.is_empty() {
        let lines = failure.message.lines().take(depth.limit(limit));
        return lines.map(|text| Shown { number: String::new(), is_cause: true, text }).collect();
    }
    // Every failed script ends so, and it says something only where nothing else does.
    let is_filler =
        |it: &ExcerptLine| Some(it.line) != failure.line && it.text.starts_with("Process completed with exit code ");
    let digits = lines.iter().map(|it| it.line.to_string().len()).max().unwrap_or(0);
    let (mut shown, mut previous) = (Vec::new(), None);
    for it in lines.iter().filter(|it| lines.len() == 1 || !is_filler(it)) {
        if previous.replace(it.line).is_some_and(|previous| skips_text(failure, previous, it.line)) {
            shown.push(Shown { number: " ".repeat(digits), is_cause: false, text: JUMP });
        }
        let number = format!("{:>digits$}", it.line);
        shown.push(Shown { number, is_cause: Some(it.line) == failure.line, text: &it.text });
    }
    shown
}

/// Blank lines are never kept, so a gap in the numbers need not be a jump.
fn skips_text(failure: &Failure, from: u64, to: u64) -> bool {
    const MOST_BLANK: u64 = 2;
    let is_adjacent_in_context = || failure.context.windows(2).any(|two| (two[0].line, two[1].line) == (from, to));
    to > from + 1 && !(to <= from + 1 + MOST_BLANK && is_adjacent_in_context())
}

/// `file:line` in a local input.
pub fn source(file: Option<&str>, line: Option<u64>) -> Option<String> {
    let file = file.filter(|file| *file != "-")?;
    Some(line.map_or_else(|| file.to_owned(), |line| format!("{file}:{line}")))
}

/// Each distinct warning once, with where it is or how many jobs have it.
pub fn warnings(report: &Report) -> Vec<(&str, Option<String>)> {
    let mut alike: Vec<Vec<&Warning>> = Vec::new();
    let mut places = std::collections::HashMap::new();
    for warning in &report.warnings {
        let place = *places.entry(&warning.message).or_insert(alike.len());
        alike.resize_with(alike.len().max(place + 1), Vec::new);
        alike[place].push(warning);
    }
    let described = alike.iter().map(|same| {
        let first = same[0];
        let place = first.job.clone().filter(|job| Some(job) != first.file.as_ref()).map(String::from);
        let place = place.or_else(|| source(first.file.as_deref(), first.line));
        let place = place.or_else(|| first.line.map(|line| format!("line {line}")));
        let more = if same.len() > 1 { format!(" and {} more", same.len() - 1) } else { String::new() };
        (first.message.as_str(), place.map(|place| place + &more))
    });
    described.collect()
}

/// How one job's failure differs from the one that speaks for the cluster.
pub fn differences(failure: &Failure, lead: &Failure) -> Vec<String> {
    let step = failure.step.as_ref().filter(|_| failure.step != lead.step).map(|step| format!("step \"{step}\""));
    let message = (failure.message != lead.message).then(|| failure.message.to_string());
    let tests = (failure.tests != lead.tests && !failure.tests.is_empty())
        .then(|| format!("tests: {}", listed(&failure.tests, MAX_TESTS)));
    [step, message, tests].into_iter().flatten().collect()
}

/// Drops leading folders until the path fits. It is masked first, since half a token is not recognised as one.
pub fn path_end(path: &str, room: usize) -> String {
    let path = Masked::from(path);
    let shorter = path.match_indices(['/', '\\']).map(|(at, _)| format!("…{}", &path[at..]));
    let mut forms: Vec<String> = [path.to_string()].into_iter().chain(shorter).collect();
    forms.swap_remove(forms.iter().position(|form| form.chars().count() <= room).unwrap_or(forms.len() - 1))
}

pub fn rough_duration(minutes: u64) -> String {
    const MINUTES_PER_HOUR: u64 = 60;
    match minutes < 2 * MINUTES_PER_HOUR {
        true => format!("{minutes} min"),
        false => format!("{} h", (minutes + MINUTES_PER_HOUR / 2) / MINUTES_PER_HOUR),
    }
}
