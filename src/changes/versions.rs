//! The versions that differ between two logs. One that only one log states is no change, since a cache hides lines.

use std::collections::BTreeMap;

use super::normal;
use super::step::system;
use crate::log::Evidence;
use crate::model::{Change, ChangeKind, RUNNER_IMAGE, Version, is_plain_name};
use crate::patterns::Catalogue;

pub fn between(green: &Evidence, red: &Evidence, catalogue: &Catalogue) -> Vec<Change> {
    let mut changes = of_calls(&green.environment, &red.environment);
    for (then, now) in pairs(&green.versions, &red.versions) {
        let rules = || now.iter().rev().chain(&then).filter_map(|it| catalogue.version_rule(&it.rule));
        let pin = rules().find_map(|rule| rule.pin.as_deref());
        changes.extend(match rules().any(|rule| rule.several) {
            true => of_copies(&then, &now, pin, now[0].registry == "node"),
            false => of_latest(&then, &now, pin),
        });
    }
    changes
}

/// The statements on each thing that both sides state.
pub(super) fn pairs<'a>(then: &'a [Version], now: &'a [Version]) -> Vec<(Vec<&'a Version>, Vec<&'a Version>)> {
    let mut all = BTreeMap::<_, (Vec<_>, Vec<_>)>::new();
    let key = |it: &'a Version| (it.kind, &it.registry, normal(&it.name).replace('.', "_"));
    then.iter().for_each(|it| all.entry(key(it)).or_default().0.push(it));
    now.iter().for_each(|it| all.entry(key(it)).or_default().1.push(it));
    all.into_values().filter(|(then, now)| !then.is_empty() && !now.is_empty()).collect()
}

fn lacking<'a>(these: &[&'a Version], others: &[&Version]) -> Vec<&'a str> {
    let mut versions: Vec<&str> = Vec::new();
    for it in these.iter().filter(|it| others.iter().all(|other| other.version != it.version)) {
        versions.retain(|known| *known != it.version);
        versions.push(&it.version);
    }
    versions
}

/// A later install wins. A red job may have stopped before it, so a version that the green one ever had is not new.
fn of_latest(then: &[&Version], now: &[&Version], pin: Option<&str>) -> Option<Change> {
    let after = *lacking(&now[now.len() - 1..], then).last()?;
    Some(change(now, &[&then.last()?.version], &[after], pin))
}

/// For what can be installed in several versions at once. Unless the lists are `whole`, one must have replaced another.
pub(super) fn of_copies(then: &[&Version], now: &[&Version], pin: Option<&str>, whole: bool) -> Option<Change> {
    match (lacking(then, now), lacking(now, then)) {
        (gone, new) if !gone.is_empty() && !new.is_empty() => Some(change(now, &gone, &new, pin)),
        (gone, new) if whole && gone != new => Some(change(now, &lacking(then, &[]), &lacking(now, &[]), None)),
        _ => None,
    }
}

fn change(now: &[&Version], before: &[&str], after: &[&str], pin: Option<&str>) -> Change {
    let Version { kind, registry, name, .. } = now[0].clone();
    let (before, after) = (before.join(", "), after.join(", "));
    let pin = pin.and_then(|pin| filled(pin, &name, &before, &after));
    let needed_by = now.iter().flat_map(|it| it.needed_by.clone()).collect();
    Change { kind, registry, name, before, after, pin, needed_by }
}

fn filled(pin: &str, name: &str, before: &str, after: &str) -> Option<String> {
    let is_plain = [name, before, after].into_iter().all(is_plain_name);
    is_plain.then(|| pin.replace("{name}", name).replace("{version}", before).replace("{after}", after))
}

/// The runner's image, and the actions and workflows that resolve to other commits or are called at other refs.
pub fn of_calls(then: &BTreeMap<String, String>, now: &BTreeMap<String, String>) -> Vec<Change> {
    let of_entry = |(call, after): (&String, &String)| {
        if call == RUNNER_IMAGE {
            let before = then.get(call).filter(|before| *before != after)?;
            let label = Some(system(before)).filter(|&it| it != system(after) && is_plain_name(it));
            let (pin, before, after) = (label.map(|it| format!("runs-on: {it}")), before.clone(), after.clone());
            return Some(Change {
                kind: ChangeKind::Image,
                name: call.clone(),
                before,
                after,
                pin,
                ..Change::default()
            });
        }
        let (action, reference) = call.split_once('@')?;
        let (name, before, after) = match then.get(call) {
            Some(before) => (call.as_str(), Some(before).filter(|it| *it != after)?.as_str(), after.as_str()),
            None => {
                let mut gone = then.iter().filter(|(call, commit)| !now.contains_key(*call) && *commit != after);
                (action, gone.find_map(|(call, _)| call.strip_prefix(action)?.strip_prefix('@'))?, reference)
            }
        };
        let pin = filled("uses: {name}@{version}", action, before, after);
        let [name, before, after] = [name, before, after].map(str::to_owned);
        Some(Change { kind: ChangeKind::Action, name, before, after, pin, ..Change::default() })
    };
    now.iter().filter_map(of_entry).collect()
}
