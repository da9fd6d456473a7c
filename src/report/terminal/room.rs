//! How much of each cause is shown, so that five fit on one screen.

use crate::model::{Action, Report};
use crate::report::facts::Depth;

#[derive(Clone, Copy)]
pub struct Room {
    pub depth: Depth,
    /// How many of a cause's problems show their log lines.
    pub in_detail: usize,
    pub excerpt_lines: usize,
    /// How many lines list the other problems.
    pub rows: usize,
}

impl Room {
    pub const ALL: Self = Self { depth: Depth::Full, in_detail: usize::MAX, excerpt_lines: 0, rows: usize::MAX };

    pub fn for_each_cause(report: &Report) -> Self {
        let causes = report.clusters.iter().filter(|cluster| cluster.action() != Action::Ignore).count();
        let problems = report.problems.iter().filter(|problem| problem.ruling.action != Action::Ignore).count();
        let (in_detail, excerpt_lines, rows) = match (causes, problems) {
            (_, 0 | 1) => (1, 14, 0),
            (_, 2 | 3) => (3, 6, 0),
            (1, _) => (1, 8, 25),
            (2, _) => (1, 5, 8),
            (3, _) => (0, 4, 7),
            _ => (0, 2, 3),
        };
        Self { depth: Depth::Brief, in_detail, excerpt_lines, rows }
    }

    pub fn is_full(self) -> bool {
        self.depth == Depth::Full
    }

    /// Whether only what differs from the usual is worth a line.
    pub fn is_tight(self) -> bool {
        self.in_detail == 0
    }
}
