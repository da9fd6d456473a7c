//! The commands that show one problem alone and that fix it. They start from what the step really ran, and are for the
//! repository's root.

mod ran;
mod site;
mod variables;
mod write;

use ran::Ran;

use crate::judge::collect::Passage;
use crate::judge::steps::RankedStep;
use crate::log::Line;
use crate::model::{Anchor, Finding};
use crate::patterns::commands::{COMMANDS, Runner, Template};
use crate::patterns::layout::Fields;
use crate::script::Call;
use crate::script::launch::Launch;

/// Adds the finding's commands, unless the folder that its tool ran in is unknown.
pub fn with_commands(step: &RankedStep, passage: &Passage, finding: Finding) -> Finding {
    let (id, mut fields, line, own) = match passage {
        Passage::Report(item) => (Some(&item.layout.id), item.fields(), item.line, Runner::of_layout(item.layout)),
        Passage::Lines(lines) => {
            let cause = &step.lines()[lines.cause];
            let file = cause.cause().and_then(|found| found.capture("file"));
            let file = file.map(|file| ("file".to_owned(), step.catalogue.paths().in_checkout(&file).to_string()));
            (finding.pattern.as_ref(), Fields::from_iter(file), cause.line, None)
        }
    };
    let built_in = COMMANDS.runners.iter().filter(|runner| id.is_some_and(|id| runner.reads.has(id)));
    let runners: Vec<&Runner> = own.as_ref().map_or_else(|| built_in.collect(), |own| own.iter().collect());
    if runners.is_empty() || finding.cwd.anchor == Anchor::Unknown {
        return finding;
    }
    fields.insert("message".to_owned(), finding.signature.clone());
    let problem = Problem { ran: Ran::of(step, &finding.cwd.path), runners, fields, line };
    let (reproduce, fix_command) = (problem.command(|it| &it.reproduce), problem.command(|it| &it.fix));
    Finding { reproduce, fix_command, ..finding }
}

struct Problem<'a> {
    ran: Ran<'a>,
    /// Those that may have printed it.
    runners: Vec<&'a Runner>,
    fields: Fields,
    line: &'a Line,
}

type Templates = fn(&Runner) -> &Vec<Template>;

impl Problem<'_> {
    fn command(&self, templates: Templates) -> Option<String> {
        let mut runners = self.runners.iter().filter(|runner| !templates(runner).is_empty()).peekable();
        runners.peek()?;
        let in_folder = self.for_each_call(&self.ran.calls_in_folder(), templates, false);
        let in_script =
            if in_folder.is_empty() { self.for_each_call(&self.ran.script, templates, false) } else { in_folder };
        let echoed = || {
            let mut all = self.ran.echoed_before(self.line).map(|calls| self.for_each_call(&calls, templates, true));
            all.find(|commands| !commands.is_empty())
        };
        let seen = if in_script.len() == 1 { in_script } else { echoed().unwrap_or(in_script) };
        match &seen[..] {
            [] => {
                let wrapper = self.ran.wrapper()?;
                runners.find_map(|runner| self.writer(runner).unseen(templates(runner), &wrapper))
            }
            [only] => only.clone(),
            // The tool ran in several ways, and the log does not tell which one failed.
            _ => None,
        }
    }

    /// The different commands that these calls come to, with `None` for a call that cannot be repeated.
    fn for_each_call(&self, calls: &[Call], templates: Templates, is_echo: bool) -> Vec<Option<String>> {
        let mut commands = Vec::new();
        for (call, runner) in calls.iter().flat_map(|call| self.runners.iter().map(move |runner| (call, runner))) {
            let Some(mut launch) = Launch::of(runner, call, self.ran.paths()) else { continue };
            if !is_echo {
                self.ran.settle(&mut launch);
            }
            self.ran.drop_way_in(runner, &mut launch.call);
            let writer = self.writer(runner);
            if writer.has_template(templates(runner), &launch) {
                let command = writer.seen(templates(runner), &launch, is_echo);
                commands.extend((!commands.contains(&command)).then_some(command));
            }
        }
        commands
    }

    fn writer<'w>(&'w self, runner: &'w Runner) -> write::Writer<'w> {
        write::Writer { runner, fields: &self.fields, paths: self.ran.paths() }
    }
}
