//! The digest as Markdown, for an issue or a workflow's summary.

use super::words::{self, Linked, Table};
use super::{period, watch};
use crate::model::*;
use crate::report::escape::{self, markdown};

const EVIDENCE_LINES: usize = 8;
const SPARKLINE_WIDTH: usize = 62;

pub fn render(digest: &Digest) -> String {
    let mut blocks = vec![format!("# {}", words::decision(digest.decision)), markdown(&digest.summary)];
    for branch in &digest.branches {
        let own = if digest.branches.len() > 1 {
            format!("**{}** ", words::decision(branch.decision))
        } else {
            String::new()
        };
        blocks.push(own + &escape::code(&words::subject(branch)));
        blocks.push(list(branch.reasons_and_notes().map(|reason| markdown(reason))));
    }
    for (heading, clusters) in words::sections(digest) {
        blocks.push(format!("## {heading}"));
        blocks.extend(clusters.into_iter().flat_map(|standing| cluster(digest, standing)));
    }
    for (heading, sentences) in watch::sections(digest) {
        let item =
            |it: &Linked| markdown(&it.text) + &watch::log(it).map(|it| format!(" {}", link(&it))).unwrap_or_default();
        blocks.extend([format!("## {heading}"), list(sentences.iter().map(item))]);
    }
    blocks.extend(validated(digest));
    blocks.extend(words::waivers(digest).map(|waivers| titled("##", &waivers)));
    blocks.extend(words::deadlines(digest).map(|deadlines| titled("##", &deadlines)));
    blocks.extend(digest.period.iter().flat_map(|trends| period(digest, trends)));
    if !digest.gaps.is_empty() {
        blocks.extend(["## What could not be read".to_owned(), list(words::gaps(digest).map(|gap| markdown(&gap)))]);
    }
    let blocks: Vec<_> = blocks.iter().map(|block| block.trim_end()).filter(|block| !block.is_empty()).collect();
    blocks.join("\n\n") + "\n"
}

fn list(items: impl Iterator<Item = String>) -> String {
    items.map(|item| format!("- {item}\n")).collect()
}

fn link(linked: &Linked) -> String {
    let text = if linked.is_prose { escape::prose(&linked.text) } else { markdown(&linked.text) };
    escape::link(&text, linked.url.as_deref())
}

fn cluster(digest: &Digest, standing: &OpenCause) -> [String; 5] {
    let cluster = &standing.cluster;
    let line = |(number, is_cause, text)| format!("{} {number:>4} {text}\n", if is_cause { '>' } else { ' ' });
    let evidence: String = words::evidence(cluster, EVIDENCE_LINES).into_iter().map(line).collect();
    let particular = |(term, entries): (&str, Vec<Linked>)| match &entries[..] {
        [entry] => format!("{term}: {}", link(entry)),
        _ => entries.iter().fold(format!("{term}:"), |text, entry| format!("{text}\n  - {}", link(entry))),
    };
    [
        format!("### {}: {}", words::action(standing).to_uppercase(), markdown(words::title(digest, standing))),
        markdown(&words::facts(digest, standing)),
        escape::fence(&evidence),
        list(words::particulars(digest, cluster).into_iter().map(particular)),
        match words::stanzas(standing).join("\n") {
            stanzas if stanzas.is_empty() => stanzas,
            stanzas => {
                format!("<details><summary>To waive it</summary>\n\n{}\n\n</details>", escape::fence(&(stanzas + "\n")))
            }
        },
    ]
}

fn validated(digest: &Digest) -> Vec<String> {
    let mut blocks = Vec::new();
    for (name, workflow) in words::workflows(digest) {
        let name = link(&name);
        blocks.push(format!("{} **{name}**: {}", mark(workflow.state), words::tally(workflow)));
        let is_shown = |grid: &&Grid| workflow.state != State::Passed || !grid.columns.is_empty();
        blocks.extend(workflow.grids.iter().filter(is_shown).map(grid));
    }
    if !blocks.is_empty() {
        let key = words::STATES.map(|state| format!("{} {}", mark(state), words::state(state))).join(" · ");
        blocks.splice(..0, ["## What was validated".to_owned(), key]);
    }
    blocks
}

fn mark(state: State) -> &'static str {
    match state {
        State::Passed => "✅",
        State::Failed => "❌",
        State::NotValidated => "❔",
        State::Waived => "🟣",
    }
}

fn grid(grid: &Grid) -> String {
    let mut heads = vec!["Job".to_owned()];
    heads.extend(grid.columns.iter().map(|column| markdown(column)));
    heads.resize(heads.len().max(2), "Result".to_owned());
    // Only what needs a look is linked and spelt out, which keeps a large matrix short.
    let cell = |job: &Option<JobResult>| match job {
        None => String::new(),
        Some(job) if job.state == State::Passed => mark(job.state).to_owned(),
        Some(job) => format!("{} {}", mark(job.state), escape::link(&words::state(job.state), job.url.as_deref())),
    };
    let row =
        |(label, cells): &(String, Vec<_>)| [vec![escape::cell_code(label)], cells.iter().map(cell).collect()].concat();
    table(&heads, grid.rows.iter().map(row))
}

fn period(digest: &Digest, trends: &Trends) -> Vec<String> {
    let mut blocks = vec![format!("## {}", period::title(trends)), period::summary(trends)];
    let lines = period::sparklines(trends, SPARKLINE_WIDTH);
    if !lines.is_empty() {
        let rows = lines
            .into_iter()
            .map(|(category, total, line)| vec![category.to_string(), total.to_string(), format!("`{line}`")]);
        blocks.push(table(&["Category", "Failed jobs", "By day"].map(str::to_owned), rows));
    }
    blocks.extend(period::tables(digest, trends).iter().map(|table| titled("###", table)));
    blocks
}

fn titled(level: &str, Table { title, heads, rows }: &Table) -> String {
    let heads: Vec<_> = heads.iter().map(|&head| head.to_owned()).collect();
    format!("{level} {title}\n\n{}", table(&heads, rows.iter().map(|row| row.iter().map(link).collect())))
}

fn table(heads: &[String], rows: impl Iterator<Item = Vec<String>>) -> String {
    let line = |cells: &[String]| format!("| {} |\n", cells.join(" | "));
    line(heads) + &"|---".repeat(heads.len()) + "|\n" + &rows.map(|row| line(&row)).collect::<String>()
}
