//! What the user allows `retry` to do.

use std::num::NonZeroU32;

use serde::Deserialize;
use wildmatch::WildMatch;

const DEFAULT_MAX_ATTEMPTS: NonZeroU32 = NonZeroU32::new(3).unwrap();

/// ```toml
/// [retry]
/// exclude = ["deploy", "publish-*"]
/// ```
#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema), schemars(rename = "RetryPolicy"))]
#[serde(default, deny_unknown_fields)]
pub struct Policy {
    /// The most attempts that a run may have. The first one counts.
    pub max_attempts: NonZeroU32,
    /// Jobs that are never [re-run](retries.md), with `*` and `?`. A pattern matches a job's whole name or one part of
    /// `caller / callee`, in any case, with or without the `(matrix values)`.
    exclude: Vec<String>,
}

/// Which jobs the command line asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Safe,
    All,
    OnlyFlaky,
}

impl Default for Policy {
    fn default() -> Self {
        Self { max_attempts: DEFAULT_MAX_ATTEMPTS, exclude: Vec::new() }
    }
}

impl Policy {
    pub fn excludes(&self, job: &str) -> bool {
        self.exclude.iter().any(|pattern| names(pattern, job))
    }

    /// The patterns that exclude none of these jobs.
    pub fn idle_exclusions(&self, jobs: &[&str]) -> Vec<&String> {
        self.exclude.iter().filter(|pattern| !jobs.iter().any(|job| names(pattern, job))).collect()
    }
}

/// A pattern may match the whole name or a part of `caller / callee`, with or without its matrix values.
fn names(pattern: &str, job: &str) -> bool {
    let (pattern, parts) = (WildMatch::new_case_insensitive(pattern), std::iter::once(job).chain(job.split(" / ")));
    parts.clone().chain(parts.filter_map(|part| Some(part.split_once(" (")?.0))).any(|name| pattern.matches(name))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_job_is_excluded_by_the_name_in_its_workflow_file() {
        let policy = Policy { exclude: vec!["deploy".into(), "publish-*".into()], ..Policy::default() };
        for job in ["Deploy", "release / deploy (eu, 2)", "deploy / upload", "publish-npm"] {
            assert!(policy.excludes(job), "{job}");
        }
        for job in ["deployment-tests", "test (deploy)", "publish"] {
            assert!(!policy.excludes(job), "{job}");
        }
    }
}
