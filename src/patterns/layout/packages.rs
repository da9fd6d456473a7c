//! Works out which package each line of a step came from, by what runners and build tools say as they move about.

use std::collections::HashMap;

use super::item::Item;
use super::scripted::{Scripted, Site, Source};
use super::spec::EntryRole;
use crate::log::{Line, Mark, Step};
use crate::model::{Anchor, Folder, Location, RepoPath};
use crate::patterns::Catalogue;

/// Where some output came from.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Package {
    /// Where its tool ran.
    pub cwd: Folder,
    /// The folder that the tool takes for its project's, if that is another.
    pub(super) project: Option<RepoPath>,
    /// A runner's name for it, where none gives its folder.
    pub name: Option<String>,
    /// Which run of its tool it is, where the script runs that in several folders.
    pub(super) run: Option<usize>,
    sources: Vec<Source>,
}

/// The output from one line on, up to the next span of the same stream.
#[derive(Default)]
struct Span {
    from: u64,
    /// The task that it is the output of, which may give its folder only later.
    task: Option<String>,
    name: Option<String>,
    /// The task's own folder.
    folder: Option<Folder>,
    /// That of the shell or the build tool around it.
    outer: Folder,
}

/// The lines with one task's prefix, or those with none.
#[derive(Default)]
struct Stream {
    spans: Vec<Span>,
    /// The folders that were entered and not yet left, each with its depth of recursion.
    entered: Vec<(Folder, Option<String>)>,
    shell: Folder,
}

#[derive(Default)]
pub struct Packages {
    streams: HashMap<Option<String>, Stream>,
    /// The folders that tools named for themselves: the line, its task, the tool's layout and the folder.
    projects: Vec<(u64, Option<String>, String, Folder)>,
    /// The modules whose tests failed: the tool's layout, the task and the folder.
    modules: Vec<(String, Option<String>, RepoPath)>,
    /// The lines that only say that the task in a folder has failed.
    ends: Vec<(u64, Folder)>,
    script: Scripted,
    /// The folder of the output that only the script can place. `None` where a trace or an input tells more.
    unplaced: Option<Folder>,
}

impl Packages {
    /// `banners` are the lines that tell of packages, in order.
    pub(super) fn of(step: &Step, banners: &[&Item], catalogue: &Catalogue) -> Self {
        let script = Scripted::of(step, catalogue.paths());
        let has_subshell =
            step.commands().iter().flat_map(|it| it.split(['&', ';'])).any(|it| it.trim().starts_with('('));
        let is_traced = banners.iter().any(|it| it.role == EntryRole::Cd);
        let input = step.script.iter().find_map(|line| line.text.trim().strip_prefix("working-directory: "));
        let scripted = || script.site().folder().filter(|_| !is_traced || script.moves_by_flags());
        let shell = input.map_or_else(scripted, |it| catalogue.paths().folder(it));
        let shell = shell.filter(|it| !it.path.starts_with("..")).unwrap_or_default();
        let has_lost_banners = step.unkept.iter().any(|it| {
            catalogue
                .layout(&it.layout)
                .and_then(|layout| layout.entries.get(it.entry))
                .is_some_and(|it| it.role.tells_package())
        });
        let outer = if has_lost_banners { unknown() } else { shell.clone() };
        let unplaced = (input.is_none() && !is_traced).then(|| shell.clone());
        let unprefixed = Stream { spans: vec![Span { outer, ..Span::default() }], entered: Vec::new(), shell };
        let mut all = Self { streams: HashMap::from([(None, unprefixed)]), script, unplaced, ..Self::default() };
        banners.iter().for_each(|banner| all.read(banner, has_subshell, catalogue));
        // A task that fails says so. After one that passed, the step went on to other commands.
        let last = all.streams.get_mut(&None).and_then(|it| it.spans.last_mut()).filter(|_| step.has(Mark::Trailer));
        last.into_iter().for_each(|last| last.folder = None);
        all
    }

    fn read(&mut self, banner: &Item, has_subshell: bool, catalogue: &Catalogue) {
        let (from, prefixed) = (banner.line.number, named(banner.line, "task", catalogue));
        // Turborepo joins a package and its script by `:` in one place and by `#` in another.
        let task = banner.fields.get("task").map(|task| task.replacen('#', ":", 1));
        let stated = banner.fields.get("folder");
        let folder = stated.and_then(|text| catalogue.paths().folder(text));
        let around = self.streams[&None].current();
        if banner.role == EntryRole::Folder {
            return self.projects.extend(folder.map(|folder| (from, prefixed, banner.layout.id.clone(), folder)));
        }
        if banner.role == EntryRole::Module {
            return self.modules.extend(folder.map(|folder| (banner.layout.id.clone(), task, folder.path)));
        }
        // A runner names its task at the end even if it put that name before no line.
        let is_known = |task: &String| {
            self.streams.len() > 1 || self.streams[&None].spans.iter().any(|span| span.task.as_ref() == Some(task))
        };
        if let (EntryRole::TaskEnd, Some(task)) = (banner.role, task.clone().filter(is_known).or(prefixed.clone())) {
            let Some(folder) = folder.map(|folder| folder.within(&around)) else { return };
            self.ends.push((from, folder.clone()));
            return self.place_task(&task, &folder);
        }
        let names_task = banner.role == EntryRole::TaskEnd && task.is_some();
        self.ends.extend(folder.clone().filter(|_| names_task).map(|folder| (from, folder.within(&around))));
        let stream = self.stream(prefixed);
        let folder_here = folder.clone().map(|it| it.within(&stream.current()));
        let mut span = Span { from, ..Span::default() };
        match banner.role {
            EntryRole::Task => {
                // A package manager's banner comes just after that of the runner which started it.
                let last = stream.spans.last().filter(|last| last.from + BANNER_LINES >= from);
                span.task = task.or_else(|| last?.task.clone());
                span.name = banner.fields.get("package").cloned().or_else(|| last?.name.clone());
                span.folder = folder_here;
            }
            EntryRole::TaskEnd => {
                stream
                    .spans
                    .last_mut()
                    .into_iter()
                    .for_each(|last| last.folder = last.folder.take().or(folder_here.clone()));
            }
            EntryRole::Enter => {
                stream.entered.push((folder_here.unwrap_or_else(unknown), banner.fields.get("level").cloned()))
            }
            EntryRole::Leave => {
                let left = stream.entered.iter().rposition(|(it, _)| folder.as_ref().is_none_or(|left| it == left));
                left.into_iter().for_each(|left| _ = stream.entered.remove(left));
            }
            _ => stream.shell = after_cd(&stream.shell, folder, has_subshell),
        }
        span.outer = stream.current();
        stream.spans.push(span);
    }

    fn stream(&mut self, task: Option<String>) -> &mut Stream {
        let shell = self.streams[&None].current();
        let first = Span { outer: shell.clone(), ..Span::default() };
        self.streams.entry(task).or_insert_with(|| Stream { spans: vec![first], entered: Vec::new(), shell })
    }

    /// Gives a task its folder, whether its lines have a prefix or follow a banner.
    fn place_task(&mut self, task: &str, folder: &Folder) {
        let place = |span: &mut Span| _ = span.folder.get_or_insert_with(|| folder.clone());
        self.stream(Some(task.to_owned())).spans.iter_mut().for_each(place);
        let unprefixed = self.stream(None);
        unprefixed.spans.iter_mut().filter(|span| span.task.as_deref() == Some(task)).for_each(place);
        if let Some(last) = unprefixed.spans.last().filter(|last| last.task.as_deref() == Some(task)) {
            let after = Span { from: u64::MAX, outer: last.outer.clone(), ..Span::default() };
            unprefixed.spans.push(after);
        }
    }

    /// Whether a line only says that the task which gave this report has failed.
    pub fn ends_task_of(&self, line: &Line, item: &Item) -> bool {
        self.ends.iter().any(|(number, folder)| *number == line.number && folder.path == item.source.cwd.path)
    }

    /// The package that printed a line.
    pub fn of_line(&self, line: &Line, catalogue: &Catalogue) -> Package {
        self.at(line, catalogue, || (self.script.site(), None))
    }

    /// `scripted` is asked where the output itself does not tell.
    fn at(&self, line: &Line, catalogue: &Catalogue, scripted: impl Fn() -> (Site, Option<usize>)) -> Package {
        let stream = self.streams.get(&named(line, "task", catalogue)).or(self.streams.get(&None));
        let Some(span) = stream.and_then(|it| it.spans.iter().rfind(|span| span.from <= line.number)) else {
            return Package::default();
        };
        let name = named(line, "package", catalogue).or(span.name.clone()).filter(|_| span.folder.is_none());
        let package = Package { cwd: span.folder.clone().unwrap_or(span.outer.clone()), name, ..Package::default() };
        if span.folder.is_some() || package.name.is_some() || self.unplaced.as_ref() != Some(&span.outer) {
            return package;
        }
        let (site, run) = scripted();
        let package = Package { run, sources: self.script.sources.clone(), ..package };
        match site {
            Site::Named(name) => Package { name: Some(name), ..package },
            site => Package { cwd: site.folder().unwrap_or_else(unknown), ..package },
        }
    }

    /// The same for a report, whose tool may have named its project's folder.
    pub(super) fn of_item(&self, item: &Item, notes: &[Item], catalogue: &Catalogue) -> Package {
        let start = &item.blocks[0].lines[item.blocks[0].start];
        let mut package = self.at(start, catalogue, || self.script.site_of(item, notes, catalogue.paths()));
        let task = named(start, "task", catalogue);
        if let Some(folder) = entered_by_echo(item, notes, catalogue).filter(|_| task.is_none()) {
            let is_there = package.cwd.path.ends_with(&*folder.path);
            package.cwd = if is_there { package.cwd } else { folder.within(&package.cwd) };
        }
        if let Some(module) = self.module_of(item) {
            return Package { project: Some(module.clone()), ..package };
        }
        let is_own = |(line, of, layout, _): &&_| *line < start.number && *of == task && *layout == item.layout.id;
        let Some((.., project)) = self.projects.iter().rfind(is_own).filter(|it| !package.cwd.path.is_in(&it.3.path))
        else {
            return package;
        };
        // pytest gives its paths from the folder that it was started in, which may lie above the project's.
        let file = item.test.as_ref().and_then(|test| test.file()).or_else(|| Some(item.location.clone()?.path));
        let (above, shared) = project.path.above(file.as_deref().unwrap_or_default());
        // A flag that names the project shows the way to it, and the test may then lie outside.
        let flagged = self.script.projects(item, catalogue.paths());
        let by_flag =
            flagged.iter().map(|path| project.path.above(&format!("{path}/"))).find(|it| it.1 > 0 && shared == 0);
        let cwd = Folder { path: by_flag.map_or(above, |it| it.0).to_owned().into(), anchor: project.anchor };
        Package { cwd, project: by_flag.is_none().then(|| project.path.clone()), ..Package::default() }
    }

    /// Modules that are built at once mix their output, so a report's task is asked for only where several failed.
    fn module_of(&self, item: &Item) -> Option<&RepoPath> {
        let failed: Vec<_> = self.modules.iter().filter(|(layout, ..)| *layout == item.layout.id).collect();
        let own = failed.iter().find(|(_, task, _)| failed.len() == 1 || task.as_deref() == item.field("task"));
        own.map(|(.., folder)| folder)
    }
}

/// Make shows `cd till && pytest` but not where that ends, so the folder holds only for that tool's reports.
fn entered_by_echo(item: &Item, notes: &[Item], catalogue: &Catalogue) -> Option<Folder> {
    let echo = notes.iter().rfind(|note| note.role == EntryRole::Echo && note.line.number < item.line.number)?;
    let (folder, call) = echo.field("call")?.strip_prefix("cd ")?.split_once(" && ")?;
    let tool = item.layout.id.split('/').next()?.replace('-', " ");
    catalogue.paths().folder(folder).filter(|_| call.contains(&tool) && !call.contains("cd "))
}

/// How many lines apart two banners of one task may be.
const BANNER_LINES: u64 = 3;

fn named(line: &Line, capture: &str, catalogue: &Catalogue) -> Option<String> {
    catalogue.prefixes().named(line.text.as_bytes(), capture).map(|name| String::from_utf8_lossy(name).into_owned())
}

fn unknown() -> Folder {
    Folder { anchor: Anchor::Unknown, ..Folder::default() }
}

impl Stream {
    fn current(&self) -> Folder {
        match &self.entered[..] {
            // Two makes run side by side, and either may have printed the line.
            [.., (_, Some(one)), (_, Some(other))] if one == other => unknown(),
            [.., (last, _)] => last.clone(),
            [] => self.shell.clone(),
        }
    }
}

/// A trace does not show where a subshell ends, so a `cd` may start from the step's folder again.
fn after_cd(before: &Folder, entered: Option<Folder>, has_subshell: bool) -> Folder {
    let Some(entered) = entered else { return Folder::default() };
    let is_sibling = before.path.split('/').next() == entered.path.split('/').next();
    if !entered.path.starts_with("..") && (has_subshell || is_sibling) { entered } else { entered.within(before) }
}

impl Package {
    /// A place that its tool gave, from the repository's root where that can be told.
    pub fn place(&self, location: Location, catalogue: &Catalogue) -> Location {
        let is_relative = matches!(location.anchor, Anchor::Folder | Anchor::Workspace);
        if let Some(placed) = self.sources.iter().filter(|_| is_relative).find_map(|source| source.place(&location)) {
            return placed;
        }
        let is_lost = self.name.is_some()
            && location.anchor != Anchor::Root
            && catalogue.paths().package_of(&location.path).is_none();
        if is_lost { Location { anchor: Anchor::Unknown, ..location } } else { location.within(&self.cwd) }
    }

    /// The package's folder, for a problem at this place. A test belongs where it ran, wherever its error was thrown.
    pub fn folder(&self, location: Option<&Location>, is_test: bool, catalogue: &Catalogue) -> Option<RepoPath> {
        let paths = catalogue.paths();
        let named = paths.above_build(self.project.as_ref().unwrap_or(&self.cwd.path));
        let file = location.filter(|it| it.anchor != Anchor::Unknown).map(|it| &it.path);
        let usual = file.and_then(|file| paths.package_of(file));
        let is_named = !named.is_empty() && (is_test || file.is_none_or(|file| file.is_in(named)));
        if is_named { usual.filter(|it| it.is_in(named)).or(Some(named.to_owned().into())) } else { usual }
    }
}
