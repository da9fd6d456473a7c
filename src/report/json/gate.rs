//! The fields of `gate --format json`. Its problems are those of a report.

use serde::Serialize;

use super::report::ProblemJson;
use crate::model::{ExcusedBy, Gap, Gate, GateDecision, GatedProblem, Obstacle};

#[derive(Serialize)]
pub struct GateJson<'a> {
    decision: GateDecision,
    reason: &'a str,
    problems: Vec<GatedProblemJson<'a>>,
    obstacles: &'a [Obstacle],
    gaps: &'a [Gap],
}

#[derive(Serialize)]
struct GatedProblemJson<'a> {
    #[serde(flatten)]
    problem: ProblemJson<'a>,
    excused_by: Option<ExcusedBy>,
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
