//! Turns many annotations into a few things to do. It does no I/O.

pub mod announced;
mod catalogue;
mod deadline;
mod diagnostic;
mod group;
mod item;
pub mod logged;
mod origin;
pub mod sample;
mod shape;
pub mod summary;
mod uses;

use std::cmp::Reverse;
use std::collections::BTreeMap;

use jiff::civil::Date;

pub use catalogue::{Catalogue, Spec};

use crate::config::Config;
use crate::config::annotations::{FailOn, Policy};
use crate::model::{
    AnnotatedRun, AnnotationGroup, AnnotationLevel as Level, AnnotationReport, NewWarning, Origin, SilencedGroup,
};
use crate::patterns::Paths;
use item::Item;

/// Groups annotations. It loads the catalogue when it first meets one.
pub struct Analyzer<'a> {
    config: &'a Config,
    paths: &'a Paths,
    today: Date,
    catalogue: std::cell::OnceCell<Catalogue>,
}

impl<'a> Analyzer<'a> {
    pub fn new(config: &'a Config, paths: &'a Paths, today: Date) -> Self {
        Self { config, paths, today, catalogue: std::cell::OnceCell::new() }
    }

    pub fn catalogue(&self) -> anyhow::Result<&Catalogue> {
        if let Some(catalogue) = self.catalogue.get() {
            return Ok(catalogue);
        }
        let loaded = self.config.warnings(self.paths)?;
        Ok(self.catalogue.get_or_init(|| loaded))
    }

    /// Whether any of the run's annotations names something to look for in its workflow.
    pub fn needs_workflow(&self, run: &AnnotatedRun) -> bool {
        let Ok(catalogue) = self.catalogue() else { return false };
        let annotations = run.jobs.iter().flat_map(|job| &job.annotations);
        let mut known = annotations.filter_map(|annotation| catalogue.recognise(&annotation.message));
        known.any(|(known, captured)| uses::has_target(&known.spec, &captured))
    }

    /// The groups in order, and those that the config silences. The rest of the report is left empty.
    pub fn group(&self, runs: &[AnnotatedRun]) -> anyhow::Result<AnnotationReport> {
        let mut report = AnnotationReport::default();
        if runs.iter().flat_map(|run| &run.jobs).all(|job| job.annotations.is_empty()) {
            return Ok(report);
        }
        let mut alike = BTreeMap::<String, Vec<Item>>::new();
        for item in items(runs, self.catalogue()?, self.today) {
            alike.entry(item.key.clone()).or_default().push(item);
        }
        let mut groups: Vec<_> = alike.values().map(|items| group::of(items, self.today)).collect();
        groups.sort_by_key(urgency);
        for group in groups {
            match self.config.annotations.reason_to_silence(&group.id, self.today) {
                Some(reason) => {
                    let AnnotationGroup { id, title, count, .. } = group;
                    report.silenced.push(SilencedGroup { id, title, count, reason: reason.to_owned() });
                }
                None => report.groups.push(group),
            }
        }
        Ok(report)
    }
}

pub fn has_warnings(run: &AnnotatedRun) -> bool {
    run.jobs.iter().flat_map(|job| &job.annotations).any(|annotation| item::level_of(annotation) != Level::Failure)
}

fn items<'a>(runs: &'a [AnnotatedRun], catalogue: &'a Catalogue, today: Date) -> Vec<Item<'a>> {
    let read = |run: &'a AnnotatedRun| {
        let base = run.base.as_deref().unwrap_or_default();
        (item::read(run, &run.jobs, catalogue, today), item::read(run, base, catalogue, today))
    };
    let mut sides: Vec<_> = runs.iter().map(read).collect();
    item::assign_keys(sides.iter_mut().flat_map(|(own, base)| own.iter_mut().chain(base)));
    for ((own, base), run) in sides.iter_mut().zip(runs) {
        origin::trace(own, base, run);
    }
    sides.into_iter().flat_map(|(own, _)| own).collect()
}

/// Dated ones by date, then new ones, then the largest. Harmless ones come last.
fn urgency(group: &AnnotationGroup) -> impl Ord + use<> {
    let is_new = group.origin == Origin::New;
    let is_new_in_change = group.places.iter().any(|place| place.origin == Origin::New && place.changed);
    let is_notice = group.level == Level::Notice;
    let date = (group.deadline.is_none(), group.deadline);
    (group.harmless, date, !is_new, !is_new_in_change, is_notice, Reverse((group.size(), group.count)))
}

/// Whether the group makes `--exit-status` fail.
pub fn breaks_policy(group: &AnnotationGroup, policy: &Policy) -> bool {
    let applies = |condition: &FailOn| match condition {
        FailOn::New => group.origin == Origin::New && group.level != Level::Notice,
        FailOn::Deadline => group.days_left.is_some_and(|days| days <= i32::from(policy.deadline_days)),
    };
    !group.harmless && policy.fail_on.iter().any(applies)
}

/// The warnings that a pull request brings to the files that it changes. With no base to compare, those on its own lines.
pub fn new_in_changed_files(groups: &[AnnotationGroup]) -> Vec<NewWarning> {
    let warnings = groups.iter().filter(|group| group.level == Level::Warning && !group.harmless);
    let places = warnings.flat_map(|group| &group.places).filter(|place| match place.origin {
        Origin::New => place.changed,
        Origin::Unknown => place.on_added_line,
        Origin::Base | Origin::Flaky | Origin::Drift => false,
    });
    let mut new: Vec<_> =
        places.map(|place| NewWarning { location: place.location.clone(), message: place.message.clone() }).collect();
    new.sort_by_cached_key(|warning| crate::model::job_name::sort_key(&warning.location));
    new
}
