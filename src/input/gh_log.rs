//! Splits the output of `gh run view --log` into jobs. Each row is `job<TAB>step<TAB>line`.

use std::borrow::Cow;
use std::collections::{HashMap, VecDeque};

use anyhow::ensure;

use super::limits::JOBS_IN_ONE_LOG;
use crate::log::{Scanner, Sieve, Splitter, visible_text};
use crate::model::{Gap, Job, Run};
use crate::redact::Masked;

const BOM: &[u8] = "\u{feff}".as_bytes();
/// How far down the first row may be, below a title or a shell's prompt.
const TITLE_LINES: usize = 100;
/// How many jobs may take turns. An open scanner holds more memory than its finished evidence.
const OPEN_JOBS: usize = 16;
/// What `gh` writes when it cannot match a line to a step.
const UNKNOWN_STEP: &[u8] = b"UNKNOWN STEP";
const FIRST_LINE: &[u8] = b"Current runner version:";

#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Stamped,
    /// With the timestamps cut out.
    Unstamped,
    /// Copied from a terminal, which turns tabs into spaces.
    Spaced,
}

struct Row<'a> {
    job: &'a [u8],
    step: &'a [u8],
    line: &'a [u8],
}

impl Form {
    /// `None` if the text is not from `gh`.
    pub fn of(start: &[u8]) -> Option<Self> {
        let lines = start.split(|&byte| byte == b'\n').take(TITLE_LINES).map(with_plain_names);
        lines.take_while(|line| !starts_with_stamp(line)).find_map(|line| match Row::tabbed(&line) {
            Some(row) if starts_with_stamp(row.line) => Some(Self::Stamped),
            Some(row) if row.is_from_runner() => Some(Self::Unstamped),
            _ => Row::spaced(&line, b"").map(|_| Self::Spaced),
        })
    }

    /// `None` for a line that only continues the row above, which was of the job `current`.
    fn row<'l>(self, line: &'l [u8], current: &[u8], is_known: impl Fn(&[u8]) -> bool) -> Option<Row<'l>> {
        if self == Self::Spaced {
            return Row::spaced(line, current);
        }
        let row = Row::tabbed(line)?;
        let may_begin_job = match self {
            Self::Unstamped => !row.step.is_empty() && !row.line.is_empty(),
            _ => starts_with_stamp(row.line),
        };
        (may_begin_job || is_known(row.job)).then_some(row)
    }
}

impl<'a> Row<'a> {
    fn tabbed(line: &'a [u8]) -> Option<Self> {
        let mut fields = without_bom(line).splitn(3, |&byte| byte == b'\t');
        let job = fields.next().filter(|job| !job.is_empty())?;
        let step = fields.next()?.trim_ascii();
        Some(Self { job, step, line: fields.next().unwrap_or_default() })
    }

    /// A tab may have become one space, and then only `current`, the job in hand, shows where the name ends.
    fn spaced(line: &'a [u8], current: &[u8]) -> Option<Self> {
        const RUNNER_STAMP: usize = "2025-02-19T21:52:53.1234567".len();
        let is_stamp = |rest: &[u8]| year_end(rest) == Some(4) && rest.get(RUNNER_STAMP) == Some(&b'Z');
        let at = memchr::memchr_iter(b' ', line).take(60).find(|&at| is_stamp(without_bom(&line[at + 1..])))?;
        let names = without_bom(&line[..at]).trim_ascii();
        let continued = (!current.is_empty() && names.starts_with(current)).then_some(current.len());
        let (job, step) = names.split_at(memchr::memmem::find(names, b"  ").or(continued)?);
        let step = step.trim_ascii();
        step.iter().any(u8::is_ascii_alphabetic).then_some(Self { job, step, line: &line[at + 1..] })
    }

    /// A double-byte code page swallows the year's first digit along with the byte-order mark.
    fn repaired_line(&self) -> Cow<'a, [u8]> {
        match year_end(self.line) {
            Some(end) if end != 4 => [b"2", &self.line[end - 3..]].concat().into(),
            _ => self.line.into(),
        }
    }

    fn is_from_runner(&self) -> bool {
        self.step == UNKNOWN_STEP || self.step == b"Set up job" || without_bom(self.line).starts_with(b"##[")
    }
}

/// Some rows may have a pager's colour, or a web page's no-break spaces, and one job must not become two.
fn with_plain_names(line: &[u8]) -> Cow<'_, [u8]> {
    if line.starts_with(b"\x1b[") {
        return visible_text(&String::from_utf8_lossy(line)).into_bytes().into();
    }
    match memchr::memchr(0xa0, line).and_then(|_| str::from_utf8(line).ok()) {
        Some(text) => text.replace('\u{a0}', " ").into_bytes().into(),
        None => line.into(),
    }
}

fn without_bom(line: &[u8]) -> &[u8] {
    line.strip_prefix(BOM).unwrap_or(line)
}

/// Whether a line opens with a timestamp, perhaps after a byte-order mark that PowerShell has mangled.
pub fn starts_with_stamp(line: &[u8]) -> bool {
    year_end(line).is_some()
}

fn year_end(line: &[u8]) -> Option<usize> {
    let junk = line.iter().take(12).take_while(|byte| !byte.is_ascii() || **byte == b'?').count();
    let end = junk + line[junk..].iter().take(4).take_while(|byte| byte.is_ascii_digit()).count();
    matches!(line[end..], [b'-', _, _, b'-', _, _, b'T', _, _, b':', ..] if end >= junk + 3).then_some(end)
}

/// Picks out the rows of the jobs with one name.
pub struct OneJob<'a> {
    form: Form,
    wanted: &'a str,
    current: Vec<u8>,
    /// For each job so far, whether it has that name once it is masked.
    known: HashMap<Vec<u8>, bool>,
}

impl<'a> OneJob<'a> {
    pub fn new(form: Form, wanted: &'a str) -> Self {
        Self { form, wanted, current: Vec::new(), known: HashMap::new() }
    }

    /// Passes on the step and the log's own line, if this line is the job's.
    pub fn read(&mut self, line: &[u8], take: impl FnOnce(Option<&str>, &[u8])) {
        let line = with_plain_names(line);
        let row = self.form.row(&line, &self.current, |name| self.known.contains_key(name));
        if let Some(row) = row.as_ref().filter(|row| row.job != self.current) {
            let is_wanted = || Masked::from(&*String::from_utf8_lossy(row.job.trim_ascii())).as_str() == self.wanted;
            self.current = row.job.to_vec();
            self.known.entry(row.job.to_vec()).or_insert_with(is_wanted);
        }
        match row {
            _ if self.known.get(&self.current) != Some(&true) => {}
            Some(row) if row.step == UNKNOWN_STEP => take(None, &row.repaired_line()),
            Some(row) => take(Some(&String::from_utf8_lossy(row.step)), &row.repaired_line()),
            None => take(None, &line),
        }
    }
}

struct OpenJob<'a> {
    name: Vec<u8>,
    step: Vec<u8>,
    has_begun: bool,
    scanner: Scanner<'a>,
}

pub struct Jobs<'a> {
    splitter: Splitter,
    rows: Rows<'a>,
}

struct Rows<'a> {
    form: Form,
    file: &'a str,
    sieve: &'a Sieve,
    number: u64,
    /// The job that had the latest row is last.
    open: VecDeque<OpenJob<'a>>,
    run: Run,
}

impl<'a> Jobs<'a> {
    pub fn new(form: Form, file: &'a str, sieve: &'a Sieve) -> Self {
        let rows = Rows { form, file, sieve, number: 0, open: VecDeque::new(), run: Run::default() };
        Self { splitter: Splitter::default(), rows }
    }

    pub fn feed(&mut self, chunk: &[u8]) {
        if self.rows.run.jobs.len() <= JOBS_IN_ONE_LOG {
            self.splitter.feed(chunk, |line| self.rows.read(line));
        }
    }

    pub fn finish(mut self) -> anyhow::Result<Run> {
        self.splitter.flush(|line| self.rows.read(line));
        while !self.rows.open.is_empty() {
            self.rows.close(0);
        }
        ensure!(self.rows.run.jobs.len() <= JOBS_IN_ONE_LOG, "it holds more than the limit of {JOBS_IN_ONE_LOG} jobs");
        Ok(self.rows.run)
    }
}

impl Rows<'_> {
    fn read(&mut self, line: &[u8]) {
        self.number += 1;
        let (line, current) = (&*with_plain_names(line), self.open.back().map_or(&[][..], |job| &job.name));
        match self.form.row(line, current, |name| self.open.iter().rev().any(|job| job.name == name)) {
            Some(row) => self.read_row(&row),
            None if line.starts_with(b"log not found: ") && self.run.gaps.len() < JOBS_IN_ONE_LOG => {
                let said = String::from_utf8_lossy(line.trim_ascii());
                let message = format!("`gh` stopped early ({said}), so jobs are missing. Give the run's URL instead.");
                self.run.gaps.push(Gap::new(self.file, message));
            }
            None => {
                if let Some(job) = self.open.back_mut() {
                    job.scanner.line(self.number, None, line);
                }
            }
        }
    }

    fn read_row(&mut self, row: &Row) {
        let begins = memchr::memmem::find(&row.line[..row.line.len().min(64)], FIRST_LINE).is_some();
        self.turn_to(row, begins);
        let Some(job) = self.open.back_mut() else { return };
        job.has_begun |= begins;
        let is_new_step = job.step != row.step;
        if is_new_step {
            job.step = row.step.to_vec();
        }
        let step = (is_new_step && row.step != UNKNOWN_STEP).then(|| String::from_utf8_lossy(row.step));
        job.scanner.line(self.number, step.as_deref(), &row.repaired_line());
    }

    /// Puts the row's job last among the open ones. Two jobs may have one name: a log that begins again is another's.
    fn turn_to(&mut self, row: &Row, begins: bool) {
        if let Some(index) = self.open.iter().rposition(|job| job.name == row.job) {
            if !(begins && (self.open[index].has_begun || self.open[index].step != row.step)) {
                if index + 1 < self.open.len() {
                    self.open.make_contiguous()[index..].rotate_left(1);
                }
                return;
            }
            self.close(index);
        }
        if self.open.len() == OPEN_JOBS {
            self.close(0);
        }
        let scanner = Scanner::new(self.sieve);
        self.open.push_back(OpenJob { name: row.job.to_vec(), step: Vec::new(), has_begun: false, scanner });
    }

    fn close(&mut self, index: usize) {
        self.run.jobs.extend(self.open.remove(index).map(|job| Job {
            name: String::from_utf8_lossy(job.name.trim_ascii()).into_owned().into(),
            file: Some(self.file.to_owned()),
            evidence: Some(job.scanner.finish()),
            ..Job::default()
        }));
    }
}
