//! Every case under `fixtures/rulings` is ruled as it states. The README there has the format.

use std::collections::BTreeMap;
use std::fs;

use serde::Deserialize;

use super::origins::{RUN, pull};
use super::*;
use crate::server::{Fault, Run, run_url};
use crate::support::fixture;

/// What each job printed, attempt by attempt.
type Jobs = BTreeMap<String, Attempts>;

#[derive(Deserialize)]
#[serde(untagged)]
enum Attempts {
    One(String),
    Several(Vec<String>),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Case {
    #[serde(default)]
    main: Vec<Jobs>,
    pull: Option<Jobs>,
    #[serde(default)]
    changes: BTreeMap<String, String>,
    #[serde(default)]
    changes_are_unread: bool,
    waived: Option<Jobs>,

    problems: Option<Vec<String>>,
    clusters: Option<Vec<String>>,
    comment: Option<String>,
    retried: Option<bool>,
    decision: Option<String>,
}

struct Outputs(BTreeMap<String, String>);

impl Outputs {
    fn job(&self, name: &str, spec: &str) -> Job {
        let (ending, parts) = spec.split_once(": ").unwrap_or((spec, spec));
        let text = || parts.split(" + ").map(|part| self.0[part].trim_end()).collect::<Vec<_>>().join("\n");
        let ending_in = |last: &str, conclusion| {
            let job = Job::failed(name, &text());
            let log = job.log.map(|log| log.replace("##[error]Process completed with exit code 1.", last));
            let steps = vec![(job.steps[0].0.clone(), conclusion)];
            Job { log, steps, conclusion: Some(conclusion), annotations: Vec::new(), ..job }
        };
        match ending {
            "passed" if ending == parts => Job::passed(name),
            "passed" => ending_in("", "success"),
            "step skipped" => {
                let job = ending_in("", "success");
                Job { steps: vec![(job.steps[0].0.clone(), "skipped")], ..job }
            }
            "skipped" => Job::ended(name, "skipped"),
            "no log" => Job { log: None, ..Job::failed(name, &text()) },
            "cut" => ending_in("", "failure"),
            "cancelled" => ending_in("##[error]The operation was canceled.", "cancelled"),
            "timed out" => ending_in("##[error]The action 'Test' has timed out after 10 minutes.", "failure"),
            _ => Job::failed(name, &text()),
        }
    }

    fn run(&self, id: u64, jobs: &Jobs) -> Run {
        let attempt = |number: usize| {
            let of_job = |(name, attempts): (&String, &Attempts)| match attempts {
                Attempts::One(spec) => (number == 0).then(|| self.job(name, spec)),
                Attempts::Several(specs) => specs.get(number).map(|spec| self.job(name, spec)),
            };
            jobs.iter().filter_map(of_job).collect::<Vec<_>>()
        };
        (1..).map(attempt).take_while(|jobs| !jobs.is_empty()).fold(Run::new(id, attempt(0)), Run::rerun)
    }
}

/// Each problem's test or place, origin and action.
pub fn problems_in(report: &Value) -> Vec<String> {
    let name = |it: &Value| {
        it["test"].as_str().or(it["location"].as_str()).unwrap_or("-").rsplit("::").next().unwrap().to_owned()
    };
    let judged = rows(&report["problems"], &["/origin", "/action"]);
    items(&report["problems"]).iter().zip(judged).map(|(it, judged)| format!("{} {judged}", name(it))).collect()
}

impl Case {
    fn server(&self, outputs: &Outputs) -> Server {
        let main = (1..).zip(&self.main).map(|(id, jobs)| outputs.run(id, jobs));
        let proposed = self.pull.iter().map(|jobs| outputs.run(RUN, jobs).of_pull(&pull()));
        let file = |(path, added): (&String, &String)| json!({ "filename": path, "patch": format!("@@ -1,0 +1 @@\n+{added}") });
        let files: Value = self.changes.iter().map(file).collect();
        let refusals = if self.changes_are_unread { usize::MAX } else { 0 };
        Scenario::of(main.chain(proposed))
            .pull(pull())
            .fault("/files$", refusals, Fault::Answer(Reply::error(403, "Resource not accessible by integration")))
            .route("/files$", move |_, _| Some(Reply::json(200, &files)))
            .start()
    }

    /// What is stated and what came, for each thing that the case states.
    fn results(&self, outputs: &Outputs) -> Vec<(Value, Value)> {
        let (server, url) = (self.server(outputs), run_url(RUN));
        let sandbox = server.sandbox();
        let report = || sandbox.json(&[&url]);
        let heading = || {
            let comment = sandbox.run(&["comment", &url, "--dry-run"]).stdout;
            comment.split("**").nth(1).unwrap_or(&comment).to_owned()
        };
        let decision = || {
            let waived = self.waived.iter().map(|jobs| Scenario::of([outputs.run(1, jobs)]).start());
            let config: String = waived.map(|server| waivers_for(&digest(&server.sandbox()))).collect();
            assert_eq!(config.is_empty(), self.waived.is_none(), "the digest offers no waiver");
            sandbox.write(".github/ci-triage.toml", config);
            digest(&sandbox)["decision"].clone()
        };
        let is_retried = || counting(&server, "^POST", || sandbox.json(&["retry", &url, "--max-attempts", "5"])).1 > 0;
        [
            self.problems.as_ref().map(|it| (json!(it), json!(problems_in(&report())))),
            self.clusters.as_ref().map(|it| (json!(it), json!(rows(&report()["clusters"], &["/origin", "/action"])))),
            self.comment.as_ref().map(|it| (json!(it), json!(heading()))),
            self.retried.map(|it| (json!(it), json!(is_retried()))),
            self.decision.as_ref().map(|it| (json!(it), decision())),
        ]
        .into_iter()
        .flatten()
        .collect()
    }
}

#[track_caller]
fn assert_ruled_as_stated(file: &str) {
    let read = |name: &str| fs::read_to_string(fixture(&format!("rulings/{name}.toml"))).unwrap();
    let outputs = Outputs(toml::from_str(&read("outputs")).unwrap());
    let mut wrong = Vec::new();
    for (name, case) in toml::from_str::<BTreeMap<String, Case>>(&read(file)).unwrap() {
        let results = case.results(&outputs);
        assert!(!results.is_empty(), "{name} states nothing");
        let differing = results.into_iter().filter(|(wanted, got)| wanted != got);
        wrong.extend(differing.map(|(wanted, got)| format!("{name}: wanted {wanted}, got {got}")));
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn the_base_excuses_only_what_it_has_too() {
    assert_ruled_as_stated("base");
}

#[test]
fn a_flake_is_excused_on_its_record() {
    assert_ruled_as_stated("flakes");
}

#[test]
fn a_retry_accounts_for_the_whole_job() {
    assert_ruled_as_stated("retry");
}

#[test]
fn a_waiver_covers_one_problem_with_one_message() {
    assert_ruled_as_stated("waivers");
}
