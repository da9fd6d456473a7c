//! What every format says of a group of annotations, as plain text that is not yet escaped.

use crate::annotations::summary;
use crate::model::{
    AnnotationGroup, AnnotationLevel as Level, AnnotationReport, Origin, SourcePlace, WorkflowUse, counted, listed,
};

pub const DIGEST_TITLE: &str = "Will break soon";
pub const DIGEST_COLUMNS: [&str; 3] = ["What", "When", "Where"];
const MAX_IN_DIGEST: usize = 10;
const MAX_NAMES: usize = 3;
const MAX_SUBJECTS: usize = 8;

/// The one word that says why a group stands where it does.
pub fn tag(group: &AnnotationGroup) -> &'static str {
    match (group.days_left, group.level) {
        (Some(..0), _) => "OVERDUE",
        (Some(_), _) => "DUE",
        (None, Level::Failure) => "ERROR",
        (None, Level::Warning) => "WARNING",
        (None, Level::Notice) => "NOTICE",
    }
}

/// `Due 2027-04-17, in 112 days · new · 2 places · 10 jobs: build ({0…9})`.
pub fn facts(group: &AnnotationGroup, show: impl Fn(&str) -> String) -> String {
    let at_least = if group.at_least { "at least " } else { "" };
    let size = match group.places.len() {
        0 if group.count == group.jobs.len() => None,
        0 => Some(counted(group.count, "time")),
        places => Some(counted(places, "place")),
    };
    let jobs = counted(group.jobs.len(), "job");
    let extent = size.map_or_else(|| format!("in {at_least}{jobs}"), |size| format!("{at_least}{size} in {jobs}"));
    let extent = format!("{extent}: {}", listed(group.names.iter().map(|it| show(it)), MAX_NAMES));
    [summary::due(group), origin(group), Some(extent)].into_iter().flatten().collect::<Vec<_>>().join(" · ")
}

fn origin(group: &AnnotationGroup) -> Option<String> {
    let new = group.places.iter().filter(|place| place.origin == Origin::New).count();
    match group.origin {
        Origin::New if new > 0 && new < group.places.len() => Some(format!("{new} new")),
        Origin::New => Some("new".to_owned()),
        Origin::Base => Some("also on the base branch".to_owned()),
        Origin::Unknown | Origin::Flaky | Origin::Drift => None,
    }
}

/// The subjects that neither the title nor a workflow line names.
pub fn subjects(group: &AnnotationGroup, show: impl Fn(&str) -> String) -> Option<String> {
    let name = |subject: &str| subject.split('@').next().unwrap_or(subject).to_owned();
    let is_shown = |subject: &&String| {
        group.title.contains(*subject) || group.uses.iter().any(|found| found.text.starts_with(&name(subject)))
    };
    let rest: Vec<&String> = group.subjects.iter().filter(|subject| !is_shown(subject)).collect();
    (!rest.is_empty()).then(|| listed(rest.iter().map(|it| show(it)), MAX_SUBJECTS))
}

/// Each action or label once, with the lines that use it: `ci.yml:9, 21: change a@v4 to a@v5`.
pub fn uses(group: &AnnotationGroup, show: impl Fn(&str) -> String) -> Vec<String> {
    let mut alike: Vec<Vec<&WorkflowUse>> = Vec::new();
    for found in &group.uses {
        match alike.iter_mut().find(|same| same[0].text == found.text) {
            Some(same) => same.push(found),
            None => alike.push(vec![found]),
        }
    }
    let location = |found: &&WorkflowUse| match &found.repo {
        Some(repo) if group.repos.len() > 1 => format!("{repo}/{}", found.location),
        _ => found.location.clone(),
    };
    let line = |same: Vec<&WorkflowUse>| {
        let locations = listed(same.iter().map(|it| show(&location(it))), MAX_NAMES);
        match &same[0].replacement {
            Some(replacement) => format!("{locations}: change {} to {}", show(&same[0].text), show(replacement)),
            None => format!("{locations}: {}", show(&same[0].text)),
        }
    };
    alike.into_iter().map(line).collect()
}

/// The first places, under what sets them apart.
pub fn places(group: &AnnotationGroup, limit: usize, show: impl Fn(&str) -> String) -> Vec<String> {
    let is_mixed = group.places.iter().any(|place| place.origin != Origin::New);
    let label = |place: &SourcePlace| match (place.origin == Origin::New, place.changed) {
        (true, true) => "New, in changed files:",
        (true, false) if is_mixed || group.places[0].changed => "New, in other files:",
        (false, true) => "In changed files:",
        (false, false) if group.places[0].changed || group.origin == Origin::New => "Elsewhere:",
        _ => "At",
    };
    let line = |same: &[SourcePlace]| {
        let locations: Vec<&String> = same.iter().map(|place| &place.location).collect();
        format!("{} {}", label(&same[0]), listed(locations.iter().map(|it| show(it)), limit))
    };
    group.places.chunk_by(|a, b| label(a) == label(b)).map(line).collect()
}

/// The groups that get no more than a line: the harmless ones, and the silenced ones.
pub fn folded(report: &AnnotationReport) -> Vec<(&'static str, String)> {
    let harmless = report.groups.iter().filter(|group| group.harmless);
    let harmless: Vec<_> = harmless.map(|group| format!("{} ({})", group.title, group.count)).collect();
    let silenced = report.silenced.iter().map(|group| format!("{} ({}): {}", group.id, group.count, group.reason));
    let lines = [("Harmless: ", harmless.join("; ")), ("Silenced: ", silenced.collect::<Vec<_>>().join("; "))];
    lines.into_iter().filter(|(_, text)| !text.is_empty()).collect()
}

/// The rows of the digest's table of deadlines.
pub fn digest_rows(groups: &[AnnotationGroup], names_repos: bool) -> Vec<[String; 3]> {
    let row = |group: &AnnotationGroup| {
        let unnamed: Vec<_> = group.subjects.iter().filter(|subject| !group.title.contains(*subject)).collect();
        let what = match listed(&unnamed, MAX_NAMES) {
            subjects if subjects.is_empty() => group.title.clone(),
            subjects => format!("{}: {subjects}", group.title),
        };
        let [workflows, repos] = [&group.workflows, &group.repos].map(|names| listed(names, MAX_NAMES));
        let place = if names_repos { format!("{workflows} in {repos}") } else { workflows };
        let date = group.deadline.map(|date| date.strftime(if group.deadline_is_month { "%Y-%m" } else { "%Y-%m-%d" }));
        let when = match group.days_left.unwrap_or_default() {
            ..0 => "overdue".to_owned(),
            0 => "today".to_owned(),
            days => counted(days.unsigned_abs() as usize, "day"),
        };
        [what, date.map(|date| format!("{date} ({when})")).unwrap_or_default(), place]
    };
    let rest = groups.len().saturating_sub(MAX_IN_DIGEST);
    let rest = (rest > 0).then(|| [format!("and {rest} more"), String::new(), String::new()]);
    groups.iter().take(MAX_IN_DIGEST).map(row).chain(rest).collect()
}
