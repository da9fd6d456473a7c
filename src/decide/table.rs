//! The one table that rules on a problem.

use std::collections::HashSet;

use super::cancellation::Cancellations;
use super::origin;
use crate::judge::JudgedRun;
use crate::model::*;

const OUTAGE: &str = "This is an outage: unrelated runs had the same fault within the hour. Retry once it is over.";
/// After this many re-runs with one result, the record counts for more than a pattern or a category.
const RERUNS_OF_A_RECORD: usize = 2;

/// All that a ruling depends on.
struct Facts<'a> {
    finding: &'a Finding,
    origin: Origin,
    involvement: Involvement,
    /// An earlier attempt of this run had the same problem.
    came_back: bool,
    /// So had the pull request's previous run, to its end.
    failed_last_push: bool,
    /// An earlier attempt's failure could not be read.
    may_have_come_back: bool,
    /// It has passed on a re-run often enough to be taken for a flake.
    has_flaked: bool,
    /// Re-runs have failed more often than they have helped, and how often they have failed.
    is_record_poor: bool,
    failed_reruns: usize,
    /// It is flaky, but no re-run of its job has shown that a retry helps.
    is_untried_flake: bool,
    /// Unrelated runs had the same network fault within the hour.
    is_outage: bool,
    has_stood_for_days: bool,
    is_fixed_on_base: bool,
    /// It follows one self-hosted machine, whose peers pass.
    follows_machine: bool,
    /// It is put down to a version that moved, and the earlier one can be asked for.
    can_be_pinned: bool,
    /// The job was cancelled after one of its steps had failed, and there is no log to say why.
    hides_failed_step: bool,
    /// The job was cancelled, but not at about the time that another failed.
    was_cancelled_apart: bool,
    /// What else went wrong in its run. Local inputs count as one run.
    run_has_more_than_gates: bool,
    run_has_cause: bool,
    run_has_lasting_cause: bool,
}

impl Facts<'_> {
    fn is_known_flake(&self) -> bool {
        self.has_flaked && !self.is_record_poor
    }

    /// A job's own address or a wrong setting fails in every run, and what the base has may have spread from there.
    fn is_proven_outage(&self) -> bool {
        let may_clear = matches!(self.finding.nature, Nature::Open | Nature::Doubtful(Doubt::MayBeNetwork));
        self.is_outage && (self.finding.is_transient() || may_clear && self.origin != Origin::Base)
    }

    /// Something speaks for a retry. The rules that come before those which grant it say what may speak against.
    fn suggests_retry(&self) -> bool {
        self.is_known_flake() || self.is_proven_outage() || self.finding.is_transient()
    }

    fn is(&self, completeness: Completeness) -> bool {
        self.finding.failure.completeness == completeness
    }
}

struct Rule {
    when: fn(&Facts) -> bool,
    action: Action,
    why: &'static str,
    /// In place of the pattern's advice, unless it is empty.
    advice: &'static str,
}

const fn rule(when: fn(&Facts) -> bool, action: Action, why: &'static str, advice: &'static str) -> Rule {
    Rule { when, action, why, advice }
}

/// The first rule that applies decides.
const RULES: &[Rule] = &[
    rule(
        |it| it.finding.failure.is_check && it.finding.nature != Nature::Lasting,
        Action::Investigate,
        "another app's check failed, and its log is not on GitHub",
        "Another app made this check, so re-running a workflow may not change it. Open the check's page.",
    ),
    rule(
        |it| it.finding.failure.is_check,
        Action::Fix,
        "another app's check names the fault",
        "Open the check's page for the details.",
    ),
    rule(
        |it| it.finding.basis == Basis::Gate && it.run_has_more_than_gates,
        Action::Ignore,
        "the job only checks other jobs, and one of those failed",
        "It only reports on other jobs, and turns green when they do.",
    ),
    rule(
        |it| it.finding.basis == Basis::Gate,
        Action::Investigate,
        "the job only checks other jobs, and none of those is in the input",
        "It only reports on other jobs, and the one that failed is not in this input. \
         Give the whole run: its URL or its archive.",
    ),
    rule(
        |it| it.finding.basis == Basis::Aftermath,
        Action::Ignore,
        "the step lacks what an earlier failed step was to make",
        "This most likely follows from the job's earlier failure.",
    ),
    rule(
        |it| it.hides_failed_step,
        Action::Investigate,
        "a step failed before the job was cancelled, and the log was not read",
        "One of its steps had failed before it was cancelled, and without the log nothing says why. \
         Open the job's page.",
    ),
    rule(
        |it| it.was_cancelled_apart && it.finding.pattern.is_none(),
        Action::Investigate,
        "the job was cancelled, but not when another job failed",
        "It was not cancelled when another job failed, so it may have reached its time limit. \
         The job's page gives the reason.",
    ),
    rule(
        |it| it.finding.basis == Basis::Cancellation && it.finding.pattern.is_none() && it.run_has_cause,
        Action::Ignore,
        "the job was cancelled, and another job failed",
        "Most likely stopped because another job failed. Deal with that one first.",
    ),
    rule(
        |it| it.finding.basis == Basis::Cancellation && it.finding.nature == Nature::Harmless,
        Action::Ignore,
        "the job was cancelled",
        "",
    ),
    // Were the other cause a flake, ignoring the artifact would promise a green retry on a guess.
    rule(
        |it| it.finding.follows_job && it.run_has_lasting_cause,
        Action::Ignore,
        "an artifact is missing, and another job failed",
        "The job that makes this artifact has most likely failed. Deal with that first.",
    ),
    rule(
        |it| {
            it.finding.basis == Basis::Symptom
                && (it.finding.is_transient() || it.finding.category.usual_action() >= Action::Retry)
        },
        Action::Investigate,
        "the log states no cause, and only a stated cause earns a retry",
        "The cause is unknown, so nothing shows that a retry would help. Read the job's log.",
    ),
    rule(
        |it| it.has_stood_for_days && it.finding.nature != Nature::Lasting,
        Action::Investigate,
        "it has failed run after run for days",
        "This reads like a brief fault, but it has lasted for days, so a retry is unlikely to help. \
         Check whether the address, the version or the service still exists.",
    ),
    rule(
        |it| it.came_back && it.is_outage,
        Action::Investigate,
        "it is an outage that outlasted a retry",
        "Unrelated runs have this fault too, and it came back after a retry. Wait until the service is up again.",
    ),
    rule(
        |it| it.came_back && it.finding.is_transient(),
        Action::Investigate,
        "it came back after a retry",
        "This looks transient, but it came back after a retry. \
         Check whether the service or machine is down before trying again.",
    ),
    rule(
        |it| it.came_back && (it.has_flaked || it.is_untried_flake),
        Action::Investigate,
        "it is a known flake, but came back after a retry",
        "This has passed on a re-run before, but here it came back after one. \
         It may be broken now, so look into it before trying again.",
    ),
    rule(
        |it| it.failed_last_push && (it.has_flaked || it.is_untried_flake),
        Action::Investigate,
        "it is a known flake, but failed the pull request's previous run too",
        "This has flaked before, but it also failed this pull request's previous run. \
         The change may have broken it, so look into it before trying again.",
    ),
    rule(
        |it| it.suggests_retry() && it.may_have_come_back,
        Action::Investigate,
        "the job failed the time before too, and that could not be read",
        "This may be transient, but it may also be what failed the job before. Open the earlier failure first.",
    ),
    rule(
        |it| it.suggests_retry() && it.finding.failure.completeness.unlisted() > 0,
        Action::Investigate,
        "the job has more problems than are listed",
        "This may pass on a retry, but the job has more failures than could be read. Check those first.",
    ),
    rule(
        |it| it.suggests_retry() && it.is(Completeness::AnnotationsOnly),
        Action::Investigate,
        "only annotations were read, and a step can outlive the fault that one names",
        "This may be transient, but the log was not read. Check it for another fault before trying again.",
    ),
    rule(
        |it| it.suggests_retry() && it.is(Completeness::Cut),
        Action::Investigate,
        "the log stops inside a step",
        "This may be transient, but the log is cut off, so something else may have failed the job. Read its end first.",
    ),
    rule(
        |it| it.suggests_retry() && it.is(Completeness::Overflowed),
        Action::Investigate,
        "the step has more alarming lines than are kept",
        "This may be transient, but the step printed more errors than ci-triage keeps, so it may hide another fault.",
    ),
    rule(
        |it| it.suggests_retry() && it.involvement == Involvement::NamesHost,
        Action::Investigate,
        "the pull request adds the host that could not be reached",
        "This pull request adds that address, so check that it is right before trying again.",
    ),
    rule(
        |it| it.finding.is_transient() && it.involvement == Involvement::Unread && it.finding.host.is_some(),
        Action::Investigate,
        "the pull request's files could not be read, and it may have added this host",
        "This looks transient. If the pull request does not add that address, retry.",
    ),
    rule(
        |it| it.finding.is_transient() && it.is_record_poor && it.failed_reruns >= RERUNS_OF_A_RECORD && !it.is_outage,
        Action::Investigate,
        "re-runs of it have failed more often than not",
        "This reads like a brief fault, but in this repository it has come back on most re-runs. Look for a lasting cause.",
    ),
    rule(
        |it| it.is_known_flake(),
        Action::Retry,
        "it has failed and then passed on one commit",
        "This has both failed and passed on one commit, so a retry may well pass. \
         It will keep costing runs until it is fixed.",
    ),
    rule(
        |it| it.is_untried_flake,
        Action::Investigate,
        "it fails now and then on the base branch, but no re-run shows that a retry helps",
        "This test also fails now and then without this change. Re-run the job by hand: \
         if the test fails again, look for a bug.",
    ),
    rule(|it| it.is_proven_outage(), Action::Retry, "unrelated runs had the same fault within the hour", OUTAGE),
    rule(
        |it| it.finding.is_transient() && it.finding.confidence == Confidence::Low,
        Action::Investigate,
        "the line reads as transient, but is only a guess at the cause",
        "",
    ),
    rule(|it| it.finding.is_transient(), Action::Retry, "its pattern says so", ""),
    rule(|it| it.finding.nature == Nature::Harmless, Action::Ignore, "its pattern says so", ""),
    rule(
        |it| it.is_fixed_on_base,
        Action::Fix,
        "the base branch had it, and has been fixed since",
        "Update this branch from its base. A re-run would build the same old merge.",
    ),
    rule(
        |it| it.follows_machine && it.origin != Origin::Base,
        Action::Investigate,
        "it follows one machine, and others pass the same job",
        "Check that machine, or take it out of service and run the job again.",
    ),
    rule(
        |it| it.origin == Origin::Drift && it.can_be_pinned && it.finding.nature == Nature::Lasting,
        Action::Fix,
        "a version moved, and a retry does not move it back",
        "Pin the earlier version, or adapt the project to the new one. A retry would get the new one again.",
    ),
    rule(|it| it.finding.nature == Nature::Lasting, Action::Fix, "a retry does not clear a fault of its kind", ""),
    rule(
        |it| it.finding.nature == Nature::Open,
        Action::Investigate,
        "a retry may or may not clear a fault of its kind",
        "",
    ),
];

const OTHERWISE: Rule = rule(|_| true, Action::Investigate, "the evidence can be read in more than one way", "");

/// Rules on each problem. Where its jobs differ, the most pressing one decides and is shown.
pub fn rule_on(problems: &mut [Problem], runs: &[JudgedRun]) {
    for problem in problems.iter_mut() {
        origin::sort_priors(problem);
        let settled = problem.prior().map(|prior| origin::settle(problem, prior));
        (problem.ruling.origin, problem.ruling.grounds) = settled.unwrap_or_else(|| origin::settle_alone(problem));
    }
    let pages: HashSet<&str> =
        runs.iter().filter(|run| run.is_page).flat_map(|run| &run.jobs).filter_map(|job| job.file.as_deref()).collect();
    let more_than_gates = runs_with(problems, |_, finding| finding.basis != Basis::Gate);
    let causes = runs_with(problems, |_, finding| !finding.basis.is_knock_on());
    let lasting = runs_with(problems, |problem, it| {
        !(it.basis.is_knock_on() || it.is_transient() || it.follows_job || problem.ruling.origin == Origin::Flaky)
    });
    let cancellations = Cancellations::of(problems, runs);
    for problem in problems {
        let (Ruling { origin, grounds, .. }, priors) = (problem.ruling.clone(), &problem.priors);
        let reruns = problem.prior().and_then(|prior| prior.reruns.as_ref());
        let Record { reruns: tried, passed } = reruns.map(|it| it.record).unwrap_or_default();
        let of_job = |finding: &Finding| {
            let is_flaky = origin == Origin::Flaky && finding.basis == Basis::Cause;
            let tends_to_flake = matches!(finding.category, Category::Test | Category::Timeout | Category::Resource);
            let has_record = reruns.is_some_and(|it| it.recoveries >= RERUNS_OF_A_RECORD);
            let run = &finding.failure.run_id;
            let facts = Facts {
                finding,
                origin,
                involvement: problem.involvement,
                came_back: priors.iter().any(|it| matches!(it.recurrence, Recurrence::CameBack(_))),
                failed_last_push: priors.iter().any(|it| matches!(it.recurrence, Recurrence::AtLastPush)),
                may_have_come_back: priors.iter().any(|it| matches!(it.recurrence, Recurrence::Unread)),
                has_flaked: is_flaky && grounds == Grounds::Reruns && (tends_to_flake || has_record),
                is_record_poor: passed * 2 < tried,
                failed_reruns: (tried - passed) as usize,
                is_untried_flake: is_flaky && grounds != Grounds::Reruns,
                is_outage: problem.prior().is_some_and(|prior| !prior.outage.is_empty()),
                has_stood_for_days: !is_flaky && priors.iter().any(|prior| prior.days_standing.is_some()),
                is_fixed_on_base: problem.fixed_on_base().is_some(),
                follows_machine: problem.machine().is_some(),
                can_be_pinned: problem.changes().and_then(Changes::suspect).is_some_and(|it| it.pin.is_some()),
                hides_failed_step: cancellations.hides_failed_step(finding),
                was_cancelled_apart: cancellations.is_apart_from_failures(finding),
                run_has_more_than_gates: more_than_gates.contains(run),
                run_has_cause: causes.contains(run),
                run_has_lasting_cause: lasting.contains(run),
            };
            let ruling = ruling(&facts, problem);
            let is_from_page = finding.failure.file.as_deref().is_some_and(|file| pages.contains(file));
            if is_from_page { for_page(ruling, finding) } else { ruling }
        };
        let each = problem.findings.iter().map(of_job).enumerate();
        if let Some((lead, ruling)) = each.min_by_key(|(_, ruling)| (ruling.action, ruling.standing)) {
            problem.findings[..=lead].rotate_right(1);
            problem.ruling = ruling;
        }
    }
}

fn ruling(facts: &Facts, problem: &Problem) -> Ruling {
    let finding = facts.finding;
    let Rule { action, why, advice, .. } = *RULES.iter().find(|rule| (rule.when)(facts)).unwrap_or(&OTHERWISE);
    // An action that rests on other runs or jobs is less sure than one that the log states.
    let is_inferred = action >= Action::Retry && !advice.is_empty() && !finding.basis.is_knock_on();
    let is_stated_outage = finding.is_transient() && !facts.is_known_flake();
    let announced = problem.announcement.iter().map(|Announcement { title, day }| {
        let run = day.map_or("this run".to_owned(), |day| format!("the last green run ({})", day.strftime("%Y-%m-%d")));
        format!("A warning in {run} announced this: \"{title}\".")
    });
    let next_step = if advice.is_empty() { finding.advice.clone() } else { advice.to_owned() };
    Ruling {
        action,
        standing: standing(facts, action, problem),
        confidence: if is_inferred && !is_stated_outage {
            finding.confidence.min(Confidence::Medium)
        } else {
            finding.confidence
        },
        advice: [next_step].into_iter().chain(announced).collect::<Vec<_>>().join(" ").trim().to_owned(),
        why: finding.nature.doubt().filter(|_| advice.is_empty()).and_then(Doubt::grounds).unwrap_or(why),
        ..problem.ruling
    }
}

/// Only another run can show that a problem is not the author's, and only if its cause was named and its job read whole.
fn standing(facts: &Facts, action: Action, problem: &Problem) -> Standing {
    // A suspect leaves it open whose the problem is, unless the change may be what moved it.
    let has_outside_suspect = problem.changes().is_some_and(|it| it.clue.is_some() && it.edit != Edit::Versions);
    let is_yours = facts.origin == Origin::New && !has_outside_suspect || problem.changed.is_some();
    let is_proven = facts.finding.basis == Basis::Cause && facts.is(Completeness::Whole);
    match (action, facts.origin) {
        (Action::Ignore, _) => Standing::KnockOn,
        (_, Origin::Base) if is_proven => Standing::Base,
        (_, Origin::Drift) if is_proven => Standing::Drift,
        (Action::Retry, Origin::Flaky) if is_proven => Standing::Flaky,
        (Action::Retry, _) => Standing::Retry,
        (Action::Investigate, _) => Standing::Investigate,
        (Action::Fix, _) if is_yours => Standing::Yours,
        (Action::Fix, _) => Standing::Fix,
    }
}

/// An error annotation stays on the page even when its step went on to succeed.
fn for_page(mut ruling: Ruling, finding: &Finding) -> Ruling {
    if finding.basis == Basis::Symptom {
        ruling.advice = "The page does not state the cause, so nothing shows that a retry would help. \
                       Give the run's URL or its logs."
            .to_owned();
    } else if ruling.action == Action::Retry {
        ruling.advice += " A page shows annotations, not conclusions: the step may have recovered by itself, \
                        so check that these jobs are red.";
        ruling.confidence = ruling.confidence.min(Confidence::Medium);
    }
    ruling
}

/// The runs, by id, that have a finding of some kind.
fn runs_with(problems: &[Problem], is_wanted: impl Fn(&Problem, &Finding) -> bool) -> HashSet<Option<u64>> {
    let all = problems.iter().flat_map(|problem| problem.findings.iter().map(move |finding| (problem, finding)));
    all.filter(|(problem, finding)| is_wanted(problem, finding)).map(|(_, finding)| finding.failure.run_id).collect()
}
