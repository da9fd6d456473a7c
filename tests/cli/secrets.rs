//! Secrets stay out of every output.

use std::io::Read;

use flate2::read::ZlibDecoder;
use rusqlite::Connection;

use crate::logs::{TRAILER, stamped, step, zip};
use crate::server::{Fault, Job, REPO, Reply, Run, Scenario, run_url};
use crate::support::Sandbox;

const STORE: &str = ".data/ci-triage/history.db";

#[test]
fn no_format_shows_a_secret_and_each_still_shows_the_cause() {
    let secret = "aB3".repeat(12);
    let log = [
        "##[group]Run ./deploy.sh".to_owned(),
        "##[endgroup]".to_owned(),
        format!("+ docker login -u me -p {secret} registry.example.com"),
        format!(r#"sending {{\"password\": \"{secret}\"}}"#),
        format!("fatal: Authentication failed for 'https://me:a/{secret}@git.example.com/app.git/'"),
        "##[error]Process completed with exit code 128.".to_owned(),
    ];
    let sandbox = Sandbox::new();
    sandbox.write("deploy.log", log.join("\n"));
    for format in ["text", "markdown", "json"] {
        let shown = sandbox.run(&["deploy.log", "--format", format]).stdout;
        assert!(!shown.contains("aB3") && shown.contains("Authentication failed for"), "{shown}");
    }
}

/// The value stands bare before and after the one line that names it, which is far from any that a report keeps.
fn output_that_repeats(value: &str) -> String {
    let filler = "built a part\n".repeat(2100);
    format!("error: no login as {value}\n{filler}export DB_PASSWORD={value}\n{filler}fatal: the server refused {value}")
}

#[test]
fn a_value_that_one_line_names_is_masked_in_all_of_its_job() {
    for value in ["Kettle42drum", "swordfish"] {
        let mut job = Job::failed("deploy", &output_that_repeats(value));
        job.annotations.insert(0, format!("{value} was not accepted"));
        let (log, server) = (job.log.clone().unwrap(), Scenario::of([Run::new(1, [job])]).start());
        let sandbox = server.sandbox();
        sandbox.write("deploy.log", &log);
        let (first, second) = log.split_at(log[..log.find("export").unwrap()].rfind('\n').unwrap() + 1);
        sandbox.write(
            "steps.zip",
            zip(&[("deploy/1_Set up job.txt", first.to_owned()), ("deploy/2_Push.txt", second.to_owned())]),
        );
        for input in ["deploy.log", "steps.zip", &run_url(1)] {
            for args in [&[input, "--format", "json"][..], &["log", input]] {
                let shown = sandbox.run(args).stdout;
                assert!(!shown.contains(value) && shown.contains("the server refused ***"), "{args:?}");
            }
            let start = sandbox.run(&["log", input, "--lines", "1-9"]).stdout;
            assert!(start.contains("no login as ***"), "{start}");
        }
        let store = Connection::open(sandbox.path().join(STORE)).unwrap();
        let packed: Vec<u8> = store.query_row("SELECT data FROM evidence", [], |row| row.get(0)).unwrap();
        let mut kept = String::new();
        ZlibDecoder::new(&packed[..]).read_to_string(&mut kept).unwrap();
        assert!(!kept.contains(value) && kept.contains("*** was not accepted"), "{kept}");
    }
}

#[test]
fn a_password_that_is_a_plain_word_leaves_paths_names_and_other_jobs_alone() {
    let sandbox = Sandbox::new();
    let cause = "orchard/db.c:4:2: error: no postgres role in orchard_test";
    let settings = "POSTGRES_PASSWORD=postgres\nAPP_PASSWORD=orchard";
    let log = |output: String| stamped("09:00:00", &step("make", &format!("{output}\n{TRAILER}")));
    sandbox.write(
        "run.zip",
        zip(&[("0_a.txt", log(format!("{settings}\n{cause}"))), ("1_b.txt", log("no orchard".into()))]),
    );
    let shown = sandbox.run(&["log", "run.zip"]).stdout;
    assert!(shown.contains("APP_PASSWORD=***") && shown.contains(cause) && shown.contains("no orchard"), "{shown}");
}

#[test]
fn a_test_report_masks_in_each_case_what_another_names() {
    let sandbox = Sandbox::new();
    let case = |name, message| format!(r#"<testcase name="{name}"><failure message="{message}"/></testcase>"#);
    let cases = case("a", "Kettle42drum was refused") + &case("b", "no login with password=Kettle42drum");
    sandbox.write("report.xml", format!("<testsuite>{cases}</testsuite>"));
    assert_eq!(sandbox.json(&["report.xml"])["problems"][0]["message"], "*** was refused");
}

#[test]
fn what_other_rules_stored_is_masked_again_though_the_version_is_the_same() {
    let server =
        Scenario::of([Run::new(1, [Job::failed("deploy", "FIRST\nfatal: the server refused SECOND")])]).start();
    let sandbox = server.sandbox();
    sandbox.json(&[&run_url(1)]);
    let store = Connection::open(sandbox.path().join(STORE)).unwrap();
    let packed: Vec<u8> = store.query_row("SELECT data FROM evidence", [], |row| row.get(0)).unwrap();
    let kept = std::io::read_to_string(ZlibDecoder::new(&packed[..])).unwrap();
    let kept = kept.replace("FIRST", "| password | Kettle42drum |").replace("SECOND", "Kettle42drum");
    let mut packed = Vec::new();
    flate2::read::ZlibEncoder::new(kept.as_bytes(), Default::default()).read_to_end(&mut packed).unwrap();
    store.execute("UPDATE evidence SET data = ?, written_by = ?", (packed, env!("CARGO_PKG_VERSION"))).unwrap();
    server.with(|it| it.faults.push(("/logs$".to_owned(), usize::MAX, Fault::Answer(Reply::error(410, "Gone")))));
    let shown = sandbox.json(&[&run_url(1)]).to_string();
    assert!(!shown.contains("Kettle") && shown.contains("the server refused ***"), "{shown}");
}

#[test]
fn a_name_is_masked_in_every_command_and_a_branch_is_still_asked_for_by_its_own() {
    let name = format!("try-ghp_{}", "aB3".repeat(12));
    let run = |id, job| Run { branch: name.clone(), ..Run::new(id, [job]).workflow(&name) };
    let failed = Job { steps: vec![(name.clone(), "failure")], ..Job::failed(&name, "FAILED a.py::b - KeyError: 'c'") };
    let server = Scenario::of([run(1, failed.clone()).rerun([Job::passed(&name)]), run(2, failed)]).start();
    let (sandbox, url) = (server.sandbox().env("GH_REPO", REPO), run_url(2));
    let commands: [&[&str]; 7] = [
        &[&url],
        &["log", &url],
        &["annotations", &url],
        &["retry", "--dry-run", &url],
        &["digest", "--branch", &name],
        &["flaky", "--branch", &name],
        &["history", "KeyError"],
    ];
    for (args, format) in commands.iter().flat_map(|args| ["text", "json"].map(|format| (args, format))) {
        let outcome = sandbox.run(&[args, &["--format", format][..]].concat());
        assert!(outcome.code < 2 && !(outcome.stdout.clone() + &outcome.stderr).contains("aB3"), "{}", outcome.stdout);
        assert!(format != "json" || outcome.stdout.contains("try-***"), "{}", outcome.stdout);
    }
    assert!(server.requests("/runs$").iter().any(|request| request.query("branch").as_ref() == Some(&name)));
}

#[test]
fn a_name_that_the_store_holds_unmasked_is_masked_on_the_way_out() {
    let server = Scenario::of([Run::new(1, [Job::broken("JOB")]).workflow("FLOW")]).start();
    let sandbox = server.sandbox().env("GH_REPO", REPO);
    sandbox.json(&["digest"]);
    let (store, name) = (Connection::open(sandbox.path().join(STORE)).unwrap(), format!("a ghp_{}", "aB3".repeat(12)));
    store.execute("UPDATE attempts SET info = replace(info, 'FLOW', ?)", [&name]).unwrap();
    store.execute("UPDATE jobs SET name = ?", [&name]).unwrap();
    server.with(|it| it.faults.push(("/actions/".to_owned(), usize::MAX, Fault::Answer(Reply::error(403, "No")))));
    let shown = sandbox.run(&["digest", "--format", "json"]).stdout;
    assert!(!shown.contains("aB3") && shown.contains(r#""name": "a ***""#), "{shown}");
}
