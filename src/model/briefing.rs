//! What the pull request comment has to say.

use super::{Gap, Missing, NewWarning, Pending, Problem, RunInfo, Standing};

/// What a pull request's author is told about its head commit.
#[derive(Clone, Debug)]
pub struct Briefing<'a> {
    pub commit: &'a str,
    /// The page that lists the commit's checks.
    pub url: Option<String>,
    pub runs: &'a [RunInfo],
    /// The author's own come first.
    pub problems: Vec<&'a Problem>,
    /// Those that a merge gate passed, which are not among `problems`.
    pub let_through: Vec<&'a Problem>,
    pub pending: Pending,
    /// Red runs that no problem accounts for, such as one cancelled before it had a job.
    pub unexplained: usize,
    pub gaps: &'a [Gap],
    pub missing: &'a [Missing],
    /// Sentences that change no verdict, such as which red checks are required. They may quote a stranger's text.
    pub notes: &'a [String],
    pub new_warnings: &'a [NewWarning],
}

impl<'a> Briefing<'a> {
    /// The author's own faults are among those to fix.
    pub fn with(&self, standing: Standing) -> impl Iterator<Item = &'a Problem> {
        self.problems.iter().copied().filter(move |problem| problem.ruling.standing.max(Standing::Fix) == standing)
    }

    /// Everything has run and ended, was read, and passed.
    pub fn is_green(&self) -> bool {
        self.problems.is_empty()
            && self.let_through.is_empty()
            && self.gaps.is_empty()
            && self.missing.is_empty()
            && self.unexplained == 0
            && self.pending == Pending::default()
    }
}
