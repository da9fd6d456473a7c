//! Takes annotations from a log, which has those that GitHub's limits left out.

use std::collections::BTreeSet;

use super::shape::first_line;
use crate::log::{Evidence, Mark, StepKind};
use crate::model::{AnnotatedJob, Annotation, AnnotationLevel as Level, Coverage, Job};

const CAP_FOR_A_STEP: usize = 10;
const CAP_FOR_A_JOB: usize = 50;

/// A job with the annotations that are in hand: from GitHub or a pasted page, from its log, or both.
pub fn job(job: &Job) -> AnnotatedJob {
    let Job { id, name, conclusion, .. } = job;
    let mut read = AnnotatedJob { id: *id, name: name.clone(), conclusion: *conclusion, ..AnnotatedJob::default() };
    read.is_other_check = job.is_check;
    set_annotations(&mut read, job.annotations.clone());
    if let Some(evidence) = &job.evidence
        && (read.annotations.is_empty() || read.coverage == Coverage::Capped)
    {
        complete(&mut read, evidence);
    } else if let Some(evidence) = &job.evidence {
        name_actions(&mut read, evidence);
    }
    read
}

/// GitHub does not say which step an annotation is from, so a job with ten of a level may have reached the cap.
pub fn set_annotations(job: &mut AnnotatedJob, annotations: Vec<Annotation>) {
    let of_level = |level| annotations.iter().filter(|annotation| annotation.level == Some(level)).count();
    let most = [Level::Failure, Level::Warning, Level::Notice].map(of_level).into_iter().max().unwrap_or(0);
    let is_capped = !job.is_other_check && (most >= CAP_FOR_A_STEP || annotations.len() >= CAP_FOR_A_JOB);
    job.coverage = if is_capped { Coverage::Capped } else { Coverage::Whole };
    job.annotations = annotations;
}

/// Whether a cap may have cut off some of the job's annotations of this level.
pub fn may_lack(job: &AnnotatedJob, level: Option<Level>) -> bool {
    let of_level = job.annotations.iter().filter(|annotation| annotation.level == level);
    job.coverage == Coverage::Capped && (job.stated_count >= CAP_FOR_A_JOB || of_level.count() >= CAP_FOR_A_STEP)
}

/// Adds those of the log that the job lacks. A problem matcher's annotation is a part of its line in the log.
pub fn complete(job: &mut AnnotatedJob, log: &Evidence) {
    let mut unmatched: Vec<&Annotation> = job.annotations.iter().collect();
    let mut more = in_log(log);
    more.retain(|logged| {
        let is_same = |it: &&Annotation| it.level == logged.level && logged.message.contains(first_line(&it.message));
        unmatched.iter().position(is_same).map(|at| unmatched.remove(at)).is_none()
    });
    // A log that lacks as many as a capped step has is not the whole story.
    let is_whole = log.annotations_dropped == 0 && unmatched.len() < CAP_FOR_A_STEP;
    job.coverage = if is_whole { Coverage::Whole } else { Coverage::Capped };
    job.annotations.extend(more);
    name_actions(job, log);
}

/// An action calls itself "this action", and only the log shows whose step that was.
fn name_actions(job: &mut AnnotatedJob, log: &Evidence) {
    for annotation in &mut job.annotations {
        let Some(rest) = annotation.message.strip_prefix("This action ") else { continue };
        let logged = log.annotations.iter().filter(|it| it.message.contains(first_line(&annotation.message)));
        let steps = logged
            .filter_map(|logged| log.steps.outline().iter().rfind(|step| (1..logged.line).contains(&step.first_line)));
        let actions: BTreeSet<&str> = steps.filter(|it| it.kind == StepKind::Action).map(|it| &*it.heading).collect();
        if let [action] = Vec::from_iter(actions)[..] {
            annotation.message = format!("The action {action} {rest}");
        }
    }
}

fn in_log(log: &Evidence) -> Vec<Annotation> {
    let annotation =
        |level, message: &str| Annotation { level: Some(level), message: message.to_owned(), ..Annotation::default() };
    let lines = log.steps.outline().iter().flat_map(|step| &step.lines);
    let errors = lines.filter(|line| matches!(line.mark, Mark::Error | Mark::Trailer));
    let others = log.annotations.iter();
    let others = others.map(|it| annotation(if it.is_notice { Level::Notice } else { Level::Warning }, &it.message));
    errors.map(|line| annotation(Level::Failure, &line.text)).chain(others).collect()
}
