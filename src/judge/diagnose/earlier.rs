//! Finds the outage in an earlier step that a failure follows from. An installer that is piped into a shell, or a refresh
//! of a package index, ends well whatever became of its download.

use super::host::{self, Peer};
use super::{excerpt, statement, tool_of};
use crate::judge::rank::{Candidate, Ranking, Signal};
use crate::judge::steps::RankedStep;
use crate::log::Step;
use crate::model::{Category, Confidence, Failure, Finding, Nature};

/// A shorter name is in too many other words.
const SHORTEST_NAME: usize = 3;

/// `finding` is that of the line `effect`, which says that something is not installed.
pub fn with_outage(step: &RankedStep, effect: &Candidate, finding: Finding) -> Finding {
    let Some(found) = effect.cause().filter(|_| effect.yields_to(Category::Network)) else { return finding };
    let Some(missing) = found.capture("command").or_else(|| found.capture("package")) else { return finding };
    let (missing, tool) = (missing.to_ascii_lowercase(), tool_of(&found.pattern.id));
    let is_before = |other: &&Step| other.lines.last().is_some_and(|last| last.number < step.failed.step.first_line);
    let was_to_install = |earlier: &&Step| {
        let mut words = earlier.commands().into_iter().flat_map(|it| it.split(|c: char| !c.is_ascii_alphanumeric()));
        words.any(|word| word.len() >= SHORTEST_NAME && (word.eq_ignore_ascii_case(&missing) || word == tool))
    };
    let Some(earlier) = step.evidence.steps.iter().filter(is_before).rfind(was_to_install) else { return finding };
    let ranking = Ranking::alone(&earlier.lines, &earlier.commands(), step.catalogue);
    let lines = &ranking.candidates;
    let stands = |&at: &usize| {
        lines[at].category() == Some(Category::Network)
            && !lines[at].has(Signal::Survived)
            && host::peer_near(&lines[at], lines, &earlier.commands()) == Some(Peer::Outside)
    };
    let Some(index) = lines.iter().rposition(Candidate::is_transient).filter(stands) else { return finding };
    let outage = &lines[index];
    Finding {
        title: statement::title(step, lines, index, outage.cause(), None),
        category: Category::Network,
        nature: Nature::Transient,
        confidence: Confidence::Medium,
        pattern: outage.cause().map(|found| found.pattern.id.to_string()),
        reason: format!("The error on line {} follows from this one.", effect.line.number),
        advice: format!("An earlier step went on after this request failed, and so {missing} is missing. Retry."),
        signature: outage.message.to_owned(),
        host: host::named_near(outage, lines),
        failure: Failure {
            line: Some(outage.line.number),
            message: outage.message.into(),
            excerpt: [excerpt::shown_line(outage.line), excerpt::shown_line(effect.line)].into(),
            location: None,
            ..finding.failure
        },
        ..finding
    }
}
