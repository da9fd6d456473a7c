//! The tools that are about a branch or a repository over a period.

use rmcp::schemars::{self, JsonSchema};
use serde::Deserialize;

use super::Setup;
use super::answer::Answer;
use super::tool::Tool;
use crate::app::{digest, flaky, history, period};
use crate::report::{self, past};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Digest {
    /// OWNER/NAME. Default: the checkout's.
    repo: Option<String>,
    /// A branch or tag. Default: the default branch.
    branch: Option<String>,
    /// When the period begins: "2025-02-01" or "7d". Default: 30 days before the newest run.
    since: Option<String>,
    /// The most bytes to return: 8192 by default, 65536 at most.
    budget: Option<usize>,
}

impl Tool for Digest {
    const NAME: &str = "digest";
    const DESCRIPTION: &str =
        "Says whether a branch or tag can be released, what blocks it, and how its CI has been doing.";

    fn call(self, setup: &Setup) -> anyhow::Result<Answer> {
        let request = digest::Request { branch: self.branch, since: setup.since(self.since)? };
        period::check(request.since, &setup.connection.clock)?;
        let digested = digest::digest(&request, &setup.context(self.repo)?)?;
        Ok(Answer::reworded(report::digest::markdown(&digested.digest), self.budget).with_errors(&digested.errors))
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Flaky {
    /// OWNER/NAME. Default: the checkout's.
    repo: Option<String>,
    /// Default: the default branch.
    branch: Option<String>,
    /// When the period begins: "2025-02-01" or "7d". Default: 30 days before the newest run.
    since: Option<String>,
    /// Gives the whole record of each failed test that has this in its name, flaky or not.
    test: Option<String>,
    /// The most bytes to return: 8192 by default, 65536 at most.
    budget: Option<usize>,
}

impl Tool for Flaky {
    const NAME: &str = "flaky";
    const DESCRIPTION: &str =
        "Lists the flaky tests of a branch over a period, the costliest first, each with its proof.";

    fn call(self, setup: &Setup) -> anyhow::Result<Answer> {
        let (in_full, since) = (self.test.is_some(), setup.since(self.since)?);
        let request = flaky::Request { branch: self.branch, since, test: self.test, count_pull_requests: true };
        let (found, error) = flaky::flaky(&request, &setup.context(self.repo)?)?;
        Ok(Answer::reworded(past::markdown(&past::flaky(&found, in_full)), self.budget).with_errors(&error))
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct History {
    /// A fingerprint, or a piece of a test's name or of a message.
    query: String,
    /// OWNER/NAME. Default: the checkout's.
    repo: Option<String>,
    /// When the period begins: "2025-02-01" or "7d". Default: 30 days before the newest run.
    since: Option<String>,
    /// The most bytes to return: 8192 by default, 65536 at most.
    budget: Option<usize>,
}

impl Tool for History {
    const NAME: &str = "history";
    const DESCRIPTION: &str = "Says where and when a test or an error has failed before, on any branch.";

    fn call(self, setup: &Setup) -> anyhow::Result<Answer> {
        let request = history::Request { query: self.query, since: setup.since(self.since)? };
        let (found, error) = history::search(&request, &setup.context(self.repo)?)?;
        Ok(Answer::reworded(past::markdown(&past::occurrences(&found)), self.budget).with_errors(&error))
    }
}
