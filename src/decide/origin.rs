//! Whose a problem is, by what other runs show.

use jiff::Timestamp;

use crate::model::{Grounds, Involvement, Likeness, OnBase, Origin, Prior, Problem, Run};

/// The first of these that holds settles it: a proven flake, the base, a test that fails now and then, an outage,
/// a version that moved.
pub fn settle(problem: &Problem, prior: &Prior) -> (Origin, Grounds) {
    let on_base = on_base(problem, prior);
    let is_involved = prior.is_proposed && problem.involvement != Involvement::None && !problem.lead().is_transient();
    let flake = prior.reruns.as_ref().filter(|it| it.pass.is_some() && it.unlike.is_none() && !is_involved);
    // A problem that stands is no longer a flake, whatever it once was.
    let stands = on_base == Origin::Base || prior.days_standing.is_some();
    match () {
        () if flake.is_some_and(|flake| flake.recovered_here || !stands) => (Origin::Flaky, Grounds::Reruns),
        () if on_base == Origin::Base => (Origin::Base, Grounds::Base),
        () if prior.intermittence.is_some() && !is_involved => (Origin::Flaky, Grounds::Intermittence),
        // That the base passed before the outage does not make the fault this change's.
        () if !prior.outage.is_empty() => (Origin::Unknown, Grounds::Outage),
        () if on_base == Origin::New && has_drifted(problem, prior) => (Origin::Drift, Grounds::Drift),
        () => (on_base, Grounds::Base),
    }
}

/// Where no other run was looked at, only a green log of the same commit can show anything.
pub fn settle_alone(problem: &Problem) -> (Origin, Grounds) {
    match problem.beside_baseline.as_deref().is_some_and(|changes| changes.clears_commit) {
        true => (Origin::Drift, Grounds::Drift),
        false => (Origin::Unknown, Grounds::Base),
    }
}

/// A failure that the base has in another form, or that follows one machine, is not explained by the version alone.
fn has_drifted(problem: &Problem, prior: &Prior) -> bool {
    let is_absent =
        matches!(prior.base, OnBase::Compared(.., Likeness::Passed | Likeness::OtherCause | Likeness::Hidden));
    let is_involved = prior.is_proposed && problem.involvement != Involvement::None;
    let is_cleared = prior.changes.as_deref().is_some_and(|it| it.clears_commit);
    is_absent && is_cleared && !is_involved && prior.machine.is_none()
}

pub fn origin(problem: &Problem, prior: &Prior) -> Origin {
    settle(problem, prior).0
}

fn on_base(problem: &Problem, prior: &Prior) -> Origin {
    match prior.base {
        OnBase::Compared(.., Likeness::Same) => Origin::Base,
        // Only an edit above it moves a failed statement to another line.
        OnBase::Compared(.., Likeness::AtOtherLine) if !prior.is_proposed || problem.changed.is_some() => Origin::Base,
        OnBase::Compared(.., Likeness::Unproven) => Origin::Unknown,
        OnBase::Compared(..) => Origin::New,
        _ => Origin::Unknown,
    }
}

/// Puts first the prior that excuses a problem of several runs least.
pub fn sort_priors(problem: &mut Problem) {
    let mut priors = std::mem::take(&mut problem.priors);
    priors.sort_by_cached_key(|prior| {
        let (origin, grounds) = settle(problem, prior);
        let strength =
            [Origin::New, Origin::Unknown, Origin::Drift, Origin::Base].iter().take_while(|&&it| it != origin).count();
        let age = prior.start.as_ref().map_or(Timestamp::MAX, |start| start.first_red.created_at);
        (strength, grounds == Grounds::Reruns, age)
    });
    problem.priors = priors;
}

/// What is known of lines that were left over beside these problems of one job: the base's job lacks them, if it has all
/// of those.
pub fn lacked_by_base(problems: &[&Problem], run: &Run) -> Option<Prior> {
    let own = problems.iter().filter(|problem| !problem.lead().basis.is_knock_on());
    let prior =
        own.clone().next()?.priors.iter().find(|it| Some(it.run_id) == run.info.as_ref().map(|info| info.id))?;
    let OnBase::Compared(branch, job, _) = prior.base.clone() else { return None };
    let base = OnBase::Compared(branch, job, Likeness::OtherCause);
    let is_all_on_base = own.into_iter().all(|problem| problem.ruling.origin == Origin::Base);
    is_all_on_base.then(|| Prior { run_id: prior.run_id, is_proposed: prior.is_proposed, base, ..Prior::default() })
}
