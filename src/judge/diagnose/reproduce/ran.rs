//! What a step ran: the calls in its script, and those that a wrapper echoed in its output.

use crate::judge::steps::RankedStep;
use crate::log::Line;
use crate::patterns::Paths;
use crate::patterns::commands::{COMMANDS, Runner};
use crate::script::launch::Launch;
use crate::script::{self, Call, flags};

/// How far back a tool's call is sought among the commands that were echoed.
const MOST_ECHOES: usize = 20;

pub struct Ran<'a> {
    pub script: Vec<Call>,
    step: &'a RankedStep<'a>,
    /// Where the problem's tool ran.
    cwd: &'a str,
    /// The same, unless it is the script's only folder.
    given_folder: Option<&'a str>,
}

impl<'a> Ran<'a> {
    pub fn of(step: &'a RankedStep<'a>, cwd: &'a str) -> Self {
        let script = script::of_step(step.failed.step, step.catalogue.paths());
        let given_folder = Some(cwd).filter(|&cwd| !cwd.is_empty() && script::only_folder(&script) != Some(cwd));
        Self { script, step, cwd, given_folder }
    }

    pub fn paths(&self) -> &'a Paths {
        self.step.catalogue.paths()
    }

    pub fn calls_in_folder(&self) -> Vec<Call> {
        self.script.iter().filter(|call| call.folder.as_deref() == Some(self.cwd)).cloned().collect()
    }

    /// Moves a call of the script to where its tool ran. In a package's folder, the package need not be chosen.
    pub fn settle(&self, launch: &mut Launch) {
        let folder = self.folder_of(&launch.call);
        if folder != launch.call.folder {
            launch.selection.clear();
        }
        launch.call.folder = folder;
    }

    /// Leaves out the tool's own flag for the folder that the command starts in.
    pub fn drop_way_in(&self, runner: &Runner, call: &mut Call) {
        let Some((target, folder)) = flags::value(&runner.enters, &call.words).zip(self.given_folder) else { return };
        if folder.ends_with(target.trim_start_matches(['.', '/']).trim_end_matches('/')) {
            call.words = flags::without(&runner.enters, &call.words);
        }
    }

    /// The folder of a call in the script.
    fn folder_of(&self, call: &Call) -> Option<String> {
        self.given_folder.map(str::to_owned).or_else(|| call.folder.clone())
    }

    /// The folder and the variables of a tool that the script starts through something else.
    pub fn wrapper(&self) -> Option<Call> {
        let last = self.script.last().cloned().unwrap_or(Call { folder: Some(String::new()), ..Call::default() });
        let is_elsewhere = |call: &Call| COMMANDS.runs_elsewhere.is_match(call.text());
        let is_sure = self.given_folder.is_some()
            || script::only_folder(&self.script).is_some() && !self.script.iter().any(is_elsewhere);
        Some(Call { folder: Some(self.folder_of(&last).filter(|_| is_sure)?), ..last })
    }

    /// The calls of each command that was echoed before a line by the same task, the latest first.
    pub fn echoed_before(&self, line: &'a Line) -> impl Iterator<Item = Vec<Call>> {
        let (wrapper, task) = (self.wrapper(), self.task_of(line));
        let earlier = self.step.listing.echoes.iter().rev().filter(move |echo| echo.line.number < line.number);
        let own = earlier.filter(move |echo| echo.field("task").or_else(|| self.task_of(echo.line)) == task);
        own.take(MOST_ECHOES).filter_map(move |echo| {
            let Call { folder, variables, .. } = wrapper.clone()?;
            let mut calls = script::calls(echo.field("call")?, variables, self.paths());
            for call in &mut calls {
                // The folder that was given may be the one that this command enters.
                let is_given = call.folder.as_ref().zip(self.given_folder).is_some_and(|(own, it)| it.ends_with(own));
                let own = if is_given { Some(".") } else { call.folder.as_deref() };
                call.folder = own.and_then(|own| script::entered(folder.as_deref(), own, self.paths()));
            }
            Some(calls)
        })
    }

    fn task_of(&self, line: &'a Line) -> Option<&'a str> {
        str::from_utf8(self.step.catalogue.prefixes().named(line.text.as_bytes(), "task")?).ok()
    }
}
