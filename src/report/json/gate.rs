//! The fields of `gate --format json`. Its problems are those of a report.

use serde::Serialize;

use super::report::ProblemJson;
use crate::model::{ExcusedBy, Gap, Gate, GateDecision, GatedProblem, Obstacle};

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct GateJson<'a> {
    /// [Whether the run may merge](gate.md).
    decision: GateDecision,
    /// Why, in a sentence.
    reason: &'a str,
    /// The run's problems.
    problems: Vec<GatedProblemJson<'a>>,
    /// What blocks besides problems, such as skipped work.
    obstacles: &'a [Obstacle],
    /// What could not be read.
    gaps: &'a [Gap],
}

/// A problem as the gate sees it.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
struct GatedProblemJson<'a> {
    #[serde(flatten)]
    problem: ProblemJson<'a>,
    /// What lets it through. It is null if the problem blocks.
    excused_by: Option<ExcusedBy>,
    /// The proof, or why there is none.
    why: String,
}

impl<'a> GateJson<'a> {
    pub fn of(gate: &'a Gate) -> Self {
        let problem = |it: &'a GatedProblem| GatedProblemJson {
            problem: ProblemJson::of(&it.problem),
            excused_by: it.excused_by,
            why: crate::report::gate::grounds(it).0,
        };
        Self {
            decision: gate.decision(),
            reason: &gate.reason,
            problems: gate.problems.iter().map(problem).collect(),
            obstacles: &gate.obstacles,
            gaps: &gate.gaps,
        }
    }
}
