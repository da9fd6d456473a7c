//! Makes one list of a job's problems, from its failed steps, its annotations and its JUnit reports.

use std::collections::{HashMap, HashSet};

use super::collect::{self, Passage, repeats};
use super::diagnose::{self, excerpt, place};
use super::identity::likeness;
use super::rank::Signal;
use super::steps::{self, FailedStep, RankedStep, ending, find};
use super::{Context, annotations, junit, stall};
use crate::log::{Dialect, Evidence, Mark, StepKind};
use crate::model::{Basis, Category, Completeness, Conclusion, Confidence, Finding, Job, ProblemKind};
use crate::patterns::Meaning;

/// How many failed steps are read. Any more count as problems that are not listed.
const MOST_STEPS: usize = 12;
/// How many problems of a step keep their whole report, for the view of one cause in full.
const SHOWN_IN_FULL: usize = 20;

/// A failed step, and what it comes to.
struct ListedStep<'a> {
    step: RankedStep<'a>,
    /// How it ended, where that says more than any line.
    ending: Option<Finding>,
    findings: Vec<Finding>,
}

/// First the one to start with.
pub fn problems(job: &Job, context: Context) -> Vec<Finding> {
    let failed =
        job.evidence.iter().flat_map(|log| find::failed_steps(job, log, context.catalogue)).collect::<Vec<_>>();
    let list = |(log, &step)| ListedStep::of(RankedStep::of(job, log, step, context), context);
    let mut steps: Vec<ListedStep> = job.evidence.iter().cycle().zip(&failed).take(MOST_STEPS).map(list).collect();
    put_lead_first(&mut steps);
    let mut unlisted = steps.iter().map(|it| it.step.listing.unlisted).sum::<u64>();
    let unread =
        job.evidence.as_ref().map_or(0, |_| failed.len() - steps.len() + find::unmatched_results(job, &failed));

    let mut steps = steps.into_iter();
    let mut findings = match steps.next() {
        Some(mut lead) => {
            lead.take_outside_word(job, context);
            let start = lead.step.failed.lines().first().map(|line| line.number);
            lead.into_findings().into_iter().chain(steps.flat_map(|other| other.beside_lead(start))).collect()
        }
        None => without_steps(job, context).into_iter().collect(),
    };
    annotations::complete(&mut findings, job, context);
    if let Some(report) = job.evidence.as_ref().and_then(|log| log.report.as_ref()).filter(|_| !findings.is_empty()) {
        unlisted =
            unlisted.saturating_sub(junit::merge(&mut findings, report, job, context.catalogue)).max(report.unkept);
    }
    let completeness = completeness(job, &failed, &findings, unlisted + unread as u64);
    findings.iter_mut().for_each(|finding| finding.failure.completeness = completeness);
    findings
}

/// That is the first to fail, as later ones tend to follow from it. But the first may have been allowed to fail, so a
/// flake there must not come before a fault in the code further on.
fn put_lead_first(steps: &mut [ListedStep]) {
    let stands = |it: &ListedStep| {
        it.step.trailer().is_some()
            && it.first().is_some_and(|it| !it.is_transient() && it.confidence != Confidence::Low)
    };
    let is_known = |finding: &Finding| finding.pattern.is_some() || finding.kind != ProblemKind::Other;
    if !steps.first().is_some_and(stands)
        && let Some(later) = (1..steps.len()).find(|&index| steps[index].first().is_some_and(is_fault_in_code))
        && steps[later].first().is_some_and(is_known)
    {
        steps[..=later].rotate_right(1);
    }
}

fn is_fault_in_code(finding: &Finding) -> bool {
    finding.confidence != Confidence::Low
        && finding.basis == Basis::Cause
        && matches!(finding.category, Category::Test | Category::Build | Category::Lint)
}

impl<'a> ListedStep<'a> {
    fn of(step: RankedStep<'a>, context: Context) -> Self {
        let ending = ending::of(&step, context.siblings).map(|ending| place::of_ending(&step, ending));
        let passages = collect::passages(&step, ending.is_none());
        let diagnosed = |(index, passage)| diagnose::passage(&step, passage, index == 0 && ending.is_none());
        let mut findings: Vec<Finding> = passages.iter().enumerate().map(diagnosed).collect();
        let is_guess =
            matches!(passages.first(), Some(Passage::Lines(lines)) if lines.test.is_none()) && ending.is_none();
        let is_listed = |passage: &Passage| !matches!(passage, Passage::Lines(lines) if lines.test.is_none());
        if is_guess && passages.iter().any(is_listed) && !adds_to(&findings[0], &findings[1..]) {
            let summary = findings.remove(0);
            findings[0].passage.extend(summary.passage);
        }
        join_outages(&mut findings);
        join_missing_imports(&mut findings);
        findings.iter_mut().skip(SHOWN_IN_FULL).for_each(|finding| finding.failure.context = Vec::new());
        Self { step, ending, findings }
    }

    fn first(&self) -> Option<&Finding> {
        self.ending.as_ref().or(self.findings.first())
    }

    /// Only an annotation or the job's conclusion knows why it was stopped from outside.
    fn take_outside_word(&mut self, job: &Job, context: Context) {
        let Some(first) = self.first() else { return };
        let annotated = annotations::finding(job, context);
        if let Some(annotated) = annotated.filter(|it| annotations::outranks(it, first, self.step.trailer().is_some()))
        {
            let has_own_place = self.ending.is_none() && first.kind != ProblemKind::Other;
            let logged = first.clone();
            if self.ending.is_none() && !has_own_place {
                self.findings.remove(0);
            }
            self.ending = Some(annotations::in_place_of(logged, annotated));
        }
        if let Some(first) = self.ending.as_mut().or(self.findings.first_mut()) {
            *first = concluded(job, std::mem::take(first));
        }
        // Two jobs that reach one time limit may have hung in different places.
        let is_runners = |it: &&mut Finding| {
            let index = it.failure.line.and_then(|line| self.step.ranking.index_of(line));
            index.is_some_and(|index| self.step.lines()[index].has(Signal::RunnerVerdict))
        };
        let ending = self.ending.as_mut().or(self.findings.iter_mut().find(is_runners));
        if let Some(ending) = ending.filter(|it| it.category == Category::Timeout) {
            let last = self.step.lines().iter().rfind(|line| matches!(line.line.mark, Mark::Output | Mark::Command));
            let last = last.map(|line| format!("Last output: {}", line.message));
            let opening = format!("{}.", ending.failure.message.trim_end_matches('.'));
            ending.failure.message =
                last.map_or(ending.failure.message.clone(), |it| likeness::message(&opening, [&*it]).into());
        }
    }

    fn into_findings(self) -> Vec<Finding> {
        let Self { step, ending, mut findings } = self;
        match ending {
            Some(ending) if ending.basis.is_knock_on() => return vec![ending],
            Some(ending) if findings.is_empty() || adds_to(&ending, &findings) => findings.insert(0, ending),
            _ => {}
        }
        if findings.first().is_some_and(|first| first.basis.is_knock_on()) {
            findings.truncate(1);
        }
        stall::note(&step, &mut findings);
        if let Some(first) = findings.first_mut() {
            first.failure.closing = excerpt::closing(&step.ranking);
            first.failure.notable = excerpt::notable(&step.ranking);
        }
        findings
    }

    /// The problems of another step than the lead, which begins at line `lead_start`. One that only misses what the lead
    /// was to make is its aftermath, and one that cleans up is no problem.
    fn beside_lead(self, lead_start: Option<u64>) -> Vec<Finding> {
        let (failed, Some(first)) = (self.step.failed, self.first()) else { return Vec::new() };
        let is_in_code = is_fault_in_code(first) || !self.step.listing.failures.is_empty();
        let is_later = failed.lines().first().map(|line| line.number) > lead_start;
        let misses_output = self.step.catalogue.phrases().says(&first.failure.message, Meaning::MissingOutput);
        let cleans_up = is_later && !is_in_code && failed.is_clean_up(self.step.evidence);
        if first.basis.is_knock_on() || !(failed.is_certain() || is_in_code) || cleans_up {
            Vec::new()
        } else if is_later && !is_in_code && misses_output {
            vec![Finding { basis: Basis::Aftermath, ..first.clone() }]
        } else {
            self.into_findings()
        }
    }
}

/// Whether a line that is in no report is a problem besides those that are. It is often their summary.
fn adds_to(line: &Finding, listed: &[Finding]) -> bool {
    let has = |kind| listed.iter().any(|finding| finding.kind == kind);
    let is_repeated = listed.iter().any(|finding| repeats(&line.failure.message, &finding.failure.message));
    let is_stated = line.basis == Basis::Cause && !is_repeated;
    match line.category {
        Category::Test => is_stated && !has(ProblemKind::Test),
        Category::Build | Category::Lint => is_stated && !has(ProblemKind::Diagnostic),
        Category::Script | Category::Unknown => is_stated && line.confidence > Confidence::Low,
        _ if line.is_transient() => !listed.iter().all(Finding::is_transient),
        _ => !is_repeated,
    }
}

/// A host that is down fails each request to it, and that is one problem.
fn join_outages(findings: &mut Vec<Finding>) {
    let mut seen = HashSet::new();
    let is_repeat = |it: &mut Finding| {
        it.is_transient() && it.test.is_none() && !seen.insert((it.pattern.clone(), it.host.clone()))
    };
    for repeat in findings.extract_if(.., is_repeat).collect::<Vec<_>>() {
        let first = findings.iter_mut().find(|it| (&it.pattern, &it.host) == (&repeat.pattern, &repeat.host));
        first.into_iter().for_each(|first| first.passage.extend(repeat.passage.clone()));
    }
}

/// An import that fails stops each file and each test that needs it, and that is one problem.
fn join_missing_imports(findings: &mut Vec<Finding>) {
    let key = |it: &Finding| {
        let is_of_file = it.test.as_ref().is_none_or(|test| test.is_file());
        let is_missing = it.category == Category::Dependency;
        let place = it.failure.location.clone().filter(|_| !is_missing);
        let says_so = ["import", "module"].iter().any(|word| it.signature.to_lowercase().contains(word));
        let is_shared = is_missing || it.kind == ProblemKind::Test && place.is_some();
        (is_of_file && is_shared || is_missing && says_so)
            .then(|| (likeness::form(&it.signature), it.folder.clone(), place))
    };
    let mut first = HashMap::new();
    for finding in std::mem::take(findings) {
        match key(&finding).map(|key| *first.entry(key).or_insert(findings.len())).and_then(|at| findings.get_mut(at)) {
            Some(known) => {
                known.passage.extend(finding.passage);
                known.failure.tests.extend(known.test.take().into_iter().chain(finding.test));
            }
            None => findings.push(finding),
        }
    }
}

/// What a job comes to if no step of a log failed.
fn without_steps(job: &Job, context: Context) -> Option<Finding> {
    let unexplained = || ending::unexplained(job.evidence.as_ref()).finding(steps::failure_of(job));
    let finding = annotations::finding(job, context).or_else(|| job.conclusion.is_red().then(unexplained))?;
    Some(concluded(job, finding))
}

/// Where the finding is vague, how GitHub says that the job ended.
fn concluded(job: &Job, finding: Finding) -> Finding {
    let is_vague = finding.basis != Basis::Cause && finding.pattern.is_none();
    let is_blank = is_vague && finding.category == Category::Unknown;
    let words_of_check = job.annotations.first().and_then(|note| note.message.lines().next()).filter(|_| job.is_check);
    match (job.conclusion, words_of_check) {
        (Conclusion::TimedOut, _) if is_vague => ending::timed_out(None).in_place_of(finding),
        (Conclusion::Cancelled, _) if is_blank => ending::cancelled().in_place_of(finding),
        (_, Some(words)) if is_blank => ending::stated_by_check(words).in_place_of(finding),
        _ if finding.category == Category::Cancelled => Finding { basis: Basis::Cancellation, ..finding },
        _ => finding,
    }
}

fn completeness(job: &Job, failed: &[FailedStep], findings: &[Finding], unlisted: u64) -> Completeness {
    // A lost runner sends no log, or half of one, and GitHub's own word for that is all there is.
    let is_runner_lost =
        findings.first().is_some_and(|first| first.category == Category::Runner && !job.annotations.is_empty());
    let has_run = !job.steps.is_empty() || findings.iter().any(Finding::is_network);
    match &job.evidence {
        _ if unlisted > 0 => Completeness::Unlisted(unlisted),
        None if job.log_unread || job.id.is_some() && has_run && !is_runner_lost => Completeness::AnnotationsOnly,
        Some(log) if stops_in_step(job, log, failed) && !is_runner_lost => Completeness::Cut,
        _ if failed.iter().any(|it| it.step.has_overflowed) => Completeness::Overflowed,
        _ => Completeness::Whole,
    }
}

/// Whether the log ends inside a step that failed or, with no conclusion to say otherwise, that may have.
fn stops_in_step(job: &Job, log: &Evidence, failed: &[FailedStep]) -> bool {
    let Some(last) = log.steps.last().filter(|last| !log.has_end && !last.is_marked()) else { return false };
    let has_failed = failed.iter().any(|it| std::ptr::eq(it.step, last));
    log.dialect == Dialect::Actions && has_failed && last.kind != StepKind::Opening
        || job.is_cut_short() && last.kind == StepKind::Script && !has_failed
}
