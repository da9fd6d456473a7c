//! Follows a test runner's lines to the tests that started and never ended, and knows which lines show progress.

use serde::Deserialize;

use super::regex::{Found, Lazy};
use super::spec::Examples;

/// No runner has more at work at once, so this many show that its results are not recognised.
const MOST_OPEN: usize = 256;

/// How one runner says that a test starts and ends.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Runner {
    pub id: String,
    /// Nothing counts before this line.
    after: Option<Lazy>,
    /// A test starts, and so the one before it has ended.
    start: Option<Lazy>,
    /// A test starts while others may run.
    start_beside: Option<Lazy>,
    /// A test is still running, which is no progress.
    notice: Option<Lazy>,
    /// The test that it names has ended, or else the latest to start.
    end: Option<Lazy>,
    /// Every test has ended.
    until: Option<Lazy>,
    /// What joins a test's name to its parent's.
    nests: Option<String>,
    /// Output that leaves a test unfinished, and output that leaves none.
    matches: Examples,
    rejects: Examples,
}

/// A test that has started. Where only its file is told, it has no name.
#[derive(Clone, Debug)]
pub struct Started {
    pub test: Option<String>,
    pub file: Option<String>,
    pub source_line: Option<String>,
    /// The caller's number for the line that told of it.
    pub at: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Event {
    Notice,
    Progress,
}

/// One runner's tests, line by line.
pub struct Follower<'a> {
    runner: &'a Runner,
    has_begun: bool,
    open: Vec<Started>,
    /// The latest line that named a test or ended them all, and how many tests have ended by name.
    pub activity: (Option<usize>, usize),
}

impl Runner {
    pub fn follow(&self) -> Follower<'_> {
        Follower { runner: self, has_begun: self.after.is_none(), open: Vec::new(), activity: (None, 0) }
    }

    pub fn faults(&self) -> Vec<String> {
        self.matches.faults(&self.rejects, |example| {
            let mut follower = self.follow();
            example.lines().enumerate().for_each(|(at, line)| _ = follower.read(at, &[line], false));
            !follower.unfinished().is_empty()
        })
    }

    fn parent<'t>(&self, test: &'t Started) -> Option<&'t str> {
        Some(test.test.as_deref()?.rsplit_once(self.nests.as_deref()?)?.0)
    }

    fn is_inside(&self, test: &Started, outer: &str) -> bool {
        let rest = test.test.as_deref().and_then(|name| name.strip_prefix(outer));
        rest.zip(self.nests.as_deref()).is_some_and(|(rest, joint)| rest.starts_with(joint))
    }
}

impl Follower<'_> {
    /// Takes a line as each of its prefixes is taken off. A summary that comes `at_the_kill` shows no test to have ended.
    pub fn read(&mut self, at: usize, layers: &[&str], at_the_kill: bool) -> Option<Event> {
        let runner = self.runner;
        let find = |regex: &Option<Lazy>| layers.iter().find_map(|layer| regex.as_ref()?.first(*layer));
        self.has_begun = self.has_begun || find(&runner.after).is_some();
        if !self.has_begun {
            return None;
        }
        if let Some(found) = find(&runner.end) {
            self.end(at, found.field("test"))
        } else if let Some(found) = find(&runner.start) {
            let started = Started::of(&found, at);
            let parent = runner.parent(&started);
            self.open.retain(|other| parent.is_some_and(|parent| !runner.is_inside(other, parent)));
            self.start(started, Event::Progress)
        } else if let Some(found) = find(&runner.start_beside) {
            self.start(Started::of(&found, at), Event::Progress)
        } else if let Some(found) = find(&runner.notice) {
            self.start(Started::of(&found, at), Event::Notice)
        } else {
            self.activity.0.filter(|_| !at_the_kill).and_then(|_| find(&runner.until))?;
            self.open.clear();
            self.activity.0 = Some(at);
            Some(Event::Progress)
        }
    }

    fn start(&mut self, started: Started, event: Event) -> Option<Event> {
        self.activity.0 = Some(started.at);
        if self.open.len() < MOST_OPEN && self.open.iter().all(|other| other.test != started.test) {
            self.open.push(started);
        }
        Some(event)
    }

    fn end(&mut self, at: usize, test: Option<String>) -> Option<Event> {
        match test {
            Some(test) => {
                self.open.retain(|it| it.test.as_ref() != Some(&test) && !self.runner.is_inside(it, &test));
                self.activity.1 += 1;
            }
            // A bare result is this runner's only if it has a test at work.
            None => drop(self.open.pop()?),
        }
        self.activity.0 = Some(at);
        Some(Event::Progress)
    }

    /// The first to start is first. Of a parent and its one subtest that is the subtest; of several, any may have ended.
    pub fn unfinished(&self) -> Vec<Started> {
        let inside = |outer: &Started| -> Vec<&Started> {
            let is_child = |it: &&Started| outer.test.is_some() && self.runner.parent(it) == outer.test.as_deref();
            self.open.iter().filter(is_child).collect()
        };
        let is_outermost =
            |it: &&Started| !self.open.iter().filter_map(|it| it.test.as_ref()).any(|o| self.runner.is_inside(it, o));
        let innermost = |outer| {
            let only_child = |it: &&Started| Some(inside(it)).filter(|all| all.len() == 1).map(|all| all[0]);
            std::iter::successors(Some(outer), only_child).last().cloned()
        };
        self.open.iter().filter(|_| self.open.len() < MOST_OPEN).filter(is_outermost).filter_map(innermost).collect()
    }
}

impl Started {
    fn of(found: &Found, at: usize) -> Self {
        Self { test: found.field("test"), file: found.field("file"), source_line: found.field("line"), at }
    }
}

/// What a kind of line says of the work, whichever tool prints it.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Pulse {
    pub id: String,
    means: Meaning,
    regex: Lazy,
    matches: Examples,
    rejects: Examples,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Meaning {
    Idle,
    Count,
    Advance,
}

impl Pulse {
    pub fn faults(&self) -> Vec<String> {
        self.matches.faults(&self.rejects, |example| self.regex.is_match(example))
    }
}

/// All that the scanner needs to read a step's progress.
#[derive(Clone, Debug, Default)]
pub struct Signs {
    pub runners: Vec<Runner>,
    pub pulses: Vec<Pulse>,
}

impl Signs {
    fn find<'t>(&self, meaning: Meaning, text: &'t str) -> Option<Found<'t>> {
        self.pulses.iter().filter(|it| it.means == meaning).find_map(|it| it.regex.first(text))
    }

    pub fn is_heartbeat(&self, text: &str) -> bool {
        self.find(Meaning::Idle, text).is_some()
    }

    /// The piece of work that a heartbeat says it has come to.
    pub fn piece(&self, text: &str) -> Option<String> {
        self.find(Meaning::Count, text)?.field("count")
    }

    /// For a line that tells of work that is done: how much, if it says.
    pub fn advance(&self, text: &str) -> Option<Option<String>> {
        self.find(Meaning::Advance, text).map(|found| found.field("count"))
    }
}

/// The words of a limit that a runner sets on a test, or a CI on silence.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TimeLimit {
    pub id: String,
    pub regex: Lazy,
    /// For a `limit` on all the tests together: the `time` for which each unfinished one had run.
    pub running: Option<Lazy>,
    /// It is on all the tests together and names none, so the lines' times tell whether one hung.
    #[serde(default)]
    pub on_all_tests: bool,
    matches: Examples,
    rejects: Examples,
}

impl TimeLimit {
    pub fn faults(&self) -> Vec<String> {
        self.matches.faults(&self.rejects, |example| self.regex.is_match(example))
    }
}
