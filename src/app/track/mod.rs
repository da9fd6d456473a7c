//! Keeps one issue for each cause that stands on a branch, and one for each flaky test.

mod edit;
mod owners;
mod shelf;
mod survey;
mod writer;

use anyhow::{Context as _, anyhow, bail};
use jiff::Timestamp;

use self::edit::{Edit, Editor};
use self::shelf::Shelf;
pub(super) use self::shelf::link;
use self::survey::Survey;
use self::writer::Writer;
use super::past::Past;
use super::session::Session;
use super::{Context, digest, naming, period};
use crate::decide::track::{Act, plan};
use crate::model::{Tracked, Waiting};

const SWITCHED_OFF: &str = "Issues are switched off in this repository.";

#[derive(Clone, Debug, Default)]
pub struct Request {
    /// Without it, the default branch.
    pub branch: Option<String>,
    /// When the period for flaky tests begins; without it, a month before the newest run.
    pub since: Option<Timestamp>,
    /// Change nothing on GitHub.
    pub dry_run: bool,
}

/// Also gives why some issues could not be written. Each of those is `skipped` in the answer.
pub fn track(request: &Request, context: &Context) -> anyhow::Result<(Tracked, Vec<anyhow::Error>)> {
    period::check(request.since, context.clock())?;
    let (site, repo) = naming::repository(&context.connection)?;
    let session = Session::open(context, site.as_ref())?;
    session.github.remember();
    let past = Past::new(&session);
    let archive = past.archive();
    let branch = request.branch.as_deref().filter(|name| !name.is_empty()).map(digest::bare);
    let timeline = past.timeline(&repo, branch.as_deref(), request.since);
    let (repo, branch) = (timeline.tip.repo.clone(), timeline.tip.branch.clone());
    match &timeline.gap {
        // A list with runs missing could close what is red, or open what is fixed.
        Some(gap) => bail!("{}: {} No issue was changed", gap.source, gap.message),
        None if timeline.runs.is_empty() => bail!("no workflow has run on {branch}. Check the branch's name"),
        None => {}
    }
    let unread = || format!("cannot read the issues of {repo}");
    let has_issues = session.github.has_issues(&repo).with_context(unread)?;
    let survey = Survey::take(&session, &past, &archive, timeline);
    let mut shelf = Shelf::new(&session.github, &repo, &branch);
    if has_issues {
        shelf.fill().with_context(unread)?;
    }

    let editor = Editor::new(&session, &repo, &branch, shelf.login());
    let (edits, waiting) = loop {
        let steps = plan(&survey.concerns, &shelf.issues, |memo| survey.recovery(&archive, memo));
        let (waiting, steps): (Vec<_>, Vec<_>) = steps.into_iter().partition(|step| matches!(step.act, Act::Wait));
        let waiting: Vec<Waiting> = waiting.iter().filter_map(|step| survey.waiting(&step.concerns)).collect();
        let edits: Vec<Edit> = steps.iter().map(|step| editor.edit(step)).collect();
        if !has_issues || !shelf.confirm(&edits).with_context(unread)? {
            break (edits, waiting);
        }
    };

    let mut writer = Writer::new(&session, &mut shelf);
    if !has_issues {
        writer.stop(anyhow!("issues are switched off in {repo}. Turn them on in its settings"), SWITCHED_OFF);
    }
    let mut issues: Vec<_> =
        edits.into_iter().map(|edit| if request.dry_run { edit.preview() } else { writer.carry_out(edit) }).collect();
    issues.sort_by_key(|issue| issue.change);
    let errors = writer.errors;
    let gaps = [survey.gaps, editor.gaps()].concat();
    Ok((Tracked { repo, branch, dry_run: request.dry_run, issues, waiting, gaps }, errors))
}
