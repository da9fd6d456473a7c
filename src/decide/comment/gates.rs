//! Makes the comment agree with what the runs' merge gates did.

use jiff::civil::Date;

use crate::config::{self, Config, Purpose};
use crate::decide::{Waivers, gate};
use crate::judge::JudgedRun;
use crate::model::{Basis, Briefing, GateDecision, Problem, RunInfo, Standing};

/// The runs that have red jobs and a gate, with what it made of them.
pub struct Gates {
    runs: Vec<(RunInfo, GateDecision)>,
    waivers: Vec<config::Waiver>,
    today: Date,
}

impl Gates {
    pub fn of(runs: &[JudgedRun], config: &Config, today: Date) -> Self {
        let decided = |run: &JudgedRun| Some((run.info.clone()?, gate::past_decision(run.jobs.iter(), &config.gate)?));
        Self { runs: runs.iter().filter_map(decided).collect(), waivers: config.waiver.clone(), today }
    }

    /// Sets apart what was let through.
    pub fn mark<'a>(&self, briefing: Briefing<'a>) -> Briefing<'a> {
        let (let_through, problems) = briefing.problems.iter().partition(|problem| self.has_let_through(problem));
        Briefing { problems, let_through, ..briefing }
    }

    /// A sentence on each gate.
    pub fn notes(&self, problems: &[Problem]) -> Vec<String> {
        let note = |(run, decision): &(RunInfo, GateDecision)| {
            let name = &run.workflow_name;
            let is_in_run = |it: &&Problem| it.findings.iter().any(|it| it.failure.run_id == Some(run.id));
            let mut own = problems.iter().filter(is_in_run).filter(|it| it.lead().basis != Basis::Aftermath);
            match decision {
                GateDecision::Block => format!("The gate of {name} is closed. The run's summary says what blocks."),
                GateDecision::Pass if own.all(|problem| self.has_excuse(problem)) => {
                    format!("The gate of {name} is open: it needs no re-run for these failures.")
                }
                GateDecision::Pass => format!(
                    "The gate of {name} is open, but no excuse was found here for all that failed. \
                     The run's summary gives the gate's grounds."
                ),
            }
        };
        self.runs.iter().map(note).collect()
    }

    /// A pull request can put any job in the gate's place, so its passing alone excuses nothing.
    fn has_let_through(&self, problem: &Problem) -> bool {
        let is_open = |id| self.runs.iter().any(|(run, it)| Some(run.id) == id && *it == GateDecision::Pass);
        self.has_excuse(problem) && problem.findings.iter().all(|it| is_open(it.failure.run_id))
    }

    fn has_excuse(&self, problem: &Problem) -> bool {
        let waivers = Waivers { list: &self.waivers, purpose: Purpose::Merges, today: self.today };
        matches!(problem.ruling.standing, Standing::Flaky | Standing::Base)
            || problem.findings.iter().all(|it| waivers.covers(it))
    }
}
