//! Tells apart the tasks of a tool that runs several at once and marks each line with its task, as BuildKit does.

use std::collections::HashSet;

use super::candidate::Candidate;
use super::signals::Signal;
use crate::patterns::{Prefixes, TaskLine};

pub fn mark(candidates: &mut [Candidate], prefixes: &Prefixes) {
    let tasks: Vec<Option<TaskLine>> =
        candidates.iter().map(|candidate| prefixes.task_of(&candidate.line.text)).collect();
    let ended = |passed| -> HashSet<&str> {
        tasks.iter().flatten().filter(|line| line.passed == Some(passed)).map(|line| line.task).collect()
    };
    let (failed, passed) = (ended(false), ended(true));
    let mut printed = HashSet::new();
    for (candidate, task) in candidates.iter_mut().zip(&tasks) {
        match task {
            Some(TaskLine { task, output, .. }) => {
                printed.insert(*output);
                let did_not_fail = if failed.is_empty() { passed.contains(task) } else { !failed.contains(task) };
                candidate.signals.add_if(Signal::OtherTask, did_not_fail);
            }
            // The end of the failed task is printed again, without the task's name.
            None => candidate.signals.add_if(Signal::Replayed, printed.contains(candidate.line.text.as_str())),
        }
    }
}
