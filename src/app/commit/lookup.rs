//! Answers the rule's questions from GitHub, each at most once.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use super::rule::{Facts, Owner};
use crate::github::{GitHub, Pull, Result};
use crate::model::{Conclusion, Job, RefName, RunInfo};

/// A head repository and its branch.
type Source = (Option<String>, Option<RefName>);

pub struct Lookup<'a> {
    github: &'a GitHub,
    jobs: RefCell<HashMap<u64, Option<Rc<Vec<Job>>>>>,
    owners: RefCell<HashMap<u64, Owner>>,
    pulls: RefCell<HashMap<Source, Result<Vec<Pull>>>>,
}

impl<'a> Lookup<'a> {
    pub fn new(github: &'a GitHub) -> Self {
        Self { github, jobs: RefCell::default(), owners: RefCell::default(), pulls: RefCell::default() }
    }

    /// The pull requests that a run is about: those open at its commit, or else the likeliest one.
    pub fn pulls(&self, run: &RunInfo) -> Result<Vec<Pull>> {
        let mut pulls = self.candidates(run)?;
        if run.event.is_of_pull_request()
            && let Owner::Pull(number) = self.owner(run)
        {
            pulls.retain(|pull| pull.number == number);
        }
        Ok(pulls)
    }

    fn candidates(&self, run: &RunInfo) -> Result<Vec<Pull>> {
        let source = (run.head_repo.clone(), run.head_branch.clone());
        let mut pulls = self.pulls.borrow_mut().entry(source).or_insert_with(|| self.github.pulls_of(run)).clone()?;
        let current = pulls.iter().take_while(|pull| pull.open && pull.head_sha == run.head_sha).count();
        pulls.truncate(current.max(1));
        Ok(pulls)
    }

    /// No field of a run names its pull request. Its title may, and so does the log of a checkout.
    fn find_owner(&self, run: &RunInfo) -> Option<Owner> {
        let pulls = self.candidates(run).ok()?;
        if pulls.len() < 2 {
            return Some(Owner::Sole);
        }
        if let [titled] = pulls.iter().filter(|pull| pull.title == run.title).collect::<Vec<_>>()[..] {
            return Some(Owner::Pull(titled.number));
        }
        let jobs = self.jobs(run)?;
        let job = jobs.iter().find(|job| matches!(job.conclusion, Conclusion::Success | Conclusion::Failure))?;
        let number = self.github.pull_checked_out(&run.repo, job.id?).ok()??;
        pulls.iter().any(|pull| pull.number == number).then_some(Owner::Pull(number))
    }
}

impl Facts for Lookup<'_> {
    fn jobs(&self, run: &RunInfo) -> Option<Rc<Vec<Job>>> {
        self.jobs.borrow_mut().entry(run.id).or_insert_with(|| self.github.jobs(run).ok().map(Rc::new)).clone()
    }

    fn owner(&self, run: &RunInfo) -> Owner {
        *self.owners.borrow_mut().entry(run.id).or_insert_with(|| self.find_owner(run).unwrap_or(Owner::Unknown))
    }
}
