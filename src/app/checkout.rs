//! What git knows of the checkout's branch and its pushes.

use jiff::{SignedDuration, Timestamp};

use super::access::output_of;
use crate::clock::Clock;

fn git(args: &[&str]) -> Option<String> {
    output_of("git", args)
}

fn commit_of(name: &str) -> Option<String> {
    git(&["rev-parse", "--verify", "--quiet", name])
}

pub fn head() -> Option<String> {
    commit_of("HEAD")
}

/// `None` when the head is detached.
pub fn branch() -> Option<String> {
    Some(git(&["symbolic-ref", "--quiet", "HEAD"])?.strip_prefix("refs/heads/")?.to_owned())
}

pub fn is_head_pushed() -> bool {
    git(&["for-each-ref", "--count=1", "--contains=HEAD", "refs/remotes"]).is_some()
}

/// The remote's copy of the branch. Its upstream will not do: a new branch's is often `main`, whose runs are not its own.
fn remote_copy(branch: &str) -> Option<String> {
    let copies = git(&["for-each-ref", "--format=%(refname)", &format!("refs/remotes/*/{branch}")])?;
    let pushed_to = git(&["rev-parse", "--symbolic-full-name", "@{push}"]);
    let chosen = copies.lines().find(|copy| Some(*copy) == pushed_to.as_deref()).or(copies.lines().next());
    chosen.map(str::to_owned)
}

pub fn last_pushed(branch: &str) -> Option<String> {
    commit_of(&remote_copy(branch)?)
}

/// When the remote's copy of the branch last moved.
pub fn pushed_at(branch: &str) -> Option<Timestamp> {
    // It prints `origin/topic@{1700000000}`.
    let entry = git(&["reflog", "show", "--max-count=1", "--date=unix", "--format=%gd", &remote_copy(branch)?])?;
    Timestamp::from_second(entry.rsplit_once('{')?.1.strip_suffix('}')?.parse().ok()?).ok()
}

/// Whether the branch's latest push was of the head, and replaced this commit.
pub fn has_pushed_over(branch: &str, commit: &str) -> bool {
    remote_copy(branch).is_some_and(|copy| {
        commit_of(&format!("{copy}@{{1}}")).as_deref() == Some(commit) && commit_of(&copy) == head()
    })
}

/// The head, if it has replaced this commit so lately that GitHub may not show it yet.
pub fn just_pushed_over(branch: &str, commit: &str, clock: &Clock) -> Option<String> {
    const LAG: SignedDuration = SignedDuration::from_mins(3);
    let is_recent = || pushed_at(branch).is_some_and(|time| clock.age_of(time) < LAG);
    (has_pushed_over(branch, commit) && is_recent()).then(head)?
}
