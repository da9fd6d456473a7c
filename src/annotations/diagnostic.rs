//! Reads the rule and the place out of a compiler's or linter's message.

use serde::Deserialize;

use super::Catalogue;
use crate::patterns::Lazy;

/// A `[[diagnostic]]` as it is written.
#[derive(Deserialize)]
#[cfg_attr(not(test), expect(dead_code, reason = "only the test reads `tool` and `example`"))]
#[serde(deny_unknown_fields)]
pub struct Format {
    tool: String,
    regex: Lazy,
    #[serde(default)]
    in_title: bool,
    /// Ordinary sentences have this form too, so it counts only for a message about a source file.
    #[serde(default)]
    needs_place: bool,
    example: toml::Table,
}

#[derive(Clone, Debug, Default)]
pub struct Diagnostic {
    /// The message without its place.
    pub text: String,
    pub rule: Option<String>,
    pub path: Option<String>,
    pub line: Option<u64>,
}

impl Diagnostic {
    /// Adds what the text and title show to what GitHub stated.
    pub fn complete(mut self, title: Option<&str>, catalogue: &Catalogue) -> Self {
        for spec in &catalogue.formats {
            let subject = if spec.in_title { title.unwrap_or_default() } else { &self.text };
            let Some(found) = spec.regex.first(subject).filter(|_| !spec.needs_place || self.path.is_some()) else {
                continue;
            };
            let named = |name| found.field(name);
            let (text, rule, path, line) = (named("text"), named("rule"), named("path"), named("line"));
            if self.path.is_none() && path.is_some() {
                (self.path, self.line) = (path, line.and_then(|line| line.parse().ok()));
            }
            self.rule = self.rule.or(rule);
            self.text = text.unwrap_or(self.text);
        }
        self.path = self.path.map(|path| catalogue.paths.in_checkout(&path).to_string());
        self
    }

    pub fn location(&self) -> Option<String> {
        let path = self.path.as_ref()?;
        Some(self.line.map_or_else(|| path.clone(), |line| format!("{path}:{line}")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::Config;

    #[test]
    fn every_format_reads_its_example() {
        let catalogue = Config::default().warnings(crate::patterns::Catalogue::built_in().paths()).unwrap();
        for spec in &catalogue.formats {
            let stated = |key: &str| spec.example.get(key).and_then(toml::Value::as_str);
            let text = stated("message").unwrap().to_owned();
            let read = Diagnostic { text: text.clone(), ..Diagnostic::default() }.complete(stated("title"), &catalogue);
            assert!([&text, &read.text, stated("title").unwrap_or("")].iter().any(|it| spec.regex.is_match(it)));
            assert_eq!(read.rule.as_deref(), stated("rule"), "{}", spec.tool);
            assert_eq!(read.location().as_deref(), stated("place"), "{}", spec.tool);
        }
    }

    #[test]
    fn one_file_has_one_path_on_every_runner() {
        let rule = "[[path]]\nid = 'acme/checkout'\nrole = 'checkout'\nregex = '^/srv/ci/'\nmatches = '/srv/ci/a.c'";
        let config = Config::of_bytes("config.toml", rule.as_bytes()).unwrap();
        let catalogue = config.warnings(config.catalogue().unwrap().paths()).unwrap();
        let placed = |path: &str| {
            Diagnostic { path: Some(path.to_owned()), ..Diagnostic::default() }.complete(None, &catalogue).path.unwrap()
        };
        for path in [
            "/home/runner/work/app/app/src/a.c",
            r"D:\a\app\app\src\a.c",
            "file:///__w/app/app/src/a.c",
            "./src/a.c",
            "build/../src/a.c",
            "/srv/ci/src/a.c",
        ] {
            assert_eq!(placed(path), "src/a.c");
        }
        assert_eq!(placed("work/app/app/a.c"), "work/app/app/a.c");
    }
}
