//! Finds the warning that announced a failure.

use super::catalogue::as_label;
use super::item::{self, Item};
use super::{Analyzer, has_warnings};
use crate::model::{AnnotatedRun, AnnotationLevel as Level, Problem};

impl Analyzer<'_> {
    /// Whether some warning announces such a failure, so that it is worth looking for one.
    pub fn may_have_announced(&self, problem: &Problem) -> bool {
        let (failure, Ok(catalogue)) = (&problem.lead().failure, self.catalogue()) else { return false };
        catalogue
            .known
            .iter()
            .flat_map(|known| &known.spec.fails_with)
            .any(|regex| regex.is_match(failure.message.as_str()))
    }

    /// The title of the warning in `run` that announced the problem.
    pub fn announcement(&self, problem: &Problem, run: &AnnotatedRun) -> Option<String> {
        let message =
            &Some(problem.lead()).filter(|_| has_warnings(run) && self.may_have_announced(problem))?.failure.message;
        let announces = |item: &Item| {
            let (known, captured) = item.known.as_ref().filter(|_| item.level != Level::Failure)?;
            known.spec.fails_with.as_ref().filter(|regex| regex.is_match(message.as_str()))?;
            // Every job on an image fails with it, so another job's warning about that image counts.
            let names_image = captured.get("label").is_some_and(|label| as_label(message).contains(label));
            let is_same_job = problem.findings.iter().any(|it| it.failure.job == item.job.name);
            (names_image || is_same_job).then(|| captured.fill(&known.spec.title))
        };
        item::read(run, &run.jobs, self.catalogue().ok()?, self.today).iter().find_map(announces)
    }
}
