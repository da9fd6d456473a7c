//! A connection to one GitHub, with the store that keeps its answers.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::HashSet;
use std::path::PathBuf;

use etcetera::BaseStrategy;

use super::past::Budget;
use super::{Context, access, gate};
use crate::decide::gate::past_decision;
use crate::decode;
use crate::github::{Fetcher, GitHub, JobCache, NoCache, Site};
use crate::history::Store;
use crate::history::replay::Moment;
use crate::judge::JudgedRun;
use crate::model::{GateDecision, RunInfo, WORKFLOWS_FOLDER};

/// How much of the hour's quota history leaves for other workflows' logs, and for the comment.
const KEPT_FROM_HISTORY: usize = 30;
/// The bot's requests for the history of one run: enough for its base and for one earlier re-run.
const RATION_PER_RUN: usize = 15;
const RATION_PER_FURTHER_FAILURE: usize = 3;

pub struct Session<'a> {
    pub context: &'a Context<'a>,
    pub github: GitHub,
    store: OnceCell<Store>,
    /// The part of the quota that history may not touch.
    reserve: Cell<usize>,
    ration: RefCell<Option<Ration>>,
    /// While it is set, history shows only what was known then.
    pub moment: RefCell<Option<Moment>>,
}

/// What the next search of history may spend.
#[derive(Default)]
struct Ration {
    requests: usize,
    /// The attempts that have had theirs. Searching for one again is answered from memory.
    searched: HashSet<(u64, u32)>,
}

impl<'a> Session<'a> {
    /// Sends no request and touches no file yet.
    pub fn open(context: &'a Context, site: Option<&Site>) -> anyhow::Result<Self> {
        let (store, reserve, ration, moment) = Default::default();
        Ok(Self { context, github: access::connect(context, site)?, store, reserve, ration, moment })
    }

    /// Asks nothing twice, and keeps enough of the quota for a comment.
    pub fn save_for_comment(&self) {
        self.github.remember();
        self.reserve.set(KEPT_FROM_HISTORY);
    }

    /// For the bot, whose quota is shared by every workflow of the repository.
    pub fn ration_history(&self) {
        self.save_for_comment();
        self.ration.replace(Some(Ration::default()));
    }

    /// If history is rationed, sets what a search for these runs may spend.
    pub fn allow_history_for(&self, runs: &[JudgedRun]) {
        let Some(ration) = &mut *self.ration.borrow_mut() else { return };
        let share = |run: &JudgedRun| {
            let further = run.jobs.iter().filter(|job| job.conclusion.is_failure()).count().saturating_sub(1);
            let info = run.info.as_ref().filter(|_| run.jobs.iter().any(|job| job.conclusion.is_red()))?;
            let is_new = ration.searched.insert((info.id, info.attempt));
            // The comment must find the proof that the gate found.
            let first = if self.is_let_through(run) { Some(gate::REQUESTS) } else { is_new.then_some(RATION_PER_RUN) };
            Some(first? + further * RATION_PER_FURTHER_FAILURE)
        };
        // With none at all, history would not even ask what is remembered.
        let requests = runs.iter().filter_map(share).sum::<usize>().max(1);
        ration.requests = requests;
    }

    /// Whether its merge gate passed although a job is red.
    pub fn is_let_through(&self, run: &JudgedRun) -> bool {
        past_decision(run.jobs.iter(), &self.context.config.gate) == Some(GateDecision::Pass)
    }

    /// A workflow's file at a run's commit, for a detail that is worth no scarce request.
    pub fn workflow_text(&self, run: &RunInfo, path: &str) -> Option<String> {
        let may_ask = path.starts_with(WORKFLOWS_FOLDER) && self.github.can_spare_requests();
        Some(decode::whole(&may_ask.then(|| self.github.file(&run.repo, path, Some(&run.head_sha)))?.ok()?))
    }

    pub fn has_history(&self) -> bool {
        !self.context.connection.no_history
    }

    /// With history off, a store that lasts for this session alone.
    pub fn store(&self) -> &Store {
        self.store.get_or_init(|| Store::open(self.store_path().as_deref(), &self.github.host(), self.context.progress))
    }

    /// `None` with history off.
    pub fn store_path(&self) -> Option<PathBuf> {
        self.context.connection.db.clone().or_else(default_path).filter(|_| self.has_history())
    }

    /// What a search of history that begins now may spend.
    pub fn history_limit(&self) -> Budget {
        let ceiling = self.ration.borrow().as_ref().map(|ration| self.github.requests() + ration.requests);
        Budget { ceiling: ceiling.unwrap_or(usize::MAX), reserve: self.reserve.get() }
    }

    pub fn fetcher(&self) -> Fetcher<'_> {
        let is_open = self.has_history() || self.store.get().is_some();
        let cache: &dyn JobCache = if is_open { self.store() } else { &NoCache };
        let held = self.has_history().then_some(&self.context.connection.held_logs);
        Fetcher::new(&self.github, self.context.catalogue.sieve(), cache).holding(held)
    }
}

fn default_path() -> Option<PathBuf> {
    Some(etcetera::choose_base_strategy().ok()?.data_dir().join("ci-triage").join("history.db"))
}
