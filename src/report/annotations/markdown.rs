//! Groups of annotations as GitHub-flavoured Markdown.

use super::words;
use crate::model::{AnnotationGroup, AnnotationReport, NewWarning, counted};
use crate::report::escape::{self, code, prose};
use crate::report::facts;

/// Past these, the rest are counted. JSON has everything.
const MAX_GROUPS: usize = 50;
const MAX_PLACES: usize = 20;
const MAX_IN_COMMENT: usize = 20;

pub fn markdown(report: &AnnotationReport) -> String {
    let mut blocks: Vec<_> = facts::run_headings(&report.runs).iter().map(|line| escape::markdown(line)).collect();
    blocks.push(format!("**{}**", prose(&report.summary)));
    let open: Vec<_> = report.groups.iter().filter(|group| !group.harmless).collect();
    blocks.extend(open.iter().take(MAX_GROUPS).flat_map(|group| section(group)));
    if open.len() > MAX_GROUPS {
        blocks.push(format!("**Not shown:** {}", counted(open.len() - MAX_GROUPS, "group")));
    }
    let notes = report.notes.iter().map(|note| ("Note:", note.to_string()));
    let gaps = report.gaps.iter().map(|gap| ("Not read:", format!("{}: {}", gap.source, gap.message)));
    let closing = words::folded(report).into_iter().chain(notes).chain(gaps);
    blocks.extend(closing.map(|(label, text)| format!("**{}** {}", label.trim(), prose(&text))));
    blocks.join("\n\n") + "\n"
}

fn section(group: &AnnotationGroup) -> Vec<String> {
    let mut lines = vec![words::facts(group, code)];
    lines.extend(words::uses(group, code).into_iter().chain(words::subjects(group, code)));
    lines.extend(words::places(group, MAX_PLACES, code));
    lines.push(format!("Id: {}", code(&group.id)));
    let list = lines.iter().map(|line| format!("- {line}")).collect::<Vec<_>>().join("\n");
    let blocks = [format!("### {}: {}", words::tag(group), prose(&group.title)), prose(&group.advice), list];
    blocks.into_iter().filter(|block| !block.is_empty()).collect()
}

/// The title and the list of the comment's folded section.
pub fn comment_fold(warnings: &[NewWarning]) -> (String, Vec<String>) {
    let shown = warnings.iter().take(MAX_IN_COMMENT);
    let mut lines: Vec<_> = shown.map(|it| format!("- {}: {}", code(&it.location), prose(&it.message))).collect();
    if warnings.len() > MAX_IN_COMMENT {
        lines.push(format!("- and {} more", warnings.len() - MAX_IN_COMMENT));
    }
    let title = format!("<b>Warnings:</b> {} new in the files that you changed", warnings.len());
    (title, (!lines.is_empty()).then(|| lines.join("\n")).into_iter().collect())
}
