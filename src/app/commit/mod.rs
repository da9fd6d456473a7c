//! What counts at a commit: which runs, which of their jobs, and which checks of other apps. Every use case asks here.

mod checks;
mod lookup;
mod rule;
mod tested;

use anyhow::Context as _;

pub use checks::{Checks, required_note};
pub use lookup::Lookup;
pub use rule::{counted, inherited};
pub use tested::{has_results, why_no_results};

use super::session::Session;
use super::triage;
use crate::github::{Pull, RunFilter};
use crate::model::{Conclusion, Run, RunInfo, Warning};
use crate::patterns::Catalogue;

/// The runs that count at a commit, or for one pull request at it. `known` are runs that the list may not show yet.
pub fn runs(
    session: &Session,
    repo: &str,
    commit: &str,
    pull: Option<&Pull>,
    known: &[RunInfo],
) -> anyhow::Result<Vec<RunInfo>> {
    let filter = RunFilter { head_sha: Some(commit), ..RunFilter::default() };
    let mut runs = session.github.runs(repo, &filter).with_context(|| format!("cannot list the runs of {repo}"))?.runs;
    runs.extend(known.iter().filter(|run| run.head_sha == commit).cloned());
    Ok(counted(runs, pull, &session.context.config.digest.required, &Lookup::new(&session.github)))
}

/// Takes the failed jobs out of green runs, whose workflows allow them to fail, and gives a warning for each.
pub fn set_aside_allowed(runs: &mut [Run], catalogue: &Catalogue) -> Vec<Warning> {
    let mut warnings = Vec::new();
    for run in runs.iter_mut().filter(|run| run.info.as_ref().is_some_and(|it| it.conclusion == Conclusion::Success)) {
        let jobs: Vec<_> = run.jobs.extract_if(.., |job| job.conclusion.is_red()).collect();
        if jobs.is_empty() {
            continue;
        }
        // What was not read of these jobs cannot change a result that they have no part in.
        run.gaps.clear();
        for cluster in triage::report(&[Run { jobs, ..Run::default() }], &[], None, catalogue).clusters {
            let message = format!("Failed, but is allowed to: {}", cluster.title);
            let warning = |job| Warning { message: message.clone(), job: Some(job), ..Warning::default() };
            warnings.extend(cluster.failures.iter().map(|failure| warning(failure.job.clone())));
        }
    }
    warnings
}
