//! Pairs concerns with the issues that there are, and says what to do with each.

use std::collections::{BTreeMap, HashMap};

use super::{Memo, Own};
use crate::model::{Concern, Fingerprint, IssueKind, IssueState, Recovery};

const MOST_CREATED: usize = 10;
/// More causes or flaky tests than this that began together are one issue.
const MOST_APART: usize = 3;

pub struct Step<'a> {
    pub own: Option<&'a Own>,
    /// What the issue is about now. The first heads it.
    pub concerns: Vec<&'a Concern>,
    pub act: Act,
}

pub enum Act {
    Create,
    /// Brings the body up to date, if it is not.
    Refresh,
    Reopen,
    Close(Recovery),
    CloseAsDuplicateOf(u64),
    /// The issue is right as it is, for this reason.
    Keep(&'static str),
    /// It would be written, but for this.
    Skip(&'static str),
    /// There is no issue, and no call for one yet.
    Wait,
}

/// `issues` are ours of the branch, oldest first. `recovery` looks for proof that an issue's cause is gone.
pub fn plan<'a>(
    concerns: &'a [Concern],
    issues: &'a [Own],
    recovery: impl Fn(&Memo) -> Option<Recovery>,
) -> Vec<Step<'a>> {
    let mut homes = HashMap::<&Fingerprint, &Own>::new();
    let mut by_claim: Vec<&Own> = issues.iter().filter(|own| claim(own).is_some()).collect();
    by_claim.sort_by_key(|own| claim(own));
    for own in by_claim {
        own.memo.keys.iter().for_each(|key| _ = homes.entry(key).or_insert(own));
    }
    let home_of = |it: &Concern| it.keys.iter().filter_map(|key| homes.get(key).copied()).min_by_key(|own| claim(own));

    let (due, held): (Vec<&Concern>, Vec<&Concern>) = concerns.iter().partition(|it| it.hold.is_none());
    let (mut placed, mut new) = (BTreeMap::<u64, Vec<&Concern>>::new(), Vec::new());
    for group in groups(&due) {
        // What is new must not vanish into an issue that was about an earlier failure, unless that is to be reopened.
        let is_closed = |own: &Own| own.issue.state == IssueState::Completed;
        let is_kin = |own: &&Own| is_closed(own) || own.memo.start == group[0].start;
        let kin = group.iter().filter_map(|it| home_of(it)).filter(is_kin).min_by_key(|own| claim(own));
        let kin = kin.or_else(|| issues.iter().find(|own| is_reworded(own, group[0])));
        let mut homeless = Vec::new();
        for concern in group {
            match home_of(concern).filter(|own| !is_closed(own)).or(kin) {
                Some(own) => placed.entry(own.issue.number).or_default().push(concern),
                None => homeless.push(concern),
            }
        }
        new.extend((!homeless.is_empty()).then_some(homeless));
    }
    let mut waiting = Vec::new();
    for concern in held {
        match home_of(concern).filter(|own| own.is_open()) {
            Some(own) => placed.entry(own.issue.number).or_default().push(concern),
            None => waiting.push(concern),
        }
    }

    let waiting = gather(waiting.into_iter(), |it| (&it.start, &it.jobs, it.hold));
    let waiting = waiting.into_iter().map(|concerns| Step { own: None, concerns, act: Act::Wait });
    let create = |(count, concerns)| {
        let act = if count < MOST_CREATED { Act::Create } else { Act::Skip("A pass opens at most ten issues.") };
        Step { own: None, concerns, act }
    };
    let tend = |own: &'a Own| {
        let concerns = placed.remove(&own.issue.number).unwrap_or_default();
        let act = if concerns.is_empty() { when_absent(own, &homes, &recovery)? } else { when_present(own, &concerns) };
        Some(Step { own: Some(own), concerns, act })
    };
    issues.iter().filter_map(tend).chain(new.into_iter().enumerate().map(create)).chain(waiting).collect()
}

/// Of several issues for one cause, the lowest counts. A locked one cannot be told of a return, so a new one is opened.
fn claim(own: &Own) -> Option<(u8, i128)> {
    let number = i128::from(own.issue.number);
    match own.issue.state {
        IssueState::Open => Some((0, number)),
        IssueState::NotPlanned => Some((1, -number)),
        IssueState::Completed => (!own.issue.is_locked).then_some((2, -number)),
        IssueState::Duplicate => Some((3, -number)),
    }
}

/// Problems that the same jobs have had since the same commit are one cause.
fn groups<'a>(concerns: &[&'a Concern]) -> Vec<Vec<&'a Concern>> {
    let causes = gather(concerns.iter().copied(), |it| {
        (it.kind, &it.start, &it.jobs, (it.kind == IssueKind::Flake).then(|| &it.keys[0]))
    });
    let by_start = gather(causes.into_iter(), |cause| (cause[0].kind, &cause[0].start));
    by_start.into_iter().flat_map(|all| if all.len() > MOST_APART { vec![all.concat()] } else { all }).collect()
}

/// Keeps the order in which each key first comes.
fn gather<T, K: Ord>(items: impl Iterator<Item = T>, key: impl Fn(&T) -> K) -> Vec<Vec<T>> {
    let (mut places, mut groups) = (BTreeMap::new(), Vec::<Vec<T>>::new());
    for item in items {
        let place = *places.entry(key(&item)).or_insert(groups.len());
        groups.resize_with(groups.len().max(place + 1), Vec::new);
        groups[place].push(item);
    }
    groups
}

/// New patterns can give a cause another fingerprint, but not another start.
fn is_reworded(own: &Own, concern: &Concern) -> bool {
    let Memo { kind, start, jobs, .. } = &own.memo;
    matches!(own.issue.state, IssueState::Open | IssueState::NotPlanned)
        && (*kind, concern.kind) == (IssueKind::Cause, IssueKind::Cause)
        && *start == concern.start
        && *jobs == concern.jobs
}

fn when_present(own: &Own, concerns: &[&Concern]) -> Act {
    // A run that began before a person's fix was merged may end after it.
    let closed_at = own.issue.closed_at.filter(|_| !own.memo.is_fixed);
    let has_returned = concerns.iter().any(|it| it.seen > own.memo.seen && Some(it.seen) > closed_at);
    match own.issue.state {
        IssueState::Open => Act::Refresh,
        IssueState::NotPlanned => Act::Skip("It was closed as not planned."),
        IssueState::Duplicate => Act::Skip("It was closed as a duplicate."),
        IssueState::Completed if has_returned => Act::Reopen,
        IssueState::Completed => Act::Keep("It has not failed since it was closed."),
    }
}

fn when_absent(
    own: &Own,
    homes: &HashMap<&Fingerprint, &Own>,
    recovery: impl Fn(&Memo) -> Option<Recovery>,
) -> Option<Act> {
    let home = |key: &Fingerprint| homes.get(key).map(|home| home.issue.number).filter(|&it| it != own.issue.number);
    let originals: Option<Vec<u64>> = own.memo.keys.iter().map(home).collect();
    own.is_open().then(|| match (originals.as_deref(), own.memo.kind) {
        _ if own.memo.is_fixed => Act::Keep("Someone reopened it."),
        (Some([original, ..]), _) => Act::CloseAsDuplicateOf(*original),
        (_, IssueKind::Cause) => {
            recovery(&own.memo).map_or(Act::Keep("Not all its jobs have passed since."), Act::Close)
        }
        (_, IssueKind::Flake) => {
            recovery(&own.memo).map_or(Act::Keep("Nothing shows yet that it has stopped."), Act::Close)
        }
    })
}
