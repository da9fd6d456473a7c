//! Masks all that is kept of one job together, so that a value which one line gives away is shown by none.

use super::{Evidence, Line, Step};
use crate::model::{Annotation, FailedCase, Job};
use crate::redact::Known;

/// Texts that followed each other in the input.
type Passage<'a> = Vec<&'a mut String>;

pub fn mask_evidence(evidence: &mut Evidence, known: &mut Known) {
    known.mask(of_evidence(evidence));
}

/// `known` is what the job's log gave away while it was read, if that is at hand.
pub fn mask_job(job: &mut Job, mut known: Known) {
    let Job { annotations, evidence, .. } = job;
    known.mask(
        evidence.iter_mut().flat_map(of_evidence).chain(annotations.iter_mut().flat_map(of_annotation)).collect(),
    );
}

pub fn mask_annotations(annotations: &mut [Annotation], known: &mut Known) {
    known.mask(annotations.iter_mut().flat_map(of_annotation).collect());
}

fn of_evidence(evidence: &mut Evidence) -> Vec<Passage<'_>> {
    let Evidence { steps, annotations, environment, versions, report, .. } = evidence;
    let single = annotations.iter_mut().map(|annotation| &mut annotation.message).chain(environment.values_mut());
    let cases = report.iter_mut().flat_map(|report| &mut report.cases).flat_map(of_case);
    let versions =
        versions.iter_mut().flat_map(|it| [&mut it.name, &mut it.version].into_iter().chain(&mut it.needed_by));
    steps
        .iter_mut()
        .flat_map(of_step)
        .chain([versions.collect()])
        .chain(cases)
        .chain(single.map(|text| vec![text]))
        .collect()
}

fn of_step(step: &mut Step) -> Vec<Passage<'_>> {
    let names = [&mut step.heading].into_iter().chain(&mut step.name).collect();
    let blocks = step.blocks.iter_mut().map(|block| texts(block.heading.iter_mut().chain(&mut block.lines)));
    let unfinished = step.progress.iter_mut().flat_map(|it| &mut it.unfinished);
    let unfinished = unfinished.flat_map(|it| [&mut it.line.text].into_iter().chain(&mut it.test).chain(&mut it.file));
    [names, texts(&mut step.script), texts(&mut step.lines), texts(&mut step.spare_lines)]
        .into_iter()
        .chain(blocks)
        .chain(unfinished.map(|text| vec![text]))
        .collect()
}

fn texts<'a>(lines: impl IntoIterator<Item = &'a mut Line>) -> Passage<'a> {
    lines.into_iter().map(|line| &mut line.text).collect()
}

fn of_case(case: &mut FailedCase) -> [Passage<'_>; 4] {
    let text = case.text.iter_mut().map(|(_, line)| line).collect();
    [vec![&mut case.name], vec![&mut case.message], case.file.iter_mut().collect(), text]
}

fn of_annotation(annotation: &mut Annotation) -> impl Iterator<Item = Passage<'_>> {
    let Annotation { message, title, location, path, .. } = annotation;
    [Some(message), title.as_mut(), location.as_mut(), path.as_mut()].into_iter().flatten().map(|text| vec![text])
}
