//! Writes a pattern for a flake that was missed, and tests it on the job that had it.

use regex::Regex;

use crate::app::remote;
use crate::app::session::Session;
use crate::config::{Config, Source};
use crate::decide::backtest::deserves_pattern;
use crate::judge::JudgedRun;
use crate::model::{Action, Miss, Replay, ReplayedJob, Run, RunInfo};
use crate::triage;

const MOST_OFFERED: usize = 3;
/// A shorter line is too likely to be another fault's as well.
const FEWEST_WORDS: usize = 3;

/// `sources` are the attempts of the `replays`.
pub fn offer(session: &Session, misses: &mut [Miss], replays: &[Replay], sources: &[&RunInfo]) {
    for miss in misses.iter_mut().filter(|miss| deserves_pattern(miss, replays)).take(MOST_OFFERED) {
        let source =
            replays.iter().zip(sources).find(|(replay, _)| replay.jobs.iter().any(|it| it.url == miss.job.url));
        let stanza = write(&miss.job, replays);
        miss.stanza =
            stanza.filter(|it| source.is_some_and(|(_, info)| earns_retry(session, info, &miss.job, it) == Some(true)));
    }
}

/// `None` if it would match a job that failed again.
fn write(job: &ReplayedJob, replays: &[Replay]) -> Option<String> {
    let line = job.blamed.as_deref().filter(|line| line.split_whitespace().count() >= FEWEST_WORDS)?;
    // A word with a digit in it is likely to be a count, an id or an address.
    let word =
        |word: &str| if word.contains(|c: char| c.is_ascii_digit()) { r"\S+".to_owned() } else { regex::escape(word) };
    let regex = line.split_whitespace().map(word).collect::<Vec<_>>().join(" +");
    let compiled = Regex::new(&regex).ok()?;
    let mut bugs = replays.iter().flat_map(|replay| &replay.jobs).filter(|job| !job.has_passed());
    let [regex, example] = [&*regex, line].map(toml::Value::from);
    (!bugs.any(|job| job.blamed.as_ref().is_some_and(|line| compiled.is_match(line)))).then(|| {
        let (id, category) = (&job.fingerprint, job.category);
        format!(
            "[[pattern]]\nid = \"flakes/{id}\"\nregex = {regex}\ncategory = \"{category}\"\naction = \"retry\"\n\
             advice = \"This has passed on every re-run so far. Retry.\"\nmatches = {example}\n"
        )
    })
}

/// Whether the config is valid with it, it passes its own example, and the job then gets a retry from its log alone.
fn earns_retry(session: &Session, info: &RunInfo, job: &ReplayedJob, stanza: &str) -> Option<bool> {
    let text = format!("{}\n{stanza}", session.context.config.source.text);
    let catalogue = Config::parse(Source { text, ..Source::default() }).ok()?.catalogue().ok()?;
    let is_sound = catalogue.faults_of(catalogue.patterns().last()?).is_empty();
    let run = Run::clone(remote::fetch(session, std::slice::from_ref(info)).ok()?.first()?);
    let report = triage::alone(&[JudgedRun::of(run, &catalogue)], &catalogue);
    let ruling = report.job_rulings().find(|it| it.failure.url == job.url)?;
    Some(is_sound && ruling.action == Action::Retry)
}
