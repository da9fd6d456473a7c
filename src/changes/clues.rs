//! How a failure's own lines point at something that changed.

use super::normal;
use super::step::Step;
use crate::log::{self, Evidence, Line, StepKind};
use crate::model::{
    Category, Change, ChangeKind, Clue, Conclusion, Finding, Job, ProblemKind, RUNNER_IMAGE, StepResult,
};
use crate::patterns::words::*;

const NO_SUCH_COMMAND: i64 = 127;
const MOST_LINES: usize = 300;
/// The frames of an error that no layout knows stand this near to it.
const LINES_AROUND: u64 = 25;

/// What a failure says, with its names made `normal`.
pub struct Fault<'a> {
    pub finding: &'a Finding,
    pub(super) message: String,
    /// The nearest to the cause first.
    pub(super) lines: Vec<String>,
    /// What its step ran, and what that was seen to run.
    pub(super) commands: Vec<String>,
    step: Option<&'a log::Step>,
    log: &'a Evidence,
    pub(super) is_interface_error: bool,
}

/// How a text has a name, the least telling first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Mention {
    /// As it might have any English word.
    Word,
    Code,
    /// As the folder of an installed package.
    Frame,
}

impl<'a> Fault<'a> {
    pub fn of(finding: &'a Finding, log: &'a Evidence) -> Self {
        let cause = finding.failure.line.unwrap_or_default();
        let step = log.steps.iter().find(|step| step.kept_lines().any(|line| line.number == cause));
        let is_its = |line: &&Line| {
            let is_near = finding.kind == ProblemKind::Other && line.number.abs_diff(cause) <= LINES_AROUND;
            finding.passage.iter().any(|range| range.contains(&line.number)) || is_near && is_frame(&normal(&line.text))
        };
        let mut lines: Vec<&Line> = step.into_iter().flat_map(log::Step::kept_lines).filter(is_its).collect();
        lines.sort_by_key(|line| (line.number.abs_diff(cause), line.number));
        lines.dedup_by_key(|line| line.number);
        let lines: Vec<String> = lines.iter().take(MOST_LINES).map(|line| path_form(&line.text)).collect();
        let message = path_form(&finding.failure.message);
        let said = finding.failure.excerpt.iter().filter(|it| it.line == cause).map(|it| it.text.as_str());
        let is_interface_error = said.chain([&*finding.failure.message]).any(|text| INTERFACE_ERRORS.is_in(text));
        let commands = step.map(|step| commands(step, cause)).unwrap_or_default();
        Self { finding, message, lines, commands, step, log, is_interface_error }
    }

    /// A pass proves nothing of a step that it left out.
    pub(super) fn was_passed_by(&self, green: &Job) -> bool {
        let is_listed = |it: &StepResult| {
            Some(&it.name) == self.finding.failure.step.as_ref() && it.conclusion == Conclusion::Success
        };
        let mut logged = green.evidence.iter().flat_map(|log| &log.steps);
        green.steps.iter().any(is_listed) || self.step.is_some_and(|ours| logged.any(|it| it.heading == ours.heading))
    }

    pub(super) fn clue(&self, change: &Change, step: Step) -> Option<Clue> {
        let name = normal(&change.name);
        match change.kind {
            ChangeKind::Runner => None,
            ChangeKind::Image if change.name != RUNNER_IMAGE && self.names_image(&name) => Some(Clue::Named),
            ChangeKind::Image => {
                let is_missing = MISSING_PROGRAMS.is_in(&self.message)
                    || self.message.ends_with(": not found") && self.finding.failure.exit_code == Some(NO_SUCH_COMMAND);
                is_missing.then_some(Clue::MissingProgram)
            }
            ChangeKind::Action => {
                let step = self.step.filter(|step| step.kind == StepKind::Action)?;
                let is_its_step = normal(&step.heading).split('@').next() == name.split('@').next();
                is_its_step.then_some(if self.is_complaint() { Clue::Complained } else { Clue::Ran })
            }
            ChangeKind::Toolchain if step == Step::Patch => None,
            ChangeKind::Toolchain => {
                let is_named = paired(&IMPORT_NAMES, &name).any(|it| mention(&self.message, it) == Some(Mention::Code));
                is_named.then_some(Clue::Named).max(self.as_tool(&name))
            }
            ChangeKind::Package => self.in_text(&name).max(self.as_tool(&name)),
        }
    }

    /// All that its step printed, as far as that was kept, and all that its job ran.
    pub(super) fn surroundings(&self) -> Vec<String> {
        let printed = self.step.into_iter().flat_map(log::Step::kept_lines).map(|line| line.text.as_str());
        printed.chain(self.log.steps.iter().flat_map(|step| step.commands())).map(path_form).collect()
    }

    /// What the error quotes, and the last part of each dotted name in it.
    pub(super) fn names(&self) -> Vec<&str> {
        let words = self.message.split(|c: char| !c.is_alphanumeric() && !"_./:'\"`".contains(c));
        let bare = words.map(|word| word.trim_end_matches(['.', ':'])).filter(|it| !it.contains(['/', '\'', '"', '`']));
        let members = bare.filter_map(|word| Some(word.rsplit_once(['.', ':'])?.1));
        self.quoted().chain(members.filter(|it| it.starts_with(|c: char| !c.is_ascii_digit()))).collect()
    }

    pub(super) fn quoted(&self) -> impl Iterator<Item = &str> {
        self.message.split(['\'', '"', '`']).skip(1).step_by(2)
    }

    fn names_image(&self, image: &str) -> bool {
        let words = self.message.split(|c: char| !c.is_alphanumeric() && !"_./:@".contains(c));
        let mut tagged = words.filter_map(|word| word.rsplit('/').next()?.split_once([':', '@']));
        CONTAINER_WORDS.is_in(&self.message)
            && tagged.any(|(name, tag)| !tag.is_empty() && Some(name) == image.rsplit('/').next())
    }

    fn in_text(&self, package: &str) -> Option<Clue> {
        let names = import_names(package);
        let found = |text: &String| names.iter().filter_map(|name| mention(text, name)).max();
        let is_harness = TEST_HARNESSES.has(package) && self.finding.kind == ProblemKind::Test;
        if found(&self.message) >= Some(Mention::Code) {
            Some(Clue::Named)
        } else if is_harness {
            None
        } else if self.lines.iter().find(|line| is_frame(line)).and_then(found) == Some(Mention::Frame) {
            Some(Clue::Raised)
        } else {
            self.lines.iter().any(|line| found(line) >= Some(Mention::Code)).then_some(Clue::InTraceback)
        }
    }

    /// A test's runner only reports what the test found, and an installer what the registry holds.
    fn as_tool(&self, name: &str) -> Option<Clue> {
        let is_its = |program: &str| import_names(name).iter().any(|it| it == program) || brings_program(name, program);
        let is_linter = self.finding.linter.as_deref().is_some_and(|linter| is_its(&normal(linter)));
        let programs: Vec<&str> = self.commands.iter().filter_map(|command| program(command)).collect();
        let is_another_linter = self.finding.linter.as_deref().is_some_and(|it| programs.contains(&&*normal(it)));
        let has_run = is_linter || !is_another_linter && programs.into_iter().any(is_its);
        let is_messenger = self.finding.kind == ProblemKind::Test || self.finding.category == Category::Dependency;
        (has_run && !is_messenger).then_some(if self.is_complaint() { Clue::Complained } else { Clue::Ran })
    }

    pub(super) fn is_complaint(&self) -> bool {
        self.finding.kind == ProblemKind::Diagnostic || self.finding.category == Category::Lint
    }

    /// A test found another value than it expected.
    pub(super) fn is_comparison(&self) -> bool {
        self.finding.kind == ProblemKind::Test && COMPARISON_WORDS.is_in(&self.message)
    }

    /// Whether a checker speaks of itself, in its error or in a note on the same place.
    pub(super) fn mentions(&self, name: &str) -> bool {
        let place = self.finding.failure.location.as_ref().map(ToString::to_string);
        let is_note = |line: &&Line| place.as_ref().is_some_and(|place| line.text.starts_with(&format!("{place}:")));
        let notes = self.step.iter().flat_map(|step| &step.lines).filter(is_note).map(|line| path_form(&line.text));
        notes.chain([self.message.clone()]).any(|text| mention(&text, name).is_some())
    }

    /// Installed code did not find what it expects of other installed code.
    pub(super) fn is_between_libraries(&self) -> bool {
        let is_place = |line: &&String| line.contains('/') && (line.contains(", line ") || has_line_number(line));
        self.is_interface_error && self.lines.iter().find(is_place).is_some_and(|line| is_frame(line))
    }
}

fn path_form(text: &str) -> String {
    normal(text).replace('\\', "/")
}

fn has_line_number(line: &str) -> bool {
    line.as_bytes().windows(3).any(|it| it[0].is_ascii_alphabetic() && it[1] == b':' && it[2].is_ascii_digit())
}

fn is_frame(line: &str) -> bool {
    PACKAGE_FOLDERS.is_in(line) && (line.contains(", line ") || has_line_number(line))
}

/// The step's script or, if a script runner echoed what it started, the last such command before the cause.
fn commands(step: &log::Step, cause: u64) -> Vec<String> {
    let before =
        step.lines.iter().filter(|line| line.number < cause && step.blocks.iter().all(|it| !it.has_line(line.number)));
    let echoed =
        before.filter_map(|line| line.text.strip_prefix("> ").or_else(|| line.text.strip_prefix("$ "))).next_back();
    let script = step.commands().into_iter().chain(echoed);
    script.flat_map(|line| line.split(['&', ';', '|'])).map(path_form).collect()
}

fn program(command: &str) -> Option<&str> {
    let words = command.split_whitespace().filter(|word| !word.starts_with('_') && !word.contains('='));
    let mut names = words.filter_map(|word| word.rsplit('/').next()?.split('@').next());
    names.find(|name| !PROGRAM_LAUNCHERS.has(name))
}

pub(super) fn brings_program(package: &str, program: &str) -> bool {
    paired(&PACKAGE_PROGRAMS, package).any(|it| it == program)
}

/// The right sides of a list's `package=…` entries.
fn paired<'w>(list: &'w Words, package: &'w str) -> impl Iterator<Item = &'static str> + 'w {
    list.list.iter().filter_map(move |entry| entry.strip_prefix(package)?.strip_prefix('='))
}

pub(super) fn import_names(package: &str) -> Vec<String> {
    let short = [PACKAGE_PREFIXES.after(package), PACKAGE_SUFFIXES.before(package)].into_iter().flatten();
    let mut names: Vec<String> = [package].into_iter().chain(short).map(str::to_owned).collect();
    names.extend(paired(&IMPORT_NAMES, package).map(str::to_owned));
    // The parts of a namespace, and the last part of a Go module.
    if package.contains(['_', '.']) && !package.contains('/') {
        names.extend([".", "/"].map(|separator| package.replace(['_', '.'], separator)));
    } else if package.split('/').next().is_some_and(|host| host.contains('.')) {
        let is_version = |part: &&str| part.strip_prefix('v').is_some_and(|it| it.parse::<u32>().is_ok());
        names.extend(
            package.rsplit('/').find(|part| !is_version(part)).and_then(|it| it.split('.').next()).map(str::to_owned),
        );
    }
    names.retain(|name| !name.is_empty());
    names
}

/// Whether code in the text uses the package.
pub(super) fn is_used_in(text: &str, package: &str) -> bool {
    import_names(package).iter().any(|name| mention(text, name) >= Some(Mention::Code))
}

fn mention(text: &str, name: &str) -> Option<Mention> {
    let is_of_word = |c: char| c.is_alphanumeric() || c == '_';
    let at_place = |(at, _): (usize, &str)| {
        let (before, after) = (&text[..at], &text[at + name.len()..]);
        let is_numbered = |rest: Option<&str>| {
            rest.is_some_and(|it| it.trim_start_matches('v').starts_with(|c: char| c.is_ascii_digit()))
        };
        let has_version =
            is_numbered(after.strip_prefix(['_', '@'])) && after.split('/').next().is_some_and(|it| it.contains('.'));
        if before.ends_with(|c| is_of_word(c) || c == '.' || c == '@') || after.starts_with(is_of_word) && !has_version
        {
            return None;
        }
        if before.ends_with('/') {
            return (PACKAGE_FOLDERS.ends(before) || has_version).then_some(Mention::Frame);
        }
        let quotes = ['\'', '"', '`'];
        let is_code = before.ends_with(quotes) && after.starts_with(quotes)
            || after.strip_prefix(['.', '/']).is_some_and(|rest| rest.starts_with(is_of_word))
            || after.starts_with("::")
            || after.starts_with("==")
            || after.starts_with(": ") && before.trim().is_empty()
            || has_version
            || is_numbered(after.strip_prefix(' ')) && after.split(' ').nth(1).is_some_and(|it| it.contains('.'))
            || ["import ", "package ", "module ", "crate "].iter().any(|word| before.ends_with(word))
            || before.ends_with("from ") && after.starts_with(" import")
            || name.contains(|c: char| !c.is_alphabetic());
        Some(if is_code { Mention::Code } else { Mention::Word })
    };
    text.match_indices(name).filter_map(at_place).max()
}
