//! Whether a run may merge.

use serde::Serialize;

use super::{Gap, Landmark, Masked, Problem, RunInfo};

/// The last words of a gate that red jobs have closed. Its log then quotes their problems, which are not its own.
pub const CLOSED_BY_OTHER_JOBS: &str = "ci-triage gate: closed, as other jobs did not pass";

#[derive(Debug, Default)]
pub struct Gate {
    /// `None` if it could not be read.
    pub run: Option<RunInfo>,
    /// One sentence, with no stranger's text.
    pub reason: String,
    pub problems: Vec<GatedProblem>,
    /// What blocks besides the problems and the gaps.
    pub obstacles: Vec<Obstacle>,
    pub gaps: Vec<Gap>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum GateDecision {
    Pass,
    Block,
}

#[derive(Debug)]
pub struct GatedProblem {
    pub problem: Problem,
    pub excused_by: Option<ExcusedBy>,
    /// Why it is excused, or why not. Empty where other runs say it all.
    pub why: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum ExcusedBy {
    Flaky,
    Base,
    Waiver,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Obstacle {
    /// The job, or else the run.
    pub source: Masked,
    /// Its page.
    pub url: Option<String>,
    /// What is in the way.
    pub message: Masked,
}

/// What a failure left undone inside its own step.
#[derive(Debug, PartialEq)]
pub enum Unrun {
    /// The line, or the flag, by which the runner gave up.
    Stopped(String),
    /// The script's last command, which nothing shows to have run.
    LastCommand(String),
    /// The runner never counted its tests.
    NoEnd,
    FewerTests {
        now: u64,
        passing: u64,
    },
    /// A line of the passing log that this one never reached.
    LaterOutput(String),
    /// It is part of an action, whose later steps GitHub does not list.
    LaterSteps,
    /// A new file of tests, which a runner that stops at the first failed one never reached.
    NewSuite(String),
    /// The runner has no result for some of the tests that it found.
    Unreported {
        found: u64,
        reported: u64,
    },
}

/// What the base's latest run shows of a problem.
#[derive(Clone, Debug)]
pub enum BaseNow {
    /// It fails there too: the branch and its commit.
    Fails(String),
    Passes(String),
    Unread,
}

/// The runs of pull requests and merge queues whose gate passed although a job was red.
#[derive(Debug, Default, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct LetThrough {
    /// How many there are.
    pub runs: usize,
    /// What they were red for, the most frequent first.
    pub problems: Vec<LetThroughProblem>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct LetThroughProblem {
    /// The problem's fingerprint.
    pub fingerprint: String,
    /// Its title.
    pub title: String,
    /// In how many runs it was let through.
    pub runs: usize,
    /// The latest of them.
    pub latest: Landmark,
}

impl Gate {
    pub fn decision(&self) -> GateDecision {
        let is_clear = self.obstacles.is_empty() && self.gaps.is_empty();
        let is_open = is_clear && self.run.is_some() && self.problems.iter().all(|it| it.excused_by.is_some());
        if is_open { GateDecision::Pass } else { GateDecision::Block }
    }

    /// Its own error closes it.
    pub fn failed(error: &str) -> Self {
        let reason = "ci-triage could not judge the run.".to_owned();
        Self { reason, gaps: vec![Gap::new("ci-triage", error)], ..Self::default() }
    }
}
