//! The fingerprints of release 0.1, which named a job's one likeliest cause. Waivers still hold them, so neither this
//! nor `mask` may change what it gives.

use super::identity::{address, is_specific, own_words, test_key};
use super::mask::{self, Address};
use super::name;
use crate::model::{Basis, Category, Finding, Fingerprint};

/// That release gave a cause one fingerprint where it advised a retry, and another where it did not.
pub fn fingerprints(ranked: &Finding) -> Vec<Fingerprint> {
    // It may not have had the pattern that now names the cause.
    let mut identities = vec![identity(ranked, ranked.pattern.as_ref()), identity(ranked, None)];
    identities.dedup();
    identities.truncate(if ranked.basis == Basis::Cause { 2 } else { 1 });
    let of = |identity| ["lasting", "transient"].map(|class| Fingerprint::of(&format!("{class}\n{identity}")));
    identities.into_iter().flat_map(of).collect()
}

fn identity(finding: &Finding, pattern: Option<&String>) -> String {
    let failure = &finding.failure;
    let own = own_words(name::matrix_words(&failure.job));
    let words = mask::words(&finding.signature, &own, address(finding));
    let (text, family) = (words.join(" "), name::family(&failure.job));
    match (finding.basis, finding.category, pattern) {
        (Basis::Gate, ..) => format!("gate\n{family}"),
        (Basis::Cancellation, _, pattern) => format!("cancelled\n{}", pattern.map_or("", String::as_str)),
        (Basis::Symptom, ..) => {
            let command = mask::words(failure.command.as_deref().unwrap_or_default(), &own, Address::Host);
            format!("symptom\n{text}\n{family}\n{}", command[..command.len().min(2)].join(" "))
        }
        (_, Category::Runner | Category::Resource, Some(pattern)) => pattern.clone(),
        _ if finding.is_workflow_fault() => finding.signature.clone(),
        _ if is_specific(finding, &words) => text,
        _ => {
            let test = failure.tests.iter().map(|test| test_key(test, &own)).min();
            let placed = failure.location.as_ref().filter(|location| location.line.is_some());
            let file = || Some(placed?.path.rsplit('/').next()?.to_lowercase());
            format!("{text}\n{}", test.or_else(file).unwrap_or(family))
        }
    }
}
