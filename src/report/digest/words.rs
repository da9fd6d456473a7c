//! The digest's sentences and tables, not yet escaped.

use crate::model::*;
use crate::report::facts::{self, Depth};
use crate::report::history::History;
use crate::report::{escape, time};

const PROBLEMS_SHOWN: usize = 20;
const TESTS_NAMED: usize = 5;

pub const STATES: [State; 4] = [State::Passed, State::Failed, State::NotValidated, State::Waived];

/// Text, and where it leads.
pub struct Linked {
    pub text: String,
    pub url: Option<String>,
    /// What it puts between backticks is code.
    pub is_prose: bool,
    /// The runs that it opens to, in a format that can fold them.
    pub runs: Vec<Linked>,
}

pub struct Table {
    pub title: String,
    pub heads: Vec<&'static str>,
    pub rows: Vec<Vec<Linked>>,
}

pub fn plain(text: impl ToString) -> Linked {
    linked(text.to_string(), None)
}

fn prose(text: impl ToString) -> Linked {
    Linked { is_prose: true, ..plain(text) }
}

pub fn linked(text: String, url: Option<String>) -> Linked {
    Linked { text, url, is_prose: false, runs: Vec::new() }
}

pub fn decision(decision: Decision) -> String {
    decision.to_string().to_uppercase()
}

pub fn state(state: State) -> String {
    state.to_string().replace('-', " ")
}

pub fn symbol(state: State) -> &'static str {
    match state {
        State::Passed => "✓",
        State::Failed => "✗",
        State::NotValidated => "?",
        State::Waived => "~",
    }
}

pub fn subject(branch: &Branch) -> String {
    let commit = branch.commit.as_ref().map(|commit| format!(" @ {commit:.7}")).unwrap_or_default();
    format!("{} · {}{commit}", branch.repo, branch.branch).trim_end_matches(" · ").to_owned()
}

/// Each workflow's name and result.
pub fn workflows(digest: &Digest) -> impl Iterator<Item = (Linked, &WorkflowResult)> {
    digest.branches.iter().flat_map(move |branch| branch.workflows.iter().map(move |it| (name(digest, branch, it), it)))
}

fn name(digest: &Digest, branch: &Branch, workflow: &WorkflowResult) -> Linked {
    // Other apps' checks have no run number.
    let number = if workflow.number > 0 { format!(" #{}", workflow.number) } else { String::new() };
    let mut text = format!("{}{number}", workflow.name);
    if digest.branches.len() > 1 {
        text = format!("{} · {text}", branch.repo);
    }
    if workflow.attempt > 1 {
        text += &format!(", attempt {}", workflow.attempt);
    }
    if branch.commit.as_ref() != Some(&workflow.commit) {
        text += &format!(", at the older {:.7}", workflow.commit);
    }
    linked(text, workflow.url.clone())
}

/// "28 passed, 10 failed, 5 not validated".
pub fn tally(workflow: &WorkflowResult) -> String {
    let count = |wanted| workflow.jobs.iter().filter(|job| job.state == wanted).count();
    let parts = STATES.into_iter().filter(|&it| count(it) > 0).map(|it| format!("{} {}", count(it), state(it)));
    if workflow.jobs.is_empty() { state(workflow.state) } else { parts.collect::<Vec<_>>().join(", ") }
}

/// The clusters under their headings. Knock-ons show in the grid alone.
pub fn sections(digest: &Digest) -> impl Iterator<Item = (&'static str, Vec<&OpenCause>)> {
    let own = digest.clusters.iter().filter(|standing| standing.cluster.action() != Action::Ignore);
    let (blockers, others): (Vec<_>, Vec<_>) = own.partition(|standing| standing.blocks);
    let (waived, allowed) = others.into_iter().partition(|standing| standing.waived);
    let sections = [("Blockers", blockers), ("Waived", waived), ("Allowed to fail", allowed)];
    sections.into_iter().filter(|(_, clusters)| !clusters.is_empty())
}

/// Its category, size, age and fingerprint.
pub fn facts(digest: &Digest, standing: &OpenCause) -> String {
    let OpenCause { cluster, repos, since, age_days, .. } = standing;
    let age = usize::try_from(*age_days).ok().filter(|&days| days > 0).map(|days| counted(days, "day"));
    let mut facts =
        vec![cluster.lead(&digest.problems).lead().category.to_string(), counted(cluster.jobs.len(), "job")];
    facts.extend((digest.branches.len() > 1).then(|| format!("in {}", repos.join(", "))));
    facts.push(format!("since {} ({})", since.strftime("%Y-%m-%d"), age.as_deref().unwrap_or("under a day")));
    facts.push(cluster.fingerprint.to_string());
    facts.join(" · ")
}

pub fn action(standing: &OpenCause) -> String {
    if standing.waived { State::Waived.to_string() } else { standing.cluster.action().to_string() }
}

/// The log's lines around the cause, each with its number and whether it is the cause.
pub fn evidence(cluster: &Cluster, most: usize) -> Vec<(String, bool, &str)> {
    let lines = cluster.failures().take(1).flat_map(|failure| facts::shown(failure, Depth::Brief, most));
    lines.map(|line| (line.number.trim().to_owned(), line.is_cause, line.text)).collect()
}

/// Each of a cluster's problems with the fingerprint that a waiver names it by. A lone one is the cluster itself.
fn problems(digest: &Digest, cluster: &Cluster) -> Vec<Linked> {
    let all = cluster.problems.iter().map(|index| (digest.waived_problems.contains(index), &digest.problems[*index]));
    let mut own: Vec<_> = all.filter(|(_, problem)| problem.ruling.action != Action::Ignore).collect();
    own.sort_by_key(|&(is_waived, _)| is_waived);
    let more = own.len().saturating_sub(PROBLEMS_SHOWN) as u64 + facts::unlisted(cluster);
    if own.len() == 1 && more == 0 {
        return Vec::new();
    }
    let entry = |&(is_waived, problem): &(bool, &Problem)| {
        let waived = if is_waived { " (waived)" } else { "" };
        let place = facts::place(problem).map(|place| format!(" · {place}")).unwrap_or_default();
        prose(format!("{}{waived} · {}{place}", problem.fingerprint(), facts::title(problem)))
    };
    own.iter().take(PROBLEMS_SHOWN).map(entry).chain((more > 0).then(|| plain(format!("and {more} more")))).collect()
}

/// Where it strikes, what to do and how it began, each under a short term.
pub fn particulars(digest: &Digest, cluster: &Cluster) -> Vec<(&'static str, Vec<Linked>)> {
    let contrast = cluster.contrast.as_ref().map(|contrast| format!(" ({contrast})")).unwrap_or_default();
    let log = cluster.failures().next().and_then(facts::log_url);
    let problem = cluster.lead(&digest.problems);
    let issue = problem.lead().issue.iter().map(|issue| linked(issue.clone(), Some(issue.clone())));
    let found = History::of_cluster(cluster, &digest.problems);
    let mut particulars = vec![
        ("Test", cluster.failures().take(1).filter(|it| it.tests.len() == 1).map(|it| plain(&it.tests[0])).collect()),
        ("Jobs", vec![linked(facts::names(&cluster.names, str::to_owned) + &contrast, log)]),
        ("Problems", problems(digest, cluster)),
        ("Time", time::stall(problem).into_iter().map(plain).collect()),
        ("Change", found.iter().flat_map(|found| &found.change).map(prose).collect()),
        ("Next", [&problem.ruling.advice].into_iter().filter(|advice| !advice.is_empty()).map(prose).collect()),
        ("Issue", tracked_in(digest, cluster).chain(issue).collect()),
        ("History", found.iter().flat_map(|found| history(cluster.origin(), found)).collect()),
        ("Bisect", found.iter().flat_map(|found| &found.bisect).map(plain).collect()),
    ];
    particulars.retain(|(_, entries)| !entries.is_empty());
    particulars
}

fn tracked_in(digest: &Digest, cluster: &Cluster) -> impl Iterator<Item = Linked> {
    let issues = cluster.problems.iter().filter_map(|&index| digest.problems[index].tracked_in.as_ref());
    let issues: std::collections::BTreeMap<_, _> = issues.map(|it| (it.number, it.url.clone())).collect();
    issues.into_iter().map(|(number, url)| linked(format!("Tracked in issue {number}"), url))
}

/// Where the start of a standing failure is given, the last run before this one adds nothing to it.
fn history(origin: Origin, found: &History) -> Vec<Linked> {
    let is_told = origin != Origin::Flaky && found.last_green.is_some();
    let summary = found.proof_url.clone().filter(|_| !is_told).map(|url| linked(found.summary.clone(), Some(url)));
    let first_red = found.first_red.as_ref().filter(|_| is_told);
    let first_red = first_red.map(|red| linked("The first red run".to_owned(), red.url.clone()));
    summary.into_iter().chain(found.story().iter().map(plain)).chain(first_red).collect()
}

pub fn waivers(digest: &Digest) -> Option<Table> {
    let row = |waiver: &Waiver| {
        let status = match waiver.status {
            WaiverStatus::Active => format!("active until {}", waiver.expires),
            WaiverStatus::Expired => format!("expired on {}", waiver.expires),
            WaiverStatus::Lapsed if (1..=waiver.uncovered_tests.len() as u64).contains(&waiver.uncovered_problems) => {
                let tests = listed(&waiver.uncovered_tests, TESTS_NAMED);
                format!("lapsed: its jobs also fail {tests}, which no waiver covers")
            }
            WaiverStatus::Lapsed if waiver.uncovered_problems > 0 => {
                format!(
                    "lapsed: its jobs also have {} that no waiver covers",
                    counted(waiver.uncovered_problems as usize, "problem")
                )
            }
            WaiverStatus::Lapsed if !waiver.needed.is_empty() => {
                "lapsed: it needs the problem's present message, as given with the blocker".to_owned()
            }
            WaiverStatus::Lapsed if waiver.cause.is_some() => "lapsed: its job could not be read whole".to_owned(),
            WaiverStatus::Lapsed => "lapsed: its cause is gone or has changed".to_owned(),
        };
        vec![plain(reason(waiver)), plain(&waiver.fingerprint), plain(status)]
    };
    table("Waivers", &["Reason", "Fingerprint", "Status"], digest.waivers.iter().map(row).collect())
}

/// A waiver's reason, and what it covers that its author may not have seen.
fn reason(waiver: &Waiver) -> String {
    let skipped = Some(&waiver.skipped_steps).filter(|steps| !steps.is_empty());
    let skipped = skipped.map(|it| format!(" · steps that did not run: {}", listed(it, TESTS_NAMED)));
    waiver.reason.clone() + &skipped.unwrap_or_default()
}

/// What to paste into the config so that a blocker is waived, short of the reason and the date.
pub fn stanzas(cause: &OpenCause) -> Vec<String> {
    // JSON's escapes are TOML's too.
    let stanza = |NeededWaiver { fingerprint, message }: &NeededWaiver| {
        let message = escape::json(&serde_json::Value::from(message.as_str()).to_string());
        [
            "[[waiver]]".to_owned(),
            format!("fingerprint = \"{fingerprint}\""),
            format!("message = {message}"),
            "reason = \"\"".to_owned(),
            "expires = \"YYYY-MM-DD\"".to_owned(),
        ]
    };
    let more = cause.needed_waivers.len().saturating_sub(PROBLEMS_SHOWN);
    let more = (more > 0).then(|| format!("# And {more} more: see `needed_waivers` in --format json."));
    cause.needed_waivers.iter().take(PROBLEMS_SHOWN).flat_map(stanza).chain(more).collect()
}

pub fn title<'a>(digest: &'a Digest, cause: &OpenCause) -> &'a str {
    &cause.cluster.lead(&digest.problems).lead().title
}

pub fn deadlines(digest: &Digest) -> Option<Table> {
    use crate::report::annotations::{DIGEST_COLUMNS, DIGEST_TITLE, digest_rows};
    let rows = digest_rows(&digest.will_break_soon, digest.branches.len() > 1);
    table(DIGEST_TITLE, &DIGEST_COLUMNS, rows.into_iter().map(|row| row.map(plain).into()).collect())
}

pub fn gaps(digest: &Digest) -> impl Iterator<Item = String> {
    digest.gaps.iter().map(|gap| format!("{}: {}", gap.source, gap.message))
}

pub fn table(title: &str, heads: &[&'static str], rows: Vec<Vec<Linked>>) -> Option<Table> {
    (!rows.is_empty()).then(|| Table { title: title.to_owned(), heads: heads.to_vec(), rows })
}
