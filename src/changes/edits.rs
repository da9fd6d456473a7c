//! What the files that some commits changed have to do with a failure.

use super::clues::{self, Fault};
use super::{Commits, normal};
use crate::model::{Change, ChangedFile, Edit};
use crate::patterns::words::*;

/// A shorter quoted name or value turns up in unrelated code.
const TELLING_BYTES: usize = 4;

pub(super) struct Edits<'a> {
    pub edit: Edit,
    pub may_move_versions: bool,
    files: &'a [ChangedFile],
}

impl<'a> Edits<'a> {
    pub fn of(commits: Commits<'a>, fault: &Fault) -> Self {
        let (files, least) = match commits {
            Commits::Changing(files) => (files, Edit::None),
            Commits::Unread => (&[][..], Edit::Unknown),
        };
        let each: Vec<Edit> = files.iter().map(|file| edit_of(file, files, fault)).collect();
        let may_move_versions = each.contains(&Edit::Versions);
        Self { edit: each.into_iter().fold(least, Edit::max), may_move_versions, files }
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
    file.previous_path.iter().map(|path| of_path(path)).fold(of_path(&file.path), Edit::max)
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

fn is_pointed_at(path: &str, kind: Edit, fault: &Fault) -> bool {
    let (path, finding) = (normal(path), fault.finding);
    let name = path.rsplit('/').next().unwrap_or(&path);
    let is_separator = |c: char| !c.is_alphanumeric() && !"_./@".contains(c);
    let texts = || fault.lines.iter().chain(&fault.commands).chain([&fault.message]);
    let own_words = || texts().flat_map(|text| text.split(is_separator)).filter(|word| !PACKAGE_FOLDERS.is_in(word));
    let is_the_file = |word: &str| word.rsplit('/').zip(path.rsplit('/')).all(|(a, b)| a == b || a == "." || a == "..");
    let place = finding.failure.location.as_ref().map(|location| normal(&location.path));
    if own_words().chain(place.as_deref()).any(|word| is_the_file(word.trim_end_matches('.'))) {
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
    test.iter().chain(&place).any(|text| is_named_after(text)) || own_words().any(imports)
}

/// Whether a changed line holds a name or a value that the error quotes.
fn has_quoted_value(file: &ChangedFile, fault: &Fault) -> bool {
    let quoted = fault.message.split(['\'', '"', '`']).skip(1).step_by(2).filter(|it| it.len() >= TELLING_BYTES);
    let values: Vec<&str> = quoted.collect();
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
