//! Turns the ranked lines of one step into a finding.

use std::cell::LazyCell;

use super::candidate::Candidate;
use super::ending::{self, Ending};
use super::evidence_of_bug::{self, Work};
use super::gate::{self, Gate};
use super::rank::Ranking;
use super::signals::Signal;
use super::step::{self, Suspect};
use super::{doubt, excerpt, failed_tests, kind, root};
use crate::log::{Evidence, Line, Mark};
use crate::model::{Action, Basis, Category, Confidence, Doubt, Failure, Finding, Job, StepLink, clipped};
use crate::patterns::layout::{self, Listing};
use crate::patterns::{Catalogue, Meaning};

/// Below this score no line is blamed.
const PLAUSIBLE: f32 = 2.0;
const LIKELY: f32 = 5.5;
const SURE: f32 = 8.0;
/// How far a line must be ahead of its best rival for high confidence, with a pattern and without.
const CLEAR_LEAD: f32 = 2.5;
const WIDE_LEAD: f32 = 4.5;
const RECENT_LINES: u64 = 40;
const MOST_TESTS: usize = 100;
pub const TITLE_CHARS: usize = 120;

pub struct Reading<'a> {
    pub job: &'a Job,
    pub evidence: &'a Evidence,
    pub suspect: Suspect<'a>,
    pub catalogue: &'a Catalogue,
    pub ranking: Ranking<'a>,
    pub order: Vec<usize>,
    /// What the step's tools reported, read by their layouts.
    pub listing: Listing<'a>,
}

impl<'a> Reading<'a> {
    pub fn of(
        job: &'a Job,
        evidence: &'a Evidence,
        suspect: Suspect<'a>,
        twin: Option<&Evidence>,
        catalogue: &'a Catalogue,
    ) -> Self {
        let listing = layout::read(suspect.step, catalogue);
        let ranking = Ranking::of(suspect.lines(), &listing, twin, catalogue);
        Self { job, evidence, suspect, catalogue, order: ranking.order(), ranking, listing }
    }

    pub fn finding(&self) -> Finding {
        self.blaming(self.best())
    }

    /// The least score at which a line is blamed.
    pub fn floor(&self) -> f32 {
        if self.suspect.shown_to_fail || !self.evidence.has_start { PLAUSIBLE } else { LIKELY }
    }

    pub fn best(&self) -> Option<usize> {
        self.order.first().copied().filter(|&best| self.ranking.candidates[best].score() >= self.floor())
    }

    /// What the step comes to if this is its best line, or if it has none.
    pub fn blaming(&self, best: Option<usize>) -> Finding {
        let (step, lines) = (self.suspect.step, self.suspect.lines());
        let has = |signal| best.is_some_and(|best| self.ranking.candidates[best].has(signal));
        if let Some(line) = lines
            .iter()
            .rfind(|line| ending::is_cancellation(line))
            .filter(|_| !has(Signal::RunnerVerdict) && !step.has(Mark::Trailer))
        {
            let limit = ending::limit_reached(self.evidence, step);
            return self.ended(limit.map_or_else(ending::cancelled, |_| ending::timed_out(limit)), Some(line));
        }
        if !has(Signal::KnownCause)
            && let Some(gate) = gate::of(self.evidence, step, self.catalogue.phrases())
        {
            let exit = step.script.iter().rfind(|line| line.text.trim_end().ends_with("exit 1"));
            let line = best.map(|best| &lines[best]).or(exit).or(step.script.first()).or(lines.last());
            return Finding {
                doubt: (gate == Gate::Likely).then_some(Doubt::NoCause),
                ..self.ended(ending::gate(), line)
            };
        }
        if !has(Signal::KnownCause) && ending::is_runners_fault(step) {
            let line = best.map(|best| &lines[best]).or(lines.last());
            return self.ended(ending::runners_fault(step), line);
        }
        let trailer = lines.last().filter(|line| line.mark == Mark::Trailer);
        let by_code = trailer.map(|line| ending::exited(line, self.catalogue));
        match (best, by_code) {
            // A killed process says nothing, so an ordinary line before it is only where it stopped.
            (Some(best), Some(code))
                if code.category != Category::Unknown
                    && !self.ranking.candidates[best].is_diagnostic()
                    && !(code.category == Category::Script && has(Signal::Reason)) =>
            {
                self.ended(code, trailer)
            }
            (Some(best), _) => self.caused(best),
            (None, Some(code)) => self.ended(code, trailer),
            (None, None) => self.ended(ending::unexplained(Some(self.evidence)), None),
        }
    }

    fn ended(&self, ending: Ending, line: Option<&Line>) -> Finding {
        let lines = self.suspect.lines();
        let lines = &lines[..lines.partition_point(|other| {
            line.is_none_or(|line| line.mark == Mark::Command || other.number <= line.number)
        })];
        let mut shown = excerpt::ending(lines);
        if let Some(line) = line.filter(|line| shown.iter().all(|other| other.line != line.number)) {
            shown.insert(0, excerpt::shown_line(line));
        }
        let failure = Failure {
            line: line.map(|line| line.number),
            message: line.map_or_else(|| ending.title.clone(), |line| line.text.trim().to_owned()),
            excerpt: shown,
            context: excerpt::context(lines, lines.len()),
            ..self.failure()
        };
        ending.finding(failure)
    }

    fn caused(&self, best: usize) -> Finding {
        let index = root::behind(&self.ranking, best);
        let pointed = failed_tests::detail(&self.ranking.candidates, index, self.catalogue).unwrap_or(index);
        let mut finding = self.stated_by(best, index, pointed);
        let is_sure = finding.confidence == Confidence::High;
        finding.failure.excerpt = excerpt::around(&self.ranking, &self.order, [index, pointed], is_sure);
        finding.failure.context = excerpt::context(self.suspect.lines(), index);
        finding.failure.tests = self.ranking.tests.iter().take(MOST_TESTS).cloned().map(Into::into).collect();
        finding
    }

    /// What another line than the best comes to.
    pub fn sibling(&self, index: usize) -> Finding {
        let pointed = failed_tests::detail(&self.ranking.candidates, index, self.catalogue).unwrap_or(index);
        let mut finding = self.stated_by(index, index, pointed);
        finding.failure.excerpt = excerpt::own_lines(&self.ranking, [index, pointed]);
        Finding { confidence: Confidence::Medium, ..finding }
    }

    /// `index` is the cause behind the line at `best`, and `pointed` the line of its message.
    fn stated_by(&self, best: usize, index: usize, pointed: usize) -> Finding {
        let (cause, pointed_line) = (&self.ranking.candidates[index], &self.ranking.candidates[pointed]);
        // A symptom's advice gives both readings of it.
        let advised = cause.cause().or(cause.matches.first().filter(|found| found.pattern.spec().advice.is_some()));
        let spec = advised.map(|found| found.pattern.spec());
        let filled = |template: Option<&String>| Some(advised?.fill(template?));
        let confidence = self.confidence(best, index);
        let (category, stated_action, doubt) = self.facts(cause, confidence);
        let grounds = doubt.and_then(Doubt::grounds);
        let says_why = cause.has_substance() && !cause.has(Signal::Heading);
        let title = filled(spec.and_then(|spec| spec.title.as_ref())).unwrap_or_else(|| cause.message.to_owned());
        let location = |index| excerpt::location(&self.ranking, index, self.catalogue.paths());
        Finding {
            title: clipped(&title, TITLE_CHARS),
            category,
            stated_action,
            doubt,
            confidence: if grounds.is_some() { confidence.min(Confidence::Medium) } else { confidence },
            basis: if says_why { Basis::Cause } else { Basis::Symptom },
            pattern: cause.cause().map(|found| found.pattern.id.to_string()),
            reason: grounds.map_or_else(|| self.reason(best, index), str::to_owned),
            advice: filled(spec.and_then(|spec| spec.advice.as_ref()).filter(|_| grounds.is_none()))
                .unwrap_or_else(|| doubt.map_or("", Doubt::advice).to_owned()),
            issue: spec.and_then(|spec| spec.issue.clone()),
            signature: self.signature(index),
            failure: Failure {
                line: Some(pointed_line.line.number),
                message: pointed_line.message.to_owned(),
                location: location(index).or_else(|| location(pointed)),
                ..self.failure()
            },
            ..Finding::default()
        }
    }

    /// The cause's category, the action that its pattern gives, and what speaks against taking it at its word.
    fn facts(&self, cause: &Candidate, confidence: Confidence) -> (Category, Option<Action>, Option<Doubt>) {
        let (step, step_name) = (self.suspect.step, self.step_name().unwrap_or_default());
        let by_command = LazyCell::new(|| kind::command_purpose(step, cause.line.number, self.catalogue));
        let purpose = || by_command.or_else(|| kind::named_purpose([&step_name, &step.heading]));
        let category = kind::of(cause, &self.ranking, purpose);
        let spec = cause.cause().map(|found| found.pattern.spec());
        let stated = spec.filter(|spec| spec.category.is_none_or(|own| own == category)).and_then(|spec| spec.action());
        let doubt = if stated == Some(Action::Retry) {
            let unlisted = || step::is_unlisted(self.job, self.evidence, self.suspect).then_some(Doubt::UnlistedStep);
            doubt::about_retry(cause, &self.ranking, &self.suspect.step.commands()).or_else(unlisted)
        } else {
            let says_so = |text: &&str| self.catalogue.phrases().says(text, Meaning::Fetches);
            let is_known = cause.has(Signal::KnownCause);
            let work = Work {
                fetches: !is_known
                    && (*by_command == Some(Category::Dependency) || [&*step_name, &step.heading].iter().any(says_so)),
                checks_code: !is_known
                    && matches!(*by_command, Some(Category::Test | Category::Build | Category::Lint)),
            };
            evidence_of_bug::doubt(cause, &self.ranking, category, confidence, &work)
        };
        let fails_tests = stated == Some(Action::Retry) && doubt.is_some() && !self.ranking.tests.is_empty();
        (if fails_tests { Category::Test } else { category }, stated, doubt)
    }

    fn confidence(&self, best: usize, cause: usize) -> Confidence {
        let (score, cause) = (self.ranking.candidates[best].score(), &self.ranking.candidates[cause]);
        let is_flaky_test = cause.is_transient() && !self.ranking.tests.is_empty() && !cause.has(Signal::OwnPattern);
        let lead = score - self.ranking.rival_of(best, &self.order).map_or(0.0, Candidate::score);
        let is_sure = if cause.has(Signal::KnownCause) {
            score >= SURE && (lead >= CLEAR_LEAD || cause.has(Signal::OwnPattern))
        } else {
            let stands_out = self.ranking.lead_of(best, &self.order) >= CLEAR_LEAD;
            score >= LIKELY && lead >= WIDE_LEAD && stands_out && !cause.has(Signal::Vague)
        };
        // Most faults end a step at once, so one from long before its end may have been survived.
        let is_timely = cause.may_carry_on() || cause.distance <= RECENT_LINES || cause.is_transient();
        if is_sure && is_timely && !is_flaky_test {
            Confidence::High
        } else if score >= LIKELY {
            Confidence::Medium
        } else {
            Confidence::Low
        }
    }

    fn reason(&self, best: usize, cause: usize) -> String {
        let candidate = &self.ranking.candidates[cause];
        if best != cause {
            return format!("The error on line {} follows from this one.", self.ranking.candidates[best].line.number);
        }
        let mut reasons: Vec<Signal> = candidate.signals.iter().filter(|signal| signal.weight() > 0.0).collect();
        reasons.sort_by(|a, b| b.weight().total_cmp(&a.weight()));
        match reasons[..] {
            [] => "The line is only a guess, from its place near the step's end.".to_owned(),
            [only] => format!("The line {}.", only.label()),
            [first, second, ..] => format!("The line {} and {}.", first.label(), second.label()),
        }
    }

    /// The message, with the next line where the message only introduces it.
    fn signature(&self, index: usize) -> String {
        let cause = &self.ranking.candidates[index];
        let next = self.ranking.candidates.get(index + 1).filter(|next| next.line.mark != Mark::Trailer);
        match next.filter(|_| cause.message.ends_with(':') && !cause.has(Signal::InFailedTest)) {
            Some(next) => format!("{} {}", cause.message, next.message),
            None => cause.message.to_owned(),
        }
    }

    fn step_name(&self) -> Option<String> {
        let step = self.suspect.step;
        let stated = self.suspect.result.map(|result| result.name.clone()).or_else(|| step.name.clone());
        stated.or_else(|| step.title(self.evidence))
    }

    /// Links each problem to its line, and gives the first the step's closing lines.
    pub fn complete(&self, findings: &mut [Finding]) {
        let step = self.suspect.step;
        let is_nested = step::is_in_composite(self.evidence, self.suspect);
        for Finding { failure, .. } in findings.iter_mut() {
            let within = failure
                .line
                .filter(|_| step.first_line > 0 && !is_nested)
                .and_then(|it| it.checked_sub(step.first_line));
            let number = self.suspect.result.and_then(|result| result.number);
            failure.step_link = number.map(|number| StepLink { number, line: within.unwrap_or(0) + 1 });
        }
        if let Some(first) = findings.first_mut() {
            first.failure.closing = excerpt::closing(&self.ranking);
            first.failure.notable = excerpt::notable(&self.ranking);
        }
    }

    pub fn failure(&self) -> Failure {
        Failure {
            step: self.step_name(),
            command: self.suspect.step.command(),
            exit_code: self
                .suspect
                .lines()
                .last()
                .filter(|line| line.mark == Mark::Trailer)
                .and_then(ending::exit_code),
            ..super::failure_of(self.job)
        }
    }
}
