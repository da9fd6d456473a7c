//! An issue's title, body and comments. Nothing here depends on the clock, so only a new run changes them.

use jiff::Timestamp;

use super::escape::{self, link};
use super::facts::{self, Depth};
use super::history::History;
use super::past;
use super::sheet::text::{block, code, command, prose, words};
use super::sheet::{self, Sheet};
use crate::codeowners::is_handle;
use crate::model::*;

const TITLE_CHARS: usize = 100;
const BRANCH_CHARS: usize = 40;
/// GitHub's limit.
const WHOLE_TITLE_CHARS: usize = 256;
const OTHERS_SHOWN: usize = 20;
const OWNERS_NAMED: usize = 5;
const JOBS_NAMED: usize = 6;
const SCRIPT_LINES: usize = 8;
const SPARKLINE_WIDTH: usize = 31;

/// `concerns` is not empty, here and below.
pub fn title(concerns: &[&Concern], branch: &RefName) -> String {
    let short = |text: &str, most| clipped(&Masked::from(text), most);
    let branch = short(&branch.to_string(), BRANCH_CHARS);
    let more = if concerns.len() > 1 { format!(" (and {} more)", concerns.len() - 1) } else { String::new() };
    let title = match (&concerns[0].record, &concerns[0].problem) {
        (Some(record), _) => format!("Flaky test on {branch}: {}{more}", short(&record.test, TITLE_CHARS)),
        (None, problem) => {
            let subject = problem.as_ref().map(subject).unwrap_or_default();
            format!("Failing on {branch}: {}{more}", short(&subject, TITLE_CHARS))
        }
    };
    let title = escape::title(&title);
    if title.chars().count() <= WHOLE_TITLE_CHARS { title } else { clipped(&title.replace('`', ""), TITLE_CHARS) }
}

/// An exit code is the same in every issue, so its job is named too.
fn subject(problem: &Problem) -> String {
    let lead = problem.lead();
    let is_vague = lead.basis == Basis::Symptom && lead.test.is_none();
    if is_vague { format!("{}: {}", lead.failure.job, lead.title) } else { lead.title.clone() }
}

/// The blocks that fit in `limit` bytes.
pub fn body(concerns: &[&Concern], branch: &RefName, owners: &Owners, limit: usize) -> String {
    let lead = concerns[0];
    let mut blocks = vec![opening(concerns, branch)];
    blocks.extend(owned_by(owners));
    match (&lead.problem, &lead.record) {
        (Some(problem), _) => blocks.extend(failure(lead, problem)),
        (None, Some(record)) => {
            blocks.extend([block(record.message.lines()), link("Open the log", record.url.as_deref())]);
        }
        (None, None) => {}
    }
    let story = match (&lead.record, &lead.problem) {
        (Some(record), _) => Some(("How often", how_often(record))),
        (None, problem) => problem.as_ref().and_then(since_when).map(|lines| ("Since when, and what changed", lines)),
    };
    blocks.extend(
        story.map(|(heading, lines)| format!("### {heading}\n\n{}", sheet::list(lines.into_iter(), usize::MAX))),
    );
    let footer = footer(lead);
    let mut room = limit.saturating_sub(footer.len());
    blocks.retain(|block| room.checked_sub(block.len() + 2).map(|left| room = left).is_some());
    if concerns.len() > 1 {
        let list = |shown| sheet::list(concerns[1..].iter().map(|it| in_a_line(it)), shown);
        let lists = [OTHERS_SHOWN, OTHERS_SHOWN / 4, 0].map(|shown| format!("### Began with it\n\n{}", list(shown)));
        blocks.extend(lists.into_iter().find(|list| list.len() + 2 <= room));
    }
    blocks.push(footer);
    blocks.retain(|block| !block.is_empty());
    blocks.join("\n\n")
}

fn opening(concerns: &[&Concern], branch: &RefName) -> String {
    let (lead, branch) = (concerns[0], code(&branch.to_string()));
    let with_others = |noun| match concerns.len() - 1 {
        0 => String::new(),
        others => format!(" It began together with {}, listed below.", counted(others, noun)),
    };
    if let Some(record) = &lead.record {
        let (test, runs) = (code(&record.test), counted(record.runs, "run"));
        return format!(
            "{test} is flaky on {branch}: it failed in **{} of {runs}**.{}",
            record.failures,
            with_others("other test")
        );
    }
    let Some(problem) = &lead.problem else { return String::new() };
    let first_red = problem.prior().and_then(|prior| prior.start.as_ref());
    let bound =
        if first_red.is_some_and(|start| !start.is_exact || start.between.is_none()) { " or before" } else { "" };
    let since = first_red.map(|start| format!(" since **{}**{bound}", date(start.first_red.created_at)));
    let workflow = problem.lead().failure.workflow.as_deref().map_or("A workflow".to_owned(), code);
    format!("{workflow} has been failing on {branch}{}.{}", since.unwrap_or_default(), with_others("other problem"))
}

fn owned_by(Owners { names, commit, are_notified }: &Owners) -> Option<String> {
    let name = |name: &String| if *are_notified && is_handle(name) { name.clone() } else { code(name) };
    let why = commit
        .as_ref()
        .map_or("by CODEOWNERS".to_owned(), |sha| format!("who wrote the suspect commit {}", sha_of(sha)));
    (!names.is_empty()).then(|| format!("**Owner:** {}, {why}.", listed(names.iter().map(name), OWNERS_NAMED)))
}

/// All that it takes to fix it without opening the log.
fn failure(concern: &Concern, problem: &Problem) -> Vec<String> {
    let (lead, is_flake) = (problem.lead(), concern.record.is_some());
    let log = facts::log_url(&lead.failure).map(|url| link("Open the latest failure", Some(&url)));
    let links: Vec<String> = place(concern, problem).into_iter().chain(log).collect();
    let contrast = problem.contrast.as_deref().map(|it| format!(" ({})", words(it))).unwrap_or_default();
    let step = lead.failure.step.as_deref().map(|step| format!(", step {}", code(step))).unwrap_or_default();
    let jobs = (!is_flake && !lead.is_workflow_fault()).then(|| facts::names(&problem.names, code) + &contrast + &step);
    let script = lead.failure.command.as_deref().map(str::trim).filter(|_| lead.reproduce.is_none());
    let known_issue = lead.issue.as_deref().and_then(escape::url).map(|url| format!("<{url}>"));
    let is_guess = problem.ruling.confidence == Confidence::Low && lead.basis == Basis::Cause;
    let facts = [
        ("Jobs", jobs),
        ("Time", super::time::stall(problem).map(|it| prose(&it))),
        ("Test", lead.test.as_deref().filter(|_| !is_flake && lead.reproduce.is_none()).map(code)),
        ("Run it alone", lead.reproduce.as_deref().map(command)),
        ("The step ran", script.filter(|script| script.lines().count() == 1).map(command)),
        ("Fix it with", lead.fix_command.as_deref().map(command)),
        (
            "Next",
            Some(prose(&problem.ruling.advice)).filter(|it| !it.is_empty() && !is_flake && lead.failure.fix.is_none()),
        ),
        ("Known issue", known_issue),
        ("Not certain", is_guess.then(|| "this is only the likeliest line, so check the log.".to_owned())),
    ];
    let facts: Vec<_> =
        facts.into_iter().filter_map(|(label, text)| Some(format!("- **{label}:** {}", text?))).collect();
    let long_script = script.filter(|script| script.lines().count() > 1).map(|script| {
        let cut = (script.lines().count() > SCRIPT_LINES).then_some("…");
        format!("**The step ran:**\n{}", block(script.lines().take(SCRIPT_LINES).chain(cut)))
    });
    let heading = [format!("### {}", words(&facts::title(problem))), links.join(" · ")];
    let evidence = sheet::evidence(problem, Depth::Brief);
    heading.into_iter().chain(evidence).chain([facts.join("\n")]).chain(long_script).collect()
}

fn place(concern: &Concern, problem: &Problem) -> Option<String> {
    Sheet::new("", concern.run.as_slice()).place(problem, code)
}

fn since_when(problem: &Problem) -> Option<Vec<String>> {
    let history = History::of(problem)?;
    let runs = [("The last green run", &history.last_green), ("The first red run", &history.first_red)];
    let links: Vec<_> =
        runs.iter().filter_map(|(label, run)| Some(link(label, Some(run.as_ref()?.url.as_ref()?)))).collect();
    // A list of commits is longer than a sentence may be.
    let details = history.details.iter().map(|line| escape::prose(&Masked::from(&**line)));
    let bisect = history.bisect.as_deref().map(|it| format!("**Find the commit:** {}", command(it)));
    Some(details.chain(bisect).chain((!links.is_empty()).then(|| links.join(" · "))).collect::<Vec<_>>())
        .filter(|it| !it.is_empty())
}

fn how_often(record: &TestRecord) -> Vec<String> {
    let jobs = record.jobs.iter().map(|job| format!("{} × {}", job.failures, code(&job.name)));
    let cost = (record.minutes > 0).then(|| format!("**Cost:** {}", counted(record.minutes as usize, "runner minute")));
    let lines = [
        format!("**Proof:** {}", link(past::proof(record), record.proof_url.as_deref())),
        format!("**Seen:** first on {}, last on {}", date(record.first_seen), date(record.last_seen)),
        format!("**By day:** `{}` {}", past::sparkline(&record.days, SPARKLINE_WIDTH), past::trend(record)),
        format!("**Jobs:** {}", listed(jobs, JOBS_NAMED)),
    ];
    lines.into_iter().chain(cost).collect()
}

fn in_a_line(concern: &Concern) -> String {
    let Some(problem) = &concern.problem else {
        return concern.record.as_ref().map(|record| code(&record.test)).unwrap_or_default();
    };
    let log = facts::log_url(&problem.lead().failure).map(|url| link("log", Some(&url)));
    let parts = [Some(words(&facts::title(problem))), place(concern, problem), log];
    parts.into_iter().flatten().collect::<Vec<_>>().join(" · ")
}

fn footer(lead: &Concern) -> String {
    let when = if lead.record.is_some() { "once the test has stopped failing" } else { "once its jobs pass" };
    let id = lead.problem.as_ref().map(|it| format!(" Fingerprint <code>{}</code>.", it.fingerprint()));
    format!(
        "<sub>ci-triage keeps this up to date, and closes it {when}. Your notes, title and labels are kept. \
         Close it as not planned to hear no more of it.{}</sub>",
        id.unwrap_or_default()
    )
}

pub fn returned(concern: &Concern, branch: &RefName) -> String {
    let run = concern.run.as_ref().map(|run| format!(", in {}", run_link(&Landmark::of(run)))).unwrap_or_default();
    format!("This failed again on {} on {}{run}.", code(&branch.to_string()), date(concern.seen))
}

pub fn recovered(recovery: &Recovery, branch: &RefName) -> String {
    let branch = code(&branch.to_string());
    let proof = match recovery {
        Recovery::Passed(run) => format!("Each job that failed has since passed on {branch}, as of {}.", run_link(run)),
        Recovery::Quiet(since) => {
            format!("It has kept passing on {branch} since {}, which is too long to be chance.", date(*since))
        }
    };
    format!("{proof} This issue reopens if the failure returns.")
}

pub fn duplicate(original: u64) -> String {
    format!("Duplicate of #{original}")
}

fn run_link(run: &Landmark) -> String {
    link(&format!("the run of {}", sha_of(&run.commit)), run.url.as_deref())
}

fn sha_of(commit: &str) -> String {
    escape::markdown(&format!("{commit:.7}"))
}

fn date(time: Timestamp) -> String {
    time.strftime("%Y-%m-%d").to_string()
}
