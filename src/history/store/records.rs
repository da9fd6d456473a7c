//! The shapes of the store's JSON, so that the model can change without breaking a store. A field that is added needs
//! a default, and none is ever renamed.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize, Serializer};

use crate::log::Evidence;
use crate::model::{Annotation, AnnotationLevel, Conclusion, Event, Job, Masked, RefName, RunInfo, StepResult};

/// Declares the stored form of a model type that has the same fields. A field added to the model fails to compile
/// here, until it is given a place in the store.
macro_rules! record {
    ($record:ident of $model:ident { $($(#[$how:meta])* $field:ident: $type:ty,)+ } $(without $unstored:ident)?) => {
        #[derive(Default, Serialize, Deserialize)]
        #[serde(default)]
        pub struct $record {
            $($(#[$how])* $field: $type,)+
        }

        impl From<$model> for $record {
            fn from($model { $($field,)+ $($unstored: _)? }: $model) -> Self {
                Self { $($field,)+ }
            }
        }

        impl From<$record> for $model {
            fn from($record { $($field,)+ }: $record) -> Self {
                Self { $($field,)+ $($unstored: Default::default())? }
            }
        }
    };
}

record! {
    StoredRun of RunInfo {
        repo: String,
        id: u64,
        attempt: u32,
        number: u64,
        workflow_id: u64,
        workflow_name: Masked,
        workflow_path: String,
        event: Event,
        title: Masked,
        check_suite_id: Option<u64>,
        head_sha: String,
        #[serde(serialize_with = "unmasked")]
        head_branch: Option<RefName>,
        head_repo: Option<String>,
        conclusion: Conclusion,
        #[serde(skip)]
        is_waiting: bool,
        created_at: Timestamp,
        started_at: Option<Timestamp>,
        url: Option<String>,
        called_workflows: BTreeMap<String, String>,
    }
}

/// Stored runs are sought and compared by their branch.
fn unmasked<S: Serializer>(branch: &Option<RefName>, serializer: S) -> Result<S::Ok, S::Error> {
    branch.as_ref().map(RefName::raw).serialize(serializer)
}

record! {
    StoredStep of StepResult {
        number: Option<u32>,
        name: Masked,
        conclusion: Conclusion,
        started_at: Option<Timestamp>,
        completed_at: Option<Timestamp>,
    } without working_directory
}

record! {
    StoredAnnotation of Annotation {
        is_error: bool,
        message: String,
        location: Option<String>,
        line: Option<u64>,
        level: Option<AnnotationLevel>,
        title: Option<String>,
        path: Option<String>,
        start_line: Option<u64>,
    }
}

/// A job from GitHub, with what was read of it.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct StoredJob {
    id: Option<u64>,
    name: Masked,
    conclusion: Conclusion,
    steps: Vec<StoredStep>,
    annotations: Vec<StoredAnnotation>,
    labels: Vec<Masked>,
    machine: Option<Masked>,
    evidence: Option<Evidence>,
    log_unread: bool,
    url: Option<String>,
    started_at: Option<Timestamp>,
    completed_at: Option<Timestamp>,
    carried_over: bool,
}

impl From<Job> for StoredJob {
    fn from(job: Job) -> Self {
        Self {
            id: job.id,
            name: job.name,
            conclusion: job.conclusion,
            steps: job.steps.into_iter().map(Into::into).collect(),
            annotations: job.annotations.into_iter().map(Into::into).collect(),
            labels: job.labels,
            machine: job.machine,
            evidence: job.evidence,
            log_unread: job.log_unread,
            url: job.url,
            started_at: job.started_at,
            completed_at: job.completed_at,
            carried_over: job.carried_over,
        }
    }
}

impl From<StoredJob> for Job {
    fn from(job: StoredJob) -> Self {
        Self {
            id: job.id,
            name: job.name,
            conclusion: job.conclusion,
            steps: job.steps.into_iter().map(Into::into).collect(),
            annotations: job.annotations.into_iter().map(Into::into).collect(),
            labels: job.labels,
            machine: job.machine,
            evidence: job.evidence,
            log_unread: job.log_unread,
            url: job.url,
            started_at: job.started_at,
            completed_at: job.completed_at,
            carried_over: job.carried_over,
            // These belong to local files and to other apps' checks, which are never stored.
            is_check: false,
            is_waiting: false,
            runner: None,
            file: None,
            parts: Vec::new(),
        }
    }
}
