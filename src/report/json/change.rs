//! An entry of `changes`, which is also a problem's `suspect`.

use std::borrow::Cow;
use std::collections::HashSet;

use serde::Serialize;

use crate::model::{Change, ChangeKind, Problem};

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(super) struct ChangeJson<'a> {
    /// The job in which it differs.
    job: &'a str,
    /// What sort of thing it is.
    kind: ChangeKind,
    /// Its name.
    name: &'a str,
    /// The version at the last green run. For a machine, those that pass.
    before: Cow<'a, str>,
    /// The version now, or the machine that fails.
    after: &'a str,
    /// What brings the earlier version back, in its installer's words.
    pin: Option<&'a str>,
}

impl<'a> ChangeJson<'a> {
    fn of(job: &'a str, Change { kind, name, before, after, pin, .. }: &'a Change) -> Self {
        Self { job, kind: *kind, name, before: before.into(), after, pin: pin.as_deref() }
    }

    pub(super) fn suspect(problem: &'a Problem) -> Option<Self> {
        if let Some(machine) = problem.machine() {
            let (job, name) = (&problem.lead().failure.job, machine.name.as_str());
            let before = machine.peers.iter().map(|peer| peer.as_str()).collect::<Vec<_>>().join(", ").into();
            return Some(Self { job, kind: ChangeKind::Runner, name, before, after: name, pin: None });
        }
        problem.changes().and_then(|changes| Some(Self::of(&changes.job, changes.suspect()?)))
    }

    /// The suspects first, and each change of a job once.
    pub(super) fn all(problems: impl IntoIterator<Item = &'a Problem> + Clone) -> Vec<Self> {
        let found = problems.clone().into_iter().filter_map(Problem::changes);
        let ranked = found.flat_map(|changes| changes.ranked.iter().map(|change| Self::of(&changes.job, change)));
        let mut seen = HashSet::new();
        let all = problems.into_iter().filter_map(Self::suspect).chain(ranked);
        all.filter(|it| seen.insert((it.job, it.kind, it.name, it.after))).collect()
    }
}
