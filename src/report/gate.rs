//! What the gate let through and on what proof, or what blocks, for a terminal or as Markdown.

use super::history::History;
use super::sheet::text::{code, prose, words};
use super::{Screen, escape, facts, sheet};
use crate::model::{ExcusedBy, Gate, GateDecision, GatedProblem, Masked, Origin};

/// A longer list ends in a count. The JSON has them all.
const MOST_LISTED: usize = 20;

struct Entry {
    /// A problem's title. Without one, the entry is about its jobs.
    title: Option<String>,
    jobs: String,
    url: Option<String>,
    why: String,
    proof_url: Option<String>,
}

pub fn terminal(gate: &Gate, screen: Screen) -> String {
    let wrap = |text: &str, indent: &str| -> String {
        let options = textwrap::Options::new(screen.width).initial_indent(indent).subsequent_indent(indent);
        textwrap::wrap(&escape::terminal(text), options).iter().map(|line| escape::terminal(line) + "\n").collect()
    };
    let mut text = wrap(&format!("{} {}", headline(gate), gate.reason), "");
    for (heading, entries) in sections(gate) {
        text += &format!("\n{heading}\n");
        for Entry { title, jobs, why, proof_url, .. } in entries.iter().take(MOST_LISTED) {
            text += &wrap(&title.as_ref().map_or(jobs.clone(), |title| format!("{title} · {jobs}")), "  ");
            text.extend((!why.is_empty()).then(|| wrap(why, "    ")));
            text.extend(proof_url.as_deref().and_then(escape::url).map(|url| format!("    {url}\n")));
        }
        text.extend((entries.len() > MOST_LISTED).then(|| format!("  and {} more\n", entries.len() - MOST_LISTED)));
    }
    text
}

pub fn markdown(gate: &Gate) -> String {
    let item = |Entry { title, jobs, url, why, proof_url }: &Entry| {
        let parts = [
            title.as_deref().map(words),
            Some(escape::link(&code(jobs), url.as_deref())),
            (!why.is_empty()).then(|| prose(why)),
            proof_url.as_deref().map(|url| escape::link("See that run", Some(url))),
        ];
        parts.into_iter().flatten().collect::<Vec<_>>().join(" · ")
    };
    let mut blocks = vec![format!("**{}** {}", headline(gate), escape::markdown(&gate.reason))];
    for (heading, entries) in sections(gate) {
        blocks.extend([format!("### {heading}"), sheet::list(entries.iter().map(item), MOST_LISTED)]);
    }
    blocks.join("\n\n") + "\n"
}

fn headline(gate: &Gate) -> &'static str {
    if gate.decision() == GateDecision::Pass { "The gate is open." } else { "The gate is closed." }
}

fn sections(gate: &Gate) -> Vec<(&'static str, Vec<Entry>)> {
    let of_problem = |it: &GatedProblem| {
        let (why, proof_url) = grounds(it);
        let jobs = facts::names(&it.problem.names, str::to_owned);
        Entry {
            title: Some(facts::title(&it.problem)),
            jobs,
            url: facts::log_url(&it.problem.lead().failure),
            why,
            proof_url,
        }
    };
    let of_source = |source: &Masked, message: &Masked, url| Entry {
        title: None,
        jobs: source.to_string(),
        url,
        why: message.to_string(),
        proof_url: None,
    };
    let (excused, blocking): (Vec<_>, Vec<_>) = gate.problems.iter().partition(|it| it.excused_by.is_some());
    let is_open = gate.decision() == GateDecision::Pass;
    let mut sections: Vec<(_, Vec<_>)> = vec![
        ("No excuse", blocking.into_iter().map(of_problem).collect()),
        ("Not done", gate.obstacles.iter().map(|it| of_source(&it.source, &it.message, it.url.clone())).collect()),
        ("Not read", gate.gaps.iter().map(|gap| of_source(&gap.source, &gap.message, None)).collect()),
        (if is_open { "Let through" } else { "Excused" }, excused.into_iter().map(of_problem).collect()),
    ];
    sections.retain(|(_, entries)| !entries.is_empty());
    sections
}

/// Why a problem passes or blocks, with what other runs show of it, and the run that proves that.
pub(super) fn grounds(GatedProblem { problem, excused_by, why }: &GatedProblem) -> (String, Option<String>) {
    let history = History::of(problem).filter(|_| *excused_by != Some(ExcusedBy::Waiver)).unwrap_or_default();
    let reruns = problem.prior().and_then(|prior| prior.reruns.as_ref());
    let no_flake = reruns.filter(|_| problem.ruling.origin != Origin::Flaky && excused_by.is_none());
    let no_flake = no_flake.and_then(|reruns| super::history::no_flake(reruns, problem));
    let is_cut_short = excused_by.is_none() && problem.prior().is_some_and(|prior| prior.is_cut_short);
    let cut_short = is_cut_short.then(|| "Only the latest runs were searched for proof.".to_owned());
    let sentences = [Some(history.summary), no_flake, Some(why.clone()), cut_short];
    let sentences: Vec<String> = sentences.into_iter().flatten().filter(|it| !it.is_empty()).collect();
    (Masked::from(sentences.join(" ")).into(), history.proof_url)
}
