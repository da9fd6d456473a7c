//! Measures each piece that goes round a library beside what it replaces.
//!
//! cargo bench --bench pieces -- LONG_LOG SHORT_LOG

#[path = "../src/log/finder/mod.rs"]
mod finder;
#[allow(dead_code, unused_imports)]
#[path = "../src/patterns/literals.rs"]
mod literals;

use std::collections::{BTreeMap, BTreeSet};
use std::hint::black_box;
use std::process::Command;
use std::time::Instant;
use std::{env, fs};

use aho_corasick::AhoCorasick;
use anyhow::{Result, bail, ensure};
use regex::bytes::RegexBuilder;

use finder::Finder;

const TRIES: usize = 9;
/// As much as the scanner searches at once.
const BATCH_BYTES: usize = 32 << 10;
/// The sieve looks for no shorter literal of a pattern.
const TELLING_BYTES: usize = 11;

fn main() -> Result<()> {
    let paths: Vec<String> = env::args().skip(1).filter(|word| !word.starts_with("--")).collect();
    let [long, short] = &paths[..] else { bail!("name a long log and a short one") };
    let regexes = catalogue_regexes()?;
    compare_searches(&regexes, &fs::read(long)?.to_ascii_lowercase())?;
    compare_starts(short)
}

fn least_seconds<T>(mut work: impl FnMut() -> T) -> f64 {
    let time = |_| {
        let start = Instant::now();
        black_box(work());
        start.elapsed().as_secs_f64()
    };
    (0..TRIES).map(time).fold(f64::INFINITY, f64::min)
}

/// The main regex of each built-in pattern, as a program without an index would read them.
fn catalogue_regexes() -> Result<Vec<String>> {
    let guards: BTreeMap<String, String> = toml::from_str(&fs::read_to_string("patterns/guards/shared.toml")?)?;
    let mut regexes = Vec::new();
    for file in fs::read_dir("patterns")?.flatten().filter(|entry| entry.path().is_file()) {
        let with_guard = |text: String, (name, regex): (&String, &String)| text.replace(&format!("(?&{name})"), regex);
        let table: toml::Table = guards.iter().fold(fs::read_to_string(file.path())?, with_guard).parse()?;
        let patterns = table.get("pattern").and_then(toml::Value::as_array).into_iter().flatten();
        regexes.extend(patterns.filter_map(|pattern| Some(pattern.get("regex")?.as_str()?.to_owned())));
    }
    Ok(regexes)
}

fn compare_searches(regexes: &[String], text: &[u8]) -> Result<()> {
    let needs: Vec<String> = regexes.iter().filter_map(|regex| literals::needs(regex).ok()).collect();
    let lists: toml::Table = fs::read_to_string("patterns/words/sieve.toml")?.parse()?;
    let triggers = needs.iter().flat_map(|needs| literals::sets(needs).take(1).flatten());
    let general = lists.values().filter_map(toml::Value::as_array).flatten().filter_map(toml::Value::as_str);
    let words: Vec<&str> = triggers.filter(|word| word.len() >= TELLING_BYTES).chain(general).collect();

    let (ours, theirs) = (Finder::<4>::new(&words), AhoCorasick::new(&words)?);
    let search_ours = || {
        let mut found = BTreeSet::new();
        text.chunks(BATCH_BYTES).for_each(|batch| ours.each_in(batch, |word, _| _ = found.insert(word)));
        found
    };
    let search_theirs = || -> BTreeSet<usize> {
        let hits = text.chunks(BATCH_BYTES).flat_map(|batch| theirs.find_overlapping_iter(batch));
        hits.map(|hit| hit.pattern().as_usize()).collect()
    };
    ensure!(search_ours() == search_theirs(), "the two searches found different words");
    let built = least_seconds(|| AhoCorasick::new(&words)) / least_seconds(|| Finder::<4>::new(&words));
    let searched = least_seconds(search_theirs) / least_seconds(search_ours);
    println!("With {} words, the finder is built {built:.0} times as fast as Aho-Corasick,", words.len());
    println!("and searches {searched:.1} times as fast");
    Ok(())
}

fn compare_starts(log: &str) -> Result<()> {
    let triage = || Command::new(env!("CARGO_BIN_EXE_ci-triage")).arg(log).output();
    ensure!(triage()?.status.success(), "{log} could not be triaged");
    let compile = |regex: &String| RegexBuilder::new(regex).unicode(false).build().is_ok();
    let unindexed = || catalogue_regexes().map(|regexes| regexes.iter().map(compile).collect::<Vec<_>>());
    let ratio = least_seconds(unindexed) / least_seconds(triage);
    println!("Parsing and compiling the patterns would take {ratio:.0} times as long as all of a short log's triage");
    Ok(())
}
