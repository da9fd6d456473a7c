//! Which of a run's jobs wait for which. GitHub's API does not say.

use std::collections::HashSet;

use super::calls::root_of;
use super::directory::is_job;
use super::yaml::{Entry, Node};

pub struct Needs(Node);

impl Needs {
    pub fn of(text: &str) -> Option<Self> {
        root_of(text).map(Self)
    }

    /// Whether the file shows that `job` starts whatever becomes of `other`. Both are named as GitHub lists them.
    pub fn is_independent(&self, job: &str, other: &str) -> bool {
        let (mut open, others): (Vec<&Entry>, Vec<&Entry>) = (self.named(job).collect(), self.named(other).collect());
        let (is_known, mut seen) = (!open.is_empty() && !others.is_empty(), HashSet::new());
        while let Some(entry) = open.pop() {
            if seen.insert(entry.name().to_lowercase()) {
                let needed = entry.value.get("needs").map_or(&[][..], Node::one_or_many).iter().filter_map(Node::text);
                open.extend(needed.flat_map(|id| self.jobs().filter(move |it| it.name().eq_ignore_ascii_case(id))));
            }
        }
        is_known && others.iter().all(|entry| !seen.contains(&entry.name().to_lowercase()))
    }

    fn jobs(&self) -> impl Iterator<Item = &Entry> {
        self.0.entries_of("jobs").iter()
    }

    /// Each that may have this name. A called workflow's job is its caller's.
    fn named<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a Entry> {
        let callers = || name.match_indices(" / ").map(|(end, _)| &name[..end]);
        self.jobs().filter(move |entry| is_job(entry, name) || callers().any(|caller| is_job(entry, caller)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_job_is_independent_only_where_the_file_shows_it() {
        let needs = Needs::of(
            "
jobs:
  changes: {}
  unit: { name: 'Unit on ${{ matrix.os }}', needs: changes }
  docs: { needs: changes }
  pack: { needs: [Unit] }
  ship: { needs: pack, uses: ./.github/workflows/ship.yml }
",
        );
        for (job, other, is_independent) in [
            ("docs", "Unit on linux", true),
            ("docs", "changes", false),
            ("ship", "Unit on linux", false),
            ("docs", "ship / sign", true),
            ("ship / upload", "ship / sign", false),
            ("unknown", "docs", false),
            ("docs", "unknown", false),
        ] {
            assert_eq!(needs.as_ref().unwrap().is_independent(job, other), is_independent, "{job}, {other}");
        }
    }
}
