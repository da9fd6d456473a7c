//! `log`: prints the lines of jobs' logs as they are read.

use std::io::{self, BufWriter, Write};
use std::ops::{ControlFlow, RangeInclusive};
use std::path::PathBuf;

use anyhow::anyhow;
use regex::Regex;
use serde_json::json;

use super::scope::ScopeArgs;
use super::settings::Format;
use super::{Exit, Settings, output};
use crate::app::Context;
use crate::app::log::{self, Filter, Request};
use crate::log::Row;
use crate::model::Gap;
use crate::report::json::LogLine;
use crate::report::{escape, notice};

pub const EXAMPLES: &str = "\
Examples:
  ci-triage log logs.zip --job windows --lines 120-180
  ci-triage log https://github.com/OWNER/NAME/pull/42 --step 'Run the tests'
  ci-triage log job.log --grep '(?i)timed? ?out' --context 3";

#[derive(clap::Args)]
pub struct Args {
    /// A file, folder, zip, `-`, a run, job or pull request URL, or a run id [default: this checkout's commit]
    #[arg(id = "inputs", value_name = "INPUT")]
    input: Option<PathBuf>,
    #[command(flatten)]
    scope: ScopeArgs,
    /// A job's name, or a part of it [default: every job of a file, or the failed jobs of a run]
    #[arg(long, value_name = "NAME", allow_hyphen_values = true)]
    job: Option<String>,
    /// A step's name, or a part of it
    #[arg(long, value_name = "NAME")]
    step: Option<String>,
    /// The lines with these numbers, as in the report: 120-180, 120- or 120
    #[arg(long, value_name = "RANGE", value_parser = log::parse_lines, allow_hyphen_values = true)]
    lines: Option<RangeInclusive<u64>>,
    /// The lines that match; start with (?i) to ignore case
    #[arg(long, value_name = "REGEX", value_parser = log::parse_pattern, allow_hyphen_values = true)]
    grep: Option<Regex>,
    /// Also print this many lines before and after each match
    #[arg(long, short = 'C', value_name = "N", default_value_t = 0, requires = "grep", hide_default_value = true)]
    context: usize,
}

pub fn run(args: Args, settings: &Settings) -> anyhow::Result<Exit> {
    let Args { input, scope, job, step, lines, grep, context } = args;
    settings.refuse_html()?;
    let request = Request { input, scope: scope.scope(), job, filter: Filter { step, lines, grep, context } };
    let (out, context) = (BufWriter::new(io::stdout().lock()), settings.context()?);
    let mut printer = Printer { out, format: settings.flags.format, context: &context, place: None };
    let mut written = Ok(());
    let outcome = log::log(&request, &context, &mut |job, row| {
        written = printer.row(job, row);
        if written.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    })?;
    output::written(written.and_then(|()| printer.finish(&outcome.gaps)))?;
    outcome.why_empty.iter().for_each(|why| output::note(why));
    outcome.gaps.iter().for_each(|gap| output::error(&anyhow!("{}: {}", gap.source, gap.message)));
    Ok(if outcome.gaps.is_empty() { Exit::Done } else { Exit::CouldNot })
}

struct Printer<'a, W> {
    out: W,
    format: Format,
    context: &'a Context<'a>,
    /// The job and step of the latest row.
    place: Option<(String, Option<String>)>,
}

impl<W: Write> Printer<'_, W> {
    /// What comes before the first row, or before the end if there is none.
    fn open(&mut self) -> io::Result<()> {
        let notice = self.context.notice();
        match self.format {
            Format::Json => {
                let notice = notice.map(|notice| format!("\"notice\": {}, ", json!(notice))).unwrap_or_default();
                writeln!(self.out, "{{\"version\": 1, {}\"lines\": [", escape::json(&notice))
            }
            Format::Markdown => write!(self.out, "{}", notice::markdown(notice)),
            _ => write!(self.out, "{}", notice::line(notice)),
        }
    }

    fn row(&mut self, job: &str, row: &Row) -> io::Result<()> {
        let step = row.step.all().next();
        let is_first = self.place.is_none();
        if is_first {
            self.open()?;
        }
        let has_moved = self.place.as_ref().is_none_or(|place| (place.0.as_str(), place.1.as_deref()) != (job, step));
        if has_moved {
            self.place = Some((job.to_owned(), step.map(str::to_owned)));
        }
        if self.format == Format::Json {
            let line = json!(LogLine { job, line: row.number, step, text: &row.text });
            let before = if is_first { "" } else { ",\n" };
            return write!(self.out, "{before}{}", escape::json(&line.to_string()));
        }
        // An indented code block needs no fence, whose length would depend on lines still to come.
        let indent = if self.format == Format::Markdown { "    " } else { "" };
        if has_moved {
            let place = step.map_or_else(|| job.to_owned(), |step| format!("{job} · step \"{step}\""));
            writeln!(self.out, "{}{indent}== {}", if is_first { "" } else { "\n" }, escape::terminal(&place))?;
        }
        writeln!(self.out, "{indent}{}", escape::terminal(&format!("{:>5}  {}", row.number, row.text)).trim_end())
    }

    fn finish(&mut self, gaps: &[Gap]) -> io::Result<()> {
        if self.place.is_none() {
            self.open()?;
        }
        if self.format == Format::Json {
            let gaps = escape::json(&json!(gaps).to_string());
            writeln!(self.out, "{}], \"gaps\": {gaps}}}", if self.place.is_none() { "" } else { "\n" })?;
        }
        self.out.flush()
    }
}
