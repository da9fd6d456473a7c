//! The digest's warnings about jobs that get slower or run fewer tests, not yet escaped.

use super::words::{Linked, linked};
use crate::model::{Digest, FewerTests, Masked, Slowing, counted};
use crate::report::time::duration;

pub const SLOWING: &str = "Slow jobs";
pub const FEWER_TESTS: &str = "Fewer tests than before";
/// JSON has them all.
pub const SHOWN: usize = 8;

/// Each heading, with a sentence for each job.
pub fn sections(digest: &Digest) -> Vec<(&'static str, Vec<Linked>)> {
    let sections = [(SLOWING, slowing(digest)), (FEWER_TESTS, fewer_tests(digest))];
    sections.into_iter().filter(|(_, sentences)| !sentences.is_empty()).collect()
}

pub fn slowing(digest: &Digest) -> Vec<Linked> {
    let sentence = |it: &Slowing| {
        let (name, now) = (name(digest, &it.repo, &it.workflow, &it.job), duration(it.now_seconds));
        let time = match it.is_slower {
            true => {
                let percent = 100 * (it.now_seconds - it.before_seconds) / it.before_seconds.max(1);
                format!("{name} has grown from {} to {now} (+{percent}%).", duration(it.before_seconds))
            }
            false => format!("{name} takes {now}."),
        };
        let time_outs = it.runs.iter().filter(|run| run.timed_out).count();
        let limit = it.limit_seconds.filter(|_| it.is_near_limit).map(duration).map(|limit| match time_outs {
            0 => format!(" That is close to its limit of {limit}."),
            _ => format!(" It reached its limit of {limit} in {}.", counted(time_outs, "run")),
        });
        linked(time + &limit.unwrap_or_default(), it.runs.last().and_then(|run| run.url.clone()))
    };
    shortened(digest.slowing(), sentence)
}

pub fn fewer_tests(digest: &Digest) -> Vec<Linked> {
    let sentence = |it: &FewerTests| {
        let text = format!(
            "{} passes, but runs {} where it ran {}. The drop came after {:.7}, by {:.7} ({}).",
            name(digest, &it.repo, &it.workflow, &it.job),
            counted(it.now as usize, "test"),
            it.before,
            it.last_full.commit,
            it.first_short.commit,
            it.first_short.time.strftime("%Y-%m-%d")
        );
        linked(text, it.first_short.url.clone())
    };
    shortened(digest.fewer_tests(), sentence)
}

/// What follows a sentence in a format that has links.
pub fn log(sentence: &Linked) -> Option<Linked> {
    sentence.url.is_some().then(|| linked("Open the job".to_owned(), sentence.url.clone()))
}

fn name(digest: &Digest, repo: &str, workflow: &Masked, job: &Masked) -> String {
    let repo = if digest.branches.len() > 1 { format!(" ({repo})") } else { String::new() };
    format!("{workflow} / {job}{repo}")
}

fn shortened<T>(all: &[T], sentence: impl Fn(&T) -> Linked) -> Vec<Linked> {
    let more = (all.len() > SHOWN).then(|| linked(format!("And {} more.", all.len() - SHOWN), None));
    all.iter().take(SHOWN).map(sentence).chain(more).collect()
}
