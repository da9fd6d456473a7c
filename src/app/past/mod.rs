//! Fetches what history asks for, within a budget, and notes what GitHub refuses.

mod ancestry;
mod branch;
mod listing;

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

use super::commit::Lookup;
use super::session::Session;
use super::test_reports;
use crate::github::{self, Fetcher, GitHub, JobCache, Pull, RunFilter, RunList};
use crate::history::{Archive, Listing, RunQuery, Source, Store, Unread};
use crate::model::{ChangedFile, Commit, Comparison, Gap, Job, ListedJob, Run, RunInfo};
use crate::{decode, judge};

/// How many runs or jobs are asked for between checks of the budget.
const BATCH: usize = 32;
/// The list of a run's artifacts, and two of them.
const REQUESTS_FOR_REPORTS: usize = 3;
/// GitHub lists no more of a pull request's files than this.
const MOST_FILES: usize = 3000;
/// What a period's figures leave of the hour's quota, for origins and for the repository's other workflows.
const LEFT_BY_A_PERIOD: usize = 100;

/// How much may be asked of GitHub.
#[derive(Clone, Copy, Debug)]
pub struct Budget {
    /// The command's count of requests at which to stop.
    pub ceiling: usize,
    /// How much of the hour's quota to leave for others.
    pub reserve: usize,
}

impl Budget {
    pub const UNLIMITED: Self = Self { ceiling: usize::MAX, reserve: 0 };
    pub const OF_A_PERIOD: Self = Self { ceiling: usize::MAX, reserve: LEFT_BY_A_PERIOD };
}

impl JobCache for Store {
    fn recall(&self, run: &RunInfo, listed: &Job) -> Option<Job> {
        self.recall_job(run, listed)
    }

    fn keep(&self, run: &RunInfo, job: &Job) {
        self.save_job(run, job);
    }
}

/// GitHub's earlier runs, as history's source.
pub struct Past<'a> {
    session: &'a Session<'a>,
    github: &'a GitHub,
    fetcher: Fetcher<'a>,
    lookup: Lookup<'a>,
    /// The session's bound, which holds whatever `budget` a search sets.
    limit: Budget,
    budget: Cell<Budget>,
    ran_short: Cell<bool>,
    /// The latest refusal since one was last taken.
    refusal: RefCell<Option<String>>,
    /// A refusal after which nothing more is asked.
    final_refusal: RefCell<Option<String>>,
    is_code_refused: Cell<bool>,
    // `None` in these maps is an answer that was refused, and is not asked for again.
    default_branches: RefCell<HashMap<String, Option<String>>>,
    pulls: RefCell<HashMap<u64, Option<Option<Pull>>>>,
    files: RefCell<HashMap<u64, Option<Rc<[ChangedFile]>>>>,
    comparisons: Answers<Comparison>,
    file_commits: Answers<[Commit]>,
    contents: Answers<str>,
}

/// By the repository and the question's two other parts.
type Answers<T> = RefCell<HashMap<[String; 3], Option<Rc<T>>>>;

impl<'a> Past<'a> {
    pub fn new(session: &'a Session<'a>) -> Self {
        let github = &session.github;
        Self {
            session,
            github,
            fetcher: Fetcher::new(github, session.context.catalogue.sieve(), session.store()),
            lookup: Lookup::new(github),
            limit: session.history_limit(),
            budget: Cell::new(Budget::UNLIMITED),
            ran_short: Cell::default(),
            refusal: RefCell::default(),
            final_refusal: RefCell::default(),
            is_code_refused: Cell::default(),
            default_branches: RefCell::default(),
            pulls: RefCell::default(),
            files: RefCell::default(),
            comparisons: RefCell::default(),
            file_commits: RefCell::default(),
            contents: RefCell::default(),
        }
    }

    pub fn archive(&self) -> Archive<'_> {
        Archive::new(self.session.store(), self, &self.session.context.catalogue).at(self
            .session
            .moment
            .borrow()
            .clone())
    }

    /// Begins a search.
    pub fn allow(&self, budget: Budget) {
        self.budget.set(budget);
        self.ran_short.set(false);
    }

    /// The latest refusal since this was last asked, without a full stop.
    pub fn take_refusal(&self) -> Option<String> {
        self.refusal.take().map(|refusal| refusal.trim_end_matches('.').to_owned())
    }

    /// What a sync left unread, and why.
    pub fn gap_of(&self, Unread { runs, jobs, passes }: Unread, repo: &str) -> Option<Gap> {
        let missing = [(runs, "runs"), (jobs, "failed jobs"), (passes, "passing jobs")]
            .into_iter()
            .filter(|((count, _), _)| *count > 0);
        let missing: Vec<_> = missing.map(|((count, total), things)| format!("{count} of {total} {things}")).collect();
        let reserved = format!("the last {LEFT_BY_A_PERIOD} requests of the hour's quota are left for others");
        let why = match self.take_refusal().or(self.ran_short.get().then_some(reserved)) {
            _ if missing.is_empty() => return None,
            Some(why) => format!("{}. Asking again resumes from here", why.trim_end_matches('.')),
            None => "GitHub no longer has their logs, or only their start".to_owned(),
        };
        let message = format!("{} were not read, so the period's figures are too low: {why}.", missing.join(" and "));
        Some(Gap::new(format!("history of {repo}"), message))
    }

    /// How many of `wanted` things, at `cost` requests each, may be asked for.
    pub fn afford(&self, wanted: usize, cost: usize) -> usize {
        if wanted > 0 && self.final_refusal.borrow().is_some() {
            self.refusal.replace(self.final_refusal.borrow().clone());
            return 0;
        }
        let (budget, limit) = (self.budget.get(), self.limit);
        let (ceiling, reserve) = (budget.ceiling.min(limit.ceiling), budget.reserve.max(limit.reserve));
        let quota = self.github.quota().filter(|_| reserve > 0);
        let spare = quota.map_or(usize::MAX, |quota| quota.saturating_sub(reserve));
        let allowed = ceiling.saturating_sub(self.github.requests()).min(spare) / cost;
        self.ran_short.update(|ran_short| ran_short || allowed < wanted);
        allowed.min(wanted)
    }

    fn note(&self, error: &github::Error) {
        self.refusal.replace(Some(error.to_string()));
        // The client has already retried. A server's error may be about one request; these are about all.
        self.stop_if(error.is_transient() && !matches!(error, github::Error::Server { .. }));
    }

    fn stop_if(&self, is_final: bool) {
        if is_final {
            self.final_refusal.replace(self.refusal.borrow().clone());
        }
    }

    /// Asks one question, if the budget allows.
    fn ask<T>(&self, question: impl FnOnce(&GitHub) -> github::Result<T>) -> Option<T> {
        let answer = (self.afford(1, 1) == 1).then(|| question(self.github))?;
        answer.map_err(|error| self.note(&error)).ok()
    }

    /// The code only adds detail, and needs a permission of its own, so a refusal is passed over in silence.
    fn ask_of_code<T: ?Sized>(
        &self,
        answers: &Answers<T>,
        key: [&str; 3],
        question: impl FnOnce(&GitHub) -> github::Result<Rc<T>>,
    ) -> Option<Rc<T>> {
        let (key, mut known) = (key.map(str::to_owned), answers.borrow_mut());
        if !known.contains_key(&key) && !self.is_code_refused.get() && self.afford(1, 1) == 1 {
            match question(self.github) {
                Ok(answer) => drop(known.insert(key.clone(), Some(answer))),
                // A commit is gone, or the answer is too large. That says nothing of other questions.
                Err(github::Error::NotFound { .. } | github::Error::Refused { .. } | github::Error::Malformed(_)) => {
                    drop(known.insert(key.clone(), None))
                }
                Err(_) => self.is_code_refused.set(true),
            }
        }
        known.get(&key).cloned().flatten()
    }

    /// One request's worth of runs.
    fn page(&self, repo: &str, filter: &RunFilter) -> Option<RunList> {
        let list = self.ask(|github| github.runs(repo, filter))?;
        if let Some(first) = list.runs.first() {
            self.session.store().save_runs(&first.repo, &list.runs);
        }
        Some(list)
    }

    fn pull(&self, run: &RunInfo) -> Option<Option<Pull>> {
        let is_its = |pull: &Pull| {
            run.event.is_of_pull_request() || run.named_pull().is_some() || pull.open || pull.head_sha == run.head_sha
        };
        let find = || Some(self.ask(|_| self.lookup.pulls(run))?.into_iter().find(is_its));
        self.pulls.borrow_mut().entry(run.id).or_insert_with(find).clone()
    }

    /// The files that a run's pull request changes. `None` if it has no pull request; `Some(None)` if they could not all be read.
    pub fn changed_files(&self, run: &RunInfo) -> Option<Option<Rc<[ChangedFile]>>> {
        let pull = match self.pull(run) {
            Some(Some(pull)) => pull,
            Some(None) if !run.event.is_of_pull_request() => return None,
            _ => return Some(None),
        };
        let read = || {
            let files = (self.afford(1, 1) == 1).then(|| self.github.changed_files(&run.repo, pull.number))?.ok()?;
            (files.len() < MOST_FILES).then(|| files.into())
        };
        Some(self.files.borrow_mut().entry(pull.number).or_insert_with(read).clone())
    }

    /// A past job gets its JUnit reports as a present one does, since only jobs that are read alike can be compared.
    fn with_test_reports(&self, run: &RunInfo, job: Job) -> Job {
        let catalogue = &self.session.context.catalogue;
        let judged = || judge::job(&job, judge::Context { catalogue, siblings: &Default::default(), twin: None });
        let may_have_reports = !self.session.context.config.artifacts.is_off() && test_reports::may_have_reports(&job);
        if !may_have_reports || !judge::wants_report(&judged().findings) || self.afford(1, REQUESTS_FOR_REPORTS) == 0 {
            return job;
        }
        // The other jobs' times tell whose an artifact is.
        let Some(listed) = self.session.store().jobs(run) else { return job };
        let others = listed.into_iter().map(|listed| listed.job).filter(|it| it.id != job.id && !it.carried_over);
        let mut run = Run::of(run.clone(), others.chain([job.clone()]).collect());
        let place = run.jobs.len() - 1;
        test_reports::fetch_for(self.session, &mut run, &[place], &mut { test_reports::IN_ALL });
        run.jobs.pop().unwrap_or(job)
    }

    fn announce(&self, count: usize, things: &str) {
        if count > BATCH && self.final_refusal.borrow().is_none() {
            self.github.say(&format!("Reading {count} {things} that are not in the history store yet"));
        }
    }
}

impl Source for Past<'_> {
    fn runs(&self, repo: &str, query: RunQuery, enough: &dyn Fn(&[RunInfo]) -> bool) -> Listing {
        if let Some(moment) = &*self.session.moment.borrow() {
            return moment.runs(query);
        }
        let RunQuery { workflow_id, branch, head_sha, only_failed, since, until } = query;
        let status = only_failed.then_some("failure");
        self.list(
            repo,
            RunFilter { workflow_id, branch, head_sha, status, since, until, ..RunFilter::default() },
            enough,
        )
    }

    fn jobs(&self, runs: &[&RunInfo], take: &mut dyn FnMut(&RunInfo, Option<Vec<ListedJob>>)) {
        self.announce(runs.len(), "runs");
        for batch in runs.chunks(BATCH) {
            let batch = &batch[..self.afford(batch.len(), 1)];
            let answers = self.github.jobs_of_all_attempts(batch);
            // When a whole batch is refused, so would the rest be.
            let all_refused = answers.len() == BATCH && answers.iter().all(Result::is_err);
            for (run, answer) in batch.iter().zip(answers) {
                take(run, answer.map_err(|error| self.note(&error)).ok());
            }
            self.stop_if(all_refused);
        }
    }

    fn logs(&self, jobs: &[(&RunInfo, &Job)], take: &mut dyn FnMut(&RunInfo, Job)) {
        self.announce(jobs.len(), "logs");
        for batch in jobs.chunks(BATCH) {
            // A failed job has annotations to read too.
            let cost = 1 + usize::from(batch.iter().any(|(_, job)| job.conclusion.is_red()));
            let batch = &batch[..self.afford(batch.len(), cost)];
            let mut blank = 0;
            for ((run, _), (job, gaps)) in batch.iter().zip(self.fetcher.read_each(batch)) {
                // A job that was stored despite a gap has nothing more to give.
                if let Some(gap) =
                    gaps.into_iter().next().filter(|_| self.session.store().recall_job(run, &job).is_none())
                {
                    self.refusal.replace(Some(gap.message.into()));
                    blank += usize::from(job.evidence.is_none() && job.annotations.is_empty());
                }
                take(run, self.with_test_reports(run, job));
            }
            self.stop_if(blank == BATCH);
        }
    }

    fn default_branch(&self, repo: &str) -> Option<String> {
        let find = || self.ask(|github| github.default_branch(repo));
        self.default_branches.borrow_mut().entry(repo.to_owned()).or_insert_with(find).clone()
    }

    fn base_branch(&self, run: &RunInfo) -> Option<Option<String>> {
        Some(self.pull(run)?.map(|pull| pull.base_branch.raw().to_owned()))
    }

    fn pull_head(&self, run: &RunInfo) -> Option<String> {
        Some(self.pull(run)??.head_sha)
    }

    fn compare(&self, repo: &str, base: &str, head: &str) -> Option<Rc<Comparison>> {
        self.ask_of_code(&self.comparisons, [repo, base, head], |github| github.compare(repo, base, head).map(Rc::new))
    }

    fn pull_files(&self, run: &RunInfo) -> Option<Rc<[ChangedFile]>> {
        self.changed_files(run).flatten()
    }

    fn commits_changing(&self, repo: &str, head: &str, path: &str) -> Option<Rc<[Commit]>> {
        self.ask_of_code(&self.file_commits, [repo, head, path], |github| {
            github.commits_changing(repo, head, path).map(Rc::from)
        })
    }

    fn file(&self, repo: &str, commit: &str, path: &str) -> Option<Rc<str>> {
        let read = |github: &GitHub| Ok(decode::whole(&github.file(repo, path, Some(commit))?).into());
        self.ask_of_code(&self.contents, [repo, commit, path], read)
    }

    fn ran_short(&self) -> bool {
        self.ran_short.get()
    }
}
