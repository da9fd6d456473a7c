//! Finds the literal text that a line must hold to match a regex. The build script uses this file too.

use std::cmp::Reverse;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use regex_syntax::ParserBuilder;
use regex_syntax::hir::{Class, Hir, HirKind};

/// In the text that `needs` returns, these part the sets and the literals of one set.
const AND: char = '\u{1e}';
const OR: char = '\u{1f}';
/// In the text that `branches::of` returns, these part the branches, and one's needs from its source.
pub const BRANCH: char = '\u{1c}';
pub const NEEDS: char = '\u{1d}';

const SHORTEST_TRIGGER: usize = 3;
/// A run of literal text this long is telling enough, and is not multiplied by a choice that follows it.
const LONG_ENOUGH: usize = 7;
/// A good part of the lines that test runners print hold one of these.
const COMMON_WORDS: [&str; 5] = ["test", "test_", "pass", "passed", "error"];
const MOST_VARIANTS: usize = 40;

/// Lower-case literals of which a match holds at least one.
type Set = Vec<String>;

enum Summary {
    /// Every string that the expression matches.
    Exactly(Set),
    Needs(Vec<Set>),
}

/// The sets that a match must draw on, the most telling first. That one is fit to be searched for in every line.
pub fn needs(regex: &str) -> Result<String, String> {
    searchable(any_needs(regex)?)
}

/// The same with more sets, for a cue, which is tried on every line of a log and not only on those that are kept.
pub fn cue_needs(regex: &str) -> Result<String, String> {
    let needs = needs_of(regex, 2)?;
    let mut sets: Vec<&str> = parts(&needs, AND).collect();
    let is_common = |set: &str| parts(set, OR).any(|literal| COMMON_WORDS.contains(&literal.trim()));
    let is_rare = |set: &str| parts(set, OR).all(|literal| !literal.is_ascii() || literal.len() > SHORTEST_TRIGGER);
    if let Some(rare) = sets.iter().position(|set| is_rare(set) && !is_common(set)).filter(|_| is_common(sets[0])) {
        sets[..=rare].rotate_right(1);
    }
    searchable(sets.join(&AND.to_string()))
}

fn searchable(needs: String) -> Result<String, String> {
    if sets(&needs).next().is_none_or(|mut set| set.any(|literal| literal.len() < SHORTEST_TRIGGER)) {
        return Err(format!("the regex needs {SHORTEST_TRIGGER} or more literal characters that every match holds"));
    }
    Ok(needs)
}

/// What `needs` gives, however few or short the literals are.
pub fn any_needs(regex: &str) -> Result<String, String> {
    needs_of(regex, 1)
}

/// `depth` is how many sets are taken from each branch of a choice.
fn needs_of(regex: &str, depth: usize) -> Result<String, String> {
    let hir = ParserBuilder::new().unicode(false).utf8(false).build().parse(regex).map_err(|error| match error {
        regex_syntax::Error::Parse(error) => format!("the regex is invalid: {}", error.kind()),
        regex_syntax::Error::Translate(error) => format!("the regex is invalid: {}", error.kind()),
        error => error.to_string(),
    })?;
    let mut sets = ranked(summarise(&hir, depth));
    // Of short literals, one with a space in it is far the commonest.
    let has_space = |set: &Set| shortest(set) < LONG_ENOUGH && set.iter().any(|literal| literal.contains(' '));
    sets.sort_by_key(|set| (Reverse(shortest(set).min(2 * LONG_ENOUGH)), has_space(set)));
    let sets: Vec<String> = sets.iter().map(|set| set.join(&OR.to_string())).collect();
    Ok(sets.join(&AND.to_string()))
}

/// Reads what `needs` returns.
pub fn sets(needs: &str) -> impl Iterator<Item = impl Iterator<Item = &str>> {
    parts(needs, AND).map(|set| parts(set, OR))
}

/// `str::split`, which is several times slower on texts as short as these.
pub fn parts(mut text: &str, separator: char) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let end = memchr::memchr(separator as u8, text.as_bytes()).unwrap_or(text.len());
        let part = Some(&text[..end]).filter(|_| !text.is_empty());
        text = text.get(end + 1..).unwrap_or_default();
        part
    })
}

/// The key under which the build script files a regex's branches.
pub fn key_of(regex: &str) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(regex)
}

fn shortest(set: &Set) -> usize {
    set.iter().map(String::len).min().unwrap_or(0)
}

fn ranked(summary: Summary) -> Vec<Set> {
    let mut sets = match summary {
        Summary::Exactly(set) => vec![set],
        Summary::Needs(sets) => sets,
    };
    sets.retain(|set| shortest(set) > 0);
    sets.sort_by_key(|set| (Reverse(shortest(set).min(2 * LONG_ENOUGH)), set.len()));
    sets
}

fn summarise(hir: &Hir, depth: usize) -> Summary {
    match hir.kind() {
        HirKind::Empty | HirKind::Look(_) => Summary::Exactly(vec![String::new()]),
        HirKind::Literal(literal) => match str::from_utf8(&literal.0) {
            Ok(text) => Summary::Exactly(vec![text.to_ascii_lowercase()]),
            Err(_) => Summary::Needs(Vec::new()),
        },
        HirKind::Class(class) => members(class).map_or(Summary::Needs(Vec::new()), Summary::Exactly),
        HirKind::Capture(capture) => summarise(&capture.sub, depth),
        HirKind::Repetition(repeat) => match (repeat.min, repeat.max, summarise(&repeat.sub, depth)) {
            (0, Some(1), Summary::Exactly(set)) => Summary::Exactly(distinct(set.into_iter().chain([String::new()]))),
            (0, ..) => Summary::Needs(Vec::new()),
            (.., once) => Summary::Needs(ranked(once)),
        },
        HirKind::Concat(parts) => sequence(parts, depth),
        HirKind::Alternation(branches) => choice(branches, depth),
    }
}

fn members(class: &Class) -> Option<Set> {
    let characters: Vec<char> = match class {
        Class::Bytes(class) if class.is_ascii() => {
            class.iter().flat_map(|range| range.start()..=range.end()).map(char::from).collect()
        }
        Class::Bytes(_) => return None,
        Class::Unicode(class) => class.iter().flat_map(|range| range.start()..=range.end()).take(30).collect(),
    };
    let set = distinct(characters.iter().map(|member| member.to_ascii_lowercase().to_string()));
    (1..=10).contains(&set.len()).then_some(set)
}

fn distinct(literals: impl Iterator<Item = String>) -> Set {
    let mut set: Set = literals.collect();
    set.sort();
    set.dedup();
    set
}

fn sequence(parts: &[Hir], depth: usize) -> Summary {
    let mut sets = Vec::new();
    let mut run = vec![String::new()];
    for part in parts {
        // What repeats is there at least once, next to the text before it.
        let repeated = match part.kind() {
            HirKind::Repetition(repeat) if repeat.min > 0 => Some(&*repeat.sub),
            _ => None,
        };
        match summarise(repeated.unwrap_or(part), depth) {
            Summary::Exactly(next) => {
                let fits = next.len() == 1 || (shortest(&run) < LONG_ENOUGH && run.len() * next.len() <= MOST_VARIANTS);
                let joined =
                    || distinct(run.iter().flat_map(|head| next.iter().map(move |end| format!("{head}{end}"))));
                if fits {
                    run = joined();
                } else {
                    sets.push(std::mem::replace(&mut run, next.clone()));
                }
                if repeated.is_some() {
                    sets.push(std::mem::replace(&mut run, if next.len() == 1 { next } else { vec![String::new()] }));
                }
            }
            Summary::Needs(more) => {
                sets.push(std::mem::replace(&mut run, vec![String::new()]));
                sets.extend(more);
            }
        }
    }
    if sets.is_empty() {
        return Summary::Exactly(run);
    }
    sets.push(run);
    Summary::Needs(sets)
}

fn choice(branches: &[Hir], depth: usize) -> Summary {
    let summaries: Vec<Summary> = branches.iter().map(|branch| summarise(branch, depth)).collect();
    let exact = summaries.iter().all(|summary| matches!(summary, Summary::Exactly(_)));
    let branches: Vec<Vec<Set>> = summaries.into_iter().map(ranked).collect();
    let of_rank = |rank: usize| {
        let of_branch =
            |sets: &Vec<Set>| sets.get(rank).or(sets.first()).cloned().unwrap_or_else(|| vec![String::new()]);
        distinct(branches.iter().flat_map(of_branch))
    };
    let mut sets: Vec<Set> = (0..depth).map(of_rank).collect();
    sets.dedup();
    if exact && shortest(&sets[0]) > 0 { Summary::Exactly(sets.swap_remove(0)) } else { Summary::Needs(sets) }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(regex: &str) -> String {
        needs(regex).unwrap_or_else(|error| error).replace(AND, " & ").replace(OR, "|")
    }

    #[test]
    fn the_longest_required_text_comes_first() {
        assert_eq!(shown(r"^E: .* is not Signed$"), " is not signed & e: ");
        assert_eq!(shown(r"(?i)time(d )?out"), "timed out|timeout");
        assert_eq!(shown(r"reset by \w+|broken pipe"), "broken pipe|reset by ");
    }

    #[test]
    fn a_cue_needs_more_of_each_branch() {
        let shown = |regex| cue_needs(regex).unwrap().replace(AND, " & ").replace(OR, "|");
        assert_eq!(shown(r"try .+ worked|flaky test"), " worked|flaky test & flaky test|try ");
        assert_eq!(shown(r"try .+ passed|flaky test"), "flaky test|try  &  passed|flaky test");
        assert_eq!(shown(r"✖ \w+ passed"), "✖  &  passed");
    }

    #[test]
    fn a_regex_that_could_match_with_no_literal_is_refused() {
        assert!(shown(r"failed|\d+").contains("literal characters"));
        assert!(shown(r"(failed)?x").contains("literal characters"));
        assert_eq!(shown(r"(open"), "the regex is invalid: unclosed group");
    }
}
