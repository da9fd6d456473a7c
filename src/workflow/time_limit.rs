//! Finds the `timeout-minutes` of a job that ran.

use super::calls::root_of;
use super::directory::is_job;
use super::yaml::Entry;

const DEFAULT_MINUTES: u64 = 360;

/// In seconds, for the job that GitHub gave this name. `None` if the file lacks it, or only the run knew the limit.
pub fn time_limit(text: &str, job: &str) -> Option<u64> {
    let root = root_of(text)?;
    let minutes = |entry: &Entry| match entry.value.get("timeout-minutes") {
        Some(stated) => stated.text()?.parse::<u32>().ok().map(u64::from).filter(|&minutes| minutes > 0),
        None => entry.value.get("steps").map(|_| DEFAULT_MINUTES),
    };
    let mut limits: Vec<_> = root.entries_of("jobs").iter().filter(|entry| is_job(entry, job)).map(minutes).collect();
    limits.dedup();
    limits.pop().flatten().filter(|_| limits.is_empty()).map(|minutes| minutes * 60)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_limit_is_the_stated_one_or_the_default_or_unknown() {
        let workflow = "
jobs:
  e2e: { name: Browser, timeout-minutes: 30, steps: [{ run: a, timeout-minutes: 5 }] }
  lint: { steps: [{ run: b }] }
  chosen: { timeout-minutes: '${{ matrix.limit }}', steps: [{ run: c }] }
  shared: { uses: ./.github/workflows/shared.yml }
";
        let limits =
            ["Browser (firefox)", "lint", "chosen", "shared / test"].map(|job| super::time_limit(workflow, job));
        assert_eq!(limits, [Some(1800), Some(21_600), None, None]);
    }
}
