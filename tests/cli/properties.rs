//! Seeded properties of the whole binary.

use comrak::nodes::NodeValue;
use proptest::prelude::*;
use proptest::sample::{Index, select, subsequence};
use proptest::test_runner::RngSeed;
use serde_json::Value;
use unicode_width::UnicodeWidthStr;

use crate::logs::{MISSING_MODULE, TRAILER, failed, gh, gzip, log, outline, passed, zip};
use crate::support::{Sandbox, fixture};

#[rustfmt::skip]
const HOSTILE: [&str; 26] = [
    "\x1b[2J", "\x1b]0;title\x07", "\u{9b}31m", "\u{202e}", "\x08", " ::error::x ", "::", "##[", "##[error]", "#", "|",
    "`", "```", "<img src=x>", "</details>", "[a](https://evil.example)", "https://evil.example", "@octocat", "*", "\\",
    " ", "漢字漢字漢字漢字", "⚠️", "é", "a-long-word-with-no-space-in-it-at-all", " (x, y) / ",
];

fn hostile() -> impl Strategy<Value = String> {
    prop::collection::vec(select(&HOSTILE[..]), 1..14).prop_map(|pieces| pieces.concat())
}

fn jobs() -> Vec<(String, String)> {
    let test =
        |names: &[&str]| failed(&names.iter().map(|it| format!("FAILED a.py::{it} - assert 0\n")).collect::<String>());
    let logs = [failed(MISSING_MODULE), log(TRAILER), test(&["x", "y"]), test(&["x"]), test(&["y"]), passed()];
    let names = ["linux", "mac", "win"].iter().flat_map(|os| (9..13).map(move |minor| format!("t ({os}, 3.{minor})")));
    names.zip(logs.into_iter().cycle()).collect()
}

fn conclusions(jobs: &[(String, String)]) -> (Vec<String>, Vec<Value>) {
    let report = Sandbox::new().pipe(&["-", "--format", "json"], gh(jobs).as_bytes()).json();
    let fields =
        |cluster: &Value| ["fingerprint", "title", "names", "shared", "contrast"].map(|key| cluster[key].clone());
    (outline(&report), report["clusters"].as_array().unwrap().iter().flat_map(fields).collect())
}

fn samples() -> Vec<Vec<u8>> {
    let mut samples = Vec::from(
        ["gh-run-view.log", "run-page.txt"].map(|name| std::fs::read(fixture(&format!("inputs/{name}"))).unwrap()),
    );
    samples.extend([
        gzip(failed(MISSING_MODULE)),
        zip(&[("0_a.txt", failed(MISSING_MODULE)), ("b/1_Set up job.txt", passed())]),
    ]);
    samples
}

/// What several tools really printed, no two of one kind.
fn reports() -> Vec<String> {
    let names = "php/phpunit-12 node/mocha node/eslint-stylish node/tsc-pretty go/go-vet python/black python/unittest rust/cargo-test ruby/rspec-progress";
    names.split(' ').map(|name| std::fs::read_to_string(fixture(&format!("problems/{name}.log"))).unwrap()).collect()
}

/// The fingerprint and the category of each problem of a step.
fn identities(output: &str) -> Vec<[Value; 2]> {
    let report = Sandbox::new().pipe(&["-", "--format", "json"], failed(output).as_bytes()).json();
    report["problems"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| ["fingerprint", "category"].map(|key| it[key].clone()))
        .collect()
}

fn assert_markdown_is_text(markdown: &str) {
    let mut options = comrak::Options::default();
    (options.extension.table, options.extension.autolink) = (true, true);
    let arena = comrak::Arena::new();
    for node in comrak::parse_document(&arena, markdown, &options).descendants() {
        match &node.data.borrow().value {
            NodeValue::Link(_) | NodeValue::Image(_) | NodeValue::HtmlInline(_) => panic!("{markdown}"),
            NodeValue::HtmlBlock(html) => assert!(!html.literal.contains("<img"), "{markdown}"),
            NodeValue::Text(text) => assert!(!text.contains('@'), "{markdown}"),
            _ => {}
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 32,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn the_order_of_jobs_changes_nothing(shuffled in subsequence(jobs(), 2..12).prop_shuffle()) {
        let mut sorted = shuffled.clone();
        sorted.sort();
        prop_assert_eq!(conclusions(&shuffled), conclusions(&sorted));
    }

    #[test]
    fn damaged_input_gets_a_report_or_a_reason(damage in prop::collection::vec(any::<(Index, u8)>(), 1..12), end: Index) {
        for mut bytes in samples() {
            let length = bytes.len();
            damage.iter().for_each(|(at, byte)| bytes[at.index(length)] = *byte);
            bytes.truncate(end.index(2 * length));
            let outcome = Sandbox::new().pipe(&["-"], &bytes);
            prop_assert!(outcome.code == 0 || outcome.code == 2 && outcome.stderr.contains("cannot read"), "{}", outcome.stderr);
        }
    }

    #[test]
    fn a_strangers_text_is_inert_and_fits(job in hostile(), message in hostile(), columns in 40_usize..140) {
        let broken = failed(&format!("{message}\nerror: {message} {message}"));
        let input = gh(&[(format!("a{job} 1"), broken.clone()), (format!("a{job} 2"), broken)]);
        let sandbox = Sandbox::new().env("COLUMNS", &columns.to_string());
        for options in [&["--format", "text"], &["--cluster", "1"], &["--format", "markdown"], &["--format", "json"], &["--format", "brief"]] {
            let outcome = sandbox.pipe(&[&["-"], &options[..]].concat(), input.as_bytes());
            prop_assert_eq!(outcome.code, 0, "{}", outcome.stderr);
            for line in outcome.stdout.split('\n') {
                let is_active = line.contains(|c: char| c.is_control() || c == '\u{202e}');
                prop_assert!(!is_active && !line.contains("##[") && !line.trim_start().starts_with("::"), "{line:?}");
                prop_assert!(line.width() <= columns || matches!(options[1], "markdown" | "json" | "brief"), "{line:?}");
            }
            if options[1] == "markdown" {
                assert_markdown_is_text(&outcome.stdout);
            }
        }
    }

    #[test]
    fn a_neighbour_changes_no_fingerprint_or_category(outputs in subsequence(reports(), 2..4).prop_shuffle()) {
        let together = identities(&outputs.join("\n"));
        for identity in outputs.iter().flat_map(|output| identities(output)) {
            prop_assert!(together.contains(&identity), "{identity:?} is not in {together:?}");
        }
    }
}
