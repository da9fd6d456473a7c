//! A called workflow that asks for more use of the cache than its caller allows.

use std::collections::HashSet;

use super::{Workflow, literal};
use crate::workflow::fault::{Fault, Faults};
use crate::workflow::library::{Callee, Lookup};
use crate::workflow::wording::code;
use crate::workflow::yaml::{Entry, Node};

pub fn check(workflow: &Workflow, faults: &mut Faults) {
    for job in workflow.jobs() {
        let Some(uses) = job.value.get("uses").filter(|_| !faults.is_full()) else { continue };
        let Lookup::Found(callee) = workflow.library.look_up(uses) else { continue };
        let Some((setting, allowed)) = mode_of(job, workflow.root) else { continue };
        if let Some((asker, asked)) = first_excess(&callee, allowed, &mut HashSet::new()) {
            let asked = code(&format!("cache-mode: {asked}"));
            let fault = Fault::new(&uses.span, format!("The called job {} asks for {asked}", code(asker)))
                .because("A called workflow may narrow its caller's use of the cache, but never widen it.")
                .see(&setting.key.span, "limited here")
                .fix(format!("Allow that in job {}, or ask for less in the called workflow.", code(job.name())));
            // GitHub's announcement gives the rule, but not whether the run is refused or only limited.
            faults.add(fault.doubtful_if(true));
        }
    }
}

fn mode_of<'a>(job: &'a Entry, root: &'a Node) -> Option<(&'a Entry, &'a str)> {
    let setting = job.value.entry("cache-mode").or_else(|| root.entry("cache-mode"))?;
    Some((setting, literal(&setting.value)?))
}

/// A job that sets no mode hands its caller's on, so the search goes through it.
fn first_excess<'a>(callee: &Callee<'a>, allowed: &str, seen: &mut HashSet<String>) -> Option<(&'a str, &'a str)> {
    if !seen.insert(callee.library.caller()?.to_owned()) {
        return None;
    }
    callee.root.entries_of("jobs").iter().find_map(|job| match mode_of(job, callee.root) {
        Some((_, asked)) => (allowed != "write" && asked != "none" && asked != allowed).then(|| (job.name(), asked)),
        None => match callee.library.look_up(job.value.get("uses")?) {
            Lookup::Found(inner) => first_excess(&inner, allowed, seen),
            _ => None,
        },
    })
}
