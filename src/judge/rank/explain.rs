//! The ranking laid open, for `patterns explain`.

use serde::Serialize;

use super::signals::nearness;
use super::{Candidate, Ranking};

#[derive(Serialize)]
pub struct Scored {
    pub line: u64,
    pub text: String,
    pub score: f32,
    pub patterns: Vec<String>,
    pub signals: Vec<Weighed>,
}

#[derive(Serialize)]
pub struct Weighed {
    pub weight: f32,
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
