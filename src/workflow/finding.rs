//! What all workflow findings have in common.

use crate::model::{Basis, Category, Confidence, Failure, Finding, Nature};

/// A fault that is stated outright, and that only an edit mends.
pub fn of_fault(failure: Failure, reason: String) -> Finding {
    Finding {
        title: crate::title::of_sentence(&failure.message),
        category: Category::Workflow,
        nature: Nature::Lasting,
        confidence: Confidence::High,
        basis: Basis::Cause,
        reason,
        advice: failure.fix.clone().unwrap_or_default(),
        signature: failure.message.to_string(),
        failure: Failure { in_workflow_file: true, ..failure },
        ..Finding::default()
    }
}
