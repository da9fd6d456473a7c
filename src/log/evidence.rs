//! What is kept of a log. The history store holds it, so a field added later needs a default.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Progress, Silence, StepList};
use crate::model::{Masked, TestReport, Version};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Evidence {
    /// The runner's own `Complete job name`.
    pub job_name: Option<Masked>,
    /// What the job took from outside the repository: `runner image`, and each `action@ref` or
    /// `workflow@ref` with the commit that it resolved to.
    pub environment: BTreeMap<String, String>,
    /// The versions that its output states, the latest last.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub versions: Vec<Version>,
    /// The commit that it checked out and, if that is a pull request's merge, the base's commit in it.
    pub commit: Option<String>,
    pub merged_into: Option<String>,
    pub dialect: Dialect,
    /// It opens as a job's log does, so it is no excerpt.
    pub has_start: bool,
    /// It reaches the job's clean-up.
    pub has_end: bool,
    /// The time of its last line.
    pub ended: Option<Timestamp>,
    /// Whether the job passed, by the heading of the page that it was copied from.
    pub stated_to_pass: Option<bool>,
    pub steps: StepList,
    /// The first warnings and notices of all steps, and how many more there were.
    pub annotations: Vec<LoggedAnnotation>,
    pub annotations_dropped: u64,
    /// The job's JUnit reports, once they have been looked for.
    pub report: Option<TestReport>,
    /// That of the sieve which chose the lines.
    pub revision: String,
}

/// A `##[warning]` or `##[notice]` message.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct LoggedAnnotation {
    pub is_notice: bool,
    pub line: u64,
    pub message: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Dialect {
    #[default]
    Plain,
    Actions,
    /// Copied from the Actions log viewer, which has no timestamps and shows `##[error]` as `Error: `.
    Viewer,
    Travis,
    GitLab,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Step {
    pub kind: StepKind,
    /// The name that the input gives it.
    pub name: Option<String>,
    /// The action, or the script's first line.
    pub heading: String,
    /// The start of the echoed script and inputs.
    pub script: Vec<Line>,
    pub began: Option<Timestamp>,
    /// The time of its last error or trailer.
    pub failed_at: Option<Timestamp>,
    /// The output that was kept, in order, without blank lines.
    pub lines: Vec<Line>,
    /// How many lines of output it had, without blank ones.
    pub length: u64,
    /// One line of each shape among the other lines of interest, so that an excuse can account for them too.
    pub spare_lines: Vec<Line>,
    /// It had more of those than could be kept.
    pub has_overflowed: bool,
    /// The passages that a layout knows, in order.
    pub blocks: Vec<Block>,
    pub unkept: Vec<Unkept>,
    /// For a step that failed: the most seconds between two of its lines.
    pub longest_pause: Option<u64>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub silences: Vec<Silence>,
    /// For a step that may have been stopped.
    pub progress: Option<Progress>,
    /// The number of the line that opens it, or 0.
    pub first_line: u64,
}

/// How many blocks of one entry were past the bounds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Unkept {
    pub layout: String,
    pub entry: usize,
    pub count: u64,
}

/// The lines of one entry of a layout, such as the report of one failed test.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Block {
    pub layout: String,
    /// Which of the layout's entries it is.
    pub entry: usize,
    /// How many other programs' prefixes stand before each line.
    pub depth: u8,
    pub heading: Option<Line>,
    pub lines: Vec<Line>,
    /// Which of `lines` it was known by.
    pub start: usize,
    /// It was too long, and has lost its middle.
    pub is_cut: bool,
}

impl Block {
    /// The number of the line that it was known by.
    pub fn number(&self) -> u64 {
        self.lines.get(self.start).map_or(0, |line| line.number)
    }

    /// The numbers of its first and last lines.
    pub fn span(&self) -> Option<(u64, u64)> {
        Some((self.lines.first()?.number, self.lines.last()?.number))
    }

    /// The numbers of its lines, without those of other programs that stand between them.
    pub fn numbers(&self) -> Vec<RangeInclusive<u64>> {
        let runs = self.lines.chunk_by(|a, b| self.is_cut || a.ordinal + 1 == b.ordinal);
        runs.map(|run| run[0].number..=run[run.len() - 1].number).collect()
    }

    pub fn has_line(&self, number: u64) -> bool {
        // Other programs' lines may stand between its own.
        let is_between = || self.span().is_some_and(|(first, last)| (first..=last).contains(&number));
        self.lines.binary_search_by_key(&number, |line| line.number).is_ok() || self.is_cut && is_between()
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum StepKind {
    /// Whatever comes before the first step, which is all of a plain log.
    #[default]
    Opening,
    Script,
    Action,
    CleanUp,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Line {
    /// Its number in the input.
    pub number: u64,
    /// How many of the step's output lines come before it.
    #[serde(rename = "place")]
    pub ordinal: u64,
    pub mark: Mark,
    /// Without its timestamp, colour and marker.
    pub text: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mark {
    #[default]
    Output,
    /// An error annotation.
    Error,
    /// A later line of an error annotation.
    ErrorDetail,
    Warning,
    /// A command that was about to run, or the title of a group.
    Command,
    /// The CI's own word that the step failed, with nothing but an exit code.
    Trailer,
}

impl Mark {
    /// The mark of an error annotation with this text.
    pub fn of_error(text: &[u8]) -> Self {
        if text.starts_with(b"Process completed with exit code ") { Self::Trailer } else { Self::Error }
    }
}

impl Evidence {
    /// Only GitHub's own machines name their image.
    pub fn is_on_hosted_runner(&self) -> bool {
        self.environment.contains_key("runner image")
    }

    /// Whether it stops before the job does: it opens as a whole log, or its last step has only just begun.
    pub fn is_cut_short(&self) -> bool {
        let has_just_begun = |step: &Step| step.lines.last().is_none_or(|line| line.mark == Mark::Command);
        !self.has_end
            && (self.has_start
                || self.dialect == Dialect::Actions && self.steps.outline().last().is_some_and(has_just_begun))
    }
}

impl Step {
    /// Every line that was kept, in no order and some of them twice.
    pub fn kept_lines(&self) -> impl Iterator<Item = &Line> {
        self.lines.iter().chain(&self.spare_lines).chain(self.blocks.iter().flat_map(|block| &block.lines))
    }

    pub fn has(&self, mark: Mark) -> bool {
        self.lines.iter().any(|line| line.mark == mark)
    }

    /// The name that the CI gives a step that has none of its own.
    pub fn title(&self, evidence: &Evidence) -> Option<String> {
        let on_github = matches!(evidence.dialect, Dialect::Actions | Dialect::Viewer);
        match self.kind {
            StepKind::Opening => (on_github && evidence.has_start).then(|| "Set up job".to_owned()),
            StepKind::Script | StepKind::Action if on_github => Some(format!("Run {}", self.heading)),
            _ => Some(self.heading.clone()),
        }
    }

    /// The lines of the script, without the shell and variables that are echoed after it.
    pub fn commands(&self) -> Vec<&str> {
        let texts = self.script.iter().map(|line| line.text.trim());
        let script: Vec<&str> =
            texts.take_while(|text| !["shell: ", "with:", "env:"].iter().any(|key| text.starts_with(key))).collect();
        if script.is_empty() { vec![&self.heading] } else { script }
    }

    /// What a script step ran.
    pub fn command(&self) -> Option<String> {
        const MOST_LINES: usize = 12;
        let mut lines = self.commands();
        lines.retain(|line| !line.starts_with('#'));
        if lines.len() > MOST_LINES {
            lines.splice(MOST_LINES - 1.., ["…"]);
        }
        (self.kind == StepKind::Script && !lines.is_empty()).then(|| lines.join("\n"))
    }

    pub fn is_marked(&self) -> bool {
        self.has(Mark::Trailer) || self.has(Mark::Error)
    }
}

/// A hash that is equal for lines that differ only in their numbers and spacing.
pub fn shape_of(text: &[u8]) -> u64 {
    const FNV_PRIME: u64 = 0x0100_0000_01b3;
    /// For each byte, a factor and an addend. They spare a branch that could not be predicted.
    static STEPS: [(u64, u64); 256] = {
        let (mut steps, mut byte) = ([(1, 0); 256], b'!' as usize);
        while byte < 256 {
            if !(byte as u8).is_ascii_digit() {
                steps[byte] = (FNV_PRIME, byte as u64);
            }
            byte += 1;
        }
        steps
    };
    text.iter().fold(0, |hash, &byte| {
        let (factor, addend) = STEPS[usize::from(byte)];
        hash.wrapping_mul(factor).wrapping_add(addend)
    })
}
