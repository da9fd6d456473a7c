//! Makes one list of a step's blocks: each failed test or diagnostic once, checked against the tool's own count.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::item::Item;
use super::packages::Packages;
use super::spec::EntryRole;
use crate::log::{Block, Step};
use crate::model::ProblemKind;
use crate::patterns::Catalogue;

/// The captures that tell apart two tests of one name.
const HOME_FIELDS: [&str; 3] = ["file", "package", "declared"];

#[derive(Default)]
pub struct Listing<'a> {
    /// In the order of the log.
    pub failures: Vec<Item<'a>>,
    /// The warnings of tools that reported no error, and counted no failure.
    pub warnings: Vec<Item<'a>>,
    /// Tests that failed, and passed when they were run again.
    pub recovered: Vec<Item<'a>>,
    /// The commands that wrappers showed as they ran them.
    pub echoes: Vec<Item<'a>>,
    /// How many more failures the tools counted than are listed.
    pub unlisted: u64,
    /// The first and last line of the last count that a tool gave. Any after the first may be what its tests printed.
    pub last_count: Option<(u64, u64)>,
    pub packages: Packages,
}

pub fn read<'a>(step: &'a Step, catalogue: &'a Catalogue) -> Listing<'a> {
    let mut items: Vec<Item> = step.blocks.iter().filter_map(|block| Item::read(block, catalogue)).collect();
    let notes: Vec<Item> = items.extract_if(.., |item| !item.role.is_report()).collect();
    lend_captures(&mut items, &notes);
    settle_fallbacks(&mut items);
    let packages = Packages::of(step, &banners(&notes, &items), catalogue);
    items.iter_mut().for_each(|item| item.settle_in(packages.of_item(item, &notes, catalogue), catalogue));
    let all = items.clone();

    drop_nested(&mut items);
    let unlisted = unlisted(step, &all, &items, &notes);
    let passes: Vec<Item> = items.extract_if(.., |item| item.role == EntryRole::Recovered).collect();
    share_reports(&mut items);
    let mut items = merged(items);
    part_names_from_messages(&mut items);
    join_reruns(&mut items);
    join_nameless(&mut items);
    drop_parents(&mut items);
    drop_repeats(&mut items);
    let clears = |pass: &Item, item: &Item| {
        is_same_test(item, pass) && item.blocks.iter().all(|failure| failure.number() < pass.blocks[0].number())
    };
    let mut recovered: Vec<Item> = items.extract_if(.., |item| passes.iter().any(|pass| clears(pass, item))).collect();
    for pass in passes {
        match recovered.iter_mut().find(|item| is_same_test(item, &pass)) {
            Some(item) => item.absorb(pass),
            // An entry that waits for a failure also meets the tests that never failed.
            None if pass.layout.entries[pass.blocks[0].entry].after.is_none() => recovered.push(pass),
            None => {}
        }
    }
    let errors = items.iter().filter(|item| item.role == EntryRole::Failure);
    let has_errors: HashSet<&str> = errors.map(|item| &*item.layout.id).collect();
    items.retain(|item| {
        item.role == EntryRole::Failure || item.role == EntryRole::Warning && !has_errors.contains(&*item.layout.id)
    });
    let is_counted =
        |item: &Item| notes.iter().any(|note| note.role == EntryRole::Count && note.layout.id == item.layout.id);
    let failures = items.extract_if(.., |item| item.role == EntryRole::Failure || is_counted(item)).collect();
    let counts = notes.iter().filter(|note| note.role == EntryRole::Count);
    let last_count = counts.filter_map(|count| count.blocks[0].span()).max();
    let echoes = notes.into_iter().filter(|note| note.role == EntryRole::Echo).collect();
    Listing { failures, warnings: items, recovered, echoes, unlisted, last_count, packages }
}

/// The notes that tell of packages, less those that a failed test printed.
fn banners<'n, 'a>(notes: &'n [Item<'a>], items: &[Item]) -> Vec<&'n Item<'a>> {
    let tests: Vec<&Item> = items.iter().filter(|it| it.layout.kind == ProblemKind::Test && !it.layout.wraps).collect();
    let is_printed = |number| {
        tests.iter().any(|test| test.has_line(number) && test.blocks[0].span().is_some_and(|(_, last)| number < last))
    };
    notes.iter().filter(|note| note.role.tells_package() && !is_printed(note.line.number)).collect()
}

fn lend_captures(items: &mut [Item], notes: &[Item]) {
    let with_role = |role| notes.iter().filter(|note| note.role == role).collect::<Vec<_>>();
    let (headers, footers) = (with_role(EntryRole::Header), with_role(EntryRole::Footer));
    for item in items {
        let header = headers.iter().rfind(|it| it.layout.id == item.layout.id && it.line.number < item.line.number);
        let footer = footers.iter().find(|it| it.layout.id == item.layout.id && it.line.number > item.line.number);
        item.footer = footer.map(|it| it.fields.clone()).unwrap_or_default();
        for (name, value) in footer.into_iter().chain(header).flat_map(|it| &it.fields) {
            item.fields.entry(name.clone()).or_insert_with(|| value.clone());
        }
    }
}

fn settle_fallbacks(items: &mut Vec<Item>) {
    let failures = items.iter().filter(|item| item.role == EntryRole::Failure);
    let has_failures: HashSet<&str> = failures.map(|item| &*item.layout.id).collect();
    items.retain(|item| item.role != EntryRole::Fallback || !has_failures.contains(&*item.layout.id));
    items.iter_mut().filter(|item| item.role == EntryRole::Fallback).for_each(|item| item.role = EntryRole::Failure);
}

/// Spares reading the blocks of a step that passed.
pub fn may_have_recovered(step: &Step, catalogue: &Catalogue) -> bool {
    let role = |block: &Block| Some(catalogue.layout(&block.layout)?.entries.get(block.entry)?.role);
    step.blocks.iter().any(|block| role(block) == Some(EntryRole::Recovered))
}

/// A tool that ran twice counts a test twice, so its counts are compared with the blocks before they are merged.
/// `listed` are those of `items` that no other layout has taken.
fn unlisted(step: &Step, items: &[Item], listed: &[Item], notes: &[Item]) -> u64 {
    let mut counted = BTreeMap::<&str, u64>::new();
    for note in notes {
        let numbers = note.fields.get("count").into_iter().flat_map(|text| text.split(' '));
        let sum = numbers.filter_map(|number| number.parse::<u32>().ok()).map(u64::from).sum::<u64>();
        *counted.entry(&note.layout.id).or_default() += sum;
    }
    for unkept in &step.unkept {
        counted.entry(&unkept.layout).or_default();
    }
    let missing = |(id, count): (&str, u64)| {
        let own: Vec<Item> =
            items.iter().filter(|item| item.layout.id == id && item.role != EntryRole::Detail).cloned().collect();
        let mut by_entry = HashMap::<usize, usize>::new();
        own.iter().for_each(|item| *by_entry.entry(item.blocks[0].entry).or_default() += 1);
        let failures = listed.iter().filter(|item| item.layout.id == id && item.role == EntryRole::Failure);
        let failing: HashSet<usize> = failures.map(|item| item.blocks[0].entry).collect();
        let found = by_entry.into_values().max().unwrap_or(0).max(merged(own).len());
        // Several tools word their counts alike, so a count alone does not show that this one ran.
        let short = if found == 0 { 0 } else { count.saturating_sub(found as u64) };
        let unkept = step.unkept.iter().filter(|unkept| unkept.layout == id && failing.contains(&unkept.entry));
        // Several entries may each name the same test.
        unkept.map(|unkept| unkept.count).fold(short, u64::max)
    };
    counted.into_iter().map(missing).sum()
}

/// Where two layouts read the same lines, keeps the one that knows best. What a failed test prints is its own.
fn drop_nested(items: &mut Vec<Item>) {
    let span = |item: &Item| item.blocks[0].span();
    let inside = |inner: &Item, outer: &Item| {
        inner.layout.id != outer.layout.id
            && outer.blocks[0].has_line(inner.blocks[0].number())
            && span(inner) != span(outer)
    };
    let gives_way = |(at, item): (usize, &Item)| {
        let outranks = |(place, other): (usize, &Item)| {
            if item.layout.id == other.layout.id || other.role == EntryRole::Recovered {
                return false;
            }
            if item.blocks[0].number() == other.blocks[0].number() {
                let rank =
                    |item: &Item| (item.layout.general, item.role != EntryRole::Failure, item.location.is_none());
                return (rank(other), place) < (rank(item), at);
            }
            let is_test = other.layout.kind == ProblemKind::Test;
            if item.layout.wraps {
                return is_test && other.role == EntryRole::Failure && inside(other, item);
            }
            (item.layout.general || is_test && !other.layout.wraps) && inside(item, other)
        };
        items.iter().enumerate().any(outranks)
    };
    let dropped: Vec<bool> = items.iter().enumerate().map(gives_way).collect();
    // A program whose own report was read is not listed again by the runner's summary.
    let names = items.iter().zip(&dropped).filter(|(item, dropped)| **dropped && item.layout.wraps);
    let replaced: HashSet<_> = names.map(|(item, _)| (item.layout.id.clone(), item.test.clone())).collect();
    let mut dropped = dropped.into_iter();
    items.retain(|item| {
        dropped.next() == Some(false) && !replaced.contains(&(item.layout.id.clone(), item.test.clone()))
    });
}

/// Runners name a test as it fails, over its report and in their summary, each time in another form.
fn merged(items: Vec<Item>) -> Vec<Item> {
    let mut merged: Vec<Item> = Vec::new();
    let mut by_ending = HashMap::<String, Vec<usize>>::new();
    for item in items {
        let ending = item.test.as_ref().map_or(&*item.message, |test| test.words().next().unwrap_or(test));
        let alike = by_ending.entry(ending.to_owned()).or_default();
        let from = |item: &Item<'_>, block: &Block| {
            item.blocks.iter().any(|it| (&it.layout, it.entry) == (&block.layout, block.entry))
        };
        // Two runners in one step may each have a test of this name.
        let is_of_other_runner = |known: &Item| {
            let files = known.location.as_ref().zip(item.location.as_ref());
            known.layout.id != item.layout.id && files.is_some_and(|(a, b)| !a.path.may_be(&b.path))
        };
        let is_new_part =
            |known: &Item| !from(known, item.blocks[0]) && is_same_test(known, &item) && !is_of_other_runner(known);
        let is_copy = |known: &Item| {
            let is_same_place = known.location == item.location || known.location.is_none() || item.location.is_none();
            let agree = |field| known.fields.get(field).zip(item.fields.get(field)).is_none_or(|(a, b)| a == b);
            let is_same_column = known.fields.get("column") == item.fields.get("column");
            known.test == item.test
                && if item.test.is_some() {
                    HOME_FIELDS.into_iter().all(agree) && (is_same_place || item.fields.contains_key("file"))
                } else {
                    is_same_place && is_same_column
                }
        };
        let find = |fits: &dyn Fn(&Item) -> bool| {
            alike.iter().copied().find(|&at| fits(&merged[at]) && merged[at].may_share_package(&item))
        };
        let found = find(&|known| known.test == item.test && is_new_part(known))
            .or_else(|| find(&is_new_part))
            .or_else(|| find(&is_copy));
        match found {
            Some(at) => merged[at].absorb(item),
            None => {
                alike.push(merged.len());
                merged.push(item);
            }
        }
    }
    merged
}

/// AVA lists a test with its message right after its name. Only the report's heading shows where the name ends.
fn part_names_from_messages(items: &mut [Item]) {
    for at in 0..items.len() {
        let listed = &items[at];
        let Some(name) =
            listed.test.as_ref().filter(|_| listed.role == EntryRole::Failure && listed.message.is_empty())
        else {
            continue;
        };
        let opens_name = |report: &&Item| {
            let rest = report.test.as_ref().and_then(|test| name.strip_prefix(&**test)?.strip_prefix(' '));
            (report.role, &report.layout.id) == (EntryRole::Detail, &listed.layout.id)
                && rest.is_some_and(|rest| report.message.starts_with(rest))
        };
        if let Some(mut report) = items.iter().find(opens_name).cloned() {
            report.absorb(Item { test: None, ..listed.clone() });
            items[at] = report;
        }
    }
}

/// A runner that ran twice reports a test twice, which shows only once each report has its full name.
fn join_reruns(items: &mut Vec<Item>) {
    let mut first = HashMap::new();
    for item in std::mem::take(items) {
        let home = HOME_FIELDS.map(|field| item.fields.get(field).cloned());
        let key = item.test.clone().map(|test| {
            (
                test,
                item.message.clone(),
                item.location.clone(),
                home,
                item.source.cwd.path.clone(),
                item.source.name.clone(),
                item.source.project.clone(),
                item.source.run,
                item.footer.clone(),
            )
        });
        match key.map(|key| *first.entry(key).or_insert(items.len())).and_then(|at| items.get_mut(at)) {
            Some(known) => known.absorb(item),
            None => items.push(item),
        }
    }
}

/// A runner may list several tests over the one error that they share.
fn share_reports(items: &mut [Item]) {
    for index in (1..items.len()).rev() {
        let (before, after) = items.split_at_mut(index);
        let (bare, full) = (&mut before[index - 1], &after[0]);
        let (own, next) = (bare.blocks[0], full.blocks[full.blocks.len() - 1]);
        let is_stacked = own.lines.len() == 1
            && own.number() + 1 == next.number()
            && (&own.layout, own.entry) == (&next.layout, next.entry);
        if is_stacked && bare.layout.entries[own.entry].shares_report {
            (bare.message, bare.location, bare.line) = (full.message.clone(), full.location.clone(), full.line);
            bare.blocks.insert(0, full.blocks[0]);
        }
    }
}

/// A detail that names no test belongs to the first one without a place whose message it completes. If it has no place
/// either, it belongs to the report that it follows.
fn join_nameless(items: &mut Vec<Item>) {
    let is_nameless = |item: &mut Item| item.role == EntryRole::Detail && item.test.is_none();
    for detail in items.extract_if(.., is_nameless).collect::<Vec<_>>() {
        if detail.location.is_none() {
            let last_before =
                |item: &Item| item.blocks.iter().map(|it| it.number()).filter(|&at| at < detail.line.number).max();
            let earlier =
                items.iter_mut().filter(|item| item.layout.id == detail.layout.id && last_before(item).is_some());
            earlier
                .max_by_key(|item| last_before(item))
                .into_iter()
                .for_each(|item| item.blocks.extend(&detail.blocks));
            continue;
        }
        let fits = |item: &&mut Item| {
            let said = item.message.trim_end_matches("...");
            item.layout.id == detail.layout.id
                && item.location.is_none()
                && (detail.message.contains(said) || said.contains(&detail.message))
        };
        if let Some(item) = items.iter_mut().find(fits) {
            item.absorb(detail);
        }
    }
}

/// A tool may follow its own report with an annotation for each failure.
fn drop_repeats(items: &mut Vec<Item>) {
    const SHORTEST: usize = 12;
    let own = items.iter().filter(|item| !item.layout.general && item.role == EntryRole::Failure);
    let known: Vec<_> = own.map(|item| (item.location.clone(), item.message.clone())).collect();
    let repeats = |item: &Item, (place, message): &(Option<_>, String)| {
        place.is_some() && *place == item.location
            || item.message == *message
            || message.len() >= SHORTEST && item.message.contains(message)
    };
    items.retain(|item| !item.layout.general || !known.iter().any(|other| repeats(item, other)));
}

fn is_same_test(one: &Item, other: &Item) -> bool {
    one.test.as_ref().zip(other.test.as_ref()).is_some_and(|(one, other)| one.may_be(other))
        && one.may_share_package(other)
}

/// A test with a failed subtest is reported as failed too. It may be given what its last subtest had to say.
fn drop_parents(items: &mut Vec<Item>) {
    let mut parents = HashSet::new();
    for child in (0..items.len()).rev() {
        let (Some(name), Some(separator)) = (items[child].test.clone(), items[child].layout.subtests.as_deref()) else {
            continue;
        };
        for parent in name.match_indices(separator).map(|(at, _)| &name[..at]) {
            let speaks_for_child = |item: &Item| item.test.as_deref() == Some(parent) && !item.message.is_empty();
            if let Some(at) = items.iter().position(speaks_for_child).filter(|_| items[child].message.is_empty()) {
                let said = Item { test: None, ..items[at].clone() };
                items[at].message.clear();
                items[child].absorb(said);
            }
            parents.insert(parent.to_owned());
        }
    }
    items.retain(|item| !item.message.is_empty() || !item.test.as_ref().is_some_and(|test| parents.contains(&**test)));
}
