//! The ranking laid open, for `patterns explain`.

use serde::Serialize;

use super::signals::nearness;
use super::{Candidate, Ranking};

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Scored {
    /// The line's number.
    pub line: u64,
    /// The line.
    pub text: String,
    /// The higher, the likelier it is the cause.
    pub score: f32,
    /// The ids of the patterns that match it.
    pub patterns: Vec<String>,
    /// What counted for and against it.
    pub signals: Vec<Weighed>,
}

#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Weighed {
    /// What it adds to the score.
    pub weight: f32,
    /// What was seen.
    pub why: String,
}

impl Ranking<'_> {
    /// The best lines, and line `blamed` if it is not among them.
    pub fn scored(&self, most: usize, blamed: Option<u64>) -> Vec<Scored> {
        let shown = self.ranked().enumerate().filter(|(rank, it)| *rank < most || Some(it.line.number) == blamed);
        shown.map(|(_, candidate)| scored(candidate)).collect()
    }
}

fn scored(candidate: &Candidate) -> Scored {
    let signals =
        candidate.signals.iter().map(|signal| Weighed { weight: signal.weight(), why: signal.label().into() });
    let why = format!("is {} from the step's end", candidate.distance);
    Scored {
        line: candidate.line.number,
        text: candidate.line.text.trim().to_owned(),
        score: candidate.score(),
        patterns: candidate.matches.iter().map(|found| found.pattern.id.to_string()).collect(),
        signals: signals.chain([Weighed { weight: nearness(candidate.distance), why }]).collect(),
    }
}
