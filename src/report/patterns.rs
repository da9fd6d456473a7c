//! The catalogue, its test results and a ranking, as text.

use std::fmt::Write;

use super::{Screen, escape};
use crate::patterns::{Fault, Pattern, Role};
use crate::triage::Explanation;

const MOST_ROWS: usize = 3;

pub fn list(patterns: &[&Pattern], screen: Screen) -> String {
    let id_width = patterns.iter().map(|pattern| pattern.id.len()).max().unwrap_or(0).min(screen.width / 2);
    let mut out = String::new();
    for pattern in patterns {
        let spec = pattern.spec();
        let category = spec.category.map(|category| category.to_string()).unwrap_or_default();
        let does = match (spec.role, spec.action()) {
            (Role::Cause, Some(action)) => action.to_string(),
            (role, _) => format!("{role:?}").to_lowercase(),
        };
        let about = pattern.defined_at.as_deref().or(spec.meaning()).unwrap_or_default();
        line(&mut out, &format!("{:id_width$}  {category:10}  {does:11}  {about}", pattern.id), screen);
    }
    out
}

pub fn faults(faults: &[Fault], tested: usize) -> String {
    let mut out = String::new();
    for Fault { id, place, message } in faults {
        let place = place.as_ref().map(|place| format!("{place}: ")).unwrap_or_default();
        let _ = writeln!(out, "{}", escape::terminal(&format!("{place}{id}: {message}")));
    }
    let failed = faults.chunk_by(|a, b| a.id == b.id).count();
    out + &format!("{} passed, {failed} failed\n", tested - failed)
}

pub fn explanations(explanations: &[Explanation], screen: Screen) -> String {
    let each: Vec<String> = explanations.iter().map(|job| explanation(job, screen)).collect();
    if each.is_empty() { "No job's log shows a failure, so no line was ranked.\n".into() } else { each.join("\n") }
}

fn explanation(job: &Explanation, screen: Screen) -> String {
    let mut out = String::new();
    let options = textwrap::Options::new(screen.width).subsequent_indent("    ");
    let mut say = |text: String| {
        for part in textwrap::wrap(&escape::terminal(&text), &options).iter().take(MOST_ROWS) {
            let _ = writeln!(out, "{part}");
        }
    };
    say(job.step.as_ref().map_or_else(|| job.job.clone(), |step| format!("{} · step \"{step}\"", job.job)));
    say(format!("{}, {}, {} confidence: {}", job.action, job.category, job.confidence, job.title));
    say(job.reason.clone());
    say(format!("The action is `{}`: {}.", job.action, job.decision.trim_end_matches('.')));
    for candidate in &job.candidates {
        say(String::new());
        let pointer = if Some(candidate.line) == job.line { '>' } else { ' ' };
        say(format!("{pointer} line {}: {}", candidate.line, candidate.text));
        for signal in &candidate.signals {
            say(format!("    {:+5.1}  {}", signal.weight, signal.why));
        }
        say(format!("  = {:5.1}  {}", candidate.score, candidate.patterns.join(", ")));
    }
    out
}

fn line(out: &mut String, text: &str, screen: Screen) {
    let text = escape::terminal(text);
    let _ = writeln!(out, "{}", textwrap::wrap(&text, screen.width)[0]);
}
