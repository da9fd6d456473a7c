//! JUnit XML reports, as input and among a run's artifacts.

use serde_json::{Value, json};

use crate::logs::zip;
use crate::server::{Fault, Job, Reply, Run, Scenario, Server, run_url};
use crate::support::Sandbox;

const RED: &str = r#"<?xml version="1.0"?>
<testsuites><testsuite name="outer"><testsuite name="rows" failures="1">
  <testcase classname="app.RowsTest" name="fits"/>
  <testcase classname="app.RowsTest" name="sorts">
    <failure message="expected: &lt;2&gt; but was: &lt;3&gt;"><![CDATA[AssertionError
      at org.junit.Assert.fail(Assert.java:89)
      at app.RowsTest.sorts(RowsTest.java:21)]]></failure>
  </testcase>
</testsuite></testsuite></testsuites>"#;
const GREEN: &str =
    r#"<testsuite name="a"><testcase name="b"><system-err>error: on purpose</system-err></testcase></testsuite>"#;

fn triage(report: &str) -> Value {
    Sandbox::new().pipe(&["-", "--format", "json"], report.as_bytes()).json()
}

#[test]
fn a_failed_case_has_its_name_message_and_place() {
    let problem = &triage(RED)["problems"][0];
    let wanted =
        [json!("app.RowsTest.sorts"), json!("expected: <2> but was: <3>"), json!("RowsTest.java:21"), json!(5)];
    assert_eq!(["test", "message", "location", "line"].map(|key| problem[key].clone()), wanted);
}

#[test]
fn a_place_may_have_brackets_in_its_path() {
    for (text, place) in [
        ("(shop)/b.spec.js:2:1 › adds", "(shop)/b.spec.js:2"),
        ("(shop)/b.spec.js:2:1 › adds\n  at /home/runner/work/a/a/e2e/(shop)/b.spec.js:3:12", "e2e/(shop)/b.spec.js:3"),
        (" ❯ app/(shop)/a.test.js:2:12", "app/(shop)/a.test.js:2"),
        (" ❯ total app/[id]/b.test.js:2:8\n ❯ app/[id]/b.test.js:4:22", "app/[id]/b.test.js:2"),
        ("thrown by total(Cart.kt:9)", "Cart.kt:9"),
    ] {
        let report = format!("<testsuite><testcase name='a'><failure>{text}</failure></testcase></testsuite>");
        assert_eq!(triage(&report)["problems"][0]["location"], place, "{text}");
    }
}

#[test]
fn a_report_is_green_only_if_it_is_whole_and_nothing_in_it_failed() {
    for (report, verdict) in [
        (GREEN, "pass"),
        (&GREEN[..GREEN.len() - 12], "incomplete"),
        (&RED[..RED.len() - 40], "fix"),
        ("<testsuites/>", "incomplete"),
        (r#"<testsuite name="a"><testcase name="b"><skipped/></testcase></testsuite>"#, "incomplete"),
        (r#"<testsuite name="a"><error message="no such class"/></testsuite>"#, "fix"),
        (r#"<testsuite name="a" errors="1"><testcase name="b"/></testsuite>"#, "fix"),
    ] {
        assert_eq!(triage(report)["verdict"], verdict, "{report}");
    }
}

#[test]
fn a_case_that_passed_on_a_re_run_is_a_warning_but_a_pass_in_another_suite_is_no_re_run() {
    let (failed, passed) =
        (r#"<testcase name="TestB"><failure message="too slow"/></testcase>"#, r#"<testcase name="TestB"/>"#);
    for cases in [&format!("{failed}{passed}"), &failed.replace("failure", "flakyFailure")] {
        let report = triage(&format!("<testsuite>{cases}</testsuite>"));
        assert_eq!((&report["verdict"], &report["warnings"][0]["test"]), (&json!("pass"), &json!("TestB")));
    }
    let report =
        triage(&format!("<testsuites><testsuite>{failed}</testsuite><testsuite>{passed}</testsuite></testsuites>"));
    assert_eq!(report["verdict"], "fix");
}

#[test]
fn two_tests_that_share_a_title_are_not_two_tries_of_one() {
    for class in ["", "test", "rows sorting", "src/rows.test.ts"] {
        let case = format!(r#"<testcase classname="{class}" name="is even">"#);
        let report = triage(&format!("<testsuite>{case}<failure/></testcase>{case}</testcase></testsuite>"));
        assert_eq!(report["verdict"], "fix", "{class}");
    }
}

#[test]
fn a_test_that_is_still_to_do_may_fail() {
    let case = r#"<testcase name="b"><skipped type="todo"/><failure message="not yet"/></testcase>"#;
    assert_eq!(triage(&format!("<testsuite>{case}</testsuite>"))["verdict"], "pass");
}

#[test]
fn colour_that_is_spelled_out_is_dropped() {
    let case = r##"<testcase name="b"><failure message="#x1B[31m1 is not 2#x1B[0m"/></testcase>"##;
    assert_eq!(triage(&format!("<testsuite>{case}</testsuite>"))["problems"][0]["message"], "1 is not 2");
}

#[test]
fn each_report_of_a_folder_or_a_zip_is_a_job_and_other_xml_is_passed_over() {
    let files =
        [("out/red.xml", RED), ("out/green.xml", GREEN), ("out/coverage.xml", "<coverage>error: no</coverage>")];
    let sandbox = Sandbox::new();
    files.iter().for_each(|(name, text)| drop(sandbox.write(name, text)));
    sandbox.write("out.zip", zip(&files));
    for input in ["out", "out.zip"] {
        assert_eq!(
            sandbox.json(&[input])["jobs"],
            json!({"total": 2, "failed": 1, "passed": 1, "skipped": 0, "unfinished": 0})
        );
    }
}

#[test]
fn entities_stay_as_they_are_written_and_deep_nesting_is_refused() {
    let sandbox = Sandbox::new();
    let private = sandbox.write("private.txt", "not for the report");
    let declared = format!(r#"<!DOCTYPE a [<!ENTITY x SYSTEM "{}">]>"#, private.display());
    let report =
        triage(&(declared + r#"<testsuite><testcase name="b"><failure>got &x; here</failure></testcase></testsuite>"#));
    assert_eq!(report["problems"][0]["message"], "got &x; here");
    let outcome = sandbox.pipe(&["-"], "<testsuite>".repeat(200).as_bytes());
    assert!(outcome.code == 2 && outcome.stderr.contains("limit of 100 deep"), "{}", outcome.stderr);
}

#[test]
fn failures_past_the_bound_are_counted() {
    let cases: String = (0..510).map(|n| format!(r#"<testcase name="t{n}"><failure/></testcase>"#)).collect();
    assert_eq!(triage(&format!("<testsuite>{cases}</testsuite>"))["clusters"][0]["failures"][0]["unlisted"], 10);
}

/// A run whose one job printed `output` and uploaded artifact 7. Artifact 8 is another job's.
fn with_artifacts(output: &str) -> Server {
    let mut job = Job::failed("test", output);
    let upload =
        crate::logs::step("actions/upload-artifact@v4", "Artifact results has been uploaded! Artifact ID is 7");
    job.log = job.log.map(|log| log + &crate::logs::stamped("10:00:00", &upload));
    let artifacts = [7, 8].map(|id| json!({"id": id, "name": "test-results", "size_in_bytes": 900}));
    let list = move |_: &mut Scenario, _: &_| Some(Reply::json(200, &json!({"artifacts": artifacts})));
    let download = |_: &mut Scenario, _: &_| Some(Reply { body: zip(&[("../a.xml", RED)]), ..Reply::text(200, "") });
    Scenario::of([Run::new(1, [job])])
        .route("GET .*/runs/1/artifacts", list)
        .route("GET .*/artifacts/7/zip", download)
        .start()
}

#[test]
fn a_log_that_names_no_test_gets_its_own_report_once() {
    let server = with_artifacts("1 test failed");
    let sandbox = server.sandbox();
    for _ in 0..2 {
        let problems = sandbox.json(&[&run_url(1)])["problems"].clone();
        assert_eq!((&problems[0]["test"], &problems[1]), (&json!("app.RowsTest.sorts"), &Value::Null));
    }
    assert_eq!(server.requests("GET .*artifacts").len(), 2);
}

#[test]
fn a_value_that_the_log_names_is_masked_in_the_jobs_report() {
    for is_log_stored in [false, true] {
        let server = with_artifacts("export DB_PASSWORD=Kettle42drum\n1 test failed");
        let report =
            r#"<testsuite><testcase name="a"><failure message="Kettle42drum was refused"/></testcase></testsuite>"#;
        let reply = Reply { body: zip(&[("a.xml", report)]), ..Reply::text(200, "") };
        server.with(|it| it.faults.push(("/artifacts/7/zip".to_owned(), 1, Fault::Answer(reply))));
        let sandbox = server.sandbox();
        if is_log_stored {
            sandbox.write("off.toml", "artifacts.reports = []");
            sandbox.json(&[&run_url(1), "--config", "off.toml"]);
        }
        assert_eq!(sandbox.json(&[&run_url(1)])["problems"][0]["message"], "*** was refused");
        assert_eq!(server.requests("/logs$").len(), 1 + usize::from(is_log_stored));
    }
}

#[test]
fn an_artifact_that_the_log_names_is_found_however_far_down_the_list() {
    let server = with_artifacts("1 test failed");
    server.with(|scenario| {
        for page in 1..=5 {
            let others: Vec<_> = (0..100).map(|n| json!({ "id": page * 1000 + n, "name": "wheel" })).collect();
            let link = format!("</repos/acme/widgets/actions/runs/1/artifacts?page={}>; rel=\"next\"", page + 1);
            let reply = Reply::json(200, &json!({ "artifacts": others })).header("Link", link);
            scenario.faults.push(("/runs/1/artifacts".to_owned(), 1, Fault::Answer(reply)));
        }
    });
    assert_eq!(server.sandbox().json(&[&run_url(1)])["problems"][0]["test"], "app.RowsTest.sorts");
}

#[test]
fn no_artifact_is_asked_for_if_the_log_says_it_all_or_the_config_says_no() {
    for (output, config) in [("FAILED a.py::b - KeyError: 'c'", ""), ("1 test failed", "artifacts.reports = []")] {
        let server = with_artifacts(output);
        let sandbox = server.sandbox();
        sandbox.write(".github/ci-triage.toml", config);
        assert_eq!(sandbox.json(&[&run_url(1)])["jobs"]["failed"], 1);
        assert!(server.requests("GET .*artifacts").is_empty());
    }
}

#[test]
fn a_report_explains_a_test_that_the_log_only_names() {
    let server = with_artifacts("FAILED app/RowsTest.py::sorts");
    let problems = server.sandbox().json(&[&run_url(1)])["problems"].clone();
    assert_eq!((&problems[0]["message"], &problems[1]), (&json!("expected: <2> but was: <3>"), &Value::Null));
}

#[test]
fn a_report_is_read_in_the_encoding_that_it_declares() {
    let report = |encoding: &str| {
        let case = r#"<testcase name="größe"><failure message="zu früh"/></testcase>"#;
        format!(r#"<?xml version="1.0" encoding="{encoding}"?><testsuite name="süß">{case}</testsuite>"#)
    };
    let latin = |encoding| report(encoding).chars().map(|letter| letter as u8).collect::<Vec<_>>();
    let utf16 = format!("\u{feff}{}", report("UTF-16")).encode_utf16().flat_map(u16::to_be_bytes).collect();
    for (bytes, message) in [
        (latin("ISO-8859-1"), "zu früh"),
        (utf16, "zu früh"),
        (report("UTF-16").into_bytes(), "zu früh"),
        (report("no such").into_bytes(), "zu früh"),
        (latin("UTF-8"), "zu fr\u{fffd}h"),
    ] {
        let report = Sandbox::new().pipe(&["-", "--format", "json"], &bytes).json();
        assert_eq!(report["problems"][0]["message"], message);
    }
}

#[test]
fn a_later_pass_is_a_re_run_only_under_a_name_that_can_be_one_tests() {
    // `F` fails and `p` passes.
    let verdict = |opening: &str, class: &str, name: &str, tries: &str| {
        let case = |outcome| {
            let failure = if outcome == 'F' { r#"<failure message="expected 1 but got 2"/>"# } else { "" };
            format!(r#"<testcase classname="{class}" name="{name}">{failure}</testcase>"#)
        };
        triage(&format!("{opening}<testsuite>{}</testsuite>", tries.chars().map(case).collect::<String>()))["verdict"]
            .clone()
    };
    for name in
        ["seals", "seals()", "seals(int, String)[2]", "test_seals[wide lid]", "lid::tests::seals", "TestLid/wide#01"]
    {
        assert_eq!(["Fp", "FFp"].map(|tries| verdict("", "jar.Lid", name, tries)), ["pass"; 2], "{name}");
    }
    for name in ["[2] wide", "2", "Lid seals the jar", "seals (when wide) the jar", "repetition 1 of 3"] {
        assert_eq!(verdict("", "jar.Lid", name, "Fp"), "fix", "{name}");
    }
    for tries in ["Fpp", "pFp", "pF", "FpF"] {
        assert_eq!(verdict("", "jar.Lid", "seals", tries), "fix", "{tries}");
    }
    assert_eq!(
        verdict("<!-- Generated by org.testng.reporters.JUnitReportReporter -->", "jar.Lid", "seals", "Fp"),
        "fix"
    );
}

#[test]
fn a_test_that_ctest_could_not_start_has_failed_and_one_that_asked_to_be_skipped_has_not() {
    for (why, failed) in [
        ("Unable to find executable", true),
        ("Required Files Missing", true),
        ("Failed to change working directory", true),
        ("SKIP_RETURN_CODE=77", false),
        ("SKIP_REGULAR_EXPRESSION_MATCHED", false),
    ] {
        let case =
            format!(r#"<testcase name="lid" classname="lid" status="notrun"><skipped message="{why}"/></testcase>"#);
        let report =
            triage(&format!(r#"<testsuite>{case}<testcase name="jar" classname="jar" status="run"/></testsuite>"#));
        assert_eq!(
            (report["verdict"] != "pass", report["problems"][0]["message"].as_str()),
            (failed, failed.then_some(why))
        );
    }
}

#[test]
fn a_file_that_may_be_a_report_and_cannot_be_read_is_a_gap() {
    let wide =
        |width: usize| RED.bytes().flat_map(|byte| u32::from(byte).to_le_bytes().into_iter().take(width)).collect();
    let texts = [RED[..30].to_owned(), format!("Starting the JVM\n{RED}"), format!("<results>{GREEN}</results>")];
    for bytes in texts.map(String::into_bytes).into_iter().chain([wide(2), wide(4), vec![0x4c, 0x6f, 0xa7, 0x94]]) {
        let sandbox = Sandbox::new();
        sandbox.write("out/green.xml", GREEN);
        sandbox.write("out/other.xml", &bytes);
        let report = sandbox.run(&["out", "--format", "json"]).json();
        assert_eq!(report["verdict"], "incomplete", "{bytes:?}");
        assert!(report["gaps"][0]["source"].as_str().unwrap().ends_with("other.xml"), "{report:#}");
    }
}

#[test]
fn a_later_pass_at_another_place_in_the_source_is_no_re_run() {
    for (place, verdict) in
        [(r#"file="a.py" line="3""#, "pass"), (r#"file="b.py" line="3""#, "fix"), (r#"file="a.py" line="9""#, "fix")]
    {
        let failed =
            r#"<testcase name="test_add" file="a.py" line="3"><failure message="expected 1 but got 2"/></testcase>"#;
        let report = triage(&format!(r#"<testsuite>{failed}<testcase name="test_add" {place}/></testsuite>"#));
        assert_eq!(report["verdict"], verdict, "{place}");
    }
}
