//! Every workflow that `init` writes or the docs show, run by `act`. `.ci/run` starts these in a network namespace.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Command;

use serde_json::{Value, json};

use crate::action::with_release;
use crate::server::{Check, Job, Pull, REPO, Reply, Run, Scenario, Server, TOKEN, sha};
use crate::support::Sandbox;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const BINARY: &str = env!("CARGO_BIN_EXE_ci-triage");
const ACTION: &str = "acme/ci-triage@v0";
const CI: &str =
    "name: CI\non: pull_request\njobs:\n  test:\n    runs-on: ubuntu-latest\n    steps:\n      - run: 'true'\n";

struct Repository {
    server: Server,
    disk: Sandbox,
    /// Apart from the checkout, which act copies into it.
    home: Sandbox,
}

impl Repository {
    fn new(scenario: Scenario) -> Self {
        let interfaces = fs::read_to_string("/proc/net/route").unwrap();
        assert!(interfaces.lines().count() <= 1, "act calls a public address, so it must have nothing but loopback");
        let server = with_release(scenario, &format!("#!/bin/sh\nexec '{BINARY}' \"$@\"\n"), None).start();
        let repository = Self { disk: server.sandbox(), home: Sandbox::new(), server };
        let disk = &repository.disk;
        for file in [
            "action.yml",
            "action/install.sh",
            "action/run.sh",
            "Cargo.toml",
            "Cargo.lock",
            "build.rs",
            "src/main.rs",
            "patterns/git.toml",
        ] {
            disk.write(&format!(".tools/action/{file}"), fs::read(format!("{ROOT}/{file}")).unwrap());
        }
        for part in ["restore", "save"] {
            let stand_in = "name: cache\nruns:\n  using: composite\n  steps:\n    - run: 'true'\n      shell: bash\n";
            disk.write(&format!(".tools/cache/{part}/action.yml"), stand_in);
        }
        disk.write(".github/workflows/ci.yml", CI);
        disk.git("init");
        disk.git("commit --allow-empty -m first");
        repository
    }

    fn init(&self, flags: &[&str]) -> Value {
        self.disk.json(&[&["init", "--action", ACTION, "--branch", "main"], flags].concat())
    }

    fn paste(&self, name: &str) {
        let text = documented().into_iter().find(|text| text.starts_with(&format!("name: {name}\n"))).unwrap();
        self.disk.write(".github/workflows/pasted.yml", text.replace("OWNER/ci-triage@main", ACTION));
    }

    fn stub(&self, program: &str, script: &str) {
        let path = self.disk.write(&format!(".tools/bin/{program}"), format!("#!/bin/sh\n{script}\n"));
        fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
    }

    /// Whether the workflow passed, and its log.
    fn run(&self, file: &str, event: &str, mut payload: Value) -> (bool, String) {
        payload["repository"] = json!({ "full_name": REPO, "default_branch": "main" });
        let (at, url) = (|name| self.disk.path().join(name).display().to_string(), self.server.url());
        self.disk.write(".tools/event.json", payload.to_string());
        let action = fs::read_to_string(format!("{ROOT}/action.yml")).unwrap();
        let cache = action.split("actions/cache/save@").nth(1).unwrap().split(' ').next().unwrap();
        let mut act = Command::new("act");
        act.env_clear()
            .current_dir(self.disk.path())
            .env("HOME", self.home.path())
            .env("ACT_DISABLE_VERSION_CHECK", "1");
        act.env("PATH", format!("{}:{}", at(".tools/bin"), std::env::var("PATH").unwrap()));
        act.env("DOCKER_HOST", format!("unix://{}", at(".tools/none.sock")));
        act.args([event, "-W", &format!(".github/workflows/{file}"), "-e", &at(".tools/event.json")]);
        act.args(["-P", "ubuntu-latest=-self-hosted", "--action-offline-mode", "--container-daemon-socket", "-"]);
        act.args(["--cache-server-addr", "127.0.0.1", "--artifact-server-addr", "127.0.0.1"]);
        act.args(["-s", &format!("GITHUB_TOKEN={TOKEN}"), "-s", &format!("SLACK_WEBHOOK={url}/webhook")]);
        let env = [
            ("GITHUB_REPOSITORY", REPO),
            ("GITHUB_API_URL", &url),
            ("GITHUB_SERVER_URL", &url),
            ("GITHUB_RUN_ID", "50"),
        ];
        act.args(env.iter().flat_map(|(name, value)| ["--env".to_owned(), format!("{name}={value}")]));
        act.args(["--local-repository", &format!("{ACTION}={}", at(".tools/action"))]);
        act.args(["--local-repository", &format!("actions/cache@{cache}={}", at(".tools/cache"))]);
        let output = act.output().unwrap();
        (output.status.success(), String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned())
    }

    #[track_caller]
    fn assert_passes(&self, file: &str, event: &str, payload: Value) -> String {
        let (has_passed, log) = self.run(file, event, payload);
        assert!(has_passed, "{log}");
        log
    }

    fn comment(&self) -> String {
        self.server.with(|scenario| scenario.comments.iter().map(|comment| &*comment.body).collect())
    }
}

fn documented() -> Vec<String> {
    let pages = fs::read_dir(format!("{ROOT}/docs"))
        .unwrap()
        .filter_map(|entry| fs::read_to_string(entry.unwrap().path()).ok());
    let blocks = |page: String| {
        page.split("```yaml\n").skip(1).map(|rest| rest.split("```").next().unwrap().to_owned()).collect::<Vec<_>>()
    };
    pages.flat_map(blocks).collect()
}

fn pull_with(run: u64, jobs: impl IntoIterator<Item = Job>) -> Scenario {
    let pull = Pull::new(7, &sha(run));
    Scenario::of([Run::new(run, jobs).of_pull(&pull)]).pull(pull)
}

#[test]
fn each_workflow_of_the_docs_is_run_here() {
    let mut names: Vec<String> =
        documented().iter().map(|text| text.lines().next().unwrap().replace("name: ", "")).collect();
    names.sort();
    assert_eq!(names, ["CI", "Digest to Slack", "Track failures", "Triage checks", "Workflow files"]);
}

#[test]
#[ignore = "needs act, and a network namespace"]
fn the_bot_re_runs_a_flake_and_comments_on_the_bug_that_follows() {
    let end_rerun = |scenario: &mut Scenario, _: &_| {
        scenario.runs[0].attempts[1][0] = Job::broken("test");
        None
    };
    let repository = Repository::new(pull_with(1, [Job::flaked("test")]).route("^GET .*/comments$", end_rerun));
    repository.init(&["--retry"]);
    repository.assert_passes(
        "triage.yml",
        "workflow_run",
        json!({ "workflow_run": { "id": 1, "conclusion": "failure" } }),
    );
    assert_eq!(repository.server.requests("^POST .*/rerun").len(), 1);
    assert!(repository.comment().contains("1 to fix"), "{}", repository.comment());
}

#[test]
#[ignore = "needs act, and a network namespace"]
fn the_scheduled_workflows_write_a_digest_an_issue_and_a_message() {
    let scenario = Scenario::of([1, 2].map(|id| Run::new(id, [Job::broken("test")])));
    let repository = Repository::new(scenario.route("^POST /webhook", |_, _| Some(Reply::text(200, "ok"))));
    repository.init(&["--digest", "--track"]);
    assert!(repository.assert_passes("triage-digest.yml", "schedule", json!({})).contains("verdict=no-go"));
    repository.assert_passes("triage-issues.yml", "schedule", json!({}));
    repository.paste("Track failures");
    repository.assert_passes("pasted.yml", "schedule", json!({}));
    assert_eq!(repository.server.requests("^POST .*/issues$").len(), 1);

    // The binary is in place of what `cargo install` would compile.
    repository.stub("cargo", "case \"$*\" in *'/ci-triage ci-triage') ;; *) exit 101 ;; esac");
    symlink(BINARY, repository.disk.path().join(".tools/bin/ci-triage")).unwrap();
    repository.paste("Digest to Slack");
    repository.assert_passes("pasted.yml", "schedule", json!({}));
    assert_eq!(repository.server.requests("^POST /webhook").len(), 1);
}

#[test]
#[ignore = "needs act, and a network namespace"]
fn the_gate_passes_a_green_run_and_blocks_a_red_one() {
    for (job, is_open) in [(Job::passed("test"), true), (Job::broken("test"), false)] {
        let repository = Repository::new(pull_with(50, [job, Job::unfinished("gate")]));
        let gate = repository.init(&["--gate"])["gates"][0]["job"].as_str().unwrap().to_owned();
        repository.disk.write(".github/workflows/ci.yml", CI.to_owned() + &gate);
        repository.stub("pytest", "true");
        repository.paste("CI");
        for file in ["ci.yml", "pasted.yml"] {
            let (has_passed, log) = repository.run(file, "pull_request", json!({}));
            assert!(
                has_passed == is_open && log.contains(if is_open { "verdict=pass" } else { "The gate is closed" }),
                "{log}"
            );
        }
    }
}

#[test]
#[ignore = "needs act, and a network namespace"]
fn a_late_status_reaches_the_comment_and_a_broken_workflow_file_fails_its_check() {
    let repository =
        Repository::new(pull_with(1, [Job::passed("test")]).check(Check::status(&sha(1), "coverage", "failure")));
    repository.paste("Triage checks");
    repository.assert_passes("pasted.yml", "status", json!({ "sha": sha(1), "state": "failure" }));
    assert!(repository.comment().contains("coverage"));

    repository.paste("Workflow files");
    repository.assert_passes("pasted.yml", "pull_request", json!({}));
    repository.disk.write(".github/workflows/ci.yml", CI.replace("runs-on", "runs_on"));
    let (has_passed, log) = repository.run("pasted.yml", "pull_request", json!({}));
    assert!(!has_passed && log.contains("runs_on"), "{log}");
}
