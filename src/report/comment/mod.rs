//! The pull request comment: one line that says it all, a table of problems, and their details folded.

#[cfg(test)]
mod tests;

use std::collections::HashSet;

use super::sheet::text::{code, prose};
use super::sheet::{self, Group, Sheet, fold};
use super::{annotations, escape};
use crate::model::{Briefing, MissingKind, Problem, RunInfo, Standing, counted};

const SHORT_COMMIT: usize = 7;
const MAX_GAPS: usize = 10;
/// A fork's author cannot re-run, and would otherwise push an empty commit.
const HOW_TO_QUEUE: &str = "No push is needed: add the pull request to the merge queue again.";
const HOW_TO_RERUN: &str = "No push is needed: anyone with write access can re-run the failed jobs on the run's page.";
const FOOTER: &str = "Written by ci-triage, and brought up to date as each workflow ends.";
const FOR_THE_REST: &str = "For everything, run <code>ci-triage</code> with this pull request's URL.";

const GROUPS: [(Standing, Group); 6] = [
    (Standing::Fix, Group { label: "To fix", is_pressing: true, status: whose_fix }),
    (Standing::Investigate, Group { label: "To look into", is_pressing: true, status: |_| "**To look into**".into() }),
    (Standing::Retry, Group { label: "To retry", is_pressing: false, status: |_| "Temporary: retry".into() }),
    (
        Standing::Flaky,
        Group { label: "Not yours", is_pressing: false, status: |_| "Not yours: flaky, so retry".into() },
    ),
    (Standing::Base, Group { label: "Not yours", is_pressing: false, status: on_base }),
    (
        Standing::Drift,
        Group { label: "Not yours", is_pressing: false, status: |_| "Not yours: a version moved".into() },
    ),
];

const LET_THROUGH: Group = Group { label: "Let through", is_pressing: false, status: why_let_through };

fn why_let_through(problem: &Problem) -> String {
    match problem.ruling.standing {
        Standing::Flaky => "Let through: flaky",
        Standing::Base => "Let through: the base branch has it too",
        _ => "Let through: waived",
    }
    .to_owned()
}

fn on_base(problem: &Problem) -> String {
    match problem.fixed_on_base() {
        Some(_) => "Not yours: fixed on the base branch, so update this one".to_owned(),
        None => "Not yours: the base branch has it too".to_owned(),
    }
}

fn whose_fix(problem: &Problem) -> String {
    if problem.ruling.standing == Standing::Yours { "**Yours to fix**" } else { "**To fix**" }.to_owned()
}

/// The fullest comment that fits in `limit` bytes; failing that, its first line alone.
pub fn render(briefing: &Briefing, limit: usize) -> String {
    let headline = headline(briefing);
    let mut sheet = Sheet::new("Whose", briefing.runs);
    GROUPS.iter().for_each(|&(standing, group)| sheet.add(group, briefing.with(standing)));
    sheet.add(LET_THROUGH, briefing.let_through.iter().copied());
    let missing = briefing.missing.iter().map(|missing| prose(&missing.message));
    let notes = missing.chain(briefing.notes.iter().map(|note| prose(note)));
    let opening: Vec<_> = [headline.clone()].into_iter().chain(notes).chain(how_to_rerun(briefing)).collect();
    let ending = ending(briefing);
    let frame = |blocks: Vec<String>, left_out: Option<String>| {
        let footer = left_out.map_or_else(|| FOOTER.to_owned(), |sentence| format!("{sentence} {FOR_THE_REST}"));
        let has_body = !briefing.problems.is_empty() || !briefing.let_through.is_empty() || !ending.is_empty();
        let footer = has_body.then(|| format!("<sub>{footer}</sub>"));
        [opening.clone(), blocks, ending.clone(), footer.into_iter().collect()].concat().join("\n\n") + "\n"
    };
    sheet.fitted(limit, frame).unwrap_or_else(|| format!("{headline}\n"))
}

fn headline(briefing: &Briefing) -> String {
    let commit: String = briefing.commit.chars().take(SHORT_COMMIT).collect();
    let commit = escape::link(&escape::code(&commit), briefing.url.as_deref());
    format!("{} **{}** at {commit}", sign(briefing), tally(briefing))
}

fn sign(briefing: &Briefing) -> &'static str {
    match briefing.problems.first() {
        Some(problem) if problem.ruling.standing.is_own() => "❌",
        None if briefing.is_green() => "✅",
        None if !briefing.let_through.is_empty() => "⚠️",
        None if briefing.gaps.is_empty() && briefing.missing.is_empty() && briefing.unexplained == 0 => "⏳",
        _ => "⚠️",
    }
}

/// "1 to fix, 2 not yours, 12 jobs still running".
pub fn tally(briefing: &Briefing) -> String {
    if briefing.is_green() {
        return "All workflows passed".to_owned();
    }
    let count = |standing| briefing.with(standing).count();
    let failed = [
        (count(Standing::Fix), "to fix"),
        (count(Standing::Investigate), "to look into"),
        (count(Standing::Retry), "to retry"),
        (count(Standing::Flaky) + count(Standing::Base) + count(Standing::Drift), "not yours"),
        (briefing.let_through.len(), "let through by the gate"),
    ];
    let mut parts: Vec<_> = failed.iter().filter(|(n, _)| *n > 0).map(|(n, what)| format!("{n} {what}")).collect();
    if parts.is_empty() {
        parts.extend(match briefing.with(Standing::KnockOn).map(|problem| problem.findings.len()).sum() {
            0 => (briefing.unexplained == 0).then(|| "No failures so far".to_owned()),
            stopped => Some(format!("{} cancelled", counted(stopped, "job"))),
        });
    }
    let unread = if briefing.problems.is_empty() { briefing.gaps.len() } else { 0 };
    let open = [
        (jobs_listed_in_part(briefing), "job", "with more problems than are listed"),
        (briefing.unexplained, "workflow", "did not pass"),
        (briefing.pending.jobs, "job", "still running"),
        (briefing.pending.workflows, "workflow", "still to finish"),
        (briefing.pending.awaiting_approval, "workflow", "awaiting a maintainer's approval"),
        (unread, "result", "not read"),
    ];
    parts.extend(open.iter().filter(|(n, ..)| *n > 0).map(|(n, noun, what)| format!("{} {what}", counted(*n, noun))));
    parts.extend(briefing.missing.first().map(|missing| match missing.kind {
        MissingKind::Conflict => "in conflict with the base".to_owned(),
        _ => "not everything has run".to_owned(),
    }));
    parts.join(", ")
}

fn jobs_listed_in_part(briefing: &Briefing) -> usize {
    let failures = briefing.problems.iter().flat_map(|problem| &problem.findings).map(|it| &it.failure);
    failures
        .filter(|failure| failure.completeness.unlisted() > 0)
        .map(|failure| failure.job_index)
        .collect::<HashSet<_>>()
        .len()
}

/// An author with something to fix will push anyway.
fn how_to_rerun(briefing: &Briefing) -> Option<String> {
    let is_all_it_takes =
        briefing.problems.first().is_some_and(|it| matches!(it.ruling.standing, Standing::Retry | Standing::Flaky));
    let is_queued = briefing.runs.iter().any(RunInfo::is_in_merge_queue);
    is_all_it_takes.then(|| if is_queued { HOW_TO_QUEUE } else { HOW_TO_RERUN }.to_owned())
}

/// The folds that follow the problems.
fn ending(briefing: &Briefing) -> Vec<String> {
    let (title, warnings) = annotations::comment_fold(briefing.new_warnings);
    [sheet::knock_ons(briefing.with(Standing::KnockOn)), fold(&title, &warnings), gaps(briefing)]
        .into_iter()
        .flatten()
        .collect()
}

fn gaps(briefing: &Briefing) -> Option<String> {
    let items = briefing.gaps.iter().map(|gap| format!("{}: {}", code(&gap.source), prose(&gap.message)));
    let list = (!briefing.gaps.is_empty()).then(|| sheet::list(items, MAX_GAPS));
    fold(&format!("<b>Not read:</b> {} could not be fetched", counted(briefing.gaps.len(), "item")), list.as_slice())
}
