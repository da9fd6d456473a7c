//! From judged runs to a report. It does no I/O: between `Triage::of` and `conclude`, the caller adds what other runs show.

mod explain;
mod gathered;

use std::collections::BTreeMap;

use self::gathered::{Gathered, place};
use crate::decide::{self, Excuse, Notes, Waivers};
use crate::judge::account::{self, Comparison};
use crate::judge::{Context, JudgedJob, JudgedRun, Siblings, Twins};
use crate::model::{Finding, Gap, Job, Problem, Report};
use crate::patterns::Catalogue;
use crate::{changes, cluster};

pub use explain::{Explanation, explain};

/// The problems of some runs, before the last ruling on them.
pub struct Triage<'a> {
    pub problems: Vec<Problem>,
    runs: &'a [JudgedRun],
    catalogue: &'a Catalogue,
    waivers: Waivers<'a>,
    notes: Notes,
    /// By `job_index`, the failed jobs whose logs have not yet been accounted for.
    unaccounted: BTreeMap<usize, (&'a JudgedRun, &'a Job, &'a JudgedJob)>,
}

/// A job that would be excused if nothing were left over in its log.
pub struct Excused<'t> {
    pub run: &'t JudgedRun,
    pub job: &'t Job,
    pub excuse: Excuse,
    pub problems: Vec<&'t Problem>,
}

/// The report on some runs from their own logs alone.
pub fn alone(runs: &[JudgedRun], catalogue: &Catalogue) -> Report {
    Triage::of(runs, catalogue, Waivers::default()).conclude()
}

impl<'a> Triage<'a> {
    pub fn of(runs: &'a [JudgedRun], catalogue: &'a Catalogue, waivers: Waivers<'a>) -> Self {
        let mut all = Gathered::default();
        runs.iter().for_each(|run| all.add(run, catalogue));
        Self {
            problems: cluster::problems(all.findings),
            runs,
            catalogue,
            waivers,
            notes: all.notes,
            unaccounted: all.jobs,
        }
    }

    /// Notes what differs from the passing jobs that the user gave.
    pub fn compare_with(&mut self, baseline: &[&Job]) {
        let greens = Twins::named(baseline.iter().map(|&job| (job.name.as_str(), job)));
        for problem in &mut self.problems {
            let log_of = |it: &Finding| self.unaccounted.get(&it.failure.job_index)?.1.evidence.as_ref();
            let lead = problem.lead();
            let Some((red, green)) = log_of(lead).zip(greens.closest(&lead.failure.job).or(greens.only())) else {
                continue;
            };
            let Some(mut found) = changes::beside_baseline(lead, red, green, self.catalogue) else { continue };
            changes::hold_to_all(&mut found, problem.findings.iter().map(log_of));
            problem.beside_baseline = Some(found.into());
        }
    }

    /// Adds what is left over in the log of each job that would now be excused. `compare` gives the other logs that may explain
    /// it, or `None` to leave the job for later.
    pub fn account<'c>(&mut self, compare: impl Fn(&Excused) -> Option<Comparison<'c>>) {
        decide::rule_on(&mut self.problems, self.runs);
        let mut leftovers = Vec::new();
        for (index, own) in decide::by_job(&self.problems) {
            let (Some(&(run, job, judged)), Some(excuse)) =
                (self.unaccounted.get(&index), decide::excuse(&own, &self.problems, &self.waivers))
            else {
                continue;
            };
            let problems = own.iter().map(|&(problem, _)| &self.problems[problem]).collect();
            let excused = Excused { run, job, excuse, problems };
            let Some(comparison) = (excuse != Excuse::Cancelled).then(|| compare(&excused)).flatten() else { continue };
            let siblings = &Siblings::default();
            let context = Context { catalogue: self.catalogue, siblings, twin: judged.twin.as_deref() };
            let mut found = account::leftovers(job, judged, comparison, context);
            found.iter_mut().for_each(|finding| place(finding, run, Some(job), index));
            let lacked_by_base = decide::lacked_by_base(&excused.problems, run);
            leftovers.extend(found.into_iter().map(|finding| (finding, lacked_by_base.clone())));
            self.unaccounted.remove(&index);
        }
        let priors: BTreeMap<usize, _> =
            leftovers.iter().map(|(it, prior)| (it.failure.job_index, prior.clone())).collect();
        for mut problem in cluster::problems(leftovers.into_iter().map(|(finding, _)| finding).collect()) {
            problem.priors.extend(priors[&problem.lead().failure.job_index].clone());
            self.add(problem);
        }
    }

    /// A job that fail-fast stopped may have failed by then. That matters once the rest of its run is excused.
    fn account_for_cancelled(&mut self) {
        decide::rule_on(&mut self.problems, self.runs);
        let jobs = decide::by_job(&self.problems);
        let excuses: BTreeMap<usize, _> =
            jobs.iter().map(|(&it, own)| (it, decide::excuse(own, &self.problems, &self.waivers))).collect();
        let mut found = Vec::new();
        for (&index, &(run, job, judged)) in
            self.unaccounted.iter().filter(|(it, _)| excuses[it] == Some(Excuse::Cancelled))
        {
            let run_id = run.info.as_ref().map(|info| info.id);
            let own = jobs.iter().filter(|(_, it)| it[0].1.failure.run_id == run_id && !it[0].1.basis.is_knock_on());
            if own.clone().next().is_none() || own.clone().any(|(other, _)| excuses[other].is_none()) {
                continue;
            }
            let is_excused = |it: &Finding| {
                own.clone().flat_map(|(_, problems)| problems).any(|(_, known)| {
                    known.fingerprint == it.fingerprint
                        || it.signature.is_empty()
                            && it.test.as_ref().zip(known.test.as_ref()).is_some_and(|(a, b)| a.may_be(b))
                })
            };
            let context = Context { catalogue: self.catalogue, siblings: &Siblings::default(), twin: None };
            let mut tests: Vec<_> =
                own.clone().flat_map(|(_, problems)| problems).filter_map(|(_, it)| it.test.as_ref()).collect();
            tests.sort();
            tests.dedup();
            for mut finding in
                account::before_cancellation(job, judged, &tests, context).into_iter().filter(|it| !is_excused(it))
            {
                place(&mut finding, run, Some(job), index);
                found.push(finding);
            }
        }
        cluster::problems(found).into_iter().for_each(|problem| self.add(problem));
    }

    /// Joins it to the problem that other jobs have listed, unless that is excused for them.
    fn add(&mut self, problem: Problem) {
        let is_same = |it: &&mut Problem| {
            it.fingerprint() == problem.fingerprint() && it.ruling.standing.is_own() && !it.is_inherited()
        };
        match self.problems.iter_mut().find(is_same) {
            Some(known) => known.findings.extend(problem.findings),
            None => self.problems.push(problem),
        }
    }

    pub fn add_gaps(&mut self, gaps: impl IntoIterator<Item = Gap>) {
        self.notes.gaps.extend(gaps);
    }

    /// No job is excused without an account, if only one with no other log to compare.
    pub fn conclude(mut self) -> Report {
        self.account(|_| Some(Comparison::default()));
        self.account_for_cancelled();
        decide::report(self.problems, self.notes, self.runs, &self.waivers)
    }
}
