//! What a step's script tells of the folder that a report came from: its `cd`s, and the flags that send a tool elsewhere.

use super::item::Item;
use super::spec::EntryRole;
use crate::log::Step;
use crate::model::{Anchor, Folder, Location, RepoPath};
use crate::patterns::Paths;
use crate::patterns::commands::{COMMANDS, Runner};
use crate::script::launch::{Launch, name_of};
use crate::script::{self, Call, flags};

/// Where a call runs its tools.
#[derive(Clone, Debug, PartialEq)]
pub enum Site {
    In(String),
    /// A workspace's package, by its name.
    Named(String),
    Unknown,
}

/// The folder that the paths of one of the catalogue's `sources` start in.
#[derive(Clone, Debug, PartialEq)]
pub struct Source {
    rule: usize,
    folder: Option<String>,
}

#[derive(Default)]
pub struct Scripted {
    calls: Vec<(Call, Site)>,
    has_loop: bool,
    pub sources: Vec<Source>,
}

impl Scripted {
    pub fn of(step: &Step, paths: &Paths) -> Self {
        let calls = script::of_step(step, paths);
        let sources = (0..COMMANDS.sources.len()).filter_map(|rule| Source::of(rule, &calls, paths)).collect();
        let sited = |call: Call| {
            let site = site_of(&call, paths);
            (call, site)
        };
        let mut calls: Vec<_> = calls.into_iter().map(sited).collect();
        let works = |(call, _): &(Call, Site)| !COMMANDS.prepares.is_match(call.text());
        if agreed(calls.iter().map(|it| &it.1)).is_none() && calls.iter().any(works) {
            calls.retain(works);
        }
        let has_loop = step.commands().iter().any(|it| it.split([' ', ';']).any(|word| word == "done"));
        Self { calls, has_loop, sources }
    }

    /// The site of output that any call may have printed. What runs before the script's only move prepares for it.
    pub fn site(&self) -> Site {
        let start = Site::In(String::new());
        let mut moved = self.calls.iter().map(|it| &it.1).skip_while(|site| **site == start).peekable();
        if moved.peek().is_none() { start.clone() } else { agreed(moved).unwrap_or(Site::Unknown) }
    }

    /// Whether flags alone make the sites, so that a trace of the script does not show them.
    pub fn moves_by_flags(&self) -> bool {
        self.calls.iter().all(|(call, site)| call.folder.as_deref() == Some("") && *site != Site::In(String::new()))
    }

    /// The site of a report, by the calls of its tool. Where that is one of several, also which run of the tool it is from.
    pub fn site_of(&self, item: &Item, notes: &[Item], paths: &Paths) -> (Site, Option<usize>) {
        if agreed(self.calls.iter().map(|it| &it.1)).is_some_and(|site| site != Site::Unknown) {
            return (self.site(), None);
        }
        let is_own = |call: &Call| !launches(item, call, paths).is_empty();
        let own: Vec<&Site> = self.calls.iter().filter(|it| is_own(&it.0)).map(|it| &it.1).collect();
        let possible = self.calls.iter().filter(|(call, _)| is_own(call) || COMMANDS.wraps.is_match(call.text()));
        let possible: Vec<&Site> = possible.map(|it| &it.1).collect();
        if own.is_empty() || agreed(own.iter().copied()).is_some_and(|it| it != Site::Unknown && it == self.site()) {
            return (self.site(), None);
        }
        if let Some(site) = agreed(possible.iter().copied()).filter(|site| *site != Site::Unknown) {
            return (site, None);
        }
        if !COMMANDS.counted_once.has(&item.layout.id) {
            return (Site::Unknown, None);
        }
        let counts = || notes.iter().filter(|it| it.role == EntryRole::Count && it.layout.id == item.layout.id);
        let run = counts().filter(|count| count.line.number < item.line.number).count();
        let has_each_failed = !self.has_loop && own.len() == possible.len() && counts().count() == own.len();
        (own.get(run).filter(|_| has_each_failed).map_or(Site::Unknown, |&site| site.clone()), Some(run))
    }

    /// The paths by which calls of a report's tool name their project's folder, or a file in it.
    pub fn projects(&self, item: &Item, paths: &Paths) -> Vec<RepoPath> {
        let all = self.calls.iter().flat_map(|(call, _)| launches(item, call, paths));
        all.flatten().map(|path| RepoPath::normal(&path)).collect()
    }
}

/// One entry for each way in which the call starts the report's tool, with the project that it names.
fn launches(item: &Item, call: &Call, paths: &Paths) -> Vec<Option<String>> {
    let tool = item.layout.id.split('/').next().unwrap_or_default();
    let namesake = Runner { programs: tool.to_owned().into(), ..Runner::default() };
    let mut runners: Vec<_> = COMMANDS.runners.iter().filter(|runner| runner.reads.has(&item.layout.id)).collect();
    if runners.is_empty() {
        runners.push(&namesake);
    }
    let launch = |runner: &Runner| Some(flags::value(&runner.projects, &Launch::of(runner, call, paths)?.call.words));
    runners.into_iter().filter_map(launch).collect()
}

fn site_of(call: &Call, paths: &Paths) -> Site {
    let (text, within) = (call.text(), |folder: Option<String>| folder.map_or(Site::Unknown, Site::In));
    let Some(found) = COMMANDS.runs_in.first(&text) else { return within(call.folder.clone()) };
    let is_name = |name: &String| !name.contains(char::is_control);
    match found.field("folder") {
        Some(target) => within(script::entered(call.folder.as_deref(), &target, paths)),
        None => found.field("package").filter(is_name).map_or(Site::Unknown, Site::Named),
    }
}

fn agreed<'a, T: Clone + PartialEq + 'a>(mut all: impl Iterator<Item = &'a T>) -> Option<T> {
    let first = all.next()?;
    all.all(|other| other == first).then(|| first.clone())
}

impl Site {
    pub fn folder(&self) -> Option<Folder> {
        let Self::In(path) = self else { return None };
        Some(Folder { path: path.clone().into(), anchor: Anchor::Folder })
    }
}

impl Source {
    /// `None` if the script leaves the tool's paths as they are.
    fn of(index: usize, calls: &[Call], paths: &Paths) -> Option<Self> {
        let rule = &COMMANDS.sources[index];
        let (mut folders, mut is_moved) = (Vec::new(), rule.needs_folder);
        for call in calls.iter().filter(|call| rule.programs.has(name_of(&call.words[0].text))) {
            let text = call.text();
            let Some(target) = rule.call.first(&text).map(|found| found.field("folder")) else { continue };
            is_moved |= target.is_some();
            folders.push(match target {
                Some(target) => script::entered(call.folder.as_deref(), &target, paths),
                None => call.folder.clone().filter(|_| !rule.needs_folder),
            });
        }
        (is_moved && !folders.is_empty()).then(|| Self { rule: index, folder: agreed(folders.iter()).flatten() })
    }

    /// The place from the step's folder, if it is one of this tool's.
    pub fn place(&self, location: &Location) -> Option<Location> {
        let found = COMMANDS.sources[self.rule].path.first(&*location.path)?;
        let Some(folder) = self.folder.as_deref() else {
            return Some(Location { anchor: Anchor::Unknown, ..location.clone() });
        };
        // Cargo gives a sibling's path from the root of the workspace that both are in.
        if location.anchor == Anchor::Workspace && folder.split('/').next() == location.path.split('/').next() {
            return Some(location.clone());
        }
        let path = found.field("below").map_or(location.path.clone(), RepoPath::from);
        let folder = Folder { path: folder.to_owned().into(), anchor: Anchor::Folder };
        Some(Location { path, ..location.clone() }.within(&folder))
    }
}
