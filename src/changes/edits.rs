//! What the files that some commits changed have to do with a failure.

use std::collections::HashSet;

use super::clues::{self, Fault};
use super::{Commits, normal};
use crate::model::{Change, ChangedFile, Edit};
use crate::patterns::words::*;

/// A shorter quoted name or value turns up in unrelated code.
const TELLING_BYTES: usize = 4;
/// As a whole word, it is then still grounds for doubt.
const DOUBTFUL_BYTES: usize = 3;

pub(super) struct Edits<'a> {
    pub edit: Edit,
    /// They may have moved a version, or the failure may be theirs although it does not point at them.
    pub leave_doubt: bool,
    /// The names in the error that they add to a file that is no list of versions.
    added_names: Vec<&'a str>,
    files: &'a [ChangedFile],
}

impl<'a> Edits<'a> {
    pub fn of(commits: Commits<'a>, fault: &'a Fault) -> Self {
        let (files, least) = match commits {
            Commits::Changing(files) => (files, Edit::None),
            Commits::Unread => (&[][..], Edit::Unknown),
        };
        let each: Vec<(&ChangedFile, Edit)> = files.iter().map(|file| (file, edit_of(file, files, fault))).collect();
        let written = each.iter().filter(|(_, edit)| *edit != Edit::Versions).flat_map(|(file, _)| changed_lines(file));
        let added: Vec<String> = written.filter_map(|line| line.strip_prefix('+')).map(normal).collect();
        let mut added_names = fault.names();
        added_names.retain(|name| name.len() >= DOUBTFUL_BYTES && added.iter().any(|line| has_word(line, name)));

        let surroundings = fault.surroundings();
        let named: HashSet<&str> = surroundings.iter().flat_map(|text| own_words(text)).map(file_name).collect();
        let is_doubtful = |&(file, edit): &(&ChangedFile, Edit)| {
            file.paths().any(|path| named.contains(file_name(&normal(path))))
                || edit == Edit::Versions
                || edit == Edit::OtherCode && may_install(file)
                || edit == Edit::Prose && may_complain_of_prose(fault)
        };
        let leave_doubt = !added_names.is_empty() || each.iter().any(is_doubtful);
        Self { edit: each.iter().map(|(_, edit)| *edit).fold(least, Edit::max), leave_doubt, added_names, files }
    }

    /// Whether they wrote a name that the error has, other than the package's own. It may well be misspelt.
    pub fn add_name_beside(&self, change: &Change) -> bool {
        let own = clues::import_names(&normal(&change.name));
        self.added_names.iter().any(|name| name.len() >= TELLING_BYTES && own.iter().all(|it| it != name))
    }

    /// Whether a line of code that they changed uses it.
    pub fn mention(&self, change: &Change) -> bool {
        let code = self.files.iter().filter(|file| CODE_FILES.ends(&file.path));
        code.flat_map(changed_lines).any(|line| clues::is_used_in(&normal(line), &normal(&change.name)))
    }
}

/// What one of `all` the changed files has to do with the failure.
pub fn edit_of(file: &ChangedFile, all: &[ChangedFile], fault: &Fault) -> Edit {
    let of_path = |path: &str| match kind_of(path, file, all) {
        // An installer names its list, and a test runner its settings, whatever went wrong.
        Edit::Versions => Edit::Versions,
        kind if is_pointed_at(path, kind, fault) => Edit::Involved,
        Edit::OtherCode if has_quoted_value(file, fault) => Edit::Involved,
        Edit::Prose if reads_prose(fault) => Edit::Unknown,
        kind => kind,
    };
    file.paths().map(|path| of_path(path)).fold(Edit::None, Edit::max)
}

fn kind_of(path: &str, file: &ChangedFile, all: &[ChangedFile]) -> Edit {
    let rooted = |path: &str| format!("/{}", path.to_ascii_lowercase());
    let path = rooted(path);
    let is_list = VERSION_LISTS.is_in(&path) && (path.ends_with(".txt") || path.ends_with(".in"));
    let is_data = path.split('/').any(|folder| TEST_FOLDERS.has(folder));
    let only_moves_versions = match file.patch {
        Some(_) => only_changes_numbers(file),
        None => MANIFEST_FILES.ends(&path) && all.iter().any(|other| VERSION_FILES.ends(&rooted(&other.path))),
    };
    match () {
        () if VERSION_FILES.ends(&path) || is_list => Edit::Versions,
        () if PROSE_FILES.ends(&path) && !is_data => Edit::Prose,
        () if CODE_FILES.ends(&path) && !SET_UP_CODE.ends(&path) => Edit::OtherCode,
        () if only_moves_versions && (MANIFEST_FILES.ends(&path) || path.starts_with("/.github/")) => Edit::Versions,
        () => Edit::Unknown,
    }
}

fn changed_lines(file: &ChangedFile) -> impl Iterator<Item = &str> {
    file.patch.iter().flat_map(|patch| patch.lines()).filter(|line| line.starts_with(['+', '-']))
}

/// Each line that it adds is one that it removes, but for a version.
fn only_changes_numbers(file: &ChangedFile) -> bool {
    let forms = |sign: char| {
        let lines = changed_lines(file).filter_map(move |line| line.strip_prefix(sign));
        lines.map(|line| {
            let words = line.split(|c: char| !c.is_alphanumeric());
            let is_version = line.contains('@') || line.contains("version") || line.contains('.');
            words
                .filter(|word| !(word.is_empty() || is_version && word.contains(|c: char| c.is_ascii_digit())))
                .collect::<Vec<_>>()
        })
    };
    forms('+').eq(forms('-'))
}

/// The words and paths of a text, without those of installed packages.
fn own_words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && !"_./@".contains(c)).filter(|word| !PACKAGE_FOLDERS.is_in(word))
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path).trim_end_matches('.')
}

fn has_word(text: &str, word: &str) -> bool {
    let is_of_word = |c: char| c.is_alphanumeric() || c == '_';
    let is_whole = |at: usize| !text[..at].ends_with(is_of_word) && !text[at + word.len()..].starts_with(is_of_word);
    text.match_indices(word).any(|(at, _)| is_whole(at))
}

/// Whether code may choose what is installed.
fn may_install(file: &ChangedFile) -> bool {
    let has = |list: &Words, text: &str| normal(text).split(|c: char| !c.is_alphanumeric()).any(|word| list.has(word));
    has(&INSTALL_PATHS, &file.path) || changed_lines(file).any(|line| has(&INSTALL_WORDS, line))
}

/// No list has every tool that reads documents, so a complaint must show that it is about code.
fn may_complain_of_prose(fault: &Fault) -> bool {
    let place = fault.finding.failure.location.as_ref().map(|it| it.path.to_ascii_lowercase());
    fault.finding.linter.as_deref().is_some_and(|linter| PROSE_TOOLS.is_in(&normal(linter)))
        || fault.is_complaint() && place.is_none_or(|path| PROSE_FILES.ends(&path))
}

fn is_pointed_at(path: &str, kind: Edit, fault: &Fault) -> bool {
    let (path, finding) = (normal(path), fault.finding);
    let name = file_name(&path);
    let texts = || fault.lines.iter().chain(&fault.commands).chain([&fault.message]);
    let words = || texts().flat_map(|text| own_words(text));
    let is_the_file = |word: &str| word.rsplit('/').zip(path.rsplit('/')).all(|(a, b)| a == b || a == "." || a == "..");
    let place = finding.failure.location.as_ref().map(|location| normal(&location.path));
    if words().chain(place.as_deref()).any(|word| is_the_file(word.trim_end_matches('.'))) {
        return true;
    }
    // A test is named after the module that it tests, and an import names it without its ending.
    let mut parts = [name.split('.').next().unwrap_or(name)].into_iter().chain(path.rsplit('/').skip(1));
    let Some(stem) = parts.find(|part| !COMMON_STEMS.has(part)).filter(|_| kind == Edit::OtherCode) else {
        return false;
    };
    let test = finding.test.as_ref().map(|test| normal(test));
    let is_named_after =
        |text: &str| format!("_{}_", text.replace(['/', '.', ':', ' '], "_")).contains(&format!("_{stem}_"));
    let imports = |word: &str| word.contains(['.', '/']) && word.split(['.', '/']).skip(1).any(|part| part == stem);
    test.iter().chain(&place).any(|text| is_named_after(text)) || words().any(imports)
}

/// Whether a changed line holds a name or a value that the error quotes.
fn has_quoted_value(file: &ChangedFile, fault: &Fault) -> bool {
    let values: Vec<&str> = fault.quoted().filter(|it| it.len() >= TELLING_BYTES).collect();
    changed_lines(file).map(normal).any(|line| values.iter().any(|value| line.contains(value)))
}

fn reads_prose(fault: &Fault) -> bool {
    let step = fault.finding.failure.step.as_deref().unwrap_or_default();
    fault
        .commands
        .iter()
        .map(String::as_str)
        .chain([step])
        .chain(fault.finding.test.as_deref())
        .any(|text| PROSE_TOOLS.is_in(&text.replace("docker", "")))
}
