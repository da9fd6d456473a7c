//! Sorts a log's lines into steps, and keeps their number within bounds.

use std::mem::take;

use super::clean::{self, Clock, Stamp};
use super::gitlab;
use super::keep::Keeper;
use super::progress;
use super::secrets::mask_evidence;
use super::setup::{self, SetUp};
use super::sifted::{Lines, Sifted};
use super::split;
use super::structure::{self, Echo, Meaning};
use super::tail::shortened;
use super::versions::Versions;
use super::{Dialect, Evidence, Interest, Line, LoggedAnnotation, Mark, Sieve, Step, StepKind, Unkept};
use crate::patterns::layout::Collector;
use crate::redact::Known;

const SCRIPT_LINES: usize = 60;
/// Past these, the oldest steps are cut to their ends and then dropped.
const KEPT_LINES: usize = 16_000;
const KEPT_STEPS: usize = 300;
/// What is left of a step that is known not to matter.
const BRIEF_LINES: usize = 40;
const BRIEF_BLOCKS: usize = 20;
/// The lines in the blocks of all steps, past which the oldest steps give up theirs.
const KEPT_BLOCK_LINES: usize = 60_000;
const KEPT_ANNOTATIONS: usize = 300;
const ANNOTATION_BYTES: usize = 4000;

pub struct Steps<'a> {
    sieve: &'a Sieve,
    evidence: Evidence,
    step: Step,
    /// How many steps have begun.
    begun: u64,
    keeper: Keeper,
    collector: Collector<'a>,
    set_up: SetUp,
    versions: Versions<'a>,
    known: Known,
    given_name: Option<String>,
    /// A `Run …` line that the next line will show to be a step's start, or not.
    undecided: Option<(u64, Vec<u8>)>,
    echo: Option<Echo>,
    /// Inside a script that Travis quotes, over several lines, to say how it exited.
    in_trailer: bool,
    gitlab: gitlab::Layout,
    stamp: Option<Stamp>,
    last_mark: Mark,
}

impl<'a> Steps<'a> {
    pub fn new(sieve: &'a Sieve) -> Self {
        Self {
            sieve,
            evidence: Evidence { revision: sieve.revision().to_owned(), ..Evidence::default() },
            step: Step::default(),
            begun: 0,
            keeper: Keeper::default(),
            collector: Collector::new(&sieve.layouts),
            set_up: SetUp::default(),
            versions: Versions::new(&sieve.versions),
            known: Known::default(),
            given_name: None,
            undecided: None,
            echo: None,
            in_trailer: false,
            gitlab: gitlab::Layout::default(),
            stamp: None,
            last_mark: Mark::default(),
        }
    }

    pub fn read(&mut self, mut lines: Lines) {
        // Nearly every line of a long log is a step's own output, and is spared the other questions, even its time.
        let (mut is_amid_output, mut latest) = (self.is_amid_output(), None);
        loop {
            if is_amid_output && self.keeper.is_idle() && self.collector.is_idle() && self.versions.is_idle() {
                latest = lines.pass_routine(&mut self.keeper.tail).or(latest);
            }
            let Some((number, line)) = lines.next() else { return self.note_output(latest) };
            if line.may_name_secret {
                self.known.glance_at(line.text);
            }
            if is_amid_output && line.is_output {
                latest = Some(line.written);
                self.keeper.tail.clock = Clock::of_stamped(line.written);
                self.keeper.push(number, Mark::Output, line.text, line.interest);
                self.collector.read(&self.keeper.tail, line.cues);
                self.versions.read(line.text, line.version_rules);
            } else {
                self.note_output(latest.take());
                self.read_any(number, line);
                is_amid_output = self.is_amid_output();
            }
        }
    }

    /// The step that the latest line is in: how many have begun, the step, and what is known of the log so far.
    pub fn current(&self) -> (u64, &Step, &Evidence) {
        (self.begun, &self.step, &self.evidence)
    }

    fn is_amid_output(&self) -> bool {
        let has_begun = self.step.kind != StepKind::Opening && self.stamp.is_some();
        has_begun && self.evidence.dialect == Dialect::Actions && self.undecided.is_none() && self.echo.is_none()
    }

    fn note_output(&mut self, latest: Option<&[u8]>) {
        if let Some(written) = latest {
            (self.stamp, self.last_mark) = (clean::split_stamp(written).0, Mark::Output);
        }
    }

    #[inline(never)]
    pub fn read_any(&mut self, number: u64, line: Sifted) {
        let ((stamp, raw), text) = (clean::split_stamp(split::held_start(line.written)), line.text);
        if self.stamp.is_none() {
            self.step.began = stamp.and_then(Stamp::time);
        }
        let continues = stamp.is_none() && self.stamp.is_some();
        self.stamp = stamp.or(self.stamp);
        self.note_setting(raw, text, stamp.is_some());
        self.decide(raw, text);
        if let Some(echo) = self.echo {
            self.echo = echo.advance(text);
            if self.echo.is_some() {
                return self.keep_script(number, text);
            }
        }
        let meaning = structure::meaning(self.evidence.dialect, &mut self.gitlab, raw, text);
        if self.evidence.dialect == Dialect::Travis {
            self.in_trailer = structure::continues_trailer(self.in_trailer, &meaning);
        }
        let (mark, message) = match meaning {
            Meaning::Text(Mark::Output, text) if continues => (self.continued_mark(), text),
            Meaning::Text(Mark::Output, text) if self.in_trailer => (Mark::Command, text),
            Meaning::Text(mark, text) => (mark, text),
            Meaning::Begin(kind, heading) => return self.begin(kind, heading),
            Meaning::PerhapsBegin(heading) => return self.undecided = Some((number, heading.to_vec())),
            Meaning::Nothing => return,
        };
        if mark == Mark::Warning {
            self.keep_annotation(number, text, message);
        }
        self.keep(number, mark, message, line.interest);
        self.collector.read(&self.keeper.tail, line.cues);
        self.versions.read(message, line.version_rules);
    }

    /// `text` is the whole line, which has a marker unless it continues a message.
    fn keep_annotation(&mut self, line: u64, text: &[u8], message: &[u8]) {
        let Evidence { annotations, annotations_dropped, .. } = &mut self.evidence;
        if text.len() == message.len() {
            let last = annotations
                .last_mut()
                .filter(|last| *annotations_dropped == 0 && last.message.len() < ANNOTATION_BYTES);
            last.into_iter().for_each(|last| last.message += &format!("\n{}", shortened(message)));
        } else if annotations.len() < KEPT_ANNOTATIONS {
            annotations.push(LoggedAnnotation {
                is_notice: text.starts_with(b"##[notice]"),
                line,
                message: shortened(message),
            });
        } else {
            *annotations_dropped += 1;
        }
    }

    fn note_setting(&mut self, raw: &[u8], text: &[u8], stamped: bool) {
        let dialect = self.evidence.dialect;
        if dialect == Dialect::Plain || (dialect == Dialect::Viewer && text.starts_with(b"##[group]")) {
            self.evidence.dialect = structure::dialect_shown_by(raw, text, stamped).unwrap_or(dialect);
        }
        if self.step.kind == StepKind::Opening {
            if !self.evidence.has_start && !stamped {
                self.evidence.stated_to_pass = self.evidence.stated_to_pass.or_else(|| structure::stated_result(text));
            }
            self.evidence.has_start |= structure::opens_job(text);
            self.set_up.read(text, &mut self.evidence);
        }
    }

    /// The later lines of a message have neither timestamp nor marker.
    fn continued_mark(&self) -> Mark {
        match self.last_mark {
            Mark::Error | Mark::ErrorDetail => Mark::ErrorDetail,
            Mark::Warning => Mark::Warning,
            _ => Mark::Output,
        }
    }

    /// Settles whether a `Run …` line began a step, by the line after it. At the end of the log that is empty.
    pub fn decide(&mut self, raw: &[u8], next: &[u8]) {
        let Some((number, heading)) = self.undecided.take() else { return };
        let heading = &heading[..];
        let dialect = self.evidence.dialect;
        let echo = Echo::starting(dialect, heading, raw, next);
        // The viewer leaves out the echo of a step that is folded up.
        let kind = structure::kind_of(heading);
        let opens_paste = self.step.kind == StepKind::Opening && (dialect == Dialect::Viewer || self.keeper.is_empty());
        let folded =
            dialect != Dialect::Actions && (kind == StepKind::Action || opens_paste || self.last_mark == Mark::Trailer);
        if echo.is_none() && !folded {
            let mark = if dialect == Dialect::Actions { Mark::Command } else { Mark::Output };
            return self.keep(number, mark, &[b"Run ", heading].concat(), Interest::None);
        }
        if dialect == Dialect::Plain {
            self.evidence.dialect = Dialect::Viewer;
        }
        self.begin(echo.map_or(kind, |(_, kind)| kind), heading);
        self.step.first_line = number;
        self.echo = echo.map(|(echo, _)| echo);
    }

    /// Starts a step if the input gives this line another step's name than the last.
    pub fn enter_named(&mut self, name: Option<&str>) {
        if name.is_none() || name == self.given_name.as_deref() {
            return;
        }
        self.given_name = name.map(str::to_owned);
        let kind = if self.keeper.is_empty() { self.step.kind } else { StepKind::Action };
        self.begin(kind, b"");
    }

    fn begin(&mut self, kind: StepKind, heading: &[u8]) {
        self.close_step(false);
        self.begun += 1;
        self.evidence.has_end |= kind == StepKind::CleanUp;
        self.step = Step {
            kind,
            name: self.given_name.clone(),
            heading: shortened(heading),
            began: self.stamp.and_then(Stamp::time),
            ..Step::default()
        };
        self.echo = None;
        self.last_mark = Mark::Output;
    }

    fn keep_script(&mut self, number: u64, text: &[u8]) {
        if self.step.script.len() < SCRIPT_LINES {
            self.step.script.push(Line { number, ordinal: 0, mark: Mark::Command, text: shortened(text) });
        }
    }

    fn keep(&mut self, number: u64, mark: Mark, text: &[u8], interest: Interest) {
        if matches!(mark, Mark::Error | Mark::Trailer) {
            self.step.failed_at = self.stamp.and_then(Stamp::time);
        }
        let interest = if mark == Mark::Command { Interest::None } else { interest };
        self.keeper.tail.clock = Clock::of(self.stamp);
        self.keeper.push(number, mark, text, interest);
        self.last_mark = mark;
    }

    /// `is_last` says that the log ends here, as it may when a job is killed.
    fn note_progress(&mut self, is_last: bool) {
        let (tail, step) = (&self.keeper.tail, &mut self.step);
        let has_failed = progress::ends_in_error(tail);
        let is_cut = is_last && !has_failed && matches!(step.kind, StepKind::Script | StepKind::Action);
        step.silences = progress::silences(tail, step, self.stamp.and_then(Stamp::time));
        if has_failed {
            step.longest_pause = progress::longest_pause(tail);
        }
        if is_cut && self.evidence.has_start || (has_failed || is_last) && progress::may_be_stopped(tail) {
            step.progress = Some(progress::read(tail, self.stamp.and_then(Stamp::time), self.sieve));
        }
    }

    fn close_step(&mut self, is_last: bool) {
        self.note_progress(is_last);
        let mut step = take(&mut self.step);
        take(&mut self.keeper).finish(&mut step);
        (step.blocks, step.unkept) = self.collector.finish();
        self.versions.end_step();
        setup::read_checkout(&step, &mut self.evidence);
        if step.length > 0 || !step.heading.is_empty() {
            self.evidence.steps.push(step);
            stay_in_bounds(&mut self.evidence.steps);
        }
    }

    pub fn finish(mut self) -> (Evidence, Known) {
        self.decide(b"", b"");
        self.close_step(true);
        self.evidence.ended = self.stamp.and_then(Stamp::time);
        self.evidence.versions = self.versions.finish();
        self.evidence.stated_to_pass.take_if(|_| self.evidence.dialect != Dialect::Viewer);
        let steps = &mut self.evidence.steps;
        if self.evidence.dialect == Dialect::GitLab {
            gitlab::move_verdict(steps);
        }
        if self.evidence.dialect != Dialect::Plain && steps.iter().any(|step| step.has(Mark::Trailer)) {
            steps.iter_mut().filter(|step| !step.is_marked()).for_each(cut_to_end);
        }
        mask_evidence(&mut self.evidence, &mut self.known);
        (self.evidence, self.known)
    }
}

fn cut_to_end(step: &mut Step) {
    step.has_overflowed |= step.lines.len() > BRIEF_LINES || !step.spare_lines.is_empty();
    step.spare_lines = Vec::new();
    step.lines.drain(..step.lines.len().saturating_sub(BRIEF_LINES));
    step.lines.shrink_to_fit();
    cut_blocks(step);
}

/// The last blocks of a step that passed may name the tests that needed a second try.
fn cut_blocks(step: &mut Step) {
    for block in step.blocks.drain(..step.blocks.len().saturating_sub(BRIEF_BLOCKS)) {
        match step.unkept.iter_mut().find(|it| it.layout == block.layout && it.entry == block.entry) {
            Some(unkept) => unkept.count += 1,
            None => step.unkept.push(Unkept { layout: block.layout, entry: block.entry, count: 1 }),
        }
    }
    step.blocks.shrink_to_fit();
}

/// Gives up what matters least: steps with no error before those with one, and never the first of those or the newest.
fn stay_in_bounds(steps: &mut Vec<Step>) {
    let kept = |steps: &[Step]| steps.iter().map(|step| step.lines.len() + step.spare_lines.len()).sum::<usize>();
    let expendable = |steps: &[Step], wanted: fn(&Step) -> bool| {
        let older = || (0..steps.len() - 1).filter(|&index| wanted(&steps[index]));
        older().find(|&index| !steps[index].is_marked()).or_else(|| older().nth(1))
    };
    while kept(steps) > KEPT_LINES
        && let Some(index) = expendable(steps, |step| step.lines.len() > BRIEF_LINES)
    {
        cut_to_end(&mut steps[index]);
    }
    let in_blocks = |steps: &[Step]| steps.iter().flat_map(|step| &step.blocks).map(|it| it.lines.len()).sum::<usize>();
    while in_blocks(steps) > KEPT_BLOCK_LINES
        && let Some(index) = expendable(steps, |step| step.blocks.len() > BRIEF_BLOCKS)
    {
        cut_blocks(&mut steps[index]);
    }
    if steps.len() > KEPT_STEPS
        && let Some(index) = expendable(steps, |step| step.kind != StepKind::Opening)
    {
        steps.remove(index);
    }
}
