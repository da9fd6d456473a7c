//! A run's jobs over all its attempts: which really ran, and which a partial re-run only copied.

use std::cell::OnceCell;
use std::collections::HashSet;

use crate::judge::Siblings;
use crate::model::{Conclusion, Job, ListedJob, RunInfo};

#[derive(Debug, Default)]
pub struct Attempts {
    jobs: Vec<ListedJob>,
    /// The names of the jobs that passed in some attempt.
    passed: OnceCell<HashSet<String>>,
    siblings: OnceCell<Siblings>,
}

impl Attempts {
    /// Orders a list from GitHub and marks the copies, which keep their original's name and times.
    pub fn new(run: &RunInfo, mut jobs: Vec<ListedJob>) -> Self {
        jobs.sort_by_key(|listed| listed.attempt);
        let mut earlier = HashSet::new();
        for attempt in jobs.chunk_by_mut(|a, b| a.attempt == b.attempt) {
            let key = |job: &Job| (job.name.clone(), job.started_at, job.completed_at);
            for ListedJob { attempt, job } in attempt.iter_mut() {
                let predates = *attempt > 1 && *attempt == run.attempt && job.started_at < run.started_at;
                job.carried_over = job.started_at.is_some() && (predates || earlier.contains(&key(job)));
            }
            earlier.extend(attempt.iter().map(|listed| key(&listed.job)));
        }
        Self::stored(jobs)
    }

    pub fn stored(jobs: Vec<ListedJob>) -> Self {
        Self { jobs, ..Self::default() }
    }

    pub fn all(&self) -> &[ListedJob] {
        &self.jobs
    }

    /// Each time that a job ran, earliest attempt first.
    pub fn executed(&self) -> impl DoubleEndedIterator<Item = &ListedJob> {
        self.jobs.iter().filter(|listed| !listed.job.carried_over)
    }

    /// The jobs as they stood after an attempt, with each copy traced to the attempt in which it ran.
    pub fn after(&self, attempt: u32) -> Vec<&ListedJob> {
        let listed = self.jobs.iter().filter(|listed| listed.attempt == attempt);
        listed.map(|listed| if listed.job.carried_over { self.original(listed) } else { listed }).collect()
    }

    pub fn siblings(&self) -> &Siblings {
        self.siblings.get_or_init(|| Siblings::of(self.executed().map(|listed| &listed.job)))
    }

    pub fn has_passed(&self, name: &str) -> bool {
        let passed = self.jobs.iter().filter(|listed| listed.job.conclusion == Conclusion::Success);
        self.passed.get_or_init(|| passed.map(|listed| listed.job.name.to_string()).collect()).contains(name)
    }

    fn original<'a>(&'a self, copy: &'a ListedJob) -> &'a ListedJob {
        let identity = |job: &'a Job| (&job.name, job.conclusion, job.started_at, job.completed_at);
        self.executed().find(|listed| identity(&listed.job) == identity(&copy.job)).unwrap_or(copy)
    }
}

pub fn seconds(job: &Job) -> u64 {
    let span = job.completed_at.zip(job.started_at).map(|(end, start)| end.as_second() - start.as_second());
    span.and_then(|span| span.try_into().ok()).unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use jiff::Timestamp;

    use super::*;

    fn listed(id: u64, attempt: u32, name: &str, start: i64) -> ListedJob {
        let started_at = Timestamp::from_second(start).ok();
        ListedJob { attempt, job: Job { id: Some(id), name: name.into(), started_at, ..Job::default() } }
    }

    #[test]
    fn a_job_copied_through_two_re_runs_ran_once() {
        let run = RunInfo { attempt: 3, started_at: Timestamp::from_second(300).ok(), ..RunInfo::default() };
        let jobs = vec![
            listed(5, 3, "lint", 105),
            listed(6, 3, "test", 305),
            listed(3, 2, "lint", 105),
            listed(4, 2, "test", 205),
            listed(1, 1, "lint", 105),
            listed(2, 1, "test", 105),
        ];
        let attempts = Attempts::new(&run, jobs);
        let ids = |jobs: Vec<&ListedJob>| jobs.iter().filter_map(|listed| listed.job.id).collect::<Vec<_>>();
        assert_eq!(ids(attempts.executed().collect()), [1, 2, 4, 6]);
        assert_eq!(ids(attempts.after(3)), [1, 6]);
    }
}
