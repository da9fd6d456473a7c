//! Reads the facts that the Actions runner states while it sets a job up.

use super::{Evidence, Step};
use crate::model::{Masked, RUNNER_IMAGE};

const MOST_ENTRIES: usize = 200;
const IMMUTABLE: &str = "Download immutable action package '";

/// Remembers the line that names an image or an action until the one that gives its version.
#[derive(Default)]
pub struct SetUp {
    image: Option<String>,
    action: Option<String>,
}

impl SetUp {
    pub fn read(&mut self, text: &[u8], evidence: &mut Evidence) {
        const OPENINGS: [&str; 7] = [
            "Complete job name: ",
            "Image: ",
            "Version: ",
            "Download action repo",
            "Uses: ",
            IMMUTABLE,
            "Source commit SHA: ",
        ];
        let text = text.strip_prefix(b"##[group]").unwrap_or(text).trim_ascii_start();
        if text.len() > 1000 || !OPENINGS.iter().any(|opening| text.starts_with(opening.as_bytes())) {
            return;
        }
        let text = Masked::from(&*String::from_utf8_lossy(text));
        if let Some(action) = text.strip_prefix(IMMUTABLE) {
            return self.action = Some(action.trim_end_matches('\'').to_owned());
        }
        let action = self.action.take_if(|_| text.starts_with("Source commit"));
        let entry = match text.split_once(": ") {
            Some(("Complete job name", name)) => return evidence.job_name = Some(name.into()),
            Some(("Image", image)) => return self.image = Some(image.to_owned()),
            Some(("Version", version)) => self.image.take().map(|image| (RUNNER_IMAGE, format!("{image} {version}"))),
            Some(("Source commit SHA", commit)) => action.as_deref().map(|action| (action, commit.to_owned())),
            Some(("Uses", call)) => call.split_once(" (").map(resolved),
            _ => text
                .strip_prefix("Download action repository '")
                .and_then(|rest| rest.split_once("' (SHA:"))
                .map(resolved),
        };
        if let Some((name, value)) = entry.filter(|_| evidence.environment.len() < MOST_ENTRIES) {
            evidence.environment.insert(name.to_owned(), value);
        }
    }
}

fn resolved<'a>((name, commit): (&'a str, &str)) -> (&'a str, String) {
    (name, commit.trim_end_matches(')').to_owned())
}

/// Notes what the job's first checkout got, which it prints last.
pub fn read_checkout(step: &Step, evidence: &mut Evidence) {
    if evidence.commit.is_some() || !step.heading.starts_with("actions/checkout@") {
        return;
    }
    let commit =
        |text: &str| (text.len() == 40 && text.bytes().all(|it| it.is_ascii_hexdigit())).then(|| text.to_owned());
    let last_lines = || step.lines.iter().rev().take(10).map(|line| line.text.as_str());
    evidence.commit = last_lines().find_map(|text| commit(text.trim_matches('\'')));
    evidence.merged_into =
        last_lines().find_map(|text| commit(text.strip_prefix("HEAD is now at ")?.rsplit_once(" into ")?.1));
}
