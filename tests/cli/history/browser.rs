//! The HTML digest in a real browser. Run with `--ignored`, and `chromium` on `PATH`.

use std::process::Command;

use super::formats::{MARKUP, marked_up};
use super::*;
use crate::server::Run;

/// Writes what the browser made of the page in place of it.
const PROBE: &str = "<script>addEventListener('load', () => {
    const shownLinks = () => [...document.querySelectorAll('.runs a')].filter(it => it.checkVisibility()).length;
    const runsFolded = shownLinks();
    document.querySelectorAll('details').forEach(it => it.open = true);
    const broken = [], walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
    while (walker.nextNode()) {
        if (walker.currentNode.parentElement.closest('.log')) continue;
        for (const word of walker.currentNode.data.matchAll(/(?<!\\S)\\S{2,36}(?!\\S)/g)) {
            const range = new Range();
            range.setStart(walker.currentNode, word.index);
            range.setEnd(walker.currentNode, word.index + word[0].length);
            const tops = [...range.getClientRects()].map(it => it.top);
            if (Math.max(...tops) - Math.min(...tops) > 8) broken.push(word[0]);
        }
    }
    const found = {
        broken,
        runs: [runsFolded, shownLinks()],
        code: [...document.querySelectorAll('dd code')].map(it => it.textContent),
        ran: document.title == 'ran',
        planted: document.querySelectorAll('body img, body script, [onerror], a[href]:not([href^=http])').length,
        overflow: document.body.scrollWidth > document.body.clientWidth,
        text: document.body.innerText,
    };
    document.body.textContent = '@@' + encodeURIComponent(JSON.stringify(found)) + '@@';
})</script>";

fn inspect(page: &str, width: u32) -> Value {
    // The page's policy would stop the probe, and would hide a fault in the escaping.
    let page = page.replace("Content-Security-Policy", "Unused");
    // Chromium's window is never narrower than 500 pixels.
    let page = page.replace("</head>", &format!("<style>body {{ max-width: {width}px }}</style>{PROBE}</head>"));
    let serve = move |_: &mut _, _: &_| Some(Reply::text(200, &page).header("Content-Type", "text/html"));
    let (server, profile) = (Scenario::default().route("/digest$", serve).start(), Sandbox::new());
    let mut chromium = Command::new("chromium");
    chromium.args(["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]);
    chromium.args(["--disable-background-networking", "--disable-component-update", "--dump-dom"]);
    chromium.args([format!("--user-data-dir={}", profile.path().display()), format!("--window-size={width},900")]);
    // Chromium will not start as root with its sandbox on.
    #[cfg(unix)]
    if std::os::unix::fs::MetadataExt::uid(&profile.path().metadata().unwrap()) == 0 {
        chromium.arg("--no-sandbox");
    }
    let output = chromium.arg(server.url() + "/digest").output().expect("this test needs `chromium` on PATH");
    let dom = String::from_utf8(output.stdout).unwrap();
    let found = dom.rsplit("@@").nth(1).unwrap_or_else(|| panic!("{}", String::from_utf8_lossy(&output.stderr)));
    serde_json::from_str(&url::form_urlencoded::parse(found.as_bytes()).next().unwrap().0).unwrap()
}

#[test]
#[ignore = "needs chromium"]
fn markup_in_a_name_or_a_log_line_stays_text_in_a_browser() {
    let page = printed(&marked_up().sandbox(), "html");
    for width in [1280, 400] {
        let found = inspect(&page, width);
        assert_eq!([&found["ran"], &found["planted"], &found["overflow"]], [&json!(false), &json!(0), &json!(false)]);
        for place in ["flow", "job", "loose", "log", "built", "commit"] {
            assert_has(found["text"].as_str().unwrap(), &[&format!("{place} {MARKUP}")]);
        }
    }
    let unescaped = inspect(&page.replace("</main>", &format!("{MARKUP}</main>")), 1280);
    assert_eq!((&unescaped["ran"], &unescaped["planted"]), (&json!(true), &json!(2)), "the probe must be able to fail");
}

#[test]
#[ignore = "needs chromium"]
fn advice_shows_its_code_a_cause_opens_to_its_runs_and_no_value_is_broken() {
    let server = flaky::ten_days();
    server.with(|scenario| {
        let lint = Job::failed("ruff", "widgets/upload.py:3:8: F401 [*] `os` imported but unused\nFound 1 error.");
        let tip = scenario.runs[59].clone();
        scenario.runs.push(Run { created_at: tip.created_at, sha: tip.sha, ..Run::new(200, [lint]).workflow("Lint") });
    });
    let page = printed(&server.sandbox(), "html");
    for width in [1280, 400] {
        let found = inspect(&page, width);
        assert_eq!((&found["broken"], &found["overflow"]), (&json!([]), &json!(false)), "{width}");
        assert_has(&found["code"], &["ruff"]);
        // The parser test's five runs, under its blocker and under its cause, and the one run of the linter's.
        assert_eq!(found["runs"], json!([0, 11]));
    }
    let unprotected = inspect(
        &page.replace(r#"class="value""#, "").replace("</main>", "<p style='width: 5ch'>2025-03-01</p></main>"),
        400,
    );
    assert_has(&unprotected["broken"], &["2025-03-01"]);
}
