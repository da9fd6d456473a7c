//! Chooses the variables that a command copies from its step.

use crate::patterns::Lazy;
use crate::patterns::commands::COMMANDS;
use crate::patterns::layout::quoted;
use crate::script::is_name;

const MOST_VARIABLES: usize = 6;
const LONGEST_VALUE: usize = 100;

/// `NAME=value` for each that bears on the tests and is only data. `None` if the tests depend on one that is more.
pub fn copied<'a>(all: impl IntoIterator<Item = (&'a str, &'a str)>) -> Option<Vec<String>> {
    let mut latest = Vec::<(&str, &str)>::new();
    for (name, value) in all {
        latest.retain(|&(known, _)| known != name);
        latest.push((name, value));
    }
    let mut copied = Vec::new();
    for (name, value) in latest.into_iter().filter(|(name, _)| is_name(name)) {
        let Some(rule) = COMMANDS.variables.iter().find(|rule| rule.names.has(name)) else { continue };
        let has_form = |form: &Option<Lazy>| form.as_ref().is_some_and(|form| form.is_match(value));
        if value.len() <= LONGEST_VALUE && has_form(&rule.value) {
            copied.push(format!("{name}={}", quoted(value)));
        } else if has_form(&rule.needed) {
            return None;
        }
    }
    Some(copied.split_off(copied.len().saturating_sub(MOST_VARIABLES)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(assignment: &str) -> Option<String> {
        copied(assignment.split_once('=')).map(|words| words.concat())
    }

    #[test]
    fn no_variable_that_runs_code_is_copied_however_plain_its_value() {
        let names = "BASH_ENV ENV PS4 PROMPT_COMMAND PATH HOME ZDOTDIR LD_PRELOAD LD_AUDIT LD_LIBRARY_PATH GCONV_PATH \
            DYLD_INSERT_LIBRARIES PYTHONPATH PYTHONSTARTUP PYTHONHOME PYTHONWARNINGS PYTEST_ADDOPTS PYTEST_PLUGINS \
            NODE_OPTIONS NODE_PATH npm_config_script_shell RUBYOPT PERL5OPT PERL5DB JAVA_TOOL_OPTIONS MAVEN_OPTS GOFLAGS \
            CC RUSTC_WRAPPER RUSTFLAGS CARGO_TARGET_X_RUNNER GIT_SSH_COMMAND DOTNET_STARTUP_HOOKS TEST_RUNNER NEW_TOOL_RC";
        for name in names.split_whitespace() {
            assert_eq!(of(&format!("{name}=payload")).unwrap_or_default(), "", "{name}");
        }
    }

    #[test]
    fn a_switch_is_copied_only_while_it_is_data() {
        for copied in ["TZ=Asia/Tokyo", "LANG=C.UTF-8", "RUN_SLOW_TESTS=1", "GOFLAGS=-tags=db", "NODE_ENV=test"] {
            assert_eq!(of(copied).unwrap(), copied);
        }
        for left_out in ["MODE=$(id)", "TEST_DATA=./a.so", "GOFLAGS=-toolexec=x", "FORCE_COLOR=1", "TEST_$(id)=1"] {
            assert_eq!(of(left_out).unwrap(), "", "{left_out}");
        }
    }

    #[test]
    fn there_is_no_command_if_the_tests_need_what_cannot_be_copied() {
        for needed in ["PYTHONPATH=src", "GOFLAGS=-tags=db -toolexec=x", "NODE_OPTIONS=--import tsx"] {
            assert_eq!(of(needed), None, "{needed}");
        }
    }
}
