//! Finds a problem's place in the source.

use std::iter::once;

use crate::judge::rank::shape::place_in;
use crate::judge::rank::{Candidate, Signal};
use crate::judge::steps::RankedStep;
use crate::log::{Line, Mark};
use crate::model::{Anchor, Basis, Category, Failure, Finding, Location, RepoPath};
use crate::patterns::layout::Package;
use crate::patterns::{Found, PathRole, PathRule, Paths};

/// How many lines of a stack are read.
const LONGEST_STACK: usize = 200;
/// How many lines may stand between an error and a frame, or two frames: the rest of a message, source code and hints.
const GAP: u64 = 12;

/// The place in the source that the error names, in its own line, close by or in its stack. One with a line comes first.
pub fn of_line(lines: &[Candidate], cause: usize, paths: &Paths) -> Option<Location> {
    let error = &lines[cause];
    let captured = || {
        let found = error.cause()?;
        paths.location(&found.capture("file")?, found.capture("line").as_deref())
    };
    let opening = || place_in(error.message).and_then(|(file, line)| paths.location(file, Some(line)));
    let opening = || opening().filter(|place| place.line.is_some());
    let stated = captured().or_else(opening);
    if stated.as_ref().is_some_and(|stated| stated.line.is_some()) {
        return stated;
    }
    let near = nearby(lines, cause, PathRole::Near, paths).filter_map(|(_, found)| paths.location_in(&found));
    let stacks = [in_traceback, in_stack_below].into_iter().filter_map(|find| find(lines, cause, paths));
    let (with_line, files): (Vec<_>, Vec<_>) = near.chain(stacks).partition(|place| place.line.is_some());
    let placed = with_line.into_iter().find(|place| stated.as_ref().is_none_or(|file| file.path.may_be(&place.path)));
    placed.or_else(|| {
        let file = stated.or(files.into_iter().next())?;
        let line = nearby(lines, cause, PathRole::Line, paths).find_map(|(_, it)| it.field("line")?.parse().ok());
        Some(Location { line, ..file })
    })
}

/// A rule sees the whole line, and then what follows its wrappers' prefixes.
fn read<'t>(rule: &PathRule, line: &Candidate<'t>) -> Option<Found<'t>> {
    let has_prefix = line.message.len() < line.line.text.trim().len();
    rule.regex.first(&line.line.text).or_else(|| rule.regex.first(Some(line.message).filter(|_| has_prefix)?))
}

/// For each rule, the line nearest to the error that it matches.
fn nearby<'t>(
    lines: &[Candidate<'t>],
    cause: usize,
    role: PathRole,
    paths: &Paths,
) -> impl Iterator<Item = (&'t Line, Found<'t>)> {
    let error = &lines[cause];
    let distance = |line: &Candidate| line.line.ordinal.abs_diff(error.line.ordinal);
    paths.for_error(role, &error.line.text).filter_map(move |rule| {
        let above = lines[..cause].iter().rev().take_while(|line| distance(line) <= rule.within[0]);
        let below = lines[cause + 1..].iter().take_while(|line| distance(line) <= rule.within[1]);
        let found = once(error).chain(above).chain(below).filter_map(|line| Some((line, read(rule, line)?)));
        found.min_by_key(|(line, _)| distance(line)).map(|(line, found)| (line.line, found))
    })
}

/// The frames among `lines`, up to another message or a gap with none.
fn frames<'l, 't>(
    error: &'l Candidate<'t>,
    lines: impl Iterator<Item = &'l Candidate<'t>>,
    role: PathRole,
    paths: &'l Paths,
) -> impl Iterator<Item = Location> {
    use Signal::{Command, ErrorLabel, Exception, FailMark, Frame, KnownCause, Passing, Quotation, Warning};
    let mut last = error.line.ordinal;
    let stack = lines.take(LONGEST_STACK).map_while(move |line| {
        let frame = paths.for_error(role, &error.line.text).find_map(|rule| read(rule, line));
        let is_part = line.signals.any(&[Frame, Quotation])
            || line.line.text.starts_with("    ")
            || line.indentation() > 0 && line.message.ends_with(':')
            || line.message.len() < line.line.text.trim().len() && line.line.text.contains("     ")
            || line.message.contains(error.message);
        let is_other = line.line.mark == Mark::Trailer
            || line.signals.any(&[Exception, ErrorLabel, KnownCause, FailMark, Warning, Passing, Command]) && !is_part;
        if line.line.ordinal.abs_diff(last) > GAP && !line.has(Frame) || frame.is_none() && is_other {
            return None;
        }
        last = if frame.is_some() || line.has(Frame) { line.line.ordinal } else { last };
        Some(frame.and_then(|frame| paths.location_in(&frame)))
    });
    stack.flatten()
}

fn in_traceback(lines: &[Candidate], cause: usize, paths: &Paths) -> Option<Location> {
    frames(&lines[cause], lines[..cause].iter().rev(), PathRole::Traceback, paths).next()
}

/// A logger may print a traceback right below its message.
fn in_stack_below(lines: &[Candidate], cause: usize, paths: &Paths) -> Option<Location> {
    let below = |role| frames(&lines[cause], lines[cause + 1..].iter(), role, paths);
    let opens_stack = lines.get(cause + 1).is_some_and(|next| next.has(Signal::Frame));
    let logged = || opens_stack.then(|| below(PathRole::Traceback).last()).flatten();
    below(PathRole::Frame).next().or_else(logged)
}

/// The finding of a line that no layout reads, in the package that printed it.
pub fn in_package(step: &RankedStep, line: &Line, finding: Finding) -> Finding {
    let own = finding.failure.location.clone().map(|location| (line, location));
    let (line, location) =
        own.or_else(|| failed_command(step, line, &finding)).map_or((line, None), |it| (it.0, Some(it.1)));
    let package = step.listing.packages.of_line(line, step.catalogue);
    let location = location.map(|it| in_holder(step, line, &it).unwrap_or_else(|| package.place(it, step.catalogue)));
    with_package(step, &package, Finding { failure: Failure { location, ..finding.failure }, ..finding })
}

/// An error may name its file's folder in full.
fn in_holder(step: &RankedStep, line: &Line, place: &Location) -> Option<Location> {
    let paths = step.catalogue.paths();
    let found = paths.for_error(PathRole::Holder, &line.text).find_map(|rule| rule.regex.first(&line.text))?;
    let folder = paths.folder(&found.field("folder")?).filter(|it| it.anchor == Anchor::Root)?;
    let path = RepoPath::normal(&format!("./{}/{}", folder.path, place.path.file_name()));
    let is_same = !folder.path.is_empty() && path.may_be(&place.path);
    is_same.then_some(Location { path, line: place.line, anchor: Anchor::Root })
}

/// A step that says nothing but its exit code may still show which command gave it.
pub fn of_ending(step: &RankedStep, ending: Finding) -> Finding {
    let trailer = step.trailer().filter(|_| ending.basis == Basis::Symptom);
    match trailer.filter(|trailer| failed_command(step, trailer, &ending).is_some()) {
        Some(trailer) => in_package(step, trailer, ending),
        None => ending,
    }
}

/// The place of the command that printed an error, and the line that tells it. A compiler's or a linter's errors get
/// none, as those at one place are taken for one problem. Nor does a fault that lies outside the project.
fn failed_command<'a>(step: &RankedStep<'a>, line: &Line, finding: &Finding) -> Option<(&'a Line, Location)> {
    use Category::{Dependency, Script, Unknown};
    let is_of_command = matches!(finding.category, Dependency | Script | Unknown) && !finding.is_transient();
    let (cause, paths) = (step.ranking.index_of(line.number).filter(|_| is_of_command)?, step.catalogue.paths());
    nearby(step.lines(), cause, PathRole::Command, paths).find_map(|(line, it)| Some((line, paths.location_in(&it)?)))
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
