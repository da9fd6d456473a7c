//! Finds a problem's place in the source.

use crate::judge::rank::shape::place_in;
use crate::judge::rank::{Candidate, Signal};
use crate::judge::steps::RankedStep;
use crate::log::Line;
use crate::model::{Failure, Finding, Location};
use crate::patterns::Paths;
use crate::patterns::layout::Package;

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

/// The finding of a line that no layout reads, in the package that printed it.
pub fn in_package(step: &RankedStep, line: &Line, finding: Finding) -> Finding {
    let package = step.listing.packages.of_line(line, step.catalogue);
    let location = finding.failure.location.clone().map(|location| package.place(location, step.catalogue));
    with_package(step, &package, Finding { failure: Failure { location, ..finding.failure }, ..finding })
}

pub fn with_package(step: &RankedStep, package: &Package, finding: Finding) -> Finding {
    Finding {
        folder: package.folder(finding.failure.location.as_ref(), finding.test.is_some(), step.catalogue),
        package: finding.package.clone().or(package.name.clone()),
        cwd: package.cwd.clone(),
        ..finding
    }
}

pub fn is_path(text: &str) -> bool {
    let extension = text.rsplit_once(['/', '\\']).and_then(|(_, name)| name.rsplit_once('.'));
    extension.is_some_and(|(_, end)| !end.is_empty() && end.bytes().all(|byte| byte.is_ascii_alphanumeric()))
        && !text.contains(char::is_whitespace)
        && !text.contains("://")
}
