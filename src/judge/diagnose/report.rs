//! Diagnoses a failed test or a diagnostic from all the lines of its report.

use super::{category, doubt, excerpt, host, outside_fault, statement, tool_of};
use crate::judge::collect::repeats;
use crate::judge::identity::likeness;
use crate::judge::rank::{Candidate, Signal, chain, failed_tests};
use crate::judge::steps::RankedStep;
use crate::log::Line;
use crate::model::{Basis, Category, Confidence, Doubt, Failure, Finding, Nature, ProblemKind};
use crate::patterns::Site;
use crate::patterns::layout::Item;
use crate::patterns::words::EQUALITIES;
use crate::title;

pub fn finding(step: &RankedStep, item: &Item, is_first: bool) -> Finding {
    let whole = whole_report(step, item);
    let in_full = message_in_full(step, item);
    let is_telling = |line: &&Candidate| line.cause().is_some() || line.line.number == item.line.number;
    let lines: Vec<&Candidate> = whole.iter().filter(is_telling).chain(&in_full).collect();
    let has_reason = !item.message.is_empty();
    let message = if has_reason { &item.message } else { item.line.text.trim() };
    let is_said = |line: &&Candidate| line.line.number == item.line.number || repeats(line.message, message);
    let said = lines.iter().copied().find(is_said);
    let is_outlived = |fault: &&Candidate| match said.filter(|_| !is_said(fault) && !fault.has(Signal::OwnPattern)) {
        None => false,
        // A diagnostic that was cut short runs on into the next command's output.
        Some(said) if item.test.is_none() => {
            fault.is_transient() && fault.indentation() <= said.indentation() && !said.is_about_network()
        }
        Some(said) => {
            (fault.is_transient() || !item.blocks[0].has_line(fault.line.number)) && !doubt::passes_on(said, fault)
        }
    };
    let outside = outside_fault(&lines, message, item.test.is_some()).filter(|fault| !is_outlived(fault));
    // The step's best line is the one that a reader is led to, if the report has it.
    let best = step
        .best()
        .filter(|&best| !step.lines()[best].is_transient())
        .map(|best| step.lines()[failed_tests::detail(step.lines(), best, step.catalogue).unwrap_or(best)].line.number)
        .filter(|&it| is_first && item.has_line(it));
    let line = outside.map(|line| line.line.number).or(best).unwrap_or(item.line.number);
    let category = match item.layout.category() {
        Category::Build => category::of_compiler(step, item.line.number),
        category => category,
    };
    let finding = Finding {
        kind: item.layout.kind,
        title: title(step, item, &whole, message),
        category,
        nature: Nature::usual(category),
        confidence: if has_reason { Confidence::High } else { Confidence::Medium },
        basis: Basis::Cause,
        reason: format!("The report of {} lists it.", tool_of(&item.layout.id)),
        linter: (item.layout.category() == Category::Lint).then(|| tool_of(&item.layout.id)),
        signature: item.message.clone(),
        test: item.test.clone(),
        package: item.package().map(str::to_owned),
        failure: Failure {
            message: likeness::message(message, diff(step, item).chain(further_errors(item, &whole))).into(),
            excerpt: excerpt::of_item(item, line),
            context: excerpt::whole_item(item),
            location: item.location.clone(),
            ..step.failure_at(Some(line))
        },
        ..Finding::default()
    };
    let is_of_tool = |line: &&Candidate| match line.cause().and(line.category()) {
        Some(Category::Test) => item.test.is_some(),
        Some(Category::Build | Category::Lint) => item.test.is_none(),
        _ => false,
    };
    let of_tool = || lines.iter().copied().filter(is_of_tool).min_by_key(|line| !is_said(line));
    match (outside, of_tool()) {
        (Some(cause), _) => with_outside_fault(step, item, &whole, [cause, said.unwrap_or(cause)], finding),
        (None, Some(known)) => with_tools_pattern(step, known, finding),
        (None, None) => finding,
    }
}

fn whole_report<'a>(step: &RankedStep<'a>, item: &Item<'a>) -> Vec<Candidate<'a>> {
    let mut own = Vec::new();
    for block in &item.blocks {
        let line = |index| Candidate::at(Site { lines: &block.lines, index }, step.catalogue);
        let mut lines: Vec<Candidate> = (0..block.lines.len()).map(line).collect();
        chain::join_wrapped(&mut lines, step.catalogue);
        own.extend(lines);
    }
    own
}

/// A summary cuts the message short, and the report above it may have lost its heading.
fn message_in_full<'a>(step: &RankedStep<'a>, item: &Item<'a>) -> Option<Candidate<'a>> {
    let is_in_full = |&index: &usize| {
        let line = &step.lines()[index];
        item.test.is_some()
            && line.is_transient()
            && !item.has_line(line.line.number)
            && repeats(line.message, &item.message)
    };
    let in_full = (0..step.lines().len()).find(is_in_full).filter(|_| item.blocks.len() == 1);
    in_full.map(|index| Candidate::at(Site { lines: step.failed.lines(), index }, step.catalogue))
}

/// The lines of a failed comparison's diff.
fn diff<'a>(step: &'a RankedStep, item: &'a Item) -> impl Iterator<Item = &'a str> {
    let block = item.blocks[0];
    let relayed = move |line: &'a Line| {
        str::from_utf8(step.catalogue.prefixes().unwrapped(line.text.as_bytes(), block.depth)).ok()
    };
    let lines = block.lines.iter().filter(|line| item.test.is_some() && line.number > item.line.number);
    lines.filter_map(relayed).filter_map(|text| excerpt::changed_side(text.strip_prefix("E ").unwrap_or(text)))
}

/// The first line that each side of the diff has. Tools differ in which side is the expected one.
fn first_difference<'a>(step: &'a RankedStep, item: &'a Item) -> Option<[&'a str; 2]> {
    let side =
        |mark| diff(step, item).find_map(|line| line.strip_prefix(mark)).map(|it| it.trim().trim_end_matches(','));
    Some([side('-')?, side('+')?])
}

/// A test that goes on after a failed check reports each one in the same form.
fn further_errors<'a>(item: &Item, report: &[Candidate<'a>]) -> Vec<&'a str> {
    let Some(first) = report.iter().find(|it| it.line.number == item.line.number && item.test.is_some()) else {
        return Vec::new();
    };
    let is_check = |line: &&Candidate| {
        line.line.number > first.line.number
            && line.indentation() == first.indentation()
            && (line.has(Signal::Trouble) || EQUALITIES.is_in(line.message))
    };
    let said = |line: &Candidate<'a>| Some(line.message.split_once(": ").filter(|_| line.has(Signal::Place))?.1);
    report.iter().filter(is_check).filter_map(said).filter(|_| first.has(Signal::Place)).collect()
}

fn title(step: &RankedStep, item: &Item, report: &[Candidate], message: &str) -> String {
    let paths = step.catalogue.paths();
    let Some(test) = &item.test else {
        // Where the layout supplies the words, the tool gave only a file and a diff.
        let says = item.layout.entries.get(item.blocks[0].entry).and_then(|entry| entry.says.as_deref());
        let supplied = says.filter(|says| message.starts_with(says)).zip(item.location.as_ref());
        let supplied = supplied.map(|(says, place)| format!("{says}: {}", place.path));
        return title::of(
            &title::Parts {
                said: supplied.as_deref().unwrap_or(message),
                location: item.location.as_ref(),
                ..Default::default()
            },
            paths,
        );
    };
    match item.comparison() {
        Some((expected, actual)) => title::of_comparison(test, expected, actual),
        None => match first_difference(step, item).filter(|_| statement::is_only_diff(message)) {
            Some(sides) => title::of_difference(test, sides),
            None => title::of_test(test, &statement::of_report(step, report, item, test), paths),
        },
    }
}

/// The catalogue may know more of the message than the layout does: that it is an outage, or a missing module. `said` is
/// the line of the report's own message.
fn with_outside_fault(
    step: &RankedStep,
    item: &Item,
    report: &[Candidate],
    [cause, said]: [&Candidate; 2],
    finding: Finding,
) -> Finding {
    let Some(found) = cause.cause() else { return finding };
    let spec = found.pattern.spec();
    let mut category = spec.category.unwrap_or(finding.category);
    let nature = spec.action().map_or(finding.nature, Nature::stated);
    // Only the step's own copy of the line shows what came after it.
    let in_step = step.ranking.index_of(cause.line.number).map_or(cause, |index| &step.lines()[index]);
    let doubt = match &item.test {
        _ if nature != Nature::Transient => None,
        Some(test) if !doubt::fails_test(cause, test, said, report) => {
            category = Category::Test;
            Some(Doubt::TestsFailed)
        }
        test => doubt::about_retry(step, in_step, test.is_some()),
    };
    let is_outage = item.test.is_none() && matches!(category, Category::Network | Category::Runner);
    let is_certain =
        doubt.is_none() && (item.test.is_none() || nature != Nature::Transient || cause.has(Signal::OwnPattern));
    let filled = |template: &Option<String>| template.as_ref().map(|template| found.fill(template));
    Finding {
        kind: if is_outage { ProblemKind::Other } else { finding.kind },
        title: match &item.test {
            None if is_outage => statement::title(step, std::slice::from_ref(cause), 0, Some(found), None),
            Some(test)
                if doubt.is_none() && (nature == Nature::Transient || !repeats(cause.message, &item.message)) =>
            {
                let host = host::named_near(cause, report).filter(|host| !cause.message.contains(host));
                let said =
                    host.filter(|_| category == Category::Network).map(|host| format!("{host}: {}", cause.message));
                title::of_test(test, said.as_deref().unwrap_or(cause.message), step.catalogue.paths())
            }
            _ => finding.title,
        },
        category,
        nature: doubt.map_or(nature, Nature::Doubtful),
        confidence: if is_certain { Confidence::High } else { Confidence::Medium },
        pattern: Some(found.pattern.id.to_string()),
        reason: doubt.and_then(Doubt::grounds).map_or(finding.reason, str::to_owned),
        advice: doubt.map(|doubt| doubt.advice().to_owned()).or_else(|| filled(&spec.advice)).unwrap_or_default(),
        issue: spec.issue.clone(),
        host: host::named_in(&cause.line.text),
        ..finding
    }
}

/// A pattern for the tool's own error tells a linter from a compiler, and may advise.
fn with_tools_pattern(step: &RankedStep, known: &Candidate, finding: Finding) -> Finding {
    let Some(found) = known.cause() else { return finding };
    let spec = found.pattern.spec();
    let category = match spec.category {
        Some(Category::Build) => category::of_compiler(step, known.line.number),
        category => category.unwrap_or(finding.category),
    };
    // Advice on a failed test or a compiler's error would fit any other.
    let advice = spec.advice.as_ref().filter(|_| category == Category::Lint).map(|advice| found.fill(advice));
    Finding {
        category,
        nature: spec.action.map_or(finding.nature, Nature::stated),
        confidence: Confidence::High,
        pattern: Some(found.pattern.id.to_string()),
        advice: advice.unwrap_or_default(),
        linter: (spec.category == Some(Category::Lint)).then(|| tool_of(&found.pattern.id)).or(finding.linter),
        issue: spec.issue.clone(),
        ..finding
    }
}
