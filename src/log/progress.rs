//! Reads from the end of a step that may have been stopped when its work last went on, and which tests never ended.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::tail::{Recent, Tail};
use super::{Line, Mark, Sieve, Step, shape_of};
use crate::patterns::progress::{Event, Signs};
use crate::patterns::words::STOPS;

/// The sign that a step was stopped is among its last so many lines.
const LAST_LINES: usize = 12;
const KEPT_MOMENTS: usize = 40;
const KEPT_SILENCES: usize = 20;
const KEPT_TESTS: usize = 20;
/// A line that comes this often may be a loop's.
const REPEATS: usize = 4;
/// A heartbeat comes no more often than this.
const SHORTEST_BEAT: i64 = 5;
const DAY: i64 = 24 * 60 * 60;
/// A time of day that seems to be this much later is a clock that was set back.
const LONGEST_PAUSE: i64 = DAY - 600;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Progress {
    /// The last few seconds in which a line showed that work went on, in order. Empty if lines have no times.
    pub moments: Vec<Timestamp>,
    /// The first to start is first.
    pub unfinished: Vec<Unfinished>,
}

impl Progress {
    /// What arrives within this many seconds of the end may have been held back until then, or be an answer to the signal.
    pub const AT_THE_KILL: i64 = 12;
}

/// A test that started and has no result.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Unfinished {
    pub test: Option<String>,
    pub file: Option<String>,
    pub source_line: Option<String>,
    pub line: Line,
}

/// A time in which a step printed nothing.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Silence {
    /// The shape of the line before it, or of the step's heading.
    pub after: u64,
    pub seconds: u64,
}

impl Silence {
    /// No shorter one is taken for a hang.
    pub const LEAST_SECONDS: i64 = 30;
}

/// The last few of a step that ends `now`, in order.
pub fn silences(tail: &Tail, step: &Step, now: Option<Timestamp>) -> Vec<Silence> {
    let is_long =
        |(began, now): &(Timestamp, Timestamp)| now.duration_since(*began).as_secs() >= Silence::LEAST_SECONDS;
    let Some((began, now)) = step.began.zip(now).filter(is_long) else { return Vec::new() };
    let clock = |time: Timestamp| time.as_second().rem_euclid(DAY);
    let is_whole = tail.all().next().is_none_or(|(_, line)| line.position.ordinal == 0);
    let opening = is_whole.then_some((clock(began), step.heading.as_bytes()));
    let lines = tail.all().rev().filter_map(|(clock, line)| Some((clock.seconds()?, line.text)));
    let mut later = clock(now);
    let silence = |(clock, text): (i64, &[u8])| {
        let seconds = between(clock, std::mem::replace(&mut later, clock));
        (seconds >= Silence::LEAST_SECONDS).then(|| Silence { after: shape_of(text), seconds: seconds.unsigned_abs() })
    };
    let mut found: Vec<Silence> = lines.chain(opening).filter_map(silence).take(KEPT_SILENCES).collect();
    found.reverse();
    found
}

/// The most seconds that passed between two of the recent lines.
pub fn longest_pause(tail: &Tail) -> Option<u64> {
    let clocks: Vec<i64> = tail.all().filter_map(|(clock, _)| clock.seconds()).collect();
    clocks.windows(2).map(|two| between(two[0], two[1]).unsigned_abs()).max()
}

fn between(earlier: i64, later: i64) -> i64 {
    Some((later - earlier).rem_euclid(DAY)).filter(|&pause| pause < LONGEST_PAUSE).unwrap_or(0)
}

pub fn ends_in_error(tail: &Tail) -> bool {
    tail.newest_first().take(LAST_LINES).any(|line| matches!(line.position.mark, Mark::Error | Mark::Trailer))
}

/// Reading progress is slow, so an ordinary failure is spared it.
pub fn may_be_stopped(tail: &Tail) -> bool {
    let says_so = |line: Recent| STOPS.is_in(&String::from_utf8_lossy(line.text).to_ascii_lowercase());
    tail.newest_first().take(LAST_LINES).any(says_so)
}

struct Output<'a> {
    line: Recent<'a>,
    text: Cow<'a, str>,
    /// In seconds before `now`.
    age: Option<i64>,
    event: Option<Event>,
}

/// `now` is the time of the latest line that was read.
pub fn read(tail: &Tail, now: Option<Timestamp>, sieve: &Sieve) -> Progress {
    let mut output = output(tail, now);
    let mut followers: Vec<_> = sieve.signs.runners.iter().map(|runner| runner.follow()).collect();
    for (at, it) in output.iter_mut().enumerate() {
        let layers: Vec<&str> = sieve.layouts.prefixes().layers(&it.text).collect();
        let at_the_kill = it.age.is_some_and(|age| age <= Progress::AT_THE_KILL);
        it.event = followers.iter_mut().filter_map(|follower| follower.read(at, &layers, at_the_kill)).max();
    }
    let latest = followers.iter().rev().max_by_key(|follower| follower.activity);
    let started = latest.map(|follower| follower.unfinished()).unwrap_or_default().into_iter().take(KEPT_TESTS);
    let unfinished: Vec<Unfinished> = started
        .map(|it| Unfinished {
            test: it.test,
            file: it.file,
            source_line: it.source_line,
            line: output[it.at].line.to_line(),
        })
        .collect();
    let mut ages = ages_of_progress(&output, !unfinished.is_empty(), &sieve.signs);
    ages.dedup();
    let moment = |&age: &i64| now?.checked_sub(SignedDuration::from_secs(age)).ok();
    Progress {
        moments: ages[ages.len().saturating_sub(KEPT_MOMENTS)..].iter().filter_map(moment).collect(),
        unfinished,
    }
}

/// What the step's own programs printed, in order.
fn output(tail: &Tail, now: Option<Timestamp>) -> Vec<Output<'_>> {
    let (mut later, mut age) = (now.map(|now| now.as_second().rem_euclid(DAY)), 0);
    let mut all = Vec::new();
    for (clock, line) in tail.all().rev() {
        if let Some((clock, next)) = clock.seconds().zip(later) {
            (age, later) = (age + between(clock, next), Some(clock));
        }
        if matches!(line.position.mark, Mark::Output | Mark::Command) {
            let (text, age) = (String::from_utf8_lossy(line.text), clock.seconds().map(|_| age));
            all.push(Output { line, text, age, event: None });
        }
    }
    all.reverse();
    all
}

/// Leaves out what a loop prints while it waits. While a test is at work, any line that keeps coming is such a one.
fn ages_of_progress(output: &[Output], is_in_test: bool, signs: &Signs) -> Vec<i64> {
    let (mut by_shape, mut by_text) = (HashMap::<u64, Vec<i64>>::new(), HashMap::<&str, usize>::new());
    for it in output {
        by_shape.entry(shape_of(it.line.text)).or_default().extend(it.age);
        *by_text.entry(&it.text).or_default() += 1;
    }
    let (mut last_count, mut pieces) = (None, HashSet::new());
    let is_progress = |it: &&Output| {
        if let Some(event) = it.event {
            return event == Event::Progress;
        }
        let (text, alike) = (it.text.trim(), &by_shape[&shape_of(it.line.text)]);
        if alike.len() > 1 && signs.is_heartbeat(text) {
            return signs.piece(text).is_some_and(|piece| pieces.insert((shape_of(it.line.text), piece)));
        }
        match signs.advance(text) {
            Some(Some(count)) => last_count.replace(count.clone()) != Some(count),
            Some(None) => true,
            None => alike.len() < REPEATS || !(is_in_test || by_text[&*it.text] >= REPEATS || is_regular(alike)),
        }
    };
    output.iter().filter(is_progress).filter_map(|it| it.age).collect()
}

/// Whether the last of some ages are as evenly spaced as `sleep` makes them.
fn is_regular(ages: &[i64]) -> bool {
    let pauses = || ages.windows(2).rev().take(2 * REPEATS).map(|two| two[0] - two[1]);
    pauses().min().zip(pauses().max()).is_some_and(|(least, most)| least >= SHORTEST_BEAT && most - least <= 1)
}
