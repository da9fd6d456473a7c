//! Gathers what each search finds of one problem in one run, and words it.

use super::base::{BranchRuns, EarlierRuns};
use super::flaky::{self, Effort, RerunCommits};
use super::intermittent::{Intermittence, may_change_test};
use super::suspect::{Outcome, Suspect};
use super::{network, standing};
use crate::history::runs::{has_result, head, is_green, precedes};
use crate::history::{Archive, TwinsUsed};
use crate::model::{Conclusion, Event, FlakeProof, Origin, Problem, Provenance, Run, RunInfo, counted};
use crate::redact;

/// How many runs of the base are tried for one in which the job ran.
const BASE_RUNS_TRIED: usize = 3;

pub struct Case<'a> {
    pub problem: &'a mut Problem,
    pub suspect: Suspect<'a>,
    pub origin: Origin,
    found: Provenance,
    /// What re-runs show, where that does not settle the origin.
    rerun_note: Option<String>,
    /// The run of the base that fails too.
    red_base: Option<RunInfo>,
}

impl<'a> Case<'a> {
    pub fn open(problem: &'a mut Problem, run: &'a Run, twins: &TwinsUsed<'a>) -> Option<Self> {
        let suspect = Suspect::find(problem, run, twins).filter(|_| !problem.lead().basis.is_knock_on())?;
        let (found, rerun_note, red_base) = Default::default();
        Some(Self { problem, suspect, origin: Origin::Unknown, found, rerun_note, red_base })
    }

    pub fn may_be_outage(&self) -> bool {
        let problem = self.suspect.problem();
        problem.is_stated && problem.is_network && self.found.days_standing.is_none()
    }

    pub fn is_unexcused_test(&self) -> bool {
        let problem = self.suspect.problem();
        problem.is_failed_test() && problem.is_stated && !matches!(self.origin, Origin::Base | Origin::Flaky)
    }

    pub fn is_lasting(&self) -> bool {
        self.suspect.problem().is_stated && !self.suspect.problem().is_transient && self.origin != Origin::Flaky
    }

    pub fn check_attempts(&mut self, archive: &Archive) {
        if let Some(job) = flaky::came_back(archive, &self.suspect) {
            self.found.came_back = true;
            self.found.details.push("It came back on a re-run: an earlier attempt failed the same way.".to_owned());
            self.found.proof_url = job.url;
        }
    }

    pub fn check_base(&mut self, archive: &Archive, earlier: Option<&EarlierRuns>) {
        let Some(EarlierRuns { base, .. }) = earlier else {
            self.found.summary = "The runs of the base branch could not be read.".to_owned();
            return;
        };
        let branch = &base.branch;
        let Some((run, outcome)) = self.outcome_on_base(archive, base) else {
            self.found.summary = format!("No earlier run on {branch} ran this job, so there is nothing to compare.");
            return;
        };
        let at = format!("{branch} at {}", run.short_sha());
        let has_other_values = matches!(outcome, Outcome::Same(_)) && !self.has_values_of_base(archive, base, run);
        self.red_base = (matches!(outcome, Outcome::Same(_)) && !has_other_values).then(|| run.clone());
        let (origin, summary, job) = match outcome {
            Outcome::Same(job) if has_other_values => {
                (Origin::New, format!("It fails on {at} too, but with other values in its message."), job)
            }
            Outcome::Same(job) => (Origin::Base, format!("It also fails on {at}, for the same cause."), job),
            Outcome::InFewerJobs(job) => (Origin::New, format!("It fails on {at} too, but in fewer jobs."), job),
            Outcome::Passed(job) => (Origin::New, format!("The job passed on {at}."), job),
            Outcome::OtherCause(job) | Outcome::Hidden(job) => {
                (Origin::New, format!("The job fails on {at} too, but not for this cause."), job)
            }
            Outcome::Unproven(job) => (
                Origin::Unknown,
                format!("The job fails on {at} too, but nothing shows that the cause is the same."),
                job,
            ),
            Outcome::NotRun | Outcome::Unread => {
                return self.found.summary = format!("The run on {at} could not be read.");
            }
        };
        (self.origin, self.found.summary) = (origin, summary);
        self.found.proof_url = job.url.or_else(|| run.url.clone());
    }

    /// `red` is the run of the base that has the problem. A pull request is merged with the base's later commits too.
    fn has_values_of_base(&self, archive: &Archive, base: &BranchRuns, red: &RunInfo) -> bool {
        let before = base.runs.iter().filter(|run| precedes(run, red) && has_result(run));
        let runs = [red].into_iter().chain(before.take_while(|run| !is_green(run))).take(BASE_RUNS_TRIED);
        let is_merged = self.suspect.run.event == Event::PullRequest;
        let latest = base.runs.iter().find(|run| has_result(run)).filter(|run| is_merged && precedes(red, run));
        !self.suspect.problem().has_telling_values()
            || self.suspect.has_values_of(archive, runs)
            || self.suspect.has_values_of(archive, latest.into_iter())
    }

    fn outcome_on_base<'r>(&self, archive: &Archive, base: &'r BranchRuns) -> Option<(&'r RunInfo, Outcome)> {
        let at_merge_base = self.latest_outcome(archive, &base.runs[base.merge_base..]);
        // A pull request's run tests its merge with the base as it then stood, so it has the base's later faults too.
        let has_later_commits = base.merge_base > 0 && self.suspect.run.event == Event::PullRequest;
        if !has_later_commits || matches!(at_merge_base, Some((_, Outcome::Same(_)))) {
            return at_merge_base;
        }
        match self.latest_outcome(archive, &base.runs[..base.merge_base]) {
            later @ Some((_, Outcome::Same(_) | Outcome::Unproven(_))) => later,
            later => at_merge_base.or(later),
        }
    }

    /// What the latest run in which the job ran shows.
    fn latest_outcome<'r>(&self, archive: &Archive, runs: &'r [RunInfo]) -> Option<(&'r RunInfo, Outcome)> {
        // A job that runs out of time can leave its run cancelled.
        let may_time_out = self.suspect.members.iter().any(|(job, _)| job.conclusion == Conclusion::Cancelled);
        let counts = |run: &&RunInfo| has_result(run) || (may_time_out && run.conclusion == Conclusion::Cancelled);
        let mut hidden = None;
        for run in runs.iter().filter(counts).take(BASE_RUNS_TRIED) {
            match self.suspect.look(archive, run) {
                Outcome::NotRun => {}
                outcome @ Outcome::Hidden(_) => hidden = hidden.or(Some((run, outcome))),
                outcome => return Some((run, outcome)),
            }
        }
        hidden
    }

    /// Asks whether a fault that reads as transient has stood for days, on the base or on the run's own branch.
    pub fn check_duration(&mut self, archive: &Archive, earlier: Option<&EarlierRuns>, recent: &[RunInfo]) {
        let (suspect, run) = (&self.suspect, self.suspect.run);
        if !suspect.problem().is_transient && !self.may_be_outage() {
            return;
        }
        let base = earlier.filter(|_| self.origin == Origin::Base).map(|earlier| &earlier.base);
        let own = recent.iter().filter(|other| other.workflow_id == run.workflow_id && head(other) == head(run));
        let on_base = base.and_then(|base| network::days_standing(archive, suspect, base.runs.iter()));
        self.found.days_standing = on_base.or_else(|| network::days_standing(archive, suspect, own));
        let sentence = |days| format!("It has failed run after run for {days} days or more, so it is no flake.");
        self.found.details.extend(self.found.days_standing.map(sentence));
    }

    pub fn check_reruns(&mut self, archive: &Archive, commits: &RerunCommits, effort: Effort) {
        if !self.suspect.problem().is_stated {
            return;
        }
        let tally = commits.tally(archive, &self.suspect, effort);
        self.found.record = Some(tally.record).filter(|record| record.reruns > 0);
        self.rerun_note = tally.objection.filter(|_| self.origin != Origin::Flaky).map(str::to_owned);
        if !tally.is_flaky() {
            return;
        }
        let sentence = format!(
            "It has failed and then passed on one commit: passed on {} of {}.",
            tally.record.passed,
            counted(tally.record.reruns as usize, "re-run")
        );
        // A problem that stands is no longer a flake, whatever it once was.
        if (self.origin == Origin::Base || self.found.days_standing.is_some()) && !tally.recovered_here {
            return self.rerun_note = Some(sentence);
        }
        if commits.is_proposed && self.is_test_changed(archive) {
            let note = "It has passed on a re-run before, but this pull request changes the test's file.";
            return self.rerun_note = Some(note.to_owned());
        }
        (self.origin, self.found.flake) = (Origin::Flaky, Some(FlakeProof::Rerun));
        (self.found.summary, self.found.proof_url) = (sentence, tally.proof.and_then(|job| job.url));
    }

    fn is_test_changed(&self, archive: &Archive) -> bool {
        self.suspect.problem().is_failed_test()
            && archive.source.changed_files(self.suspect.run).is_some_and(|files| may_change_test(&files, self.problem))
    }

    pub fn check_outage(&mut self, archive: &Archive, around: &[RunInfo]) {
        let Some(jobs) = network::outage(archive, &self.suspect, around) else { return };
        self.found.outage_runs = Some(jobs.len());
        let sentence =
            format!("An outage: {} of other branches had this fault within an hour.", counted(jobs.len(), "run"));
        if matches!(self.origin, Origin::Base | Origin::Flaky) {
            return self.found.details.push(sentence);
        }
        // That the base passed before the outage does not make the fault this change's.
        (self.origin, self.found.summary, self.found.proof_url) = (Origin::Unknown, sentence, jobs[0].url.clone());
    }

    pub fn note_intermittence(&mut self, found: Intermittence, branch: &str) {
        let rate = format!("in {} of {}", found.failures, counted(found.runs, "run"));
        self.found.summary = match found.proof {
            FlakeProof::InJob => format!("On {branch} it has failed and then passed within one job. It failed {rate}."),
            _ => format!("It fails now and then on {branch}, and passes on the next commit: it failed {rate}."),
        };
        (self.origin, self.found.flake, self.found.proof_url) = (Origin::Flaky, Some(found.proof), found.url);
    }

    pub fn find_start(&mut self, archive: &Archive, earlier: &EarlierRuns, closely: bool) {
        let (red, branch) = match (&earlier.own, &self.red_base) {
            _ if self.found.outage_runs.is_some() => return,
            (Some(own), _) if own.branch == earlier.base.branch || self.origin != Origin::Base => {
                (self.suspect.run, own)
            }
            (_, Some(red)) => (red, &earlier.base),
            _ => return,
        };
        standing::trace(archive, &self.suspect, (red, branch), closely, &mut self.found);
    }

    pub fn check_branches(&mut self, archive: &Archive, tips: &[RunInfo]) {
        let with_it = tips.iter().filter(|run| self.suspect.look(archive, run).has_problem());
        let branches = with_it.filter_map(|run| run.head_branch.as_deref());
        self.found.branches = branches.map(|branch| redact::secrets(branch).into_owned()).collect();
        if !self.found.branches.is_empty() {
            self.found.details.push(format!("It also fails on {}.", self.found.branches.join(", ")));
        }
    }

    /// A problem that spans runs takes the origin that excuses it least.
    pub fn close(mut self, cut_short: bool) {
        self.found.details.extend(self.rerun_note);
        if cut_short {
            let note = "The search stopped at its budget of requests; asking again goes further.";
            self.found.details.push(note.to_owned());
        }
        let excuse = |origin, found: &Provenance| {
            let strength = [Origin::New, Origin::Unknown, Origin::Base].iter().take_while(|&&it| it != origin).count();
            let age = found.first_red.as_ref().map_or(jiff::Timestamp::MAX, |red| red.time);
            (strength, found.flake == Some(FlakeProof::Rerun), age)
        };
        let other = self.problem.history.take();
        let came_back = self.found.came_back || other.as_ref().is_some_and(|other| other.came_back);
        let days_standing = self.found.days_standing.max(other.as_ref().and_then(|other| other.days_standing));
        let kept = other.filter(|other| excuse(self.problem.origin, other) <= excuse(self.origin, &self.found));
        if kept.is_none() {
            self.problem.origin = self.origin;
        }
        self.problem.history = Some(Provenance { came_back, days_standing, ..kept.unwrap_or(self.found) });
    }
}
