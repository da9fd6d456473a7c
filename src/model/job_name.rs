//! Finds the matrix in a job's name: `a-b-c`, `name (x, y)` and `caller / callee`.

use crate::patterns::words::{PLATFORMS, SHARDS};

pub fn is_platform(word: &str) -> bool {
    PLATFORMS.has(&word.to_ascii_lowercase())
}

/// A name cut into the values that a matrix may vary, and the text around them.
pub struct Axes<'a> {
    pub values: Vec<&'a str>,
    /// One before each value, and one after the last.
    pub separators: Vec<&'a str>,
}

impl<'a> Axes<'a> {
    /// In brackets a value runs to the next comma; outside them it is one word.
    pub fn of(name: &'a str) -> Self {
        let mut axes = Self { values: Vec::new(), separators: Vec::new() };
        let (mut rest, mut in_brackets) = (name, false);
        while let Some(start) = rest.find(char::is_alphanumeric) {
            let (separator, tail) = rest.split_at(start);
            if let Some(bracket) = separator.rfind(['(', ')']) {
                in_brackets = separator[bracket..].starts_with('(');
            }
            let ends_value = |c: char| if in_brackets { ",()".contains(c) } else { !is_word_character(c) };
            let (value, tail) = tail.split_at(tail.find(ends_value).unwrap_or(tail.len()));
            axes.separators.push(separator);
            axes.values.push(value);
            rest = tail;
        }
        axes.separators.push(rest);
        axes
    }
}

fn is_word_character(c: char) -> bool {
    c.is_alphanumeric() || c == '.' || c == '_' || c == '+'
}

pub fn words(name: &str) -> impl Iterator<Item = &str> {
    let words = name.split(|c| !is_word_character(c)).map(|word| word.trim_matches(['.', '_']));
    // An underscore joins words too, except before a number, as in `x86_64`.
    let words = words.flat_map(|word| {
        let is_whole = word.split('_').skip(1).any(|part| part.starts_with(|c: char| c.is_ascii_digit()));
        word.split(move |c| c == '_' && !is_whole)
    });
    words.filter(|word| word.contains(char::is_alphanumeric))
}

/// The word without its version: `rocm` for `rocm6.2.4`, and nothing for `3.9`.
pub fn stem(word: &str) -> &str {
    if word.starts_with(|c: char| c.is_ascii_digit()) {
        return "";
    }
    word.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.' || c == '_')
}

/// The words in brackets, where GitHub lists a job's matrix values.
pub fn matrix_words(name: &str) -> impl Iterator<Item = &str> {
    name.split(['(', '[']).skip(1).flat_map(|rest| words(rest.split([')', ']']).next().unwrap_or(rest)))
}

/// What the jobs of one matrix have in common, judged from one name alone.
pub fn family(name: &str) -> String {
    let outside = name.split([')', ']']).map(|part| part.split(['(', '[']).next().unwrap_or(part));
    let stems = outside.flat_map(words).filter(|word| !is_platform(word)).map(stem);
    stems.filter(|stem| !stem.is_empty()).collect::<Vec<_>>().join(" ").to_lowercase()
}

/// A matrix or a called workflow that never begins is listed as one job, with its name unexpanded. Whether `name` is of a
/// job that such a one stands for.
pub fn is_part_of(name: &str, unexpanded: &str) -> bool {
    match unexpanded.split_once("${{") {
        Some((start, _)) => name.starts_with(start),
        None => name.strip_prefix(unexpanded).is_some_and(|rest| rest.starts_with(" (") || rest.starts_with(" / ")),
    }
}

/// Whether the job runs one part of a test suite, as `tests (3/8)` or `shard 2` does.
pub fn is_shard(name: &str) -> bool {
    let is_fraction = name.as_bytes().windows(3).any(|three| matches!(three, [b'0'..=b'9', b'/', b'0'..=b'9']));
    is_fraction || words(name).any(|word| SHARDS.has(&stem(word).to_lowercase()))
}

/// The name without a callee that only repeats its caller.
pub fn shortened(name: &str) -> String {
    let mut parts: Vec<&str> = name.split(" / ").collect();
    parts.dedup();
    parts.join(" / ")
}

/// Orders names as people do, with 3.9 before 3.10.
pub fn sort_key(name: &str) -> Vec<(usize, Vec<u8>)> {
    let runs = name.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
    runs.map(|run| (if run[0].is_ascii_digit() { run.len() } else { usize::MAX }, run.to_vec())).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_style_of_name_gives_its_values() {
        assert_eq!(Axes::of("linux-3.9-rocm6.1").values, ["linux", "3.9", "rocm6.1"]);
        assert_eq!(Axes::of("ci / test (ubuntu-22.04, 3.9) x").values, ["ci", "test", "ubuntu-22.04", "3.9", "x"]);
    }

    #[test]
    fn a_family_spans_versions_and_platforms_but_not_other_work() {
        assert_eq!(family("test (ubuntu-latest, 3.9)"), family("test (macos-14, pypy)"));
        assert_eq!(family("Test Python 3.8 on windows-latest"), family("Test Python 3.12 on ubuntu-22.04"));
        assert_eq!(family("wheel-py3_9-rocm6_1"), family("wheel-py3_10-rocm6_2_4"));
        assert_ne!(family("wheel-3.9-rocm6.1"), family("wheel-3.9-cuda12.4"));
        assert_ne!(family("lint (3.9)"), family("test (3.9)"));
    }
}
