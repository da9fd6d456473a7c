//! Finds the steps that may have failed the job. Structure comes before words.

use jiff::SignedDuration;

use super::unmarked;
use crate::judge::rank::{Candidate, Signal, shape};
use crate::log::{Dialect, Evidence, Line, Mark, Step, StepKind};
use crate::model::{Category, Conclusion, Finding, Job, StepResult};
use crate::patterns::words::{self, COMPLAINTS, NEGATIONS, TEST_RUN_OPENINGS};
use crate::patterns::{Catalogue, Site, layout};

/// The API's times are in whole seconds, as ours are, but come from another clock.
const SLACK: SignedDuration = SignedDuration::from_secs(1);

/// A step to search, and how sure the log's structure is that it failed.
#[derive(Clone, Copy)]
pub struct FailedStep<'a> {
    pub step: &'a Step,
    pub shown_to_fail: bool,
    /// What the API says of it.
    pub result: Option<&'a StepResult>,
}

impl<'a> FailedStep<'a> {
    fn is_of(self, result: &StepResult) -> bool {
        self.result.is_some_and(|own| std::ptr::eq(own, result))
    }

    /// The output up to the step's end: Travis prints more after its trailer.
    pub fn lines(self) -> &'a [Line] {
        let lines = &self.step.lines;
        lines.iter().rposition(|line| line.mark == Mark::Trailer).map_or(lines, |trailer| &lines[..=trailer])
    }

    /// Whether it is the step that the problem failed. The problem's cause may lie in an earlier one.
    pub fn has(self, finding: &Finding) -> bool {
        let in_passage = finding.passage.first().map(|numbers| *numbers.start());
        finding.failure.line.into_iter().chain(in_passage).any(|line| self.spans(line))
    }

    pub fn spans(self, line: u64) -> bool {
        let lines = &self.step.lines;
        let blocks = self.step.blocks.first().and_then(|block| block.span()).map(|(first, _)| first);
        let first = lines.first().map(|first| first.number).into_iter().chain(blocks).min();
        first.zip(lines.last()).is_some_and(|(first, last)| (first..=last.number).contains(&line))
    }

    /// An action may leave an error annotation and pass.
    pub fn is_certain(self) -> bool {
        self.step.has(Mark::Trailer) || self.result.is_some()
    }

    /// It only cleans up. A container's hook opens a step of its own for that.
    pub fn is_clean_up(self, evidence: &Evidence) -> bool {
        let mut before = evidence.steps.iter().take_while(|step| !std::ptr::eq(*step, self.step));
        self.step.kind == StepKind::CleanUp
            || evidence.dialect == Dialect::Actions && before.any(|step| step.kind == StepKind::CleanUp)
    }
}

/// The steps that failed, in order; empty if the log shows a job that passed.
pub fn failed_steps<'a>(job: &'a Job, evidence: &'a Evidence, catalogue: &Catalogue) -> Vec<FailedStep<'a>> {
    if evidence.stated_to_pass == Some(true) {
        return Vec::new();
    }
    let last_work = evidence
        .steps
        .iter()
        .rev()
        .find(|step| step.kind != StepKind::CleanUp && (step.length > 0 || evidence.dialect == Dialect::GitLab));
    let marked: Vec<&Step> = evidence.steps.iter().filter(|step| shows_failure(step, evidence, catalogue)).collect();
    let results = failed_results(job);
    let found = matched(marked, &results, evidence);
    if found.is_empty() {
        let is_on_github = matches!(evidence.dialect, Dialect::Actions | Dialect::Viewer);
        // Where the API names the failed step, it has been matched by its time already.
        let is_suspect =
            |step: &&Step| is_on_github && results.is_empty() && unmarked::ends_in_failure(step, catalogue);
        let suspects: Vec<&Step> = evidence.steps.iter().filter(is_suspect).collect();
        if !suspects.is_empty() {
            return matched(suspects, &results, evidence);
        }
        let is_red = job.conclusion.is_red() || evidence.stated_to_pass == Some(false);
        let ends_in_error = |step: &&Step| {
            evidence.dialect == Dialect::Viewer && last_error(step, evidence.dialect, catalogue).is_some()
        };
        let presumed = if is_red {
            evidence.steps.iter().rev().find(ends_in_error).or(last_work)
        } else {
            last_work.filter(|step| is_presumed_failed(step, evidence, catalogue))
        };
        let result = results.first().copied();
        return presumed.map(|step| FailedStep { step, shown_to_fail: false, result }).into_iter().collect();
    }
    found
}

/// Pairs the steps that the log marks as failed with those that the API does. One that the API passes was allowed to fail.
fn matched<'a>(marked: Vec<&'a Step>, results: &[&'a StepResult], evidence: &'a Evidence) -> Vec<FailedStep<'a>> {
    let failed = |step, result| FailedStep { step, shown_to_fail: true, result };
    if marked.len() == results.len() {
        return marked.into_iter().zip(results).map(|(step, &result)| failed(step, Some(result))).collect();
    }
    let during = |step: &Step| results.iter().copied().rfind(|result| ran_during(step, result));
    let mut found: Vec<FailedStep> =
        marked.iter().filter_map(|&step| Some(failed(step, Some(during(step)?)))).collect();
    if found.is_empty() {
        found.extend(
            (0..).zip(marked).map(|(index, step)| failed(step, results.first().copied().filter(|_| index == 0))),
        );
    }
    for &result in results {
        let is_unmarked =
            |step: &&Step| step.kind != StepKind::CleanUp && found.iter().all(|it| !std::ptr::eq(it.step, *step));
        if !found.iter().any(|failed| failed.is_of(result))
            && let Some(step) = evidence.steps.iter().filter(is_unmarked).rfind(|step| ran_during(step, result))
        {
            found.push(failed(step, Some(result)));
        }
    }
    found
}

/// The steps that the API says failed; without any, the first that did not succeed.
pub fn failed_results(job: &Job) -> Vec<&StepResult> {
    let failed: Vec<_> = job.steps.iter().filter(|result| result.conclusion == Conclusion::Failure).collect();
    if failed.is_empty() {
        job.steps.iter().filter(|result| result.conclusion.is_red()).take(1).collect()
    } else {
        failed
    }
}

/// How many failed steps the API lists besides those that were found in the log.
pub fn unmatched_results(job: &Job, found: &[FailedStep]) -> usize {
    failed_results(job).len().saturating_sub(found.len().max(1))
}

/// Whether the step may be one of a composite action's, all of which GitHub shows as one.
pub fn is_in_composite(evidence: &Evidence, failed: FailedStep) -> bool {
    let start = failed.result.and_then(|result| result.started_at);
    let mut before = evidence.steps.iter().take_while(|step| !std::ptr::eq(*step, failed.step));
    start.is_none() || before.any(|step| step.kind == StepKind::Action && step.length == 0 && step.began >= start)
}

/// Whether the log has more steps at this point than the API lists. A script can print a step's heading, but only a
/// composite action really has steps inside it.
pub fn is_unlisted(job: &Job, evidence: &Evidence, failed: FailedStep) -> bool {
    let Some(start) = failed.result.and_then(|result| result.started_at) else { return false };
    let upto = job.steps.iter().position(|result| failed.is_of(result)).unwrap_or_default();
    let is_near = |result: &&StepResult| result.started_at.is_some_and(|time| start.duration_since(time) <= SLACK);
    let listed =
        job.steps[..upto].iter().filter(|result| result.conclusion != Conclusion::Skipped).filter(is_near).count();
    let before = evidence.steps.iter().take_while(|step| !std::ptr::eq(*step, failed.step));
    let logged: Vec<&Step> =
        before.filter(|step| step.kind != StepKind::Opening && step.began >= Some(start)).collect();
    logged.len() > listed && logged.iter().all(|step| step.kind == StepKind::Script)
}

fn ran_during(step: &Step, result: &StepResult) -> bool {
    match (step.failed_at.or(step.began), result.started_at, result.completed_at) {
        (Some(time), Some(start), Some(end)) => {
            start.duration_since(time) <= SLACK && time.duration_since(end) <= SLACK
        }
        _ => false,
    }
}

fn shows_failure(step: &Step, evidence: &Evidence, catalogue: &Catalogue) -> bool {
    if step.has(Mark::Trailer) || evidence.dialect == Dialect::GitLab && step.has(Mark::Error) {
        return true;
    }
    let Some(error) = last_error(step, evidence.dialect, catalogue) else { return false };
    let after = &step.lines[step.lines.partition_point(|line| line.ordinal <= error.line.ordinal)..];
    if after.iter().any(|line| line.text.contains("before trying again")) {
        return false;
    }
    let goes_on = evidence
        .steps
        .iter()
        .rev()
        .take_while(|later| !std::ptr::eq(*later, step))
        .any(|later| later.kind == StepKind::Script);
    let ends_step = after.iter().all(|line| line.mark == Mark::ErrorDetail);
    match (evidence.dialect, step.kind) {
        (Dialect::Viewer, StepKind::Script) => is_runners_own(&error),
        // `Error: ` may be a tool's own, which the action then passes off with a warning.
        (Dialect::Viewer, _) => {
            let is_excused = after.iter().any(|line| line.text.starts_with("Warning: "));
            is_runners_own(&error) || after.is_empty() || !goes_on && after.len() < 30 && !is_excused
        }
        _ if is_container_action(step) => after.len() < 30 || !goes_on,
        // A script that fails gets a trailer, so its annotations prove nothing.
        (_, StepKind::Script) => {
            is_runners_own(&error) || !evidence.has_end || (ends_step && !goes_on && !error.has(Signal::Place))
        }
        _ => after.len() < 30 || !goes_on,
    }
}

/// The runner starts its container, and writes no trailer when it fails.
fn is_container_action(step: &Step) -> bool {
    step.lines.first().is_some_and(|line| {
        line.text.contains("docker run") && (line.mark == Mark::Command || step.kind == StepKind::Action)
    })
}

/// The step's last error annotation that is not known to be harmless.
pub fn last_error<'a>(step: &'a Step, dialect: Dialect, catalogue: &'a Catalogue) -> Option<Candidate<'a>> {
    let is_error = |line: &Line| {
        line.mark == Mark::Error || (dialect == Dialect::Viewer && line.text.trim_start().starts_with("Error: "))
    };
    let indices = (0..step.lines.len()).rev().filter(|&index| is_error(&step.lines[index]));
    indices
        .map(|index| Candidate::at(Site { lines: &step.lines, index }, catalogue))
        .find(|error| !error.has(Signal::KnownNoise))
}

fn is_runners_own(error: &Candidate) -> bool {
    use Category::{Cancelled, Runner, Timeout, Workflow};
    super::ending::is_cancellation(error.line)
        || matches!(error.category(), Some(Cancelled | Runner | Timeout | Workflow))
}

/// A log with no failure marked is a pass only if it is whole or shows success.
fn is_presumed_failed(step: &Step, evidence: &Evidence, catalogue: &Catalogue) -> bool {
    let is_plain_error =
        |line: &Candidate| line.is_diagnostic() && line.has(Signal::ErrorLabel) && !line.has(Signal::Logged);
    let has_failed_tests = || layout::read(step, catalogue).failures.iter().any(|item| item.test.is_some());
    if matches!(evidence.dialect, Dialect::Actions | Dialect::Viewer) && evidence.has_end {
        let ending = last_lines(step, catalogue);
        let ends_on_cause = || {
            ending.last().is_some_and(|it| it.has(Signal::KnownCause) && !it.has(Signal::Warning) && it.has_substance())
        };
        return is_container_action(step)
            && (has_failed_tests() || ending.iter().any(is_plain_error) || ends_on_cause());
    }
    let Some(last) = evidence.steps.last() else { return true };
    if last.heading.starts_with("Done. Your build exited with") {
        return !last.heading.ends_with(" 0.");
    }
    if evidence.dialect == Dialect::GitLab {
        return !last.lines.iter().any(|line| line.text == "Job succeeded");
    }
    let ending = last_lines(last, catalogue);
    let complains = |line: &Candidate| {
        let is_denied = words::of(&line.message.to_ascii_lowercase()).any(|word| NEGATIONS.has(word));
        !line.has(Signal::Logged)
            && (shape::complains_plainly(line.message) || COMPLAINTS.is_in(line.message) && !is_denied)
    };
    let verdict = ending.iter().rfind(|line| {
        line.shows_success()
            || begins_tests(line)
            || line.is_diagnostic()
            || line.has(Signal::KnownSymptom)
            || line.has(Signal::Wrapper) && line.has(Signal::Trouble)
            || line.has_substance()
                && !line.has(Signal::Warning)
                && (shape::says_failed(line.message) || complains(line))
    });
    // A whole log of either would have ended above.
    let is_cut_short =
        evidence.dialect == Dialect::Travis || evidence.dialect == Dialect::Actions && evidence.has_start;
    is_cut_short
        || !verdict.is_some_and(Candidate::shows_success)
        || has_failed_tests()
        || ending.iter().any(is_interruption)
        || unmarked::last_lines(last, usize::MAX, catalogue).iter().any(fails_beside_tests)
}

fn begins_tests(line: &Candidate) -> bool {
    let lower = line.message.to_ascii_lowercase();
    let words: Vec<&str> = lower.split_whitespace().filter(|word| word.parse::<u32>().is_err()).collect();
    TEST_RUN_OPENINGS.opens(&words.join(" "))
}

/// A runner counts its tests as passed after it has found, say, too little coverage.
fn fails_beside_tests(line: &Candidate) -> bool {
    line.cause().is_some_and(|found| found.pattern.spec().beside_tests) && !line.has(Signal::Warning)
}

/// A runner that is stopped early still counts the tests that had passed.
fn is_interruption(line: &Candidate) -> bool {
    line.has(Signal::FailMark) && line.message.to_ascii_lowercase().contains("interrupt")
}

fn last_lines<'a>(step: &'a Step, catalogue: &'a Catalogue) -> Vec<Candidate<'a>> {
    const LAST_LINES: usize = 12;
    unmarked::last_lines(step, LAST_LINES, catalogue)
}
