//! Tells from a job's `if` when it runs.

use super::calls::root_of;
use super::directory::is_job;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Runs {
    /// It is switched off, or runs only after another has failed.
    NeverWhenGreen,
    /// Its condition names one branch or tag, and offers no other way.
    OnOneRef,
}

/// For the job that GitHub gave this name. `None` for any other condition.
pub fn when_job_runs(text: &str, job: &str) -> Option<Runs> {
    let root = root_of(text)?;
    let mut entries = root.entries_of("jobs").iter().filter(|entry| is_job(entry, job));
    let condition = entries.next().filter(|_| entries.next().is_none())?.value.get("if")?.text()?;
    let condition = condition.replace(char::is_whitespace, "");
    let condition = condition.trim_start_matches("${{").trim_end_matches("}}");
    let is_of_trouble = |term: &str| {
        ["false", "failure()", "cancelled()"].contains(&term)
            || term.starts_with("contains(needs.*.result,") && !term.contains("success")
    };
    let needs = |is_term: &dyn Fn(&str) -> bool| condition.split("||").all(|way| way.split("&&").any(is_term));
    match () {
        () if needs(&is_of_trouble) => Some(Runs::NeverWhenGreen),
        () if !condition.contains("||") && needs(&|term| term.starts_with("github.ref") && term.contains("==")) => {
            Some(Runs::OnOneRef)
        }
        () => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_condition_with_no_other_way_says_when_a_job_runs() {
        for (condition, expected) in [
            ("false", Some(Runs::NeverWhenGreen)),
            ("${{ failure() && github.event_name == 'push' || cancelled() }}", Some(Runs::NeverWhenGreen)),
            ("always() && contains(needs.*.result, 'failure')", Some(Runs::NeverWhenGreen)),
            ("github.ref == 'refs/heads/main'", Some(Runs::OnOneRef)),
            ("success() || failure()", None),
            ("${{ !failure() && needs.changes.outputs.api == 'true' }}", None),
            ("github.ref == 'refs/heads/main' || needs.changes.outputs.api == 'true'", None),
        ] {
            let workflow = format!("jobs:\n  last:\n    if: {condition}\n    steps: [{{ run: a }}]\n");
            assert_eq!(when_job_runs(&workflow, "last"), expected, "{condition}");
        }
    }
}
