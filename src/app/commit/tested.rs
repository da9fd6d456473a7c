//! Whether the runs at a commit give any result, and why not.

use super::Commit;
use super::rule::say_anything;
use crate::app::checkout;
use crate::app::session::Session;
use crate::model::{Bearing, Conclusion, Event, MissingKind, RunInfo, listed};

const MOST_NAMED: usize = 3;

impl Commit {
    /// False for a commit that nothing has tested or failed, and at which nothing is known to be missing either.
    pub fn has_results(&self, session: &Session) -> bool {
        let is_explained = || {
            let expected = self.expected(session);
            expected.has(MissingKind::Conflict) || !self.filed.is_empty() && !expected.missing.is_empty()
        };
        say_anything(&self.runs, &session.context.config.digest.required)
            || self.checks(session).any_red()
            || is_explained()
    }

    /// What to tell someone who asked about a commit that has no results.
    pub fn why_no_results(&self) -> String {
        let Self { repo, sha: commit, filed: runs, .. } = self;
        if runs.is_empty() && checkout::head().as_deref() == Some(commit.as_str()) && !checkout::is_head_pushed() {
            return format!(
                "{repo} has no runs at commit {commit:.7}, which git does not show as pushed. Push it first"
            );
        } else if runs.is_empty() {
            return format!(
                "{repo} has no runs at commit {commit:.7}. If it is pushed, wait for its workflows to start"
            );
        }
        let named = listed(runs.iter().map(|run| format!("{} {}", run.label(), flaw(run))), MOST_NAMED);
        let next_step = match runs.iter().any(|run| run.event.is_of_pull_request()) {
            true => "Check the workflows' conditions, and that the pull request has no conflict",
            false => "To see one of these runs, give its URL",
        };
        format!("no run has tested commit {commit:.7} of {repo}: {named}. {next_step}")
    }
}

fn flaw(run: &RunInfo) -> &'static str {
    match run.bearing() {
        _ if run.conclusion == Conclusion::Skipped => "was skipped",
        _ if run.event == Event::Schedule => "was started by a schedule",
        Bearing::MayTest if run.event == Event::Dynamic => "is GitHub's own, and runs no tests",
        Bearing::MayTest | Bearing::Unrelated => "was not started by this commit",
        Bearing::Tests => "is another pull request's",
    }
}
