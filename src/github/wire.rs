//! GitHub's JSON, read leniently: almost any field may be null or absent, and one odd item must not lose a page.

use jiff::{SignedDuration, Timestamp};
use serde::Deserialize;

use crate::log::mask_annotations;
use crate::model::{self, AnnotationLevel, Conclusion, Event, Masked, RefName, RunInfo};
use crate::redact::Known;

/// The status of a job, and of its run, at an environment's gate.
const WAITING: &str = "waiting";

#[derive(Deserialize)]
pub struct RunPage {
    pub total_count: Option<usize>,
    pub workflow_runs: Vec<Run>,
}

#[derive(Deserialize)]
pub struct Run {
    id: u64,
    name: Option<Masked>,
    path: Option<String>,
    event: Option<Event>,
    display_title: Option<Masked>,
    check_suite_id: Option<u64>,
    status: Option<String>,
    conclusion: Option<String>,
    run_number: Option<u64>,
    run_attempt: Option<u32>,
    workflow_id: Option<u64>,
    head_sha: Option<String>,
    head_branch: Option<RefName>,
    repository: Option<Repository>,
    head_repository: Option<Repository>,
    created_at: Option<String>,
    run_started_at: Option<String>,
    html_url: Option<String>,
    referenced_workflows: Option<Vec<Called>>,
}

#[derive(Deserialize)]
struct Called {
    path: Option<String>,
    sha: Option<String>,
}

#[derive(Deserialize)]
pub struct Repository {
    pub full_name: Option<String>,
}

impl Run {
    /// `repo` is the name that was asked for. GitHub's own spelling wins, so that forks can be told by comparing.
    pub fn into_info(self, repo: &str) -> RunInfo {
        let (path, started_at) = (self.path.unwrap_or_default(), time(self.run_started_at));
        RunInfo {
            repo: self.repository.and_then(|repo| repo.full_name).unwrap_or_else(|| repo.to_owned()),
            id: self.id,
            attempt: self.run_attempt.unwrap_or(1),
            number: self.run_number.unwrap_or_default(),
            workflow_id: self.workflow_id.unwrap_or_default(),
            workflow_name: self.name.filter(|name| !name.is_empty()).unwrap_or_else(|| path.as_str().into()),
            workflow_path: path,
            event: self.event.unwrap_or_default(),
            title: self.display_title.unwrap_or_default(),
            check_suite_id: self.check_suite_id,
            head_sha: self.head_sha.unwrap_or_default(),
            head_branch: self.head_branch,
            head_repo: self.head_repository.and_then(|repo| repo.full_name),
            is_waiting: self.status.as_deref() == Some(WAITING),
            conclusion: conclusion(self.status, self.conclusion),
            created_at: time(self.created_at).or(started_at).unwrap_or_default(),
            started_at: self.run_attempt.and(started_at),
            url: self.html_url,
            called_workflows: self
                .referenced_workflows
                .into_iter()
                .flatten()
                .filter_map(|it| it.path.zip(it.sha))
                .collect(),
        }
    }
}

#[derive(Deserialize)]
pub struct JobPage {
    pub jobs: Vec<Job>,
}

/// The group of GitHub's own runners, whose names say nothing of the machine.
const HOSTED: &str = "GitHub Actions";

#[derive(Deserialize)]
pub struct Job {
    pub id: u64,
    pub run_id: Option<u64>,
    pub run_attempt: Option<u32>,
    name: Option<Masked>,
    status: Option<String>,
    conclusion: Option<String>,
    steps: Option<Vec<Step>>,
    labels: Option<Vec<Masked>>,
    runner_name: Option<String>,
    runner_group_name: Option<String>,
    html_url: Option<String>,
    started_at: Option<String>,
    completed_at: Option<String>,
}

#[derive(Deserialize)]
struct Step {
    number: Option<u32>,
    name: Option<Masked>,
    status: Option<String>,
    conclusion: Option<String>,
    started_at: Option<String>,
    completed_at: Option<String>,
}

impl Job {
    pub fn into_job(self, run: &RunInfo) -> model::Job {
        let started_at = time(self.started_at);
        let predates_attempt = started_at.zip(run.started_at).is_some_and(|(job, attempt)| job < attempt);
        // A job that ended with no conclusion may be why its run is red.
        let has_no_result = self.status.as_deref() == Some("completed") && self.conclusion.is_none();
        let ended = if has_no_result && run.conclusion.is_red() { Some("failure".to_owned()) } else { self.conclusion };
        model::Job {
            id: Some(self.id),
            name: self.name.unwrap_or_else(|| format!("job {}", self.id).into()),
            is_waiting: self.status.as_deref() == Some(WAITING),
            conclusion: conclusion(self.status, ended),
            steps: self.steps.into_iter().flatten().map(Step::into_result).collect(),
            machine: self.runner_name.clone().map(Masked::from).filter(|name| {
                !(name.is_empty() || name.starts_with(HOSTED) || self.runner_group_name.as_deref() == Some(HOSTED))
            }),
            labels: self.labels.unwrap_or_default(),
            runner: self.runner_name,
            url: self.html_url.or_else(|| Some(format!("{}/job/{}", run.url.as_ref()?, self.id))),
            started_at,
            completed_at: time(self.completed_at),
            carried_over: run.attempt > 1 && predates_attempt,
            ..model::Job::default()
        }
    }
}

impl Step {
    fn into_result(self) -> model::StepResult {
        model::StepResult {
            number: self.number,
            name: self.name.unwrap_or_default(),
            conclusion: conclusion(self.status, self.conclusion),
            started_at: time(self.started_at),
            completed_at: time(self.completed_at),
            working_directory: None,
        }
    }
}

#[derive(Deserialize)]
pub struct Annotation {
    annotation_level: Option<String>,
    title: Option<String>,
    message: Option<String>,
    path: Option<String>,
    start_line: Option<u64>,
}

impl Annotation {
    /// One job's, masked together.
    pub fn all(listed: Vec<Self>) -> Vec<model::Annotation> {
        let mut annotations: Vec<_> = listed.into_iter().filter_map(Self::into_annotation).collect();
        mask_annotations(&mut annotations, &mut Known::default());
        annotations
    }

    fn into_annotation(self) -> Option<model::Annotation> {
        let stated = |text: Option<String>| text.filter(|it| !it.trim().is_empty());
        let title = stated(self.title);
        let message = stated(self.message).or_else(|| title.clone())?;
        let level = match self.annotation_level.as_deref() {
            Some("failure") => AnnotationLevel::Failure,
            Some("warning") => AnnotationLevel::Warning,
            _ => AnnotationLevel::Notice,
        };
        // With no file to pin it to, GitHub gives `.github` and a line of the step's log.
        let path = stated(self.path).filter(|path| path != ".github");
        let start_line = self.start_line.filter(|&line| line > 0 && path.is_some());
        Some(model::Annotation {
            is_error: level == AnnotationLevel::Failure,
            message,
            location: path
                .as_ref()
                .map(|path| start_line.map_or_else(|| path.clone(), |line| format!("{path}:{line}"))),
            line: None,
            level: Some(level),
            title,
            path,
            start_line,
        })
    }
}

/// The body of an error.
#[derive(Deserialize)]
pub struct Refusal {
    message: String,
    #[serde(default)]
    errors: serde_json::Value,
}

impl Refusal {
    pub fn into_message(self) -> String {
        const MAX_CHARS: usize = 300;
        let message = match self.errors[0]["message"].as_str() {
            Some(detail) => format!("{}: {detail}", self.message),
            None => self.message,
        };
        message.trim_end_matches('.').chars().take(MAX_CHARS).collect()
    }
}

pub fn conclusion(status: Option<String>, conclusion: Option<String>) -> Conclusion {
    if status.is_some_and(|status| status != "completed") {
        return Conclusion::Unfinished;
    }
    match conclusion.as_deref() {
        None => Conclusion::Unfinished,
        Some("success" | "neutral") => Conclusion::Success,
        Some("skipped") => Conclusion::Skipped,
        Some("cancelled" | "stale") => Conclusion::Cancelled,
        Some("timed_out") => Conclusion::TimedOut,
        Some("action_required") => Conclusion::ActionRequired,
        Some("startup_failure") => Conclusion::StartupFailure,
        // A word that GitHub adds later must not pass for green.
        Some(_) => Conclusion::Failure,
    }
}

/// A time far in the future is as good as none: a period that reached it would have millions of days.
pub fn time(text: Option<String>) -> Option<Timestamp> {
    const FARTHEST: SignedDuration = SignedDuration::from_hours(10 * 365 * 24);
    text?.parse().ok().filter(|time: &Timestamp| time.duration_since(Timestamp::now()) < FARTHEST)
}
