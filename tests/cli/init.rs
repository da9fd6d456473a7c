//! `init`, in checkouts with workflows of several kinds.

use std::fs;

use crate::support::Sandbox;

const ACTION: [&str; 2] = ["--action", "acme/ci-triage@v1"];
const BOT: &str = ".github/workflows/triage.yml";

fn workflow(heading: &str) -> String {
    let job = "    runs-on: ubuntu-latest\n    steps:\n      - run: make\n";
    format!("{heading}\njobs:\n  lint:\n{job}  unit:\n{job}")
}

fn checkout() -> Sandbox {
    let sandbox = Sandbox::new();
    for (file, heading) in [
        ("native.yml", "name: C/C++ [it's] CI\non: [pull_request]"),
        ("unnamed.yaml", "on: push"),
        ("release.yml", "name: Release\non:\n  push:\n    tags: [v*]"),
        ("deploy.yml", "name: Deploy\non:\n  push:\n    branches: [main]"),
    ] {
        sandbox.write(&format!(".github/workflows/{file}"), workflow(heading));
    }
    sandbox
}

#[track_caller]
fn init(sandbox: &Sandbox, flags: &[&str]) -> String {
    let outcome = sandbox.run(&[&["init"], flags].concat());
    assert_eq!(outcome.code, 0, "{}{}", outcome.stdout, outcome.stderr);
    outcome.stdout
}

fn read(sandbox: &Sandbox, path: &str) -> String {
    fs::read_to_string(sandbox.path().join(path)).unwrap()
}

#[track_caller]
fn assert_check_fails(sandbox: &Sandbox, remedy: &str) {
    let outcome = sandbox.run(&["init", "--check"]);
    assert!(outcome.code == 1 && outcome.stdout.contains(remedy), "{}{}", outcome.stdout, outcome.stderr);
}

#[test]
fn it_lists_the_workflows_of_pull_requests_with_their_escapes_and_asks_for_no_more_than_it_needs() {
    let sandbox = checkout();
    assert_check_fails(&sandbox, "Run `ci-triage init`.");
    assert!(init(&sandbox, &ACTION).contains("Commit this to the default branch"));
    let bot = read(&sandbox, BOT);
    let listed = "workflows:\n      - '.github/workflows/unnamed.yaml'\n      - 'C/C\\+\\+ \\[it''s\\] CI'\n    types:";
    assert!(bot.contains(listed) && bot.contains("actions: read") && bot.contains("uses: acme/ci-triage@v1"), "{bot}");
    assert!(!bot.contains("issues:"), "{bot}");
    assert!(init(&sandbox, &["--check"]).contains("The bot follows 2 workflows"));
}

#[test]
fn all_that_it_writes_is_valid_and_passes_its_check() {
    let sandbox = checkout();
    let said =
        init(&sandbox, &[&ACTION[..], &["--retry", "--digest", "--track", "--gate", "--branch", "next"]].concat());
    let gate = said.split("native.yml:\n\n").nth(1).unwrap().split("\n\n").next().unwrap();
    assert!(gate.contains("needs: [lint, unit]"), "{said}");
    let native = ".github/workflows/native.yml";
    sandbox.write(native, read(&sandbox, native) + gate + "\n");
    assert_eq!(sandbox.json(&[".github/workflows"])["verdict"], "pass");
    init(&sandbox, &["--check"]);
    assert!(read(&sandbox, ".github/workflows/triage-issues.yml").contains("track: 'next'"));
    assert!([BOT, ".github/workflows/triage-digest.yml"].iter().all(|it| read(&sandbox, it).contains("issues: read")));

    sandbox.write(native, read(&sandbox, native).replace("[lint, unit]", "[lint]").replace("always()", "success()"));
    assert_check_fails(&sandbox, "Add unit to its `needs`.");
    assert_check_fails(&sandbox, "Give it `if: always()`.");
    sandbox.write(native, read(&sandbox, native) + "        continue-on-error: true\n");
    assert_check_fails(&sandbox, "passes when its step fails");
    sandbox.write(native, read(&sandbox, native).replace("gate: true", "gates: true"));
    assert_check_fails(&sandbox, "Did you mean `gate`?");
}

#[test]
fn each_gate_has_its_workflows_indentation_and_a_name_of_its_own() {
    let (sandbox, path) = (checkout(), ".github/workflows/wide.yml");
    sandbox.write(path, workflow("name: Wide\non: pull_request").replace("  ", "    "));
    let gates = sandbox.json(&["init", "--gate"])["gates"].clone();
    let job = gates[1]["job"].as_str().unwrap();
    assert!(job.contains("name: 'gate (Wide)'") && gates[1]["caveat"].is_null(), "{job}");
    sandbox.write(path, read(&sandbox, path) + job);
    assert_eq!(sandbox.json(&[path])["verdict"], "pass");
}

#[test]
fn a_gate_that_would_not_report_on_every_merge_comes_with_a_warning() {
    let sandbox = checkout();
    sandbox.write(".github/workflows/web.yml", workflow("on:\n  merge_group:\n  pull_request: { paths: [web/**] }"));
    let said = init(&sandbox, &["--gate"]);
    assert!(said.contains("Move the workflow's path filter") && said.contains("Add `merge_group`"), "{said}");
}

#[test]
fn a_branch_for_the_digest_does_not_move_the_issues() {
    let sandbox = checkout();
    init(&sandbox, &["--track", "--branch", "main"]);
    init(&sandbox, &["--digest", "--branch", "next"]);
    assert!(read(&sandbox, ".github/workflows/triage-issues.yml").contains("track: 'main'"));
}

#[test]
fn a_second_run_adds_a_new_workflow_and_keeps_the_earlier_choices() {
    let sandbox = checkout();
    init(&sandbox, &[&ACTION[..], &["--retry", "--digest", "--branch", "next"]].concat());
    sandbox.write(BOT, read(&sandbox, BOT).replace('\n', "\r\n"));
    assert!(init(&sandbox, &[]).contains("triage.yml is up to date"));
    sandbox.write(".github/workflows/docs.yml", workflow("name: Docs\non: merge_group"));
    assert_check_fails(&sandbox, "Run `ci-triage init` again.");
    let said = init(&sandbox, &[]);
    let bot = read(&sandbox, BOT);
    assert!(
        ["- 'Docs'", "retry: true", "actions: write", "acme/ci-triage@v1"].iter().all(|it| bot.contains(it)),
        "{bot}"
    );
    assert!(said.contains("triage-digest.yml is up to date"), "{said}");
}

#[test]
fn an_edited_file_is_left_alone_and_its_faults_come_with_their_remedies() {
    let sandbox = checkout();
    init(&sandbox, &ACTION);
    let edited = read(&sandbox, BOT).replace("pull-requests: write", "pull-requests: read").replace("\\+", "+");
    sandbox.write(BOT, &edited);
    assert!(init(&sandbox, &["--retry"]).contains("Left .github/workflows/triage.yml alone"));
    assert_eq!(read(&sandbox, BOT), edited);
    assert_check_fails(&sandbox, "Add `pull-requests: write` under `permissions`.");
    assert_check_fails(&sandbox, r"Add 'C/C\+\+ \[it''s\] CI' under");
}

#[test]
fn an_edit_that_silences_or_endangers_the_bot_fails_the_check() {
    let sandbox = checkout();
    init(&sandbox, &[&ACTION[..], &["--retry"]].concat());
    let (bot, step) = (read(&sandbox, BOT), "    steps:\n");
    let checkout =
        "      - uses: actions/checkout@v6\n        with: { ref: '${{ github.event.workflow_run.head_sha }}' }\n";
    for (old, new, remedy) in [
        ("retry: true", "retries: true", "Did you mean `retry`?"),
        ("[completed]", "[requested]", "Set `types: [completed]`."),
        ("[completed]", "[completed]\n    branches: [main]", "Remove `branches`"),
        ("acme/", "OWNER/", "Name the repository"),
        (step, &format!("{step}{checkout}"), "Remove that checkout."),
    ] {
        sandbox.write(BOT, bot.replace(old, new));
        assert_check_fails(&sandbox, remedy);
    }
    sandbox.write(BOT, bot);
    sandbox.write(".github/ci-triage.toml", "[retry]\nexclude = ['Unit', 'lint (3.*)']\n");
    init(&sandbox, &["--check"]);
    sandbox.write(".github/ci-triage.toml", "[retry]\nexclude = ['untit']\n");
    assert_check_fails(&sandbox, "which is no job");
}

#[test]
fn another_workflow_of_the_usual_name_is_not_overwritten() {
    let (sandbox, other) = (checkout(), workflow("name: Label issues\non: issues"));
    sandbox.write(BOT, &other);
    assert!(init(&sandbox, &[]).contains("--action OWNER/NAME@REF"));
    assert_eq!(read(&sandbox, BOT), other);
    assert!(read(&sandbox, ".github/workflows/ci-triage.yml").contains("workflow_run"));
}

#[test]
fn an_invalid_config_or_workflow_fails_the_check() {
    let sandbox = checkout();
    init(&sandbox, &ACTION);
    sandbox.write(".github/ci-triage.toml", "[retry]\nmax_atempts = 2\n");
    assert_check_fails(&sandbox, "did you mean `max_attempts`?");
    sandbox.write(".github/workflows/broken.yml", "on: [push\n");
    assert_check_fails(&sandbox, "broken.yml: It is not a valid workflow.");
}

#[test]
fn without_workflows_it_says_where_to_run_it() {
    let outcome = Sandbox::new().run(&["init"]);
    assert!(outcome.code == 2 && outcome.stderr.contains("no .github/workflows/ here"), "{}", outcome.stderr);
}
