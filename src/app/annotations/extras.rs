//! What the other reports say of annotations. It is a side note there, so a refused request leaves it out.

use std::slice;

use super::reader::{Budget, Reader};
use super::{base, secrets};
use crate::annotations::{self, Analyzer, logged, summary};
use crate::app::Context;
use crate::app::session::Session;
use crate::github::Pull;
use crate::judge::JudgedRun;
use crate::model::{AnnotatedRun, AnnotationGroup, Announcement, Coverage, Gap, NewWarning, Problem, Run};

/// Two requests a run.
const FOR_ANALYZE: Budget = Budget { pages: 1, jobs: 1, logs: 0 };
const FOR_DIGEST: Budget = Budget { pages: 1, jobs: 3, logs: 0 };
const FOR_COMMENT: Budget = Budget { pages: 3, jobs: 10, logs: 0 };

/// Gives the closing line, and notes the warnings that announced problems. `sources` hold those of `runs` that
/// came from GitHub.
pub fn for_analysis(
    problems: &mut [Problem],
    runs: &[JudgedRun],
    sources: &[(&Session, &[JudgedRun])],
    context: &Context,
) -> anyhow::Result<Option<String>> {
    let analyzer = context.analyzer();
    let local = runs.iter().filter(|run| run.info.is_none());
    let mut annotated: Vec<_> = local.map(|run| in_hand(run)).collect();
    let mut is_partial = false;
    let mut problems: Vec<&mut Problem> = problems.iter_mut().filter(|problem| problem.lead().rank == 0).collect();
    for problem in &mut problems {
        _ = annotated.iter().any(|run| note_if_announced(problem, run, &analyzer));
    }
    for (session, fetched) in sources {
        let mut reader = Reader::new(session);
        for run in *fetched {
            let Some(info) = &run.info else { continue };
            let is_own =
                |problem: &&mut &mut Problem| problem.findings.iter().any(|it| it.failure.run_id == Some(info.id));
            let mut foretold: Vec<_> = problems.iter_mut().filter(is_own).collect();
            foretold.retain_mut(|problem| {
                analyzer.may_have_announced(problem) && !note_if_announced(problem, &in_hand(run), &analyzer)
            });
            // The run's two requests go to the failure's advice rather than to the closing line.
            if foretold.first_mut().is_some_and(|problem| search_last_green(problem, run, &mut reader, &analyzer)) {
                is_partial = true;
                annotated.push(in_hand(run));
                continue;
            }
            let read = sample(&mut reader, run, FOR_ANALYZE);
            foretold.into_iter().for_each(|problem| _ = note_if_announced(problem, &read, &analyzer));
            annotated.push(read);
        }
        is_partial |= !reader.gaps.is_empty();
    }
    // Most failed jobs have nothing but errors, and then the catalogue is not needed.
    if !annotated.iter().any(annotations::has_warnings) {
        return Ok(None);
    }
    is_partial |= annotated.iter().flat_map(|run| &run.jobs).any(|job| job.coverage != Coverage::Whole);
    Ok(summary::closing_line(&analyzer.group(&annotated)?.groups, is_partial))
}

/// The groups that have a deadline, the earliest first, and why some may be missing.
pub fn will_break_soon(session: &Session, runs: &[JudgedRun]) -> anyhow::Result<(Vec<AnnotationGroup>, Vec<Gap>)> {
    let mut reader = Reader::new(session);
    let mut annotated: Vec<_> = runs.iter().map(|run| sample(&mut reader, run, FOR_DIGEST)).collect();
    let analyzer = session.context.analyzer();
    let with_deadline = |runs: &[AnnotatedRun]| {
        let groups = analyzer.group(runs)?.groups.into_iter();
        anyhow::Ok(groups.filter(|group| group.deadline.is_some() && !group.harmless).collect::<Vec<_>>())
    };
    let mut groups = with_deadline(&annotated)?;
    if !groups.is_empty() {
        secrets::mask(session, &mut annotated);
        groups = with_deadline(&annotated)?;
    }
    let explain = |gap: Gap| Gap::new(gap.source, format!("\"Will break soon\" may lack entries. {}", gap.message));
    Ok((groups, reader.gaps.into_iter().map(explain).collect()))
}

/// The warnings that a pull request brings to the files that it changes.
pub fn new_warnings(session: &Session, runs: &[JudgedRun], pull: &Pull) -> anyhow::Result<Vec<NewWarning>> {
    let mut reader = Reader::new(session);
    let list = |run: &JudgedRun| Some(reader.list(run.info.as_ref()?, &run.jobs, false, FOR_COMMENT));
    let mut annotated: Vec<_> = runs.iter().filter_map(list).collect();
    reader.read(&mut annotated, FOR_COMMENT);
    annotated.retain(annotations::has_warnings);
    let Some(repo) = annotated.iter().find_map(|run| run.repo.clone()) else { return Ok(Vec::new()) };
    let changes = session.github.changed_files(&repo, pull.number).unwrap_or_default();
    for run in &mut annotated {
        for job in &mut run.jobs {
            job.annotations
                .retain(|it| it.path.as_ref().is_none_or(|path| changes.iter().any(|file| file.path == *path)));
        }
        run.changes = Some(changes.clone());
    }
    // Only runs with a warning in a changed file are worth comparing.
    let analyzer = session.context.analyzer();
    let touches_changes = |run: &AnnotatedRun| {
        let groups = analyzer.group(slice::from_ref(run)).map(|report| report.groups).unwrap_or_default();
        groups.iter().flat_map(|group| &group.places).any(|place| place.changed)
    };
    annotated.retain(touches_changes);
    base::attach(&mut reader, &mut annotated, pull, FOR_COMMENT);
    // A comment is public, and can do without these.
    if secrets::mask(session, &mut annotated) > 0 {
        return Ok(Vec::new());
    }
    Ok(annotations::new_in_changed_files(&analyzer.group(&annotated)?.groups))
}

fn in_hand(run: &Run) -> AnnotatedRun {
    let (repo, jobs) = (run.info.as_ref().map(|info| info.repo.clone()), run.jobs.iter().map(logged::job).collect());
    AnnotatedRun { repo, info: run.info.clone(), jobs, ..AnnotatedRun::default() }
}

fn sample(reader: &mut Reader, run: &Run, budget: Budget) -> AnnotatedRun {
    let Some(info) = &run.info else { return in_hand(run) };
    let mut annotated = reader.list(info, &run.jobs, false, budget);
    reader.read(slice::from_mut(&mut annotated), budget);
    annotated
}

/// Whether one of the run's warnings announced the problem.
fn note_if_announced(problem: &mut Problem, run: &AnnotatedRun, analyzer: &Analyzer) -> bool {
    let title = analyzer.announcement(problem, run);
    title.map(|title| problem.announcement = Some(Announcement { title, day: None })).is_some()
}

/// Reads the failed job's annotations at the last green commit. Whether there was one to ask about.
fn search_last_green(problem: &mut Problem, run: &Run, reader: &mut Reader, analyzer: &Analyzer) -> bool {
    let last_green = problem.prior().and_then(|prior| prior.start.as_ref()?.last_green.clone());
    let (Some(info), Some(green), failure) = (&run.info, last_green, &problem.lead().failure) else { return false };
    let github = &reader.session.github;
    let mut jobs = reader
        .ask(&green.head_sha, || github.checks_named(&info.repo, &green.head_sha, &failure.job))
        .unwrap_or_default();
    reader.fetch(&info.repo, jobs.iter_mut().filter(|job| job.coverage == Coverage::Unread).take(1).collect());
    let title = analyzer.announcement(problem, &AnnotatedRun { jobs, ..AnnotatedRun::default() });
    problem.announcement = title.map(|title| Announcement { title, day: Some(green.created_at) });
    true
}
