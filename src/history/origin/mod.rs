//! Finds what other runs show of each problem of one run: the base, earlier attempts, re-runs, outages and its start.

mod base;
mod commits;
mod elsewhere;
mod fixed;
mod flaky;
mod intermittent;
mod latest;
mod machine;
mod moved;
mod network;
mod on_base;
mod standing;
mod suspect;

use std::sync::Arc;

use self::base::EarlierRuns;
pub use self::base::base_run;
use self::flaky::{Effort, RerunCommits};
pub use self::latest::LatestOnBase;
use self::suspect::Suspect;
use super::runs::{has_result, head, is_green, is_run_of_branch, newest_first, precedes};
use super::{Archive, Timeline};
use crate::judge::JudgedRun;
use crate::model::{Involvement, Likeness, OnBase, Origin, Prior, Problem, Recurrence, RunInfo};

/// How many of a run's problems are followed back run by run. The start of any other is found by bisection.
const FOLLOWED_CLOSELY: usize = 20;

/// What a run is compared with.
#[derive(Clone, Copy)]
pub enum Base<'a> {
    /// Its pull request's base branch, or else the default branch.
    OfRun,
    /// Its own branch, which is already listed.
    Branch(&'a Timeline),
}

/// The origin that some facts would give a problem, by which a search knows what is still worth asking.
pub type OriginOf = fn(&Problem, &Prior) -> Origin;

/// The search for the problems of one run. Each step is taken for all of them before the next, in the order of need, since
/// the source may stop answering.
pub struct Search<'a> {
    archive: &'a Archive<'a>,
    run: &'a RunInfo,
    base: Base<'a>,
    origin_of: OriginOf,
    cases: Vec<Case<'a>>,
    earlier: Option<EarlierRuns>,
    recent: Vec<RunInfo>,
    /// The runs of the same pull request, once they have been listed.
    proposals: Option<Vec<RunInfo>>,
    compared: moved::Compared,
}

struct Case<'a> {
    /// The problem's place in its list.
    index: usize,
    suspect: Suspect<'a>,
    prior: Prior,
}

impl Case<'_> {
    fn may_be_outage(&self) -> bool {
        let problem = self.suspect.problem();
        problem.is_stated && problem.is_network && self.prior.days_standing.is_none()
    }
}

impl<'a> Search<'a> {
    /// `None` if none of the problems is the run's.
    pub fn open(
        archive: &'a Archive<'a>,
        problems: &[Problem],
        run: &'a JudgedRun,
        base: Base<'a>,
        origin_of: OriginOf,
    ) -> Option<Self> {
        let info = run.info.as_ref()?;
        let own = problems.iter().enumerate().filter(|(_, problem)| !problem.lead().basis.is_knock_on());
        let case = |(index, problem)| {
            Some(Case {
                index,
                suspect: Suspect::find(problem, run)?,
                prior: Prior { run_id: info.id, ..Prior::default() },
            })
        };
        let cases: Vec<Case> = own.filter_map(case).collect();
        (!cases.is_empty()).then_some(Self {
            archive,
            run: info,
            base,
            origin_of,
            cases,
            earlier: None,
            recent: Vec::new(),
            proposals: None,
            compared: moved::Compared::default(),
        })
    }

    /// Looks at the run's own earlier attempts.
    pub fn attempts(&mut self) {
        for Case { suspect, prior, .. } in &mut self.cases {
            (prior.recurrence, prior.tries) = flaky::recurrence(self.archive, suspect);
        }
    }

    /// Looks for all that may excuse a problem.
    pub fn excuses(&mut self, problems: &[Problem]) {
        let (archive, run) = (self.archive, self.run);
        self.earlier = match self.base {
            Base::OfRun => EarlierRuns::of(archive, run),
            Base::Branch(timeline) => EarlierRuns::within(archive, run, timeline),
        };
        let earlier = self.earlier.as_ref();
        let own_runs = earlier.and_then(|it| it.own.as_ref()).into_iter().chain(earlier.map(|it| &it.base));
        let green_run = own_runs.flat_map(|branch| &branch.runs).find(|run| is_green(run));
        for Case { suspect, prior, .. } in &mut self.cases {
            prior.is_proposed = earlier.map_or(run.event.is_of_pull_request(), |earlier| earlier.is_proposed);
            prior.base = earlier.map_or(OnBase::NotListed, |earlier| on_base::compare(archive, suspect, &earlier.base));
            prior.green_run = green_run.cloned();
        }
        if matches!(self.base, Base::OfRun) && self.cases.iter().any(|case| case.suspect.problem().is_stated) {
            self.recent = flaky::recent_runs(archive, run);
        }
        self.durations();
        // It takes a few requests, and the search for re-runs takes all that are left.
        self.changes(problems);
        self.reruns(problems, |origin| if origin == Origin::Base { Effort::OwnCommit } else { Effort::EnoughProof });
        if self.cases.iter().any(Case::may_be_outage) {
            let around = network::runs_around(archive, run);
            for case in self.cases.iter_mut().filter(|case| case.may_be_outage()) {
                case.prior.outage = network::outage(archive, &case.suspect, &around);
            }
        }
        self.intermittence(problems);
        self.earlier_pushes(problems);
    }

    /// Looks for the rest: when each problem began, its whole record, and the other branches that have it.
    pub fn details(&mut self, problems: &[Problem]) {
        self.starts(problems, |origin| origin == Origin::Base);
        self.reruns(problems, |_| Effort::WholeRecord);
        self.earlier_pushes(problems);
        self.starts(problems, |origin| matches!(origin, Origin::New | Origin::Unknown | Origin::Drift));
        self.on_base(problems);
        let (archive, origin_of) = (self.archive, self.origin_of);
        for Case { suspect, prior, .. } in self.cases.iter_mut().filter(|case| case.suspect.problem().is_stated) {
            prior.machine = machine::find(archive, suspect, listed(self.base, &self.recent));
        }
        let is_lasting = |case: &&mut Case| {
            let problem = case.suspect.problem();
            problem.is_stated && !problem.is_transient && origin_of(&problems[case.index], &case.prior) != Origin::Flaky
        };
        let lasting: Vec<&mut Case> = self.cases.iter_mut().filter(is_lasting).collect();
        if let (Base::Branch(timeline), false) = (self.base, lasting.is_empty()) {
            let tips = elsewhere::red_tips(archive, self.run, timeline);
            for Case { suspect, prior, .. } in lasting {
                let with_it = tips.iter().filter(|run| suspect.look(archive, run).has_problem());
                prior.branches = with_it.filter_map(|run| run.head_branch.clone()).collect();
            }
        }
    }

    /// Gives each problem what has been found so far.
    pub fn note(&self, problems: &mut [Problem]) {
        for Case { index, prior, .. } in &self.cases {
            let priors = &mut problems[*index].priors;
            priors.retain(|known| known.run_id != prior.run_id);
            priors.push(Prior { is_cut_short: self.archive.source.ran_short(), ..prior.clone() });
        }
    }

    /// Asks whether a fault that reads as transient has stood for days, on the base or on the run's own branch.
    fn durations(&mut self) {
        let (archive, run, recent) = (self.archive, self.run, listed(self.base, &self.recent));
        for case in self.cases.iter_mut().filter(|case| case.suspect.problem().is_transient || case.may_be_outage()) {
            let is_on_base = matches!(case.prior.base, OnBase::Compared(_, _, Likeness::Same));
            let base = self.earlier.as_ref().filter(|_| is_on_base).map(|earlier| &earlier.base);
            let own = recent.iter().filter(|other| other.workflow_id == run.workflow_id && head(other) == head(run));
            let on_base = base.and_then(|base| network::days_standing(archive, &case.suspect, base.runs.iter()));
            case.prior.days_standing = on_base.or_else(|| network::days_standing(archive, &case.suspect, own));
        }
    }

    fn reruns(&mut self, problems: &[Problem], effort: fn(Origin) -> Effort) {
        let commits = RerunCommits::new(self.run, listed(self.base, &self.recent), self.cases[0].prior.is_proposed);
        for case in self.cases.iter_mut().filter(|case| case.suspect.problem().is_stated) {
            let effort = effort((self.origin_of)(&problems[case.index], &case.prior));
            case.prior.reruns = Some(commits.tally(self.archive, &case.suspect, effort))
                .filter(|it| it.record.reruns > 0 || it.pass.is_some());
        }
    }

    fn earlier_pushes(&mut self, problems: &[Problem]) {
        for Case { index, suspect, prior } in &mut self.cases {
            let is_open = matches!(prior.recurrence, Recurrence::First)
                && !prior.reruns.as_ref().is_some_and(|it| it.recovered_here);
            let is_excused = (self.origin_of)(&problems[*index], prior) == Origin::Flaky;
            if prior.is_proposed && is_open && is_excused && !suspect.problem().is_transient {
                let list = || flaky::earlier_proposals(self.archive, self.run, &self.recent);
                self.proposals = self.proposals.take().or_else(list);
                prior.recurrence = flaky::recurrence_across_pushes(self.archive, suspect, self.proposals.as_deref());
            }
        }
    }

    fn intermittence(&mut self, problems: &[Problem]) {
        let (Some(EarlierRuns { base, .. }), run, origin_of) = (&self.earlier, self.run, self.origin_of) else {
            return;
        };
        let is_open = |case: &&mut Case| {
            let (problem, summary) = (&problems[case.index], case.suspect.problem());
            summary.is_failed_test()
                && summary.is_stated
                && problem.involvement == Involvement::None
                && matches!(origin_of(problem, &case.prior), Origin::New | Origin::Unknown | Origin::Drift)
        };
        let open: Vec<&mut Case> = self.cases.iter_mut().filter(is_open).collect();
        if open.is_empty() {
            return;
        }
        let counts = |other: &&RunInfo| {
            other.workflow_id == run.workflow_id
                && is_run_of_branch(other, base.branch.raw())
                && precedes(other, run)
                && has_result(other)
        };
        let mut runs: Vec<RunInfo> = listed(self.base, &self.recent).iter().filter(counts).cloned().collect();
        newest_first(&mut runs);
        let suspects: Vec<_> = open.iter().map(|case| &case.suspect).collect();
        let found = intermittent::find(self.archive, &suspects, &runs.iter().collect::<Vec<_>>());
        open.into_iter().zip(found).for_each(|(case, found)| case.prior.intermittence = found);
    }

    fn changes(&mut self, problems: &[Problem]) {
        let Some(earlier) = &self.earlier else { return };
        for Case { index, suspect, prior } in &mut self.cases {
            if matches!((self.origin_of)(&problems[*index], prior), Origin::New | Origin::Unknown) {
                prior.changes = self.compared.since_green(self.archive, suspect, earlier, &prior.base).map(Arc::new);
            }
        }
    }

    /// For the problems that the base has: what changed when they began there, and whether they have been fixed.
    fn on_base(&mut self, problems: &[Problem]) {
        let later = fixed::LaterRuns::default();
        for Case { index, suspect, prior } in &mut self.cases {
            if (self.origin_of)(&problems[*index], prior) != Origin::Base {
                continue;
            }
            prior.fixed_on_base = prior.is_proposed.then(|| later.fix(self.archive, suspect, &prior.base)).flatten();
            let start = prior.start.as_ref().filter(|_| prior.fixed_on_base.is_none());
            prior.changes = start.and_then(|start| self.compared.at_start(self.archive, suspect, start)).map(Arc::new);
        }
    }

    fn starts(&mut self, problems: &[Problem], is_wanted: fn(Origin) -> bool) {
        let (Some(earlier), origin_of) = (&self.earlier, self.origin_of) else { return };
        let cases = self.cases.iter_mut().map(|case| (origin_of(&problems[case.index], &case.prior), case));
        for (count, (origin, Case { suspect, prior, .. })) in cases.filter(|(origin, _)| is_wanted(*origin)).enumerate()
        {
            let (red, branch) = match (&earlier.own, &prior.base) {
                _ if !prior.outage.is_empty() => continue,
                (Some(own), _) if own.branch == earlier.base.branch || origin != Origin::Base => (self.run, own),
                (_, OnBase::Compared(_, red, _)) if origin == Origin::Base => (&red.run, &earlier.base),
                _ => continue,
            };
            prior.start = Some(standing::start(self.archive, suspect, (red, branch), count < FOLLOWED_CLOSELY));
        }
    }
}

/// The workflow's recent runs.
fn listed<'r>(base: Base<'r>, recent: &'r [RunInfo]) -> &'r [RunInfo] {
    if let Base::Branch(timeline) = base { &timeline.runs } else { recent }
}
