//! A concurrency group that is told both to queue runs and to cancel them.

use super::{Workflow, literal};
use crate::workflow::fault::{Fault, Faults};

pub fn check(workflow: &Workflow, faults: &mut Faults) {
    let owners = workflow.jobs().iter().map(|job| &job.value).chain([workflow.root]);
    for group in owners.filter_map(|owner| owner.get("concurrency")) {
        let set_to = |key, word: &str| {
            group.entry(key).filter(|entry| literal(&entry.value).is_some_and(|text| text.eq_ignore_ascii_case(word)))
        };
        if let (Some(queue), Some(cancel)) = (set_to("queue", "max"), set_to("cancel-in-progress", "true")) {
            let fault = Fault::new(&queue.key.span, "`queue: max` cannot go with `cancel-in-progress: true`")
                .because("A new run either waits in the queue or cancels the one in progress.")
                .see(&cancel.key.span, "set here")
                .fix("Remove one of the two.");
            faults.add(fault);
        }
    }
}
