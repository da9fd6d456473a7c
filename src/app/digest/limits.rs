//! Reads jobs' time limits from their workflows' files, each file once.

use std::cell::RefCell;
use std::collections::HashMap;

use crate::app::session::Session;
use crate::model::RunInfo;
use crate::{decode, workflow};

pub struct Limits<'a> {
    session: &'a Session<'a>,
    /// By repository and run. A limit only adds detail, so a file that is refused is passed over in silence.
    texts: RefCell<HashMap<(String, u64), Option<String>>>,
}

impl<'a> Limits<'a> {
    pub fn new(session: &'a Session<'a>) -> Self {
        Self { session, texts: RefCell::default() }
    }

    pub fn of(&self, run: &RunInfo, job: &str) -> Option<u64> {
        let github = &self.session.github;
        let may_ask = run.workflow_path.starts_with(".github/workflows/") && github.can_spare_requests();
        let read = || may_ask.then(|| github.file(&run.repo, &run.workflow_path, Some(&run.head_sha)).ok()).flatten();
        let mut texts = self.texts.borrow_mut();
        let text = texts.entry((run.repo.clone(), run.id)).or_insert_with(|| read().map(|it| decode::whole(&it)));
        workflow::time_limit(text.as_deref()?, job)
    }
}
