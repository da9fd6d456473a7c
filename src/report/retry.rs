//! A retry plan and its outcome, for a terminal or as Markdown.

use super::{Screen, escape};
use crate::model::{JobGroup, Masked, Outlook, Rerun, RetryOutcome, RetryPlan, counted};

/// A longer list of jobs ends in a count. The JSON has them all.
const MAX_LISTED: usize = 20;
const INDENT: &str = "  ";

/// A heading, and what stands under it: a cause, then jobs.
struct Section<'a> {
    heading: String,
    cause: Option<&'a str>,
    jobs: &'a [Masked],
}

pub fn terminal(plan: &RetryPlan, dry_run: bool, screen: Screen) -> String {
    let wrap = |text: &str, indent: &str| -> String {
        let options = textwrap::Options::new(screen.width).initial_indent(indent).subsequent_indent(indent);
        textwrap::wrap(&escape::terminal(text), options).iter().map(|line| escape::terminal(line) + "\n").collect()
    };
    let title = wrap(&format!("{} · attempt {}", plan.run, plan.attempt), "");
    let mut blocks = vec![title + &wrap(&format!("{} {}", headline(plan, dry_run), plan.reason), "")];
    for section in sections(plan) {
        let lines = section.cause.map(str::to_owned).into_iter().chain(listed(section.jobs, str::to_owned));
        blocks.push(wrap(&section.heading, "") + &lines.map(|line| wrap(&line, INDENT)).collect::<String>());
    }
    let address = plan.url.as_deref().and_then(escape::url).map(|url| url + "\n");
    blocks.push(remarks(plan).map(|remark| wrap(&remark, "")).chain(address).collect());
    blocks.retain(|block| !block.is_empty());
    blocks.join("\n")
}

pub fn markdown(plan: &RetryPlan, dry_run: bool) -> String {
    let run = escape::link(&escape::markdown(&plan.run), plan.url.as_deref());
    let (headline, reason) = (headline(plan, dry_run), escape::markdown(&plan.reason));
    let mut blocks = vec![format!("### Retry of {run}, attempt {}", plan.attempt), format!("**{headline}** {reason}")];
    for section in sections(plan) {
        let cause = section.cause.map(|cause| format!(": {}", escape::code(cause))).unwrap_or_default();
        let jobs: String = listed(section.jobs, escape::code).map(|job| format!("\n  - {job}")).collect();
        blocks.push(format!("- **{}**{cause}{jobs}", section.heading));
    }
    blocks.extend(remarks(plan).map(|remark| escape::markdown(&remark)));
    blocks.join("\n\n") + "\n"
}

fn headline(plan: &RetryPlan, dry_run: bool) -> String {
    let chosen = plan.groups.iter().filter(|group| plan.decision.takes(group));
    match (plan.decision, &plan.started[..]) {
        (Rerun::Decline, _) => "Not retried.".to_owned(),
        (_, []) if dry_run => format!("Would re-run {}.", cost(chosen)),
        (_, []) => format!("Could not re-run {}.", cost(chosen)),
        (Rerun::FailedJobs, [attempt]) => format!("Started attempt {attempt} with {}.", cost(chosen)),
        (_, [attempt]) => format!("Started attempt {attempt}."),
        (_, [first, .., last]) => format!("Started attempts {first} to {last}."),
    }
}

fn sections(plan: &RetryPlan) -> Vec<Section<'_>> {
    let mut sections: Vec<_> = plan.groups.iter().map(of_group).collect();
    if let Some(RetryOutcome { recovered, failed_again, .. }) = &plan.outcome {
        let ended = [("Recovered", recovered), ("Failed again", failed_again)].into_iter();
        sections.extend(ended.filter(|(_, jobs)| !jobs.is_empty()).map(|(word, jobs)| Section {
            heading: format!("{word}: {}", counted(jobs.len(), "job")),
            cause: None,
            jobs,
        }));
    }
    sections
}

fn of_group(group: &JobGroup) -> Section<'_> {
    let outlook = match group.outlook {
        Outlook::Flaky => "Flaky",
        Outlook::FailsAgain => "Would fail again",
        Outlook::CameBack => "Came back on a re-run",
        Outlook::Doubtful => "May fail again",
        Outlook::Excluded => "Excluded by the config",
        Outlook::KnockOn => "Caused by another job, or cancelled",
    };
    Section {
        heading: format!("{outlook}: {}", cost([group].into_iter())),
        cause: Some(&group.cause),
        jobs: &group.folded,
    }
}

fn remarks(plan: &RetryPlan) -> impl Iterator<Item = String> {
    let total = (plan.decision == Rerun::Decline && plan.groups.len() > 1)
        .then(|| format!("In all: {}.", cost(plan.groups.iter())));
    let ending = plan.outcome.as_ref().map(|outcome| match outcome.green {
        true => "The run is green.".to_owned(),
        false => "The run is still red. `ci-triage analyze` says why.".to_owned(),
    });
    let gaps = plan.gaps.iter().map(|gap| format!("{}: {}", gap.source, gap.message));
    total.into_iter().chain(gaps).chain(plan.notes.clone()).chain(ending).chain(plan.next_step.clone())
}

fn listed(jobs: &[Masked], show: fn(&str) -> String) -> impl Iterator<Item = String> {
    let more = jobs.len().checked_sub(MAX_LISTED).filter(|&more| more > 0).map(|more| format!("and {more} more"));
    jobs.iter().take(MAX_LISTED).map(move |job| show(job)).chain(more)
}

fn cost<'a>(groups: impl Iterator<Item = &'a JobGroup>) -> String {
    let (jobs, minutes) =
        groups.fold((0, 0), |(jobs, minutes), group| (jobs + group.jobs.len(), minutes + group.minutes));
    format!("{}, about {}", counted(jobs, "job"), counted(minutes, "runner minute"))
}
