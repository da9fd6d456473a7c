//! One annotation, with the key of the group that it belongs to.

use std::collections::{HashMap, HashSet};

use jiff::civil::Date;
use jiff::tz::Offset;

use super::catalogue::{Captured, Catalogue, Known};
use super::deadline::{self, Deadline};
use super::diagnostic::Diagnostic;
use super::{shape, uses};
use crate::model::{AnnotatedJob, AnnotatedRun, Annotation, AnnotationLevel as Level, Conclusion, Origin};

pub struct Item<'a> {
    pub run: &'a AnnotatedRun,
    pub job: &'a AnnotatedJob,
    pub annotation: &'a Annotation,
    pub level: Level,
    pub known: Option<(&'a Known, Captured)>,
    pub diagnostic: Diagnostic,
    /// Equal for the items of one group.
    pub key: String,
    /// Equal for one message before and after its line has moved.
    pub identity: String,
    pub subjects: Vec<String>,
    pub deadlines: Vec<Deadline>,
    pub origin: Origin,
    pub changed: bool,
    pub on_added_line: bool,
}

/// An older store says only whether an annotation is an error.
pub fn level_of(annotation: &Annotation) -> Level {
    annotation.level.unwrap_or(if annotation.is_error { Level::Failure } else { Level::Warning })
}

/// The annotations of `jobs`, which are the run's own or its base's.
pub fn read<'a>(run: &'a AnnotatedRun, jobs: &'a [AnnotatedJob], known: &'a Catalogue, today: Date) -> Vec<Item<'a>> {
    let written = run.info.as_ref().map_or(today, |info| Offset::UTC.to_datetime(info.created_at).date());
    let mut items = Vec::new();
    for job in jobs {
        // MSBuild prints each warning again in its summary.
        let mut seen = HashSet::new();
        let of_job = job.annotations.iter().map(|annotation| Item::new(run, job, annotation, known, written));
        items.extend(of_job.filter(|item| {
            item.diagnostic.location().is_none_or(|place| seen.insert((place, item.diagnostic.text.clone())))
        }));
    }
    let lapsing =
        items.iter_mut().filter(|item| item.known.as_ref().is_some_and(|(known, _)| known.spec.deadline_lapses));
    lapsing.for_each(|item| item.deadlines.retain(|deadline| deadline.date >= today));
    items
}

/// Gives each item its key. rustc names a rule only the first time that it fires, so a shape lends its rule to others.
pub fn assign_keys<'i, 'a: 'i>(items: impl Iterator<Item = &'i mut Item<'a>>) {
    let mut items: Vec<(String, &mut Item)> = items.map(|item| (shape::shape(&item.diagnostic.text), item)).collect();
    let rules: HashMap<String, String> =
        items.iter().filter_map(|(shape, item)| Some((shape.clone(), item.diagnostic.rule.clone()?))).collect();
    for (shape, item) in &mut items {
        item.diagnostic.rule = item.diagnostic.rule.take().or_else(|| rules.get(shape).cloned());
        let is_failure = item.level == Level::Failure;
        item.key = match (&item.known, &item.diagnostic.rule) {
            (Some((known, captured)), _) => format!("{} {}", known.spec.id, captured.fill(&known.spec.title)),
            (None, Some(rule)) => format!("{is_failure} rule {rule}"),
            (None, None) => format!("{is_failure} shape {shape}"),
        };
    }
}

impl<'a> Item<'a> {
    fn new(
        run: &'a AnnotatedRun,
        job: &'a AnnotatedJob,
        annotation: &'a Annotation,
        catalogue: &'a Catalogue,
        written: Date,
    ) -> Self {
        let level = match level_of(annotation) {
            Level::Failure if job.conclusion == Conclusion::Success => Level::Warning,
            level => level,
        };
        // What failed a job is never harmless, whatever it looks like.
        let known = catalogue.recognise(&annotation.message);
        let known = known.filter(|(known, _)| !known.spec.harmless || level != Level::Failure);
        let stated = Diagnostic {
            text: annotation.message.clone(),
            rule: None,
            path: annotation.path.clone(),
            line: annotation.start_line,
        };
        let (diagnostic, subjects, deadlines) = match &known {
            Some((known, captured)) => {
                let mut subjects = uses::actions(&known.spec, captured);
                subjects.extend(["label", "image", "inputs", "subjects"].iter().flat_map(|name| captured.list(name)));
                (stated, subjects, deadline::of_known(&known.spec, captured, written))
            }
            None => {
                let diagnostic = stated.complete(annotation.title.as_deref(), catalogue);
                (diagnostic, Vec::new(), deadline::of_unknown(&annotation.message, written))
            }
        };
        Self {
            identity: shape::without_numbers(&diagnostic.text),
            key: String::new(),
            origin: Origin::Unknown,
            changed: false,
            on_added_line: false,
            run,
            job,
            annotation,
            level,
            known,
            diagnostic,
            subjects,
            deadlines,
        }
    }
}
