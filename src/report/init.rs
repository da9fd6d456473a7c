//! What `init` says.

use super::escape;
use crate::model::{FileChange, SetUp, UNNAMED_ACTION, counted, listed};

const NAMES_SHOWN: usize = 8;

pub fn text(set_up: &SetUp) -> String {
    let of_file = |path: &str, change| match change {
        FileChange::Created => format!("Wrote {path}."),
        FileChange::Updated => format!("Updated {path}."),
        FileChange::Unchanged => format!("{path} is up to date."),
        FileChange::Kept => {
            format!("Left {path} alone, since someone has edited it. Delete it to have it written anew.")
        }
    };
    let mut lines: Vec<String> = set_up.files.iter().map(|file| of_file(&file.path, file.change)).collect();
    if set_up.faults.is_empty() {
        let names: Vec<&String> = set_up.workflows.iter().collect();
        lines.push(format!("The bot follows {}: {}.", counted(names.len(), "workflow"), listed(&names, NAMES_SHOWN)));
    }
    for fault in &set_up.faults {
        lines.extend([format!("{}: {}", fault.file, fault.message), format!("  {}", fault.remedy)]);
    }
    for gate in &set_up.gates {
        lines.extend([String::new(), format!("Paste this at the end of `jobs` in {}:", gate.file), String::new()]);
        lines.extend(gate.job.lines().map(str::to_owned));
        lines.extend(gate.caveat.iter().flat_map(|caveat| [String::new(), caveat.clone()]));
    }
    let steps = next_steps(set_up);
    if !steps.is_empty() {
        lines.extend([String::new(), "Next:".to_owned()]);
        lines.extend((1..).zip(steps).map(|(number, step)| format!("{number}. {step}")));
    }
    lines.iter().map(|line| escape::terminal(line) + "\n").collect()
}

fn next_steps(set_up: &SetUp) -> Vec<&'static str> {
    let has_written = set_up.files.iter().any(|file| matches!(file.change, FileChange::Created | FileChange::Updated));
    let steps = [
        (
            set_up.action == UNNAMED_ACTION,
            "Name the repository that you take ci-triage from: `ci-triage init --action OWNER/NAME@REF`.",
        ),
        (has_written, "Commit this to the default branch. GitHub starts these workflows only from there."),
        (!set_up.gates.is_empty(), "Make each gate a required check, in place of the jobs that it waits for."),
        (
            has_written && !set_up.retries,
            "See what retries would have done with `ci-triage backtest`, and add them with `ci-triage init --retry`.",
        ),
    ];
    steps.into_iter().filter_map(|(applies, step)| applies.then_some(step)).collect()
}
