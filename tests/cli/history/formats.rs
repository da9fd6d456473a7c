//! The digest as a person reads it.

use unicode_width::UnicodeWidthStr;

use super::*;
use crate::server::Run;

pub const MARKUP: &str = r#""><img src=x onerror="document.title='ran'"><script>document.title='ran'</script>"#;

/// Has markup wherever a stranger's text can reach the digest: each of a workflow, job, test, log line, commit and link.
pub fn marked_up() -> Server {
    let name = |leg: u32| format!("job {MARKUP} ({leg})");
    let test = format!("test_a.py::test_b[{}]", MARKUP.replace(' ', "/"));
    let error = format!("ValueError: log {MARKUP}\x1b]0;title\x07 ##[error]");
    let failed = |leg| Job {
        overrides: json!({ "html_url": "javascript:document.title='ran'" }),
        ..failing_tests(&name(leg), &[(&test, &error)])
    };
    let passed = |leg| Job::passed(&name(leg));
    let broken = || Job::failed(&format!("loose {MARKUP}"), &format!("src/a.c:1:1: error: built {MARKUP}"));
    let runs = [
        Run::new(1, [failed(1), passed(2), passed(3), Job::passed(&broken().name)]).rerun([passed(1)]),
        Run::new(2, [failed(1), passed(2), passed(3), broken()]),
    ];
    let runs = runs.map(|run| run.workflow(&format!("flow {MARKUP}")));
    comparing(Scenario::of(runs), 1, &[(2, &format!("commit {MARKUP}"))]).start()
}

fn matrix() -> Server {
    let job = |id, system: &str, python: &str| {
        let name = format!("wheel ({system}, {python})");
        match (id, system, python) {
            (2.., "rocm", _) => Job::broken(&name),
            (1 | 3, "windows", "3.13") => Job::flaked(&name),
            _ => Job::passed(&name),
        }
    };
    let jobs = |id| ["linux", "rocm", "windows"].map(|system| ["3.11", "3.12", "3.13"].map(|it| job(id, system, it)));
    let [first, second, third] = [1, 2, 3].map(|id| Run::new(id, jobs(id).concat()));
    Scenario::of([first.rerun([Job::passed("wheel (windows, 3.13)")]), second, third]).start()
}

#[test]
fn the_terminal_opens_with_the_decision_draws_the_grid_and_fits_its_width() {
    let server = matrix();
    let is_to_copy = |line: &str| line.contains("https://") || line.contains("message = ");
    for width in [40, 80, 200] {
        let text = printed(&server.sandbox().env("COLUMNS", &width.to_string()), "text");
        assert!(text.starts_with("NO-GO  acme/widgets · main @ 0000003\n"), "{text}");
        assert!(text.lines().all(|line| line.width() <= width || is_to_copy(line)), "{text}");
        let squeezed = text.split_whitespace().collect::<Vec<_>>().join(" ");
        let grid =
            "3.11 3.12 3.13 wheel (linux, *) ✓ ✓ ✓ wheel (rocm, *) ✗ ✗ ✗ failed wheel (windows, *) ✓ ✓ ? not validated";
        let list = "✗ wheel (rocm, 3.13): failed ? wheel (windows, 3.13): not validated";
        assert_has(squeezed, &[if width < 80 { list } else { grid }, "since 2025-03-01", "Flakiest jobs"]);
    }
}

#[test]
fn markdown_has_the_grid_as_a_table() {
    let text = printed(&matrix().sandbox(), "markdown");
    assert!(text.starts_with("# NO-GO"), "{text}");
    assert_has(
        text,
        &["| Job | 3.11 | 3.12 | 3.13 |", "| `wheel (windows, *)` | ✅ | ✅ | ❔ [not validated](https://"],
    );
}

#[test]
fn the_page_has_its_chart_and_needs_nothing_else() {
    let page = printed(&matrix().sandbox(), "html");
    assert_has(&page, &["<title>2025-03-01: 6 dependency</title>", "<title>2025-03-01: 2 network</title>"]);
    assert!(["<script", "<link", "src=", "url(", "@import"].iter().all(|outside| !page.contains(outside)));
}

#[test]
fn every_format_has_the_outage_the_trends_and_the_comparison() {
    let server = flaky::ten_days();
    let sandbox = server.sandbox().env("COLUMNS", "120");
    for format in ["text", "markdown", "html", "slack"] {
        let shown = printed(&sandbox, format);
        assert_has(shown, &["git.example", "08:01", "getting worse", "stopped", "Parse sections lazily", "release/2"]);
        let shown = sandbox.run(&[&DIGEST[..], &["--since", "2025-03-06", "--format", format]].concat()).stdout;
        assert_has(shown, &["Green runs", "Median time to green"]);
    }
    assert_has(printed(&sandbox, "markdown"), &["`@ann).`"]);
    assert_has(printed(&sandbox, "html"), &["<title>Outage of git.example, 2025-03-06 04:00 to 08:01 UTC</title>"]);
}

#[test]
fn a_slack_message_keeps_to_the_limits_and_calls_nobody() {
    const CALL: &str = "<!channel> <@U123> <https://evil.example|here> `*&&&&&&&&&&&&&&&&&&&&&&&&&&&&&&&&";
    let job = |number| {
        let error = format!("src/f{number}.c:1:1: error: {}", CALL.repeat(9));
        Job::failed(&format!("{CALL} {number}"), &error)
    };
    let runs = (1..=55).map(|id| Run { sha: sha(1), ..Run::new(id, [job(id)]).workflow(&format!("{CALL} {id}")) });
    let server = Scenario::of(runs).start();
    let text = printed(&server.sandbox(), "slack");
    let message: Value = serde_json::from_str(&text).unwrap();
    assert_has(&message["text"], &["NO-GO"]);
    assert_has(&text, &["&lt;!channel&gt;", "And 45 more"]);
    assert!(["<!", "<@", "<https://evil"].iter().all(|call| !text.contains(call)), "{text}");
    let blocks = items(&message["blocks"]);
    assert!(blocks.len() <= 50);
    for block in blocks {
        let (length, is_header) = (block["text"]["text"].as_str().unwrap().chars().count(), block["type"] == "header");
        assert!((1..=if is_header { 150 } else { 3000 }).contains(&length), "{block}");
        assert!(is_header || block["text"]["verbatim"] == true, "{block}");
    }
    assert_has(server.sandbox().run(&["flaky", "--format", "slack"]).stderr, &["only `digest`"]);
}

#[test]
fn the_documented_slack_workflow_is_sound() {
    let page = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/docs/digest.md")).unwrap();
    let workflow = page.split("```yaml\n").nth(1).and_then(|block| block.split("```").next()).unwrap();
    let sandbox = Sandbox::new();
    sandbox.write("slack.yml", workflow);
    assert_eq!(sandbox.json(&["slack.yml"])["verdict"], "pass");
}

#[test]
fn a_strangers_text_stays_text_in_every_format() {
    let server = marked_up();
    let sandbox = server.sandbox();
    let mut options = comrak::Options::default();
    (options.extension.table, options.render.r#unsafe) = (true, true);
    for page in [printed(&sandbox, "html"), comrak::markdown_to_html(&printed(&sandbox, "markdown"), &options)] {
        assert_has(&page, &["&lt;script&gt;"]);
        assert!(["<script", "<img", "javascript:"].iter().all(|markup| !page.contains(markup)), "{page}");
    }
    for format in ["text", "markdown", "json", "slack"] {
        let text = printed(&sandbox, format);
        assert!(!text.contains(['\x1b', '\x07']) && !text.contains("##["), "{text}");
    }
}
