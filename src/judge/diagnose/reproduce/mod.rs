//! Where a step ran and with which variables, so that one test can be run the same way.

mod variables;

use super::place::folder;
use crate::judge::steps::RankedStep;
use crate::log::Step;
use crate::patterns::layout::quoted;
use crate::patterns::words::LAUNCHERS;

/// The command with the step's folder and variables before it.
pub fn in_step(step: &RankedStep, command: &str) -> Option<String> {
    let folder = folder(step).map(|folder| format!("cd {} && ", quoted(&folder))).unwrap_or_default();
    let mut words = variables::copied(variables::stated(step.failed.step).chain(assigned(step.failed.step)))?;
    words.push(with_launcher(command, &step.failed.step.commands()).unwrap_or_else(|| command.to_owned()));
    Some(folder + &words.join(" "))
}

/// The command with its tool started as the script starts it, as in `uv run pytest`.
fn with_launcher(command: &str, script: &[&str]) -> Option<String> {
    let (path, arguments) = command.strip_prefix("npx ").unwrap_or(command).split_once(' ')?;
    let tool = path.rsplit('/').next()?;
    let runs_tool = |call: &str| call.split(' ').next() == Some(tool);
    let mut calls = script.iter().flat_map(|line| line.split(['&', ';'])).map(str::trim);
    calls.find_map(|call| {
        let starts_it = |launcher: &&str| call.strip_prefix(launcher).is_some_and(|rest| runs_tool(rest.trim_start()));
        let launched =
            LAUNCHERS.list.iter().copied().find(starts_it).map(|launcher| format!("{launcher} {tool} {arguments}"));
        launched.or_else(|| (path != tool && runs_tool(call)).then(|| format!("{tool} {arguments}")))
    })
}

fn assigned(step: &Step) -> impl Iterator<Item = (&str, &str)> {
    let lines = step.commands().into_iter().map(|line| line.strip_prefix("export ").unwrap_or(line));
    lines.flat_map(|line| line.split(' ').map_while(|word| word.split_once('=')))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tool_is_started_as_the_script_starts_it() {
        for (command, script, launched) in [
            ("pytest a.py::b", "uv sync && uv run pytest -q", Some("uv run pytest a.py::b")),
            ("npx vitest run a.ts", "pnpm exec vitest run", Some("pnpm exec vitest run a.ts")),
            ("vendor/bin/phpunit --filter b", "phpunit", Some("phpunit --filter b")),
            ("pytest a.py::b", "python -m pip install pytest", None),
        ] {
            assert_eq!(with_launcher(command, &[script]).as_deref(), launched, "{script}");
        }
    }
}
