//! The text of each workflow that `init` writes.

use sha2::{Digest, Sha256};

use super::{File, Role, names};

const OPENING: &str = "# Written by `ci-triage init`, which leaves it alone once you edit it.";

/// With `links_issues`, it may read the issues that `track` keeps.
pub fn bot(action: &str, followed: &[&File], role: Role, links_issues: bool) -> String {
    let workflows: String = names::patterns(followed).iter().map(|pattern| format!("      - {pattern}\n")).collect();
    let inputs = if role == Role::CommentAndRetry { "        with:\n          retry: true\n" } else { "" };
    let permissions = workflow_permissions(role, links_issues);
    signed(&format!(
        "name: Triage

# This job has a write token even for a fork's run. Add no checkout of the pull request to it.
on: # zizmor: ignore[dangerous-triggers]
  workflow_run:
    workflows:
{workflows}    types: [completed]

{permissions}
concurrency:
  group: >-
    triage-${{{{ github.event.workflow_run.workflow_id }}}}-${{{{ github.event.workflow_run.head_repository.id }}}}-${{{{
    github.event.workflow_run.head_branch }}}}

jobs:
  triage:
    # A green run counts too: it shrinks the comment to one line.
    if: github.event.workflow_run.conclusion != 'skipped'
    runs-on: ubuntu-latest
    timeout-minutes: 90 # longer than the action's `wait-minutes`
    steps:
      - uses: {action}
{inputs}"
    ))
}

pub fn digest(action: &str, branch: &str, links_issues: bool) -> String {
    scheduled(action, ["Triage digest", "17 6 * * *", "digest", branch], Role::Digest, links_issues)
}

pub fn track(action: &str, branch: &str) -> String {
    scheduled(action, ["Triage issues", "47 */3 * * *", "track", branch], Role::Track, false)
}

fn scheduled(action: &str, [name, cron, input, branch]: [&str; 4], role: Role, links_issues: bool) -> String {
    let (permissions, branch) = (workflow_permissions(role, links_issues), quoted(branch));
    signed(&format!(
        "name: {name}

on:
  schedule:
    - cron: \"{cron}\"
  workflow_dispatch:

{permissions}
concurrency:
  group: ci-triage-{input}

jobs:
  {input}:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: {action}
        with:
          {input}: {branch}
"
    ))
}

/// The job to put last under a workflow's `jobs`. Required checks go by name, so each of `several` gates has its own.
pub fn gate(action: &str, file: &File, is_one_of_several: bool) -> String {
    let jobs = file.job_ids();
    let id = if jobs.contains(&"gate") { "merge-gate" } else { "gate" };
    let name = (is_one_of_several || id != "gate")
        .then(|| format!("  name: {}\n", quoted(&format!("gate ({})", file.name()))));
    let (name, needs, permissions) = (name.unwrap_or_default(), jobs.join(", "), permissions(Role::Gate, "  "));
    let job = format!(
        "{id}:
{name}  needs: [{needs}]
  if: always() # a skipped check counts as passed
  runs-on: ubuntu-latest
  timeout-minutes: 20
{permissions}  steps:
    - uses: {action}
      with:
        gate: true
"
    );
    let opens_job =
        |line: &&str| jobs.first().is_some_and(|first| line.trim_start_matches([' ', '"', '\'']).starts_with(first));
    let first = file.text.lines().skip_while(|line| !line.starts_with("jobs")).skip(1).find(opens_job);
    let indent = " ".repeat(first.map_or(2, |line| line.len() - line.trim_start().len()));
    job.lines().map(|line| format!("{indent}{line}\n")).collect()
}

fn workflow_permissions(role: Role, links_issues: bool) -> String {
    permissions(role, "") + if links_issues { "  issues: read\n" } else { "" }
}

fn permissions(role: Role, indent: &str) -> String {
    let each: String =
        role.permissions().iter().map(|(scope, access)| format!("{indent}  {scope}: {access}\n")).collect();
    format!("{indent}permissions:\n{each}")
}

/// As a YAML string.
pub fn quoted(text: &str) -> String {
    match text.contains(char::is_control) {
        true => serde_json::Value::from(text).to_string(),
        false => format!("'{}'", text.replace('\'', "''")),
    }
}

fn signed(body: &str) -> String {
    format!("{OPENING} {}\n{body}", checksum(body))
}

/// Git may have changed the ends of its lines.
fn checksum(body: &str) -> String {
    hex::encode(&Sha256::digest(body.replace("\r\n", "\n"))[..4])
}

pub fn is_written_by_init(text: &str) -> bool {
    text.starts_with(OPENING)
}

pub fn is_unedited(text: &str) -> bool {
    let signed = text.strip_prefix(OPENING).and_then(|rest| rest.split_once('\n'));
    signed.is_some_and(|(sum, body)| sum.trim() == checksum(body))
}
