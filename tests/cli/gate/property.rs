//! Seeded runs, splices and faults: the gate never opens while something unexcused is red, unread or unrun.

use std::cell::Cell;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{RngSeed, TestRunner};

use super::*;

const ERRORS: [&str; 8] = [
    "src/ring.c:41:9: error: 'capacity' undeclared (first use in this function)",
    "shop/cart.py:3:1: F401 'os' imported but unused",
    "ModuleNotFoundError: No module named 'lxml'",
    "./ci.sh: line 12: protoc: command not found",
    "ERROR: the migration 0042 has no reverse",
    "Segmentation fault (core dumped)",
    "FAIL Required test coverage of 80% not reached. Total coverage: 71.02%",
    "FAILED tests/test_cart.py::test_sum - assert 1 == 2",
];
/// Requests without whose answers the flake cannot be excused, and then others.
const NEEDED: [&str; 6] = ["/runs/100$", "/runs/100/.*jobs$", "/pulls$", "/files$", "/runs$", "/blobs/"];
const OTHERS: [&str; 4] = ["/contents/", "/annotations$", "/compare/", "/artifacts$"];

#[derive(Clone, Debug, PartialEq)]
enum Leg {
    Passes,
    Flakes,
    Spliced {
        error: &'static str,
        at: usize,
    },
    OtherMessage,
    StopsEarly,
    SkipsAStep,
    LosesItsLog,
    Outage,
    Ends(&'static str),
    NeverEnds,
    /// It is as the base has it, which the gate is not told to allow.
    Inherits,
}

impl Leg {
    fn job(&self, place: usize) -> Job {
        // Each job has a flaky test of its own.
        let own = |job| Job {
            name: format!("part{place}"),
            ..replacing(job, "test_resume", &format!("test_{}", ["a", "b", "c"][place]))
        };
        own(match *self {
            Self::Passes => passing(),
            Self::Flakes => flaky(),
            Self::Spliced { error, at } => {
                let report = report_of(&[FLAKY]);
                let mut lines: Vec<&str> = report.lines().collect();
                lines.insert(at, error);
                Job::failed("", &lines.join("\n"))
            }
            Self::OtherMessage => replacing(flaky(), "'sent'", "None"),
            Self::StopsEarly => replacing(flaky(), "39 passed", "37 passed"),
            Self::SkipsAStep => {
                Job { steps: [flaky().steps, vec![("Type check".to_owned(), "skipped")]].concat(), ..flaky() }
            }
            Self::LosesItsLog => Job { log: None, ..flaky() },
            Self::Outage => Job::flaked(""),
            Self::Ends(conclusion) => Job::ended("", conclusion),
            Self::NeverEnds => Job::unfinished(""),
            Self::Inherits => failing(&[BUG]),
        })
    }
}

#[derive(Clone, Debug)]
struct Case {
    legs: Vec<Leg>,
    edits_the_test: bool,
    /// A request, how it is spoilt, and whether every time or only once.
    fault: Option<(&'static str, u16, bool)>,
}

impl Case {
    fn scenario(&self) -> Scenario {
        let all = |leg: &dyn Fn(&Leg) -> Leg| {
            self.legs.iter().enumerate().map(|(place, it)| leg(it).job(place)).collect::<Vec<_>>()
        };
        let mut scenario = with_jobs(all(&Leg::clone));
        scenario.runs[0] = Run::new(1, all(&|_| Leg::Flakes)).rerun(all(&|_| Leg::Passes));
        scenario.runs[1] = Run::new(2, all(&|it| if *it == Leg::Inherits { Leg::Inherits } else { Leg::Passes }));
        if self.edits_the_test {
            scenario = changing(scenario, "tests/test_upload.py");
        }
        let Some((pattern, status, lasts)) = self.fault else { return scenario };
        let fault = if status == 200 { Fault::CutBody } else { Fault::Answer(Reply::error(status, "No")) };
        scenario.fault(pattern, if lasts { usize::MAX } else { 1 }, fault)
    }

    fn may_open(&self) -> bool {
        let has = |leg| self.legs.contains(&leg);
        let is_unread = self.fault.is_some_and(|(pattern, _, lasts)| lasts && NEEDED.contains(&pattern));
        match has(Leg::Flakes) {
            true => {
                !is_unread && !self.edits_the_test && self.legs.iter().all(|it| [Leg::Passes, Leg::Flakes].contains(it))
            }
            false => has(Leg::Passes) && self.legs.iter().all(|it| [Leg::Passes, Leg::Ends("skipped")].contains(it)),
        }
    }
}

fn cases() -> impl Strategy<Value = Case> {
    let plain = [
        Leg::OtherMessage,
        Leg::StopsEarly,
        Leg::SkipsAStep,
        Leg::LosesItsLog,
        Leg::Outage,
        Leg::NeverEnds,
        Leg::Inherits,
    ];
    let leg = prop_oneof![
        3 => Just(Leg::Passes),
        8 => Just(Leg::Flakes),
        2 => (select(&ERRORS[..]), 0..4_usize).prop_map(|(error, at)| Leg::Spliced { error, at }),
        2 => select(plain.to_vec()),
        1 => select(vec!["skipped", "cancelled", "timed_out", "action_required", "unheard_of"]).prop_map(Leg::Ends),
    ];
    let fault = (select([&NEEDED[..], &OTHERS].concat()), select(vec![200, 403, 404, 502]), any::<bool>());
    (prop::collection::vec(leg, 1..=3), prop::bool::weighted(0.1), prop::option::weighted(0.4, fault))
        .prop_map(|(legs, edits_the_test, fault)| Case { legs, edits_the_test, fault })
}

#[test]
fn it_opens_when_all_is_excused_and_never_otherwise() {
    let config = ProptestConfig {
        cases: 120,
        rng_seed: RngSeed::Fixed(7),
        failure_persistence: None,
        max_shrink_iters: 30,
        ..Default::default()
    };
    let let_through = Cell::new(0);
    let held = TestRunner::new(config).run(&cases(), |case| {
        let answer = gate(case.scenario());
        let is_open = answer["decision"] == "pass";
        prop_assert!(is_open == case.may_open() || !is_open && case.fault.is_some(), "{answer:#}");
        let_through.update(|count| count + usize::from(is_open && case.legs.contains(&Leg::Flakes)));
        Ok(())
    });
    held.unwrap();
    assert!(let_through.get() >= 15, "{let_through:?}");
}
