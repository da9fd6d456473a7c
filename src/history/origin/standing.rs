//! How long a problem has stood on a branch: last green, first red, and what changed between.

use super::base::BranchRuns;
use super::commits;
use super::suspect::{Outcome, Suspect};
use crate::history::Archive;
use crate::history::runs::{has_result, is_green, precedes};
use crate::model::{Likeness, RunInfo, Start};

/// How many runs that have to be asked for are looked at in search of the first red one.
const MAX_PROBES: usize = 10;
/// How many runs that show nothing, as those with unread logs do, a bisection passes over one by one. Without a bound,
/// each of a thousand problems would look at each of a thousand such runs.
const MAX_PASSED_OVER: usize = 10;

/// How a problem began that the `red` run has, and that may go back through `branch`.
pub fn start(archive: &Archive, suspect: &Suspect, (red, branch): (&RunInfo, &BranchRuns), closely: bool) -> Start {
    let earlier: Vec<&RunInfo> = branch.runs.iter().filter(|run| precedes(run, red) && has_result(run)).collect();
    let Bisection { first_red, is_exact, last_green, last_without } =
        Bisection::find(archive, suspect, red, &earlier, closely);
    Start {
        branch: branch.branch.clone(),
        first_red: first_red.clone(),
        goes_back: first_red.id != red.id,
        is_exact,
        between: last_without.or(last_green).map(|before| commits::between(archive, suspect, before, first_red)),
        last_green: last_green.cloned(),
    }
}

struct Bisection<'a> {
    first_red: &'a RunInfo,
    /// No run between it and the last green one is in doubt.
    is_exact: bool,
    last_green: Option<&'a RunInfo>,
    /// A later run than that, in which the job listed all its failures and this was not one.
    last_without: Option<&'a RunInfo>,
}

impl<'a> Bisection<'a> {
    /// Bisects `earlier`. If `closely`, it first steps back through the runs that are already at hand.
    fn find(archive: &Archive, suspect: &Suspect, red: &'a RunInfo, earlier: &[&'a RunInfo], closely: bool) -> Self {
        let green = earlier.iter().position(|run| is_green(run));
        let mut open = earlier[..green.unwrap_or(earlier.len())].to_vec();
        let mut start = Self { first_red: red, is_exact: true, last_green: None, last_without: None };
        let (mut probes, mut passed_over) = (0, 0);
        while let Some(next) = open.first() {
            let index = if closely && archive.has_seen(next) { 0 } else { open.len() / 2 };
            let run = open[index];
            probes += usize::from(!archive.has_seen(run));
            let outcome = if probes > MAX_PROBES { Outcome::Unread } else { suspect.look(archive, run) };
            // With no stated cause to follow, it is the job that is followed.
            if outcome.has_problem() || (outcome.is(Likeness::Unproven) && !suspect.problem().is_stated) {
                start.first_red = run;
                open.drain(..=index);
                continue;
            }
            match outcome {
                Outcome::Ran(Likeness::Passed, _) => {
                    (start.last_green, start.last_without) = (Some(run), None);
                    open.truncate(index);
                }
                Outcome::Ran(Likeness::OtherCause, job) => {
                    if suspect.summary(archive, run, &job, false).is_some_and(|it| it.is_rid_of(suspect.problem())) {
                        start.last_without = Some(run);
                    }
                    open.truncate(index);
                }
                Outcome::Unread => {
                    start.is_exact = false;
                    break;
                }
                _ if closely || passed_over < MAX_PASSED_OVER => {
                    passed_over += 1;
                    open.remove(index);
                }
                _ => {
                    start.is_exact = false;
                    open.truncate(index);
                }
            }
        }
        if start.last_green.is_none()
            && let Some(run) = green.map(|index| earlier[index])
            && suspect.look(archive, run).is(Likeness::Passed)
        {
            start.last_green = Some(run);
        }
        start
    }
}
