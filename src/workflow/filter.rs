//! GitHub's filter patterns, for branches, paths and the names of workflows.

use regex::Regex;

pub struct Filter {
    /// Each with whether it takes a name in, or leaves it out.
    patterns: Vec<(Regex, bool)>,
}

impl Filter {
    /// An invalid pattern matches nothing.
    pub fn of<'a>(patterns: impl IntoIterator<Item = &'a str>) -> Self {
        let compile = |pattern: &str| {
            let negated = pattern.strip_prefix('!');
            Some((as_regex(negated.unwrap_or(pattern))?, negated.is_none()))
        };
        Self { patterns: patterns.into_iter().filter_map(compile).collect() }
    }

    /// The last pattern that matches decides.
    pub fn lists(&self, name: &str) -> bool {
        self.patterns.iter().rfind(|(pattern, _)| pattern.is_match(name)).is_some_and(|&(_, takes_in)| takes_in)
    }
}

/// As in a regex, `?` and `+` are about the character before them.
fn as_regex(pattern: &str) -> Option<Regex> {
    let (mut regex, mut chars) = (String::from("^"), pattern.chars().peekable());
    while let Some(c) = chars.next() {
        match c {
            '\\' => regex += &regex::escape(&chars.next()?.to_string()),
            '*' if chars.next_if_eq(&'*').is_none() => regex += "[^/]*",
            '*' => regex += if chars.next_if_eq(&'/').is_some() { "(?:.*/)?" } else { ".*" },
            '?' | '+' | '[' | ']' | '-' => regex.push(c),
            _ => regex += &regex::escape(&c.to_string()),
        }
    }
    Regex::new(&(regex + "$")).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_listed_as_github_reads_the_patterns() {
        for (name, patterns, expected) in [
            ("C/C++ CI", &["C/C++ CI"][..], false),
            ("C/C++ CI", &[r"C/C\+\+ CI"], true),
            ("Test [linux]", &["Test [linux]"], false),
            ("Test (unit)", &["Test*"], true),
            ("CI", &["**", "!CI"], false),
            ("CI docs", &["CI"], false),
            ("src/a.js", &["*.js"], false),
            ("src/a.js", &["**.jsx?"], true),
            ("README.md", &["**/README.md"], true),
            ("docs/a.md", &["docs/**/*.md"], true),
            ("docs/a.md", &["docs/**", "!**.md", "docs/a*"], true),
        ] {
            assert_eq!(Filter::of(patterns.iter().copied()).lists(name), expected, "{name} in {patterns:?}");
        }
    }
}
