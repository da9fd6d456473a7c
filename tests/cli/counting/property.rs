//! Seeded mixes of all that can stand against a commit, held to a model of when it is green.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use super::*;

/// How the first run of a workflow ends.
#[derive(Clone, Copy, Debug, PartialEq)]
enum First {
    Passes,
    SkipsAJob,
    SkipsEveryJob,
    AllowedToFail,
    Flakes,
    Breaks,
    FlakesAndBreaks,
    FlakesAndRuns,
    FlakesWithLogRefused,
    JobsRefused,
    Cancelled,
    FlakesAndHangs,
    FlakesAndHidesAFailure,
}

/// The green run of the same workflow, if any, that follows it at the same commit.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Then {
    Nothing,
    Repeats,
    SkipsTheJob,
    OtherTree,
    OtherBranch,
    Fork,
    Filed,
}

/// What else is so at the commit.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Beside {
    Nothing,
    Conflict,
    RequiredCheckAbsent,
    RequiredCheckPassed,
    RequirementsRefused,
    WorkflowNotStarted,
    WorkflowFiltered,
    PagesFailed,
    UncountedFailed,
    CappedLists,
}

impl Beside {
    fn add_to(self, mut scenario: Scenario) -> Scenario {
        let docs = at_last_push(green(0).workflow("Docs"));
        let path = docs.path();
        match self {
            Self::Nothing => {}
            Self::Conflict => scenario.pulls[0].has_conflict = true,
            Self::RequiredCheckAbsent => return scenario.requiring("audit"),
            Self::RequiredCheckPassed => {
                return scenario.requiring("audit").check(Check::status(&head(), "audit", "success"));
            }
            Self::RequirementsRefused => return scenario.fault("/branches/main$", usize::MAX, refusal(403)),
            Self::WorkflowNotStarted | Self::WorkflowFiltered => {
                let filter = if self == Self::WorkflowFiltered { "{ paths: [docs/**] }" } else { "" };
                scenario.runs.push(docs);
                return scenario.file(&path, &format!("on:\n  pull_request: {filter}\n"));
            }
            Self::PagesFailed => scenario.runs.push(dynamic("pages/pages-build-deployment", red(20))),
            Self::UncountedFailed => scenario.runs.push(Run { event: "workflow_run", ..red(20).workflow("Deploy") }),
            Self::CappedLists => scenario.runs.extend(chores()),
        }
        scenario
    }

    /// A branch is released whatever keeps its pull request from being merged.
    fn is_clear(self, on_pull: bool) -> bool {
        match self {
            Self::Conflict | Self::RequirementsRefused | Self::WorkflowNotStarted => !on_pull,
            _ => !matches!(self, Self::PagesFailed | Self::RequiredCheckAbsent),
        }
    }
}

/// The same workflows, as pull request 7's or as the branch `topic`'s own.
fn scenario_of(workflows: &[(First, Then)], checks: &[(bool, &'static str)], on_pull: bool) -> Scenario {
    let (event, other_tree) = if on_pull { ("pull_request", "push") } else { ("push", "pull_request") };
    let mut scenario = with_runs([]);
    for (id, &(first, then)) in (1..).step_by(2).zip(workflows) {
        let run = |id, jobs: Vec<Job>| Run { event, ..Run::new(id, jobs).of_pull(&pull()) };
        let mut runs = vec![match first {
            First::Passes | First::JobsRefused => run(id, vec![Job::passed("a")]),
            First::SkipsAJob => run(id, vec![Job::passed("a"), Job::ended("b", "skipped")]),
            First::SkipsEveryJob => run(id, vec![Job::ended("a", "skipped")]),
            First::AllowedToFail => Run { conclusion: Some("success"), ..run(id, vec![Job::broken("a")]) },
            First::Flakes | First::FlakesWithLogRefused => run(id, vec![Job::flaked("a")]),
            First::Breaks => run(id, vec![Job::broken("a")]),
            First::FlakesAndBreaks => run(id, vec![Job::flaked("a"), Job::broken("b")]),
            First::FlakesAndRuns => run(id, vec![Job::flaked("a"), Job::unfinished("b")]),
            First::Cancelled => Run {
                conclusion: Some("cancelled"),
                ..run(id, vec![Job { seconds: 1800, ..Job::ended("a", "cancelled") }])
            },
            First::FlakesAndHangs => {
                run(id, vec![Job::flaked("a"), Job { seconds: 21_600, ..Job::ended("b", "cancelled") }])
            }
            First::FlakesAndHidesAFailure => {
                let steps = vec![("Test".to_owned(), "failure")];
                run(id, vec![Job::flaked("a"), Job { steps, ..Job::ended("b", "cancelled") }])
            }
        }];
        let later = run(id + 1, vec![Job::passed("a"), Job::passed("b")]);
        runs.extend(match then {
            Then::Nothing => None,
            Then::Repeats => Some(later),
            Then::SkipsTheJob => Some(run(id + 1, vec![Job::ended("a", "skipped"), Job::passed("b")])),
            Then::OtherTree => Some(Run { event: other_tree, ..later }),
            Then::OtherBranch => Some(later.at("backport", &head())),
            Then::Fork => Some(Run { event: "pull_request", head_repo: "visitor/widgets".to_owned(), ..later }),
            Then::Filed => Some(Run { event: "workflow_run", ..later }),
        });
        scenario.runs.extend(runs.into_iter().map(|run| run.workflow(&format!("W{id}"))));
        scenario = match first {
            First::JobsRefused => scenario.fault(&format!("/runs/{id}/.*jobs$"), usize::MAX, refusal(403)),
            First::FlakesWithLogRefused => {
                let log = format!("/{}/logs$", crate::server::job_id(id, 1, 0));
                scenario.fault(&log, usize::MAX, refusal(403))
            }
            _ => scenario,
        };
    }
    for (name, &(is_status, state)) in ["coverage", "licence"].into_iter().zip(checks) {
        scenario = match (state, is_status) {
            ("not found", _) => scenario.fault("/status$", usize::MAX, refusal(404)),
            ("forbidden", true) => scenario.fault("/status$", usize::MAX, refusal(403)),
            ("forbidden", false) => scenario.fault("/check-runs$", usize::MAX, refusal(403)),
            ("unlisted", true) => scenario.fault("/status$", usize::MAX, refusal(400)),
            ("unlisted", false) => scenario.fault("/check-runs$", usize::MAX, refusal(400)),
            (_, true) => scenario.check(Check::status(&head(), name, state)),
            (_, false) => scenario.check(Check::run(&head(), name, state)),
        };
    }
    scenario
}

fn is_cleared((first, then): (First, Then)) -> bool {
    match first {
        First::Passes | First::SkipsAJob | First::AllowedToFail => true,
        First::FlakesAndRuns => false,
        First::JobsRefused | First::SkipsEveryJob => matches!(then, Then::Repeats | Then::SkipsTheJob),
        _ => then == Then::Repeats,
    }
}

fn workflows() -> impl Strategy<Value = Vec<(First, Then)>> {
    use {First::*, Then::*};
    let firsts = [
        SkipsEveryJob,
        AllowedToFail,
        Flakes,
        Breaks,
        FlakesAndBreaks,
        FlakesAndRuns,
        FlakesWithLogRefused,
        JobsRefused,
        Cancelled,
        FlakesAndHangs,
        FlakesAndHidesAFailure,
    ];
    let thens = [Nothing, Repeats, Repeats, SkipsTheJob, OtherTree, OtherBranch, Fork, Filed];
    // Most must pass, or one fault would hide that another is overlooked.
    let first = prop_oneof![select(vec![Passes, SkipsAJob]), select(firsts.to_vec())];
    prop::collection::vec((first, select(thens.to_vec())), 1..3)
}

fn checks() -> impl Strategy<Value = Vec<(bool, &'static str)>> {
    let state = prop_oneof![3 => Just("success"), 1 => select(vec!["failure", "pending", "unlisted", "not found", "forbidden"])];
    prop::collection::vec((any::<bool>(), state), 0..3)
}

fn beside() -> impl Strategy<Value = Beside> {
    use Beside::*;
    let cheap = vec![
        Conflict,
        RequiredCheckAbsent,
        RequiredCheckPassed,
        RequirementsRefused,
        WorkflowNotStarted,
        WorkflowFiltered,
        PagesFailed,
        UncountedFailed,
    ];
    prop_oneof![10 => Just(Nothing), 20 => select(cheap), 1 => Just(CappedLists)]
}

#[derive(Debug)]
struct Case {
    workflows: Vec<(First, Then)>,
    checks: Vec<(bool, &'static str)>,
    beside: Beside,
}

impl Case {
    fn start(&self, on_pull: bool) -> Server {
        self.beside.add_to(scenario_of(&self.workflows, &self.checks, on_pull)).start()
    }

    fn is_clear(&self, on_pull: bool) -> bool {
        self.workflows.iter().copied().all(is_cleared)
            && self.checks.iter().all(|&(_, state)| state == "success")
            && self.beside.is_clear(on_pull)
    }
}

fn cases() -> impl Strategy<Value = Case> {
    (workflows(), checks(), beside()).prop_map(|(workflows, checks, beside)| Case { workflows, checks, beside })
}

/// Each command has a seed of its own, so that together they meet more mixes.
fn seeded(seed: u64, cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(seed),
        max_shrink_iters: 20,
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

#[test]
fn the_report_and_the_comment_are_green_only_if_nothing_stands_against_it() {
    proptest!(seeded(11, 120), |(case in cases())| {
        let server = case.start(true);
        let [report, comment] = ["analyze", "comment"].map(|command| {
            let outcome = server.sandbox().run(&[command, &pull_url(7), "--no-history", "--format", "json"]);
            // A command that could read nothing prints nothing.
            if outcome.code == 2 && outcome.stdout.is_empty() { Value::Null } else { outcome.json() }
        });
        prop_assert_eq!(report["verdict"] == "pass", case.is_clear(true));
        prop_assert_eq!(comment["body"].as_str().is_some_and(|body| body.starts_with('✅')), case.is_clear(true));
    });
}

#[test]
fn the_digest_is_go_only_if_nothing_stands_against_it() {
    proptest!(seeded(12, 90), |(case in cases())| {
        let digest = case.start(false).sandbox().json(&["digest", "--repo", REPO, "--branch", "topic", "--no-history"]);
        prop_assert_eq!(digest["decision"] == "go", case.is_clear(false), "{:#}", digest);
    });
}

#[test]
fn only_a_flake_that_counts_is_re_run_and_only_a_clear_commit_exits_with_0() {
    proptest!(seeded(13, 90), |(case in cases())| {
        let server = case.start(true);
        let outcome = server.sandbox().run(&["retry", &pull_url(7), "--no-history", "--exit-status"]);
        prop_assert_eq!(outcome.code == 0, case.is_clear(true), "{}{}", outcome.stdout, outcome.stderr);
        for (id, &(first, then)) in (1..).step_by(2).zip(&case.workflows) {
            let reruns = server.requests(&format!("/runs/{id}/rerun")).len();
            prop_assert_eq!(reruns, usize::from(first == First::Flakes && then != Then::Repeats));
        }
    });
}
