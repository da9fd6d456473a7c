//! What differs between a problem's job and that job's last green run: versions, lock files, and the commits' files.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use super::base::EarlierRuns;
use super::suspect::Suspect;
use crate::changes::locks::Format;
use crate::changes::{self, Commits, Fault};
use crate::history::Archive;
use crate::history::runs::{is_green, precedes};
use crate::log::Evidence;
use crate::model::*;

/// How many jobs of one run are compared with their green runs. Each costs a request.
const JOBS_COMPARED: usize = 8;

/// What has been found, since a job's problems share it.
#[derive(Default)]
pub struct Compared(RefCell<HashMap<Key, Option<Rc<Moved>>>>);

/// A job's name, its green run, and the first red one if the problem has stood since.
type Key = (Masked, u64, Option<u64>);

struct Moved {
    green: Job,
    changes: Vec<Change>,
    /// `None` if they could not all be read.
    files: Option<Vec<ChangedFile>>,
}

/// The files that differ between two commits.
struct Span {
    before: String,
    after: String,
    files: Rc<[ChangedFile]>,
}

impl Compared {
    /// For a problem that the base is not known to have.
    pub fn since_green(
        &self,
        archive: &Archive,
        suspect: &Suspect,
        earlier: &EarlierRuns,
        on_base: &OnBase,
    ) -> Option<Changes> {
        let (run, base) = (suspect.run, &earlier.base);
        let is_merge = run.event.is_of_pull_request();
        let own = earlier.own.iter().filter(|_| !earlier.is_proposed).flat_map(|own| &own.runs).find(|it| is_green(it));
        let of_base = base.runs[if is_merge { 0 } else { base.merge_base }..].iter().find(|it| is_green(it));
        // A job can pass in a run that is red.
        let passed = if let OnBase::Compared(_, job, Likeness::Passed) = on_base { Some(&job.run) } else { None };
        let green = own.or(passed.filter(|it| of_base.is_none_or(|green| !precedes(it, green)))).or(of_base)?;
        let spans = |log: &Evidence| match is_merge {
            true => {
                let merged = log.merged_into.as_ref().or(base.runs.first().map(|it| &it.head_sha))?;
                let fork = archive.source.compare(&run.repo, base.branch.raw(), &run.head_sha);
                let before = fork.map_or_else(|| merged.clone(), |it| it.merge_base.clone());
                let own = Span { before, after: run.head_sha.clone(), files: archive.source.pull_files(run)? };
                Some(vec![own, span(archive, green, merged)?])
            }
            false => Some(vec![span(archive, green, &run.head_sha)?]),
        };
        let mut changes = self.of(archive, suspect, green, None, spans)?;
        changes::hold_to_all(&mut changes, suspect.members.iter().map(|(job, _)| job.evidence.as_ref()));
        Some(changes)
    }

    /// For a problem that has stood since `start`. What moved later did not bring it.
    pub fn at_start(&self, archive: &Archive, suspect: &Suspect, start: &Start) -> Option<Changes> {
        let (green, red) = (start.last_green.as_ref()?, &start.first_red);
        self.of(archive, suspect, green, Some(red), |_| Some(vec![span(archive, green, &red.head_sha)?]))
    }

    fn of(
        &self,
        archive: &Archive,
        suspect: &Suspect,
        green: &RunInfo,
        first_red: Option<&RunInfo>,
        spans: impl FnOnce(&Evidence) -> Option<Vec<Span>>,
    ) -> Option<Changes> {
        let (job, fault) = (suspect.members[0].0, suspect.fault()?);
        let log = job.evidence.as_ref().filter(|log| log.has_start || !log.versions.is_empty())?;
        let compare = || {
            let passed = archive.fresh_green_job(green, &job.name)?;
            let then = passed.evidence.as_ref()?;
            let first =
                first_red.filter(|red| red.id != suspect.run.id).and_then(|red| archive.known_red_log(red, &job.name));
            let mut changes = changes::between(then, first.as_ref().unwrap_or(log), archive.catalogue);
            changes.extend(of_workflows(green, first_red.unwrap_or(suspect.run), &changes));
            // A workflow of the repository's own moves with every commit.
            let own = format!("{}/", green.repo.to_lowercase());
            changes.retain(|it| !it.name.to_lowercase().starts_with(&own));
            let spans = spans(log);
            let locked = spans.as_deref().and_then(|spans| of_lock(archive, &green.repo, spans, log, &fault));
            let is_logged = |it: &Change| changes.iter().any(|known| known.name.eq_ignore_ascii_case(&it.name));
            changes.extend(locked.into_iter().flatten().filter(|it| !is_logged(it)).collect::<Vec<_>>());
            let files = spans.map(|spans| spans.iter().flat_map(|span| span.files.to_vec()).collect());
            Some(Rc::new(Moved { green: passed, changes, files }))
        };
        let (mut known, key) = (self.0.borrow_mut(), (job.name.clone(), green.id, first_red.map(|red| red.id)));
        if known.len() == JOBS_COMPARED && !known.contains_key(&key) {
            return None;
        }
        let moved = known.entry(key).or_insert_with(compare).clone()?;
        let commits = moved.files.as_deref().map_or(Commits::Unread, Commits::Changing);
        Some(changes::rank(moved.changes.clone(), &fault, &moved.green, commits, &green.repo))
    }
}

/// `None` if the files are not known, as when the branch was rewritten.
fn span(archive: &Archive, green: &RunInfo, commit: &str) -> Option<Span> {
    let files = match green.head_sha == commit {
        true => Rc::default(),
        false => {
            let comparison = archive.source.compare(&green.repo, &green.head_sha, commit)?;
            comparison.files.clone().filter(|_| comparison.merge_base == green.head_sha)?
        }
    };
    Some(Span { before: green.head_sha.clone(), after: commit.to_owned(), files })
}

/// The log and the API spell one called workflow's ref differently.
fn of_workflows(green: &RunInfo, red: &RunInfo, logged: &[Change]) -> Vec<Change> {
    let mut called = changes::of_calls(&green.called_workflows, &red.called_workflows);
    called.retain(|it| logged.iter().all(|known| (&known.before, &known.after) != (&it.before, &it.after)));
    called
}

/// One lock file is read at both commits: of those that the job installs from, the nearest to the problem.
fn of_lock(archive: &Archive, repo: &str, spans: &[Span], log: &Evidence, fault: &Fault) -> Option<Vec<Change>> {
    let folder = fault.finding.folder.clone().unwrap_or_else(|| fault.finding.cwd.path.clone());
    let files = spans.iter().flat_map(|span| span.files.iter().map(move |file| (span, &file.path)));
    let locks = files.filter_map(|(span, path)| Some((span, path, Format::of(path)?)));
    let used =
        locks.filter(|(.., format)| log.steps.iter().flat_map(|it| it.commands()).any(|it| format.is_used_by(it)));
    let nearness = |path: &str| {
        let above = path.rsplit_once('/').map_or("", |(above, _)| above);
        folder.is_in(above).then_some(above.len())
    };
    let (span, path, format) = used.rev().max_by_key(|(_, path, _)| nearness(path))?;
    format.between(&archive.source.file(repo, &span.before, path)?, &archive.source.file(repo, &span.after, path)?)
}
