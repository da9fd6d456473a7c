//! The digest as the body of a message for one of Slack's incoming webhooks.

use serde_json::{Value, json};

use super::words::{self, Linked};
use super::{period, watch};
use crate::model::*;
use crate::report::history::History;
use crate::report::{escape, facts, past, time};

/// Slack refuses a section with more characters than this, and a message of more than 50 blocks.
const SECTION_CHARS: usize = 3000;
const BRANCHES_SHOWN: usize = 10;
const BLOCKERS_SHOWN: usize = 10;
const LINES_SHOWN: usize = 5;
/// Escaping can make a text five times as long, and one must still fit a section.
const TEXT_CHARS: usize = 400;
const NAME_CHARS: usize = 150;
const SPARKLINE_WIDTH: usize = 15;

pub fn render(digest: &Digest) -> String {
    let decision = words::decision(digest.decision);
    let mut sections = vec![vec![text(&digest.summary)]];
    sections.extend(digest.branches.iter().take(BRANCHES_SHOWN).map(|it| branch(it, digest.branches.len() > 1)));
    let blockers: Vec<&OpenCause> = digest.clusters.iter().filter(|standing| standing.blocks).collect();
    sections.extend(blockers.iter().take(BLOCKERS_SHOWN).map(|standing| blocker(digest, standing)));
    sections.push(Vec::from_iter(more(blockers.len(), BLOCKERS_SHOWN)));
    for (title, sentences) in watch::sections(digest) {
        sections
            .push(list(title, sentences.iter().map(|it| text(&it.text) + &link("log", it.url.as_deref())).collect()));
    }
    for table in words::waivers(digest).into_iter().chain(words::deadlines(digest)) {
        let row = |row: &Vec<Linked>| text(&row.iter().map(|cell| &*cell.text).collect::<Vec<_>>().join(" · "));
        sections.push(list(&table.title, table.rows.iter().map(row).collect()));
    }
    sections.extend(digest.period.iter().flat_map(period));
    sections.push(list("What could not be read", words::gaps(digest).map(|gap| text(&gap)).collect()));

    let header = json!({ "type": "header", "text": { "type": "plain_text", "text": decision } });
    let blocks = [header].into_iter().chain(sections.into_iter().filter_map(section));
    let subjects: Vec<String> = digest.branches.iter().map(words::subject).collect();
    let message = json!({
        "text": format!("{decision}: {}. {}", code(&subjects.join(", ")), text(&digest.summary)),
        "blocks": blocks.collect::<Value>(),
        "unfurl_links": false,
        "unfurl_media": false,
    });
    escape::json(&format!("{message:#}")) + "\n"
}

/// As many of the lines as fit. `verbatim` keeps Slack from making links and mentions of plain words.
fn section(lines: Vec<String>) -> Option<Value> {
    let mut used = 0;
    let fits = |line: &String| {
        used += line.chars().count() + 1;
        used <= SECTION_CHARS
    };
    let text = lines.into_iter().take_while(fits).collect::<Vec<_>>().join("\n");
    (!text.is_empty())
        .then(|| json!({ "type": "section", "text": { "type": "mrkdwn", "text": text, "verbatim": true } }))
}

/// Every mention and link of Slack's begins with `<`.
fn text(text: &str) -> String {
    escape::terminal(&clipped(text, TEXT_CHARS)).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

/// Slack has no way to put a backtick in code.
fn code(name: &str) -> String {
    format!("`{}`", text(&clipped(name, NAME_CHARS)).replace('`', "'"))
}

fn link(label: &str, url: Option<&str>) -> String {
    url.and_then(escape::url).map(|url| format!(" <{}|{label}>", url.replace('&', "&amp;"))).unwrap_or_default()
}

fn more(total: usize, shown: usize) -> Option<String> {
    (total > shown).then(|| format!("And {} more.", total - shown))
}

fn bullets(items: Vec<String>) -> impl Iterator<Item = String> {
    let more = more(items.len(), LINES_SHOWN);
    items.into_iter().take(LINES_SHOWN).map(|item| format!("• {item}")).chain(more)
}

fn list(title: &str, items: Vec<String>) -> Vec<String> {
    if items.is_empty() { items } else { [format!("*{title}*")].into_iter().chain(bullets(items)).collect() }
}

fn branch(branch: &Branch, has_own_decision: bool) -> Vec<String> {
    let decision = if has_own_decision { format!("*{}* ", words::decision(branch.decision)) } else { String::new() };
    let reasons = bullets(branch.reasons_and_notes().map(|reason| text(reason)).collect());
    [decision + &code(&words::subject(branch))].into_iter().chain(reasons).collect()
}

fn blocker(digest: &Digest, standing: &OpenCause) -> Vec<String> {
    let cluster = &standing.cluster;
    let log = cluster.failures().next().and_then(facts::log_url);
    let mut lines = vec![
        format!(
            "*{}* {}{}",
            words::action(standing).to_uppercase(),
            code(words::title(digest, standing)),
            link("log", log.as_deref())
        ),
        text(&words::facts(digest, standing)),
        format!("In {}", code(&facts::names(&cluster.names, str::to_owned))),
    ];
    let issue = cluster.problems.iter().find_map(|&index| digest.problems[index].tracked_in.as_ref());
    lines[0] += &link("issue", issue.and_then(|issue| issue.url.as_deref()));
    lines.extend(time::stall(cluster.lead(&digest.problems)).map(|it| text(&it)));
    let others = cluster.problems.len().saturating_sub(1);
    lines.extend((others > 0).then(|| format!("With {}", counted(others, "other problem"))));
    let Some(history) = History::of_cluster(cluster, &digest.problems) else { return lines };
    lines.extend(history.change.as_deref().map(text));
    lines.extend(
        (!history.branches.is_empty()).then(|| {
            format!("Also on {}", code(&listed(history.branches.iter().map(ToString::to_string), usize::MAX)))
        }),
    );
    let commit = |Commit { sha, title, author }: &Commit| {
        let by = author.as_ref().map(|author| format!(" by {}", code(author))).unwrap_or_default();
        format!("{}{by}", code(&format!("{sha:.7} {title}")))
    };
    lines.extend(history.commits.first().map(|_| "It may have come with:".to_owned()));
    lines.extend(bullets(history.commits.iter().map(commit).collect()));
    lines
}

fn period(trends: &Trends) -> [Vec<String>; 3] {
    let figures =
        period::comparison(trends).into_iter().map(|[name, now, before]| format!("• {name}: {now} (before: {before})"));
    let outage = |it: &Outage| {
        let cost = format!("{}, {} lost", counted(it.jobs, "job"), counted(it.minutes as usize, "minute"));
        format!("{}, {}: {cost}{}", code(&it.name), period::span(it), link("log", it.url.as_deref()))
    };
    let test = |test: &TestRecord| {
        let trend = format!("{} {}", past::sparkline(&test.days, SPARKLINE_WIDTH), past::trend(test));
        format!("{} failed in {} of {}: {trend}", code(&test.test), test.failures, counted(test.runs, "run"))
    };
    [
        [format!("*{}*", period::title(trends)), period::summary(trends)].into_iter().chain(figures).collect(),
        list("Outages", trends.outages.iter().map(outage).collect()),
        list("Flakiest tests", trends.flaky_tests.iter().filter_map(|flake| flake.record.as_ref()).map(test).collect()),
    ]
}
