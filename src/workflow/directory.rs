//! Finds the `working-directory` of a step that ran, which its log does not show.

use wildmatch::WildMatch;

use super::calls::{Call, root_of};
use super::yaml::{Entry, Node};

/// What a workflow's file says of the folder that a step began in.
#[derive(Debug, PartialEq)]
pub enum Directory {
    /// It names none.
    Root,
    /// It has no script of that name.
    Unlisted,
    Named(String),
    /// It depends on what only the run knew.
    Unknown,
    /// The step is in this other file of the repository, in the job of this name.
    Called {
        path: String,
        job: String,
    },
}

/// `job` and `step` are the names that GitHub gave them.
pub fn working_directory(text: &str, job: &str, step: &str) -> Directory {
    let Some(root) = root_of(text) else { return Directory::Unlisted };
    let jobs = root.entries_of("jobs");
    let called = |entry: &Entry| {
        let (caller, job) = job.split_once(" / ")?;
        let call = Call::parse(entry.value.get("uses")?.text()?, None)
            .filter(|it| it.remote.is_none() && is_job(entry, caller))?;
        Some(Directory::Called { path: call.path, job: job.to_owned() })
    };
    let mut found: Vec<Directory> = jobs.iter().filter_map(called).collect();
    for Entry { value: own, .. } in jobs.iter().filter(|entry| is_job(entry, job)) {
        for written in own.get("steps").map_or(&[][..], Node::items).iter().filter(|it| is_script(it, step)) {
            let defaults = [own, &root].map(|scope| scope.get("defaults").and_then(|it| it.get("run")));
            let stated = [written]
                .into_iter()
                .chain(defaults.into_iter().flatten())
                .find_map(|it| it.get("working-directory")?.text());
            let filled = |text| fill(text, |name| value_of(name, [written, own, &root], job));
            found
                .push(stated.map_or(Directory::Root, |text| filled(text).map_or(Directory::Unknown, Directory::Named)));
        }
    }
    found.dedup();
    if found.len() > 1 { Directory::Unknown } else { found.pop().unwrap_or(Directory::Unlisted) }
}

pub(super) fn is_job(entry: &Entry, name: &str) -> bool {
    let written = entry.value.get("name").and_then(Node::text).unwrap_or(entry.name());
    fits(written, name) || fits(&format!("{written} (*)"), name)
}

fn is_script(step: &Node, name: &str) -> bool {
    let Some(script) = step.get("run").and_then(Node::text) else { return false };
    let unnamed = format!("Run {}", script.trim_start().lines().next().unwrap_or_default().trim_end());
    fits(step.get("name").and_then(Node::text).unwrap_or(&unnamed), name)
}

/// An expression in the written name may have come to anything.
fn fits(written: &str, name: &str) -> bool {
    fill(written, |_| Some("*")).is_some_and(|pattern| WildMatch::new(&pattern).matches(name))
}

/// The text with a value in place of each expression.
fn fill<'v>(text: &str, value: impl Fn(&str) -> Option<&'v str>) -> Option<String> {
    let (mut filled, mut rest) = (String::new(), text);
    while let Some((before, after)) = rest.split_once("${{") {
        let (expression, after) = after.split_once("}}")?;
        filled = filled + before + value(expression.trim())?;
        rest = after;
    }
    Some(filled + rest)
}

/// `scopes` are the step, its job and its workflow. Of a matrix's values, the job's name shows which it had.
fn value_of<'n>(expression: &str, scopes: [&'n Node; 3], job: &str) -> Option<&'n str> {
    match expression.split_once('.')? {
        ("github", "workspace") => Some("."),
        ("env", name) => {
            scopes.iter().find_map(|it| it.get("env")?.get(name)).filter(|it| !it.has_expression())?.text()
        }
        ("matrix", name) => {
            let matrix = scopes[1].get("strategy")?.get("matrix")?;
            let included = matrix.get("include").map_or(&[][..], Node::items).iter().filter_map(|it| it.get(name));
            let values = matrix.get(name).map_or(&[][..], Node::items).iter().chain(included).filter_map(Node::text);
            let mut named: Vec<&str> =
                values.filter(|value| job.split([' ', ',', '(', ')']).any(|word| word == *value)).collect();
            named.dedup();
            named.pop().filter(|_| named.is_empty())
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const WORKFLOW: &str = "
defaults: { run: { working-directory: server } }
env: { SITE: apps/site }
jobs:
  api:
    steps:
      - run: make check
      - { name: Lint the site, run: npm run lint, working-directory: '${{ env.SITE }}' }
      - { name: Either, run: a, working-directory: one }
      - { name: Either, run: b, working-directory: other }
      - { name: Chosen, run: c, working-directory: '${{ steps.pick.outputs.dir }}' }
      - { name: An action, uses: acme/check@v1 }
  each:
    name: Test
    strategy: { matrix: { package: [till, till-ui] } }
    defaults: { run: { working-directory: 'packages/${{ matrix.package }}' } }
    steps: [{ run: npm test }]
  shared:
    uses: ./.github/workflows/shared.yml
";

    #[test]
    fn a_step_begins_where_the_nearest_setting_says() {
        let named = |path: &str| Directory::Named(path.to_owned());
        let called = Directory::Called { path: ".github/workflows/shared.yml".into(), job: "build".into() };
        for (job, step, directory) in [
            ("api", "Run make check", named("server")),
            ("api", "Lint the site", named("apps/site")),
            ("api", "Either", Directory::Unknown),
            ("api", "Chosen", Directory::Unknown),
            ("api", "An action", Directory::Unlisted),
            ("Test (till-ui)", "Run npm test", named("packages/till-ui")),
            ("shared / build", "Run make", called),
        ] {
            assert_eq!(working_directory(WORKFLOW, job, step), directory, "{job}: {step}");
        }
    }
}
