//! Reads a JUnit XML report as it streams by. No entity is expanded and no outside reference followed.

mod names;

use std::io::{self, BufRead, BufReader, Read};

use anyhow::ensure;
use encoding_rs::{Encoding, UTF_8};
use quick_xml::escape::{resolve_predefined_entity, unescape};
use quick_xml::events::{BytesRef, BytesStart, Event};

use self::names::{Passes, can_be_of_one_test, full_name};
use super::{layout, limits};
use crate::log::{Evidence, mask_evidence, visible_text};
use crate::model::{Conclusion, FailedCase, Gap, Job, Run, TestReport, clipped};
use crate::redact::{Known, Masked};

/// How much of a failure's text is read, and how many of its lines at each end are kept.
const TEXT_BYTES: usize = 64 << 10;
const LINES_AT_EACH_END: usize = 30;
const LINE_CHARS: usize = 500;

/// What the start of a document shows it to be.
pub enum Document {
    /// Its first element is a suite. It is in the encoding that it declares, or else in UTF-8.
    Report(&'static Encoding),
    OtherXml,
    /// It may be a report, for all that can be told.
    Unknown,
}

pub fn sniff(start: &[u8]) -> Document {
    if !start.trim_ascii_start().starts_with(b"<") {
        return Document::Unknown;
    }
    let start = String::from_utf8_lossy(start);
    let (mut reader, mut declared) = (quick_xml::Reader::from_str(&start), UTF_8);
    loop {
        match reader.read_event() {
            Ok(Event::Start(root) | Event::Empty(root)) => {
                let name = root.local_name();
                let holds_cases = || start.contains("<testsuite") && start.contains("<testcase");
                return match name.as_ref() {
                    name if is_suite(name) => Document::Report(declared),
                    name if name.contains(char::is_control) || holds_cases() => Document::Unknown,
                    _ => Document::OtherXml,
                };
            }
            // A declaration that could be read is not in UTF-16, or no longer, whatever it says.
            Ok(Event::Decl(declaration)) => declared = declaration.encoder().map_or(UTF_8, Encoding::output_encoding),
            Ok(Event::Text(text)) if text.trim().is_empty() => {}
            Ok(Event::Comment(_) | Event::PI(_) | Event::DocType(_)) => {}
            _ => return Document::Unknown,
        }
    }
}

fn is_suite(element: &str) -> bool {
    matches!(element, "testsuite" | "testsuites")
}

/// A run of one job. A damaged report gives what came before the damage, and is never green.
pub fn read(utf8: impl Read, file: &str) -> anyhow::Result<Run> {
    let mut reader =
        quick_xml::Reader::from_reader(Counted { inner: BufReader::new(utf8), lines: 1, bytes: 0, event_bytes: 0 });
    reader.config_mut().expand_empty_elements = true;
    reader.config_mut().allow_dangling_amp = true;
    let (mut cases, mut buffer) = (Cases::default(), Vec::new());
    let damage = loop {
        buffer.clear();
        reader.get_mut().event_bytes = 0;
        let line = reader.get_ref().lines;
        match reader.read_event_into(&mut buffer) {
            Ok(Event::Start(element)) => cases.open(&element, line)?,
            Ok(Event::End(_)) => cases.close(),
            Ok(Event::Text(text)) => cases.text(&text, line),
            Ok(Event::CData(text)) => cases.text(&text, line),
            Ok(Event::GeneralRef(name)) => cases.text(&resolved(&name), line),
            Ok(Event::Comment(comment)) => cases.is_by_testng |= comment.contains("org.testng."),
            Ok(Event::Eof) => break (!cases.open.is_empty()).then(|| "it ends early".to_owned()),
            Ok(_) => {}
            Err(quick_xml::Error::Io(error)) if error.kind() == io::ErrorKind::FileTooLarge => anyhow::bail!("{error}"),
            Err(error) => break Some(format!("line {line}: {error}")),
        }
    };
    let skipped = cases.skipped;
    let (report, mut known) = cases.finish();
    let problem = match damage {
        Some(damage) => Some(format!("The report is truncated or damaged ({damage}); only its start was read.")),
        None if report.has_failures() => None,
        None if report.total == 0 => Some("The report holds no tests.".to_owned()),
        None => (skipped == report.total).then(|| "Every test in the report was skipped.".to_owned()),
    };
    let conclusion = match () {
        () if report.has_failures() => Conclusion::Failure,
        () if problem.is_some() => Conclusion::Skipped,
        () => Conclusion::Success,
    };
    let mut evidence = Evidence { report: Some(report), ..Evidence::default() };
    mask_evidence(&mut evidence, &mut known);
    let job = Job {
        name: if file == super::STANDARD_INPUT { "standard input" } else { layout::job_name(file) }.into(),
        file: Some(file.to_owned()),
        conclusion,
        evidence: Some(evidence),
        ..Job::default()
    };
    let gaps = problem.map(|message| Gap::new(file, message)).into_iter().collect();
    Ok(Run { jobs: vec![job], gaps, ..Run::default() })
}

/// An entity that the document declares stays as it is written.
fn resolved(name: &BytesRef) -> String {
    let character = name.resolve_char_ref().ok().flatten().map(String::from);
    character.or_else(|| resolve_predefined_entity(name).map(String::from)).unwrap_or_else(|| format!("&{};", &**name))
}

fn attribute(element: &BytesStart, name: &str) -> Option<String> {
    let found = element.attributes().with_checks(false).flatten().find(|found| found.key.as_ref() == name)?;
    let value = unescape(&found.value).unwrap_or(found.value.clone());
    Some(value.trim().to_owned()).filter(|value| !value.is_empty())
}

enum Element {
    Suite(Suite),
    Case,
    /// A failure or an error, whose text is kept.
    Failure,
    Other,
}

struct Suite {
    name: String,
    /// Where its own cases start in the report.
    first_case: usize,
    /// How many failures it counts, until any is seen.
    unseen_failures: u64,
    passes: Passes,
    line: u64,
}

#[derive(Default)]
struct Cases {
    report: TestReport,
    open: Vec<Element>,
    case: Option<OpenCase>,
    skipped: u64,
    known: Known,
    /// It lists each row of data under the method's name alone, and a try that is repeated as skipped.
    is_by_testng: bool,
}

#[derive(Default)]
struct OpenCase {
    case: FailedCase,
    text: String,
    text_line: u64,
    has_failed: bool,
    has_flaked: bool,
    is_skipped: bool,
    /// It is marked as still to do, so its failure does not fail the run.
    is_todo: bool,
    has_unique_name: bool,
    is_unrun_by_ctest: bool,
    /// It stands for an error of its suite, outside any test.
    is_of_suite: bool,
}

impl Cases {
    fn open(&mut self, element: &BytesStart, line: u64) -> anyhow::Result<()> {
        ensure!(self.open.len() < limits::XML_DEPTH, "its elements nest past the limit of {} deep", limits::XML_DEPTH);
        let get = |name| attribute(element, name);
        let opened = match (element.local_name().as_ref(), self.open.last()) {
            (name, None | Some(Element::Suite(_))) if is_suite(name) => {
                let count = |name| get(name).and_then(|count| count.parse::<u32>().ok()).map_or(0, u64::from);
                let (name, first_case) = (get("name").unwrap_or_default(), self.report.cases.len());
                Element::Suite(Suite {
                    name,
                    first_case,
                    unseen_failures: count("failures") + count("errors"),
                    passes: Passes::default(),
                    line,
                })
            }
            ("testcase", _) if self.case.is_none() => {
                let name = full_name(get("classname"), get("name").unwrap_or_else(|| self.suite_name()));
                let case =
                    FailedCase { name, file: get("file"), source_line: get("line"), line, ..FailedCase::default() };
                let has_failed = get("status").is_some_and(|status| matches!(&*status, "fail" | "failed" | "error"));
                let has_unique_name = !self.is_by_testng
                    && get("name").is_some_and(|name| can_be_of_one_test(get("classname").as_deref(), &name));
                let is_unrun_by_ctest = get("status").as_deref() == Some("notrun") && get("classname") == get("name");
                self.case =
                    Some(OpenCase { case, has_failed, has_unique_name, is_unrun_by_ctest, ..OpenCase::default() });
                Element::Case
            }
            ("failure" | "error", Some(Element::Suite(_))) => {
                let case = FailedCase { name: self.suite_name(), line, ..FailedCase::default() };
                self.case.insert(OpenCase { case, is_of_suite: true, ..OpenCase::default() }).fail(element, line)
            }
            (name, Some(Element::Case)) => {
                self.case.as_mut().map_or(Element::Other, |case| case.open(name, element, line))
            }
            ("stackTrace", Some(Element::Failure)) => Element::Failure,
            _ => Element::Other,
        };
        self.open.push(opened);
        Ok(())
    }

    fn suite_name(&self) -> String {
        let names = self
            .open
            .iter()
            .rev()
            .filter_map(|it| if let Element::Suite(suite) = it { Some(&suite.name) } else { None });
        names.into_iter().find(|name| !name.is_empty()).map_or("the test suite", |name| name).to_owned()
    }

    fn text(&mut self, text: &str, line: u64) {
        if let (Some(Element::Failure), Some(case)) = (self.open.last(), &mut self.case) {
            case.text_line = if case.text.is_empty() { line } else { case.text_line };
            case.text += &text[..text.floor_char_boundary(TEXT_BYTES.saturating_sub(case.text.len()))];
        }
    }

    fn close(&mut self) {
        match self.open.pop() {
            Some(Element::Case) => self.end_case(),
            Some(Element::Failure) if matches!(self.open.last(), Some(Element::Suite(_))) => self.end_case(),
            Some(Element::Suite(suite)) if suite.unseen_failures > 0 => {
                let message = "The suite counts failures, but names no test that failed".to_owned();
                let name = if suite.name.is_empty() { self.suite_name() } else { suite.name };
                self.add(FailedCase { name: masked(&name), message, line: suite.line, ..FailedCase::default() });
            }
            _ => {}
        }
    }

    fn end_case(&mut self) {
        let Some(mut open) = self.case.take() else { return };
        self.report.total += u64::from(!open.is_of_suite);
        self.skipped += u64::from(open.is_skipped && !open.is_todo);
        let is_failure = (open.has_failed || open.has_flaked) && !open.is_todo;
        if !self.is_another_try(&open) && is_failure {
            open.case.name = masked(&open.case.name);
            let case = open.finish(&mut self.known);
            self.add(case);
        }
    }

    /// Some runners list a test again for each try, within one suite. The last try then decides the earlier failure.
    fn is_another_try(&mut self, open: &OpenCase) -> bool {
        let suite =
            self.open.iter_mut().rev().find_map(|it| if let Element::Suite(suite) = it { Some(suite) } else { None });
        let Some(suite) = suite.filter(|_| open.has_unique_name) else { return false };
        let own = &mut self.report.cases[suite.first_case..];
        let name = (!own.is_empty()).then(|| masked(&open.case.name));
        let is_at_same_place = |earlier: &FailedCase| {
            [&open.case.file, &open.case.source_line].map(|text| text.as_deref().map(masked))
                == [earlier.file.clone(), earlier.source_line.clone()]
        };
        let earlier = own.iter_mut().find(|earlier| Some(&earlier.name) == name.as_ref() && is_at_same_place(earlier));
        let (passed_before, has_passed) = (suite.passes.of(&open.case.name), !open.has_failed && !open.is_skipped);
        if has_passed {
            suite.passes.add(&open.case.name, earlier.as_ref().is_some_and(|earlier| !earlier.recovered));
        }
        let Some(earlier) = earlier else { return false };
        earlier.recovered = match passed_before {
            None => has_passed,
            Some(cleared_failure) => earlier.recovered && !open.has_failed && !(cleared_failure && has_passed),
        };
        true
    }

    fn add(&mut self, case: FailedCase) {
        self.report.add(case);
        for element in &mut self.open {
            if let Element::Suite(suite) = element {
                suite.unseen_failures = 0;
            }
        }
    }

    fn finish(mut self) -> (TestReport, Known) {
        self.case.take_if(|open| !open.has_failed);
        self.end_case();
        (self.report, self.known)
    }
}

impl OpenCase {
    fn open(&mut self, name: &str, element: &BytesStart, line: u64) -> Element {
        match name {
            "failure" | "error" => return self.fail(element, line),
            "flakyFailure" | "flakyError" | "rerunFailure" | "rerunError" => {
                self.has_flaked = true;
                return self.describe(element, line);
            }
            // CTest fails a test that it could not start, but writes it as skipped, like one that asked to be.
            "skipped"
                if self.is_unrun_by_ctest
                    && attribute(element, "message").is_some_and(|why| !why.starts_with("SKIP_")) =>
            {
                return self.fail(element, line);
            }
            "skipped" => {
                (self.is_skipped, self.is_todo) = (true, attribute(element, "type").as_deref() == Some("todo"))
            }
            _ => {}
        }
        Element::Other
    }

    fn fail(&mut self, element: &BytesStart, line: u64) -> Element {
        self.has_failed = true;
        self.describe(element, line)
    }

    /// The first element that says anything is the one to show.
    fn describe(&mut self, element: &BytesStart, line: u64) -> Element {
        if !self.case.message.is_empty() || !self.text.trim().is_empty() {
            return Element::Other;
        }
        (self.case.message, self.case.line) = (attribute(element, "message").unwrap_or_default(), line);
        self.text.clear();
        Element::Failure
    }

    fn finish(self, known: &mut Known) -> FailedCase {
        let lines = (self.text_line..).zip(self.text.lines().map(without_colour));
        let mut text: Vec<(u64, String)> = lines.filter(|(_, line)| !line.is_empty()).collect();
        known.learn(&self.case.message[..self.case.message.floor_char_boundary(TEXT_BYTES)]);
        known.mask_by_look(&mut text.iter_mut().map(|(_, line)| line).collect::<Vec<_>>());
        if text.len() > 2 * LINES_AT_EACH_END {
            text.drain(LINES_AT_EACH_END..text.len() - LINES_AT_EACH_END);
        }
        text.iter_mut().for_each(|(_, line)| *line = clipped(line, LINE_CHARS));
        let [file, source_line] = [self.case.file, self.case.source_line].map(|text| text.as_deref().map(masked));
        FailedCase {
            message: masked(&self.case.message),
            text,
            file,
            source_line,
            recovered: !self.has_failed,
            ..self.case
        }
    }
}

/// A stranger's text as one short line, with no colour and no secrets.
fn masked(text: &str) -> String {
    let lines: Vec<String> = text[..text.floor_char_boundary(TEXT_BYTES)].lines().map(without_colour).collect();
    clipped(&Masked::from(lines.join("\n")).split_whitespace().collect::<Vec<_>>().join(" "), LINE_CHARS)
}

/// XML cannot hold an escape character, so pytest spells it out.
fn without_colour(line: &str) -> String {
    visible_text(&line.replace("#x1B[", "\x1b["))
}

/// Counts the lines that have been read, and stops at the limits.
struct Counted<R> {
    inner: BufReader<R>,
    lines: u64,
    bytes: u64,
    event_bytes: u64,
}

impl<R: Read> Read for Counted<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.fill_buf()?.read(buffer)?;
        self.consume(count);
        Ok(count)
    }
}

impl<R: Read> BufRead for Counted<R> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        limits::check_log_size(self.bytes)?;
        limits::check_xml_part(self.event_bytes)?;
        self.inner.fill_buf()
    }

    fn consume(&mut self, count: usize) {
        self.lines += memchr::memchr_iter(b'\n', &self.inner.buffer()[..count]).count() as u64;
        self.bytes += count as u64;
        self.event_bytes += count as u64;
        self.inner.consume(count);
    }
}
