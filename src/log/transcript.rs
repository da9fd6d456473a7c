//! Every line of a log as a reader should see it: cleaned, masked, numbered and placed in its step.

use std::rc::Rc;
use std::sync::LazyLock;

use super::headings::{Headings, StepName};
use super::sifted::Sifted;
use super::steps::Steps;
use super::tail::{is_shortened, shortened};
use super::{Interest, Sieve, clean};
use crate::model::StepResult;
use crate::redact::Known;

/// Lines are masked this many at a time, since a private key is only known by several together.
const BATCH_LINES: usize = 2000;
/// How many lines before a batch are masked again with it. A key's opening line may be among them.
const OVERLAP_LINES: usize = 120;

/// The runner's markers, and what the log viewer shows in their place.
const MARKERS: [(&str, &str); 6] = [
    ("##[error]", "Error: "),
    ("##[warning]", "Warning: "),
    ("##[notice]", "Notice: "),
    ("##[debug]", "Debug: "),
    ("##[group]", ""),
    ("##[command]", ""),
];

#[derive(Clone, Debug)]
pub struct Row {
    /// The line's number in the input, as a report gives it.
    pub number: u64,
    pub step: Rc<StepName>,
    pub text: String,
}

/// Takes rows in order.
pub trait RowSink {
    fn take(&mut self, row: Row);

    /// Masking is the slow part, so rows that are far from any wanted one are dropped without it. Only the row's number
    /// and step may be read.
    fn may_want(&mut self, _row: &Row) -> bool {
        true
    }

    /// Whether the rest of the log can be skipped.
    fn is_done(&self) -> bool {
        false
    }
}

/// Passes rows on without the values that an earlier reading of the same log found.
pub struct WithoutKnown<'a> {
    known: &'a Known,
    sink: &'a mut dyn RowSink,
    /// The latest row's step, as it came and as it goes on.
    step: [Rc<StepName>; 2],
}

impl<'a> WithoutKnown<'a> {
    pub fn new(known: &'a Known, sink: &'a mut dyn RowSink) -> Self {
        Self { known, sink, step: Default::default() }
    }

    fn masked(&mut self, step: &Rc<StepName>) -> Rc<StepName> {
        if !Rc::ptr_eq(step, &self.step[0]) {
            let mut name = StepName::clone(step);
            name.stated.iter_mut().chain(&mut name.heading).for_each(|name| *name = self.known.without_values(name));
            self.step = [Rc::clone(step), Rc::new(name)];
        }
        Rc::clone(&self.step[1])
    }
}

impl RowSink for WithoutKnown<'_> {
    fn take(&mut self, mut row: Row) {
        self.known.mask_values(&mut row.text);
        row.step = self.masked(&row.step);
        self.sink.take(row);
    }

    fn may_want(&mut self, row: &Row) -> bool {
        let step = self.masked(&row.step);
        self.sink.may_want(&Row { number: row.number, step, text: String::new() })
    }

    fn is_done(&self) -> bool {
        self.sink.is_done()
    }
}

pub struct Transcript<'a> {
    /// The scanner's own, so that a step is where a report says it is.
    steps: Steps<'a>,
    headings: Headings<'a>,
    sink: &'a mut dyn RowSink,
    known: Known,
    /// Not masked yet.
    rows: Vec<Row>,
    /// How many of `rows` the sink has had.
    given: usize,
}

impl<'a> Transcript<'a> {
    /// `listed` are the job's steps, where the API or an archive names them.
    pub fn new(listed: &'a [StepResult], sink: &'a mut dyn RowSink) -> Self {
        static NO_WORDS: LazyLock<Sieve> =
            LazyLock::new(|| Sieve::new([], Default::default(), Default::default(), String::new()));
        Self {
            steps: Steps::new(&NO_WORDS),
            headings: Headings::new(listed),
            sink,
            known: Known::default(),
            rows: Vec::new(),
            given: 0,
        }
    }

    /// For a later part of a job, with what the earlier ones gave away.
    pub fn knowing(self, known: Known) -> Self {
        Self { known, ..self }
    }

    /// Takes one whole line, as `Scanner::line` does.
    pub fn line(&mut self, number: u64, step: Option<&str>, line: &[u8]) {
        if self.sink.is_done() {
            return;
        }
        let text = clean::visible(clean::split_stamp(line).1);
        self.steps.enter_named(step);
        if !text.is_empty() {
            let sifted = Sifted {
                written: line,
                text: &text,
                is_output: false,
                interest: Interest::None,
                may_name_secret: false,
                cues: &[],
                version_rules: &[],
            };
            self.steps.read_any(number, sifted);
        }
        self.follow_steps();
        if is_shortened(&text) {
            self.known.learn(&String::from_utf8_lossy(&text));
        }
        if *text != *b"##[endgroup]" {
            self.rows.push(Row { number, step: self.headings.current(), text: shown(&text) });
        }
        // The newest row waits, since the next line can show it to be a step's start or a key's end.
        if self.rows.len() > self.given + BATCH_LINES {
            self.give(self.rows.len() - 1);
        }
    }

    /// Gives the values that were masked. A row that came before such a value was known may still show it.
    pub fn finish(mut self) -> Known {
        self.steps.decide(b"", b"");
        self.follow_steps();
        self.give(self.rows.len());
        self.known
    }

    /// A step that opens with `Run …` is known only a line later, so the rows from there on move to it.
    fn follow_steps(&mut self) {
        if let (true, first @ 1..) = (self.headings.follow(&self.steps), self.steps.current().1.first_line) {
            let of_step = self.rows.iter_mut().rev().take_while(|row| row.number >= first);
            of_step.for_each(|row| row.step = self.headings.current());
        }
    }

    fn give(&mut self, end: usize) {
        if self.rows.iter().filter(|row| self.sink.may_want(row)).count() > 0 {
            let mut masked = self.rows.clone();
            self.known.mask(vec![masked.iter_mut().map(|row| &mut row.text).collect()]);
            masked.drain(self.given..end).for_each(|row| self.sink.take(row));
        }
        self.given = end.min(OVERLAP_LINES);
        self.rows.drain(..end - self.given);
    }
}

fn shown(text: &[u8]) -> String {
    let marked = MARKERS.iter().find_map(|(marker, label)| Some((*label, text.strip_prefix(marker.as_bytes())?)));
    let (label, text) = marked.unwrap_or(("", text));
    label.to_owned() + &shortened(text)
}
