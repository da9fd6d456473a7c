//! The one rule for which of a job's steps its failure kept from running, and which of those held work.

use wildmatch::WildMatch;

use crate::model::{Conclusion, Job, Masked};
use crate::patterns::words::{self, CONDITIONS, DOUBTFUL_HOUSEKEEPING, HOUSEKEEPING, THINGS_STOPPED, WORK_VERBS};

/// The steps that did not run after the first that did not pass, without the clean-up that the runner adds to an action.
pub fn steps(job: &Job) -> impl Iterator<Item = &Masked> {
    let has_gone_well = |conclusion| matches!(conclusion, Conclusion::Success | Conclusion::Skipped);
    let later = job.steps.iter().skip_while(move |step| has_gone_well(step.conclusion)).skip(1);
    let unrun = later.filter(|step| !matches!(step.conclusion, Conclusion::Success | Conclusion::Failure));
    let is_added = |name: &Masked| {
        name.strip_prefix("Post ").is_some_and(|action| {
            job.steps.iter().any(|step| step.name == action) || action.starts_with("Run ") || is_housekeeping(name)
        })
    };
    unrun.map(|step| &step.name).filter(move |name| !is_added(name))
}

/// Those of them that do more than upload or clean up. `may_skip` names others that do not count, with wildcards.
pub fn work(job: &Job, may_skip: &[&str]) -> Vec<Masked> {
    steps(job).filter(|name| !is_housekeeping(name) && !is_named(name, may_skip)).cloned().collect()
}

pub fn is_named(name: &str, patterns: &[&str]) -> bool {
    patterns.iter().any(|pattern| WildMatch::new_case_insensitive(pattern).matches(name))
}

/// GitHub gives only a step's name, so one that leaves any doubt is work.
pub fn is_housekeeping(name: &str) -> bool {
    if is_named_after_work(name) {
        return false;
    }
    let name = name.to_lowercase().replace(',', " and ");
    let name = name.trim_start_matches(|c: char| !c.is_alphanumeric());
    let words: Vec<&str> = words::of(name).collect();
    let goes_on_to_work =
        words.windows(2).any(|two| ["and", "&", "+", "then"].contains(&two[0]) && WORK_VERBS.has(two[1]));
    let mut object = words.iter().skip(1).take_while(|word| !CONDITIONS.has(word));
    let stops_service = name.starts_with("stop ") && object.any(|word| THINGS_STOPPED.has(word));
    (HOUSEKEEPING.opens(name) || stops_service) && !goes_on_to_work
        || DOUBTFUL_HOUSEKEEPING.opens(name) && !words.iter().any(|word| WORK_VERBS.has(word))
}

/// "Upload tests (S3)" tests uploads, and "Upload the logs of failed tests" does not.
fn is_named_after_work(name: &str) -> bool {
    let name = name.to_lowercase();
    let subject = words::of(name.split('(').next().unwrap_or_default());
    subject.take_while(|word| !words::STEP_PREPOSITIONS.has(word)).last().is_some_and(|it| words::WORK_NOUNS.has(it))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_that_may_hold_work_is_no_housekeeping() {
        for name in
            ["Upload test results", "Run actions/upload-artifact@v4", "🧹 Clean up", "Stop containers", "Post comment"]
        {
            assert!(is_housekeeping(name), "{name}");
        }
        for name in [
            "Upload and verify the wheels",
            "Clean build",
            "Post deploy checks",
            "Run the tests",
            "Test uploads",
            "Stop on API breakage",
            "Stop if the server is slow",
            "Stop regressions",
        ] {
            assert!(!is_housekeeping(name), "{name}");
        }
    }
}
