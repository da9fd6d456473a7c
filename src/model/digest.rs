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
    /// Sentences on the required checks that have not reported and the workflows that have not started, or may not have.
    pub unmet: Vec<String>,
    /// Sentences that change no decision, such as which red workflows do not count.
    pub notes: Vec<String>,
    /// The workflows that a push to the branch has started.
    pub run_on_push: BTreeSet<u64>,
    /// The jobs, by run and name, that the workflow's last green run skipped too.
    pub usually_skipped: BTreeSet<(u64, Masked)>,
    /// By green run.
    pub skipped_while_red: BTreeMap<u64, SkippedWhileRed>,
}

/// Jobs that a green run skipped, as a path filter does, and that did not pass when they last ran.
#[derive(Clone, Debug)]
pub struct SkippedWhileRed {
    pub jobs: Vec<Masked>,
    /// If only one step of the job was skipped, its name.
    pub step: Option<String>,
    pub was_cancelled: bool,
    /// The run that they did not pass in.
    pub red: RunInfo,
}

impl SkippedWhileRed {
    /// As in "a job that failed at 1a2b3c4".
    pub fn fate(&self) -> String {
        format!("{} at {}", if self.was_cancelled { "was cancelled" } else { "failed" }, self.red.short_sha())
    }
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
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Branch {
    /// `owner/name`.
    pub repo: String,
    /// The branch or tag.
    pub branch: RefName,
    /// The commit that was judged.
    pub commit: Option<String>,
    /// The decision for this branch alone.
    pub decision: Decision,
    /// Each thing that keeps the decision from `go`.
    pub reasons: Vec<String>,
    /// What changes no decision, such as red workflows that do not count.
    pub notes: Vec<String>,
    /// The runs that count.
    pub workflows: Vec<WorkflowResult>,
}

impl Branch {
    pub fn reasons_and_notes(&self) -> impl Iterator<Item = &String> {
        self.reasons.iter().chain(&self.notes)
    }
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct WorkflowResult {
    /// The workflow's name.
    pub name: String,
    /// The run's number.
    pub number: u64,
    /// The attempt that counts.
    pub attempt: u32,
    /// The run's commit. It differs from the branch's for a workflow that was left red.
    pub commit: String,
    /// The run's page.
    pub url: Option<String>,
    /// What it shows of the commit.
    pub state: State,
    /// Its jobs.
    pub jobs: Vec<JobResult>,
    /// The same jobs, laid out by their matrix axes.
    #[serde(skip)]
    pub grids: Vec<Grid>,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct JobResult {
    /// The job's name.
    pub name: String,
    /// What it shows of the commit.
    pub state: State,
    /// The cluster that it is in.
    pub fingerprint: Option<String>,
    /// The job's page.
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
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Waiver {
    /// As in the config.
    pub fingerprint: String,
    /// As in the config.
    pub reason: String,
    /// The last day on which it holds, in UTC.
    #[cfg_attr(test, schemars(with = "String"))]
    pub expires: Date,
    /// Whether it holds.
    pub status: WaiverStatus,
    /// The title of the cause that it names, if that stands.
    pub cause: Option<String>,
    /// If it has lapsed though its cause stands: how many problems of the same jobs no waiver covers.
    pub uncovered_problems: u64,
    /// The tests among those problems.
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
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct NeededWaiver {
    /// The waiver's `fingerprint`.
    pub fingerprint: String,
    /// The waiver's `message`.
    pub message: String,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct ChangedTest {
    /// The test's name.
    pub test: String,
    /// The message that was waived.
    pub first_message: String,
    /// The message now.
    pub message: String,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Trends {
    /// The period's first day.
    #[cfg_attr(test, schemars(with = "String"))]
    pub first_day: Date,
    /// Its last day.
    #[cfg_attr(test, schemars(with = "String"))]
    pub last_day: Date,
    /// How many runs it holds.
    pub runs: usize,
    /// How many of them failed.
    pub failed_runs: usize,
    /// The figures of this period.
    pub health: Health,
    /// Those of the equally long period before, if it has runs and they could be listed.
    pub previous: Option<Health>,
    /// Each outside fault in at least three jobs of two runs, with no pause over six hours and for at most two days.
    pub outages: Vec<Outage>,
    /// The causes that began in the period.
    pub new_causes: Vec<CauseSpan>,
    /// The causes that were fixed in it.
    pub fixed_causes: Vec<CauseSpan>,
    /// The flakiest jobs.
    pub flaky_jobs: Vec<Flake>,
    /// The flakiest tests.
    pub flaky_tests: Vec<Flake>,
    /// What the merge gate let through. It is null where no workflow has a gate.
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
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Slowing {
    /// `owner/name`.
    pub repo: String,
    /// The workflow's name.
    pub workflow: Masked,
    /// The job's name.
    pub job: Masked,
    /// The median of its first five runs.
    pub before_seconds: u64,
    /// The median of its last five runs.
    pub now_seconds: u64,
    /// Its `timeout-minutes`, in seconds.
    pub limit_seconds: Option<u64>,
    /// It takes 30% and a minute longer, and nearly all late runs are slower than nearly all early ones.
    pub is_slower: bool,
    /// It passes in 80% of its limit or more.
    pub is_near_limit: bool,
    /// The runs that were read, oldest first.
    pub runs: Vec<TimedRun>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct TimedRun {
    /// When it ran.
    #[cfg_attr(test, schemars(with = "String"))]
    pub time: Timestamp,
    /// How long the job took.
    pub seconds: u64,
    /// It reached its limit.
    pub timed_out: bool,
    /// Where it is on GitHub.
    pub url: Option<String>,
}

/// A job whose count of tests was steady for at least four runs, and has since stayed at 70% of that or less. A job
/// whose matrix has grown is left out.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct FewerTests {
    /// `owner/name`.
    pub repo: String,
    /// The workflow's name.
    pub workflow: Masked,
    /// The job's name.
    pub job: Masked,
    /// How many tests it ran.
    pub before: u64,
    /// How many it runs now.
    pub now: u64,
    /// The last run before the drop, of those that were read.
    pub last_full: Landmark,
    /// The first run after it.
    pub first_short: Landmark,
}

#[derive(Debug, Default)]
pub struct RunsWithProblem {
    /// The first few, newest first, each with a link to its job.
    pub latest: Vec<Landmark>,
    pub total: usize,
}

#[derive(Clone, Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct CauseSpan {
    /// The problem's fingerprint.
    pub fingerprint: String,
    /// Its title.
    pub title: String,
    /// Its category.
    pub category: Category,
    /// How many problems always came together with this one, itself included.
    pub problems: usize,
    /// The repositories that had it.
    pub repos: Vec<String>,
    /// How many jobs it failed in the period.
    pub failures: usize,
    /// The first run with it.
    pub first_seen: Landmark,
    /// The run in which it was gone.
    pub fixed: Option<Landmark>,
}

/// A job that failed and then passed on one commit, or a test that has been flaky.
#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Flake {
    /// `owner/name`.
    pub repo: String,
    /// The job's workflow. It is null for a test.
    pub workflow: Option<String>,
    /// The job's or the test's name.
    pub name: String,
    /// How often it flaked.
    pub flakes: usize,
    /// The runner time of the attempts that failed.
    pub minutes: u64,
    /// The latest such failure.
    pub url: Option<String>,
    /// The test's record. It is null for a job.
    pub record: Option<TestRecord>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Day {
    /// The day, in UTC.
    #[cfg_attr(test, schemars(with = "String"))]
    pub date: Date,
    /// The failed jobs by category, without those that another job caused or that a re-run copied.
    pub failures: BTreeMap<Category, usize>,
}
