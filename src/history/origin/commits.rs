//! The commits between a run without a problem and the first with it, ranked by what they touched.

use std::cmp::Reverse;

use super::suspect::Suspect;
use crate::changes;
use crate::history::Archive;
use crate::model::{Between, Commit, Comparison, Edit, Masked, RunInfo};

const COMMITS_KEPT: usize = 10;
/// Each costs a request.
const FILES_FOLLOWED: usize = 2;

pub fn between(archive: &Archive, suspect: &Suspect, before: &RunInfo, red: &RunInfo) -> Between {
    let compared = || archive.source.compare(&red.repo, &before.head_sha, &red.head_sha);
    let mut between = Between { after: before.head_sha.clone(), commits: None, telling_file: None };
    let Some(comparison) = (before.head_sha != red.head_sha).then(compared).flatten() else { return between };
    let mut ranked: Vec<Commit> = Vec::new();
    for (edit, path) in telling_files(suspect, &comparison).into_iter().take(FILES_FOLLOWED) {
        let changing = archive.source.commits_changing(&red.repo, &red.head_sha, &path).unwrap_or_default();
        let is_between = |it: &&Commit| comparison.commits.iter().any(|known| known.sha == it.sha);
        let found: Vec<Commit> = changing.iter().filter(is_between).cloned().collect();
        if ranked.is_empty() && !found.is_empty() && edit == Edit::Involved {
            between.telling_file = Some(path);
        }
        ranked.extend(found);
    }
    let mut seen = std::collections::HashSet::new();
    let all = ranked.iter().chain(&comparison.commits).filter(|it| seen.insert(&it.sha));
    between.commits = Some((all.take(COMMITS_KEPT).cloned().collect(), comparison.total_commits));
    between
}

/// The changed files that set some commits apart, the most telling first: those that the failure points at or, where
/// only a few could matter at all, those.
fn telling_files(suspect: &Suspect, comparison: &Comparison) -> Vec<(Edit, Masked)> {
    let (Some(files), Some(fault)) =
        (comparison.files.as_deref().filter(|_| comparison.total_commits > 1), suspect.fault())
    else {
        return Vec::new();
    };
    let mut telling: Vec<_> =
        files.iter().map(|file| (changes::edit_of(file, files, &fault), file.path.clone())).collect();
    let has_involved = telling.iter().any(|(edit, _)| *edit == Edit::Involved);
    telling.retain(|(edit, _)| if has_involved { *edit == Edit::Involved } else { *edit > Edit::Prose });
    let is_place = |path: &str| fault.finding.failure.location.as_ref().is_some_and(|it| it.path.may_be(path));
    telling.sort_by_key(|(edit, path)| Reverse((*edit, is_place(path))));
    if has_involved || telling.len() <= FILES_FOLLOWED { telling } else { Vec::new() }
}
