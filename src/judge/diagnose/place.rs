//! Finds a problem's place in the source.

use crate::judge::rank::shape::place_in;
use crate::judge::rank::{Candidate, Signal};
use crate::judge::steps::RankedStep;
use crate::model::{Location, RepoPath};
use crate::patterns::Paths;

/// The place in the source that the diagnostic names, in its own line or in a stack frame next to it.
pub fn of_line(candidates: &[Candidate], cause: usize, paths: &Paths) -> Option<Location> {
    const REACH: usize = 30;
    let captured = || {
        let found = candidates[cause].cause()?;
        paths.location(&found.capture("file")?, found.capture("line").as_deref())
    };
    let placed = || place_in(candidates[cause].message).and_then(|(file, line)| paths.location(file, Some(line)));
    let in_stack = |indices: &mut dyn Iterator<Item = usize>| {
        let is_stack = |line: &&Candidate| line.has(Signal::Frame) || line.line.text.starts_with("    ");
        indices
            .take(REACH)
            .map(|index| &candidates[index])
            .take_while(is_stack)
            .find_map(|line| paths.frame(line.message))
    };
    let is_exception = candidates[cause].has(Signal::Exception);
    let above = || in_stack(&mut (0..cause).rev().filter(|_| is_exception));
    captured().or_else(placed).or_else(|| in_stack(&mut (cause + 1..candidates.len()))).or_else(above)
}

/// A tool gives paths from the folder that it ran in.
pub fn from_root(step: &RankedStep, Location { path, line }: Location) -> Location {
    let is_from_folder =
        |folder: &String| path.contains('/') && !path.is_absolute() && !path.starts_with(&format!("{folder}/"));
    let path = folder(step).filter(is_from_folder).map_or(path.clone(), |it| RepoPath::normal(&format!("{it}/{path}")));
    // A build tool that runs in a folder of its own reaches the sources by `..`.
    Location { path: path.trim_start_matches("../").to_owned().into(), line }
}

/// The folder in the repository that the tool named, or else that of the script's only `cd`.
pub fn folder(step: &RankedStep) -> Option<String> {
    let entered = || {
        let commands = step.failed.step.commands();
        let mut folders =
            commands.iter().flat_map(|line| line.split(['&', ';'])).filter_map(|it| it.trim().strip_prefix("cd "));
        let only = folders.next().filter(|_| folders.next().is_none())?;
        Some(step.catalogue.paths().in_checkout(only.trim().trim_matches(['"', '\''])))
    };
    let folder = step.listing.folder.clone().or_else(entered)?;
    let is_plain = !folder.is_absolute() && !folder.contains(['$', '`', '~', '*']) && !folder.starts_with(['-', '.']);
    Some(folder.trim_end_matches('/').to_owned()).filter(|folder| is_plain && !folder.is_empty())
}

pub fn is_path(text: &str) -> bool {
    let extension = text.rsplit_once(['/', '\\']).and_then(|(_, name)| name.rsplit_once('.'));
    extension.is_some_and(|(_, end)| !end.is_empty() && end.bytes().all(|byte| byte.is_ascii_alphanumeric()))
        && !text.contains(char::is_whitespace)
        && !text.contains("://")
}
