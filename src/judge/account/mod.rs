//! An excuse must account for the whole failure. Each alarming line of each failed step must belong to an excused
//! problem, or be in a log that it is compared with. What is left over is a problem of its own.

mod alarm;

use std::collections::{HashMap, HashSet};

use self::alarm::Owners;
use super::collect::{self, Lines, Passage};
use super::identity::{self, likeness};
use super::rank::Signal;
use super::steps::{FailedStep, RankedStep, find};
use super::{Context, JudgedJob, diagnose};
use crate::log::{Evidence, Line, Step};
use crate::model::{Basis, Category, Confidence, Failure, Finding, Job, Nature, TestId, counted};
use crate::patterns::Catalogue;

/// Lines that are left over within this many of each other are one problem.
const ONE_PASSAGE: u64 = 4;
/// The last of them takes all the remaining lines.
const MOST_PER_STEP: usize = 3;
/// The share of a run's tests that another must run to be like it. A change may delete a few.
pub(super) const LEAST_SHARE_OF_TESTS: f64 = 0.9;

/// The logs that a job's is compared with.
pub struct Comparison<'a> {
    /// Failures that prove the excuse of every one of the job's problems. Beside those even a faint alarm stands out, and
    /// a problem's own lines must be alike too.
    pub is_proven_by_failures: bool,
    /// Logs whose lines need no explaining. They are taken only while something is left over.
    pub logs: Box<dyn Iterator<Item = Evidence> + 'a>,
    /// Earlier failures of the same job, of which it must have run about as many tests.
    pub same_job: Vec<Evidence>,
}

impl Default for Comparison<'_> {
    fn default() -> Self {
        Self { is_proven_by_failures: false, logs: Box::new(std::iter::empty()), same_job: Vec::new() }
    }
}

/// What the job's problems and the other logs do not account for.
pub fn leftovers(job: &Job, judged: &JudgedJob, comparison: Comparison, context: Context) -> Vec<Finding> {
    let Some(evidence) = &job.evidence else { return Vec::new() };
    let mut failed = find::failed_steps(job, evidence, context.catalogue);
    failed.retain(|&step| counts(step, evidence, &judged.findings));
    let whole: Vec<Step> = failed.iter().map(|it| with_all_lines(it.step)).collect();
    let rank = |(failed, step)| RankedStep::of(job, evidence, FailedStep { step, ..failed }, context);
    let steps: Vec<RankedStep> = failed.iter().copied().zip(&whole).map(rank).collect();
    let open_in = |step| match comparison.is_proven_by_failures {
        true => alarm::beside_failure(step),
        false => Owners::of(step, &judged.findings).unexplained(),
    };
    let mut open: Vec<Vec<usize>> = steps.iter().map(open_in).collect();
    let mut logs = comparison.logs;
    while open.iter().any(|open| !open.is_empty())
        && let Some(log) = logs.next()
    {
        strike(&mut open, &steps, &log);
    }
    let of_lines =
        steps.iter().zip(&open).flat_map(|(step, open)| findings(step, open, comparison.is_proven_by_failures));
    let of_counts = steps.iter().filter_map(|step| fewer_tests(step, &comparison.same_job, context.catalogue));
    numbered_after(&judged.findings, of_lines.chain(of_counts).collect())
}

/// The tests and diagnostics that had failed in a job by the time that it was cancelled. `excused` are the tests that
/// failed in the rest of its run.
pub fn before_cancellation(job: &Job, judged: &JudgedJob, excused: &[&TestId], context: Context) -> Vec<Finding> {
    let Some(evidence) = &job.evidence else { return Vec::new() };
    let of_step = |failed| {
        let step = RankedStep::of(job, evidence, failed, context);
        let passages = collect::passages(&step, false);
        let reported: Vec<Finding> = passages.iter().map(|passage| diagnose::passage(&step, passage, false)).collect();
        if reported.is_empty() { marked_failures(&step, excused).into_iter().collect() } else { reported }
    };
    let found = find::failed_steps(job, evidence, context.catalogue).into_iter().flat_map(of_step);
    let is_new = |it: &Finding| judged.findings.iter().all(|known| known.failure.line != it.failure.line);
    numbered_after(&judged.findings, found.filter(|it| !it.is_transient() && is_new(it)).collect())
}

/// A runner that is stopped has marked its failures with `F` or `E`, and not yet named them.
fn marked_failures(step: &RankedStep, excused: &[&TestId]) -> Option<Finding> {
    let (mut file, mut marked) = (None, HashMap::<Option<&str>, usize>::new());
    let beyond_excused = step.lines().iter().find(|line| {
        let text = line.message.split_once(" [").map_or(line.message, |(text, _)| text).trim_end();
        let (named, marks) = text.split_once(' ').map_or((None, text), |(file, marks)| (Some(file), marks));
        if !(marks.contains('.') || named.is_some_and(|it| it.contains('.')))
            || marks.contains(|it| !".sxXFE".contains(it))
        {
            return false;
        }
        file = named.or(file);
        let count = marked.entry(file).or_default();
        *count += marks.matches(['F', 'E']).count();
        let is_of_file = |test: &&&TestId| file.zip(test.file()).is_none_or(|(file, own)| own.ends_with(file));
        *count > excused.iter().filter(is_of_file).count()
    })?;
    let message =
        format!("A test{} had failed when the job was stopped", file.map(|it| format!(" in {it}")).unwrap_or_default());
    Some(Finding {
        title: message.clone(),
        category: Category::Test,
        confidence: Confidence::Medium,
        basis: Basis::Cause,
        reason: "The runner marks more failures than the other jobs of the run account for.".to_owned(),
        advice: "Let the job run to its end, to see which test it is.".to_owned(),
        signature: message.clone(),
        failure: Failure {
            message: message.into(),
            excerpt: diagnose::excerpt::closing(&step.ranking),
            ..step.failure_at(Some(beyond_excused.line.number))
        },
        ..Finding::default()
    })
}

fn numbered_after(listed: &[Finding], mut findings: Vec<Finding>) -> Vec<Finding> {
    identity::fingerprint_beside(&mut findings, listed);
    (listed.len()..).zip(&mut findings).for_each(|(rank, it)| (it.rank, it.is_leftover) = (rank, true));
    findings
}

/// Whether the step failed by itself.
fn counts(step: FailedStep, evidence: &Evidence, findings: &[Finding]) -> bool {
    let mut own = findings.iter().filter(|it| step.has(it)).peekable();
    if own.peek().is_some() {
        own.any(|it| it.basis != Basis::Aftermath)
    } else {
        step.is_certain() && !step.is_clean_up(evidence)
    }
}

/// The step as if the ranker had been given every line that was kept.
fn with_all_lines(step: &Step) -> Step {
    let mut lines: Vec<Line> = step.kept_lines().cloned().collect();
    lines.sort_by_key(|line| line.ordinal);
    lines.dedup_by_key(|line| line.ordinal);
    Step { lines, spare_lines: Vec::new(), ..step.clone() }
}

/// Takes out of `open` the lines that the other log has too.
fn strike(open: &mut [Vec<usize>], steps: &[RankedStep], log: &Evidence) {
    let texts: HashSet<&str> = log.steps.iter().flat_map(Step::kept_lines).map(|line| line.text.as_str()).collect();
    let mut retain = |is_new: &dyn Fn(bool, &str) -> bool| {
        for (step, open) in steps.iter().zip(&mut *open) {
            let quoted = alarm::quoted_values(step);
            open.retain(|&at| is_new(quoted.contains(&at), &step.lines()[at].line.text));
        }
        open.iter().any(|open| !open.is_empty())
    };
    if retain(&|_, text| !texts.contains(text)) {
        let mut forms = HashMap::<String, Vec<&str>>::new();
        texts.iter().for_each(|text| forms.entry(likeness::form(text)).or_default().push(text));
        retain(&|has_values, text| match forms.get(&likeness::form(text)) {
            Some(theirs) => {
                has_values && !likeness::is_like(without_gutter(text), theirs.iter().map(|it| without_gutter(it)))
            }
            None => true,
        });
    }
}

/// A quoted statement without the number of its line, which any edit above it moves.
fn without_gutter(text: &str) -> &str {
    text.split_once(" | ").filter(|(gutter, _)| !gutter.contains(char::is_alphabetic)).map_or(text, |(_, code)| code)
}

fn findings(step: &RankedStep, open: &[usize], is_new: bool) -> Vec<Finding> {
    let lines = step.lines();
    let is_near = |&a: &usize, &b: &usize| lines[b].line.ordinal - lines[a].line.ordinal <= ONE_PASSAGE;
    let best_of = |own: &[usize]| {
        let before_diff =
            own.iter().skip(1).position(|&at| lines[at].has(Signal::DiffHeading)).map_or(own, |at| &own[..=at]);
        before_diff.iter().copied().rev().max_by(|&a, &b| lines[a].score().total_cmp(&lines[b].score()))
    };
    let mut passages: Vec<Vec<usize>> = open.chunk_by(is_near).map(Vec::from).collect();
    // A diff shows what the check before it found, and takes all that follows.
    let is_diff = |own: &Vec<usize>| {
        own.iter()
            .map(|&at| &lines[at])
            .find(|line| line.is_diagnostic())
            .is_some_and(|line| line.has(Signal::DiffHeading))
    };
    if let Some(diff) = passages.iter().skip(1).position(is_diff) {
        let rest = passages.split_off(diff + 1).concat();
        passages[diff].extend(rest);
    }
    let score = |own: &[usize]| best_of(own).map_or(0.0, |best| lines[best].score());
    passages.sort_by(|a, b| score(b).total_cmp(&score(a)));
    let mut rest = passages.split_off(passages.len().min(MOST_PER_STEP - 1)).concat();
    rest.sort_unstable();
    passages.push(rest);
    let finding = |own: Vec<usize>| {
        let best = best_of(&own)?;
        let others = own.iter().map(|&index| lines[index].message);
        let message = likeness::message(lines[best].message, others);
        let excerpt = diagnose::excerpt::of_lines(lines, &own, best);
        let found = diagnose::passage(step, &Passage::Lines(Lines { best, cause: best, test: None, own }), false);
        // Without a log to show that it is new, only a checker's finding is sure to have failed a step that went on.
        let line = &lines[best];
        let is_fault = if is_new { line.is_diagnostic() } else { line.cause().is_some() && line.may_carry_on() };
        Some(Finding {
            nature: if is_fault && found.nature == Nature::Lasting { Nature::Lasting } else { Nature::Open },
            confidence: Confidence::Medium,
            reason: "None of the job's other problems accounts for these lines.".to_owned(),
            failure: Failure { message: message.into(), excerpt, ..found.failure },
            ..found
        })
    };
    passages.into_iter().filter_map(finding).collect()
}

/// A change that keeps tests from running hides whatever they would find.
fn fewer_tests(step: &RankedStep, earlier: &[Evidence], catalogue: &Catalogue) -> Option<Finding> {
    let failed = || earlier.iter().flat_map(|log| &log.steps).filter(|it| it.is_marked());
    // A step's heading is its command, which is what a change that runs fewer tests may have edited.
    let namesakes: Vec<&Step> = failed().filter(|it| it.heading == step.failed.step.heading).collect();
    let compared = if namesakes.is_empty() { failed().collect() } else { namesakes };
    let before = compared.into_iter().filter_map(|it| catalogue.tests_run(it)).max()?;
    let now =
        catalogue.tests_run(step.failed.step).filter(|&now| (now as f64) < LEAST_SHARE_OF_TESTS * before as f64)?;
    let message = format!("Only {} ran, where {before} did before", counted(now as usize, "test"));
    let excerpt = diagnose::excerpt::closing(&step.ranking);
    let line = step.lines().iter().rfind(|line| line.has(Signal::Count)).map(|it| it.line.number);
    Some(Finding {
        title: message.clone(),
        category: Category::Test,
        confidence: Confidence::Medium,
        basis: Basis::Cause,
        reason: "The runner counts fewer tests than in the failure that this one is compared with.".to_owned(),
        advice: "Check that the other tests are meant to be skipped or gone.".to_owned(),
        signature: "fewer tests ran".to_owned(),
        failure: Failure { message: message.into(), excerpt, ..step.failure_at(line) },
        ..Finding::default()
    })
}
