//! Says what a pull request's changed files have to do with each problem.

use std::collections::{HashMap, HashSet};

use crate::model::{
    Anchor, ChangedFile, Finding, Involvement, Job, Location, Masked, Problem, RepoPath, RunInfo, TestId,
};
use crate::patterns::words::{FOLDER_SETUP, TEST_SETUP};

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

/// Sets `changed` and `involvement`, and completes a partial path where the log shows which changed file it is. `files` is
/// `None` if they could not be read.
pub fn mark(problems: &mut [Problem], run: &RunInfo, jobs: &[Job], files: Option<&[ChangedFile]>) {
    let mut by_name = HashMap::<&str, Vec<&str>>::new();
    for file in files.unwrap_or_default() {
        by_name.entry(file.path.rsplit('/').next().unwrap_or_default()).or_default().push(&file.path);
    }
    for Problem { findings, changed, involvement, .. } in problems {
        for finding in findings.iter_mut().filter(|it| it.failure.run_id == Some(run.id) && may_be_involved(it)) {
            let find = |place: &Location| {
                let mut fitting =
                    by_name.get(place.path.file_name())?.iter().filter(|file| is_file(place, finding, file));
                fitting.next().filter(|_| fitting.next().is_none()).map(|&file| RepoPath::from(file.to_owned()))
            };
            let at_location = finding.failure.location.as_ref().and_then(find);
            let of_test = file_of_test(finding).as_ref().and_then(find);
            if let Some((location, path)) = finding.failure.location.as_mut().zip(at_location.clone()) {
                (location.path, location.anchor) = (path, Anchor::Root);
            }
            *changed = changed.take().or(at_location).or(of_test);
            *involvement =
                files.map_or(Involvement::Unread, |files| involvement_in(finding, jobs, files)).max(*involvement);
        }
    }
}

fn file_of_test(finding: &Finding) -> Option<Location> {
    Some(Location { path: finding.test.as_ref()?.file()?, ..Location::default() }.within(&finding.cwd))
}

/// A path from the step's folder starts at the root only if the workflow's file has shown which folder that is.
fn from_root(place: Location, finding: &Finding, jobs: &[Job]) -> Location {
    let mut steps = jobs.iter().filter(|job| finding.failure.is_of(job)).flat_map(|job| &job.steps);
    let start =
        steps.find(|it| Some(&it.name) == finding.failure.step.as_ref()).and_then(|it| it.working_directory.as_ref());
    let is_known = place.anchor == Anchor::Folder && start.is_some_and(|it| it.anchor != Anchor::Unknown);
    if is_known { Location { anchor: Anchor::Root, ..place } } else { place }
}

/// Whether the file is a namesake of the test's `own` in another folder, or sets up another folder.
fn is_apart(path: &str, own: &Location) -> bool {
    let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
    if name == own.path.file_name() {
        // Folders that differ do so wherever the path starts.
        return own.anchor != Anchor::Unknown && !own.path.may_be(path);
    }
    // The repository may be checked out into a folder of the workspace.
    let is_above = folder.is_empty() || format!("/{}", own.path).contains(&format!("/{folder}/"));
    own.anchor == Anchor::Root && FOLDER_SETUP.has(name) && !is_above
}

/// A likeness of names is no proof, since each package of a repository may have a file of that name.
fn is_file(place: &Location, finding: &Finding, file: &str) -> bool {
    if place.anchor != Anchor::Unknown {
        return *place.path == *file;
    }
    if place.path.is_absolute() {
        return place.path.strip_suffix(file).is_some_and(|above| above.ends_with('/'));
    }
    // A JVM frame has its class's package, and a Go test its own, and both are named after their folders.
    let Some(folder) = file.strip_suffix(&*place.path).and_then(|it| it.strip_suffix('/')?.rsplit('/').next()) else {
        return false;
    };
    let class = format!("{folder}.{}", place.path.split('.').next().unwrap_or_default());
    let shown = finding.failure.excerpt.iter().chain(&finding.failure.context).map(|line| &*line.text);
    shown.chain(finding.test.as_deref()).any(|text| text.contains(&class))
        || place.path.ends_with(".go")
            && finding.package.as_ref().is_some_and(|it| it.rsplit('/').next() == Some(folder))
}

fn involvement_in(finding: &Finding, jobs: &[Job], files: &[ChangedFile]) -> Involvement {
    let place = finding.failure.location.as_ref().map(|location| &location.path);
    let mut paths = files.iter().flat_map(ChangedFile::paths);
    let own = file_of_test(finding).map(|own| from_root(own, finding, jobs));
    let is_its_file = |path: &Masked| {
        place.is_some_and(|place| place.may_be(path))
            || finding.test.as_ref().is_some_and(|test| may_hold(path, test, place))
                && !own.as_ref().is_some_and(|own| is_apart(path, own))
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
