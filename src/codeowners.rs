//! Finds a path's owners in a CODEOWNERS file.

use globset::{GlobBuilder, GlobMatcher};

/// GitHub reads the first of these that exists.
pub const PLACES: [&str; 3] = [".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS"];
/// GitHub ignores a file of this size.
const TOO_LARGE: usize = 3_000_000;

#[derive(Default)]
pub struct CodeOwners(Vec<Rule>);

struct Rule {
    pattern: String,
    owners: Vec<String>,
}

impl CodeOwners {
    /// An invalid line is skipped, as GitHub skips it.
    pub fn parse(text: &str) -> Self {
        if text.len() >= TOO_LARGE { Self::default() } else { Self(text.lines().filter_map(Rule::parse).collect()) }
    }

    /// The last line that matches decides alone, even if it names nobody.
    pub fn of(&self, path: &str) -> &[String] {
        self.0.iter().rev().find(|rule| rule.matches(path)).map_or(&[], |rule| &rule.owners)
    }
}

impl Rule {
    fn parse(line: &str) -> Option<Self> {
        let line = line.split('#').next()?.replace("\\ ", "\0");
        let mut words = line.split_whitespace();
        let pattern = words.next().filter(|it| !it.starts_with('!') && !it.contains(['[', ']']))?.replace('\0', " ");
        let owners: Vec<String> = words.map(str::to_owned).collect();
        owners.iter().all(|it| is_handle(it) || is_address(it)).then_some(Self { pattern, owners })
    }

    fn matches(&self, path: &str) -> bool {
        // Compiling a glob is slow, and a large file has thousands.
        let mut literals = self.pattern.split(['/', '*', '?', '\\']);
        literals.all(|literal| path.contains(literal)) && self.globs().any(|glob| glob.is_match(path))
    }

    fn globs(&self) -> impl Iterator<Item = GlobMatcher> {
        let pattern = self.pattern.replace('{', "\\{").replace('}', "\\}");
        let (is_folder, pattern) = (pattern.ends_with('/'), pattern.trim_end_matches('/'));
        let is_anchored = pattern.contains('/');
        let glob = format!("{}{}", if is_anchored { "" } else { "**/" }, pattern.trim_start_matches('/'));
        // Unlike in `.gitignore`, `docs/*` does not reach into folders.
        let beneath = (is_folder || !pattern.ends_with("/*")).then(|| format!("{glob}/**"));
        let build = |glob: String| GlobBuilder::new(&glob).literal_separator(true).backslash_escape(true).build().ok();
        (!is_folder).then_some(glob).into_iter().chain(beneath).filter_map(build).map(|glob| glob.compile_matcher())
    }
}

/// `@user` or `@org/team`.
pub fn is_handle(word: &str) -> bool {
    let is_name = |it: &str| !it.is_empty() && it.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
    word.strip_prefix('@').is_some_and(|names| names.splitn(2, '/').all(is_name))
}

fn is_address(word: &str) -> bool {
    word.split_once('@').is_some_and(|(name, host)| !name.is_empty() && host.contains('.'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_reaches_what_it_does_on_github() {
        for (pattern, inside, outside) in [
            ("*.js", "web/app/a.js", "web/a.jsx"),
            ("apps/", "web/apps/till/a.py", "web/apps"),
            ("/docs/", "docs/guide/a.md", "web/docs/a.md"),
            ("docs/*", "docs/a.md", "docs/guide/a.md"),
            ("/build/logs", "build/logs/old/a.txt", "build/logs2/a.txt"),
            ("**/logs", "a/b/logs/c.txt", "a/blogs/c.txt"),
            ("src/**/gen.rs", "src/gen.rs", "lib/src/gen.rs"),
            ("Makefile", "lib/Makefile", "makefile"),
            ("my\\ notes/", "my notes/a.md", "my/a.md"),
            ("{a,b}.py", "{a,b}.py", "a.py"),
        ] {
            let owners = CodeOwners::parse(&format!("{pattern} @ann"));
            assert_eq!((owners.of(inside).len(), owners.of(outside).len()), (1, 0), "{pattern}");
        }
    }

    #[test]
    fn the_last_valid_line_that_matches_decides_alone() {
        let text = "* @all\n*.py @acme/py ann@example.com # and nobody else\n/vendor/\n*.py not-an-owner\n!a.py @x\n[ab].py @x";
        let owners = CodeOwners::parse(text);
        assert_eq!(owners.of("a.py"), ["@acme/py", "ann@example.com"]);
        assert_eq!(owners.of("web/a.js"), ["@all"]);
        assert!(owners.of("vendor/a.py").is_empty());
    }
}
