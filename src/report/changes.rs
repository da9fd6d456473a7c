//! Words what changed since a job last passed.

use crate::model::{Change, ChangeKind, Changes, Clue, Edit, Machine, Problem, RUNNER_IMAGE, listed};

const CHANGES_SHOWN: usize = 3;
const PEERS_SHOWN: usize = 3;

/// The one line on a problem's suspect: what moved, why it is accused, and the pin to try.
pub fn suspect(problem: &Problem) -> Option<String> {
    if let Some(Machine { name, failures, peers }) = problem.machine() {
        let peers = listed(peers, PEERS_SHOWN);
        return Some(format!(
            "It has failed {failures} times in a row on the machine {name}, while the job passed on {peers}."
        ));
    }
    let changes = problem.changes()?;
    let (change, clue) = changes.suspect().zip(changes.clue)?;
    let why = match clue {
        Clue::Named => "the error names it",
        Clue::Complained => "it is the tool that complains",
        Clue::Raised => "the error is raised in it",
        Clue::InTraceback => "the traceback passes through it",
        Clue::MissingProgram => "a program is now missing",
        Clue::Ran => "the failed step runs it",
        Clue::LargestStep => "nothing else moved as far, though the error does not name it",
    };
    let why = changes
        .through
        .as_ref()
        .map_or(why.to_owned(), |other| format!("the failure points at {other}, which came with it"));
    let name = if change.name == RUNNER_IMAGE { "The runner image" } else { &change.name };
    let pin = change.pin.as_ref().map(|pin| format!(" Try `{pin}`.")).unwrap_or_default();
    Some(format!("{name} went from {} to {}, and {why}.{pin}", short(&change.before), short(&change.after)))
}

/// Why the commits are not to blame.
pub fn acquittal(changes: &Changes) -> &'static str {
    match changes.edit {
        Edit::None => "No file has changed since the job last passed.",
        Edit::Prose => "Only documents have changed since the job last passed.",
        _ => "The failure points at no file that has changed since the job last passed.",
    }
}

/// The first few changes, where none is accused and no edited file explains the failure.
pub fn innocent(problem: &Problem) -> Option<String> {
    let changes = problem.changes().filter(|it| it.clue.is_none() && it.edit != Edit::Involved)?;
    let worded = |it: &Change| format!("{} {} → {}", it.name, short(&it.before), short(&it.after));
    let all: Vec<String> = changes.ranked.iter().filter(|it| it.kind != ChangeKind::Runner).map(worded).collect();
    (!all.is_empty()).then(|| format!("Changed since the last green run: {}.", listed(all, CHANGES_SHOWN)))
}

/// A commit or a digest by its start.
fn short(version: &str) -> &str {
    let hash = version.strip_prefix("sha256:").unwrap_or(version);
    match hash.len() {
        _ if !hash.bytes().all(|byte| byte.is_ascii_hexdigit()) => version,
        40 => &hash[..7],
        64 => &hash[..12],
        _ => version,
    }
}
