//! The flaky tests in the form that a test runner skips by. No name can match more tests by what it holds.

use crate::model::{FlakyTests, TestState, counted};
use crate::report::escape;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Runner {
    /// One name a line
    Names,
    /// An arguments file, for `pytest @FILE`
    Pytest,
    /// A pattern for `go test -skip`
    Go,
    /// A filterset for `cargo nextest run -E`
    Nextest,
    /// A value for `--gtest_filter`
    Gtest,
    /// A pattern for `jest -t`
    Jest,
    /// A pattern for `vitest -t`
    Vitest,
    /// A pattern for `playwright test --grep-invert`
    Playwright,
}

pub struct SkipList {
    pub text: String,
    /// What the list does not do, for standard error.
    pub notes: Vec<String>,
}

pub fn render(found: &FlakyTests, runner: Runner) -> SkipList {
    let flaky = found.tests.iter().filter(|test| test.state == TestState::Flaky);
    list(flaky.map(|test| test.test.as_str()).collect(), runner)
}

fn list(names: Vec<&str>, runner: Runner) -> SkipList {
    // A name that printing would change is no longer the test's.
    let printable = names.iter().filter(|name| !name.is_empty() && escape::terminal(name) == **name);
    let mut entries: Vec<String> = printable.filter_map(|name| entry(name, runner)).collect();
    let mut notes = Vec::new();
    if entries.len() < names.len() {
        let left_out = counted(names.len() - entries.len(), "flaky test");
        notes
            .push(format!("The list lacks {left_out} that this runner cannot name. `ci-triage flaky` shows them all."));
    }
    if runner == Runner::Go && !entries.is_empty() {
        notes.push(
            "`go test -skip` knows no packages, so it skips a test of the same name in any other too.".to_owned(),
        );
    }
    if matches!(runner, Runner::Jest | Runner::Vitest) && !entries.is_empty() {
        notes.push("`-t` knows no files, so it skips a test of the same full name in any other too.".to_owned());
    }
    entries.sort_unstable();
    entries.dedup();
    let joined = |separator, [before, after]: [&str; 2], if_none: &str| match entries.is_empty() {
        true => format!("{if_none}\n"),
        false => format!("{before}{}{after}\n", entries.join(separator)),
    };
    let text = match runner {
        Runner::Names | Runner::Pytest => entries.iter().map(|entry| format!("{entry}\n")).collect(),
        Runner::Go => joined("|", ["", ""], ""),
        Runner::Nextest => joined(" | ", ["not (", ")"], "all()"),
        Runner::Gtest => joined(":", ["-", ""], "*"),
        // Some versions of Vitest put a space before each name.
        Runner::Jest | Runner::Vitest => joined("|", [r"^(?!\s?(?:", ")$)"], "^"),
        // Without the slashes, case would be ignored.
        Runner::Playwright => joined("|", [r"/^\s*(?:", r")(?: @\S+)*$/"], "(?!)"),
    };
    SkipList { text, notes }
}

fn entry(name: &str, runner: Runner) -> Option<String> {
    match runner {
        Runner::Names => Some(name.to_owned()),
        Runner::Pytest => Some(format!("--deselect={}", pytest_id(name)?)),
        // A JUnit report has the package before the name.
        Runner::Go => go_pattern(name.rsplit(" › ").next()?),
        Runner::Nextest => nextest_filter(name),
        Runner::Jest | Runner::Vitest => title_pattern(name),
        Runner::Playwright => playwright_pattern(name),
        Runner::Gtest => name.chars().all(|c| c.is_ascii_alphanumeric() || "_./".contains(c)).then(|| name.to_owned()),
    }
}

/// A JUnit report spells `tests/test_a.py::Class::test_b[1]` as `tests.test_a.Class.test_b[1]`.
fn pytest_id(name: &str) -> Option<String> {
    if name.contains(".py::") {
        return Some(name.to_owned());
    }
    let (dotted, arguments) = name.split_at(name.find('[').unwrap_or(name.len()));
    let parts: Vec<&str> = dotted.split(" › ").flat_map(|part| part.split('.')).collect();
    let (function, owners) = parts.split_last()?;
    let module = owners.iter().rposition(|owner| !owner.starts_with(char::is_uppercase))?;
    let is_plain =
        parts.iter().all(|part| !part.is_empty() && part.chars().all(|c| c.is_alphanumeric() || "_-".contains(c)));
    (is_plain && function.starts_with("test") && owners[module].contains("test"))
        .then(|| format!("{}.py::{}{arguments}", parts[..=module].join("/"), parts[module + 1..].join("::")))
}

/// `go test` matches each level of a subtest's name by itself.
fn go_pattern(name: &str) -> Option<String> {
    let quoted = |c: char| if c.is_ascii_punctuation() && c != '_' { format!("\\{c}") } else { c.to_string() };
    let level = |level: &str| format!("^{}$", level.chars().map(quoted).collect::<String>());
    let is_go = ["Test", "Example", "Fuzz"].iter().any(|start| name.starts_with(start)) && !name.contains(' ');
    is_go.then(|| name.split('/').map(level).collect::<Vec<_>>().join("/"))
}

/// Jest and Vitest match the titles of a test and its suites, joined by spaces. A title may itself hold a `>`.
fn title_pattern(name: &str) -> Option<String> {
    let titles = name.split_once(" › ").filter(|(file, _)| is_script(file)).map_or(name, |(_, titles)| titles);
    // A file that failed to load is named in place of its tests.
    (!is_script(titles)).then(|| js_quoted(titles).replace(" › ", " (?:› )?").replace(" > ", " (?:> )?"))
}

/// Playwright matches the project, the file from its `testDir`, and the titles. The log has the file from the root.
fn playwright_pattern(name: &str) -> Option<String> {
    let in_project = name.strip_prefix('[').and_then(|name| name.split_once("] › "));
    let (project, name) = in_project.map_or((r"(?:.* )?".to_owned(), name), |(it, name)| (js_quoted(it) + " ", name));
    let (path, titles) = name.split_once(" › ").filter(|(file, _)| is_script(file))?;
    let mut parts: Vec<String> = path.split(['/', '\\']).map(js_quoted).collect();
    let file = parts.pop()?;
    let folders = parts.iter().fold(String::new(), |above, folder| format!(r"(?:{above}{folder}[\\/])?"));
    let titles = js_quoted(titles).replace(" › ", r"(?: @\S+)* ");
    Some(format!("{project}{folders}{file} {titles}"))
}

fn is_script(name: &str) -> bool {
    let extension = name.rsplit_once('.').map_or("", |(_, it)| it.trim_start_matches(['c', 'm']).trim_end_matches('x'));
    !name.contains(' ') && ["js", "ts"].contains(&extension)
}

fn js_quoted(text: &str) -> String {
    text.chars().flat_map(|c| r"\^$.*+?()[]{}|/".contains(c).then_some('\\').into_iter().chain([c])).collect()
}

/// nextest gives a test's binary before its path, in a log and in a report. `cargo test` gives the path alone.
fn nextest_filter(name: &str) -> Option<String> {
    let is_made_of =
        |text: &str, more: &str| !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || more.contains(c));
    let in_report = || name.split_once('.').filter(|_| name.contains("::"));
    let (binary, path) =
        name.split_once(" › ").or_else(|| name.split_once(' ')).or_else(in_report).unwrap_or(("", name));
    // nextest refuses the whole list for a binary that it lacks, so two words of another runner's title must not be one.
    let is_binary = is_made_of(binary, "_:-/") && (name.contains("::") || name.contains(['_', '-']));
    let test = is_made_of(path, "_:").then(|| format!("test(={path})"))?;
    Some(if is_binary { format!("(binary_id(={binary}) & {test})") } else { test })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_runner_gets_its_own_form_and_no_name_is_a_wildcard() {
        for (runner, names, expected) in [
            (Runner::Pytest, &["a.py::b[1 2]", "tests", "a.py::c\n-pevil"][..], "--deselect=a.py::b[1 2]\n"),
            (Runner::Go, &["TestA/x|.*", "TestB"], "^TestA$/^x\\|\\.\\*$|^TestB$\n"),
            (Runner::Nextest, &["jar lid::seals", "a)|all("], "not ((binary_id(=jar) & test(=lid::seals)))\n"),
            (
                Runner::Nextest,
                &["jar::bin/fill › fits", "spills"],
                "not ((binary_id(=jar::bin/fill) & test(=fits)) | test(=spills))\n",
            ),
            (Runner::Nextest, &["adds numbers", "Jar.Seals"], "not (test(=numbers))\n"),
            (Runner::Go, &["example.com/jar › TestB"], "^TestB$\n"),
            (
                Runner::Pytest,
                &["tests.test_a.test_b[1.5]", "com.acme.JarTest.testB"],
                "--deselect=tests/test_a.py::test_b[1.5]\n",
            ),
            (Runner::Pytest, &["test_a.TestJar › test_b[x y]"], "--deselect=test_a.py::TestJar::test_b[x y]\n"),
            (Runner::Gtest, &["Jar.Seals/0", "*", "Lid.Fits"], "-Jar.Seals/0:Lid.Fits\n"),
            (Runner::Jest, &["jar › seals (.*)", "j/a.test.js"], "^(?!\\s?(?:jar (?:› )?seals \\(\\.\\*\\))$)\n"),
            (Runner::Vitest, &["a.test.mts › jar > seals", "a|b"], "^(?!\\s?(?:a\\|b|jar (?:> )?seals)$)\n"),
            (
                Runner::Playwright,
                &["[webkit] › e2e/a.spec.ts › fits $1", "fits"],
                "/^\\s*(?:webkit (?:e2e[\\\\/])?a\\.spec\\.ts fits \\$1)(?: @\\S+)*$/\n",
            ),
            (Runner::Jest, &[], "^\n"),
            (Runner::Playwright, &[], "(?!)\n"),
            (Runner::Nextest, &[], "all()\n"),
            (Runner::Gtest, &[], "*\n"),
        ] {
            assert_eq!(list(names.to_vec(), runner).text, expected);
        }
    }

    #[test]
    fn a_test_that_is_left_out_is_told_of() {
        assert_eq!(list(vec!["a.py::b"], Runner::Pytest).notes, [""; 0]);
        assert!(list(vec!["a.py::b", "Jar › seals well"], Runner::Pytest).notes[0].contains("lacks 1 flaky test that"));
    }
}
