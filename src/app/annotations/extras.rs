//! What the other reports say of annotations. It is a side note there, so a refused request leaves it out.

use std::slice;

use super::base;
use super::reader::{Budget, Reader};
use crate::annotations::{self, Analyzer, announced, logged, summary};
use crate::app::Context;
use crate::app::session::Session;
use crate::github::Pull;
use crate::model::{AnnotatedRun, AnnotationGroup, Cluster, Coverage, Gap, NewWarning, Report, Run};

/// Two requests a run.
const FOR_ANALYZE: Budget = Budget { pages: 1, jobs: 1, logs: 0 };
const FOR_DIGEST: Budget = Budget { pages: 1, jobs: 3, logs: 0 };
const FOR_COMMENT: Budget = Budget { pages: 3, jobs: 10, logs: 0 };

/// Adds the closing line, and tells of the warnings that announced failures. `sources` hold those of `runs` that
/// came from GitHub.
pub fn add_to_analysis(
    report: &mut Report,
    runs: &[Run],
    sources: &[(&Session, &[Run])],
    context: &Context,
) -> anyhow::Result<()> {
    let analyzer = Analyzer::new(context.config, context.clock().today());
    let local = runs.iter().filter(|run| run.info.is_none());
    let mut annotated: Vec<_> = local.map(in_hand).collect();
    let mut is_partial = false;
    for cluster in &mut report.clusters {
        if let Some(title) = annotated.iter().find_map(|run| analyzer.announcement(cluster, run)) {
            announced::tell(cluster, "this run", &title);
        }
    }
    for (session, fetched) in sources {
        let mut reader = Reader::new(session);
        for run in *fetched {
            let Some(info) = &run.info else { continue };
            let is_own = |cluster: &&mut Cluster| cluster.failures.iter().any(|it| it.run_id == Some(info.id));
            let mut foretold: Vec<_> = report.clusters.iter_mut().filter(is_own).collect();
            foretold.retain_mut(|cluster| {
                analyzer.may_have_announced(cluster) && !tell_if_announced(cluster, &in_hand(run), &analyzer)
            });
            // The run's two requests go to the failure's advice rather than to the closing line.
            if foretold.first_mut().is_some_and(|cluster| search_last_green(cluster, run, &mut reader, &analyzer)) {
                is_partial = true;
                annotated.push(in_hand(run));
                continue;
            }
            let read = sample(&mut reader, run, FOR_ANALYZE);
            foretold.into_iter().for_each(|cluster| _ = tell_if_announced(cluster, &read, &analyzer));
            annotated.push(read);
        }
        is_partial |= !reader.gaps.is_empty();
    }
    // Most failed jobs have nothing but errors, and then the catalogue is not needed.
    if annotated.iter().any(annotations::has_warnings) {
        is_partial |= annotated.iter().flat_map(|run| &run.jobs).any(|job| job.coverage != Coverage::Whole);
        report.annotations = summary::closing_line(&analyzer.group(&annotated)?.groups, is_partial);
    }
    Ok(())
}

/// The groups that have a deadline, the earliest first, and why some may be missing.
pub fn will_break_soon(session: &Session, runs: &[Run]) -> anyhow::Result<(Vec<AnnotationGroup>, Vec<Gap>)> {
    let mut reader = Reader::new(session);
    let annotated: Vec<_> = runs.iter().map(|run| sample(&mut reader, run, FOR_DIGEST)).collect();
    let mut groups = Analyzer::new(session.context.config, session.context.clock().today()).group(&annotated)?.groups;
    groups.retain(|group| group.deadline.is_some() && !group.harmless);
    let explain = |gap: Gap| Gap { message: format!("\"Will break soon\" may lack entries. {}", gap.message), ..gap };
    Ok((groups, reader.gaps.into_iter().map(explain).collect()))
}

/// The warnings that a pull request brings to the files that it changes.
pub fn new_warnings(session: &Session, runs: &[Run], pull: &Pull) -> anyhow::Result<Vec<NewWarning>> {
    let mut reader = Reader::new(session);
    let list = |run: &Run| Some(reader.list(run.info.as_ref()?, &run.jobs, false, FOR_COMMENT));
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
    let analyzer = Analyzer::new(session.context.config, session.context.clock().today());
    let touches_changes = |run: &AnnotatedRun| {
        let groups = analyzer.group(slice::from_ref(run)).map(|report| report.groups).unwrap_or_default();
        groups.iter().flat_map(|group| &group.places).any(|place| place.changed)
    };
    annotated.retain(touches_changes);
    base::attach(&mut reader, &mut annotated, pull, FOR_COMMENT);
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

/// Whether one of the run's warnings announced the cluster's failure.
fn tell_if_announced(cluster: &mut Cluster, run: &AnnotatedRun, analyzer: &Analyzer) -> bool {
    let title = analyzer.announcement(cluster, run);
    title.map(|title| announced::tell(cluster, "this run", &title)).is_some()
}

/// Reads the failed job's annotations at the last green commit. Whether there was one to ask about.
fn search_last_green(cluster: &mut Cluster, run: &Run, reader: &mut Reader, analyzer: &Analyzer) -> bool {
    let last_green = cluster.history.as_ref().and_then(|history| history.last_green.as_ref());
    let (Some(info), Some(green), Some(failure)) = (&run.info, last_green, cluster.failures.first()) else {
        return false;
    };
    let github = &reader.session.github;
    let mut jobs =
        reader.ask(&green.commit, || github.checks_named(&info.repo, &green.commit, &failure.job)).unwrap_or_default();
    reader.fetch(&info.repo, jobs.iter_mut().filter(|job| job.coverage == Coverage::Unread).take(1).collect());
    let when = format!("the last green run ({})", green.time.strftime("%Y-%m-%d"));
    if let Some(title) = analyzer.announcement(cluster, &AnnotatedRun { jobs, ..AnnotatedRun::default() }) {
        announced::tell(cluster, &when, &title);
    }
    true
}
