//! Fills a layout's templates with an entry's captures.

use std::collections::BTreeMap;

pub type Fields = BTreeMap<String, String>;

/// `None` if a `{name}` has no value. `{name:regex}` escapes the value for a regex, `{name:path}` does so but for its dots,
/// and `{name:first}` gives what stands before its first `/`.
pub fn fill(template: &str, fields: &Fields) -> Option<String> {
    let (mut filled, mut rest) = (String::new(), template);
    while let Some((before, after)) = rest.split_once('{') {
        let (placeholder, after) = after.split_once('}')?;
        let (name, form) = placeholder.split_once(':').unwrap_or((placeholder, ""));
        let value = fields.get(name)?;
        filled += before;
        match form {
            "regex" => filled += &escaped(value),
            "path" => filled += &value.split('.').map(escaped).collect::<Vec<_>>().join("."),
            "first" => filled += value.split('/').next()?,
            _ => filled += value,
        }
        rest = after;
    }
    Some(filled + rest)
}

/// Only the characters that every dialect of regex lets one escape.
pub fn escaped(text: &str) -> String {
    let with_mark = |character| r"\^$.*+?()[]{}|".contains(character).then_some('\\').into_iter().chain([character]);
    text.chars().flat_map(with_mark).collect()
}

/// One word of a command's template, which stays one word of the shell whatever is filled into it.
pub fn word(template: &str, fields: &Fields) -> Option<String> {
    let filled = fill(template, fields)?;
    let became_option = template.starts_with('{') && filled.starts_with(['-', '@']);
    (!became_option).then(|| quoted(&filled))
}

/// The text as one word of a POSIX shell.
pub fn quoted(text: &str) -> String {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"_-./:=+,@".contains(&byte);
    if !text.is_empty() && text.bytes().all(is_plain) {
        text.to_owned()
    } else {
        format!("'{}'", text.replace('\'', r"'\''"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn run(template: &str, test: &str) -> Option<String> {
        let fields = Fields::from([("test".to_owned(), test.to_owned())]);
        Some(template.split(' ').map(|it| word(it, &fields)).collect::<Option<Vec<_>>>()?.join(" "))
    }

    #[test]
    fn a_name_stays_one_inert_word() {
        assert_eq!(run("pytest {test}", "a.py::b").unwrap(), "pytest a.py::b");
        assert_eq!(run("pytest {test}", "b[$(id) it's]").unwrap(), r"pytest 'b[$(id) it'\''s]'");
        assert_eq!(run("go test -run ^{test:regex}$", "A(1)").unwrap(), r"go test -run '^A\(1\)$'");
    }

    #[test]
    fn there_is_no_command_for_a_name_that_reads_as_an_option_or_a_missing_field() {
        assert_eq!(run("pytest {test}", "--basetemp=/"), None);
        assert_eq!(run("pytest {file}", "b"), None);
    }
}
