//! Reads jobs' time limits from their workflows' files, each file once.

use std::cell::RefCell;
use std::collections::HashMap;

use crate::app::session::Session;
use crate::model::RunInfo;
use crate::workflow;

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
        let read = || self.session.workflow_text(run, &run.workflow_path);
        let mut texts = self.texts.borrow_mut();
        let text = texts.entry((run.repo.clone(), run.id)).or_insert_with(read);
        workflow::time_limit(text.as_deref()?, job)
    }
}
