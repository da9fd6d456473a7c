//! `log`: a job's lines, from every kind of input.

use std::fs;

use serde_json::{Value, json};

use crate::logs::{MISSING_MODULE, TRAILER, failed, gh, gzip, passed, stamped, step, zip};
use crate::mcp::Client;
use crate::server::{Fault, Job, Pull, Run, Scenario, run_url};
use crate::support::{Sandbox, fixture};

/// Each line as `job|step|number|text`.
#[track_caller]
fn rows(sandbox: &Sandbox, args: &[&str]) -> Vec<String> {
    let row = |row: &Value| {
        let [job, step, text] = ["job", "step", "text"].map(|key| row[key].as_str().unwrap_or_default());
        format!("{job}|{step}|{}|{text}", row["line"])
    };
    sandbox.json(&[&["log"], args].concat())["lines"].as_array().unwrap().iter().map(row).collect()
}

/// Made here, so that no scanner takes this file for a leak.
fn token() -> String {
    format!("ghp_{}", "aB3dE6gH9".repeat(4))
}

fn two_steps() -> String {
    let build = stamped("09:00:01", &step("make", "\x1b[32mcompiled\x1b[0m\n10%\r100%"));
    let test = stamped("09:00:05", &step("make check", &format!("one\ntwo\n{MISSING_MODULE}\nfour\n{TRAILER}")));
    stamped("09:00:00", "Current runner version: '2.330.0'") + &build + &test
}

#[test]
fn lines_are_chosen_by_step_range_and_search() {
    let sandbox = Sandbox::new();
    sandbox.write("a.log", two_steps());
    assert_eq!(
        rows(&sandbox, &["a.log", "--lines", "6-8"]),
        ["a.log|Run make|6|compiled", "a.log|Run make|7|100%", "a.log|Run make check|8|Run make check"]
    );
    let numbers = |args: &[&str]| {
        let rows = rows(&sandbox, &[&["a.log"], args].concat());
        rows.iter().map(|row| row.split('|').nth(2).unwrap()).collect::<Vec<_>>().join(" ")
    };
    assert_eq!(numbers(&["--step", "Run make"]), "2 3 4 6 7");
    assert_eq!(numbers(&["--step", "CHECK", "--lines", "15-"]), "15 16");
    assert_eq!(numbers(&["--grep", "^Module", "-C", "1"]), "13 14 15");
    assert_eq!(numbers(&["--grep", "compiled", "--step", "check"]), "");
    let text = sandbox.run(&["log", "a.log", "--lines", "16"]).stdout;
    assert_eq!(text, "== a.log · step \"Run make check\"\n   16  Error: Process completed with exit code 1.\n");
}

#[test]
fn every_line_that_a_report_shows_is_found_by_its_job_and_number() {
    let (sandbox, log) = (Sandbox::new(), two_steps());
    sandbox.write("plain.log.gz", gzip(&log));
    sandbox.write("run.zip", zip(&[("0_docs.txt", passed()), ("1_unit.txt", log.clone())]));
    sandbox.write("folder/1_unit.txt", &log);
    sandbox.write("steps/unit/1_Set up job.txt", stamped("09:00:00", "Current runner version: '2.330.0'"));
    sandbox
        .write("steps/unit/2_Check.txt", stamped("09:00:05", &step("make", &format!("{MISSING_MODULE}\n{TRAILER}"))));
    sandbox.write("gh.txt", gh(&[("unit (slow)", passed()), ("unit", failed(MISSING_MODULE))]));
    let real = fixture("inputs/gh-run-view.log");
    for input in ["plain.log.gz", "run.zip", "folder", "steps", "gh.txt", &real] {
        let report = sandbox.json(&[input]);
        for cluster in report["clusters"].as_array().unwrap() {
            let failure = &cluster["failures"][0];
            let [job, step] = ["job", "step"].map(|key| failure[key].as_str().unwrap());
            let rows = rows(&sandbox, &[input, "--job", job, "--step", step]);
            assert!(rows.iter().all(|row| row.starts_with(&format!("{job}|{step}|"))), "{input}: {rows:#?}");
            for shown in failure["excerpt"].as_array().unwrap() {
                let (number, text) = (format!("|{}|", shown["line"]), shown["text"].as_str().unwrap());
                assert!(rows.iter().any(|row| row.contains(&number) && row.ends_with(text)), "{input}: {shown}");
            }
        }
        assert_eq!(report["verdict"], "fix");
    }
    let piped = sandbox
        .pipe(&["log", "-", "--job", "unit", "--grep", "shelf"], &fs::read(sandbox.path().join("run.zip")).unwrap());
    assert!(piped.stdout.ends_with(&format!("   14  {MISSING_MODULE}\n")), "{}", piped.stderr);
}

#[test]
fn steps_have_the_names_that_an_archive_or_the_api_gives() {
    let sandbox = Sandbox::new();
    let opening = |time, command| stamped(time, &step(command, "…"));
    let files = [
        ("0_unit.txt", two_steps()),
        ("unit/1_Set up job.txt", stamped("09:00:00", "Current runner version: '2.330.0'")),
        ("unit/2_Build.txt", opening("09:00:01", "make")),
        ("unit/3_Test.txt", opening("09:00:05", "make check")),
    ];
    sandbox.write("run.zip", zip(&files));
    let expected = ["unit|Build|6|compiled", "unit|Test|13|two"];
    assert_eq!(rows(&sandbox, &["run.zip", "--grep", "compiled|two"]), expected);

    let listed = |name, conclusion, from: u8, to: u8| {
        let [from, to] = [from, to].map(|second| format!("2026-03-02T09:00:0{second}Z"));
        json!({ "name": name, "conclusion": conclusion, "started_at": from, "completed_at": to })
    };
    let steps = [
        ("Set up job", "success", 0, 1),
        ("Build", "success", 1, 5),
        ("Lint", "skipped", 5, 5),
        ("Test", "failure", 5, 6),
    ];
    let overrides = json!({ "steps": steps.map(|(name, conclusion, from, to)| listed(name, conclusion, from, to)) });
    let server =
        Scenario::of([Run::new(1, [Job { log: Some(two_steps()), overrides, ..Job::broken("unit") }])]).start();
    assert_eq!(rows(&server.sandbox(), &[&run_url(1), "--grep", "compiled|two"]), expected);
}

#[test]
fn secrets_are_masked_before_a_search_or_a_range_sees_them() {
    let sandbox = Sandbox::new();
    // The key's rows are known only by its first line, and lie on both sides of a batch's end.
    let key =
        format!("-----BEGIN {0}-----\n{1}-----END {0}-----\n", "PRIVATE KEY", "q8Zk3LmV0xTb7RwYc2Nf5HsJ\n".repeat(20));
    sandbox.write("a.log", format!("{}{key}using {}\n::add-mask::x\n", "filler\n".repeat(1990), token()));
    let all = sandbox.run(&["log", "a.log"]).stdout;
    assert_eq!(all.lines().count(), 1 + 2014);
    assert!(!all.contains("q8Zk") && all.contains("2013  using ***"), "{}", &all[all.len() - 900..]);
    assert_eq!(rows(&sandbox, &["a.log", "--lines", "2008"]), ["a.log||2008|***"]);
    assert_eq!(rows(&sandbox, &["a.log", "--grep", "ghp_a|q8Zk"]), [""; 0]);
}

#[test]
fn a_wrong_name_gets_the_right_ones_and_an_empty_answer_its_reason() {
    let sandbox = Sandbox::new();
    sandbox.write("run.zip", zip(&[("0_docs.txt", passed()), ("1_unit.txt", two_steps())]));
    for (args, code, said) in [
        (&["--job", "lint"][..], 2, "The jobs are `docs`, `unit`"),
        (&["--job", "unit", "--step", "deploy"], 2, "The steps are `Set up job`, `Run make`, `Run make check`"),
        (&["--lines", "9-3"], 2, "the smaller number first"),
        (&["--grep", "("], 2, "unclosed group"),
        (&["--job", "unit", "--lines", "90-"], 0, "they run from 1 to 16"),
        (&["--grep", "absent"], 0, "No line matches"),
    ] {
        let outcome = sandbox.run(&[&["log", "run.zip"], args].concat());
        assert!(outcome.code == code && outcome.stderr.contains(said), "{args:?}: {}", outcome.stderr);
        assert_eq!(outcome.stdout, "");
    }
}

#[test]
fn a_second_look_downloads_nothing_and_what_is_kept_is_masked() {
    let jobs = [Job::passed("docs"), Job::failed("unit", &format!("using {}\n{MISSING_MODULE}", token()))];
    let server = Scenario::of([Run::new(1, jobs)]).fault("/blobs/", 1, Fault::CutBody).start();
    let (sandbox, url) = (server.sandbox(), run_url(1));
    let folder = sandbox.path().join(".data/ci-triage/history.db.logs");
    let look = |more: &[&str]| {
        assert_eq!(rows(&sandbox, &[&[&url, "--grep", "using"], more].concat()), ["unit|Run ./ci.sh|5|using ***"]);
        server.requests("/blobs/").len()
    };
    assert_eq!(look(&["--no-history"]), 2);
    assert!(!folder.exists());
    assert_eq!([look(&[]), look(&[]), look(&["--no-history"])], [3, 3, 4]);

    let kept = fs::read_dir(folder).unwrap().next().unwrap().unwrap().path();
    let text = std::io::read_to_string(flate2::read::GzDecoder::new(fs::File::open(&kept).unwrap())).unwrap();
    assert!(text.contains("using ***") && !text.contains("ghp_"), "{text}");
    fs::write(&kept, &fs::read(&kept).unwrap()[..40]).unwrap();
    assert_eq!(look(&[]), 5);
    assert_eq!(rows(&sandbox, &[&url, "--job", "docs", "--lines", "5"]), ["docs|Run ./ci.sh|5|All is well."]);
}

#[test]
fn a_look_after_a_report_downloads_nothing_and_gives_the_same_lines() {
    let jobs = [Job::failed("unit", &format!("using {}\n{MISSING_MODULE}", token()))];
    let server = Scenario::of([Run::new(1, jobs)]).fault("/blobs/", 1, Fault::CutBody).start();
    let (sandbox, url) = (server.sandbox(), run_url(1));
    let folder = sandbox.path().join(".data/ci-triage/history.db.logs");
    sandbox.json(&[&url]);
    let kept = fs::read_dir(&folder).unwrap().next().unwrap().unwrap().path();
    let text = std::io::read_to_string(flate2::read::GzDecoder::new(fs::File::open(kept).unwrap())).unwrap();
    assert!(text.contains("using ***") && !text.contains("ghp_"), "{text}");
    let lines = rows(&sandbox, &[&url]);
    assert_eq!(server.requests("/blobs/").len(), 2);
    assert_eq!(lines, rows(&sandbox, &[&url, "--no-history"]));

    fs::remove_dir_all(&folder).unwrap();
    sandbox.json(&[&url, "--no-history"]);
    assert!(!folder.exists());
}

#[test]
fn a_large_log_is_not_masked_in_advance_but_a_server_holds_it() {
    let output = format!("{}\n", "compiling a part ".repeat(60)).repeat(2100) + MISSING_MODULE;
    let server = Scenario::of([Run::new(1, [Job::failed("unit", &output)])]).start();
    let sandbox = server.sandbox();
    let mut client = Client::start(&sandbox, &[]);
    client.call("analyze", json!({ "input": run_url(1) })).unwrap();
    assert!(!sandbox.path().join(".data/ci-triage/history.db.logs").exists());
    let lines = client.call("log", json!({ "input": run_url(1), "grep": "shelf" })).unwrap();
    assert!(lines.contains(&format!("2105| {MISSING_MODULE}")), "{lines}");
    assert_eq!(server.requests("/blobs/").len(), 1);
}

#[test]
fn one_missing_log_does_not_lose_the_others() {
    let server = Scenario::of([Run::new(1, [Job::ended("lost", "failure"), Job::broken("unit")])]).start();
    let outcome = server.sandbox().run(&["log", &run_url(1)]);
    assert!(outcome.stdout.contains("sprockets") && outcome.stderr.contains("lost: The log was not read"));
    assert_eq!(outcome.code, 2);
}

#[test]
fn no_break_spaces_in_one_row_of_gh_output_make_no_other_job() {
    let sandbox = Sandbox::new();
    let text = gh(&[("unit (linux, 3.12)", failed(MISSING_MODULE))]);
    let row = text.lines().find(|row| row.contains("shelf")).unwrap();
    sandbox.write("gh.txt", text.replace(row, &row.replace(' ', "\u{a0}")));
    assert_eq!(sandbox.json(&["gh.txt"])["jobs"]["total"], 1);
    assert_eq!(rows(&sandbox, &["gh.txt", "--lines", "6"]), [format!("unit (linux, 3.12)|Check|6|{MISSING_MODULE}")]);
}

#[test]
fn another_packing_is_named() {
    let sandbox = Sandbox::new();
    for (start, name) in [(&b"\xfd7zXZ\0\0\x04"[..], "packed with xz"), (b"\x28\xb5\x2f\xfd\x04", "packed with zstd")] {
        sandbox.write("a.log", start);
        let outcome = sandbox.run(&["a.log"]);
        assert!(outcome.code == 2 && outcome.stderr.contains(name), "{}", outcome.stderr);
    }
}

#[test]
fn jobs_of_one_name_in_a_pull_request_are_told_apart_by_their_workflows() {
    let pull = Pull::new(7, &"b".repeat(40));
    let run = |id, workflow| Run::new(id, [Job::broken("test")]).of_pull(&pull).workflow(workflow);
    let mut scenario = Scenario::of([run(1, "CI"), run(2, "Lint")]);
    scenario.pulls.push(pull);
    let server = scenario.start();
    let shown = server.sandbox().run(&["log", "--pr", "7", "--repo", "acme/widgets"]).stdout;
    assert!(shown.contains("== test (CI #") && shown.contains("== test (Lint #"), "{shown}");
}

#[test]
fn a_folded_step_of_a_paste_has_the_name_that_the_report_gives_it() {
    let sandbox = Sandbox::new();
    let ending = format!("{MISSING_MODULE}\nError: Process completed with exit code 1.\n");
    for (opening, step, first) in [
        (
            "Run ./lint\n  ./lint\n  shell: bash\nError: Process completed with exit code 2.\nRun ./unit",
            "Run ./unit",
            5,
        ),
        ("Current runner version: '2.330.0'\nPrepare workflow directory\nRun ./unit", "Run ./unit", 3),
        ("Run ./unit\nRun the slow tests too", "Run ./unit", 1),
    ] {
        sandbox.write("paste.txt", format!("{opening}\n{ending}"));
        let problems = sandbox.json(&["paste.txt"])["problems"].clone();
        assert!(problems.as_array().unwrap().iter().any(|problem| problem["step"] == step), "{problems}");
        let rows = rows(&sandbox, &["paste.txt", "--step", step]);
        assert_eq!(rows[0], format!("paste.txt|{step}|{first}|{step}"));
        assert!(rows.iter().any(|row| row.ends_with(MISSING_MODULE)), "{rows:?}");
    }
}
