//! Finds what would keep the workflows of a checkout from doing their work.

use super::{File, Role, Use, names, template};
use crate::model::SetUpFault;
use crate::model::WORKFLOWS_FOLDER;
use crate::workflow::filter::Filter;
use crate::workflow::yaml::Node;

#[rustfmt::skip]
const INPUTS: [&str; 11] =
    ["comment", "retry", "wait", "wait-minutes", "config", "digest", "gate", "allow", "track", "dry-run", "token"];

fn fault(file: &File, message: String, remedy: String) -> SetUpFault {
    SetUpFault { file: file.path.clone(), message, remedy }
}

pub fn check(files: &[File]) -> Vec<SetUpFault> {
    let unreadable = files.iter().filter(|file| file.root.is_none()).map(|file| {
        fault(
            file,
            "It is not a valid workflow.".to_owned(),
            format!("`ci-triage {WORKFLOWS_FOLDER}` shows the fault."),
        )
    });
    let mut faults: Vec<SetUpFault> = unreadable.collect();
    faults.extend(unlisted(files));
    for file in files {
        for used in file.uses() {
            faults.extend(missing_permissions(file, &used));
            faults.extend(open_gate(file, &used));
            faults.extend(unnamed_action(file, &used));
            faults.extend(strangers_checkout(file, &used));
        }
        faults.extend(file.steps_of_action().flat_map(|(_, step, _)| unknown_inputs(file, step)));
        faults.extend(deaf_bot(file));
    }
    faults
}

fn unlisted(files: &[File]) -> Vec<SetUpFault> {
    let bots: Vec<&File> = files.iter().filter(|file| file.is_bot()).collect();
    let Some(first) = bots.first() else {
        let (message, remedy) = ("No workflow runs the bot.".to_owned(), "Run `ci-triage init`.".to_owned());
        return vec![SetUpFault { file: WORKFLOWS_FOLDER.to_owned(), message, remedy }];
    };
    let follows = |bot: &File, name| {
        let list = bot.get("on").and_then(|on| on.get("workflow_run")?.get("workflows"));
        Filter::of(list.map_or(&[][..], Node::one_or_many).iter().filter_map(Node::text)).lists(name)
    };
    let missing = names::to_follow(files).into_iter().filter(|file| !bots.iter().any(|bot| follows(bot, file.name())));
    let explain = |file: &File| {
        let remedy = match template::is_unedited(&first.text) {
            true => "Run `ci-triage init` again.".to_owned(),
            false => format!("Add {} under `on.workflow_run.workflows`.", names::pattern(file.name())),
        };
        fault(first, format!("It does not list the workflow \"{}\" of {}.", file.name(), file.path), remedy)
    };
    missing.map(explain).collect()
}

fn missing_permissions(file: &File, used: &Use) -> Option<SetUpFault> {
    let input = |name| used.step.get("with").and_then(|inputs| inputs.get(name)?.text());
    let granted = used.job.value.get("permissions").or(file.get("permissions"));
    let is_granted = |scope: &str, needed: &str| {
        let access =
            granted.and_then(|it| it.text().and_then(|all| all.strip_suffix("-all")).or_else(|| it.get(scope)?.text()));
        access == Some("write")
            || access == Some(needed)
            || scope == "pull-requests" && input("comment") == Some("false") && access.is_some()
    };
    let missing = used.role.permissions().into_iter().filter(|(scope, access)| !is_granted(scope, access));
    let missing: Vec<String> = missing.map(|(scope, access)| format!("`{scope}: {access}`")).collect();
    // Another token has permissions of its own.
    let has_own_token =
        input("token").is_some_and(|it| !it.contains("github.token") && !it.contains("secrets.GITHUB_TOKEN"));
    (!missing.is_empty() && !has_own_token).then(|| {
        let message = format!("The job `{}` lacks a permission.", used.job.name());
        fault(file, message, format!("Add {} under `permissions`.", missing.join(", ")))
    })
}

fn unknown_inputs(file: &File, step: &Node) -> Vec<SetUpFault> {
    let given = step.get("with").map_or(&[][..], Node::entries).iter().map(|input| input.name());
    let explain = |name: &str| {
        let nearest = INPUTS.iter().min_by_key(|known| strsim::levenshtein(name, known)).unwrap_or(&"");
        fault(file, format!("The action has no input `{name}`, and ignores it."), format!("Did you mean `{nearest}`?"))
    };
    given.filter(|name| !INPUTS.iter().any(|known| known.eq_ignore_ascii_case(name))).map(explain).collect()
}

/// In a file of its own, `init` names the action as its next step.
fn unnamed_action(file: &File, used: &Use) -> Option<SetUpFault> {
    (used.action.starts_with("OWNER/") && !template::is_unedited(&file.text)).then(|| {
        let message = format!("The job `{}` uses {}, which is only an example.", used.job.name(), used.action);
        fault(file, message, "Name the repository that you take ci-triage from.".to_owned())
    })
}

fn strangers_checkout(file: &File, used: &Use) -> Option<SetUpFault> {
    let is_of_run = |step: &Node| {
        let revision = step.get("with").and_then(|inputs| inputs.get("ref")?.text());
        step.get("uses").and_then(Node::text).is_some_and(|it| it.starts_with("actions/checkout@"))
            && revision.is_some_and(|it| it.contains("workflow_run.") || it.starts_with("refs/pull/"))
    };
    used.job.value.get("steps").is_some_and(|steps| steps.items().iter().any(is_of_run)).then(|| {
        let message = format!("The job `{}` checks out a pull request while it holds a write token.", used.job.name());
        fault(file, message, "Remove that checkout. The action needs none.".to_owned())
    })
}

fn deaf_bot(file: &File) -> Vec<SetUpFault> {
    let filter = |key| file.get("on").and_then(|on| on.get("workflow_run")?.get(key)).filter(|_| file.is_bot());
    let has = |list: &Node, fits: fn(&str) -> bool| list.one_or_many().iter().filter_map(Node::text).any(fits);
    let early = filter("types")
        .filter(|types| !has(types, |it| it == "completed"))
        .map(|_| fault(file, "It does not start when a run ends.".to_owned(), "Set `types: [completed]`.".to_owned()));
    let narrow = filter("branches").filter(|branches| !has(branches, |it| it.contains('*'))).map(|_| {
        let message = "Its `branches` are held against a pull request's own branch, so none gets a comment.";
        fault(file, message.to_owned(), "Remove `branches` from `on.workflow_run`.".to_owned())
    });
    early.into_iter().chain(narrow).collect()
}

fn open_gate(file: &File, used: &Use) -> Vec<SetUpFault> {
    if used.role != Role::Gate {
        return Vec::new();
    }
    let (id, job) = (used.job.name(), &used.job.value);
    let is_always =
        |condition: &Node| condition.text().is_some_and(|it| it.trim_matches(['$', '{', '}', ' ', '\n']) == "always()");
    let skippable = (!job.get("if").is_some_and(is_always)).then(|| {
        let message = format!("The gate `{id}` can be skipped, and GitHub counts a skipped check as passed.");
        fault(file, message, "Give it `if: always()`.".to_owned())
    });
    let awaited = upstream(file, id);
    let others = file.job_ids().into_iter().filter(|other| *other != id && !awaited.contains(other));
    let others: Vec<&str> = others.collect();
    let early = (!others.is_empty()).then(|| {
        let message = format!("The gate `{id}` does not wait for every other job, so it may block for no reason.");
        fault(file, message, format!("Add {} to its `needs`.", others.join(", ")))
    });
    let is_tolerant = |node: &Node| node.get("continue-on-error").is_some_and(|it| it.text() != Some("false"));
    let is_conditional = used.step.get("if").is_some_and(|it| !is_always(it));
    let toothless = (is_tolerant(used.step) || is_tolerant(job) || is_conditional).then(|| {
        let message = format!("The gate `{id}` passes when its step fails or is skipped.");
        fault(file, message, "Remove `continue-on-error`, and the step's `if`.".to_owned())
    });
    skippable.into_iter().chain(toothless).chain(early).collect()
}

/// The jobs that one waits for, directly or through others.
fn upstream<'a>(file: &'a File, id: &'a str) -> Vec<&'a str> {
    let (mut found, mut next) = (vec![id], 0);
    while let Some(&job) = found.get(next) {
        let needs = file.get("jobs").and_then(|jobs| jobs.get(job)?.get("needs")).map_or(&[][..], Node::one_or_many);
        for need in needs.iter().filter_map(Node::text) {
            if !found.contains(&need) {
                found.push(need);
            }
        }
        next += 1;
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::workflow::yaml;

    #[test]
    fn the_inputs_are_the_actions() {
        let action = yaml::parse(include_str!("../../../action.yml")).unwrap().root.unwrap();
        assert_eq!(action.get("inputs").unwrap().entries().iter().map(yaml::Entry::name).collect::<Vec<_>>(), INPUTS);
    }
}
