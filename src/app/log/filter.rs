//! Picks lines by step, range and search as they stream by.

use std::collections::VecDeque;
use std::ops::RangeInclusive;
use std::rc::Rc;

use anyhow::bail;
use regex::Regex;

use super::{Show, list};
use crate::log::{Row, RowSink, StepName};
use crate::model::Job;

const MOST_CONTEXT: usize = 1000;
/// How many steps are remembered, for an error to name.
const MOST_STEPS: usize = 300;

/// A line must pass every part that is given.
#[derive(Debug, Default)]
pub struct Filter {
    /// A step's name, or a part of it.
    pub step: Option<String>,
    pub lines: Option<RangeInclusive<u64>>,
    /// It sees masked text only, so a search cannot spell out a secret.
    pub grep: Option<Regex>,
    /// How many lines are given before and after each that `grep` finds.
    pub context: usize,
}

/// `120-180`, `120`, `120-` or `-180`.
pub fn parse_lines(text: &str) -> Result<RangeInclusive<u64>, &'static str> {
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    let number = |text: &str, open: u64| if text.trim().is_empty() { Some(open) } else { text.trim().parse().ok() };
    let range = number(first, 1).zip(number(last, u64::MAX)).map(|(first, last)| first..=last);
    range.filter(|range| !range.is_empty()).ok_or("give a range such as 120-180, 120- or 120, the smaller number first")
}

pub fn parse_pattern(text: &str) -> Result<Regex, regex::Error> {
    Regex::new(text)
}

pub struct Filtered<'a> {
    filter: &'a Filter,
    show: Show<'a>,
    job: String,
    /// The job is known to have a step of the very name that was asked for.
    has_exact_step: bool,
    /// The latest row's step, and whether it is wanted.
    step: Option<(Rc<StepName>, bool)>,
    before: VecDeque<Row>,
    /// How many more lines follow the latest match.
    after: usize,
    is_stopped: bool,
    seen: Seen,
}

/// What explains an empty answer.
#[derive(Default)]
struct Seen {
    steps: Vec<String>,
    wanted_step: bool,
    span: Option<(u64, u64)>,
    in_range: bool,
    shown: bool,
}

impl<'a> Filtered<'a> {
    pub fn new(filter: &'a Filter, show: Show<'a>) -> Self {
        let (job, has_exact_step, step, before, after, is_stopped, seen) = Default::default();
        Self { filter, show, job, has_exact_step, step, before, after, is_stopped, seen }
    }

    /// Turns to the next job. False if no more lines are wanted.
    pub fn begin(&mut self, job: &Job) -> bool {
        let logged =
            job.evidence.iter().flat_map(|log| log.steps.iter().flat_map(|it| [it.name.clone(), it.title(log)]));
        let mut names = job.steps.iter().map(|step| step.name.to_string()).chain(logged.flatten());
        self.has_exact_step = names.any(|name| self.filter.step.as_ref() == Some(&name));
        (self.job, self.step, self.before, self.after) = (job.name.to_string(), None, VecDeque::new(), 0);
        !self.is_stopped
    }

    /// A step that no job has is a mistake. A range or search that finds nothing is an answer.
    pub fn why_empty(&self, searched: &str) -> anyhow::Result<Option<String>> {
        let Seen { steps, wanted_step, span, in_range, shown } = &self.seen;
        Ok(match (&self.filter.step, span) {
            _ if *shown => None,
            (Some(step), _) if steps.is_empty() => bail!("no step is named `{step}`: the log shows no steps"),
            (Some(step), _) if !wanted_step => {
                bail!("no step is named `{step}`. The steps are {}", list(steps.iter().map(String::as_str)))
            }
            (_, None) => Some("The log is empty.".to_owned()),
            (_, Some((first, last))) if !in_range => {
                Some(format!("No line is in that range: they run from {first} to {last}."))
            }
            _ => Some(format!("No line matches.{searched}")),
        })
    }

    fn is_in_step(&mut self, step: &Rc<StepName>) -> bool {
        let Some(wanted) = &self.filter.step else { return true };
        if let Some((_, is_wanted)) = self.step.as_ref().filter(|(latest, _)| Rc::ptr_eq(latest, step)) {
            return *is_wanted;
        }
        let part = wanted.to_lowercase();
        let is_meant =
            |name: &str| if self.has_exact_step { name == wanted } else { name.to_lowercase().contains(&part) };
        let (is_wanted, steps) = (step.all().any(is_meant), &mut self.seen.steps);
        let is_new = |name: &&str| steps.len() < MOST_STEPS && steps.iter().all(|seen| seen != name);
        let name = step.all().next().filter(is_new);
        steps.extend(name.map(str::to_owned));
        self.seen.wanted_step |= is_wanted;
        self.step = Some((Rc::clone(step), is_wanted));
        is_wanted
    }

    fn give(&mut self, row: &Row) {
        self.seen.shown = true;
        self.is_stopped = self.is_stopped || (self.show)(&self.job, row).is_break();
    }
}

impl RowSink for Filtered<'_> {
    fn may_want(&mut self, row: &Row) -> bool {
        if !self.is_in_step(&row.step) {
            return false;
        }
        let (first, last) = self.seen.span.unwrap_or((row.number, row.number));
        self.seen.span = Some((first.min(row.number), last.max(row.number)));
        self.filter.lines.as_ref().is_none_or(|range| range.contains(&row.number))
    }

    fn take(&mut self, row: Row) {
        if !self.may_want(&row) {
            return;
        }
        self.seen.in_range = true;
        let context = self.filter.context.min(MOST_CONTEXT);
        if self.filter.grep.as_ref().is_none_or(|pattern| pattern.is_match(&row.text)) {
            std::mem::take(&mut self.before).iter().chain([&row]).for_each(|row| self.give(row));
            self.after = context;
        } else if self.after > 0 {
            self.after -= 1;
            self.give(&row);
        } else if context > 0 {
            self.before.push_back(row);
            self.before.drain(..self.before.len().saturating_sub(context));
        }
    }

    fn is_done(&self) -> bool {
        self.is_stopped
    }
}
