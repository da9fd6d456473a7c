//! Finds what would keep the workflows of a checkout from doing their work.

use super::{FOLDER, File, Role, Use, names, template};
use crate::model::SetUpFault;
use crate::workflow::filter::Filter;
use crate::workflow::yaml::Node;

fn fault(file: &File, message: String, remedy: String) -> SetUpFault {
    SetUpFault { file: file.path.clone(), message, remedy }
}

pub fn check(files: &[File]) -> Vec<SetUpFault> {
    let unreadable = files.iter().filter(|file| file.root.is_none()).map(|file| {
        fault(file, "It is not a valid workflow.".to_owned(), format!("`ci-triage {FOLDER}` shows the fault."))
    });
    let mut faults: Vec<SetUpFault> = unreadable.collect();
    faults.extend(unlisted(files));
    for file in files {
        for used in file.uses() {
            faults.extend(missing_permissions(file, &used));
            faults.extend(open_gate(file, &used));
        }
    }
    faults
}

fn unlisted(files: &[File]) -> Vec<SetUpFault> {
    let bots: Vec<&File> = files.iter().filter(|file| file.is_bot()).collect();
    let Some(first) = bots.first() else {
        let (message, remedy) = ("No workflow runs the bot.".to_owned(), "Run `ci-triage init`.".to_owned());
        return vec![SetUpFault { file: FOLDER.to_owned(), message, remedy }];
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
