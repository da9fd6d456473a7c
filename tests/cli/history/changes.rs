//! Green yesterday, red today: which version moved, and is the commit to blame?

use std::fs;

use super::origins::{RUN, proposed};
use super::*;
use crate::server::{Run, run_url};
use crate::support::fixture;

const IMAGE: &str = "ubuntu-24.04 20250209.1.0";
const OLD: &str = "Successfully installed Loom-1.4.2 shuttle-2.0.0 idna-2.10 till-0.1.dev1+gaaaaaaa";
const NEW: &str = "Successfully installed Loom-1.5.0 shuttle-2.0.0 idna-3.7 till-0.1.dev2+gbbbbbbb";
const BROKEN_IMPORT: &str = "\
Traceback (most recent call last):
  File \"/home/runner/work/widgets/widgets/till/shop.py\", line 1, in <module>
    import shuttle
  File \"/opt/venv/lib/python3.12/site-packages/shuttle/weave.py\", line 3, in <module>
    from loom.threads import warp
ImportError: cannot import name 'warp' from 'loom.threads'";

/// A job that installs, and then runs `./ci.sh`, which fails if it prints anything.
fn job(name: &str, image: &str, installed: &str, output: &str) -> Job {
    let (system, version) = image.split_once(' ').unwrap();
    let set_up = format!(
        "Current runner version: '2.322.0'\n##[group]Runner Image\nImage: {system}\nVersion: {version}\n##[endgroup]\n\
         Complete job name: {name}\n##[group]Run npm ci && uv sync && poetry install && cargo fetch && go mod download\n\
         shell: /usr/bin/bash -e {{0}}\n##[endgroup]\n{installed}"
    );
    let stamped =
        |text: &str| text.lines().map(|line| format!("2025-03-01T00:00:00.0000000Z {line}\n")).collect::<String>();
    let job = if output.is_empty() { Job::passed(name) } else { Job::failed(name, output) };
    Job { log: job.log.map(|log| stamped(&set_up) + &log + &stamped("Cleaning up orphan processes")), ..job }
}

fn green(installed: &str) -> Run {
    Run::new(1, [job("test", IMAGE, installed, "")])
}

fn pull_request(red: Job, files: &[&str]) -> Scenario {
    changing(proposed(red, [green(OLD)]), files)
}

/// Answers every comparison with one commit on top of the first run's, which changes these files.
fn pushing(scenario: Scenario, files: &[&str]) -> Scenario {
    let commit = json!({ "sha": sha(2), "commit": { "message": "Tidy up", "author": { "name": "ann" } } });
    let files: Value = files.iter().map(|path| json!({ "filename": path })).collect();
    let answer =
        json!({ "merge_base_commit": { "sha": sha(1) }, "total_commits": 1, "commits": [commit], "files": files });
    scenario.route("/compare/", move |_, _| Some(Reply::json(200, &answer)))
}

fn report(scenario: Scenario, run: u64) -> Value {
    scenario.start().sandbox().json(&[&run_url(run)])
}

fn blame(report: &Value) -> Vec<String> {
    rows(&report["problems"], &["/origin", "/suspect/name"])
}

fn changes(report: &Value) -> Vec<String> {
    rows(&report["changes"], &["/kind", "/name", "/before", "/after"])
}

#[test]
fn a_change_to_the_docs_is_told_which_package_moved_and_how_to_pin_it() {
    let server = pull_request(job("test", IMAGE, NEW, BROKEN_IMPORT), &["README.md"]).start();
    let (sandbox, url) = (server.sandbox(), run_url(RUN));
    let report = sandbox.json(&[&url]);
    assert_eq!(blame(&report), ["drift Loom"]);
    assert_eq!(changes(&report)[0], "package Loom 1.4.2 1.5.0");
    assert_eq!((changes(&report).len(), &report["verdict"]), (3, &json!("fix")));
    assert_eq!(server.requests(LOGS).len(), 2);
    let line = "Loom went from 1.4.2 to 1.5.0, and the error names it.";
    for format in ["text", "markdown", "brief"] {
        assert_has(sandbox.run(&[&url, "--format", format]).stdout, &[line, "Loom==1.4.2"]);
    }
    assert_has(
        sandbox.run(&["comment", "--dry-run", &url]).stdout,
        &["1 not yours", "Not yours: a version moved", line],
    );
}

#[test]
fn a_version_that_moved_does_not_open_the_gate() {
    let server = pull_request(job("test", IMAGE, NEW, BROKEN_IMPORT), &["README.md"]).start();
    let outcome = server.sandbox().run(&["gate", &run_url(RUN), "--allow", "base", "--format", "json"]);
    assert_eq!((outcome.code, blame(&outcome.json())), (1, vec!["drift Loom".to_owned()]));
}

#[test]
fn what_a_pull_request_touches_decides_whether_a_version_excuses_it() {
    for (file, expected) in [
        ("till/report.py", "drift Loom"),
        ("till/shop.py", "new null"),
        ("requirements.txt", "new Loom"),
        ("uv.lock", "new Loom"),
        ("pyproject.toml", "new Loom"),
        (".github/workflows/ci.yml", "new Loom"),
        ("ci.sh", "new null"),
    ] {
        let scenario = pull_request(job("test", IMAGE, NEW, BROKEN_IMPORT), &["README.md", file]);
        assert_eq!(blame(&report(scenario, RUN)), [expected], "{file}");
    }
    let unread = proposed(job("test", IMAGE, NEW, BROKEN_IMPORT), [green(OLD)]);
    assert_eq!(blame(&report(unread.route("/files$", |_, _| Some(Reply::error(403, "No"))), RUN)), ["new Loom"]);
}

/// The blame for a pull request that adds one line to one file, when `command` ran and `Loom` moved.
fn blame_for_adding((path, line): (&str, &str), command: &str, output: &str) -> Vec<String> {
    let running = |job: Job| Job { log: job.log.clone().map(|log| log.replace("./ci.sh", command)), ..job };
    let (before, after) = (running(job("test", IMAGE, OLD, "")), running(job("test", IMAGE, NEW, output)));
    let files = json!([{ "filename": path, "patch": format!("@@ -1,0 +1,1 @@\n+{line}") }]);
    let scenario = proposed(after, [Run::new(1, [before])]);
    blame(&report(scenario.route("/files$", move |_, _| Some(Reply::json(200, &files))), RUN))
}

#[test]
fn a_change_to_documents_is_not_cleared_of_what_it_may_have_done() {
    let guide = ("docs/guide.md", "Weave it.");
    assert_eq!(blame_for_adding(guide, "./ci.sh", BROKEN_IMPORT), ["drift Loom"]);
    let listed = format!("Reading docs/guide.md\nRunning its examples\n{BROKEN_IMPORT}");
    assert_eq!(blame_for_adding(guide, "./ci.sh", &listed), ["new Loom"]);
    assert_eq!(
        blame_for_adding(("docs/guide.md", "from loom.threads import warp"), "./ci.sh", BROKEN_IMPORT),
        ["new null"]
    );
    let markup = "ERROR    `long_description` has syntax errors in markup and would not be rendered on PyPI.";
    assert_eq!(blame_for_adding(guide, "twine check dist/* && loom", markup), ["new null"]);
    assert_eq!(blame_for_adding(guide, "loom check", markup), ["new Loom"]);
}

#[test]
fn code_that_installs_may_have_moved_the_version_itself() {
    for (edit, expected) in [
        (("tools/prepare.py", "total = 0"), "drift Loom"),
        (("tools/prepare.py", "flags.append('--upgrade')"), "new Loom"),
        (("tools/install_all.py", "total = 0"), "new Loom"),
    ] {
        assert_eq!(blame_for_adding(edit, "./ci.sh", BROKEN_IMPORT), [expected], "{edit:?}");
    }
}

#[test]
fn a_name_that_the_change_misspelt_accuses_no_package() {
    let (missing, call) = (
        BROKEN_IMPORT.replace("ImportError: cannot import name 'warp' from", "ModuleNotFoundError: No module named"),
        "TypeError: loom.waeve is not a function",
    );
    for (path, line, output) in
        [("web/settings.py", "'loom.threads',", &*missing), ("src/kinds.js", "kind: 'waeve',", call)]
    {
        assert_eq!(blame_for_adding((path, line), "./ci.sh", output), ["new null"], "{path}");
        assert_eq!(blame_for_adding((path, "size = 2"), "./ci.sh", output), ["new Loom"], "{path}");
    }
}

#[test]
fn a_container_that_moved_is_the_suspect_if_the_error_names_its_image() {
    let pull = |digit: &str| format!("latest: Pulling from library/redis\nDigest: sha256:{}", digit.repeat(32));
    let on = |file, output| {
        let scenario = proposed(job("test", IMAGE, &pull("2b"), output), [green(&pull("1a"))]);
        blame(&report(changing(scenario, &[file]), RUN))
    };
    for file in ["README.md", "till/report.py"] {
        assert_eq!(on(file, "##[error]Failed to initialize container redis:latest"), ["new redis"], "{file}");
    }
    assert_eq!(on("README.md", "##[error]Failed to initialize container mysql:latest"), ["new null"]);
    assert_eq!(on("README.md", "ValueError: no such key at redis:6379"), ["new null"]);
}

#[test]
fn a_version_excuses_no_second_error_of_the_step_and_no_job_that_lacks_it() {
    let two = job("test", IMAGE, NEW, &format!("{RING}\n{BROKEN_IMPORT}"));
    let found = report(pull_request(two, &["README.md"]), RUN);
    assert!(blame(&found).iter().any(|it| it.ends_with("null") && !it.starts_with("drift")), "{found:#}");
    assert_ne!(found["clusters"][0]["origin"], "drift");

    let before = Run::new(1, ["a", "b"].map(|name| job(name, IMAGE, OLD, "")));
    let after = |other| {
        Run::new(2, [job("a", IMAGE, NEW, BROKEN_IMPORT), job("b", IMAGE, other, BROKEN_IMPORT)]).at("main", &sha(1))
    };
    assert_eq!(blame(&report(Scenario::of([before.clone(), after(NEW)]), 2)), ["drift Loom"]);
    assert_eq!(blame(&report(Scenario::of([before, after(OLD)]), 2)), ["new Loom"]);
}

#[test]
fn a_pass_that_left_the_step_out_excuses_nothing() {
    let passed = job("test", IMAGE, OLD, "");
    let steps = vec![("Run ./ci.sh".to_owned(), "skipped")];
    let passed = Job { log: passed.log.clone().map(|log| log.replace("./ci.sh", "true")), steps, ..passed };
    let scenario = proposed(job("test", IMAGE, NEW, BROKEN_IMPORT), [Run::new(1, [passed])]);
    assert_eq!(blame(&report(changing(scenario, &["README.md"]), RUN)), ["new Loom"]);
}

#[test]
fn the_image_is_accused_only_of_a_program_that_went_missing() {
    let on = |image, output| report(pull_request(job("test", image, OLD, output), &["README.md"]), RUN);
    let missing = "./ci.sh: line 4: shear: command not found";
    assert_eq!(blame(&on("ubuntu-24.04 20250216.1.0", missing)), ["drift runner image"]);
    assert_eq!(on("ubuntu-26.04 20260601.1.0", missing)["problems"][0]["suspect"]["pin"], "runs-on: ubuntu-24.04");
    assert_eq!(blame(&on(IMAGE, missing)), ["new null"]);
    let innocent = on("ubuntu-24.04 20250216.1.0", RING);
    assert_eq!(blame(&innocent), ["new null"]);
    assert_eq!(changes(&innocent), [format!("image runner image {IMAGE} ubuntu-24.04 20250216.1.0")]);
}

#[test]
fn the_digest_names_the_package_and_not_the_author_of_an_innocent_commit() {
    let red = |id| Run::new(id, [job("test", IMAGE, NEW, BROKEN_IMPORT)]);
    for runs in [vec![green(OLD), red(2)], vec![green(OLD), red(2), red(3)]] {
        let server = pushing(Scenario::of(runs), &["README.md"]).start();
        assert_eq!(digest(&server.sandbox())["decision"], "no-go");
        for format in ["text", "markdown", "html", "slack"] {
            let text = printed(&server.sandbox(), format);
            assert_has(&text, &["Loom went from", "and the error names it"]);
            assert!(!text.contains("Tidy up"), "{text}");
        }
    }
}

#[test]
fn a_pass_with_other_versions_shows_no_flake() {
    let origin = |image, installed: &str| {
        let failed = job("test", IMAGE, OLD, "FAILED tests/test_upload.py::test_resume - KeyError: 'size'");
        let rerun = Run::new(1, [failed.clone()]).rerun([job("test", image, installed, "")]);
        report(changing(proposed(failed, [rerun]), &["README.md"]), RUN)["problems"][0]["origin"].clone()
    };
    assert_eq!(origin(IMAGE, &OLD.replace("dev1+gaaa", "dev1+gccc")), "flaky");
    assert_eq!(origin(IMAGE, NEW), "new");
    assert_eq!(origin("ubuntu-24.04 20250216.1.0", OLD), "new");
}

/// The changes between two logs that differ in what they installed.
fn between(sandbox: &Sandbox, before: &str, after: &str) -> Vec<String> {
    sandbox.write("green.log", job("test", IMAGE, before, "").log.unwrap());
    sandbox.write("red.log", job("test", IMAGE, after, RING).log.unwrap());
    changes(&sandbox.json(&["red.log", "--baseline", "green.log"]))
}

#[test]
fn absent_is_not_removed_and_a_later_install_wins() {
    let pip =
        |versions: &[&str]| versions.iter().map(|it| format!("Successfully installed loom-{it}\n")).collect::<String>();
    let cargo = |versions: &[&str]| versions.iter().map(|it| format!("   Compiling loom v{it}\n")).collect::<String>();
    let sandbox = Sandbox::new();
    for (before, after, expected) in [
        (pip(&["1.0"]), pip(&[]), None),
        (pip(&["2.0", "1.0"]), pip(&["2.1", "1.0"]), None),
        (pip(&["1.0", "2.0"]), pip(&["1.0"]), None),
        (pip(&["1.0"]), pip(&["1.0", "2.0"]), Some("1.0 2.0")),
        (cargo(&["2.0.0"]), cargo(&["1.0.0", "2.0.0"]), None),
        (cargo(&["1.0.0", "2.0.0"]), cargo(&["1.0.1", "2.0.0"]), Some("1.0.0 1.0.1")),
        ("#8 0.4 Setting up loom (1.0-1) ...".into(), "#9 1.7 Setting up loom (1.1-1) ...".into(), Some("1.0-1 1.1-1")),
        (
            "Name Version\n-------- -------\nloom 1.0".into(),
            "Name Version\n-------- -------\nloom 1.1".into(),
            Some("1.0 1.1"),
        ),
    ] {
        let expected = Vec::from_iter(expected.map(|it| format!("package loom {it}")));
        assert_eq!(between(&sandbox, &before, &after), expected, "{after}");
    }
}

#[test]
fn containers_and_both_forms_of_an_action_are_compared() {
    let pull = |digit: &str| format!("stable: Pulling from library/debian\nDigest: sha256:{}", digit.repeat(32));
    let (sandbox, expected) =
        (Sandbox::new(), format!("image debian sha256:{} sha256:{}", "1a".repeat(32), "2b".repeat(32)));
    assert_eq!(between(&sandbox, &pull("1a"), &pull("2b")), [expected]);

    let with = |output, lines: &[String]| {
        let lines = lines.join("\n2025-03-01T00:00:00.0000000Z ");
        job("test", IMAGE, "", output).log.unwrap().replace("Complete job name: test", &lines)
    };
    let immutable = [
        "##[group]Download immutable action package 'acme/loom@v2'",
        "Version: 2.1.0",
        &format!("Source commit SHA: {}", sha(8)),
    ];
    sandbox.write("green.log", with("", &[format!("Download action repository 'acme/loom@v2' (SHA:{})", sha(7))]));
    sandbox.write("red.log", with(RING, &immutable.map(str::to_owned)));
    let found = changes(&sandbox.json(&["red.log", "--baseline", "green.log"]));
    assert_eq!(found, [format!("action acme/loom@v2 {} {}", sha(7), sha(8))]);
}

#[test]
fn a_config_teaches_it_an_installer_and_only_a_plain_name_is_kept() {
    let sandbox = Sandbox::new();
    let rule = "[[version]]\nid = 'own/fetch'\ncues = ['fetched ']\nregex = '^fetched (?<name>.+) at (?<version>.+)'";
    sandbox.write(".github/ci-triage.toml", rule);
    let fetched =
        |version| format!("fetched loom at {version}\nfetched $(reboot) at {version}\nfetched --force at {version}");
    assert_eq!(between(&sandbox, &fetched("1.0"), &fetched("1.1")), ["package loom 1.0 1.1"]);
}

#[test]
fn real_installers_and_real_breaking_releases_are_read() {
    for (pair, file, expected) in [
        ("poetry-import", "README.md", "drift poetry add markupsafe==2.0.1"),
        ("uv-major", "README.md", "new uv pip install sqlalchemy==1.4.54"),
        ("black", "till/report.py", "new uv pip install black==23.12.1"),
        ("black", "till/shop.py", "new null"),
        ("flake8", "README.md", "drift uv pip install flake8==6.0.0"),
        ("marshmallow", "till/report.py", "new uv pip install marshmallow==3.26.1"),
        ("pnpm-formatter", "README.md", "new pnpm add prettier@2.8.8"),
        ("bun-glob", "README.md", "drift bun add glob@8.1.0"),
        ("dateutil-own", "till/hours.py", "new null"),
        ("mypy-own", "till/hours.py", "new null"),
    ] {
        let log = |colour| fs::read_to_string(fixture(&format!("changes/pairs/{pair}-{colour}.log"))).ok();
        let green = Job { log: log("green"), ..Job::ended("build", "success") };
        let red = Job { log: log("red"), ..Job::ended("build", "failure") };
        let report = report(pushing(Scenario::of([Run::new(1, [green]), Run::new(2, [red])]), &[file]), 2);
        assert_eq!(rows(&report["problems"], &["/origin", "/suspect/pin"]), [expected], "{pair} {file}");
    }
}

#[test]
fn a_baseline_clears_the_commit_only_if_it_tested_the_same_one() {
    let beside = |pair: &str| {
        let log = |colour| fixture(&format!("changes/pairs/{pair}-{colour}.log"));
        blame(&Sandbox::new().json(&[&log("red"), "--baseline", &log("green")]))
    };
    assert_eq!(beside("flake8"), ["drift flake8"]);
    assert_eq!(beside("poetry-import"), ["unknown markupsafe"]);
    assert_eq!(beside("dateutil-own"), ["unknown null"]);
}

#[test]
fn a_lock_file_that_changed_is_read_at_both_commits() {
    let recorded = |path: &str| fs::read_to_string(fixture(&format!("changes/locks/{path}.txt"))).unwrap();
    let go = "module example.org/till\n\ngo 1.22\n\nrequire (\n\texample.org/loom v1.0.9 // indirect\n)\n";
    let found = |path: &str, before: String, after: String| {
        let mut scenario = Scenario::of([green(""), Run::new(2, [job("test", IMAGE, "", RING)])]);
        scenario.files_at.extend([((sha(1), path.to_owned()), before), ((sha(2), path.to_owned()), after)]);
        rows(&report(pushing(scenario, &[path]), 2)["changes"], &["/pin"])
    };
    for (path, version, pin) in [
        ("npm/package-lock.json", "4.6.0", "npm install @sindresorhus/is@4.6.0"),
        ("pnpm/pnpm-lock.yaml", "4.6.0", "pnpm add @sindresorhus/is@4.6.0"),
        ("yarn-1/yarn.lock", "4.6.0", "yarn add @sindresorhus/is@4.6.0"),
        ("yarn-4/yarn.lock", "4.6.0", "yarn add @sindresorhus/is@4.6.0"),
        ("uv/uv.lock", "6.0.1", "uv lock --upgrade-package pyyaml==6.0.1"),
        ("poetry/poetry.lock", "6.0.1", "poetry add pyyaml==6.0.1"),
        ("cargo/Cargo.lock", "1.0.9", "cargo update itoa@7.0.0 --precise 1.0.9"),
        ("go/go.mod", "1.0.9", "go get example.org/loom@v1.0.9"),
    ] {
        let before = if path == "go/go.mod" { go.to_owned() } else { recorded(path) };
        assert_eq!(found(path, before.clone(), before.replace(version, "7.0.0")), [pin]);
    }
    let too_long = go.replace("1.0.9", "1.1.0") + &"\n".repeat(8 << 20);
    assert_eq!(found("go.mod", go.to_owned(), too_long), [""; 0]);
    assert_eq!(found("package-lock.json", recorded("npm/package-lock.json"), "<html>".to_owned()), [""; 0]);
}
