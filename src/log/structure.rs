//! What a line means to the CI that wrote it: a step's start, an echoed script, an annotation, a trailer.

use memchr::memmem;

use super::gitlab::Layout;
use super::{Dialect, Mark, StepKind};

#[derive(Debug, PartialEq)]
pub enum Meaning<'a> {
    Text(Mark, &'a [u8]),
    Begin(StepKind, &'a [u8]),
    /// `Run …` begins a step only if an echo follows: scripts print such lines and open such groups too.
    PerhapsBegin(&'a [u8]),
    Nothing,
}

/// The CI that a line gives away, while that is still unknown.
pub fn dialect_shown_by(raw: &[u8], text: &[u8], stamped: bool) -> Option<Dialect> {
    // The viewer shows debug lines with their marker.
    let is_marked = text.starts_with(b"##[") && (stamped || !text.starts_with(b"##[debug]"));
    if is_marked || (stamped && opens_job(text)) {
        Some(Dialect::Actions)
    } else if opens_job(text) {
        Some(Dialect::Viewer)
    } else if raw.starts_with(b"travis_") || text.starts_with(b"Build language: ") {
        Some(Dialect::Travis)
    } else if text.starts_with(b"Running with gitlab-") || raw.starts_with(b"section_start:") {
        Some(Dialect::GitLab)
    } else {
        None
    }
}

pub fn opens_job(text: &[u8]) -> bool {
    text.starts_with(b"Current runner version: ")
}

pub fn meaning<'a>(dialect: Dialect, gitlab: &mut Layout, raw: &[u8], text: &'a [u8]) -> Meaning<'a> {
    match dialect {
        Dialect::Travis => travis(raw, text),
        Dialect::GitLab => gitlab.meaning(raw, text),
        Dialect::Actions => actions(text),
        // Jenkins narrates its pipeline, at length after a failure.
        Dialect::Plain if text.starts_with(b"[Pipeline] ") => Meaning::Nothing,
        Dialect::Viewer | Dialect::Plain => viewer(text),
    }
}

#[inline]
pub fn is_actions_output(text: &[u8]) -> bool {
    !matches!(text, [b'#' | b'[', ..] | [b'P', b'o', ..] | [b'C', b'l', ..])
        || matches!(actions(text), Meaning::Text(Mark::Output, _))
}

fn actions(text: &[u8]) -> Meaning<'_> {
    let Some((marker, rest)) = marker(text) else {
        return match text {
            b"Post job cleanup." | b"Cleaning up orphan processes" => Meaning::Begin(StepKind::CleanUp, text),
            _ if text.starts_with(b"[command]") => Meaning::Text(Mark::Command, text),
            _ => Meaning::Text(Mark::Output, text),
        };
    };
    match marker {
        b"error" => Meaning::Text(Mark::of_error(rest), rest),
        b"warning" | b"notice" => Meaning::Text(Mark::Warning, rest),
        b"group" => rest.strip_prefix(b"Run ").map_or(Meaning::Text(Mark::Command, rest), Meaning::PerhapsBegin),
        b"command" => Meaning::Text(Mark::Command, rest),
        b"section" => {
            rest.strip_prefix(b"Starting: ").map_or(Meaning::Nothing, |name| Meaning::Begin(StepKind::Action, name))
        }
        _ => Meaning::Nothing,
    }
}

fn marker(text: &[u8]) -> Option<(&[u8], &[u8])> {
    let rest = text.strip_prefix(b"##[")?;
    let end = memchr::memchr(b']', rest)?;
    Some((&rest[..end], &rest[end + 1..]))
}

fn is_exit_code(text: &[u8]) -> bool {
    Mark::of_error(text) == Mark::Trailer
}

/// The viewer puts each step's time, such as `1m 4s`, on a line of its own.
fn is_duration(text: &[u8]) -> bool {
    let is_part = |part: &[u8]| {
        matches!(part, [b'0'..=b'9', b'h' | b'm' | b's'] | [b'0'..=b'9', b'0'..=b'9', b'h' | b'm' | b's'])
    };
    text.len() <= "10h 10m 10s".len() && text.split(|&byte| byte == b' ').all(is_part)
}

/// Whether the job passed, if this is the line above the viewer that says so: `failed 2 hours ago in 1m 4s`.
pub fn stated_result(text: &[u8]) -> Option<bool> {
    let passed =
        [(&b"succeeded "[..], true), (b"failed ", false)].into_iter().find(|(word, _)| text.starts_with(word))?.1;
    is_duration(&text[memmem::rfind(text, b" in ")? + 4..]).then_some(passed)
}

fn viewer(text: &[u8]) -> Meaning<'_> {
    // The viewer indents what is inside a group.
    match text.trim_ascii_start().strip_prefix(b"Error: ") {
        Some(rest) if is_exit_code(rest) => Meaning::Text(Mark::Trailer, rest),
        _ if is_exit_code(text) => Meaning::Text(Mark::Trailer, text),
        _ if is_duration(text) => Meaning::Nothing,
        _ => text.strip_prefix(b"Run ").map_or_else(|| actions(text), Meaning::PerhapsBegin),
    }
}

fn travis<'a>(raw: &[u8], text: &'a [u8]) -> Meaning<'a> {
    if let Some(command) = text.strip_prefix(b"$ ") {
        // A tool such as yarn prints `$ ` too, but only Travis times the command.
        let timed = memmem::find(raw, b"travis_time:start").is_some();
        return if timed { Meaning::Begin(StepKind::Script, command) } else { Meaning::Text(Mark::Command, text) };
    }
    if text.starts_with(b"travis_") {
        return Meaning::Nothing;
    }
    if text.starts_with(b"Done. Your build exited with") || text == b"Your build has been stopped." {
        return Meaning::Begin(StepKind::CleanUp, text);
    }
    if text.ends_with(b"\" exited with 0.") {
        return Meaning::Nothing;
    }
    let says = |words: &[u8]| memmem::find(text, words).is_some();
    let failed = text.ends_with(b".") && (says(b"\" exited with ") || says(b"\" failed and exited with "));
    Meaning::Text(if failed { Mark::Trailer } else { Mark::Output }, text)
}

/// Whether this line is part of a Travis trailer that has yet to reach its exit code.
pub fn continues_trailer(already: bool, meaning: &Meaning) -> bool {
    let Meaning::Text(Mark::Output, text) = meaning else { return false };
    (already || text.starts_with(b"The command \"")) && memmem::find(text, b"\" failed").is_none()
}

/// Where we are in the script and inputs that the runner echoes at a step's start.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Echo {
    /// Up to `##[endgroup]`.
    Grouped,
    /// The viewer only indents, so the end is told from the layout: script, `shell:`, then `with:` and `env:`.
    IndentedScript,
    IndentedInputs,
    IndentedVariables,
}

impl Echo {
    /// The echo that starts with `text`, if that is what follows `Run heading`, and the kind of step.
    pub fn starting(dialect: Dialect, heading: &[u8], raw: &[u8], text: &[u8]) -> Option<(Self, StepKind)> {
        let line = text.trim_ascii();
        let is_script =
            line.ends_with(heading) || line.starts_with(b"shell: ") || memmem::find(raw, b"[36;1m").is_some();
        let kind = match line {
            _ if is_script => StepKind::Script,
            b"with:" | b"env:" => StepKind::Action,
            b"##[endgroup]" => kind_of(heading),
            _ => return None,
        };
        Some((if dialect == Dialect::Actions { Self::Grouped } else { Self::IndentedScript }, kind))
    }

    /// The state after `text`, or `None` if that line is no longer part of the echo.
    pub fn advance(self, text: &[u8]) -> Option<Self> {
        let line = text.trim_ascii_start();
        let indent = text.len() - line.len();
        match (self, line) {
            // A cut or edited log may lack the end of the group.
            (Self::Grouped, _) => (text != b"##[endgroup]" && !text.starts_with(b"##[error]Process")).then_some(self),
            (_, b"with:") => Some(Self::IndentedInputs),
            (_, b"env:") => Some(Self::IndentedVariables),
            (Self::IndentedScript, _) if line.starts_with(b"shell: ") => Some(Self::IndentedVariables),
            (Self::IndentedScript | Self::IndentedInputs, _) => (indent >= 2).then_some(self),
            (Self::IndentedVariables, _) => (indent == 4 && is_variable(line)).then_some(self),
        }
    }
}

fn is_variable(line: &[u8]) -> bool {
    let name = line.iter().take_while(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(byte)).count();
    line.get(name) == Some(&b':')
}

/// An action is named by one word: `owner/repo@ref`, `./path` or `docker://image`.
pub fn kind_of(heading: &[u8]) -> StepKind {
    let names_action = heading.contains(&b'@') || heading.starts_with(b"./.github/") || heading.starts_with(b"docker:");
    if names_action && !heading.contains(&b' ') { StepKind::Action } else { StepKind::Script }
}
