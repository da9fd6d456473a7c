//! Tells a pull request's new annotations from those that its base has too.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use super::item::Item;
use crate::model::{AnnotatedJob, AnnotatedRun, ChangedFile, Conclusion, Coverage, Origin};

/// The group, the message and the file: all that stays the same when a line moves.
type Spot<'a> = (&'a str, &'a str, &'a str);

/// Sets the origin of each of a run's items, and how the pull request touches its place.
pub fn trace(items: &mut [Item], base_items: &[Item], run: &AnnotatedRun) {
    let change_of =
        |item: &Item| run.changes.iter().flatten().find(|it| Some(&*it.path) == item.diagnostic.path.as_deref());
    for item in items.iter_mut() {
        let Some(change) = change_of(item) else { continue };
        item.changed = true;
        item.on_added_line = item.diagnostic.line.is_some_and(|line| line_on_base(change, line).is_none());
    }
    let Some(base_jobs) = &run.base else { return };
    let on_base = Base::of(base_items);
    let mut spots = BTreeMap::<Spot, Vec<usize>>::new();
    let mut inherited = vec![false; items.len()];
    for (index, item) in items.iter().enumerate() {
        match &item.diagnostic.path {
            Some(path) => {
                let old_path = change_of(item).and_then(|change| change.previous_path.as_deref()).unwrap_or(path);
                spots.entry((&item.key, &item.identity, old_path)).or_default().push(index);
            }
            None => inherited[index] = on_base.has_placeless(item),
        }
    }
    for (spot, members) in spots {
        let lines = members.iter().map(|&index| items[index].diagnostic.line).collect();
        let old_lines = on_base.inherited_lines(spot, lines, change_of(&items[members[0]]));
        members.iter().for_each(|&index| inherited[index] = old_lines.contains(&items[index].diagnostic.line));
    }
    for (item, is_inherited) in items.iter_mut().zip(inherited) {
        item.origin = match is_inherited {
            true => Origin::Base,
            false if would_show(base_jobs, &item.job.name) => Origin::New,
            false => Origin::Unknown,
        };
    }
}

/// Whether the base would have shown this job's annotation, had it been there. A job that failed may have stopped early.
fn would_show(base: &[AnnotatedJob], job: &str) -> bool {
    let is_whole = |job: &AnnotatedJob| job.coverage == Coverage::Whole;
    match base.iter().find(|other| other.name == job) {
        Some(same) => is_whole(same) && same.conclusion == Conclusion::Success,
        None => !base.is_empty() && base.iter().all(|job| is_whole(job) && !job.conclusion.is_red()),
    }
}

#[derive(Default)]
struct Base<'a> {
    lines: BTreeMap<Spot<'a>, BTreeSet<Option<u64>>>,
    groups: HashSet<&'a str>,
    messages: HashSet<(&'a str, &'a str)>,
    /// Read from a log, which often leaves out the place.
    placeless: HashSet<(&'a str, &'a str)>,
    subjects: HashSet<(&'a str, &'a str)>,
}

impl<'a> Base<'a> {
    fn of(items: &'a [Item]) -> Self {
        let mut base = Self::default();
        for item in items {
            let (key, identity) = (item.key.as_str(), item.identity.as_str());
            base.groups.insert(key);
            base.messages.insert((key, identity));
            base.subjects.extend(item.subjects.iter().map(|subject| (key, without_version(subject))));
            match &item.diagnostic.path {
                Some(path) => base.lines.entry((key, identity, path)).or_default().insert(item.diagnostic.line),
                None => base.placeless.insert((key, identity)),
            };
        }
        base
    }

    fn has_placeless(&self, item: &Item) -> bool {
        let key = item.key.as_str();
        if item.diagnostic.rule.is_some() {
            return self.messages.contains(&(key, &item.identity));
        }
        self.groups.contains(key) && item.subjects.iter().all(|it| self.subjects.contains(&(key, without_version(it))))
    }

    /// As many of `lines` as the base has at this spot. Those that the diff traces to one of the base's come first,
    /// and added lines last.
    fn inherited_lines(
        &self,
        spot: Spot,
        lines: BTreeSet<Option<u64>>,
        change: Option<&ChangedFile>,
    ) -> BTreeSet<Option<u64>> {
        if self.placeless.contains(&(spot.0, spot.1)) {
            return lines;
        }
        let Some(old) = self.lines.get(&spot) else { return BTreeSet::new() };
        let mut lines: Vec<_> = lines.into_iter().collect();
        lines.sort_by_cached_key(|line| {
            let traced = line.and_then(|line| change.map_or(Some(line), |change| line_on_base(change, line)));
            (!old.contains(&traced), traced.is_none())
        });
        lines.into_iter().take(old.len()).collect()
    }
}

fn without_version(subject: &str) -> &str {
    subject.split('@').next().unwrap_or(subject)
}

/// Where a line of the changed file was before; `None` if the change adds it.
fn line_on_base(change: &ChangedFile, line: u64) -> Option<u64> {
    let (mut old, mut new) = (1_u64, 1_u64);
    for text in change.patch.iter().flat_map(|patch| patch.lines()) {
        if let Some(starts) = hunk_starts(text) {
            if line < starts.1 {
                break;
            }
            (old, new) = starts;
            continue;
        }
        let (in_old, in_new) = (!text.starts_with(['+', '\\']), !text.starts_with(['-', '\\']));
        if in_new && new == line {
            return in_old.then_some(old);
        }
        (old, new) = (old.saturating_add(in_old.into()), new.saturating_add(in_new.into()));
    }
    Some(line.saturating_add(old).saturating_sub(new))
}

/// The first old and new line of `@@ -3,2 +3,4 @@`. An empty side names the line before it.
fn hunk_starts(text: &str) -> Option<(u64, u64)> {
    let mut sides = text.strip_prefix("@@ ")?.split(' ').map(|side| {
        let (start, length) = side.get(1..)?.split_once(',').unwrap_or((side.get(1..)?, "1"));
        start.parse::<u64>().ok()?.checked_add((length == "0").into())
    });
    Some((sides.next()??, sides.next()??))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_are_traced_through_a_diff() {
        let patch = "@@ -2,2 +2,4 @@ fn a\n kept\n+one\n+two\n kept\n@@ -20,2 +21,0 @@\n-gone\n-gone";
        let change = ChangedFile { patch: Some(patch.into()), ..ChangedFile::default() };
        let traced = [1, 2, 3, 4, 5, 10, 22].map(|line| line_on_base(&change, line));
        assert_eq!(traced, [Some(1), Some(2), None, None, Some(3), Some(8), Some(22)]);
    }
}
