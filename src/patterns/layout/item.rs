//! Reads one block: the test's name, its message and its place.

use super::packages::Package;
use super::spec::{Entry, EntryRole, LayoutSpec};
use super::template::{self, Fields};
use crate::log::{Block, Line};
use crate::model::{Anchor, Folder, Location, RepoPath, TestId};
use crate::patterns::Catalogue;
use crate::patterns::regex::{Found, Lazy};

/// One failed test or diagnostic, as its tool reported it.
#[derive(Clone)]
pub struct Item<'a> {
    pub layout: &'a LayoutSpec,
    pub test: Option<TestId>,
    /// Empty if the tool gave none.
    pub message: String,
    pub location: Option<Location>,
    /// Where its tool ran.
    pub source: Package,
    /// The line of the log that holds the message.
    pub line: &'a Line,
    /// Each passage about it, the one with the message first.
    pub blocks: Vec<&'a Block>,
    pub(super) role: EntryRole,
    pub(super) fields: Fields,
    /// The captures of the line that closes its part of the output, such as Cargo's package and target.
    pub(super) footer: Fields,
    /// The entries that the message and the location came from. An earlier entry is the better source.
    pub(super) sources: [usize; 2],
}

impl<'a> Item<'a> {
    /// `None` if the block turns out to be something else.
    pub(super) fn read(block: &'a Block, catalogue: &'a Catalogue) -> Option<Self> {
        let layout = catalogue.layout(&block.layout)?;
        let entry = layout.entries.get(block.entry)?;
        let unwrapped = |line: &'a Line| catalogue.prefixes().unwrapped(line.text.as_bytes(), block.depth);
        let lines: Vec<_> = block.lines.iter().map(|line| String::from_utf8_lossy(unwrapped(line))).collect();
        let text = lines.join("\n");
        let has = |regex: &Lazy<true>| regex.is_match(&text);
        if !entry.requires.as_ref().is_none_or(has) || entry.unless.as_ref().is_some_and(has) {
            return None;
        }
        let start = entry.start.first(lines.get(block.start)?.as_bytes())?;
        let heading = entry.heading.as_ref().zip(block.heading.as_ref());
        let heading = heading.and_then(|(regex, line)| regex.first(unwrapped(line)));
        let more = entry.fields.iter().filter_map(|regex| regex.first(&text));
        let mut fields = Fields::new();
        for found in [start].into_iter().chain(heading).chain(more) {
            let mut own = Fields::new();
            found.fields().for_each(|(name, value)| append(own.entry(name.to_owned()).or_default(), &value));
            own.append(&mut fields);
            fields = own;
        }

        let said = entry.message.iter().find_map(|regex| innermost_first(regex, &text, entry).into_iter().next());
        let offset = said.as_ref().map(|found| found.range_of("message").unwrap_or(found.range()).start);
        let index = offset.map_or(block.start, |at| text.bytes().take(at).filter(|&byte| byte == b'\n').count());
        let mut message = String::new();
        append(&mut message, &said.as_ref().map(message_of).or_else(|| fields.remove("message")).unwrap_or_default());
        let details = entry.detail.iter().filter_map(|regex| regex.first(&text)).map(|found| message_of(&found));
        let opening = message.len();
        for detail in details.chain(fields.get("rule").map(|rule| rule.to_owned())) {
            let mut spaced = String::new();
            append(&mut spaced, &detail);
            if !message.contains(&spaced) {
                let is_rule = fields.get("rule") == Some(&detail);
                if !is_rule && message.len() == opening && message.ends_with(char::is_alphabetic) {
                    message.push(':');
                }
                append(&mut message, &if is_rule { format!("[{spaced}]") } else { spaced });
            }
        }

        if let Some(escapes) = entry.escapes {
            for text in fields.values_mut().chain([&mut message]) {
                let decoded = escapes.decode(&std::mem::take(text));
                append(text, &crate::model::Masked::from(&*decoded));
            }
        }

        let paths = catalogue.paths();
        let stated = fields.get("file").and_then(|file| paths.location(file, fields.get("line").map(String::as_str)));
        fields.entry("file".to_owned()).and_modify(|file| *file = paths.in_checkout(file).to_string());
        if let Some(says) = entry.says.as_ref().and_then(|says| template::fill(says, &fields)) {
            message = if message.is_empty() { says } else { format!("{says}: {message}") };
        }
        let frames = entry.place.iter().flat_map(|regex| innermost_first(regex, &text, entry));
        let location = innermost(frames.filter_map(|found| paths.location_in(&found)), stated);
        let named = layout.name.iter().find_map(|name| template::fill(name, &fields));
        Some(Self {
            layout,
            test: named.or_else(|| fields.get("test").cloned()).map(TestId::from),
            message,
            location,
            source: Package::default(),
            line: block.lines.get(index)?,
            blocks: vec![block],
            role: entry.role,
            fields,
            footer: Fields::new(),
            sources: [block.entry; 2],
        })
    }

    /// Makes its place one from the repository's root, and its `file` one from its tool's folder.
    pub(super) fn settle_in(&mut self, source: Package, catalogue: &Catalogue) {
        if self.location.as_ref().is_some_and(|it| it.anchor == Anchor::Root)
            && let Some(file) = self.fields.get_mut("file")
            && let Some(below) = file.strip_prefix(&format!("{}/", source.cwd.path))
        {
            *file = below.to_owned();
        }
        let package = self.fields.get("package");
        self.location = self.location.take().map(|location| match package {
            Some(package) if location.path.ends_with(".go") && !location.path.contains('/') => {
                in_go_package(location, package, &source.cwd)
            }
            // A runner of several projects gives each one's paths from its own folder.
            Some(_) if location.anchor == Anchor::Folder && catalogue.paths().package_of(&location.path).is_none() => {
                Location { anchor: Anchor::Unknown, ..location }
            }
            _ => source.place(location, catalogue),
        });
        self.source = source;
    }

    /// A summary that follows the output of all packages is in none of them.
    pub(super) fn may_share_package(&self, other: &Self) -> bool {
        let agree = |one: Option<&str>, other: Option<&str>| one.zip(other).is_none_or(|(one, other)| one == other);
        let [ours, theirs] = [self, other].map(|it| Some(&*it.source.cwd.path).filter(|it| !it.is_empty()));
        agree(ours, theirs)
            && agree(self.source.name.as_deref(), other.source.name.as_deref())
            && agree(self.source.project.as_deref(), other.source.project.as_deref())
            && agree(self.package(), other.package())
            && self.source.run.zip(other.source.run).is_none_or(|(ours, theirs)| ours == theirs)
            && (self.footer == other.footer || self.footer.is_empty() || other.footer.is_empty())
    }

    /// Takes in what another block says of the same test or diagnostic.
    pub(super) fn absorb(&mut self, mut other: Self) {
        let has_message = |item: &Self| (item.message.is_empty(), item.sources[0]);
        let has_place = |item: &Self| {
            (item.location.is_none(), item.location.as_ref().is_none_or(|it| it.line.is_none()), item.sources[1])
        };
        if has_place(&other) < has_place(self) {
            (self.location, self.sources[1]) = (other.location.take(), other.sources[1]);
        }
        if has_message(&other) < has_message(self) {
            (self.message, self.line, self.sources[0]) = (other.message, other.line, other.sources[0]);
            std::mem::swap(&mut self.blocks, &mut other.blocks);
        }
        self.blocks.append(&mut other.blocks);
        // The fuller name comes with the captures that the command is made of.
        if other.test.as_deref().map(str::len) > self.test.as_deref().map(str::len) {
            self.test = other.test;
            std::mem::swap(&mut self.fields, &mut other.fields);
        }
        other.fields.append(&mut self.fields);
        self.fields = other.fields;
        if other.role == EntryRole::Failure {
            self.role = other.role;
        }
    }

    /// The two sides of a failed comparison: what was expected, and what came.
    pub fn comparison(&self) -> Option<(&str, &str)> {
        Some((self.fields.get("expected")?, self.fields.get("actual")?))
    }

    pub fn package(&self) -> Option<&str> {
        self.field("package")
    }

    pub fn field(&self, name: &str) -> Option<&str> {
        self.fields.get(name).map(String::as_str)
    }

    /// Its captures, and its test as `name`.
    pub fn fields(&self) -> Fields {
        self.fields.clone().into_iter().chain(self.test.iter().map(|it| ("name".to_owned(), it.to_string()))).collect()
    }

    /// Whether a line of the log is part of its report.
    pub fn has_line(&self, number: u64) -> bool {
        self.blocks.iter().any(|block| block.has_line(number))
    }
}

/// The first of a stack's frames, or else the place that the report states. Jest names a test's file from the root, and the
/// frames from the folder of its project.
fn innermost(mut frames: impl Iterator<Item = Location>, stated: Option<Location>) -> Option<Location> {
    let Some(first) = frames.next() else { return stated };
    let Some(stated) = stated.filter(|_| first.anchor == Anchor::Folder) else {
        return Some(first);
    };
    let above = |frame: Location| Some(stated.path.strip_suffix(&*frame.path)?.strip_suffix('/')?.to_owned());
    let project = [first.clone()].into_iter().chain(frames).find_map(above);
    Some(
        project
            .into_iter()
            .fold(first, |first, path| first.within(&Folder { path: path.into(), anchor: stated.anchor })),
    )
}

/// `go test` gives a file's name alone, and its package by a path that ends in the folders below the module's.
fn in_go_package(location: Location, package: &str, cwd: &Folder) -> Location {
    let parts: Vec<&str> = package.split('/').collect();
    let is_version = |part: &str| part.strip_prefix('v').is_some_and(|major| major.parse::<u8>().is_ok());
    let after_cwd = parts.iter().position(|&part| part == cwd.path.file_name()).map(|at| at + 1);
    let Some(start) = after_cwd.or((parts[0] == "github.com" && parts.len() >= 3).then_some(3)) else {
        return Location { anchor: Anchor::Unknown, ..location };
    };
    let below = &parts[start + usize::from(parts.get(start).is_some_and(|part| is_version(part)))..];
    let path = RepoPath::from([below, &[&location.path]].concat().join("/"));
    Location { path, line: location.line, anchor: Anchor::Workspace }.within(cwd)
}

fn innermost_first<'t>(regex: &'t Lazy<true>, text: &'t str, entry: &Entry) -> Vec<Found<'t>> {
    let mut all: Vec<_> = regex.each(text).collect();
    if entry.innermost_last {
        all.reverse();
    }
    all
}

/// The captures named `message`, or else the whole match.
fn message_of(found: &Found) -> String {
    let parts: Vec<String> = found.fields().filter(|(name, _)| *name == "message").map(|(_, text)| text).collect();
    if parts.is_empty() { found.whole() } else { parts.join(" ") }
}

/// Adds text as part of one line. A line break and the indentation around it become one space.
fn append(text: &mut String, more: &str) {
    for line in more.lines().map(str::trim).filter(|line| !line.is_empty()) {
        if !text.is_empty() {
            text.push(' ');
        }
        text.push_str(line);
    }
}
