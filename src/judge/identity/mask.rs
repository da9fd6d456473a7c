//! Reduces a message to the words that identify its cause, whatever the machine, the time or the matrix.
//!
//! Punctuation, case and free-standing numbers go. Error codes, statuses and numbers inside names stay.

use std::net::Ipv6Addr;

use crate::model::job_name::is_platform;
use crate::patterns::words::{BEFORE_CODE, BEFORE_HTTP_STATUS, DATES, LEVELS, NUMBERED, UNITS};

const SEPARATORS: [char; 14] = [' ', '\t', '\'', '"', '`', '‘', '’', '(', ')', '[', ']', ',', '=', ';'];

/// How much of a web address counts.
#[derive(Clone, Copy, PartialEq)]
pub enum Address {
    /// A host that is down fails whatever was asked of it.
    Host,
    HostAndFile,
}

/// `own` holds the job's matrix values in lower case, which are left out.
pub fn words(text: &str, own: &[String], address: Address) -> Vec<String> {
    let written = without_random_names(text);
    let text = written.to_lowercase().replace('\\', "/");
    let pieces = text.split(|c: char| c.is_whitespace() || "'\"`‘’“”()<>[]{},;|".contains(c));
    let tokens = pieces.flat_map(|piece| essentials(piece, address)).flat_map(tokens);
    let (mut words, mut previous) = (Vec::<String>::new(), "");
    for token in tokens {
        let counted = previous.starts_with(|c: char| c.is_ascii_digit());
        let word = match token.trim_end_matches('s') {
            _ if is_code(previous, token) => token.to_owned(),
            singular if counted && (UNITS.has(singular) || UNITS.has(token)) => String::new(),
            _ if is_version(token) => String::new(),
            _ => stable_parts(token, own),
        };
        let only_introduces = words.is_empty() && LEVELS.has(word.as_str());
        if !word.is_empty() && !only_introduces {
            // "1 file" and "2 files" are one cause. Only some tools put the count first, so no word keeps its plural.
            words.push(if word.len() > 3 { word.trim_end_matches('s').to_owned() } else { word });
        }
        previous = token;
    }
    words.extend(exact_names(&written).filter(|name| !own.contains(&name.to_lowercase())).map(str::to_owned));
    words
}

pub fn tokens(text: &str) -> impl Iterator<Item = &str> {
    let tokens = text.split(|c: char| !c.is_alphanumeric() && !"_-.+".contains(c));
    tokens.map(|token| token.trim_start_matches('+').trim_matches(['-', '.'])).filter(|token| !token.is_empty())
}

/// The host of the first web address.
fn host(text: &str) -> Option<&str> {
    let authority = text.split_once("://")?.1.split(['/', ' ', '\'', '"', ')', '?']).next()?;
    authority.rsplit('@').next()?.split(':').next().filter(|host| !host.is_empty())
}

/// What matters in a piece that is an address or a path, or else the piece itself.
fn essentials(piece: &str, address: Address) -> [&str; 2] {
    fn last_part(path: &str) -> &str {
        path.trim_end_matches(['/', ':', '.']).rsplit('/').next().unwrap_or(path)
    }
    if let Some(host) = host(piece) {
        let path = piece.split_once(host).map_or("", |(_, rest)| rest.split(['?', '#']).next().unwrap_or(rest));
        return [host, if address == Address::Host { "" } else { last_part(path) }];
    }
    // A test's name may follow its file, and have slashes of its own.
    let (path, test) = piece.split_once("::").unwrap_or((piece, ""));
    let file = last_part(path);
    let is_absolute = path.starts_with(['/', '~']) || path.contains(":/") || path.contains("=/");
    let has_extension = file.rsplit_once('.').is_some_and(|(_, extension)| extension.starts_with(char::is_alphabetic));
    match () {
        () if is_absolute || has_extension => [file, test],
        // `@scope/package` and `owner/action@v4` need all their parts.
        () => [path, test],
    }
}

fn is_code(previous: &str, token: &str) -> bool {
    let Ok(number) = token.parse::<u64>() else { return false };
    BEFORE_CODE.has(previous) || (400..600).contains(&number) && BEFORE_HTTP_STATUS.has(previous)
}

/// `torch-2.6.0-cp39-linux_x86_64.whl` comes to `torch-cp-whl`.
pub fn stable_parts(token: &str, own: &[String]) -> String {
    let parts: Vec<&str> = token.split(['-', '.', '+']).collect();
    let holds_id = parts.iter().any(|part| is_id(part));
    let mut stable = Vec::new();
    for (index, &part) in parts.iter().enumerate() {
        let stem = part.trim_end_matches(|c: char| c.is_ascii_digit());
        let has_version =
            token.contains(&format!("{part}.")) && parts.get(index + 1).is_some_and(|next| is_number(next));
        let varies = is_number(part)
            || is_id(part)
            || holds_id && part.bytes().all(|byte| byte.is_ascii_hexdigit())
            || part.split('_').all(|piece| is_platform(piece) || is_number(piece) || piece.is_empty())
            || DATES.has(part)
            || part == "exe"
            || own.iter().any(|value| value == part);
        match () {
            () if part.starts_with("tmp") => stable.push("tmp"),
            () if varies => {}
            () if has_version || NUMBERED.has(stem) || part.len() - stem.len() > 5 => stable.push(stem),
            () => stable.push(part),
        }
    }
    stable.join("-")
}

/// `2.6.0+cpu` or `1.0.post1`, tail and all.
fn is_version(token: &str) -> bool {
    token.split_once('.').is_some_and(|(major, rest)| major.parse::<u64>().is_ok() && is_number(rest))
}

/// A count, version, size or duration.
fn is_number(part: &str) -> bool {
    part.starts_with(|c: char| c.is_ascii_digit())
}

/// A hash or a random name, in which letters and digits keep taking turns.
pub fn is_id(part: &str) -> bool {
    part.split('_').any(|piece| {
        let turns = piece.as_bytes().chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit()).count();
        let is_hash = piece.len() >= 7 && turns > 1 && piece.bytes().all(|byte| byte.is_ascii_hexdigit());
        is_hash || piece.len() >= 6 && turns > 4
    })
}

/// The text with one spelling for each temporary file, generated pod name and IPv6 address.
fn without_random_names(text: &str) -> String {
    let steady = |piece: &str| {
        let word = piece.trim_end_matches(SEPARATORS).trim_end_matches([':', '.']);
        format!("{}{}", stand_in(word).unwrap_or(word), &piece[word.len()..])
    };
    text.split_inclusive(SEPARATORS).map(steady).collect()
}

fn stand_in(word: &str) -> Option<&str> {
    let is_address = |text: &str| text.contains(|c: char| c.is_ascii_digit()) && text.parse::<Ipv6Addr>().is_ok();
    if is_temporary(&word.replace('\\', "/")) {
        Some("tmp")
    } else if is_address(word) || word.rsplit_once(':').is_some_and(|(address, _)| is_address(address)) {
        Some("")
    } else {
        deployment(word)
    }
}

/// Whether a file lies right in a folder for temporary ones. Deeper down, its own name is not a random one.
pub fn is_temporary(path: &str) -> bool {
    let folder = path.rsplit('/').nth(1).filter(|_| path.starts_with('/') || path.contains(":/"));
    matches!(folder, Some("tmp" | "Temp" | "_temp" | "T"))
}

/// The start of a pod's name, to which Kubernetes adds parts that never hold a vowel.
fn deployment(pod: &str) -> Option<&str> {
    let is_generated = |part: &str| part.bytes().all(|byte| b"bcdfghjklmnpqrstvwxz2456789".contains(&byte));
    let (rest, _) = pod.rsplit_once('-').filter(|(_, end)| end.len() == 5 && is_generated(end))?;
    Some(
        rest.rsplit_once('-')
            .filter(|(_, hash)| (8..=10).contains(&hash.len()) && is_generated(hash))
            .map_or(rest, |it| it.0),
    )
}

/// The names that masking would blur: advisories' ids, and quoted symbols that differ only in case or a final `s`.
fn exact_names(text: &str) -> impl Iterator<Item = &str> {
    let is_advisory = |word: &&str| {
        let parts: Vec<&str> = word.split('-').collect();
        let is_serial = |part: &&str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
        let is_registry = parts[0].len() >= 2 && parts[0].bytes().all(|byte| byte.is_ascii_uppercase());
        is_registry
            && parts.len() >= 3
            && (parts[0] == "GHSA" || parts[1].len() == 4 && parts[1..].iter().all(is_serial))
    };
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '-');
    let is_symbol = |name: &&str| {
        name.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'_')
            && (name.ends_with('s') || name.contains(char::is_uppercase))
            && !is_platform(name)
    };
    let quoted = text.split(['\'', '"', '`', '‘', '’']).skip(1).step_by(2);
    words.filter(is_advisory).chain(quoted.filter(is_symbol))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn masked(text: &str) -> Vec<String> {
        words(text, &["ruby".to_owned(), "perl".to_owned()], Address::HostAndFile)
    }

    #[test]
    fn one_cause_reads_the_same_on_any_machine() {
        for (one, other) in [
            ("Cannot find module '/home/runner/work/a/tests/unit'", r"Cannot find module 'D:\a\a\tests\unit'"),
            ("src/a.c:12:3: error: ‘x’ undeclared", r"..\src\a.c(14,3): error: 'x' undeclared"),
            ("fatal: unable to access 'https://a.example/b/'", "unable to access 'https://a.example/b/'"),
            (
                "timed out after 1 minute (id 0f3c9a7e-abcd-4bad-face-1c2d3e4f5a6b)",
                "timed out after 950 ms (id 12345678)",
            ),
            ("no torch-2.6.0-cp39-cp39-linux_x86_64.whl", "no torch-2.7.1-cp313-cp313-win_amd64.whl"),
            ("/opt/bin/python3.9: bad /tmp/tmpk2j_x/a.pt", r"C:\bin\python.exe: bad C:\Temp\tmpzzzz\a.pt"),
            ("#12 3.45 cannot push image-ruby", "#7 11.2 cannot push image-perl"),
            ("no x (from versions: 1.0, 1.1.post1)", "no x (from versions: 2.6.0+cpu)"),
            ("1 file would change", "3 files would change"),
        ] {
            assert_eq!(masked(one), masked(other));
        }
    }

    #[test]
    fn different_causes_stay_different() {
        for (one, other) in [
            ("No module named 'numpy'", "No module named 'scipy'"),
            ("Cannot find module '@a/core'", "Cannot find module '@b/core'"),
            ("error TS2345: bad", "error TS2322: bad"),
            ("The URL returned error: 403", "The URL returned error: 503"),
            ("completed with exit code 1.", "completed with exit code 137."),
            ("FAILED tests/a.py::test_case_1", "FAILED tests/a.py::test_case_2"),
            ("404 for https://a.example/one.tgz", "404 for https://a.example/two.tgz"),
        ] {
            assert_ne!(masked(one), masked(other));
        }
    }
}
