//! A repository's runs as they stood at an earlier moment, so that nothing later can colour what is advised for it.

use std::collections::HashMap;
use std::rc::Rc;

use jiff::Timestamp;

use super::attempts::Attempts;
use super::{Archive, End, Listing, RunQuery, reruns};
use crate::model::{Conclusion, Job, ListedJob, RunInfo};

/// All the runs of a period, newest first, and each attempt of those that were re-run.
pub struct Chronicle {
    runs: Vec<RunInfo>,
    attempts: HashMap<u64, Vec<Attempt>>,
}

#[derive(Clone)]
pub struct Attempt {
    pub info: RunInfo,
    pub ended_at: Timestamp,
}

/// An attempt that someone re-ran.
pub struct RepeatedAttempt {
    pub attempt: Attempt,
    pub next_started_at: Timestamp,
    /// Its failed jobs that ran again, each with whether it then passed.
    pub jobs: Vec<(Job, bool)>,
}

#[derive(Clone)]
pub struct Moment {
    pub chronicle: Rc<Chronicle>,
    pub time: Timestamp,
}

impl Chronicle {
    /// Asks for the jobs of each run that was re-run.
    pub fn of(archive: &Archive, runs: Vec<RunInfo>) -> Self {
        let repeated: Vec<&RunInfo> = runs.iter().filter(|run| run.attempt > 1).collect();
        archive.load_jobs(&repeated);
        let each = |run: &&RunInfo| Some((run.id, attempts_of(run, &*archive.known_jobs(run)?)));
        Self { attempts: repeated.iter().filter_map(each).collect(), runs }
    }

    /// The attempts that were re-run since a time, newest first, and how many runs' jobs could not be listed.
    pub fn repeated(&self, archive: &Archive, since: Option<Timestamp>) -> (Vec<RepeatedAttempt>, usize) {
        let runs = self.runs.iter().filter(|run| run.attempt > 1 && Some(run.created_at) >= since);
        let (known, unread): (Vec<&RunInfo>, Vec<_>) = runs.partition(|run| self.attempts.contains_key(&run.id));
        let of_run = |run: &RunInfo| {
            let reruns = reruns::among(archive, &[run]);
            let repeated = |two: &[Attempt]| {
                let own = reruns.iter().filter(|it| it.attempt == two[0].info.attempt);
                let jobs: Vec<_> = own.map(|it| (it.job.clone(), it.passed_next)).collect();
                let next_started_at = two[1].info.started_at?;
                (!jobs.is_empty()).then(|| RepeatedAttempt { attempt: two[0].clone(), next_started_at, jobs })
            };
            self.attempts[&run.id].windows(2).rev().filter_map(repeated).collect::<Vec<_>>()
        };
        (known.into_iter().flat_map(of_run).collect(), unread.len())
    }
}

fn attempts_of(run: &RunInfo, jobs: &Attempts) -> Vec<Attempt> {
    let attempt = |number| {
        let ran = || jobs.executed().filter(move |it| it.attempt == number).map(|it| &it.job);
        let started_at = ran().filter_map(|job| job.started_at).min()?;
        let ended_at = ran().filter_map(|job| job.completed_at).max().unwrap_or(Timestamp::MAX);
        let standing = jobs.after(number);
        let has = |is: fn(Conclusion) -> bool| standing.iter().any(|it| is(it.job.conclusion));
        let conclusion = match () {
            () if number == run.attempt => run.conclusion,
            () if has(Conclusion::is_failure) => Conclusion::Failure,
            () if has(Conclusion::is_red) => Conclusion::Cancelled,
            () => Conclusion::Success,
        };
        let info =
            RunInfo { attempt: number, conclusion, started_at: Some(started_at), is_waiting: false, ..run.clone() };
        Some(Attempt { info, ended_at })
    };
    (1..=run.attempt).filter_map(attempt).collect()
}

impl Moment {
    pub fn runs(&self, query: RunQuery) -> Listing {
        let is_wanted = |run: &&RunInfo| {
            run.created_at <= query.until.unwrap_or(self.time).min(self.time)
                && Some(run.created_at) >= query.since
                && query.workflow_id.is_none_or(|id| id == run.workflow_id)
                && query.branch.is_none_or(|branch| run.raw_branch() == Some(branch))
                && query.head_sha.is_none_or(|commit| commit == run.head_sha)
        };
        let runs = self.chronicle.runs.iter().filter(is_wanted).map(|run| self.rewound(run));
        Listing {
            runs: runs.filter(|run| !query.only_failed || run.conclusion.is_failure()).collect(),
            end: End::Enough,
        }
    }

    fn rewound(&self, run: &RunInfo) -> RunInfo {
        let has_begun = |it: &RunInfo| it.started_at <= Some(self.time);
        let unfinished = |it: &RunInfo| RunInfo { conclusion: Conclusion::Unfinished, ..it.clone() };
        let attempts = self.chronicle.attempts.get(&run.id).map_or(&[][..], Vec::as_slice);
        match attempts.iter().rfind(|it| has_begun(&it.info)) {
            Some(attempt) if attempt.ended_at <= self.time => attempt.info.clone(),
            Some(attempt) => unfinished(&attempt.info),
            None if has_begun(run) => run.clone(),
            None => unfinished(&RunInfo { attempt: 1, ..run.clone() }),
        }
    }

    /// Without the jobs that had not ended.
    pub(super) fn jobs(&self, all: &[ListedJob]) -> Attempts {
        // A job that a later attempt copies keeps its times.
        let ran = all.iter().filter(|it| !it.job.carried_over && it.job.started_at.is_some_and(|at| at <= self.time));
        let last = ran.map(|it| it.attempt).max().unwrap_or(0);
        let had_ended = |it: &&ListedJob| it.attempt <= last && it.job.completed_at <= Some(self.time);
        Attempts::stored(all.iter().filter(had_ended).cloned().collect())
    }
}
