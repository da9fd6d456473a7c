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
use crate::github::{Pull, RunFilter};
use crate::judge::JudgedRun;
use crate::model::{Conclusion, RunInfo, Warning};
use crate::patterns::Catalogue;
use crate::triage;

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
pub fn set_aside_allowed(runs: &mut [JudgedRun], catalogue: &Catalogue) -> Vec<Warning> {
    let mut warnings = Vec::new();
    for run in runs.iter_mut().filter(|run| run.info.as_ref().is_some_and(|it| it.conclusion == Conclusion::Success)) {
        let report = triage::alone(&[run.split_off_red()], catalogue);
        for cluster in &report.clusters {
            let message = format!("Failed, but is allowed to: {}", cluster.lead(&report.problems).lead().title);
            let warning = |job| Warning { message: message.as_str().into(), job: Some(job), ..Warning::default() };
            warnings.extend(cluster.failures().map(|failure| warning(failure.job.clone())));
        }
    }
    warnings
}
