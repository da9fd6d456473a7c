//! What identifies a problem, judged from its job alone.

pub mod likeness;
pub mod mask;

use std::collections::HashMap;

use self::mask::Address;
use crate::model::{Basis, Category, Finding, Fingerprint, RepoPath, job_name};
use crate::patterns::words::{ASSERTION_OPENINGS, COMMONPLACES};

/// Gives each of one job's problems its fingerprint.
pub fn fingerprint(findings: &mut [Finding]) {
    fingerprint_beside(findings, &[]);
}

/// The same, for a job whose `listed` problems have theirs.
pub fn fingerprint_beside(findings: &mut [Finding], listed: &[Finding]) {
    let mut by_line: Vec<&mut Finding> = findings.iter_mut().collect();
    by_line.sort_by_key(|finding| finding.failure.line);
    // A file may have the same error several times, and one more of them is a new problem.
    let mut seen = HashMap::<String, usize>::new();
    let mut count = |identity: &str| *seen.entry(identity.to_owned()).and_modify(|repeat| *repeat += 1).or_default();
    listed.iter().for_each(|finding| _ = count(&identity(finding)));
    for finding in by_line {
        let identity = identity(finding);
        finding.fingerprint = Fingerprint::of(&format!("{identity}\n{}", count(&identity)));
    }
}

fn identity(finding: &Finding) -> String {
    let failure = &finding.failure;
    let own = own_words(job_name::matrix_words(&failure.job));
    let words = words(finding, &own);
    let (text, family) = (words.join(" "), job_name::family(&failure.job));
    match (finding.basis, finding.category, &finding.pattern, &finding.test) {
        (Basis::Gate, ..) => format!("gate\n{family}"),
        (Basis::Cancellation, _, pattern, _) => format!("cancelled\n{}", pattern.as_deref().unwrap_or_default()),
        (Basis::Aftermath, ..) => format!("aftermath\n{text}"),
        (.., Some(test)) => {
            let file = file_of_bare_test(finding);
            // A Go package's name already tells its folder.
            let file = file
                .as_ref()
                .map(|it| if finding.package.is_some() && it.ends_with(".go") { it.file_name() } else { it });
            format!("test\n{}\n{text}{}", test_key(test, &own), home(finding, file))
        }
        (Basis::Symptom, ..) => {
            let command = mask::words(failure.command.as_deref().unwrap_or_default(), &own, Address::Host);
            format!("symptom\n{text}\n{family}\n{}", command[..command.len().min(2)].join(" "))
        }
        // These messages differ only in which machine or file was hit.
        (_, Category::Runner | Category::Resource, Some(pattern), _) => pattern.clone(),
        _ if finding.is_workflow_fault() => finding.signature.clone(),
        _ => match file(finding) {
            Some(file) => format!("{text}{}", home(finding, Some(&file))),
            None if is_specific(finding, &words) => format!("{text}{}", home(finding, None)),
            None => format!("{text}\n{family}{}", home(finding, None)),
        },
    }
}

/// What tells a problem from its like in another package: the package's name, and its file or else its tool's folder.
fn home(finding: &Finding, file: Option<&str>) -> String {
    let folder = finding.folder.as_deref().filter(|_| finding.is_in_source() && !finding.cwd.path.is_empty());
    let package = finding.package.as_deref().filter(|_| finding.test.is_some() || finding.is_in_source());
    [package, file.or(folder)].into_iter().flatten().flat_map(|it| ["\n", it]).collect()
}

/// The file that the problem is in.
pub fn file(finding: &Finding) -> Option<RepoPath> {
    let path = &finding.failure.location.as_ref().filter(|_| finding.is_in_source())?.path;
    // Outside a known checkout, only the end of a path is the same on every machine.
    let end = path.rmatch_indices('/').nth(1).filter(|_| path.is_absolute()).map_or(0, |(at, _)| at + 1);
    (!mask::is_temporary(path)).then(|| path[end..].to_owned().into())
}

/// The file of a test whose name has no file or class in it, and so may be another test's too.
pub fn file_of_bare_test(finding: &Finding) -> Option<RepoPath> {
    file(finding).filter(|_| finding.test.as_ref().is_some_and(|test| test.is_bare()))
}

pub fn own_words<'a>(words: impl Iterator<Item = &'a str>) -> Vec<String> {
    words.map(str::to_lowercase).collect()
}

/// The words that identify its message. `own` are left out.
pub fn words(finding: &Finding, own: &[String]) -> Vec<String> {
    let address = if finding.category == Category::Network { Address::Host } else { Address::HostAndFile };
    mask::words(&finding.signature, own, address)
}

/// How many of the words say something of this cause in particular.
pub fn telling(words: &[String]) -> usize {
    words.iter().filter(|word| word.contains(char::is_alphabetic) && !COMMONPLACES.has(word)).count()
}

/// Whether equal words mean an equal cause. Unrelated tests fail the same assertion, and unrelated jobs time out.
pub fn is_specific(finding: &Finding, words: &[String]) -> bool {
    let asserts = || words.iter().any(|word| ASSERTION_OPENINGS.opens(word));
    match finding.category {
        Category::Timeout => false,
        Category::Test if asserts() => false,
        _ => telling(words) > 0,
    }
}

/// A test's name as any platform and matrix leg spells it.
pub fn test_key(test: &str, own: &[String]) -> String {
    let test = test.to_lowercase();
    let varies = |token: &str| own.iter().any(|value| value == token) || job_name::is_platform(token);
    mask::tokens(&test).filter(|token| !varies(token)).collect::<Vec<_>>().join(" ")
}
