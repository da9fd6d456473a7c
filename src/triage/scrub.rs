//! Redacts the names that reach a report. Log lines and annotations are redacted as they are read.

use std::borrow::Cow;

use crate::model::{Finding, Report};
use crate::redact;

/// Before clustering, which cuts names into words that no longer look like secrets.
pub fn finding(Finding { failure, .. }: &mut Finding) {
    let optional = [&mut failure.step, &mut failure.workflow, &mut failure.file];
    failure.location.iter_mut().for_each(|it| it.path = redact::secrets(&it.path).into_owned().into());
    optional.into_iter().flatten().chain([&mut failure.job, &mut failure.message]).for_each(text);
}

pub fn report(report: &mut Report) {
    for run in &mut report.runs {
        run.head_branch.iter_mut().chain([&mut run.workflow_name]).for_each(text);
    }
    for warning in &mut report.warnings {
        warning.job.iter_mut().chain(&mut warning.file).chain([&mut warning.message]).for_each(text);
    }
    report.gaps.iter_mut().flat_map(|gap| [&mut gap.source, &mut gap.message]).for_each(text);
}

fn text(text: &mut String) {
    if let Cow::Owned(redacted) = redact::secrets(text) {
        *text = redacted;
    }
}
