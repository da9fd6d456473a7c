//! Sums up the items that have one key.

use std::collections::{BTreeMap, HashSet};
use std::hash::Hash;

use jiff::civil::Date;
use sha2::{Digest, Sha256};

use super::item::Item;
use super::{deadline, logged, shape, uses};
use crate::cluster;
use crate::model::job_name::sort_key;
use crate::model::{AnnotationGroup, AnnotationLevel as Level, Coverage, Origin, SourcePlace, WorkflowUse};

const MAX_TITLE_CHARS: usize = 200;
const MAX_MESSAGE_CHARS: usize = 1000;
const FINGERPRINT_BYTES: usize = 6;

/// `items` is not empty.
pub fn of(items: &[Item], today: Date) -> AnnotationGroup {
    let first = &items[0];
    let level = [Level::Failure, Level::Warning].into_iter().find(|level| items.iter().any(|it| it.level == *level));
    let level = level.unwrap_or(Level::Notice);
    let (id, title, advice) = describe(items, level);
    let (places, uses) = (places(items), workflow_uses(items));
    let deadline = deadline::most_pressing(items.iter().flat_map(|item| item.deadlines.iter().copied()), today);
    let jobs = jobs(items);
    AnnotationGroup {
        id,
        level,
        title,
        advice,
        message: shape::clip(&first.annotation.message, MAX_MESSAGE_CHARS),
        harmless: first.known.as_ref().is_some_and(|(known, _)| known.spec.harmless),
        count: items.len(),
        at_least: may_have_more(items),
        names: cluster::fold::names(&jobs.iter().map(String::as_str).collect::<Vec<_>>(), None),
        jobs,
        workflows: sorted(items.iter().filter_map(|item| Some(&item.run.info.as_ref()?.workflow_name))),
        repos: sorted(items.iter().filter_map(|item| item.run.repo.as_ref())),
        subjects: sorted(items.iter().flat_map(|item| &item.subjects)),
        locations: distinct(places.iter().map(|it| &it.location).chain(uses.iter().map(|it| &it.location)).cloned()),
        origin: origin(items.iter().map(|item| item.origin)),
        places,
        uses,
        deadline: deadline.map(|deadline| deadline.date),
        days_left: deadline.map(|deadline| (deadline.date - today).get_days()),
        deadline_is_month: deadline.is_some_and(|deadline| deadline.is_month),
    }
}

/// The id, title and advice. Advice that would fit any warning is left out.
fn describe(items: &[Item], level: Level) -> (String, String, String) {
    let first = &items[0];
    if let Some((known, captured)) = &first.known {
        return (
            known.spec.id.clone(),
            shape::clip(&captured.fill(&known.spec.title), MAX_TITLE_CHARS),
            captured.fill(&known.spec.advice),
        );
    }
    let title = with_rule(&shape::common(items.iter().map(|item| item.diagnostic.text.as_str())), first);
    let advice = if level == Level::Failure { "Run `ci-triage analyze` for the cause." } else { "" }.to_owned();
    match &first.diagnostic.rule {
        Some(rule) => (rule.clone(), title, advice),
        None => (hex::encode(&Sha256::digest(&first.key)[..FINGERPRINT_BYTES]), title, advice),
    }
}

fn with_rule(text: &str, item: &Item) -> String {
    let text = shape::clip(text, MAX_TITLE_CHARS);
    let missing = item.diagnostic.rule.as_ref().filter(|rule| !text.contains(*rule));
    missing.map(|rule| format!("{text} [{rule}]")).unwrap_or(text)
}

/// Jobs of different runs may have one name, and are still different jobs.
fn jobs(items: &[Item]) -> Vec<String> {
    let mut seen = HashSet::new();
    let once = items.iter().filter(|item| seen.insert(std::ptr::from_ref(item.job)));
    let mut names: Vec<String> = once.map(|item| item.job.name.to_string()).collect();
    names.sort_by_cached_key(|name| sort_key(name));
    names
}

fn may_have_more(items: &[Item]) -> bool {
    let mut runs: Vec<_> = items.iter().map(|item| item.run).collect();
    runs.dedup_by(|a, b| std::ptr::eq(*a, *b));
    // The runner's own warnings come once a step or job, so it is a tool's warnings that reach a cap.
    items.iter().any(|item| item.known.is_none() && logged::may_lack(item.job, item.annotation.level))
        || runs.iter().flat_map(|run| &run.jobs).any(|job| job.coverage == Coverage::Unread)
}

fn origin(origins: impl Iterator<Item = Origin>) -> Origin {
    let origins: HashSet<Origin> = origins.collect();
    [Origin::New, Origin::Unknown].into_iter().find(|origin| origins.contains(origin)).unwrap_or(Origin::Base)
}

fn places(items: &[Item]) -> Vec<SourcePlace> {
    let mut alike = BTreeMap::<_, Vec<&Item>>::new();
    for item in items.iter().filter(|item| item.diagnostic.path.is_some()) {
        alike.entry((&item.run.repo, &item.diagnostic.path, item.diagnostic.line)).or_default().push(item);
    }
    let place = |same: Vec<&Item>| {
        let shown = same.iter().find(|item| item.origin == Origin::New).unwrap_or(&same[0]);
        SourcePlace {
            location: shown.diagnostic.location().unwrap_or_default(),
            message: with_rule(shape::first_line(&shown.diagnostic.text), shown),
            origin: origin(same.iter().map(|item| item.origin)),
            changed: shown.changed,
            on_added_line: shown.on_added_line,
        }
    };
    let mut places: Vec<SourcePlace> = alike.into_values().map(place).collect();
    places.sort_by_key(|place| (place.origin != Origin::New, !place.changed));
    places
}

fn workflow_uses(items: &[Item]) -> Vec<WorkflowUse> {
    let (mut searched, mut uses) = (HashSet::new(), Vec::new());
    for item in items.iter().filter(|item| searched.insert((std::ptr::from_ref(item.run), &item.annotation.message))) {
        uses.extend(item.known.iter().flat_map(|(known, captured)| uses::find(item.run, &known.spec, captured)));
    }
    uses.sort_by_cached_key(|found| (found.repo.clone(), sort_key(&found.location)));
    uses.dedup();
    uses
}

fn distinct<T: Clone + Eq + Hash>(values: impl Iterator<Item = T>) -> Vec<T> {
    let mut seen = HashSet::new();
    values.filter(|value| seen.insert(value.clone())).collect()
}

fn sorted(texts: impl Iterator<Item = impl ToString>) -> Vec<String> {
    let mut texts: Vec<String> = distinct(texts.map(|text| text.to_string()));
    texts.sort();
    texts
}
