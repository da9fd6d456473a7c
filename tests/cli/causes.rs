//! Every log under `fixtures/causes` gives the answer that its folder's `answers.toml` states.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::support::{Sandbox, fixture};

/// The right answer for `NAME.log`. Only what is stated is checked.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Answer {
    #[serde(default)]
    passed: bool,
    /// Text that the blamed line holds.
    cause: Option<String>,
    /// Text that the excerpt holds.
    #[serde(default)]
    shows: Vec<String>,
    title: Option<String>,
    /// Text that the advice holds.
    advice: Option<String>,
    message: Option<String>,
    category: Option<String>,
    action: Option<String>,
    tests: Option<Vec<String>>,
    location: Option<String>,
    command: Option<String>,
    confidence: Option<String>,
    /// The category and the action of each problem.
    problems: Option<Vec<String>>,
}

impl Answer {
    fn differences(&self, log: &str, report: &Value) -> Vec<String> {
        let cluster = &report["clusters"][0];
        let failure = &cluster["failures"][0];
        let blamed = failure["line"].as_u64().and_then(|line| log.lines().nth(line as usize - 1)).unwrap_or_default();
        let excerpt = failure["excerpt"].as_array().cloned().unwrap_or_default();
        let is_shown = |text: &&String| excerpt.iter().any(|line| line["text"].as_str().unwrap().contains(*text));
        let outline = |it: &Value| format!("{} {}", it["category"].as_str().unwrap(), it["action"].as_str().unwrap());
        let problems: Value = report["problems"].as_array().unwrap().iter().map(outline).collect();
        let fields = [
            (json!(self.problems), &problems),
            (json!(self.confidence), &cluster["confidence"]),
            (json!(self.passed), &json!(report["verdict"] == "pass")),
            (json!(self.title), &cluster["title"]),
            (json!(self.category), &cluster["category"]),
            (json!(self.action), &cluster["action"]),
            (json!(self.message), &failure["message"]),
            (json!(self.tests), &failure["tests"]),
            (json!(self.location), &failure["location"]),
            (json!(self.command), &failure["command"]),
        ];
        let wrong = fields.iter().filter(|(wanted, got)| !wanted.is_null() && wanted != *got);
        let advice = cluster["advice"].as_str().unwrap_or_default();
        let misplaced = self.cause.iter().filter(|cause| !blamed.contains(*cause));
        (wrong.map(|(wanted, got)| format!("wanted {wanted}, got {got}")))
            .chain(
                self.advice
                    .iter()
                    .filter(|text| !advice.contains(*text))
                    .map(|text| format!("wanted {text:?} in {advice:?}")),
            )
            .chain(misplaced.map(|cause| format!("wanted the line with {cause:?}, got {blamed:?}")))
            .chain(self.shows.iter().filter(|text| !is_shown(text)).map(|text| format!("the excerpt lacks {text:?}")))
            .collect()
    }
}

fn differences_in(folder: &Path) -> Vec<String> {
    let answers = fs::read_to_string(folder.join("answers.toml")).unwrap();
    let answers: BTreeMap<String, Answer> = toml::from_str(&answers).unwrap();
    assert_eq!(answers.len() + 1, fs::read_dir(folder).unwrap().count(), "a log in {folder:?} has no answer");
    let sandbox = Sandbox::new();
    let check = |(name, answer): (&String, &Answer)| {
        let log = fs::read_to_string(folder.join(format!("{name}.log"))).unwrap();
        // A file's name is taken for the job's, and must not give the answer away.
        sandbox.write("input.log", &log);
        let differences = answer.differences(&log, &sandbox.json(&["input.log"]));
        differences.into_iter().map(|difference| format!("{name}: {difference}")).collect::<Vec<_>>()
    };
    answers.iter().flat_map(check).collect()
}

#[test]
fn each_log_gives_its_answer() {
    let folders: Vec<_> = fs::read_dir(fixture("causes")).unwrap().map(|entry| entry.unwrap().path()).collect();
    assert!(!folders.is_empty());
    let differences: Vec<String> = folders.iter().flat_map(|folder| differences_in(folder)).collect();
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}
