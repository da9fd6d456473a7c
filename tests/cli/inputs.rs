//! Each kind of local input, as people really save it.

use std::fs;

use serde_json::{Value, json};

use crate::logs::{FIRST_OUTPUT_LINE, MISSING_MODULE, TRAILER, failed, gh, gzip, outline, passed, stamped, step, zip};
use crate::support::{Sandbox, fixture};

fn analyze(content: impl AsRef<[u8]>) -> Value {
    let sandbox = Sandbox::new();
    sandbox.write("input", content);
    sandbox.json(&["input"])
}

fn first_failure(report: &Value) -> &Value {
    &report["clusters"][0]["failures"][0]
}

fn read(name: &str) -> String {
    fs::read_to_string(fixture(name)).unwrap()
}

#[test]
fn how_a_text_was_saved_changes_nothing() {
    for text in [failed(MISSING_MODULE), read("inputs/gh-run-view.log"), read("inputs/run-page.txt")] {
        let clean = analyze(&text);
        assert_eq!(clean["verdict"], "fix");
        let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        let little: Vec<u8> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let big = windows.encode_utf16().flat_map(u16::to_be_bytes).collect();
        let retyped = [windows, text.trim_end().into(), text.replace('\n', "\r"), text.replace(": ", ":\u{a0}")];
        for saved in [gzip(&text), gzip(&little), little, big].into_iter().chain(retyped.map(String::into_bytes)) {
            assert_eq!(analyze(saved), clean);
        }
    }
}

#[test]
fn a_pipe_gives_what_a_file_gives() {
    let archive = zip(&[("0_build.txt", failed(MISSING_MODULE))]);
    for content in [archive, gzip(gh(&[("build", failed(MISSING_MODULE))]))] {
        let report = Sandbox::new().pipe(&["-", "--format", "json"], &content).json();
        assert_eq!(outline(&report), ["fix: build"]);
        assert_eq!(first_failure(&report)["line"], FIRST_OUTPUT_LINE);
    }
}

#[test]
fn line_numbers_stay_true_past_many_chunks() {
    let long = failed(&format!("{}{MISSING_MODULE}", "compiling one more unit of the project\n".repeat(12_000)));
    for text in [gh(&[("build", long.clone())]), long] {
        assert_eq!(first_failure(&analyze(text))["line"], FIRST_OUTPUT_LINE + 12_000);
    }
}

#[test]
fn a_single_log_is_named_by_the_runner_or_else_by_its_file() {
    let sandbox = Sandbox::new();
    sandbox.write("my logs/3_ünit (1).txt", failed(MISSING_MODULE));
    sandbox.write("a.txt", stamped("09:14:09", "Complete job name: ci / unit") + &failed(MISSING_MODULE));
    assert_eq!(outline(&sandbox.json(&["my logs/3_ünit (1).txt", "a.txt"])), ["fix: ci / unit, ünit (1)"]);
}

#[test]
fn gh_output_survives_a_title_a_terminal_and_powershell() {
    let text = read("inputs/gh-run-view.log");
    let clean = analyze(&text);
    let unstamped = text.lines().map(|row| {
        let (names, line) = row.rsplit_once('\t').unwrap();
        format!("{names}\t{}\n", line.split_once("Z ").unwrap().1)
    });
    for (saved, lines_above) in [
        (format!("$ gh run view 7 --log\n\n{text}"), 2),
        (text.replace('\t', "    "), 0),
        (text.replace('\u{feff}', "∩╗┐"), 0),
        (text.replace("\u{feff}2", "锘?"), 0),
        (text.replace('\x1b', "^["), 0),
        (unstamped.collect(), 0),
        (
            text.lines()
                .zip(["", "\x1b[32m"].iter().cycle())
                .map(|(row, colour)| format!("{colour}{row}\x1b[0m\n"))
                .collect(),
            0,
        ),
        (text.lines().map(|row| format!("\x1b[32m{row}\x1b[0m\n")).collect(), 0),
    ] {
        let report = analyze(&saved);
        assert_eq!(outline(&report), outline(&clean), "{saved}");
        assert_eq!(first_failure(&report)["step"], "Run the tests");
        assert_eq!(first_failure(&report)["line"], first_failure(&clean)["line"].as_u64().unwrap() + lines_above);
    }
}

#[test]
fn a_gh_job_may_resume_later_or_share_its_name() {
    let whole = failed(MISSING_MODULE);
    let (start, end) = whole.split_at(whole.find("##[endgroup]\n").unwrap() + "##[endgroup]\n".len());
    let resumed = analyze(gh(&[("a", start.to_owned()), ("b", passed()), ("a", end.to_owned())]));
    assert_eq!((outline(&resumed), &resumed["jobs"]["total"]), (vec!["fix: a".to_owned()], &json!(2)));
    assert_eq!(outline(&analyze(gh(&[("a", whole.clone()), ("a", whole)]))), ["fix: a, a"]);
}

#[test]
fn a_line_with_no_gh_prefix_belongs_to_the_job_above() {
    let text = gh(&[("a", failed("PLACE"))])
        .replace("PLACE", "results:\nok\tshelf/a\t0.1s\nNameError: name 'x' is not defined");
    let report = analyze(text);
    assert_eq!((&report["jobs"]["total"], &first_failure(&report)["line"]), (&json!(1), &json!(FIRST_OUTPUT_LINE + 2)));
}

#[test]
fn a_zip_and_its_folder_give_each_job_once() {
    let failed_step = stamped("09:14:10", &step("./ci.sh", &format!("{MISSING_MODULE}\n{TRAILER}")));
    let files = [
        ("logs_7/0_ci _ unit (3.9).txt", failed(MISSING_MODULE)),
        ("logs_7/ci _ unit (3.9)/1_Set up job.txt", stamped("09:14:10", "Current runner version: '2.330.0'")),
        ("logs_7/ci _ unit (3.9)/4_Test the shelf.txt", failed_step),
        ("logs_7/ci _ unit (3.9)/system.txt", "Result: true".to_owned()),
        ("logs_7/-2147483648_⚡ lint.txt", passed()),
        ("logs_7/deploy/system.txt", "Evaluating: success()\nResult: false".to_owned()),
        ("logs_7/runner-diagnostic-logs/1-unit.zip", "PK".to_owned()),
        ("logs_7/notes.txt", "error: my own note".to_owned()),
        ("__MACOSX/logs_7/._0_unit.txt", "\0\u{5}".to_owned()),
    ];
    let sandbox = Sandbox::new();
    sandbox.write("download", zip(&files));
    files.iter().for_each(|(name, text)| drop(sandbox.write(&format!("unpacked/{name}"), text)));
    for input in ["download", "unpacked", "unpacked/logs_7"] {
        let report = sandbox.json(&[input]);
        assert_eq!(outline(&report), ["fix: ci _ unit (3.9)"]);
        assert_eq!(report["jobs"], json!({"total": 3, "failed": 1, "passed": 1, "skipped": 1, "unfinished": 0}));
        assert_eq!((&first_failure(&report)["step"], &report["gaps"]), (&json!("Test the shelf"), &json!([])));
    }
}

#[test]
fn with_only_step_files_the_line_is_that_of_the_failed_steps_file() {
    let report = analyze(zip(&[
        ("unit/10_Complete job.txt", stamped("09:14:12", "Cleaning up orphan processes")),
        ("unit/2_Test.txt", stamped("09:14:11", &step("./ci.sh", &format!("{MISSING_MODULE}\n{TRAILER}")))),
        ("unit/1_Set up job.txt", stamped("09:14:10", "Current runner version: '2.330.0'\nPrepare all actions")),
    ]));
    let failure = first_failure(&report);
    assert_eq!(outline(&report), ["fix: unit"]);
    assert_eq!(json!([failure["file"], failure["line"], failure["step"]]), json!(["input/unit/2_Test.txt", 5, "Test"]));
    assert!(failure["excerpt"].as_array().unwrap().contains(&json!({"line": 5, "text": MISSING_MODULE})));
}

#[test]
fn a_page_is_cut_into_jobs_and_its_warnings_fail_nothing() {
    let page = read("inputs/run-page.txt");
    let list_alone = page.split_once("Annotations\n").unwrap().1.to_owned();
    for text in [page.replace('\n', "\n\n"), list_alone, format!("{page}Artifacts\nProduced during runtime\n"), page] {
        let expected = [
            "fix: wheels / types",
            "investigate: wheels / linux-3.11-gpu2.1, wheels / linux-3.12-gpu2.1, wheels / linux-3.13-gpu2.1",
            "retry: wheels / windows-3.12-cpu, wheels / windows-3.13-cpu",
        ];
        assert_eq!(outline(&analyze(&text)), expected, "{text}");
    }
}

#[test]
fn a_pages_status_outranks_its_annotations() {
    let page = read("inputs/run-page.txt");
    let green = analyze(page.replace("Failure", "Success"));
    assert_eq!(
        (&green["verdict"], &green["warnings"][0]["job"]),
        (&json!("pass"), &json!("wheels / linux-3.11-gpu2.1"))
    );
    let top = page.split_once("Annotations").unwrap().0;
    for (status, verdict) in [("Failure", "investigate"), ("Success", "pass"), ("In progress", "incomplete")] {
        assert_eq!(analyze(top.replace("Failure", status))["verdict"], verdict);
    }
}

#[test]
fn a_page_that_rejects_the_workflow_names_the_file() {
    let report = analyze(
        "Status\nFailure\nTotal duration\n–\nAnnotations\n1 error\nInvalid workflow file: .github/workflows/ci.yml#L9\n\
         You have an error in your yaml syntax on line 9\n",
    );
    assert_eq!(outline(&report), ["fix: .github/workflows/ci.yml"]);
    assert_eq!(report["clusters"][0]["category"], "workflow");
    let failure = first_failure(&report);
    assert_eq!((failure["file"].as_str(), failure["line"].as_u64()), (Some(".github/workflows/ci.yml"), Some(9)));
}

#[test]
fn a_jobs_page_is_read_as_its_log_despite_its_annotations() {
    let report = analyze(format!(
        "Annotations\n1 error\nunit\nfailed 2 minutes ago in 41s\nSearch logs\n2s\nRun ./ci.sh\n{MISSING_MODULE}\n\
         Error: Process completed with exit code 1.\n"
    ));
    assert_eq!(first_failure(&report)["line"], 8);
}

#[test]
fn a_job_late_in_a_large_archive_is_judged_as_an_early_one_is() {
    let outage = "src/lid.c:7:1: error: unknown type name 'seal'\n\
                  fatal: unable to access 'https://git.example/lib/': Recv failure: Connection reset by peer";
    let names: Vec<String> = (0..110).map(|number| format!("{number}_build ({number}).txt")).collect();
    let files: Vec<(&str, String)> = names.iter().map(|name| (&**name, failed(outage))).collect();
    let (all, few) = (analyze(zip(&files)), analyze(zip(&files[..2])));
    let [cluster] = &all["clusters"].as_array().unwrap()[..] else { panic!("{:#}", all["summary"]) };
    assert_eq!((&all["verdict"], cluster["failures"].as_array().unwrap().len()), (&few["verdict"], 110));
    assert_eq!(cluster["failures"][109]["excerpt"], first_failure(&few)["excerpt"]);
}
