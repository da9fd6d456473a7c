//! Problems as Markdown, for the comment and the report alike: a table, then a fold for each failed step.

mod detail;
mod problem;
mod step;
mod table;
pub mod text;

pub use self::detail::Detail;
pub use self::problem::evidence;
use super::facts::Depth;
use super::outline::{self, FailedStep};
use super::{escape, facts};
use crate::model::{Anchor, Basis, Location, Problem, RunInfo, counted};

/// With no more pressing problems than this, their details are shown without a click.
const MOST_OPEN: usize = 2;
const MAX_KNOCK_ON_JOBS: usize = 30;

pub struct Sheet<'a> {
    /// The heading of the table's last column.
    status_heading: &'static str,
    /// They give the commit that a place is linked to.
    runs: &'a [RunInfo],
    parts: Vec<Part<'a>>,
}

/// Problems that ask the same of the reader.
#[derive(Clone, Copy)]
pub struct Group {
    /// What their folds are headed with, in our own words.
    pub label: &'static str,
    /// The reader has work to do, so their details are the last to be left out.
    pub is_pressing: bool,
    /// A problem's cell in the table's last column.
    pub status: fn(&Problem) -> String,
}

struct Part<'a> {
    group: Group,
    step: FailedStep<'a>,
    /// That of its first row.
    number: usize,
}

impl<'a> Sheet<'a> {
    pub fn new(status_heading: &'static str, runs: &'a [RunInfo]) -> Self {
        Self { status_heading, runs, parts: Vec::new() }
    }

    pub fn add(&mut self, group: Group, problems: impl IntoIterator<Item = &'a Problem>) {
        for step in outline::steps_by_package(problems) {
            let number = self.parts.last().map_or(1, |last| last.number + last.step.rows.len());
            self.parts.push(Part { group, step, number });
        }
    }

    /// The fullest text of at most `limit` bytes. `frame` makes it of the sheet's blocks and a sentence on what they omit.
    pub fn fitted(&self, limit: usize, frame: impl Fn(Vec<String>, Option<String>) -> String) -> Option<String> {
        let levels = std::iter::successors(Some(Detail::usual(&self.parts)), Detail::less);
        levels.map(|detail| frame(self.blocks(detail), detail.left_out(&self.parts))).find(|text| text.len() <= limit)
    }

    pub fn blocks(&self, detail: Detail) -> Vec<String> {
        let parts = &self.parts[..detail.steps.min(self.parts.len())];
        let pressing = self.parts.iter().filter(|part| part.group.is_pressing);
        let is_short = pressing.map(|part| part.step.rows.len()).sum::<usize>() <= MOST_OPEN;
        let fold = |part: &Part| {
            step::fold(self, part, detail, detail.depth == Depth::Full || is_short && part.group.is_pressing)
        };
        table::of(self, parts, detail).into_iter().chain(parts.iter().map(fold)).collect()
    }

    /// The address of a place in the source at its run's commit, if its path is known to start at the repository's root.
    fn source_url(&self, problem: &Problem, place: &Location) -> Option<String> {
        let run = self.runs.iter().find(|run| Some(run.id) == problem.lead().failure.run_id)?;
        let (repo, _) = run.url.as_deref()?.split_once("/actions/runs/")?;
        let path = crate::model::Masked::from(&*place.path);
        let is_rooted = match place.anchor {
            Anchor::Root => true,
            Anchor::Folder | Anchor::Workspace => path.contains('/'),
            Anchor::Unknown => false,
        };
        let is_inside = !place.path.is_absolute() && !path.split('/').any(|part| part == "..");
        let path = path.replace('%', "%25").replace('#', "%23").replace('?', "%3F");
        let line = place.line.map(|line| format!("#L{line}")).unwrap_or_default();
        (is_rooted && is_inside).then(|| format!("{repo}/blob/{}/{path}{line}", run.head_sha))
    }

    /// Whether its problems come from more than one package.
    fn has_packages(&self) -> bool {
        let package = |part: &Part<'a>| outline::package(part.step.first());
        self.parts.windows(2).any(|two| package(&two[0]) != package(&two[1]))
    }

    /// A problem's place, written by `code` and linked to the source.
    pub fn place(&self, problem: &Problem, code: impl Fn(&str) -> String) -> Option<String> {
        let place = facts::place(problem)?;
        Some(escape::link(&code(&place.to_string()), self.source_url(problem, &place).as_deref()))
    }
}

/// Markdown escapes mean nothing inside `<summary>`, so `title` is HTML.
pub fn fold(title: &str, entries: &[String]) -> Option<String> {
    (!entries.is_empty()).then(|| details(title, entries, false))
}

fn details(title: &str, entries: &[String], is_open: bool) -> String {
    let open = if is_open { " open" } else { "" };
    format!("<details{open}>\n<summary>{title}</summary>\n\n{}\n\n</details>", entries.join("\n\n"))
}

/// A list of at most `limit` items, and how many more there are.
pub fn list(items: impl ExactSizeIterator<Item = String>, limit: usize) -> String {
    let more = (items.len() > limit).then(|| format!("- and {} more", items.len() - limit));
    items.take(limit).map(|item| format!("- {item}")).chain(more).collect::<Vec<_>>().join("\n")
}

/// The jobs and steps that were cancelled or failed only because something else did, under what each kind means.
pub fn knock_ons<'a>(problems: impl Iterator<Item = &'a Problem>) -> Option<String> {
    let mut kinds = Vec::<(&str, Vec<_>)>::new();
    for problem in problems {
        match kinds.iter_mut().find(|(advice, _)| *advice == problem.ruling.advice) {
            Some((_, findings)) => findings.extend(&problem.findings),
            None => kinds.push((&problem.ruling.advice, problem.findings.iter().collect())),
        }
    }
    let all = || kinds.iter().flat_map(|(_, findings)| findings);
    let steps = all().filter(|finding| finding.basis == Basis::Aftermath).count();
    let counts = [(all().count() - steps, "job"), (steps, "step")];
    let counts: Vec<_> = counts.iter().filter(|(count, _)| *count > 0).map(|&(n, noun)| counted(n, noun)).collect();
    let entries = kinds.iter().flat_map(|(advice, findings)| {
        let items = findings.iter().map(|finding| {
            let step = finding.failure.step.as_deref().filter(|_| finding.basis == Basis::Aftermath);
            step::job_link(&finding.failure) + &step.map(|it| format!(", step {}", text::code(it))).unwrap_or_default()
        });
        [text::prose(advice), list(items, MAX_KNOCK_ON_JOBS)]
    });
    let entries: Vec<_> = entries.filter(|entry| !entry.is_empty()).collect();
    fold(&format!("<b>Cancelled, or caused by another failure:</b> {}", counts.join(" and ")), &entries)
}
