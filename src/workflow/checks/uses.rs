//! The form of `uses` in steps and jobs, and jobs with nothing to do.

use super::{Workflow, anchors, literal, steps_of};
use crate::workflow::calls::Call;
use crate::workflow::fault::{Fault, Faults};
use crate::workflow::wording::code;
use crate::workflow::yaml::{Entry, Node};

pub fn check(workflow: &Workflow, faults: &mut Faults) {
    for job in workflow.jobs() {
        let actions = steps_of(job).filter_map(|step| step.get("uses")).map(|node| (node, action(node)));
        let call = job.value.get("uses").filter(|_| job.value.get("steps").is_none()).map(|node| (node, call(node)));
        for (node, fault) in actions.chain(call) {
            if let Some(fault) = fault {
                anchors::add_at_use(workflow.text, node, fault, faults);
            }
        }
        if is_idle(job) && !faults.has_error_in(&(job.key.span.start..workflow.text.len())) {
            let fault = Fault::new(&job.key.span, format!("Job {} has no `steps`", code(job.name())))
                .because("A job runs steps or calls a workflow.")
                .fix("Add at least one step, or remove the job.");
            faults.add(fault);
        }
    }
}

fn is_idle(job: &Entry) -> bool {
    job.value.get("runs-on").is_some() && ["steps", "uses", "snapshot"].iter().all(|key| job.value.get(key).is_none())
}

fn action(node: &Node) -> Option<Fault> {
    let uses = literal(node)?;
    if Call::parse(uses, None).is_some() {
        let fault = Fault::new(&node.span, format!("{} is a workflow, and a step cannot call one", code(uses)));
        let fault = fault.because("Steps use actions; only a whole job can call a reusable workflow.");
        return Some(fault.fix("Make it a job of its own, with `uses` in place of `runs-on` and `steps`."));
    }
    if let Some((path, _)) = uses.split_once('@').filter(|_| uses.starts_with("$/")) {
        let fault = Fault::new(&node.span, format!("{} cannot name a version", code(uses)));
        return Some(fault.because("`$/` is this repository at the commit that is running.").respell(Some(path), ""));
    }
    let is_remote = uses.split_once('@').is_some_and(|(place, reference)| {
        let parts = place.split(['/', '\\']).filter(|part| !part.is_empty());
        parts.count() >= 2 && !reference.is_empty() && !reference.contains('@')
    });
    if is_remote || ["./", ".\\", "$/", "docker://"].iter().any(|prefix| uses.starts_with(prefix)) {
        return None;
    }
    let fault = Fault::new(&node.span, format!("{} does not name an action", code(uses)))
        .because("A step's `uses` is `owner/repo@ref`, `./path` or `docker://image`.");
    Some(match uses.contains('/') && !uses.contains('@') {
        true if uses.starts_with(".github/") => fault.respell(Some(&format!("./{uses}")), ""),
        true => fault.fix("Add `@` and a tag, branch or commit; for a folder in this repository, start with `./`."),
        false => fault.fix("Write the owner, the repository and one version, as in `actions/checkout@v4`."),
    })
}

fn call(node: &Node) -> Option<Fault> {
    let uses = literal(node).filter(|uses| Call::parse(uses, None).is_none())?;
    let path = uses
        .split('@')
        .next()
        .unwrap_or(uses)
        .trim_start_matches("$/")
        .trim_start_matches("./")
        .trim_start_matches('/');
    let local = Call::parse(&format!("./{path}"), None).map(|call| call.uses);
    let otherwise = match Call::parse(&format!("{uses}@main"), None) {
        Some(_) => "Add `@` and a tag, branch or commit.",
        None => "Name a file directly in `.github/workflows`. An action goes in a step, under `steps`.",
    };
    let fault = Fault::new(&node.span, format!("{} does not name a reusable workflow", code(uses)))
        .because("A job's `uses` is `./.github/workflows/FILE.yml` or `owner/repo/.github/workflows/FILE.yml@ref`.");
    Some(fault.respell(local.as_deref(), otherwise))
}
