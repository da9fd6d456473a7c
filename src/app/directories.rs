//! Reads from a run's workflow file the folder that each failed step began in, where a place or a command depends on it.

use std::collections::HashMap;

use super::session::Session;
use crate::decode;
use crate::judge::JudgedRun;
use crate::model::{Anchor, Finding, Folder, RunInfo};
use crate::workflow::{Directory, working_directory};

/// How many files are read for one run: its own, and those that it calls.
const MOST_FILES: usize = 3;

pub fn fetch(session: &Session, runs: &mut [JudgedRun]) {
    for run in runs {
        run.amend(&session.context.catalogue, |run, judged| {
            let Some(info) = &run.info else { return Vec::new() };
            let mut files = Files { session, info, texts: HashMap::new() };
            for (job, judged) in run.jobs.iter_mut().zip(judged) {
                let needs_it =
                    |name| judged.findings.iter().any(|it| it.failure.step.as_ref() == Some(name) && depends_on_it(it));
                let wanting: Vec<usize> = (0..job.steps.len()).filter(|&at| needs_it(&job.steps[at].name)).collect();
                for at in wanting {
                    job.steps[at].working_directory = files.folder_of(&job.name, &job.steps[at].name);
                }
            }
            Vec::new()
        });
    }
}

fn depends_on_it(finding: &Finding) -> bool {
    let is_relative = |anchor| matches!(anchor, Anchor::Folder | Anchor::Workspace);
    finding.failure.location.as_ref().is_some_and(|it| is_relative(it.anchor))
        || is_relative(finding.cwd.anchor) && (finding.reproduce.is_some() || finding.fix_command.is_some())
}

struct Files<'a> {
    session: &'a Session<'a>,
    info: &'a RunInfo,
    texts: HashMap<String, Option<String>>,
}

impl Files<'_> {
    fn folder_of(&mut self, job: &str, step: &str) -> Option<Folder> {
        let unknown = Folder { anchor: Anchor::Unknown, ..Folder::default() };
        let (mut path, mut job) = (self.info.workflow_path.to_string(), job.to_owned());
        loop {
            match working_directory(self.text(path)?, &job, step) {
                Directory::Root => return None,
                Directory::Unknown => return Some(unknown),
                Directory::Named(text) => {
                    let folder =
                        self.session.context.catalogue.paths().folder(&text).filter(|it| !it.path.starts_with(".."));
                    return Some(folder.map_or(unknown, |it| Folder { anchor: Anchor::Root, ..it }));
                }
                // The job's name loses a part with each call, so this ends.
                Directory::Called { path: called, job: inner } => (path, job) = (called, inner),
            }
        }
    }

    fn text(&mut self, path: String) -> Option<&str> {
        let (github, RunInfo { repo, head_sha, .. }) = (&self.session.github, self.info);
        let may_ask =
            self.texts.len() < MOST_FILES && path.starts_with(".github/workflows/") && github.can_spare_requests();
        let read = |path: &String| may_ask.then(|| github.file(repo, path, Some(head_sha)).ok()).flatten();
        self.texts.entry(path).or_insert_with_key(|path| read(path).map(|bytes| decode::whole(&bytes))).as_deref()
    }
}
