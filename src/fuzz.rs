//! What the targets in `fuzz/` call. It is compiled only under `cargo fuzz`.

use std::sync::LazyLock;

use crate::config::{Config, Source};
use crate::github::{Site, Target};
use crate::patterns::Catalogue;
use crate::report::{self, Screen};
use crate::{input, redact, triage};

static CATALOGUE: LazyLock<Catalogue> = LazyLock::new(Catalogue::built_in);

/// Triages `bytes` as a file called `name`, and renders every format.
pub fn input(name: &str, bytes: &[u8]) {
    let Ok(run) = input::read_stream(bytes, name, CATALOGUE.sieve()) else { return };
    let runs = [run];
    let runs: Vec<_> = runs.into_iter().map(|run| crate::judge::JudgedRun::of(run, &CATALOGUE)).collect();
    let report = triage::alone(&runs, &CATALOGUE);
    let screen = Screen { width: 40 + bytes.len() % 100, colour: false };
    let mut shown = report::terminal::render(&report, screen) + &report::markdown::render(&report);
    shown.extend((!report.clusters.is_empty()).then(|| report::terminal::render_cluster(&report, 0, screen)));
    let (budget, caller) = (1024 + bytes.len(), report::brief::Caller::Tool);
    shown += &report::brief::render(&report, report::brief::Options { budget, notice: None, inputs: &[], caller });
    assert!(!shown.contains(|c: char| c.is_control() && c != '\n' && c != '\t'), "{shown:?}");
    assert!(!shown.contains("##[") && shown.lines().all(|line| !line.trim_start().starts_with("::")), "{shown}");
    report::json::render(&report::json::ReportJson::of(&report)).unwrap();
}

/// Reads `text` as each of the short things that we parse: an address, a secret's surroundings and a config.
pub fn snippet(text: &str) {
    Target::from_url(text);
    Site::with_repo(text);
    _ = redact::Masked::from(text);
    if let Ok(catalogue) =
        Config::parse(Source { path: String::new(), text: text.to_owned() }).and_then(|it| it.catalogue())
    {
        catalogue
            .patterns()
            .iter()
            .filter(|pattern| pattern.defined_at.is_some())
            .for_each(|it| drop(catalogue.faults_of(it)));
    }
}
