//! The digest as one HTML page, with no script and no outside resource.

use super::words::{self, Linked, Table};
use super::{chart, period, watch};
use crate::model::*;
use crate::report::escape::{self, html};

const STYLE: &str = include_str!("page.css");
/// Should any markup ever get through, it can neither run nor load anything.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'";
const EVIDENCE_LINES: usize = 8;

pub fn render(digest: &Digest) -> String {
    let subjects: Vec<_> = digest.branches.iter().map(words::subject).collect();
    let title = html(&format!("{}: {}", words::decision(digest.decision), subjects.join(", ")));
    let mut body = header(digest);
    for (heading, clusters) in words::sections(digest) {
        body += &section(heading, &each(clusters, |standing| cluster(digest, standing)));
    }
    body += &section(watch::SLOWING, &slowing(digest));
    body += &section(watch::FEWER_TESTS, &list(watch::fewer_tests(digest).iter().map(warning)));
    body += &section("What was validated", &validated(digest));
    body += &words::waivers(digest).map(|waivers| section(&waivers.title, &table(&waivers))).unwrap_or_default();
    body +=
        &words::deadlines(digest).map(|deadlines| section(&deadlines.title, &table(&deadlines))).unwrap_or_default();
    body += &digest.period.as_ref().map(|trends| period(digest, trends)).unwrap_or_default();
    body += &section("What could not be read", &list(words::gaps(digest).map(|gap| text(&gap))));
    let made = digest.generated_at.strftime("%Y-%m-%d %H:%M UTC");
    format!(
        r#"<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="{POLICY}">
<title>{title}</title>
<style>
{STYLE}</style>
</head>
<body>
<main>
{body}<footer>Made by ci-triage on {made}.</footer>
</main>
</body>
</html>
"#
    )
}

fn each<T>(items: impl IntoIterator<Item = T>, render: impl FnMut(T) -> String) -> String {
    items.into_iter().map(render).collect()
}

fn section(heading: &str, content: &str) -> String {
    if content.is_empty() {
        String::new()
    } else {
        format!("<section><h2>{}</h2>\n{content}</section>\n", text(heading))
    }
}

fn list(items: impl Iterator<Item = String>) -> String {
    let items = each(items, |item| format!("<li>{item}</li>"));
    if items.is_empty() { items } else { format!("<ul>{items}</ul>\n") }
}

fn href(url: Option<&str>) -> String {
    url.and_then(escape::url).map(|url| format!(r#" href="{}""#, html(&url))).unwrap_or_default()
}

fn link(linked: &Linked) -> String {
    let shown = if linked.is_prose { prose(&linked.text) } else { text(&linked.text) };
    match href(linked.url.as_deref()) {
        _ if !linked.runs.is_empty() => runs(&shown, &linked.runs),
        href if href.is_empty() => shown,
        href => format!("<a{href}>{shown}</a>"),
    }
}

fn runs(summary: &str, runs: &[Linked]) -> String {
    format!(r#"<details class="runs"><summary>{summary}</summary>{}</details>"#, list(runs.iter().map(link)))
}

/// Escaped text. A browser would break a date, a path or a version at its punctuation, so each moves as a whole.
fn text(text: &str) -> String {
    let word = |word: &str| match word.trim_end_matches(['.', ',', ':', ';']).chars().all(char::is_alphanumeric) {
        true => html(word),
        false => format!(r#"<span class="value">{}</span>"#, html(word)),
    };
    text.split(' ').map(word).collect::<Vec<_>>().join(" ")
}

/// What stands between backticks is shown as code.
fn prose(prose: &str) -> String {
    if !prose.matches('`').count().is_multiple_of(2) {
        return text(prose);
    }
    let piece = |(index, piece)| if index % 2 == 1 { format!("<code>{}</code>", html(piece)) } else { text(piece) };
    each(prose.split('`').enumerate(), piece)
}

fn header(digest: &Digest) -> String {
    let branch = |branch: &Branch| {
        let own = (digest.branches.len() > 1).then(|| badge(branch.decision, &words::decision(branch.decision)));
        let reasons = list(branch.reasons_and_notes().map(|reason| text(reason)));
        format!(r#"<p class="subject">{}{}</p>{reasons}"#, own.unwrap_or_default(), text(&words::subject(branch)))
    };
    format!(
        "<header class=\"{}\"><h1>{}</h1><div><p class=\"summary\">{}</p>{}</div></header>\n",
        digest.decision,
        words::decision(digest.decision),
        html(&digest.summary),
        each(&digest.branches, branch)
    )
}

fn badge(class: impl std::fmt::Display, word: &str) -> String {
    format!(r#"<span class="badge {class}">{word}</span> "#)
}

fn cluster(digest: &Digest, standing: &OpenCause) -> String {
    let cluster = &standing.cluster;
    let action = words::action(standing);
    let badge = badge(&action, &action);
    let line = |(number, is_cause, text): (String, bool, &str)| {
        format!(
            "<div{}><i>{number}</i><code>{}</code></div>",
            if is_cause { r#" class="cause""# } else { "" },
            html(text)
        )
    };
    let particular = |(term, entries): (&str, Vec<Linked>)| {
        format!("<dt>{term}</dt><dd>{}</dd>", each(&entries, |entry| format!("<p>{}</p>", link(entry))))
    };
    let stanzas = words::stanzas(standing).join("\n");
    let waive = if stanzas.is_empty() {
        stanzas
    } else {
        format!(
            "<details><summary>To waive it</summary><pre>{}</pre></details>",
            stanzas.lines().map(html).collect::<Vec<_>>().join("\n")
        )
    };
    let in_period = digest.period.as_ref().map(|trends| period::runs(trends, &cluster.fingerprint));
    let in_period = in_period.filter(|runs| runs.len() > 1).map(|it| runs("The runs that had it", &it));
    format!(
        "<article><h3>{badge}{}</h3><p class=\"facts\">{}</p><div class=\"log\">{}</div><dl>{}</dl>{}{waive}</article>\n",
        prose(words::title(digest, standing)),
        text(&words::facts(digest, standing)),
        each(words::evidence(cluster, EVIDENCE_LINES), line),
        each(words::particulars(digest, cluster), particular),
        in_period.unwrap_or_default()
    )
}

fn warning(sentence: &Linked) -> String {
    text(&sentence.text) + &watch::log(sentence).map(|it| format!(" {}", link(&it))).unwrap_or_default()
}

fn slowing(digest: &Digest) -> String {
    let mut charts = digest.slowing().iter().take(watch::SHOWN).map(chart::times);
    each(&watch::slowing(digest), |sentence| match charts.next() {
        Some(chart) => format!("<figure><figcaption>{}</figcaption>{chart}</figure>\n", warning(sentence)),
        None => format!("<p>{}</p>\n", warning(sentence)),
    })
}

fn validated(digest: &Digest) -> String {
    let workflow = |(name, workflow): (Linked, &WorkflowResult)| {
        // A page full of green grids would bury the one that is not.
        let open = if workflow.state != State::Passed || digest.decision == Decision::Go { " open" } else { "" };
        format!(
            "<details{open}><summary>{}<b>{}</b> <span class=\"facts\">{}</span></summary><div class=\"grids\">{}</div></details>\n",
            badge(workflow.state, &words::state(workflow.state)),
            link(&name),
            words::tally(workflow),
            each(&workflow.grids, grid)
        )
    };
    let workflows = each(words::workflows(digest), workflow);
    let key = |state| {
        format!(r#"<li><span class="cell {state}">{}</span>{}</li>"#, words::symbol(state), words::state(state))
    };
    if workflows.is_empty() {
        workflows
    } else {
        format!("{workflows}<ul class=\"key\">{}</ul>\n", each(words::STATES, key))
    }
}

fn grid(grid: &Grid) -> String {
    let cell = |job: &Option<JobResult>| {
        let Some(JobResult { name, state, url, .. }) = job else { return String::new() };
        let (href, name, word) = (href(url.as_deref()), html(name), words::state(*state));
        format!(
            r#"<a class="cell {state}"{href} title="{name}: {word}" aria-label="{word}">{}</a>"#,
            words::symbol(*state)
        )
    };
    if grid.columns.is_empty() {
        let jobs =
            each(&grid.rows, |(label, cells)| format!("<li>{}<span>{}</span></li>", each(cells, cell), text(label)));
        return format!(r#"<ul class="loose">{jobs}</ul>"#);
    }
    let heads = each(&grid.columns, |column| format!(r#"<th scope="col">{}</th>"#, html(column)));
    let rows = each(&grid.rows, |(label, cells)| {
        format!(
            r#"<tr><th scope="row">{}</th>{}</tr>"#,
            text(label),
            each(cells, |it| format!("<td>{}</td>", cell(it)))
        )
    });
    format!(r#"<div class="scroll"><table class="grid"><tr><td></td>{heads}</tr>{rows}</table></div>"#)
}

fn period(digest: &Digest, trends: &Trends) -> String {
    let titled = |it: &Table| format!("<div><h3>{}</h3>{}</div>\n", it.title, table(it));
    let (summary, chart) = (period::summary(trends), chart::render(trends));
    let tables = each(&period::tables(digest, trends), titled);
    section(&period::title(trends), &format!("<p>{summary}</p>{chart}\n<div class=\"tables\">{tables}</div>"))
}

fn table(table: &Table) -> String {
    let heads = each(&table.heads, |head| format!("<th>{head}</th>"));
    // On a narrow screen there is no row of heads, and each cell shows its own.
    let cell = |(cell, head)| format!(r#"<td data-head="{head}">{}</td>"#, link(cell));
    let rows = each(&table.rows, |row| format!("<tr>{}</tr>", each(row.iter().zip(&table.heads), cell)));
    format!(r#"<div class="scroll"><table class="list"><tr>{heads}</tr>{rows}</table></div>"#)
}
