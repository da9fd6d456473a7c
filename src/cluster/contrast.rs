//! Says what sets a cluster's jobs apart from the workflow's others, from their names alone.

use std::collections::{HashMap, HashSet};

use crate::model::job_name;

/// More values than this are a list of jobs, not a rule.
const MAX_ALTERNATIVES: usize = 3;
/// Bounds the pairs that are tried for a very long name.
const MAX_WORDS: usize = 24;
const FILLER: [&str; 9] = ["latest", "on", "and", "with", "for", "the", "in", "log", "txt"];

/// The jobs of one workflow that ran to their own end, indexed by the words of their names.
#[derive(Default)]
pub struct Field<'a> {
    jobs: HashSet<&'a str>,
    with_word: HashMap<&'a str, Vec<&'a str>>,
    /// The `caller / ` that all names so far begin with; empty when they differ.
    caller: Option<&'a str>,
    pub failed: usize,
    /// The jobs that passed are not all known.
    pub is_partial: bool,
}

#[derive(Default)]
pub struct Contrast {
    pub shared: Vec<String>,
    pub sentence: Option<String>,
}

/// A name's distinct words in order, each versioned one followed by its stem.
fn features(job: &str) -> Vec<&str> {
    let mut seen = HashSet::new();
    let stem = |word| if job_name::is_platform(word) { "" } else { job_name::stem(word) };
    let words = job_name::words(job).flat_map(|word| [word, stem(word)]);
    words.filter(|word| !word.is_empty() && !FILLER.contains(word) && seen.insert(*word)).take(MAX_WORDS).collect()
}

impl<'a> Field<'a> {
    pub fn add(&mut self, job: &'a str) {
        if self.jobs.insert(job) {
            features(job).into_iter().for_each(|word| self.with_word.entry(word).or_default().push(job));
        }
    }

    pub fn note_caller(&mut self, job: &'a str) {
        let caller = job.find(" / ").map_or("", |at| &job[..at + " / ".len()]);
        self.caller = Some(if self.caller.is_none_or(|known| known == caller) { caller } else { "" });
    }

    pub fn caller(&self) -> Option<&'a str> {
        self.caller.filter(|_| self.jobs.len() > 1)
    }

    fn having(&self, word: &str) -> &[&'a str] {
        self.with_word.get(word).map_or(&[], Vec::as_slice)
    }

    pub fn contrast(&self, jobs: &[&str]) -> Contrast {
        let members: HashSet<&str> = jobs.iter().copied().filter(|job| self.jobs.contains(job)).collect();
        let mut common = jobs.first().map(|job| features(job)).unwrap_or_default();
        for job in &members {
            let words = features(job);
            common.retain(|word| words.contains(word));
        }
        common.retain(|word| self.having(word).len() < self.jobs.len());
        if members.is_empty() || members.len() == self.jobs.len() {
            return Contrast::default();
        }
        let (shared, sentence) = self.rule(&members, &common, jobs).unwrap_or_default();
        // With no job known to have passed, or only one that failed, "every" would claim too much.
        let is_telling = members.len() > 1 && !self.is_partial && self.failed < self.jobs.len() && !shared.is_empty();
        Contrast { shared: shared.into_iter().map(str::to_owned).collect(), sentence: is_telling.then_some(sentence) }
    }

    fn rule<'j>(
        &self,
        members: &HashSet<&str>,
        common: &[&'j str],
        jobs: &[&'j str],
    ) -> Option<(Vec<&'j str>, String)> {
        if let Some(words) = self.exact_words(members, common).or_else(|| self.exact_pair(members, common)) {
            let sentence = format!("every {} job, no other", words[..words.len().min(MAX_ALTERNATIVES)].join(" "));
            return Some((words, sentence));
        }
        if let Some(words) = self.alternatives(members, jobs) {
            let sentence = format!("every {} job, no other", words.join(" and "));
            return Some((words, sentence));
        }
        let rarest = *common.iter().min_by_key(|word| self.having(word).len())?;
        Some((vec![rarest], format!("{} of {} jobs with {rarest}, no other", members.len(), self.having(rarest).len())))
    }

    /// The words that all members have and no other job has.
    fn exact_words<'j>(&self, members: &HashSet<&str>, common: &[&'j str]) -> Option<Vec<&'j str>> {
        let mut words: Vec<&str> =
            common.iter().copied().filter(|word| self.having(word).len() == members.len()).collect();
        words.dedup_by(|later, word| *later == job_name::stem(word));
        (!words.is_empty()).then_some(words)
    }

    /// Two words that only the members have together.
    fn exact_pair<'j>(&self, members: &HashSet<&str>, common: &[&'j str]) -> Option<Vec<&'j str>> {
        let mut pairs = (0..common.len()).flat_map(|b| (0..b).map(move |a| [common[a], common[b]]));
        let is_exact = |pair: &[&str; 2]| {
            let [mut few, mut many] = *pair;
            if self.having(few).len() > self.having(many).len() {
                (few, many) = (many, few);
            }
            self.having(few)
                .iter()
                .all(|job| members.contains(job) || !job.contains(many) || !features(job).contains(&many))
        };
        pairs.find(is_exact).map(Vec::from)
    }

    /// A few words, each of them only in members, that cover them all.
    fn alternatives<'j>(&self, members: &HashSet<&str>, jobs: &[&'j str]) -> Option<Vec<&'j str>> {
        let (mut covered, mut words) = (HashSet::new(), Vec::new());
        while let Some(job) = jobs.iter().find(|job| members.contains(*job) && !covered.contains(*job)) {
            let only_in_members = |word: &&str| self.having(word).iter().all(|job| members.contains(job));
            let word = features(job).into_iter().filter(only_in_members).max_by_key(|word| self.having(word).len())?;
            if self.having(word).len() < 2 || words.len() == MAX_ALTERNATIVES {
                return None;
            }
            covered.extend(self.having(word).iter().copied());
            words.push(word);
        }
        Some(words)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sentence(fails: impl Fn(&str) -> bool) -> Option<String> {
        let axis = |names: Vec<String>, values: &[&str]| -> Vec<String> {
            names.iter().flat_map(|name| values.iter().map(move |value| format!("{name}-{value}"))).collect()
        };
        let names = axis(vec!["wheel".to_owned()], &["linux", "windows"]);
        let names = axis(axis(names, &["3.9", "3.10", "3.11"]), &["cpu", "rocm6.1", "rocm6.2"]);
        let mut field = Field::default();
        names.iter().for_each(|name| field.add(name));
        let failed: Vec<&str> = names.iter().map(String::as_str).filter(|name| fails(name)).collect();
        field.failed = failed.len();
        field.contrast(&failed).sentence
    }

    #[test]
    fn the_simplest_true_rule_is_given() {
        let says = |fails: fn(&str) -> bool, rule: &str| assert_eq!(sentence(fails).as_deref(), Some(rule));
        says(|job| job.contains("rocm"), "every rocm job, no other");
        says(|job| job.contains("rocm6.1"), "every rocm6.1 job, no other");
        says(|job| job.contains("windows") && job.contains("cpu"), "every windows cpu job, no other");
        says(|job| !job.contains("3.11"), "every 3.9 and 3.10 job, no other");
        says(
            |job| job.ends_with("linux-3.9-cpu") || job.ends_with("windows-3.10-cpu"),
            "2 of 6 jobs with cpu, no other",
        );
    }

    #[test]
    fn there_is_no_rule_for_jobs_with_nothing_in_common() {
        assert_eq!(sentence(|job| job.ends_with("linux-3.9-cpu") || job.ends_with("windows-3.10-rocm6.1")), None);
    }
}
