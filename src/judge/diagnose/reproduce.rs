//! Where a step ran and with which variables, so that one test can be run the same way.

use super::place::folder;
use crate::judge::steps::RankedStep;
use crate::log::Step;
use crate::patterns::layout::quoted;
use crate::patterns::words::LAUNCHERS;

const MOST_VARIABLES: usize = 6;
const LONGEST_VALUE: usize = 100;

/// The command with the step's folder and variables before it.
pub fn in_step(step: &RankedStep, command: &str) -> String {
    let folder = folder(step).map(|folder| format!("cd {} && ", quoted(&folder))).unwrap_or_default();
    let variables = variables(step.failed.step).into_iter().map(|(name, value)| format!("{name}={} ", quoted(value)));
    let launched = with_launcher(command, &step.failed.step.commands());
    folder + &variables.collect::<String>() + launched.as_deref().unwrap_or(command)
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

/// Those of the step's `env:` and of its script that mean something on another machine.
fn variables(step: &Step) -> Vec<(&str, &str)> {
    let texts = step.script.iter().map(|line| line.text.trim());
    let stated = texts.skip_while(|text| *text != "env:").filter_map(|text| text.split_once(": "));
    let commands = step.commands();
    let assigned = commands.into_iter().flat_map(|line| {
        line.strip_prefix("export ").unwrap_or(line).split(' ').map_while(|word| word.split_once('='))
    });
    let mut variables = Vec::<(&str, &str)>::new();
    for (name, value) in stated.chain(assigned.filter(|(_, value)| !value.contains(['$', '`', '"', '\'', ';']))) {
        let is_name = name.bytes().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b'_');
        let is_of_runner = value.starts_with('/') || value.get(1..2) == Some(":") || value.contains("***");
        variables.retain(|&(known, _)| known != name);
        if is_name
            && name.starts_with(char::is_alphabetic)
            && !is_of_runner
            && (1..=LONGEST_VALUE).contains(&value.len())
        {
            variables.push((name, value));
        }
    }
    // The runner lists the workflow's first, and the step's own last.
    variables.split_off(variables.len().saturating_sub(MOST_VARIABLES))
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
