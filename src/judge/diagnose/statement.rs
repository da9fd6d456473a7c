//! Gathers all that a tool says of one fault: its headline, the lines that complete that, and its deepest reason.

use super::{excerpt, host};
use crate::judge::collect::repeats;
use crate::judge::rank::{Candidate, Signal, shape};
use crate::judge::steps::RankedStep;
use crate::log::Mark;
use crate::model::{Category, Location, TestId};
use crate::patterns::layout::Item;
use crate::patterns::words::TITLE_ADVICE;
use crate::patterns::{Match, Meaning};
use crate::title::wording::{self, Fault};
use crate::title::{self, Parts};

/// How many lines may complete a headline.
const MOST_LINES: usize = 4;
/// A tool that wraps its text fills about this much of a line.
const FULL_LINE: usize = 68;

/// The title for the line at `index`, which has the pattern `found`.
pub fn title(
    step: &RankedStep,
    lines: &[Candidate],
    index: usize,
    found: Option<&Match>,
    location: Option<&Location>,
) -> String {
    let line = &lines[index];
    let filled = |template: &Option<String>| {
        Some(found?.fill(template.as_ref().filter(|it| found.is_some_and(|found| found.fills(it)))?))
    };
    let whole = found.and_then(|found| filled(&found.pattern.spec().title));
    let summary = found.and_then(|found| filled(&found.pattern.spec().summary)).filter(|_| whole.is_none());
    let is_request = line.category() == Some(Category::Network) || line.is_refused_request() && whole.is_none();
    let host = (is_request && !line.has(Signal::OwnPattern)).then(|| host::named_near(line, step.lines())).flatten();
    let is_in_code = matches!(line.category(), None | Some(Category::Build | Category::Lint | Category::Test));
    let said = whole.clone().or_else(|| of_diff(line)).unwrap_or_else(|| of_line(lines, index));
    let parts = Parts {
        said: &said,
        summary: summary.as_deref(),
        location: location.filter(|_| whole.is_none() && is_in_code),
        host: host.as_deref(),
    };
    title::of(&parts, step.catalogue.paths())
}

/// A formatter or a generator may show a diff and say nothing.
fn of_diff(line: &Candidate) -> Option<String> {
    let file = line.message.split_whitespace().rfind(|word| word.contains(['/', '.']));
    let file = file.filter(|_| line.has(Signal::DiffHeading) && line.cause().is_none())?;
    let file = ["a/", "b/", "./"].iter().fold(file, |file, side| file.strip_prefix(side).unwrap_or(file));
    Some(format!("{file} differs: it is not formatted, or is out of date"))
}

fn of_line(lines: &[Candidate], index: usize) -> String {
    let said = with_deepest_reason(completed(lines, index), &lines[index + 1..]);
    headline_above(lines, index, &said).map_or(said.clone(), |above| join(words_of(above), &said))
}

/// The line that says what the one at `index` lacks: the fault of a listed name, or the subject of a library's reason.
fn headline_above<'c, 'a>(lines: &'c [Candidate<'a>], index: usize, said: &str) -> Option<&'c Candidate<'a>> {
    let mut above = lines[..index].iter().rev();
    if !said.contains(' ') {
        return above
            .find(|line| line.message.contains(' '))
            .filter(|line| line.message.ends_with(':') && line.has_substance());
    }
    let above = above.find(|line| !is_aside(line) && !line.meanings.has(Meaning::Announces))?;
    let is_of_chain = is_link(&lines[index]) && (above.is_alarming() || is_link(above));
    (is_of_chain && !wording::has_subject(said) && wording::has_subject(words_of(above))).then_some(above)
}

/// What a layout's test failed with. Its message may be missing, or only wrap the reason.
pub fn of_report(step: &RankedStep, report: &[Candidate], item: &Item, test: &TestId) -> String {
    let at = report.iter().position(|line| line.line.number == item.line.number);
    let said = match at {
        Some(at) if let Some(said) = in_data(&item.message, &report[at..]) => said,
        _ if item.message.is_empty() => first_reason(step, &report.iter().collect::<Vec<_>>(), test, report),
        Some(at) if is_only_headline(&item.message) && repeats(report[at].message, &item.message) => {
            let completed = of_line(report, at);
            let says_more = completed.len() > item.message.len() && !completed.contains(test.short());
            if says_more { completed } else { item.message.clone() }
        }
        Some(at) => with_deepest_reason(item.message.clone(), &report[at + 1..]),
        None => item.message.clone(),
    };
    // A syntax error in the code under test names nothing, and fails every test that loads the file.
    let is_elsewhere = |place: &&Location| {
        let file = place.path.file_name().to_lowercase();
        said.contains("SyntaxError") && !wording::has_subject(&said) && !test.to_lowercase().contains(&file)
    };
    item.location.as_ref().filter(is_elsewhere).map_or(said.clone(), |place| title::in_file(&said, place))
}

/// Whether a test's message has no more to say than its diff: it names a matcher, or is a part of that diff.
pub fn is_only_diff(message: &str) -> bool {
    let opening = message.split([':', '\n']).next().unwrap_or_default();
    opening.starts_with("expect(") || excerpt::changed_side(message).is_some()
}

/// What a test that no layout reads failed with. `pointed` is the one of its `own` lines that is blamed.
pub fn of_test(step: &RankedStep, own: &[&Candidate], pointed: &Candidate, test: &TestId) -> String {
    let beside_name =
        pointed.message.split_once(&**test).map(|(_, rest)| rest.trim_start_matches([':', ',', '-', ' ', ']']));
    match (beside_name, step.ranking.index_of(pointed.line.number)) {
        (Some(rest), _) if wording::fault_in(rest) == Fault::Stated || rest.contains("Error") => rest.to_owned(),
        (None, Some(index)) if pointed.test().is_none() => of_line(step.lines(), index),
        _ => first_reason(step, own, test, step.lines()),
    }
}

/// The first of a test's `own` lines that says more than that it failed, completed from `all` the lines.
fn first_reason(step: &RankedStep, own: &[&Candidate], test: &TestId, all: &[Candidate]) -> String {
    let is_about_name = |line: &Candidate| {
        line.test().is_some() || shape::marked_name(line.message, step.catalogue.phrases()).ends_with(test.short())
    };
    let worth = |line: &Candidate| match wording::fault_in(line.message) {
        _ if !line.has_substance() || line.has(Signal::Warning) || is_about_name(line) => 0,
        _ if line.has(Signal::Logged) => 0,
        _ if line.signals.any(&[Signal::Exception, Signal::KnownCause]) => 3,
        Fault::Stated => 2,
        _ => usize::from(line.is_diagnostic() && !line.has(Signal::Vague)),
    };
    let best = own.iter().rev().max_by_key(|line| worth(line)).filter(|line| worth(line) > 0);
    let index = best.and_then(|best| all.iter().position(|line| line.line.number == best.line.number));
    index.map(|index| of_line(all, index)).unwrap_or_default()
}

/// An exception that prints itself as data, with the first message in that data.
fn in_data(said: &str, below: &[Candidate]) -> Option<String> {
    let name = said
        .split_once(": ")
        .filter(|(name, data)| {
            wording::is_exception(name) && ["[", "{"].contains(&data.split(' ').next().unwrap_or_default())
        })?
        .0;
    let message = below
        .iter()
        .find_map(|line| line.message.strip_prefix("\"message\": ").or(line.message.strip_prefix("message: ")))?;
    Some(format!("{name}: {}", message.trim_matches(['"', '\'', ','])))
}

/// The line, with those below it for as long as it only leads up to them.
fn completed(lines: &[Candidate], index: usize) -> String {
    let head = &lines[index];
    let mut said = words_of(head).to_owned();
    let mut taken = 0;
    for two in lines[index..].windows(2).take(MOST_LINES) {
        let (above, next) = (&two[0], &two[1]);
        let is_announced = above.message.ends_with(':') || wording::adds_nothing(&said, "");
        let opening = next.message.split(' ').next().unwrap_or_default();
        let is_filled =
            next.indentation() > 0 && next.indentation() == above.indentation() && above.line.text.len() >= FULL_LINE;
        let is_wrapped = (is_under(head, next) || is_filled)
            && !next.has(Signal::ErrorPrefix)
            && opening.trim_end_matches(['"', ',', '.']).chars().all(char::is_lowercase)
            && !said.ends_with(['.', ')']);
        let goes_on = is_announced || is_wrapped || is_under(head, next) && is_only_headline(&said);
        let is_other = is_link(next) && !is_announced
            || next.signals.any(&[Signal::Frame, Signal::Command, Signal::Passing, Signal::Wrapper])
            || next.has(Signal::Quotation) && !is_announced
            || next.meanings.has(Meaning::Announces)
            || TITLE_ADVICE.opens(&next.message.to_lowercase());
        if !goes_on || is_other || above.line.ordinal + 1 != next.line.ordinal {
            break;
        }
        // CMake sets a name on a line of its own in the middle of a sentence.
        let is_mid_sentence = taken > 0 || is_wrapped && !is_announced;
        said = if is_mid_sentence { format!("{said} {}", next.message) } else { join(&said, words_of(next)) };
        taken += 1;
    }
    let is_wanting = taken == 0 && (is_only_headline(&said) || !wording::has_subject(&said));
    let below = &lines[index + 1..];
    let reason = || explanation(head, below).map(|it| it.message.to_owned()).or_else(|| unframed_reason(&said, below));
    is_wanting.then(reason).flatten().map_or(said.clone(), |reason| join(&said, &reason))
}

/// A field with its fault indented under it, or the first error that explains a bare code.
fn unframed_reason(said: &str, below: &[Candidate]) -> Option<String> {
    const REACH: usize = 8;
    let states_fault = |line: &Candidate| line.has_substance() && wording::fault_in(line.message) == Fault::Stated;
    match below {
        [name, fault, ..]
            if !name.message.contains(' ') && fault.indentation() > name.indentation() && states_fault(fault) =>
        {
            Some(join(name.message, fault.message))
        }
        _ if said.contains(' ') => None,
        _ => below.iter().take(REACH).find(|it| it.is_diagnostic() && states_fault(it)).map(|it| it.message.to_owned()),
    }
}

/// The sentence that PowerShell prints after the source that it quotes, and that Terraform and npm print in one frame
/// with the headline.
fn explanation<'c, 'a>(head: &Candidate, below: &'c [Candidate<'a>]) -> Option<&'c Candidate<'a>> {
    const REACH: usize = 6;
    let below = &below[..below.len().min(REACH)];
    let is_underline =
        |line: &Candidate| line.line.text.trim_start().starts_with('|') && line.message.trim().starts_with('~');
    if let Some(underline) = below.iter().position(is_underline) {
        return below.get(underline + 1).filter(|line| line.line.text.trim_start().starts_with('|'));
    }
    let frame = head.line.text.trim().strip_suffix(head.message).filter(|_| head.has(Signal::KnownCause))?;
    let frame = Some(frame.trim()).filter(|&frame| frame == "│" || frame.starts_with("npm "))?;
    let framed = below.iter().take_while(|line| line.line.text.trim_start().starts_with(frame));
    let names = |line: &&Candidate| {
        wording::has_subject(line.message) && line.has_substance() && !line.message.contains("_logs")
    };
    framed.filter(names).min_by_key(|line| wording::fault_in(line.message) != Fault::Stated)
}

/// Whether `line` is printed as a part of the message that `head` opens.
fn is_under(head: &Candidate, line: &Candidate) -> bool {
    line.indentation() > head.indentation()
        || line.line.mark == Mark::ErrorDetail
        || line.has(Signal::ErrorPrefix) && head.signals.any(&[Signal::ErrorPrefix, Signal::OpensMessage])
}

fn is_only_headline(said: &str) -> bool {
    said.ends_with(':') || wording::fault_in(said) < Fault::Stated
}

fn with_deepest_reason(said: String, below: &[Candidate]) -> String {
    const MOST_BETWEEN: usize = 3;
    let mut between = 0;
    let is_of_chain = |line: &&Candidate| {
        between = if is_link(line) || is_aside(line) { 0 } else { between + 1 };
        between <= MOST_BETWEEN && (between == 0 || !line.is_diagnostic() || line.meanings.has(Meaning::Announces))
    };
    let length = below.iter().take_while(is_of_chain).count();
    let is_reason = |&at: &usize| is_link(&below[at]) && !is_aside(&below[at]) && !below[at].has(Signal::Wrapper);
    let deepest = (0..length).rfind(is_reason).filter(|&at| !wording::adds_nothing(below[at].message, &said));
    deepest.map_or(said.clone(), |at| join(&said, &completed(below, at)))
}

/// It gives the reason for a line above it.
fn is_link(line: &Candidate) -> bool {
    line.has(Signal::Announced) || line.meanings.has(Meaning::DeeperReason)
}

fn is_aside(line: &Candidate) -> bool {
    line.signals.any(&[Signal::Frame, Signal::Quotation])
}

/// Without the place that it opens with, which is shown beside the title.
fn words_of<'a>(line: &Candidate<'a>) -> &'a str {
    let message = wording::without_labels(line.message);
    let is_set_off =
        |(place, rest): &(&str, &str)| place.ends_with(':') || rest.starts_with("- ") || place.starts_with("file:");
    let after_place = shape::place_in(message).and(message.split_once(' ')).filter(is_set_off).map(|(_, rest)| rest);
    let after_script = || {
        let (_, rest) = message.split_once(": line ").filter(|(script, _)| !script.contains(' '))?;
        rest.split_once(": ").map(|(_, rest)| rest)
    };
    after_place.or_else(after_script).unwrap_or(message)
}

fn join(headline: &str, reason: &str) -> String {
    format!("{}: {}", headline.trim_end_matches([':', '.', ' ']), wording::without_labels(reason))
}
