//! Reads what jobs' workflow files say of them, each file once for a run.

use std::cell::RefCell;
use std::collections::HashMap;

use crate::app::session::Session;
use crate::model::RunInfo;
use crate::workflow::{self, Runs};

pub struct Definitions<'a> {
    session: &'a Session<'a>,
    /// By repository and run.
    texts: RefCell<HashMap<(String, u64), Option<String>>>,
}

impl<'a> Definitions<'a> {
    pub fn new(session: &'a Session<'a>) -> Self {
        Self { session, texts: RefCell::default() }
    }

    /// In seconds.
    pub fn time_limit(&self, run: &RunInfo, job: &str) -> Option<u64> {
        self.read(run, |text| workflow::time_limit(text, job))
    }

    pub fn when_job_runs(&self, run: &RunInfo, job: &str) -> Option<Runs> {
        self.read(run, |text| workflow::when_job_runs(text, job))
    }

    fn read<T>(&self, run: &RunInfo, find: impl FnOnce(&str) -> Option<T>) -> Option<T> {
        let fetch = || self.session.workflow_text(run, &run.workflow_path);
        find(self.texts.borrow_mut().entry((run.repo.clone(), run.id)).or_insert_with(fetch).as_deref()?)
    }
}
