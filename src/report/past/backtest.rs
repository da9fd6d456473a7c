//! What `backtest` says.

use super::words::{code, date, fact};
use super::{Entry, Fact, Page};
use crate::model::{Backtest, Figures, Miss, counted};
use crate::report::facts::rough_duration;

/// JSON has them all.
const MISSES_SHOWN: usize = 8;

pub fn backtest(found: &Backtest) -> Page<'_> {
    let since = found.since.map(|since| format!(" since {}", date(since))).unwrap_or_default();
    let period = format!("in {}{since}", counted(found.runs, "run"));
    let Figures { flakes, bugs, .. } = found.figures;
    let summary = match flakes + bugs {
        0 if !found.gaps.is_empty() => format!("Not everything {period} could be read. No re-run is in what was."),
        0 => format!(
            "Nobody re-ran a failed job {period}, so there is nothing to compare with. --since looks further back."
        ),
        jobs => format!(
            "People re-ran {} {period}. Each is judged from what was known when it failed.",
            counted(jobs, "failed job")
        ),
    };
    let overview = (flakes + bugs > 0).then(|| Entry {
        label: "result".to_owned(),
        title: String::new(),
        facts: figures(&found.figures),
        to_paste: None,
    });
    let hidden = found.misses.len().saturating_sub(MISSES_SHOWN);
    Page {
        subject: format!("{} · backtest", found.repo),
        summary,
        entries: overview.into_iter().chain(found.misses.iter().take(MISSES_SHOWN).map(miss)).collect(),
        closing: (hidden > 0).then(|| format!("And {hidden} more misses; --format json lists them all.")),
        gaps: &found.gaps,
    }
}

fn figures(it: &Figures) -> Vec<Fact> {
    let held_back = (it.flakes_held_back > 0)
        .then(|| format!(". The config or the rest of the run would have kept {} from a retry", it.flakes_held_back));
    let flakes = format!(
        "{} of {} that passed on the re-run would have been retried, and {} called a bug{}",
        it.flakes_retried,
        counted(it.flakes, "job"),
        it.flakes_called_bugs,
        held_back.unwrap_or_default()
    );
    let bugs = format!("{} of {} that failed again would have been retried", it.bugs_retried, counted(it.bugs, "job"));
    let gate = match (it.gated, it.let_through) {
        (0, _) => "No pull request's run was re-run".to_owned(),
        (gated, 0) => format!("0 of {} of pull requests would not have been needed to merge", counted(gated, "re-run")),
        (gated, through) => format!(
            "{through} of {} of pull requests would not have been needed to merge. Of those, {} passed, and {} failed again",
            counted(gated, "re-run"),
            through - it.let_through_failed,
            it.let_through_failed
        ),
    };
    let waiting = format!(
        "{} of waiting for a person to re-run, in {}",
        rough_duration(it.seconds_saved / 60),
        counted(it.waits_saved, "run")
    );
    vec![fact("Flakes", flakes), fact("Bugs", bugs), fact("Gate", gate), fact("Saved", waiting)]
}

fn miss(Miss { count, job, stanza }: &Miss) -> Entry {
    let (label, outcome) = if job.has_passed() { ("missed flake", "passed") } else { ("wrong retry", "failed again") };
    let mut facts = vec![
        fact("Advised", format!("{}, but {} {outcome}", job.advised, counted(*count, "job"))),
        Fact { url: job.url.clone(), ..code("Latest", &job.job) },
    ];
    facts.extend(stanza.as_ref().map(|_| fact("Pattern", "With this in .github/ci-triage.toml, that job is retried:")));
    Entry { label: label.to_owned(), title: job.title.to_string(), facts, to_paste: stanza.clone() }
}
