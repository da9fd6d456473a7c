//! Follows runs to their end, and tells of each failure as it lands.

use std::collections::HashSet;
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};

use super::remote::{self, Found};
use super::scope::{self, Scope};
use super::{Context, checkout};
use crate::github::{self, Target};
use crate::judge::JudgedRun;
use crate::model::{Conclusion, Event, MissingKind, Run, RunInfo, counted, listed};
use crate::triage;

const FIRST_PAUSE: Duration = Duration::from_secs(1);
/// An unchanged answer costs no quota, so looking often is cheap.
const LONGEST_PAUSE: Duration = Duration::from_secs(10);
/// With this little quota left, or no token, there is one look a minute.
const LOW_QUOTA: usize = 100;
const THRIFTY_PAUSE: Duration = Duration::from_secs(60);
/// How long a push may take to start its runs.
const START_LIMIT: Duration = Duration::from_mins(3);
/// How long the runs that a commit has from another branch are not taken for all that a push will start.
const OWN_RUNS_LIMIT: SignedDuration = SignedDuration::from_secs(45);
/// The runs of one push do not all appear at once, so a young commit gets one more look after this pause.
const SETTLING: Duration = Duration::from_secs(3);
const YOUNG: SignedDuration = SignedDuration::from_mins(2);
/// With no earlier push to go by, how long after this one a pass may still be only that of its quickest workflow.
const LATE_RUNS_LIMIT: SignedDuration = SignedDuration::from_secs(30);
/// How long other apps' checks are waited for once the runs have ended. Some never end.
const CHECKS_LIMIT: Duration = Duration::from_mins(10);
/// How long a deployment's approval is waited for. An app gives it at once, and a person may take weeks.
const APPROVAL_LIMIT: Duration = Duration::from_secs(5);
const MOST_NAMED: usize = 3;
const OUTAGE_LIMIT: Duration = Duration::from_mins(15);
/// As long as a job may run on a hosted runner.
const LIMIT: Duration = Duration::from_hours(6);

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    NotStarted,
    Running,
    OnlyChecksLeft,
    OnlyApprovalLeft,
    PassedSoFar,
    Ended,
}

impl Stage {
    fn limit(self) -> Duration {
        match self {
            Self::NotStarted | Self::PassedSoFar => START_LIMIT,
            Self::Running => LIMIT,
            Self::OnlyChecksLeft => CHECKS_LIMIT,
            Self::OnlyApprovalLeft => APPROVAL_LIMIT,
            Self::Ended => SETTLING,
        }
    }
}

struct Watch<'a> {
    /// Each place that may have the runs, the likeliest first, as it was last seen.
    places: Vec<(Target, Found<'a>)>,
    /// The first of them that has runs.
    chosen: usize,
    /// The branch that is watched, and when this checkout pushed it.
    push: Option<(String, Timestamp)>,
    /// The ids of the failed jobs that have been told of.
    told: HashSet<u64>,
    /// The attempts whose jobs have been seen since they ended.
    ended: HashSet<(u64, u32)>,
    /// The runs that only awaited a deployment's approval when their jobs were last seen.
    held: HashSet<u64>,
}

/// What the scope names once it has ended, or as it stands when a limit is reached.
pub(super) fn watch<'a>(scope: &Scope, context: &'a Context) -> anyhow::Result<Found<'a>> {
    let mut watch = Watch::start(scope.targets(context)?, context)?;
    if *scope == Scope::Checkout
        && !watch.found().has_results()
        && let Some(targets) = scope::instead_of_unpushed(context)
    {
        context.notice().into_iter().for_each(context.progress);
        watch = Watch::start(targets, context)?;
    } else {
        let branch = match scope {
            Scope::Checkout => checkout::branch(),
            Scope::Branch(branch) => Some(branch.clone()),
            Scope::Named(_) | Scope::Pull(_) => None,
        };
        watch.push = branch.and_then(|branch| checkout::pushed_at(&branch).map(|time| (branch, time)));
    }
    let is_young = |run: &RunInfo| context.clock().age_of(run.created_at) < YOUNG;
    if watch.stage() != Stage::Ended || watch.found().runs.iter().any(is_young) {
        watch.follow(context)?;
    }
    let found = watch.places.swap_remove(watch.chosen).1;
    anyhow::ensure!(
        !lags_behind_push(&found),
        "the pull request does not show the commit that was pushed. Try again later"
    );
    found.with_results()
}

impl<'a> Watch<'a> {
    /// A place that cannot be read is dropped, unless none can.
    fn start(targets: Vec<Target>, context: &'a Context) -> anyhow::Result<Self> {
        let (mut places, mut first_error) = (Vec::new(), None);
        for target in targets {
            let mut found = remote::connect(&target, context)?;
            found.session.github.revalidate();
            match found.read(&target) {
                Ok(()) => places.push((target, found)),
                Err(error) => first_error = first_error.or(Some(error)),
            }
        }
        if let Some(error) = first_error.filter(|_| places.is_empty()) {
            return Err(error);
        }
        let chosen = places.iter().position(|(_, found)| found.has_results()).unwrap_or(0);
        Ok(Self { places, chosen, push: None, told: HashSet::new(), ended: HashSet::new(), held: HashSet::new() })
    }

    fn found(&self) -> &Found<'a> {
        &self.places[self.chosen].1
    }

    fn follow(&mut self, context: &Context) -> anyhow::Result<()> {
        let clock = context.clock();
        let (mut stage, mut status) = (self.stage(), String::new());
        let (mut entered, mut answered, mut pause) = (clock.instant(), clock.instant(), FIRST_PAUSE);
        while clock.since(entered) < stage.limit() {
            if let Some(now) = self.status(stage).filter(|now| *now != status) {
                (context.progress)(&now);
                status = now;
            }
            if matches!(stage, Stage::Running | Stage::OnlyChecksLeft | Stage::OnlyApprovalLeft) {
                self.look_at_jobs(context);
            }
            let is_thrifty = self.found().session.github.quota().is_some_and(|left| left < LOW_QUOTA);
            clock.sleep(match stage {
                Stage::Ended => SETTLING,
                _ if is_thrifty => THRIFTY_PAUSE,
                _ => pause,
            });
            pause = pause.mul_f32(1.3).min(LONGEST_PAUSE);
            match self.look() {
                Ok(()) => answered = clock.instant(),
                Err(error) if is_outage(&error) && clock.since(answered) < OUTAGE_LIMIT => {
                    (context.progress)(&format!("Still waiting, though GitHub could not be read: {error:#}"));
                }
                Err(error) => return Err(error),
            }
            let now = self.stage();
            if now != stage {
                (stage, entered, pause) = (now, clock.instant(), FIRST_PAUSE);
            }
        }
        match stage {
            Stage::Ended => {}
            Stage::OnlyApprovalLeft => (context.progress)("Stopped waiting, as an approval can take days."),
            _ => (context.progress)(&format!("Stopped waiting after {} minutes.", stage.limit().as_secs() / 60)),
        }
        Ok(())
    }

    fn look(&mut self) -> anyhow::Result<()> {
        for (index, (target, found)) in self.places.iter_mut().enumerate() {
            found.read(target)?;
            if found.has_results() {
                self.chosen = index;
                break;
            }
        }
        Ok(())
    }

    fn stage(&self) -> Stage {
        let found = self.found();
        match &found.job {
            Some(job) if job.is_waiting => Stage::OnlyApprovalLeft,
            Some(job) if job.conclusion == Conclusion::Unfinished => Stage::Running,
            Some(_) => Stage::Ended,
            None if !found.has_results() || lags_behind_push(found) => Stage::NotStarted,
            None if self.unfinished().any(|run| !self.held.contains(&run.id)) => Stage::Running,
            None if self.expects_own_runs() => Stage::NotStarted,
            None if self.may_pass_too_soon() => Stage::PassedSoFar,
            None if self.expects_checks() => Stage::OnlyChecksLeft,
            None if self.unfinished().next().is_some() => Stage::OnlyApprovalLeft,
            None => Stage::Ended,
        }
    }

    /// A check that the base requires may not have begun yet.
    fn expects_checks(&self) -> bool {
        let Found { commit: Some(commit), session, .. } = self.found() else { return false };
        let mut checks = commit.checks(session).runs.iter().flat_map(|run| &run.jobs);
        checks.any(|check| check.conclusion == Conclusion::Unfinished)
            || commit.expected(session).has(MissingKind::Required)
    }

    /// A commit that is pushed to a second branch has runs already, but not those of this push.
    fn expects_own_runs(&self) -> bool {
        self.push.as_ref().is_some_and(|(branch, time)| {
            self.found().session.context.clock().age_of(*time) < OWN_RUNS_LIMIT
                && self.found().runs.iter().all(|run| run.raw_branch() != Some(branch))
        })
    }

    /// Whether the workflows of the last push are still to come or, without such a push, whether any may be.
    fn may_pass_too_soon(&self) -> bool {
        let Found { commit: Some(commit), runs, pull, session, .. } = self.found() else { return false };
        if runs.iter().any(|run| run.conclusion != Conclusion::Success) || commit.checks(session).any_red() {
            return false;
        }
        let is_recent = |start: Timestamp| session.context.clock().age_of(start).abs() < LATE_RUNS_LIMIT;
        // Opening a pull request starts runs too, at a commit that may have passed long before.
        let is_just_opened = runs.iter().all(|run| run.event != Event::PullRequest)
            && pull.as_ref().and_then(|pull| pull.opened_at).is_some_and(is_recent);
        is_just_opened
            || match &commit.expected(session).awaited {
                Some(awaited) => !awaited.is_empty() && commit.is_starting(session),
                None => commit.filed.iter().map(|run| run.created_at).min().is_some_and(is_recent),
            }
    }

    /// Inside Actions, waiting for the run that this process is a job of would never end.
    fn unfinished(&self) -> impl Iterator<Item = &RunInfo> {
        let own = self.found().session.context.connection.own_run;
        self.found().runs.iter().filter(move |run| run.conclusion == Conclusion::Unfinished && Some(run.id) != own)
    }

    fn status(&self, stage: Stage) -> Option<String> {
        let found = self.found();
        Some(match (stage, &self.unfinished().collect::<Vec<_>>()[..]) {
            (Stage::Ended, _) => return None,
            (Stage::NotStarted, _) => format!("Waiting for runs to start in {}", found.repo),
            (Stage::OnlyChecksLeft, _) => "Waiting for other apps' checks".to_owned(),
            (Stage::OnlyApprovalLeft, _) => "Waiting for a deployment's approval".to_owned(),
            (Stage::PassedSoFar, _) => match found.commit.as_ref()?.expected(&found.session).awaited.as_deref() {
                None | Some([]) => "Nothing has failed so far. Waiting in case more runs start".to_owned(),
                Some(awaited) => format!("Waiting for {} to start, as at the last push", listed(awaited, MOST_NAMED)),
            },
            (Stage::Running, [run]) => format!("Waiting for {}", run.label()),
            (Stage::Running, runs) => format!("Waiting for {} of {}", runs.len(), counted(found.runs.len(), "run")),
        })
    }

    /// Tells of new failures. What cannot be read now is tried again for the report, which names what is still missing.
    fn look_at_jobs(&mut self, context: &Context) {
        let found = &self.places[self.chosen].1;
        // Even with history off, the report must not download these logs again.
        found.session.store();
        let may_have_failed = |run: &&RunInfo| run.conclusion != Conclusion::Success && found.job.is_none();
        for run in found.runs.iter().filter(may_have_failed) {
            if run.conclusion != Conclusion::Unfinished && !self.ended.insert((run.id, run.attempt)) {
                continue;
            }
            self.held.remove(&run.id);
            let Ok(mut jobs) = found.session.github.jobs(run) else { continue };
            self.held.extend(run.awaits_deployment(&jobs).then_some(run.id));
            jobs.retain(|job| job.conclusion.is_failure() && job.id.is_some_and(|id| self.told.insert(id)));
            if jobs.is_empty() {
                continue;
            }
            found.session.fetcher().read(run, &mut jobs);
            // The action is left to the report: it depends on the other jobs, and on history.
            let report =
                triage::alone(&[JudgedRun::of(Run::of(run.clone(), jobs), &context.catalogue)], &context.catalogue);
            for cluster in &report.clusters {
                let (names, title) = (cluster.names.join(", "), &cluster.lead(&report.problems).lead().title);
                (context.progress)(&format!("Failed: {} / {names}: {title}", run.workflow_name));
            }
        }
    }
}

/// For a few seconds after a push, GitHub may still give the pull request's earlier head.
fn lags_behind_push(found: &Found) -> bool {
    found.pull.as_ref().filter(|pull| pull.open).is_some_and(|pull| {
        checkout::branch().is_some_and(|branch| {
            branch == pull.head_branch.raw() && checkout::has_pushed_over(&branch, &pull.head_sha)
        })
    })
}

fn is_outage(error: &anyhow::Error) -> bool {
    error.downcast_ref().is_some_and(github::Error::is_outage)
}
