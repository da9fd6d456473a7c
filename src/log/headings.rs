//! Gives the step that a log is in the name which GitHub shows.

use std::mem::replace;
use std::rc::Rc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::StepKind;
use super::steps::Steps;
use crate::model::{Conclusion, Masked, StepResult};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct StepName {
    /// From the API, an archive's file names or `gh`.
    pub stated: Option<Masked>,
    /// From the log itself, such as `Run make`.
    pub heading: Option<Masked>,
}

impl StepName {
    /// Its names, the one to show first.
    pub fn all(&self) -> impl Iterator<Item = &str> {
        self.stated.iter().chain(&self.heading).map(Masked::as_str)
    }
}

#[derive(Default)]
pub struct Headings<'a> {
    /// The listed steps that have not begun yet.
    ahead: &'a [StepResult],
    current: Rc<StepName>,
    /// How many steps had begun when `current` was named, and whether the job's set-up had.
    named_at: (u64, bool),
}

impl<'a> Headings<'a> {
    pub fn new(listed: &'a [StepResult]) -> Self {
        Self { ahead: listed, ..Self::default() }
    }

    pub fn current(&self) -> Rc<StepName> {
        Rc::clone(&self.current)
    }

    /// Names the step that `steps` is in. Gives whether it is a new one.
    pub fn follow(&mut self, steps: &Steps) -> bool {
        let (begun, step, log) = steps.current();
        if replace(&mut self.named_at, (begun, log.has_start)) == self.named_at {
            return false;
        }
        let has_title = step.kind == StepKind::Opening || !step.heading.is_empty();
        let heading = step.title(log).filter(|_| has_title).as_deref().map(Masked::from);
        let listed = heading.as_ref().and_then(|heading| self.enter_listed(heading, step.began));
        // A composite action's own steps are not listed, and stay under its name.
        let stated = listed.or_else(|| step.name.as_deref().map(Masked::from)).or_else(|| self.current.stated.clone());
        self.current = Rc::new(StepName { stated, heading });
        true
    }

    /// The listed step that begins with this heading. Times are to the second, so their order settles the rest.
    fn enter_listed(&mut self, heading: &str, time: Option<Timestamp>) -> Option<Masked> {
        let is_running = |step: &StepResult| {
            let has_started = step.started_at.zip(time).is_none_or(|(start, now)| start.as_second() <= now.as_second());
            let is_over = step.completed_at.zip(time).is_some_and(|(end, now)| end < now);
            has_started && !is_over && step.conclusion != Conclusion::Skipped
        };
        let is_set_up = |step: &StepResult| step.name == "Set up job";
        let named = self.ahead.iter().position(|step| step.name == heading && is_running(step));
        let next = || self.ahead.iter().position(|step| is_running(step) && !is_set_up(step));
        let place = if heading == "Set up job" { named } else { named.or_else(next) }?;
        let name = self.ahead[place].name.clone();
        self.ahead = &self.ahead[place + 1..];
        Some(name)
    }
}
