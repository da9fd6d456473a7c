//! One cluster: its jobs, their problems and what to do.

use std::collections::BTreeSet;

use super::canvas::{BOLD, Canvas, DIM, PLAIN, style_of};
use super::problem::{self, INDENT, fact, margin};
use super::room::Room;
use crate::model::{Basis, Cluster, Failure, Problem, ProblemKind, counted, listed};
use crate::report::facts;
use crate::report::outline::{self, Row};

const HEADING_LINES: usize = 3;
const MAX_FAULTS: usize = 5;
const MAX_STEPS: usize = 3;

/// `problems` are those to show under the cluster, first the one to start with. With `is_in_table`, that one's title
/// has been shown.
pub fn draw(
    canvas: &mut Canvas,
    cluster: &Cluster,
    problems: &[&Problem],
    number: usize,
    room: Room,
    is_in_table: bool,
) {
    let is_shown = |problem: &&Problem| room.is_full() || problem.lead().basis != Basis::Aftermath;
    let problems: Vec<&Problem> = problems.iter().copied().filter(is_shown).collect();
    let Some(lead) = cluster.failures().next().filter(|_| !problems.is_empty()) else { return };
    let mut section = Section { canvas, cluster, lead, problems: &problems, room, is_in_table };
    section.heading(number);
    if cluster.is_workflow_fault() {
        section.faults();
    } else if problems[0].lead().basis.is_knock_on() && !room.is_full() {
        if !is_in_table {
            section.canvas.prose((PLAIN, INDENT), BOLD, &facts::title(problems[0]));
        }
        section.canvas.prose((PLAIN, INDENT), PLAIN, &problems[0].ruling.advice);
    } else {
        section.problems();
        section.whereabouts();
    }
    if room.is_full() {
        section.jobs();
    }
}

struct Section<'a> {
    canvas: &'a mut Canvas,
    cluster: &'a Cluster,
    lead: &'a Failure,
    problems: &'a [&'a Problem],
    room: Room,
    is_in_table: bool,
}

impl Section<'_> {
    fn heading(&mut self, number: usize) {
        let label = format!("{number}. {}  ", self.cluster.action().to_string().to_uppercase());
        let mut steps = Vec::new();
        for step in self.problems.iter().filter_map(|problem| problem.lead().failure.step.as_deref()) {
            steps.extend((!steps.contains(&step)).then_some(step));
        }
        let noun = if steps.len() == 1 { "step" } else { "steps" };
        let named = format!("{noun} {}", listed(steps.iter().map(|step| format!("\"{step}\"")), MAX_STEPS));
        let parts = [
            Some(facts::names(&self.cluster.names, str::to_owned)),
            (!steps.is_empty()).then_some(named),
            problem::origin_tag(self.cluster.origin(), self.problems[0]).map(str::to_owned),
        ];
        let text = parts.into_iter().flatten().collect::<Vec<_>>().join(" · ");
        let (width, lines) = (self.canvas.screen.width, self.room.depth.limit(HEADING_LINES));
        self.canvas.hang((style_of(self.cluster.action()), &label), BOLD, &text, width, lines);
    }

    fn faults(&mut self) {
        for fault in self.cluster.failures().take(self.room.depth.limit(MAX_FAULTS)) {
            problem::fault(self.canvas, fault, self.cluster.action(), self.room);
        }
        fact(self.canvas, "Why", Some(self.problems[0].lead().reason.clone()), self.room);
        fact(self.canvas, "Id", self.room.is_full().then(|| self.cluster.fingerprint.to_string()), self.room);
        self.lead.url.iter().for_each(|url| self.canvas.link(&margin("Run"), url));
    }

    fn problems(&mut self) {
        let (first, room) = (self.problems[0], self.room);
        // A test's or a diagnostic's title says what happened. Any other line needs the log around it.
        let needs_lines = self.problems.len() == 1 || first.lead().kind == ProblemKind::Other;
        let in_detail = room.in_detail.max(usize::from(needs_lines)).min(self.problems.len());
        let (detailed, rest) = self.problems.split_at(in_detail);
        for (index, problem) in detailed.iter().enumerate() {
            if index > 0 {
                self.canvas.blank();
            }
            if self.problems.len() > 1 || !self.is_in_table {
                let title = facts::title(problem) + &notes(problem, self.cluster);
                self.canvas.prose((PLAIN, INDENT), BOLD, &title);
            }
            problem::evidence(self.canvas, problem, room);
            problem::next_steps(self.canvas, problem, room);
        }
        if !detailed.is_empty() && !rest.is_empty() {
            self.canvas.prose((PLAIN, INDENT), DIM, "Also:");
        }
        let more = (rest.len() - self.list(rest)) as u64 + facts::unlisted(self.cluster);
        if more > 0 {
            self.canvas.prose((PLAIN, &format!("{INDENT}  ")), DIM, &format!("and {more} more"));
        }
        if detailed.is_empty() {
            problem::next_steps(self.canvas, first, room);
        }
    }

    /// Lists as many as there is room for, with some of each step, and says how many that was.
    fn list(&mut self, problems: &[&Problem]) -> usize {
        let mut steps = outline::steps(problems.iter().copied());
        if problems.len() <= self.room.rows {
            steps.iter_mut().for_each(|step| step.rows = step.problems().map(Row::single).collect());
        }
        let mut rows: Vec<_> =
            (0..).zip(&steps).flat_map(|(at, step)| (0..).zip(&step.rows).map(move |it| (at, it))).collect();
        rows.sort_by_key(|&(step, (place, row)): &(usize, (usize, &Row))| (row.first.urgency(), place, step));
        rows.truncate(self.room.rows.max(1));
        rows.sort_by_key(|&(step, (place, row))| (row.first.urgency(), step, place));
        let rows: Vec<&Row> = rows.into_iter().map(|(_, (_, row))| row).collect();
        problem::list(self.canvas, &rows, |problem| notes(problem, self.cluster));
        rows.iter().map(|row| row.problems().count()).sum()
    }

    fn whereabouts(&mut self) {
        let lead = self.lead;
        fact(self.canvas, "Where", self.cluster.contrast.clone(), self.room);
        if let Some(url) = facts::log_url(lead) {
            self.canvas.link(&margin(if lead.is_check { "Check" } else { "Log" }), &url);
        } else if let Some(source) = facts::source(lead.file.as_deref(), lead.line).filter(|_| !self.room.is_full()) {
            let room = self.canvas.screen.width.saturating_sub(margin("File").len());
            self.canvas.clipped((DIM, &margin("File")), &facts::path_end(&source, room));
        }
    }

    fn jobs(&mut self) {
        let (failures, width) = (self.cluster.failures().collect::<Vec<_>>(), self.canvas.screen.width);
        self.canvas.blank();
        let noun = if self.cluster.is_workflow_fault() { "place" } else { "job" };
        let heading = format!("{}, with what differs from the first", counted(failures.len(), noun));
        self.canvas.prose((PLAIN, ""), BOLD, if failures.len() > 1 { &heading } else { "In" });
        for failure in failures {
            self.canvas.hang((DIM, " - "), PLAIN, &failure.job, width, usize::MAX);
            let source = facts::source(failure.file.as_deref(), failure.line);
            for detail in facts::differences(failure, self.lead).into_iter().chain(source) {
                self.canvas.hang((DIM, "     "), DIM, &detail, width, usize::MAX);
            }
            facts::log_url(failure).iter().for_each(|url| self.canvas.link("     ", url));
        }
    }
}

/// How a problem differs from what its cluster's heading says: ` [retry, flaky]`.
fn notes(problem: &Problem, cluster: &Cluster) -> String {
    let jobs: BTreeSet<usize> = cluster.failures().map(|failure| failure.job_index).collect();
    let own_jobs = || problem.contrast.clone().unwrap_or_else(|| facts::names(&problem.names, str::to_owned));
    let notes = [
        (problem.ruling.action != cluster.action()).then(|| problem.ruling.action.to_string()),
        problem::origin_tag(problem.ruling.origin, problem)
            .filter(|_| problem.ruling.origin != cluster.origin())
            .map(str::to_owned),
        (problem.job_indices() != jobs).then(|| format!("in {}", own_jobs())),
    ];
    let notes: Vec<_> = notes.into_iter().flatten().collect();
    if notes.is_empty() { String::new() } else { format!(" [{}]", notes.join("; ")) }
}
