//! Finds who to ask about a concern: by CODEOWNERS, or else the suspect commit's author.

use std::cell::OnceCell;
use std::collections::BTreeSet;

use crate::codeowners::{CodeOwners, PLACES};
use crate::decode;
use crate::github::{Error, GitHub};
use crate::model::*;

pub struct Directory<'a> {
    github: &'a GitHub,
    repo: &'a str,
    branch: &'a RefName,
    notifies: bool,
    file: OnceCell<Result<CodeOwners, Gap>>,
}

impl<'a> Directory<'a> {
    pub fn new(github: &'a GitHub, repo: &'a str, branch: &'a RefName, notifies: bool) -> Self {
        Self { github, repo, branch, notifies, file: OnceCell::new() }
    }

    pub fn owners(&self, concerns: &[&Concern]) -> Owners {
        let mut paths = concerns.iter().filter_map(|concern| path(concern)).peekable();
        if paths.peek().is_some() {
            // Without the file, the commit's author might be named in an owner's place.
            let Ok(file) = self.file.get_or_init(|| self.read()) else { return Owners::default() };
            let mut known = BTreeSet::new();
            let names: Vec<_> = paths.flat_map(|path| file.of(&path)).filter(|it| known.insert(*it)).cloned().collect();
            if !names.is_empty() {
                return Owners { names, commit: None, are_notified: self.notifies };
            }
        }
        concerns[0].problem.as_ref().and_then(suspect).map(|commit| self.author(commit)).unwrap_or_default()
    }

    pub fn gap(&self) -> Option<Gap> {
        self.file.get()?.as_ref().err().cloned()
    }

    fn read(&self) -> Result<CodeOwners, Gap> {
        for place in PLACES {
            match self.github.file(self.repo, place, Some(self.branch.raw())) {
                Ok(bytes) => return Ok(CodeOwners::parse(&decode::whole(&bytes))),
                Err(Error::NotFound { .. }) => {}
                Err(error) => return Err(Gap::new(place, format!("No owners are named: {error}."))),
            }
        }
        Ok(CodeOwners::default())
    }

    fn author(&self, commit: &Commit) -> Owners {
        let account = self.notifies.then(|| self.github.commit_account(self.repo, &commit.sha).ok()?).flatten();
        let name = account.as_ref().map(|login| format!("@{login}")).or(commit.author.clone().map(String::from));
        Owners { names: name.into_iter().collect(), commit: Some(commit.sha.clone()), are_notified: account.is_some() }
    }
}

fn path(concern: &Concern) -> Option<RepoPath> {
    let lead = concern.problem.as_ref().map(Problem::lead);
    let of_failure = |Failure { location, file, in_workflow_file, .. }: &Failure| match location {
        _ if *in_workflow_file => file.as_ref().map(|file| file.to_string().into()),
        Some(place) if place.anchor != Anchor::Unknown && !place.path.is_absolute() => Some(place.path.clone()),
        _ => None,
    };
    let test = lead.and_then(|it| it.test.clone()).or_else(|| Some(concern.record.as_ref()?.test.clone().into()));
    lead.and_then(|it| of_failure(&it.failure)).or_else(|| test?.file()).or_else(|| lead?.folder.clone())
}

/// The commit that history ranks first for changing the failure's file, or else one of the only author since the last green run.
fn suspect(problem: &Problem) -> Option<&Commit> {
    let between = problem.suspected_start().filter(|start| start.is_exact)?.between.as_ref()?;
    let (commits, total) = between.commits.as_ref()?;
    let first = commits.first()?;
    let has_one_author = commits.len() as u64 == *total && commits.iter().all(|it| it.author == first.author);
    (between.telling_file.is_some() || has_one_author).then_some(first)
}
