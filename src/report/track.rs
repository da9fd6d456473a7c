//! What a pass of `track` did, or would do.

use super::terminal::canvas::{BOLD, Canvas, DIM, PLAIN};
use super::{Screen, escape, sheet};
use crate::model::{IssueChange, Tracked, TrackedIssue, Waiting, counted};

const WAITING_SHOWN: usize = 10;
const LABEL_WIDTH: usize = 11;

pub fn terminal(tracked: &Tracked, screen: Screen) -> String {
    let mut canvas = Canvas::new(screen);
    let indent = " ".repeat(LABEL_WIDTH);
    canvas.prose((PLAIN, ""), BOLD, &subject(tracked));
    canvas.prose((PLAIN, ""), PLAIN, &summary(tracked));
    for issue in &tracked.issues {
        canvas.blank();
        canvas.prose((BOLD, &format!("{:LABEL_WIDTH$}", issue.change.to_string().to_uppercase())), PLAIN, &issue.title);
        issue.reason.iter().for_each(|reason| canvas.prose((PLAIN, &indent), DIM, reason));
        issue.url.iter().for_each(|url| canvas.link(&indent, url));
        for text in previews(tracked, issue) {
            canvas.blank();
            text.lines().for_each(|line| canvas.line(format!("  │ {}", escape::terminal(line)).trim_end()));
        }
    }
    for waiting in tracked.waiting.iter().take(WAITING_SHOWN) {
        canvas.blank();
        canvas.prose((DIM, &format!("{:LABEL_WIDTH$}", "NO ISSUE")), PLAIN, &title(waiting));
        canvas.prose((PLAIN, &indent), DIM, waiting.reason);
    }
    let more = tracked.waiting.len().saturating_sub(WAITING_SHOWN);
    let more = (more > 0).then(|| format!("And {more} more with no issue; --format json lists them all."));
    for note in more.into_iter().chain(gaps(tracked)) {
        canvas.blank();
        canvas.prose((PLAIN, ""), DIM, &note);
    }
    canvas.finish()
}

pub fn markdown(tracked: &Tracked) -> String {
    let mut blocks = vec![format!("## {}", escape::code(&subject(tracked))), summary(tracked)];
    for issue in &tracked.issues {
        let title = escape::link(&escape::prose(&issue.title), issue.url.as_deref());
        let reason = issue.reason.as_deref().map(|it| format!(" · {}", escape::prose(it))).unwrap_or_default();
        blocks.push(format!("**{}** {title}{reason}", issue.change.to_string().to_uppercase()));
        blocks.extend(sheet::fold("What would be written", &previews(tracked, issue)));
    }
    let waiting = tracked.waiting.iter().map(|it| format!("No issue: {} · {}", escape::prose(&title(it)), it.reason));
    blocks.push(sheet::list(waiting, WAITING_SHOWN));
    blocks.extend(gaps(tracked).map(|gap| escape::markdown(&gap)));
    blocks.retain(|block| !block.is_empty());
    blocks.join("\n\n") + "\n"
}

fn title(waiting: &Waiting) -> String {
    if waiting.problems > 1 {
        format!("{} (and {} more)", waiting.title, waiting.problems - 1)
    } else {
        waiting.title.clone()
    }
}

fn subject(tracked: &Tracked) -> String {
    format!("{} · {}", tracked.repo, tracked.branch)
}

/// "4 issues: 1 created, 3 unchanged."
fn summary(tracked: &Tracked) -> String {
    let alike = tracked.issues.chunk_by(|one, next| one.change == next.change);
    let tally: Vec<String> = alike.map(|alike| format!("{} {}", alike.len(), alike[0].change)).collect();
    let dry_run = if tracked.dry_run { " This is a dry run, so nothing was written." } else { "" };
    match tracked.issues.len() {
        0 if tracked.gaps.is_empty() => format!("Nothing needs an issue.{dry_run}"),
        0 => format!("Not everything could be read. Nothing in what was needs an issue.{dry_run}"),
        count => format!("{}: {}.{dry_run}", counted(count, "issue"), tally.join(", ")),
    }
}

/// In a dry run, the body without its hidden marks, and the comment. Closing changes only a mark.
fn previews(tracked: &Tracked, issue: &TrackedIssue) -> Vec<String> {
    let visible = |body: &String| {
        let lines: Vec<&str> = body.lines().filter(|line| !line.starts_with("<!-- ci-triage")).collect();
        lines.join("\n").trim().to_owned()
    };
    let body = issue.body.as_ref().filter(|_| issue.change != IssueChange::Closed).map(visible);
    body.into_iter().chain(issue.comment.clone()).filter(|_| tracked.dry_run).collect()
}

fn gaps(tracked: &Tracked) -> impl Iterator<Item = String> {
    tracked.gaps.iter().map(|gap| format!("Not read: {}: {}", gap.source, gap.message))
}
