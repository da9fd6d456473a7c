//! Reads from a run's workflow file the folder that each failed step began in, where a place or a command depends on it.

use std::collections::{HashMap, HashSet};

use super::session::Session;
use crate::judge::{JudgedJob, JudgedRun};
use crate::model::{Anchor, Finding, Folder, Job, Location, RunInfo};
use crate::workflow::{Directory, working_directory};

/// How many files are read for one run: its own, and those that it calls.
const MOST_FILES: usize = 3;

pub fn fetch(session: &Session, runs: &mut [JudgedRun]) {
    for run in runs {
        run.amend(&session.context.catalogue, |run, judged| {
            let Some(info) = &run.info else { return Vec::new() };
            let mut files = Files { session, info, texts: HashMap::new() };
            let mut wanted = Vec::new();
            for (index, (job, judged)) in run.jobs.iter_mut().zip(judged).enumerate() {
                let needs_it =
                    |name| judged.findings.iter().any(|it| it.failure.step.as_ref() == Some(name) && depends_on_it(it));
                let wanting: Vec<usize> = (0..job.steps.len()).filter(|&at| needs_it(&job.steps[at].name)).collect();
                for at in wanting {
                    job.steps[at].working_directory = files.folder_of(&job.name, &job.steps[at].name);
                    wanted.push((index, at));
                }
            }
            if !wanted.is_empty() && files.text(info.workflow_path.to_string()).is_none() {
                settle_by_agreement(&mut run.jobs, judged, &wanted);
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

/// Without the file, a step's folder is known where another step faults the same line of the same path, and gives that
/// path from further up. Many packages have a `src/index.js`, so a path that short proves nothing.
fn settle_by_agreement(jobs: &mut [Job], judged: &[JudgedJob], steps: &[(usize, usize)]) {
    const FEWEST_FOLDERS: usize = 2;
    let all = judged.iter().flat_map(|job| &job.findings).filter_map(|it| it.failure.location.clone());
    let mut known: HashSet<Location> = all.filter(|it| it.line.is_some()).collect();
    // A step that is settled may settle an earlier one.
    for &(job, at) in steps.iter().chain(steps) {
        let step = &mut jobs[job].steps[at];
        let findings = judged[job].findings.iter().filter(|it| it.failure.step.as_ref() == Some(&step.name));
        let own: Vec<&Location> = findings.filter_map(|it| it.failure.location.as_ref()).collect();
        let telling =
            own.iter().filter(|it| it.anchor == Anchor::Folder && it.path.matches('/').count() >= FEWEST_FOLDERS);
        let above = |place: &&Location| {
            let same_line = known.iter().filter(|other| other.line == place.line);
            same_line
                .filter_map(|other| Some(other.path.strip_suffix(&*place.path)?.strip_suffix('/')?.to_owned()))
                .collect::<Vec<_>>()
        };
        let folders: HashSet<String> = telling.flat_map(above).collect();
        if let Ok([path]) = <[String; 1]>::try_from(Vec::from_iter(folders)) {
            let folder = Folder { path: path.into(), anchor: Anchor::Root };
            known.extend(own.into_iter().map(|place| place.clone().within(&folder)));
            step.working_directory = Some(folder);
        }
    }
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
                Directory::Root => return Some(Folder::default()),
                Directory::Unlisted => return None,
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
        let has_room = self.texts.len() < MOST_FILES;
        let read = |path: &String| has_room.then(|| self.session.workflow_text(self.info, path)).flatten();
        self.texts.entry(path).or_insert_with_key(read).as_deref()
    }
}
