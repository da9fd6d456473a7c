//! Tells a job that hung from one that was only slow, and names the test that started and never ended.

use jiff::{SignedDuration, Timestamp};

use super::steps::ending::is_cancellation;
use super::steps::{RankedStep, timing};
use crate::log::{Line, Progress, Silence, Unfinished};
use crate::model::{Category, ExcerptLine, Finding, Limit, ProblemKind, Stall, StallKind, TestId};
use crate::patterns::words::STOPS;
use crate::title;

/// A silence is a hang if it is this many times the pauses before it, or half of all the time that there was.
const TIMES_THE_PAUSES: i64 = 4;
/// It must also last a tenth of that time, within these bounds.
const LEAST_SILENCE: [i64; 2] = [Silence::LEAST_SECONDS, 300];
/// With this many pauses, the longest is set aside, since it is often the build before the tests.
const MANY_PAUSES: usize = 4;
/// A test that had this small a part of a limit on all tests was only the last in line.
const LEAST_PART_OF_LIMIT: i64 = 5;
/// The lines this near a step's only problem can be about no other.
const NEAR_LINES: u64 = 5;

/// Gives those of a step's problems that ran out of time their `stall`.
pub fn note(step: &RankedStep, findings: &mut [Finding]) {
    let is_alone = findings.len() == 1;
    for finding in findings.iter_mut().filter(|it| matches!(it.category, Category::Timeout | Category::Test)) {
        let is_stopped = finding.category == Category::Timeout;
        let Some(stall) = at_stated_limit(step, finding, is_alone).or_else(|| is_stopped.then(|| from_times(step))?)
        else {
            continue;
        };
        let kind = stall.kind;
        finding.stall = Some(stall);
        match kind {
            StallKind::Hung if finding.test.is_none() => name_unfinished(step, finding),
            StallKind::Slow if !is_stopped => spare_last_test(finding),
            _ => {}
        }
        if is_stopped {
            advise(finding);
        }
    }
}

/// Adds how long the job takes when it passes. One that nearly reaches its limit even then may simply print little.
pub fn compare(finding: &mut Finding, usual_seconds: u64) {
    let is_placed = finding.test.is_some() || finding.failure.location.is_some();
    let Some(stall) = &mut finding.stall else { return };
    stall.usual_seconds = Some(usual_seconds);
    if stall.has_outgrown_limit() && !is_placed {
        stall.kind = StallKind::Slow;
        advise(finding);
    }
}

/// For a limit on a test or on silence, which the problem's own words state.
fn at_stated_limit(step: &RankedStep, finding: &Finding, is_alone: bool) -> Option<Stall> {
    let is_own = |it: &&ExcerptLine| finding.passage.iter().any(|lines| lines.contains(&it.line));
    let own_lines = finding.failure.excerpt.iter().filter(is_own).map(|it| it.text.trim());
    let is_near = |it: &&Line| finding.failure.line.is_some_and(|line| line.abs_diff(it.number) <= NEAR_LINES);
    let near_lines = step.failed.lines().iter().take_while(|_| is_alone).filter(is_near).map(|it| it.text.trim());
    let texts = [&*finding.signature, &*finding.failure.message].into_iter().chain(own_lines).chain(near_lines);
    let texts: Vec<&str> = texts.filter(|text| STOPS.is_in(&text.to_ascii_lowercase())).collect();
    let mut limits = step.catalogue.time_limits().iter();
    let (limit, found) = limits.find_map(|it| Some((it, texts.iter().find_map(|text| it.regex.first(*text))?)))?;
    if limit.on_all_tests {
        return from_times(step).map(|stall| Stall { limit: Limit::Test, ..stall });
    }
    let seconds = |text: Option<String>| Some(text?.parse::<SignedDuration>().ok()?.as_secs());
    let lines = || step.failed.step.kept_lines().map(|line| line.text.trim());
    let running = lines().filter_map(|text| seconds(limit.running.as_ref()?.first(text)?.field("time"))).max();
    let whole = seconds(found.field("limit"));
    let is_slow = running.zip(whole).is_some_and(|(running, whole)| running * LEAST_PART_OF_LIMIT < whole);
    let stated = running.or(seconds(found.field("silence"))).map(i64::unsigned_abs);
    Some(Stall {
        kind: if is_slow { StallKind::Slow } else { StallKind::Hung },
        silent_seconds: stated.or(step.failed.step.longest_pause),
        usual_seconds: None,
        limit: if finding.category == Category::Test { Limit::Test } else { Limit::Step },
        other_tests: Vec::new(),
    })
}

/// `None` if the log's lines have no times.
fn from_times(step: &RankedStep) -> Option<Stall> {
    let output = step.failed.step;
    let (began, moments) = (output.began?, &output.progress.as_ref()?.moments);
    // A log may end before its step does.
    let stopped = output.failed_at.max(step.failed.result.and_then(|result| result.completed_at))?;
    let since = |moment: Timestamp| stopped.duration_since(moment).as_secs().max(0);
    let is_steps_own = output.is_marked() && !output.lines.iter().any(is_cancellation);
    let job_began = timing::start(step.evidence).or(step.job.started_at).filter(|_| !is_steps_own);
    let allowed = since(job_began.unwrap_or(began));

    let mut ages: Vec<i64> = moments.iter().map(|&moment| since(moment)).collect();
    if ages.first().is_none_or(|&first| first <= Progress::AT_THE_KILL) {
        ages.insert(0, since(began));
    }
    let before_kill = &ages[..ages.partition_point(|&age| age > Progress::AT_THE_KILL)];
    let silence = before_kill.last().copied().unwrap_or(0);
    let mut pauses: Vec<i64> = before_kill.windows(2).map(|two| two[0] - two[1]).collect();
    pauses.sort_unstable();
    pauses.truncate(pauses.len() - usize::from(pauses.len() >= MANY_PAUSES));
    let stands_out = silence >= TIMES_THE_PAUSES * pauses.last().unwrap_or(&0) || 2 * silence >= allowed;
    let last = output
        .silences
        .last()
        .filter(|it| it.seconds.abs_diff(silence.unsigned_abs()) <= Progress::AT_THE_KILL.unsigned_abs());
    let is_usual = step.twin.zip(last).is_some_and(|(twin, &it)| twin.was_as_silent(&output.heading, it));
    let is_hung = stands_out && !is_usual && silence >= (allowed / 10).clamp(LEAST_SILENCE[0], LEAST_SILENCE[1]);
    // Only the very last line can have waited for its newline.
    let since_last = ages.iter().rev().take(2).find(|&&age| age > 0).copied().unwrap_or(0);
    Some(Stall {
        kind: if is_hung { StallKind::Hung } else { StallKind::Slow },
        silent_seconds: Some(if is_hung { silence } else { since_last }.unsigned_abs()),
        usual_seconds: None,
        limit: job_began.map_or(Limit::Step, |_| Limit::Job(allowed.unsigned_abs())),
        other_tests: Vec::new(),
    })
}

fn name_unfinished(step: &RankedStep, finding: &mut Finding) {
    let all = step.failed.step.progress.as_ref().map_or(&[][..], |progress| &progress.unfinished);
    let Some((Unfinished { test, file, source_line, line }, others)) = all.split_first() else { return };
    let (paths, package) = (step.catalogue.paths(), step.listing.packages.of_line(line, step.catalogue));
    let location = file.as_ref().and_then(|file| paths.location(file, source_line.as_deref()));
    let location = location.map(|location| package.place(location, step.catalogue));
    finding.test = test.clone().map(TestId::from);
    if let Some(test) = &finding.test {
        (finding.kind, finding.title) = (ProblemKind::Test, title::of_test(test, "started and never ended", paths));
    } else if let Some(place) = &location {
        finding.title = title::of_sentence(&format!("A test in {} started and never ended", place.path));
    }
    if let Some(stall) = &mut finding.stall {
        stall.other_tests = others.iter().filter_map(|it| Some(it.test.clone()?.into())).collect();
    }
    let failure = &mut finding.failure;
    failure.location = location.or(failure.location.take());
    if let Err(at) = failure.excerpt.binary_search_by_key(&line.number, |shown| shown.line) {
        failure.excerpt.insert(at, ExcerptLine { line: line.number, text: line.text.clone() });
    }
}

/// The test that was running when all the tests' time was up is not to blame.
fn spare_last_test(finding: &mut Finding) {
    (finding.test, finding.failure.location, finding.reproduce) = (None, None, None);
    finding.kind = ProblemKind::Other;
    finding.title = "The tests were still running at their time limit".to_owned();
    finding.advice = "No one test took the time. Make the tests faster, split them, or raise the limit.".to_owned();
}

fn advise(finding: &mut Finding) {
    let Some(stall) = &finding.stall else { return };
    // The advice so far names the setting, where the limit is GitHub's.
    let limit = if finding.advice.contains("timeout-minutes") { "`timeout-minutes`" } else { "the limit" };
    finding.advice = match (stall.kind, &finding.test, &finding.failure.location) {
        (StallKind::Slow, ..) => format!("Make the work faster, split it across jobs, or raise {limit}."),
        (_, Some(_), _) => format!("Find what this test waits for. Raising {limit} will not help a hang."),
        (.., Some(_)) => "Run that file with each test's name printed, and find what the last one waits for.".into(),
        _ => format!(
            "Find what it waits for after its last output, which may be of work that had ended. \
             Raise {limit} only if it is normally silent for this long."
        ),
    };
}
