//! The release digest, and what it is decided from.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use jiff::Timestamp;
use jiff::civil::Date;
use serde::Serialize;

use super::{
    Category, Cluster, Decision, Gap, Health, Landmark, Masked, Outage, Problem, RefName, Run, RunInfo, State,
    TestRecord, WaiverStatus, Warning,
};

/// The runs that a branch or tag is judged on.
#[derive(Clone, Debug, Default)]
pub struct Tip {
    pub repo: String,
    pub branch: RefName,
    /// Where the branch or tag stands, if GitHub said.
    pub head: Option<String>,
    /// The head if it has runs, or else the newest commit that has.
    pub commit: Option<String>,
    /// GitHub listed the runs just now, and in full.
    pub is_current: bool,
    /// The runs that count at `commit`.
    pub latest: Vec<RunInfo>,
    /// Other apps' checks at `commit`, a run for each app.
    pub checks: Vec<Run>,
    /// The last runs of workflows that are red or unfinished at an earlier commit, and have not run since.
    pub left_behind: Vec<RunInfo>,
    /// A sentence on the checks that the branch requires, if any has not reported or may not have.
    pub unmet: Option<String>,
    /// Sentences that change no decision, such as which red workflows do not count.
    pub notes: Vec<String>,
    /// The workflows that a push to the branch has started.
    pub run_on_push: BTreeSet<u64>,
    /// The jobs, by run and name, that the workflow's last green run skipped too.
    pub usually_skipped: BTreeSet<(u64, Masked)>,
    /// By green run.
    pub skipped_while_red: BTreeMap<u64, SkippedWhileRed>,
}

/// Jobs that a green run skipped, as a path filter does, and that failed when they last ran.
#[derive(Clone, Debug)]
pub struct SkippedWhileRed {
    pub jobs: Vec<Masked>,
    /// The run that they failed in.
    pub red: RunInfo,
}

impl Tip {
    pub fn runs(&self) -> impl Iterator<Item = &RunInfo> {
        self.latest.iter().chain(&self.left_behind)
    }
}

#[derive(Debug)]
pub struct Digest {
    pub decision: Decision,
    /// Why, in a sentence.
    pub summary: String,
    pub generated_at: Timestamp,
    pub branches: Vec<Branch>,
    pub clusters: Vec<OpenCause>,
    /// What the clusters point into.
    pub problems: Vec<Problem>,
    /// The indexes of the problems that waivers cover in every job that has them.
    pub waived_problems: BTreeSet<usize>,
    pub waivers: Vec<Waiver>,
    /// `None` when the period has no runs.
    pub period: Option<Trends>,
    /// The groups of annotations that have a deadline, the most pressing first.
    pub will_break_soon: Vec<super::AnnotationGroup>,
    pub warnings: Vec<Warning>,
    pub gaps: Vec<Gap>,
}

impl Digest {
    pub fn slowing(&self) -> &[Slowing] {
        self.period.as_ref().map_or(&[], |trends| &trends.slowing)
    }

    pub fn fewer_tests(&self) -> &[FewerTests] {
        self.period.as_ref().map_or(&[], |trends| &trends.fewer_tests)
    }
}

#[derive(Debug, Serialize)]
pub struct Branch {
    pub repo: String,
    pub branch: RefName,
    pub commit: Option<String>,
    pub decision: Decision,
    /// Each thing that keeps the decision from `go`.
    pub reasons: Vec<String>,
    /// What is worth knowing, but changes no decision.
    pub notes: Vec<String>,
    pub workflows: Vec<WorkflowResult>,
}

impl Branch {
    pub fn reasons_and_notes(&self) -> impl Iterator<Item = &String> {
        self.reasons.iter().chain(&self.notes)
    }
}

#[derive(Debug, Serialize)]
pub struct WorkflowResult {
    pub name: String,
    pub number: u64,
    pub attempt: u32,
    /// Differs from the branch's for a workflow that was left red.
    pub commit: String,
    pub url: Option<String>,
    pub state: State,
    pub jobs: Vec<JobResult>,
    /// The same jobs, laid out by their matrix axes.
    #[serde(skip)]
    pub grids: Vec<Grid>,
}

#[derive(Clone, Debug, Serialize)]
pub struct JobResult {
    pub name: String,
    pub state: State,
    /// The cluster that it is in.
    pub fingerprint: Option<String>,
    pub url: Option<String>,
}

/// Jobs of one matrix. Those of none form a grid with no columns, and one job a row.
#[derive(Debug)]
pub struct Grid {
    pub columns: Vec<String>,
    /// Each row's label, and its job in each column.
    pub rows: Vec<(String, Vec<Option<JobResult>>)>,
}

/// A cluster that stands at a branch's newest commit.
#[derive(Debug)]
pub struct OpenCause {
    pub cluster: Cluster,
    /// It stands in the release's way: it is no knock-on, is not waived, and its workflow does not allow it to fail.
    pub blocks: bool,
    pub waived: bool,
    /// If it blocks: the waivers that its jobs would need.
    pub needed_waivers: Vec<NeededWaiver>,
    pub repos: Vec<String>,
    /// When it first failed in the streak that still lasts.
    pub since: Timestamp,
    pub age_days: i64,
}

#[derive(Clone, Debug, Serialize)]
pub struct Waiver {
    pub fingerprint: String,
    pub reason: String,
    /// The last day on which it holds, in UTC.
    pub expires: Date,
    pub status: WaiverStatus,
    /// The title of the cause that it names, if that stands.
    pub cause: Option<String>,
    /// If it has lapsed though its cause stands: how many problems of the same jobs no waiver covers, and their tests.
    pub uncovered_problems: u64,
    pub uncovered_tests: Vec<String>,
    /// Always 0, since a waiver covers only a problem that is listed.
    pub unlisted_problems: u64,
    /// If it has lapsed: the tests with its fingerprint that now fail with another message.
    pub changed_tests: Vec<ChangedTest>,
    /// If it is active: the steps that its jobs skipped after failing.
    pub skipped_steps: Vec<String>,
    /// If it has lapsed though its cause stands: the waivers that those jobs now need.
    pub needed: Vec<NeededWaiver>,
}

/// What a waiver must say to cover a problem as it stands.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct NeededWaiver {
    pub fingerprint: String,
    pub message: String,
}

#[derive(Clone, Debug, Serialize)]
pub struct ChangedTest {
    pub test: String,
    pub first_message: String,
    pub message: String,
}

#[derive(Debug, Serialize)]
pub struct Trends {
    pub first_day: Date,
    pub last_day: Date,
    pub runs: usize,
    pub failed_runs: usize,
    pub health: Health,
    /// That of the equally long period before, if it has runs and they could be listed.
    pub previous: Option<Health>,
    pub outages: Vec<Outage>,
    pub new_causes: Vec<CauseSpan>,
    pub fixed_causes: Vec<CauseSpan>,
    pub flaky_jobs: Vec<Flake>,
    pub flaky_tests: Vec<Flake>,
    /// `None` where no workflow has a merge gate.
    pub let_through: Option<super::LetThrough>,
    /// These two are at the top of the JSON, the most pressing first.
    #[serde(skip)]
    pub slowing: Vec<Slowing>,
    #[serde(skip)]
    pub fewer_tests: Vec<FewerTests>,
    /// By fingerprint.
    #[serde(skip)]
    pub runs_by_problem: HashMap<String, RunsWithProblem>,
    /// Every day from the first to the last.
    pub days: Vec<Day>,
}

/// A job that takes longer than it did, or nearly as long as it may.
#[derive(Debug, Serialize)]
pub struct Slowing {
    pub repo: String,
    pub workflow: Masked,
    pub job: Masked,
    pub before_seconds: u64,
    pub now_seconds: u64,
    pub limit_seconds: Option<u64>,
    pub is_slower: bool,
    pub is_near_limit: bool,
    /// The runs that were read, oldest first.
    pub runs: Vec<TimedRun>,
}

#[derive(Debug, Serialize)]
pub struct TimedRun {
    pub time: Timestamp,
    pub seconds: u64,
    pub timed_out: bool,
    pub url: Option<String>,
}

/// A job that passes, but with far fewer tests than it did.
#[derive(Debug, Serialize)]
pub struct FewerTests {
    pub repo: String,
    pub workflow: Masked,
    pub job: Masked,
    pub before: u64,
    pub now: u64,
    /// Of the runs that were read, those on either side of the drop.
    pub last_full: Landmark,
    pub first_short: Landmark,
}

#[derive(Debug, Default)]
pub struct RunsWithProblem {
    /// The first few, newest first, each with a link to its job.
    pub latest: Vec<Landmark>,
    pub total: usize,
}

#[derive(Clone, Debug, Serialize)]
pub struct CauseSpan {
    pub fingerprint: String,
    pub title: String,
    pub category: Category,
    /// How many problems always came together with this one, itself included.
    pub problems: usize,
    pub repos: Vec<String>,
    /// How many jobs it failed in the period.
    pub failures: usize,
    pub first_seen: Landmark,
    pub fixed: Option<Landmark>,
}

/// A job that failed and then passed on one commit, or a test that has been flaky.
#[derive(Debug, Serialize)]
pub struct Flake {
    pub repo: String,
    /// `None` for a test.
    pub workflow: Option<String>,
    pub name: String,
    pub flakes: usize,
    /// The runner time of the attempts that failed.
    pub minutes: u64,
    /// The latest such failure.
    pub url: Option<String>,
    /// `None` for a job.
    pub record: Option<TestRecord>,
}

#[derive(Debug, Serialize)]
pub struct Day {
    pub date: Date,
    /// Failed jobs, without knock-ons or the copies in a re-run.
    pub failures: BTreeMap<Category, usize>,
}
