//! Says what a pull request's changed files have to do with each problem.

use std::collections::{HashMap, HashSet};

use crate::model::{ChangedFile, Finding, Involvement, Masked, Problem, RepoPath, RunInfo, TestId};
use crate::patterns::words::TEST_SETUP;

/// Whether any of a run's problems names a file, a test or a host.
pub fn is_worth_asking(problems: &[Problem], run: &RunInfo) -> bool {
    problems
        .iter()
        .flat_map(|problem| &problem.findings)
        .any(|it| it.failure.run_id == Some(run.id) && may_be_involved(it))
}

fn may_be_involved(finding: &Finding) -> bool {
    finding.failure.location.is_some() || finding.test.is_some() || finding.host.is_some() && finding.is_network()
}

/// Sets `changed` and `involvement`, and completes each partial path that only one changed file fits. `files` is `None` if
/// they could not be read.
pub fn mark(problems: &mut [Problem], run: &RunInfo, files: Option<&[ChangedFile]>) {
    let mut by_name = HashMap::<&str, Vec<&str>>::new();
    for file in files.unwrap_or_default() {
        by_name.entry(file.path.rsplit('/').next().unwrap_or_default()).or_default().push(&file.path);
    }
    let find = |path: &RepoPath| Some(RepoPath::from(only_match(path, by_name.get(path.file_name())?)?.to_owned()));
    for Problem { findings, changed, involvement, .. } in problems {
        for finding in findings.iter_mut().filter(|it| it.failure.run_id == Some(run.id) && may_be_involved(it)) {
            let at_location = finding.failure.location.as_mut().and_then(|location| {
                location.path = find(&location.path)?;
                Some(location.path.clone())
            });
            *changed = changed.take().or(at_location).or_else(|| find(&finding.test.as_ref()?.file()?));
            *involvement = files.map_or(Involvement::Unread, |files| involvement_in(finding, files)).max(*involvement);
        }
    }
}

/// A tool gives a path from its own folder, or from the root of a container that the checkout was copied into.
fn only_match<'a>(path: &RepoPath, changed: &[&'a str]) -> Option<&'a str> {
    let depth = path.trim_start_matches("../").split('/').count();
    let fits = |file: &&&str| path.may_be(file) && (path.is_absolute() || file.split('/').count() >= depth);
    let mut fitting = changed.iter().filter(fits);
    let only = fitting.next().filter(|_| fitting.next().is_none());
    changed.iter().find(|&&file| file == &**path).or(only).copied()
}

fn involvement_in(finding: &Finding, files: &[ChangedFile]) -> Involvement {
    let place = finding.failure.location.as_ref().map(|location| &location.path);
    let mut paths = files.iter().flat_map(|file| file.previous_path.iter().chain([&file.path]));
    let is_its_file = |path: &Masked| {
        place.is_some_and(|place| place.may_be(path))
            || finding.test.as_ref().is_some_and(|test| may_hold(path, test, place))
    };
    if finding.host.as_ref().is_some_and(|host| finding.is_network() && adds_host(files, host)) {
        Involvement::NamesHost
    } else if paths.any(is_its_file) {
        Involvement::ChangesFile
    } else {
        Involvement::None
    }
}

/// A host that the patches also remove or leave alone was in use before.
fn adds_host(files: &[ChangedFile], host: &str) -> bool {
    let lines = files.iter().filter_map(|file| file.patch.as_deref()).flat_map(str::lines);
    let names_it = |line: &&str| {
        line.split(|c: char| !c.is_ascii_alphanumeric() && c != '.' && c != '-').any(|it| it.eq_ignore_ascii_case(host))
    };
    let mut naming = lines.filter(names_it).peekable();
    naming.peek().is_some() && naming.all(|line| line.starts_with('+'))
}

/// Whether the file may hold the test, or set it up.
fn may_hold(path: &str, test: &TestId, place: Option<&RepoPath>) -> bool {
    // A test is named after its file, module or class, if after anything.
    let words: HashSet<&str> = test.split(|c: char| !c.is_alphanumeric() && !"_-".contains(c)).collect();
    let mut stems = path.rsplit('/').map(|part| part.split('.').next().unwrap_or(part));
    let is_named = stems.find(|&stem| stem != "mod").is_some_and(|stem| !stem.is_empty() && words.contains(stem));
    let is_placed = place.is_some() || test.contains(['/', '.', ':']);
    is_named
        || path.rsplit('/').next().is_some_and(|name| TEST_SETUP.is_in(name))
        || !is_placed && ["test", "spec"].iter().any(|word| path.to_lowercase().contains(word))
}
